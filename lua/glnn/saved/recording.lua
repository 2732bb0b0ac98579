-- One trace of a function as plain data: its nodes, and the conditions on the inputs' sizes under which they are right.
local Symbols = require "glnn.sizes.symbols"
local errors = require "glnn.base.errors"
local formulas = require "glnn.saved.formulas"
local list = require "glnn.base.list"
local ops = require "glnn.ops"
local segments = require "glnn.runtime.segments"
local sizes = require "glnn.sizes"
local state = require "glnn.tensor.state"
local tabulated = require "glnn.ops.tables"
local traces = require "glnn.runtime.traces"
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
---@field rows? integer # the array that "column" reads, in which each row is one trace; only older files have one

---What all the variants of a graph share.
---@class glnn.GraphTables
---@field arrays glnn.Array[]
---@field states table[]
---@field numbers table<string|glnn.State, integer> # in those lists

---@return glnn.GraphTables
function recording.tables() return { arrays = {}, states = {}, numbers = {} } end

---@param tables glnn.GraphTables
---@param value glnn.Value # with an array
---@return integer
local function array_number(tables, value)
  local key, host = ops.key(value), assert(value.array)
  if not tables.numbers[key] then
    table.insert(tables.arrays, { dtype = host.dtype, shape = host.shape, bytes = host.bytes, offset = host.offset })
    tables.numbers[key] = #tables.arrays
  end
  return tables.numbers[key]
end

---@param tables glnn.GraphTables
---@param which glnn.State
---@return integer
local function state_number(tables, which)
  if not tables.numbers[which] then
    local initial = not which.stream and which.initial --[[@as glnn.Array?]]
    local described = { name = which.name, shape = which.shape, dtype = which.dtype, stream = which.stream }
    described.initial = initial and array_number(tables, ops.constant(initial)) or nil
    table.insert(tables.states, described)
    tables.numbers[which] = #tables.states
  end
  return tables.numbers[which]
end

---@class glnn.Recorder
---@field tables glnn.GraphTables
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
        state = state_number(self.tables, key --[[@as glnn.State]]),
      },
    }
  end
  if written.operator == ops.operators.table then
    written = ops.constant(tabulated.make(written, sizes.replace(written.attributes, sizes.fix)))
  end
  if not written.operator then
    return { operator = "constant", inputs = {}, attributes = { array = array_number(self.tables, written) } }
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
---@param tables glnn.GraphTables
---@return glnn.Variant
function recording.variant(segment, ports, tables)
  local traced, self = assert(segment.traced), setmetatable({ tables = tables, symbols = {}, keys = {} }, Recorder)
  for number, input in ipairs(traced.inputs) do
    self.keys[input] = number > #ports and segment.inputs[number] or nil
    for axis, size in ipairs(input.shape) do
      if sizes.is_open(size) then self.symbols[size.atom] = { "size", number, axis } end
    end
  end
  local variant = self:flatten(list.slice(traced.inputs, 1, #ports), traced.outputs) --[[@as glnn.Variant]]
  local values = variant.results
  variant.results = {}
  variant.writes = {}
  for index, key in ipairs(segment.outputs) do
    if state.is(key) then
      table.insert(variant.writes, {
        state = state_number(tables, key --[[@as glnn.State]]),
        value = values[index],
      })
    else
      variant.results[index] = values[index]
    end
  end
  variant.conditions = self:conditions(traced, ports)
  return variant
end

---@param engine glnn.Engine
---@param shapes integer[][]
---@param declared integer[][]
---@return glnn.Frontier
local function frontier_for(engine, shapes, declared)
  local frontier = { position = 1, values = {}, declared = {} }
  for index, port in ipairs(engine.definition.inputs) do
    frontier.values[port.name] = ops.leaf(shapes[index], port.dtype)
    frontier.declared[port.name] = declared[index]
  end
  return frontier
end

---Traces a function for inputs of these shapes, and leaves sizes open.
---@param engine glnn.Engine
---@param shapes integer[][]
---@param declared integer[][] # -1 keeps a size open
---@return glnn.Segment
function recording.trace_open(engine, shapes, declared)
  return segments.record(engine, frontier_for(engine, shapes, declared), "separate")
end

---A function's trace for just these shapes: that of its plan, if it has one with no open size.
---@param engine glnn.Engine
---@param shapes integer[][]
---@return glnn.Segment
function recording.trace(engine, shapes)
  local cached = engine:cached_segment(frontier_for(engine, shapes, shapes))
  local has_graph = cached and cached.traced.outputs[1] ~= nil
  if cached and has_graph and not sizes.any_open(cached.traced.symbols.sources) then return cached end
  segments.check_unchanged(engine)
  return recording.trace_open(engine, shapes, shapes)
end

---The shapes of the inputs that the latest used plan of a function was made for.
---@param engine glnn.Engine
---@return integer[][]?
function recording.latest_shapes(engine) return engine.cache[1] and traces.input_shapes(engine.cache[1]) end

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
