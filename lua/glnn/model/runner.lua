-- The Runner type: a model with its own activations, bound to the caller's memory.
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local core = require "glnn.core"
local create = require "glnn.tensor.create"
local errors = require "glnn.base.errors"
local jobs = require "glnn.base.jobs"
local lazy = require "glnn.base.lazy"
local list = require "glnn.base.list"
local tracing = require "glnn.tensor.tracing"
local verdicts = require "glnn.device.verdicts"

local Execution = lazy.require "glnn.runtime.execution"
local links = lazy.require "glnn.conversion.links"
local ports = lazy.require "glnn.definition.ports"
local statistics = lazy.require "glnn.inspect.statistics"

---@class glnn.Runner
local Runner = {}

---@class glnn.RunnerState
---@field execution glnn.Execution
---@field job? glnn.Job # does the stepped runs, one after another
---@field sources table<integer, glnn.SourceLink> # by input
---@field sinks table<integer, glnn.SinkLink> # by output
---@field shown table<integer, glnn.Tensor> # by output, so that asking again allocates nothing
---@field is_linking? boolean # a run is among those, where it may pause to compile
---@field busy? boolean # the device may still be working on the latest run
---@field fence? glnn.Fence # behind it, once someone has asked
---@field closed? boolean

local runner = {}
local metatable = { __name = "glnn.Runner", __index = Runner }

---@param state glnn.RunnerState
local function read_sources(state)
  state.is_linking = true
  for _, link in pairs(state.sources) do
    link:prepare()
  end
  state.is_linking = false
  for _, link in pairs(state.sources) do
    link:run()
  end
end

---@param state glnn.RunnerState
local function draw_sinks(state)
  state.is_linking = true
  for index, link in pairs(state.sinks) do
    link:run(state.execution.outputs[index])
  end
  state.is_linking = false
end

---@class glnn.RunnerOptions
---@field isolated? boolean # false has a stepped run use its inputs, outputs and state in place, with nothing to undo

---@param own glnn.Execution # the model's
---@param options? glnn.RunnerOptions
---@return glnn.Runner
function runner.new(own, options)
  local engine, isolates = own.engine, check.flag("runner", "isolated", options, true)
  local execution = Execution.new(engine)
  execution.isolates = isolates
  if engine.is_paced then execution:prepare_lazily(own) end
  local is_deferred = engine.is_paced and not jobs.inside()
  if engine.known_inputs and not is_deferred then execution:prepare(engine.known_inputs) end
  local state = { execution = execution, sources = {}, sinks = {}, shown = {} }
  function execution.on_start() read_sources(state) end
  function execution.on_finish() draw_sinks(state) end
  return core.wrap(metatable, state)
end

---@param object any
---@return glnn.RunnerState
local function state_of(object)
  return core.unwrap(metatable, object)
    or errors.raise("expected a runner, got %s; call its methods with a colon", check.describe(object))
end

---@param object any
---@return glnn.RunnerState
local function open_state(object)
  local state = state_of(object)
  if state.closed then errors.raise("the runner is closed") end
  if state.execution.engine.context:closed() then errors.raise("the runner's context is closed") end
  return state
end

---@param linked table<integer, glnn.SourceLink|glnn.SinkLink>
---@param index integer
---@param link? glnn.SourceLink|glnn.SinkLink
local function relink(linked, index, link)
  if linked[index] then linked[index]:close() end
  linked[index] = link
end

---A model that was loaded in a job leaves the compiling to the first run, which may be stepped.
---@param state glnn.RunnerState
---@param link glnn.SourceLink|glnn.SinkLink
local function prepare_link(state, link)
  if jobs.inside() or not state.execution.engine.is_paced then link:prepare() end
end

---The shapes and dtypes of the outputs in the latest plan, if it has been traced.
---@param execution glnn.Execution
---@return { shape: integer[], dtype: glnn.Dtype }[]?
local function planned_results(execution)
  local stage = execution.stages.active[#execution.stages.active]
  return stage and not stage.segment.next and stage.results or nil
end

---@param port glnn.Port
---@param given any
---@param options? table
---@param planned? { shape: integer[], dtype: glnn.Dtype } # its shape and dtype in the latest plan
---@param context glnn.Context
---@return glnn.DeviceArray
local function bound_value(port, given, options, planned, context)
  if core.type(given) == "buffer" then
    local shape = check.options("bind", options, { "shape" }).shape or (planned or port).shape
    if not shape or type(shape) == "table" and list.find(shape, -1) then
      errors.raise("bind: '%s' has open dimensions, so a buffer needs the option shape", port.name)
    end
    given = create.frombuffer(given, assert(shape), (planned or port).dtype)
  elseif options ~= nil and next(check.type("bind: options", options, "table")) then
    errors.raise("bind: a tensor takes no options, got %s", check.describe((next(options))))
  end
  return tracing.on_device(ports.accept(port, given), "bind", context)
end

---@param state glnn.RunnerState
---@param index integer
---@param given any
---@param options? table
---@return table? transform
local function bind_input(state, index, given, options)
  local engine, link = state.execution.engine, nil
  local port, known = engine.definition.inputs[index], engine.known_inputs and engine.known_inputs[index]
  if links.accepts(given) then
    local like = ports.published({ port })[1]
    like.shape = known and known.shape or like.shape
    link = links.source(given, options, like, engine.context)
    prepare_link(state, link)
    given, options = link.tensor, nil
  end
  state.execution.inputs[index] = bound_value(port, given, options, known, engine.context)
  relink(state.sources, index, link)
  return link and link.transform
end

---@param state glnn.RunnerState
---@param index integer
---@param given any
---@param options? table
local function bind_output(state, index, given, options)
  local execution, link, target = state.execution, nil, nil
  local port, results = execution.engine.definition.outputs[index], planned_results(execution)
  local planned = execution.engine.known_inputs and results and results[index]
  if links.accepts(given) then
    link = links.sink(given, options, execution.engine.context)
    if planned then link:aim(execution:provide(execution.outputs, index, planned)) end
    prepare_link(state, link)
  elseif given ~= nil then
    if type(given) ~= "userdata" then
      errors.raise("bind: an output takes a tensor, a buffer or a texture, got %s", check.describe(given))
    end
    target = bound_value(port, given, options, planned, execution.engine.context)
  end
  execution.targets[index] = target
  relink(state.sinks, index, link)
end

---Makes an input or an output use the caller's memory in place, until it is bound again.
---@param key string|integer # a name, or a position that counts the inputs and then the outputs
---@param given glnn.Tensor|glnn.Buffer|glnn.Texture|table|number|nil # nil gives an output its own memory back
---@param options? table # for a buffer, shape; for a texture, those of glnn.image.to_tensor or to_texture
---@return table? transform # for a texture that is an input, what glnn.image.to_tensor gives
function Runner:bind(key, given, options)
  local state = open_state(self)
  if state.is_linking then state.execution:cancel() end
  state.is_linking = false
  local inputs, outputs = state.execution.engine.definition.inputs, state.execution.engine.definition.outputs
  local index = ports.find(inputs, key)
  if index then return bind_input(state, index, given, options) end
  index = ports.find(outputs, type(key) == "number" and key - #inputs or key)
  if index then return bind_output(state, index, given, options) end
  local names = ports.names(list.join(inputs, outputs))
  errors.raise("bind: the model has no input or output %s (it has %s)", check.describe(key), names)
end

---@param state glnn.RunnerState
local function forget_fence(state)
  if state.fence then state.fence:close() end
  state.fence = nil
end

---@param state glnn.RunnerState
---@param what string
local function before_run(state, what)
  state.execution:check_idle(what)
  if tracing.scope() then errors.raise("a runner cannot run inside glnn.compile; call the model itself") end
end

---@param state glnn.RunnerState
local function after_run(state)
  forget_fence(state)
  state.busy = true
end

---One job does all of a runner's stepped runs, so that they make no garbage.
---@param execution glnn.Execution
local function run_again_and_again(execution)
  while true do
    execution:run()
    jobs.end_step()
  end
end

---@param state glnn.RunnerState
---@return boolean
local function is_in_stepped_run(state)
  return state.job ~= nil and state.execution:is_running() and state.execution.caller.job == state.job
end

---@param state glnn.RunnerState
---@param seconds? number
---@return boolean done
local function advance(state, seconds)
  if not state.job or state.job.status ~= "running" then state.job = jobs.new(run_again_and_again, state.execution) end
  if seconds then
    state.job:step(seconds)
  else
    jobs.share_step(state.job)
  end
  if state.execution:is_running() then return false end
  after_run(state)
  return true
end

---Queues a whole run, or the rest of a stepped one, and returns without waiting. In a job, it keeps to the budget.
function Runner:execute()
  local state = open_state(self)
  if is_in_stepped_run(state) then
    advance(state, math.huge)
  else
    before_run(state, "execute")
    state.execution:run()
    after_run(state)
  end
end

---Does about this much of a run, which takes its inputs at the first step and changes its outputs at the last.
---@param seconds? number # in a job, by default what is left of its step, of the host's time and the device's
---@return boolean done # the next step starts another run
function Runner:step(seconds)
  local state = open_state(self)
  if seconds ~= nil or not jobs.inside() then check.seconds("step", seconds) end
  if not is_in_stepped_run(state) then before_run(state, "step") end
  return advance(state, seconds)
end

---Tells, without waiting, whether the latest run is complete on the device. Once it is, this raises any fault in it.
---@return boolean
function Runner:ready()
  local state = open_state(self)
  if state.execution:is_running() then return false end
  if state.busy then
    state.fence = state.fence or state.execution.engine.context:fence()
    state.busy = not state.fence:ready()
    if not state.busy then verdicts.check(state.execution) end
  end
  return not state.busy
end

---Waits until the latest run is complete, doing the rest of a stepped one, and raises any fault in it.
function Runner:wait()
  local state = open_state(self)
  if is_in_stepped_run(state) then advance(state, math.huge) end
  if not state.busy then return end
  state.execution.engine.context:finish()
  state.busy = false
  verdicts.check(state.execution)
end

---Abandons a stepped run, and leaves the outputs and the state as they were before it.
function Runner:cancel() open_state(self).execution:cancel() end

---Returns the state to its first contents, and keeps the inputs and outputs.
function Runner:reset() open_state(self).execution:reset() end

---Gives the tensor in which this runner keeps a state. Writing it changes the state.
---@param which glnn.State
---@return glnn.Tensor
function Runner:state(which) return open_state(self).execution:state_tensor(which) end

---Keeps a state in the caller's buffer, which a reset leaves as it is; not public.
---@param which glnn.State
---@param buffer glnn.Buffer
function Runner:bind_state(which, buffer) open_state(self).execution.states:borrow(which, buffer) end

---Gives what holds the verdicts of the runs that wrote its states; not public.
---@return glnn.VerdictHolder
function Runner:state_verdicts() return open_state(self).execution.states end

---Gives an output, which each later run of the same shapes overwrites. Before the first run it holds zeros.
---@param key? string|integer # a name or a position; by default the first
---@return glnn.Tensor
function Runner:output(key)
  local state = open_state(self)
  local execution = state.execution
  local outputs, results = execution.engine.definition.outputs, planned_results(execution)
  local index = ports.find(outputs, key or 1)
    or errors.raise("output: the model has no output %s (it has %s)", check.describe(key or 1), ports.names(outputs))
  local value = execution.targets[index] or execution.outputs[index]
  if not value and results then value = execution:provide(execution.outputs, index, results[index]) end
  if not value then errors.raise("output: the shape of '%s' is not known before a run", outputs[index].name) end
  value.shown = true
  if class.unwrap(state.shown[index]) ~= value then state.shown[index] = class.wrap(value) end
  return state.shown[index]
end

---Describes the latest plan as model:stats does, and adds the buffers and textures: constant, internal and bound.
---@return glnn.RunnerStats
function Runner:stats()
  local state, textures = open_state(self), {}
  for _, linked in ipairs { state.sources, state.sinks } do
    for _, link in pairs(linked) do
      textures[#textures + 1] = link.texture
    end
  end
  return statistics.of_runner(state.execution, textures, state.sources)
end

---Releases the runner's device memory now. What was bound to it, and the outputs that it gave, stay usable.
function Runner:close()
  local state = state_of(self)
  if state.closed then return end
  local is_usable = not state.execution.engine.context:closed()
  if is_usable and not state.execution:cancel() then state.execution:check_idle "close" end
  state.closed = true
  for _, linked in ipairs { state.sources, state.sinks } do
    for index in pairs(linked) do
      relink(linked, index, nil)
    end
  end
  forget_fence(state)
  state.execution:close()
  state.execution = nil
  state.job = nil
end

metatable.__close = Runner.close

function metatable.__tostring(self)
  local state = state_of(self)
  if state.closed then return "glnn.Runner (closed)" end
  local definition = state.execution.engine.definition
  local text = "glnn.Runner (%s -> %s%s)"
  return text:format(
    ports.names(definition.inputs),
    ports.names(definition.outputs),
    state.execution:is_running() and ", in mid-run" or ""
  )
end

return runner
