-- How a picture is placed in a frame of another size, and the way back.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"

local geometry = {}

---Maps places in a tensor back to the picture that it was made from. Both count pixels from the first row's first
---corner, so that a pixel's centre is at a half.
---@class glnn.Transform
---@field width integer # of the tensor
---@field height integer
---@field scale_x number # a place in the picture is x * scale_x + offset_x
---@field scale_y number
---@field offset_x number
---@field offset_y number
local Transform = {}
Transform.__index = Transform

---Maps a point from the tensor's pixels to the picture's.
---@param x number
---@param y number
---@return number x
---@return number y
function Transform:point(x, y)
  return check.type("point: x", x, "number") * self.scale_x + self.offset_x,
    check.type("point: y", y, "number") * self.scale_y + self.offset_y
end

---Maps a box from the tensor's pixels to the picture's.
---@param left number
---@param top number
---@param right number
---@param bottom number
---@return number left
---@return number top
---@return number right
---@return number bottom
function Transform:box(left, top, right, bottom)
  left, top = self:point(left, top)
  right, bottom = self:point(right, bottom)
  return math.min(left, right), math.min(top, bottom), math.max(left, right), math.max(top, bottom)
end

local FLIPS = { horizontal = { true, false }, vertical = { false, true }, both = { true, true } }

---The part of a picture that is used.
---@param what string
---@param given? number[] # left, top, right, bottom
---@param size integer[]
---@return number[]
function geometry.region(what, given, size)
  if given == nil then return { 0, 0, size[1], size[2] } end
  check.type(what .. ": region", given, "table")
  for axis = 1, 2 do
    local first, last = given[axis], given[axis + 2]
    if
      type(first) ~= "number"
      or type(last) ~= "number"
      or not (0 <= first and first < last and last <= size[axis])
    then
      errors.raise("%s: region must be { left, top, right, bottom } within the %dx%d picture", what, size[1], size[2])
    end
  end
  return given
end

local function rounded(length) return math.max(math.floor(length + 0.5), 1) end

---A width and height, either of which may be left to follow the region's proportions.
---@param region number[]
---@param width? integer
---@param height? integer
---@return integer[]
function geometry.complete(region, width, height)
  local across, down = region[3] - region[1], region[4] - region[2]
  local zoom = width and width / across or height and height / down or 1
  return { width or rounded(across * zoom), height or rounded(down * zoom) }
end

---Fits a region of a picture into `size`.
---@param what string
---@param region number[]
---@param size integer[]
---@param options { fit: string?, flip: string|boolean? }
---@return glnn.Resampling # without its colours
function geometry.place(what, region, size, options)
  local fit = check.choice(what .. ": fit", options.fit or "stretch", { "stretch", "crop", "letterbox" })
  local flip = options.flip == true and "vertical" or options.flip
  local flips = flip and FLIPS[check.choice(what .. ": flip", flip, list.keys(FLIPS))] or {}
  local paces = { (region[3] - region[1]) / size[1], (region[4] - region[2]) / size[2] }
  local how = { size = size, origin = {}, pace = {}, content = {} }
  for axis = 1, 2 do
    local span = region[axis + 2] - region[axis]
    local length = fit == "letterbox" and rounded(span / math.max(paces[1], paces[2])) or size[axis]
    local pace = (fit == "crop" and math.min(paces[1], paces[2]) or span / length) * (flips[axis] and -1 or 1)
    local first = math.floor((size[axis] - length) / 2)
    how.pace[axis], how.origin[axis] = pace, region[axis] + span / 2 - pace * (first + length / 2)
    how.content[axis], how.content[axis + 2] = first, first + length
  end
  return how
end

---@param how glnn.Resampling
---@return glnn.Transform
function geometry.transform(how)
  local transform = { width = how.size[1], height = how.size[2] }
  transform.scale_x, transform.scale_y = how.pace[1], how.pace[2]
  transform.offset_x, transform.offset_y = how.origin[1], how.origin[2]
  return setmetatable(transform, Transform)
end

return geometry
