-- The methods of Python's strings and dictionaries that templates call, by the kind of value.
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local patterns = require "glnn.text.patterns"
local printing = require "glnn.text.template.printing"
local strings = require "glnn.text.template.strings"
local tokens = require "glnn.tokens"
local unicode = require "glnn.base.unicode"
local values = require "glnn.text.template.values"

local callable = values.callable

local of_string, of_dictionary = {}, {}

local function given(argument) return argument ~= nil and argument ~= values.NONE end

local function text_of(value) return strings.text(values.expect(value, "string")) end

-- Python's white space has the four separators that start at U+001C too.
local WORD = patterns.compile [=[[^\s\x1c-\x1f]+]=]

---The first and last byte that stripping leaves.
local function kept_range(value, unwanted)
  if not given(unwanted) then
    local bounds = WORD:matches(strings.text(value))
    return bounds[1], bounds[#bounds]
  end
  local is_unwanted, first, last = {}, nil, nil
  for character in text_of(unwanted):gmatch(unicode.CHARACTER) do
    is_unwanted[character] = true
  end
  for start, character in strings.text(value):gmatch("()(" .. unicode.CHARACTER .. ")") do
    if not is_unwanted[character] then
      first = first or start
      last = start + #character - 1
    end
  end
  return first, last
end

for name, sides in pairs { strip = "lr", lstrip = "l", rstrip = "r" } do
  of_string[name] = callable({ "chars" }, function(value, unwanted)
    local first, last = kept_range(value, unwanted)
    return first and strings.sub(value, sides:find("l") and first or 1, sides:find("r") and last or -1) or ""
  end)
end

local function split_words(value, most_cuts)
  local bounds, words = WORD:matches(strings.text(value)), {}
  for index = 1, #bounds, 2 do
    local is_rest = #words == most_cuts
    words[#words + 1] = strings.sub(value, bounds[index], is_rest and -1 or bounds[index + 1])
    if is_rest then break end
  end
  return words
end

local function split(value, separator, most_cuts)
  if not given(separator) then return split_words(value, most_cuts) end
  if text_of(separator) == "" then errors.raise("a separator cannot be empty") end
  return strings.split(value, separator, most_cuts)
end

of_string.split = callable(
  { "sep", "maxsplit" },
  function(value, separator, most_cuts) return values.list(split(value, separator, values.whole(most_cuts, -1))) end
)

of_string.rsplit = callable({ "sep", "maxsplit" }, function(value, separator, most_cuts)
  local pieces = split(value, values.expect(separator, "string"), -1)
  local uncut = values.whole(most_cuts, -1) < 0 and 1 or math.max(#pieces - values.whole(most_cuts), 1)
  return values.list(
    list.join({ strings.join(list.slice(pieces, 1, uncut), separator) }, list.slice(pieces, uncut + 1))
  )
end)

of_string.splitlines = callable({}, function(value)
  local lines = strings.split(strings.join(strings.split(value, "\r\n", -1), "\n"), "\n", -1)
  if lines[#lines] == "" then lines[#lines] = nil end
  return values.list(lines)
end)

of_string.replace = callable(
  { "old", "new", "count" },
  function(value, old, new, count)
    return strings.join(
      split(value, values.expect(old, "string"), values.whole(count, -1)),
      values.expect(new, "string")
    )
  end
)

of_string.join = callable({ "iterable" }, function(separator, items)
  return strings.join(list.map(values.items(items), function(item) return values.expect(item, "string") end), separator)
end)

local function any_affix(matches)
  return callable({ "affix" }, function(value, affixes)
    local choices = values.kind(affixes) == "list" and affixes or { affixes }
    return list.any(choices, function(affix) return matches(strings.text(value), text_of(affix)) end)
  end)
end

of_string.startswith = any_affix(function(text, affix) return text:sub(1, #affix) == affix end)
of_string.endswith = any_affix(function(text, affix) return affix == "" or text:sub(-#affix) == affix end)

of_string.find = callable({ "sub" }, function(value, wanted)
  local first = strings.find(value, values.expect(wanted, "string"))
  return first and strings.count_characters(strings.text(value):sub(1, first - 1)) or -1
end)

of_string.count = callable({ "sub" }, function(value, wanted) return #split(value, text_of(wanted), -1) - 1 end)

function of_string.format(value, arguments, named)
  local text, by_name = strings.text(value), values.dictionary(named).entries
  local pieces, position, count = {}, 1, 0
  for first in text:gmatch("()[{}]") do
    ---@cast first +integer, -string
    if first >= position then
      local is_doubled = text:byte(first + 1) == text:byte(first)
      table.insert(pieces, strings.sub(value, position, is_doubled and first or first - 1))
      position = first + 2
      if not is_doubled then
        local field = text:match("^{([A-Za-z0-9_]*)}", first)
          or errors.unsupported("field '%s' in a string's format", text:match("^.[^}]*}?", first):sub(1, 40))
        if field == "" then count = count + 1 end
        local argument = by_name[field]
        if not field:find("%D") then argument = arguments[field == "" and count or tonumber(field) + 1] end
        if argument == nil then errors.raise("a string's format has no argument for {%s}", field) end
        table.insert(pieces, printing.text(argument))
        position = position + #field
      end
    end
  end
  table.insert(pieces, strings.sub(value, position))
  return strings.join(pieces)
end

local function capitalize(text)
  local first = text:match(unicode.CHARACTER) or ""
  return tokens.upper(first) .. tokens.lower(text:sub(#first + 1))
end

local LETTERS = patterns.compile [[\p{L}+]]

for name, change in pairs {
  lower = tokens.lower,
  upper = tokens.upper,
  capitalize = capitalize,
  title = function(text) return patterns.replace(text, LETTERS, capitalize) end,
} do
  of_string[name] = callable({}, function(value) return strings.rewrite(value, change) end)
end

of_dictionary.items = callable({}, function(value) return values.list(values.pairs(value)) end)
of_dictionary.keys = callable({}, function(value) return values.list(list.slice(value.keys)) end)

of_dictionary.values = callable({}, function(value)
  return values.list(list.map(value.keys, function(key) return values.item(value, key) end))
end)

of_dictionary.get = callable({ "key", "default" }, function(value, key, default)
  if value.entries[values.key(key)] ~= nil then return values.item(value, key) end
  if default == nil then return values.NONE end
  return default
end)

return { string = of_string, dictionary = of_dictionary, capitalize = capitalize }
