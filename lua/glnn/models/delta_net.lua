-- The gated delta rule: each head keeps a matrix from keys to values, which every token fades and then corrects.
local errors = require "glnn.base.errors"
local glnn = require "glnn"
local list = require "glnn.base.list"
local memory = require "glnn.models.memory"
local nn = glnn.nn

local NO_BIAS = { bias = false }
local LENGTH_EPSILON = 1e-6

local DeltaNet = nn.Module "DeltaNet" --[[@as any]]

function DeltaNet:init(config, weights)
  local key_heads, heads = config:count "linear_num_key_heads", config:count "linear_num_value_heads"
  if heads % key_heads ~= 0 then errors.raise("%d heads cannot share %d heads of keys", heads, key_heads) end
  self.key_size = config:count "linear_key_head_dim"
  self.value_size = config:count "linear_value_head_dim"
  self.sharing = math.floor(heads / key_heads)
  self.is_gguf = weights.format == "gguf"
  local width, keys, values = config:count "hidden_size", key_heads * self.key_size, heads * self.value_size
  self._widths = { keys, keys, values }

  self.in_proj_qkv = nn.Linear(weights:within "in_proj_qkv", width, 2 * keys + values, NO_BIAS)
  self.in_proj_z = nn.Linear(weights:within "in_proj_z", width, values, NO_BIAS)
  self.in_proj_a = nn.Linear(weights:within "in_proj_a", width, heads, { bias = false, sensitive = true })
  self.in_proj_b = nn.Linear(weights:within "in_proj_b", width, heads, { bias = false, sensitive = true })
  self.conv1d = memory.Convolution(weights:within "conv1d", 2 * keys + values, config:count "linear_conv_kernel_dim")
  self.activate = nn.activation(config, "hidden_act")
  self.dt_bias = weights:tensor("dt_bias", { heads })
  self.A_log = weights:tensor("A_log", { heads })
  self.norm = nn.RMSNorm(weights:within "norm", self.value_size, config:number "rms_norm_eps")
  self.out_proj = nn.Linear(weights:within "out_proj", values, width, NO_BIAS)
  self._matrices = weights:recurrent_state { heads, self.key_size, self.value_size }
end

---Gives queries or keys of length 1, with a copy for each head of values that shares them. Those heads are neighbours,
---except in GGUF.
---@param self any
---@param x glnn.Tensor
---@return glnn.Tensor # tokens x heads x features x 1
local function directions(self, x)
  local heads = x:unflatten(-1, { -1, self.key_size })
  heads = heads * (heads:square():sum(-1, true) + LENGTH_EPSILON):rsqrt()
  local axis = self.is_gguf and 2 or 3
  heads = heads:unsqueeze(axis)
  return heads:expand(list.with(heads:bare_shape(), axis, self.sharing)):flatten(2, 3):unsqueeze(-1)
end

---@type glnn.ScanBody
local function read_token(carried, token)
  local query, key, value, fading, strength = list.unpack(token)
  local faded = carried[1] * fading
  local matrices = faded + key * (value - (faded * key):sum(2, true)) * strength
  return { matrices }, { (matrices * query):sum(2) }
end

function DeltaNet:forward(x, position)
  local mixed = self.activate(self.conv1d(self.in_proj_qkv(x), position))
  local queries, keys, values = list.unpack(mixed:split(self._widths, -1))
  local rates = self.is_gguf and self.A_log or -self.A_log:exp() -- GGUF stores the rates themselves
  local fadings = (rates * (self.in_proj_a(x) + self.dt_bias):softplus()):exp()
  local last, read = glnn.scan(read_token, {
    initial = { memory.recall(self._matrices, position) },
    inputs = {
      directions(self, queries) * self.key_size ^ -0.5,
      directions(self, keys),
      values:unflatten(-1, { -1, 1, self.value_size }),
      fadings:unflatten(-1, { -1, 1, 1 }),
      self.in_proj_b(x):sigmoid():unflatten(-1, { -1, 1, 1 }),
    },
  })
  self._matrices:write(last[1])
  return self.out_proj(self.norm(read[1]):flatten(-2) * self.in_proj_z(x):silu())
end

---`layer(x, position)` takes tokens x width.
---@type fun(config: glnn.Config, weights: glnn.Weights): glnn.Module
return DeltaNet
