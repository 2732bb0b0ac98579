-- The com.microsoft operators that ONNX Runtime's quantizers write.
local addressing = require "glnn.tensor.addressing"
local arguments = require "glnn.import.onnx.arguments"
local list = require "glnn.base.list"
local onnx = require "glnn.import.onnx.standard"
local packed = require "glnn.import.packed"
local promotion = require "glnn.tensor.promotion"
local scales = require "glnn.import.onnx.scales"
local schema = require "glnn.import.onnx.schema"

local decode, encode, extend, required = scales.decode, scales.encode, schema.extend, schema.required

---@type table<string, glnn.OnnxEntry>
local microsoft = { QuantizeLinear = onnx.QuantizeLinear, DequantizeLinear = onnx.DequantizeLinear }

for _, name in ipairs { "Sigmoid", "LeakyRelu", "AveragePool", "GlobalAveragePool" } do
  local entry = onnx[name]
  microsoft["QLinear" .. name] = {
    inputs = 2,
    optional = 3,
    attributes = extend(entry.attributes or {}, { channels_last = name:find "Pool" and 0 or nil }),
    build = function(attributes, x, scale, zero, y_scale, y_zero)
      local floats, is_last = decode(x, scale, zero), attributes.channels_last == 1
      local y = entry.build(attributes, is_last and floats:movedim(-1, 2) or floats)
      return encode(is_last and y:movedim(2, -1) or y, y_scale, y_zero, x.dtype)
    end,
  }
end

for _, name in ipairs { "Add", "Mul" } do
  local entry = onnx[name]
  microsoft["QLinear" .. name] = {
    inputs = 2,
    optional = 6,
    build = function(attributes, a, a_scale, a_zero, b, b_scale, b_zero, y_scale, y_zero)
      local y = entry.build(attributes, decode(a, a_scale, a_zero), decode(b, b_scale, b_zero))
      return encode(y, y_scale, y_zero, a.dtype)
    end,
  }
end

local Softmax, Concat, Gemm, LSTM = onnx.Softmax, onnx.Concat, onnx.Gemm, onnx.LSTM

microsoft.QLinearSoftmax = {
  inputs = 2,
  optional = 3,
  attributes = { axis = -1, opset = required "number" },
  build = function(attributes, x, scale, zero, y_scale, y_zero)
    local entry = attributes.opset < Softmax.before.opset and Softmax.before or Softmax
    return encode(entry.build(attributes, decode(x, scale, zero)), y_scale, y_zero, x.dtype)
  end,
}

microsoft.QLinearWhere = {
  inputs = 9,
  build = function(_, condition, a, a_scale, a_zero, b, b_scale, b_zero, y_scale, y_zero)
    return encode(decode(a, a_scale, a_zero):where(condition, decode(b, b_scale, b_zero)), y_scale, y_zero)
  end,
}

microsoft.QLinearConcat = {
  inputs = 5,
  optional = math.huge,
  attributes = { axis = required "number" },
  build = function(attributes, y_scale, y_zero, ...)
    local triples, parts = { ... }, {}
    for first = 1, select("#", ...), 3 do
      parts[#parts + 1] = decode(list.unpack(triples, first, first + 2))
    end
    return encode(Concat.build(attributes, list.unpack(parts)), y_scale, y_zero)
  end,
}

microsoft.QGemm = {
  inputs = 6,
  optional = 3,
  attributes = { alpha = 1, transA = 0, transB = 0 },
  build = function(attributes, a, a_scale, a_zero, b, b_scale, b_zero, bias, y_scale, y_zero)
    local axis = attributes.transB ~= 0 and 1 or 2
    local right = decode(b, arguments.along(b_scale, axis, 2), arguments.along(b_zero, axis, 2))
    local shift = bias and decode(bias, a_scale * b_scale)
    local y = Gemm.build(extend(attributes, { beta = attributes.alpha }), decode(a, a_scale, a_zero), right, shift)
    return y_scale and encode(y, y_scale, y_zero) or y
  end,
}

local function float_product(a, b, b_scale, b_zero, bias)
  local y = a:matmul(decode(b, b_scale, b_zero))
  return bias and y + bias or y
end

microsoft.MatMulIntegerToFloat = {
  inputs = 4,
  optional = 3,
  build = function(_, a, b, a_scale, b_scale, a_zero, b_zero, bias)
    return float_product(decode(a, a_scale, a_zero), b, b_scale, b_zero, bias)
  end,
}

microsoft.DynamicQuantizeMatMul = {
  inputs = 3,
  optional = 2,
  build = function(_, a, ...) return float_product(decode(scales.encode_by_range(a)), ...) end,
}

-- The weights are decoded, and the activations stay floats.
microsoft.DynamicQuantizeLSTM = {
  inputs = 3,
  optional = 9,
  outputs = 3,
  attributes = LSTM.attributes,
  build = function(attributes, x, input, hidden, biases, lengths, state, cell, peepholes, ...)
    local function weights(integers, scale, zero)
      local shape = { integers:size(1), 1, -1 }
      return decode(integers, scale:reshape(shape), zero:reshape(shape)):transpose()
    end
    return LSTM.build(
      attributes,
      x,
      weights(input, ...),
      weights(hidden, select(3, ...)),
      biases,
      lengths,
      state,
      cell,
      peepholes
    )
  end,
}

microsoft.MatMulNBits = {
  inputs = 3,
  optional = 3,
  attributes = {
    K = required "number",
    N = required "number",
    accuracy_level = 0,
    bits = schema.one_of(4, 2, 8),
    block_size = required "number",
  },
  build = function(attributes, a, bytes, scale, zero, blocks, bias)
    local rows, bits = attributes.N, attributes.bits
    scale = scale:reshape { rows, -1 }
    zero = zero and zero:reshape { rows, -1 }
    if zero and zero.dtype == "uint8" then zero = packed.fields(zero, bits):narrow(2, 1, scale:size(2)) end
    local function per_column(numbers)
      if blocks then return addressing.take(numbers, blocks:narrow(1, 1, attributes.K), 2) end
      return numbers:repeat_interleave(attributes.block_size, 2):narrow(2, 1, attributes.K)
    end
    local steps = packed.fields(bytes:reshape { rows, -1 }, bits):narrow(2, 1, attributes.K)
    local weight = (steps - (zero and per_column(zero) or 2 ^ (bits - 1))) * per_column(scale)
    return promotion.cast(a:linear(weight, bias), a.dtype)
  end,
}

microsoft.GatherBlockQuantized = {
  inputs = 3,
  optional = 1,
  nibbles = true,
  attributes = { bits = schema.one_of(4, 2, 8), block_size = 128, gather_axis = 0, quantize_axis = 1 },
  build = function(attributes, steps, indices, scale, zero)
    local axis, middle = arguments.axis(attributes.quantize_axis, steps:dim()), 0
    -- Bytes hold several steps along the last axis, which are counted from the middle of their range.
    if steps.dtype == "uint8" and not attributes.has_nibbles then
      steps, middle = packed.fields(steps, attributes.bits), 2 ^ (attributes.bits - 1)
      zero = zero and packed.fields(zero, attributes.bits):narrow(-1, 1, scale:size(-1))
    end
    local function per_element(numbers) return packed.per_element(numbers, steps, axis, attributes.block_size) end
    local rows = (promotion.cast(steps, "int32") - (zero and per_element(zero) or middle)) * per_element(scale)
    return addressing.take(rows, indices, arguments.axis(attributes.gather_axis, rows:dim()))
  end,
}

return microsoft
