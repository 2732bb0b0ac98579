-- wav2vec 2.0 with a CTC head: convolutions turn samples into frames, and a transformer gives each frame's letter.
local errors = require "glnn.base.errors"
local nn = require("glnn").nn

local FeatureLayer = nn.Module "Wav2Vec2FeatureLayer" --[[@as any]]

---@param norm? "layer"|"group"
function FeatureLayer:init(config, weights, index, norm)
  local widths = config:counts "conv_dim"
  local kernel, stride = config:counts("conv_kernel", #widths)[index], config:counts("conv_stride", #widths)[index]
  local options = { stride = stride, bias = config:get("conv_bias", "boolean", false) }
  local width = widths[index]
  self.conv = nn.Conv1d(weights:within "conv", widths[index - 1] or 1, width, kernel, options)
  if norm == "layer" then self.layer_norm = nn.LayerNorm(weights:within "layer_norm", width) end
  if norm == "group" then self.group_norm = nn.GroupNorm(weights:within "layer_norm", width, width) end
  self.activate = nn.activation(config, "feat_extract_activation")
  self.kernel = kernel
  self.stride = stride
end

function FeatureLayer:forward(x)
  x = self.conv(x)
  if self.layer_norm then x = self.layer_norm(x:transpose(2, 3)):transpose(2, 3) end
  if self.group_norm then x = self.group_norm(x) end
  return self.activate(x)
end

---Positions come from a wide convolution, whose weight is stored as a direction and a length for each tap.
local Positions = nn.Module "Wav2Vec2Positions" --[[@as any]]

function Positions:init(config, weights)
  local width, taps = config:count "hidden_size", config:count "num_conv_pos_embeddings"
  local groups = config:count "num_conv_pos_embedding_groups"
  if width % groups ~= 0 then errors.raise("%d features do not divide into %d groups", width, groups) end
  local is_old = weights:has "weight_g"
  self.length = weights:tensor(is_old and "weight_g" or "parametrizations.weight.original0", { 1, 1, taps })
  self.direction =
    weights:tensor(is_old and "weight_v" or "parametrizations.weight.original1", { width, width / groups, taps })
  self.bias = weights:tensor("bias", { width })
  self.activate = nn.activation(config, "feat_extract_activation")
  self._options = { padding = math.floor(taps / 2), groups = groups }
end

function Positions:forward(x)
  local weight = self.direction * (self.length / self.direction:square():sum({ 1, 2 }, true):sqrt())
  local mixed = x:t():unsqueeze(1):conv1d(weight, self.bias, self._options)
  return self.activate(mixed[1]:t():narrow(1, 1, x:open_size(1)))
end

local Wav2Vec2 = nn.Module "Wav2Vec2" --[[@as any]]

Wav2Vec2.prefixes = { "wav2vec2." }

---What only training reads.
Wav2Vec2.unneeded = { "masked_spec_embed$", "^quantizer%.", "^project_q%.", "^project_hid%." }

Wav2Vec2.defaults = {
  vocab_size = 32,
  hidden_size = 768,
  num_hidden_layers = 12,
  num_attention_heads = 12,
  intermediate_size = 3072,
  hidden_act = "gelu",
  layer_norm_eps = 1e-5,
  feat_extract_norm = "group",
  feat_extract_activation = "gelu",
  conv_dim = { 512, 512, 512, 512, 512, 512, 512 },
  conv_stride = { 5, 2, 2, 2, 2, 2, 2 },
  conv_kernel = { 10, 3, 3, 3, 3, 2, 2 },
  num_conv_pos_embeddings = 128,
  num_conv_pos_embedding_groups = 16,
}

function Wav2Vec2:init(config, weights)
  config:expect_all { add_adapter = false, is_causal = false }
  config:expect "adapter_attn_dim"
  config:expect("feat_extract_norm", "group", "layer")
  if not weights:has "lm_head.weight" then
    errors.raise "this wav2vec2 model has no CTC head, so it cannot transcribe"
  end

  local widths, norm = config:counts "conv_dim", config:require("feat_extract_norm", "string")
  self.conv_layers = {}
  self.hop = 1 -- the samples from one frame to the next
  self.span = 1 -- and those that one frame hears
  for index = 1, #widths do
    local has_norm = norm == "layer" or index == 1
    local layer =
      FeatureLayer(config, weights:within("feature_extractor.conv_layers", index - 1), index, has_norm and norm)
    self.conv_layers[index] = layer
    self.span = self.span + (layer.kernel - 1) * self.hop
    self.hop = self.hop * layer.stride
  end

  local width, eps = config:count "hidden_size", config:number "layer_norm_eps"
  self.feature_norm = nn.LayerNorm(weights:within "feature_projection.layer_norm", widths[#widths], { eps = eps })
  self.projection = nn.Linear(weights:within "feature_projection.projection", widths[#widths], width, true)
  self.positions = Positions(config, weights:within "encoder.pos_conv_embed.conv")
  self.layer_norm = nn.LayerNorm(weights:within "encoder.layer_norm", width, { eps = eps })
  self.norm_first = config:get("do_stable_layer_norm", "boolean", false)

  local options = {
    attention = {
      names = { "attention.q_proj", "attention.k_proj", "attention.v_proj", "attention.out_proj" },
      bias = true,
    },
    mlp = {
      names = { "feed_forward.intermediate_dense", "feed_forward.output_dense" },
      activation = nn.activation(config, "hidden_act"),
      bias = true,
    },
    norms = { "layer_norm", "final_layer_norm" },
    norm_first = self.norm_first,
    eps = eps,
  }
  local heads, inner = config:count "num_attention_heads", config:count "intermediate_size"
  self.layers = {}
  for index = 1, config:count "num_hidden_layers" do
    self.layers[index] = nn.TransformerLayer(weights:within("encoder.layers", index - 1), width, heads, inner, options)
  end
  self.lm_head = nn.Linear(weights:within "lm_head", width, config:count "vocab_size", true)
end

---@param samples glnn.Tensor
---@return glnn.Tensor logits # frames x letters
function Wav2Vec2:forward(samples)
  local x = samples:unsqueeze(1):unsqueeze(1)
  for _, layer in ipairs(self.conv_layers) do
    x = layer(x)
  end
  x = self.projection(self.feature_norm(x[1]:t()))
  x = x + self.positions(x)
  if not self.norm_first then x = self.layer_norm(x) end
  for _, layer in ipairs(self.layers) do
    x = layer(x)
  end
  return self.lm_head(self.norm_first and self.layer_norm(x) or x)
end

return Wav2Vec2
