-- TFLite models. Each file beside this one is a table of entries for one family of operators.
local families = require "glnn.import.families"
local layers = require "glnn.definition.layers"
local list = require "glnn.base.list"
local refusals = require "glnn.import.refusals"
local signatures = require "glnn.import.tflite.signatures"
local translation = require "glnn.import.tflite.translation"

local tflite = {}

local FAMILIES = {
  "control",
  "detection",
  "elementwise",
  "indexing",
  "mediapipe",
  "neural",
  "random",
  "recurrent",
  "reductions",
  "resizing",
  "shaping",
  "spectra",
  "variables",
}

---The operators, by their names in the schema or, for custom ones, in the file.
---@type table<string, glnn.TfliteEntry>
tflite.entries = families("glnn.import.tflite.", FAMILIES)

---@param graph glnn.SourceGraph
---@param name string # of a tensor
---@return integer? # how many there are, if it holds the classes of the detection operator
local function class_count(graph, name)
  for _, node in ipairs(graph.nodes) do
    local gives_classes = node.operator == "TFLite_Detection_PostProcess" and node.outputs[2] == name
    if gives_classes then return node.attributes.num_classes end
  end
end

---Converters write the shape of a scalar for an output whose shape they do not know.
---@param port glnn.Port
---@param known_shape? integer[]
---@param graph glnn.SourceGraph
---@return glnn.Port
local function output_port(port, known_shape, graph)
  local copy = list.copy(port)
  copy.classes = class_count(graph, port.tensor or port.name)
  copy.shape = known_shape or port.shape and #port.shape > 0 and port.shape or nil
  return copy
end

---A last layer, which gives a signature's outputs their names.
---@param outputs glnn.Port[]
---@return glnn.SourceLayer?
local function naming_layer(outputs)
  local named = list.filter(outputs, function(port) return port.tensor end)
  local reads = list.map(named, function(port) return port.tensor end)
  if #named == 0 then return nil end
  return {
    name = "outputs",
    operator = "SIGNATURE",
    reads = reads,
    writes = list.map(named, function(port) return port.name end),
    build = function(environment) return list.pick(environment, reads) end,
  }
end

---Turns a parsed file into a model, or refuses in one message all that glnn lacks.
---@param source glnn.Source
---@return glnn.Definition
function tflite.define(source)
  local graph, refused = source.graph, refusals.new()
  local model =
    { source = source, entries = tflite.entries, refusals = refused, known_shapes = {}, states = {}, nodes = 0 }
  model.variables = { names = {}, states = {} }
  local body = translation.translate(model, graph, 0)
  local function is_given(name) return graph.constants[name] or model.states[name] or list.find(body.inputs, name) end
  local ordered = layers.order(body.layers, is_given, list.join(body.outputs, body.effects))
  refused:check(ordered, graph, body.effects)
  ordered[#ordered + 1] = naming_layer(graph.outputs)
  return {
    source = source,
    signatures = signatures.names(source),
    inputs = refused:usable(graph.inputs),
    outputs = list.map(
      graph.outputs,
      function(port, index) return output_port(port, model.known_shapes[body.outputs[index]], graph) end
    ),
    kind = "imported",
    constants = body.constants,
    layers = ordered,
  }
end

return tflite
