-- Keeps the first plan of each of a model file's segments on disk, so that a later process neither traces nor compiles
-- it. An entry serves only the sizes that it was made for, so a model computes the same with the cache as without.
local Symbols = require "glnn.sizes.symbols"
local core = require "glnn.core"
local description = require "glnn.device.description"
local disk_cache = require "glnn.device.disk_cache"
local expressions = require "glnn.sizes.expressions"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local ops = require "glnn.ops"
local snapshot = require "glnn.base.snapshot"
local weights = require "glnn.compile.weights"

local plan_cache = {}

---The options that do not change a plan, or reach its key in another way.
local IGNORED_OPTIONS = { "context", "progress", "report", "shapes", "binaries" }

---About what it takes to store or restore a plan, which cannot be cut.
local SNAPSHOT_SECONDS = 0.004

---@return glnn.Landmarks
local function landmarks()
  local named = { size = expressions.metatable, symbols = Symbols }
  for number, operation in ipairs(expressions.operations) do
    named["operation " .. number] = operation
  end
  for name, operator in pairs(ops.operators) do
    named["operator " .. name] = operator
  end
  return named
end

---@param engine glnn.Engine
---@param frontier glnn.Frontier
---@return string? # nil if the plan depends on more than a key can hold
function plan_cache.key(engine, frontier)
  local options = list.copy(engine.options)
  for _, name in ipairs(IGNORED_OPTIONS) do
    options[name] = nil
  end
  local has_function = options.kernels and type(options.kernels.group_size) == "function"
  if not engine.weights.owner or options.tune or has_function then return nil end
  local inputs = list.map(engine:live(assert(frontier.position)), function(name)
    local value = frontier.values[name]
    return value.constant and ops.key(value) or { value.dtype, value.shape, frontier.declared[name] or false }
  end)
  local device = description.of(engine.context)
  local conditions = { _VERSION, device.debug, device.quirks, device.memory_limit, options, frontier.position, inputs }
  return "plan " .. engine.weights.owner .. core.hash(ops.describe(conditions))
end

---Leaves out what only compiling needs: the graph, and what was worked out about sizes.
---@param object table
---@return table
local function essentials(object)
  local metatable, kept = getmetatable(object), object
  local is_value = object.attributes and object.inputs and object.dtype -- values have no metatable
  if metatable == Symbols then
    kept = list.copy(object)
    kept.interned = {}
  elseif metatable == expressions.metatable then
    kept = list.copy(object)
    kept.known = { key = object.known.key, products = {} }
  elseif object.role == "constant" then
    kept = list.copy(object)
    kept.value = nil
  elseif is_value then
    kept = ops.leaf(object.shape, object.dtype)
    kept.constant = object.constant
    kept.key = object.constant and ops.key(object)
    kept.operator = object.operator
    kept.attributes = object.attributes
  end
  return kept
end

---Whether it hands on only tensors by name, and constants that are small arrays. States are objects of one process.
---@param segment glnn.Segment
---@return boolean
local function is_self_contained(segment)
  for _, constant in pairs(segment.constants) do
    if not constant.array or #constant.array.bytes > 8 * ops.SMALL then return false end
  end
  return list.all(list.join(segment.inputs, segment.outputs), function(key) return type(key) == "string" end)
end

---@param engine glnn.Engine
---@param key string
---@param segment glnn.Segment
---@param numbers any[] # that it was traced for
function plan_cache.write(engine, key, segment, numbers)
  local stored, plan = list.copy(segment), list.copy(assert(segment.plan))
  if not (is_self_contained(segment) and weights.are_kept(engine.weights, plan.steps)) then return end
  plan.context, plan.constants = nil, {}
  stored.plan = plan
  stored.traced = { symbols = segment.traced.symbols, inputs = {}, outputs = {} }
  stored.constants = {}
  local arrays = {}
  for name, constant in pairs(segment.constants) do
    arrays[#arrays + 1] = { name = name, array = constant.array }
  end
  jobs.make_room(SNAPSHOT_SECONDS)
  local bytes = snapshot.take({ segment = stored, arrays = arrays, numbers = numbers }, landmarks(), essentials)
  if bytes then disk_cache.write(engine.context, key, bytes) end
end

---@param engine glnn.Engine
---@param key string
---@param measure fun(segment: glnn.Segment): any[]? # the numbers that a segment would be traced for now
---@return glnn.Segment? # nil unless it and all its weights are there, whole
function plan_cache.read(engine, key, measure)
  jobs.make_room(SNAPSHOT_SECONDS)
  local bytes = disk_cache.read(engine.context, key)
  if not bytes then return nil end
  local entry = snapshot.restore(bytes, landmarks())
  local segment = entry.segment
  local numbers = measure(segment)
  if not (numbers and list.equal(numbers, entry.numbers)) then return nil end
  for _, constant in ipairs(entry.arrays) do
    segment.constants[constant.name] = ops.constant(constant.array)
  end
  segment.plan.context = engine.context
  return weights.attach(engine.weights, segment.plan, jobs.report) and segment or nil
end

return plan_cache
