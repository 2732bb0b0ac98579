-- Tells whether two traces of a function, for the same sizes, compute the same.
local core = require "glnn.core"
local graph = require "glnn.compile.graph"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local ops = require "glnn.ops"
local sizes = require "glnn.sizes"
local tables = require "glnn.ops.tables"

local traces = {}

local digest

---@param value glnn.Value
---@return string
local function describe_attributes(value)
  local attributes = sizes.resolve(value.attributes)
  -- A table's function is a new closure in each trace, so it goes by what it gives.
  if value.operator.name == "table" then return ops.key(ops.constant(tables.make(value, attributes))) end
  if not value.operator.region then return ops.describe(attributes) end
  local body = attributes.body
  local inputs = list.join({ body.index }, body.carried, body.items, body.captured)
  return ops.describe { attributes.count, attributes.reverse, digest(inputs, body.outputs) }
end

---@param inputs glnn.Value[]
---@param outputs glnn.Value[]
---@return string
function digest(inputs, outputs)
  local names = {}
  for index, input in ipairs(inputs) do
    names[input] = ("input %d"):format(index)
  end
  local function names_of(values)
    return table.concat(list.map(values, function(value) return names[value] or ops.key(value) end), " ")
  end
  for _, value in ipairs((graph.order(outputs))) do
    jobs.checkpoint()
    names[value] = core.hash(value.operator.name .. describe_attributes(value) .. names_of(value.inputs))
  end
  return names_of(outputs)
end

---Whether a trace gives the first of another's outputs, from the first of its inputs.
---@param whole glnn.Segment
---@param part glnn.Segment
---@return boolean
function traces.begins_with(whole, part)
  local function first(items, like) return list.slice(items, 1, #like) end
  local inputs, outputs = part.traced.inputs, part.traced.outputs
  return list.equal(first(whole.inputs, part.inputs), part.inputs)
    and list.equal(first(whole.outputs, part.outputs), part.outputs)
    and digest(whole.traced.inputs, first(whole.traced.outputs, outputs)) == digest(inputs, outputs)
end

---@param a glnn.Segment
---@param b glnn.Segment
---@return boolean
function traces.are_same(a, b)
  return #a.inputs == #b.inputs and #a.traced.outputs == #b.traced.outputs and traces.begins_with(a, b)
end

---@param segment glnn.Segment
---@return integer[][] # that it was traced for
function traces.input_shapes(segment)
  return list.map(segment.expects, function(expected) return sizes.resolve(expected.value.shape) end)
end

---What a function's segment was traced from.
---@param segment glnn.Segment
---@return glnn.Frontier
function traces.frontier(segment)
  local frontier, sources, taken = { position = 1, values = {}, declared = {} }, segment.traced.symbols.sources, 0
  for _, expected in ipairs(segment.expects) do
    local shape = list.slice(sources, taken + 1, taken + #expected.value.shape)
    taken = taken + #shape
    frontier.values[expected.name] = ops.leaf(sizes.resolve(shape), expected.value.dtype)
    frontier.declared[expected.name] = shape
  end
  return frontier
end

return traces
