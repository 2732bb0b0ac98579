-- Convolutions and their transposes, with PyTorch's layouts.
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local lazy = require "glnn.base.lazy"
local list = require "glnn.base.list"
local padding = require "glnn.tensor.methods.padding"
local promotion = require "glnn.tensor.promotion"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local tracing = require "glnn.tensor.tracing"
local window_options = require "glnn.tensor.window_options"

local window = lazy.require "glnn.ops.window"

---@class glnn.Tensor
local Tensor = class.methods

local convolution = {}

---@class glnn.ConvOptions
---@field stride? glnn.Sizes
---@field padding? glnn.Padding
---@field dilation? glnn.Sizes
---@field groups? integer
---@field output_padding? glnn.Sizes # transposed convolutions only

local OPTIONS = { "stride", "padding", "dilation", "groups" }

local function check_channels(what, x, weight, needed, groups)
  if weight:size(1) % groups ~= 0 then
    errors.raise("%s: weight %s does not divide into %d groups", what, shapes.format(weight:bare_shape()), groups)
  end
  if sizes.equal(x:bare_size(2), needed) then return end
  local hint = x:bare_size(-1) == needed and "; if its channels are last, permute them to axis 2" or ""
  local message = "%s: weight %s needs %d input channels, got %d (input %s%s)"
  errors.raise(
    message,
    what,
    shapes.format(weight:bare_shape()),
    needed,
    x:bare_size(2),
    shapes.format(x:bare_shape()),
    hint
  )
end

local function add_bias(what, y, bias)
  if not bias then return y end
  if Tensor.numel(bias) ~= y:size(-1) then
    errors.raise("%s: bias %s does not fit %d output channels", what, shapes.format(bias.shape), y:bare_size(-1))
  end
  return y + bias:flatten()
end

---The name for messages, once the weight is known to have this many spatial axes.
local function name_of(prefix, weight, axes)
  local what, shape = ("%s%dd"):format(prefix, axes), class.value(weight, prefix).shape
  if #shape ~= axes + 2 then
    errors.raise("%s: the weight needs %d axes, got %s", what, axes + 2, shapes.format(shape))
  end
  return what
end

---@param axes integer # spatial ones
---@param input glnn.Tensor
---@param weight glnn.Tensor
---@param bias? glnn.Tensor|glnn.ConvOptions # the options may stand here if there is no bias
---@param options? glnn.ConvOptions
---@return glnn.Tensor
function convolution.forward(axes, input, weight, bias, options)
  if type(bias) == "table" and not options then
    return convolution.forward(axes, input, weight, nil, bias --[[@as table]])
  end
  local what = name_of("conv", weight, axes)
  options = check.options(what, options, OPTIONS)
  return (
    window_options.batched(what, input, axes, function(x)
      local groups, shape = check.whole(what .. ": groups", options.groups or 1, 1), weight.shape
      check_channels(what, x, weight, shape[2] * groups, groups)
      local dtype = dtypes.widened(dtypes.common(x.dtype, weight.dtype))
      local taps_first = promotion.cast(weight, dtype):permute(list.join(list.range(3, #shape), { 2, 1 }))
      local inputs = { promotion.cast(x, dtype):movedim(2, -1), taps_first:flatten(1, -2) }
      local attributes = { window = window_options.window(what, x, list.slice(shape, 3), options), groups = groups }
      return add_bias(what, tracing.apply("convolution", inputs, attributes), bias):movedim(-1, 2)
    end)
  )
end

---Pads the axis after `axis` on its far side, and merges the two.
local function pad_and_merge(x, axis, amount)
  local none = list.filled(x:dim(), 0)
  return padding.pad(x, none, list.with(none, axis + 1, amount)):flatten(axis, axis + 1)
end

---Splits each axis of a transposed convolution's taps into (taps of an ordinary convolution, phase of the stride).
---@param weight glnn.Tensor # input channels x outputs of a group x taps...
---@param frame glnn.Window
---@param groups integer
---@return glnn.Tensor # (groups x phases... x outputs of a group) x inputs of a group x taps...
local function weights_by_phase(weight, frame, groups)
  local axes, taps, phases = #frame.size, {}, {}
  for axis = axes, 1, -1 do
    local at, stride, reach = axis + 2, frame.stride[axis], window.reach(frame, axis)
    weight = pad_and_merge(weight:unsqueeze(at + 1), at, frame.dilation[axis] - 1):narrow(at, 1, reach)
    weight = pad_and_merge(weight:unsqueeze(at), at, -reach % stride)
    weight = weight:unflatten(at, { shapes.pieces(reach, stride), stride }):flip(at)
    taps[axis], phases[axis] = 2 * axis + 2, 2 * axis + 3
  end
  weight = weight:unflatten(1, { groups, weight:bare_size(1) / groups })
  return weight:permute(list.join({ 1 }, phases, { 3, 2 }, taps)):flatten(1, axes + 2)
end

---Interleaves the phases, which are among the channels, with the pixels. The result has its channels last.
local function interleave_phases(y, strides, groups, outputs)
  local axes, order, shape = #strides, { 1 }, { y:bare_size(1) }
  for axis, stride in ipairs(strides) do
    list.append(order, { axis + 1, axes + 2 + axis })
    shape[axis + 1] = y:bare_size(axis + 2) * stride
  end
  local split = y:movedim(2, -1):unflatten(-1, list.join({ groups }, strides, { outputs }))
  return split:permute(list.join(order, { axes + 2, 2 * axes + 3 })):reshape(list.join(shape, { groups * outputs }))
end

---Each phase of the stride is an ordinary convolution, so one convolution with more outputs computes them all.
---@param axes integer # spatial ones
---@param input glnn.Tensor
---@param weight glnn.Tensor
---@param bias? glnn.Tensor|glnn.ConvOptions
---@param options? glnn.ConvOptions # a negative padding adds to the result
---@return glnn.Tensor
function convolution.transposed(axes, input, weight, bias, options)
  if type(bias) == "table" and not options then
    return convolution.transposed(axes, input, weight, nil, bias --[[@as table]])
  end
  local what = name_of("conv_transpose", weight, axes)
  options = check.options(what, options, list.join(OPTIONS, { "output_padding" }))
  return (
    window_options.batched(what, input, axes, function(x)
      local groups = check.whole(what .. ": groups", options.groups or 1, 1)
      check_channels(what, x, weight, weight:bare_size(1), groups)
      local frame = window_options.window(
        what,
        x,
        list.slice(weight:bare_shape(), 3),
        { stride = options.stride, dilation = options.dilation }
      )
      local phased = weights_by_phase(weight, frame, groups)
      local margins = list.map(list.slice(phased:bare_shape(), 3), function(taps) return taps - 1 end)
      local y = convolution.forward(axes, x, phased, nil, { padding = margins, groups = groups })
      y = interleave_phases(y, frame.stride, groups, weight:bare_size(2))

      local cut_before, cut_after = window_options.padding(what, options.padding, axes)
      local extra = window_options.per_axis(what .. ": output_padding", options.output_padding or 0, axes, 0)
      local before, after = list.filled(axes + 2, 0), list.filled(axes + 2, 0)
      for axis = 1, axes do
        local full = (x:bare_size(axis + 2) - 1) * frame.stride[axis] + window.reach(frame, axis)
        before[axis + 1], after[axis + 1] =
          -cut_before[axis], full + extra[axis] - cut_after[axis] - y:bare_size(axis + 1)
      end
      return add_bias(what, padding.pad(y, before, after), bias):movedim(-1, 2)
    end)
  )
end

local forward, transposed = convolution.forward, convolution.transposed

---Convolves batch x channels x length.
---@param weight glnn.Tensor # outputs x inputs of a group x length
---@param bias? glnn.Tensor
---@param options? glnn.ConvOptions
---@return glnn.Tensor
function Tensor:conv1d(weight, bias, options) return forward(1, self, weight, bias, options) end

---Convolves batch x channels x height x width.
---@param weight glnn.Tensor # outputs x inputs of a group x height x width
---@param bias? glnn.Tensor
---@param options? glnn.ConvOptions
---@return glnn.Tensor
function Tensor:conv2d(weight, bias, options) return forward(2, self, weight, bias, options) end

---Convolves batch x channels x depth x height x width.
---@param weight glnn.Tensor # outputs x inputs of a group x depth x height x width
---@param bias? glnn.Tensor
---@param options? glnn.ConvOptions
---@return glnn.Tensor
function Tensor:conv3d(weight, bias, options) return forward(3, self, weight, bias, options) end

---Applies a transposed convolution to batch x channels x length.
---@param weight glnn.Tensor # inputs x outputs of a group x length
---@param bias? glnn.Tensor
---@param options? glnn.ConvOptions
---@return glnn.Tensor
function Tensor:conv_transpose1d(weight, bias, options) return transposed(1, self, weight, bias, options) end

---Applies a transposed convolution to batch x channels x height x width.
---@param weight glnn.Tensor # inputs x outputs of a group x height x width
---@param bias? glnn.Tensor
---@param options? glnn.ConvOptions
---@return glnn.Tensor
function Tensor:conv_transpose2d(weight, bias, options) return transposed(2, self, weight, bias, options) end

---Applies a transposed convolution to batch x channels x depth x height x width.
---@param weight glnn.Tensor # inputs x outputs of a group x depth x height x width
---@param bias? glnn.Tensor
---@param options? glnn.ConvOptions
---@return glnn.Tensor
function Tensor:conv_transpose3d(weight, bias, options) return transposed(3, self, weight, bias, options) end

return convolution
