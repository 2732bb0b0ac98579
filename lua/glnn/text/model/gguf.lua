-- GGUF's settings and names of weights, in Hugging Face's terms, so that each architecture is written once.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"

local gguf = {}

local SETTINGS = {
  ["context_length"] = "max_position_embeddings",
  ["embedding_length"] = "hidden_size",
  ["block_count"] = "num_hidden_layers",
  ["feed_forward_length"] = "intermediate_size",
  ["expert_count"] = "num_local_experts",
  ["attention.head_count"] = "num_attention_heads",
  ["attention.head_count_kv"] = "num_key_value_heads",
  ["attention.key_length"] = "head_dim",
  ["attention.layer_norm_rms_epsilon"] = "rms_norm_eps",
  ["attention.sliding_window"] = "sliding_window",
  ["attention.sliding_window_pattern"] = "sliding_window_pattern",
  ["rope.dimension_count"] = "rotary_dim",
  ["rope.freq_base"] = "rope_theta",
  ["rope.freq_base_swa"] = "rope_local_base_freq",
  ["final_logit_softcapping"] = "final_logit_softcapping",
}

local GPT2_SETTINGS = {
  ["context_length"] = "n_positions",
  ["embedding_length"] = "n_embd",
  ["block_count"] = "n_layer",
  ["feed_forward_length"] = "n_inner",
  ["attention.head_count"] = "n_head",
  ["attention.layer_norm_epsilon"] = "layer_norm_epsilon",
}

---By a module's name, without "layers.N." or "h.N.".
local MODULES = {
  ["embed_tokens"] = "token_embd",
  ["norm"] = "output_norm",
  ["lm_head"] = "output",
  ["input_layernorm"] = "attn_norm",
  ["self_attn.q_proj"] = "attn_q",
  ["self_attn.k_proj"] = "attn_k",
  ["self_attn.v_proj"] = "attn_v",
  ["self_attn.o_proj"] = "attn_output",
  ["self_attn.q_norm"] = "attn_q_norm",
  ["self_attn.k_norm"] = "attn_k_norm",
  ["post_attention_layernorm"] = "ffn_norm",
  ["mlp.gate_proj"] = "ffn_gate",
  ["mlp.up_proj"] = "ffn_up",
  ["mlp.down_proj"] = "ffn_down",
  ["wte"] = "token_embd",
  ["wpe"] = "position_embd",
  ["ln_f"] = "output_norm",
  ["ln_1"] = "attn_norm",
  ["ln_2"] = "ffn_norm",
  ["attn.c_attn"] = "attn_qkv",
  ["attn.c_proj"] = "attn_output",
  ["mlp.c_fc"] = "ffn_up",
  ["mlp.c_proj"] = "ffn_down",
}

local GEMMA_MODULES = {
  post_attention_layernorm = "post_attention_norm",
  pre_feedforward_layernorm = "ffn_norm",
  post_feedforward_layernorm = "post_ffw_norm",
}

---GGUF does not store Gemma's scale of the scores, which is by a head's size in all but the model of this depth.
local GEMMA_27B_LAYERS = 62

---The settings that config.json would have. Those that begin with `gguf_` say how the weights were changed.
---@param checkpoint glnn.Checkpoint
---@return table
function gguf.settings(checkpoint)
  local metadata = checkpoint.metadata
  local architecture = check.type("general.architecture", metadata["general.architecture"], "string")
  local function own(key) return metadata[architecture .. "." .. key] end
  local settings = { model_type = architecture }
  for key, name in pairs(architecture == "gpt2" and GPT2_SETTINGS or SETTINGS) do
    settings[name] = own(key)
  end
  local embedding = checkpoint.tensors["token_embd.weight"] or errors.raise("the weights lack token_embd.weight")
  settings.vocab_size = embedding.shape[1]
  if settings.num_local_experts == 0 then settings.num_local_experts = nil end

  local scaling = own "rope.scaling.type" or own "rope.scaling.factor" and "linear" or "none"
  if scaling ~= "none" then settings.rope_scaling = { rope_type = scaling, factor = own "rope.scaling.factor" } end
  if checkpoint.tensors["rope_freqs.weight"] then settings.rope_scaling = { rope_type = "gguf_factors" } end

  settings.gguf_rotates_neighbours = architecture == "llama"
  settings.gguf_transposed = architecture == "gpt2"
  if architecture == "gemma3" then
    settings.gguf_norms_from_zero = true
    local is_largest = settings.num_hidden_layers == GEMMA_27B_LAYERS
    settings.query_pre_attn_scalar = is_largest and 168 or settings.head_dim
  end
  return settings
end

---GGUF's name for a weight.
---@param name string # as Hugging Face's base model has it
---@param architecture string
---@return string
function gguf.name(name, architecture)
  local layer, rest = name:match "^%a+%.(%d+)%.(.*)"
  local module, kind = (rest or name):match "^(.*)%.(%a+)$"
  local renamed = architecture == "gemma3" and GEMMA_MODULES[module] or MODULES[module] or module
  return table.concat(list.join(layer and { "blk", layer } or {}, { renamed, kind }), ".")
end

return gguf
