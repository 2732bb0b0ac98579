-- Vision models that come with their settings: a checkpoint of Hugging Face's or timm's, or an export in such a folder.
local configs = require "glnn.nn.config"
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local folder = require "glnn.files.folder"
local glnn = require "glnn"
local models = require "glnn.models"
local processor = require "glnn.vision.processor"
local sources = require "glnn.task.source"
local task = require "glnn.task"

local folders = {}

---What a task wants of a checkpoint.
---@class glnn.CheckpointUse
---@field families table<string, glnn.Family>
---@field method string # of their layers
---@field outputs string[] # transformers' names for its results
---@field needs_classifier? boolean

---@class glnn.VisionFolder
---@field config glnn.Config # empty if there is none
---@field processor? glnn.Processor
---@field head? string # how to read a detector's outputs
---@field opened? glnn.ModelFiles # of a checkpoint

---@param source glnn.TaskSource
---@param options table
---@return boolean
local function is_checkpoint(source, options)
  local path = assert(source.path)
  if not files.is_folder(path) then return (path:find "%.safetensors$" or path:find "%.gguf$") ~= nil end
  return not sources.takes_export(source, options.weights)
end

---Other files may lie beside settings that are not theirs. One of a folder's exports has them, unless told otherwise.
---@param source glnn.TaskSource
---@param options table
---@return string?
local function folder_of_export(source, options)
  if not source.path or files.is_folder(source.path) then return source.folder end
  local is_folders_own = select(2, files.split(source.path)):find "^model.*%.onnx$"
  if not is_folders_own or options.mean or options.std then return nil end
  if folder.find(source.folder, "config.json") then return source.folder end
  local parent = source.folder:match "^(.*[/\\])onnx[/\\]?$"
  return parent or source.folder:find "^onnx[/\\]?$" and "./" or source.folder
end

---Reads the settings that come with a model.
---@param what string
---@param source glnn.TaskSource
---@param options table
---@param use? glnn.CheckpointUse # nil for a task that reads no folder's settings
---@return glnn.VisionFolder
function folders.open(what, source, options, use)
  if not use then
    if source.path and folder.find(source.path, "preprocessor_config.json") then
      local message = "preprocessor_config.json in '%s' for a %s: give the model's file, and options for its picture"
      errors.unsupported(message, source.path, what)
    end
    return { config = configs.open {} }
  end
  local opened = source.path and is_checkpoint(source, options) and models.open(source.path, use.families) or nil
  local path = opened and source.folder or folder_of_export(source, options)
  if not path then return { config = configs.open {} } end
  local config = opened and opened.config or configs.optional(path, "config.json")
  local wanted = errors.loading(path, processor.read, path, config)
  local is_detr = config:get("model_type", "string") == "detr" or wanted and wanted.is_detr
  return { config = config, opened = opened, processor = wanted, head = is_detr and "detr" or nil }
end

---Makes a checkpoint's model, which is closed with the task.
---@param self glnn.VisionTask
---@param source glnn.TaskSource
---@param weights? string # the option
---@param use glnn.CheckpointUse
---@return glnn.Model
function folders.compile(self, source, weights, use)
  local options = task.model_options(self)
  if options.shapes or options.outputs or options.signature then
    errors.raise("%s: the options shapes, outputs and signature are for an export, not a checkpoint", self.what)
  end
  local quantize = models.quantization(self.what, weights)
  local layer = errors.loading(source.path, models.build, self.folder.opened, { quantize = quantize })
  if use.needs_classifier and not layer.classifier then
    errors.raise("%s: the checkpoint has no classes; glnn.vision.embedder gives its vectors", self.what)
  end
  options.outputs = use.outputs
  options.pure = true
  local pixels = { "pixel_values", { 1, layer.channels, self.input.height or -1, self.input.width or -1 } }
  return task.own(self, glnn.compile(function(x) return layer[use.method](layer, x) end, { pixels }, options))
end

return folders
