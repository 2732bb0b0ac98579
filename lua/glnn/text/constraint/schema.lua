-- The grammar of JSON that fits a schema. It leaves out some texts that fit, but holds none that does not.
local containers = require "glnn.text.constraint.containers"
local document = require "glnn.text.constraint.document"
local errors = require "glnn.base.errors"
local grammar = require "glnn.text.constraint.grammar"
local json = require "glnn.files.json"
local list = require "glnn.base.list"
local numbers = require "glnn.text.constraint.numbers"
local shapes = require "glnn.text.constraint.shapes"
local strings = require "glnn.text.constraint.strings"
local values = require "glnn.files.json.values"

local schema = {}

local FREE_LEVELS = 2 -- of arrays and objects, inside a value that the schema says nothing about

-- A part may lie inside itself this many times, and more than once only while that makes few enough values.
local MOST_REPEATS, MOST_REPEATED_VALUES = 7, 150

local NOTHING = grammar.any_of {}

local SCALARS = { string = strings, number = numbers }
local LISTED = { null = { json.null }, boolean = { true, false } }

---@class glnn.SchemaUnrolling
---@field document glnn.SchemaDocument
---@field most_repeats integer
---@field most_values number
---@field value_count integer
---@field is_cut? boolean # some value would have needed more repeats
---@field enclosing table<table, integer> # how many of the arrays and objects around the present value each part made

---@alias glnn.SchemaPlace { level: integer, repeats: integer, free_levels: integer }

---@param shape glnn.SchemaShape
---@param read glnn.SchemaDocument
---@return string[]? # the JSON of each of its values, if they are listed
local function constants_of(shape, read)
  local scalar = SCALARS[shape.type]
  local listed = shape.constant ~= nil and { shape.constant } or LISTED[shape.type]
  if not listed then return nil end
  if scalar and not scalar.allows(shape, shape.constant, read) then return {} end
  return list.map(listed, function(value) return json.encode(value) end)
end

local function all_constants(schemas, read)
  local is_found = {}
  local texts = {}
  for _, shape in ipairs(shapes.of(schemas, read)) do
    local constants = constants_of(shape, read)
    if not constants then return nil end
    for _, constant in ipairs(constants) do
      if not is_found[constant] then table.insert(texts, constant) end
      is_found[constant] = true
    end
  end
  return texts
end

local rule_of

---@param shape glnn.SchemaShape
---@param place glnn.SchemaPlace
---@param unrolling glnn.SchemaUnrolling
---@return glnn.Grammar
local function container_rule(shape, place, unrolling)
  local sources, enclosing = list.join(shape.parts, shape.opposed), unrolling.enclosing
  local is_repeat = list.any(sources, function(part) return (enclosing[part] or 0) > 0 end)
  local inner = {
    level = place.level + 1,
    repeats = place.repeats + (is_repeat and 1 or 0),
    free_levels = shape.is_named and FREE_LEVELS or place.free_levels - 1,
  }
  if inner.free_levels < 0 then return NOTHING end
  if inner.level > values.MOST_LEVELS and inner.repeats == 0 then
    errors.unsupported("schema: it nests past %d levels", values.MOST_LEVELS)
  end
  if inner.repeats > unrolling.most_repeats or inner.level > values.MOST_LEVELS then
    unrolling.is_cut = true
    return NOTHING
  end

  local function count_sources(change)
    for _, part in ipairs(sources) do
      enclosing[part] = (enclosing[part] or 0) + change
    end
  end
  count_sources(1)
  local rule = containers[shape.type](shape, {
    document = unrolling.document,
    rule = function(schemas) return rule_of(schemas, inner, unrolling) end,
    constants = function(schemas) return all_constants(schemas, unrolling.document) end,
  })
  count_sources(-1)
  return rule
end

---@param schemas any[] # that the value must all fit
---@param place glnn.SchemaPlace
---@param unrolling glnn.SchemaUnrolling
---@return glnn.Grammar
function rule_of(schemas, place, unrolling)
  unrolling.value_count = unrolling.value_count + 1
  if unrolling.value_count > unrolling.most_values then return NOTHING end
  local read = unrolling.document
  return grammar.any_of(list.map(shapes.of(schemas, read), function(shape)
    local constants = constants_of(shape, read)
    if constants then return grammar.any_of(list.map(constants, grammar.text)) end
    if SCALARS[shape.type] then return SCALARS[shape.type].rule(shape, read) end
    return container_rule(shape, place, unrolling)
  end))
end

---@param read glnn.SchemaDocument
---@param most_repeats integer
---@param most_values number
---@return glnn.Grammar? # nil if it takes more values
---@return boolean? is_cut
local function unroll(read, most_repeats, most_values)
  local unrolling =
    { document = read, most_repeats = most_repeats, most_values = most_values, value_count = 0, enclosing = {} }
  local rule = rule_of({ read.root }, { level = 0, repeats = 0, free_levels = FREE_LEVELS }, unrolling)
  return unrolling.value_count <= most_values and rule or nil, unrolling.is_cut
end

---@param root any
---@return glnn.Grammar
function schema.rule(root)
  local read = document.new(root)
  local rule, is_cut = unroll(read, 1, grammar.MOST_STATES)
  if not rule then return grammar.refuse_size() end
  for most_repeats = 2, is_cut and MOST_REPEATS or 1 do
    local deeper = unroll(read, most_repeats, MOST_REPEATED_VALUES)
    if not deeper then break end
    rule = deeper
  end
  return rule
end

return schema
