-- Band-limited resampling. The places of the outputs among the inputs repeat with a short period, so each of them is
-- one row of a matrix, which multiplies each period's inputs.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local glnn = require "glnn"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local streams = require "glnn.audio.streams"

local resampling = {}

local LOWEST_RATE, HIGHEST_RATE = 1000, 768000

---The filter is a sinc under a Blackman-Harris window. It reaches this many samples of the lower rate each way, which
---leaves it flat up to 89% of that rate's Nyquist frequency, and 90 dB down from that frequency on.
local REACH, CUTOFF = 72, 0.945
local BLACKMAN_HARRIS = { 0.35875, 0.48829, 0.14128, 0.01168 }

---A product is slow with fewer filters, and with more they would be mostly zeros.
local FEWEST_FILTERS, MOST_FILTERS = 32, 256

---About this many inputs are filtered at a time.
local BLOCK_FRAMES = 2 ^ 16

local function greatest_divisor(a, b) return b == 0 and a or greatest_divisor(b, a % b) end

---@param what string
---@param rate any
---@return integer
function resampling.check_rate(what, rate)
  rate = check.whole(what .. ": the sample rate", rate)
  if rate < LOWEST_RATE or rate > HIGHEST_RATE then
    errors.raise("%s: a sample rate must be from %d to %d Hz, got %d", what, LOWEST_RATE, HIGHEST_RATE, rate)
  end
  return rate
end

---The filters for some neighbouring outputs of a period.
---@param outputs integer[] # from 0
---@param pace number # inputs for each output
---@param context? glnn.Context
---@return { filters: glnn.Tensor, start: integer } # `start` is the first input that they read, from the period's own
local function filter_bank(outputs, pace, context)
  local reach, cutoff = REACH * math.max(pace, 1), CUTOFF / math.max(pace, 1)
  local start = math.floor(outputs[1] * pace - reach)
  local width = math.ceil(outputs[#outputs] * pace + reach) - start + 1
  local function column(measure) return glnn.tensor(list.map(outputs, measure), { context = context }):unsqueeze(2) end
  -- The whole part and the fraction are taken away in turn, since float32 would round their sum.
  local wholes = column(function(output) return math.floor(output * pace) - start end)
  local fractions = column(function(output) return output * pace % 1 end)
  local design = glnn.compile(function(whole, fraction)
    local distance = glnn.arange(width) - whole - fraction
    local window = glnn.zeros_like(distance)
    for term, weight in ipairs(BLACKMAN_HARRIS) do
      window = window + (distance * ((term - 1) * math.pi / reach)):cos() * weight
    end
    local sinc =
      glnn.where(distance:abs():lt(1e-4), cutoff, (distance * (math.pi * cutoff)):sin() / (distance * math.pi))
    return (sinc * window):masked_fill(distance:abs():gt(reach), 0)
  end, { wholes, fractions }, { context = context })
  local filters = design(wholes, fractions)
  design:close()
  return { filters = filters, start = start }
end

---Makes a function that gives a sound at another rate. It comes to ceil(frames * to / from) frames.
---@param from integer
---@param to integer
---@param context? glnn.Context
---@return fun(sound: glnn.Stream): glnn.Stream
function resampling.new(from, to, context)
  if from == to then
    return function(sound) return sound end
  end
  local divisor = greatest_divisor(from, to)
  local repeats = math.ceil(FEWEST_FILTERS * divisor / to)
  local inputs, outputs = math.floor(from / divisor) * repeats, math.floor(to / divisor) * repeats
  local banks = {}
  for first = 0, outputs - 1, MOST_FILTERS do
    banks[#banks + 1] = filter_bank(list.range(first, math.min(first + MOST_FILTERS, outputs) - 1), from / to, context)
  end
  local start, last = banks[1].start, banks[#banks]
  local period_width = last.start + last.filters:size(2) - start
  local block_periods = math.ceil(BLOCK_FRAMES * #banks / inputs)

  local function filter(block)
    local span = block:size(2) - period_width
    local phases = list.map(banks, function(bank)
      jobs.checkpoint()
      local width = bank.filters:size(2)
      return block:narrow(2, bank.start - start + 1, span + width):unfold(2, width, inputs):linear(bank.filters)
    end)
    return glnn.concat(phases, 3):flatten(2, 3)
  end

  ---Whole blocks all have one shape, and take a fifth of the time when the filter is compiled for it.
  ---@type glnn.Model?
  local compiled

  ---@param block glnn.Tensor # the inputs from the first that its first period reads; there is silence after them
  ---@param periods integer
  local function filtered(block, periods)
    block = block:pad { 0, (periods - 1) * inputs + period_width - block:size(2) }
    if periods < block_periods then return filter(block) end
    compiled = compiled or glnn.compile(filter, { block }, { context = context })
    return compiled(block)
  end

  return function(sound)
    local read, period, length = streams.reader(sound), 0, math.huge
    return function()
      local made = period * outputs
      if made >= length then return nil end
      local first = period * inputs + start
      local silence = math.max(-first, 0)
      local wanted = (block_periods - 1) * inputs + period_width - silence
      local block = read(first + silence, wanted)
      if block:size(2) < wanted then length = math.ceil((first + silence + block:size(2)) * to / from) end
      if length == 0 then return block end
      local count = math.min(block_periods * outputs, length - made)
      period = period + block_periods
      local whole_periods = filtered(block:pad { silence, 0 }, math.ceil(count / outputs))
      jobs.checkpoint()
      return whole_periods:narrow(2, 1, count)
    end
  end
end

---Resamples a silence that ends in a part of a block, so that no later sound at this rate compiles anything.
---@param from integer
---@param to integer
---@param context glnn.Context
function resampling.rehearse(from, to, context)
  local silence = glnn.zeros({ 1, math.floor(1.5 * BLOCK_FRAMES) + 1 }, { context = context })
  streams.collect("resample", resampling.new(from, to, context)(streams.of { silence }))
end

return resampling
