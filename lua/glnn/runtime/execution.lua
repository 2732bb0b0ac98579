-- One user of an engine: its activations, its recurrent state, and the tensors bound to its inputs and outputs.
-- A run is `start`, `advance` until it gives nothing, and `finish`. None of them allocates while shapes stay the same.
local Instance = require "glnn.compile.instance"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local ops = require "glnn.ops"
local segments = require "glnn.runtime.segments"
local shapes = require "glnn.base.shapes"
local storage = require "glnn.device.storage"

---A segment with its memory.
---@class glnn.Stage
---@field segment glnn.Segment
---@field instance? glnn.Instance
---@field ports glnn.Buffer[]
---@field scratch table<integer, glnn.Value> # for the results that are not written where they end up

---@class glnn.Execution
---@field engine glnn.Engine
---@field inputs table<integer, glnn.Value>
---@field targets table<integer, glnn.Value> # the caller's, for outputs
---@field outputs table<integer, glnn.Value> # our own, for the other outputs
---@field states glnn.Value[]
---@field snapshots table<integer, glnn.Value> # of the inputs
---@field stages glnn.Stage[] # of the latest run
---@field values glnn.Values
---@field isolated boolean # the run touches its inputs only at its start, and its outputs only at its finish
---@field position? integer # of the run's next layer
---@field reached integer # how many stages the run has begun
local Execution = {}
Execution.__index = Execution

---@param value glnn.Value
local function release(value)
  if not value.shown then value.buffer:close() end
end

---@param value glnn.Value
---@return boolean
local function is_closed(value) return value.closed or value.buffer:closed() end

---The tensor at `owned[key]`, made anew unless it has the shape and dtype wanted.
---@param owned table<integer, glnn.Value>
---@param key integer
---@param like glnn.Value|glnn.Port
---@return glnn.Value
function Execution:provide(owned, key, like)
  local value = owned[key]
  if value and segments.are_alike(value, like) and not is_closed(value) then return value end
  if value then release(value) end
  value = ops.leaf(like.shape, like.dtype)
  value.context, value.buffer =
    self.engine.context, self.engine.context:buffer(storage.dense_bytes(like.shape, like.dtype))
  owned[key] = value
  return value
end

---@param engine glnn.Engine
---@return glnn.Execution
function Execution.new(engine)
  local self = setmetatable({ engine = engine, isolated = false, reached = 0 }, Execution)
  self.inputs, self.targets, self.outputs, self.states, self.snapshots = {}, {}, {}, {}, {}
  self.stages, self.values = {}, {}
  for index, port in ipairs(engine.definition.states) do
    self:provide(self.states, index, port)
  end
  engine:retain()
  return self
end

local RANGE = {}

---@param target glnn.Value
---@param source glnn.Value
local function copy(target, source)
  RANGE.size = storage.dense_bytes(source.shape, source.dtype)
  target.buffer:copy(source.buffer, RANGE)
end

---@param stage glnn.Stage
local function close_stage(stage)
  if stage.instance then stage.instance:close() end
  for _, value in pairs(stage.scratch) do
    release(value)
  end
end

---The stage for the next layers, made anew if the one that stood at this place in the last run no longer fits.
---@return glnn.Stage? # nil if it depends on the contents of a value that has none
function Execution:next_stage()
  self.reached = self.reached + 1
  local stage = self.stages[self.reached]
  if stage and segments.fits(stage.segment, self.position, self.values) then return stage end
  local segment = self.engine:segment(self.position, self.values)
  if not segment then return nil end
  if stage then close_stage(stage) end
  self.stages[self.reached] = { segment = segment, ports = {}, scratch = {} }
  return self.stages[self.reached]
end

function Execution:rewind()
  for index, port in ipairs(self.engine.definition.states) do
    self.values[port.name] = self.states[index]
  end
  self.position, self.reached = 1, 0
end

local function ignore() end

---Compiles and warms the first segment ahead of any run, unless it depends on what the inputs will hold.
---@param inputs glnn.Value[] # shapes and dtypes
---@param progress? fun(done: integer, total: integer)
function Execution:prepare(inputs, progress)
  for index, port in ipairs(self.engine.definition.inputs) do
    self.values[port.name] = inputs[index]
  end
  self:rewind()
  local stage = self:next_stage()
  if not stage or not stage.segment.plan or stage.instance then return end
  local plan, stand_in = assert(stage.segment.plan), self.engine.context:buffer(16)
  stage.instance = Instance.new(plan, list.filled(#plan.ports, stand_in), progress or ignore)
  stand_in:close()
end

---@param isolated boolean
function Execution:start(isolated)
  for index, port in ipairs(self.engine.definition.inputs) do
    local input = self.inputs[index] or errors.raise("the model's input '%s' is not bound", port.name)
    if is_closed(input) then errors.raise("what is bound to the input '%s' is closed", port.name) end
    self.values[port.name] = isolated and self:provide(self.snapshots, index, input) or input
    if isolated then copy(self.snapshots[index], input) end
  end
  self.isolated = isolated
  self:rewind()
end

---Where an output or a state ends up.
---@param segment glnn.Segment # the last
---@param index integer
---@return glnn.Value
function Execution:destination(segment, index)
  local result, name = segment.results[index], segment.outputs[index]
  local target = self.targets[index] or self.states[index - #self.engine.definition.outputs]
  if not target then return self:provide(self.outputs, index, result) end
  if is_closed(target) then errors.raise("what is bound to the output '%s' is closed", name) end
  if not segments.are_alike(target, result) then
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

---Where a stage writes a result. A destination that the stage also reads is written by a copy afterwards.
---@param stage glnn.Stage
---@param index integer
---@return glnn.Value
function Execution:place(stage, index)
  local segment = stage.segment
  local direct = not segment.next and not self.isolated and self:destination(segment, index)
  if direct and not is_among(direct.buffer, stage.ports, #segment.inputs + index - 1) then return direct end
  return self:provide(stage.scratch, index, segment.results[index])
end

---Binds a stage to the values so far, and adds its results to them.
---@param stage glnn.Stage
function Execution:connect(stage)
  local segment, ports, values = stage.segment, stage.ports, self.values
  for index, name in ipairs(segment.inputs) do
    ports[index] = values[name].buffer
  end
  for index, name in ipairs(segment.outputs) do
    local place = self:place(stage, index)
    ports[#segment.inputs + index] = place.buffer
    if segment.next then values[name] = place end
  end
  for name, constant in pairs(segment.constants) do
    values[name] = constant
  end
  stage.instance = stage.instance or Instance.new(segment.plan, ports, self.engine.options.progress)
  for port, buffer in ipairs(ports) do
    stage.instance:bind(port, buffer)
  end
end

---Goes on to the next stage. A host step is done at once; the caller queues the dispatches of any other.
---@return glnn.Stage? # nil after the last
function Execution:advance()
  if not self.position then return nil end
  local stage = assert(self:next_stage())
  if stage.segment.plan then
    self:connect(stage)
  else
    segments.run_on_host(self.engine, stage.segment, self.values)
  end
  self.position = stage.segment.next
  return stage
end

function Execution:finish()
  while #self.stages > self.reached do
    close_stage(table.remove(self.stages))
  end
  local stage = self.stages[self.reached]
  for index = 1, #stage.segment.outputs do
    local scratch = stage.scratch[index]
    if scratch and rawequal(scratch.buffer, stage.ports[#stage.segment.inputs + index]) then
      copy(self:destination(stage.segment, index), scratch)
    end
  end
end

---Queues a whole run.
function Execution:run()
  self:start(false)
  for stage in self.advance, self do
    if stage.instance then stage.instance.list:run() end
  end
  self:finish()
end

---Hands over the latest run's outputs; the next run makes new ones.
---@return glnn.Value[]
function Execution:take_outputs()
  local outputs = self.outputs
  self.outputs, self.inputs, self.values = {}, {}, {}
  return outputs
end

---Returns the recurrent state to zeros.
function Execution:reset()
  for _, state in ipairs(self.states) do
    state.buffer:fill("\0")
  end
end

function Execution:close()
  for _, stage in ipairs(self.stages) do
    close_stage(stage)
  end
  for _, owned in ipairs { self.outputs, self.states, self.snapshots } do
    for _, value in pairs(owned) do
      release(value)
    end
  end
  self.engine:release()
end

---Calls `body` with an execution of its own, which is closed afterwards.
---@generic T
---@param engine glnn.Engine
---@param inputs glnn.Value[]
---@param body fun(execution: glnn.Execution): T
---@return T
function Execution.borrow(engine, inputs, body)
  local execution = Execution.new(engine)
  execution.inputs = inputs
  local succeeded, result = pcall(body, execution)
  execution:close()
  if not succeeded then error(result, 0) end
  return result
end

return Execution
