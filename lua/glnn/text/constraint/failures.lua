-- The ways in which a value can fail a schema, each as a schema of its own. `not`, `oneOf` and `if` need them.
-- A way that is left out only makes fewer replies possible, and never a wrong one.
local keywords = require "glnn.text.constraint.keywords"
local list = require "glnn.base.list"
local regex = require "glnn.text.constraint.regex"
local values = require "glnn.files.json.values"

local failures = {}

---Keywords that can be failed in more ways than are listed here.
failures.PARTIAL = { "multipleOf", "format", "uniqueItems", "items", "patternProperties", "propertyNames" }

local function opposite(schema) return { ["not"] = schema } end

local function other_types(names)
  local others = list.filter(keywords.TYPES, function(name) return not list.find(names, name) end)
  local number = list.find(names, "integer") and list.find(others, "number")
  return { type = number and list.with(others, number, keywords.FRACTION) or others }
end

local function wrong_member(name, schema)
  return { type = "object", required = { name }, properties = { [name] = opposite(schema) } }
end

local function wrong_item(index, schema)
  local leading = list.with(list.filled(index, true), index, opposite(schema))
  return { type = "array", minItems = index, prefixItems = leading, items = true }
end

---@param name string
---@return table # the schema of objects without that member
function failures.without(name) return { type = "object", properties = { [name] = false } } end

-- Each takes a keyword's value, its part, and the names of the members that an object may have.
local ways = {}

function ways.type(names) return { other_types(type(names) == "table" and names or { names }) } end
function ways.anyOf(alternatives) return { { allOf = list.map(alternatives, opposite) } } end
function ways.pattern(pattern) return { { type = "string", pattern = regex.opposite(pattern) } } end
function ways.required(names) return list.map(names, failures.without) end

ways["not"] = function(schema) return { schema } end

function ways.const(value)
  local kind = values.type(value)
  local found = { other_types { kind } }
  if kind == "boolean" then found[2] = { const = not value } end
  if kind == "string" then found[2] = { type = kind, pattern = regex.other_than(value) } end
  if kind == "array" or kind == "object" then found[2] = { type = kind, ["not"] = keywords.spell_out(value) } end
  if kind == "number" then
    list.append(found, { { type = kind, exclusiveMaximum = value }, { type = kind, exclusiveMinimum = value } })
  end
  return found
end

for keyword, other in pairs { minimum = "exclusiveMaximum", maximum = "exclusiveMinimum" } do
  ways[keyword] = function(bound) return { { type = "number", [other] = bound } } end
  ways[other] = function(bound) return { { type = "number", [keyword] = bound } } end
end

for noun, kind in pairs { Length = "string", Items = "array", Properties = "object" } do
  ways["min" .. noun] = function(least) return { least > 0 and { type = kind, ["max" .. noun] = least - 1 } } end
  ways["max" .. noun] = function(most) return { { type = kind, ["min" .. noun] = most + 1 } } end
end

function ways.properties(properties)
  return list.map(values.keys(properties), function(name) return wrong_member(name, properties[name]) end)
end

function ways.additionalProperties(schema, part, names)
  local function is_additional(name) return not part.patternProperties and (part.properties or {})[name] == nil end
  return list.map(list.filter(names, is_additional), function(name) return wrong_member(name, schema) end)
end

---@param part table
---@param names string[] # of the members that an object may have
---@param document glnn.SchemaDocument
---@return any[]
function failures.of(part, names, document)
  local found = list.map(document:implied(part), opposite)
  for _, keyword in ipairs(list.keys(part)) do
    if ways[keyword] then list.append(found, ways[keyword](part[keyword], part, names)) end
  end
  local leading, rest = keywords.items(part)
  for index, schema in ipairs(list.join(leading, { rest })) do
    table.insert(found, wrong_item(index, schema))
  end
  return found
end

return failures
