-- Which pixels of a picture belong to what.
local check = require "glnn.base.check"
local glnn = require "glnn"
local jobs = require "glnn.base.jobs"
local labels = require "glnn.vision.labels"
local probabilities_of = require("glnn.vision.scores").probabilities
local task = require "glnn.task"
local ultralytics = require "glnn.vision.ultralytics"
local viewer = require "glnn.vision.viewer"

---@class glnn.Segmenter: glnn.VisionTask
---@field package classes integer
---@field package probabilities fun(scores: glnn.Tensor, axis: integer): glnn.Tensor
---@field package measure fun(output: glnn.Tensor, picture: glnn.Tensor): glnn.Tensor, glnn.Tensor
---@field package enlarge fun(chances: glnn.Tensor, picture: glnn.Tensor): glnn.Tensor
---@field package name fun(class: integer): string
local Segmenter = {}

---@class glnn.ClassMask
---@field class integer # from 0
---@field label string
---@field mask glnn.Tensor # the picture's height x width: how likely each pixel is to belong, from 0 to 1
---@field coverage number # the share of the picture where this class is the likeliest

---@class glnn.SegmenterOptions: glnn.VisionOptions
---@field labels? string|string[] # a file with a name on each line, or the names

---Gives a region for each class that the picture shows, in their order. A model with one class always gives one.
---@param source glnn.PictureSource
---@param ... nil # options are given when the task is opened
---@return glnn.ClassMask[]
function Segmenter:segment(source, ...) return task.run(self, source, ...) end

---The classes' axis is where the colours' was in the input, or is missing.
---@param self glnn.Segmenter
---@param output glnn.Tensor
---@return glnn.Tensor # height x width x channels
local function channels_last(self, output)
  if output:dim() == 3 then return output[1]:unsqueeze(3) end
  local input_shape = assert(self.model.inputs[1].shape)
  local is_planar = input_shape[#input_shape] ~= 1 and input_shape[#input_shape] ~= 3
  return is_planar and output[1]:permute(2, 3, 1) or output[1]
end

---The part of a map that shows the picture, and not a letterbox's bars.
---@param map glnn.Tensor
---@param picture glnn.Tensor
---@param transform glnn.Transform
---@return glnn.Tensor
local function without_bars(map, picture, transform)
  for axis, side in ipairs { { "y", "height" }, { "x", "width" } } do
    local scale, offset = transform["scale_" .. side[1]], transform["offset_" .. side[1]]
    local zoom = map:size(axis) / transform[side[2]]
    local from, to = -offset / scale * zoom, (picture:size(axis) - offset) / scale * zoom
    local first = math.min(math.floor(math.min(from, to) + 0.5) + 1, map:size(axis))
    map = map:slice(axis, first, math.max(math.floor(math.max(from, to) + 0.5), first))
  end
  return map
end

---@param self glnn.Segmenter
---@param output glnn.Tensor
---@param picture glnn.Tensor # only for its size
---@return glnn.Tensor chances # classes x height x width
---@return glnn.Tensor coverages
local function measure(self, output, picture)
  local map = without_bars(channels_last(self, output), picture, self.transform)
  local every_class = glnn.arange(self.classes)
  local chances = map.dtype == "float32" and self.probabilities(map, 3) or map:eq(every_class):float()
  local wins = self.classes == 1 and chances:gt(0.5) or (chances:argmax(3, true) - 1):eq(every_class)
  return chances:permute(3, 1, 2), wins:float():mean { 1, 2 }
end

---@param self glnn.Segmenter
---@param chances glnn.Tensor # of one class
---@param picture glnn.Tensor # only for its size
---@return glnn.Tensor
local function enlarge(self, chances, picture)
  local options = { width = picture:size(2), height = picture:size(1), channels = "gray", flip = self.input.flip }
  return glnn.image.to_tensor(chances, options):reshape(options.height, options.width)
end

---@param self glnn.Segmenter
---@param picture glnn.Tensor
---@return glnn.ClassMask[]
local function interpret(self, picture)
  local chances, coverages = self.measure(viewer.infer(self, picture)[1], picture)
  local regions = {}
  for position, coverage in ipairs(jobs.read(coverages)) do
    if coverage > 0 or self.classes == 1 then
      local mask = self.enlarge(chances[position], picture)
      regions[#regions + 1] =
        { class = position - 1, label = self.name(position - 1), mask = mask, coverage = coverage }
    end
  end
  return regions
end

---A model that gives each pixel's class as a number does not show how many it has.
local MOST_NUMBERED_CLASSES = 256

---@param self glnn.Segmenter
---@param source glnn.TaskSource
---@param options glnn.SegmenterOptions
local function open(self, source, options)
  check.choice("segmenter: fit", options.fit or "stretch", { "stretch", "letterbox" })
  viewer.open(self, source, options)
  viewer.expect_task(self, { "semantic" })
  local output = self.blank_outputs[1]
  if output:dim() ~= 3 and output:dim() ~= 4 then viewer.refuse(self, "a map of the picture") end
  local map = channels_last(self, output)
  local distortion = map:size(2) / map:size(1) * self.input.height / self.input.width
  if map:size(1) == 1 or math.abs(distortion - 1) > 0.2 then viewer.refuse(self, "a map of the picture") end
  viewer.settle_input(self, self.facts.task and ultralytics.INPUT or {})
  self.probabilities = probabilities_of(self)
  local classes = output.dtype == "float32" and map:size(3) or nil
  self.classes = classes or MOST_NUMBERED_CLASSES
  self.name = labels.namer(self, options.labels, classes)
  self.measure = viewer.compiled(self, function(...) return measure(self, ...) end)
  self.enlarge = viewer.compiled(self, function(...) return enlarge(self, ...) end)
end

local class = viewer.class(Segmenter, {
  name = "glnn.Segmenter",
  what = "segmenter",
  options = { "labels" },
  open = open,
  interpret = interpret,
})

---Opens a model that gives, for each pixel, one probability or logit, one for each class, or the number of a class.
---@param model string|glnn.Model
---@param options? glnn.SegmenterOptions
---@return glnn.Segmenter
local function segmenter(model, options) return task.open(class, model, options) end

return segmenter
