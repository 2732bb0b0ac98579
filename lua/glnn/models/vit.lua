-- ViT: a transformer over a picture's patches, whose first token stands for the whole.
local labels = require "glnn.models.labels"
local nn = require("glnn").nn
local patches = require "glnn.models.patches"

local ViT = nn.Module "ViT" --[[@as any]]

ViT.prefixes = { "vit." }
ViT.unneeded = { "mask_token$" }
ViT.defaults = {
  hidden_act = "gelu",
  hidden_size = 768,
  image_size = 224,
  intermediate_size = 3072,
  layer_norm_eps = 1e-12,
  num_attention_heads = 12,
  num_channels = 3,
  num_hidden_layers = 12,
  patch_size = 16,
  pooler_act = "tanh",
  qkv_bias = true,
}

function ViT:init(config, weights)
  local width, heads = config:count "hidden_size", config:count "num_attention_heads"
  local options = {
    attention = patches.attention(config),
    mlp = { names = { "intermediate.dense", "output.dense" }, activation = nn.activation(config, "hidden_act") },
    norms = { "layernorm_before", "layernorm_after" },
    norm_first = true,
    eps = config:number "layer_norm_eps",
  }
  self.channels = config:count "num_channels"
  self.embeddings = patches.Embeddings(config, weights:within "embeddings")
  local layers = {}
  for index = 1, config:count "num_hidden_layers" do
    local own = weights:within("encoder.layer", index - 1)
    layers[index] = nn.TransformerLayer(own, width, heads, config:count "intermediate_size", options)
  end
  self.layers = nn.Sequential(layers)
  self.layernorm = nn.LayerNorm(weights:within "layernorm", width, options.eps)
  if weights:has "pooler.dense.weight" then
    local dense = nn.Linear(weights:within "pooler.dense", width, config:count("pooler_output_size", width))
    self.pooler = nn.Sequential { dense, nn.activation(config, "pooler_act") }
  end
  self.classifier = labels.classifier(weights:within "classifier", width)
end

function ViT:forward(pixels) return self.layernorm(self.layers(self.embeddings(pixels))) end

---A classifier's checkpoint has no pooler, and gives what its classifier sees.
function ViT:pool(pixels)
  local first = self(pixels):select(2, 1)
  return self.pooler and self.pooler(first) or first
end

function ViT:classify(pixels) return self.classifier(self(pixels):select(2, 1)) end

return ViT
