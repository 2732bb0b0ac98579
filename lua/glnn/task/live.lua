-- Jobs that are fed while they run, and end after `finish`. Such a job may idle for long, so it holds no place in its
-- task's queue: only each piece of its work does.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local jobs = require "glnn.base.jobs"
local task = require "glnn.task"

local live = {}

---@class glnn.LiveJob: glnn.Job
---@field is_finished boolean # it takes no more input

---@param what string # its name in errors
---@param job any
function live.check(what, job)
  if not jobs.is(job) then errors.raise("expected a %s; call its methods with a colon", what) end
end

---Whether a job wants this input. One that was cancelled ignores it, since what feeds it may not know yet.
---@param what string
---@param job glnn.LiveJob
---@return boolean
function live.accepts(what, job)
  live.check(what, job)
  if job.status == "cancelled" then return false end
  if job.status == "failed" then errors.relay(jobs.problem(job)) end
  if job.is_finished then errors.raise("push: the %s has been finished", what) end
  return true
end

---@param what string
---@param options table
---@param names string[] # of the options that are callbacks
function live.check_callbacks(what, options, names)
  for _, name in ipairs(names) do
    if options[name] ~= nil then check.callable(("%s: %s"):format(what, name), options[name]) end
  end
end

---@param what string
---@param object any
---@param methods string[] # that it must have
function live.check_methods(what, object, methods)
  for _, name in ipairs(methods) do
    if type(object) ~= "table" or type(object[name]) ~= "function" then
      errors.raise("%s needs the methods %s, got %s", what, table.concat(methods, ", "), check.describe(object))
    end
  end
end

---Makes a job that is cancelled when its task is closed.
---@param owner glnn.Task
---@param what string
---@param methods table<string, function>
---@param body fun(job: any): any
---@param stop fun(job: any): any # silences its device if it fails or is cancelled, and gives its result so far
---@return any
function live.start(owner, what, methods, body, stop)
  local job ---@type any
  local function work()
    local succeeded, outcome = pcall(body, job)
    if succeeded then return outcome end
    pcall(stop, job) -- the device may be what failed, and the first error tells why
    errors.rethrow(outcome)
  end
  job = task.watch(owner, jobs.new(work)) --[[@as table]]
  jobs.on_cancel(job, function() return stop(job) end)
  job.is_finished = false
  for name, method in pairs(methods) do
    job[name] = method
  end
  local result = job.result
  ---@param self table
  function job.result(self)
    live.check(what, self)
    local would_hang = self.status == "running" and not self.is_finished and not jobs.has_budget()
    if would_hang then errors.raise("the %s has no result before `finish` is called", what) end
    return result(self)
  end
  return job
end

return live
