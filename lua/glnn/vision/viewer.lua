-- What the vision tasks share: a model, and the way from a picture to its input.
local errors = require "glnn.base.errors"
local folders = require "glnn.vision.folders"
local glnn = require "glnn"
local inputs = require "glnn.vision.inputs"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local resizing = require "glnn.vision.resizing"
local shapes = require "glnn.base.shapes"
local sources = require "glnn.vision.sources"
local task = require "glnn.task"
local ultralytics = require "glnn.vision.ultralytics"

local viewer = {}

---How a model wants its picture. Each is read from the file, or known for the model's family, where it can be.
---@class glnn.VisionOptions: glnn.ModelOptions
---@field weights? "stored"|"q8"|"q4" # its matrices: as the file has them, by default, or quantized to 8 or 4 bits
---@field mean? number|number[] # the model is given (colour - mean) / std, for colours from 0 to 1
---@field std? number|number[]
---@field channels? glnn.Channels
---@field fit? "stretch"|"crop"|"letterbox"
---@field fill? number|number[] # of a letterbox's bars
---@field width? integer # of the model's input, if that is open
---@field height? integer
---@field layout? glnn.Layout
---@field flip? "vertical"|"horizontal"|"both"|boolean # for a source that is upside down or mirrored

local PICTURE_OPTIONS = { "mean", "std", "channels", "fit", "fill", "width", "height", "layout", "flip" }

---A task whose main method takes a picture. A texture is read at the call, so it may be drawn over during a job.
---@class glnn.VisionTask: glnn.Task
---@field model glnn.Model
---@field what string # not public
---@field input glnn.ToTensorOptions # not public
---@field folder glnn.VisionFolder # not public
---@field resizing? glnn.Resizing # the folder's, unless options replace it; not public
---@field facts glnn.UltralyticsFacts # not public
---@field sample_outputs? glnn.Tensor[] # of its first sample, which serve for the others; not public
---@field blank_outputs glnn.Tensor[] # what the model gives for zeros; not public
---@field prepare fun(picture: glnn.Tensor): glnn.Tensor # not public
---@field transform glnn.Transform # of the latest picture; not public

---@class glnn.VisionKind
---@field name string
---@field what string
---@field options string[] # its own
---@field open fun(self: any, source: glnn.TaskSource, options: any)
---@field interpret? fun(self: any, picture: glnn.Tensor): table

---Makes a table of methods the class of a vision task.
---@param methods table
---@param kind glnn.VisionKind
---@return table
function viewer.class(methods, kind)
  return task.class(methods, {
    name = kind.name,
    what = kind.what,
    options = list.join(kind.options, PICTURE_OPTIONS),
    open = function(self, ...)
      self.what = kind.what
      kind.open(self, ...)
    end,
    prepare = function(self, source, options)
      if type(options) == "table" then
        errors.raise("%s: give options when it is opened, not with a picture", kind.what)
      end
      local picture = sources.picture(kind.what, source, self.model.context)
      -- The caller may write its next frame there while the job waits.
      return kind.interpret, self, rawequal(picture, source) and picture:clone() or picture
    end,
    samples = kind.interpret and function(self)
      local function show(picture) kind.interpret(self, picture) end
      return sources.samples(self.model.context, self.input.width, self.input.height, show)
    end,
    describe = function(self)
      if self.resizing and not resizing.fixed_size(self.resizing) then return "any size" end
      return ("%dx%d"):format(self.input.width, self.input.height)
    end,
  })
end

local function is_tensor(value) return type(value) ~= "number" end

---@param values (glnn.Tensor|integer)[]
---@return string
local function describe_all(values)
  local function describe(x) return is_tensor(x) and shapes.format(x.shape) .. " " .. x.dtype or ("%d"):format(x) end
  return table.concat(list.map(values, describe), ", ")
end

---A function of any whole numbers and then tensors. It is compiled for the numbers, shapes and dtypes that it last got.
---@param self glnn.VisionTask
---@param body fun(...: any): glnn.Tensor, ...
---@return fun(...: any): glnn.Tensor, ...
function viewer.compiled(self, body)
  local model, compiled_for = nil, nil
  return function(...)
    local wanted, tensors = describe_all { ... }, list.filter({ ... }, is_tensor)
    if wanted ~= compiled_for then
      local numbers = list.slice({ ... }, 1, select("#", ...) - #tensors)
      local function of_tensors(...) return body(list.unpack(list.join(numbers, { ... }))) end
      local fresh = task.own(self, glnn.compile(of_tensors, tensors, { context = self.model.context }))
      if model then task.release(self, model) end
      model = fresh
      compiled_for = wanted
    end
    return assert(model)(list.unpack(tensors))
  end
end

---Runs the model, and gives its outputs as floats.
---@param self glnn.VisionTask
---@param input glnn.Tensor
---@return glnn.Tensor[]
local function real_outputs(self, input)
  return list.map({ self.model(inputs.all(self, input)) }, function(output, index)
    local quantization = self.model.outputs[index].quantization
    if quantization then return glnn.dequantize(output, quantization) end
    return output.dtype:find "float" and output.dtype ~= "float32" and output:float() or output
  end)
end

---Opens a task's model, and runs it once, since only a run tells the shapes of every model's outputs.
---@param self glnn.VisionTask
---@param source glnn.TaskSource
---@param options glnn.VisionOptions
---@param use? glnn.CheckpointUse
function viewer.open(self, source, options, use)
  self.folder = folders.open(self.what, source, options, use)
  self.input = {}
  for _, name in ipairs(PICTURE_OPTIONS) do
    self.input[name] = options[name]
  end
  if self.folder.processor then inputs.follow(self, self.folder.processor) end
  self.model = self.folder.opened and jobs.part(0, 0.8, folders.compile, self, source, options.weights, use)
    or jobs.part(0, 0.8, task.model, self, source)
  for _, port in ipairs(self.model.outputs) do
    if port.unapplied then errors.unsupported("%s in the metadata of the output '%s'", port.unapplied, port.name) end
  end
  self.facts = ultralytics.facts(self.model)
  self.blank_outputs = jobs.part(0.8, 0.9, real_outputs, self, inputs.blank(self))
  self.prepare = viewer.compiled(self, function(picture)
    local input, transform = inputs.of_picture(self, picture)
    self.transform = transform
    return input
  end)
end

---Refuses a model whose outputs the task cannot read.
---@param self glnn.VisionTask
---@param expected string
---@return any # never
function viewer.refuse(self, expected)
  return errors.raise("%s: expected %s, but the model gives %s", self.what, expected, describe_all(self.blank_outputs))
end

---Refuses a model whose metadata says that it is for another task.
---@param self glnn.VisionTask
---@param tasks string[] # as Ultralytics names them
function viewer.expect_task(self, tasks)
  local stated = self.facts.task
  if not stated or list.find(tasks, stated) then return end
  errors.raise("%s: the model's metadata says that its task is '%s'", self.what, stated:sub(1, 40))
end

---The score below which the model's own metadata drops a result.
---@param self glnn.VisionTask
---@return number?
function viewer.least_score(self)
  local stating = list.filter(self.model.outputs, function(port) return port.least_score end)[1]
  return stating and stating.least_score
end

---Fills in the options for the picture that neither the user nor the file gave, and asks for what is still missing.
---@param self glnn.VisionTask
---@param usual glnn.ToTensorOptions # for the task, or for the model's family
function viewer.settle_input(self, usual)
  local input, port = self.input, self.model.inputs[1]
  for _, name in ipairs { "channels", "fit", "fill" } do
    input[name] = input[name] or usual[name]
  end
  local takes_bytes = port.dtype == "uint8" or not port.dtype:find "float" and not (port.quantization and usual.std)
  if takes_bytes or input.mean or input.std or port.std then return end
  if not usual.std then
    errors.raise(
      "%s: the file does not say how its colours are normalised: give the options mean and std, for colours from 0 "
        .. "to 1 (often 0 and 1, or 0.5 and 0.5, or { 0.485, 0.456, 0.406 } and { 0.229, 0.224, 0.225 })",
      self.what
    )
  end
  input.mean = usual.mean
  input.std = usual.std
end

---Shows the model a picture.
---@param self glnn.VisionTask
---@param picture glnn.Tensor
---@return glnn.Tensor[] outputs # dequantized
---@return glnn.Transform transform # from the model's input back to the picture
function viewer.infer(self, picture)
  local input = self.prepare(picture)
  local outputs = jobs.is_rehearsing() and self.sample_outputs or real_outputs(self, input)
  self.sample_outputs = jobs.is_rehearsing() and outputs or nil
  input:close()
  return outputs, self.transform
end

return viewer
