-- Which axes of a tensor are a picture's rows, columns and channels.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"

local layouts = {}

---@alias glnn.Layout "nhwc"|"nchw"|"hwc"|"chw"

---@alias glnn.PictureSizes { batch: integer, height: integer, width: integer, channels: integer }

---@param layout? glnn.Layout
---@return boolean
local function is_planar(layout) return layout == "nchw" or layout == "chw" end

---@param what string
---@param layout? glnn.Layout
---@return glnn.Layout?
function layouts.check(what, layout)
  return layout ~= nil and check.choice(what .. ": layout", layout, { "nhwc", "nchw", "hwc", "chw" }) or nil
end

---@param shape integer[] # of rank 4
---@param planar? boolean
---@return glnn.PictureSizes
local function named_sizes(shape, planar)
  local nhwc = planar and list.pick(shape, { 1, 3, 4, 2 }) or shape
  return { batch = nhwc[1], height = nhwc[2], width = nhwc[3], channels = nhwc[4] }
end

---@param count integer
---@return boolean
local function is_colour(count) return count == 1 or count == 3 or count == 4 end

---The layout and sizes of a model's input, in which -1 is open.
---@param what string
---@param shape integer[]
---@param given? glnn.Layout
---@return glnn.Layout
---@return glnn.PictureSizes
function layouts.of_port(what, shape, given)
  if #shape ~= 3 and #shape ~= 4 then
    errors.raise("%s: %s is not the shape of a picture", what, shapes.format(shape))
  end
  local lifted = shapes.lift(shape, 4)
  local first, last = is_colour(lifted[2]), is_colour(lifted[4])
  if first and last then
    first, last = lifted[2] == 3, lifted[4] == 3
  end
  if not given and first == last then
    errors.raise("%s: cannot tell which axis of %s has the colours; give a layout", what, shapes.format(shape))
  end
  local planar = is_planar(given) or not given and first
  local found = named_sizes(lifted, planar)
  if found.channels > 4 then
    errors.raise("%s: a picture has at most 4 channels, but %s has %d", what, shapes.format(shape), found.channels)
  end
  return (#shape == 4 and "n" or "") .. (planar and "chw" or "hwc"), found
end

---The sizes of a picture. With no layout, its channels are last wherever they can be.
---@param what string
---@param shape integer[]
---@param layout? glnn.Layout
---@return glnn.PictureSizes
---@return boolean planar
function layouts.measure(what, shape, layout)
  local lifted = #shape == 2 and { 1, shape[1], shape[2], 1 } or shapes.lift(shape, 4)
  local planar = #shape > 2 and (is_planar(layout) or not layout and sizes.less(4, lifted[4]))
  local found = named_sizes(lifted, planar)
  found.channels = sizes.fix(found.channels)
  if #shape < 2 or #shape > 4 or shapes.count(shape) == 0 or found.channels > 4 then
    local axes = is_planar(layout) and "channels x height x width" or "height x width x channels"
    errors.raise("%s: expected a picture, %s with 1 to 4 channels, got %s", what, axes, shapes.format(shape))
  end
  return found, planar
end

---A view of a picture as batch x height x width x channels.
---@param what string
---@param x glnn.Tensor
---@param layout? glnn.Layout
---@return glnn.Tensor
function layouts.to_nhwc(what, x, layout)
  local found, planar = layouts.measure(what, x:bare_shape(), layout)
  if planar then return x:reshape(shapes.lift(x:bare_shape(), 4)):permute { 1, 3, 4, 2 } end
  return x:reshape { found.batch, found.height, found.width, found.channels }
end

---@param what string
---@param x glnn.Tensor # batch x height x width x channels
---@param layout glnn.Layout
---@return glnn.Tensor
function layouts.from_nhwc(what, x, layout)
  if is_planar(layout) then x = x:permute { 1, 4, 2, 3 } end
  if layout:find("^n") then return x end
  if x:bare_size(1) ~= 1 then errors.raise("%s: expected one picture, got a batch of %d", what, #x) end
  return x:reshape(list.slice(x:bare_shape(), 2))
end

return layouts
