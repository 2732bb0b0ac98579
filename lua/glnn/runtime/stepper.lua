-- Spreads a run over many calls, each of about a given time. It learns what a work group of each dispatch costs by
-- timing it, and cuts a dispatch wherever the time runs out.
local clock = require("glnn.core").clock
local launch = require "glnn.device.launch"

---@class glnn.Pace
---@field seconds number # for each work group
---@field groups integer # the most that were timed together

---@class glnn.Stepper
---@field execution glnn.Execution
---@field software boolean
---@field paces table<glnn.Step, glnn.Pace>
---@field runs integer
---@field running boolean
---@field instance? glnn.Instance # the one being played
---@field index integer # of its next step
---@field first integer # that step's next group, from 0
local Stepper = {}
Stepper.__index = Stepper

---A dispatch of unknown cost starts with this many groups, and each later piece is at most this many times larger.
local PROBE_GROUPS, GROWTH = 4, 4

---Timing makes the CPU wait for the GPU, so on hardware most runs go by what an earlier one measured.
local RUNS_PER_TIMING = 32

---@param execution glnn.Execution
---@return glnn.Stepper
function Stepper.new(execution)
  local fields = { execution = execution, paces = setmetatable({}, { __mode = "k" }), runs = 0, running = false }
  fields.software, fields.index, fields.first = execution.engine.context:info().software, 1, 0
  return setmetatable(fields, Stepper)
end

function Stepper:start()
  self.execution:start(true)
  self.running, self.instance, self.runs = true, nil, self.runs + 1
end

---How many of the groups that are left fit in the time.
---@param pace? glnn.Pace
---@param left integer
---@param seconds number
---@return integer
local function affordable(pace, left, seconds)
  if seconds == math.huge then return left end
  if not pace then return math.min(left, PROBE_GROUPS) end
  return math.floor(math.min(left, pace.groups * GROWTH, seconds / pace.seconds))
end

---Queues the next groups of the current step.
---@param count integer
function Stepper:queue(count)
  local instance = assert(self.instance)
  local step, dispatch = instance.plan.steps[self.index], instance.dispatches[self.index]
  local total = step.groups and 1 or launch.group_count(step)
  if count < total then launch.aim(dispatch, step, self.first, count) end
  dispatch:run()
  if count < total then launch.aim(dispatch, step, 0, total) end
  self.first = self.first + count
  if self.first == total then
    self.index, self.first = self.index + 1, 0
  end
end

---The same, but waits for them, and learns their cost. A small piece is mostly overhead, so it counts for little.
---@param step glnn.Step
---@param count integer
function Stepper:measure(step, count)
  local context = self.execution.engine.context
  context:finish()
  local started = clock()
  self:queue(count)
  context:finish()
  local pace = self.paces[step] or { seconds = 0, groups = 0 }
  local seconds, weight = math.max(clock() - started, 1e-9) / count, count / (count + pace.groups)
  pace.seconds = count > pace.groups and seconds or pace.seconds + weight * (seconds - pace.seconds)
  pace.groups, self.paces[step] = math.max(pace.groups, count), pace
end

---Plays a piece of the current step.
---@param step glnn.Step
---@param seconds number # that are left
---@param least integer # groups
---@return number? queued # the time that the device has yet to spend on it; nil if none of it fits
function Stepper:play(step, seconds, least)
  local pace, total = self.paces[step], step.groups and 1 or launch.group_count(step)
  local count = math.max(affordable(pace, total - self.first, seconds), least)
  if count == 0 then return nil end
  local unsure = not pace or count > pace.groups or self.software or self.runs % RUNS_PER_TIMING == 0
  if unsure and seconds < math.huge then
    self:measure(step, count)
    return 0
  end
  self:queue(count)
  return pace and pace.seconds * count or 0
end

---Does about this many seconds of the run, and always some of it.
---@param seconds number
---@return boolean done
function Stepper:advance(seconds)
  local deadline, least = clock() + seconds, 1
  while true do
    local step = self.instance and self.instance.plan.steps[self.index]
    if not step and not self.execution.position then
      self.running = false
      self.execution:finish()
      return true
    end
    local left = deadline - clock()
    if least == 0 and left <= seconds / 16 and seconds < math.huge then return false end
    if step then
      -- No piece takes the whole budget, so that the next can make up for a wrong estimate.
      local queued = self:play(step, math.min(left, 0.6 * seconds), least)
      if not queued then return false end
      deadline, least = deadline - queued, 0
    else
      self.instance, self.index, self.first = assert(self.execution:advance()).instance, 1, 0
      least = self.instance and least or 0
    end
  end
end

return Stepper
