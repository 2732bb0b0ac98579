-- Traces a function of real tensors, and compiles it for them alone.
local Symbols = require "glnn.sizes.symbols"
local arrays = require "glnn.device.arrays"
local class = require "glnn.tensor.class"
local lazy = require "glnn.base.lazy"
local list = require "glnn.base.list"
local tracing = require "glnn.tensor.tracing"

local Instance = lazy.require "glnn.compile.instance"
local compile = lazy.require "glnn.compile"
local weights = lazy.require "glnn.compile.weights"

local standalone = {}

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
  local traced = { symbols = Symbols.new "fixed", outputs = list.join(outputs, scope.effects or {}) }
  traced.inputs = list.map(placeholders, class.unwrap)
  local plan = compile.plan(scope.context, traced, {}, weights.new())

  local results = list.map(outputs, function(output) return arrays.new(scope.context, output.shape, output.dtype) end)
  local buffers = list.map(list.join(sources, results), function(port) return port.buffer end)
  return function() return Instance.new(plan, buffers) end, list.map(results, class.wrap)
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

return standalone
