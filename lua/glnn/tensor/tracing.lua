-- Applies operators: at once to real tensors, or as nodes of a graph while a model is being traced.
local array = require "glnn.array"
local arrays = require "glnn.device.arrays"
local class = require "glnn.tensor.class"
local contexts = require "glnn.device.contexts"
local errors = require "glnn.base.errors"
local known = require "glnn.tensor.known"
local lazy = require "glnn.base.lazy"
local list = require "glnn.base.list"
local parameters = require "glnn.tensor.parameters"
local scopes = require "glnn.tensor.scopes"

local compile = lazy.require "glnn.compile"
local ops = lazy.require "glnn.ops"

local tracing = { scope = scopes.current, within = scopes.within }

---A tensor that stands for an input of a trace.
---@param scope glnn.Scope
---@param shape glnn.Size[]
---@param dtype glnn.Dtype
---@return glnn.Tensor
function tracing.placeholder(scope, shape, dtype)
  local value = ops.leaf(shape, dtype)
  value.scope = scope
  return class.wrap(value)
end

---@param value glnn.Contents
---@param context? glnn.Context # that of the other operands
---@return glnn.Context?
local function check_origin(value, context)
  if value.scope and value.scope ~= scopes.current() then
    errors.raise(
      "this tensor is a placeholder of glnn.compile, and has no value outside the function that it was given to"
    )
  end
  if context and value.context and not rawequal(context, value.context) then
    errors.raise("these tensors belong to different contexts")
  end
  return context or value.context
end

---@param value glnn.Contents
local function note_read(value)
  local scope = scopes.current()
  if scope and scope.captured and not value.uniform then parameters.note_read(scope.captured, value) end
end

---A tensor's value, or what stands for it in the present trace.
---@param tensor glnn.Tensor
---@param what? string
---@return glnn.Contents
local function value_now(tensor, what)
  local value, scope = class.value(tensor, what), scopes.current()
  return scope and scope.substitutes and scope.substitutes[value] --[[@as glnn.Contents]] or value
end

---The value of a tensor as a graph sees it. A real tensor becomes a constant, with its contents of this moment, unless
---it is a uniform.
---@param tensor glnn.Tensor
---@param what? string
---@return glnn.Value
function tracing.graph_value(tensor, what)
  local value, scope = value_now(tensor, what), assert(scopes.current())
  check_origin(value, scope.context)
  note_read(value)
  if not value.buffer then return value end
  if value.uniform and scope.open_input then return class.value(scope.open_input(value)) end
  scope.captured = scope.captured or {}
  if not scope.captured[value] then scope.captured[value] = ops.constant(arrays.download(value)) end
  return scope.captured[value]
end

---A plan computes in 32 bits, where an operator that runs at once stores its float16 result. So a function rounds each.
---A file's model does not, as its own runtime does not.
---@param value glnn.Value
---@param scope glnn.Scope
---@return boolean
local function needs_rounding(value, scope)
  if value.dtype ~= "float16" or value.constant or scope.read_input then return false end
  local operator = value.operator
  local computes = operator.glsl or operator.multiply_adds or operator.name == "reduce"
  return computes and operator.name ~= "cast" or false
end

---@param name string
---@param tensors glnn.Tensor[]
---@param attributes? table
---@param is_saved? boolean # it is a node of a saved graph, which has its roundings already
---@return glnn.Tensor
function tracing.apply(name, tensors, attributes, is_saved)
  local scope = scopes.current()
  if scope and scope.records then
    local inputs = list.map(tensors, function(tensor) return tracing.graph_value(tensor, name) end)
    local value = known.fold(ops.record(name, inputs, attributes))
    value.name = scope.name
    value.scope = not value.constant and scope or nil
    local result = class.wrap(value)
    local rounds = not is_saved and needs_rounding(value, scope)
    return rounds and tracing.apply("cast", { result }, { dtype = value.dtype }) or result
  end
  local inputs, context = {}, nil
  for index, tensor in ipairs(tensors) do
    inputs[index] = class.value(tensor, name)
    context = check_origin(inputs[index], context)
  end
  if not context then return class.wrap(ops.record(name, inputs, attributes)) end
  return class.wrap(compile.run(context, name, inputs, attributes, scope))
end

---Has a saved graph hold one call in place of the operators that it recorded, which no file can hold.
---@param result glnn.Tensor # a new one
---@param name string # from saved/calls.lua
---@param input glnn.Tensor
---@param attributes table
---@return glnn.Tensor result
function tracing.saved_as(result, name, input, attributes)
  local value = class.value(result)
  if value.scope then
    value.origin = { operator = { name = name }, inputs = { tracing.graph_value(input) }, attributes = attributes }
  end
  return result
end

---Refuses a placeholder, or has its model run this layer between two segments.
---@param what string
---@return any # never
function tracing.demand_contents(what)
  local scope = scopes.current()
  if scope and scope.interrupt then scope.interrupt() end
  return errors.raise(
    "%s needs a tensor's value, but glnn.compile calls your function with placeholders, which have only a shape and a "
      .. "dtype; keep values as tensors, and choose between them with where",
    what
  )
end

---Whether a tensor's contents are the same at every run, and so free to read.
---@param tensor glnn.Tensor
---@return boolean
function tracing.is_constant(tensor) return value_now(tensor).constant == true end

---Whether a tensor's contents may be read now: it is no placeholder, nor a uniform that a trace reads at each run.
---@param tensor glnn.Tensor
---@return boolean
function tracing.is_known(tensor)
  local value, scope = value_now(tensor), scopes.current()
  return not value.scope and not (value.uniform and scope and scope.open_input)
end

---@return glnn.Context
local function present_context()
  local scope = scopes.current()
  return scope and scope.context or contexts.default()
end

---A tensor's contents on the host. A plan that reads them holds only while they stay the same.
---@param tensor glnn.Tensor
---@param what string
---@return glnn.Array
function tracing.read(tensor, what)
  local value = value_now(tensor, what)
  check_origin(value)
  note_read(value)
  if value.buffer then return tracing.is_known(tensor) and arrays.download(value) or tracing.demand_contents(what) end
  if value.scope and value.scope.compute then return value.scope.compute(value) or tracing.demand_contents(what) end
  local constant = not value.scope and value or known.as_constant(value, value.scope) or tracing.demand_contents(what)
  return constant.array or compile.evaluate(constant, present_context())
end

---A tensor's elements in a flat list, as sizes that stay open where they follow from open ones or from data.
---@param tensor glnn.Tensor
---@param what string
---@return glnn.Size[]
function tracing.read_sizes(tensor, what)
  local value = class.value(tensor, what)
  check_origin(value)
  return value.scope and known.as_sizes(value, value.scope) or array.to_list(tracing.read(tensor, what))
end

---The same as `read`, for a host operator, whose inputs differ at each run: no plan is made for their values.
---@param tensor glnn.Tensor
---@param what string
---@return glnn.Array
function tracing.read_data(tensor, what)
  local scope = class.value(tensor, what).scope
  if scope and scope.interrupt and scope == scopes.current() then tracing.demand_contents(what) end
  return tracing.read(tensor, what)
end

---A tensor's array on the device, which is uploaded if it has none yet.
---@param tensor glnn.Tensor
---@param what string
---@param context? glnn.Context
---@return glnn.DeviceArray
function tracing.on_device(tensor, what, context)
  local value = class.value(tensor, what)
  check_origin(value, context)
  if value.buffer then return value end
  return arrays.upload(context or present_context(), tracing.read_data(tensor, what))
end

return tracing
