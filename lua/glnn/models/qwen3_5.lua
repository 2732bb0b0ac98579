-- Qwen3.5's text model: most layers have the gated delta rule in place of attention, and the rest gate theirs.
local DeltaNet = require "glnn.models.delta_net"
local Llama = require "glnn.models.llama"
local decoder = require "glnn.models.decoder"
local list = require "glnn.base.list"
local nn = require("glnn").nn
local rope = require "glnn.models.rope"

local Attention = nn.Module "GatedAttention" --[[@as any]]

function Attention:init(config, weights, Norm)
  local width, heads = config:count "hidden_size", config:count "num_attention_heads"
  local options, bias = decoder.attention_options(config), { bias = config:get("attention_bias", "boolean", false) }
  local key_heads, size = assert(options.key_heads), assert(options.head_size)
  self.head_size = size
  self.q_proj = nn.Linear(weights:within "q_proj", width, 2 * heads * size, bias)
  self.k_proj = nn.Linear(weights:within "k_proj", width, key_heads * size, bias)
  self.v_proj = nn.Linear(weights:within "v_proj", width, key_heads * size, bias)
  self.q_norm = Norm(weights:within "q_norm", size)
  self.k_norm = Norm(weights:within "k_norm", size)
  self.cache = nn.CachedAttention(weights, key_heads, size)
  self.o_proj = nn.Linear(weights:within "o_proj", heads * size, width, bias)
end

function Attention:forward(x, rotate, position)
  local queries, gates = list.unpack(self.q_proj(x):unflatten(-1, { -1, 2 * self.head_size }):chunk(2, -1))
  local keys = self.k_proj(x):unflatten(-1, { -1, self.head_size })
  local values = self.v_proj(x):unflatten(-1, { -1, self.head_size })
  local attended = self.cache(rotate(self.q_norm(queries)), rotate(self.k_norm(keys)), values, position)
  return self.o_proj(attended * gates:flatten(-2):sigmoid())
end

local ATTENDS = { full_attention = true, linear_attention = false }

local Block = nn.Module "Block" --[[@as any]]

function Block:init(config, weights, index, traits)
  local width = config:count "hidden_size"
  self.input_layernorm = traits.Norm(weights:within "input_layernorm", width)
  if decoder.layer_type(config, index, ATTENDS, (index + 1) % config:count "full_attention_interval" == 0) then
    self.self_attn = Attention(config, weights:within "self_attn", traits.Norm)
  else
    self.linear_attn = DeltaNet(config, weights:within "linear_attn")
  end
  self.post_attention_layernorm = traits.Norm(weights:within "post_attention_layernorm", width)
  local mlp = { activation = nn.activation(config, "hidden_act"), bias = false }
  self.mlp = nn.GatedMLP(weights:within "mlp", width, config:count "intermediate_size", mlp)
end

function Block:forward(x, rotate, position)
  local normalised = self.input_layernorm(x)
  x = x + (self.self_attn and self.self_attn(normalised, rotate, position) or self.linear_attn(normalised, position))
  return x + self.mlp(self.post_attention_layernorm(x))
end

local Qwen35 = Llama.variant "Qwen35"

Qwen35.defaults = {
  vocab_size = 248320,
  hidden_size = 4096,
  intermediate_size = 12288,
  num_hidden_layers = 32,
  num_attention_heads = 16,
  num_key_value_heads = 4,
  head_dim = 256,
  hidden_act = "silu",
  max_position_embeddings = 32768,
  rms_norm_eps = 1e-6,
  partial_rotary_factor = 0.25,
  full_attention_interval = 4,
  linear_conv_kernel_dim = 4,
  linear_key_head_dim = 128,
  linear_value_head_dim = 128,
  linear_num_key_heads = 16,
  linear_num_value_heads = 32,
}

Qwen35.prefixes = { "model.", "model.language_model." }

---A model that also sees has the text model's settings nested.
function Qwen35.configure(config)
  local text = config:get("model_type", "string") == "qwen3_5" and config:section "text_config"
  if not text then return config end
  local is_tied = config:get("tie_word_embeddings", "boolean") or text:get("tie_word_embeddings", "boolean", false)
  return text:with_values { tie_word_embeddings = is_tied }
end

---A text has the same place along each axis of a picture, so the sections of the rotary positions change nothing.
---The layers that guess further tokens are not needed either; GGUF numbers them after the others.
function Qwen35.traits(config, weights)
  local unneeded, count = { "^mtp%.", "visual%." }, config:count "num_hidden_layers"
  while weights.format == "gguf" and weights:within("layers", count):has "nextn.eh_proj.weight" do
    table.insert(unneeded, ("^blk%%.%d%%."):format(count))
    count = count + 1
  end
  return { Block = Block, Norm = decoder.norm_around_one(config, weights), turns_part = true, unneeded = unneeded }
end

Qwen35.gguf_names = {
  ["post_attention_layernorm"] = "post_attention_norm",
  ["linear_attn.in_proj_qkv"] = "attn_qkv",
  ["linear_attn.in_proj_z"] = "attn_gate",
  ["linear_attn.in_proj_a"] = "ssm_alpha",
  ["linear_attn.in_proj_b"] = "ssm_beta",
  ["linear_attn.conv1d"] = "ssm_conv1d",
  ["linear_attn.dt_bias"] = "ssm_dt.bias",
  ["linear_attn.A_log"] = "ssm_a",
  ["linear_attn.norm"] = "ssm_norm",
  ["linear_attn.out_proj"] = "ssm_out",
}
Qwen35.gguf_keys = { "rope.dimension_count", "nextn_predict_layers" }

function Qwen35.gguf_settings(metadata, usual)
  local size, heads = usual:count "head_dim", metadata:count "ssm.time_step_rank"
  local settings = {
    num_hidden_layers = usual:count "num_hidden_layers" - metadata:get("nextn_predict_layers", "number", 0),
    partial_rotary_factor = rope.share(metadata:count("rope.dimension_count", size), size),
    full_attention_interval = metadata:count("full_attention_interval", 4),
    linear_conv_kernel_dim = metadata:count "ssm.conv_kernel",
    linear_num_key_heads = metadata:count "ssm.group_count",
    linear_key_head_dim = metadata:count "ssm.state_size",
    linear_num_value_heads = heads,
    linear_value_head_dim = metadata:count "ssm.inner_size" / heads,
  }
  local recurs = metadata:get("attention.recurrent_layers", "table")
  settings.layer_types = recurs
    and list.map(
      list.slice(recurs, 1, math.min(#recurs, settings.num_hidden_layers)),
      function(_, layer)
        return decoder.layer_flag(metadata, "attention.recurrent_layers", layer - 1) and "linear_attention"
          or "full_attention"
      end
    )
  return settings
end

return Qwen35
