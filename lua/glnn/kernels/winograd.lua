-- 3x3 convolutions by Winograd's method: two transforms around a batch of 36 matrix products.
local list = require "glnn.base.list"
local matmul = require "glnn.kernels.matmul"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local views = require "glnn.kernels.views"

local winograd = {}

-- stylua: ignore
---The matrix, 6 x 3, that transforms the weights along each of their two axes.
winograd.WEIGHT_TRANSFORM = {
   1 / 4,   0,       0,
  -1 / 6,  -1 / 6,  -1 / 6,
  -1 / 6,   1 / 6,  -1 / 6,
   1 / 24,  1 / 12,  1 / 6,
   1 / 24, -1 / 12,  1 / 6,
   0,       0,       1,
}

---With fewer tiles, the weights, which grow fourfold, are not used often enough to pay for their loads.
local FEWEST_TILES = 48

---@param result glnn.View
---@return integer[] grid # x, y
---@return integer tiles
local function tile_grid(result)
  local grid = { shapes.pieces(result.shape[3], 4), shapes.pieces(result.shape[2], 4) }
  return grid, result.shape[1] * grid[1] * grid[2]
end

---@param schedule glnn.Schedule
---@param source glnn.View
---@param weights glnn.View
---@param window glnn.Window
---@param result glnn.View
---@return boolean
function winograd.suits(schedule, source, weights, window, result)
  local plain = list.equal(window.size, { 3, 3 }) and shapes.count(list.join(window.stride, window.dilation)) == 1
  -- The transforms magnify rounding errors too much for halves, and need the weights ahead of time.
  if not plain or weights.slot.format ~= "float32" or weights.slot.role ~= "constant" then return false end
  local _, tiles = tile_grid(result)
  local channels = sizes.min(views.channels(source), views.channels(result))
  local is_wide = not sizes.is_open(channels) and channels >= schedule.profile.winograd_channels
  return is_wide and sizes.estimate(tiles) >= FEWEST_TILES
end

---Works through the tiles in bands, so that the transformed ones, which are 2.25 times the image, stay small.
---@param schedule glnn.Schedule
---@param source glnn.View
---@param weights glnn.View # 36 x source channels x result channels, transformed
---@param window glnn.Window
---@param target glnn.Target
function winograd.convolve(schedule, source, weights, window, target)
  local grid, tiles = tile_grid(target.view)
  local depth, width = views.channels(source), views.channels(target.view)
  local most_tiles = math.max(schedule.profile.winograd_bytes / (36 * 4 * math.max(depth, width)), FEWEST_TILES)
  local bands = shapes.pieces(sizes.estimate(tiles), most_tiles)
  local band = shapes.pieces(tiles, 8 * bands) * 8
  for index = 0, bands - 1 do
    local first = index * band
    local count = sizes.max(sizes.min(band, tiles - first), 0)
    if count == 0 then break end
    local function transform(kernel, columns, image, from, to)
      local uniforms = { slices = views.slices(image), first_tile = first, tile_grid = grid }
      uniforms.image_size, uniforms.padding = { image.shape[3], image.shape[2] }, { window.before[2], window.before[1] }
      local invocations = count * uniforms.slices * math.floor(6 / columns)
      schedule:launch {
        kernel = kernel,
        invocations = invocations,
        parameters = { columns = columns },
        uniforms = uniforms,
        reads = { source = from },
        target = to,
        work = 36 * 16,
      }
    end
    local patches = schedule:allocate({ count, 36, depth }, "float32", true)
    local products = schedule:allocate({ count, 36, width }, "float32", true)
    transform("winograd_input", schedule.profile.winograd_columns, source, source, { view = patches })
    matmul.run(schedule, views.permute(patches, { 2, 1, 3 }), weights, { view = views.permute(products, { 2, 1, 3 }) })
    transform("winograd_output", 6, target.view, products, target)
  end
end

return winograd
