-- Rotary positions: each pair of a head's features turns by its own angle for each place in the text.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local glnn = require "glnn"

---Each kind of scaling takes the frequencies of the pairs, and gives them stretched for a longer context.
local SCALINGS = {}

function SCALINGS.default(frequencies) return frequencies end

function SCALINGS.linear(frequencies, settings) return frequencies / settings:number "factor" end

---Pairs that turn seldom in the trained context are slowed, those that turn often are kept, and the rest are blended.
function SCALINGS.llama3(frequencies, settings)
  local turns = frequencies * (settings:number "original_max_position_embeddings" / (2 * math.pi))
  local few, many = settings:number "low_freq_factor", settings:number "high_freq_factor"
  local kept = ((turns - few) / (many - few)):clamp(0, 1)
  return frequencies * (kept + (1 - kept) / settings:number "factor")
end

function SCALINGS.gguf_factors(frequencies, _, weights)
  return frequencies / weights:tensor("rope_freqs.weight", frequencies.shape)
end

local Rotary = glnn.nn.Module "Rotary" --[[@as any]]

function Rotary:init(weights, features, options)
  if features % 2 ~= 0 then errors.raise("rotary positions need an even number of features, got %d", features) end
  local settings = options.scaling
  local kind = settings and settings:get("rope_type", "string", settings:get("type", "string")) or "default"
  local scale = SCALINGS[kind] or errors.unsupported("rotary scaling %s", check.describe(kind))
  if settings then settings:expect("partial_rotary_factor", 1) end
  local frequencies = {}
  for pair = 1, features / 2 do
    frequencies[pair] = options.theta ^ (-2 * (pair - 1) / features)
  end
  self.frequencies = scale(weights:constant(frequencies), settings, weights)
  self.axis = options.neighbours and -1 or -2
end

function Rotary:forward(places)
  -- A pair (a, b) becomes (a cos - b sin, b cos + a sin). Giving a's angle a minus makes both the same formula.
  local signed = glnn.stack({ self.frequencies:neg(), self.frequencies }, self.axis)
  local angles = places:float():reshape { -1, 1, 1, 1 } * signed
  local cosines, sines = angles:cos(), angles:sin()
  local pair_shape = self.axis == -1 and { -1, 2 } or { 2, -1 }
  return function(heads)
    local paired = heads:unflatten(3, pair_shape)
    return (paired * cosines + paired:flip(self.axis) * sines):flatten(3)
  end
end

---@class glnn.RotaryOptions
---@field theta number
---@field scaling? glnn.ModelConfig # with a rope_type of default, linear or llama3
---@field neighbours? boolean # a pair is two features side by side, not one from each half of the head

---`layer(places)` gives a function that rotates heads, as tokens x heads x features, to those places.
---@type fun(weights: glnn.ModelWeights, features: integer, options: glnn.RotaryOptions): glnn.Module
return Rotary
