-- Activations, and Dropout, which does nothing outside training.
local arguments = require "glnn.import.onnx.arguments"
local create = require "glnn.tensor.create"
local errors = require "glnn.base.errors"
local promotion = require "glnn.tensor.promotion"
local schema = require "glnn.import.onnx.schema"

local Tensor = require("glnn.tensor").methods

---@type table<string, glnn.OnnxEntry>
local onnx = {}

-- stylua: ignore
local PLAIN = {
  HardSwish = "hardswish", Mish = "mish", Relu = "relu", Sigmoid = "sigmoid", Softplus = "softplus",
  Softsign = "softsign", Tanh = "tanh",
}
for name, method in pairs(PLAIN) do
  onnx[name] = { build = function(_, x) return Tensor[method](x) end }
end

onnx.Elu = { attributes = { alpha = 1 }, build = function(attributes, x) return x:elu(attributes.alpha) end }

onnx.Celu = {
  attributes = { alpha = 1 },
  build = function(attributes, x) return x:relu() + ((x / attributes.alpha):expm1() * attributes.alpha):minimum(0) end,
}

onnx.Selu = {
  attributes = { alpha = 1.67326319217681884765625, gamma = 1.05070102214813232421875 },
  build = function(attributes, x) return x:elu(attributes.alpha) * attributes.gamma end,
}

onnx.Gelu = {
  attributes = { approximate = schema.one_of("none", "tanh") },
  build = function(attributes, x) return x:gelu(attributes.approximate) end,
}

onnx.Swish = {
  attributes = { alpha = 1 },
  build = function(attributes, x) return x * (x * attributes.alpha):sigmoid() end,
}

for name, gate in pairs { GeGLU = onnx.Gelu, SwiGLU = onnx.Swish } do
  onnx[name] = {
    inputs = 2,
    attributes = gate.attributes,
    build = function(attributes, a, b) return gate.build(attributes, a) * b end,
  }
end

onnx.HardSigmoid = {
  attributes = { alpha = 0.2, beta = 0.5 },
  build = function(attributes, x) return (x * attributes.alpha + attributes.beta):clamp(0, 1) end,
}

onnx.LeakyRelu = {
  attributes = { alpha = 0.01 },
  build = function(attributes, x) return x:leaky_relu(attributes.alpha) end,
}

onnx.PRelu = {
  inputs = 2,
  build = function(_, x, slope) return promotion.cast(x:leaky_relu(slope), x.dtype) end,
  before = {
    opset = 7,
    inputs = 2,
    build = function(_, x, slope)
      return x:leaky_relu(slope:dim() == 1 and x:dim() > 1 and arguments.along(slope, 2, x:dim()) or slope)
    end,
  },
}

onnx.ThresholdedRelu = {
  attributes = { alpha = 1 },
  build = function(attributes, x) return x:where(x:gt(attributes.alpha), 0) end,
}

onnx.Shrink = {
  attributes = { bias = 0, lambd = 0.5 },
  build = function(attributes, x)
    local above = (x - attributes.bias):where(x:gt(attributes.lambd), 0)
    return promotion.cast((x + attributes.bias):where(x:lt(-attributes.lambd), above), x.dtype)
  end,
}

onnx.Dropout = {
  optional = 2,
  outputs = 2,
  attributes = { ratio = 0.5, seed = 0, is_test = schema.one_of(1) },
  build = function(attributes, x, _, training)
    if arguments.number(training) then errors.unsupported "Dropout in training mode" end
    return x, create.ones(x:bare_shape(), attributes.opset < 10 and x.dtype or "bool")
  end,
}

return onnx
