-- Gemma 2: Gemma 3's layers with a cap on the scores in place of the heads' norms, and one kind of rotary positions.
local Gemma3 = require "glnn.models.gemma3"
local Llama = require "glnn.models.llama"
local decoder = require "glnn.models.decoder"
local list = require "glnn.base.list"

local Gemma2 = Llama.variant "Gemma2"

Gemma2.defaults = list.copy(Gemma3.defaults)
Gemma2.defaults.vocab_size = 256000
Gemma2.defaults.max_position_embeddings = 8192
Gemma2.defaults.rope_theta = 10000
Gemma2.defaults.attn_logit_softcapping = 50
Gemma2.defaults.final_logit_softcapping = 30

local SLIDING_PERIOD = 2

function Gemma2.traits(config, weights)
  config:expect("use_bidirectional_attention", false)
  return {
    Block = Gemma3.Block,
    Norm = decoder.norm_around_one(config, weights),
    sliding_period = SLIDING_PERIOD,
    score_cap = config:has "attn_logit_softcapping" and config:number "attn_logit_softcapping" or nil,
    embedding_scale = math.sqrt(config:count "hidden_size"),
    adjust_logits = Gemma3.logits_cap(config),
  }
end

Gemma2.gguf_names = Gemma3.gguf_names

local LAYERS_OF_27B = 46

function Gemma2.gguf_attention_scalar(config) return Gemma3.gguf_attention_scalar(config, LAYERS_OF_27B) end

function Gemma2.gguf_settings(metadata, usual)
  metadata = metadata:with_defaults { ["attention.sliding_window"] = Gemma2.defaults.sliding_window }
  metadata:expect("rope.freq_base_swa", usual.values.rope_parameters.rope_theta)
  return {
    sliding_window = metadata:require("attention.sliding_window", "number"),
    layer_types = Gemma3.gguf_layer_types(metadata, usual, SLIDING_PERIOD),
    query_pre_attn_scalar = Gemma2.gguf_attention_scalar(usual),
    attn_logit_softcapping = metadata:get("attn_logit_softcapping", "number"),
    final_logit_softcapping = metadata:get("final_logit_softcapping", "number"),
  }
end

return Gemma2
