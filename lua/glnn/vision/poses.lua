-- How the people in a picture stand.
local finder = require "glnn.vision.finder"
local task = require "glnn.task"
local viewer = require "glnn.vision.viewer"

local POSES = { heads = require "glnn.vision.heads.poses", tasks = { "pose" }, score = 0.2, iou = 0.45 }

local NAMES = { "nose" }
for part in ("eye ear shoulder elbow wrist hip knee ankle"):gmatch "%S+" do
  NAMES[#NAMES + 1] = "left_" .. part
  NAMES[#NAMES + 1] = "right_" .. part
end

-- stylua: ignore
local BONES = {
  { 1, 2 }, { 1, 3 }, { 2, 4 }, { 3, 5 }, -- the head
  { 6, 7 }, { 6, 12 }, { 7, 13 }, { 12, 13 }, -- the trunk
  { 6, 8 }, { 8, 10 }, { 7, 9 }, { 9, 11 }, -- the arms
  { 12, 14 }, { 14, 16 }, { 13, 15 }, { 15, 17 }, -- the legs
}

---@class glnn.PoseEstimator: glnn.Finder
local PoseEstimator = {}

---Its points are COCO's seventeen, in order and by name: nose, then left_ and right_ eye, ear, shoulder, elbow, wrist,
---hip, knee and ankle. One that is out of sight has a low score.
---@class glnn.Pose: glnn.Detection
---@field lines? integer[][] # the pairs of points that bones join

---Finds each person's pose, best first.
---@param source glnn.PictureSource
---@param ... nil # options are given when the task is opened
---@return glnn.Pose[]
function PoseEstimator:estimate(source, ...) return task.run(self, source, ...) end

---@param self glnn.PoseEstimator
---@param picture glnn.Tensor
---@return glnn.Pose[]
local function interpret(self, picture)
  local poses = finder.find(self, picture) --[=[@as glnn.Pose[]]=]
  finder.name_points(poses, self.facts.point_names or NAMES)
  for _, pose in ipairs(poses) do
    if pose.points and #pose.points == #NAMES then pose.lines = BONES end
  end
  return poses
end

---@param self glnn.PoseEstimator
---@param source glnn.TaskSource
---@param options glnn.FinderOptions
local function open(self, source, options)
  finder.open(self, source, options, POSES)
  local names = self.facts.names or {}
  function self.name(class) return names[class + 1] or "person" end
end

local class = viewer.class(PoseEstimator, {
  name = "glnn.PoseEstimator",
  what = "pose_estimator",
  options = finder.OPTIONS,
  open = open,
  interpret = interpret,
})

---Opens a pose model: MoveNet, for one person or several, or YOLOv8-pose and its successors.
---@param model string|glnn.Model
---@param options? glnn.FinderOptions # score is 0.2 and iou 0.45 by default
---@return glnn.PoseEstimator
local function pose_estimator(model, options) return task.open(class, model, options) end

return pose_estimator
