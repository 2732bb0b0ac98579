-- How to read the outputs of object detectors whose files do not say. Where two families give one shape, their numbers
-- for a blank picture tell them apart.
local glnn = require "glnn"
local grids = require "glnn.vision.heads.grids"
local list = require "glnn.base.list"
local ultralytics = require "glnn.vision.ultralytics"

---@type table<string, glnn.Head>
local heads = {}

---TFLite's detection operator gives these, in this order.
local SSD_ROLES = { "location", "category", "score", "number of detections" }

---The metadata may name each output's role. Without that, TensorFlow 2's exports are known by their own order.
---@param outputs glnn.Tensor[]
---@param ports? glnn.Port[]
---@return glnn.Tensor[] # in the operator's order
local function ssd_outputs(outputs, ports)
  local roles = list.map(ports or {}, function(port) return port.role or "" end)
  local stated = list.map(SSD_ROLES, function(role) return list.find(roles, role) or false end)
  if not list.find(stated, false) then return list.pick(outputs, stated) end
  return outputs[1]:dim() == 3 and outputs or list.pick(outputs, { 2, 4, 1, 3 })
end

heads.ssd = {
  suppressed = true,
  fits = function(outputs, _, _, ports)
    if #outputs ~= 4 then return false end
    local boxes, classes, scores, count = list.unpack(ssd_outputs(outputs, ports))
    return boxes:dim() == 3 and boxes:size(3) == 4 and classes:numel() == scores:numel() and count:numel() == 1
  end,
  decode = function(outputs, width, height, ports)
    local boxes, classes, scores, count = list.unpack(ssd_outputs(outputs, ports))
    local is_unused = glnn.arange(scores:numel()):ge(count:flatten())
    return {
      boxes = grids.from_tensorflow(boxes[1], width, height),
      scores = scores:flatten():masked_fill(is_unused, -1),
      classes = classes:flatten(),
    }
  end,
}

---@param scores glnn.Tensor
---@return boolean
local function are_probabilities(scores) return grids.holds((scores - 0.5):abs():le(0.51)) end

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

---@param outputs glnn.Tensor[]
---@param width integer
---@param height integer
---@return "yolox"|"yolox_decoded"|"yolov6"|nil # the family, if there is a row for each cell
local function family_by_cell(outputs, width, height)
  local shape = grids.only_shape(outputs, 3)
  if shape[3] <= 5 or not grids.pyramid_of(shape[2], width, height) then return nil end
  local rows = outputs[1][1]
  local has_offsets = grids.holds(rows:narrow(2, 1, 2):le(math.min(width, height) / 4))
  if has_offsets then return "yolox" end
  return grids.holds(rows:select(2, 5):eq(1)) and "yolov6" or "yolox_decoded"
end

-- The rows are (centre, size, objectness, classes).
local function decode_centres(outputs, width, height)
  local rows = outputs[1][1]
  return { boxes = yolo_boxes(rows, width, height), scores = with_objectness(rows) }
end

local YOLOX_INPUT = { mean = 0, std = 1 / 255, channels = "bgr", fit = "letterbox", fill = 114 / 255 }

heads.yolox_decoded = {
  input = YOLOX_INPUT,
  fits = function(...) return family_by_cell(...) == "yolox_decoded" end,
  decode = decode_centres,
}

-- Its objectness is always 1.
heads.yolov6 = {
  input = ultralytics.INPUT,
  fits = function(...) return family_by_cell(...) == "yolov6" end,
  decode = decode_centres,
}

-- 1 x cells x (offset, logarithm of the size, objectness, classes)
heads.yolox = {
  input = YOLOX_INPUT,
  fits = function(...) return family_by_cell(...) == "yolox" end,
  decode = function(outputs, width, height)
    local rows = outputs[1][1]
    local corners, strides = grids.cells(assert(grids.pyramid_of(#rows, width, height)), width, height)
    local boxes = grids.around(corners + rows:narrow(2, 1, 2) * strides, rows:narrow(2, 3, 2):exp() * strides)
    return { boxes = boxes, scores = with_objectness(rows) }
  end,
}

-- 1 x three guesses for each cell x (centre, size, objectness, classes)
heads.yolov5 = {
  input = ultralytics.INPUT,
  fits = function(outputs, width, height)
    local shape = grids.only_shape(outputs, 3)
    return shape[3] > 5 and grids.pyramid_of(shape[2] / 3, width, height)
  end,
  decode = decode_centres,
}

-- 1 x (centre, size, classes) x cells
heads.yolov8 = {
  input = ultralytics.INPUT,
  fits = function(outputs, width, height)
    local shape = grids.only_shape(outputs, 3)
    if shape[2] <= 4 or not grids.pyramid_of(shape[3], width, height) then return false end
    return are_probabilities(outputs[1]:slice(2, 5)) -- and not points, angles or the weights of masks
  end,
  decode = function(outputs, width, height)
    local rows = outputs[1][1]:t()
    return { boxes = yolo_boxes(rows, width, height), scores = rows:slice(2, 5) }
  end,
}

---@param outputs glnn.Tensor[]
---@param width integer
---@param height integer
---@return "yolov10"|"rtdetr"|nil # the family, if the rows are final detections of (box, score, class)
local function family_by_detection(outputs, width, height)
  local is_one_class_of_another = family_by_cell(outputs, width, height) or heads.yolov5.fits(outputs, width, height)
  if grids.only_shape(outputs, 3)[3] ~= 6 or is_one_class_of_another then return nil end
  local rows = outputs[1][1]
  local classes = rows:select(2, 6)
  if not (are_probabilities(rows:select(2, 5)) and grids.holds(classes:eq(classes:round()))) then return nil end
  local are_shares = grids.holds(rows:narrow(2, 1, 4):le(2))
  local are_corners = not are_shares or grids.holds(rows:narrow(2, 3, 2):ge(rows:narrow(2, 1, 2)))
  return are_corners and "yolov10" or "rtdetr"
end

-- 1 x detections x (centre, size, score, class), in shares of the picture
heads.rtdetr = {
  input = grids.RTDETR_INPUT,
  suppressed = true,
  fits = function(...) return family_by_detection(...) == "rtdetr" end,
  decode = function(outputs, width, height)
    local rows = outputs[1][1]
    return { boxes = yolo_boxes(rows, width, height), scores = rows:select(2, 5), classes = rows:select(2, 6) }
  end,
}

-- 1 x detections x (left, top, right, bottom, score, class), from the models that need no suppression
heads.yolov10 = {
  input = ultralytics.INPUT,
  suppressed = true,
  fits = function(...) return family_by_detection(...) == "yolov10" end,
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
