-- The layers that transformers share. They take their parameters from Weights, by Hugging Face's usual names.
local basic = require "glnn.nn.basic"
local cache = require "glnn.nn.cache"
local check = require "glnn.base.check"
local create = require "glnn.tensor.create"
local errors = require "glnn.base.errors"
local feed_forward = require "glnn.nn.feed_forward"
local list = require "glnn.base.list"
local module = require "glnn.nn.module"
local slicing = require "glnn.tensor.methods.slicing"

local LayerNorm = require("glnn.nn.norms").LayerNorm
local Linear = basic.Linear
local check_weights = require("glnn.nn.weights").check

local transformer = {}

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
  self._keys = cache.declare(weights, key_heads, features, self._scores)
  self._values = cache.declare(weights, key_heads, features, self._scores)
end

---Attends within one text.
---@param self glnn.Module
---@param row integer # of a batch
---@param heads glnn.Tensor[] # the new tokens' queries, keys and values
---@param position? glnn.Tensor|integer
---@param mask? glnn.Tensor
---@return glnn.Tensor
local function attend_to_cache(self, row, heads, position, mask)
  local keys, values = cache.in_row(self._keys, row), cache.in_row(self._values, row)
  local place = cache.place(self._keys, row, position)
  keys:write(heads[2], 1, place)
  values:write(heads[3], 1, place)
  local how = { is_causal = true, position = place, attn_mask = mask }
  return attend(heads[1], swap_heads(keys:read()), swap_heads(values:read()), self._scores, how)
end

function CachedAttention:forward(queries, keys, values, position, mask)
  local heads, positions = { queries, keys, values }, cache.batch_positions(position)
  if mask and self._keys.window then self._keys.window.keeps_all = true end
  if not positions then return attend_to_cache(self, 1, heads, position, mask) end
  if mask then errors.raise "attention with a mask takes one text at a time" end
  local rows = list.map(positions:split(1), function(own_position, row)
    return attend_to_cache(self, row, list.map(heads, function(all) return all:narrow(1, row, 1) end), own_position)
  end)
  return slicing.concat(rows, 1)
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
---@field names? string[] # by default q_proj, k_proj, v_proj and o_proj, and then any q_norm and k_norm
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
    self.q_norm = options.norm(weights:within(self._names[5] or "q_norm"), size)
    self.k_norm = options.norm(weights:within(self._names[6] or "k_norm"), size)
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
  given =
    check.options("Attention", given, { "position", "rotate", "mask", "source", "value_source", "keys", "values" })
  local queries, output = project(self, 1, x, self.q_norm, given.rotate), self[self._names[4]]
  local how = { is_causal = self.causal, position = given.position, attn_mask = given.mask }
  if given.keys then return output(attend(queries, given.keys, given.values, self._scores, how)) end
  local source = given.source or x
  local keys = project(self, 2, source, self.k_norm, given.rotate)
  local values = project(self, 3, given.value_source or source)
  if self.cache then return output(self.cache(queries, keys, values, given.position, given.mask)) end
  return output(attend(queries, swap_heads(keys), swap_heads(values), self._scores, how))
end

---Attention with its four projections. `layer(x, options)` takes ... x tokens x width. The options of a call are
---`position`, for a cache; `rotate`, from a Rotary; `mask`, true or 0 where a token may see another; and, to attend to
---another sequence, either that `source` or the `keys` and `values` that `layer:keys_and_values(source)` gave. The
---values come from `value_source`, if that is given.
---@type fun(weights: glnn.Weights, width: integer, heads: integer, options?: glnn.HeadOptions): glnn.Module
transformer.Attention = Attention

---@class glnn.BlockOptions
---@field attention? glnn.HeadOptions
---@field cross_attention? glnn.HeadOptions # with these, it also attends to another sequence
---@field mlp? glnn.MLPOptions
---@field norms string[] # the name of each part's LayerNorm, in the order of the parts
---@field norm_first? boolean # each part takes normalised input; by default its sum with the input is normalised
---@field eps? number # of the norms

local LAYER_OPTIONS = { "attention", "cross_attention", "mlp", "norms", "norm_first", "eps" }

local TransformerLayer = module.define "TransformerLayer" --[[@as any]]

function TransformerLayer:init(weights, width, heads, inner, options)
  check_weights("TransformerLayer", weights)
  options = check.options("TransformerLayer", options, LAYER_OPTIONS)
  local names, parts = check.list("TransformerLayer: norms", options.norms), options.cross_attention and 3 or 2
  if #names ~= parts then errors.raise("TransformerLayer: expected the names of %d norms, got %d", parts, #names) end
  self.attention = Attention(weights, width, heads, options.attention)
  if options.cross_attention then self.cross_attention = Attention(weights, width, heads, options.cross_attention) end
  self.mlp = feed_forward.MLP(weights, width, inner, options.mlp)
  self.norms = list.map(names, function(name) return LayerNorm(weights:within(name), width, { eps = options.eps }) end)
  self.norm_first = options.norm_first
end

function TransformerLayer:forward(x, own, cross)
  local function add(norm, part, ...)
    if self.norm_first then return x + part(norm(x), ...) end
    return norm(x + part(x, ...))
  end
  x = add(self.norms[1], self.attention, own)
  if self.cross_attention then x = add(self.norms[2], self.cross_attention, cross) end
  return add(self.norms[#self.norms], self.mlp)
end

---Attention and then an MLP, each added to its input and with a LayerNorm. `layer(x, own, cross)` takes the options of
---a call to its attention and to its cross attention. All names are whole from the layer's weights: "self_attn.q_proj".
---@type fun(weights: glnn.Weights, width: integer, heads: integer, inner: integer, how: glnn.BlockOptions): glnn.Module
transformer.TransformerLayer = TransformerLayer

---Gives attention's `mask` for a padded batch.
---@param is_token glnn.Tensor # batch x tokens; false or 0 for padding
---@param bias? glnn.Tensor # to add to the scores, as heads x queries x tokens
---@return glnn.Tensor
function transformer.padding_mask(is_token, bias)
  local is_seen = is_token:ne(0):unsqueeze(2):unsqueeze(2)
  return bias and bias:where(is_seen, -math.huge) or is_seen
end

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
  local positions = cache.batch_positions(position)
  if positions then return positions - 1 end
  local counted = create.arange(0, ids:bare_size(-1), 1, { dtype = "int32" })
  return position and counted + position - 1 or counted
end

return transformer
