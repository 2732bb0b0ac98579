-- Operators that resize images.
local array = require "glnn.array"
local common = require "glnn.import.tflite.common"
local resizing = require "glnn.tensor.methods.resizing"
local shapes = require "glnn.base.shapes"

---@type table<string, glnn.TfliteEntry>
local entries = {}

---Where each place of the result lies in the source. TFLite works this out in float32, which decides its ties.
---@return number[]
local function coordinates(options, size, count)
  shapes.check_count("places along a resized axis", count, 2 ^ 20)
  local step = options.align_corners and count > 1 and (size - 1) / (count - 1) or size / count
  local places = array.arange(count, options.half_pixel_centers and 0.5 or 0, 1, "float32")
  return array.to_list(array.map("mul", "float32", places, array.from_list({ step }, {}, "float32")))
end

---@param kind "nearest"|"linear"
---@param source fun(options: table, coordinate: number): number
---@return glnn.TfliteEntry
local function resizer(kind, source)
  return {
    inputs = 2,
    moves = 1,
    attributes = { align_corners = false, half_pixel_centers = false },
    build = function(options, x, size)
      size = common.integers(size, "the size", 2, 1)
      for axis = 3, 2, -1 do
        local places = coordinates(options, common.ranked(x, 4):size(axis), size[axis - 1])
        local filter = { kind = kind, source = function(place) return source(options, places[place + 1]) end }
        x = resizing.axis(x, axis, #places, filter)
      end
      return x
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
