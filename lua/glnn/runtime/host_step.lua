-- Runs layers between segments, one operator at a time, on real tensors.
local arrays = require "glnn.device.arrays"
local class = require "glnn.tensor.class"
local definitions = require "glnn.definition"
local layers = require "glnn.definition.layers"
local state = require "glnn.tensor.state"
local tracing = require "glnn.tensor.tracing"

local host_step = {}

---@param engine glnn.Engine
---@param states glnn.States # it reads them, and leaves them as they are
---@return glnn.Scope
function host_step.scope(engine, states)
  local scope = { context = engine.context, records = false, options = engine.options, uploaded = {} }
  scope.states = state.values(function(which) return class.wrap(arrays.clone(states:current(which))) end)
  return scope
end

---@param engine glnn.Engine
---@param frontier glnn.Frontier # receives the results
---@param states glnn.States
function host_step.run(engine, frontier, states)
  local layer, environment = engine.definition.layers[frontier.position], definitions.environment(engine.definition)
  for _, name in ipairs(engine:live(frontier.position)) do
    environment[name] = class.wrap(frontier.values[name])
  end
  local scope = host_step.scope(engine, states)
  local function on_device(tensor) return tracing.on_device(tensor, layer.operator, engine.context) end
  tracing.within(scope, function()
    layers.run(layer, environment)
    for _, name in ipairs(layer.writes) do
      if name ~= "" then
        frontier.values[name], frontier.declared[name] = on_device(environment[name]), nil
      end
    end
    for _, which in ipairs(scope.states.written) do
      states.pending[which] = arrays.clone(on_device(scope.states.current[which]))
    end
  end)
  for _, constant in pairs(scope.uploaded) do
    constant.buffer:close()
  end
end

return host_step
