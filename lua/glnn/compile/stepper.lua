-- Plays an instance within the steps of a job. It queues in one call as many dispatches as fit in the step, and cuts
-- a dispatch or a loop only where that does not fit whole, or its cost is not yet known.
local Costs = require "glnn.compile.costs"
local Instance = require "glnn.compile.instance"
local clock = require("glnn.core").clock
local description = require "glnn.device.description"
local jobs = require "glnn.base.jobs"
local launch = require "glnn.device.launch"
local sizes = require "glnn.sizes"

---@class glnn.Stepper
---@field costs glnn.Costs
---@field software boolean
---@field runs integer
---@field has_doubts? boolean # about the costs, so this play is timed
---@field journals glnn.Journal[] # of the writes in place that the run has begun
---@field keeps_journals boolean # in the present run
---@field instance glnn.Instance # the one being played
---@field values glnn.SizeValues # outside the loop being played
local Stepper = {}
Stepper.__index = Stepper

---A dispatch of unknown cost starts with this many groups, and each later piece is at most this many times larger.
local PROBE_GROUPS, GROWTH = 4, 4

---Timing has its cost, so on hardware one run in so many is timed: fewer where it makes the host wait for the device.
local RUNS_PER_TIMING, RUNS_PER_DRAINED_TIMING = 4, 32

---A piece whose time is known at once takes this share of what is left of a step, so that one whose estimate is bad
---still ends near the deadline. Only a remainder as small as the second share is taken whole.
local LARGEST_SHARE, UNDIVIDED_SHARE = 0.5, 1 / 8

---Less of a step than this is not worth a piece.
local LEAST_SHARE = 1 / 16

---@param context glnn.Context
---@return glnn.Stepper
function Stepper.new(context)
  local self = { costs = Costs.of(context), software = description.of(context).software, runs = 1, journals = {} }
  return setmetatable(self, Stepper)
end

---@return glnn.Allowance
local function allowance_now() return assert(jobs.current()).allowance end

---Waits for a step with room for more work.
---@return number seconds # of the device's, for the next piece; with none, a step still does the least that it can
function Stepper:await_room()
  local allowance = allowance_now()
  if allowance.budget == math.huge then return math.huge end
  local host_seconds, seconds = allowance.deadline - clock(), allowance.budget - allowance.queued
  if math.min(host_seconds, seconds) > LEAST_SHARE * allowance.budget then
    local largest = math.max(LARGEST_SHARE * host_seconds, UNDIVIDED_SHARE * allowance.budget)
    return self.costs.drains and math.min(seconds, host_seconds, largest) or seconds
  end
  if allowance.is_fresh then return 0 end
  jobs.end_step()
  self.costs:collect()
  return self:await_room()
end

---@return boolean # whether work whose cost is known is timed again in this run
function Stepper:retimes()
  local period = self.costs.drains and RUNS_PER_DRAINED_TIMING or RUNS_PER_TIMING
  return self.software or self.has_doubts or self.runs == 2 or self.runs % period == 0
end

---Ends any timing of the work that was just queued, and takes from the step what the device has yet to spend on it.
---@param timing? glnn.Timing|false
---@param seconds number
function Stepper:account(timing, seconds)
  if timing then self.costs:stop(timing) end
  local allowance, is_done = allowance_now(), timing and self.costs.drains
  allowance.is_fresh = false
  if not is_done and allowance.budget < math.huge then allowance.queued = allowance.queued + seconds end
end

---@param cost? glnn.Cost
---@param left integer
---@param seconds number
---@return integer # how many of the units that are left fit in that time
local function units_within(cost, left, seconds)
  if seconds == math.huge then return left end
  if not cost then return seconds > 0 and math.min(left, PROBE_GROUPS) or 0 end
  return math.floor(math.min(left, cost.units * GROWTH, seconds / cost.seconds))
end

---Queues units of work in pieces that fit the job's steps.
---@generic T
---@param key glnn.Step|glnn.Loop
---@param first integer # from 0
---@param limit integer
---@param queue fun(work: T, first: integer, count: integer, stepper: glnn.Stepper)
---@param work T
---@param guess? glnn.Cost # to go by until there is a timing
function Stepper:play_units(key, first, limit, queue, work, guess)
  while first < limit do
    local seconds, known = self:await_room(), self.costs:find(key)
    local cost = known or guess
    local count = math.max(units_within(cost, limit - first, seconds), allowance_now().is_fresh and 1 or 0)
    if count == 0 then
      jobs.end_step()
      self.costs:collect()
    else
      local is_unsure = not known or count > known.units or self:retimes()
      local timing = seconds < math.huge and is_unsure and self.costs:time_units(key, count, cost)
      queue(work, first, count, self)
      self:account(timing, cost and cost.seconds * count or 0)
    end
    first = first + count
  end
end

---What a work group would take on the slowest device of its class. It is for those that do not wait to find out.
---@param launched glnn.Launched
---@return glnn.Cost?
function Stepper:guess(launched)
  if self.costs.drains or self.costs:find(launched.step) or not launched.load then return nil end
  return { seconds = launched.load * description.BATCH_SECONDS, units = math.huge }
end

---The dispatches that go whole in some time, up to the next write that needs a journal.
---@param first integer
---@param limit integer
---@param seconds number
---@return integer last # before `first` if there are none
---@return number expected # seconds
function Stepper:longest_run(first, limit, seconds)
  local costs, launches, expected = self.costs, self.instance.launches, 0
  local journals = self.keeps_journals and self.instance.journals
  local host_seconds = math.max(allowance_now().deadline - clock(), 0)
  if costs.queueing > 0 then
    limit = math.min(limit, first + math.floor(math.min(host_seconds / costs.queueing, limit)))
  end
  for index = first, limit do
    local with_next = expected + costs:of_dispatch(launches[index])
    if with_next > seconds or journals and index > first and journals[index] then return index - 1, expected end
    expected = with_next
  end
  return limit, expected
end

---@param span glnn.Span
function Stepper:play_steps(span)
  local instance, first = self.instance, span.first
  while first <= span.last do
    local seconds, journal = self:await_room(), self.keeps_journals and instance.journals[first]
    if journal then
      journal.save.dispatch:run()
      self.journals[#self.journals + 1] = journal
    end
    local last, expected = self:longest_run(first, span.last, seconds)
    if last >= first then
      local is_timed = seconds < math.huge and self:retimes()
      local timing = is_timed and self.costs:time_span(span, instance.plan.steps, first, last, expected)
      instance.list:run(first, last)
      self:account(timing, expected)
    else
      local launched = instance.launches[first]
      self:play_units(launched.step, 0, launched.groups, launch.run_part, launched, self:guess(launched))
    end
    first = math.max(first, last) + 1
  end
end

local function queue_turns(span, first, count, self) self.instance:run_turns(span, first, count, self.values) end

---Turns are cut inside until they are known to be short enough to go whole.
---@param span glnn.Span
---@param values glnn.SizeValues
function Stepper:play_loop(span, values)
  local loop = assert(span.loop)
  local count = sizes.evaluate(loop.count, values)
  for turn = 0, count - 1 do
    local last, seconds = self:longest_run(span.first, span.last, LARGEST_SHARE * allowance_now().budget)
    if last == span.last and seconds < math.huge and Instance.is_innermost(span) then
      self.costs.known[loop] = self.costs:find(loop) or { seconds = math.max(seconds, 1e-9), units = 1 }
      self.values = values
      return self:play_units(loop, turn, count, queue_turns, span)
    end
    self:play_spans(span.spans, self.instance:seek(span, turn, values))
  end
end

---@param spans glnn.Span[]
---@param values glnn.SizeValues
function Stepper:play_spans(spans, values)
  for _, span in ipairs(spans) do
    if span.loop then
      self:play_loop(span, values)
    elseif span.textures then
      -- The game draws between steps, so a cut would tear the picture.
      if span.textures == "write" then self:await_room() end
      self.instance.list:run(span.first, span.last)
      self:account(nil, 0)
    else
      self:play_steps(span)
    end
  end
end

---@param instance glnn.Instance
---@param keeps_journals boolean # so that `undo` can take the run back
function Stepper:play(instance, keeps_journals)
  self.instance = instance
  self.keeps_journals = keeps_journals
  self.costs:collect()
  self.has_doubts = self.costs.is_surprised
  self.costs.is_surprised = false
  self:play_spans(instance.spans, instance.values)
end

---Plays an instance whose plan serves all sizes, so that what it cost before says nothing.
---@param instance glnn.Instance
function Stepper.play_afresh(instance)
  local self = Stepper.new(instance.plan.context)
  for _, step in ipairs(instance.plan.steps) do
    self.costs.known[step] = nil
  end
  self:play(instance, false)
end

---Puts back what an unfinished run has written in place.
function Stepper:undo()
  while #self.journals > 0 do
    table.remove(self.journals).restore.dispatch:run()
  end
end

function Stepper:finish()
  self.runs = self.runs + 1
  for index = #self.journals, 1, -1 do
    self.journals[index] = nil
  end
end

return Stepper
