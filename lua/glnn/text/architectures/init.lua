-- The architectures of language models, by config.json's model_type or GGUF's general.architecture.
local Gemma3 = require "glnn.text.architectures.gemma3"
local Llama = require("glnn.text.architectures.llama").Model

---Makes a layer from a config and a checkpoint. `layer(ids, position)` gives a row of features for each new token,
---where `position` is that of the first, from 1; `layer.head(rows)` gives their logits.
---@alias glnn.Architecture fun(config: glnn.ModelConfig, weights: glnn.ModelWeights): glnn.Module

---@type table<string, glnn.Architecture>
return {
  llama = Llama,
  mistral = Llama,
  qwen2 = Llama,
  qwen3 = Llama,
  gemma3 = Gemma3,
  gemma3_text = Gemma3,
  gpt2 = require "glnn.text.architectures.gpt2",
}
