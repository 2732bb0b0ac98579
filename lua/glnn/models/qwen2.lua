-- Qwen2: Llama with biases for the queries, keys and values, and an optional sliding window in its later layers.
local Llama = require "glnn.models.llama"
local decoder = require "glnn.models.decoder"
local errors = require "glnn.base.errors"

local Qwen2 = Llama.variant "Qwen2"

Qwen2.defaults = {
  vocab_size = 151936,
  hidden_size = 4096,
  intermediate_size = 22016,
  num_hidden_layers = 32,
  num_attention_heads = 32,
  num_key_value_heads = 32,
  hidden_act = "silu",
  max_position_embeddings = 32768,
  rms_norm_eps = 1e-6,
  use_sliding_window = false,
  sliding_window = 4096,
  max_window_layers = 28,
}

function Qwen2.traits(config)
  local has_window = config:get("use_sliding_window", "boolean", false) and config:has "sliding_window"
  local function window(index)
    local is_late = has_window and index >= config:require("max_window_layers", "number")
    if not decoder.slides(config, index, is_late) then return nil end
    if not has_window then
      errors.raise("layer_types in %s needs use_sliding_window and a sliding_window", config.name)
    end
    return config:count "sliding_window"
  end
  return { attention_bias = { true, true, true, false }, mlp_bias = false, window = window }
end

return Qwen2
