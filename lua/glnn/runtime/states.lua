-- An execution's copies of the states that its model uses. A run's writes take effect together, at its end.
local arrays = require "glnn.device.arrays"
local errors = require "glnn.base.errors"
local state = require "glnn.tensor.state"
local storage = require "glnn.device.storage"
local verdicts = require "glnn.device.verdicts"

---@class glnn.States
---@field context glnn.Context
---@field copies table<glnn.State, glnn.DeviceArray>
---@field versions table<glnn.State, integer>
---@field pending table<glnn.State, glnn.DeviceArray> # what the present run has written elsewhere
---@field are_written_in_place? boolean # by the present run
---@field verdicts glnn.VerdictList # of the runs that wrote them; each copy has this same list
---@field are_taken? boolean # another call of the model has them
local States = {}
States.__index = States

---@param context glnn.Context
---@return glnn.States
function States.new(context)
  local self = { context = context, copies = {}, versions = {}, pending = {}, verdicts = { is_of_states = true } }
  return setmetatable(self, States)
end

---@param which glnn.State
---@return glnn.DeviceArray
function States:copy_of(which)
  if self.are_taken then
    errors.raise "the model is running, and its state serves one call at a time; use a runner for each"
  end
  local copy = self.copies[which]
  if not copy or arrays.is_closed(copy) then
    self.copies[which] = state.new_copy(which, self.context)
    verdicts.inherit(self, self.copies[which])
  elseif self.versions[which] ~= which.version then
    state.initialise(which, copy)
  end
  self.versions[which] = which.version
  self.copies[which].verdicts = self.verdicts
  return self.copies[which]
end

---Keeps a state in a buffer of the caller's, whose contents are then the caller's to reset.
---@param which glnn.State
---@param buffer glnn.Buffer
function States:borrow(which, buffer)
  local copy = { shape = which.shape, dtype = which.dtype, buffer = buffer, context = self.context }
  if not which.is_partial and buffer:size() < storage.dense_bytes(which.shape, which.dtype) then
    errors.raise("a buffer of %d bytes is too short for %s", buffer:size(), tostring(which))
  end
  copy.borrowed = true
  copy.shown = true
  self.copies[which] = copy
  self.versions[which] = which.version
end

---@param which glnn.State
---@return glnn.DeviceArray # as the present run has left it
function States:current(which) return self.pending[which] or self:copy_of(which) end

---@param given glnn.DeviceArray
---@return boolean # whether it is in the memory of one of the copies
function States:includes(given)
  if not given.borrowed then return given.verdicts == self.verdicts end -- only the copies share that list
  for _, copy in pairs(self.copies) do
    if copy.shown and not arrays.is_closed(copy) and copy.buffer:name() == given.buffer:name() then return true end
  end
  return false
end

function States:discard()
  self.are_written_in_place = false
  for which in pairs(self.pending) do
    self.pending[which] = nil
  end
end

---@param run glnn.VerdictHolder # it began with the states' own verdicts
function States:commit(run)
  if self.are_written_in_place or next(self.pending) then
    verdicts.clear(self)
    verdicts.inherit(self, run)
  end
  for which, written in pairs(self.pending) do
    arrays.copy(self:copy_of(which), written)
  end
  self:discard()
end

function States:reset()
  verdicts.clear(self)
  for which, copy in pairs(self.copies) do
    if not (copy.borrowed or arrays.is_closed(copy)) then state.initialise(which, copy) end
  end
end

---Gives each copy that may outlive the execution its own list of verdicts.
function States:detach()
  for _, copy in pairs(self.copies) do
    copy.verdicts = nil
    if copy.shown and not copy.borrowed then verdicts.inherit(copy, self) end
  end
  verdicts.clear(self)
end

---Takes the contents of another execution's states.
---@param other glnn.States
function States:imitate(other)
  for which in pairs(other.copies) do
    self.copies[which] = arrays.clone(other:copy_of(which))
    self.versions[which] = which.version
  end
end

return States
