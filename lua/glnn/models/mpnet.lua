-- MPNet: RoBERTa without token types, and with T5's bias for the distance between two tokens.
local Bert = require "glnn.models.bert"
local RelativeBias = require "glnn.models.relative_bias"
local Roberta = require "glnn.models.roberta"
local list = require "glnn.base.list"

local MPNet = Bert.variant("MPNet", { vocab_size = 30527 })

MPNet.prefixes = { "mpnet." }
MPNet.classifier = Roberta.classifier
MPNet.has_types = false
MPNet.expected = { relative_attention_num_buckets = 32 }

MPNet.names = list.copy(Bert.names)
MPNet.names.attention = { "attention.attn.q", "attention.attn.k", "attention.attn.v", "attention.attn.o" }
MPNet.names.norms = { "attention.LayerNorm", "output.LayerNorm" }

function MPNet.first_place(_) return 2 end

function MPNet:init(config, weights, head)
  Bert.init(self, config, weights, head)
  local stored = weights:within "encoder.relative_attention_bias"
  self.relative_bias = RelativeBias(stored, config:count "num_attention_heads", 32, 128, true)
end

return MPNet
