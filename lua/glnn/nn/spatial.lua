-- Convolutions and pools.
local builtin = require "glnn.nn.builtin"
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local convolution = require "glnn.tensor.methods.convolution"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local pooling = require "glnn.tensor.methods.pooling"
local shapes = require "glnn.base.shapes"
local window_options = require "glnn.tensor.window_options"

local spatial = {}

---@class glnn.ConvArgs: glnn.ConvOptions
---@field bias? boolean # true by default
---@field padding_mode? "zeros"|"reflect"|"replicate"|"circular"

local KERNEL_SIZE, STRIDE, PADDING = { "kernel_size", required = true }, { "stride", 1 }, { "padding", 0 }
local DILATION, GROUPS, BIAS, CEIL_MODE = { "dilation", 1 }, { "groups", 1 }, { "bias", true }, { "ceil_mode", false }

---@param name string
---@param axes integer
---@param first string # the setting that gives the weight's first axis
---@param second string # and, divided by the groups, its second
---@return fun(self: glnn.Module, add: glnn.Initializer, settings: table)
local function build_convolution(name, axes, first, second)
  return function(self, add, settings)
    local groups = check.whole(name .. ": groups", self.groups, 1)
    if self.in_channels % groups ~= 0 or self.out_channels % groups ~= 0 then
      errors.raise("%s: %d and %d channels do not divide into %d groups", name, self[first], self[second], groups)
    end
    local taps = window_options.per_axis(name .. ": kernel_size", self.kernel_size, axes, 1)
    local shape = list.join({ self[first], self[second] / groups }, taps)
    add.uniform("weight", shape, shapes.count(shape, 2))
    if settings.bias then add.uniform("bias", { self.out_channels }, shapes.count(shape, 2)) end
  end
end

local function pad_from_inside(self, x, options)
  local taps, amounts = list.slice(self.weight.shape, 3), {}
  local batch = x:dim() == #taps + 1 and x:unsqueeze(1) or x
  local window = window_options.window("padding", batch, taps, options)
  for axis = #taps, 1, -1 do
    list.append(amounts, { window.before[axis], window.after[axis] })
  end
  return x:pad(amounts, self.padding_mode)
end

local function define_convolution(axes)
  local name = ("Conv%dd"):format(axes)
  local function forward(self, x)
    local options = { stride = self.stride, padding = self.padding, dilation = self.dilation, groups = self.groups }
    if self.padding_mode ~= "zeros" then
      x = pad_from_inside(self, x, options)
      options.padding = 0
    end
    return convolution.forward(axes, x, self.weight, self.bias, options)
  end
  local function build(self, ...)
    check.choice(name .. ": padding_mode", self.padding_mode, { "zeros", "reflect", "replicate", "circular" })
    build_convolution(name, axes, "out_channels", "in_channels")(self, ...)
  end
  local mode = { "padding_mode", "zeros" }
  local signature = { "in_channels", "out_channels", KERNEL_SIZE, STRIDE, PADDING, DILATION, GROUPS, BIAS, mode }
  return builtin.define(name, signature, forward, build)
end

---The layer's settings of these names.
---@param layer glnn.Module
---@param arguments glnn.Argument[]
---@return table
local function options_of(layer, arguments)
  local options = {}
  for _, argument in ipairs(arguments) do
    options[argument[1]] = layer[argument[1]]
  end
  return options
end

local function define_transposed(axes)
  local name, extra = ("ConvTranspose%dd"):format(axes), { "output_padding", 0 }
  local function forward(self, x)
    local options = options_of(self, { STRIDE, PADDING, extra, GROUPS, DILATION })
    return convolution.transposed(axes, x, self.weight, self.bias, options)
  end
  local signature = { "in_channels", "out_channels", KERNEL_SIZE, STRIDE, PADDING, extra, GROUPS, BIAS, DILATION }
  return builtin.define(name, signature, forward, build_convolution(name, axes, "in_channels", "out_channels"))
end

local POOLS = {
  Max = { run = pooling.maximum, { "stride" }, PADDING, DILATION, { "return_indices", false }, CEIL_MODE },
  Avg = { run = pooling.average, { "stride" }, PADDING, CEIL_MODE, { "count_include_pad", true } },
}

local function define_pool(kind, axes)
  local pool = POOLS[kind]
  local function forward(self, x) return pool.run(axes, x, self.kernel_size, options_of(self, pool)) end
  return builtin.define(("%sPool%dd"):format(kind, axes), list.join({ KERNEL_SIZE }, pool), forward)
end

local function define_adaptive(kind, axes)
  local method = ("adaptive_%s_pool%dd"):format(kind:lower(), axes)
  local function forward(self, x) return class.methods[method](x, self.output_size) end
  return builtin.define(("Adaptive%sPool%dd"):format(kind, axes), { { "output_size", required = true } }, forward)
end

---Convolves batch x channels x length.
---@type glnn.FromWeights
---| fun(in_channels: integer, out_channels: integer, kernel_size: glnn.Sizes, options?: glnn.ConvArgs): glnn.Module
spatial.Conv1d = define_convolution(1)

---Convolves batch x channels x height x width.
---@type glnn.FromWeights
---| fun(in_channels: integer, out_channels: integer, kernel_size: glnn.Sizes, options?: glnn.ConvArgs): glnn.Module
spatial.Conv2d = define_convolution(2)

---Convolves batch x channels x depth x height x width.
---@type glnn.FromWeights
---| fun(in_channels: integer, out_channels: integer, kernel_size: glnn.Sizes, options?: glnn.ConvArgs): glnn.Module
spatial.Conv3d = define_convolution(3)

---Applies a transposed convolution to batch x channels x length.
---@type glnn.FromWeights
---| fun(in_channels: integer, out_channels: integer, kernel_size: glnn.Sizes, options?: glnn.ConvArgs): glnn.Module
spatial.ConvTranspose1d = define_transposed(1)

---Applies a transposed convolution to batch x channels x height x width.
---@type glnn.FromWeights
---| fun(in_channels: integer, out_channels: integer, kernel_size: glnn.Sizes, options?: glnn.ConvArgs): glnn.Module
spatial.ConvTranspose2d = define_transposed(2)

---Applies a transposed convolution to batch x channels x depth x height x width.
---@type glnn.FromWeights
---| fun(in_channels: integer, out_channels: integer, kernel_size: glnn.Sizes, options?: glnn.ConvArgs): glnn.Module
spatial.ConvTranspose3d = define_transposed(3)

---Gives the maximum of each window of batch x channels x length.
---@type fun(kernel_size: glnn.Sizes, options?: glnn.PoolOptions): glnn.Module
spatial.MaxPool1d = define_pool("Max", 1)

---Gives the maximum of each window of batch x channels x height x width.
---@type fun(kernel_size: glnn.Sizes, options?: glnn.PoolOptions): glnn.Module
spatial.MaxPool2d = define_pool("Max", 2)

---Gives the maximum of each window of batch x channels x depth x height x width.
---@type fun(kernel_size: glnn.Sizes, options?: glnn.PoolOptions): glnn.Module
spatial.MaxPool3d = define_pool("Max", 3)

---Gives the average of each window of batch x channels x length.
---@type fun(kernel_size: glnn.Sizes, options?: glnn.PoolOptions): glnn.Module
spatial.AvgPool1d = define_pool("Avg", 1)

---Gives the average of each window of batch x channels x height x width.
---@type fun(kernel_size: glnn.Sizes, options?: glnn.PoolOptions): glnn.Module
spatial.AvgPool2d = define_pool("Avg", 2)

---Gives the average of each window of batch x channels x depth x height x width.
---@type fun(kernel_size: glnn.Sizes, options?: glnn.PoolOptions): glnn.Module
spatial.AvgPool3d = define_pool("Avg", 3)

---Takes maxima over batch x channels x length down to a given size.
---@type fun(output_size: glnn.Sizes): glnn.Module
spatial.AdaptiveMaxPool1d = define_adaptive("Max", 1)

---Takes maxima over batch x channels x height x width down to a given size.
---@type fun(output_size: glnn.Sizes): glnn.Module
spatial.AdaptiveMaxPool2d = define_adaptive("Max", 2)

---Averages batch x channels x length down to a given size.
---@type fun(output_size: glnn.Sizes): glnn.Module
spatial.AdaptiveAvgPool1d = define_adaptive("Avg", 1)

---Averages batch x channels x height x width down to a given size.
---@type fun(output_size: glnn.Sizes): glnn.Module
spatial.AdaptiveAvgPool2d = define_adaptive("Avg", 2)

return spatial
