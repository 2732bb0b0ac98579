-- What the vision tasks share: a model, and the way from a picture to its input.
local errors = require "glnn.base.errors"
local folder = require "glnn.files.folder"
local glnn = require "glnn"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local shapes = require "glnn.base.shapes"
local sources = require "glnn.vision.sources"
local task = require "glnn.task"
local ultralytics = require "glnn.vision.ultralytics"

local viewer = {}

---How a model wants its picture. Each is read from the file, or known for the model's family, where it can be.
---@class glnn.VisionOptions: glnn.ModelOptions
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
---@field facts glnn.UltralyticsFacts # not public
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
    describe = function(self) return ("%dx%d"):format(self.input.width, self.input.height) end,
  })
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
function viewer.compiled(self, body)
  local model, compiled_for = nil, nil
  return function(...)
    local wanted = describe_all { ... }
    if wanted ~= compiled_for then
      local fresh = task.own(self, glnn.compile(body, { ... }, { context = self.model.context }))
      if model then task.release(self, model) end
      model = fresh
      compiled_for = wanted
    end
    return model(...)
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
  input.like = ports[1]
  input.width = input.width or self.facts.width
  input.height = input.height or self.facts.height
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
---@param self glnn.VisionTask
---@param source glnn.TaskSource
---@param options glnn.VisionOptions
function viewer.open(self, source, options)
  if source.path and folder.find(source.path, "preprocessor_config.json") then
    errors.unsupported(
      "preprocessor_config.json in '%s': give the model's file, and options for its picture",
      source.path
    )
  end
  self.model = jobs.part(0, 0.8, task.model, self, source)
  for _, port in ipairs(self.model.outputs) do
    if port.unapplied then errors.unsupported("%s in the metadata of the output '%s'", port.unapplied, port.name) end
  end
  self.facts = ultralytics.facts(self.model)
  self.input = {}
  for _, name in ipairs(PICTURE_OPTIONS) do
    self.input[name] = options[name]
  end
  self.blank_outputs = jobs.part(0.8, 0.9, real_outputs, self, blank_input(self))
  self.prepare = viewer.compiled(self, function(picture)
    local input, transform = glnn.image.to_tensor(picture, self.input)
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
  local outputs = real_outputs(self, input)
  input:close()
  return outputs, self.transform
end

---Operators that only move a result, or change its type.
-- stylua: ignore
local MOVES = {
  "Cast", "DEQUANTIZE", "DequantizeLinear", "Flatten", "Identity", "QUANTIZE", "QuantizeLinear",
  "RESHAPE", "Reshape", "SIGNATURE", "SQUEEZE", "Squeeze", "TRANSPOSE", "Transpose",
}

---Operators that give logits.
-- stylua: ignore
local PRODUCTS = {
  "CONV_2D", "Conv", "ConvTranspose", "FULLY_CONNECTED", "Gemm", "MatMul", "TRANSPOSE_CONV",
}

---@param model glnn.Model
---@return boolean
local function ends_in_product(model)
  local layers = model:layers()
  local function is_among(names) return layers[1] and list.find(names, layers[#layers].operator) end
  while is_among(MOVES) do
    layers[#layers] = nil
  end
  return is_among(PRODUCTS) ~= nil
end

---Gives a function that makes probabilities of a model's scores along an axis. They are logits if its last layer is a
---product, or if any is outside 0 to 1.
---@param self glnn.VisionTask
---@return fun(scores: glnn.Tensor, axis: integer): glnn.Tensor
function viewer.probabilities(self)
  local are_surely_logits = #self.blank_outputs == 1 and ends_in_product(self.model)
  return function(scores, axis)
    local normalised = scores:size(axis) == 1 and scores:sigmoid() or scores:softmax(axis)
    if are_surely_logits then return normalised end
    return glnn.where((scores - 0.5):abs():amax():gt(0.501), normalised, scores)
  end
end

return viewer
