-- What ONNX Runtime's optimiser fuses. Each is written as its parts, which the compiler fuses in its own way.
local addressing = require "glnn.tensor.addressing"
local list = require "glnn.base.list"
local onnx = require "glnn.import.onnx.standard"
local promotion = require "glnn.tensor.promotion"
local schema = require "glnn.import.onnx.schema"

local extend, one_of, optional, required = schema.extend, schema.one_of, schema.optional, schema.required

---@type table<string, glnn.OnnxEntry>
local microsoft = {}

local function plus(x, addend) return addend and x + addend or x end

-- stylua: ignore
local ACTIVATION = optional("string", {
  "Clip", "Elu", "HardSigmoid", "HardSwish", "LeakyRelu", "ParametricSoftplus", "Relu", "ScaledTanh", "Selu", "Sigmoid",
  "Softplus", "Softsign", "Tanh", "ThresholdedRelu",
})

---@param name? string # of an operator
---@param given table<string, number> # those of its attributes that the node has
local function activate(name, x, given)
  if not name then return x end
  if name == "Clip" then return x:clamp(given.alpha, given.beta) end
  return onnx[name].build(extend(onnx[name].attributes or {}, given), x)
end

microsoft.FusedConv = {
  inputs = 2,
  optional = 2,
  attributes = extend(onnx.Conv.attributes, { activation = ACTIVATION, activation_params = {} }),
  build = function(attributes, x, weight, bias, addend)
    local y, given = plus(onnx.Conv.build(attributes, x, weight, bias), addend), attributes.activation_params
    return activate(attributes.activation, y, { alpha = given[1], beta = given[2] })
  end,
}

microsoft.NhwcConv = {
  inputs = 2,
  optional = 1,
  attributes = onnx.Conv.attributes,
  build = function(attributes, x, weight, bias)
    return onnx.Conv.build(attributes, x:movedim(-1, 2), weight:movedim(-1, 2), bias):movedim(2, -1)
  end,
}

microsoft.FusedGemm = {
  inputs = 2,
  optional = 1,
  attributes = extend(onnx.Gemm.attributes, {
    activation = ACTIVATION,
    activation_alpha = optional "number",
    activation_beta = optional "number",
    activation_gamma = optional "number",
  }),
  build = function(attributes, a, b, c)
    return activate(attributes.activation, onnx.Gemm.build(attributes, a, b, c), {
      alpha = attributes.activation_alpha,
      beta = attributes.activation_beta,
      gamma = attributes.activation_gamma,
    })
  end,
}

microsoft.FusedMatMul = {
  inputs = 2,
  attributes = { alpha = 1, transA = 0, transB = 0, transBatchA = 0, transBatchB = 0 },
  build = function(attributes, a, b)
    if attributes.transBatchA ~= 0 then a = a:movedim(1, -2) end
    if attributes.transBatchB ~= 0 then b = b:movedim(1, -2) end
    return onnx.Gemm.build(attributes, a, b)
  end,
}
microsoft.TransposeMatMul = microsoft.FusedMatMul

microsoft.Gelu = { build = function(_, x) return x:gelu() end }

microsoft.BiasGelu = { inputs = 2, build = function(_, x, bias) return (x + bias):gelu() end }

microsoft.FastGelu = { optional = 1, build = function(_, x, bias) return plus(x, bias):gelu "tanh" end }

microsoft.QuickGelu = { attributes = { alpha = 1.702 }, build = onnx.Swish.build }

microsoft.GemmFastGelu = {
  inputs = 2,
  optional = 1,
  build = function(_, x, weight, bias) return plus(x:matmul(weight), bias):gelu "tanh" end,
}

microsoft.BiasSplitGelu = {
  inputs = 2,
  build = function(_, x, bias)
    local values, gates = list.unpack((x + bias):chunk(2, -1))
    return values * gates:gelu()
  end,
}

microsoft.BiasAdd = { inputs = 3, build = function(_, x, bias, skip) return x + bias + skip end }

microsoft.GroupNorm = {
  inputs = 3,
  attributes = { activation = one_of(0, 1), channels_last = one_of(1, 0), epsilon = 1e-5, groups = required "number" },
  build = function(attributes, x, scale, bias)
    local channel_axis = attributes.channels_last == 1 and -1 or 2
    local y = x:movedim(channel_axis, 2):group_norm(attributes.groups, scale, bias, attributes.epsilon)
    return promotion.cast((attributes.activation == 1 and y:silu() or y):movedim(2, channel_axis), x.dtype)
  end,
}

microsoft.SkipLayerNormalization = {
  inputs = 3,
  optional = 2,
  outputs = 4,
  attributes = { epsilon = 1e-12 },
  build = function(attributes, x, skip, scale, shift, bias)
    local sum = plus(x, bias) + skip
    local settings = extend(attributes, { axis = -1 })
    local y, mean, inverse_deviation = onnx.LayerNormalization.build(settings, sum, scale, shift)
    return y, mean, inverse_deviation, sum
  end,
}

microsoft.SkipSimplifiedLayerNormalization = {
  inputs = 3,
  optional = 1,
  outputs = 4,
  attributes = { epsilon = 1e-12 },
  build = function(attributes, x, skip, scale, bias)
    local sum = plus(x, bias) + skip
    local y, inverse_root = onnx.SimplifiedLayerNormalization.build(extend(attributes, { axis = -1 }), sum, scale)
    return y, nil, inverse_root, sum
  end,
}

microsoft.EmbedLayerNormalization = {
  inputs = 1,
  optional = 8,
  needs = { 3, 4, 6, 7 },
  outputs = 3,
  attributes = { epsilon = 1e-12, mask_index_type = 1 },
  build = function(attributes, ids, segment_ids, words, places, segments, scale, shift, mask, positions)
    local shape = ids:bare_shape()
    local sum = ids:embedding(words) + (positions or addressing.positions(shape, 2)):embedding(places)
    if segment_ids and segments then sum = sum + segment_ids:embedding(segments) end
    local lengths = (mask or ids * 0):eq(1):sum(2)
    return sum:layer_norm(nil, scale, shift, attributes.epsilon), promotion.cast(lengths, "int32"), sum
  end,
}

return microsoft
