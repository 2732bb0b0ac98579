-- The element-wise operators between two layers that become one kernel. They run inside it, and read their constants
-- from rows of a table, which takes one binding however many there are.
local epilogue = require "glnn.compile.epilogue"
local graph = require "glnn.compile.graph"
local list = require "glnn.base.list"
local ops = require "glnn.ops"
local shapes = require "glnn.base.shapes"
local views = require "glnn.kernels.views"

local activations = {}

---Of operators and their operands together.
local MOST_VALUES = 36

---@param constant glnn.Value
---@return boolean
local function is_per_channel(constant)
  return constant.dtype == "float32" and shapes.count(constant.shape) == (constant.shape[#constant.shape] or 1)
end

---The element-wise operators that end in `result`, if they read only one other value, and constants for each channel.
---@param result glnn.Value
---@return glnn.Group?
---@return table<glnn.Value, integer>? uses # of each value within it, and one more for the result
function activations.find(result)
  local visited, root = 0, nil
  local function is_member(value)
    visited = visited + 1
    return visited <= MOST_VALUES and graph.is_computed(value) and value.operator.glsl ~= nil
  end
  local members, uses = graph.order({ result }, is_member)
  for value in pairs(uses) do
    if not (value.constant and is_per_channel(value) or list.find(members, value)) then
      if root or not list.equal(value.shape, result.shape) then return nil end
      root = value
    end
  end
  local is_plain = list.all(members, function(member) return not member.operator.glsl(member).declarations end)
  return root and is_plain and { root = root, members = members, result = result } or nil, uses
end

---@param group glnn.Group
---@return string? # statements that compute `activated` from `value` and `constant(index, slice)`
---@return glnn.Value[] # those constants, each 1 x channels
function activations.write(group)
  local rows, shape = {}, group.result.shape
  local written = epilogue.write(group, function(constant)
    local row = ops.record("reshape", { constant }, { shape = { 1, shapes.count(constant.shape) } })
    rows[#rows + 1] = ops.record("expand", { row }, { shape = { 1, shape[#shape] } })
    return views.whole(nil, shape)
  end)
  if not written then return nil, rows end
  local function as_constant(number) return ("constant(%d, slice)"):format(tonumber(number) - 1) end
  return (written.code:gsub("load_operand(%d+)%(row, slice%)", as_constant):gsub("result", "activated")), rows
end

return activations
