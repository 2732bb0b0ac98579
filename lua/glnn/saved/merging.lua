-- Stores traces that differ only in their numbers as one variant, with a table that has a row for each trace.
local array = require "glnn.array"
local formulas = require "glnn.saved.formulas"
local list = require "glnn.base.list"
local store = require("glnn.core").store --[[@as glnn.core.store]]

local merging = {}

---@alias glnn.NumberChange fun(number: number): glnn.Formula

---@param formula glnn.Formula
---@param change glnn.NumberChange
---@return glnn.Formula
local function change_formula(formula, change)
  if type(formula) == "number" then return change(formula) end
  if formula[1] == "size" then return formula end
  return list.map(formula, function(part, index) return index == 1 and part or change_formula(part, change) end)
end

---@param data any
---@param change glnn.NumberChange
---@return any
local function change_attributes(data, change)
  if type(data) == "number" then
    local formula = change(data)
    return type(formula) == "table" and { [formulas.KEY] = formula } or formula
  end
  if type(data) ~= "table" then return data end
  if data[formulas.KEY] then return { [formulas.KEY] = change_formula(data[formulas.KEY], change) } end
  local copy = {}
  for _, key in ipairs(list.keys(data)) do
    copy[key] = change_attributes(data[key], change)
  end
  return copy
end

---A copy of a variant, or of a loop's body, with each number that may vary changed, always in the same order.
---@param graph table
---@param change glnn.NumberChange
---@return table
local function change_numbers(graph, change)
  local copy = list.copy(graph)
  copy.conditions = graph.conditions
    and list.map(graph.conditions, function(condition)
      return list.map(condition, function(formula) return change_formula(formula, change) end)
    end)
  copy.nodes = list.map(graph.nodes, function(node)
    node = list.copy(node)
    node.attributes = change_attributes(node.attributes, change)
    node.body = node.body and change_numbers(node.body, change)
    return node
  end)
  return copy
end

---Traces of one form.
---@class glnn.TraceFamily
---@field first glnn.Variant
---@field rows number[][] # the numbers of each

---Adds a trace to the family of its form.
---@param families glnn.TraceFamily[]|table<string, glnn.TraceFamily> # in order, and by form
---@param variant glnn.Variant
---@return boolean is_new # its form is
function merging.add(families, variant)
  local row = {}
  local form = store.encode(change_numbers(variant, function(number)
    row[#row + 1] = number
    return 0
  end))
  local is_new = not families[form]
  if is_new then
    families[form] = { first = variant, rows = {} }
    table.insert(families, families[form])
  end
  table.insert(families[form].rows, row)
  return is_new
end

---@param family glnn.TraceFamily
---@param arrays glnn.Array[] # gains the table
---@return glnn.Variant
function merging.merge(family, arrays)
  local varying, place = {}, 0
  local variant = change_numbers(family.first, function(number)
    place = place + 1
    if list.all(family.rows, function(row) return row[place] == number end) then return number end
    varying[#varying + 1] = place
    return { "column", #varying }
  end)
  if #varying == 0 then return variant end
  local entries = {}
  for _, row in ipairs(family.rows) do
    list.append(entries, list.pick(row, varying))
  end
  local fits_int32 = list.all(entries, function(entry) return entry % 1 == 0 and math.abs(entry) < 2 ^ 31 end)
  table.insert(arrays, array.from_list(entries, { #family.rows, #varying }, fits_int32 and "int32" or "float64"))
  variant.rows = #arrays
  return variant
end

return merging
