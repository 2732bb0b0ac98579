-- Quantization, and the operators on quantized tensors. Those with scales compute in floats, between a decoding and an
-- encoding that the compiler merges with their neighbours'.
local arguments = require "glnn.import.onnx.arguments"
local dimensions = require "glnn.import.dimensions"
local packed = require "glnn.import.packed"
local promotion = require "glnn.tensor.promotion"
local scales = require "glnn.import.onnx.scales"
local schema = require "glnn.import.onnx.schema"

local Conv = require("glnn.import.onnx.operators.windows").Conv
local cast, decode, encode, optional = promotion.cast, scales.decode, scales.encode, schema.optional

---@type table<string, glnn.OnnxEntry>
local onnx = {}

---A scale or a zero point for the whole tensor, for each place of an axis, or for each block along it.
local function spread(attributes, x, numbers)
  if not numbers or dimensions.count(numbers) == 1 then return numbers end
  local axis = arguments.axis(attributes.axis, x:dim())
  if attributes.block_size == 0 then return arguments.along(numbers, axis, x:dim()) end
  return packed.per_element(numbers, x, axis, attributes.block_size)
end

local LINEAR = { axis = 1, block_size = 0, output_dtype = optional "dtype" }

onnx.QuantizeLinear = {
  inputs = 2,
  optional = 1,
  attributes = schema.extend(LINEAR, { precision = optional "dtype", saturate = 1 }),
  build = function(attributes, x, scale, zero)
    return encode(x, spread(attributes, x, scale), spread(attributes, x, zero), attributes.output_dtype)
  end,
}

onnx.DequantizeLinear = {
  inputs = 2,
  optional = 1,
  nibbles = true,
  attributes = LINEAR,
  build = function(attributes, x, scale, zero)
    local y = decode(x, spread(attributes, x, scale), spread(attributes, x, zero))
    return cast(y, attributes.output_dtype or y.dtype)
  end,
}

onnx.DynamicQuantizeLinear = { outputs = 3, build = function(_, x) return scales.encode_by_range(x) end }

onnx.QLinearConv = {
  inputs = 8,
  optional = 1,
  attributes = Conv.attributes,
  build = function(attributes, x, x_scale, x_zero, weight, scale, zero, y_scale, y_zero, bias)
    local taps = decode(weight, arguments.along(scale, 1, weight:dim()), arguments.along(zero, 1, weight:dim()))
    local y = Conv.build(attributes, decode(x, x_scale, x_zero), taps, bias and decode(bias, x_scale * scale))
    return encode(y, y_scale, y_zero)
  end,
}

---A list of numbers for the left matrix has one for each row.
local function per_row(numbers) return numbers and numbers:dim() == 1 and arguments.along(numbers, 1, 2) or numbers end

onnx.QLinearMatMul = {
  inputs = 8,
  build = function(_, a, a_scale, a_zero, b, b_scale, b_zero, y_scale, y_zero)
    local left = decode(a, per_row(cast(a_scale, "float32")), per_row(a_zero))
    return encode(left:matmul(decode(b, cast(b_scale, "float32"), b_zero)), per_row(y_scale), per_row(y_zero))
  end,
}

local function centred(x, zero) return zero and x - zero or x end

onnx.ConvInteger = {
  inputs = 2,
  optional = 2,
  attributes = Conv.attributes,
  build = function(attributes, x, weight, x_zero, zero)
    return Conv.build(attributes, centred(x, x_zero), centred(weight, zero and arguments.along(zero, 1, weight:dim())))
  end,
}

onnx.MatMulInteger = {
  inputs = 2,
  optional = 2,
  build = function(_, a, b, a_zero, b_zero) return centred(a, per_row(a_zero)):matmul(centred(b, b_zero)) end,
}

return onnx
