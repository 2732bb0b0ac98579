-- Counts what an execution's latest run does and holds.
local core = require "glnn.core"
local list = require "glnn.base.list"
local record = require "glnn.base.record"
local sizes = require "glnn.sizes"
local storage = require "glnn.device.storage"

local statistics = {}

---@class glnn.ModelStats
---@field operators integer # the file's nodes, or those that a compiled function recorded
---@field host_operators integer
---@field plans integer # how many the model and its runners have made so far
---@field dispatches integer
---@field programs integer
---@field weight_bytes integer
---@field activation_bytes integer # without the inputs and outputs
---@field multiply_adds integer

---How many times the loops around a step repeat it.
---@param step glnn.Step
---@param values glnn.SizeValues
---@return integer
function statistics.turns(step, values)
  local turns, loop = 1, step.loop
  while loop do
    turns, loop = turns * sizes.evaluate(loop.count, values), loop.outer
  end
  return turns
end

---@param totals glnn.ModelStats
---@param stage glnn.Stage
---@param seen table<any, boolean>
local function add_plan(totals, stage, seen)
  local plan = assert(stage.segment.plan)
  local function add_once(field, thing, amount)
    totals[field], seen[thing] = totals[field] + (seen[thing] and 0 or amount), true
  end
  for _, step in ipairs(plan.steps) do
    if step.layer then
      totals.dispatches = totals.dispatches + 1
      add_once("programs", step.source, 1)
      add_once(
        "multiply_adds",
        step.layer,
        statistics.turns(step, stage.values) * sizes.evaluate(step.layer.multiply_adds, stage.values)
      )
    end
  end
  for slot, memory in pairs(plan.constants) do
    add_once("weight_bytes", memory, storage.bytes(slot))
  end
  if stage.instance then add_once("activation_bytes", stage.instance, stage.instance:bytes()) end
end

---@param execution glnn.Execution
---@return glnn.ModelStats
function statistics.of_model(execution)
  local totals = { operators = 0, host_operators = 0, dispatches = 0, programs = 0, plans = execution.engine.plans }
  totals.weight_bytes, totals.activation_bytes, totals.multiply_adds = 0, 0, 0
  local seen, definition = {}, execution.engine.definition
  for _, stage in ipairs(execution.stages.active) do
    totals.operators = totals.operators + stage.segment.operators
    if stage.segment.plan then
      add_plan(totals, stage, seen)
    else
      totals.host_operators = totals.host_operators + 1
    end
  end
  if definition.kind == "imported" then totals.operators = #definition.layers end
  return record.printable(totals)
end

---@class glnn.MemoryStats
---@field buffers integer
---@field textures integer
---@field buffer_bytes integer
---@field texture_bytes integer
---@field bytes integer

---@class glnn.RunnerStats: glnn.ModelStats
---@field constant glnn.MemoryStats # the weights, which the model and all its runners share
---@field internal glnn.MemoryStats # activations, state, and the outputs that are not bound
---@field bound glnn.MemoryStats # the caller's

---@param execution glnn.Execution
---@param textures glnn.Texture[] # bound to inputs and outputs
---@param converted table<integer, any> # the inputs whose tensors are the runner's own
---@return glnn.RunnerStats
function statistics.of_runner(execution, textures, converted)
  local totals = statistics.of_model(execution) --[[@as glnn.RunnerStats]]
  local seen = {}
  for _, role in ipairs { "constant", "internal", "bound" } do
    totals[role] = { buffers = 0, textures = 0, buffer_bytes = 0, texture_bytes = 0, bytes = 0 }
  end
  local function add(role, memory)
    if seen[memory] or memory:closed() then return end
    local kind, group = core.type(memory), totals[role]
    local bytes = kind == "buffer" and memory:size() or memory:info().bytes or 0
    group[kind .. "s"], group[kind .. "_bytes"] = group[kind .. "s"] + 1, group[kind .. "_bytes"] + bytes
    group.bytes, seen[memory] = group.bytes + bytes, true
  end
  local function add_all(role, things)
    for _, thing in pairs(things) do
      add(role, type(thing) == "table" and thing.buffer or thing)
    end
  end
  for _, stage in ipairs(list.join(execution.stages.active, execution.stages.idle)) do
    add_all("constant", stage.instance and stage.instance.plan.constants or {})
    add_all("internal", stage.instance and stage.instance:pools() or {})
    add_all("internal", stage.scratch)
  end
  for _, owned in ipairs { execution.outputs, execution.states.copies, execution.snapshots } do
    add_all("internal", owned)
  end
  for index, input in pairs(execution.inputs) do
    add(converted[index] and "internal" or "bound", input.buffer)
  end
  add_all("bound", execution.targets)
  add_all("bound", textures)
  return totals
end

return statistics
