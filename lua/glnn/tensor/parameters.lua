-- A layer's weights are constants in a plan, yet a compiled function follows them: a write to one outdates the plans of
-- every function that has read it.
local class = require "glnn.tensor.class"
local core = require "glnn.core"
local list = require "glnn.base.list"

local parameters = {}

---@class glnn.Contents
---@field is_parameter? boolean # a layer holds it
---@field readers? table<glnn.Captured, boolean> # held weakly

---What all the traces of one function have made constants of.
---@alias glnn.Captured table<glnn.DeviceArray, glnn.Value>

local WEAK_KEYS = { __mode = "k" }
local NO_GUARDS = {}

---@type table<glnn.Captured, integer>
local revisions = setmetatable({}, WEAK_KEYS)

---For each function, the layers that it uses, and a test of whether each still has the same members.
---@type table<glnn.Captured, table<table, fun(layer: table): boolean>>
local guards = setmetatable({}, WEAK_KEYS)

---@param item any # whatever a layer holds
function parameters.adopt(item)
  local contents = class.unwrap(item)
  if contents then contents.is_parameter = true end
end

---Notes that a function depends on a tensor's contents. A layer may take a real tensor as its own only later.
---@param captured glnn.Captured
---@param contents glnn.Contents
function parameters.note_read(captured, contents)
  if not (contents.buffer or contents.is_parameter) then return end
  contents.readers = contents.readers or setmetatable({}, WEAK_KEYS)
  contents.readers[captured] = true
end

---@param contents glnn.Contents|glnn.DeviceArray
function parameters.note_write(contents)
  if not (contents.is_parameter and contents.readers) then return end
  for captured in pairs(contents.readers) do
    captured[contents] = nil
    revisions[captured] = (revisions[captured] or 0) + 1
  end
  contents.readers = nil
end

---Writes a weight that is a constant. Graphs hold the old value, so the tensor stands for a new one.
---@param tensor glnn.Tensor
---@param constant glnn.Tensor
function parameters.replace(tensor, constant)
  local value = list.copy(class.value(constant))
  value.is_parameter = true
  value.readers = nil
  parameters.note_write(class.value(tensor))
  core.rewrap(class.metatable, tensor, value)
end

---Has a function's plans last only as long as a test of a layer passes.
---@param captured glnn.Captured
---@param layer table
---@param is_unchanged fun(layer: table): boolean # it must not hold the layer, which may hold the function
function parameters.guard(captured, layer, is_unchanged)
  guards[captured] = guards[captured] or setmetatable({}, WEAK_KEYS)
  guards[captured][layer] = is_unchanged
end

---@param captured glnn.Captured
---@param layer table
---@return boolean
function parameters.is_guarded(captured, layer) return guards[captured] ~= nil and guards[captured][layer] ~= nil end

---Changes whenever a weight that a function has read is written or replaced.
---@param captured glnn.Captured
---@return integer
function parameters.revision(captured)
  for layer, is_unchanged in pairs(guards[captured] or NO_GUARDS) do
    if not is_unchanged(layer) then
      guards[captured] = nil
      revisions[captured] = (revisions[captured] or 0) + 1
      break
    end
  end
  return revisions[captured] or 0
end

return parameters
