-- Users' own operators, which join the importers' tables.
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local errors = require "glnn.base.errors"

---@class glnn.CustomOperators
---@field are_used boolean # a file alone then no longer says what its model computes
local custom = { are_used = false }

---@class glnn.CustomOperator
---@field build fun(attributes: table, ...: glnn.Tensor): glnn.Tensor, ... # an absent input is nil
---@field attributes? table<string, any> # defaults, or false for none; a file with any other attribute is refused
---@field domain? string # ONNX only; by default, that of ONNX's own operators

---@param name string
---@param ... any
---@return glnn.Tensor ...
local function checked_results(name, ...)
  for index = 1, math.max(select("#", ...), 1) do
    class.value((select(index, ...)), ("result %d of %s"):format(index, name))
  end
  return ...
end

---Teaches the importer of a format an operator, or replaces one, for the models that are loaded from now on.
---@param format "onnx"|"tflite"
---@param name string # as the file has it
---@param operator glnn.CustomOperator
function custom.register(format, name, operator)
  check.choice("register_operator: the format", format, { "onnx", "tflite" })
  check.type("register_operator: the name", name, "string")
  check.type("register_operator: the operator", operator, "table")
  check.options("register_operator", operator, { "build", "attributes", "domain" })
  local build = check.type("register_operator: build", operator.build, "function")
  local entry = {
    attributes = check.type("register_operator: attributes", operator.attributes or {}, "table"),
    build = function(...) return checked_results(name, build(...)) end,
    inputs = 0,
  }
  custom.are_used = true
  if format == "tflite" then
    if operator.domain then errors.raise "register_operator: TFLite operators have no domain" end
    require("glnn.import.tflite").entries[name] = entry
    return
  end
  local domain = check.type("register_operator: the domain", operator.domain or "", "string"):gsub("^ai%.onnx$", "")
  local entries = require("glnn.import.onnx").entries
  entry.optional, entry.outputs = math.huge, math.huge
  entries[domain] = entries[domain] or {}
  entries[domain][name] = entry
end

return custom
