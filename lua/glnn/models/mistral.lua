-- Mistral: Llama with a sliding window, in every layer unless layer_types picks some, as Ministral's do.
local Llama = require "glnn.models.llama"
local decoder = require "glnn.models.decoder"

local Mistral = Llama.variant "Mistral"

Mistral.defaults = {
  vocab_size = 32000,
  hidden_size = 4096,
  intermediate_size = 14336,
  num_hidden_layers = 32,
  num_attention_heads = 32,
  num_key_value_heads = 8,
  hidden_act = "silu",
  max_position_embeddings = 131072,
  rms_norm_eps = 1e-6,
  sliding_window = 4096,
}

---Its packed file is a Llama's, whose rows of queries and keys are reordered.
function Mistral.traits(config, weights)
  local function window(index)
    return decoder.slides(config, index, config:has "sliding_window") and config:count "sliding_window" or nil
  end
  return { attention_bias = false, mlp_bias = false, window = window, interleaved = weights.format == "gguf" }
end

return Mistral
