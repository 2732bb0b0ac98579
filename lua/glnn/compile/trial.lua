-- One layer's steps on made-up inputs, so that the tuner can time them and look at their result.
local Instance = require "glnn.compile.instance"
local Stopwatch = require "glnn.device.stopwatch"
local array = require "glnn.array"
local dtypes = require "glnn.base.dtypes"
local list = require "glnn.base.list"
local sizes = require "glnn.base.sizes"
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
  local memory, count = storage.allocate(context, slot), sizes.present(slot.elements)
  if dtypes.is_float(slot.format) then
    memory:write(array.bytes(array.convert(array.random({ count }, "uniform", count), slot.format)), 0)
  end
  return memory
end

---@param context glnn.Context
---@param steps glnn.Step[]
---@param evaluate fun(value: glnn.Value): glnn.Array
---@return glnn.Trial
function Trial.new(context, steps, evaluate)
  local memory = {}
  for _, step in ipairs(steps) do
    for _, slot in pairs(step.bind) do
      memory[slot] = memory[slot]
        or slot.role == "constant" and weights.upload(context, slot, evaluate)
        or noise(context, slot)
    end
  end
  -- A layer inside a loop is timed for one turn.
  steps = list.map(steps, list.copy)
  for _, step in ipairs(steps) do
    step.loop = nil
  end
  local plan =
    { context = context, steps = steps, ports = {}, in_place = {}, pools = {}, pool_of = {}, constants = memory }
  local self =
    setmetatable({ context = context, instance = Instance.new(plan, {}), memory = memory, repeats = 1 }, Trial)
  self:seconds() -- the first run waits for the driver's compiler
  self.repeats = math.min(math.ceil(SHORTEST_TIMING / self:seconds()), 100)
  return self
end

---@return number # for one run
function Trial:seconds()
  local stopwatch = Stopwatch.new(self.context)
  stopwatch:start()
  for _ = 1, self.repeats do
    self.instance:run()
  end
  stopwatch:stop()
  return math.max(stopwatch:await(), 1e-9) / self.repeats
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
  for _, memory in pairs(self.memory) do
    memory:close()
  end
end

return Trial
