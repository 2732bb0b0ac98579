-- The layers that transformers share. They take their parameters from Weights, by Hugging Face's usual names.
local basic = require "glnn.nn.basic"
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local create = require "glnn.tensor.create"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local module = require "glnn.nn.module"
local is_weights = require("glnn.nn.weights").is

local Linear, Tensor = basic.Linear, class.methods

local transformer = {}

---@param what string
---@param weights any
local function check_weights(what, weights)
  if not is_weights(weights) then errors.raise("%s: expected nn.Weights, got %s", what, check.describe(weights)) end
end

---@class glnn.ScoreOptions
---@field scale? number # of the scores; by default one over the root of a head's features
---@field softcap? number # the scores become softcap * tanh(scores / softcap)
---@field window? integer # with causal attention: each token sees only this many, ending with itself
---@field context_length? integer # the places in a cache; by default, those that the weights were opened with

local SCORE_OPTIONS = { "scale", "softcap", "window", "context_length" }

---From ... x tokens x heads x features to ... x heads x tokens x features, or back.
---@param x glnn.Tensor
---@return glnn.Tensor
local function swap_heads(x) return x:transpose(-3, -2) end

---@param queries glnn.Tensor # ... x tokens x heads x features
---@param keys glnn.Tensor # ... x heads x places x features
---@param values glnn.Tensor
---@param scores glnn.ScoreOptions
---@param how glnn.AttentionOptions # what changes from call to call
---@return glnn.Tensor # ... x tokens x (heads x features)
local function attend(queries, keys, values, scores, how)
  how.scale = scores.scale
  how.softcap = scores.softcap
  how.window = scores.window
  how.enable_gqa = true
  return swap_heads(swap_heads(queries):scaled_dot_product_attention(keys, values, how)):flatten(-2)
end

local CachedAttention = module.define "CachedAttention" --[[@as any]]

function CachedAttention:init(weights, key_heads, features, options)
  check_weights("CachedAttention", weights)
  self._scores = check.options("CachedAttention", options, SCORE_OPTIONS)
  self._keys = weights:cache(key_heads, features, self._scores.context_length)
  self._values = weights:cache(key_heads, features, self._scores.context_length)
end

function CachedAttention:forward(queries, keys, values, position, mask)
  if position == nil then errors.raise "attention with a cache needs the position of the first new token" end
  self._keys:write(swap_heads(keys), 2, position)
  self._values:write(swap_heads(values), 2, position)
  local how = { is_causal = true, position = position, attn_mask = mask }
  return attend(queries, self._keys:read(), self._values:read(), self._scores, how)
end

---Causal attention over all the tokens so far. `layer(queries, keys, values, position)` takes the new tokens' heads, as
---tokens x heads x features, and the first one's position, from 1. It gives tokens x (heads x features).
---@type fun(weights: glnn.Weights, key_heads: integer, features: integer, options?: glnn.ScoreOptions): glnn.Module
transformer.CachedAttention = CachedAttention

---@class glnn.HeadOptions: glnn.ScoreOptions
---@field key_heads? integer # fewer heads of keys and values, each shared by several of queries
---@field head_size? integer # the features of a head; by default the width is shared out
---@field source_width? integer # of what is attended to, if that is another sequence of another width
---@field causal? boolean # each token sees only itself and those before it
---@field cached? boolean # it is causal, and keeps the keys and values of earlier calls
---@field names? string[] # of the projections; by default q_proj, k_proj, v_proj and o_proj
---@field bias? boolean|boolean[] # of all the projections, or of each; by default as the weights have them
---@field norm? fun(weights: glnn.Weights, features: integer): glnn.Module # makes q_norm and k_norm, for each head

local HEAD_OPTIONS = { "key_heads", "head_size", "source_width", "causal", "cached", "names", "bias", "norm" }

local Attention = module.define "Attention" --[[@as any]]

function Attention:init(weights, width, heads, options)
  check_weights("Attention", weights)
  options = check.options("Attention", options, list.join(HEAD_OPTIONS, SCORE_OPTIONS))
  width, heads = check.whole("Attention: the width", width, 1), check.whole("Attention: the heads", heads, 1)
  local key_heads = check.whole("Attention: key_heads", options.key_heads or heads, 1)
  if heads % key_heads ~= 0 then errors.raise("%d heads cannot share %d heads of keys", heads, key_heads) end
  if not options.head_size and width % heads ~= 0 then
    errors.raise("%d features do not divide into %d heads", width, heads)
  end
  local size = check.whole("Attention: head_size", options.head_size or width / heads, 1)

  self._names = options.names or { "q_proj", "k_proj", "v_proj", "o_proj" }
  local function add_projection(index, inputs, outputs)
    local name, bias = check.type("Attention: each of four names", self._names[index], "string"), options.bias
    if type(bias) == "table" then bias = bias[index] end
    self[name] = Linear(weights:within(name), inputs, outputs, { bias = bias })
  end
  add_projection(1, width, heads * size)
  add_projection(2, options.source_width or width, key_heads * size)
  add_projection(3, options.source_width or width, key_heads * size)
  add_projection(4, heads * size, width)
  if options.norm then
    self.q_norm = options.norm(weights:within "q_norm", size)
    self.k_norm = options.norm(weights:within "k_norm", size)
  end

  self.head_size = size
  self.causal = options.causal
  self._scores = {}
  for _, name in ipairs(SCORE_OPTIONS) do
    self._scores[name] = options[name]
  end
  if options.cached then self.cache = CachedAttention(weights, key_heads, size, self._scores) end
end

---@param self glnn.Module
---@param index integer # of the queries, keys or values
---@param x glnn.Tensor
---@param norm? glnn.Module
---@param rotate? fun(heads: glnn.Tensor): glnn.Tensor
---@return glnn.Tensor # ... x tokens x heads x features
local function project(self, index, x, norm, rotate)
  local heads = self[self._names[index]](x):unflatten(-1, { -1, self.head_size })
  if norm then heads = norm(heads) end
  return rotate and rotate(heads) or heads
end

---The keys and values of another sequence, as ... x heads x tokens x features, to compute once for many calls.
---@param source glnn.Tensor
---@return glnn.Tensor keys
---@return glnn.Tensor values
function Attention:keys_and_values(source)
  return swap_heads(project(self, 2, source, self.k_norm)), swap_heads(project(self, 3, source))
end

function Attention:forward(x, given)
  given = check.options("Attention", given, { "position", "rotate", "mask", "source", "keys", "values" })
  local queries, output = project(self, 1, x, self.q_norm, given.rotate), self[self._names[4]]
  local how = { is_causal = self.causal, position = given.position, attn_mask = given.mask }
  if given.keys then return output(attend(queries, given.keys, given.values, self._scores, how)) end
  local source = given.source or x
  local keys, values = project(self, 2, source, self.k_norm, given.rotate), project(self, 3, source)
  if self.cache then return output(self.cache(queries, keys, values, given.position, given.mask)) end
  return output(attend(queries, swap_heads(keys), swap_heads(values), self._scores, how))
end

---Attention with its four projections. `layer(x, options)` takes ... x tokens x width. The options of a call are
---`position`, for a cache; `rotate`, from a Rotary; `mask`, true or 0 where a token may see another; and, to attend to
---another sequence, either that `source` or the `keys` and `values` that `layer:keys_and_values(source)` gave.
---@type fun(weights: glnn.Weights, width: integer, heads: integer, options?: glnn.HeadOptions): glnn.Module
transformer.Attention = Attention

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
function transformer.activation(name, key)
  if check.type_name(name) == "glnn.Config" then return name:choose(key, ACTIVATIONS) end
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
transformer.GatedMLP = GatedMLP

local Head = module.define "Head" --[[@as any]]

function Head:init(config, weights, embedding, bias)
  check_weights("Head", weights)
  local count, features = list.unpack(embedding.weight.shape)
  local is_tied = config:get("tie_word_embeddings", "boolean", true)
  local is_own = not is_tied or weights:has "weight" and not weights:repeats("weight", embedding.weight)
  self.weight = is_own and weights:matrix("weight", count, features, { sensitive = true }) or embedding.weight
  self.bias = check.flag("Head", "bias", bias, weights:has "bias") and weights:tensor("bias", { count }) or nil
end

function Head:forward(x) return x:linear(self.weight, self.bias) end

---The logits of each token: by the checkpoint's own matrix or, if it has none, by the embedding's where they are tied.
---@type fun(config: glnn.Config, weights: glnn.Weights, embedding: glnn.Module, bias?: boolean): glnn.Module
transformer.Head = Head

---Gives each token's place in the text, from 0.
---@param ids glnn.Tensor # whose last axis is the tokens
---@param position? glnn.Tensor|integer # of the first, from 1
---@return glnn.Tensor
function transformer.places(ids, position)
  local counted = create.arange(0, ids:bare_size(-1), 1, { dtype = "int32" })
  return position and counted + position - 1 or counted
end

return transformer
