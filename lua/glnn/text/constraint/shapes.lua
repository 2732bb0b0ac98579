-- Reads a schema as a list of shapes, any of which a value may have. A shape has one type and no choices left.
-- Read strictly, every value of a shape fits the schema. Read loosely, which only serves to show that two schemas have
-- no value in common, every value that fits has one of the shapes.
local errors = require "glnn.base.errors"
local failures = require "glnn.text.constraint.failures"
local keywords = require "glnn.text.constraint.keywords"
local list = require "glnn.base.list"
local values = require "glnn.files.json.values"

local shapes = {}

---@class glnn.SchemaShape
---@field type string # one of keywords.TYPES
---@field parts table[] # whose keywords for that type all hold
---@field opposed table[] # the parts that it was made to fail
---@field constant? any # its only value, for a type that is no array or object
---@field is_whole? boolean # true for integers, and false for the other numbers
---@field is_named? boolean # a part gives its type, or has a keyword for that
---@field is_passed_over? boolean # a part has keywords for other types only

---@alias glnn.SchemaReading { document: glnn.SchemaDocument, is_loose: boolean?, level: integer }

local MOST_LEVELS = 200
local PROOF_LEVELS = 3 -- of objects, in a search for the member that tells two apart

local UNCONSTRAINED = list.map(keywords.TYPES, function(name) return { type = name, parts = {}, opposed = {} } end)

local narrow

local function gather(items, find)
  local found = {}
  for _, item in ipairs(items) do
    list.append(found, find(item))
  end
  return found
end

---@param candidates glnn.SchemaShape[]
---@param schemas any[]
---@param reading glnn.SchemaReading
---@return glnn.SchemaShape[]
local function narrow_all(candidates, schemas, reading)
  for _, schema in ipairs(schemas) do
    candidates = gather(candidates, function(shape) return narrow(shape, schema, reading) end)
  end
  return candidates
end

local function loosely(reading) return { document = reading.document, is_loose = true, level = reading.level } end

---@param shape glnn.SchemaShape
---@param reading glnn.SchemaReading
---@param levels integer
---@return boolean # false if it cannot be shown
local function is_empty(shape, reading, levels)
  if shape.type == "number" then return keywords.bound(shape.parts, -1).value > keywords.bound(shape.parts, 1).value end
  if shape.type ~= "object" or levels == 0 then return false end
  local names, is_required = keywords.names(shape.parts)
  return list.any(names, function(name)
    if not is_required[name] then return false end
    local members = narrow_all(UNCONSTRAINED, reading.document:member(shape.parts, name), loosely(reading))
    return list.all(members, function(member) return is_empty(member, reading, levels - 1) end)
  end)
end

---The parts of a shape that fail a schema.
---@param shape glnn.SchemaShape
---@param schema any
---@param reading glnn.SchemaReading
---@return glnn.SchemaShape[]
local function exclude(shape, schema, reading)
  local function has_values(found) return not is_empty(found, reading, PROOF_LEVELS) end
  if reading.is_loose or not list.any(narrow(shape, schema, loosely(reading)), has_values) then return { shape } end
  if schema == true then return {} end
  shape = list.copy(shape)
  shape.opposed = list.join(shape.opposed, { schema })

  -- An object gets only the members that are named, so one that lacks a required name needs no other way to fail.
  local names, is_required = keywords.names(shape.parts)
  for _, name in ipairs(shape.type == "object" and names[1] and schema.required or {}) do
    if is_required[name] == nil then return narrow(shape, failures.without(name), reading) end
  end
  local ways = failures.of(schema, names, reading.document)
  local found = list.filter(gather(ways, function(way) return narrow(shape, way, reading) end), has_values)
  for _, keyword in ipairs(failures.PARTIAL) do
    if #found == 0 and schema[keyword] ~= nil and keywords.type_of(keyword) == shape.type then
      errors.unsupported("schema keyword '%s' inside 'not', 'if' or overlapping parts of 'oneOf'", keyword)
    end
  end
  return found
end

---@param shape glnn.SchemaShape # is changed
---@param names any[]
---@return boolean fits
local function take_type(shape, names)
  if list.find(names, shape.type) then return true end
  local is_whole = list.find(names, "integer") ~= nil
  if shape.type ~= "number" or not (is_whole or list.find(names, keywords.FRACTION)) then return false end
  if shape.is_whole == nil then shape.is_whole = is_whole end
  return shape.is_whole == is_whole
end

---@param shape glnn.SchemaShape # is changed
---@param value any
---@return boolean fits
local function take_constant(shape, value)
  if values.type(value) ~= shape.type then return false end
  if shape.type == "array" or shape.type == "object" then
    table.insert(shape.parts, keywords.spell_out(value))
    return true
  end
  if shape.constant == nil then shape.constant = value end
  return shape.constant == value
end

---@param shape glnn.SchemaShape
---@param part table
---@param reading glnn.SchemaReading
---@return glnn.SchemaShape?
local function with_part(shape, part, reading)
  local about = reading.document:visit(part)
  shape = list.copy(shape)
  shape.parts = list.join(shape.parts, { part })
  if part.type and not take_type(shape, type(part.type) == "table" and part.type or { part.type }) then return nil end
  if part.const ~= nil and not take_constant(shape, part.const) then return nil end
  shape.is_named = shape.is_named or about[shape.type] or part.type ~= nil or part.const ~= nil
  shape.is_passed_over = shape.is_passed_over or next(about) ~= nil
  -- pydantic reads a tagged union by its tag, even one that has a default.
  local tag = not reading.is_loose and values.type(part.discriminator) == "object" and part.discriminator.propertyName
  if type(tag) == "string" then table.insert(shape.parts, { required = { tag } }) end
  return shape
end

---The parts of a shape that fit a schema.
---@param shape glnn.SchemaShape
---@param schema any
---@param reading glnn.SchemaReading
---@return glnn.SchemaShape[]
function narrow(shape, schema, reading)
  if type(schema) == "boolean" then return { schema and shape or nil } end
  if reading.level > MOST_LEVELS then errors.raise("the schema refers to itself, with no array or object between") end
  local found = { with_part(shape, schema, reading) }
  if not found[1] then return found end

  reading = { document = reading.document, is_loose = reading.is_loose, level = reading.level + 1 }
  if schema.anyOf then
    local own = found[1]
    found = gather(schema.anyOf, function(alternative) return narrow(own, alternative, reading) end)
  end
  found = narrow_all(found, reading.document:implied(schema), reading)
  if schema["not"] == nil then return found end
  return gather(found, function(one) return exclude(one, schema["not"], reading) end)
end

---The shapes of the values that fit some schemas. Where one gives no type, its keywords are taken to mean theirs.
---@param schemas any[]
---@param document glnn.SchemaDocument
---@return glnn.SchemaShape[]
function shapes.of(schemas, document)
  local found = narrow_all(UNCONSTRAINED, schemas, { document = document, level = 1 })
  return list.filter(found, function(shape) return shape.is_named or not shape.is_passed_over end)
end

return shapes
