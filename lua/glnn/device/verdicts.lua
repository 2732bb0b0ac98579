-- A verdict is the fault word of one run of one plan. Whatever that run computes holds it, and passes it on to what is
-- computed from that. Nothing waits for it until one of those is read, and no other read ever sees it.
local errors = require "glnn.base.errors"
local faults = require "glnn.device.faults"
local list = require "glnn.base.list"

local verdicts = {}

---@class glnn.Verdict
---@field word glnn.Buffer
---@field context glnn.Context
---@field layers table<integer, glnn.Layer> # by step; one table for all the runs of an instance
---@field losses integer # of the context, when the run began
---@field holders integer
---@field is_settled boolean # the host has read the word
---@field problem? string # what it found there
---@field is_told? boolean # that has been raised
---@field is_retired? boolean # no later run will use the word

---@class glnn.VerdictList: { [integer]: glnn.Verdict }
---@field is_of_states? boolean # several arrays share it, and it lets go of a fault once that has been raised
---@field has_bounds? boolean # int32's least and greatest values stand in for int64's: see device/bounds.lua

---An array, a run, or an execution's states.
---@alias glnn.VerdictHolder { verdicts: glnn.VerdictList? }|table

---Past this many, the oldest is read. The device has long finished with it.
local MOST_HELD = 32

---Up to this many bytes, copying them costs less than a second read-back.
local MOST_GATHERED_BYTES = 4096

local NONE = {}

---@param verdict glnn.Verdict
local function close_if_unused(verdict)
  if verdict.is_retired and (verdict.is_settled or verdict.holders == 0) then verdict.word:close() end
end

---Leaves a verdict to its holders.
---@param verdict glnn.Verdict
function verdicts.retire(verdict)
  verdict.is_retired = true
  close_if_unused(verdict)
end

---Whether the word has yet to be read. One that went with a lost context never is: its run's results went too.
---@param verdict glnn.Verdict
---@return boolean
function verdicts.is_pending(verdict) return not verdict.is_settled and verdict.losses == verdict.context:losses() end

---@param verdict glnn.Verdict
---@param word? string # if it has been read
local function settle(verdict, word)
  if verdicts.is_pending(verdict) then verdict.problem = faults.explain(word or verdict.word:read(), verdict.layers) end
  verdict.is_settled = true
  close_if_unused(verdict)
end

---@param held glnn.VerdictList
---@param place integer
function verdicts.remove(held, place)
  local verdict = table.remove(held, place)
  verdict.holders = verdict.holders - 1
  close_if_unused(verdict)
end

---@param held glnn.VerdictList
---@param verdict glnn.Verdict
---@return boolean # whether it has nothing more to say to this list's holders
local function is_spent(held, verdict)
  return verdict.is_settled and not verdict.problem or held.is_of_states == true and verdict.is_told == true
end

---@param holder glnn.VerdictHolder
---@param verdict glnn.Verdict
function verdicts.add(holder, verdict)
  local held = holder.verdicts or {}
  holder.verdicts = held
  if list.find(held, verdict) then return end
  if #held == MOST_HELD then
    settle(held[1])
    if not is_spent(held, held[1]) then return end -- one fault is enough
    verdicts.remove(held, 1)
  end
  held[#held + 1] = verdict
  verdict.holders = verdict.holders + 1
end

---@param holder glnn.VerdictHolder
function verdicts.mark_bounds(holder)
  if holder.dtype and holder.dtype ~= "int64" then return end
  holder.verdicts = holder.verdicts or {}
  holder.verdicts.has_bounds = true
end

---@param holder glnn.VerdictHolder
---@return boolean
function verdicts.has_bounds(holder) return (holder.verdicts or NONE).has_bounds == true end

---Notes that `holder` is computed from `source`.
---@param holder glnn.VerdictHolder
---@param source glnn.VerdictHolder
function verdicts.inherit(holder, source)
  local held = source.verdicts or NONE
  for _, verdict in ipairs(held) do
    if not is_spent(held, verdict) then verdicts.add(holder, verdict) end
  end
  if held.has_bounds then verdicts.mark_bounds(holder) end
end

---@param holder glnn.VerdictHolder
function verdicts.clear(holder)
  local held = holder.verdicts or NONE
  for place = #held, 1, -1 do
    verdicts.remove(held, place)
  end
  if held.has_bounds then held.has_bounds = false end
end

---Notes that all the contents of `holder` are replaced: by what `source` holds, or else by the host.
---@param holder glnn.VerdictHolder
---@param source? glnn.VerdictHolder
function verdicts.replace(holder, source)
  if source and source.verdicts == holder.verdicts then return end
  if not (holder.verdicts or NONE).is_of_states then verdicts.clear(holder) end
  if source then verdicts.inherit(holder, source) end
end

---Waits for the runs that `holder` comes from, and raises the first fault that they met.
---@param holder glnn.VerdictHolder
function verdicts.check(holder)
  local held = holder.verdicts or NONE
  while held[1] do
    local verdict = held[1]
    settle(verdict)
    if not is_spent(held, verdict) then
      verdict.is_told = true
      errors.raise("%s", verdict.problem)
    end
    verdicts.remove(held, 1)
  end
end

---Reads the start of an array's buffer, and checks it. A few bytes, such as a token, come in one read with their words.
---@param source glnn.DeviceArray
---@param size integer
---@return string
function verdicts.read(source, size)
  local pending = source.verdicts and size <= MOST_GATHERED_BYTES and list.filter(source.verdicts, verdicts.is_pending)
  local bytes
  if pending and #pending > 0 then
    local width = #faults.NONE
    local gathered = source.context:buffer(#pending * width + size)
    gathered:copy(source.buffer, { to = #pending * width, size = size })
    for place, verdict in ipairs(pending) do
      gathered:copy(verdict.word, { to = (place - 1) * width, size = width })
    end
    bytes = gathered:read()
    gathered:close()
    for place, verdict in ipairs(pending) do
      settle(verdict, bytes:sub((place - 1) * width + 1, place * width))
    end
    bytes = bytes:sub(#pending * width + 1)
  else
    bytes = source.buffer:read(0, size)
  end
  verdicts.check(source)
  return bytes
end

return verdicts
