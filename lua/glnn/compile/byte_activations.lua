-- Finds the activations of a quantized model that fit in a byte each: those that were rounded to a grid of 256 steps.
local array = require "glnn.array"
local ops = require "glnn.ops"
local shapes = require "glnn.base.shapes"

local byte_activations = {}

---Within these scales, neither a step nor its reciprocal leaves the normal floats.
local SMALLEST_SCALE, LARGEST_SCALE = 1e-30, 1e30

---@class glnn.StepGrid
---@field scale number
---@field lowest integer # the lowest step; the others are the next 255

---@param value glnn.Value
---@return number?
local function number_of(value)
  return value.array and shapes.count(value.shape) == 1 and array.to_list(value.array)[1] or nil
end

---@param value glnn.Value
---@return glnn.StepGrid?
function byte_activations.of(value)
  if not ops.is(value, "snap") then return nil end
  local scale, lowest, highest = number_of(value.inputs[2]), number_of(value.inputs[3]), number_of(value.inputs[4])
  if not (scale and lowest and highest) then return nil end
  local fits = scale >= SMALLEST_SCALE and scale <= LARGEST_SCALE and highest - lowest <= 255 and lowest % 1 == 0
  return fits and { scale = scale, lowest = lowest } or nil
end

return byte_activations
