-- Crops that turn, and may cross the picture's edge.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local glnn = require "glnn"
local list = require "glnn.base.list"
local sources = require "glnn.vision.sources"

local cropping = {}

---Maps places in a crop back to the picture that it was cut from.
---@class glnn.CropTransform
---@field width integer # of the crop
---@field height integer
---@field matrix number[][] # (x, y, 1) times this 3 x 2 matrix is the place in the picture
local CropTransform = {}
CropTransform.__index = CropTransform

---Maps a point from the crop's pixels to the picture's.
---@param x number
---@param y number
---@return number x
---@return number y
function CropTransform:point(x, y)
  local across, down, origin = self.matrix[1], self.matrix[2], self.matrix[3]
  return x * across[1] + y * down[1] + origin[1], x * across[2] + y * down[2] + origin[2]
end

---@param box number[]
---@param angle number
---@param width integer
---@param height integer
---@return glnn.CropTransform
function cropping.transform(box, angle, width, height)
  local pace_x, pace_y = (box[3] - box[1]) / width, (box[4] - box[2]) / height
  local across = { pace_x * math.cos(angle), pace_x * math.sin(angle) }
  local down = { -pace_y * math.sin(angle), pace_y * math.cos(angle) }
  local origin = list.map(
    { 1, 2 },
    function(axis) return (box[axis] + box[axis + 2] - width * across[axis] - height * down[axis]) / 2 end
  )
  return setmetatable({ width = width, height = height, matrix = { across, down, origin } }, CropTransform)
end

---The matrix is a tensor, so that one compiled model cuts any crop of a size.
---@param picture glnn.Tensor
---@param matrix glnn.Tensor # a transform's
---@param width integer
---@param height integer
---@param padding_mode? string
---@return glnn.Tensor # floats, in the picture's own range
function cropping.sample(picture, matrix, width, height, padding_mode)
  local place = { context = picture.context }
  local x = glnn.arange(0.5, width, 1, place):reshape(1, 1, width, 1)
  local y = glnn.arange(0.5, height, 1, place):reshape(1, height, 1, 1)
  local places = x * matrix[1] + y * matrix[2] + matrix[3]
  local grid = places * glnn.tensor({ 2 / picture:size(2), 2 / picture:size(1) }, place) - 1
  local planes = picture:float():permute(3, 1, 2):unsqueeze(1)
  return planes:grid_sample(grid, { padding_mode = padding_mode })[1]:permute(2, 3, 1)
end

---@class glnn.CropOptions
---@field angle? number # radians by which the box is turned about its centre, clockwise on the screen
---@field width? integer # of the crop; by default the box's
---@field height? integer
---@field padding_mode? "zeros"|"border"|"reflection" # what lies beyond the picture's edge

---Cuts a box out of a picture, with bilinear sampling. The box may be turned, and may cross the picture's edge.
---@param source glnn.PictureSource
---@param box number[] # left, top, right and bottom, before it is turned
---@param options? glnn.CropOptions
---@return glnn.Tensor crop # a picture of the source's dtype
---@return glnn.CropTransform transform
function cropping.crop(source, box, options)
  options = check.options("crop", options, { "angle", "width", "height", "padding_mode" })
  local function is_finite(side) return type(box[side]) == "number" and math.abs(box[side]) < math.huge end
  if type(box) ~= "table" or not list.all({ 1, 2, 3, 4 }, is_finite) or box[1] >= box[3] or box[2] >= box[4] then
    errors.raise("crop: the box must be { left, top, right, bottom }, and not empty")
  end
  local across, down = box[3] - box[1], box[4] - box[2]
  local function side(name) return options[name] and check.whole("crop: " .. name, options[name], 1) end
  local zoom = side "width" and options.width / across or side "height" and options.height / down or 1
  local width = side "width" or math.max(math.floor(across * zoom + 0.5), 1)
  local height = side "height" or math.max(math.floor(down * zoom + 0.5), 1)
  local transform = cropping.transform(box, check.type("crop: angle", options.angle or 0, "number"), width, height)

  local picture = sources.picture("crop", source)
  local matrix = glnn.tensor(transform.matrix, { context = picture.context })
  local crop = cropping.sample(picture, matrix, width, height, options.padding_mode)
  return (picture.dtype:find "float" and crop or crop:round()):to(picture.dtype), transform
end

return cropping
