-- The files of a model's folder.
local files = require "glnn.base.files"

local folder = {}

---Where a folder usually has the file that glnn.load reads, best first.
folder.MODEL_FILES = { "model.glnn", "model.onnx", "onnx/model.onnx", "model.tflite" }

---And where it has its checkpoint.
folder.CHECKPOINTS = { "model.safetensors", "model.safetensors.index.json" }

---The path of the first of the named files that the folder has.
---@param path string
---@param ... string
---@return string?
function folder.find(path, ...)
  for _, name in ipairs { ... } do
    local candidate = path:gsub("[/\\]$", "") .. "/" .. name
    if files.size(candidate) then return candidate end
  end
  return nil
end

---The folder that a file is in, or the path itself if that is a folder.
---@param path string
---@return string
function folder.of(path)
  local parent = files.is_folder(path) and path or files.split(path)
  return parent == "" and "./" or parent
end

return folder
