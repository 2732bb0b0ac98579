-- Resizes and crops a picture as Pillow and torchvision do: one axis at a time, with fixed-point weights, and rounded
-- to bytes after each. Ten bytes that are off by one can move a classifier's score in its fourth digit.
local axes = require "glnn.tensor.methods.resizing"
local glnn = require "glnn"
local list = require "glnn.base.list"
local sizing = require "glnn.vision.sizing"

local resizing = {}

---@class glnn.Resizing
---@field resized? glnn.Sizing|integer[] # the rule for the new width and height, or those; by default they stay
---@field crop? integer[] # the width and height that are then cut from the centre
---@field filter "nearest"|"linear"|"cubic"|"lanczos"
---@field library "pillow"|"torchvision" # whose rounding to follow

local MOST_FRACTION_BITS = 22

---`fraction_bits` follows the largest weight of an axis, and `margin` is what a crop leaves before it.
local LIBRARIES = {
  pillow = {
    fraction_bits = function() return MOST_FRACTION_BITS end,
    margin = function(spare) return sizing.round(spare / 2) end,
  },
  torchvision = {
    fraction_bits = function(largest)
      local bits = 0
      while bits < MOST_FRACTION_BITS and largest * 2 ^ (bits + 1) + 0.5 < 2 ^ 15 do
        bits = bits + 1
      end
      return bits
    end,
    margin = function(spare) return math.floor(spare / 2) end,
  },
}

local function to_fixed_point(weight, bits) return math.floor(weight * 2 ^ bits + 0.5) / 2 ^ bits end

---Their sums have more bits than a float, so a weight is split into two parts whose own sums are exact.
local HIGH_STEP = 2 ^ -14

local function low_part(weight) return weight % HIGH_STEP end

local function high_part(weight) return weight - low_part(weight) end

local function centre(place, size, count) return (place + 0.5) * size / count - 0.5 end

local function nearest(place, size, count) return math.floor((place + 0.5) * size / count) end

---@param x glnn.Tensor
---@param axis integer
---@param count integer
---@param how glnn.Resizing
---@return glnn.Tensor
local function resize_axis(x, axis, count, how)
  if count == x:size(axis) then return x end
  local function resized(filter) return axes.axes(x, { { axis = axis, count = count, filter = filter } }) end
  if how.filter == "nearest" then return resized { kind = "nearest", source = nearest } end
  local function sum_of(part)
    local function round(weight, largest)
      return part(to_fixed_point(weight, LIBRARIES[how.library].fraction_bits(largest)))
    end
    local spread = math.max(x:size(axis) / count, 1)
    return resized {
      kind = how.filter,
      source = centre,
      spread = spread,
      cubic_a = -0.5,
      exclude_outside = true,
      round = round,
    }
  end
  local carried = (sum_of(low_part) / HIGH_STEP):floor() * HIGH_STEP
  return (sum_of(high_part) + carried + 0.5):floor():clamp(0, 255)
end

---Cuts the centre of an axis. One that is too short gets black on both sides.
---@param x glnn.Tensor
---@param axis integer
---@param count integer
---@param how glnn.Resizing
---@return glnn.Tensor
---@return integer margin # the places before the crop
local function crop_axis(x, axis, count, how)
  local spare = x:size(axis) - count
  if spare >= 0 then
    local margin = LIBRARIES[how.library].margin(spare)
    return x:narrow(axis, margin + 1, count), margin
  end
  local before = math.floor(-spare / 2)
  return x:pad(list.join(list.filled(2 * (3 - axis), 0), { before, -spare - before })), -before
end

---@param how glnn.Resizing
---@return integer[]? # the width and height of every result, unless they follow the picture's
function resizing.fixed_size(how)
  if how.crop then return how.crop end
  return type(how.resized) == "table" and how.resized --[[@as integer[] ]] or nil
end

---@param picture glnn.Tensor
---@param how glnn.Resizing
---@return integer[]
local function new_size(picture, how)
  local size, rule = { picture:size(2), picture:size(1) }, how.resized
  if type(rule) ~= "function" then return rule or size end
  return list.map({ rule(size[1], size[2]) }, function(side) return math.max(side, 1) end)
end

---@param picture glnn.Tensor # height x width x channels, of any dtype
---@param how glnn.Resizing
---@param flip? string|boolean # as for to_tensor
---@return glnn.Tensor bytes
---@return glnn.Transform transform # from those back to the picture
function resizing.apply(picture, how, flip)
  local bytes, transform = glnn.image.to_tensor(picture, { layout = "hwc", dtype = "uint8", flip = flip })
  local x = picture.dtype == "uint8" and not flip and picture or bytes
  local size = new_size(picture, how)
  local crop = how.crop or size
  local left, top
  x, left = crop_axis(resize_axis(x, 2, size[1], how), 2, crop[1], how)
  x, top = crop_axis(resize_axis(x, 1, size[2], how), 1, crop[2], how)

  transform.width = crop[1]
  transform.height = crop[2]
  transform.scale_x = transform.scale_x * picture:size(2) / size[1]
  transform.scale_y = transform.scale_y * picture:size(1) / size[2]
  transform.offset_x, transform.offset_y = transform:point(left, top)
  return x:to "uint8", transform
end

return resizing
