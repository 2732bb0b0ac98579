-- From a model file's plain data to a definition, whatever the format.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local ports = require "glnn.definition.ports"

local import = {}

---The options of glnn.load that choose a part of a file.
import.OPTIONS = { "outputs", "signature" }

---@param graph glnn.SourceGraph
---@param name string
---@return boolean
local function is_computed(graph, name)
  return name ~= "" and list.any(graph.nodes, function(node) return list.find(node.outputs, name) end)
end

---The port for one of a graph's outputs, or for a tensor inside it.
---@param graph glnn.SourceGraph
---@param name any
---@return glnn.Port
local function output_named(graph, name)
  local index = ports.find(graph.outputs, check.type("outputs: a name", name, "string"))
  if index then return graph.outputs[index] end
  if not is_computed(graph, name) then
    errors.raise("outputs: no tensor is named '%s' (the outputs are %s)", name, ports.names(graph.outputs))
  end
  local declared = graph.tensors and graph.tensors[name] or {}
  return { name = name, dtype = declared.dtype, quantization = declared.quantization }
end

---@param source glnn.Source
---@param names any
---@return glnn.Source
local function with_outputs(source, names)
  if #check.type("outputs", names, "table") == 0 then errors.raise "outputs must be a list of at least one name" end
  local narrowed = list.copy(source)
  narrowed.graph = list.copy(source.graph)
  narrowed.graph.outputs = list.map(names, function(name) return output_named(source.graph, name) end)
  return narrowed
end

---The definition's source is the part that the options chose, so a saved model needs them no more.
---@param source glnn.Source
---@param options { outputs: string[]?, signature: string? }
---@param path? string # of the file, beside which external data lies
---@return glnn.Definition
function import.define(source, options, path)
  if options.signature ~= nil then
    local name = check.type("signature", options.signature, "string") --[[@as string]]
    source = require("glnn.import.tflite.signatures").choose(source, name)
  end
  if options.outputs ~= nil then source = with_outputs(source, options.outputs) end
  if source.format == "onnx" then return require("glnn.import.onnx").define(source, path) end
  return require("glnn.import.tflite").define(source)
end

return import
