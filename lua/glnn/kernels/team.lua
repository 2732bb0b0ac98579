-- How many invocations share one reduction: see shaders/common/team.glsl.
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"

local team = {}

---What every device allows.
local LARGEST_GROUP = 128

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

---Launches a kernel with a team in place of each invocation. A small team would leave most of a wave idle, so a group
---holds several, and all of them must reach the same barriers.
---@param schedule glnn.Schedule
---@param launch glnn.Launch # its `work` is a whole team's
---@param size integer # a power of two
function team.launch(schedule, launch, size)
  local parameters, teams = assert(launch.parameters), launch.invocations
  parameters.team = size
  parameters.teamed = size > 1
  parameters.team_levels = team.levels(size)
  launch.work = shapes.pieces(launch.work or 1, size)
  if size > 1 then
    local teams_in_group = math.max(math.floor(math.min(schedule.profile.group_size, LARGEST_GROUP) / size), 1)
    launch.group_size = teams_in_group * size
    launch.invocations = shapes.pieces(teams, teams_in_group) * launch.group_size
    parameters.group_size = launch.group_size
    if teams_in_group > 1 then launch.teams = { size = size, count = teams } end
  end
  schedule:launch(launch)
end

return team
