-- The keywords of JSON Schema: what each takes, and what several parts of a schema say together.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local values = require "glnn.files.json.values"

local keywords = {}

keywords.TYPES = { "null", "boolean", "number", "string", "array", "object" }

local TYPE_NAMES = list.join(keywords.TYPES, { "integer" })

---The type of a number that is no integer. No schema can name it, but the opposite of one may need it.
keywords.FRACTION = {}

local function lua_type(expected)
  return function(what, value)
    if value == values.null then errors.raise("%s must be a %s, got null", what, expected) end
    check.type(what, value, expected)
  end
end

local a_string, a_number, a_boolean, a_table =
  lua_type "string", lua_type "number", lua_type "boolean", lua_type "table"

local function anything() end
local function a_count(what, value) check.whole(what, value, 0) end

local function a_positive(what, value)
  if check.type(what, value, "number") <= 0 then errors.raise("%s must be positive, got %s", what, value) end
end

local function a_schema(what, value)
  if type(value) ~= "boolean" then a_table(what, value) end
end

local function list_of(check_item)
  return function(what, value)
    a_table(what, value)
    if values.type(value) ~= "array" then errors.raise("%s must be a list", what) end
    list.map(value, function(item) return check_item("an item of " .. what, item) end)
  end
end

local function map_of(check_member)
  return function(what, value)
    a_table(what, value)
    if value[1] ~= nil then errors.raise("%s must have names for keys", what) end
    for _, member in pairs(value) do
      check_member("a member of " .. what, member)
    end
  end
end

local function a_type(what, value)
  local function a_name(_, name) return name == keywords.FRACTION or check.choice(what, name, TYPE_NAMES) end
  list_of(a_name)(what, type(value) == "table" and value or { value })
end

-- By the type of value that they limit.
-- stylua: ignore
local KEYWORDS = {
  any = {
    type = a_type, const = anything, enum = list_of(anything), ["$ref"] = a_string, allOf = list_of(a_schema),
    anyOf = list_of(a_schema), oneOf = list_of(a_schema), ["not"] = a_schema, ["if"] = a_schema, ["then"] = a_schema,
    ["else"] = a_schema,
  },
  number = {
    minimum = a_number, maximum = a_number, exclusiveMinimum = a_number, exclusiveMaximum = a_number,
    multipleOf = a_positive,
  },
  string = { minLength = a_count, maxLength = a_count, pattern = a_string, format = a_string },
  array = {
    items = a_schema, prefixItems = list_of(a_schema), additionalItems = a_schema, minItems = a_count,
    maxItems = a_count, uniqueItems = a_boolean,
  },
  object = {
    properties = map_of(a_schema), patternProperties = map_of(a_schema), additionalProperties = a_schema,
    required = list_of(a_string), propertyNames = a_schema, minProperties = a_count, maxProperties = a_count,
    dependentRequired = map_of(list_of(a_string)), dependentSchemas = map_of(a_schema),
  },
}

-- These limit a value too, in this draft or an older one. Any other word only annotates.
-- stylua: ignore
local REFUSED = {
  "contains", "unevaluatedItems", "unevaluatedProperties", "$dynamicRef", "$recursiveRef", "dependencies", "extends",
  "disallow", "divisibleBy",
}

local function folded(name) return (name:lower():gsub("[_%-]", "")) end

local type_of, by_folded = {}, {}
for value_type, checks in pairs(KEYWORDS) do
  for name in pairs(checks) do
    type_of[name] = value_type
    by_folded[folded(name)] = name
  end
end

---@param keyword string
---@return string? # the type of value that it limits
function keywords.type_of(keyword) return type_of[keyword] end

---A word that is nearly a keyword is more likely a slip than an annotation.
---@param name string
local function check_annotation(name)
  if list.find(REFUSED, name) then errors.unsupported("schema keyword '%s'", name) end
  local meant = by_folded[folded(name)] or by_folded[folded(name) .. "s"] or by_folded[folded(name):match "^(.*)s$"]
  if meant then errors.raise("a schema has no keyword %s; did you mean '%s'?", check.describe(name), meant) end
end

---Checks a part's own keywords, but not the parts inside it.
---@param part table
---@return table<string, boolean> # the types of value that its keywords are about
function keywords.check(part)
  map_of(anything)("a schema", part)
  local about = {}
  for _, name in ipairs(list.keys(part)) do
    local value_type = type_of[name]
    if value_type then
      KEYWORDS[value_type][name]("a schema's " .. name, part[name])
      about[value_type] = true
    else
      check_annotation(name)
    end
  end
  about.any = nil
  return about
end

---@param parts table[]
---@param keyword string
---@return any[] # what the parts give it
function keywords.all(parts, keyword)
  local found = {}
  for _, part in ipairs(parts) do
    found[#found + 1] = part[keyword]
  end
  return found
end

---@param parts table[]
---@param noun "Length"|"Items"|"Properties"
---@return integer least
---@return integer? most
function keywords.count_range(parts, noun)
  local least, most = 0, math.huge
  for _, part in ipairs(parts) do
    least = math.max(least, part["min" .. noun] or 0)
    most = math.min(most, part["max" .. noun] or most)
  end
  return math.floor(least), most < math.huge and math.floor(most) or nil
end

---@param parts table[]
---@param direction integer # -1 for the lower bound, 1 for the upper
---@return glnn.Bound
function keywords.bound(parts, direction)
  local bound = { value = direction * math.huge, exclusive = false }
  for _, value in ipairs(keywords.all(parts, direction < 0 and "minimum" or "maximum")) do
    if value * direction < bound.value * direction then bound.value = value end
  end
  for _, value in ipairs(keywords.all(parts, direction < 0 and "exclusiveMinimum" or "exclusiveMaximum")) do
    if value * direction <= bound.value * direction then bound = { value = value, exclusive = true } end
  end
  return bound
end

---The schemas of an array's first items, and that of the rest. Older drafts list the first in `items`.
---@param part table
---@return any[] leading
---@return any rest
function keywords.items(part)
  local is_tuple = type(part.items) == "table" and part.items[1] ~= nil
  if is_tuple then return part.items, part.additionalItems end
  return part.prefixItems or {}, part.items
end

---The schema whose only value is an array or an object, by its items or members.
---@param value table
---@return table
function keywords.spell_out(value)
  if values.type(value) == "array" then
    local leading = list.map(value, function(item) return { const = item } end)
    return { prefixItems = leading, minItems = #value, maxItems = #value }
  end
  local names, properties = values.keys(value), {}
  for _, name in ipairs(names) do
    properties[name] = { const = value[name] }
  end
  return { properties = properties, required = names, additionalProperties = false }
end

---The names of an object's members: in the order that `properties` has, or else as in `required` and then sorted.
---@param parts table[]
---@return string[] names
---@return table<string, boolean> is_required # for each of them
function keywords.names(parts)
  local names, is_required = {}, {}
  local function add(more, required)
    for _, name in ipairs(more) do
      if is_required[name] == nil then names[#names + 1] = name end
      is_required[name] = is_required[name] or required
    end
  end
  for _, part in ipairs(parts) do
    if part.properties and not values.order(part.properties) then add(part.required or {}, true) end
    add(values.keys(part.properties or {}), false)
  end
  for _, required in ipairs(keywords.all(parts, "required")) do
    add(required, true)
  end
  return names, is_required
end

---The schemas that a member must fit.
---@param parts table[]
---@param name? string # if it is known
---@param matches fun(pattern: string): boolean # whether its name does
---@return any[]
function keywords.member(parts, name, matches)
  local schemas = {}
  for _, part in ipairs(parts) do
    local before = #schemas
    if part.properties then schemas[before + 1] = part.properties[name] end
    for _, pattern in ipairs(list.keys(part.patternProperties or {})) do
      if matches(pattern) then table.insert(schemas, part.patternProperties[pattern]) end
    end
    if #schemas == before then schemas[before + 1] = part.additionalProperties end
  end
  return schemas
end

return keywords
