-- Qwen3 with a mixture of experts in place of the MLP, in every layer or in some.
local Experts = require "glnn.models.experts"
local Llama = require "glnn.models.llama"
local Qwen3 = require "glnn.models.qwen3"
local list = require "glnn.base.list"
local nn = require("glnn").nn

local Qwen3Moe = Llama.variant "Qwen3Moe"

Qwen3Moe.defaults = {
  vocab_size = 151936,
  hidden_size = 2048,
  intermediate_size = 6144,
  num_hidden_layers = 24,
  num_attention_heads = 32,
  num_key_value_heads = 4,
  hidden_act = "silu",
  max_position_embeddings = 32768,
  rms_norm_eps = 1e-6,
  sliding_window = 4096,
  decoder_sparse_step = 1,
  moe_intermediate_size = 768,
  num_experts_per_tok = 8,
  num_local_experts = 128,
}

---@param config glnn.Config
---@return glnn.ExpertsOptions? # nil if it has none
function Qwen3Moe.experts(config)
  local key = config:has "num_experts" and "num_experts" or "num_local_experts"
  if config:require(key, "number") == 0 then return nil end
  return {
    count = config:count(key),
    chosen = config:count "num_experts_per_tok",
    rescales = config:get("norm_topk_prob", "boolean", false),
    activation = nn.activation(config, "hidden_act"),
  }
end

function Qwen3Moe.traits(config)
  local traits, experts = Qwen3.traits(config), Qwen3Moe.experts(config)
  local has_window = config:get("use_sliding_window", "boolean", false) and config:has "sliding_window"
  function traits.window() return has_window and config:count "sliding_window" or nil end

  function traits.mixture(weights, index)
    local is_dense = list.find(config:get("mlp_only_layers", "table", {}), index) ~= nil
    if not experts or is_dense or (index + 1) % config:count "decoder_sparse_step" ~= 0 then return nil end
    return Experts(weights, config:count "hidden_size", config:count "moe_intermediate_size", experts)
  end
  return traits
end

Qwen3Moe.gguf_names = {
  ["mlp.gate"] = "ffn_gate_inp",
  ["mlp.experts.gate_proj"] = "ffn_gate_exps",
  ["mlp.experts.up_proj"] = "ffn_up_exps",
  ["mlp.experts.down_proj"] = "ffn_down_exps",
}
Qwen3Moe.gguf_keys = { "expert_count" }

function Qwen3Moe.gguf_settings(metadata, usual)
  metadata:expect("expert_group_count", 0, 1)
  local chosen = metadata:count "expert_used_count"
  local shared_out = math.floor(usual:count "intermediate_size" / chosen)
  return {
    num_experts = metadata:count "expert_count",
    num_experts_per_tok = chosen,
    moe_intermediate_size = metadata:count("expert_feed_forward_length", shared_out),
    norm_topk_prob = true,
  }
end

return Qwen3Moe
