-- glnn.text: tokenizers, language models and sentence embeddings.
local text = {}

text.tokenizer = require("glnn.text.tokenizer").load

return text
