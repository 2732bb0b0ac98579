-- Gives a kernel the fault word. Its launch says `can_fault`, and its GLSL calls `report_fault`, or one of the
-- `checked_` functions. The word takes one binding.
local device_faults = require "glnn.device.faults"
local list = require "glnn.base.list"
local template = require "glnn.kernels.template"

local faults = {}

---Stands for the word in every step.
---@type glnn.Slot
faults.SLOT = { kind = "buffer", format = "int32", elements = 3, role = "fault" }

local KINDS = table.concat(
  list.map(device_faults.KINDS, function(kind, number) return ("%s = %d"):format(kind.name, number) end),
  ", "
)

---Whether it is the option `precision` that keeps a slot in halves. In a float16 tensor, what is too large is infinite.
---@param slot glnn.Slot
---@return boolean
function faults.checks_halves(slot) return slot.format == "float16" and slot.role == "activation" end

---@param launch glnn.Launch
---@return boolean
function faults.are_possible(launch)
  local target = launch.target
  if launch.can_fault or not target then return launch.can_fault == true end
  return target.epilogue and target.epilogue.can_fault or faults.checks_halves(target.view.slot)
end

---The word has the last of the usual bindings, so it stays bound from one dispatch to the next.
---@param schedule glnn.Schedule
---@return integer
function faults.binding(schedule) return schedule:most_bindings() - 1 end

---@param schedule glnn.Schedule
---@param step glnn.Step
---@return string glsl
function faults.declare(schedule, step)
  step.bind.Fault = faults.SLOT
  step.uniforms.first_fault_code = 0
  step.uniforms.has_bounds = 0
  return template.render("common/faults", { binding = faults.binding(schedule), kinds = KINDS })
end

return faults
