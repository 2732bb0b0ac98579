-- Keeps Lua's collections of garbage within a step's budget. The collector works in proportion to what is allocated,
-- so one long string can cost tens of milliseconds. During a step it is slowed down, and is instead given time by the
-- clock.
local core = require "glnn.core"

local collector = {}

local IS_LUAJIT = _VERSION == "Lua 5.1"

---At these it marks a byte for each two, or each one, that are allocated. Their units differ.
local SLOW_MULTIPLIER = IS_LUAJIT and 50 or 1

---A shorter step has no time to give, and a longer one needs no help.
local LEAST_SECONDS, MOST_SECONDS = 0.001, 0.1

---A collection is due when the heap has grown by this factor and this many kilobytes, and gets this share of each step.
local GROWTH, LEAST_GROWTH, SHARE = 1.5, 8192, 0.5

local has_chosen_mode = IS_LUAJIT
local is_due = false

---It is due because device memory has grown. If that doubles first, the core collects at once.
local is_owed = false

---In kilobytes, since the last collection.
local least_heap = math.huge

---@type integer? # while a step has another
local hosts_multiplier

---@param multiplier integer
---@return integer previous
local function set_multiplier(multiplier)
  ---@diagnostic disable-next-line: param-type-mismatch, return-type-mismatch
  return collectgarbage("setstepmul", multiplier) -- deprecated in Lua 5.4, but the only call that gives the old value
end

---@param seconds number
local function collect_for(seconds)
  local deadline = core.clock() + seconds
  repeat
    is_due = not collectgarbage "step"
  until not is_due or core.clock() >= deadline
  if is_due then return end
  is_owed = false
  least_heap = math.huge
end

---@param budget number # seconds
---@param is_leftover boolean # another job has had the start of the step
function collector.begin_turn(budget, is_leftover)
  if budget < LEAST_SECONDS or budget > MOST_SECONDS or not collectgarbage "isrunning" then return end
  if not has_chosen_mode then
    collectgarbage "incremental" -- the stand-alone interpreter starts in the generational mode, which cannot pause
    has_chosen_mode = true
  end
  hosts_multiplier = set_multiplier(SLOW_MULTIPLIER)
  if is_due and not is_leftover then collect_for(SHARE * budget) end
  local heap = collectgarbage "count"
  least_heap = math.min(least_heap, heap)
  is_due = is_due or heap > GROWTH * least_heap + LEAST_GROWTH
  core.defer_collection(not is_owed)
end

function collector.end_turn()
  if not hosts_multiplier then return end
  set_multiplier(hosts_multiplier)
  hosts_multiplier = nil
  if core.defer_collection(false) then
    is_owed = true
    is_due = true
  end
end

return collector
