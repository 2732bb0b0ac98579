-- The layers that language models share. They take their weights from a checkpoint, so none is drawn at random.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local glnn = require "glnn"
local list = require "glnn.base.list"

local nn = glnn.nn

local layers = {}

local Linear = nn.Module "Linear" --[[@as any]]

function Linear:init(weights, inputs, outputs, options)
  self.weight = weights:matrix("weight", outputs, inputs, options)
  self.bias = weights:has "bias" and weights:tensor("bias", { outputs }) or nil
end

function Linear:forward(x) return x:linear(self.weight, self.bias) end

---A linear layer, with a bias if the checkpoint has one. The options are those of `weights:matrix`.
---@type fun(weights: glnn.ModelWeights, inputs: integer, outputs: integer, options?: table): glnn.Module
layers.Linear = Linear

local Stacked = nn.Module "Stacked" --[[@as any]]

function Stacked:init(parts)
  local function bias_of(part)
    return part.bias or errors.raise("the weights have a bias for only some of a stack of layers")
  end
  local is_biased = list.any(parts, function(part) return part.bias end)
  self.weight = glnn.concat(list.map(parts, function(part) return part.weight end), 1)
  self.bias = is_biased and glnn.concat(list.map(parts, bias_of), 1) or nil
end

Stacked.forward = Linear.forward

---Linear layers of one input as one product, with their results side by side.
---@type fun(parts: glnn.Module[]): glnn.Module
layers.Stacked = Stacked

local Embedding = nn.Module "Embedding" --[[@as any]]

function Embedding:init(weights, count, features)
  self.weight = weights:matrix("weight", count, features, { sensitive = true })
end

function Embedding:forward(ids) return ids:embedding(self.weight) end

---A table with a row for each id.
---@type fun(weights: glnn.ModelWeights, count: integer, features: integer): glnn.Module
layers.Embedding = Embedding

local Head = nn.Module "Head" --[[@as any]]

function Head:init(config, weights, embedding)
  local count, features = list.unpack(embedding.weight.shape)
  local is_tied = config:get("tie_word_embeddings", "boolean", not weights:has "weight")
  local has_own = not is_tied or weights:has "weight"
  local own = has_own and weights:matrix("weight", count, features, { sensitive = true })
  self.weight = is_tied and embedding.weight or own
  self.bias = weights:has "bias" and weights:tensor("bias", { count }) or nil
end

Head.forward = Linear.forward

---The logits of each token: by the checkpoint's own matrix, or by the embedding's where the two are tied.
---@type fun(config: glnn.ModelConfig, weights: glnn.ModelWeights, embedding: glnn.Module): glnn.Module
layers.Head = Head

local RMSNorm = nn.Module "RMSNorm" --[[@as any]]

function RMSNorm:init(weights, features, eps, offset)
  local weight = weights:tensor("weight", { features })
  self.weight = offset and weight + offset or weight
  self.features = features
  self.eps = eps
end

function RMSNorm:forward(x) return x:rms_norm(self.features, self.weight, self.eps) end

---Divides by the root mean square of the last axis. `offset` is added to the stored weight.
---@type fun(weights: glnn.ModelWeights, features: integer, eps: number, offset?: number): glnn.Module
layers.RMSNorm = RMSNorm

local LayerNorm = nn.Module "LayerNorm" --[[@as any]]

function LayerNorm:init(weights, features, eps)
  self.weight = weights:tensor("weight", { features })
  self.bias = weights:tensor("bias", { features })
  self.features = features
  self.eps = eps
end

function LayerNorm:forward(x) return x:layer_norm(self.features, self.weight, self.bias, self.eps) end

---Normalises the last axis.
---@type fun(weights: glnn.ModelWeights, features: integer, eps: number): glnn.Module
layers.LayerNorm = LayerNorm

local function gelu_by_tanh(x) return x:gelu "tanh" end

local ACTIVATIONS = {
  silu = glnn.silu,
  swish = glnn.silu,
  relu = glnn.relu,
  gelu = glnn.gelu,
  gelu_new = gelu_by_tanh,
  gelu_pytorch_tanh = gelu_by_tanh,
}

---Gives the activation function that a config names.
---@param name string
---@return fun(x: glnn.Tensor): glnn.Tensor
function layers.activation(name)
  local activation = ACTIVATIONS[name]
  return activation or errors.unsupported("activation %s", check.describe(name))
end

local CachedAttention = nn.Module "CachedAttention" --[[@as any]]

function CachedAttention:init(weights, key_heads, features, options)
  self._keys = weights:cache(key_heads, features)
  self._values = weights:cache(key_heads, features)
  self._options = options or {}
end

function CachedAttention:forward(queries, keys, values, position)
  local options = list.copy(self._options)
  options.is_causal = true
  options.enable_gqa = true
  options.position = position
  self._keys:write(keys:transpose(1, 2), 2, position)
  self._values:write(values:transpose(1, 2), 2, position)
  local mixed = queries:transpose(1, 2):scaled_dot_product_attention(self._keys:read(), self._values:read(), options)
  return mixed:transpose(1, 2):flatten(2)
end

---Causal attention over all the tokens so far. `layer(queries, keys, values, position)` takes the new tokens' heads, as
---tokens x heads x features, and gives tokens x (heads x features). The options are scale, window and softcap.
---@type fun(weights: glnn.ModelWeights, key_heads: integer, features: integer, options?: table): glnn.Module
layers.CachedAttention = CachedAttention

---Gives each token's place in the text, from 0.
---@param ids glnn.Tensor
---@param position glnn.Tensor # of the first, from 1
---@return glnn.Tensor
function layers.places(ids, position) return glnn.arange(0, ids:open_size(1), 1, { dtype = "int32" }) + position - 1 end

layers.Rotary = require "glnn.text.rotary"

return layers
