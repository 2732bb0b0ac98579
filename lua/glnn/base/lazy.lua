-- Like `require`, for a module that is of no use without a device: it loads when it is first used, which keeps
-- `require "glnn"` quick. Making a context loads them all, so that none is left to delay a game's frame.
local jobs = require "glnn.base.jobs"

local lazy = {}

---@type (fun(): any)[]
local waiting = {}

---@param name string # of a module that gives a table or a function
---@return any # a stand-in for reading its fields or calling it
function lazy.require(name)
  local metatable = {}
  local function load()
    local module = require(name)
    if type(module) == "table" then metatable.__index = module end
    return module
  end
  function metatable.__index(_, key) return load()[key] end
  function metatable.__call(_, ...) return load()(...) end
  waiting[#waiting + 1] = load
  return setmetatable({}, metatable)
end

function lazy.load_all()
  while waiting[1] do
    table.remove(waiting, 1)()
    jobs.checkpoint()
  end
end

return lazy
