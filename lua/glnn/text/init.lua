-- glnn.text: tokenizers, language models and sentence embeddings.
local text = {}

text.tokenizer = require("glnn.text.tokenizer").load
text.constraint = require("glnn.text.constraint").new
text.embedder = require "glnn.text.embedder"
text.load = require("glnn.text.model").load
text.architectures = require("glnn.models").language

---The same table as glnn.nn.
text.layers = require("glnn").nn

return text
