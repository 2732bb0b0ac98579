-- Qwen3: Qwen2 with a norm for each head of the queries and keys in place of their biases.
local Llama = require "glnn.models.llama"
local Qwen2 = require "glnn.models.qwen2"
local list = require "glnn.base.list"

local Qwen3 = Llama.variant "Qwen3"

Qwen3.defaults = list.copy(Qwen2.defaults)
Qwen3.defaults.head_dim = 128

function Qwen3.traits(config)
  local traits = Qwen2.traits(config)
  traits.attention_bias = config:get("attention_bias", "boolean", false)
  traits.norms_heads = true
  return traits
end

return Qwen3
