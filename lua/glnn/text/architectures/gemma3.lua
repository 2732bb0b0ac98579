-- Gemma 3's text model: Llama's attention and MLP with a norm on both sides, and a sliding window in most layers.
local glnn = require "glnn"
local layers = require "glnn.text.layers"
local llama = require "glnn.text.architectures.llama"

local nn = glnn.nn

---A config.json leaves out the settings that have these values.
local DEFAULTS = {
  vocab_size = 262208,
  hidden_size = 2304,
  intermediate_size = 9216,
  num_hidden_layers = 26,
  num_attention_heads = 8,
  num_key_value_heads = 4,
  head_dim = 256,
  hidden_activation = "gelu_pytorch_tanh",
  rms_norm_eps = 1e-6,
  query_pre_attn_scalar = 256,
  sliding_window = 4096,
  sliding_window_pattern = 6,
  rope_theta = 1000000,
  rope_local_base_freq = 10000,
}

local function cap_of(config, name) return config:get(name, "number", 0) ~= 0 and config:number(name) or nil end

local Block = nn.Module "Block" --[[@as any]]

function Block:init(config, weights, index, Norm)
  local width, kinds = config:count "hidden_size", config:get("layer_types", "table")
  self.slides = (index + 1) % config:count "sliding_window_pattern" ~= 0
  if kinds then self.slides = kinds[index + 1] == "sliding_attention" end
  local attention = {
    scale = config:number "query_pre_attn_scalar" ^ -0.5,
    window = self.slides and config:count "sliding_window" or nil,
  }
  self.input_layernorm = Norm(weights:within "input_layernorm", width)
  self.self_attn = llama.Attention(config, weights:within "self_attn", attention, Norm)
  self.post_attention_layernorm = Norm(weights:within "post_attention_layernorm", width)
  self.pre_feedforward_layernorm = Norm(weights:within "pre_feedforward_layernorm", width)
  self.mlp = llama.MLP(config, weights:within "mlp", config:get("hidden_activation", "string"))
  self.post_feedforward_layernorm = Norm(weights:within "post_feedforward_layernorm", width)
end

function Block:forward(x, rotate, position)
  x = x + self.post_attention_layernorm(self.self_attn(self.input_layernorm(x), rotate, position))
  return x + self.post_feedforward_layernorm(self.mlp(self.pre_feedforward_layernorm(x)))
end

---@return glnn.Module
local function rotary(config, weights, kind, theta, scaling)
  local by_kind = config:section "rope_parameters"
  local own = by_kind and by_kind:section(kind)
  local options = { theta = own and own:number("rope_theta", theta) or theta, scaling = own or scaling }
  return layers.Rotary(weights, config:count "head_dim", options)
end

local Gemma3 = nn.Module "Gemma3" --[[@as any]]

function Gemma3:init(config, weights)
  setmetatable(config.values, { __index = DEFAULTS })
  config:expect("use_bidirectional_attention", false)
  local width, eps = config:count "hidden_size", config:number "rms_norm_eps"
  local offset = not config:get("gguf_norms_from_zero", "boolean") and 1 or nil
  local function Norm(own, features) return layers.RMSNorm(own, features, eps, offset) end
  self.embed_tokens = layers.Embedding(weights:within "embed_tokens", config:count "vocab_size", width)
  self.embed_scale = math.sqrt(width)
  self.layers = {}
  for index = 0, config:count "num_hidden_layers" - 1 do
    table.insert(self.layers, Block(config, weights:within("layers", index), index, Norm))
  end
  self.near = rotary(config, weights, "sliding_attention", config:number "rope_local_base_freq")
  self.far = rotary(config, weights, "full_attention", config:number "rope_theta", config:section "rope_scaling")
  self.head = nn.Sequential {
    Norm(weights:within "norm", width),
    layers.Head(config, weights:within "lm_head", self.embed_tokens),
  }
  local cap = cap_of(config, "final_logit_softcapping")
  if cap then self.head:add(function(logits) return (logits / cap):tanh() * cap end) end
end

function Gemma3:forward(ids, position)
  local places = layers.places(ids, position)
  local near, far = self.near(places), self.far(places)
  local x = self.embed_tokens(ids) * self.embed_scale
  for _, block in ipairs(self.layers) do
    x = block(x, block.slides and near or far, position)
  end
  return x
end

return Gemma3
