-- SmolLM3: Llama with no rotary positions in some layers, which may then have a sliding window.
local Llama = require "glnn.models.llama"
local decoder = require "glnn.models.decoder"

local SmolLM3 = Llama.variant "SmolLM3"

SmolLM3.defaults = {
  vocab_size = 128256,
  hidden_size = 2048,
  intermediate_size = 11008,
  num_hidden_layers = 36,
  num_attention_heads = 16,
  num_key_value_heads = 4,
  hidden_act = "silu",
  max_position_embeddings = 32768,
  rms_norm_eps = 1e-6,
  tie_word_embeddings = true,
  rope_theta = 2000000,
  no_rope_layer_interval = 4,
}

function SmolLM3.traits(config, weights)
  local has_window = config:get("use_sliding_window", "boolean", false) and config:has "sliding_window"
  local traits = Llama.traits(config, weights)

  ---Despite its name, no_rope_layers has a 1 for each layer that does turn.
  function traits.rotates(index)
    if not config:has "no_rope_layers" then return (index + 1) % config:count "no_rope_layer_interval" ~= 0 end
    return decoder.layer_flag(config, "no_rope_layers", index)
  end

  function traits.window(index)
    return decoder.slides(config, index, has_window and not traits.rotates(index)) and config:count "sliding_window"
      or nil
  end
  return traits
end

return SmolLM3
