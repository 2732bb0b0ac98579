-- Shares one budget for each frame among many jobs.
local check = require "glnn.base.check"
local clock = require("glnn.core").clock
local errors = require "glnn.base.errors"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"

---@class glnn.ScheduleOptions
---@field priority? number # 1 by default; higher goes first
---@field on_done? fun(...: any) # gets the job's results
---@field on_error? fun(message: any) # without it, the message goes to the standard error stream

---@class glnn.ScheduledJob: glnn.ScheduleOptions
---@field job glnn.Job
---@field waiting_since integer # by the scheduler's `events`: when it was added, or last had the start of a step

---Steps many jobs within one budget.
---@class glnn.Scheduler
---@field package entries glnn.ScheduledJob[]
---@field package events integer # counts the jobs that were added and the steps
---@field package steps integer
---@field package allowance glnn.Allowance
local Scheduler = {}
local metatable = { __name = "glnn.Scheduler", __index = Scheduler }

---One step in this many begins with the job that has waited longest, whatever its priority, so that none starves.
local FAIR_STEPS = 4

---A job would spend less than this share of a step on resuming, and do nothing with it.
local LEAST_SHARE = 1 / 16

---@param self any
local function check_scheduler(self)
  if getmetatable(self) ~= metatable then errors.raise("expected a scheduler; call its methods with a colon") end
end

---Takes a job, which it holds until that ends. A job that is cancelled leaves without a callback.
---@param job glnn.Job
---@param options? glnn.ScheduleOptions
---@return glnn.Job job
function Scheduler:add(job, options)
  check_scheduler(self)
  if not jobs.is(job) then
    errors.raise("add: expected a job, such as `start` or glnn.job gives, got %s", check.describe(job))
  end
  local entry = list.copy(check.options("add", options, { "priority", "on_done", "on_error" }))
  entry.priority = check.type("add: priority", entry.priority == nil and 1 or entry.priority, "number")
  if entry.priority ~= entry.priority then errors.raise("add: priority must be a number, got NaN") end
  for _, name in ipairs { "on_done", "on_error" } do
    if entry[name] ~= nil then check.callable("add: " .. name, entry[name]) end
  end
  if list.any(self.entries, function(other) return other.job == job end) then
    errors.raise("add: the scheduler already has this job")
  end
  self.events = self.events + 1
  entry.job = job
  entry.waiting_since = self.events
  table.insert(self.entries, entry)
  return job
end

local function has_waited_longer(a, b) return a.waiting_since < b.waiting_since end

local function is_more_urgent(a, b)
  if a.priority ~= b.priority then return a.priority > b.priority end
  return has_waited_longer(a, b)
end

---@param entry glnn.ScheduledJob
---@return boolean
local function is_running(entry) return entry.job.status == "running" end

---Tells of the jobs that have ended. Each leaves first, so an error in its callback loses no other's.
---@param self glnn.Scheduler
local function conclude(self)
  for _, entry in ipairs(list.slice(self.entries)) do
    local job = entry.job
    local index = not is_running(entry) and list.find(self.entries, entry)
    if index then table.remove(self.entries, index) end
    if index and job.status == "done" and entry.on_done then
      entry.on_done(job:result())
    elseif index and job.status == "failed" and entry.on_error then
      entry.on_error(jobs.problem(job))
    elseif index and job.status == "failed" then
      io.stderr:write("glnn: a scheduled job failed: ", tostring(jobs.problem(job)), "\n")
    end
  end
end

---@param entries glnn.ScheduledJob[]
---@param allowance glnn.Allowance
---@return boolean has_time_left
local function give_turns(entries, allowance)
  for _, entry in ipairs(entries) do
    jobs.resume(entry.job, allowance)
    allowance.is_leftover = true
    if allowance.deadline - clock() < LEAST_SHARE * allowance.budget then return false end
  end
  return true
end

---Does about this much work in all, and calls the callbacks of the jobs that end.
---@param seconds number
---@return boolean is_idle # nothing is left to do
function Scheduler:step(seconds)
  check_scheduler(self)
  local allowance = jobs.allow(self.allowance, check.seconds("step", seconds))
  local waiting = list.filter(self.entries, is_running)
  if waiting[1] then
    self.steps = self.steps + 1
    self.events = self.events + 1
    table.sort(waiting, self.steps % FAIR_STEPS == 0 and has_waited_longer or is_more_urgent)
    waiting[1].waiting_since = self.events
  end
  allowance.is_shared = #waiting > 1
  repeat
    allowance.has_news = false
  until not (give_turns(waiting, allowance) and allowance.has_news)
  conclude(self)
  return #self.entries == 0
end

---Cancels all of its jobs.
function Scheduler:cancel()
  check_scheduler(self)
  for _, entry in ipairs(list.filter(self.entries, is_running)) do
    entry.job:cancel()
  end
end

function metatable.__tostring(self) return ("glnn.Scheduler (%d jobs)"):format(#self.entries) end

---Makes a scheduler, which shares each frame's time among loading and running jobs alike.
---@return glnn.Scheduler
local function scheduler() return setmetatable({ entries = {}, events = 0, steps = 0, allowance = {} }, metatable) end

return scheduler
