-- One trace of a function as plain data: its nodes, and the conditions on the inputs' sizes under which they are right.
local Symbols = require "glnn.sizes.symbols"
local errors = require "glnn.base.errors"
local formulas = require "glnn.saved.formulas"
local list = require "glnn.base.list"
local ops = require "glnn.ops"
local segments = require "glnn.runtime.segments"
local sizes = require "glnn.sizes"
local state = require "glnn.tensor.state"
local tables = require "glnn.ops.tables"
local walk = require "glnn.base.walk"

local recording = {}

---Values are numbered from 1: the inputs, and then the result of each node.
---@class glnn.Node
---@field operator string
---@field inputs integer[]
---@field attributes table
---@field name? string
---@field body? { nodes: glnn.Node[], results: integer[] } # of a loop

---@class glnn.Variant
---@field conditions { [1]: glnn.Formula, [2]: glnn.Formula, [3]: glnn.Formula }[] # a size, its least and its most
---@field nodes glnn.Node[]
---@field results integer[] # the value that each output is
---@field writes { state: integer, value: integer }[]
---@field rows? integer # the array that "column" reads, in which each row is one trace

---What all the variants of a graph share.
---@class glnn.Shelf
---@field arrays glnn.Array[]
---@field states table[]
---@field numbers table<string|glnn.State, integer> # in those lists

---@return glnn.Shelf
function recording.shelf() return { arrays = {}, states = {}, numbers = {} } end

---@param shelf glnn.Shelf
---@param value glnn.Value # with an array
---@return integer
local function array_number(shelf, value)
  local key, host = ops.key(value), assert(value.array)
  if not shelf.numbers[key] then
    table.insert(shelf.arrays, { dtype = host.dtype, shape = host.shape, bytes = host.bytes, offset = host.offset })
    shelf.numbers[key] = #shelf.arrays
  end
  return shelf.numbers[key]
end

---@param shelf glnn.Shelf
---@param which glnn.State
---@return integer
local function state_number(shelf, which)
  if not shelf.numbers[which] then
    local initial = not which.stream and which.initial --[[@as glnn.Array?]]
    local described = { name = which.name, shape = which.shape, dtype = which.dtype, stream = which.stream }
    described.initial = initial and array_number(shelf, ops.constant(initial)) or nil
    table.insert(shelf.states, described)
    shelf.numbers[which] = #shelf.states
  end
  return shelf.numbers[which]
end

---@class glnn.Recorder
---@field shelf glnn.Shelf
---@field symbols table<glnn.Atom, glnn.Formula>
---@field keys table<glnn.Value, glnn.PortKey> # of the placeholders
local Recorder = {}
Recorder.__index = Recorder

---A size that no formula can give is fixed instead.
---@param size glnn.OpenSize
---@param self glnn.Recorder
---@return any
local function as_attribute(size, self)
  local formula = formulas.of(sizes.simplest(size), self.symbols) or sizes.fix(size)
  return type(formula) == "table" and { [formulas.KEY] = formula } or formula
end

---What was asked for, where a value is a folded constant or the last of the operators that stand for one call.
---@param value glnn.Value
---@return glnn.Value
local function as_written(value)
  local written = value.origin or value
  -- Weights that are read from a file by its path are saved with their bytes.
  if written.operator and written.operator.embedded and #written.inputs == 0 then
    value.origin = written.operator.embedded(written)
  end
  return value.origin or value
end

---@param value glnn.Value
---@param inputs integer[]
---@return glnn.Node
function Recorder:node(value, inputs)
  local written, key = as_written(value), self.keys[value]
  if key then
    if not state.is(key) then return { operator = "uniform", inputs = {}, attributes = { array = key } } end
    return {
      operator = "state",
      inputs = {},
      attributes = {
        state = state_number(self.shelf, key --[[@as glnn.State]]),
      },
    }
  end
  if written.operator == ops.operators.table then
    written = ops.constant(tables.make(written, sizes.replace(written.attributes, sizes.fix)))
  end
  if not written.operator then
    return { operator = "constant", inputs = {}, attributes = { array = array_number(self.shelf, written) } }
  end

  local node = { operator = written.operator.name, inputs = inputs, name = not value.constant and value.name or nil }
  local attributes, body = written.attributes, written.operator.region and written.attributes.body
  if body then
    node.body = self:flatten(list.join({ body.index }, body.carried, body.items, body.captured), body.outputs)
    attributes =
      { count = attributes.count, reverse = attributes.reverse, carried = #body.carried, items = #body.items }
  end
  node.attributes = sizes.replace(attributes, as_attribute, self)
  return node
end

---@param inputs glnn.Value[]
---@param outputs glnn.Value[]
---@return { nodes: glnn.Node[], results: integer[] }
function Recorder:flatten(inputs, outputs)
  local nodes, numbers = {}, {}
  for number, input in ipairs(inputs) do
    numbers[input] = number
  end
  local order = walk(outputs, function(value) return not numbers[value] and as_written(value).inputs or nil end)
  for index, value in ipairs(order) do
    nodes[index] = self:node(value, list.pick(numbers, as_written(value).inputs))
    numbers[value] = #inputs + index
  end
  return { nodes = nodes, results = list.pick(numbers, outputs) }
end

---@param traced glnn.Graph
---@param ports glnn.Port[]
---@return table[]
function Recorder:conditions(traced, ports)
  local conditions, symbols = {}, traced.symbols
  for _, guarded in ipairs(symbols.guards) do
    if not formulas.of(guarded, self.symbols) then symbols:fix_all_in(guarded) end
  end
  for input, port in ipairs(ports) do
    for axis, declared in ipairs(port.shape) do
      local size = traced.inputs[input].shape[axis]
      local atom = sizes.is_open(size) and size.atom or { low = size, high = size }
      if declared == -1 then table.insert(conditions, { { "size", input, axis }, atom.low, atom.high }) end
    end
  end
  for _, guarded in ipairs(symbols.guards) do
    local is_input = self.symbols[guarded.atom or false]
    local formula = not is_input and formulas.of(guarded, self.symbols)
    if formula and not Symbols.are_fixed_in(guarded) then
      table.insert(conditions, { formula, guarded.low, guarded.high })
    end
  end
  return conditions
end

---@param segment glnn.Segment # a function's, which is the whole of it
---@param ports glnn.Port[] # the inputs, with -1 where they stay open
---@param shelf glnn.Shelf
---@return glnn.Variant
function recording.variant(segment, ports, shelf)
  local traced, self = assert(segment.traced), setmetatable({ shelf = shelf, symbols = {}, keys = {} }, Recorder)
  for number, input in ipairs(traced.inputs) do
    self.keys[input] = number > #ports and segment.inputs[number] or nil
    for axis, size in ipairs(input.shape) do
      if sizes.is_open(size) then self.symbols[size.atom] = { "size", number, axis } end
    end
  end
  local variant = self:flatten(list.slice(traced.inputs, 1, #ports), traced.outputs) --[[@as glnn.Variant]]
  local values = variant.results
  variant.results, variant.writes = {}, {}
  for index, key in ipairs(segment.outputs) do
    if state.is(key) then
      table.insert(variant.writes, {
        state = state_number(shelf, key --[[@as glnn.State]]),
        value = values[index],
      })
    else
      variant.results[index] = values[index]
    end
  end
  variant.conditions = self:conditions(traced, ports)
  return variant
end

---Traces a function for inputs of these shapes. With no open size, that is the trace of its plan if it has one.
---@param engine glnn.Engine
---@param shapes integer[][]
---@param declared? integer[][] # -1 keeps a size open
---@return glnn.Segment
function recording.trace(engine, shapes, declared)
  local frontier = { position = 1, values = {}, declared = {} }
  for index, port in ipairs(engine.definition.inputs) do
    frontier.values[port.name] = ops.leaf(shapes[index], port.dtype)
    frontier.declared[port.name] = (declared or shapes)[index]
  end
  local cached = not declared and engine:cached_segment(frontier)
  local has_graph = cached and cached.traced.outputs[1] ~= nil
  if cached and has_graph and not sizes.any_open(cached.traced.symbols.sources) then return cached end
  return segments.record(engine, frontier, "separate")
end

---The shapes of the inputs that each of a function's plans was made for, the latest used first.
---@param engine glnn.Engine
---@return integer[][][]
function recording.planned_shapes(engine)
  return list.map(engine.cache, function(segment)
    return list.map(segment.expects, function(expected) return sizes.resolve(expected.value.shape) end)
  end)
end

---@param nodes glnn.Node[]
---@return boolean
function recording.uses_texture(nodes)
  return list.any(nodes, function(node) return (ops.operators[node.operator] or {}).live end)
end

---@param variant glnn.Variant
function recording.check_savable(variant)
  if recording.uses_texture(variant.nodes) then
    errors.raise "save: the model uses a texture, which no file can hold; take or give a tensor, and bind the texture"
  end
  if list.any(variant.nodes, function(node) return node.operator == "uniform" end) then
    errors.raise "save: the model reads a uniform, which no file can hold; make it an input"
  end
end

return recording
