-- Times the device's work. Timestamps make nobody wait; without them, the device is drained before and after.
local clock = require("glnn.core").clock
local description = require "glnn.device.description"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"

---@class glnn.Stopwatch
---@field context glnn.Context
---@field drains boolean
---@field started? number|glnn.Timestamp
---@field stopped? glnn.Timestamp
---@field seconds? number # of the latest timing, once known
local Stopwatch = {}
Stopwatch.__index = Stopwatch

---A software device shares the CPU with its caller, so there is nothing to gain by not waiting for it.
---@param context glnn.Context
---@return boolean
function Stopwatch.drains_on(context)
  local device = description.of(context)
  return device.software or not device.capabilities.timers
end

---@param context glnn.Context
---@param drains? boolean # even where there are timestamps
---@return glnn.Stopwatch
function Stopwatch.new(context, drains)
  local self = { context = context, drains = drains or Stopwatch.drains_on(context) }
  return setmetatable(self, Stopwatch)
end

function Stopwatch:start()
  if self.drains then self.context:finish() end
  self.started = self.drains and clock() or self.context:timestamp()
  self.seconds = nil
end

---Ends the timing after the work queued so far.
function Stopwatch:stop()
  if self.drains then
    self.context:finish()
    self.seconds = clock() - self.started
  else
    self.stopped = self.context:timestamp()
  end
end

---@param wait? boolean
---@return number? seconds # nil while the device is still at work, unless it was to wait; 0 if its timestamps are void
function Stopwatch:read(wait)
  if self.seconds then return self.seconds end
  local started = self.started --[[@as glnn.Timestamp]]
  self.seconds = self.stopped:since(started, wait)
  if self.seconds then
    started:close()
    self.stopped:close()
  end
  return self.seconds
end

---Waits for the time. A job with a budget gives up its steps meanwhile.
---@return number seconds
function Stopwatch:await()
  while not self:read(not jobs.has_budget()) do
    jobs.end_step()
  end
  return self.seconds
end

---Times some pieces of work, one by one. If a timestamp is void, it does them all again and times them by waiting.
---@param context glnn.Context
---@param count integer
---@param queue fun(index: integer)
---@return number[] seconds
function Stopwatch.time(context, count, queue)
  local function attempt(drains)
    local stopwatches = list.map(list.range(1, count), function(index)
      local stopwatch = Stopwatch.new(context, drains)
      stopwatch:start()
      queue(index)
      stopwatch:stop()
      return stopwatch
    end)
    return list.map(stopwatches, Stopwatch.await)
  end
  local seconds = attempt(false)
  return list.find(seconds, 0) and attempt(true) or seconds
end

return Stopwatch
