-- From a detector's guesses to what it has found. Objects, faces and poses differ only in their heads.
local check = require "glnn.base.check"
local glnn = require "glnn"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local nms = require "glnn.vision.nms"
local task = require "glnn.vision.task"

local finder = {}

---A model's guesses, in the pixels of its input.
---@class glnn.Guesses
---@field boxes glnn.Tensor # n x (left, top, right, bottom)
---@field scores glnn.Tensor # n x classes; or n, with `classes` or for one class
---@field classes? glnn.Tensor # n, from 0
---@field points? glnn.Tensor # n x points x (x, y), or (x, y, score)

---How to read a family of models.
---@class glnn.Head
---@field decode fun(outputs: glnn.Tensor[], width: integer, height: integer): glnn.Guesses # it is compiled
---@field fits? fun(outputs: glnn.Tensor[], width: integer, height: integer): any # whether a model is of the family
---@field input? glnn.ToTensorOptions # how the family wants its picture
---@field suppressed? boolean # the model removes overlapping boxes itself

---@class glnn.FinderOptions: glnn.VisionOptions
---@field score? number # the least, from 0 to 1
---@field iou? number # a box goes if it overlaps a better one of its class by more than this
---@field limit? integer # the most to find; 100 by default
---@field head? string|glnn.Head # by default it is told by the shapes of the model's outputs

---@class glnn.Point
---@field x number
---@field y number
---@field z? number # depth at the scale of x; less is nearer
---@field score? number
---@field name? string

---@class glnn.Detection: glnn.Category
---@field box number[] # left, top, right and bottom, within the picture
---@field points? glnn.Point[]

---@class glnn.Finder: glnn.VisionTask
---@field decode fun(...: glnn.Tensor): glnn.Tensor, glnn.Tensor # not public
---@field thresholds { score: number, iou: number, limit: integer } # not public
---@field classes? integer # not public
---@field point_size? integer # not public
---@field name fun(class: integer): string # not public

finder.OPTIONS = { "score", "iou", "limit", "head" }

---A row holds a box, a class and then any points.
local CLASS_COLUMN = 5

---@param self glnn.Finder
---@param heads table<string, glnn.Head>
---@param given? string|glnn.Head
---@return glnn.Head
local function choose_head(self, heads, given)
  if type(given) == "table" then
    check.type(self.what .. ": a head's decode", given.decode, "function")
    return given
  end
  local names = given and { check.choice(self.what .. ": head", given, list.keys(heads)) } or list.keys(heads)
  for _, name in ipairs(names) do
    if heads[name].fits(self.blank_outputs, self.input.width, self.input.height) then return heads[name] end
  end
  return task.refuse(self, ("the outputs of %s, or a head of your own"):format(table.concat(names, ", ")))
end

---@param self glnn.Finder
---@param guesses glnn.Guesses
---@return glnn.Tensor scores
---@return glnn.Tensor rows
local function as_rows(self, guesses)
  local scores, classes = guesses.scores, guesses.classes
  if scores:dim() == 2 then
    self.classes = scores:size(2)
    classes = scores:argmax(2) - 1
    scores = scores:amax(2)
  end
  local columns = { guesses.boxes, (classes or glnn.zeros_like(scores)):float():unsqueeze(2) }
  if guesses.points then
    self.point_size = guesses.points:size(3)
    columns[3] = guesses.points:flatten(2, 3)
  end
  return scores, glnn.concat(columns, 2)
end

---Opens a model with whichever head fits it.
---@param class metatable
---@param what string
---@param model string|glnn.Model
---@param options glnn.FinderOptions
---@param kind { heads: table<string, glnn.Head>, score: number, iou: number }
---@return any
function finder.new(class, what, model, options, kind)
  local self = task.new(class, what, model, options) --[[@as glnn.Finder]]
  local head = choose_head(self, kind.heads, options.head)
  task.settle_input(self, head.input or {})
  self.thresholds = {
    score = check.type(what .. ": score", options.score or kind.score, "number"),
    iou = check.type(what .. ": iou", options.iou or head.suppressed and 1 or kind.iou, "number"),
    limit = check.whole(what .. ": limit", options.limit or 100, 1),
  }
  self.decode = task.compiled(
    self,
    function(...) return as_rows(self, head.decode({ ... }, self.input.width, self.input.height)) end
  )
  self.decode(list.unpack(self.blank_outputs))
  return self
end

---@param self glnn.Finder
---@param row number[]
---@param transform glnn.Transform
---@return glnn.Point[]
local function points_of(self, row, transform)
  local points = {}
  for column = CLASS_COLUMN + 1, #row, self.point_size do
    local x, y = transform:point(row[column], row[column + 1])
    points[#points + 1] = { x = x, y = y, score = self.point_size > 2 and row[column + 2] or nil }
  end
  return points
end

---Only the rows that score enough leave the device.
---@param self glnn.Finder
---@param outputs glnn.Tensor[]
---@return number[] scores
---@return number[][] rows
local function candidates(self, outputs)
  local all_scores, all_rows = self.decode(list.unpack(outputs))
  local scores, positions = {}, {}
  for position, score in ipairs(jobs.read(all_scores)) do
    if score >= self.thresholds.score then
      scores[#scores + 1] = score
      positions[#positions + 1] = position
    end
  end
  if #positions == 0 then return scores, {} end
  local indices = glnn.tensor(positions, { dtype = "int32", context = self.model.context })
  return scores, jobs.read(all_rows:index_select(1, indices))
end

---@param self glnn.Finder
---@param picture glnn.Tensor
---@return glnn.Detection[] detections # best first
---@return number[][] boxes # theirs, before they were cut to the picture
function finder.find(self, picture)
  local outputs, transform = task.infer(self, picture)
  local scores, rows = candidates(self, outputs)
  local boxes = list.map(rows, function(row) return { transform:box(row[1], row[2], row[3], row[4]) } end)
  local classes = list.map(rows, function(row) return math.floor(row[CLASS_COLUMN]) end)
  local kept = nms(boxes, scores, { iou = self.thresholds.iou, limit = self.thresholds.limit, classes = classes })
  local limits = { picture:size(2), picture:size(1), picture:size(2), picture:size(1) }
  local function within_picture(place, side) return math.max(0, math.min(place, limits[side])) end
  local detections = list.map(
    kept,
    function(index)
      return {
        class = classes[index],
        label = self.name(classes[index]),
        score = scores[index],
        box = list.map(boxes[index], within_picture),
        points = self.point_size and points_of(self, rows[index], transform),
      }
    end
  )
  return detections, list.pick(boxes, kept)
end

---Names the points of each detection, if it has as many as there are names.
---@param detections glnn.Detection[]
---@param names string[]
function finder.name_points(detections, names)
  for _, detection in ipairs(detections) do
    local points = detection.points or {}
    if #points == #names then
      for index, point in ipairs(points) do
        point.name = names[index]
        points[names[index]] = point
      end
    end
  end
end

return finder
