-- SmolVLM and Idefics 3: a Llama that also reads pictures. SigLIP encodes each square tile, and every few neighbouring
-- patches are projected to the embedding of one token.
local Llama = require "glnn.models.llama"
local SigLIP = require "glnn.models.siglip"
local errors = require "glnn.base.errors"
local glnn = require "glnn"

local nn = glnn.nn

local VISION_DEFAULTS = {
  hidden_act = "gelu_pytorch_tanh",
  hidden_size = 1152,
  image_size = 224,
  intermediate_size = 3072,
  layer_norm_eps = 1e-6,
  num_attention_heads = 16,
  num_channels = 3,
  num_hidden_layers = 12,
  patch_size = 32,
}

---Takes 1 x 3 x `side` x `side`, and gives `tokens` embeddings.
local TileEncoder = nn.Module "TileEncoder" --[[@as any]]

function TileEncoder:init(config, weights)
  local vision = config:section("vision_config"):with_defaults(VISION_DEFAULTS)
  vision:expect_all { num_channels = 3, is_causal = false }
  self.side = vision:count "image_size"
  self.block = config:count "scale_factor"
  self.blocks = math.floor(self.side / vision:count "patch_size") / self.block
  if self.blocks % 1 ~= 0 or self.blocks == 0 then config:refuse "scale_factor" end
  self.tokens = math.floor(self.blocks ^ 2)
  self.vision_model = SigLIP(vision, weights:within "vision_model")
  local features, stored =
    vision:count "hidden_size" * self.block * self.block, weights:within "connector.modality_projection.proj"
  self.projection = nn.Linear(stored, features, config:count "hidden_size", { bias = false })
end

function TileEncoder:forward(pixels)
  local grid = self.vision_model(pixels):reshape { self.blocks, self.block, self.blocks, -1 }
  return self.projection(grid:transpose(2, 3):reshape { self.tokens, -1 })
end

---As many as a run reads at once.
local SHOWN_ROWS = 128

---The table of tokens, continued past the vocabulary by the rows of the state `shown`.
local Embedding = nn.Module "PictureEmbedding" --[[@as any]]

function Embedding:init(words)
  self.words = words
  self.shown = glnn.state { SHOWN_ROWS, words.weight:size(2) }
end

function Embedding:forward(ids)
  local rows = ids - self.words.weight:size(1)
  local is_word = rows:lt(0)
  return self.words(ids:where(is_word, 0)):where(is_word:unsqueeze(-1), rows:clamp(0):embedding(self.shown:read()))
end

local SmolVLM = Llama.variant "SmolVLM"

SmolVLM.prefixes = { "model.", "model.text_model.", "text_model." }
SmolVLM.defaults = Llama.defaults
SmolVLM.traits = Llama.traits
SmolVLM.refuses_gguf = true

---The language model's settings are nested, and the rest join them.
function SmolVLM.configure(config)
  local text = config:section "text_config" or errors.raise("%s has no text_config", config.name)
  text:expect("model_type", "llama")
  return text:with_values {
    image_token_id = config:get("image_token_id", "number", 128257),
    scale_factor = config:count("scale_factor", 2),
    tie_word_embeddings = config:get("tie_word_embeddings", "boolean", false),
    vision_config = config:get("vision_config", "table", {}),
  }
end

function SmolVLM:init(config, weights)
  Llama.init(self, config, weights)
  self.embed_tokens = Embedding(self.embed_tokens)
  self.tile_encoder = TileEncoder(config, weights)
  self.shown = self.embed_tokens.shown
end

return SmolVLM
