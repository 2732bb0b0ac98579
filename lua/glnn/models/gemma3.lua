-- Gemma 3's text model: attention and a gated MLP with a norm on both sides, and a sliding window in most layers.
local decoder = require "glnn.models.decoder"
local json = require "glnn.files.json"
local list = require "glnn.base.list"
local nn = require("glnn").nn
local rope = require "glnn.models.rope"

local Block = nn.Module "Block" --[[@as any]]

---@class glnn.GemmaTraits: glnn.LlamaTraits
---@field sliding_period integer # each layer slides but for every one of this many, unless layer_types says
---@field score_cap? number

function Block:init(config, weights, index, traits)
  local width, Norm = config:count "hidden_size", traits.Norm
  self.slides = decoder.slides(config, index, (index + 1) % traits.sliding_period ~= 0)
  local attention = decoder.attention_options(config)
  attention.bias = config:get("attention_bias", "boolean")
  attention.norm = traits.norms_heads and Norm or nil
  attention.softcap = traits.score_cap
  attention.scale = config:number "query_pre_attn_scalar" ^ -0.5
  attention.window = self.slides and config:count "sliding_window" or nil
  local mlp = { activation = nn.activation(config, "hidden_activation"), bias = false }

  self.input_layernorm = Norm(weights:within "input_layernorm", width)
  self.self_attn = nn.Attention(weights:within "self_attn", width, config:count "num_attention_heads", attention)
  self.post_attention_layernorm = Norm(weights:within "post_attention_layernorm", width)
  self.pre_feedforward_layernorm = Norm(weights:within "pre_feedforward_layernorm", width)
  self.mlp = nn.GatedMLP(weights:within "mlp", width, config:count "intermediate_size", mlp)
  self.post_feedforward_layernorm = Norm(weights:within "post_feedforward_layernorm", width)
end

function Block:forward(x, rotate, position)
  local attended = self.self_attn(self.input_layernorm(x), { rotate = rotate, position = position })
  x = x + self.post_attention_layernorm(attended)
  return x + self.post_feedforward_layernorm(self.mlp(self.pre_feedforward_layernorm(x)))
end

---@param config glnn.Config
---@param kind "sliding_attention"|"full_attention"
---@param theta number
---@param scaling? table # comes before that kind's own parameters
---@return glnn.Config
local function rope_settings(config, kind, theta, scaling)
  local by_kind = config:section "rope_parameters"
  local settings = by_kind and by_kind:section(kind) or nn.Config { rope_type = "default" }
  return rope.inheriting(settings:with_values(scaling or {}), config, theta)
end

local Gemma3 = nn.Module "Gemma3" --[[@as any]]
Gemma3.Block = Block

local SLIDING_PERIOD = 6

---@param config glnn.Config
---@return (fun(logits: glnn.Tensor): glnn.Tensor)?
function Gemma3.logits_cap(config)
  local cap = config:has "final_logit_softcapping" and config:number "final_logit_softcapping"
  return cap and function(logits) return (logits / cap):tanh() * cap end or nil
end

---The rope_parameters of the layers that slide, and of the others.
function Gemma3.rope_settings(config)
  return rope_settings(config, "sliding_attention", config:number "rope_local_base_freq"),
    rope_settings(config, "full_attention", config:number "rope_theta", config:get("rope_scaling", "table"))
end

function Gemma3:init(config, weights)
  config:expect("use_bidirectional_attention", false)
  local width, Norm = config:count "hidden_size", decoder.norm_around_one(config, weights)
  local period = config:count("sliding_window_pattern", SLIDING_PERIOD)
  local traits = { Norm = Norm, norms_heads = true, sliding_period = period }

  self.embed_tokens = decoder.embedding(config, weights, "embed_tokens")
  self.embed_scale = math.sqrt(width)
  self.layers = {}
  for index = 0, config:count "num_hidden_layers" - 1 do
    table.insert(self.layers, Block(config, weights:within("layers", index), index, traits))
  end
  local near, far = Gemma3.rope_settings(config)
  for _, settings in ipairs { near, far } do
    if rope.follows_length(settings, weights) then settings:refuse(rope.kind_key(settings)) end
  end
  self.near = rope.layer(near, config:count "head_dim", weights)
  self.far = rope.layer(far, config:count "head_dim", weights)
  self.head = nn.Sequential {
    Norm(weights:within "norm", width),
    decoder.head(config, weights, self.embed_tokens),
    Gemma3.logits_cap(config),
  }
end

function Gemma3:forward(ids, position)
  local places = nn.places(ids, position)
  local near, far = self.near(places), self.far(places)
  local x = self.embed_tokens(ids) * self.embed_scale
  for _, block in ipairs(self.layers) do
    x = block(x, block.slides and near or far, position)
  end
  return x
end

Gemma3.defaults = {
  vocab_size = 262208,
  hidden_size = 2304,
  intermediate_size = 9216,
  num_hidden_layers = 26,
  num_attention_heads = 8,
  num_key_value_heads = 4,
  head_dim = 256,
  hidden_activation = "gelu_pytorch_tanh",
  max_position_embeddings = 131072,
  rms_norm_eps = 1e-6,
  tie_word_embeddings = true,
  attention_bias = false,
  query_pre_attn_scalar = 256,
  sliding_window = 4096,
  rope_theta = 1000000,
  rope_local_base_freq = 10000,
}

Gemma3.prefixes = { "model.", "language_model.", "language_model.model.", "model.language_model." }
Gemma3.unneeded = { "vision_tower%.", "multi_modal_projector%." }

---A model that also sees has the text model's settings nested. Its head is the outer model's, which caps no logit.
function Gemma3.configure(config)
  local text = config:get("model_type", "string") == "gemma3" and config:section "text_config"
  if not text then return config end
  config:expect("is_causal", true)
  local is_tied = config:get("tie_word_embeddings", "boolean", true)
  return text:with_values { tie_word_embeddings = is_tied, final_logit_softcapping = json.null }
end

Gemma3.gguf_names = {
  post_attention_layernorm = "post_attention_norm",
  pre_feedforward_layernorm = "ffn_norm",
  post_feedforward_layernorm = "post_ffw_norm",
}

local LAYERS_OF_27B = 62

---GGUF does not store the scale of the scores, which is by a head's size in all but the largest model.
---@param config glnn.Config
---@param layers_of_largest? integer
---@return integer
function Gemma3.gguf_attention_scalar(config, layers_of_largest)
  local shared_out = math.floor(config:count "hidden_size" / config:count "num_attention_heads")
  local is_largest = config:count "num_hidden_layers" == (layers_of_largest or LAYERS_OF_27B)
  return is_largest and shared_out or config:count "head_dim"
end

---GGUF's pattern is a period, or says of each layer whether it slides.
---@param metadata glnn.Config
---@param usual glnn.Config
---@param period integer # by default
---@return string[]
function Gemma3.gguf_layer_types(metadata, usual, period)
  for _, key in ipairs { "attention.key_length_swa", "attention.value_length_swa", "rope.dimension_count_swa" } do
    metadata:expect(key, usual:count "head_dim")
  end
  local key = "attention.sliding_window_pattern"
  local has_window = metadata:get("attention.sliding_window", "number", 0) > 0
  local function slides(layer)
    local pattern = metadata.values[key]
    if type(pattern) == "table" then return pattern[layer] and pattern[layer] ~= 0 end
    return pattern == 0 or layer % metadata:count(key, period) ~= 0
  end
  return list.map(
    list.range(1, usual:count "num_hidden_layers"),
    function(layer) return has_window and slides(layer) and "sliding_attention" or "full_attention" end
  )
end

function Gemma3.gguf_settings(metadata, usual)
  local cap = metadata:get("final_logit_softcapping", "number", 0)
  return {
    sliding_window = metadata:get("attention.sliding_window", "number"),
    layer_types = Gemma3.gguf_layer_types(metadata, usual, SLIDING_PERIOD),
    rope_parameters = { full_attention = usual.values.rope_parameters },
    rope_local_base_freq = metadata:number("rope.freq_base_swa", 10000),
    query_pre_attn_scalar = Gemma3.gguf_attention_scalar(usual),
    final_logit_softcapping = cap ~= 0 and cap or nil,
  }
end

return Gemma3
