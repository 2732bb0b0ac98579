-- RoBERTa, XLM-R and CamemBERT: BERT, with positions that count on from the id of padding.
local Bert = require "glnn.models.bert"
local check = require "glnn.base.check"

local Roberta = Bert.variant("Roberta", { vocab_size = 50265, pad_token_id = 1 })

Roberta.prefixes = { "roberta." }
Roberta.classifier = { "classifier.dense", "tanh", "classifier.out_proj" }

function Roberta.first_place(config)
  local padding = config:require("pad_token_id", "number")
  return check.whole("pad_token_id", padding, 0) + 1
end

return Roberta
