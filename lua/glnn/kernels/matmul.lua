-- The tiled matrix product, which also serves 1x1 convolutions.
local list = require "glnn.base.list"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local tiling = require "glnn.kernels.tiling"
local views = require "glnn.kernels.views"

local matmul = {}

---A product too small to keep the device busy is better split among teams than staged.
---@param schedule glnn.Schedule
---@param batches glnn.Size
---@param rows glnn.Size
---@param slices glnn.Size
---@param depth_slices glnn.Size
---@return glnn.Tile
local function choose_tile(schedule, batches, rows, slices, depth_slices)
  local tile = tiling.choose(schedule.profile.tiles, rows, slices)
  local _, _, tiles = tiling.cover(tile, rows, slices)
  tile.team = tiling.team(schedule, tile, batches * tiles, depth_slices, 1)
  return tile.team <= 2 and tiling.staged(schedule, schedule.profile.staged_tile, rows, slices) or tile
end

---@param view glnn.View
---@param batch integer[]
---@return glnn.View
local function with_batch(view, batch)
  return views.broadcast(view, list.join(batch, list.slice(view.shape, #view.shape - 1)))
end

---Weights that outgrow the cache are stored as blocks of this many columns, one under another, so that a tile reads its
---columns from top to bottom in order.
matmul.BLOCK_COLUMNS = 16

---@param schedule glnn.Schedule
---@param weights glnn.View
---@return boolean
function matmul.wants_blocks(schedule, weights)
  local matrix = list.slice(weights.shape, #weights.shape - 1)
  return sizes.estimate(shapes.count(views.padded_shape(matrix))) >= schedule.profile.blocked_weights
end

---A copy of weights must be read by about this many rows to pay for itself.
local FEWEST_ROWS_FOR_COPY = 64

---Weights that are only known at run time are put in blocks of columns by a kernel, where the profile wants that.
---@param schedule glnn.Schedule
---@param weights glnn.View
---@param rows integer
---@return glnn.View
local function copy_to_blocks(schedule, weights, rows)
  local pays = not weights.slot.value and matmul.wants_blocks(schedule, weights)
  if not pays or sizes.estimate(rows) < FEWEST_ROWS_FOR_COPY then return weights end
  local block_rows, slices = views.rows(weights), views.slices(weights)
  local columns = matmul.BLOCK_COLUMNS
  local stacked =
    schedule:allocate({ shapes.pieces(4 * slices, columns) * block_rows, columns }, weights.slot.format, true)
  schedule:launch {
    kernel = "blocks",
    invocations = block_rows * slices,
    uniforms = { rows = block_rows, slices = slices },
    reads = { source = weights },
    target = { view = stacked },
    dtype = weights.slot.format,
    light = true,
  }
  local first_block = views.whole(stacked.slot, list.with(weights.shape, #weights.shape, columns))
  first_block.block_rows = block_rows
  return first_block
end

---@param schedule glnn.Schedule
---@param source glnn.View # ... x rows x depth, aligned
---@param weights glnn.View # ... x depth x columns, aligned
---@param target glnn.Target
function matmul.run(schedule, source, weights, target)
  local shape = target.view.shape
  local batch = list.slice(shape, 1, #shape - 2)
  local depth, slices = views.channels(source), views.slices(target.view)
  -- With one matrix of weights for the whole batch, tiles may cross from one of its items to the next.
  local is_shared = sizes.equal(shapes.count(weights.shape, 1, #weights.shape - 2), 1)
  local batches = is_shared and 1 or shapes.count(batch)
  local rows = is_shared and views.rows(target.view) or shape[#shape - 1]
  weights = copy_to_blocks(schedule, weights, rows)

  local reads = { source = with_batch(source, batch), weights = is_shared and weights or with_batch(weights, batch) }
  local tile = choose_tile(schedule, batches, rows, slices, views.slices(source))
  tile.halves = tiling.takes_halves(schedule, tile, reads, target)
  local row_tiles, slice_tiles, each = tiling.cover(tile, rows, slices)
  local invocations = batches * each
  local part_length, parts = tiling.split(schedule, tile, invocations, views.slices(source), 1)
  tiling.launch(schedule, {
    kernel = tile.staged and "matmul_staged" or "matmul",
    invocations = invocations,
    parameters = {},
    uniforms = {
      rows = rows,
      depth = depth,
      slices = slices,
      batches = batches,
      row_tiles = row_tiles,
      slice_tiles = slice_tiles,
      part_length = part_length,
      weights_step = views.step(weights, #weights.shape - 1),
    },
    reads = reads,
    target = target,
    dtype = source.slot.format,
    work = sizes.min(part_length, views.slices(source)),
  }, tile, parts)
end

return matmul
