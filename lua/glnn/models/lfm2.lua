-- LFM2: most layers have a short gated convolution in place of attention.
local Llama = require "glnn.models.llama"
local decoder = require "glnn.models.decoder"
local list = require "glnn.base.list"
local memory = require "glnn.models.memory"
local nn = require("glnn").nn

local ShortConvolution = nn.Module "ShortConvolution" --[[@as any]]

function ShortConvolution:init(config, weights)
  local width, bias = config:count "hidden_size", config:get("conv_bias", "boolean", false)
  self.in_proj = nn.Linear(weights:within "in_proj", width, 3 * width, { bias = bias })
  self.conv = memory.Convolution(weights:within "conv", width, config:count "conv_L_cache", bias)
  self.out_proj = nn.Linear(weights:within "out_proj", width, width, { bias = bias })
end

function ShortConvolution:forward(x, position)
  local input_gate, output_gate, values = list.unpack(self.in_proj(x):chunk(3, -1))
  return self.out_proj(output_gate * self.conv(input_gate * values, position))
end

---@param config glnn.Config
---@return integer # the features inside the MLP
local function inner_width(config)
  local inner = config:count("block_ff_dim", config:count "intermediate_size")
  if not config:get("block_auto_adjust_ff_dim", "boolean") then return inner end
  inner = math.floor(2 * inner / 3)
  if not config:has "block_ffn_dim_multiplier" then return inner end
  local multiple = config:count "block_multiple_of"
  return multiple * math.ceil(math.floor(config:number "block_ffn_dim_multiplier" * inner) / multiple)
end

local ATTENDS = { full_attention = true, conv = false }
local ATTENTION_NAMES = { "q_proj", "k_proj", "v_proj", "out_proj", "q_layernorm", "k_layernorm" }

local Block = nn.Module "Block" --[[@as any]]

function Block:init(config, weights, index, traits)
  local width, listed = config:count "hidden_size", config:get("full_attn_idxs", "table")
  self.operator_norm = traits.Norm(weights:within "operator_norm", width)
  if decoder.layer_type(config, index, ATTENDS, not listed or list.find(listed, index) ~= nil) then
    local attention = decoder.attention_options(config)
    attention.names = ATTENTION_NAMES
    attention.bias = false
    attention.norm = traits.Norm
    self.self_attn = nn.Attention(weights:within "self_attn", width, config:count "num_attention_heads", attention)
  else
    self.conv = ShortConvolution(config, weights:within "conv")
  end
  self.ffn_norm = traits.Norm(weights:within "ffn_norm", width)
  local mlp = { names = { "w1", "w3", "w2" }, bias = false }
  self.feed_forward = nn.GatedMLP(weights:within "feed_forward", width, inner_width(config), mlp)
end

function Block:forward(x, rotate, position)
  if self.conv then
    x = x + self.conv(self.operator_norm(x), position)
  else
    x = x + self.self_attn(self.operator_norm(x), { rotate = rotate, position = position })
  end
  return x + self.feed_forward(self.ffn_norm(x))
end

local Lfm2 = Llama.variant "Lfm2"

Lfm2.defaults = {
  vocab_size = 65536,
  hidden_size = 2560,
  intermediate_size = 12288,
  num_hidden_layers = 32,
  num_attention_heads = 32,
  num_key_value_heads = 8,
  max_position_embeddings = 128000,
  tie_word_embeddings = true,
  rope_theta = 1000000,
  conv_L_cache = 3,
  block_multiple_of = 256,
  block_ffn_dim_multiplier = 1,
  block_auto_adjust_ff_dim = true,
}

function Lfm2.configure(config)
  return config:with_values {
    rms_norm_eps = config:number("norm_eps", 1e-5),
    tie_word_embeddings = config:get("tie_embedding", "boolean"),
  }
end

function Lfm2.traits() return { Block = Block, final_norm = "embedding_norm" } end

Lfm2.gguf_names = {
  ["embedding_norm"] = "token_embd_norm",
  ["operator_norm"] = "attn_norm",
  ["self_attn.out_proj"] = "attn_output",
  ["self_attn.q_layernorm"] = "attn_q_norm",
  ["self_attn.k_layernorm"] = "attn_k_norm",
  ["conv.in_proj"] = "shortconv.in_proj",
  ["conv.conv"] = "shortconv.conv",
  ["conv.out_proj"] = "shortconv.out_proj",
  ["feed_forward.w1"] = "ffn_gate",
  ["feed_forward.w2"] = "ffn_down",
  ["feed_forward.w3"] = "ffn_up",
}
Lfm2.gguf_keys = { "attention.head_count_kv" }

---GGUF lists each layer's heads of keys, of which a convolution has none.
function Lfm2.gguf_settings(metadata, usual)
  metadata:expect("attention.sliding_window", 0)
  local key = "attention.head_count_kv"
  local settings = {
    norm_eps = usual:number "rms_norm_eps",
    conv_L_cache = metadata:count "shortconv.l_cache",
    block_auto_adjust_ff_dim = false,
  }
  if type(metadata.values[key]) ~= "table" then
    settings.num_key_value_heads = metadata:count(key, usual:count "num_attention_heads")
    return settings
  end
  settings.layer_types = list.map(metadata.values[key], function(heads)
    if heads == 0 then return "conv" end
    settings.num_key_value_heads = heads
    return "full_attention"
  end)
  return settings
end

return Lfm2
