-- Softmax and its kin, the normalisations, and the two losses.
local addressing = require "glnn.tensor.addressing"
local arguments = require "glnn.import.onnx.arguments"
local check = require "glnn.base.check"
local create = require "glnn.tensor.create"
local list = require "glnn.base.list"
local pooling = require "glnn.tensor.methods.pooling"
local promotion = require "glnn.tensor.promotion"
local schema = require "glnn.import.onnx.schema"

local Tensor = require("glnn.tensor").methods
local cast, one_of, optional, required = promotion.cast, schema.one_of, schema.optional, schema.required

---@type table<string, glnn.OnnxEntry>
local onnx = {}

local function hardmax(x, axis)
  return cast(addressing.positions(x:bare_shape(), axis):eq(addressing.extreme(x, "max", axis)), x.dtype)
end

for name, formula in pairs { Softmax = Tensor.softmax, LogSoftmax = Tensor.log_softmax, Hardmax = hardmax } do
  onnx[name] = {
    attributes = { axis = -1 },
    build = function(attributes, x) return formula(x, arguments.axis(attributes.axis, x:dim())) end,
    before = {
      opset = 13,
      attributes = { axis = 1 },
      build = function(attributes, x)
        local axis = arguments.axis(x:dim() == 1 and 0 or attributes.axis, x:dim())
        return formula(x:flatten(axis, -1), axis):reshape(x:bare_shape())
      end,
    },
  }
end

onnx.BatchNormalization = {
  inputs = 5,
  attributes = { epsilon = 1e-5, momentum = 0.9, spatial = 1, is_test = one_of(1), training_mode = one_of(0) },
  build = function(attributes, x, scale, bias, mean, variance)
    -- Statistics may also be kept for each element of a sample, or of a list's only channel.
    local channels = scale:dim() > 1 and x:flatten(2, -1) or x:dim() == 1 and x:unsqueeze(2) or x
    return channels:batch_norm(mean, variance, scale, bias, attributes.epsilon):reshape(x:bare_shape())
  end,
}

onnx.InstanceNormalization = {
  inputs = 3,
  attributes = { epsilon = 1e-5 },
  build = function(attributes, x, scale, bias) return x:instance_norm(scale, bias, attributes.epsilon) end,
}

onnx.GroupNormalization = {
  inputs = 3,
  attributes = { epsilon = 1e-5, num_groups = required "number", stash_type = 1 },
  build = function(attributes, x, scale, bias)
    -- Before opset 21, the scale and the bias had an entry for each group.
    local function per_channel(numbers) return numbers:repeat_interleave(x:size(2) / numbers:numel()) end
    return x:group_norm(attributes.num_groups, per_channel(scale), per_channel(bias), attributes.epsilon)
  end,
}

local TRAILING = { axis = -1, epsilon = 1e-5, stash_type = 1 }

onnx.LayerNormalization = {
  inputs = 2,
  optional = 1,
  outputs = 3,
  attributes = TRAILING,
  build = function(attributes, x, scale, bias)
    local first = arguments.axis(attributes.axis, x:dim())
    local y = x:layer_norm(list.slice(x:bare_shape(), first), scale, bias, attributes.epsilon)
    if attributes.outputs == 1 then return y end
    local axes, floats = list.range(first, x:dim()), cast(x, "float32")
    return y,
      floats:mean(axes, true),
      (floats:var(axes, { keepdim = true, correction = 0 }) + attributes.epsilon):rsqrt()
  end,
}

onnx.RMSNormalization = {
  inputs = 2,
  attributes = TRAILING,
  build = function(attributes, x, scale)
    local sizes = list.slice(x:bare_shape(), arguments.axis(attributes.axis, x:dim()))
    return cast(x:rms_norm(sizes, scale, attributes.epsilon), scale.dtype)
  end,
}

-- ONNX Runtime's name from before the standard had the operator.
onnx.SimplifiedLayerNormalization = {
  inputs = 2,
  outputs = 2,
  attributes = TRAILING,
  build = function(attributes, x, scale)
    local y = onnx.RMSNormalization.build(attributes, x, scale)
    if attributes.outputs == 1 then return y end
    local axes = list.range(arguments.axis(attributes.axis, x:dim()), x:dim())
    return y, (cast(x, "float32"):square():mean(axes, true) + attributes.epsilon):rsqrt()
  end,
}

onnx.MeanVarianceNormalization = {
  attributes = { axes = { 0, 2, 3 }, epsilon = 1e-9 },
  build = function(attributes, x)
    local axes = arguments.axes(attributes.axes, x:dim())
    return (x - x:mean(axes, true)) / (x:std(axes, { keepdim = true, correction = 0 }) + attributes.epsilon)
  end,
}

onnx.LpNormalization = {
  attributes = { axis = -1, p = one_of(2, 1) },
  build = function(attributes, x) return x:normalize(attributes.p, arguments.axis(attributes.axis, x:dim()), 1e-37) end,
}

onnx.LRN = {
  attributes = { alpha = 1e-4, beta = 0.75, bias = 1, size = required "number" },
  build = function(attributes, input)
    local size = check.whole("the size", attributes.size, 1)
    local padding = { before = { math.floor((size - 1) / 2), 0 }, after = { math.ceil((size - 1) / 2), 0 } }
    return promotion.in_float32(input, function(x)
      local squares = x:square():reshape { x:bare_size(1), 1, x:size(2), -1 }
      local means = pooling.average(2, squares, { size, 1 }, { stride = 1, padding = padding }):reshape(x:bare_shape())
      return x / (means * attributes.alpha + attributes.bias) ^ attributes.beta
    end)
  end,
}

local LOSS = { ignore_index = optional "number", reduction = one_of("mean", "sum", "none") }

local function likelihood_loss(attributes, scores, targets, class_weights)
  local counted = attributes.ignore_index and targets:ne(attributes.ignore_index)
  if counted then targets = targets:where(counted, 0) end
  local losses = -addressing.take_along(scores, targets:unsqueeze(2), 2):squeeze(2)
  local weights = class_weights and addressing.take(class_weights, targets, 1)
    or create.ones(targets:bare_shape(), scores.dtype)
  if counted then
    losses, weights = losses:where(counted, 0), weights:where(counted, 0)
  end
  losses = losses * weights
  if attributes.reduction == "none" then return losses end
  return attributes.reduction == "sum" and losses:sum() or losses:sum() / weights:sum()
end

onnx.NegativeLogLikelihoodLoss = { inputs = 2, optional = 1, attributes = LOSS, build = likelihood_loss }

onnx.SoftmaxCrossEntropyLoss = {
  inputs = 2,
  optional = 1,
  outputs = 2,
  attributes = LOSS,
  build = function(attributes, scores, targets, weights)
    local logarithms = scores:log_softmax(2)
    return likelihood_loss(attributes, logarithms, targets, weights), logarithms
  end,
}

return onnx
