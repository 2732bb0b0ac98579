-- Normalisations.
local builtin = require "glnn.nn.builtin"
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local training = require "glnn.nn.training"

local Tensor = class.methods

local norms = {}

---@class glnn.NormOptions
---@field eps? number # 1e-5 by default
---@field momentum? number # the share of each batch in the stored statistics, in training; 0.1 by default
---@field affine? boolean # it has a weight and a bias; by default true for batch norms and false for instance norms
---@field track_running_stats? boolean # it uses stored statistics, not its input's; the same defaults

local EPS, SHAPE = { "eps", 1e-5 }, { "normalized_shape", required = true }

---A batch norm without stored statistics takes them over the whole batch, as if that were one image.
local function over_batch(x, weight, bias, eps)
  return x:transpose(1, 2):unsqueeze(1):instance_norm(weight, bias, eps):squeeze(1):transpose(1, 2)
end

---In training, the stored statistics follow those of the input, which are the ones in use.
local function follow_statistics(self, x, is_batch)
  local axes = list.join({ is_batch and 1 or nil }, list.range(3, x:dim()))
  training.follow(self.running_mean, x:mean(axes, true):mean(1):flatten(), self.momentum)
  training.follow(self.running_var, x:var(axes, { keepdim = true }):mean(1):flatten(), self.momentum)
end

---@param name string
---@param ranks integer[] # of its inputs
---@param is_batch boolean
---@return any
local function define_channel_norm(name, ranks, is_batch)
  local function forward(self, x)
    local shape = class.value(x, name).shape
    if not list.find(ranks, #shape) then
      errors.raise("%s: expected %s axes, got %s", name, table.concat(ranks, " or "), shapes.format(shape))
    end
    if not is_batch and #shape == ranks[1] then return self:forward(x:unsqueeze(1)):squeeze(1) end
    if self.running_mean then
      -- One value has no variance, and an epoch's last batch may hold just one example.
      local function is_alone() return sizes.equal(shapes.count(shape, 3) * (is_batch and shape[1] or 1), 1) end
      if not training.includes(self) or is_alone() then
        return x:batch_norm(
          training.present(self.running_mean),
          training.present(self.running_var),
          self.weight,
          self.bias,
          self.eps
        )
      end
      follow_statistics(self, x, is_batch)
    end
    return (is_batch and over_batch or Tensor.instance_norm)(x, self.weight, self.bias, self.eps)
  end
  local function build(self, add)
    local shape = { self.num_features }
    if self.affine then
      add.full("weight", shape, 1)
      add.full("bias", shape, 0)
    end
    if self.track_running_stats then
      add.full("running_mean", shape, 0)
      add.full("running_var", shape, 1)
    end
  end
  local signature =
    { "num_features", EPS, { "momentum", 0.1 }, { "affine", is_batch }, { "track_running_stats", is_batch } }
  return builtin.define(name, signature, forward, build)
end

---Normalises each channel of batch x channels x length by stored statistics.
---@type glnn.FromWeights
---| fun(num_features: integer, options?: glnn.NormOptions): glnn.Module
norms.BatchNorm1d = define_channel_norm("BatchNorm1d", { 2, 3 }, true)

---Normalises each channel of batch x channels x height x width by stored statistics.
---@type glnn.FromWeights
---| fun(num_features: integer, options?: glnn.NormOptions): glnn.Module
norms.BatchNorm2d = define_channel_norm("BatchNorm2d", { 4 }, true)

---Normalises each channel of batch x channels x depth x height x width by stored statistics.
---@type glnn.FromWeights
---| fun(num_features: integer, options?: glnn.NormOptions): glnn.Module
norms.BatchNorm3d = define_channel_norm("BatchNorm3d", { 5 }, true)

---Normalises each channel over its own length.
---@type glnn.FromWeights
---| fun(num_features: integer, options?: glnn.NormOptions): glnn.Module
norms.InstanceNorm1d = define_channel_norm("InstanceNorm1d", { 2, 3 }, false)

---Normalises each channel over its own height x width.
---@type glnn.FromWeights
---| fun(num_features: integer, options?: glnn.NormOptions): glnn.Module
norms.InstanceNorm2d = define_channel_norm("InstanceNorm2d", { 3, 4 }, false)

---Normalises each channel over its own depth x height x width.
---@type glnn.FromWeights
---| fun(num_features: integer, options?: glnn.NormOptions): glnn.Module
norms.InstanceNorm3d = define_channel_norm("InstanceNorm3d", { 4, 5 }, false)

---Normalises each group of channels over the group and the axes after it.
---@type glnn.FromWeights
---| fun(num_groups: integer, num_channels: integer, options?: { eps: number?, affine: boolean? }): glnn.Module
norms.GroupNorm = builtin.define(
  "GroupNorm",
  { "num_groups", "num_channels", EPS, { "affine", true } },
  function(self, x) return Tensor.group_norm(x, self.num_groups, self.weight, self.bias, self.eps) end,
  function(self, add)
    if self.num_channels % self.num_groups ~= 0 then
      errors.raise("GroupNorm: %d channels do not divide into %d groups", self.num_channels, self.num_groups)
    end
    if not self.affine then return end
    add.full("weight", { self.num_channels }, 1)
    add.full("bias", { self.num_channels }, 0)
  end
)

---@class glnn.LayerNormOptions
---@field eps? number # by default 1e-5, or float32's epsilon for RMSNorm
---@field elementwise_affine? boolean # it has weights; true by default
---@field bias? boolean # LayerNorm only; true by default
---@field offset? number # RMSNorm only; it is added to the weight, as Gemma adds 1

local function build_trailing(self, add, settings)
  local shape = type(self.normalized_shape) == "table" and self.normalized_shape or { self.normalized_shape }
  if not self.elementwise_affine then return end
  add.full("weight", shape, 1 - check.type("RMSNorm: offset", self.offset or 0, "number"))
  if settings.bias then add.full("bias", shape, 0) end
end

---Gives the last axes mean 0 and variance 1, then scales and shifts them.
---@type glnn.FromWeights
---| fun(normalized_shape: integer|integer[], options?: glnn.LayerNormOptions): glnn.Module
norms.LayerNorm = builtin.define(
  "LayerNorm",
  { SHAPE, EPS, { "elementwise_affine", true }, { "bias", true } },
  function(self, x) return Tensor.layer_norm(x, self.normalized_shape, self.weight, self.bias, self.eps) end,
  build_trailing
)

---Divides the last axes by their root mean square, then scales them.
---@type glnn.FromWeights
---| fun(normalized_shape: integer|integer[], options?: glnn.LayerNormOptions): glnn.Module
norms.RMSNorm = builtin.define(
  "RMSNorm",
  { SHAPE, { "eps" }, { "elementwise_affine", true }, { "offset" } },
  function(self, x)
    local weight = self.weight and self.offset and self.weight + self.offset or self.weight
    return Tensor.rms_norm(x, self.normalized_shape, weight, self.eps)
  end,
  build_trailing
)

return norms
