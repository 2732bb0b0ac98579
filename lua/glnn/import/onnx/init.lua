-- The ONNX importer: from a file's plain data to layers written in the tensor API.
require "glnn.tensor"
local constants = require "glnn.import.onnx.constants"
local dtypes = require "glnn.base.dtypes"
local graphs = require "glnn.import.onnx.graphs"
local layers = require "glnn.definition.layers"
local list = require "glnn.base.list"

local onnx = {}

---The operators, by domain and name.
---@type table<string, table<string, glnn.OnnxEntry>>
onnx.entries = { [""] = require "glnn.import.onnx.standard", ["com.microsoft"] = require "glnn.import.onnx.microsoft" }

---@param source glnn.Source # its external data is read into it, so that it needs no path again
---@param path? string # of the file, beside which external data lies
---@return glnn.Definition
function onnx.define(source, path)
  local graph, refusals = source.graph, layers.refusals()
  for _, port in ipairs(list.join(graph.inputs, graph.outputs)) do
    -- Files have stored bfloat16 inputs and outputs both as such and as uint16.
    if port.dtype and (not dtypes.facts[port.dtype] or port.dtype == "bfloat16") then
      refusals.add("dtype %s as an input or output", port.dtype)
    end
  end
  local body = graphs.translate(source, onnx.entries, refusals, constants.loader(path, refusals))
  refusals.raise()

  local is_input = {}
  for _, port in ipairs(graph.inputs) do
    is_input[port.name] = true
  end
  local function is_given(name) return is_input[name] or body.constants[name] end
  return {
    inputs = graph.inputs,
    outputs = graph.outputs,
    states = {},
    constants = body.constants,
    layers = layers.order(body.layers, is_given, body.outputs),
    source = source,
  }
end

return onnx
