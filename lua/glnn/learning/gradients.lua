-- Functions that give another function's gradients.
local backward = require "glnn.learning.backward"
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local create = require "glnn.tensor.create"
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local shapes = require "glnn.base.shapes"
local standalone = require "glnn.tensor.standalone"
local tracing = require "glnn.tensor.tracing"
local tree = require "glnn.nn.tree"

local gradients = {}

---Calls `body` with other tensors in the place of some weights, wherever it reaches those from.
---@param weights glnn.Tensor[]
---@param substitutes glnn.Tensor[]
---@param body function
---@param ... any
---@return any
function gradients.substituting(weights, substitutes, body, ...)
  local scope = assert(tracing.scope())
  local outer = scope.substitutes
  local inner = list.copy(outer or {})
  for index, weight in ipairs(weights) do
    inner[class.value(weight)] = tracing.graph_value(substitutes[index])
  end
  scope.substitutes = inner
  local succeeded, result = pcall(body, ...)
  scope.substitutes = outer
  if not succeeded then errors.rethrow(result) end
  return result
end

---@param what string
---@param result any
function gradients.check_scalar(what, result)
  local value = class.unwrap(result)
  if not value or shapes.count(value.shape) ~= 1 or not dtypes.is_float(value.dtype) then
    local got = value and ("%s %s; reduce it with sum or mean"):format(shapes.format(value.shape), value.dtype)
    errors.raise("%s must give one float, as a tensor; got %s", what, got or check.describe(result))
  end
end

---@param result glnn.Tensor
---@param variables glnn.Tensor[]
---@return glnn.Tensor[]
function gradients.of_scalar(result, variables)
  return backward.gradients({ result }, { result:new_zeros {} + 1 }, variables)
end

---@param tensor any
---@return boolean
local function is_float(tensor) return class.unwrap(tensor) ~= nil and dtypes.is_float(tensor.dtype) end

---@param layer glnn.Module
---@return glnn.Tensor[]
function gradients.weights_of(layer) return list.filter(layer:parameters(), is_float) end

---Gives a function's result, and its gradients by the arguments that are floats and by some weights.
---@param body function
---@param arguments table # and their `count`
---@param places integer[] # of the floats
---@param weights glnn.Tensor[]
---@return glnn.Tensor[]
local function differentiate(body, arguments, places, weights)
  local function record(tensors)
    local variables, given = list.map(tensors, backward.variable), list.copy(arguments)
    for index, place in ipairs(places) do
      given[place] = variables[index]
    end
    local substitutes = list.slice(variables, #places + 1)
    local result = gradients.substituting(weights, substitutes, body, list.unpack(given, 1, given.count))
    gradients.check_scalar("grad: the function", result)
    local found = gradients.of_scalar(result, variables)
    return list.join(
      { result },
      list.map(found, function(gradient, index) return gradient:to(tensors[index].dtype) end)
    )
  end
  local scope, tensors = tracing.scope(), list.join(list.pick(arguments, places), weights)
  if scope and scope.records then return record(tensors) end
  return standalone.run("grad", tensors, record)
end

---Makes a function that gives the result of `body`, and then its gradient by each argument.
---@param body function
---@return fun(...: any): glnn.Tensor, ...
function gradients.value_and_grad(body)
  check.callable("grad", body)
  return function(...)
    local arguments, places, weights = { count = select("#", ...), ... }, {}, {}
    for place = 1, arguments.count do
      if type(arguments[place]) == "number" then
        arguments[place] = create.tensor(arguments[place], { dtype = "float32" })
      end
      if is_float(arguments[place]) then table.insert(places, place) end
      for _, weight in ipairs(tree.fields[arguments[place]] and gradients.weights_of(arguments[place]) or {}) do
        if not list.find(weights, weight) then table.insert(weights, weight) end
      end
    end
    if not (places[1] or weights[1]) then
      errors.raise "grad: no argument is a tensor of floats, a number or a layer"
    end

    local results, found = differentiate(body, arguments, places, weights), {}
    for place = 1, arguments.count do
      local index = list.find(places, place)
      found[place] = index and results[1 + index] or tree.fields[arguments[place]] and {} or nil
      for _, member in ipairs(tree.fields[arguments[place]] and tree.tensors(arguments[place]) or {}) do
        index = list.find(weights, member.item)
        found[place][member.name] = index and results[1 + #places + index]
      end
    end
    return results[1], list.unpack(found, 1, arguments.count)
  end
end

return gradients
