-- How to read DETR's outputs: each query's logits, of which the last is for no object, and its box. Its successors
-- give the same shapes with another meaning, so only a folder or the option `head` chooses this one.
local glnn = require "glnn"
local grids = require "glnn.vision.heads.grids"

---@type glnn.Head
return {
  input = { fit = "stretch", mean = { 0.485, 0.456, 0.406 }, std = { 0.229, 0.224, 0.225 } },
  suppressed = true,
  score = 0.5,
  fits = function(outputs)
    local logits, boxes = outputs[1], outputs[2]
    return boxes and logits:dim() == 3 and boxes:dim() == 3 and boxes:size(3) == 4 and boxes:size(2) == logits:size(2)
  end,
  decode = function(outputs, width, height)
    local logits, boxes = outputs[1][1], outputs[2][1] * glnn.tensor { width, height, width, height }
    return {
      boxes = grids.around(boxes:narrow(2, 1, 2), boxes:narrow(2, 3, 2)),
      scores = logits:softmax(2):narrow(2, 1, logits:size(2) - 1),
    }
  end,
}
