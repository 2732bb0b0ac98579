-- Ranks sentences by how close their meaning is to the first one's.
-- MODEL and VOCABULARY are onnx/model.onnx and tokenizer.json (or vocab.txt) of Xenova/all-MiniLM-L6-v2 (Apache-2.0) on
-- Hugging Face.
local glnn = require "glnn"

assert(arg[2] and #arg ~= 3, "usage: similarity.lua MODEL VOCABULARY [SENTENCE SENTENCE...]")

local SAMPLES = {
  "A kitten is napping on the sofa.",
  "The graphics driver compiles each shader once.",
  "My cat fell asleep on the couch.",
  "We couldn't find an espresso anywhere.",
  "The dog chased a ball across the garden.",
}

local sentences = arg[3] and {} or SAMPLES
for index = 3, #arg do
  sentences[index - 2] = arg[index]
end

local embeddings = glnn.text.embedder(arg[2], { model = arg[1] })(sentences)
local cosines, order = embeddings:slice(1, 2):matmul(embeddings[1]):sort(1, true)

print(sentences[1])
for rank, index in ipairs(order:totable()) do
  print(("%7.3f  %s"):format(cosines[rank], sentences[index + 1]))
end
