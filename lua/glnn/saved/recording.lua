-- What a composed model's function does for one set of input shapes, as a flat list of nodes.
local Symbols = require "glnn.base.symbols"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local ops = require "glnn.ops"
local segments = require "glnn.runtime.segments"
local sizes = require "glnn.base.sizes"

local recording = {}

---Values are numbered from 1: the inputs, and then the result of each node.
---@class glnn.Node
---@field operator string
---@field inputs integer[]
---@field attributes table
---@field name? string

---@class glnn.Recording
---@field nodes glnn.Node[]
---@field results integer[]
---@field values glnn.Value[] # by number

---What was asked for, where a value is a folded constant or the last of the operators that stand for one call.
---@param value glnn.Value
---@return glnn.Value
local function as_written(value) return value.origin or value end

---@param inputs glnn.Value[]
---@param outputs glnn.Value[]
---@return glnn.Recording
local function flatten(inputs, outputs)
  local values, nodes, numbers = list.slice(inputs), {}, {}
  for number, input in ipairs(inputs) do
    numbers[input] = number
  end
  local stack, visited = { { inputs = outputs } }, { 0 }
  while #stack > 1 or visited[1] < #outputs do
    local depth = #stack
    local value, written = stack[depth], as_written(stack[depth])
    visited[depth] = visited[depth] + 1
    local input = written.inputs[visited[depth]]
    if not input then
      nodes[#nodes + 1] = {
        operator = written.operator and written.operator.name or "constant",
        inputs = list.pick(numbers, written.inputs),
        attributes = written.attributes,
        name = not value.constant and value.name or nil,
      }
      values[#values + 1], numbers[value], stack[depth] = value, #values + 1, nil
    elseif not numbers[input] then
      stack[depth + 1], visited[depth + 1] = input, 0
    end
  end
  return { nodes = nodes, results = list.pick(numbers, outputs), values = values }
end

---The graph that the model runs, or would run, for inputs of these shapes.
---@param engine glnn.Engine
---@param shapes integer[][]
---@return glnn.Recording
function recording.of(engine, shapes)
  local values = {}
  for index, port in ipairs(engine.definition.inputs) do
    values[port.name] = ops.leaf(shapes[index], port.dtype)
  end
  local frontier = { position = 1, values = values, declared = {} }
  local traced = assert(segments.record(engine, frontier, Symbols.new "fixed").traced)
  return flatten(traced.inputs, traced.outputs)
end

---The shapes of the inputs in the latest plan, if there is one.
---@param engine glnn.Engine
---@return integer[][]?
function recording.latest_shapes(engine)
  local segment = engine.cache[1]
  return segment and list.map(segment.expects, function(expected) return sizes.resolve(expected.value.shape) end)
end

---Makes plain data of recordings that all have these nodes.
---@param definition glnn.Definition
---@param inputs glnn.Port[]
---@param nodes glnn.Node[]
---@param recordings glnn.Recording[]
---@return glnn.SavedGraph
function recording.to_graph(definition, inputs, nodes, recordings)
  local first, arrays, places = recordings[1], {}, {}
  local graph = { inputs = inputs, arrays = arrays, results = list.slice(first.results, 1, #definition.outputs) }
  graph.nodes = list.map(nodes, function(node, index)
    if node.operator ~= "constant" then return node end
    local value = first.values[#inputs + index]
    local key = ops.key(value)
    if not places[key] then
      local host = assert(value.array)
      places[key] = #arrays + 1
      arrays[places[key]] = { dtype = host.dtype, shape = host.shape, bytes = host.bytes, offset = host.offset }
    end
    return { operator = "constant", inputs = {}, attributes = { array = places[key] } }
  end)
  graph.outputs = list.map(definition.outputs, function(port, index)
    local result = first.values[first.results[index]]
    local shape = list.slice(result.shape)
    for _, other in ipairs(recordings) do
      local others = other.values[first.results[index]].shape
      shape = list.map(shape, function(size, axis) return size == others[axis] and size or -1 end)
    end
    return { name = port.name, dtype = result.dtype, shape = shape }
  end)
  return graph
end

---@param nodes glnn.Node[]
---@return boolean
function recording.uses_texture(nodes)
  return not list.all(nodes, function(node) return not (ops.operators[node.operator] or {}).live end)
end

---@param made glnn.Recording
function recording.check_savable(made)
  if recording.uses_texture(made.nodes) then
    errors.raise "save: the model uses a texture, which no file can hold; take or give a tensor, and bind the texture"
  end
end

return recording
