-- Quantization with ONNX's defaults: an absent zero point is a uint8 zero, and one number stands for the whole tensor.
local create = require "glnn.tensor.create"
local dimensions = require "glnn.import.dimensions"
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local promotion = require "glnn.tensor.promotion"
local quantization = require "glnn.tensor.quantization"

local scales = {}

local function operand(numbers)
  if not numbers then return create.numbers({ 0 }, "int32", {}) end
  return dimensions.count(numbers) == 1 and numbers:dim() > 0 and numbers:reshape {} or numbers
end

---@param x glnn.Tensor
---@param scale glnn.Tensor
---@param zero? glnn.Tensor
---@param dtype? glnn.Dtype # by default, the zero point's
---@return glnn.Tensor
function scales.encode(x, scale, zero, dtype)
  dtype = dtype or zero and zero.dtype or "uint8"
  if dtypes.is_float(dtype) then errors.unsupported("quantization to %s", dtype) end
  return quantization.encode(x, operand(scale), operand(zero), dtype)
end

---@param integers glnn.Tensor
---@param scale glnn.Tensor
---@param zero? glnn.Tensor
---@return glnn.Tensor
function scales.decode(integers, scale, zero) return quantization.decode(integers, operand(scale), operand(zero)) end

---Quantizes to uint8 over the tensor's own range, widened to hold zero.
---@param x glnn.Tensor
---@return glnn.Tensor integers
---@return glnn.Tensor scale
---@return glnn.Tensor zero
function scales.encode_by_range(x)
  local low, high = x:amin():minimum(0), x:amax():maximum(0)
  local scale = ((high - low) / 255):where(high:ne(low), 1)
  local zero = promotion.cast((-low / scale):round(), "uint8")
  return scales.encode(x, scale, zero), scale, zero
end

return scales
