-- Tells a file's format by its first bytes.
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"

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

return identify
