-- Usage: lua bench/embedder.lua SOURCE...
-- Times embedders in turn, such as a model's checkpoint and its ONNX export.
local glnn = require "glnn"
local list = require "glnn.base.list"
local support = require "bench.support"

local ROUNDS = 7
local SENTENCE = "The smith by the north gate sells swords, shields and nails. "
local LOADS = {
  { name = "1 sentence", texts = { SENTENCE } },
  { name = "8 sentences", texts = list.map(list.range(1, 8), function(cut) return SENTENCE:sub(4 * cut) end) },
  { name = "1 paragraph", texts = { SENTENCE:rep(9) } },
}

assert(arg[1], "give one or more models' folders or files")
local clock = support.clock(glnn.default_context())
local embedders = list.map(arg, function(source) return glnn.text.embedder(source) end)

for _, load in ipairs(LOADS) do
  local seconds = list.map(embedders, function() return {} end)
  for round = 0, ROUNDS do -- the first compiles
    for index, embed in ipairs(embedders) do
      local start = clock()
      embed(load.texts):totable()
      if round > 0 then seconds[index][round] = clock() - start end
    end
  end
  for index, embed in ipairs(embedders) do
    local milliseconds, dispatches = 1000 * support.median(seconds[index]), embed.model:stats().dispatches
    print(("%-12s %8.1f ms %4d dispatches  %s"):format(load.name, milliseconds, dispatches, arg[index]))
  end
end
