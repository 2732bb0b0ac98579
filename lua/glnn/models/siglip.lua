-- SigLIP's encoder of pictures: a ViT with no class token, which gives features for each patch.
local nn = require("glnn").nn
local patches = require "glnn.models.patches"

local SigLIP = nn.Module "SigLIP" --[[@as any]]

function SigLIP:init(config, weights)
  local width, heads = config:count "hidden_size", config:count "num_attention_heads"
  local projections = { "self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj", "self_attn.out_proj" }
  local options = {
    attention = { names = projections, bias = true },
    mlp = { names = { "mlp.fc1", "mlp.fc2" }, activation = nn.activation(config, "hidden_act"), bias = true },
    norms = { "layer_norm1", "layer_norm2" },
    norm_first = true,
    eps = config:number "layer_norm_eps",
  }
  self.patches = patches.Projection(config, weights:within "embeddings.patch_embedding")
  self.positions = weights:tensor("embeddings.position_embedding.weight", { self.patches.count, width })
  local layers = {}
  for index = 1, config:count "num_hidden_layers" do
    local own = weights:within("encoder.layers", index - 1)
    layers[index] = nn.TransformerLayer(own, width, heads, config:count "intermediate_size", options)
  end
  self.layers = nn.Sequential(layers)
  self.post_layernorm = nn.LayerNorm(weights:within "post_layernorm", width, options.eps)
end

function SigLIP:forward(pixels) return self.post_layernorm(self.layers(self.patches(pixels) + self.positions)) end

return SigLIP
