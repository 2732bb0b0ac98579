-- Convolutions, pools, matrix products and normalisations.
local ascii = require "glnn.base.ascii"
local check = require "glnn.base.check"
local common = require "glnn.import.tflite.common"
local convolution = require "glnn.tensor.methods.convolution"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"

---@type table<string, glnn.TfliteEntry>
local entries = {}

local activated, channels_first, ranked = common.activated, common.channels_first, common.ranked

local function with_defaults(defaults, more)
  for name, default in pairs(more) do
    defaults[name] = default
  end
  return defaults
end

local function window(more) return with_defaults({ padding = "SAME", stride_h = 1, stride_w = 1 }, more) end

local function dilated(more) return with_defaults(window { dilation_h_factor = 1, dilation_w_factor = 1 }, more) end

---The tensor API's options for a window over the last 2 or 3 of depth, height and width.
local function window_options(options, axes)
  local function per_axis(format)
    return list.map(
      list.slice({ "d", "h", "w" }, 4 - axes),
      function(axis) return options[format:format(axis)] or 1 end
    )
  end
  return {
    padding = ascii.lower(options.padding),
    stride = per_axis "stride_%s",
    dilation = per_axis "dilation_%s_factor",
  }
end

---@param weight glnn.Tensor # outputs x inputs of a group x taps...
local function convolve(options, x, weight, bias)
  local axes = weight:dim() - 2
  local settings = window_options(options, axes)
  x = channels_first(x, axes + 2)
  settings.groups = math.max(math.floor(x:size(2) / math.max(weight:size(2), 1)), 1)
  return convolution.forward(axes, x, weight, bias, settings):movedim(2, -1)
end

entries.CONV_2D = activated {
  inputs = 2,
  product = { 1, 2, 3 },
  attributes = dilated { quantized_bias_type = "float32" },
  build = function(options, x, weight, bias)
    return convolve(options, x, ranked(weight, 4, "the weight"):permute { 1, 4, 2, 3 }, bias)
  end,
}

-- Converters have written wrong depth multipliers, so the weight's shape decides.
entries.DEPTHWISE_CONV_2D = activated {
  inputs = 2,
  product = { 1, 2, 3 },
  attributes = dilated { depth_multiplier = 1 },
  build = function(options, x, weight, bias)
    return convolve(options, x, ranked(weight, 4, "the weight"):permute { 4, 1, 2, 3 }, bias)
  end,
}

entries.CONV_3D = activated {
  inputs = 2,
  attributes = dilated { stride_d = 1, dilation_d_factor = 1 },
  build = function(options, x, weight, bias)
    return convolve(options, x, ranked(weight, 5, "the weight"):permute { 5, 4, 1, 2, 3 }, bias)
  end,
}

---The transpose of the convolution that takes an image of the wanted shape to one like `x`.
---@param weight glnn.Tensor # inputs x outputs x taps...
local function convolve_back(options, wanted, x, weight, bias)
  local axes = weight:dim() - 2
  local settings, before, after = window_options(options, axes), {}, {}
  wanted, x = common.sizes(wanted, "the output's shape", axes + 2, 1), channels_first(x, axes + 2)
  for axis = 1, axes do
    local size, stride = wanted[axis + 1], check.whole("the stride", settings.stride[axis], 1)
    local reach = (weight:size(axis + 2) - 1) * settings.dilation[axis] + 1
    local overhang = (shapes.pieces(size, stride) - 1) * stride + reach - size
    before[axis] = options.padding == "SAME" and math.floor(math.max(sizes.fix(overhang), 0) / 2) or 0
    after[axis] = sizes.fix((x:bare_size(axis + 2) - 1) * stride + reach - size - before[axis])
  end
  settings.padding = { before = before, after = after }
  return convolution.transposed(axes, x, weight, bias, settings):movedim(2, -1)
end

entries.TRANSPOSE_CONV = activated {
  inputs = 3,
  product = { 3, 2, 4 },
  attributes = window { quantized_bias_type = "float32" },
  build = function(options, wanted, weight, x, bias)
    return convolve_back(options, wanted, x, ranked(weight, 4, "the weight"):permute { 4, 1, 2, 3 }, bias)
  end,
}

entries.CONV_3D_TRANSPOSE = activated {
  inputs = 3,
  attributes = dilated { stride_d = 1, dilation_d_factor = 1 },
  build = function(options, wanted, weight, x, bias)
    return convolve_back(options, wanted, x, ranked(weight, 5, "the weight"):permute { 5, 4, 1, 2, 3 }, bias)
  end,
}

local function maximum(options, x)
  local size = { options.filter_height, options.filter_width }
  return channels_first(x):max_pool2d(size, window_options(options, 2)):movedim(2, -1)
end

local function average(options, x)
  local settings = with_defaults(window_options(options, 2), { count_include_pad = false })
  return channels_first(x):avg_pool2d({ options.filter_height, options.filter_width }, settings):movedim(2, -1)
end

local function pool(build)
  return activated { inputs = 1, moves = 1, attributes = window { filter_height = 1, filter_width = 1 }, build = build }
end

entries.MAX_POOL_2D = pool(maximum)

entries.AVERAGE_POOL_2D = pool(average)

entries.L2_POOL_2D = pool(function(options, x) return average(options, x:square()):sqrt() end)

entries.FULLY_CONNECTED = activated {
  inputs = 2,
  product = { 1, 2, 3 },
  attributes = {
    weights_format = "DEFAULT",
    keep_num_dims = false,
    asymmetric_quantize_inputs = false,
    quantized_bias_type = "float32",
  },
  choices = { weights_format = { "DEFAULT" } },
  build = function(options, x, weight, bias)
    local depth = ranked(weight, 2, "the weight"):size(2)
    if bias and bias:numel() ~= weight:size(1) then
      errors.raise("bias %s does not fit weight %s", shapes.format(bias.shape), shapes.format(weight.shape))
    end
    return (options.keep_num_dims and x or x:reshape { -1, depth }):linear(weight, bias and bias:flatten())
  end,
}

entries.BATCH_MATMUL = {
  inputs = 2,
  attributes = { adj_x = false, adj_y = false, asymmetric_quantize_inputs = false },
  build = function(options, a, b)
    return (options.adj_x and a:transpose() or a):matmul(options.adj_y and b:transpose() or b)
  end,
}

entries.SOFTMAX = {
  inputs = 1,
  attributes = { beta = 1 },
  build = function(options, x) return (options.beta == 1 and x or x * options.beta):softmax(-1) end,
}

entries.LOG_SOFTMAX = { inputs = 1, build = function(_, x) return x:log_softmax(-1) end }

entries.L2_NORMALIZATION = activated { inputs = 1, build = function(_, x) return x:normalize(2, -1, 1e-6) end }

entries.LOCAL_RESPONSE_NORMALIZATION = {
  inputs = 1,
  attributes = { radius = 0, bias = 0, alpha = 0, beta = 0 },
  build = function(options, x)
    local radius = math.min(options.radius, x:size(-1))
    local rows, span = x:square():reshape { -1, 1, x:size(-1) }, 2 * radius + 1
    local means = rows:avg_pool1d(span, { stride = 1, padding = radius }):reshape(x:bare_shape())
    return x * (means * (span * options.alpha) + options.bias) ^ -options.beta
  end,
}

return entries
