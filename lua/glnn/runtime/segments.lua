-- Traces a model's layers into a segment: as many of them as can be one plan. A layer that needs the contents of a
-- computed tensor ends the segment before it; if it still needs them as the first of the next, it is a host step.
local Symbols = require "glnn.sizes.symbols"
local array = require "glnn.array"
local arrays = require "glnn.device.arrays"
local class = require "glnn.tensor.class"
local definitions = require "glnn.definition"
local errors = require "glnn.base.errors"
local graph = require "glnn.compile.graph"
local jobs = require "glnn.base.jobs"
local layers = require "glnn.definition.layers"
local list = require "glnn.base.list"
local ops = require "glnn.ops"
local plan_cache = require "glnn.runtime.plan_cache"
local sizes = require "glnn.sizes"
local state = require "glnn.tensor.state"
local traces = require "glnn.runtime.traces"
local tracing = require "glnn.tensor.tracing"

local segments = {}

---Tensors by name between segments: constants, and arrays on the device. Ahead of a run they have no buffers.
---@alias glnn.Values table<string, any>

---Where a run has got to.
---@class glnn.Frontier
---@field position? integer # of the next layer; nil at the end
---@field values glnn.Values
---@field declared table<string, glnn.Size[]> # -1 or an open size where a value's may change; by default all may

---What a plan's port is bound to: a value by its name, a state, or a uniform.
---@alias glnn.PortKey string|glnn.State|glnn.DeviceArray

---@class glnn.Segment
---@field position integer # of its first layer
---@field next? integer # that of the segment after it
---@field expects { name: string, value: glnn.Value }[] # the constants and placeholders that it was traced with
---@field reads { name: string, shape: integer[] }[] # the inputs whose contents it was traced for
---@field traced? glnn.Graph # nil for a host step; only a function's keeps its outputs once it is compiled
---@field plan? glnn.Plan
---@field inputs glnn.PortKey[]
---@field outputs glnn.PortKey[]
---@field results { shape: glnn.Size[], dtype: glnn.Dtype }[] # of each output
---@field constants table<string, glnn.Value> # what later layers need that is known already
---@field operators integer

---Lists the numbers that a segment's symbols stand for: its inputs' sizes, then the contents that it reads.
---@param segment glnn.Segment
---@param values glnn.Values
---@param numbers any[] # overwritten, so that a repeated run makes no garbage
---@return boolean # false if the segment cannot suit these values, whatever its guards
function segments.measure(segment, values, numbers)
  local count = 0
  for _, expected in ipairs(segment.expects) do
    local value, wanted = values[expected.name], expected.value
    if wanted.constant then
      if not value.constant or ops.key(value) ~= ops.key(wanted) then return false end
    elseif value.constant or value.dtype ~= wanted.dtype or #value.shape ~= #wanted.shape then
      return false
    else
      for _, size in ipairs(value.shape) do
        count = count + 1
        numbers[count] = size
      end
    end
  end
  for _, read in ipairs(segment.reads) do
    local value = values[read.name]
    if not value.buffer or not list.equal(value.shape, read.shape) then return false end
    for _, element in ipairs(array.to_list(arrays.download(value))) do
      count = count + 1
      numbers[count] = element
    end
  end
  return true
end

---The values of a segment's symbols, if it is right for a run that has got this far.
---@param segment glnn.Segment
---@param frontier glnn.Frontier
---@return glnn.SizeValues?
function segments.match(segment, frontier)
  if segment.position ~= frontier.position then return nil end
  if not segment.traced then return {} end
  local numbers = {}
  return segments.measure(segment, frontier.values, numbers) and segment.traced.symbols:match(numbers) or nil
end

---One attempt at tracing a segment.
---@class glnn.Tracer
---@field engine glnn.Engine
---@field frontier glnn.Frontier
---@field segment glnn.Segment
---@field traced glnn.Graph
---@field scope glnn.Scope
---@field environment glnn.Environment
---@field placeholders table<glnn.PortKey, glnn.Tensor>
---@field contents table<glnn.Value, table> # of the inputs that were read, as the attributes of `numbers`
local Tracer = {}
Tracer.__index = Tracer

---@param key glnn.PortKey
---@param shape glnn.Size[]
---@param dtype glnn.Dtype
---@return glnn.Tensor
function Tracer:input(key, shape, dtype)
  if not self.placeholders[key] then
    self.placeholders[key] = tracing.placeholder(self.scope, shape, dtype)
    table.insert(self.segment.inputs, key)
    table.insert(self.traced.inputs, class.value(self.placeholders[key]))
  end
  return self.placeholders[key]
end

---@param placeholder glnn.Value
---@param open boolean
---@return glnn.Value?
function Tracer:read_input(placeholder, open)
  local name = self.segment.inputs[list.find(self.traced.inputs, placeholder)]
  if type(name) ~= "string" then return nil end
  local value = self.frontier.values[name]
  if not value.buffer then errors.raise_as("needs_run", "the contents of '%s' are not known before a run", name) end
  if not self.contents[placeholder] then
    table.insert(self.segment.reads, { name = name, shape = value.shape })
    local elements = array.to_list(arrays.download(value))
    elements = list.map(elements, function(element) return self.traced.symbols:add(element, open) end)
    self.contents[placeholder] = { shape = value.shape, dtype = value.dtype, values = elements }
  end
  local contents = self.contents[placeholder]
  return ops.record("numbers", {}, open and contents or sizes.replace(contents, sizes.fix))
end

---@param name string
function Tracer:admit(name)
  local value, declared = self.frontier.values[name], self.frontier.declared[name]
  local function open(size, axis)
    local may_change = not declared or declared[axis] == -1 or sizes.is_open(declared[axis])
    return self.traced.symbols:add(size, may_change)
  end
  local tensor = value.constant and class.wrap(value) or self:input(name, list.map(value.shape, open), value.dtype)
  self.environment[name] = tensor
  table.insert(self.segment.expects, { name = name, value = class.value(tensor) })
end

---@param engine glnn.Engine
---@param frontier glnn.Frontier
---@param symbols glnn.Symbols
---@return glnn.Tracer
function Tracer.new(engine, frontier, symbols)
  local self = setmetatable({ engine = engine, frontier = frontier, placeholders = {}, contents = {} }, Tracer)
  self.segment = {
    position = frontier.position,
    expects = {},
    reads = {},
    inputs = {},
    outputs = {},
    results = {},
    constants = {},
    operators = 1,
  }
  self.traced = { symbols = symbols, inputs = {}, outputs = {}, replaces = {} }
  self.environment = definitions.environment(engine.definition)

  local scope = { context = engine.context, records = true, options = engine.options, captured = engine.captured }
  scope.seeds = engine.seeds
  function scope.open_input(source) return self:input(source, source.shape, source.dtype) end
  scope.states = state.values(scope.open_input)
  if engine.definition.kind == "imported" then
    function scope.read_input(placeholder, open) return self:read_input(placeholder, open) end
    function scope.interrupt() errors.raise_as("needs_contents", "a layer needs the contents of a tensor") end
  end
  self.scope = scope
  for _, name in ipairs(engine:live(self.segment.position)) do
    self:admit(name)
  end
  return self
end

---Traces layers until one is interrupted, or until `limit`.
---@param limit integer
---@return boolean is_clean # false if the interrupted layer left guards or writes behind
function Tracer:trace_layers(limit)
  local all, symbols, states = self.engine.definition.layers, self.traced.symbols, assert(self.scope.states)
  for position = self.segment.position, limit - 1 do
    jobs.checkpoint()
    local version, sources, current = symbols.version, #symbols.sources, list.copy(states.current)
    local succeeded, problem = pcall(layers.run, all[position], self.environment)
    if not succeeded and errors.kind(problem) == "needs_contents" then
      self.segment.next = position
      local is_unwritten = list.all(states.written, function(which) return states.current[which] == current[which] end)
      return is_unwritten and symbols.version == version and #symbols.sources == sources
    elseif not succeeded then
      errors.rethrow(problem)
    end
  end
  self.segment.next = limit <= #all and limit or nil
  return true
end

---@param key glnn.PortKey
---@param value glnn.Value
function Tracer:output(key, value)
  table.insert(self.segment.outputs, key)
  table.insert(self.traced.outputs, value)
end

function Tracer:gather_results()
  local segment, engine, states = self.segment, self.engine, assert(self.scope.states)
  for _, name in ipairs(segment.next and engine:live(segment.next) or definitions.names(engine.definition.outputs)) do
    local value = tracing.graph_value(self.environment[name], ("the model's output '%s'"):format(name))
    if segment.next and value.constant then
      segment.constants[name] = value
    elseif not segment.next or not list.find(segment.inputs, name) then
      self:output(name, value)
    end
  end
  for _, which in ipairs(states.written) do
    self:output(which, tracing.graph_value(states.current[which]))
    -- Nothing can fail after the last segment has begun, so only that writes in place.
    local old = not segment.next and self.placeholders[which]
    self.traced.replaces[#segment.outputs] = old and class.value(old) or nil
  end
  segment.results = list.map(
    self.traced.outputs,
    function(value) return { shape = sizes.replace(value.shape, sizes.simplest), dtype = value.dtype } end
  )
  list.append(self.traced.outputs, self.scope.effects or {})
end

---@param engine glnn.Engine
---@param frontier glnn.Frontier
---@param symbols glnn.Symbols
---@param limit? integer # the layer to stop before
---@return glnn.Segment
local function record_with(engine, frontier, symbols, limit)
  local tracer, definition = Tracer.new(engine, frontier, symbols), engine.definition
  local segment, position = tracer.segment, tracer.segment.position
  local is_clean = tracing.within(tracer.scope, tracer.trace_layers, tracer, limit or #definition.layers + 1)
  if segment.next == position then
    segment.next = position + 1
    return segment
  end
  if not is_clean then return record_with(engine, frontier, Symbols.new(symbols.kind), segment.next) end
  tracing.within(tracer.scope, tracer.gather_results, tracer)
  segment.traced = tracer.traced
  segment.operators = definition.kind == "imported" and (segment.next or #definition.layers + 1) - position
    or #graph.order(list.slice(tracer.traced.outputs, 1, #segment.outputs))
  return segment
end

---Traces a segment, but does not compile it.
---@param engine glnn.Engine
---@param frontier glnn.Frontier
---@param kind glnn.SymbolsKind
---@return glnn.Segment
function segments.record(engine, frontier, kind)
  return Symbols.trace(kind, function(symbols) return record_with(engine, frontier, symbols) end)
end

---Whether a function now computes something else, at the sizes of the plans that were used last and longest ago.
---@param engine glnn.Engine
---@param agree fun(old: glnn.Segment, new: glnn.Segment): boolean
---@return boolean
function segments.has_changed(engine, agree)
  local cache = engine.cache
  for _, old in ipairs { cache[1], #cache > 1 and cache[#cache] or nil } do
    local is_same = agree(old, segments.record(engine, traces.frontier(old), "typical"))
    if not is_same and engine:is_current(old) then return true end
  end
  return false
end

---A function is traced again for new sizes, and must then be the function that its plans were made of.
---@param engine glnn.Engine
function segments.check_unchanged(engine)
  if engine.definition.kind ~= "function" or engine.options.pure then return end
  if not segments.has_changed(engine, traces.are_same) then return end
  errors.raise(
    "the compiled function no longer computes what it did: a variable that it reads has changed. Make that an "
      .. "input or a glnn.uniform, or compile the function again"
  )
end

---A function's layers are known only once it has been traced.
---@param traced glnn.Graph
---@param kept string[]
local function check_kept_names(traced, kept)
  local names = {}
  for _, value in ipairs(#kept > 0 and graph.order(traced.outputs) or {}) do
    names[value.name or ""] = true
  end
  for _, name in ipairs(kept) do
    if not names[name] then errors.raise("keep_fp32: no layer is named '%s'", name) end
  end
end

---@param engine glnn.Engine
---@param frontier glnn.Frontier
---@param is_first boolean
---@return glnn.Segment? # nil if it depends on the contents of a value that has none
local function trace_and_compile(engine, frontier, is_first)
  segments.check_unchanged(engine)
  local succeeded, segment = pcall(segments.record, engine, frontier, "typical")
  if not succeeded and errors.kind(segment) == "needs_run" then return nil end
  if not succeeded then errors.rethrow(segment) end
  local traced, is_function = segment.traced, engine.definition.kind ~= "imported"
  if not traced then return segment end
  -- The first plan may be the only one, so it is the fastest. The rest are more general, or there would be many.
  traced.symbols.is_sample = jobs.is_rehearsing()
  traced.symbols.speculates = is_first and not traced.symbols.is_sample
  if is_function then check_kept_names(traced, engine.options.keep_fp32 or {}) end
  plan_cache.compile(engine, segment, is_first)
  if is_function then
    local shapes = traces.input_shapes(segment)
    engine.planned_shapes[ops.describe(shapes)] = shapes
  else
    traced.outputs = {}
  end
  return segment
end

---@param engine glnn.Engine
---@param frontier glnn.Frontier
---@return glnn.Segment? # nil if it depends on the contents of a value that has none
function segments.compile(engine, frontier)
  local function measure(segment)
    local numbers = {}
    return segments.measure(segment, frontier.values, numbers) and numbers or nil
  end
  local is_first = list.all(engine.cache, function(other) return other.position ~= frontier.position end)
  local key = is_first and plan_cache.file_key(engine, frontier)
  local cached = key and plan_cache.read_segment(engine, key, measure)
  if cached then return cached end
  local segment = trace_and_compile(engine, frontier, is_first)
  if key and segment and segment.plan then plan_cache.write_segment(engine, key, segment, measure(segment) or {}) end
  return segment
end

return segments
