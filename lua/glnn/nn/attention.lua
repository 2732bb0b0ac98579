-- Attention with several heads.
local attention = require "glnn.tensor.methods.attention"
local basic = require "glnn.nn.basic"
local builtin = require "glnn.nn.builtin"
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local promotion = require "glnn.tensor.promotion"
local shapes = require "glnn.base.shapes"
local slicing = require "glnn.tensor.methods.slicing"
local training = require "glnn.nn.training"

local NAME = "MultiheadAttention"

---@class glnn.MultiheadAttentionOptions
---@field batch_first? boolean # inputs are batch x length x features, not length x batch x features
---@field bias? boolean # true by default
---@field kdim? integer # the keys' features, if they are not embed_dim
---@field vdim? integer # the same for the values
---@field add_bias_kv? boolean # appends a learned key and value
---@field add_zero_attn? boolean # appends a key and a value of zeros

local SIGNATURE = {
  "embed_dim",
  "num_heads",
  { "dropout", 0 },
  { "bias", true },
  { "add_bias_kv", false },
  { "add_zero_attn", false },
  { "kdim" },
  { "vdim" },
  { "batch_first", false },
}

local CALL_OPTIONS = { "key_padding_mask", "attn_mask", "is_causal", "need_weights", "average_attn_weights" }

local function build(self, add, settings)
  local size = self.embed_dim
  if size % self.num_heads ~= 0 then
    errors.raise("%s: %d features do not divide into %d heads", NAME, size, self.num_heads)
  end
  self.kdim = self.kdim or size
  self.vdim = self.vdim or size
  if self.kdim == size and self.vdim == size then
    add.uniform("in_proj_weight", { 3 * size, size }, size)
  else
    add.uniform("q_proj_weight", { size, size }, size)
    add.uniform("k_proj_weight", { size, self.kdim }, self.kdim)
    add.uniform("v_proj_weight", { size, self.vdim }, self.vdim)
  end
  if settings.bias then add.full("in_proj_bias", { 3 * size }, 0) end
  if self.add_bias_kv then
    add.uniform("bias_k", { 1, 1, size }, size)
    add.uniform("bias_v", { 1, 1, size }, size)
  end
  local options = { bias = settings.bias, dtype = self.dtype, context = self.context }
  local stored = add.weights and add.weights:within "out_proj"
  self.out_proj = stored and basic.Linear(stored, size, size, options) or basic.Linear(size, size, options)
end

---@param self glnn.Module
---@param x glnn.Tensor
---@param index integer # of the query, key or value
---@return glnn.Tensor # batch x heads x length x a head's features
local function project(self, x, index)
  local letter, first = ("qkv"):sub(index, index), (index - 1) * self.embed_dim + 1
  local weight = self[letter .. "_proj_weight"] or self.in_proj_weight:narrow(1, first, self.embed_dim)
  x = x:dim() == 2 and x:unsqueeze(1) or self.batch_first and x or x:transpose(1, 2)
  x = x:linear(weight, self.in_proj_bias and self.in_proj_bias:narrow(1, first, self.embed_dim))
  if index > 1 and self.add_bias_kv then
    x = slicing.concat({ x, self["bias_" .. letter]:expand(x:bare_size(1), 1, -1) }, 2)
  end
  if index > 1 and self.add_zero_attn then x = x:pad { 0, 0, 0, 1 } end
  return x:unflatten(3, { self.num_heads, self.embed_dim / self.num_heads }):transpose(2, 3)
end

---The masks as one that is added to the scores. Here, as in PyTorch's layer, true means "may not see".
---@param self glnn.Module
---@param options table
---@return glnn.Tensor?
local function combined_mask(self, options)
  local function additive(name)
    local mask = options[name]
    if not mask or class.value(mask, NAME .. ": " .. name).dtype ~= "bool" then return mask end
    return promotion.apply("where", "same", mask, -math.huge, 0)
  end
  local mask, padding = additive "attn_mask", additive "key_padding_mask"
  if mask and mask:dim() == 3 then mask = mask:unflatten(1, { -1, self.num_heads }) end
  if padding then
    padding = padding:reshape(-1, 1, 1, padding:bare_size(-1))
    mask = mask and mask + padding or padding
  end
  local appended = (self.add_bias_kv and 1 or 0) + (self.add_zero_attn and 1 or 0)
  return mask and mask:pad { 0, appended }
end

local function forward(self, query, key, value, options)
  options = check.options(NAME, options, CALL_OPTIONS)
  local rank = #class.value(query, NAME).shape
  local heads = list.map({ query, key or query, value or key or query }, function(x, index)
    local shape = class.value(x, NAME).shape
    if #shape ~= rank or rank < 2 or rank > 3 then
      errors.raise("%s: query, key and value must all have 2 axes, or all 3; got %s", NAME, shapes.format(shape))
    end
    return project(self, x, index)
  end)
  local mask = combined_mask(self, options)
  local how = { attn_mask = mask, is_causal = options.is_causal and not options.attn_mask }
  local drops = self.dropout ~= 0 and training.includes(self)
  local mixed = drops
      and training.dropout(self, attention.weights(heads[1], heads[2], how), self.dropout):matmul(heads[3])
    or heads[1]:scaled_dot_product_attention(heads[2], heads[3], how)
  mixed = self.out_proj(mixed:transpose(2, 3):flatten(3))
  mixed = rank == 2 and mixed:squeeze(1) or self.batch_first and mixed or mixed:transpose(1, 2)
  if options.need_weights == false then return mixed end
  local weights = attention.weights(heads[1], heads[2], how)
  if options.average_attn_weights ~= false then weights = weights:mean(2) end
  return mixed, rank == 2 and weights:squeeze(1) or weights
end

local layers = {}

---Attends with several heads. `layer(query, key, value, options)` gives the result and the weights; its options are
---attn_mask and key_padding_mask (true hides a key), is_causal, need_weights and average_attn_weights.
---@type glnn.FromWeights
---| fun(embed_dim: integer, num_heads: integer, options?: glnn.MultiheadAttentionOptions): glnn.Module
layers.MultiheadAttention = builtin.define(NAME, SIGNATURE, forward, build)

return layers
