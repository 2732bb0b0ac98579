-- How to read the outputs of object detectors.
local glnn = require "glnn"
local grids = require "glnn.vision.heads.grids"
local list = require "glnn.base.list"

---@type table<string, glnn.Head>
local heads = {}

---TFLite's detection operator gives boxes, classes, scores and a count. TensorFlow 2 exports them in another order.
---@param outputs glnn.Tensor[]
---@return glnn.Tensor[] # in the operator's own
local function ssd_outputs(outputs) return outputs[1]:dim() == 3 and outputs or list.pick(outputs, { 2, 4, 1, 3 }) end

heads.ssd = {
  suppressed = true,
  fits = function(outputs)
    if #outputs ~= 4 then return false end
    local boxes, classes, scores, count = list.unpack(ssd_outputs(outputs))
    return boxes:dim() == 3 and boxes:size(3) == 4 and classes:numel() == scores:numel() and count:numel() == 1
  end,
  decode = function(outputs, width, height)
    local boxes, classes, scores, count = list.unpack(ssd_outputs(outputs))
    local is_unused = glnn.arange(scores:numel()):ge(count:flatten())
    return {
      boxes = grids.from_tensorflow(boxes[1], width, height),
      scores = scores:flatten():masked_fill(is_unused, -1),
      classes = classes:flatten(),
    }
  end,
}

---@param rows glnn.Tensor # n x (box, objectness, classes)
---@return glnn.Tensor
local function with_objectness(rows) return rows:narrow(2, 5, 1) * rows:slice(2, 6) end

---@param rows glnn.Tensor # n x (centre, size, ...)
---@param width integer
---@param height integer
---@return glnn.Tensor
local function yolo_boxes(rows, width, height)
  local scale = grids.yolo_scale(rows:narrow(2, 1, 4), width, height)
  return grids.around(rows:narrow(2, 1, 2) * scale, rows:narrow(2, 3, 2) * scale)
end

-- 1 x cells x (offset, logarithm of the size, objectness, classes)
heads.yolox = {
  input = { mean = 0, std = 1 / 255, channels = "bgr", fit = "letterbox", fill = 114 / 255 },
  fits = function(outputs, width, height)
    local shape = grids.only_shape(outputs, 3)
    return shape[3] > 5 and grids.pyramid_of(shape[2], width, height)
  end,
  decode = function(outputs, width, height)
    local rows = outputs[1][1]
    local corners, strides = grids.cells(assert(grids.pyramid_of(#rows, width, height)), width, height)
    local boxes = grids.around(corners + rows:narrow(2, 1, 2) * strides, rows:narrow(2, 3, 2):exp() * strides)
    return { boxes = boxes, scores = with_objectness(rows) }
  end,
}

-- 1 x three guesses for each cell x (centre, size, objectness, classes)
heads.yolov5 = {
  input = grids.YOLO_INPUT,
  fits = function(outputs, width, height)
    local shape = grids.only_shape(outputs, 3)
    return shape[3] > 5 and grids.pyramid_of(shape[2] / 3, width, height)
  end,
  decode = function(outputs, width, height)
    local rows = outputs[1][1]
    return { boxes = yolo_boxes(rows, width, height), scores = with_objectness(rows) }
  end,
}

-- 1 x (centre, size, classes) x cells
heads.yolov8 = {
  input = grids.YOLO_INPUT,
  fits = function(outputs, width, height)
    local shape = grids.only_shape(outputs, 3)
    return shape[2] > 4 and grids.pyramid_of(shape[3], width, height)
  end,
  decode = function(outputs, width, height)
    local rows = outputs[1][1]:t()
    return { boxes = yolo_boxes(rows, width, height), scores = rows:slice(2, 5) }
  end,
}

-- 1 x detections x (left, top, right, bottom, score, class), from the models that need no suppression
heads.yolov10 = {
  input = grids.YOLO_INPUT,
  suppressed = true,
  fits = function(outputs, width, height)
    local is_one_class_of_another = heads.yolox.fits(outputs, width, height)
      or heads.yolov5.fits(outputs, width, height)
    return grids.only_shape(outputs, 3)[3] == 6 and not is_one_class_of_another
  end,
  decode = function(outputs, width, height)
    local rows = outputs[1][1]
    local boxes = rows:narrow(2, 1, 4)
    boxes = boxes * grids.yolo_scale(boxes, width, height):tile(2)
    return { boxes = boxes, scores = rows:select(2, 5), classes = rows:select(2, 6) }
  end,
}

local FASTESTDET_STRIDE = 16

-- 1 x (objectness, offset, size, classes) x rows x columns
heads.fastestdet = {
  input = { mean = 0, std = 1, channels = "bgr", fit = "stretch" },
  fits = function(outputs, width, height)
    local shape = grids.only_shape(outputs, 4)
    return shape[2] > 5 and shape[3] * FASTESTDET_STRIDE == height and shape[4] * FASTESTDET_STRIDE == width
  end,
  decode = function(outputs, width, height)
    local rows = outputs[1][1]:flatten(2, 3):t()
    local corners, strides = grids.cells({ { stride = FASTESTDET_STRIDE } }, width, height)
    local sizes = rows:narrow(2, 4, 2):sigmoid() * glnn.tensor { width, height }
    return {
      boxes = grids.around(corners + rows:narrow(2, 2, 2):tanh() * strides, sizes),
      scores = rows:narrow(2, 1, 1):pow(0.6) * rows:slice(2, 6):pow(0.4),
    }
  end,
}

return heads
