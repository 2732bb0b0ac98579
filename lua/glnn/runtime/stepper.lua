-- Plays an instance within the steps of a job. It learns what a work group of each dispatch, and a turn of each loop,
-- costs by timing it, and cuts them wherever the time runs out.
local Instance = require "glnn.compile.instance"
local Stopwatch = require "glnn.device.stopwatch"
local clock = require("glnn.core").clock
local description = require "glnn.device.description"
local jobs = require "glnn.base.jobs"
local launch = require "glnn.device.launch"
local sizes = require "glnn.sizes"

---@class glnn.Pace
---@field seconds number # for each unit: a work group, or a turn
---@field units integer # the most that were timed together

---@class glnn.Stepper
---@field context glnn.Context
---@field software boolean
---@field drains boolean # for each timing; otherwise it reads one when it next comes to the same work
---@field timings table<glnn.Step|glnn.Loop, { stopwatch: glnn.Stopwatch, units: integer }> # of 0 units once read
---@field paces table<glnn.Step|glnn.Loop, glnn.Pace>
---@field runs integer
---@field journals glnn.Journal[] # of the writes in place that the run has begun
---@field instance glnn.Instance # the one being played
---@field values glnn.SizeValues # outside the loop being played
local Stepper = {}
Stepper.__index = Stepper

---A dispatch of unknown cost starts with this many groups, and each later piece is at most this many times larger.
local PROBE_GROUPS, GROWTH = 4, 4

---Timing has its cost, and may make the CPU wait for the GPU, so on hardware most runs go by an earlier one.
local RUNS_PER_TIMING = 32

---No piece takes more of a step than this, so that the next can make up for a wrong estimate.
local LARGEST_SHARE = 0.6

---@param context glnn.Context
---@return glnn.Stepper
function Stepper.new(context)
  local self = { context = context, software = description.of(context).software, runs = 1, journals = {} }
  self.drains = Stopwatch.drains_on(context)
  self.timings = setmetatable({}, { __mode = "k" })
  self.paces = setmetatable({}, { __mode = "k" })
  return setmetatable(self, Stepper)
end

---How many of the units that are left fit in the job's step. A step always does some.
---@param pace? glnn.Pace
---@param left integer
---@param job glnn.Job
---@return integer
local function affordable(pace, left, job)
  if job.allowance.budget == math.huge then return left end
  local seconds, least = job.allowance.deadline - clock(), job.allowance.is_fresh and 1 or 0
  if seconds <= job.allowance.budget / 16 then return least end
  if not pace then return math.min(left, PROBE_GROUPS) end
  seconds = math.min(seconds, LARGEST_SHARE * job.allowance.budget)
  return math.max(math.floor(math.min(left, pace.units * GROWTH, seconds / pace.seconds)), least)
end

---Takes from the step the time that the device has yet to spend on some queued units.
---@param job glnn.Job
---@param pace? glnn.Pace
---@param count integer
local function spend(job, pace, count)
  job.allowance.deadline = job.allowance.deadline - (pace and pace.seconds * count or 0)
end

---Takes in a timing, if its work is done. A small piece is mostly overhead, so it counts for little.
---@param key glnn.Step|glnn.Loop
function Stepper:learn(key)
  local timing = self.timings[key]
  local count = timing.units
  local elapsed = count > 0 and timing.stopwatch:read()
  if not elapsed then return end
  timing.units = 0
  local pace = self.paces[key] or { seconds = 0, units = 0 }
  local seconds, weight = math.max(elapsed, 1e-9) / count, count / (count + pace.units)
  pace.seconds = count > pace.units and seconds or pace.seconds + weight * (seconds - pace.seconds)
  pace.units = math.max(pace.units, count)
  self.paces[key] = pace
end

---@param pace? glnn.Pace
---@param count integer
---@return boolean # whether so many units should be timed
function Stepper:is_unsure(pace, count)
  return not pace or count > pace.units or self.software or self.runs % RUNS_PER_TIMING == 0
end

---Queues units of work in pieces that fit the job's steps.
---@generic T
---@param key glnn.Step|glnn.Loop
---@param first integer # from 0
---@param limit integer
---@param queue fun(work: T, first: integer, count: integer, stepper: glnn.Stepper)
---@param work T
---@param guess? glnn.Pace # to go by until there is a timing
function Stepper:spread(key, first, limit, queue, work, guess)
  local job = assert(jobs.current())
  local timing = self.timings[key] or { stopwatch = Stopwatch.new(self.context), units = 0 }
  self.timings[key] = timing
  while first < limit do
    self:learn(key)
    local known = self.paces[key]
    local pace = known or guess
    local count = affordable(pace, limit - first, job)
    local is_unsure = self:is_unsure(known, count)
    if count == 0 then
      jobs.end_step()
    elseif is_unsure and job.allowance.budget < math.huge and timing.units == 0 then
      timing.stopwatch:start()
      queue(work, first, count, self)
      timing.stopwatch:stop()
      timing.units = count
      if self.drains then
        self:learn(key)
      else
        spend(job, pace, count)
      end
    else
      queue(work, first, count, self)
      spend(job, pace, count)
    end
    first = first + count
    job.allowance.is_fresh = job.allowance.is_fresh and count == 0
  end
end

---What a work group would take on the slowest device of its class. It is for those that do not wait to find out.
---@param launched glnn.Launched
---@return glnn.Pace?
function Stepper:guess(launched)
  if self.drains or self.paces[launched.step] or not launched.load then return nil end
  return { seconds = launched.load * description.BATCH_SECONDS, units = math.huge }
end

---Takes the time for a whole dispatch from the job's step, if it fits and needs no timing.
---@param launched glnn.Launched
---@return boolean taken
function Stepper:take_whole(launched)
  local job, groups = assert(jobs.current()), launch.group_count(launched)
  local pace = self.paces[launched.step]
  local is_sure = job.allowance.budget == math.huge or not self:is_unsure(pace, groups)
  if not is_sure or affordable(pace, groups, job) < groups then return false end
  spend(job, pace, groups)
  job.allowance.is_fresh = false
  return true
end

---The dispatches that go whole are queued together, in one call.
---@param span glnn.Span
function Stepper:play_steps(span)
  local instance, first_taken = self.instance, span.first
  for index = span.first, span.last do
    local launched, journal = instance.launches[index], instance.journals[index]
    if journal or not self:take_whole(launched) then
      if first_taken < index then instance.list:run(first_taken, index - 1) end
      first_taken = index + 1
      if journal then
        journal.save.dispatch:run()
        self.journals[#self.journals + 1] = journal
      end
      self:spread(launched.step, 0, launch.group_count(launched), launch.run_part, launched, self:guess(launched))
    end
  end
  if first_taken <= span.last then instance.list:run(first_taken, span.last) end
end

---@param span glnn.Span
---@return number # at most; each dispatch was timed alone
function Stepper:turn_seconds(span)
  local seconds = 0
  for index = span.first, span.last do
    local launched = self.instance.launches[index]
    local pace = self.paces[launched.step]
    seconds = seconds + (pace and pace.seconds * launch.group_count(launched) or math.huge)
  end
  return seconds
end

local function queue_turns(span, first, count, self) self.instance:run_turns(span, first, count, self.values) end

---Turns are cut inside until they are known to be short enough to go whole.
---@param span glnn.Span
---@param values glnn.SizeValues
function Stepper:play_loop(span, values)
  local loop = assert(span.loop)
  local count = sizes.evaluate(loop.count, values)
  for turn = 0, count - 1 do
    local seconds = Instance.is_innermost(span) and self:turn_seconds(span) or math.huge
    if seconds < LARGEST_SHARE * assert(jobs.current()).allowance.budget then
      self.paces[loop] = self.paces[loop] or { seconds = seconds, units = 1 }
      self.values = values
      return self:spread(loop, turn, count, queue_turns, span)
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
    else
      self:play_steps(span)
    end
  end
end

---@param instance glnn.Instance
function Stepper:play(instance)
  self.instance = instance
  self:play_spans(instance.spans, instance.values)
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
