-- How many invocations share one reduction: see shaders/common/team.glsl.
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"

local team = {}

---The team for reductions of `length` terms, of which there are `count`: the profile's, if single invocations would
---leave the GPU idle and a team has enough to do.
---@param schedule glnn.Schedule
---@param count integer
---@param length integer
---@return integer
function team.size(schedule, count, length)
  local size = schedule.profile.team_size
  local is_busy = sizes.estimate(count) >= schedule.profile.busy_invocations
  return (is_busy or sizes.estimate(length) < size) and 1 or size
end

---@param size integer # a power of two
---@return integer # how many times it can be halved
function team.levels(size) return math.floor(math.log(size) / math.log(2) + 0.5) end

---Launches a kernel with a team in place of each invocation.
---@param schedule glnn.Schedule
---@param launch glnn.Launch # its `work` is a whole team's
---@param size integer # a power of two
function team.launch(schedule, launch, size)
  launch.parameters.team, launch.parameters.teamed = size, size > 1
  launch.parameters.team_levels = team.levels(size)
  launch.invocations = launch.invocations * size
  launch.work = shapes.pieces(launch.work or 1, size)
  launch.group_size = size > 1 and size or nil
  schedule:launch(launch)
end

return team
