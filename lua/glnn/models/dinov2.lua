-- DINOv2: a ViT that takes pictures of any size, and scales what each part of a layer adds.
local glnn = require "glnn"
local labels = require "glnn.models.labels"
local patches = require "glnn.models.patches"

local nn = glnn.nn

---The largest model's MLP. One matrix holds the gate's rows and then the values'.
local SwiGLU = nn.Module "Dinov2SwiGLU" --[[@as any]]

function SwiGLU:init(weights, width, plain_inner)
  self.inner = math.ceil(math.floor(plain_inner * 2 / 3) / 8) * 8
  self.weights_in = nn.Linear(weights:within "weights_in", width, 2 * self.inner)
  self.weights_out = nn.Linear(weights:within "weights_out", self.inner, width)
end

function SwiGLU:forward(x)
  local both = self.weights_in(x)
  return self.weights_out(both:narrow(-1, 1, self.inner):silu() * both:slice(-1, self.inner + 1))
end

local Layer = nn.Module "Dinov2Layer" --[[@as any]]

function Layer:init(config, weights)
  local width, eps = config:count "hidden_size", config:number "layer_norm_eps"
  local inner = math.floor(width * config:number "mlp_ratio")
  self.norm1 = nn.LayerNorm(weights:within "norm1", width, eps)
  self.attention = nn.Attention(weights, width, config:count "num_attention_heads", patches.attention(config))
  self.scale1 = weights:tensor("layer_scale1.lambda1", { width })
  self.norm2 = nn.LayerNorm(weights:within "norm2", width, eps)
  self.mlp = config:get("use_swiglu_ffn", "boolean") and SwiGLU(weights:within "mlp", width, inner)
    or nn.MLP(weights:within "mlp", width, inner, { activation = nn.activation(config, "hidden_act") })
  self.scale2 = weights:tensor("layer_scale2.lambda1", { width })
end

function Layer:forward(x)
  x = x + self.attention(self.norm1(x)) * self.scale1
  return x + self.mlp(self.norm2(x)) * self.scale2
end

local Dinov2 = nn.Module "Dinov2" --[[@as any]]

Dinov2.prefixes = { "dinov2." }
Dinov2.unneeded = { "mask_token$" }
Dinov2.defaults = {
  hidden_act = "gelu",
  hidden_size = 768,
  image_size = 224,
  layer_norm_eps = 1e-6,
  mlp_ratio = 4,
  num_attention_heads = 12,
  num_channels = 3,
  num_hidden_layers = 12,
  patch_size = 14,
  qkv_bias = true,
}

function Dinov2:init(config, weights)
  local width, layers = config:count "hidden_size", {}
  self.channels = config:count "num_channels"
  self.embeddings = patches.Embeddings(config, weights:within "embeddings", true)
  for index = 1, config:count "num_hidden_layers" do
    layers[index] = Layer(config, weights:within("encoder.layer", index - 1))
  end
  self.layers = nn.Sequential(layers)
  self.layernorm = nn.LayerNorm(weights:within "layernorm", width, config:number "layer_norm_eps")
  self.classifier = labels.classifier(weights:within "classifier", 2 * width)
end

function Dinov2:forward(pixels) return self.layernorm(self.layers(self.embeddings(pixels))) end

function Dinov2:pool(pixels) return self(pixels):select(2, 1) end

function Dinov2:classify(pixels)
  local tokens = self(pixels)
  return self.classifier(glnn.concat({ tokens:select(2, 1), tokens:slice(2, 2):mean(2) }, 2))
end

return Dinov2
