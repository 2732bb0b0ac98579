-- Usage: lua bench/index.lua EMBEDDER
-- Times a search of 100,000 entries beside the embedding of its query. The entries have random vectors.
local Vectors = require "glnn.text.index.vectors"
local glnn = require "glnn"
local support = require "bench.support"

local ENTRIES, BATCH, ROUNDS, QUERY = 100000, 2000, 9, "Where can I buy a sword?"

assert(arg[1], "give a model's folder or file")
local embedder = glnn.text.embedder(arg[1])
local clock, index, dimensions = support.clock(glnn.default_context()), embedder:index(), #embedder(QUERY)
for _ = 1, ENTRIES / BATCH do
  for _, vector in ipairs(Vectors.pack(Vectors.unit(glnn.randn { BATCH, dimensions }))) do
    table.insert(index.vectors.entries, { text = "", vector = vector })
  end
end
index:add "Borin sells swords at the north gate."

local function seconds(body)
  local start = clock()
  body()
  return clock() - start
end

local function embed() embedder(QUERY):totable() end
local function search() assert(index:search(QUERY, { limit = 3 })[1].text ~= "") end

embed()
local first, embedding, searching = seconds(search), {}, {}
for round = 1, ROUNDS do
  embedding[round] = seconds(embed)
  searching[round] = seconds(search) - embedding[round]
end
print(("%s, %d entries of %d numbers"):format(glnn.default_context():info().renderer, index:count(), dimensions))
print(("embedding the query     %7.1f ms"):format(1000 * support.median(embedding)))
print(("the rest of a search    %7.1f ms"):format(1000 * support.median(searching)))
print(("the first, which uploads %6.1f ms"):format(1000 * first))
