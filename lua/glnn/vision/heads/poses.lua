-- How to read the outputs of pose models, whose points are COCO's seventeen.
local glnn = require "glnn"
local grids = require "glnn.vision.heads.grids"
local list = require "glnn.base.list"
local ultralytics = require "glnn.vision.ultralytics"

---@type table<string, glnn.Head>
local heads = {}

local POINTS = 17
local MOVENET_INPUT = { mean = 0, std = 1 / 255, fit = "letterbox" }

---@param shares glnn.Tensor # n x points x (y, x, score)
---@param width integer
---@param height integer
---@return glnn.Tensor # n x points x (x, y, score)
local function movenet_points(shares, width, height)
  return glnn.concat({ grids.from_tensorflow(shares:narrow(3, 1, 2), width, height), shares:narrow(3, 3, 1) }, 3)
end

-- 1 x 1 x points x (y, x, score): one person, whose box and score are those of the points
heads.movenet = {
  input = MOVENET_INPUT,
  fits = function(outputs) return list.equal(grids.only_shape(outputs, 4), { 1, 1, POINTS, 3 }) end,
  decode = function(outputs, width, height)
    local points = movenet_points(outputs[1][1], width, height)
    local places = points:narrow(3, 1, 2)
    local boxes = glnn.concat({ places:amin(2), places:amax(2) }, 2)
    return { boxes = boxes, scores = points:select(3, 3):mean(2), points = points }
  end,
}

-- 1 x people x (points, box, score)
heads.movenet_multipose = {
  input = MOVENET_INPUT,
  suppressed = true,
  fits = function(outputs) return grids.only_shape(outputs, 3)[3] == 3 * POINTS + 5 end,
  decode = function(outputs, width, height)
    local rows = outputs[1][1]
    return {
      boxes = grids.from_tensorflow(rows:narrow(2, 3 * POINTS + 1, 4), width, height),
      scores = rows:select(2, -1),
      points = movenet_points(rows:narrow(2, 1, 3 * POINTS):unflatten(2, { POINTS, 3 }), width, height),
    }
  end,
}

-- 1 x (centre, size, score, points) x cells
heads.yolov8 = {
  input = ultralytics.INPUT,
  fits = function(outputs, width, height)
    local shape = grids.only_shape(outputs, 3)
    return shape[2] == 5 + 3 * POINTS and grids.pyramid_of(shape[3], width, height)
  end,
  decode = function(outputs, width, height)
    local rows = outputs[1][1]:t()
    local scale = grids.yolo_scale(rows:narrow(2, 1, 4), width, height)
    return {
      boxes = grids.around(rows:narrow(2, 1, 2) * scale, rows:narrow(2, 3, 2) * scale),
      scores = rows:select(2, 5),
      points = rows:slice(2, 6):unflatten(2, { POINTS, 3 }) * scale:pad({ 0, 1 }, "constant", 1),
    }
  end,
}

return heads
