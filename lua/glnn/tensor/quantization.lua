-- Between floats and the integers of a quantized model.
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local create = require "glnn.tensor.create"
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local tracing = require "glnn.tensor.tracing"

local quantization = {}

---Quantizes with a scale and a zero point that broadcast against `x`.
---@param x glnn.Tensor
---@param scale glnn.Tensor
---@param zero_point glnn.Tensor
---@param dtype glnn.Dtype
---@param ties? "even"|"away"
---@return glnn.Tensor
function quantization.encode(x, scale, zero_point, dtype, ties)
  return tracing.apply("quantize", { x, scale, zero_point }, { dtype = dtype, ties = ties or "even" })
end

---@param integers glnn.Tensor
---@param scale glnn.Tensor # the result has its dtype
---@param zero_point glnn.Tensor
---@return glnn.Tensor
function quantization.decode(integers, scale, zero_point)
  return tracing.apply("dequantize", { integers, scale, zero_point }, { dtype = scale.dtype })
end

---A quantization's scale and zero point as tensors that broadcast against `x`.
---@param what string
---@param x glnn.Tensor
---@param given glnn.Quantization
---@return glnn.Tensor scale
---@return glnn.Tensor zero_point
function quantization.parameters(what, x, given)
  local shape = class.value(x, what).shape
  check.options(
    what,
    check.type(what .. ": the quantization", given, "table"),
    { "scale", "zero_point", "axis", "dtype" }
  )
  local function spread(name, numbers, dtype)
    numbers = sizes.fix(numbers)
    if type(numbers) ~= "table" then
      return create.numbers({ check.type(what .. ": " .. name, numbers, "number") }, dtype, {})
    end
    local axis = shapes.axis(what, given.axis, #shape)
    if not sizes.equal(#numbers, shape[axis]) then
      errors.raise(
        "%s: %s has %d entries, but axis %d of %s has %d",
        what,
        name,
        #numbers,
        axis,
        shapes.format(shape),
        shape[axis]
      )
    end
    return create.numbers(numbers, dtype, list.with(list.filled(#shape, 1), axis, #numbers))
  end
  return spread("scale", given.scale, "float32"), spread("zero_point", given.zero_point or 0, "int32")
end

---Gives the integers round(x / scale) + zero_point, limited to their dtype's range.
---@param x glnn.Tensor
---@param given glnn.Quantization # such as a model's `inputs[1].quantization`
---@param dtype? glnn.Dtype # by default the quantization's own, or else uint8, or int8 if a zero point is negative
---@return glnn.Tensor
function quantization.quantize(x, given, dtype)
  local scale, zero_point = quantization.parameters("quantize", x, given)
  local zeros = type(given.zero_point) == "table" and given.zero_point or { given.zero_point }
  local unsigned = list.all(zeros --[[@as integer[] ]], function(zero) return zero >= 0 end)
  dtype = dtypes.check(dtype or given.dtype or unsigned and "uint8" or "int8")
  if dtypes.is_float(dtype) then errors.raise("quantize: the dtype must be an integer, got %s", dtype) end
  return quantization.encode(x, scale, zero_point, dtype)
end

---Gives the floats (q - zero_point) * scale.
---@param integers glnn.Tensor
---@param given glnn.Quantization # such as a model's `outputs[1].quantization`
---@return glnn.Tensor
function quantization.dequantize(integers, given)
  return quantization.decode(integers, quantization.parameters("dequantize", integers, given))
end

return quantization
