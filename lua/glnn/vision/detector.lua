-- Where the objects in a picture are.
local finder = require "glnn.vision.finder"
local labels = require "glnn.vision.labels"
local list = require "glnn.base.list"
local task = require "glnn.vision.task"

local OBJECTS = { heads = require "glnn.vision.heads.objects", score = 0.4, iou = 0.45 }

---@class glnn.Detector: glnn.VisionTask
local Detector = {}
local class = task.class("glnn.Detector", Detector)

---@class glnn.DetectorOptions: glnn.FinderOptions
---@field labels? string|string[] # a file with a name on each line, or the names

---Finds the objects, best first.
---@param source glnn.PictureSource
---@return glnn.Detection[]
function Detector:detect(source) return task.run(self, source) end

function Detector:interpret(picture)
  return (
    finder.find(self --[[@as glnn.Finder]], picture)
  )
end

---Opens an object detector: SSD, YOLOX, YOLOv5, YOLOv8 and its successors, or FastestDet.
---@param model string|glnn.Model
---@param options? glnn.DetectorOptions # score is 0.4 and iou 0.45 by default
---@return glnn.Detector
local function detector(model, options)
  options = task.options("detector", options, list.join({ "labels" }, finder.OPTIONS))
  local self = finder.new(class, "detector", model, options, OBJECTS)
  self.name = labels.namer("detector", options.labels, self.model, self.classes)
  return self
end

return detector
