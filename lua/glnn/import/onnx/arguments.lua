-- Reads ONNX's axes, which count from 0, and the inputs whose values decide shapes.
local array = require "glnn.array"
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local create = require "glnn.tensor.create"
local dimensions = require "glnn.import.dimensions"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local tracing = require "glnn.tensor.tracing"

local arguments = {}

local MOST_NUMBERS = dimensions.MOST_NUMBERS

---@param axis integer # from 0, or negative
---@param rank integer
---@return integer # from 1
function arguments.axis(axis, rank)
  axis = check.whole("an axis", axis)
  if axis < -rank or axis >= rank then errors.raise("axis %d, counted from 0, is outside rank %d", axis, rank) end
  return axis % rank + 1
end

---@param axes? integer[] # by default, all
---@param rank integer
---@return integer[]
function arguments.axes(axes, rank)
  return axes and list.map(axes, function(axis) return arguments.axis(axis, rank) end) or list.range(1, rank)
end

---The elements of a tensor, or nil if it is absent.
---@param tensor? glnn.Tensor
---@return any
function arguments.list(tensor)
  if not tensor then return nil end
  shapes.check_count("numbers in an operator's argument", tensor:numel(), MOST_NUMBERS)
  return array.to_list(tracing.read(tensor, "an operator's argument"))
end

---The same for sizes, which stay open.
---@param tensor? glnn.Tensor
---@return any
function arguments.sizes(tensor) return tensor and dimensions.read(tensor, "an operator's argument") end

---@param tensor glnn.Tensor
---@return glnn.Size[]
function arguments.shape(tensor) return dimensions.read_shape(tensor, "a shape") end

---The same as `list`, but an empty tensor counts as absent.
---@param tensor? glnn.Tensor
---@return any
function arguments.filled_list(tensor) return tensor and tensor:numel() > 0 and arguments.list(tensor) or nil end

---The only element of a tensor, or nil if it is absent.
---@param tensor? glnn.Tensor
---@return any
function arguments.number(tensor) return tensor and tensor:item() end

local LARGEST_INTEGER = 2 ^ 31 - 1

---Exporters write int64's limits for "no bound". A constant bound that no integer on the device can reach becomes the
---nearest that one can.
---@param bound any
---@param side 1|-1 # whether it is an upper or a lower bound
---@return any
function arguments.bound(bound, side)
  local is_known = class.unwrap(bound) and bound.dtype:find "int64" and tracing.is_constant(bound)
  if not is_known or dimensions.count(bound) ~= 1 then return bound end
  local number = arguments.sizes(bound)[1]
  if sizes.is_open(number) or math.abs(number * 1.0) <= LARGEST_INTEGER or number / side < 0 then return bound end
  return create.numbers({ side > 0 and LARGEST_INTEGER or -LARGEST_INTEGER - 1 }, bound.dtype, bound.shape)
end

---A list shaped to broadcast along one axis; a single number broadcasts along all.
---@param numbers glnn.Tensor
---@param axis integer # from 1
---@param rank integer
---@return glnn.Tensor
function arguments.along(numbers, axis, rank)
  local count = dimensions.count(numbers)
  return numbers:reshape(count == 1 and {} or list.with(list.filled(rank, 1), axis, count))
end

---A tensor as a matrix whose columns are the axes from `axis` on.
---@param x glnn.Tensor
---@param axis integer # from 1
---@return glnn.Tensor
function arguments.as_matrix(x, axis)
  local shape = x:bare_shape()
  return x:reshape { shapes.count(shape, 1, axis - 1), shapes.count(shape, axis) }
end

---Where ONNX's own tests once read an argument differently from runtimes, a constant means what its exporter checked
---against a runtime. One that comes at run time, in an opset of those days, could mean either, and is refused.
---@param argument glnn.Tensor
---@param is_disputed boolean
---@param what string
function arguments.refuse_if_ambiguous(argument, is_disputed, what)
  if is_disputed and not tracing.is_constant(argument) then
    errors.unsupported("%s given at run time, which is ambiguous in this opset; make it a constant", what)
  end
end

local AUTOMATIC_PADDING = { SAME_UPPER = "same", SAME_LOWER = "same_lower", VALID = 0 }

---The attributes of a sliding window, as the tensor API's options.
---@param attributes table
---@return table
function arguments.window(attributes)
  local pads, half = attributes.pads, math.floor(#attributes.pads / 2)
  local function or_one(steps) return steps and #steps > 0 and steps or 1 end
  return {
    stride = or_one(attributes.strides),
    dilation = or_one(attributes.dilations),
    groups = attributes.group,
    padding = AUTOMATIC_PADDING[attributes.auto_pad]
      or #pads > 0 and { before = list.slice(pads, 1, half), after = list.slice(pads, half + 1) }
      or 0,
  }
end

return arguments
