-- Reading a tensor back without waiting for the device.
local array = require "glnn.array"
local arrays = require "glnn.device.arrays"
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local core = require "glnn.core"
local errors = require "glnn.base.errors"
local tracing = require "glnn.tensor.tracing"
local verdicts = require "glnn.device.verdicts"

---@class glnn.Tensor
local Tensor = class.methods

---@class glnn.Readback
local Readback = {}

---@class glnn.ReadbackState
---@field copy? glnn.DeviceArray # of the tensor, until it has been read
---@field fence? glnn.Fence
---@field host? glnn.Array

local metatable = { __name = "glnn.Readback", __index = Readback }

---Starts to read what the tensor holds now; later writes and runs do not change the result.
---@return glnn.Readback
function Tensor:read_async()
  local value = tracing.on_device(self, "read_async")
  local state = { copy = arrays.clone(value) }
  state.fence = value.context:fence()
  return core.wrap(metatable, state)
end

---@param object any
---@return glnn.ReadbackState
local function state_of(object)
  return core.unwrap(metatable, object)
    or errors.raise("expected a read-back, got %s; call its methods with a colon", check.describe(object))
end

---@param object any
---@return glnn.ReadbackState
local function open_state(object)
  local state = state_of(object)
  return (state.host or state.copy) and state or errors.raise("the read-back is closed")
end

---@param state glnn.ReadbackState
local function release(state)
  if state.copy then
    state.copy.buffer:close()
    verdicts.clear(state.copy)
    state.fence:close()
  end
  state.copy, state.fence = nil, nil
end

---Tells whether `result` would return without waiting.
---@param seconds? number # first sleeps until it would, for at most this long
---@return boolean
function Readback:ready(seconds)
  local state = open_state(self)
  if state.host then return true end
  return seconds and state.fence:wait(check.seconds("ready", seconds)) or state.fence:ready()
end

local FORMS = { "table", "bytes" }

---Gives the elements, and waits for them if need be.
---@param form? "table"|"bytes" # as from totable, the default, or from tobytes
---@return any
function Readback:result(form)
  local state = open_state(self)
  form = check.choice("result: the form", form or "table", FORMS)
  if not state.host then
    state.fence:wait()
    state.host = arrays.download(state.copy)
    release(state)
  end
  return form == "table" and array.to_nested(state.host) or form == "bytes" and array.bytes(state.host)
end

---The same, but in a coroutine it yields, with no values, until the elements are ready.
---@param form? "table"|"bytes"
---@return any
function Readback:await(form)
  local thread, is_main = coroutine.running()
  while thread and not is_main and not Readback.ready(self) do
    coroutine.yield()
  end
  return Readback.result(self, form)
end

---Releases the copy now, rather than when it is collected.
function Readback:close()
  local state = state_of(self)
  release(state)
  state.host = nil
end

metatable.__close = Readback.close

function metatable.__tostring(self)
  local state = state_of(self)
  return ("glnn.Readback (%s)"):format(state.host and "done" or state.copy and "started" or "closed")
end
