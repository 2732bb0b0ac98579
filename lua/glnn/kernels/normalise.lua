-- Softmax and layer norms along the last axis: in one dispatch, or in two for a long row.
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local team = require "glnn.kernels.team"
local views = require "glnn.kernels.views"

local normalise = {}

---Longer rows are left to reductions.
normalise.LONGEST_ROW = 16777216

local LONGEST_WHOLE_ROW = 16384

---Every part merges the measurements of all, so there are few. A part is at least this many slices for each member.
local MOST_PARTS, SHORTEST_SHARE = 256, 32

---A part's centre in a softmax stays finite, so that one which is all masked adds nothing to its row.
local LOWEST_FLOAT = -3.4028234663852886e38

---@class glnn.Normalisation
---@field kind "softmax"|"layer"|"root_mean_square"
---@field epsilon? number # added to a variance
---@field least_centre? number # bounds on the maximum and the sum inside a softmax
---@field least_divisor? number

---@param how glnn.Normalisation
---@param source glnn.View
---@param parts glnn.Size
---@param part_length glnn.Size
---@param target glnn.Target
---@return glnn.Launch
local function parts_launch(how, source, parts, part_length, target)
  return {
    kernel = "normalise",
    invocations = views.rows(source) * parts,
    parameters = { softmax = how.kind == "softmax", centred = how.kind == "layer", split = parts ~= 1 },
    uniforms = {
      channels = views.channels(source),
      parts = parts,
      part_length = part_length,
      epsilon = how.epsilon,
      least_centre = how.least_centre,
      least_divisor = how.least_divisor,
    },
    reads = { source = source },
    target = target,
    work = 3 * part_length,
  }
end

---@param schedule glnn.Schedule
---@param how glnn.Normalisation
---@param source glnn.View
---@param target glnn.Target
function normalise.rows(schedule, how, source, target)
  local channels, slices = views.channels(source), views.slices(source)
  -- However many rows there are, a team's loads are coalesced, and those of an invocation for each row are not.
  local members = team.size(schedule, 1, slices)
  if sizes.at_most(channels, LONGEST_WHOLE_ROW) then
    local launch = parts_launch(how, source, 1, channels, target)
    if how.kind == "root_mean_square" and target.epilogue then
      launch.norm = { source = source, epsilon = how.epsilon, epilogue = target.epilogue, result = target.view }
    end
    return team.launch(schedule, launch, members)
  end

  local part_length = 4 * sizes.max(shapes.pieces(slices, MOST_PARTS), members * SHORTEST_SHARE)
  local parts = shapes.pieces(channels, part_length)
  local measures = schedule:allocate({ views.rows(source) * parts, 2 }, "float32")
  local measuring = parts_launch(how, source, parts, part_length, { view = measures })
  measuring.parameters.measures = true
  measuring.uniforms.least_centre = how.least_centre and math.max(how.least_centre, LOWEST_FLOAT)
  team.launch(schedule, measuring, members)

  local merging = parts_launch(how, source, parts, part_length, target)
  merging.parameters.merges = true
  merging.reads.measures = measures
  team.launch(schedule, merging, members)
end

return normalise
