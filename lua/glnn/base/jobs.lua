-- Work that is spread over frames. A job runs a function in a coroutine, which yields when a step's time is spent.
-- The same function blocks when it is called outside a job, so nothing is written twice.
local check = require "glnn.base.check"
local clock = require("glnn.core").clock
local collector = require "glnn.base.collector"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"

local jobs = {}

---The time of one step. A job shares it with the jobs that it waits for, and a scheduler with all of its own.
---@class glnn.Allowance
---@field deadline number # for the host
---@field budget number # the step's seconds; the device works beside the host, so it has as many again
---@field queued number # the seconds of work that the device was given in this step, and has not been waited for
---@field is_fresh boolean # the device has been given nothing in this step
---@field is_leftover boolean # another job has had the start of the step
---@field is_shared? boolean # a scheduler has several jobs for it
---@field has_news? boolean # a job that gave up the step may be able to go on

---Work in progress, which is done a step at a time.
---@class glnn.Job
---@field progress number # from 0 to 1
---@field status "running"|"done"|"failed"|"cancelled"
---@field package thread? thread # nil once it is cancelled
---@field allowance glnn.Allowance # not public; of the current step
---@field turns integer # not public; how often it has been resumed
---@field package own_allowance glnn.Allowance # used again for each step, so that stepping makes no garbage
---@field package partial? fun(): ...: any # gives its results if it is cancelled
---@field package is_rehearsal? boolean
---@field package results? table
---@field package problem? any
---@field package held glnn.Cancellable[] # what it is in the middle of, outermost first
---@field package span number[] # the share of `progress` that a report goes to
local Job = {}
local metatable = { __name = "glnn.Job", __index = Job }

---@alias glnn.Cancellable { cancel: fun(self: any) }

---A runner, a job, or anything else with these methods.
---@alias glnn.Steppable { cancel: fun(self: any), step: fun(self: any, seconds: number): boolean }

---With this share of a step left, a new step would hardly have more room.
local MOST_ROOM = 0.85

---An idle device takes about this long to hand over a result, and a job sleeps for that rather than lose a frame.
local COPYING_SECONDS = 0.0005

---@type glnn.Job?
local stepping

---Whether that job, or one that waits for it, is a rehearsal.
local is_rehearsing = false

local can_yield = coroutine.isyieldable -- luacheck: ignore 143

---The job whose function is running now, if any. Under a C function, such as `require`, it cannot pause, so the work
---there blocks as it would outside a job.
---@return glnn.Job?
local function current()
  local is_running = stepping and stepping.thread == coroutine.running()
  return is_running and can_yield() and stepping or nil
end
jobs.current = current

local function pack(...) return { count = select("#", ...), ... } end

---Makes a job of a call. Loading and running a task inside it pause whenever a step's time is spent.
---@param body function|table # or anything callable; it first runs in the first step
---@param ... any # its arguments
---@return glnn.Job
function jobs.new(body, ...)
  check.callable("job", body)
  local arguments = pack(...)
  local job = { progress = 0, status = "running", span = { 0, 1 }, held = {}, own_allowance = {}, turns = 0 }
  job.thread = coroutine.create(function() return pack(body(list.unpack(arguments, 1, arguments.count))) end)
  return setmetatable(job, metatable)
end

---Makes a job of a call whose result nobody wants, but only what it compiles. Its plans are made for far larger sizes
---than its own, and it leaves models' states and seeds alone.
---@param body function
---@return glnn.Job
function jobs.rehearsal(body)
  local job = jobs.new(body)
  job.is_rehearsal = true
  return job
end

---@return boolean
function jobs.is_rehearsing() return is_rehearsing end

---@param value any
---@return boolean
function jobs.is(value) return getmetatable(value) == metatable end

---Begins a step.
---@param allowance table # is filled in
---@param seconds number
---@return glnn.Allowance
function jobs.allow(allowance, seconds)
  allowance.deadline = clock() + seconds
  allowance.budget = seconds
  allowance.queued = 0
  allowance.is_fresh = true
  allowance.is_leftover = false
  return allowance
end

---Whether the job's function has led, through any calls, to the code that is asking.
---@param job glnn.Job
---@return boolean
function jobs.is_active(job) return job.status == "running" and coroutine.status(job.thread) ~= "suspended" end

---Lets a job work within an allowance, unless it has ended. An error of the work stays in the job.
---@param job glnn.Job
---@param allowance glnn.Allowance
function jobs.resume(job, allowance)
  if job.status ~= "running" then return end
  if jobs.is_active(job) then errors.raise("step: a job cannot step itself") end
  local outer, was_rehearsing = stepping, is_rehearsing
  if not outer then collector.begin_turn(allowance.budget, allowance.is_leftover) end
  stepping = job
  is_rehearsing = was_rehearsing or job.is_rehearsal == true
  job.allowance = allowance
  job.turns = job.turns + 1
  local succeeded, outcome = coroutine.resume(job.thread)
  if not outer then collector.end_turn() end
  stepping = outer
  is_rehearsing = was_rehearsing
  if job.status == "cancelled" then
    job.thread = nil
  elseif not succeeded then
    job.status = "failed"
    job.problem = outcome
  elseif coroutine.status(job.thread) == "dead" then
    job.status = "done"
    job.progress = 1
    job.results = outcome
  end
end

---@param job glnn.Job
---@return any # what a failed job raised
function jobs.problem(job) return job.problem end

---@param value any
local function check_job(value)
  if not jobs.is(value) then errors.raise("expected a job; call its methods with a colon") end
end

---Does about this much of the work, and always some. An error in the work is raised here, and by every later step.
---@param seconds number
---@return boolean ended # it is done, or was cancelled
function Job:step(seconds)
  check_job(self)
  jobs.resume(self, jobs.allow(self.own_allowance, check.seconds("step", seconds)))
  if self.status == "failed" then errors.relay(self.problem) end
  return self.status ~= "running"
end

---Gives what the work returned, and does the rest of it first, within the steps of any job that asks. A cancelled
---job raises an error, but for a reply, which gives its text so far.
---@return any ...
function Job:result()
  check_job(self)
  jobs.finish(self)
  if not self.results then errors.raise("the job was cancelled") end
  return list.unpack(self.results, 1, self.results.count)
end

---The same, but in a coroutine that is no job it yields after each step.
---@param seconds? number # for each of those steps; 0.004 by default
---@return any ...
function Job:await(seconds)
  local thread, is_main = coroutine.running()
  if thread and not is_main and not current() then
    while not self:step(seconds or 0.004) do
      coroutine.yield()
    end
  end
  return self:result()
end

---Abandons the work, unless it has ended.
function Job:cancel()
  check_job(self)
  if self.status ~= "running" then return end
  if not jobs.is_active(self) then self.thread = nil end -- so that what it was making can be collected
  self.status = "cancelled"
  while self.held[1] do
    table.remove(self.held):cancel()
  end
  self.results = self.partial and pack(self.partial())
end

---Has a function called when a job is cancelled. What that returns is then the job's result.
---@param job glnn.Job
---@param partial fun(): ...: any
function jobs.on_cancel(job, partial) job.partial = partial end

function metatable.__tostring(self) return ("glnn.Job (%s, %.0f%%)"):format(self.status, 100 * self.progress) end

---Whether the caller is a job's function, and so may pause.
---@return boolean
function jobs.inside() return current() ~= nil end

---The seconds that are left of this step: infinite outside a job.
---@return number
function jobs.time_left()
  local job = current()
  if not job then return math.huge end
  return job.status == "running" and math.max(job.allowance.deadline - clock(), 0) or 0
end

---Whether the caller's time is limited: it is in a job, and that is not being run to its end.
---@return boolean
function jobs.has_budget() return jobs.time_left() < math.huge end

---Ends the step if its time is spent.
function jobs.checkpoint()
  if jobs.time_left() == 0 then coroutine.yield() end
end

---@param job glnn.Job
---@param seconds number
---@return boolean
local function has_room(job, seconds) return jobs.time_left() > math.min(seconds, MOST_ROOM * job.allowance.budget) end

---Ends the step unless about this much of it is left, ahead of work that cannot be cut. A step always does some work.
---@param seconds number
function jobs.make_room(seconds)
  local job = current()
  if not job or has_room(job, seconds) then return end
  repeat
    coroutine.yield()
  until not job.allowance.is_leftover or has_room(job, seconds)
end

---Ends the step now, for work that waits on something else.
function jobs.end_step()
  if current() then coroutine.yield() end
end

---Whether the caller's job is one of several that a scheduler steps.
---@return boolean
function jobs.has_company()
  local job = current()
  return job ~= nil and job.allowance.is_shared == true
end

---Whether a job is in progress, and had its latest turn from whatever steps the caller's.
---@param other glnn.Job
---@return boolean
function jobs.shares_steps(other)
  local job = current()
  return job ~= nil and other.status == "running" and other.allowance == job.allowance
end

---Has a scheduler give each of its jobs another turn in this step, if there is time: what they wait for has come.
function jobs.wake_others()
  local job = current()
  if job then job.allowance.has_news = true end
end

---Tells the job how much of the work, or of the present part of it, is done.
---@param share number # from 0 to 1
function jobs.report(share)
  local job = current()
  if job then job.progress = math.max(job.progress, job.span[1] + share * (job.span[2] - job.span[1])) end
end

---Calls a function as the part of the work from one share to another, within which its own reports then lie.
---@param from number
---@param to number
---@param body function
---@param ... any
---@return any ...
function jobs.part(from, to, body, ...)
  local job = current()
  if not job then return body(...) end
  local whole = job.span
  local length = whole[2] - whole[1]
  job.span = { whole[1] + from * length, whole[1] + to * length }
  local results = pack(body(...))
  jobs.report(1)
  job.span = whole
  return list.unpack(results, 1, results.count)
end

---Until `jobs.release`, cancelling the present job also cancels this.
---@param work glnn.Cancellable|glnn.Execution|glnn.Runner|glnn.Job
function jobs.hold(work)
  local job = current()
  if job then table.insert(job.held, work) end
end

---@param work any
function jobs.release(work)
  local job = current()
  local index = job and list.find(job.held, work)
  if job and index then table.remove(job.held, index) end
end

---Gives a job, or anything else that has steps, what is left of this job's step.
---@param part any
---@return boolean ended
function jobs.share_step(part)
  local job = current()
  if not (job and jobs.is(part)) then return part:step(jobs.time_left()) end
  jobs.resume(part, job.allowance)
  if part.status == "failed" then errors.relay(part.problem) end
  jobs.report(part.progress)
  return part.status ~= "running"
end

---Steps a runner, or another job, to its end, within this job's steps. Cancelling this job cancels it too.
---@param part glnn.Runner|glnn.Job|glnn.Steppable
function jobs.finish(part)
  jobs.hold(part)
  jobs.checkpoint()
  while not jobs.share_step(part) do
    jobs.end_step()
  end
  jobs.release(part)
end

---Gives a read-back's result. A job gives up its steps until the device has it.
---@param readback glnn.Readback
---@param form? "table"|"bytes"
---@return any
function jobs.await_readback(readback, form)
  local job = current()
  if job and jobs.has_budget() then
    local is_device_idle = job.allowance.queued == 0
    local is_ready = readback:ready(is_device_idle and math.min(jobs.time_left(), COPYING_SECONDS) or nil)
    while not is_ready do
      jobs.end_step()
      is_ready = not jobs.has_budget() or readback:ready()
    end
  end
  return readback:result(form)
end

---Reads a tensor back as nested lists. A job pauses, rather than waits, until the device has it.
---@param tensor glnn.Tensor
---@return any
function jobs.read(tensor)
  if not jobs.has_budget() then return tensor:totable() end
  return jobs.await_readback(tensor:read_async())
end

return jobs
