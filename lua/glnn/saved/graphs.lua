-- Models from the graphs that functions are saved as.
local array = require "glnn.array"
local class = require "glnn.tensor.class"
local create = require "glnn.tensor.create"
local definitions = require "glnn.definition"
local errors = require "glnn.base.errors"
local formulas = require "glnn.saved.formulas"
local list = require "glnn.base.list"
local nodes = require "glnn.saved.nodes"
local random = require "glnn.tensor.random"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local state = require "glnn.tensor.state"

local graphs = {}

---@class glnn.SavedGraph
---@field inputs glnn.Port[]
---@field outputs glnn.Port[]
---@field variants glnn.Variant[]
---@field arrays glnn.Array[]
---@field states table[]

---What begins the name of each node's value, and of no input or output.
---@param graph glnn.SavedGraph
---@return string
local function value_mark(graph)
  local taken, mark = {}, "#"
  for _, port in ipairs(list.join(graph.inputs, graph.outputs)) do
    if taken[port.name] or port.name == "" then errors.raise("'%s' cannot name a second input or output", port.name) end
    taken[port.name] = true
    if port.name:sub(1, #mark) == mark then mark = port.name:match "^#*" .. "#" end
  end
  return mark
end

---@param graph glnn.SavedGraph
---@param states? table<integer, glnn.State> # by default, new ones as the graph describes them
---@return glnn.NodeContext
local function node_context(graph, states)
  local constants, context = list.map(graph.arrays, create.constant), { trusted = states ~= nil }
  function context.constant(number) return constants[number] or errors.raise "a value of the graph names no array" end
  states = states
    or list.map(graph.states, function(saved)
      local initial = saved.initial and context.constant(saved.initial)
      return not saved.stream and state.new(saved.shape, { dtype = saved.dtype, name = saved.name, initial = initial })
    end)
  function context.state(number)
    local saved = graph.states[number] or errors.raise "a value of the graph names no state"
    return states[number] or random.stream_for(saved.stream.seed)
  end
  return context
end

---@param variant glnn.Variant
---@param context glnn.FormulaContext
---@return boolean
local function holds(variant, context)
  return list.all(variant.conditions, function(condition)
    local size = formulas.evaluate(condition[1], context)
    return sizes.at_most(formulas.evaluate(condition[2], context), size)
      and sizes.at_most(size, formulas.evaluate(condition[3], context))
  end)
end

---@param variant glnn.Variant
---@param arrays glnn.Array[]
---@return number[][]
local function rows_of(variant, arrays)
  if not variant.rows then return { {} } end
  local host = arrays[variant.rows]
  if not host or #host.shape ~= 2 then errors.raise "a variant of the graph names no table" end
  return array.to_nested(array.convert(host, "float64"))
end

---Finds the trace that was saved for the inputs' sizes. Only its own conditions become guards.
---@param graph glnn.SavedGraph
---@param inputs glnn.Tensor[]
---@return integer index
---@return number[] row
local function choose_variant(graph, inputs)
  local function size(input, axis) return inputs[input] and class.value(inputs[input]).shape[axis] end
  local function present_size(input, axis) return sizes.present(size(input, axis)) end
  for index, variant in ipairs(graph.variants) do
    for _, row in ipairs(rows_of(variant, graph.arrays)) do
      if holds(variant, { size = present_size, row = row }) and holds(variant, { size = size, row = row }) then
        return index, row
      end
    end
  end
  local given = table.concat(list.map(inputs, function(input) return shapes.format(input:bare_shape()) end), ", ")
  local message = "this model was not saved for inputs of %s. Either its function refused them, or it read a size as a "
    .. "number: use open_size there, or save it with these shapes among the option sizes"
  return errors.raise(message, given)
end

---@param made glnn.NodeLayers
---@param numbers integer[]
---@return string[]
local function names_of(made, numbers)
  return list.map(
    numbers,
    function(number) return made.names[number] or errors.raise "an output is no value of the graph" end
  )
end

---A formula may stand for any number of a node, and few of the checks on a file's nodes take an open size there.
---@param made glnn.NodeLayers
---@param inputs glnn.Tensor[]
---@param row number[]
---@return glnn.Environment
local function run_variant(made, inputs, row)
  local succeeded, result = pcall(nodes.run, made, inputs, { [nodes.ROW] = row, [nodes.INPUTS] = inputs })
  if succeeded then return result end
  local has_open_sizes = list.any(inputs, function(input) return sizes.any_open(class.value(input).shape) end)
  if has_open_sizes and errors.kind(result) == "refused" then
    errors.raise_as("needs_number", "%s", errors.inspect(result).text)
  end
  return errors.rethrow(result)
end

---@param graph glnn.SavedGraph # of the right form
---@return glnn.Definition
function graphs.define(graph)
  local context, mark, input_names = node_context(graph), value_mark(graph), definitions.names(graph.inputs)
  local variants = list.map(
    graph.variants,
    function(variant) return nodes.layers(variant.nodes, input_names, context, false, mark) end
  )
  local layer = { name = "function", reads = input_names, writes = definitions.names(graph.outputs) }

  function layer.build(outer)
    local inputs = list.pick(outer, input_names)
    local index, row = choose_variant(graph, inputs)
    local variant, made = graph.variants[index], variants[index]
    local environment = run_variant(made, inputs, row)
    for _, write in ipairs(variant.writes) do
      context.state(write.state):write(environment[names_of(made, { write.value })[1]])
    end
    if #variant.results ~= #graph.outputs then errors.raise "an output is no value of the graph" end
    return list.pick(environment, names_of(made, variant.results))
  end
  return {
    kind = "saved",
    graph = graph,
    inputs = graph.inputs,
    outputs = graph.outputs,
    constants = {},
    layers = { layer },
  }
end

---A definition with a layer for each operator of one variant, for looking inside it.
---@param graph glnn.SavedGraph
---@param states table<integer, glnn.State>
---@return glnn.Definition
function graphs.layered(graph, states)
  local variant, context = graph.variants[1], node_context(graph, states)
  local made = nodes.layers(variant.nodes, definitions.names(graph.inputs), context, false, value_mark(graph))
  local definition =
    { kind = "saved", graph = graph, inputs = graph.inputs, outputs = graph.outputs, constants = {}, layers = {} }
  for index, node in ipairs(variant.nodes) do
    local layer = made.layers[index]
    if node.operator == "constant" then
      definition.constants[layer.writes[1]] = type(node.attributes.array) == "number"
          and context.constant(node.attributes.array)
        or nil
    else
      table.insert(definition.layers, layer)
    end
  end
  local results = names_of(made, variant.results)
  local function build(environment) return list.pick(environment, results) end
  table.insert(
    definition.layers,
    { name = "outputs", reads = results, writes = definitions.names(graph.outputs), build = build }
  )
  return definition
end

return graphs
