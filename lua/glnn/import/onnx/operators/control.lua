-- Operators that call subgraphs.
local arguments = require "glnn.import.onnx.arguments"
local check = require "glnn.base.check"
local counters = require "glnn.import.counters"
local create = require "glnn.tensor.create"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local loops = require "glnn.import.loops"
local promotion = require "glnn.tensor.promotion"
local schema = require "glnn.import.onnx.schema"
local sizes = require "glnn.sizes"

local required = schema.required

---@type table<string, glnn.OnnxEntry>
local onnx = {}

onnx.If = {
  outputs = math.huge,
  attributes = { then_branch = required "graph", else_branch = required "graph" },
  gives_sequence = function(index, _, graphs) return graphs.then_branch.outputs[index] end,
  build = function(attributes, condition)
    return (promotion.cast(condition, "bool"):item() and attributes.then_branch or attributes.else_branch)()
  end,
}

---How many turns a Loop takes, if its condition is a matter of counting. The body computes it after each turn.
---@param body glnn.Subgraph
---@param values any[] # the condition, then the carried values
---@param most glnn.Size
---@param is_conditional boolean
---@return glnn.Size?
---@return table<integer, boolean> is_invariant
local function count_turns(body, values, most, is_conditional)
  local loop = { graph = body, arguments = list.join({ create.numbers({ 0 }, "int64", {}) }, values), steps = { 1 } }
  local feeds, is_invariant = {}, {}
  for place in ipairs(values) do
    feeds[place + 1] = body.outputs[place]
  end
  counters.find_steps(loop, feeds)
  for place in ipairs(values) do
    is_invariant[place] = loop.steps[place + 1] == 0
  end
  if not is_conditional then return most ~= math.huge and most or nil, is_invariant end
  local failure = counters.first_failure(loop, body.outputs[1])
  local count = failure and (values[1]:item() and counters.earlier(failure + 1, most) or 0)
  return count ~= math.huge and count or nil, is_invariant
end

onnx.Loop = {
  inputs = 0,
  optional = math.huge,
  outputs = math.huge,
  attributes = { body = required "graph" },
  gives_sequence = function(index, inputs) return inputs[index + 2] end,
  build = function(attributes, trips, condition, ...)
    local body, initial = attributes.body, { condition and condition:reshape {} or create.ones({}, "bool"), ... }
    if #body.inputs ~= #initial + 1 or #body.outputs < #initial then
      errors.raise "the body does not fit the loop's inputs"
    end
    local most = trips and sizes.max(arguments.sizes(trips)[1], 0) or math.huge
    -- Exporters write the largest integer for no limit.
    if not sizes.is_open(most) and most >= 2 ^ 31 - 1 then most = math.huge end
    local loop = { initial = initial, stacks = #body.outputs - #initial }
    loop.count, loop.is_invariant = count_turns(body, initial, most, condition ~= nil)
    function loop.holds(values, index) return index < sizes.fix(most) and (not condition or values[1]) end
    function loop.turn(values, index)
      local results = body:run(list.join({ promotion.cast(index, "int64") }, values))
      results[1] = results[1]:reshape {}
      return list.slice(results, 1, #initial), list.slice(results, #initial + 1)
    end
    local values, stacked = loops.run(loop)
    return list.join(list.slice(values, 2), stacked)
  end,
}

local function scan(attributes, ...)
  local body, given = attributes.body, { ... }
  local carried_count = #given - check.whole("num_scan_inputs", attributes.num_scan_inputs, 1)
  if carried_count < 0 or #body.outputs < carried_count then errors.raise "the body does not fit the scan's inputs" end
  local function directed(x, directions, index) return directions[index] == 1 and x:flip(1) or x end
  local inputs = list.map(list.slice(given, carried_count + 1), function(x, index)
    local axis = arguments.axis(attributes.scan_input_axes[index] or 0, x:dim())
    return directed(x:movedim(axis, 1), attributes.scan_input_directions, index)
  end)
  local loop = { initial = list.slice(given, 1, carried_count), stacks = #body.outputs - carried_count }
  loop.count, loop.inputs = inputs[1]:bare_size(1), inputs
  function loop.turn(values, _, items)
    local results = body:run(list.join(values, items))
    return list.slice(results, 1, carried_count), list.slice(results, carried_count + 1)
  end
  local values, stacked = loops.run(loop)
  for index, x in ipairs(stacked) do
    local axis = arguments.axis(attributes.scan_output_axes[index] or 0, x:dim())
    values[#values + 1] = directed(x, attributes.scan_output_directions, index):movedim(1, axis)
  end
  return values
end

---The first Scan had a batch axis on every tensor.
local function scan_batch(attributes, lengths, ...)
  if lengths then errors.unsupported "sequence_lens" end
  local settings = { scan_input_directions = attributes.directions, scan_input_axes = {} }
  settings.scan_output_axes, settings.scan_output_directions = {}, {}
  settings.body, settings.num_scan_inputs = attributes.body, attributes.num_scan_inputs
  local given = { ... }
  local loop = { initial = {}, inputs = given, count = given[1]:bare_size(1), stacks = #attributes.body.outputs }
  function loop.turn(_, _, items) return {}, scan(settings, list.unpack(items)) end
  return (select(2, loops.run(loop)))
end

local SCAN = { body = required "graph", num_scan_inputs = required "number" }

onnx.Scan = {
  optional = math.huge,
  outputs = math.huge,
  attributes = schema.extend(
    SCAN,
    { scan_input_axes = {}, scan_input_directions = {}, scan_output_axes = {}, scan_output_directions = {} }
  ),
  build = scan,
  before = {
    opset = 9,
    inputs = 0,
    needs = { 2 },
    optional = math.huge,
    outputs = math.huge,
    attributes = schema.extend(SCAN, { directions = {} }),
    build = scan_batch,
  },
}

return onnx
