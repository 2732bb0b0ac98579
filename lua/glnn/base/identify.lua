-- Tells a file's format by its first bytes.
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local list = require "glnn.base.list"

local identify = {}

---Enough for every signature, and for the spaces before a web page.
local HEAD_SIZE = 256

local SAVED_SIGNATURE = "\137GLNN"

---A .glnn file, even one that is cut short, is known without glnn.formats, which a game need not ship.
---@param bytes string
---@return string # such as "glnn", "onnx", "gguf", "png", "empty" or "unknown"
function identify.bytes(bytes)
  if #bytes > 0 and bytes:sub(1, #SAVED_SIGNATURE) == SAVED_SIGNATURE:sub(1, #bytes) then return "glnn" end
  local found, formats = pcall(require, "glnn.formats")
  if not found then
    errors.raise("not a .glnn model, and the other formats need the module glnn.formats: %s", formats:match "[^\n]*")
  end
  return formats.identify(bytes)
end

---@param path string
---@return string
function identify.file(path) return identify.bytes(files.read(path, 0, math.min(files.size(path) or 0, HEAD_SIZE))) end

---The same for what must be a model.
---@param bytes string
---@return "glnn"|"onnx"|"tflite"
function identify.model(bytes)
  local format = identify.bytes(bytes)
  if format == "glnn" or format == "onnx" or format == "tflite" then return format end
  if format == "empty" then errors.raise "the file is empty" end
  local hint = format == "unknown" and "" or ": it looks like " .. format
  return errors.raise("not an ONNX, TFLite or .glnn model%s", hint)
end

local MODEL_FORMATS = { "glnn", "onnx", "tflite", "gguf", "safetensors", "zip", "hdf5" }

---For files that have no signature, and for hosts that have left out glnn.formats.
local MODEL_EXTENSIONS = { "onnx", "onnx_data", "data", "tflite", "gguf", "pt", "pth" }

---@param path string
---@return string?
local function model_format(path)
  local is_known, format = pcall(identify.file, path)
  if is_known and format ~= "unknown" then return list.find(MODEL_FORMATS, format) and format or nil end
  local extension = path:lower():match "%.([%w_]+)$"
  return list.find(MODEL_EXTENSIONS, extension) and extension or nil
end

---Refuses to replace a model's file with one of another format, from which it could not be made again.
---@param what string
---@param path string
---@param format string
function identify.check_replaceable(what, path, format)
  local old = (files.size(path) or 0) > 0 and model_format(path)
  if old and old ~= format then
    local message = "%s: '%s' holds a model in another format (%s), which would be lost; use a name that ends in .%s"
    errors.raise(message, what, path, old, format)
  end
end

return identify
