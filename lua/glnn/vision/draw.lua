-- Boxes, points and masks over a picture, for seeing what a task found.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local glnn = require "glnn"
local list = require "glnn.base.list"
local sources = require "glnn.vision.sources"

---@class glnn.DrawOptions
---@field colour? number[] # red, green and blue, from 0 to 1; by default each class has its own
---@field thickness? number # of lines, in pixels
---@field opacity? number # of masks; 0.5 by default
---@field score? number # points that score less are left out; 0.3 by default

-- stylua: ignore
local PALETTE = {
  { 0.1, 1, 0.3 }, { 1, 0.25, 0.25 }, { 0.2, 0.6, 1 }, { 1, 0.6, 0 }, { 0.9, 0.3, 1 }, { 0, 0.95, 0.95 },
}
local POINT_COLOUR, LANDMARK_COLOUR = { 1, 0.9, 0 }, { 1, 1, 1 }

---Lines and dots cover few pixels, so they are listed on the host, and then put into the picture at once.
---@class glnn.Sketch
---@field width integer
---@field height integer
---@field colours table<integer, number[]> # by pixel, from 1

---Paints the pixels whose centres are within `radius` of a line.
---@param sketch glnn.Sketch
---@param from glnn.Point
---@param to glnn.Point
---@param radius number
---@param colour number[]
local function stroke(sketch, from, to, radius, colour)
  local function covered(axis, size)
    local first, last = math.min(from[axis], to[axis]) - radius, math.max(from[axis], to[axis]) + radius
    return math.floor(math.max(0, first)), math.floor(math.min(size - 1, last))
  end
  local across, down = to.x - from.x, to.y - from.y
  local squared_length = math.max(across ^ 2 + down ^ 2, 1e-9)
  local left, right = covered("x", sketch.width)
  local top, bottom = covered("y", sketch.height)
  for row = top, bottom do
    for column = left, right do
      local x, y = column + 0.5 - from.x, row + 0.5 - from.y
      local along = math.max(0, math.min(1, (x * across + y * down) / squared_length))
      local is_near = (x - along * across) ^ 2 + (y - along * down) ^ 2 <= radius ^ 2
      if is_near then sketch.colours[row * sketch.width + column + 1] = colour end
    end
  end
end

---@param sketch glnn.Sketch
---@param item table
---@param colour number[]
---@param options { thickness: number, score: number, colour: number[]? }
local function outline(sketch, item, colour, options)
  local radius, box, points = options.thickness / 2, item.box, item.points or {}
  local function is_seen(point) return (point.score or 1) >= options.score end
  if box then
    local function corner(x, y) return { x = box[x], y = box[y] } end
    local corners = item.corners or { corner(1, 2), corner(3, 2), corner(3, 4), corner(1, 4) }
    for index, from in ipairs(corners) do
      stroke(sketch, from, corners[index % 4 + 1], radius, colour)
    end
  end
  for _, line in ipairs(item.lines or {}) do
    local from, to = points[line[1]], points[line[2]]
    if is_seen(from) and is_seen(to) then stroke(sketch, from, to, radius, colour) end
  end
  for _, point in ipairs(item.landmarks or {}) do
    stroke(sketch, point, point, math.max(radius / 2, 0.71), options.colour or LANDMARK_COLOUR)
  end
  for _, point in ipairs(list.filter(points, is_seen)) do
    stroke(sketch, point, point, 2.5 * radius, options.colour or POINT_COLOUR)
  end
end

---Gives a copy of a picture with each result's mask, box, lines, points and landmarks drawn on it.
---@param source glnn.PictureSource
---@param results table[] # from any task, or tables of your own with some of the same fields
---@param options? glnn.DrawOptions
---@return glnn.Tensor # uint8, height x width x 3
local function draw(source, results, options)
  local settings = list.copy(check.options("draw", options, { "colour", "thickness", "opacity", "score" }))
  if type(results) ~= "table" or next(results) and type(results[1]) ~= "table" then
    errors.raise("draw: expected a list of results, got %s", check.describe(results))
  end
  local canvas = glnn.image.to_tensor(sources.picture("draw", source), { layout = "hwc" })
  local place = { context = canvas.context }
  local sketch = { width = canvas:size(2), height = canvas:size(1), colours = {} }
  local usual_thickness = math.max(sketch.width, sketch.height, 500) / 250
  settings.thickness = check.type("draw: thickness", settings.thickness or usual_thickness, "number")
  settings.score = check.type("draw: score", settings.score or 0.3, "number")
  local opacity = check.type("draw: opacity", settings.opacity or 0.5, "number")
  if settings.colour and #check.type("draw: colour", settings.colour, "table") ~= 3 then
    errors.raise("draw: colour must be { red, green, blue }")
  end

  for _, item in ipairs(results) do
    local colour = settings.colour or PALETTE[(item.class or 0) % #PALETTE + 1]
    if item.mask then canvas = canvas:lerp(glnn.tensor(colour, place), item.mask:unsqueeze(3) * opacity) end
    outline(sketch, item, colour, settings)
  end
  local pixels = list.keys(sketch.colours)
  if #pixels > 0 then
    local indices = glnn.tensor(pixels, { dtype = "int32", context = place.context }):unsqueeze(2):expand(-1, 3)
    local colours = glnn.tensor(list.pick(sketch.colours, pixels), place)
    canvas = canvas:reshape(-1, 3):scatter(1, indices, colours):reshape(canvas.shape)
  end
  return (canvas:clamp(0, 1) * 255):round():byte()
end

return draw
