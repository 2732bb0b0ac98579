-- One user of an engine: its activations, its state, and the tensors bound to its inputs and outputs. A run allocates
-- nothing while shapes stay the same. Inside a job it keeps to the job's budget.
local Instance = require "glnn.compile.instance"
local Stages = require "glnn.runtime.stages"
local States = require "glnn.runtime.states"
local Stepper = require "glnn.compile.stepper"
local arrays = require "glnn.device.arrays"
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local errors = require "glnn.base.errors"
local host = require "glnn.base.host"
local host_step = require "glnn.runtime.host_step"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local parameters = require "glnn.tensor.parameters"
local shapes = require "glnn.base.shapes"
local state = require "glnn.tensor.state"
local storage = require "glnn.device.storage"
local verdicts = require "glnn.device.verdicts"
local weights = require "glnn.compile.weights"

---LuaJIT has no coroutine for the main thread.
local MAIN_THREAD = true

---@class glnn.Execution: glnn.Frontier
---@field engine glnn.Engine
---@field inputs table<integer, glnn.DeviceArray>
---@field targets table<integer, glnn.DeviceArray> # the caller's, for outputs
---@field outputs table<integer, glnn.DeviceArray> # our own, for the other outputs
---@field snapshots table<integer|glnn.DeviceArray, glnn.DeviceArray> # of the inputs and the uniforms
---@field states glnn.States
---@field real_states? glnn.States # while a rehearsal has others
---@field stages glnn.Stages
---@field stepper glnn.Stepper
---@field is_stepped boolean # the run keeps to a job's budget
---@field isolates boolean # its stepped runs are isolated
---@field isolated boolean # the run touches its inputs only at its start, and its outputs only at its finish
---@field is_call? boolean # nobody sees the outputs before the run has ended
---@field reached integer # how many stages the run has begun
---@field verdicts? glnn.VerdictList # of the latest run, and of those that it was computed from
---@field has_run? boolean
---@field started boolean # a run has begun, and has neither finished nor been abandoned
---@field losses integer # of the context, when it last looked
---@field on_start? fun() # part of each run, before it takes its inputs
---@field on_finish? fun() # likewise, once its outputs are written
---@field caller { thread: thread|boolean?, job: glnn.Job? } # of that run, held weakly
local Execution = {}
Execution.__index = Execution

---@param owned glnn.DeviceArray
local function release(owned)
  if owned.shown then return end
  owned.buffer:close()
  verdicts.replace(owned)
end

local function are_alike(a, b) return a.dtype == b.dtype and list.equal(a.shape, b.shape) end

---The array at `owned[key]`, made anew unless it has the shape and dtype wanted.
---@param owned table<any, glnn.DeviceArray>
---@param key any
---@param like { shape: integer[], dtype: glnn.Dtype }
---@return glnn.DeviceArray
function Execution:provide(owned, key, like)
  local old = owned[key]
  if old and are_alike(old, like) and not arrays.is_closed(old) then return old end
  if old then release(old) end
  owned[key] = arrays.new(self.engine.context, like.shape, like.dtype)
  return owned[key]
end

---@param engine glnn.Engine
---@return glnn.Execution
function Execution.new(engine)
  local self = setmetatable({ engine = engine, isolated = false, started = false, reached = 0 }, Execution)
  self.is_stepped = false
  self.isolates = true
  self.inputs = {}
  self.targets = {}
  self.outputs = {}
  self.snapshots = {}
  self.values = {}
  self.declared = {}
  self.states = States.new(engine.context)
  self.stages = Stages.new(engine)
  self.stepper = Stepper.new(engine.context)
  self.caller = setmetatable({}, { __mode = "v" })
  self.losses = engine.context:losses()
  engine:retain()
  return self
end

---Inputs of the shapes that the model was told to expect get a plan for just those.
---@param inputs table<any, glnn.DeviceArray|glnn.Value>
function Execution:rewind(inputs)
  local ports, known = self.engine.definition.inputs, self.engine.known_inputs
  local are_known = known ~= nil
  for index, expected in ipairs(known or ports) do
    are_known = are_known and list.equal(expected.shape, inputs[index].shape)
  end
  for index, port in ipairs(ports) do
    self.values[port.name] = inputs[index]
    self.declared[port.name] = are_known and inputs[index].shape or port.shape
  end
  self.position = 1
  self.reached = 0
end

---@return glnn.Stage?
function Execution:next_stage()
  self.reached = self.reached + 1
  return self.stages:enter(self.reached, self)
end

---Planning takes most of the time with warm caches, and compiling with cold ones.
local PLANNING_SHARE = 0.6

local function report(done, total) jobs.report(done / total) end

---Compiles and warms the first segment ahead of any run, unless it depends on what the inputs will hold.
---@param inputs glnn.Value[] # shapes and dtypes
---@param progress? fun(done: integer, total: integer)
function Execution:prepare(inputs, progress)
  self:rewind(inputs)
  jobs.report(0)
  local stage = jobs.part(0, PLANNING_SHARE, self.next_stage, self)
  if not stage or not stage.segment.plan or stage.instance then return end
  local plan, stand_in = assert(stage.segment.plan), self.engine.context:buffer(16)
  stage.instance = jobs.part(
    PLANNING_SHARE,
    1,
    Instance.new,
    plan,
    list.filled(#plan.ports, stand_in),
    stage.values,
    progress or report
  )
  stand_in:close()
end

---Finds the first segment's plan, but takes the dispatches from an execution that has prepared them and never run. It
---is left to make its own at its first run, as this one is otherwise.
---@param other glnn.Execution
function Execution:prepare_lazily(other)
  local known = self.engine.known_inputs
  if known then
    self:rewind(known)
    self:next_stage()
  end
  local stage = other.stages.active[1]
  if not other.has_run and stage and stage.instance then
    self.stages, other.stages = other.stages, self.stages
  end
end

---A context that has recovered from a loss no longer has the states' contents, so they start again.
---@return boolean # whether that happened since it last looked
function Execution:notice_loss()
  local losses = self.engine.context:losses()
  if losses == self.losses then return false end
  self.losses = losses
  self.states:discard()
  self.stepper:finish()
  self.states:reset()
  return true
end

---Takes its own states again, if a rehearsal has had others.
function Execution:end_rehearsal()
  if not self.real_states then return end
  self.states:detach()
  self.states = self.real_states
  self.real_states = nil
end

---Leaves the outputs and the states as they were before the run.
function Execution:abandon()
  self.started = false
  verdicts.clear(self)
  self:end_rehearsal()
  if self.engine.context:closed() then return end
  if #self.stepper.journals > 0 then self:notice_loss() end
  self.states:discard()
  self.stepper:undo()
end

---Whether a run is in progress. One whose coroutine can no longer go on is abandoned.
---@return boolean
function Execution:is_running()
  local thread, job = self.caller.thread, self.caller.job
  local has_ended = not thread or thread ~= MAIN_THREAD and coroutine.status(thread --[[@as thread]]) == "dead"
  if self.started and (has_ended or job and job.status == "cancelled") then self:abandon() end
  return self.started
end

---The same, ahead of a refusal: only a collection can tell whether a paused run's job has been dropped.
---@return boolean
function Execution:is_surely_running()
  if self:is_running() and self.caller.job then collectgarbage() end
  return self:is_running()
end

---Abandons a run that a job has left paused, and that job with it.
---@return boolean is_idle # false if a run goes on outside any job
function Execution:cancel()
  if self:is_running() and self.caller.job then self.caller.job:cancel() end
  return not self:is_running()
end

function Execution:start()
  self.is_stepped = jobs.has_budget()
  self.isolated = self.is_stepped and self.isolates
  local ports, takes_snapshots = self.engine.definition.inputs, self.isolated
  for index, port in ipairs(ports) do
    local input = self.inputs[index] or errors.raise("the model's input '%s' is not bound", port.name)
    if arrays.is_closed(input) then errors.raise("what is bound to the input '%s' is closed", port.name) end
    takes_snapshots = takes_snapshots or self.states:includes(input) -- it may be written in place
  end
  if takes_snapshots then
    for index = 1, #ports do
      arrays.copy(self:provide(self.snapshots, index, self.inputs[index]), self.inputs[index])
    end
  end
  verdicts.replace(self, self.states)
  self:rewind(takes_snapshots and self.snapshots or self.inputs)
end

---Where an output ends up.
---@param stage glnn.Stage # the last
---@param index integer
---@return glnn.DeviceArray
function Execution:destination(stage, index)
  local result, name, target = stage.results[index], stage.segment.outputs[index], self.targets[index]
  if not target then return self:provide(self.outputs, index, result) end
  if arrays.is_closed(target) then errors.raise("what is bound to the output '%s' is closed", name) end
  if not are_alike(target, result) then
    local message = "output '%s' is %s %s, but a %s %s tensor is bound to it"
    errors.raise(message, name, shapes.format(result.shape), result.dtype, shapes.format(target.shape), target.dtype)
  end
  return target
end

---Views of one buffer may overlap, so they are compared by their GL name.
---@param buffer glnn.Buffer
---@param ports glnn.Buffer[]
---@param count integer
---@return boolean
local function is_among(buffer, ports, count)
  local name = buffer:name()
  for port = 1, count do
    if ports[port]:name() == name then return true end
  end
  return false
end

---@param key glnn.PortKey # not a state
---@return glnn.DeviceArray
function Execution:source(key)
  if type(key) == "string" then return self.values[key] end
  ---@cast key glnn.DeviceArray
  if arrays.is_closed(key) then errors.raise "a uniform that the model reads is closed" end
  return self.isolated and arrays.copy(self:provide(self.snapshots, key, key), key) or key
end

---Where a stage writes a result. A destination that the stage also reads is written by a copy afterwards.
---@param stage glnn.Stage
---@param index integer
---@return glnn.DeviceArray
function Execution:place(stage, index)
  local segment, key, result = stage.segment, stage.segment.outputs[index], stage.results[index]
  local is_final = not segment.next and type(key) == "string"
  if is_final and self.is_call then storage.make_room(storage.dense_bytes(result.shape, result.dtype)) end
  local direct = is_final and (self.is_call or not self.isolated) and self:destination(stage, index)
  if direct and not is_among(direct.buffer, stage.ports, #segment.inputs + index - 1) then return direct end
  return self:provide(stage.scratch, index, result)
end

---Binds a stage to the values so far, and adds its results to them.
---@param stage glnn.Stage
function Execution:connect(stage)
  local segment, ports = stage.segment, stage.ports
  for _, index in ipairs(stage.tensor_inputs) do
    local source = self:source(segment.inputs[index])
    ports[index] = source.buffer
    verdicts.inherit(self, source)
  end
  -- States come last, since a job may pause while their first copies are made, and uniforms are read at once.
  for _, index in ipairs(stage.state_inputs) do
    local key = segment.inputs[index] --[[@as glnn.State]]
    if not self.states.copies[key] then jobs.checkpoint() end
    ports[index] = self.states:current(key).buffer
  end
  for index, key in ipairs(segment.outputs) do
    local overwritten = stage.overwritten[index]
    local place = not overwritten and self:place(stage, index)
    ports[#segment.inputs + index] = place and place.buffer or ports[overwritten]
    if not place then
      self.states.are_written_in_place = true
    elseif type(key) ~= "string" then
      self.states.pending[key] = place
    elseif segment.next then
      self.values[key] = place
      self.declared[key] = segment.results[index].shape
    end
  end
  for name, constant in pairs(segment.constants) do
    self.values[name] = constant
  end
  local progress = self.engine.options.progress or self.is_stepped and jobs.checkpoint or nil
  stage.instance = stage.instance or Instance.new(segment.plan, ports, stage.values, progress)
  stage.instance:bind(ports)
  if verdicts.has_bounds(self.states) then verdicts.mark_bounds(self) end -- from a copy that this run has just made
  stage.instance:begin(self)
  for index = 1, segment.next and #segment.outputs or 0 do
    verdicts.replace(stage.scratch[index], self)
  end
end

function Execution:finish()
  self.stages:truncate(self.reached)
  local stage = self.stages.active[self.reached]
  for index = 1, #self.engine.definition.outputs do
    local scratch = stage.scratch[index]
    if scratch and rawequal(scratch.buffer, stage.ports[#stage.segment.inputs + index]) then
      arrays.copy(self:destination(stage, index), scratch)
    end
    verdicts.replace(self.targets[index] or self.outputs[index], self)
    if self.targets[index] then parameters.note_write(self.targets[index]) end
  end
  self.states:commit(self)
  self.stepper:finish()
end

---@param observer? fun(stage: glnn.Stage) # sees each stage, and queues its dispatches itself
function Execution:play(observer)
  weights.refill(self.engine.weights, self.losses)
  host.before_run(self.engine.context)
  if self.on_start then self.on_start() end
  self:start()
  while self.position do
    local stage = assert(self:next_stage())
    if stage.segment.plan then
      self:connect(stage)
    else
      host_step.run(self.engine, self, self.states)
    end
    if observer then
      observer(stage)
    elseif not stage.instance then
      jobs.checkpoint()
    elseif self.is_stepped then
      self.stepper:play(stage.instance, self.isolated)
    else
      stage.instance:run()
    end
    self.position = stage.segment.next
  end
  self:finish()
  if self.on_finish then self.on_finish() end
end

---A run that was paused when the context was lost starts again.
---@param observer? fun(stage: glnn.Stage)
function Execution:play_to_end(observer)
  self.has_run = true
  self:notice_loss()
  local succeeded, problem
  repeat
    succeeded, problem = pcall(self.play, self, observer)
  until not (jobs.inside() and self:notice_loss())
  if not succeeded then errors.rethrow(problem) end
end

---Queues a whole run.
---@param observer? fun(stage: glnn.Stage)
function Execution:run(observer)
  self:check_idle "run"
  self.started = true
  self.caller.thread = coroutine.running() or MAIN_THREAD
  self.caller.job = jobs.current()
  jobs.hold(self)
  local succeeded, problem = pcall(self.play_to_end, self, observer)
  jobs.release(self)
  if not succeeded then
    pcall(self.abandon, self) -- the first error is the one to tell
    errors.rethrow(problem)
  end
  self.started = false
end

---Runs on these inputs, and hands over the outputs; the next run makes new ones.
---@param inputs glnn.DeviceArray[]
---@return glnn.DeviceArray[]
function Execution:call(inputs)
  self.inputs = inputs
  if jobs.is_rehearsing() then
    self:notice_loss()
    self.real_states = self.states
    self.states = States.new(self.engine.context)
  end
  self.is_call = true
  self:run()
  self:end_rehearsal()
  local outputs = self.outputs
  self.outputs = {}
  self.inputs = {}
  self.values = {}
  return outputs
end

---@param what string
function Execution:check_idle(what)
  if self:is_surely_running() then errors.raise("%s: a run is in progress; finish or cancel it first", what) end
end

function Execution:reset()
  self:check_idle "reset"
  self.states:reset()
end

---@param which glnn.State
---@return glnn.Tensor
function Execution:state_tensor(which)
  if not state.is(which) then errors.raise("state: expected what glnn.state gave, got %s", check.describe(which)) end
  self:check_idle "state"
  self:notice_loss()
  local copy = self.states:copy_of(which)
  copy.shown = true
  return class.wrap(copy)
end

function Execution:close()
  verdicts.clear(self)
  self.states:detach()
  self.stages:close()
  for _, owned in ipairs { self.outputs, self.states.copies, self.snapshots } do
    for _, array in pairs(owned) do
      release(array)
    end
  end
  self.engine:release()
end

---Calls `body` with an execution of its own, which is closed afterwards.
---@generic T
---@param engine glnn.Engine
---@param body fun(execution: glnn.Execution): T
---@return T
function Execution.borrow(engine, body)
  local execution = Execution.new(engine)
  local succeeded, result = pcall(body, execution)
  execution:close()
  if not succeeded then errors.rethrow(result) end
  return result
end

return Execution
