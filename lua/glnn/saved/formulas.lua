-- Numbers in a saved graph that depend on sizes: open sizes to plain data, and back. docs/file-format.md lists the
-- operations.
local errors = require "glnn.base.errors"
local expressions = require "glnn.sizes.expressions"
local list = require "glnn.base.list"
local size_formulas = require "glnn.tensor.size_formulas"
local sizes = require "glnn.sizes"

local formulas = {}

---A number, or the name of an operation and its operands.
---@alias glnn.Formula number|table

---In a node's attributes, a table with this key stands for the formula under it.
formulas.KEY = "="

---@param operation string
---@param operands glnn.Formula[]
---@return glnn.Formula
local function chain(operation, operands)
  local formula = operands[1]
  for index = 2, #operands do
    formula = { operation, formula, operands[index] }
  end
  return formula
end

---@param size glnn.Size|number
---@param symbols table<glnn.Atom, glnn.Formula>
---@return glnn.Formula? # nil if it uses a function that no file can hold
function formulas.of(size, symbols)
  if not sizes.is_open(size) then
    return size --[[@as number]]
  end
  local function of_atom(atom)
    if not atom.operation then return symbols[atom] end
    local operands = list.map(atom.operands, function(operand) return formulas.of(operand, symbols) or false end)
    return atom.operation.name and not list.find(operands, false) and list.join({ atom.operation.name }, operands)
      or nil
  end
  local terms = {}
  for index, term in ipairs(expressions.all_terms(size)) do
    local factors = list.map(term.atoms, function(atom) return of_atom(atom) or false end)
    if list.find(factors, false) then return nil end
    if term.coefficient ~= 1 or #factors == 0 then factors[#factors + 1] = term.coefficient end
    terms[index] = chain("*", factors)
  end
  return chain("+", terms)
end

---@type table<string, { [1]: integer, [2]: function }>
local OPERATIONS = {
  ["+"] = { 2, function(a, b) return a + b end },
  ["-"] = { 2, function(a, b) return a - b end },
  ["*"] = { 2, function(a, b) return a * b end },
  ["/"] = { 2, function(a, b) return a / b end },
  ["%"] = { 2, function(a, b) return a % b end },
  ["^"] = { 2, function(a, b) return a ^ b end },
  ["//"] = { 2, sizes.quotient },
  min = { 2, sizes.min },
  max = { 2, sizes.max },
  floor = { 1, sizes.floor },
  sqrt = { 1, function(a) return a ^ 0.5 end },
}

for _, float in pairs(size_formulas.OF_FLOATS) do
  local function apply(a, b) return expressions.apply(float.operation, { a, b }) end
  OPERATIONS[assert(float.operation.name)] = { float.arity, apply }
end

---What a formula can refer to.
---@class glnn.FormulaContext
---@field size fun(value: any, axis: any): glnn.Size?
---@field row number[] # of the variant's table

local function malformed() return errors.raise "a formula is malformed" end

---@param formula glnn.Formula
---@param context glnn.FormulaContext
---@return any # an open size, or a float, so that nothing wraps
function formulas.evaluate(formula, context)
  if type(formula) == "number" then return formula + 0.0 end
  local name = type(formula) == "table" and formula[1]
  if name == "size" then
    return (context.size(formula[2], formula[3]) or errors.raise "a formula names no size") + 0.0
  end
  if name == "column" then return context.row[formula[2]] or malformed() end
  if name == "floor" and type(formula[2]) == "table" and formula[2][1] == "/" then
    return formulas.evaluate(list.with(formula[2], 1, "//"), context)
  end
  local operation = OPERATIONS[name]
  if name ~= "pick" and not (operation and #formula == operation[1] + 1) then malformed() end
  local operands = list.map(list.slice(formula, 2), function(operand) return formulas.evaluate(operand, context) end)
  if operation then return operation[2](operands[1], operands[2]) + 0.0 end
  return #operands > 1 and operands[2 + sizes.fix(operands[1] % (#operands - 1))] or malformed()
end

---A copy of attributes with each formula worked out, and each whole number an integer.
---@param data any
---@param context glnn.FormulaContext
---@return any
function formulas.resolve(data, context)
  if type(data) == "table" and data[formulas.KEY] ~= nil then
    data = sizes.simplest(formulas.evaluate(data[formulas.KEY], context))
  end
  if type(data) == "number" and data % 1 == 0 and data ~= 0 and math.abs(data) <= 2 ^ 53 then
    return math.floor(data)
  end
  if type(data) ~= "table" or sizes.is_open(data) then return data == 0 and 0 or data end
  local copy = {}
  for key, item in pairs(data) do
    copy[key] = formulas.resolve(item, context)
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
