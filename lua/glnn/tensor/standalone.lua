-- Traces a function of real tensors, and compiles it for them alone.
local Symbols = require "glnn.sizes.symbols"
local arrays = require "glnn.device.arrays"
local class = require "glnn.tensor.class"
local contexts = require "glnn.device.contexts"
local lazy = require "glnn.base.lazy"
local list = require "glnn.base.list"
local state = require "glnn.tensor.state"
local tracing = require "glnn.tensor.tracing"

local Instance = lazy.require "glnn.compile.instance"
local compile = lazy.require "glnn.compile"
local graph = lazy.require "glnn.compile.graph"
local weights = lazy.require "glnn.compile.weights"

local standalone = {}

---@param context glnn.Context
---@param sources glnn.DeviceArray[]
---@param inputs glnn.Value[] # their placeholders
---@param outputs glnn.Value[]
---@param effects? glnn.Value[]
---@return fun(): glnn.Instance
---@return glnn.DeviceArray[]
local function plan_graph(context, sources, inputs, outputs, effects)
  local traced = { symbols = Symbols.new "fixed", inputs = inputs, outputs = list.join(outputs, effects or {}) }
  local plan = compile.plan(context, traced, {}, weights.new())
  local results = list.map(outputs, function(output) return arrays.new(context, output.shape, output.dtype) end)
  local buffers = list.map(list.join(sources, results), function(port) return port.buffer end)
  return function() return Instance.new(plan, buffers) end, results
end

---@param scope glnn.Scope # a new one, which records
---@param sources glnn.DeviceArray[] # each run reads them afresh
---@param body fun(placeholders: glnn.Tensor[]): glnn.Tensor[]
---@return fun(): glnn.Instance # compiles the programs
---@return glnn.Tensor[] # what each run fills
function standalone.plan(scope, sources, body)
  local placeholders = list.map(
    sources,
    function(source) return tracing.placeholder(scope, source.shape, source.dtype) end
  )
  local outputs = tracing.within(scope, function()
    return list.map(body(placeholders), function(tensor) return tracing.graph_value(tensor) end)
  end)
  local inputs = list.map(placeholders, class.unwrap)
  local instantiate, results = plan_graph(scope.context, sources, inputs, outputs, scope.effects)
  return instantiate, list.map(results, class.wrap)
end

---@param scope glnn.Scope
---@param sources glnn.DeviceArray[]
---@param body fun(placeholders: glnn.Tensor[]): glnn.Tensor[]
---@return glnn.Instance
---@return glnn.Tensor[]
function standalone.compile(scope, sources, body)
  local instantiate, results = standalone.plan(scope, sources, body)
  return instantiate(), results
end

---Computes a value in the middle of a trace, unless it depends on a loop's turn.
---@param context glnn.Context
---@param sources glnn.DeviceArray[]
---@param inputs glnn.Value[]
---@param value glnn.Value
---@return glnn.Array?
local function compute(context, sources, inputs, value)
  for used in pairs((select(2, graph.order { value }))) do
    if not (used.operator or used.constant or list.find(inputs, used)) then return nil end
  end
  local instantiate, results = plan_graph(context, sources, inputs, { value })
  instantiate():run_once(sources, results)
  return arrays.download(results[1])
end

---Traces a function and runs it once. It may use states, and read the tensors that it computes.
---@param what string
---@param tensors glnn.Tensor[]
---@param body fun(placeholders: glnn.Tensor[]): glnn.Tensor[]
---@return glnn.Tensor[]
function standalone.run(what, tensors, body)
  local outer = tracing.scope()
  local context = outer and outer.context
  for _, tensor in ipairs(tensors) do
    context = context or class.value(tensor, what).context
  end
  local scope = { context = context or contexts.default(), records = true, options = outer and outer.options }
  scope.states = state.values(function(which) return tracing.within(outer, which.read, which) end)
  local sources = list.map(tensors, function(tensor) return tracing.on_device(tensor, what, scope.context) end)
  local instance, results = standalone.compile(scope, sources, function(placeholders)
    local inputs = list.map(placeholders, class.unwrap)
    function scope.compute(value) return compute(scope.context, sources, inputs, value) end
    local outputs = body(placeholders)
    return list.join(list.pick(scope.states.current, scope.states.written), outputs)
  end)
  instance:run_once(sources, list.map(results, class.unwrap))
  for _, which in ipairs(scope.states.written) do
    which:write(table.remove(results, 1))
  end
  return results
end

return standalone
