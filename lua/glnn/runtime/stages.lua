-- An execution's segments with their memory: those of its latest run, and a few that other sizes used.
local list = require "glnn.base.list"
local segments = require "glnn.runtime.segments"
local sizes = require "glnn.sizes"
local state = require "glnn.tensor.state"
local storage = require "glnn.device.storage"

---@class glnn.Stage
---@field segment glnn.Segment
---@field values glnn.SizeValues
---@field numbers any[] # what those were matched from
---@field measured any[] # the same for the present run
---@field results { shape: integer[], dtype: glnn.Dtype }[]
---@field instance? glnn.Instance
---@field ports glnn.Buffer[]
---@field tensor_inputs integer[] # the ports that take tensors, by name or as uniforms
---@field state_inputs integer[]
---@field overwritten table<integer, integer> # by output, the port of a state that it is written over
---@field scratch table<integer, glnn.DeviceArray> # for the results that are not written where they end up

---@class glnn.Stages
---@field engine glnn.Engine
---@field active glnn.Stage[] # in the order of the run
---@field idle glnn.Stage[] # the latest used first
local Stages = {}
Stages.__index = Stages

---Idle stages spare sizes that alternate from making their dispatches again, but they hold memory.
local MOST_IDLE, MOST_IDLE_BYTES = 8, 64 * 2 ^ 20

---@param engine glnn.Engine
---@return glnn.Stages
function Stages.new(engine) return setmetatable({ engine = engine, active = {}, idle = {} }, Stages) end

---@param stage glnn.Stage
local function close(stage)
  if stage.instance then stage.instance:close() end
  for _, scratch in pairs(stage.scratch) do
    scratch.buffer:close()
  end
end

---@param stage glnn.Stage
---@return integer
local function bytes_held(stage)
  local bytes = stage.instance and stage.instance:bytes() or 0
  for _, scratch in pairs(stage.scratch) do
    bytes = bytes + storage.dense_bytes(scratch.shape, scratch.dtype)
  end
  return bytes
end

---@param stage glnn.Stage
function Stages:retire(stage)
  local bytes, kept = 0, {}
  for index, idle in ipairs(list.join({ stage }, self.idle)) do
    bytes = bytes + bytes_held(idle)
    local is_wanted = index <= MOST_IDLE and bytes <= MOST_IDLE_BYTES and list.find(self.engine.cache, idle.segment)
    if is_wanted then
      kept[#kept + 1] = idle
    else
      close(idle)
    end
  end
  self.idle = kept
end

---@param segment glnn.Segment
---@return glnn.Stage
local function new_stage(segment)
  local stage = { segment = segment, values = {}, numbers = {}, measured = {}, results = {}, ports = {}, scratch = {} }
  stage.tensor_inputs = {}
  stage.state_inputs = {}
  stage.overwritten = {}
  for port, key in ipairs(segment.inputs) do
    table.insert(state.is(key) and stage.state_inputs or stage.tensor_inputs, port)
  end
  for index, key in ipairs(segment.plan and segment.outputs or {}) do
    stage.overwritten[index] = segment.plan.in_place[index] and list.find(segment.inputs, key) or nil
  end
  return stage
end

---@param segment glnn.Segment
---@return glnn.Stage
function Stages:revive(segment)
  for index, stage in ipairs(self.idle) do
    if stage.segment == segment then return table.remove(self.idle, index) end
  end
  return new_stage(segment)
end

---@param stage glnn.Stage # whose `measured` is of the present run
---@param values glnn.SizeValues
local function resize(stage, values)
  if stage.instance then stage.instance:resize(values) end
  stage.values = values
  stage.results = sizes.resolve(stage.segment.results, values)
  stage.numbers, stage.measured = stage.measured, stage.numbers
end

---Makes a stage serve the present run, if its segment holds for it.
---@param stage glnn.Stage
---@param frontier glnn.Frontier
---@return boolean
local function adapt(stage, frontier)
  local segment = stage.segment
  if segment.position ~= frontier.position then return false end
  if not segment.traced then return true end
  if not segments.measure(segment, frontier.values, stage.measured) then return false end
  if list.equal(stage.measured, stage.numbers) then return true end
  local values = segment.traced.symbols:match(stage.measured)
  if not values then return false end
  stage.numbers = {} -- so that a failure to grow is not taken for these sizes, or the old ones
  resize(stage, values)
  return true
end

---The stage for a run's next layers.
---@param index integer # how many the run will then have begun
---@param frontier glnn.Frontier
---@return glnn.Stage? # nil if it depends on the contents of a value that has none
function Stages:enter(index, frontier)
  local old = self.active[index]
  if old and self.engine:is_current(old.segment) and adapt(old, frontier) then return old end
  local segment, values = self.engine:segment(frontier)
  if not segment then return nil end
  local stage = self:revive(segment)
  self.active[index] = stage
  if old then self:retire(old) end
  if segment.traced then
    segments.measure(segment, frontier.values, stage.measured)
    stage.numbers = {}
    resize(stage, values)
  end
  return stage
end

---@param count integer # of the stages that the run took
function Stages:truncate(count)
  while #self.active > count do
    self:retire(table.remove(self.active))
  end
end

function Stages:close()
  for _, stage in ipairs(list.join(self.active, self.idle)) do
    close(stage)
  end
  self.active = {}
  self.idle = {}
end

return Stages
