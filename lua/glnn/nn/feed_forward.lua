-- The part of a transformer's layer that works on each token alone.
local basic = require "glnn.nn.basic"
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local module = require "glnn.nn.module"

local Linear, Tensor = basic.Linear, class.methods
local check_weights = require("glnn.nn.weights").check

local feed_forward = {}

local function gelu_by_tanh(x) return x:gelu "tanh" end

local ACTIVATIONS = {
  gelu = Tensor.gelu,
  gelu_python = Tensor.gelu,
  gelu_accurate = gelu_by_tanh,
  gelu_fast = gelu_by_tanh,
  gelu_new = gelu_by_tanh,
  gelu_python_tanh = gelu_by_tanh,
  gelu_pytorch_tanh = gelu_by_tanh,
  quick_gelu = function(x) return x * (x * 1.702):sigmoid() end,
  linear = function(x) return x end,
  mish = Tensor.mish,
  relu = Tensor.relu,
  relu2 = function(x) return x:relu():square() end,
  relu6 = Tensor.relu6,
  sigmoid = Tensor.sigmoid,
  silu = Tensor.silu,
  swish = Tensor.silu,
  tanh = Tensor.tanh,
}

---Gives an activation function by its name in Hugging Face's configs, or the one that a setting of a config names.
---@param name string|glnn.Config
---@param key? string # of that setting
---@return fun(x: glnn.Tensor): glnn.Tensor
function feed_forward.activation(name, key)
  if check.type_name(name) == "glnn.Config" then
    return (name --[[@as any]]):choose(key, ACTIVATIONS)
  end
  return ACTIVATIONS[name] or errors.unsupported("activation %s", check.describe(name))
end

---@class glnn.GatedOptions
---@field activation? fun(x: glnn.Tensor): glnn.Tensor # of the gate; silu by default
---@field names? string[] # by default gate_proj, up_proj and down_proj
---@field bias? boolean # by default as the weights have them

local GatedMLP = module.define "GatedMLP" --[[@as any]]

function GatedMLP:init(weights, width, inner, options)
  check_weights("GatedMLP", weights)
  options = check.options("GatedMLP", options, { "activation", "names", "bias" })
  self.activate = check.callable("GatedMLP: activation", options.activation or Tensor.silu)
  self._names = options.names or { "gate_proj", "up_proj", "down_proj" }
  local gate, up, down = list.unpack(self._names)
  self[gate] = Linear(weights:within(gate), width, inner, { bias = options.bias })
  self[up] = Linear(weights:within(up), width, inner, { bias = options.bias })
  self[down] = Linear(weights:within(down), inner, width, { bias = options.bias })
end

function GatedMLP:forward(x)
  local gate, up, down = list.unpack(list.pick(self, self._names))
  return down(self.activate(gate(x)) * up(x))
end

---Gives down(activation(gate(x)) * up(x)).
---@type fun(weights: glnn.Weights, width: integer, inner: integer, options?: glnn.GatedOptions): glnn.Module
feed_forward.GatedMLP = GatedMLP

---@class glnn.MLPOptions
---@field activation? fun(x: glnn.Tensor): glnn.Tensor # gelu by default
---@field names? string[] # by default fc1 and fc2
---@field bias? boolean # by default as the weights have them

local MLP = module.define "MLP" --[[@as any]]

function MLP:init(weights, width, inner, options)
  check_weights("MLP", weights)
  options = check.options("MLP", options, { "activation", "names", "bias" })
  self.activate = check.callable("MLP: activation", options.activation or Tensor.gelu)
  self._names = options.names or { "fc1", "fc2" }
  local up, down = list.unpack(self._names)
  self[up] = Linear(weights:within(up), width, inner, { bias = options.bias })
  self[down] = Linear(weights:within(down), inner, width, { bias = options.bias })
end

function MLP:forward(x)
  local up, down = list.unpack(list.pick(self, self._names))
  return down(self.activate(up(x)))
end

---Gives down(activation(up(x))).
---@type fun(weights: glnn.Weights, width: integer, inner: integer, options?: glnn.MLPOptions): glnn.Module
feed_forward.MLP = MLP

return feed_forward
