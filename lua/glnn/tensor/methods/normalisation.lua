-- Softmax and the normalisations. Their statistics are float32 whatever the tensor's dtype.
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local promotion = require "glnn.tensor.promotion"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"

---@class glnn.Tensor
local Tensor = class.methods

local in_float32 = promotion.in_float32

local function below_maximum(what, x, axis)
  axis = shapes.axis(what, axis or -1, x:dim())
  return x - x:amax(axis, true), axis
end

---Turns scores into probabilities along an axis.
---@param axis? integer # the last by default
---@return glnn.Tensor
function Tensor:softmax(axis)
  return in_float32(self, function(x)
    local shifted, along = below_maximum("softmax", x, axis)
    local weights = shifted:exp()
    return weights / weights:sum(along, true)
  end)
end

---Gives the logarithm of softmax, without its underflow.
---@param axis? integer # the last by default
---@return glnn.Tensor
function Tensor:log_softmax(axis)
  return in_float32(self, function(x)
    local shifted, along = below_maximum("log_softmax", x, axis)
    return shifted - shifted:exp():sum(along, true):log()
  end)
end

---Divides by the p-norm along an axis.
---@param p? number # 2 by default
---@param axis? integer # by default 2, or 1 for a list
---@param eps? number # the least divisor; 1e-12 by default
---@return glnn.Tensor
function Tensor:normalize(p, axis, eps)
  return in_float32(
    self,
    function(x) return x / x:norm(p, axis or math.min(x:dim(), 2), true):maximum(eps or 1e-12) end
  )
end

local function standardise(x, axes, eps)
  local centred = x - x:mean(axes, true)
  return centred * (centred:square():mean(axes, true) + (eps or 1e-5)):rsqrt()
end

local function affine(x, weight, bias)
  x = weight and x * weight or x
  return bias and x + bias or x
end

---The last axes, which must have these sizes.
local function trailing_axes(what, x, shape)
  shape = shapes.check(what, (shape == nil or sizes.is_size(shape)) and { shape or x:bare_size(-1) } or shape)
  local first = x:dim() - #shape + 1
  if first < 1 or not shapes.equal(list.slice(x:bare_shape(), first), shape) then
    errors.raise("%s: %s does not end in %s", what, shapes.format(x:bare_shape()), shapes.format(shape))
  end
  return list.range(first, x:dim())
end

---Gives the last axes mean 0 and variance 1, then scales and shifts them.
---@param normalized_shape? integer|integer[] # their sizes; by default only the last axis
---@param weight? glnn.Tensor
---@param bias? glnn.Tensor
---@param eps? number # 1e-5 by default
---@return glnn.Tensor
function Tensor:layer_norm(normalized_shape, weight, bias, eps)
  return in_float32(
    self,
    function(x) return affine(standardise(x, trailing_axes("layer_norm", x, normalized_shape), eps), weight, bias) end
  )
end

---Divides the last axes by their root mean square, then scales them.
---@param normalized_shape? integer|integer[] # their sizes; by default only the last axis
---@param weight? glnn.Tensor
---@param eps? number # float32's epsilon by default
---@return glnn.Tensor
function Tensor:rms_norm(normalized_shape, weight, eps)
  return in_float32(self, function(x)
    local mean_square = x:square():mean(trailing_axes("rms_norm", x, normalized_shape), true)
    return affine(x * (mean_square + (eps or (2 ^ -23))):rsqrt(), weight)
  end)
end

---A number for each channel, shaped to broadcast along axis 2 of `x`.
local function per_channel(what, x, numbers)
  if numbers == nil then return nil end
  if x:dim() < 2 or Tensor.numel(numbers) ~= x:size(2) then
    errors.raise("%s: %d channels do not fit axis 2 of %s", what, numbers:numel(), shapes.format(x:bare_shape()))
  end
  return promotion.cast(numbers, "float32"):reshape(list.with(list.filled(x:dim() - 1, 1), 1, -1))
end

---Normalises each channel, which is axis 2, by stored statistics.
---@param mean glnn.Tensor
---@param variance glnn.Tensor
---@param weight? glnn.Tensor
---@param bias? glnn.Tensor
---@param eps? number # 1e-5 by default
---@return glnn.Tensor
function Tensor:batch_norm(mean, variance, weight, bias, eps)
  local dtype = class.value(self, "batch_norm").dtype
  local function channels(numbers) return per_channel("batch_norm", self, numbers) end
  local scale = affine((channels(variance or false) + (eps or 1e-5)):rsqrt(), channels(weight))
  local shift = affine(-channels(mean or false), scale, channels(bias))
  return promotion.cast(self * scale + shift, dtypes.floating(dtype))
end

---Normalises each group of channels, which are axis 2, over the group and the axes after it.
---@param groups integer
---@param weight? glnn.Tensor
---@param bias? glnn.Tensor
---@param eps? number # 1e-5 by default
---@return glnn.Tensor
function Tensor:group_norm(groups, weight, bias, eps)
  return in_float32(self, function(x)
    if x:dim() < 2 or x:size(2) % check.whole("group_norm: the groups", groups, 1) ~= 0 then
      errors.raise("group_norm: axis 2 of %s does not divide into %d groups", shapes.format(x:bare_shape()), groups)
    end
    local grouped = groups == x:size(2) and x or x:unflatten(2, { groups, x:size(2) / groups })
    local normalised = standardise(grouped, list.range(3, grouped:dim()), eps):reshape(x:bare_shape())
    return affine(normalised, per_channel("group_norm", x, weight), per_channel("group_norm", x, bias))
  end)
end

---Normalises each channel, which is axis 2, over the axes after it.
---@param weight? glnn.Tensor
---@param bias? glnn.Tensor
---@param eps? number # 1e-5 by default
---@return glnn.Tensor
function Tensor:instance_norm(weight, bias, eps)
  local channels = Tensor.size(self, 2)
  return self:group_norm(channels, weight, bias, eps)
end
