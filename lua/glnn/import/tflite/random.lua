-- Random numbers, which are new at each run.
local common = require "glnn.import.tflite.common"
local draws = require "glnn.import.draws"
local random = require "glnn.tensor.random"

---@type table<string, glnn.TfliteEntry>
local entries = {}

local SEEDS = { seed = 0, seed2 = 0 }

---One seed from the file's two. Two zeros mean none.
local function seed_of(options)
  if options.seed == 0 and options.seed2 == 0 then return nil end
  return options.seed % 2 ^ 31 + options.seed2 % 2 ^ 21 * 2 ^ 31
end

for name, kind in pairs { RANDOM_UNIFORM = "uniform", RANDOM_STANDARD_NORMAL = "normal" } do
  entries[name] = {
    inputs = 1,
    attributes = SEEDS,
    volatile = true,
    build = function(options, shape)
      return random.stream(kind, common.sizes(shape, "the shape", nil, 0), seed_of(options))
    end,
  }
end

entries.MULTINOMIAL = {
  inputs = 2,
  attributes = SEEDS,
  volatile = true,
  build = function(options, scores, count)
    return draws.multinomial(scores, common.sizes(count, "the number of samples", 1)[1], seed_of(options))
  end,
}

return entries
