-- BERT. Its relatives are variants, which replace the fields that differ.
local heads = require "glnn.models.text_heads"
local nn = require("glnn").nn

local Bert = nn.Module "Bert" --[[@as any]]

Bert.prefixes = { "bert." }
Bert.refuses_gguf = true

Bert.defaults = {
  vocab_size = 30522,
  hidden_size = 768,
  num_hidden_layers = 12,
  num_attention_heads = 12,
  intermediate_size = 3072,
  hidden_act = "gelu",
  max_position_embeddings = 512,
  type_vocab_size = 2,
  layer_norm_eps = 1e-12,
}

Bert.expected =
  { is_causal = false, is_decoder = false, add_cross_attention = false, position_embedding_type = "absolute" }

Bert.unneeded = heads.unneeded { "^cls%.", "^lm_head%.", "pooler%.", "embeddings%.[%a_]+_ids$" }

Bert.names = {
  layers = "encoder.layer",
  attention = { "attention.self.query", "attention.self.key", "attention.self.value", "attention.output.dense" },
  mlp = { "intermediate.dense", "output.dense" },
  norms = { "attention.output.LayerNorm", "output.LayerNorm" },
}

Bert.classifier = { "pooler.dense", "tanh", "classifier" }

Bert.has_types = true

---@return integer # the row of the first token's position
function Bert.first_place(_) return 0 end

---@param head glnn.TextHead
function Bert:init(config, weights, head)
  config:expect_all(self.expected)
  local width, places = config:count "hidden_size", config:count "max_position_embeddings"
  local embeddings, eps = weights:within "embeddings", config:number "layer_norm_eps"
  self.words = nn.Embedding(embeddings:within "word_embeddings", config:count "vocab_size", width)
  self.positions = nn.Embedding(embeddings:within "position_embeddings", places, width)
  if self.has_types then
    self.types = nn.Embedding(embeddings:within "token_type_embeddings", config:count "type_vocab_size", width)
  end
  self.norm = nn.LayerNorm(embeddings:within "LayerNorm", width, eps)
  self.offset = self.first_place(config)
  self.max_length = places - self.offset

  local options = {
    attention = { names = self.names.attention, bias = true },
    mlp = { names = self.names.mlp, bias = true, activation = nn.activation(config, "hidden_act") },
    norms = self.names.norms,
    eps = eps,
  }
  local head_count, inner = config:count "num_attention_heads", config:count "intermediate_size"
  self.layers = {}
  for index = 0, config:count "num_hidden_layers" - 1 do
    local stored = weights:within(self.names.layers, index)
    table.insert(self.layers, nn.TransformerLayer(stored, width, head_count, inner, options))
  end
  self.is_pooled = head == "sequence"
  self.head = heads.build(weights, head, width, self.classifier)
end

function Bert:forward(ids, is_token, type_ids)
  local places = nn.places(ids)
  local x = self.words(ids) + self.positions(self.offset > 0 and places + self.offset or places)
  if self.types then x = x + self.types(type_ids) end
  x = self.norm(x)
  local mask = nn.padding_mask(is_token, self.relative_bias and self.relative_bias(places, places))
  for _, layer in ipairs(self.layers) do
    x = layer(x, { mask = mask })
  end
  return self.head(self.is_pooled and x:select(2, 1) or x)
end

---Makes a family that begins as a copy of this one.
---@param name string
---@param defaults table # where they differ
---@return any
function Bert.variant(name, defaults)
  local family = nn.Module(name) --[[@as any]]
  for key, value in pairs(Bert) do
    family[key] = value
  end
  family.defaults = nn.Config(Bert.defaults):with_values(defaults).values
  return family
end

return Bert
