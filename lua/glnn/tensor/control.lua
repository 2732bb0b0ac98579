-- Loops over tensors. A counted one is a region of the graph, which the device repeats. One whose condition is on data
-- runs between two segments.
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local errors = require "glnn.base.errors"
local jobs = require "glnn.base.jobs"
local lazy = require "glnn.base.lazy"
local list = require "glnn.base.list"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local standalone = require "glnn.tensor.standalone"
local state = require "glnn.tensor.state"
local tracing = require "glnn.tensor.tracing"

local graph = lazy.require "glnn.compile.graph"
local ops = lazy.require "glnn.ops"

local control = {}

---The turns that a loop in a model may take, unless the option loop_limit says otherwise.
control.LOOP_LIMIT = 1000000

---@alias glnn.Tensors glnn.Tensor[]
---@alias glnn.ScanBody fun(carried: glnn.Tensors, items: glnn.Tensors, index: glnn.Tensor): glnn.Tensors, glnn.Tensors?

---@class glnn.ScanOptions
---@field initial? glnn.Tensor[] # the carried values before the first turn
---@field inputs? glnn.Tensor[] # each turn takes one place of their first axis
---@field count? glnn.Size # of turns; by default the length of the inputs
---@field reverse? boolean # from the last place to the first

---Refuses more turns than the model's limit.
---@param turns glnn.Size
function control.check_turns(turns)
  local scope = tracing.scope()
  local limit = scope and scope.options and scope.options.loop_limit or control.LOOP_LIMIT
  if sizes.less(limit, turns) then
    errors.unsupported("size: a loop takes more than %.0f turns; if it should, raise the option loop_limit", limit)
  end
end

---@param what string
---@param tensors any
---@return glnn.Value[]
local function graph_values(what, tensors)
  return list.map(
    check.list("scan: " .. what, tensors),
    function(tensor) return tracing.graph_value(tensor, "scan: " .. what) end
  )
end

---Parts a traced body from the graph around it. What does not depend on the turn stays outside, and is computed once.
---@param region glnn.Region # all but what it captures
---@return glnn.Value[] captured # the outer values
local function enclose(region)
  local inside, outer_values = {}, {}
  for _, placeholder in ipairs(list.join({ region.index }, region.carried, region.items)) do
    inside[placeholder] = placeholder
  end
  local stand_ins = {}
  local function inner(value)
    if inside[value] or value.constant then return inside[value] or value end
    if not stand_ins[value] then
      stand_ins[value] = ops.leaf(value.shape, value.dtype)
      table.insert(outer_values, value)
      table.insert(region.captured, stand_ins[value])
    end
    return stand_ins[value]
  end
  for _, value in ipairs((graph.order(region.outputs))) do
    if list.any(value.inputs, function(input) return inside[input] end) then
      inside[value] = ops.record(value.operator.name, list.map(value.inputs, inner), value.attributes)
      inside[value].name, inside[value].origin = value.name, nil
    end
  end
  region.outputs = list.map(region.outputs, inner)
  return outer_values
end

---Calls a body once on placeholders. The states that it uses are carried too, after the caller's values.
---@param scope glnn.Scope
---@param region glnn.Region
---@param body glnn.ScanBody
---@return glnn.Value[] stacked
---@return glnn.State[] used
local function trace_body(scope, region, body)
  local outer_states, used, count = scope.states, {}, #region.carried
  local function open(which)
    local placeholder = tracing.placeholder(scope, which.shape, which.dtype)
    used[#used + 1] = which
    region.carried[#region.carried + 1] = class.value(placeholder)
    return placeholder
  end
  local states = state.values(open)
  scope.states = outer_states and states
  local succeeded, carried, stacked =
    pcall(body, list.map(region.carried, class.wrap), list.map(region.items, class.wrap), class.wrap(region.index) + 1)
  scope.states = outer_states
  if not succeeded then errors.rethrow(carried) end

  region.outputs = graph_values("the carried values that the body gives", carried or {})
  if #region.outputs ~= count then
    errors.raise("scan: the body carries %d values, but gave %d", count, #region.outputs)
  end
  for _, which in ipairs(states.written) do
    if not list.find(used, which) then open(which) end
  end
  for _, which in ipairs(used) do
    table.insert(region.outputs, tracing.graph_value(states.current[which]))
  end
  for number, output in ipairs(region.outputs) do
    local before = region.carried[number]
    if output.dtype ~= before.dtype or not shapes.equal(output.shape, before.shape) then
      local message = "scan: carried value %d is %s %s, but the body gave %s %s"
      errors.raise(
        message,
        number,
        shapes.format(before.shape),
        before.dtype,
        shapes.format(output.shape),
        output.dtype
      )
    end
  end
  return graph_values("the values to stack", stacked or {}), used
end

---@param scope glnn.Scope
---@param body glnn.ScanBody
---@param options glnn.ScanOptions
---@return glnn.Tensor[] carried
---@return glnn.Tensor[] stacked
local function record_scan(scope, body, options)
  local initial, sequences = graph_values("initial", options.initial), graph_values("inputs", options.inputs)
  local function placeholder(shape, dtype) return class.value(tracing.placeholder(scope, shape, dtype)) end
  local region = { is_region = true, index = placeholder({}, "int32"), captured = {} }
  region.carried = list.map(initial, function(value) return placeholder(value.shape, value.dtype) end)
  region.items = list.map(sequences, function(value) return placeholder(list.slice(value.shape, 2), value.dtype) end)
  local stacked, states = trace_body(scope, region, body)
  list.append(region.outputs, stacked)

  local first_values =
    list.join(initial, list.map(states, function(which) return tracing.graph_value(which:read()) end))
  local inputs = list.join(first_values, sequences, enclose(region))
  local loop = tracing.apply(
    "loop",
    list.map(inputs, class.wrap),
    { body = region, count = options.count, reverse = options.reverse }
  )
  local results = list.map(region.outputs, function(_, number)
    if options.count == 0 and first_values[number] then return class.wrap(first_values[number]) end
    return tracing.apply("loop_result", { loop }, { number = number })
  end)
  for index, which in ipairs(states) do
    which:write(results[#initial + index])
  end
  return list.slice(results, 1, #initial), list.slice(results, #first_values + 1)
end

---Outside a trace, the loop is compiled for this one call.
---@param body glnn.ScanBody
---@param options glnn.ScanOptions
---@return glnn.Tensor[] carried
---@return glnn.Tensor[] stacked
local function run_scan(body, options)
  local count = #options.initial
  local results = standalone.run("scan", list.join(options.initial, options.inputs), function(placeholders)
    options.initial = list.slice(placeholders, 1, count)
    options.inputs = list.slice(placeholders, count + 1)
    return list.join(record_scan(assert(tracing.scope()), body, options))
  end)
  return list.slice(results, 1, count), list.slice(results, count + 1)
end

---Repeats a function on the device. It is called once, with placeholders: the carried values, one place of each input,
---and that place's number. It gives a list of the next carried values, and perhaps a list of values to stack.
---@param body glnn.ScanBody
---@param options glnn.ScanOptions
---@return glnn.Tensor[] carried # after the last turn
---@return glnn.Tensor[] stacked # each with a new first axis, which has a place for each turn
function control.scan(body, options)
  check.type("scan: the body", body, "function")
  options = check.options("scan", options, { "initial", "inputs", "count", "reverse" })
  local inputs = check.list("scan: inputs, a list of tensors,", options.inputs or {})
  local count = options.count or inputs[1] and class.value(inputs[1], "scan").shape[1]
  count = sizes.for_shape(check.size("scan: count, if no input has an axis to scan,", count, 0))
  control.check_turns(count)
  for _, input in ipairs(inputs) do
    local shape = class.value(input, "scan").shape
    if not sizes.equal(shape[1], count) then
      errors.raise("scan: an input is %s, but there are %d turns", shapes.format(shape), sizes.present(count))
    end
  end
  local checked = { inputs = inputs, count = count, reverse = check.flag("scan", "reverse", options.reverse, false) }
  checked.initial = check.list("scan: initial, a list of tensors,", options.initial or {})
  local scope = tracing.scope()
  if scope and scope.records then return record_scan(scope, body, checked) end
  return run_scan(body, checked)
end

---Repeats `body` while `condition` holds, one operator at a time. A stepped run may pause between turns.
---@param condition fun(values: glnn.Tensor[]): glnn.Tensor|boolean # one element
---@param body fun(values: glnn.Tensor[]): glnn.Tensor[] # shapes may change
---@param values glnn.Tensor[]
---@return glnn.Tensor[]
function control.loop_while(condition, body, values)
  local scope = tracing.scope()
  if scope and scope.records then tracing.demand_contents "a loop with a condition on data" end
  local turns = 0
  while true do
    local holds = condition(values)
    if class.unwrap(holds) then
      holds = (holds --[[@as glnn.Tensor]]):item()
    end
    if not holds or holds == 0 then return values end
    turns = turns + 1
    control.check_turns(turns)
    values = body(values)
    jobs.checkpoint()
  end
end

return control
