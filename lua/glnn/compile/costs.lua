-- What a plan's work costs on a device, as timings have shown: a work group of each dispatch, and a turn of each loop.
-- A dispatch is timed alone until its cost is known. After that, timings of whole spans keep the costs up to date.
local Stopwatch = require "glnn.device.stopwatch"
local caches = require "glnn.device.caches"
local clock = require("glnn.core").clock

---@class glnn.Cost
---@field seconds number # for each unit: a work group, or a turn
---@field units number # the most that were timed together
---@field is_awaited? boolean # a timing is on its way, and meanwhile `seconds` is the best estimate for any number

---Some units of one dispatch or loop, or else consecutive dispatches, on the device.
---@class glnn.Timing
---@field stopwatch glnn.Stopwatch
---@field is_pending? boolean
---@field started number # on the host's clock
---@field host_seconds number # that it took to queue them
---@field cost? glnn.Cost # of the units
---@field units integer
---@field is_of_loop? boolean
---@field steps? glnn.Step[] # of the plan that has the dispatches
---@field first integer
---@field last integer
---@field expected number # their seconds, by the costs so far

---@class glnn.Costs
---@field context glnn.Context
---@field drains boolean # a timing waits for the device; otherwise its result is collected later
---@field queueing number # the seconds that the host takes to queue a dispatch, where a timing leaves that out
---@field known table<glnn.Step|glnn.Loop, glnn.Cost>
---@field timings table<glnn.Step|glnn.Loop|glnn.Span, glnn.Timing> # each is used again, so that runs make no garbage
---@field voids integer # collections in a row that found only void timings
---@field is_surprised? boolean # a timing was far from what the costs said, so either may be wrong
---@field pending glnn.Timing[] # the oldest first
local Costs = {}
Costs.__index = Costs

---One timing of a span changes its costs by at most this factor, since the host may have been held up.
local LARGEST_CORRECTION = 2

---A timing this many times longer or shorter than expected has the next run timed too.
local SURPRISE = 4

---After this many collections of void timings in a row, the device's clock is given up.
local MOST_VOIDS = 8

---No driver queues a dispatch faster than this, and a call into it costs about as much as this many.
local LEAST_QUEUEING, CALL_DISPATCHES = 1e-6, 8

---The costs of a context, which all of a model's runners share.
---@type fun(context: glnn.Context): glnn.Costs
Costs.of = caches.define(function(context)
  local self = { context = context, drains = Stopwatch.drains_on(context), queueing = 0, voids = 0, pending = {} }
  self.known = setmetatable({}, { __mode = "k" })
  self.timings = setmetatable({}, { __mode = "k" })
  return setmetatable(self, Costs)
end)

---@param key glnn.Step|glnn.Loop
---@return glnn.Cost? # nil until a timing has come in
function Costs:find(key)
  local cost = self.known[key]
  return cost and cost.units > 0 and cost or nil
end

---@param launched glnn.Launched
---@return number # for all of its groups; infinite if so many have yet to be timed
function Costs:of_dispatch(launched)
  local cost, groups = self.known[launched.step], launched.groups
  if groups == 0 then return 0 end
  return cost and (groups <= cost.units or cost.is_awaited) and cost.seconds * groups or math.huge
end

---A small piece is mostly overhead, so it counts for little, unless it is faster all the same.
---@param cost glnn.Cost
---@param units integer
---@param elapsed number
local function learn_units(cost, units, elapsed)
  local is_much_faster = elapsed / units < cost.seconds / SURPRISE
  local weight = (units > cost.units or is_much_faster) and 1 or units / (units + cost.units)
  cost.seconds = cost.seconds + weight * (elapsed / units - cost.seconds)
  cost.units = math.max(cost.units, units)
end

---Moves the costs of a span's dispatches halfway to what it took.
---@param timing glnn.Timing
---@param elapsed number
function Costs:learn_span(timing, elapsed)
  local factor = math.sqrt(elapsed / timing.expected)
  factor = math.max(math.min(factor, LARGEST_CORRECTION), 1 / LARGEST_CORRECTION)
  for index = timing.first, timing.last do
    local cost = self.known[timing.steps[index]]
    if cost then cost.seconds = cost.seconds * factor end
  end
end

---@param timing glnn.Timing
---@param elapsed number
function Costs:learn(timing, elapsed)
  local cost = timing.cost
  local expected = cost and cost.seconds * timing.units or timing.expected
  if not self.drains and math.max(elapsed / expected, expected / elapsed) > SURPRISE then self.is_surprised = true end
  if not cost then return self:learn_span(timing, elapsed) end
  -- The turns of a loop may take longer to queue than to run.
  learn_units(cost, timing.units, math.max(elapsed, timing.is_of_loop and timing.host_seconds or 0))
end

---Takes in the timings whose work is done.
function Costs:collect()
  local has_valid, has_void = false, false
  while self.pending[1] and self.pending[1].stopwatch:read() do
    local timing = table.remove(self.pending, 1)
    local elapsed = timing.stopwatch:read()
    if elapsed > 0 then self:learn(timing, elapsed) end
    has_valid = has_valid or elapsed > 0
    has_void = has_void or elapsed == 0
    if timing.cost then timing.cost.is_awaited = false end
    timing.is_pending = false
    timing.steps = nil
  end
  self.voids = has_valid and 0 or self.voids + (has_void and 1 or 0)
  if self.voids >= MOST_VOIDS then self.drains = true end
end

---@param key glnn.Step|glnn.Loop|glnn.Span
---@return glnn.Timing? # nil while its last one is pending
function Costs:start(key)
  local timing = self.timings[key] or { stopwatch = Stopwatch.new(self.context) }
  self.timings[key] = timing
  if timing.is_pending then return nil end
  timing.stopwatch.drains = self.drains
  timing.stopwatch:start()
  timing.started = clock()
  return timing
end

---Starts to time some units of a dispatch or a loop, which the caller then queues.
---@param key glnn.Step|glnn.Loop
---@param units integer
---@param estimate? glnn.Cost
---@return glnn.Timing?
function Costs:time_units(key, units, estimate)
  local timing = self:start(key)
  if not timing then return nil end
  local cost = self.known[key] or { units = 0 }
  cost.seconds = estimate and estimate.seconds or 0
  cost.is_awaited = estimate ~= nil
  self.known[key] = cost
  timing.cost = cost
  timing.units = units
  timing.is_of_loop = key.count ~= nil
  return timing
end

---The same for some consecutive dispatches of a span.
---@param span glnn.Span
---@param steps glnn.Step[]
---@param first integer
---@param last integer
---@param expected number
---@return glnn.Timing?
function Costs:time_span(span, steps, first, last, expected)
  local timing = expected > 0 and self:start(span)
  if not timing then return nil end
  timing.steps = steps
  timing.first = first
  timing.last = last
  timing.expected = expected
  return timing
end

---@param timing glnn.Timing
function Costs:stop(timing)
  timing.host_seconds = clock() - timing.started
  if timing.steps and not self.drains then
    local each = timing.host_seconds / (timing.last - timing.first + 1 + CALL_DISPATCHES)
    self.queueing = math.min((self.queueing + each) / 2, LARGEST_CORRECTION * self.queueing + LEAST_QUEUEING)
  end
  timing.stopwatch:stop()
  timing.is_pending = true
  self.pending[#self.pending + 1] = timing
  if self.drains then self:collect() end
end

return Costs
