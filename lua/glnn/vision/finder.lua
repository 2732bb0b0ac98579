-- From a detector's guesses to what it has found. Objects, faces and poses differ only in their heads.
local check = require "glnn.base.check"
local cropping = require "glnn.vision.cropping"
local errors = require "glnn.base.errors"
local glnn = require "glnn"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local suppression = require "glnn.vision.suppression"
local ultralytics_head = require "glnn.vision.heads.ultralytics"
local viewer = require "glnn.vision.viewer"

local finder = {}

---A model's guesses, in the pixels of its input.
---@class glnn.Guesses
---@field boxes glnn.Tensor # n x (left, top, right, bottom)
---@field scores glnn.Tensor # n x classes; or n, with `classes` or for one class
---@field classes? glnn.Tensor # n, from 0
---@field points? glnn.Tensor # n x points x (x, y), or (x, y, score)
---@field angles? glnn.Tensor # n: the radians by which each box is turned about its centre, clockwise on the screen

---How to read a family of models. Its `decode` is compiled.
---@class glnn.Head
---@field decode fun(outputs: glnn.Tensor[], width: integer, height: integer, ports: glnn.Port[]): glnn.Guesses
---@field fits? fun(outputs: glnn.Tensor[], width: integer, height: integer, ports?: glnn.Port[]): any # is it one?
---@field input? glnn.ToTensorOptions # how the family wants its picture
---@field score? number # the least that is usually reported
---@field suppressed? boolean # the model removes overlapping boxes itself
---@field weighted? boolean # overlapping guesses are averaged, as MediaPipe does

---@class glnn.FinderOptions: glnn.VisionOptions
---@field score? number # the least, from 0 to 1
---@field iou? number # a box goes if it overlaps a better one of its class by more than this
---@field limit? integer # the most to find; 100 by default
---@field head? string|glnn.Head # by default it is told by the model's metadata, or else by its outputs

---@class glnn.Point
---@field x number
---@field y number
---@field z? number # depth at the scale of x; less is nearer
---@field score? number
---@field name? string

---@class glnn.Detection: glnn.Category
---@field box number[] # left, top, right and bottom, within the picture
---@field points? glnn.Point[]
---@field corners? glnn.Point[] # of an oriented box; `box` is then the upright one around it
---@field angle? number # of an oriented box, in radians, clockwise on the screen

---@class glnn.Finder: glnn.VisionTask
---@field decode fun(width: integer, height: integer, ...: glnn.Tensor): glnn.Tensor, glnn.Tensor # not public
---@field thresholds { score: number, iou: number, limit: integer } # not public
---@field classes? integer # not public
---@field point_size? integer # not public
---@field suppress glnn.Suppression # not public
---@field name fun(class: integer): string # not public

finder.OPTIONS = { "score", "iou", "limit", "head" }

---@class glnn.FinderKind
---@field heads table<string, glnn.Head>
---@field named_heads? table<string, glnn.Head> # those that outputs alone do not tell
---@field checkpoint? glnn.CheckpointUse
---@field tasks string[] # Ultralytics' names for those that it can read
---@field score number
---@field iou number

---A row holds a box, a class, an angle and then any points.
local CLASS_COLUMN, ANGLE_COLUMN = 5, 6

local atan2 = rawget(math, "atan2") or math.atan

---The direction from one point to another, clockwise on the screen.
---@param from glnn.Point
---@param to glnn.Point
---@return number radians
function finder.angle(from, to) return atan2(to.y - from.y, to.x - from.x) end

---@param self glnn.Finder
---@param kind glnn.FinderKind
---@param given? string|glnn.Head
---@return glnn.Head
local function choose_head(self, kind, given)
  if type(given) == "table" then
    check.type(self.what .. ": a head's decode", given.decode, "function")
    return given
  end
  if self.facts.task and not given then
    viewer.expect_task(self, kind.tasks)
    local expected = ("the outputs of %d classes, as its metadata says"):format(#self.facts.names)
    return ultralytics_head(self.facts, self.blank_outputs) or viewer.refuse(self, expected)
  end
  local heads = list.copy(kind.heads)
  for name, head in pairs(given and kind.named_heads or {}) do
    heads[name] = head
  end
  local names = given and { check.choice(self.what .. ": head", given, list.keys(heads)) } or list.keys(heads)
  local function fits(name)
    return heads[name].fits(self.blank_outputs, self.input.width, self.input.height, self.model.outputs)
  end
  local fitting = list.filter(names, fits)
  if #fitting > 1 then
    errors.raise("%s: the outputs could be those of %s; give the option head", self.what, table.concat(fitting, " or "))
  end
  local expected = ("the outputs of %s, or a head of your own"):format(table.concat(names, ", "))
  return heads[fitting[1]] or viewer.refuse(self, expected)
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
  local function column(numbers) return (numbers or glnn.zeros_like(scores)):float():unsqueeze(2) end
  local columns = { guesses.boxes, column(classes), column(guesses.angles) }
  if guesses.angles then self.suppress = suppression.turned end
  if guesses.points then
    self.point_size = guesses.points:size(3)
    columns[#columns + 1] = guesses.points:flatten(2, 3)
  end
  return scores, glnn.concat(columns, 2)
end

---Opens a model with whichever head fits it.
---@param self glnn.Finder
---@param source glnn.TaskSource
---@param options glnn.FinderOptions
---@param kind glnn.FinderKind
function finder.open(self, source, options, kind)
  viewer.open(self, source, options, kind.checkpoint)
  local head = choose_head(self, kind, options.head or self.folder.head)
  self.suppress = head.weighted and suppression.weighted or suppression.plain
  viewer.settle_input(self, head.input or {})
  local score = options.score or viewer.least_score(self) or head.score or kind.score
  self.thresholds = {
    score = check.type(self.what .. ": score", score, "number"),
    iou = check.type(self.what .. ": iou", options.iou or head.suppressed and 1 or kind.iou, "number"),
    limit = check.whole(self.what .. ": limit", options.limit or 100, 1),
  }
  local function decode(width, height, ...)
    return as_rows(self, head.decode({ ... }, width, height, self.model.outputs))
  end
  self.decode = viewer.compiled(self, decode)
  self.decode(self.input.width, self.input.height, list.unpack(self.blank_outputs))
end

---Only the rows that score enough leave the device.
---@param self glnn.Finder
---@param outputs glnn.Tensor[]
---@param transform glnn.Transform
---@return glnn.Candidate[] # best first
local function candidates(self, outputs, transform)
  local all_scores, all_rows = self.decode(transform.width, transform.height, list.unpack(outputs))
  local scores = jobs.read(all_scores)
  local positions = list.filter(list.range(1, #scores), function(at) return scores[at] >= self.thresholds.score end)
  if jobs.is_rehearsing() then positions = { 1 } end -- a blank picture has none
  if #positions == 0 then return {} end
  table.sort(positions, function(a, b) return scores[a] > scores[b] or scores[a] == scores[b] and a < b end)
  local indices = glnn.tensor(positions, { dtype = "int32", context = self.model.context })
  return list.map(
    jobs.read(all_rows:index_select(1, indices)),
    function(row, index)
      return {
        score = scores[positions[index]],
        class = math.floor(row[CLASS_COLUMN]),
        box = list.slice(row, 1, CLASS_COLUMN - 1),
        angle = row[ANGLE_COLUMN],
        points = list.slice(row, ANGLE_COLUMN + 1),
      }
    end
  )
end

---@param numbers number[]
---@param size integer # of each point: x, y and perhaps a score
---@param transform glnn.Transform
---@return glnn.Point[]
local function points_of(numbers, size, transform)
  local points = {}
  for first = 1, #numbers, size do
    local x, y = transform:point(numbers[first], numbers[first + 1])
    points[#points + 1] = { x = x, y = y, score = size > 2 and numbers[first + 2] or nil }
  end
  return points
end

---@param candidate glnn.Candidate
---@param transform glnn.Transform
---@return glnn.Point[] # clockwise from the top left, before it was turned
local function corners_of(candidate, transform)
  local turned, numbers = cropping.transform(candidate.box, candidate.angle, 1, 1), {}
  for _, corner in ipairs { { 0, 0 }, { 1, 0 }, { 1, 1 }, { 0, 1 } } do
    list.append(numbers, { turned:point(corner[1], corner[2]) })
  end
  return points_of(numbers, 2, transform)
end

---@param points glnn.Point[]
---@return number[]
local function box_around(points)
  local xs, ys =
    list.map(points, function(point) return point.x end), list.map(points, function(point) return point.y end)
  return { math.min(list.unpack(xs)), math.min(list.unpack(ys)), math.max(list.unpack(xs)), math.max(list.unpack(ys)) }
end

---@param self glnn.Finder
---@param picture glnn.Tensor
---@return glnn.Detection[] detections # best first
---@return number[][] boxes # theirs, before they were cut to the picture
function finder.find(self, picture)
  local outputs, transform = viewer.infer(self, picture)
  local limits = { picture:size(2), picture:size(1), picture:size(2), picture:size(1) }
  local function within_picture(place, side) return math.max(0, math.min(place, limits[side])) end
  local detections, boxes = {}, {}
  local guesses = candidates(self, outputs, transform)
  for index, kept in ipairs(self.suppress(guesses, self.thresholds.iou, self.thresholds.limit)) do
    local corners = self.suppress == suppression.turned and corners_of(kept, transform) or nil
    boxes[index] = corners and box_around(corners) or { transform:box(list.unpack(kept.box)) }
    detections[index] = {
      class = kept.class,
      label = self.name(kept.class),
      score = kept.score,
      box = list.map(boxes[index], within_picture),
      points = self.point_size and points_of(kept.points, self.point_size, transform),
      corners = corners,
      angle = corners and finder.angle(corners[1], corners[2]),
    }
  end
  return detections, boxes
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
