-- Keeps plans on disk, so that a later process does not compile them. An entry serves only the sizes that it was made
-- for, so a model computes the same with the cache as without.
--
-- A plan is found by a hash of its traced graph, which follows whatever a function or a checkpoint has become. A model
-- file's first plan is found sooner, by a hash of the file, and is then not traced either.
local Symbols = require "glnn.sizes.symbols"
local array = require "glnn.array"
local compile = require "glnn.compile"
local core = require "glnn.core"
local description = require "glnn.device.description"
local disk_cache = require "glnn.device.disk_cache"
local expressions = require "glnn.sizes.expressions"
local fingerprint = require "glnn.fingerprint"
local graph = require "glnn.compile.graph"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local ops = require "glnn.ops"
local shapes = require "glnn.base.shapes"
local snapshot = require "glnn.base.snapshot"
local weights = require "glnn.compile.weights"

local plan_cache = {}

---The options that do not change a plan, or reach its key in another way.
local IGNORED_OPTIONS = { "context", "progress", "report", "shapes", "binaries" }

---A smaller graph compiles in a few milliseconds, and programs make many.
local FEWEST_OPERATORS = 64

---An entry holds the arrays that the compiler made, if none has more elements than this.
local MOST_ELEMENTS = 65536

---@param constants? table<string, glnn.Value> # of a trace, by key
---@return glnn.Landmarks
local function landmarks(constants)
  local named = list.copy(constants or {}) ---@type table<string, any>
  named.size = expressions.metatable
  named.symbols = Symbols
  for number, operation in ipairs(expressions.operations) do
    named["operation " .. number] = operation
  end
  for name, operator in pairs(ops.operators) do
    named["operator " .. name] = operator
  end
  return named
end

---@param object table
---@param names string[]
---@return table # a copy
local function without(object, names)
  local kept = list.copy(object)
  for _, name in ipairs(names) do
    kept[name] = nil
  end
  return kept
end

---@param object table
---@return boolean
local function is_value(object)
  local has_fields = object.attributes and object.inputs and object.dtype
  return has_fields ~= nil and not getmetatable(object)
end

---Leaves out what was worked out about sizes.
---@param object table
---@return table
local function without_memos(object)
  local metatable, kept = getmetatable(object), object
  if metatable == Symbols then
    kept = list.copy(object)
    kept.interned = {}
  elseif metatable == expressions.metatable then
    kept = list.copy(object)
    kept.known = { key = object.known.key, products = {} }
  end
  return kept
end

---@param engine glnn.Engine
---@param subject table # what is compiled
---@param stand_in glnn.StandIn
---@return string? # nil if the plan depends on more than a key can hold, such as a function, a texture or a timing
local function key_of(engine, subject, stand_in)
  if engine.options.tune or not disk_cache.folder() then return nil end
  local device, options = description.of(engine.context), without(engine.options, IGNORED_OPTIONS)
  local conditions = { _VERSION, fingerprint, device.debug, device.quirks, device.memory_limit, options, subject }
  local bytes = snapshot.take(conditions, landmarks(), stand_in)
  return bytes and "plan " .. core.hash(bytes)
end

---The key of a model file's segment, ahead of its trace.
---@param engine glnn.Engine
---@param frontier glnn.Frontier
---@return string?
function plan_cache.file_key(engine, frontier)
  if not engine.weights.owner then return nil end
  local inputs = list.map(engine:live(assert(frontier.position)), function(name)
    local value = frontier.values[name]
    return value.constant and ops.key(value) or { value.dtype, value.shape, frontier.declared[name] or false }
  end)
  local subject = { engine.weights.owner, frontier.position, ops.describe(inputs), jobs.is_rehearsing() }
  return key_of(engine, subject, without_memos)
end

---@param engine glnn.Engine
---@param traced glnn.Graph
---@return string?
---@return table<string, glnn.Value> constants # by key: the graph's, and all that they are computed from
local function graph_key(engine, traced)
  local used, constants = {}, {}
  local key = key_of(engine, traced, function(object)
    if not is_value(object) then return without_memos(object) end
    if not object.constant then return without(object, { "scope", "origin" }) end
    used[#used + 1] = object
    return ops.key(object)
  end)
  for _, constant in ipairs((graph.order(used, function() return true end))) do
    constants[ops.key(constant)] = constant
  end
  return key, constants
end

---What a plan needs of a value to run: its operator, but not the graph before it.
---@param value glnn.Value
---@return glnn.Value
local function detached(value)
  local kept = ops.leaf(value.shape, value.dtype)
  kept.constant = value.constant
  kept.key = value.constant and ops.key(value) or nil
  kept.operator = value.operator
  kept.attributes = value.attributes
  return kept
end

---@param plan glnn.Plan
---@return glnn.Plan
local function without_memory(plan)
  local kept = without(plan, { "context" })
  kept.constants = {}
  return kept
end

---@param engine glnn.Engine
---@param key? string
---@param entry table
---@param constants? table<string, glnn.Value>
---@param stand_in glnn.StandIn
local function write(engine, key, entry, constants, stand_in)
  local bytes = key and snapshot.take(entry, landmarks(constants), stand_in)
  if key and bytes then disk_cache.write(engine.context, key, bytes) end
end

---@param engine glnn.Engine
---@param key? string
---@param constants? table<string, glnn.Value>
---@return table? entry
local function read(engine, key, constants)
  local bytes = key and disk_cache.read(engine.context, key)
  return bytes and snapshot.restore(bytes, landmarks(constants)) or nil
end

---Whether it hands on only tensors by name, and constants that are small arrays. Only a trace finds a state.
---@param segment glnn.Segment
---@return boolean
local function is_self_contained(segment)
  for _, constant in pairs(segment.constants) do
    if not constant.array or #constant.array.bytes > 8 * ops.SMALL then return false end
  end
  return list.all(list.join(segment.inputs, segment.outputs), function(key) return type(key) == "string" end)
end

---A file's entry has no way to compute its weights, so it serves only while the cache has them all.
---@param engine glnn.Engine
---@param key string
---@param segment glnn.Segment
---@param numbers any[] # that it was traced for
function plan_cache.write_segment(engine, key, segment, numbers)
  local stored, plan = list.copy(segment), assert(segment.plan)
  if not (is_self_contained(segment) and weights.fit_cache(engine.weights, plan.steps)) then return end
  stored.plan = without_memory(plan)
  stored.traced = { symbols = segment.traced.symbols, inputs = {}, outputs = {} }
  stored.constants = {}
  local arrays = {}
  for name, constant in pairs(segment.constants) do
    arrays[name] = constant.array
  end
  write(engine, key, { segment = stored, arrays = arrays, numbers = numbers }, nil, function(object)
    if object.role == "constant" then return without(object, { "value" }) end
    return is_value(object) and detached(object) or without_memos(object)
  end)
end

---@param engine glnn.Engine
---@param key string
---@param measure fun(segment: glnn.Segment): any[]? # the numbers that a segment would be traced for now
---@return glnn.Segment? # nil unless it and all its weights are there, whole
function plan_cache.read_segment(engine, key, measure)
  local entry = read(engine, key)
  local numbers = entry and measure(entry.segment)
  if not (entry and numbers and list.equal(numbers, entry.numbers)) then return nil end
  local segment = entry.segment
  for name, host in pairs(entry.arrays) do
    segment.constants[name] = ops.constant(host)
  end
  segment.plan.context = engine.context
  return weights.attach(engine.weights, segment.plan, jobs.report) and segment or nil
end

---A graph's entry keeps how each weight is computed from the constants of the trace, but none of those.
---@param constants table<string, glnn.Value>
---@return glnn.StandIn
local function with_recipes(constants)
  return function(object)
    if not is_value(object) then return without_memos(object) end
    local kept, host = detached(object), object.array
    if not object.constant then return kept end
    if constants[kept.key] then return constants[kept.key] end
    if host and shapes.count(host.shape) > MOST_ELEMENTS then return nil end
    kept.inputs = object.inputs
    kept.array = host and { dtype = host.dtype, shape = host.shape, bytes = array.bytes(host) }
    return kept
  end
end

---Gives a traced segment its plan, from the cache if that has one for its graph.
---@param engine glnn.Engine
---@param segment glnn.Segment
---@param is_first boolean # of the plans for its layers
function plan_cache.compile(engine, segment, is_first)
  local context, traced = engine.context, assert(segment.traced)
  local is_of_file = engine.weights.owner ~= nil
  local has_file_entry = is_of_file and is_first and is_self_contained(segment) and not engine.weights.is_in_archive
  local key, constants
  if not has_file_entry and (is_of_file or segment.operators >= FEWEST_OPERATORS) then
    key, constants = graph_key(engine, traced)
  end
  local entry = read(engine, key, constants)
  if entry then
    -- The plan's sizes are made of its own symbols, which also hold the guards that compiling added.
    traced.symbols = entry.symbols
    segment.results = entry.results
    segment.plan = entry.plan
    entry.plan.context = context
    weights.attach(engine.weights, entry.plan, jobs.report, function(value) return compile.evaluate(value, context) end)
  else
    segment.plan = compile.plan(context, traced, engine.options, engine.weights)
    entry = { plan = without_memory(segment.plan), symbols = traced.symbols, results = segment.results }
    write(engine, key, entry, constants, with_recipes(constants))
  end
end

return plan_cache
