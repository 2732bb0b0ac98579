-- The grammar of the JSON that a schema allows: on one line, with or without a space after each comma and colon.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local grammar = require "glnn.text.constraint.grammar"
local json = require "glnn.files.json"
local list = require "glnn.base.list"
local numbers = require "glnn.text.constraint.numbers"

local any_of, connect, sequence, text = grammar.any_of, grammar.connect, grammar.sequence, grammar.text

local schema = {}

local MOST_LEVELS = 32
local FREE_LEVELS = 2 -- of arrays and objects, inside a value that the schema says nothing about

-- stylua: ignore
local KEYWORDS = {
  "type", "enum", "const", "anyOf", "oneOf", "allOf", "$ref", "properties", "required", "additionalProperties", "items",
  "prefixItems", "minItems", "maxItems", "minLength", "maxLength", "minimum", "maximum", "exclusiveMinimum",
  "exclusiveMaximum",
}
local NOTES = { "title", "description", "default", "examples", "$schema", "$id", "$comment", "$defs", "definitions" }

local SPACE = any_of { text(""), text(" ") }
local COMMA, COLON = sequence { text(","), SPACE }, sequence { text(":"), SPACE }

---One character of a string: any in UTF-8 but the controls, or a short escape.
---@type glnn.Grammar
local function character(after, new)
  local escaped = new()
  for _, byte in ipairs { ('"\\/bfnrt'):byte(1, -1) } do
    connect(escaped, byte, byte, after)
  end
  local one = connect(new(), 0x80, 0xbf, after)
  local two = connect(new(), 0x80, 0xbf, one)
  local start = new()
  start.edges = {
    { 0x20, 0x21, after },
    { 0x23, 0x5b, after },
    { 0x5c, 0x5c, escaped },
    { 0x5d, 0x7e, after },
    { 0xc2, 0xdf, one },
    { 0xe0, 0xe0, connect(new(), 0xa0, 0xbf, one) },
    { 0xe1, 0xec, two },
    { 0xed, 0xed, connect(new(), 0x80, 0x9f, one) },
    { 0xee, 0xef, two },
    { 0xf0, 0xf0, connect(new(), 0x90, 0xbf, two) },
  }
  return start
end

local function setting(part, name, expected)
  if part[name] == nil then return nil end
  return check.type("a schema's " .. name, part[name], expected)
end

local function count_range(part, noun)
  local least = check.whole("a schema's min" .. noun, part["min" .. noun] or 0, 0)
  return least, part["max" .. noun] and check.whole("a schema's max" .. noun, part["max" .. noun], least)
end

local function bound_of(part, name, exclusive_name, direction)
  local inclusive = setting(part, name, "number") or direction * math.huge
  local exclusive = setting(part, exclusive_name, "number") or direction * math.huge
  local is_exclusive = exclusive * direction <= inclusive * direction
  return { value = is_exclusive and exclusive or inclusive, exclusive = is_exclusive }
end

local function number_rule(part, whole)
  local lower, upper =
    bound_of(part, "minimum", "exclusiveMinimum", -1), bound_of(part, "maximum", "exclusiveMaximum", 1)
  return numbers.between(lower, upper, whole)
end

-- Each takes a part of the schema, and a function that gives the rule of a part inside it.
local types = {}

function types.null() return text("null") end
function types.boolean() return any_of { text("true"), text("false") } end
function types.integer(part) return number_rule(part, true) end
function types.number(part) return number_rule(part, false) end

function types.string(part)
  local characters = grammar.list(function() return character end, text(""), count_range(part, "Length"))
  return sequence { text('"'), characters, text('"') }
end

function types.array(part, rule_of)
  local leading = list.map(setting(part, "prefixItems", "table") or {}, rule_of)
  local least, most = count_range(part, "Items")
  if #leading > 0 then -- a tuple has all of its items, and no more than it must
    least = math.min(math.max(least, #leading), most or math.huge)
    most = least
  end
  local other = rule_of(part.items)
  local items = grammar.list(function(index) return leading[index] or other end, COMMA, least, most)
  return sequence { text("["), items, text("]") }
end

---Members in a fixed order, of which those past `required_count` may be left out.
---@param members glnn.Grammar[]
---@param required_count integer
---@return glnn.Grammar
local function in_order(members, required_count)
  return function(after, new)
    local as_first, as_later = after, after -- the rest, without and with a member before it
    for index = #members, 1, -1 do
      local member = members[index](as_later, new)
      local first, later = new(), new()
      first.also = { member, index > required_count and as_first or nil }
      later.also = { COMMA(member, new), index > required_count and as_later or nil }
      as_first = first
      as_later = later
    end
    return as_first
  end
end

-- Lua's tables have no order, so members come as `required` lists them, and then by name.
function types.object(part, rule_of)
  local properties, required = setting(part, "properties", "table") or {}, setting(part, "required", "table") or {}
  local names = {}
  for _, name in ipairs(list.join(required, list.keys(properties))) do
    if not list.find(names, check.type("a property's name", name, "string")) then names[#names + 1] = name end
  end
  local required_count = #list.filter(names, function(name) return list.find(required, name) ~= nil end)
  local members = list.map(names, function(name)
    local described = properties[name] == nil and part.additionalProperties or properties[name]
    return sequence { text(json.encode(name)), COLON, rule_of(described) }
  end)

  local body = in_order(members, required_count)
  if #names == 0 and not part.properties and part.additionalProperties ~= false then
    local member = sequence { types.string {}, COLON, rule_of(part.additionalProperties) }
    body = grammar.list(function() return member end, COMMA, 0)
  end
  return sequence { text("{"), body, text("}") }
end

local function any_value(levels)
  local rules = { types.null(), types.boolean(), types.number {}, types.string {} }
  local function inner() return any_value(levels - 1) end
  if levels > 0 then list.append(rules, { types.array({}, inner), types.object({}, inner) }) end
  return any_of(rules)
end

local ANY_VALUE = any_value(FREE_LEVELS)

local function type_names(part)
  local implied = (part.properties or part.required) and "object"
    or (part.items or part.prefixItems or part.minItems or part.maxItems) and "array"
    or (part.minLength or part.maxLength) and "string"
    or (part.minimum or part.maximum or part.exclusiveMinimum or part.exclusiveMaximum) and "number"
  return type(part.type) == "table" and part.type or { part.type or implied or nil }
end

local function constants_rule(part)
  return any_of(
    list.map(
      list.map(setting(part, "enum", "table") or { part.const }, function(value) return json.encode(value) end),
      text
    )
  )
end

local function referenced(root, reference)
  local found = reference:find("^#/") and root or errors.unsupported("schema reference %s", check.describe(reference))
  for step in reference:gmatch("/([^/]*)") do
    found = type(found) == "table" and found[step:gsub("~1", "/"):gsub("~0", "~")]
  end
  return found or errors.raise("the schema has nothing at %s", check.describe(reference))
end

---A part that also has the keywords around it.
local function merged(outer, keyword, inner)
  local result = inner == true and {} or list.copy(check.type("a schema", inner, "table"))
  for name, value in pairs(outer) do
    if name ~= keyword and list.find(KEYWORDS, name) then
      if result[name] ~= nil and result[name] ~= value then
        errors.unsupported("schema: '%s' both beside '%s' and inside it", name, keyword)
      end
      result[name] = value
    end
  end
  return result
end

---@return string? keyword
---@return any alternatives
local function alternatives_of(part, root)
  if part["$ref"] then return "$ref", { referenced(root, setting(part, "$ref", "string")) } end
  if #(setting(part, "allOf", "table") or {}) > 1 then
    errors.unsupported("schema keyword 'allOf' with several parts")
  end
  local keyword = part.anyOf and "anyOf" or part.oneOf and "oneOf" or part.allOf and "allOf" or nil
  return keyword, keyword and setting(part, keyword, "table")
end

---@param root table
---@return glnn.Grammar
function schema.rule(root)
  local parts_left = grammar.MOST_STATES

  local function rule_of(part, level)
    parts_left = parts_left - 1
    if parts_left < 0 then grammar.refuse_size() end
    if level > MOST_LEVELS then
      errors.unsupported("schema: it nests past %d levels, or refers to itself", MOST_LEVELS)
    end
    if part == nil or part == true then return ANY_VALUE end
    if part == false then return any_of {} end
    for name in pairs(check.type("a schema", part, "table")) do
      local is_known = list.find(KEYWORDS, name) or list.find(NOTES, name)
      if not is_known then errors.unsupported("schema keyword %s", check.describe(name)) end
    end

    local function inner(member) return rule_of(member, level + 1) end
    local keyword, alternatives = alternatives_of(part, root)
    if keyword then
      return any_of(list.map(alternatives, function(one) return inner(merged(part, keyword, one)) end))
    end
    if part.enum or part.const ~= nil then return constants_rule(part) end
    local names = type_names(part)
    if #names == 0 then return ANY_VALUE end
    return any_of(
      list.map(
        names,
        function(name) return types[check.choice("a schema's type", name, list.keys(types))](part, inner) end
      )
    )
  end

  return rule_of(root, 1)
end

return schema
