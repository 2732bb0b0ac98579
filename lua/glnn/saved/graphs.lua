-- Models from the graphs that composed models are saved as. Each node becomes a layer.
local array = require "glnn.array"
local create = require "glnn.tensor.create"
local errors = require "glnn.base.errors"
local formulas = require "glnn.saved.formulas"
local layers = require "glnn.definition.layers"
local list = require "glnn.base.list"
local pooling = require "glnn.tensor.methods.pooling"
local shapes = require "glnn.base.shapes"
local slicing = require "glnn.tensor.methods.slicing"
local tracing = require "glnn.tensor.tracing"
local operators = require "glnn.saved.operators"

local graphs = {}

---@class glnn.SavedGraph
---@field inputs glnn.Port[]
---@field outputs glnn.Port[]
---@field nodes glnn.Node[]
---@field results integer[] # the value that each output is
---@field arrays glnn.Array[]

---The operators of a file that are not in the operator set.
local BUILDERS = {
  interpolate = function(attributes, inputs) return inputs[1]:interpolate(attributes) end,
  cumsum = function(attributes, inputs) return inputs[1]:cumsum(attributes.axis) end,
  cumprod = function(attributes, inputs) return inputs[1]:cumprod(attributes.axis) end,
  adaptive_pool = function(how, inputs) return pooling.adaptive(inputs[1], how.size, how.average) end,
  extend = function(attributes, inputs)
    local none, axis = list.filled(inputs[1]:dim(), 0), attributes.axis
    local before, after = list.with(none, axis, attributes.before), list.with(none, axis, attributes.after)
    return slicing.pad(inputs[1], before, after, attributes.mode)
  end,
  numbers = function(attributes) return create.numbers(attributes.values, attributes.dtype, attributes.shape) end,
  arange = function(attributes)
    local counted = array.arange(shapes.count(attributes.shape), attributes.start, attributes.step, attributes.dtype)
    return create.constant(array.reshape(counted, attributes.shape))
  end,
}

---@param node glnn.Node
---@param names string[] # of the values
---@param number integer # of its result
---@param trusted boolean
---@return glnn.SourceLayer
local function node_layer(node, names, number, trusted)
  local read = trusted and node.inputs or formulas.references(node.attributes, list.slice(node.inputs))
  if not list.all(read, function(value) return names[value] and value < number end) then
    errors.raise("value %d of the graph reads one that does not come before it", number)
  end
  local layer = { name = node.name or names[number], operator = node.operator }
  layer.reads, layer.writes = list.pick(names, read), { names[number] }
  function layer.build(environment)
    local function size(value, axis) return names[value] and environment[names[value]].shape[axis] end
    local inputs = list.pick(environment, list.pick(names, node.inputs))
    local attributes = trusted and node.attributes or formulas.resolve(node.attributes, size)
    if not trusted then
      operators.check(
        node.operator,
        attributes,
        list.map(inputs, function(x) return { shape = x.shape, dtype = x.dtype } end)
      )
    end
    local build = BUILDERS[node.operator]
    return { build and build(attributes, inputs) or tracing.apply(node.operator, inputs, attributes) }
  end
  return layer
end

---A name for each value, which no input or output has.
---@param graph glnn.SavedGraph
---@return string[]
local function value_names(graph)
  local taken, mark = {}, "#"
  for _, port in ipairs(list.join(graph.inputs, graph.outputs)) do
    if taken[port.name] or port.name == "" then errors.raise("'%s' cannot name a second input or output", port.name) end
    taken[port.name] = true
    if port.name:sub(1, #mark) == mark then mark = port.name:match "^#*" .. "#" end
  end
  local names = list.map(graph.inputs, function(port) return port.name end)
  for number = #names + 1, #names + #graph.nodes do
    names[number] = ("%s%d"):format(mark, number)
  end
  return names
end

---@param graph glnn.SavedGraph # of the right form
---@param trusted? boolean # it was recorded just now, and not read from a file
---@return glnn.Definition
function graphs.define(graph, trusted)
  local names, refusals = value_names(graph), layers.refusals()
  local definition = { kind = "saved", graph = graph, inputs = graph.inputs, outputs = graph.outputs }
  definition.constants, definition.layers = {}, {}
  for index, node in ipairs(graph.nodes) do
    local number = #graph.inputs + index
    if node.operator == "constant" then
      local host = graph.arrays[node.attributes.array] or errors.raise("value %d of the graph names no array", number)
      definition.constants[names[number]] = create.constant(host)
    elseif trusted or operators.entries[node.operator] then
      table.insert(definition.layers, node_layer(node, names, number, trusted == true))
    else
      refusals.add("operator %s in a saved graph", node.operator:sub(1, 80))
    end
  end
  refusals.raise()
  local results = list.map(
    graph.outputs,
    function(port, index)
      return names[graph.results[index]] or errors.raise("the output '%s' is no value of the graph", port.name)
    end
  )
  table.insert(definition.layers, {
    name = "outputs",
    reads = results,
    writes = list.map(graph.outputs, function(port) return port.name end),
    build = function(environment) return list.pick(environment, results) end,
  })
  return definition
end

return graphs
