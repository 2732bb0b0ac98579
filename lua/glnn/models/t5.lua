-- T5 and Flan-T5: an encoder reads a text, and a decoder writes another. Only a bias tells them where a token is.
local RelativeBias = require "glnn.models.relative_bias"
local encoder_decoder = require "glnn.models.encoder_decoder"
local errors = require "glnn.base.errors"
local nn = require("glnn").nn

local function Norm(config, weights)
  return nn.RMSNorm(weights, config:count "d_model", config:number "layer_norm_epsilon")
end

local function Attention(config, weights, is_cached)
  local options = { names = { "q", "k", "v", "o" }, bias = false, head_size = config:count "d_kv", scale = 1 }
  options.cached = is_cached
  return nn.Attention(weights, config:count "d_model", config:count "num_heads", options)
end

local function FeedForward(config, weights)
  local is_gated = config:get("is_gated_act", "boolean")
  local options = { bias = false, activation = nn.activation(config, "dense_act_fn") }
  options.names = is_gated and { "wi_0", "wi_1", "wo" } or { "wi", "wo" }
  return (is_gated and nn.GatedMLP or nn.MLP)(weights, config:count "d_model", config:count "d_ff", options)
end

local Block = nn.Module "T5Block" --[[@as any]]

function Block:init(config, weights, is_decoder)
  self.attention_norm = Norm(config, weights:within "layer.0.layer_norm")
  self.attention = Attention(config, weights:within "layer.0.SelfAttention", is_decoder)
  if is_decoder then
    self.cross_norm = Norm(config, weights:within "layer.1.layer_norm")
    self.cross_attention = Attention(config, weights:within "layer.1.EncDecAttention")
  end
  local last = weights:within("layer", is_decoder and 2 or 1)
  self.mlp_norm = Norm(config, last:within "layer_norm")
  self.mlp = FeedForward(config, last:within "DenseReluDense")
end

function Block:forward(x, own, cross)
  x = x + self.attention(self.attention_norm(x), own)
  if cross then x = x + self.cross_attention(self.cross_norm(x), cross) end
  return x + self.mlp(self.mlp_norm(x))
end

local Stack = nn.Module "T5Stack" --[[@as any]]

function Stack:init(config, weights, words, is_decoder)
  self.words = words
  local stored, heads = weights:within "block.0.layer.0.SelfAttention.relative_attention_bias", config:count "num_heads"
  local buckets, farthest =
    config:count "relative_attention_num_buckets", config:count "relative_attention_max_distance"
  self.relative_bias = RelativeBias(stored, heads, buckets, farthest, not is_decoder)
  local count = config:count "num_layers"
  self.blocks = {}
  for index = 0, (is_decoder and config:count("num_decoder_layers", count) or count) - 1 do
    table.insert(self.blocks, Block(config, weights:within("block", index), is_decoder))
  end
  self.norm = Norm(config, weights:within "final_layer_norm")
end

function Stack:forward(ids, own, attended)
  local x = self.words(ids)
  for index, block in ipairs(self.blocks) do
    x = block(x, own, attended and encoder_decoder.cross(attended, index))
  end
  return self.norm(x)
end

local T5 = nn.Module "T5" --[[@as any]]

T5.refuses_gguf = true

T5.defaults = {
  vocab_size = 32128,
  d_model = 512,
  d_kv = 64,
  d_ff = 2048,
  num_layers = 6,
  num_heads = 8,
  relative_attention_num_buckets = 32,
  relative_attention_max_distance = 128,
  layer_norm_epsilon = 1e-6,
}

---Newer files spell out what older ones leave to follow from two settings.
function T5.configure(config)
  local kind = config:get("feed_forward_proj", "string", "relu")
  local gated = kind:match "^gated%-(.*)"
  return config:with_defaults {
    is_gated_act = gated ~= nil,
    dense_act_fn = gated == "gelu" and "gelu_new" or gated or kind,
    scale_decoder_outputs = config:get("tie_word_embeddings", "boolean", true),
  }
end

---The first checkpoints hold a bias that cross attention never had.
T5.unneeded = { "EncDecAttention%.relative_attention_bias", "^lm_head%." }

---@param head? glnn.TextHead # with none, it is a language model
function T5:init(config, weights, head)
  config:expect "is_causal" -- either value would apply to both halves
  if head and head ~= "features" then errors.unsupported "task for T5, which only writes and embeds" end
  local source_words, target_words = encoder_decoder.embeddings(config, weights)
  self.encoder = Stack(config, weights:within "encoder", source_words, false)
  if head then
    self.unneeded = { "^decoder%.", "^lm_head%." }
    return
  end
  self.decoder = Stack(config, weights:within "decoder", target_words, true)
  self.attended_shape = { config:count "num_heads", -1, config:count "d_kv" }
  self.scale = config:get("scale_decoder_outputs", "boolean") and config:count "d_model" ^ -0.5 or 1
  self.head = nn.Head(config, weights:within "lm_head", target_words, false)
end

function T5:forward(ids, is_token)
  local places = nn.places(ids)
  local bias = self.encoder.relative_bias(places, places)
  return self.encoder(ids, { mask = is_token and nn.padding_mask(is_token, bias) or bias })
end

function T5:encode(ids) return encoder_decoder.keys_and_values(self.decoder.blocks, self(ids)) end

---@param step glnn.DecoderStep
function T5:decode(ids, step, attended)
  local mask = self.decoder.relative_bias(step.places, step.cached_places):where(step.sees, -math.huge)
  return self.decoder(ids, { position = step.position, mask = mask }, attended) * self.scale
end

return T5
