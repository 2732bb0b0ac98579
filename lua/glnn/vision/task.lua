-- What the vision tasks share: a model, and the way from a picture to its input.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local glnn = require "glnn"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local shapes = require "glnn.base.shapes"
local sources = require "glnn.vision.sources"

local task = {}

---How a model wants its picture. Each is read from the file, or known for the model's family, where it can be.
---@class glnn.VisionOptions
---@field mean? number|number[] # the model is given (colour - mean) / std, for colours from 0 to 1
---@field std? number|number[]
---@field channels? glnn.Channels
---@field fit? "stretch"|"crop"|"letterbox"
---@field fill? number|number[] # of a letterbox's bars
---@field width? integer # of the model's input, if that is open
---@field height? integer
---@field layout? glnn.Layout
---@field flip? "vertical"|"horizontal"|"both"|boolean # for a source that is upside down or mirrored
---@field load? glnn.ModelOptions # for a model that is given by its path

local PICTURE_OPTIONS = { "mean", "std", "channels", "fit", "fill", "width", "height", "layout", "flip" }

---A task does one thing at a time: using it cancels any job that still is. Calling it is calling its main method.
---@class glnn.VisionTask
---@field model glnn.Model
---@field what string # not public
---@field input glnn.ToTensorOptions # not public
---@field blank_outputs glnn.Tensor[] # what the model gives for zeros; not public
---@field owned { close: fun(self: any) }[] # not public
---@field prepare fun(picture: glnn.Tensor): glnn.Tensor # not public
---@field transform glnn.Transform # of the latest picture; not public
---@field interpret fun(self: any, picture: glnn.Tensor): table # not public
---@field closed? boolean # not public
local Task = {}

---Begins the task on a picture, as a job whose result is the task's. A texture is read now.
---@param source glnn.PictureSource
---@return glnn.Job
function Task:start(source) return jobs.new(task.run, self, sources.picture(self.what, source, self.model.context)) end

---Releases the task's device memory now, and its model's unless that was given as a model.
function Task:close()
  self.closed = true
  for _, part in ipairs(self.owned) do
    part:close()
  end
end

---@param self glnn.VisionTask
---@param source glnn.PictureSource
---@return any
function task.run(self, source)
  if type(self) ~= "table" or not self.interpret then errors.raise("call a task's methods with a colon") end
  if self.closed then errors.raise("%s: the task is closed", self.what) end
  return jobs.exclusively(self, self.interpret, sources.picture(self.what, source, self.model.context))
end

---Makes a table of methods the class of a task.
---@param name string
---@param methods table
---@return metatable
function task.class(name, methods)
  local function describe(self) return ("%s (%dx%d)"):format(name, self.input.width, self.input.height) end
  setmetatable(methods, { __index = Task })
  return { __name = name, __index = methods, __call = task.run, __close = Task.close, __tostring = describe }
end

---@param what string
---@param options? table
---@param own string[] # the task's own options
---@return table
function task.options(what, options, own)
  return check.options(what, options, list.join(own, PICTURE_OPTIONS, { "load" }))
end

---@param tensors glnn.Tensor[]
---@return string
local function describe_all(tensors)
  return table.concat(list.map(tensors, function(x) return shapes.format(x.shape) .. " " .. x.dtype end), ", ")
end

---A function of tensors, which is compiled for the shapes and dtypes that it was last given.
---@param self glnn.VisionTask
---@param body fun(...: glnn.Tensor): glnn.Tensor, ...
---@return fun(...: glnn.Tensor): glnn.Tensor, ...
function task.compiled(self, body)
  local slot, compiled_for = nil, nil
  return function(...)
    local wanted = describe_all { ... }
    if wanted ~= compiled_for then
      compiled_for = nil -- until compiling ends, since a job may be cancelled in it
      if slot then self.owned[slot]:close() end
      local model = glnn.compile(body, { ... }, { context = self.model.context })
      slot = slot or #self.owned + 1
      self.owned[slot] = model
      compiled_for = wanted
    end
    return self.owned[slot](...)
  end
end

---Sets the size of the model's input, and gives a black input of that size.
---@param self glnn.VisionTask
---@return glnn.Tensor
local function blank_input(self)
  local ports, input = self.model.inputs, self.input
  local shape = #ports == 1 and ports[1].shape or {}
  if #shape < 3 or #shape > 4 then
    local given = list.map(ports, function(port) return port.shape and shapes.format(port.shape) or "?" end)
    errors.raise("%s: the model must take one picture, but it takes %s", self.what, table.concat(given, ", "))
  end
  local height, width = (self.model.metadata.imgsz or ""):match "^%[(%d+), (%d+)%]$"
  input.like = ports[1]
  input.width = input.width or tonumber(width)
  input.height = input.height or tonumber(height)
  if list.find(list.slice(shape, #shape - 2), -1) and not (input.width and input.height) then
    errors.raise("%s: the model's input %s is open: give the options width and height", self.what, shapes.format(shape))
  end
  local pixel = glnn.zeros({ 1, 1, 3 }, { dtype = "uint8", context = self.model.context })
  local blank, transform = glnn.image.to_tensor(pixel, input)
  input.width = transform.width
  input.height = transform.height
  return blank
end

---Runs the model, and gives its outputs as floats.
---@param self glnn.VisionTask
---@param input glnn.Tensor
---@return glnn.Tensor[]
local function real_outputs(self, input)
  return list.map({ self.model(input) }, function(output, index)
    local quantization = self.model.outputs[index].quantization
    if quantization then return glnn.dequantize(output, quantization) end
    return output.dtype:find "float" and output.dtype ~= "float32" and output:float() or output
  end)
end

---Opens a task's model, and runs it once, since only a run tells the shapes of every model's outputs.
---@param class metatable
---@param what string
---@param given string|glnn.Model
---@param options glnn.VisionOptions
---@return any
function task.new(class, what, given, options)
  local self = setmetatable({ what = what, owned = {}, input = {}, model = given }, class)
  if type(given) == "string" then
    self.model = jobs.part(0, 0.8, glnn.load, given, options.load)
    self.owned[1] = self.model
  elseif check.type_name(given) ~= "glnn.Model" then
    errors.raise("%s: expected a model or its path, got %s", what, check.describe(given))
  end
  for _, name in ipairs(PICTURE_OPTIONS) do
    self.input[name] = options[name]
  end
  self.blank_outputs = jobs.part(0.8, 0.9, real_outputs, self, blank_input(self))
  self.prepare = task.compiled(self, function(picture)
    local input, transform = glnn.image.to_tensor(picture, self.input)
    self.transform = transform
    return input
  end)
  return self
end

---Refuses a model whose outputs the task cannot read.
---@param self glnn.VisionTask
---@param expected string
---@return any # never
function task.refuse(self, expected)
  return errors.raise("%s: expected %s, but the model gives %s", self.what, expected, describe_all(self.blank_outputs))
end

---Fills in the options for the picture that neither the user nor the file gave, and asks for what is still missing.
---@param self glnn.VisionTask
---@param usual glnn.ToTensorOptions # for the task, or for the model's family
function task.settle_input(self, usual)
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
function task.infer(self, picture)
  local input = self.prepare(picture)
  local outputs = real_outputs(self, input)
  input:close()
  return outputs, self.transform
end

---Scores along an axis as probabilities: they are taken for logits if any is outside 0 to 1.
---@param scores glnn.Tensor
---@param axis integer
---@return glnn.Tensor
function task.probabilities(scores, axis)
  local are_logits = (scores - 0.5):abs():amax():gt(0.501)
  return glnn.where(are_logits, scores:size(axis) == 1 and scores:sigmoid() or scores:softmax(axis), scores)
end

return task
