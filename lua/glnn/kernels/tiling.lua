-- What matrix products and convolutions share: the choice of tile, and long sums split into parts.
local dtypes = require "glnn.base.dtypes"
local reduce = require "glnn.kernels.reduce"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.base.sizes"
local views = require "glnn.kernels.views"

local tiling = {}

---A later tile must be this much cheaper to be worth one more program.
local WORTHWHILE = 0.8

---Splitting a sum costs a round trip through memory, which shorter parts would not repay.
local SHORTEST_PART = 32

---@class glnn.Tile
---@field rows integer
---@field slices integer

---The profile's tile that wastes least on a result of this size.
---@param schedule glnn.Schedule
---@param rows integer
---@param slices integer
---@return glnn.Tile
function tiling.choose(schedule, rows, slices)
  local best, best_cost
  rows, slices = sizes.estimate(rows), sizes.estimate(slices)
  for _, tile in ipairs(schedule.profile.tiles) do
    local loads, products = tile[1] + 4 * tile[2], tile[1] * tile[2]
    local cost = (loads + 0.7 * products) * shapes.pieces(rows, tile[1]) * shapes.pieces(slices, tile[2])
    if not best or cost < WORTHWHILE * best_cost then
      best, best_cost = tile, cost
    end
  end
  return { rows = best[1], slices = best[2] }
end

---Splits a sum among invocations (split-K), where it is too long for one or they would be too few.
---@param schedule glnn.Schedule
---@param invocations integer # if the sum were whole
---@param terms integer
---@param turns integer # of loops, for each term
---@param slices? integer # in each term; one by default
---@return glnn.Size length # how many terms one invocation takes
---@return glnn.Size parts
function tiling.split(schedule, invocations, terms, turns, slices)
  local wanted = math.max(math.floor(schedule.profile.busy_invocations / sizes.estimate(invocations)), 1)
  local length = sizes.max(shapes.pieces(terms, wanted), shapes.pieces(SHORTEST_PART, slices or 1))
  length = sizes.min(length, sizes.quotient(schedule.MOST_TURNS, turns))
  return length, sizes.at_most(terms, length) and 1 or shapes.pieces(terms, length)
end

---Launches a tiled kernel, and adds up the parts if its sum is split.
---@param schedule glnn.Schedule
---@param launch glnn.Launch # `invocations` counts one part
---@param tile glnn.Tile
---@param parts integer
function tiling.launch(schedule, launch, tile, parts)
  local target = assert(launch.target)
  local channels = views.channels(launch.reads.source)
  launch.parameters.tile_rows, launch.parameters.tile_slices = tile.rows, tile.slices
  launch.parameters.one_slice = not sizes.is_open(channels) and channels <= 4
  launch.parameters.lanes = launch.parameters.one_slice and math.max(channels, 1) or 4
  launch.parameters.ragged = not launch.parameters.one_slice and not sizes.is_multiple(channels, 4)
  launch.parameters.finished_rows = math.min(schedule.profile.finished_rows, tile.rows)
  launch.parameters.waiting_rows = tile.rows - launch.parameters.finished_rows
  launch.parameters.rolled = launch.parameters.waiting_rows > 0
  launch.parameters.split = parts ~= 1
  launch.masked = { source = launch.parameters.ragged }
  local weights = launch.reads.weights
  launch.uniforms.block_step = weights.block_rows and 4 * weights.block_rows or 4
  launch.uniforms.parts, launch.invocations = parts, launch.invocations * parts
  if parts == 1 then return schedule:launch(launch) end

  local shape = { views.rows(target.view) * parts, views.channels(target.view) }
  local partial = schedule:allocate(shape, dtypes.computed(launch.dtype), true)
  launch.target = { view = partial }
  schedule:launch(launch)
  reduce.rows(schedule, "sum", partial, parts, target)
end

return tiling
