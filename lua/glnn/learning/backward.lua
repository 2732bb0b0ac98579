-- Reverse-mode gradients, as a pass that adds to the graph being traced. The operators' rules are in ops/.
local class = require "glnn.tensor.class"
local control = require "glnn.tensor.control"
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local graph = require "glnn.compile.graph"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local ops = require "glnn.ops"
local shapes = require "glnn.base.shapes"
local tracing = require "glnn.tensor.tracing"

local backward = {}

---The same elements as a node of its own, which never folds, so that its gradient is apart from any other use's.
---@param tensor glnn.Tensor
---@return glnn.Tensor
function backward.variable(tensor)
  local source = tracing.graph_value(tensor)
  local value = ops.leaf(source.shape, source.dtype)
  value.operator = ops.operators.reshape
  value.inputs = { source }
  value.attributes = { shape = source.shape }
  value.scope = tracing.scope()
  return class.wrap(value)
end

---@param tensor glnn.Tensor
---@return glnn.Tensor
local function zeros_for(tensor) return tensor:new_zeros(tensor:bare_shape()) end

---Sums a gradient over the axes that its value was broadcast along, and broadcasts it over the rest.
---@param gradient glnn.Tensor
---@param shape glnn.Size[]
---@return glnn.Tensor
local function fitted(gradient, shape)
  local own = gradient:bare_shape()
  if shapes.equal(own, shape) then return gradient:float() end
  local wanted = shapes.lift(shape, #own)
  local summed = list.filter(
    list.range(1, #own),
    function(axis) return wanted[#wanted - #own + axis] == 1 and own[axis] ~= 1 end
  )
  if summed[1] then gradient = gradient:float():sum(summed, true) end
  return gradient:float():expand(wanted):reshape(shape)
end

---The values that the variables can move. Integers stop a gradient, but for the codes of a quantized tensor.
---@param order glnn.Value[]
---@param variables glnn.Value[]
---@return table<glnn.Value, boolean>
local function find_moving(order, variables)
  local moving = {}
  for _, variable in ipairs(variables) do
    moving[variable] = true
  end
  local function is_moving(input) return moving[input] end
  local function is_moving_code(input) return moving[input] and not dtypes.is_float(input.dtype) end
  for _, value in ipairs(order) do
    if dtypes.is_float(value.dtype) or ops.is(value, "quantize") then
      moving[value] = moving[value] or not ops.is(value, "detach") and list.any(value.inputs, is_moving)
    elseif value.dtype ~= "bool" and value.operator.gradient then
      moving[value] = list.any(value.inputs, is_moving_code)
    end
  end
  return moving
end

---@param numbers integer[] # of some inputs
---@param gradients glnn.Tensor[] # one for each of those
---@return table<integer, glnn.Tensor>
local function by_input(numbers, gradients)
  local found = {}
  for place, number in ipairs(numbers) do
    found[number] = gradients[place]
  end
  return found
end

---Records a loop's body again, on other tensors.
---@param body glnn.Region
---@param index glnn.Tensor # from 1
---@param inputs glnn.Tensor[] # for its carried values, items and captured values
---@return glnn.Tensor[]
local function replay(body, index, inputs)
  local tensors = { [body.index] = index - 1 }
  for number, value in ipairs(list.join(body.carried, body.items, body.captured)) do
    tensors[value] = inputs[number]
  end
  local function tensor_of(value) return tensors[value] or class.wrap(value) end
  for _, value in ipairs((graph.order(body.outputs))) do
    tensors[value] = tracing.apply(value.operator.name, list.map(value.inputs, tensor_of), value.attributes, true)
  end
  return list.map(body.outputs, tensor_of)
end

---Runs a loop again to keep what each turn began with, and then from its last turn to its first. That loop carries the
---gradients of the carried values and the sums of the captured values', and stacks those of the items.
---@param node glnn.TracedNode
---@param gradients table<integer, glnn.Tensor> # of the results that have one
---@param inputs glnn.Tensor[]
---@return table<integer, glnn.Tensor>
local function through_loop(node, gradients, inputs)
  local body, count, reverse = node.attributes.body, node.attributes.count, node.attributes.reverse
  local carried_count, sequence_end = #body.carried, #body.carried + #body.items
  local initial, sequences = list.slice(inputs, 1, carried_count), list.slice(inputs, carried_count + 1, sequence_end)
  local captured = list.slice(inputs, sequence_end + 1)
  local _, history = control.scan(
    function(carried, items, index)
      return list.slice(replay(body, index, list.join(carried, items, captured)), 1, carried_count), carried
    end,
    { initial = initial, inputs = sequences, count = count, reverse = reverse }
  )

  local function numbers(first, last, keep) return list.filter(list.range(first, last), keep) end
  local function is_needed(number) return node.needs[number] end
  local passed = numbers(1, carried_count, function(number) return dtypes.is_float(inputs[number].dtype) end)
  local summed, stacked =
    numbers(sequence_end + 1, #inputs, is_needed), numbers(carried_count + 1, sequence_end, is_needed)
  local given = numbers(carried_count + 1, #body.outputs, function(number) return gradients[number] end)
  local wanted = list.join(passed, summed, stacked)

  local function turn_back(carried, items, index)
    local own = list.join(list.slice(items, 1, sequence_end), captured)
    for _, number in ipairs(wanted) do
      own[number] = backward.variable(own[number])
    end
    local results = list.pick(replay(body, index, own), list.join(passed, given))
    local seeds = list.join(list.slice(carried, 1, #passed), list.slice(items, sequence_end + 1))
    local found = backward.gradients(results, seeds, list.pick(own, wanted))
    for place = #passed + 1, #carried do
      found[place] = found[place] + carried[place]
    end
    return list.slice(found, 1, #carried), list.slice(found, #carried + 1)
  end
  local last = list.map(passed, function(number) return gradients[number] or zeros_for(inputs[number]) end)
  local found = list.join(control.scan(turn_back, {
    initial = list.join(last, list.map(list.pick(inputs, summed), zeros_for)),
    inputs = list.join(history, sequences, list.pick(gradients, given)),
    count = count,
    reverse = not reverse,
  }))
  return by_input(wanted, found)
end

---@param composition function
---@param node glnn.TracedNode
---@param gradient glnn.Tensor
---@param inputs glnn.Tensor[]
---@return glnn.Tensor[]
local function through_composition(composition, node, gradient, inputs)
  local own = list.map(
    inputs,
    function(input, number) return node.needs[number] and backward.variable(input) or input end
  )
  local needed = list.filter(list.range(1, #own), function(number) return node.needs[number] end)
  local found = backward.gradients({ composition(node, list.unpack(own)) }, { gradient }, list.pick(own, needed))
  return by_input(needed, found)
end

---@param value glnn.Value
---@param gradient any # a tensor, or for a loop one for each result
---@param needs boolean[]
---@return table<integer, glnn.Tensor> # for its inputs
local function through(value, gradient, needs)
  local operator, inputs = value.operator, list.map(value.inputs, class.wrap)
  local node = { result = class.wrap(value), attributes = value.attributes, needs = needs, apply = tracing.apply }
  if operator.region then return through_loop(node, gradient, inputs) end
  if operator.composition then return through_composition(operator.composition, node, gradient, inputs) end
  if not operator.gradient then
    errors.unsupported("gradient of %s%s", operator.name, value.name and (", in layer '%s'"):format(value.name) or "")
  end
  return { operator.gradient(node, gradient, list.unpack(inputs)) }
end

---The gradients, in float32, of the sum of each result times its seed.
---@param results glnn.Tensor[]
---@param seeds glnn.Tensor[]
---@param variables glnn.Tensor[] # from backward.variable
---@return glnn.Tensor[]
function backward.gradients(results, seeds, variables)
  local roots = list.map(results, function(result) return tracing.graph_value(result) end)
  local ends = list.map(variables, class.unwrap)
  local order = graph.order(roots, function(value) return graph.is_computed(value) and not list.find(ends, value) end)
  local moving, gradients = find_moving(order, ends), {}
  local function add(value, gradient)
    if not moving[value] then return end
    gradient = fitted(gradient, class.wrap(value):bare_shape())
    gradients[value] = gradients[value] and gradients[value] + gradient or gradient
  end
  for index, root in ipairs(roots) do
    add(root, seeds[index])
  end

  for position = #order, 1, -1 do
    jobs.checkpoint()
    local value = order[position]
    local gradient, inputs = gradients[value], value.inputs
    if gradient and ops.is(value, "loop_result") then
      local loop, number = inputs[1], value.attributes.number
      gradients[loop] = gradients[loop] or {}
      gradients[loop][number] = gradient
    elseif gradient then
      local found = through(value, gradient, list.map(inputs, function(input) return moving[input] == true end))
      for number, input in ipairs(inputs) do
        if found[number] then add(input, found[number]) end
      end
    end
  end
  return list.map(variables, function(variable, index) return gradients[ends[index]] or zeros_for(variable) end)
end

return backward
