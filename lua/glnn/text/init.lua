-- glnn.text: tokenizers, language models and sentence embeddings.
local text = {}

text.tokenizer = require("glnn.text.tokenizer").load
text.constraint = require("glnn.text.constraint").new
text.embedder = require "glnn.text.embedder"

return text
