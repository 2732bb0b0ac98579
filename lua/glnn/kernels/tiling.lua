-- What matrix products and convolutions share: the choice of tile, and long sums split among invocations
-- (split-K).
local dtypes = require "glnn.base.dtypes"
local reduce = require "glnn.kernels.reduce"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local team = require "glnn.kernels.team"
local views = require "glnn.kernels.views"

local tiling = {}

---A later tile must be this much cheaper to be worth one more program.
local WORTHWHILE = 0.8

---The fewest slices of a sum that repay its split: among a team, into parts on a device without teams, and into parts
---on one with them, where a second dispatch is mostly a wait.
local SHORTEST_SHARE, SHORTEST_PART, SHORTEST_PART_OF_TEAM = 8, 32, 256

---A group of teams, and the largest team that leaves a few neighbouring tiles in it.
local GROUP_SIZE, LARGEST_TEAM = 64, 16

---The side of a staged product's work group, in tiles.
local BLOCK_SIDE = 8

---@class glnn.Tile
---@field rows integer
---@field slices integer
---@field team? integer # how many invocations share it; one by default
---@field staged? boolean # a work group makes a square of these, through shared memory
---@field halves? boolean # it multiplies in halves

---The tile that wastes least on a result of this size.
---@param tiles integer[][] # a profile's
---@param rows integer
---@param slices integer
---@return glnn.Tile
function tiling.choose(tiles, rows, slices)
  local best, best_cost
  rows, slices = sizes.estimate(rows), sizes.estimate(slices)
  for _, tile in ipairs(tiles) do
    local loads, products = tile[1] + 4 * tile[2], tile[1] * tile[2]
    local cost = (loads + 0.7 * products) * shapes.pieces(rows, tile[1]) * shapes.pieces(slices, tile[2])
    if not best or cost < WORTHWHILE * best_cost then
      best, best_cost = tile, cost
    end
  end
  return { rows = best[1], slices = best[2] }
end

---How many invocations of a group should share each tile's sum, for the device to be busy: a power of two.
---@param schedule glnn.Schedule
---@param tile glnn.Tile
---@param tiles glnn.Size
---@param slices glnn.Size # that the members take turns at
---@param taps glnn.Size # how many times they do
---@return integer
function tiling.team(schedule, tile, tiles, slices, taps)
  local fits = 16 * GROUP_SIZE * tile.rows * tile.slices <= schedule.limits.shared_bytes
  if not fits or schedule.profile.team_size == 1 then return 1 end
  slices = sizes.estimate(slices)
  local most = math.min(
    LARGEST_TEAM,
    schedule.profile.team_size,
    schedule.profile.busy_invocations / sizes.estimate(tiles),
    slices,
    slices / SHORTEST_SHARE * sizes.estimate(taps)
  )
  local members = 1
  while 2 * members <= most do
    members = 2 * members
  end
  return members
end

---A tile for shaders/common/staged.glsl, if staging pays: at least half a block must have work along each side.
---@param schedule glnn.Schedule
---@param size integer[] # rows and slices
---@param rows glnn.Size
---@param slices glnn.Size
---@return glnn.Tile?
function tiling.staged(schedule, size, rows, slices)
  local tile = { rows = size[1], slices = size[2], staged = true }
  local fills_rows = 2 * sizes.estimate(rows) >= BLOCK_SIDE * tile.rows
  local fills = fills_rows and 2 * sizes.estimate(slices) >= BLOCK_SIDE * tile.slices
  local shared_bytes = 16 * BLOCK_SIDE * (4 * math.max(tile.rows, 2) + 16 * tile.slices)
  return schedule.profile.staged and fills and shared_bytes <= schedule.limits.shared_bytes and tile or nil
end

---How tiles, or a staged product's blocks, cover a result.
---@param tile glnn.Tile
---@param rows glnn.Size
---@param slices glnn.Size
---@return glnn.Size down
---@return glnn.Size across
---@return glnn.Size invocations # with a team as one
function tiling.cover(tile, rows, slices)
  local side = tile.staged and BLOCK_SIDE or 1
  local down, across = shapes.pieces(rows, side * tile.rows), shapes.pieces(slices, side * tile.slices)
  return down, across, down * across * side * side
end

---Whether a product may multiply in halves. Only a staged one rounds its source seldom enough to take floats.
---@param schedule glnn.Schedule
---@param tile glnn.Tile
---@param reads { source: glnn.View, weights: glnn.View }
---@param target glnn.Target
---@return boolean
function tiling.takes_halves(schedule, tile, reads, target)
  if not (target.allows_halves and schedule.profile.half_arithmetic) then return false end
  local channels = views.channels(reads.source)
  local has_halves = reads.weights.slot.format == "float16" and (tile.staged or reads.source.slot.format == "float16")
  return has_halves and (sizes.is_open(channels) or channels >= 4)
end

---Splits a sum into parts, where it is too long for one invocation or team, or they would still be too few.
---@param schedule glnn.Schedule
---@param tile glnn.Tile
---@param invocations glnn.Size # if the sum were whole, with a team as one
---@param terms glnn.Size
---@param turns glnn.Size # of loops, for each term
---@param slices? glnn.Size # in each term; one by default
---@return glnn.Size length # how many terms a part has
---@return glnn.Size parts
function tiling.split(schedule, tile, invocations, terms, turns, slices)
  local members = tile.team or 1
  local wanted = math.max(math.floor(schedule.profile.busy_invocations / members / sizes.estimate(invocations)), 1)
  local shortest = schedule.profile.team_size > 1 and members * SHORTEST_PART_OF_TEAM or SHORTEST_PART
  local length = sizes.max(shapes.pieces(terms, wanted), shapes.pieces(shortest, slices or 1))
  local passes = tile.halves and 2 or 1 -- if the halves overflow
  length = sizes.min(length, sizes.max(sizes.quotient(schedule.MOST_TURNS, passes * turns), 1))
  return length, sizes.at_most(terms, length) and 1 or shapes.pieces(terms, length)
end

---What shaders/common/weights.glsl needs.
---@param schedule glnn.Schedule
---@param launch glnn.Launch
---@param tile glnn.Tile
local function describe_weights(schedule, launch, tile)
  local parameters, weights = assert(launch.parameters), launch.reads.weights
  local channels = views.channels(launch.reads.source)
  parameters.one_slice = not sizes.is_open(channels) and channels <= 4
  parameters.lanes = parameters.one_slice and math.max(channels, 1) or 4
  parameters.ragged = not parameters.one_slice and not sizes.is_multiple(channels, 4)
  parameters.blocked = schedule.profile.blocked_weights < math.huge
  parameters.halves = tile.halves or false
  parameters.rounds_source = tile.halves and launch.reads.source.slot.format ~= "float16" or false
  launch.masked = { source = parameters.ragged }
  launch.uniforms.turn_step = 4 * (tile.team or 1) * launch.uniforms.weights_step
  launch.uniforms.block_step = weights.block_rows and 4 * weights.block_rows or 4
end

---What shaders/common/tile.glsl needs.
---@param schedule glnn.Schedule
---@param launch glnn.Launch
---@param tile glnn.Tile
local function describe_tile(schedule, launch, tile)
  local parameters, members = assert(launch.parameters), tile.team or 1
  parameters.tile_rows = tile.rows
  parameters.tile_slices = tile.slices
  parameters.finished_rows = math.min(schedule.profile.finished_rows, tile.rows)
  parameters.waiting_rows = tile.rows - parameters.finished_rows
  parameters.rolled = parameters.waiting_rows > 0
  parameters.teamed = members > 1
  launch.held_slices = members == 1 and tile.slices or nil
  if tile.staged then
    parameters.row_copies = math.ceil(tile.rows / 2)
    launch.group_size = BLOCK_SIDE * BLOCK_SIDE
  end
  if members == 1 then return end
  launch.uniforms.team_bits = team.levels(members)
  launch.uniforms.last_tile = launch.invocations - 1
  launch.invocations = shapes.pieces(launch.invocations * members, GROUP_SIZE) * GROUP_SIZE
  launch.group_size = GROUP_SIZE
end

---Launches a tiled kernel, and adds up the parts if its sum is split.
---@param schedule glnn.Schedule
---@param launch glnn.Launch # `invocations` counts one part and a team as one; `work` counts a whole part's slices
---@param tile glnn.Tile
---@param parts glnn.Size
function tiling.launch(schedule, launch, tile, parts)
  local target = assert(launch.target)
  launch.parameters.split = parts ~= 1
  launch.uniforms.parts = parts
  launch.invocations = launch.invocations * parts
  launch.work = 16 * tile.rows * tile.slices * shapes.pieces(launch.work, tile.team or 1)
  launch.peels_rows = true
  describe_weights(schedule, launch, tile)
  describe_tile(schedule, launch, tile)
  if parts == 1 then return schedule:launch(launch) end

  local shape = { views.rows(target.view) * parts, views.channels(target.view) }
  local partial = schedule:allocate(shape, dtypes.computed(launch.dtype), true)
  launch.target = { view = partial }
  schedule:launch(launch)
  reduce.rows(schedule, "sum", partial, parts, target)
end

return tiling
