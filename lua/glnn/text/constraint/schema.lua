-- The grammar of JSON that fits a schema. It leaves out some texts that fit, but holds none that does not.
local containers = require "glnn.text.constraint.containers"
local document = require "glnn.text.constraint.document"
local errors = require "glnn.base.errors"
local grammar = require "glnn.text.constraint.grammar"
local json = require "glnn.files.json"
local keywords = require "glnn.text.constraint.keywords"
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

local OBJECT = { type = "object" }
local SCALARS = { string = strings, number = numbers }
local LISTED = { null = { json.null }, boolean = { true, false } }

---@class glnn.SchemaUnrolling
---@field document glnn.SchemaDocument
---@field most_repeats integer
---@field most_values number
---@field value_count integer
---@field is_cut? boolean # some value would have needed more repeats
---@field enclosing table<table, integer> # how many of the arrays and objects around the present value each part made
---@field layout? glnn.ArgumentLayout|"json" # for a tool's arguments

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

---@param schemas any[] # that only strings fit
---@param endings string # the bytes that may follow one
---@param read glnn.SchemaDocument
---@return glnn.Grammar
local function bare_rule(schemas, endings, read)
  local escaped = endings:gsub(".", function(byte) return ("\\u%04x"):format(byte:byte()) end)
  return grammar.any_of(list.map(shapes.of(schemas, read), function(shape)
    local constants = constants_of(shape, read)
    if constants then return constants[1] and grammar.text(constants[1]:sub(2, -2)) or NOTHING end
    shape = list.copy(shape)
    shape.parts = list.join(shape.parts, { { pattern = ("^[^%s]*$"):format(escaped) } })
    return strings.unquoted(shape, read)
  end))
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
  local inside = {
    document = unrolling.document,
    bare = function(schemas, endings) return bare_rule(schemas, endings, unrolling.document) end,
    rule = function(schemas) return rule_of(schemas, inner, unrolling) end,
    constants = function(schemas) return all_constants(schemas, unrolling.document) end,
  }
  local layout = place.level == 0 and unrolling.layout
  local rule = layout and containers.arguments(shape, inside, layout) or containers[shape.type](shape, inside)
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
---@param layout? glnn.ArgumentLayout|"json"
---@param most_repeats integer
---@param most_values number
---@return glnn.Grammar? # nil if it takes more values
---@return boolean? is_cut
local function unroll(read, layout, most_repeats, most_values)
  local unrolling =
    { document = read, most_repeats = most_repeats, most_values = most_values, value_count = 0, enclosing = {} }
  unrolling.layout = layout
  local rule = rule_of(
    { read.root, layout and OBJECT },
    { level = 0, repeats = 0, free_levels = FREE_LEVELS },
    unrolling
  )
  return unrolling.value_count <= most_values and rule or nil, unrolling.is_cut
end

---@param root any
---@param layout? glnn.ArgumentLayout|"json" # for a tool's arguments
---@return glnn.Grammar
function schema.rule(root, layout)
  local read = document.new(root)
  local rule, is_cut = unroll(read, layout, 1, grammar.MOST_STATES)
  if not rule then return grammar.refuse_size() end
  for most_repeats = 2, is_cut and MOST_REPEATS or 1 do
    local deeper = unroll(read, layout, most_repeats, MOST_REPEATED_VALUES)
    if not deeper then break end
    rule = deeper
  end
  return rule
end

---The names of a tool's arguments, each with whether it can only be a string.
---@param root any
---@return table<string, boolean>? # nil if no object fits
function schema.arguments(root)
  local read, only_strings = document.new(root), {}
  local objects = shapes.of({ root, OBJECT }, read)
  local function is_string(shape) return shape.type == "string" end
  for _, object in ipairs(objects) do
    for _, name in ipairs((keywords.names(object.parts))) do
      local is_text = list.all(shapes.of(read:member(object.parts, name), read), is_string)
      only_strings[name] = is_text and only_strings[name] ~= false
    end
  end
  return objects[1] and only_strings
end

return schema
