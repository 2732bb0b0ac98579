-- Finds whether a graph brings int64's bounds to the device: see device/bounds.lua.
local bounds = require "glnn.device.bounds"
local graph = require "glnn.compile.graph"
local list = require "glnn.base.list"
local ops = require "glnn.ops"

local function is_bound(number) return type(number) == "number" and math.abs(number) >= bounds.IN_LUA end

---@param value glnn.Value
---@param evaluate glnn.Evaluate
---@return boolean
local function holds_bounds(value, evaluate)
  if value.dtype ~= "int64" then return false end
  if ops.is(value, "numbers") then return list.any(value.attributes.values, is_bound) end
  if not value.constant then return false end
  while value.operator and value.operator.restride do
    value = value.inputs[1]
  end
  return bounds.are_in(evaluate(value))
end

---@param outputs glnn.Value[]
---@param evaluate glnn.Evaluate
---@return boolean
return function(outputs, evaluate)
  local _, uses = graph.order(outputs)
  for value in pairs(uses) do
    if holds_bounds(value, evaluate) then return true end
  end
  return false
end
