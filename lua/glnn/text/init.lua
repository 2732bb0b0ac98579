-- glnn.text: tokenizers, language models, and the tasks that read a text.
local text = {}

text.tokenizer = require("glnn.text.tokenizer").load
text.constraint = require("glnn.text.constraint").new
text.embedder = require "glnn.text.embedder"
text.classifier = require "glnn.text.classifier"
text.reranker = require "glnn.text.reranker"
text.tagger = require "glnn.text.tagger"
text.answerer = require "glnn.text.answerer"
text.load = require("glnn.text.model").load
text.architectures = require("glnn.models").language

---The same table as glnn.nn.
text.layers = require("glnn").nn

return text
