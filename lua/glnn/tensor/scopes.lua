-- Which trace, if any, the running code is part of. A trace belongs to the coroutine that began it, and to those that
-- this one resumes; while it is suspended, others compute as if it were not there.
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"

local scopes = {}

---@class glnn.Scope
---@field context glnn.Context
---@field records boolean # false while a model's host step runs on real tensors
---@field name? string # of the layer being traced
---@field options? glnn.ModelOptions
---@field read_input? fun(placeholder: glnn.Value, open: boolean): glnn.Value? # what a small input holds in this run
---@field open_input? fun(source: glnn.State|glnn.DeviceArray): glnn.Tensor # a state or a uniform, as the run finds it
---@field states? glnn.StateValues
---@field interrupt? fun() # raises, so that the layer can be tried again with real tensors
---@field captured? table<glnn.DeviceArray, glnn.Value> # real tensors that became constants
---@field substitutes? table<glnn.Contents, glnn.Value> # what stands for a layer's weights while they are learnt
---@field compute? fun(value: glnn.Value): glnn.Array? # a placeholder's contents, in a function that runs only once
---@field uploaded? table<string, glnn.DeviceArray> # constants that a host step has put on the device
---@field effects? glnn.Value[] # what must run though nothing reads it
---@field initialising? boolean # a layer is drawing its first weights, which stay constant
---@field seeds? integer[] # of those, shared by a model's traces
---@field seeds_taken? integer

---The calls of `within` that have not returned, oldest first. Each holds its coroutine and scope weakly: only that
---coroutine's stack keeps them alive.
---@type { thread: thread|boolean?, scope: glnn.Scope|boolean? }[]
local entries = {}

local WEAK = { __mode = "v" }

---LuaJIT has no object for its main coroutine.
---@return thread|true
local function running() return coroutine.running() or true end

---@return glnn.Scope?
function scopes.current()
  if #entries == 0 then return nil end
  local thread, inherited = running(), nil
  for index = #entries, 1, -1 do
    local entry = entries[index]
    local owner = entry and entry.thread
    if owner == thread then
      return entry.scope --[[@as glnn.Scope]] or nil
    end
    local is_waiting = owner == true or owner and coroutine.status(owner --[[@as thread]]) == "normal"
    inherited = inherited or is_waiting and entry
  end
  return inherited and inherited.scope or nil
end

---@param entry table
---@param _ any # its scope, which this keeps alive
---@param succeeded boolean
---@return any ...
local function leave(entry, _, succeeded, ...)
  entries = list.filter(entries, function(other) return other ~= entry and other.thread end)
  if not succeeded then errors.rethrow((...)) end
  return ...
end

---Calls `body` within a scope, or outside any.
---@param scope? glnn.Scope
---@param body function
---@param ... any
---@return any ...
function scopes.within(scope, body, ...)
  local entry = setmetatable({ thread = running(), scope = scope or false }, WEAK)
  entries[#entries + 1] = entry
  return leave(entry, scope, pcall(body, ...))
end

return scopes
