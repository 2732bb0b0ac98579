-- Granite: Llama with a multiplier of its own for the embeddings, the scores, each branch and the logits.
local Llama = require "glnn.models.llama"
local list = require "glnn.base.list"

local Granite = Llama.variant "Granite"

Granite.defaults = list.copy(Llama.defaults)
Granite.defaults.attention_multiplier = 1

function Granite.traits(config, weights)
  local traits, divisor = Llama.traits(config, weights), config:number("logits_scaling", 1)
  traits.embedding_scale = config:number("embedding_multiplier", 1)
  traits.score_scale = config:number "attention_multiplier"
  traits.branch_scale = config:number("residual_multiplier", 1)
  function traits.adjust_logits(logits) return logits / divisor end
  return traits
end

function Granite.gguf_settings(metadata, usual)
  metadata:expect_all { ["rope.scaling.finetuned"] = true, deepstack_mapping = {} }
  local function unless_zero(key) return metadata:get(key, "number", 0) ~= 0 and metadata:number(key) or nil end
  return {
    logits_scaling = metadata:number "logit_scale",
    embedding_multiplier = unless_zero "embedding_scale",
    residual_multiplier = unless_zero "residual_scale",
    attention_multiplier = unless_zero "attention.scale" or usual:count "head_dim" ^ -0.5,
  }
end

return Granite
