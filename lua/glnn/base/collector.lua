-- Keeps Lua's collections of garbage within a step's budget. A whole one takes tens of milliseconds for each language
-- model in the heap, so during a step they are made a slice at a time.
local core = require "glnn.core"

local collector = {}

---Lua 5.4 by default gets through the whole heap in the course of a megabyte's allocations, far faster than LuaJIT.
local IS_HASTY = _VERSION == "Lua 5.4"

---At this multiplier it marks as many bytes as are allocated.
local GENTLE_MULTIPLIER = 1

---The share of a step that goes to a collection that is owed.
local OWED_SHARE = 0.5

local has_chosen_mode = not IS_HASTY

---Device memory has grown enough to call for a collection, which has yet to end.
local is_owed = false

---@type integer?
local hosts_multiplier

---@param deadline number
function collector.begin_step(deadline)
  if not has_chosen_mode then
    collectgarbage "incremental" -- the stand-alone interpreter starts in the generational mode, which cannot pause
    has_chosen_mode = true
  end
  hosts_multiplier = IS_HASTY and collectgarbage("setstepmul", GENTLE_MULTIPLIER) or nil
  local is_running = collectgarbage "isrunning"
  if is_owed and is_running then
    local now = core.clock()
    local limit = now + OWED_SHARE * (deadline - now)
    repeat
      is_owed = not collectgarbage "step"
    until not is_owed or core.clock() >= limit
  end
  core.defer_collection(is_running and not is_owed)
end

function collector.end_step()
  is_owed = core.defer_collection(false) or is_owed
  if hosts_multiplier then collectgarbage("setstepmul", hosts_multiplier) end
end

return collector
