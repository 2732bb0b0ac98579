-- What a picture shows.
local check = require "glnn.base.check"
local jobs = require "glnn.base.jobs"
local labels = require "glnn.vision.labels"
local list = require "glnn.base.list"
local models = require "glnn.models"
local probabilities_of = require("glnn.vision.scores").probabilities
local task = require "glnn.task"
local ultralytics = require "glnn.vision.ultralytics"
local viewer = require "glnn.vision.viewer"

---@class glnn.Classifier: glnn.VisionTask
---@field package rank fun(scores: glnn.Tensor): glnn.Tensor, glnn.Tensor
---@field package name fun(class: integer): string
local Classifier = {}

---@class glnn.Category
---@field class integer # from 0, as models' publishers count
---@field label string
---@field score number # from 0 to 1

---@class glnn.ClassifierOptions: glnn.VisionOptions
---@field labels? string|string[] # a file with a name on each line, or the names
---@field limit? integer # how many classes to give; 5 by default

local CHECKPOINT = { families = models.pictures, method = "classify", outputs = { "logits" }, needs_classifier = true }

---Gives the likeliest classes, best first.
---@param source glnn.PictureSource
---@param ... nil # options are given when the task is opened
---@return glnn.Category[]
function Classifier:classify(source, ...) return task.run(self, source, ...) end

---@param self glnn.Classifier
---@param picture glnn.Tensor
---@return glnn.Category[]
local function interpret(self, picture)
  local scores, positions = self.rank(viewer.infer(self, picture)[1])
  local best, least = jobs.read(scores), viewer.least_score(self)
  local categories = list.map(
    jobs.read(positions),
    function(position, rank) return { class = position - 1, label = self.name(position - 1), score = best[rank] } end
  )
  if not least then return categories end
  return list.filter(categories, function(category) return category.score >= least end)
end

---@param self glnn.Classifier
---@param source glnn.TaskSource
---@param options glnn.ClassifierOptions
local function open(self, source, options)
  local limit = check.whole("classifier: limit", options.limit or 5, 1)
  viewer.open(self, source, options, CHECKPOINT)
  viewer.expect_task(self, { "classify" })
  local output = self.blank_outputs[1]
  local classes = output:numel()
  local is_one_row = classes == 1 or list.find(output.shape, classes)
  if #self.blank_outputs > 1 or not is_one_row then viewer.refuse(self, "one score for each class") end
  local stated = self.facts.task and ultralytics.INPUT or {}
  viewer.settle_input(self, { fit = "crop", mean = stated.mean, std = stated.std })
  self.name = labels.namer(self, options.labels, classes)
  local probabilities = probabilities_of(self)
  self.rank = viewer.compiled(
    self,
    function(scores) return probabilities(scores:float():flatten(), 1):topk(math.min(limit, classes)) end
  )
  self.rank(output)
end

local class = viewer.class(Classifier, {
  name = "glnn.Classifier",
  what = "classifier",
  options = { "labels", "limit" },
  open = open,
  interpret = interpret,
})

---Opens an image classifier. It is shown the picture's centre, unless its folder or `fit` says otherwise.
---@param model string|glnn.Model
---@param options? glnn.ClassifierOptions
---@return glnn.Classifier
local function classifier(model, options) return task.open(class, model, options) end

return classifier
