-- Applies operators: at once to real tensors, or as nodes of a graph while a model is being traced.
local class = require "glnn.tensor.class"
local compile = require "glnn.compile"
local contexts = require "glnn.device.contexts"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local ops = require "glnn.ops"
local storage = require "glnn.device.storage"

local tracing = {}

---@class glnn.Scope
---@field context glnn.Context
---@field records boolean # false while a model's host step runs on real tensors
---@field name? string # of the layer being traced
---@field reveal? fun(value: glnn.Value): glnn.Value? # a constant with a placeholder's contents, where they can be had
---@field interrupt? fun() # raises, so that the layer can be tried again with real tensors
---@field captured? table<glnn.Value, glnn.Value> # real tensors that became constants
---@field effects? glnn.Value[] # what must run though nothing reads it

---@type glnn.Scope?
local current

---@return glnn.Scope?
function tracing.scope() return current end

local function leave(outer, succeeded, ...)
  current = outer
  if not succeeded then error((...), 0) end
  return ...
end

---Calls `body` within a scope.
---@param scope? glnn.Scope
---@param body function
---@param ... any
---@return any ...
function tracing.within(scope, body, ...)
  local outer = current
  current = scope
  return leave(outer, pcall(body, ...))
end

---A tensor that stands for an input of a trace.
---@param scope glnn.Scope
---@param shape integer[]
---@param dtype glnn.Dtype
---@return glnn.Tensor
function tracing.placeholder(scope, shape, dtype)
  local value = ops.leaf(shape, dtype)
  value.scope = scope
  return class.wrap(value)
end

---@param value glnn.Value
---@param context? glnn.Context # that of the other operands
---@return glnn.Context?
local function check_origin(value, context)
  if value.scope and value.scope ~= current then
    errors.raise(
      "this tensor is a placeholder of glnn.compile, and has no value outside the function that it was given to"
    )
  end
  if context and value.context and not rawequal(context, value.context) then
    errors.raise("these tensors belong to different contexts")
  end
  return context or value.context
end

---The value of a tensor as a graph sees it: a real tensor becomes a constant, with its contents of this moment.
---@param tensor glnn.Tensor
---@param what? string
---@return glnn.Value
function tracing.graph_value(tensor, what)
  local value, scope = class.value(tensor, what), assert(current)
  check_origin(value, scope.context)
  if not value.buffer then return value end
  scope.captured = scope.captured or {}
  scope.captured[value] = scope.captured[value]
    or ops.constant(storage.download(value.buffer, value.shape, value.dtype))
  return scope.captured[value]
end

---@param name string
---@param tensors glnn.Tensor[]
---@param attributes? table
---@return glnn.Tensor
function tracing.apply(name, tensors, attributes)
  if current and current.records then
    local value =
      ops.record(name, list.map(tensors, function(tensor) return tracing.graph_value(tensor, name) end), attributes)
    value.name, value.scope = current.name, not value.constant and current or nil
    return class.wrap(value)
  end
  local inputs, context = {}, nil
  for index, tensor in ipairs(tensors) do
    inputs[index] = class.value(tensor, name)
    context = check_origin(inputs[index], context)
  end
  return class.wrap(context and compile.run(context, name, inputs, attributes) or ops.record(name, inputs, attributes))
end

---Has a saved graph hold one call in place of the operators that it recorded, which fit only the present sizes.
---@param result glnn.Tensor # a new one
---@param name string # from saved/operators.lua
---@param input glnn.Tensor
---@param attributes table
---@return glnn.Tensor result
function tracing.saved_as(result, name, input, attributes)
  local value = class.value(result)
  if value.scope then
    value.origin = { operator = { name = name }, inputs = { class.value(input) }, attributes = attributes }
  end
  return result
end

---Refuses a placeholder, or has its model run this layer between two segments.
---@param what string
local function demand_contents(what)
  if current and current.interrupt then current.interrupt() end
  errors.raise(
    "%s needs a tensor's value, but glnn.compile calls your function with placeholders, which have only a shape and a "
      .. "dtype; keep values as tensors, and choose between them with where",
    what
  )
end

---Whether a tensor's contents are the same at every run, and so free to read.
---@param tensor glnn.Tensor
---@return boolean
function tracing.is_constant(tensor) return class.value(tensor).constant == true end

---A tensor's contents on the host.
---@param tensor glnn.Tensor
---@param what string
---@return glnn.Array
function tracing.read(tensor, what)
  local value = class.value(tensor, what)
  check_origin(value)
  if value.buffer then return storage.download(value.buffer, value.shape, value.dtype) end
  if value.scope then value = assert(value.scope.reveal and value.scope.reveal(value) or demand_contents(what)) end
  return value.array or compile.evaluate(value, current and current.context or contexts.default())
end

---The same, for a host operator, whose inputs differ at each run: no plan is made for their values.
---@param tensor glnn.Tensor
---@param what string
---@return glnn.Array
function tracing.read_data(tensor, what)
  if class.value(tensor, what).scope == current and current then demand_contents(what) end
  return tracing.read(tensor, what)
end

---The value of a tensor, given a buffer if it has none yet.
---@param tensor glnn.Tensor
---@param what string
---@param context? glnn.Context
---@return glnn.Value
function tracing.on_device(tensor, what, context)
  local value = class.value(tensor, what)
  check_origin(value, context)
  if value.buffer then return value end
  return compile.upload(context or current and current.context or contexts.default(), tracing.read_data(tensor, what))
end

return tracing
