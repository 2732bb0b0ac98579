-- Traces a model's layers into a segment: as many of them as can be one plan. A layer that needs the contents of a
-- computed tensor ends the segment before it; if it still needs them as the first of the next, it is a host step.
local class = require "glnn.tensor.class"
local compile = require "glnn.compile"
local errors = require "glnn.base.errors"
local graph = require "glnn.compile.graph"
local layers = require "glnn.definition.layers"
local list = require "glnn.base.list"
local ops = require "glnn.ops"
local reveal = require "glnn.runtime.reveal"
local storage = require "glnn.device.storage"
local tracing = require "glnn.tensor.tracing"

local segments = {}

---Tensors by name between segments. Each is constant or has a buffer, except while a model compiles ahead of a run.
---@alias glnn.Values table<string, glnn.Value>

---@class glnn.Segment
---@field position integer # of its first layer
---@field next? integer # that of the segment after it
---@field expects glnn.Values # the constants, or else the shapes and dtypes, that it was traced for
---@field guards table<string, string> # the bytes that these tensors must hold for the plan to be right
---@field plan? glnn.Plan # nil for a host step
---@field placeholders? glnn.Value[]
---@field graph? glnn.Value[] # the outputs, then the effects; only a function's is kept, to be saved as it runs
---@field inputs string[] # the plan's ports
---@field outputs string[]
---@field results glnn.Value[] # the shape and dtype of each output
---@field constants glnn.Values # what later layers need that is known already
---@field operators integer

local INTERRUPTED, PREMATURE = {}, {}

---@param a glnn.Value|glnn.Port
---@param b glnn.Value|glnn.Port
---@return boolean
function segments.are_alike(a, b) return a.dtype == b.dtype and list.equal(a.shape, b.shape) end

---@param value glnn.Value
---@return string
local function raw_bytes(value) return value.buffer:read(0, storage.dense_bytes(value.shape, value.dtype)) end

---Whether a segment is right for the layers from `position` on, given these values.
---@param segment glnn.Segment
---@param position integer
---@param values glnn.Values
---@return boolean
function segments.fits(segment, position, values)
  if segment.position ~= position then return false end
  for name, expected in pairs(segment.expects) do
    local value = values[name]
    if not segments.are_alike(value, expected) or not value.constant ~= not expected.constant then return false end
    if value.constant and ops.key(value) ~= ops.key(expected) then return false end
  end
  for name, bytes in pairs(segment.guards) do
    if not values[name].buffer or raw_bytes(values[name]) ~= bytes then return false end
  end
  return true
end

---@param engine glnn.Engine
---@param segment glnn.Segment
---@param values glnn.Values
---@return glnn.Scope
---@return glnn.Environment
---@return glnn.Value[] placeholders
local function open_scope(engine, segment, values)
  local scope, name_of, placeholders = { context = engine.context, records = true }, {}, {}
  scope.captured = engine.captured
  local environment = setmetatable({}, { __index = engine.definition.constants })
  for _, name in ipairs(engine:live(segment.position)) do
    local value = values[name]
    segment.expects[name] = value.constant and value or ops.leaf(value.shape, value.dtype)
    environment[name] = value.constant and class.wrap(value) or tracing.placeholder(scope, value.shape, value.dtype)
    if not value.constant then
      local placeholder = class.value(environment[name])
      name_of[placeholder], placeholders[#placeholders + 1], segment.inputs[#segment.inputs + 1] =
        name, placeholder, name
    end
  end
  local function read_and_guard(placeholder)
    local value = values[name_of[placeholder]]
    if not value.buffer then error(PREMATURE) end
    segment.guards[name_of[placeholder]] = raw_bytes(value)
    return storage.download(value.buffer, value.shape, value.dtype)
  end
  if engine.definition.source then
    scope.reveal = function(value) return reveal(value, read_and_guard) end
    scope.interrupt = function() error(INTERRUPTED) end
  end
  return scope, environment, placeholders
end

---Traces layers until one is interrupted, whose guards are then dropped.
---@param definition glnn.Definition
---@param segment glnn.Segment
---@param environment glnn.Environment
local function trace_layers(definition, segment, environment)
  for position = segment.position, #definition.layers do
    local guarded = list.keys(segment.guards)
    local succeeded, problem = pcall(layers.run, definition.layers[position], environment)
    if problem == INTERRUPTED then
      for _, name in ipairs(list.keys(segment.guards)) do
        segment.guards[name] = list.find(guarded, name) and segment.guards[name] or nil
      end
      segment.next = position
      return
    elseif not succeeded then
      error(problem, 0)
    end
  end
end

---@param engine glnn.Engine
---@param segment glnn.Segment
---@param environment glnn.Environment
---@return glnn.Value[]
local function gather_results(engine, segment, environment)
  local results = {}
  for _, name in ipairs(segment.next and engine:live(segment.next) or engine:result_names()) do
    local value = tracing.graph_value(environment[name], ("the model's output '%s'"):format(name))
    if segment.next and value.constant then
      segment.constants[name] = value
    elseif not segment.next or not list.find(segment.inputs, name) then
      results[#results + 1], segment.outputs[#segment.outputs + 1] = value, name
    end
  end
  return results
end

---Traces a segment, but does not compile it.
---@param engine glnn.Engine
---@param position integer
---@param values glnn.Values
---@return glnn.Segment
function segments.record(engine, position, values)
  local segment = { position = position, expects = {}, guards = {}, constants = {}, operators = 1 }
  segment.inputs, segment.outputs, segment.results = {}, {}, {}
  local scope, environment, placeholders = open_scope(engine, segment, values)
  tracing.within(scope, trace_layers, engine.definition, segment, environment)
  if segment.next == position then
    segment.next = position + 1
    return segment
  end
  local results = tracing.within(scope, gather_results, engine, segment, environment)
  segment.operators = engine.definition.source and (segment.next or #engine.definition.layers + 1) - position
    or #graph.order(results)
  segment.results = list.map(results, function(value) return { shape = value.shape, dtype = value.dtype } end)
  segment.placeholders, segment.graph = placeholders, list.join(results, scope.effects or {})
  return segment
end

---A function's layers are known only once it has been traced.
---@param segment glnn.Segment
---@param kept string[]
local function check_kept_names(segment, kept)
  local names = {}
  for _, value in ipairs(#kept > 0 and graph.order(segment.graph) or {}) do
    names[value.name or ""] = true
  end
  for _, name in ipairs(kept) do
    if not names[name] then errors.raise("keep_fp32: no layer is named '%s'", name) end
  end
end

---@param engine glnn.Engine
---@param position integer
---@param values glnn.Values
---@return glnn.Segment
local function trace(engine, position, values)
  local segment, definition = segments.record(engine, position, values), engine.definition
  if not segment.graph then return segment end
  local is_function = not definition.source and not definition.graph
  if is_function then check_kept_names(segment, engine.options.keep_fp32 or {}) end
  segment.plan = compile.plan(engine.context, segment.placeholders, segment.graph, engine.options, engine.weights)
  segment.graph = is_function and segment.graph or nil
  return segment
end

---@param engine glnn.Engine
---@param position integer
---@param values glnn.Values
---@return glnn.Segment? # nil if it depends on the contents of a value that has none
function segments.trace(engine, position, values)
  local succeeded, result = pcall(trace, engine, position, values)
  if not succeeded and result ~= PREMATURE then error(result, 0) end
  return succeeded and result or nil
end

---Runs a host step, one operator at a time.
---@param engine glnn.Engine
---@param segment glnn.Segment
---@param values glnn.Values # receives the results
function segments.run_on_host(engine, segment, values)
  local layer = engine.definition.layers[segment.position]
  local environment = setmetatable({}, { __index = engine.definition.constants })
  for name in pairs(segment.expects) do
    environment[name] = class.wrap(values[name])
  end
  tracing.within({ context = engine.context, records = false }, function()
    layers.run(layer, environment)
    for _, name in ipairs(layer.writes) do
      if name ~= "" then values[name] = tracing.on_device(environment[name], layer.operator, engine.context) end
    end
  end)
end

return segments
