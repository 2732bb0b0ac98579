-- A session's recurrent states. Unlike a cache, they cannot be cut back to an earlier token, so a copy is kept of them.
local glnn = require "glnn"
local list = require "glnn.base.list"

---@class glnn.Recurrence
---@field length? integer # the tokens that the states have read; nil while a run is changing them
---@field package states glnn.Tensor[] # the runner's
---@field package copies glnn.Tensor[]
---@field package copied integer # the tokens that the copies have read; 0 if there are none
local Recurrence = {}
Recurrence.__index = Recurrence

---@param states glnn.Tensor[]
---@param context glnn.Context
---@return glnn.Recurrence
function Recurrence.new(states, context)
  local copies = list.map(states, function(state) return glnn.zeros(state.shape, { context = context }) end)
  return setmetatable({ states = states, copies = copies, copied = 0, length = 0 }, Recurrence)
end

---Keeps a copy of the states as they are, in place of the one before.
function Recurrence:remember()
  self.copied = 0
  for index, state in ipairs(self.states) do
    self.copies[index]:write(state)
  end
  self.copied = self.length
end

---Notes that the text has lost all but its first tokens.
---@param count integer
function Recurrence:keep(count)
  if self.copied > count then self.copied = 0 end
  if self.length and self.length > count then self.length = nil end
end

---Goes back as little as it can, to have read no more than the text that was kept.
---@return integer # the tokens that the states have read; at 0 the layers start afresh by themselves
function Recurrence:rewind()
  if self.length then return self.length end
  for index, state in ipairs(self.copied > 0 and self.states or {}) do
    state:write(self.copies[index])
  end
  self.length = self.copied
  return self.length
end

---@param count integer
---@return integer # the most tokens, up to that many, that the states or their copies have read
function Recurrence:latest_within(count)
  if self.length and self.length <= count then return self.length end
  return self.copied <= count and self.copied or 0
end

---@alias glnn.RecurrenceLengths { length: integer?, copied: integer }

---@return glnn.RecurrenceLengths
function Recurrence:lengths() return { length = self.length, copied = self.copied } end

---Notes that its blocks have been filled from another's.
---@param lengths glnn.RecurrenceLengths
function Recurrence:set_lengths(lengths)
  self.length = lengths.length
  self.copied = lengths.copied
end

---@return glnn.Block[]
function Recurrence:blocks()
  local function whole(tensor) return { buffer = tensor:buffer(), size = tensor:buffer():size() } end
  return list.map(list.join(self.states, self.copies), whole)
end

function Recurrence:close()
  for _, tensor in ipairs(list.join(self.states, self.copies)) do
    tensor:close()
  end
end

return Recurrence
