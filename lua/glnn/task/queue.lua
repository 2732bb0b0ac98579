-- Jobs that take turns at something that serves one at a time. A job that waits gives its steps to the one whose turn
-- it is, so none depends on anyone stepping another.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local jobs = require "glnn.base.jobs"

local queue = {}

---Jobs that run one at a time, in the order of their first steps.
---@class glnn.Queue
---@field package members table<glnn.Job, integer> # each one's place; weak, since dropping a job abandons it
---@field package arrivals integer
local Queue = {}
local metatable = { __name = "glnn.Queue", __index = Queue }

local NOT_ARRIVED = math.huge

---Makes an empty queue.
---@return glnn.Queue
function queue.new() return setmetatable({ members = setmetatable({}, { __mode = "k" }), arrivals = 0 }, metatable) end

---@param self glnn.Queue
---@return glnn.Job
local function first_in_line(self)
  local first, first_place = nil, NOT_ARRIVED
  for job, place in pairs(self.members) do
    if job.status ~= "running" then
      self.members[job] = nil
    elseif place < first_place then
      first = job
      first_place = place
    end
  end
  return assert(first)
end

---@param job glnn.Job # that another would wait for
local function refuse_caller(job)
  if jobs.is_active(job) then errors.raise("a task cannot be used from one of its own callbacks") end
end

---Works on the jobs ahead of this one, for as long as the step lasts.
---@param self glnn.Queue
---@param job glnn.Job
---@return boolean is_next
local function help_those_ahead(self, job)
  local first = first_in_line(self)
  while first ~= job do
    refuse_caller(first)
    jobs.resume(first, job.allowance)
    if first.status == "running" or jobs.time_left() == 0 then return false end
    first = first_in_line(self)
  end
  return true
end

---Makes a job of a call, which waits its turn.
---@param body function
---@param ... any # its arguments
---@return glnn.Job
function Queue:start(body, ...)
  check.callable("start", body)
  local job = jobs.new(function(...)
    local own = assert(jobs.current())
    self.arrivals = self.arrivals + 1
    self.members[own] = self.arrivals
    while not help_those_ahead(self, own) do
      jobs.end_step()
    end
    return body(...)
  end, ...)
  self.members[job] = NOT_ARRIVED
  return job
end

---Raises an error if it is called from one of its jobs, which could never wait for another; not public.
function Queue:check_can_wait()
  for job in pairs(self.members) do
    refuse_caller(job)
  end
end

---Tells whether all of its jobs have ended.
---@return boolean
function Queue:is_empty()
  for job in pairs(self.members) do
    if job.status == "running" then return false end
  end
  return true
end

---Cancels each of its jobs that has not ended.
function Queue:cancel()
  for job in pairs(self.members) do
    job:cancel()
  end
end

return queue
