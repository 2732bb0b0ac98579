-- The ONNX importer: from a file's plain data to layers written in the tensor API.
require "glnn.tensor"
local constants = require "glnn.import.onnx.constants"
local dtypes = require "glnn.base.dtypes"
local layers = require "glnn.definition.layers"
local list = require "glnn.base.list"
local refusals = require "glnn.import.refusals"
local sequences = require "glnn.import.onnx.sequences"
local translation = require "glnn.import.onnx.translation"

local onnx = {}

---The operators, by domain and name.
---@type table<string, table<string, glnn.OnnxEntry>>
onnx.entries = { [""] = require "glnn.import.onnx.standard", ["com.microsoft"] = require "glnn.import.onnx.microsoft" }

local function is_cast(node) return node.operator == "Cast" or node.operator == "CastLike" end

---@param source glnn.Source # its external data is read into it, so that it needs no path again
---@param path? string # of the file, beside which external data lies
---@return glnn.Definition
function onnx.define(source, path)
  local graph, refused, digests = source.graph, refusals.new(), {}
  for _, port in ipairs(list.join(graph.inputs, graph.outputs)) do
    refused:blame { port.name }
    -- Hosts without bfloat16 keep its bits as uint16, and a model that only converts to or from it may mean either.
    local is_ambiguous = port.dtype == "bfloat16" and list.all(graph.nodes, is_cast)
    if is_ambiguous or port.dtype and not dtypes.facts[port.dtype] then
      refused:add("dtype %s as an input or output", port.dtype)
    end
  end
  local body, is_sequence =
    translation.translate(source, onnx.entries, refused, constants.loader(path, refused, digests))
  for _, name in ipairs(body.outputs) do
    refused:blame { name }
    if is_sequence[name] then refused:add "dtype sequence as an input or output" end
  end

  local function is_given(name) return body.constants[name] or list.find(body.inputs, name) end
  local ordered = layers.order(body.layers, is_given, body.outputs)
  refused:check(ordered, graph)
  return {
    inputs = refused:usable(graph.inputs),
    outputs = graph.outputs,
    kind = "imported",
    constants = body.constants,
    layers = sequences.hide(ordered, is_sequence),
    source = source,
    digest = table.concat(digests),
  }
end

return onnx
