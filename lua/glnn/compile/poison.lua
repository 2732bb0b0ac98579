-- For GLNN_DEBUG: fills each activation with NaN before its first use, so that stale memory cannot pass for a result.
local Schedule = require "glnn.kernels.schedule"
local dtypes = require "glnn.base.dtypes"
local memory = require "glnn.compile.memory"
local shapes = require "glnn.base.shapes"
local views = require "glnn.kernels.views"

---@param context glnn.Context
---@param steps glnn.Step[]
---@param symbols glnn.Symbols
---@return glnn.Step[]
return function(context, steps, symbols)
  local schedule, seen = Schedule.new(context, {}, symbols), {}
  for _, step in ipairs(steps) do
    for _, slot in ipairs(memory.slots(step, "activation")) do
      if not seen[slot] and not step.loop and dtypes.is_float(slot.format) then
        local slices = shapes.pieces(slot.elements, 4)
        local target = { view = views.whole(slot, { 4 * slices }) }
        schedule:launch { kernel = "poison", invocations = slices, target = target }
      end
      seen[slot] = true
    end
    schedule.steps[#schedule.steps + 1] = step
  end
  return schedule.steps
end
