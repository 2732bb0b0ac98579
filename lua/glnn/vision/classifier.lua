-- What a picture shows.
local check = require "glnn.base.check"
local jobs = require "glnn.base.jobs"
local labels = require "glnn.vision.labels"
local list = require "glnn.base.list"
local task = require "glnn.vision.task"

---@class glnn.Classifier: glnn.VisionTask
---@field package rank fun(scores: glnn.Tensor): glnn.Tensor, glnn.Tensor
---@field package name fun(class: integer): string
local Classifier = {}
local class = task.class("glnn.Classifier", Classifier)

---@class glnn.Category
---@field class integer # from 0, as models' publishers count
---@field label string
---@field score number # from 0 to 1

---@class glnn.ClassifierOptions: glnn.VisionOptions
---@field labels? string|string[] # a file with a name on each line, or the names
---@field limit? integer # how many classes to give; 5 by default

---Gives the likeliest classes, best first.
---@param source glnn.PictureSource
---@return glnn.Category[]
function Classifier:classify(source) return task.run(self, source) end

function Classifier:interpret(picture)
  local scores, positions = self.rank(task.infer(self, picture)[1])
  local best = jobs.read(scores)
  return list.map(
    jobs.read(positions),
    function(position, rank) return { class = position - 1, label = self.name(position - 1), score = best[rank] } end
  )
end

---Opens an image classifier. It is shown the picture's centre, unless `fit` says otherwise.
---@param model string|glnn.Model
---@param options? glnn.ClassifierOptions
---@return glnn.Classifier
local function classifier(model, options)
  options = task.options("classifier", options, { "labels", "limit" })
  local limit = check.whole("classifier: limit", options.limit or 5, 1)
  local self = task.new(class, "classifier", model, options)
  local output = self.blank_outputs[1]
  local classes = output:numel()
  local is_one_row = classes == 1 or list.find(output.shape, classes)
  if #self.blank_outputs > 1 or not is_one_row then task.refuse(self, "one score for each class") end
  task.settle_input(self, { fit = "crop" })
  self.name = labels.namer("classifier", options.labels, self.model, classes)
  self.rank = task.compiled(
    self,
    function(scores) return task.probabilities(scores:float():flatten(), 1):topk(math.min(limit, classes)) end
  )
  self.rank(output)
  return self
end

return classifier
