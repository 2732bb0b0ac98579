-- Operators with no inputs, whose elements follow from sizes alone. Where those are plain numbers the result is a
-- constant. Where they are open, it is made again on the host for each run's sizes.
local array = require "glnn.array"
local list = require "glnn.base.list"
local registry = require "glnn.ops.registry"
local shapes = require "glnn.base.shapes"

local tables = {}

---@param name string
---@param make fun(attributes: table): glnn.Array # given plain numbers
local function define(name, make)
  registry.define(name, {
    infer = function(attributes) return attributes.shape, attributes.dtype end,
    tabulated = true,
    fold = function(value) return array.reshape(make(value.attributes), value.shape) end,
  })
end

-- `values` are in C order.
define(
  "numbers",
  function(attributes) return array.from_list(attributes.values, attributes.shape, attributes.dtype) end
)

define(
  "arange",
  function(attributes)
    return array.arange(shapes.count(attributes.shape), attributes.start, attributes.step, attributes.dtype)
  end
)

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
