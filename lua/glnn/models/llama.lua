-- Llama, with SmolLM2 and Llama 3. Most other families are variants of it.
local decoder = require "glnn.models.decoder"
local nn = require("glnn").nn
local rope = require "glnn.models.rope"

---How a variant differs.
---@class glnn.LlamaTraits
---@field attention_bias boolean|boolean[]|nil # nil for those that the weights have
---@field mlp_bias boolean?
---@field norms_heads? boolean # each head of the queries and keys has an RMS norm
---@field window? fun(index: integer): integer? # of a layer, from 0
---@field rotates? fun(index: integer): boolean # whether a layer has rotary positions; by default all do
---@field turns_part? boolean # partial_rotary_factor says how much of a head turns
---@field interleaved? boolean # rotary pairs are neighbours
---@field stretch? glnn.Tensor # divides the rotary frequencies
---@field Norm? fun(weights: glnn.Weights, features: integer): glnn.Module # a plain RMS norm by default
---@field embedding_scale? number
---@field score_scale? number
---@field branch_scale? number # multiplies what attention and the MLP add
---@field adjust_logits? fun(logits: glnn.Tensor): glnn.Tensor
---@field Attention? function # in place of nn.Attention
---@field MLP? function # in place of nn.GatedMLP
---@field mixture? fun(weights: glnn.Weights, index: integer): glnn.Module? # a layer's experts, in place of its MLP
---@field unneeded? string[] # in place of the family's
---@field Block? fun(config: glnn.Config, weights: glnn.Weights, index: integer, traits: glnn.LlamaTraits): glnn.Module
---@field final_norm? string # its name; "norm" by default

local Block = nn.Module "Block" --[[@as any]]

function Block:init(config, weights, index, traits)
  local width, Norm = config:count "hidden_size", traits.Norm
  local attention = decoder.attention_options(config)
  attention.bias = traits.attention_bias
  attention.norm = traits.norms_heads and Norm or nil
  attention.scale = traits.score_scale
  attention.window = traits.window and traits.window(index)
  local mlp = { activation = nn.activation(config, "hidden_act"), bias = traits.mlp_bias }
  local Attention, MLP = traits.Attention or nn.Attention, traits.MLP or nn.GatedMLP

  self.rotates = not traits.rotates or traits.rotates(index)
  self.branch_scale = traits.branch_scale
  self.input_layernorm = Norm(weights:within "input_layernorm", width)
  self.self_attn = Attention(weights:within "self_attn", width, config:count "num_attention_heads", attention)
  self.post_attention_layernorm = Norm(weights:within "post_attention_layernorm", width)
  self.mlp = traits.mixture and traits.mixture(weights:within "mlp", index)
    or MLP(weights:within "mlp", width, config:count "intermediate_size", mlp)
end

---@param x glnn.Tensor
---@param scale? number
---@return glnn.Tensor
local function scaled(x, scale) return scale and x * scale or x end

function Block:forward(x, rotate, position)
  local attended =
    self.self_attn(self.input_layernorm(x), { rotate = self.rotates and rotate or nil, position = position })
  x = x + scaled(attended, self.branch_scale)
  return x + scaled(self.mlp(self.post_attention_layernorm(x)), self.branch_scale)
end

local function init(self, config, weights)
  local traits, eps = self.traits(config, weights), config:number "rms_norm_eps"
  traits.Norm = traits.Norm or function(own, features) return nn.RMSNorm(own, features, eps) end
  traits.Block = traits.Block or Block
  if weights.format == "gguf" then
    traits.attention_bias = nil
    traits.mlp_bias = nil
  end
  self.embed_tokens = decoder.embedding(config, weights, "embed_tokens")
  self.embed_scale = traits.embedding_scale
  self.layers = {}
  for index = 0, config:count "num_hidden_layers" - 1 do
    table.insert(self.layers, traits.Block(config, weights:within("layers", index), index, traits))
  end
  local rotary = { interleaved = traits.interleaved, stretch = traits.stretch, turns_part = traits.turns_part }
  local settings = rope.settings(config)
  self.rotary = rope.layer(settings, decoder.attention_options(config).head_size, weights, rotary)
  self.long_rope = rope.follows_length(settings, weights) and self.rotary or nil
  self.head = nn.Sequential {
    traits.Norm(weights:within(traits.final_norm or "norm"), config:count "hidden_size"),
    decoder.head(config, weights, self.embed_tokens),
    traits.adjust_logits,
  }
  self.unneeded = traits.unneeded
end

local function forward(self, ids, position)
  local x, rotate = scaled(self.embed_tokens(ids), self.embed_scale), self.rotary(nn.places(ids, position))
  for _, block in ipairs(self.layers) do
    x = block(x, rotate, position)
  end
  return x
end

---Defines a family of these equations. Give it `defaults`, and `traits(config, weights)`.
---@param name string
---@return any
local function variant(name)
  local family = nn.Module(name) --[[@as any]]
  family.init = init
  family.forward = forward
  family.unneeded = { "%.rotary_emb%.inv_freq$" }
  return family
end

local Llama = variant "Llama"
Llama.variant = variant

Llama.defaults = {
  vocab_size = 32000,
  hidden_size = 4096,
  intermediate_size = 11008,
  num_hidden_layers = 32,
  num_attention_heads = 32,
  hidden_act = "silu",
  max_position_embeddings = 2048,
  rms_norm_eps = 1e-6,
}

---GGUF reorders the rows of queries and keys, and holds Llama 3's rotary scaling as a tensor.
function Llama.traits(config, weights)
  local is_gguf = weights.format == "gguf"
  local pair_count = math.floor(decoder.attention_options(config).head_size / 2)
  local is_stretched = is_gguf and weights:has "rope_freqs.weight"
  return {
    attention_bias = config:get("attention_bias", "boolean", false),
    mlp_bias = config:get("mlp_bias", "boolean", false),
    interleaved = is_gguf,
    stretch = is_stretched and weights:tensor("rope_freqs.weight", { pair_count }) or nil,
  }
end

return Llama
