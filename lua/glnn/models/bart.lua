-- BART: an encoder reads a text, and a decoder either writes another or reads the same one again for a head.
local encoder_decoder = require "glnn.models.encoder_decoder"
local glnn = require "glnn"
local heads = require "glnn.models.text_heads"
local list = require "glnn.base.list"

local nn = glnn.nn

---The first rows of a table of positions are never used.
local FIRST_PLACE = 2

local function projections(module)
  return list.map({ "q", "k", "v", "out" }, function(name) return ("%s.%s_proj"):format(module, name) end)
end

local Stack = nn.Module "BartStack" --[[@as any]]

---@param half "encoder"|"decoder"
function Stack:init(config, weights, half, words, is_cached)
  local width, places = config:count "d_model", config:count "max_position_embeddings"
  self.words = words
  self.scale = config:get("scale_embedding", "boolean") and math.sqrt(width) or 1
  self.positions = nn.Embedding(weights:within "embed_positions", FIRST_PLACE + places, width)
  self.norm = nn.LayerNorm(weights:within "layernorm_embedding", width)

  local options = {
    attention = { names = projections "self_attn", bias = true, causal = half == "decoder", cached = is_cached },
    mlp = { bias = true, activation = nn.activation(config, "activation_function") },
    norms = { "self_attn_layer_norm", "final_layer_norm" },
  }
  if half == "decoder" then
    options.cross_attention = { names = projections "encoder_attn", bias = true }
    table.insert(options.norms, 2, "encoder_attn_layer_norm")
  end
  local head_count, inner = config:count(half .. "_attention_heads"), config:count(half .. "_ffn_dim")
  self.layers = {}
  for index = 0, config:count(half .. "_layers") - 1 do
    table.insert(self.layers, nn.TransformerLayer(weights:within("layers", index), width, head_count, inner, options))
  end
end

function Stack:forward(ids, places, own, attended, source_mask)
  local x = self.norm(self.words(ids) * self.scale + self.positions(places + FIRST_PLACE))
  for index, layer in ipairs(self.layers) do
    x = layer(x, own, attended and encoder_decoder.cross(attended, index, source_mask))
  end
  return x
end

local Bart = nn.Module "Bart" --[[@as any]]

Bart.defaults = {
  vocab_size = 50265,
  max_position_embeddings = 1024,
  d_model = 1024,
  encoder_layers = 12,
  encoder_ffn_dim = 4096,
  encoder_attention_heads = 16,
  decoder_layers = 12,
  decoder_ffn_dim = 4096,
  decoder_attention_heads = 16,
  activation_function = "gelu",
  decoder_start_token_id = 2,
  forced_eos_token_id = 2,
}

Bart.unneeded = heads.unneeded { "coder%.version$", "^classification_head%.", "^lm_head%.", "^final_logits_bias$" }

local CLASSIFIER = { "classification_head.dense", "tanh", "classification_head.out_proj" }

---@param head? glnn.TextHead # with none, it is a language model
function Bart:init(config, weights, head)
  config:expect "is_causal" -- either value would apply to both halves
  local width, head_count = config:count "d_model", config:count "decoder_attention_heads"
  local source_words, target_words = encoder_decoder.embeddings(config, weights)
  self.encoder = Stack(config, weights:within "encoder", "encoder", source_words)
  self.decoder = Stack(config, weights:within "decoder", "decoder", target_words, not head)
  self.attended_shape = { head_count, -1, math.floor(width / head_count) }
  self.max_length = config:count "max_position_embeddings"
  if head then
    self.start_id = config:require("decoder_start_token_id", "number")
    self.is_pooled = head == "sequence"
    self.head = heads.build(weights, head, width, CLASSIFIER)
  else
    self.head = nn.Head(config, weights:within "lm_head", target_words, false)
    local shape = { 1, config:count "vocab_size" }
    self.head.bias = weights:has "final_logits_bias" and weights:tensor("final_logits_bias", shape)[1] or nil
  end
end

function Bart:forward(ids, is_token)
  local places, mask = nn.places(ids), nn.padding_mask(is_token)
  local attended = encoder_decoder.keys_and_values(self.decoder.layers, self.encoder(ids, places, { mask = mask }))
  local shifted = glnn.where(places:eq(0), self.start_id, ids:index_select(2, places:maximum(1))):to "int32"
  local x = self.decoder(shifted, places, nil, attended, mask)
  if not self.is_pooled then return self.head(x) end
  local is_last = places:eq(is_token:sum(2, true) - 1)
  return self.head(x:where(is_last:unsqueeze(3), 0):sum(2))
end

function Bart:encode(ids)
  local source = self.encoder(ids, nn.places(ids))
  return encoder_decoder.keys_and_values(self.decoder.layers, source)
end

---@param step glnn.DecoderStep
function Bart:decode(ids, step, attended)
  return self.decoder(ids, step.places, { position = step.position, mask = step.sees }, attended)
end

return Bart
