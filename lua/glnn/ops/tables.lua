-- Operators with no inputs, whose elements follow from sizes alone. Where those are plain numbers the result is a
-- constant. Where they are open, it is made again on the host for each run's sizes.
local array = require "glnn.array"
local list = require "glnn.base.list"
local registry = require "glnn.ops.registry"
local schema = require "glnn.ops.schema"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"

local tables = {}

---@param name string
---@param make fun(attributes: table): glnn.Array # given plain numbers
---@param saved? glnn.SavedForm
local function define(name, make, saved)
  registry.define(name, {
    infer = function(attributes) return attributes.shape, attributes.dtype end,
    tabulated = true,
    fold = function(value) return array.reshape(make(value.attributes), value.shape) end,
    saved = saved,
  })
end

local ELEMENT = schema.rule("a number", function(value) return type(value) == "number" or type(value) == "boolean" end)

local function numbers(attributes) return array.from_list(attributes.values, attributes.shape, attributes.dtype) end

-- `values` are in C order.
define("numbers", numbers, {
  inputs = 0,
  attributes = { shape = schema.shape, dtype = schema.dtype, values = schema.list(schema.or_open_size(ELEMENT)) },
  fits = function(attributes) return #attributes.values == shapes.count(attributes.shape) end,
})

local function arange(attributes)
  return array.arange(shapes.count(attributes.shape), attributes.start, attributes.step, attributes.dtype)
end

define("arange", arange, {
  inputs = 0,
  attributes = {
    shape = schema.shape,
    dtype = schema.dtype,
    start = schema.or_open_size(schema.finite),
    step = schema.finite,
  },
  -- It is made on the host, so a few bytes of a file may not ask for gigabytes.
  fits = function(attributes)
    shapes.check_limits("arange", attributes.shape)
    return sizes.at_most(shapes.count(attributes.shape), 2 ^ 24)
  end,
})

-- `make` gives a flat list of numbers from `arguments`. No file can hold it, so its users have a name to be saved by.
define(
  "table",
  function(attributes)
    return array.from_list(attributes.make(list.unpack(attributes.arguments)), attributes.shape, attributes.dtype)
  end
)

---The elements of one of these operators' values.
---@param value glnn.Value
---@param attributes table # its own, with plain numbers for the open sizes
---@return glnn.Array
function tables.make(value, attributes)
  local closed = list.copy(value)
  closed.attributes, closed.shape = attributes, attributes.shape
  return assert(value.operator.fold(closed))
end

---@param number glnn.Size|number
---@param dtype glnn.Dtype
---@return glnn.Value
function tables.scalar(number, dtype)
  return registry.record("numbers", {}, { shape = {}, dtype = dtype, values = { number } })
end

---The one element of a value, if it is known without running anything.
---@param value glnn.Value
---@return any # a number, a boolean or an open size
function tables.scalar_of(value)
  if shapes.count(value.shape) ~= 1 then return nil end
  if value.array then return array.to_list(value.array)[1] end
  return registry.is(value, "numbers") and value.attributes.values[1] or nil
end

return tables
