-- Work that is spread over frames. A job runs a function in a coroutine, which yields when a step's time is spent.
-- The same function blocks when it is called outside a job, so nothing is written twice.
local check = require "glnn.base.check"
local clock = require("glnn.core").clock
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"

local jobs = {}

---Work in progress, which is done a step at a time.
---@class glnn.Job
---@field progress number # from 0 to 1
---@field status "running"|"done"|"failed"|"cancelled"
---@field package thread thread
---@field deadline number # not public; of the current step
---@field budget number # not public; that step's seconds
---@field is_fresh boolean # not public; the device has been given nothing in that step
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

---@type glnn.Job?
local stepping

---The job that is working with each object.
---@type table<table, glnn.Job>
local users = setmetatable({}, { __mode = "kv" })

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
  local job = { progress = 0, status = "running", deadline = 0, budget = 0, is_fresh = true, span = { 0, 1 } }
  job.held = {}
  job.thread = coroutine.create(function() job.results = pack(body(list.unpack(arguments, 1, arguments.count))) end)
  return setmetatable(job, metatable)
end

---@param job glnn.Job
---@param seconds number
local function resume(job, seconds)
  if coroutine.status(job.thread) ~= "suspended" then errors.raise("step: a job cannot step itself") end
  local outer = stepping
  stepping = job
  job.deadline = clock() + seconds
  job.budget = seconds
  job.is_fresh = true
  local succeeded, problem = coroutine.resume(job.thread)
  stepping = outer
  if not succeeded then
    job.status = "failed"
    job.problem = problem
  elseif job.results and job.status == "running" then
    job.status = "done"
    job.progress = 1
  end
end

---Does about this much of the work, and always some. An error in the work is raised here, and by every later step.
---@param seconds number
---@return boolean done
function Job:step(seconds)
  check.seconds("step", seconds)
  if self.status == "running" then resume(self, seconds) end
  if self.status == "failed" then errors.relay(self.problem) end
  if self.status == "cancelled" then errors.raise("the job was cancelled") end
  return self.status == "done"
end

---Gives what the work returned, and does the rest of it first if need be.
---@return any ...
function Job:result()
  repeat
  until self:step(math.huge)
  return list.unpack(self.results, 1, self.results.count)
end

---The same, but in another job it shares that job's time, and in any other coroutine it yields after each step.
---@param seconds? number # for each of those steps; 0.004 by default
---@return any ...
function Job:await(seconds)
  local thread, is_main = coroutine.running()
  if current() then
    jobs.finish(self)
  elseif thread and not is_main then
    while not self:step(seconds or 0.004) do
      coroutine.yield()
    end
  end
  return self:result()
end

---Abandons the work, unless it has ended.
function Job:cancel()
  if self.status ~= "running" then return end
  self.status = "cancelled"
  while self.held[1] do
    table.remove(self.held):cancel()
  end
end

function metatable.__tostring(self) return ("glnn.Job (%s, %.0f%%)"):format(self.status, 100 * self.progress) end

---Whether the caller is a job's function, and so may pause.
---@return boolean
function jobs.inside() return current() ~= nil end

---The seconds that are left of this step: infinite outside a job.
---@return number
function jobs.time_left()
  local job = current()
  return job and math.max(job.deadline - clock(), 0) or math.huge
end

---Whether the caller's time is limited: it is in a job, and that is not being run to its end.
---@return boolean
function jobs.has_budget() return jobs.time_left() < math.huge end

---Ends the step if its time is spent.
function jobs.checkpoint()
  if jobs.time_left() == 0 then coroutine.yield() end
end

---Ends the step unless about this much of it is left, ahead of work that cannot be cut. A step always does some work.
---@param seconds number
function jobs.make_room(seconds)
  local job = current()
  if job and jobs.time_left() <= math.min(seconds, MOST_ROOM * job.budget) then coroutine.yield() end
end

---Ends the step now, for work that waits on something else.
function jobs.end_step()
  if current() then coroutine.yield() end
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

---Steps a runner, or another job, to its end, within this job's steps. Cancelling this job cancels it too.
---@param part glnn.Runner|glnn.Job|glnn.Steppable
function jobs.finish(part)
  local job = current()
  jobs.checkpoint()
  jobs.hold(part)
  while not part:step(jobs.time_left()) do
    if getmetatable(part) == metatable then
      jobs.report((part --[[@as glnn.Job]]).progress)
    end
    if job then coroutine.yield() end
  end
  jobs.release(part)
end

---Reads a tensor back as nested lists. A job pauses, rather than waits, until the device has it.
---@param tensor glnn.Tensor
---@return any
function jobs.read(tensor)
  if not jobs.has_budget() then return tensor:totable() end
  local readback = tensor:read_async()
  while not readback:ready() do
    jobs.checkpoint()
  end
  return readback:result()
end

---Calls `body(object, ...)` for an object that does one thing at a time: a job that is still using it is cancelled.
---@param object table
---@param body function
---@param ... any
---@return any ...
function jobs.exclusively(object, body, ...)
  local job, previous = current(), users[object]
  if previous and previous ~= job then previous:cancel() end
  users[object] = job
  local results = pack(body(object, ...))
  users[object] = nil
  return list.unpack(results, 1, results.count)
end

return jobs
