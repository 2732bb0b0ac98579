-- A session's recurrent states. Unlike a cache, they cannot be cut back to an earlier token, so copies are kept:
-- one from the text's opening, which other texts may share, and one from its latest prompt.
local glnn = require "glnn"
local list = require "glnn.base.list"

---@class glnn.RecurrenceCopy
---@field tensors glnn.Tensor[]
---@field length integer # the tokens that they have read; 0 if they hold nothing

---@class glnn.Recurrence
---@field length? integer # the tokens that the states have read; nil while a run is changing them
---@field package states glnn.Tensor[] # the runner's
---@field package opening glnn.RecurrenceCopy
---@field package latest glnn.RecurrenceCopy
local Recurrence = {}
Recurrence.__index = Recurrence

---@param states glnn.Tensor[]
---@param context glnn.Context
---@return glnn.Recurrence
function Recurrence.new(states, context)
  local function new_copy()
    local tensors = list.map(states, function(state) return glnn.zeros(state.shape, { context = context }) end)
    return { tensors = tensors, length = 0 }
  end
  return setmetatable({ states = states, opening = new_copy(), latest = new_copy(), length = 0 }, Recurrence)
end

---Keeps a copy of the states as they are. A text's first copy is of its opening.
---@param is_opening? boolean
function Recurrence:remember(is_opening)
  local copy = (is_opening or self.opening.length == 0) and self.opening or self.latest
  copy.length = 0
  for index, state in ipairs(self.states) do
    copy.tensors[index]:write(state)
  end
  copy.length = self.length
end

---Notes that the text has lost all but its first tokens.
---@param count integer
function Recurrence:keep(count)
  if self.opening.length > count then self.opening.length = 0 end
  if self.latest.length > count then self.latest.length = 0 end
  if self.length and self.length > count then self.length = nil end
end

---Goes back as little as it can, to have read no more than the text that was kept.
---@return integer # the tokens that the states have read; at 0 the layers start afresh by themselves
function Recurrence:rewind()
  if self.length then return self.length end
  local copy = self.latest.length > self.opening.length and self.latest or self.opening
  for index, state in ipairs(copy.length > 0 and self.states or {}) do
    state:write(copy.tensors[index])
  end
  self.length = copy.length
  return self.length
end

---@param count integer
---@return integer # the most tokens, up to that many, that the states or a copy have read
function Recurrence:latest_within(count)
  local lengths = { 0, self.length or 0, self.opening.length, self.latest.length }
  return math.max(list.unpack(list.filter(lengths, function(length) return length <= count end)))
end

---@alias glnn.RecurrenceLengths { states: integer?, opening: integer, latest: integer }

---@return glnn.RecurrenceLengths
function Recurrence:lengths()
  return { states = self.length, opening = self.opening.length, latest = self.latest.length }
end

---Notes that its blocks have been filled from another's.
---@param lengths glnn.RecurrenceLengths
function Recurrence:set_lengths(lengths)
  self.length = lengths.states
  self.opening.length = lengths.opening
  self.latest.length = lengths.latest
end

---@param self glnn.Recurrence
---@return glnn.Tensor[]
local function all_tensors(self) return list.join(self.states, self.opening.tensors, self.latest.tensors) end

---@return glnn.Block[]
function Recurrence:blocks()
  return list.map(
    all_tensors(self),
    function(tensor) return { buffer = tensor:buffer(), size = tensor:buffer():size() } end
  )
end

function Recurrence:close()
  for _, tensor in ipairs(all_tensors(self)) do
    tensor:close()
  end
end

return Recurrence
