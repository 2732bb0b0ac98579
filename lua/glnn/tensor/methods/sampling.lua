-- Reading images at computed coordinates, by gathering whole pixels and weighting them.
local addressing = require "glnn.tensor.addressing"
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local create = require "glnn.tensor.create"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local promotion = require "glnn.tensor.promotion"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"

---@class glnn.Tensor
local Tensor = class.methods

local sampling = {}

---One of the pixels that a coordinate along one axis reads.
---@class glnn.Tap
---@field place glnn.Tensor # from 0, as whole floats; a place outside the image reads zero
---@field weight glnn.Operand

local CUBIC = -0.75

local function cubic_near(distance) return ((distance * (CUBIC + 2) - (CUBIC + 3)) * distance * distance + 1) end

local function cubic_far(distance) return (((distance - 5) * distance + 8) * distance - 4) * CUBIC end

---@param coordinates glnn.Tensor
---@param mode "nearest"|"bilinear"|"bicubic"
---@return glnn.Tap[]
function sampling.taps(coordinates, mode)
  if mode == "nearest" then return { { place = coordinates:round(), weight = 1 } } end
  local below = coordinates:floor()
  local past = coordinates - below
  if mode == "bilinear" then return { { place = below, weight = 1 - past }, { place = below + 1, weight = past } } end
  local weights = { cubic_far(past + 1), cubic_near(past), cubic_near(1 - past), cubic_far(2 - past) }
  return list.map(weights, function(weight, index) return { place = below + (index - 2), weight = weight } end)
end

---Adds up the weighted pixels at every combination of the axes' taps, which broadcast against each other.
---@param images glnn.Tensor # batch x channels x spatial axes
---@param image glnn.Tensor # which image, from 0, each sample reads
---@param taps glnn.Tap[][] # for each spatial axis
---@param combine? fun(a: glnn.Tensor, b: glnn.Tensor): glnn.Tensor # in place of adding
---@return glnn.Tensor # the samples' shape x channels
function sampling.read(images, image, taps, combine)
  local pixels = images:movedim(2, -1):flatten(1, -2)
  ---@param row any
  local function read_from(axis, row, weight)
    if axis > #taps then return addressing.take(pixels, row, 1) * weight:unsqueeze(-1) end
    local size, result = images:bare_size(axis + 2), nil
    for _, tap in ipairs(taps[axis]) do
      local inside = tap.place:clamp(0, size - 1)
      local tap_weight = weight * tap.weight --[[@as glnn.Tensor]]
      local part =
        read_from(axis + 1, row * size + promotion.cast(inside, "int32"), tap_weight:where(inside:eq(tap.place), 0))
      result = result and (combine or Tensor.add)(result, part) or part
    end
    return result
  end
  return read_from(1, promotion.cast(image, "int32"), create.numbers({ 1 }, "float32", {}))
end

---Brings coordinates inside an axis as the padding mode says; "zeros" leaves them outside.
local function bounded(coordinates, size, options)
  if options.padding_mode == "reflection" then
    local margin = options.align_corners and 0 or 0.5
    local span = sizes.max(size - 1 + 2 * margin, 1)
    coordinates = span - ((coordinates + margin) % (2 * span) - span):abs() - margin
  end
  return (options.padding_mode or "zeros") == "zeros" and coordinates or coordinates:clamp(0, size - 1)
end

local function grid_taps(shares, size, mode, options)
  local coordinates = options.align_corners and (shares + 1) / 2 * (size - 1) or ((shares + 1) * size - 1) / 2
  if mode ~= "bicubic" then return sampling.taps(bounded(coordinates, size, options), mode) end
  return list.map(
    sampling.taps(coordinates, mode),
    function(tap) return { place = bounded(tap.place, size, options), weight = tap.weight } end
  )
end

---@class glnn.GridSampleOptions
---@field mode? "bilinear"|"nearest"|"bicubic"
---@field padding_mode? "zeros"|"border"|"reflection"
---@field align_corners? boolean

---Reads batch x channels x spatial axes at a grid of points, whose coordinates go from -1 to 1 with x first.
---@param grid glnn.Tensor # batch x the result's spatial axes x coordinates
---@param options? glnn.GridSampleOptions
---@return glnn.Tensor
function Tensor:grid_sample(grid, options)
  options = check.options("grid_sample", options, { "mode", "padding_mode", "align_corners" })
  local mode = check.choice("grid_sample: mode", options.mode or "bilinear", { "bilinear", "nearest", "bicubic" })
  check.choice("grid_sample: padding_mode", options.padding_mode or "zeros", { "zeros", "border", "reflection" })
  local shape, points = class.value(self, "grid_sample").shape, class.value(grid, "grid_sample").shape
  if
    #shape < 3
    or #points ~= #shape
    or not sizes.equal(points[1], shape[1])
    or sizes.fix(points[#points]) ~= #shape - 2
  then
    errors.raise("grid_sample: grid %s does not fit input %s", shapes.format(points), shapes.format(shape))
  end
  if #shape > 5 then errors.unsupported("grid_sample over %d spatial axes: it takes 1 to 3", #shape - 2) end
  local taps = list.map(
    list.slice(shape, 3),
    function(size, axis) return grid_taps(promotion.cast(grid, "float32"):select(-1, -axis), size, mode, options) end
  )
  local image = addressing.positions(list.slice(points, 1, #points - 1), 1)
  return promotion.in_float32(self, function(x) return sampling.read(x, image, taps):movedim(-1, 2) end)
end

return sampling
