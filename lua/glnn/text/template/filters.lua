-- Jinja's filters, as in `x | trim`. Each takes its subject, a list of arguments and a list of named ones.
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local methods = require "glnn.text.template.methods"
local operators = require "glnn.text.template.operators"
local predicates = require "glnn.text.template.predicates"
local printing = require "glnn.text.template.printing"
local strings = require "glnn.text.template.strings"
local tokens = require "glnn.tokens"
local values = require "glnn.text.template.values"

local callable = values.callable

local filters = {}

local MOST_SORTED = 10000

local function is_set(flag) return flag ~= nil and values.is_true(flag) end

local function or_undefined(value) return value == nil and values.UNDEFINED or value end

local function name_of(value) return strings.text(values.expect(value, "string")) end

---Follows a path such as "function.name"; without one, gives the value itself.
local function attribute_of(value, path)
  if path == nil or path == values.NONE then return value end
  for step in strings.text(printing.text(path)):gmatch("[^.]+") do
    value = values.item(value, step:find("^%d+$") and tonumber(step) or step)
  end
  return value
end

for filter, method in pairs { trim = "strip", lower = "lower", upper = "upper", capitalize = "capitalize" } do
  filters[filter] = function(value, ...)
    local result = methods.string[method](printing.text(value), ...)
    return strings.is_safe(value) and strings.safe(result) or result
  end
end

function filters.replace(value, ...) return methods.string.replace(printing.text(value), ...) end

-- Unlike Python's method, it starts a word only after a space, a hyphen or an opening bracket.
filters.title = callable({}, function(value)
  return strings.rewrite(printing.text(value), function(text) return (text:gsub("[^-%s({[<]+", methods.capitalize)) end)
end)

filters.string = callable({}, printing.text)
filters.safe = callable({}, function(value) return strings.safe(printing.text(value)) end)
filters.escape = callable({}, function(value) return strings.escape(printing.text(value)) end)
filters.e = filters.escape
filters.tojson = callable({ "ensure_ascii", "indent", "separators", "sort_keys" }, printing.json)

filters.indent = callable({ "width", "first", "blank" }, function(value, width, first, blank)
  local margin = strings.is(width) and width or operators["*"](" ", values.whole(width, 4))
  local lines = strings.split(values.expect(value, "string"), "\n", -1)
  strings.check_size(#lines * #strings.text(margin))
  for index, line in ipairs(lines) do
    local is_indented = index == 1 and is_set(first) or index > 1 and (line ~= "" or is_set(blank))
    if is_indented then lines[index] = strings.join { margin, line } end
  end
  return strings.join(lines, "\n")
end)

filters.default = callable({ "default_value", "boolean" }, function(value, default, if_false)
  local is_missing = value == values.UNDEFINED or is_set(if_false) and not values.is_true(value)
  if not is_missing then return value end
  return default == nil and "" or default
end)
filters.d = filters.default

filters.length = callable(
  {},
  function(value) return strings.is(value) and strings.count_characters(strings.text(value)) or #values.items(value) end
)
filters.count = filters.length

local function to_number(value)
  local number = values.numeric(values.key(value))
  if type(number) == "string" then number = number:find("^[-+%d.eE%s]+$") and tonumber(number) end
  return type(number) == "number" and number or nil
end

filters.float = callable({ "default" }, function(value, default) return to_number(value) or default or 0 end)

filters.int = callable({ "default" }, function(value, default)
  return to_number(value) and (
      math.modf(to_number(value) --[[@as number]])
    )
    or default
    or 0
end)

filters.abs = callable({}, function(value) return math.abs(values.expect(value, "number")) end)
filters.list = callable({}, function(value) return values.list(list.slice(values.items(value))) end)
filters.first = callable({}, function(value) return or_undefined(values.items(value)[1]) end)
filters.last = callable({}, function(value) return values.item(values.list(list.slice(values.items(value))), -1) end)
filters.reverse = callable({}, function(value) return operators.slice(value, values.NONE, values.NONE, -1) end)
filters.items = callable(
  {},
  function(value) return values.list(value == values.UNDEFINED and {} or values.pairs(value)) end
)

filters.join = callable({ "d", "attribute" }, function(value, separator, path)
  local pieces = list.map(values.items(value), function(item) return printing.text(attribute_of(item, path)) end)
  return strings.join(pieces, printing.text(separator or ""))
end)

local function comparable(value, case_sensitive)
  return strings.is(value) and not is_set(case_sensitive) and tokens.lower(strings.text(value)) or values.key(value)
end

local function sorted(items, reverse, case_sensitive, path)
  if #items > MOST_SORTED then errors.unsupported("size: sorting more than %d items", MOST_SORTED) end
  local keys = list.map(items, function(item) return comparable(attribute_of(item, path), case_sensitive) end)
  local comes_first = operators[is_set(reverse) and ">" or "<"]
  local order = list.range(1, #items)
  table.sort(
    order,
    function(a, b) return comes_first(keys[a], keys[b]) or not comes_first(keys[b], keys[a]) and a < b end
  )
  return values.list(list.pick(items, order))
end

filters.sort = callable(
  { "reverse", "case_sensitive", "attribute" },
  function(value, ...) return sorted(values.items(value), ...) end
)

filters.dictsort = callable(
  { "case_sensitive", "by", "reverse" },
  function(value, case_sensitive, by, reverse)
    return sorted(values.pairs(value), reverse, case_sensitive, by == "value" and 1 or 0)
  end
)

for name, reverse in pairs { min = false, max = true } do
  filters[name] = callable(
    { "case_sensitive", "attribute" },
    function(value, ...) return or_undefined(sorted(values.items(value), reverse, ...)[1]) end
  )
end

filters.unique = callable({ "case_sensitive", "attribute" }, function(value, case_sensitive, path)
  local seen = {}
  return values.generator(list.filter(values.items(value), function(item)
    local key = comparable(attribute_of(item, path), case_sensitive)
    local is_new = not seen[key]
    seen[key] = true
    return is_new
  end))
end)

local map_attribute = callable({ "attribute", "default" }, function(item, path, default)
  local found = attribute_of(item, path)
  return found == values.UNDEFINED and or_undefined(default) or found
end)

-- As in Jinja, these take none as an empty list.
local function items_or_none(value) return values.is_true(value) and values.items(value) or {} end

function filters.map(value, arguments, named)
  local name = arguments[1] and name_of(arguments[1])
  local apply = name and (filters[name] or errors.unsupported("filter '%s'", name)) or map_attribute
  local rest, weight = list.slice(arguments, 2), 0
  return values.generator(list.map(items_or_none(value), function(item)
    local result = apply(item, rest, named)
    weight = weight + values.weight(result)
    strings.check_size(weight * 8)
    return result
  end))
end

local function selecting(wanted, by_attribute)
  return function(value, arguments, named)
    local path = by_attribute and arguments[1] or nil
    local test_at = by_attribute and 2 or 1
    local name = arguments[test_at] and name_of(arguments[test_at])
    local holds = name and (predicates[name] or errors.unsupported("test '%s'", name)) or values.is_true
    local rest = list.slice(arguments, test_at + 1)
    local function keep(item) return holds(attribute_of(item, path), rest, named) == wanted end
    return values.generator(list.filter(items_or_none(value), keep))
  end
end

filters.select = selecting(true, false)
filters.reject = selecting(false, false)
filters.selectattr = selecting(true, true)
filters.rejectattr = selecting(false, true)

return filters
