-- Llama, with SmolLM2 and Llama 3. Mistral and the Qwens are variants of it.
local decoder = require "glnn.models.decoder"
local nn = require("glnn").nn
local rope = require "glnn.models.rope"

---How a variant differs.
---@class glnn.LlamaTraits
---@field attention_bias boolean|boolean[]|nil # nil for those that the weights have
---@field mlp_bias boolean?
---@field norms_heads? boolean # each head of the queries and keys has an RMS norm
---@field window? fun(index: integer): integer? # of a layer, from 0
---@field interleaved? boolean # rotary pairs are neighbours
---@field stretch? glnn.Tensor # divides the rotary frequencies
---@field Norm? fun(weights: glnn.Weights, features: integer): glnn.Module # a plain RMS norm by default
---@field Block? fun(config: glnn.Config, weights: glnn.Weights, index: integer, traits: glnn.LlamaTraits): glnn.Module
---@field final_norm? string # its name; "norm" by default

local Block = nn.Module "Block" --[[@as any]]

function Block:init(config, weights, index, traits)
  local width, Norm = config:count "hidden_size", traits.Norm
  local attention = decoder.attention_options(config)
  attention.bias = traits.attention_bias
  attention.norm = traits.norms_heads and Norm or nil
  attention.window = traits.window and traits.window(index)
  local mlp = { activation = nn.activation(config, "hidden_act"), bias = traits.mlp_bias }

  self.input_layernorm = Norm(weights:within "input_layernorm", width)
  self.self_attn = nn.Attention(weights:within "self_attn", width, config:count "num_attention_heads", attention)
  self.post_attention_layernorm = Norm(weights:within "post_attention_layernorm", width)
  self.mlp = nn.GatedMLP(weights:within "mlp", width, config:count "intermediate_size", mlp)
end

function Block:forward(x, rotate, position)
  x = x + self.self_attn(self.input_layernorm(x), { rotate = rotate, position = position })
  return x + self.mlp(self.post_attention_layernorm(x))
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
  self.layers = {}
  for index = 0, config:count "num_hidden_layers" - 1 do
    table.insert(self.layers, traits.Block(config, weights:within("layers", index), index, traits))
  end
  local rotary = { interleaved = traits.interleaved, stretch = traits.stretch }
  self.rotary = rope.layer(rope.settings(config), decoder.attention_options(config).head_size, rotary)
  self.head = nn.Sequential {
    traits.Norm(weights:within(traits.final_norm or "norm"), config:count "hidden_size"),
    decoder.head(config, weights, self.embed_tokens),
  }
end

local function forward(self, ids, position)
  local x, rotate = self.embed_tokens(ids), self.rotary(nn.places(ids, position))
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
