-- Rotary positions: each pair of a head's features turns by its own angle for each place in the text.
local check = require "glnn.base.check"
local create = require "glnn.tensor.create"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local module = require "glnn.nn.module"
local rotation = require "glnn.tensor.rotation"

local rotary = {}

---@class glnn.RotaryOptions
---@field theta? number # the base of the frequencies; 10,000 by default
---@field interleaved? boolean # a pair is two features side by side, not one from each half
---@field stretch? glnn.Tensor|number[]|number # divides each pair's frequency, for a longer context
---@field gain? number # multiplies what is turned

local Rotary = module.define "Rotary" --[[@as any]]

function Rotary:init(features, options)
  options = check.options("Rotary", options, { "theta", "interleaved", "stretch", "gain" })
  if check.whole("Rotary: the features", features, 1) % 2 ~= 0 then
    errors.raise("rotary positions need an even number of features, got %d", features)
  end
  local theta = check.type("Rotary: theta", options.theta or 10000, "number")
  local function frequency(pair) return theta ^ (-2 * (pair - 1) / features) end
  local frequencies = create.numbers(list.map(list.range(1, math.floor(features / 2)), frequency), "float32")
  local stretch = type(options.stretch) == "table" and create.numbers(options.stretch, "float32") or options.stretch
  self._frequencies = frequencies / (stretch or 1)
  self._options = { interleaved = options.interleaved, gain = options.gain }
end

function Rotary:forward(places, stretch)
  local frequencies = stretch and self._frequencies / stretch or self._frequencies
  return rotation.by_places(places:float():unsqueeze(-1), frequencies, self._options)
end

---Rotary positions. `layer(places)` gives a function that turns the first `features` of each head to those places. It
---takes heads as tokens x heads x features. `layer(places, stretch)` divides the frequencies further, for that call.
---@type fun(features: integer, options?: glnn.RotaryOptions): glnn.Module
rotary.Rotary = Rotary

return rotary
