-- A layer's or a plan's steps on made-up inputs, so that the tuner can time them and look at their result.
local Instance = require "glnn.compile.instance"
local Stopwatch = require "glnn.device.stopwatch"
local array = require "glnn.array"
local description = require "glnn.device.description"
local dtypes = require "glnn.base.dtypes"
local list = require "glnn.base.list"
local memory = require "glnn.compile.memory"
local sizes = require "glnn.sizes"
local storage = require "glnn.device.storage"
local weights = require "glnn.compile.weights"

---@class glnn.Trial
---@field context glnn.Context
---@field instance glnn.Instance
---@field memory table<glnn.Slot, glnn.Buffer|glnn.Texture>
---@field repeats integer
local Trial = {}
Trial.__index = Trial

---Shorter timings are mostly the wait for the driver.
local SHORTEST_TIMING = 0.002

---The same numbers for a slot of the same size, so that every variant gets the same inputs.
---@param context glnn.Context
---@param slot glnn.Slot
---@return glnn.Buffer|glnn.Texture
local function noise(context, slot)
  local filled, count = storage.allocate(context, slot), sizes.present(slot.elements)
  if dtypes.is_float(slot.format) then
    filled:write(array.bytes(array.convert(array.random({ count }, "uniform", count), slot.format)), 0)
  end
  return filled
end

---Two variants of a plan are on the device at once, each with its own weights. No tensor of so small a plan is over
---any device's limit for a buffer.
local MOST_PLAN_BYTES = 128 * 2 ^ 20

---Whether a whole plan can be tried: it is small enough, has no loop, and runs nothing of a user's.
---@param context glnn.Context
---@param steps glnn.Step[]
---@return boolean
function Trial.suits_plan(context, steps)
  local _, pool_of = memory.plan(steps)
  local counted, bytes = {}, 0
  for _, step in ipairs(steps) do
    if step.loop or step.groups or step.journal then return false end
    for _, slot in pairs(step.bind) do
      if slot.memory or slot.range then return false end
      local holder = pool_of[slot] or slot
      if not counted[holder] then bytes = bytes + storage.bytes(holder) end
      counted[holder] = true
    end
  end
  local free = description.of(context).memory_limit - context:stats().bytes
  return #steps > 1 and bytes <= math.min(MOST_PLAN_BYTES, free / 2)
end

---@param context glnn.Context
---@param steps glnn.Step[]
---@param evaluate fun(value: glnn.Value): glnn.Array
---@param is_plan boolean # activations then share memory, as they will when it runs
---@return glnn.Trial
function Trial.new(context, steps, evaluate, is_plan)
  local pools, pool_of = memory.plan(is_plan and steps or {})
  local own = {}
  for _, step in ipairs(steps) do
    for _, slot in pairs(step.bind) do
      if not (own[slot] or pool_of[slot]) then
        own[slot] = slot.role == "constant" and weights.upload(context, slot, evaluate) or noise(context, slot)
      end
    end
  end
  -- A layer inside a loop is timed for one turn.
  steps = list.map(steps, list.copy)
  for _, step in ipairs(steps) do
    step.loop = nil
  end
  local plan =
    { context = context, steps = steps, ports = {}, in_place = {}, pools = pools, pool_of = pool_of, constants = own }
  local self = setmetatable({ context = context, instance = Instance.new(plan, {}), memory = own, repeats = 1 }, Trial)
  self:seconds() -- the first run waits for the driver's compiler
  self.repeats = math.min(math.ceil(SHORTEST_TIMING / self:seconds()), 100)
  return self
end

---@return number # for one run
function Trial:seconds()
  local times = Stopwatch.time(self.context, 1, function()
    for _ = 1, self.repeats do
      self.instance:run()
    end
  end)
  return math.max(times[1], 1e-9) / self.repeats
end

---@param view glnn.View
---@return glnn.Array
function Trial:read(view)
  local slot, count = view.slot, storage.capacity(view.slot)
  local all = { dtype = slot.format, shape = { count }, bytes = self.memory[slot]:read() }
  if slot.grid then all = array.convert({ dtype = "uint8", shape = { 4 * count }, bytes = all.bytes }, "float32") end
  return array.view(all, sizes.resolve(view.shape), sizes.resolve(view.strides), sizes.present(view.offset))
end

function Trial:close()
  self.instance:close()
  for _, own in pairs(self.memory) do
    own:close()
  end
end

return Trial
