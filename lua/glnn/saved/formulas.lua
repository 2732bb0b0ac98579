-- Numbers in a saved graph that depend on the sizes of its tensors. docs/file-format.md lists the operations.
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"

local formulas = {}

---A number, `{ "size", value, axis }`, or the name of an operation and its operands.
---@alias glnn.Formula number|table

---In a node's attributes, a table with this key stands for the formula under it.
formulas.KEY = "="

---@type table<string, { [1]: integer, [2]: function }>
local OPERATIONS = {
  ["+"] = { 2, function(a, b) return a + b end },
  ["*"] = { 2, function(a, b) return a * b end },
  ["/"] = { 2, function(a, b) return a / b end },
  ["%"] = { 2, function(a, b) return a % b end },
  floor = { 1, math.floor },
  sqrt = { 1, math.sqrt },
}

---@param formula glnn.Formula
---@param size fun(value: any, axis: any): integer?
---@return number # a float, so that nothing wraps
function formulas.evaluate(formula, size)
  if type(formula) == "number" then return formula + 0.0 end
  local name = type(formula) == "table" and formula[1]
  if name == "size" then return (size(formula[2], formula[3]) or errors.raise("a formula names no size")) + 0.0 end
  local operation = OPERATIONS[name]
  if name ~= "pick" and not (operation and #formula == operation[1] + 1) then errors.raise("a formula is malformed") end
  local operands = list.map(list.slice(formula, 2), function(operand) return formulas.evaluate(operand, size) end)
  if operation then return operation[2](operands[1], operands[2]) + 0.0 end
  return #operands > 1 and operands[2 + operands[1] % (#operands - 1)] or errors.raise("a formula is malformed")
end

---A copy of attributes with each formula worked out, and each whole number an integer.
---@param data any
---@param size fun(value: any, axis: any): integer?
---@return any
function formulas.resolve(data, size)
  if type(data) == "table" and data[formulas.KEY] ~= nil then data = formulas.evaluate(data[formulas.KEY], size) end
  if type(data) == "number" and data % 1 == 0 and data ~= 0 and math.abs(data) <= 2 ^ 53 then
    return math.floor(data)
  end
  if type(data) ~= "table" then return data == 0 and 0 or data end
  local copy = {}
  for key, item in pairs(data) do
    copy[key] = formulas.resolve(item, size)
  end
  return copy
end

---Adds to `values` those whose sizes the attributes depend on.
---@param data any
---@param values any[]
---@return any[] values
function formulas.references(data, values)
  if type(data) ~= "table" then return values end
  if data[1] == "size" and type(data[2]) == "number" then values[#values + 1] = data[2] end
  for _, item in pairs(data) do
    formulas.references(item, values)
  end
  return values
end

return formulas
