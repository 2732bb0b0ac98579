-- glnn.text: tokenizers, language models and sentence embeddings.
local text = {}

text.tokenizer = require("glnn.text.tokenizer").load
text.constraint = require("glnn.text.constraint").new
text.embedder = require "glnn.text.embedder"
text.load = require("glnn.text.model").load
text.architectures = require "glnn.text.architectures"
text.layers = require "glnn.text.layers"

return text
