-- Where the objects in a picture are.
local finder = require "glnn.vision.finder"
local labels = require "glnn.vision.labels"
local list = require "glnn.base.list"
local models = require "glnn.models"
local task = require "glnn.task"
local viewer = require "glnn.vision.viewer"

local OBJECTS = {
  heads = require "glnn.vision.heads.objects",
  tasks = { "detect", "segment", "obb", "pose" },
  score = 0.4,
  iou = 0.45,
  named_heads = { detr = require "glnn.vision.heads.detr" },
  checkpoint = {
    families = models.objects,
    method = "detect",
    outputs = { "logits", "pred_boxes" },
    needs_classifier = true,
  },
}

---@class glnn.Detector: glnn.Finder
local Detector = {}

---@class glnn.DetectorOptions: glnn.FinderOptions
---@field labels? string|string[] # a file with a name on each line, or the names

---Finds the objects, best first.
---@param source glnn.PictureSource
---@param ... nil # options are given when the task is opened
---@return glnn.Detection[]
function Detector:detect(source, ...) return task.run(self, source, ...) end

---@param self glnn.Detector
---@param source glnn.TaskSource
---@param options glnn.DetectorOptions
local function open(self, source, options)
  finder.open(self, source, options, OBJECTS)
  self.name = labels.of_objects(self, options.labels, self.classes)
end

local class = viewer.class(Detector, {
  name = "glnn.Detector",
  what = "detector",
  options = list.join({ "labels" }, finder.OPTIONS),
  open = open,
  interpret = function(self, picture) return (finder.find(self, picture)) end,
})

---Opens an object detector: DETR, SSD, YOLOX, YOLOv5, YOLOv8 and its successors, RT-DETR, or FastestDet.
---@param model string|glnn.Model
---@param options? glnn.DetectorOptions # score is 0.4 and iou 0.45 by default
---@return glnn.Detector
local function detector(model, options) return task.open(class, model, options) end

return detector
