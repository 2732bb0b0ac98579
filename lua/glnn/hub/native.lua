-- The native module glnn.transfer, which not every build has, and the lifetime of its objects.
local errors = require "glnn.base.errors"
local jobs = require "glnn.base.jobs"

local native = {}

---@return boolean
function native.is_present() return (pcall(require, "glnn.transfer")) end

function native.module()
  if not native.is_present() then errors.raise "this needs the module glnn.transfer, which bundles leave out" end
  return (require "glnn.transfer")
end

---Calls a function, and closes an object when that returns, fails or is cancelled.
---@param object glnn.transfer.File|glnn.transfer.Connection
---@param body function
---@param ... any
---@return any
function native.closing(object, body, ...)
  local held = { cancel = function() object:close() end }
  jobs.hold(held)
  local succeeded, outcome = pcall(body, ...)
  jobs.release(held)
  object:close()
  if not succeeded then errors.rethrow(outcome) end
  return outcome
end

return native
