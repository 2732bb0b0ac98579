-- How a picture is placed in a frame of another size, and the way back.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"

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
---@param size glnn.Size[]
---@return number[]
function geometry.region(what, given, size)
  if given == nil then return { 0, 0, size[1], size[2] } end
  check.type(what .. ": region", given, "table")
  for axis = 1, 2 do
    local first, last = given[axis], given[axis + 2]
    local is_ordered = type(first) == "number" and type(last) == "number" and 0 <= first and first < last
    if not is_ordered or sizes.less(size[axis], math.ceil(last)) then
      local message = "%s: region must be { left, top, right, bottom } within the %s picture"
      errors.raise(message, what, shapes.format(sizes.resolve(size)))
    end
  end
  return given
end

local function rounded(length) return sizes.max(sizes.floor(length + 0.5), 1) end

local function divide(a, b) return a / b end

---Unlike `/`, this asks nothing about open sizes, so the plan holds for them all.
local function ratio(a, b) return a == b and 1 or sizes.apply(divide, a, b) end

---A width and height, either of which may be left to follow the region's proportions.
---@param region number[]
---@param width? integer
---@param height? integer
---@return glnn.Size[]
function geometry.complete(region, width, height)
  local across, down = region[3] - region[1], region[4] - region[2]
  local zoom = width and ratio(width, across) or height and ratio(height, down) or 1
  local function zoomed(span) return zoom == 1 and sizes.is_whole(span) and span or rounded(span * zoom) end
  return { width or zoomed(across), height or zoomed(down) }
end

---Fits a region of a picture into `size`.
---@param what string
---@param region number[]
---@param size glnn.Size[]
---@param options { fit: string?, flip: string|boolean? }
---@return glnn.Resampling # without its colours
function geometry.place(what, region, size, options)
  local fit = check.choice(what .. ": fit", options.fit or "stretch", { "stretch", "crop", "letterbox" })
  local flip = options.flip == true and "vertical" or options.flip
  local flips = flip and FLIPS[check.choice(what .. ": flip", flip, list.keys(FLIPS))] or {}
  local paces = { ratio(region[3] - region[1], size[1]), ratio(region[4] - region[2], size[2]) }
  local how = { size = size, origin = {}, pace = {}, content = {} }
  for axis = 1, 2 do
    local span = region[axis + 2] - region[axis]
    local length = fit == "letterbox" and rounded(ratio(span, sizes.max(paces[1], paces[2]))) or size[axis]
    local pace = (fit == "crop" and sizes.min(paces[1], paces[2]) or ratio(span, length)) * (flips[axis] and -1 or 1)
    local first = sizes.quotient(size[axis] - length, 2)
    local near_edge = region[flips[axis] and axis + 2 or axis]
    how.pace[axis] = pace
    how.origin[axis] = fit == "stretch" and near_edge or region[axis] + span * 0.5 - pace * (first + length * 0.5)
    how.content[axis], how.content[axis + 2] = first, first + length
  end
  return how
end

---Its fields are numbers, so reading one that follows an open size fixes that size.
---@param how glnn.Resampling
---@return glnn.Transform
function geometry.transform(how)
  local fields = { width = how.size[1], height = how.size[2] }
  fields.scale_x, fields.scale_y = how.pace[1], how.pace[2]
  fields.offset_x, fields.offset_y = how.origin[1], how.origin[2]
  if not sizes.any_open(fields) then return setmetatable(fields, Transform) end
  return setmetatable({}, { __index = function(_, key) return Transform[key] or sizes.fix(fields[key]) end })
end

return geometry
