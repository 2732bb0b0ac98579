-- TFLite models. Each file beside this one is a table of entries for one family of operators.
local create = require "glnn.tensor.create"
local dtypes = require "glnn.base.dtypes"
local layers = require "glnn.definition.layers"
local list = require "glnn.base.list"
local nodes = require "glnn.import.tflite.nodes"

local tflite = {}

---The operators, by their names in the schema or, for custom ones, in the file.
---@type table<string, glnn.TfliteEntry>
tflite.entries = {}

local FAMILIES = {
  "detection",
  "elementwise",
  "indexing",
  "mediapipe",
  "network",
  "recurrent",
  "reductions",
  "resizing",
  "shaping",
  "spectra",
}

for _, family in ipairs(FAMILIES) do
  for name, entry in pairs(require("glnn.import.tflite." .. family)) do
    assert(not tflite.entries[name], name)
    tflite.entries[name] = entry
  end
end

local function names(ports)
  return list.map(ports, function(port) return port.name end)
end

local function name_set(ports)
  local set = {}
  for _, port in ipairs(ports) do
    set[port.name] = true
  end
  return set
end

---The tensors that the graph uses, each once.
---@param graph glnn.SourceGraph
---@return string[]
local function used_tensors(graph)
  local used = name_set(list.join(graph.inputs, graph.outputs))
  for _, node in ipairs(graph.nodes) do
    for _, name in ipairs(list.join(node.inputs, node.outputs)) do
      used[name] = name ~= "" or nil
    end
  end
  return list.keys(used)
end

---Converters write the shape of a scalar for an output whose shape they do not know.
---@param port glnn.Port
---@param known_shape? integer[]
---@return glnn.Port
local function output_port(port, known_shape)
  local copy = {}
  for field, value in pairs(port) do
    copy[field] = value
  end
  copy.shape = known_shape or port.shape and #port.shape > 0 and port.shape or nil
  return copy
end

---Turns a parsed file into a model, or refuses in one message all that glnn lacks.
---@param source glnn.Source
---@return glnn.Definition
function tflite.define(source)
  local graph, refusals, constants, states = source.graph, layers.refusals(), {}, {}
  local given, ports = name_set(graph.inputs), name_set(list.join(graph.inputs, graph.outputs))
  for _, name in ipairs(used_tensors(graph)) do
    local tensor = nodes.declared(graph, name)
    if not dtypes.facts[tensor.dtype] then
      local is_inner_spectrum = tensor.dtype == "complex64" and not (graph.constants[name] or ports[name])
      if not is_inner_spectrum then refusals.add("dtype %s", tensor.dtype) end
    elseif graph.constants[name] then
      constants[name], given[name] = create.constant(graph.constants[name]), true
    elseif tensor.variable and not given[name] then
      states[#states + 1], given[name] = nodes.state(name, tensor), true
    end
  end
  local unordered, known_shapes = {}, {}
  for _, node in ipairs(graph.nodes) do
    list.append(unordered, nodes.layers(node, tflite.entries[node.operator], graph, refusals, known_shapes))
  end
  refusals.raise()
  return {
    source = source,
    inputs = graph.inputs,
    outputs = list.map(graph.outputs, function(port) return output_port(port, known_shapes[port.name]) end),
    states = states,
    constants = constants,
    layers = layers.order(unordered, function(name) return given[name] end, names(graph.outputs)),
  }
end

return tflite
