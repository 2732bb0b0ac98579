-- Operators that resize images.
local array = require "glnn.array"
local common = require "glnn.import.tflite.common"
local resizing = require "glnn.tensor.methods.resizing"
local shapes = require "glnn.base.shapes"

---@type table<string, glnn.TfliteEntry>
local entries = {}

---Where a place of the result lies in the source. TFLite works this out in float32, which decides its ties.
---@return number
local function coordinate_of(options, place, size, count)
  local step = options.align_corners and count > 1 and (size - 1) / (count - 1) or size / count
  return array.to_float32((options.half_pixel_centers and place + 0.5 or place) * array.to_float32(step))
end

---@param kind "nearest"|"linear"
---@param source fun(options: table, coordinate: number): number
---@return glnn.TfliteEntry
local function resizer(kind, source)
  return {
    inputs = 2,
    moves = 1,
    attributes = { align_corners = false, half_pixel_centers = false },
    build = function(options, x, wanted)
      local counts, filter = common.sizes(wanted, "the size", 2, 1), { kind = kind }
      function filter.source(place, size, count) return source(options, coordinate_of(options, place, size, count)) end
      local resizes = {}
      for axis = 3, 2, -1 do
        shapes.check_count("places along a resized axis", counts[axis - 1], 2 ^ 20)
        table.insert(resizes, { axis = axis, count = counts[axis - 1], filter = filter })
      end
      return resizing.axes(common.ranked(x, 4), resizes)
    end,
  }
end

entries.RESIZE_BILINEAR = resizer(
  "linear",
  function(options, coordinate) return options.half_pixel_centers and coordinate - 0.5 or coordinate end
)

entries.RESIZE_NEAREST_NEIGHBOR = resizer(
  "nearest",
  function(options, coordinate) return math.floor(options.align_corners and coordinate + 0.5 or coordinate) end
)

return entries
