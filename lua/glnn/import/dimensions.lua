-- Sizes as both importers meet them: in tensors, and as the bounds of slices. Nothing here fixes an open size.
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local slicing = require "glnn.tensor.methods.slicing"
local tracing = require "glnn.tensor.tracing"

local dimensions = {}

dimensions.MOST_NUMBERS = 2 ^ 16

---How many elements a tensor has.
---@param x glnn.Tensor
---@return glnn.Size
function dimensions.count(x) return shapes.count(x:bare_shape()) end

---The elements of a small tensor of integers.
---@param x glnn.Tensor
---@param what string
---@return glnn.Size[]
function dimensions.read(x, what)
  shapes.check_count("numbers in " .. what, x:numel(), dimensions.MOST_NUMBERS)
  return tracing.read_sizes(x, what)
end

---The same for a shape, in which 1, 0 and -1 have meanings of their own, and so are plain numbers.
---@param x glnn.Tensor
---@param what string
---@return glnn.Size[]
function dimensions.read_shape(x, what) return list.map(dimensions.read(x, what), sizes.for_shape) end

---Guards keep a bound a simple expression, where a minimum would hide that two sizes are the same.
---@param place glnn.Size
---@param low glnn.Size
---@param high glnn.Size
---@return glnn.Size
local function clamped(place, low, high)
  if sizes.less(high, place) then return high end
  return sizes.less(place, low) and low or place
end

---@class glnn.SliceBounds
---@field first? glnn.Size # from 0, or negative from the end; by default the first place that the step meets
---@field stop? glnn.Size # likewise, and not included
---@field step integer
---@field is_offset? boolean # the stop counts from where the slice really starts
---@field keeps_first? boolean # a backward slice from before the axis has its first place, as in ONNX

---Slices one axis as Python does.
---@param x glnn.Tensor
---@param axis integer
---@param bounds glnn.SliceBounds
---@return glnn.Tensor
function dimensions.slice(x, axis, bounds)
  local size, step = x:bare_size(axis), bounds.step
  if step == 0 then errors.raise "a step cannot be 0" end
  local low, high = step > 0 and 0 or -1, step > 0 and size or size - 1
  local function placed(place, least)
    if sizes.less(shapes.MOST_ELEMENTS, place) then return high end
    if sizes.less(place, -shapes.MOST_ELEMENTS) then return clamped(least, least, high) end
    return clamped(sizes.less(place, 0) and place + size or place, least, high)
  end
  local first, stop = step > 0 and low or high, step > 0 and high or low
  if bounds.first then first = placed(bounds.first, bounds.keeps_first and 0 or low) end
  if bounds.stop then
    stop = bounds.is_offset and clamped(first + bounds.stop, low, high) or placed(bounds.stop, low)
  end
  local span = step > 0 and stop - first or first - stop
  local stride = math.floor(math.min(math.abs(step), shapes.MOST_ELEMENTS))
  local count = size ~= 0 and sizes.less(0, span) and shapes.pieces(span, stride) or 0
  return slicing.run(x, axis, first, count, step > 0 and stride or -stride)
end

return dimensions
