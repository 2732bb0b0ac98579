-- transformers' ResNet: a stem, and stages of residual blocks that each halve the picture.

local labels = require "glnn.models.labels"
local nn = require("glnn").nn
local residual = require "glnn.models.residual"

local NormedConv = residual.NormedConv

local PARTS = { "convolution", "normalization" }

local function relu(x) return x:relu() end

---@param weights glnn.Weights
---@param index integer
---@return glnn.Module
local function convolution(weights, index, ...) return NormedConv(weights:within("layer", index), PARTS, ...) end

---The layers of each kind of block. Their own activation is ReLU, whatever the config's is.
local LAYERS = {}

function LAYERS.basic(_, weights, inputs, outputs, stride)
  return {
    convolution(weights, 0, inputs, outputs, { size = 3, stride = stride, activation = relu }),
    convolution(weights, 1, outputs, outputs, { size = 3 }),
  }
end

function LAYERS.bottleneck(config, weights, inputs, outputs, stride)
  local inner = math.floor(outputs / 4)
  local strides = config:get("downsample_in_bottleneck", "boolean") and { stride, 1 } or { 1, stride }
  return {
    convolution(weights, 0, inputs, inner, { size = 1, stride = strides[1], activation = relu }),
    convolution(weights, 1, inner, inner, { size = 3, stride = strides[2], activation = relu }),
    convolution(weights, 2, inner, outputs, { size = 1 }),
  }
end

---@return glnn.Module
local function block(config, weights, inputs, outputs, stride)
  local layers = config:choose("layer_type", LAYERS)(config, weights, inputs, outputs, stride)
  local shortcut = (inputs ~= outputs or stride > 1)
    and NormedConv(weights:within "shortcut", PARTS, inputs, outputs, { size = 1, stride = stride })
  return residual.Block(layers, shortcut, nn.activation(config, "hidden_act"))
end

local ResNet = residual.family "ResNet"

ResNet.prefixes = { "resnet." }
ResNet.defaults = {
  depths = { 3, 4, 6, 3 },
  embedding_size = 64,
  hidden_act = "relu",
  hidden_sizes = { 256, 512, 1024, 2048 },
  layer_type = "bottleneck",
  num_channels = 3,
}

function ResNet:init(config, weights)
  local width, widths = config:count "embedding_size", config:counts "hidden_sizes"
  local stem = { size = 7, stride = 2, activation = nn.activation(config, "hidden_act") }
  self.channels = config:count "num_channels"
  local layers = {
    NormedConv(weights:within "embedder.embedder", PARTS, self.channels, width, stem),
    nn.MaxPool2d(3, { stride = 2, padding = 1 }),
  }
  for stage, depth in ipairs(config:counts("depths", #widths)) do
    local halves = stage > 1 or config:get("downsample_in_first_stage", "boolean")
    for index = 0, depth - 1 do
      local own = weights:within("encoder.stages", stage - 1):within("layers", index)
      table.insert(layers, block(config, own, width, widths[stage], halves and index == 0 and 2 or 1))
      width = widths[stage]
    end
  end
  self.layers = nn.Sequential(layers)
  self.width = width
  self.classifier = labels.classifier(weights:within "classifier.1", width)
end

return ResNet
