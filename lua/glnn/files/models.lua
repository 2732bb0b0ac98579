-- The public ways to a model's file, by its path or by its name on the hub.
local check = require "glnn.base.check"
local describe = require "glnn.inspect.description"
local folder = require "glnn.files.folder"
local hub = require "glnn.hub"
local list = require "glnn.base.list"
local load = require "glnn.model.load"
local model = require "glnn.model.model"

local models = {}

---@param given string
---@return string
local function file_of(given)
  local path = hub.locate(given, { graph = true })
  return hub.is_name(given) and folder.find(path, list.unpack(folder.MODEL_FILES)) or path
end

---Loads a .onnx, .tflite or .glnn file, told apart by content.
---@param path string # or a name on the hub
---@param options? glnn.ModelOptions
---@return glnn.Model
function models.load(path, options)
  model.options("load", options, load.OPTIONS) -- ahead of a download
  return load.file(file_of(path), options)
end

---Starts to load a file, as a job whose result is the model. It raises what glnn.load would, at a step.
---@param path string # or a name on the hub
---@param options? glnn.ModelOptions
---@return glnn.Job
function models.load_async(path, options)
  check.type("load_async: the path", path, "string")
  return load.job(models.load, path, model.options("load_async", options, load.OPTIONS))
end

---Describes a .onnx, .tflite or .glnn file. It needs no GL driver, compiles nothing, and lists what is unsupported.
---@param path string # or a name on the hub
---@return glnn.Description
function models.describe(path) return describe(file_of(path)) end

return models
