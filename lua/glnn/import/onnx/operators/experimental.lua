-- Operators of ONNX's first years, which the standard dropped and runtimes still take.
local arguments = require "glnn.import.onnx.arguments"
local create = require "glnn.tensor.create"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local padding = require "glnn.tensor.methods.padding"
local promotion = require "glnn.tensor.promotion"
local schema = require "glnn.import.onnx.schema"

---@type table<string, glnn.OnnxEntry>
local onnx = {}

onnx.Affine = {
  attributes = { alpha = 1, beta = 0 },
  build = function(attributes, x) return x * attributes.alpha + attributes.beta end,
}

onnx.ScaledTanh = {
  attributes = { alpha = 1, beta = 1 },
  build = function(attributes, x) return (x * attributes.beta):tanh() * attributes.alpha end,
}

onnx.ParametricSoftplus = {
  attributes = { alpha = 1, beta = 1 },
  build = function(attributes, x) return (x * attributes.beta):softplus() * attributes.alpha end,
}

onnx.Scale = { attributes = { scale = 1 }, build = function(attributes, x) return x * attributes.scale end }

onnx.ImageScaler = {
  attributes = { bias = { 0 }, scale = 1 },
  build = function(attributes, x)
    local bias = arguments.along(create.numbers(attributes.bias, "float32"), 2, x:dim())
    return promotion.cast(x * attributes.scale + bias, x.dtype)
  end,
}

-- The border is left, top, right and bottom. `scale` is a height and a width, which replace the last two.
onnx.Crop = {
  attributes = { border = schema.required "list", scale = {} },
  build = function(attributes, x)
    if #attributes.border ~= 4 or x:dim() ~= 4 then errors.raise "expected 4 borders and an input of rank 4" end
    local left, top, right, bottom = list.unpack(attributes.border)
    if #attributes.scale == 0 then return padding.pad(x, { 0, 0, -top, -left }, { 0, 0, -bottom, -right }) end
    return x:narrow(3, top + 1, attributes.scale[1]):narrow(4, left + 1, attributes.scale[2])
  end,
}

onnx.DynamicSlice = { inputs = 3, optional = 1, build = require("glnn.import.onnx.operators.shaping").Slice.build }

return onnx
