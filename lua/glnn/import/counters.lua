-- Finds how many turns a loop takes, where its condition only compares counters with bounds. Converters write counted
-- loops this way.
local dimensions = require "glnn.import.dimensions"
local dtypes = require "glnn.base.dtypes"
local list = require "glnn.base.list"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local tracing = require "glnn.tensor.tracing"

local counters = {}

---What the operators of both formats do to a scalar.
local ROLES =
  { Add = "add", ADD = "add", And = "and", LOGICAL_AND = "and", Less = "less", LESS = "less", Identity = "same" }

---A subgraph that a loop calls, with what its inputs hold in the first turn.
---@class glnn.LoopGraph
---@field graph glnn.Subgraph
---@field arguments glnn.Tensor[]
---@field steps table<integer, integer> # by input: how much each turn adds to it, where that is known

---@param graph glnn.Subgraph
---@param name string
---@return string name # of the same tensor, before any copies
---@return string? role
---@return string[] operands
local function origin(graph, name)
  local layer = graph.writers[name]
  local role = layer and ROLES[layer.operator]
  if role == "same" then return origin(graph, layer.reads[1]) end
  return name, role, layer and layer.reads
end

---@param graph glnn.Subgraph
---@param name string
---@return integer? # of the input that it is a copy of
function counters.input_behind(graph, name) return list.find(graph.inputs, (origin(graph, name))) end

---A tensor's value, if it is the same at every turn.
---@param loop glnn.LoopGraph
---@param name string
---@return glnn.Tensor?
local function invariant(loop, name)
  local part = loop.graph:part { name }
  local reads = { name }
  for _, layer in ipairs(part.layers) do
    if layer.is_volatile then return nil end
    list.append(reads, layer.reads)
  end
  for index, input in ipairs(part.inputs) do
    if loop.steps[index] ~= 0 and list.find(reads, input) then return nil end
  end
  return part:run(loop.arguments)[1]
end

local function is_counter(x) return x and not dtypes.is_float(x.dtype) and dimensions.count(x) == 1 end

---Sees a tensor as one of the inputs plus a constant.
---@param loop glnn.LoopGraph
---@param name string
---@return integer? input
---@return integer offset
local function as_offset(loop, name)
  local source, role, operands = origin(loop.graph, name)
  if role ~= "add" then return list.find(loop.graph.inputs, source), 0 end
  for side = 1, 2 do
    local input = counters.input_behind(loop.graph, operands[side])
    local added = input and invariant(loop, operands[3 - side])
    if added and is_counter(added) and tracing.is_constant(added) then return input, added:item() end
  end
  return nil, 0
end

---Fills in the steps of the carried values that stay the same, or count.
---@param body glnn.LoopGraph
---@param feeds table<integer, string> # by input: the output that it gets for the next turn
function counters.find_steps(body, feeds)
  for input, name in pairs(feeds) do
    if counters.input_behind(body.graph, name) == input then body.steps[input] = 0 end
  end
  for input, name in pairs(feeds) do
    if not body.steps[input] and type(body.arguments[input]) == "userdata" and is_counter(body.arguments[input]) then
      local source, offset = as_offset(body, name)
      if source == input and offset > 0 then body.steps[input] = offset end
    end
  end
end

---The first turn, counted from 0, at which a condition fails.
---@param loop glnn.LoopGraph
---@param name string # of the condition
---@return glnn.Size? # math.huge if it never does; nil if that is not known
function counters.first_failure(loop, name)
  local constant = invariant(loop, name)
  if constant then return constant:to("bool"):item() and math.huge or 0 end
  local _, role, operands = origin(loop.graph, name)
  if role == "and" then
    local a, b = counters.first_failure(loop, operands[1]), counters.first_failure(loop, operands[2])
    return a and b and counters.earlier(a, b)
  end
  if role ~= "less" then return nil end
  local input, offset = as_offset(loop, operands[1])
  local step, bound = loop.steps[input], invariant(loop, operands[2])
  if not step or step == 0 or not bound or not is_counter(bound) then return nil end
  local room = dimensions.read(bound, "a bound")[1] - offset - dimensions.read(loop.arguments[input], "a counter")[1]
  return sizes.less(0, room) and shapes.pieces(room, step) or 0
end

---@param a glnn.Size
---@param b glnn.Size
---@return glnn.Size
function counters.earlier(a, b)
  if a == math.huge or b == math.huge then return a == math.huge and b or a end
  return sizes.at_most(a, b) and a or b
end

return counters
