-- What Ultralytics' exporters say about a model: in an ONNX file's metadata, or in a file after a TFLite model.
local configs = require "glnn.nn.config"
local errors = require "glnn.base.errors"
local json = require "glnn.files.json"
local literal = require "glnn.vision.literal"

local ultralytics = {}

---@class glnn.UltralyticsFacts
---@field task? string # such as "detect", "segment", "pose", "obb" or "classify"
---@field names? string[]
---@field width? integer
---@field height? integer
---@field is_transformer boolean # it is an RT-DETR
---@field is_listed boolean # it gives final detections, not a guess for each cell
---@field point_shape? integer[] # the points, and the numbers of each
---@field point_names? string[]

ultralytics.INPUT = { mean = 0, std = 1, fit = "letterbox", fill = 114 / 255 }

local TEXTS = { "task", "head", "description" }
local LITERALS = { "names", "imgsz", "end2end", "args", "kpt_shape", "kpt_names" }

---@param model glnn.Model
---@return table
local function settings_of(model)
  if model.files["metadata.json"] then return json.decode(model.files["metadata.json"]) end
  for name, contents in pairs(model.files) do
    if name:find "meta%.txt$" then return literal(contents) end
  end
  -- Another exporter may mean something else by these keys, so only what looks like Ultralytics' is read.
  local metadata, settings = model.metadata, {}
  if not (metadata.names or ""):find "^%s*[{[]" then return settings end
  for _, key in ipairs(TEXTS) do
    settings[key] = metadata[key]
  end
  for _, key in ipairs(LITERALS) do
    settings[key] = metadata[key] and errors.during("the metadata's " .. key, literal, metadata[key])
  end
  return settings
end

---A list, from a list or from a dictionary by class, whose keys are strings in JSON.
---@param by_class? table
---@return any[]?
local function in_order(by_class)
  local items = {}
  local function item_of(class) return by_class and (by_class[class] or by_class[("%d"):format(class)]) end
  local first = item_of(0) and 0 or 1
  while item_of(first + #items) do
    items[#items + 1] = item_of(first + #items)
  end
  return items[1] and items
end

---@param model glnn.Model
---@return glnn.UltralyticsFacts # with no task, if the model is not one of theirs
function ultralytics.facts(model)
  local config = configs.new(settings_of(model), "the model's metadata")
  local names, size = in_order(config:get("names", "table")), config:get("imgsz", "table", {})
  local kind = config:get("head", "string") or config:get("description", "string", "")
  local arguments = config:section "args"
  return {
    task = names and config:get("task", "string"),
    names = names,
    height = size[1],
    width = size[2],
    is_transformer = kind:lower():find "rt%-?detr" ~= nil,
    is_listed = config:get("end2end", "boolean") or arguments and arguments:get("nms", "boolean") or false,
    point_shape = config:get("kpt_shape", "table"),
    point_names = (in_order(config:get("kpt_names", "table")) or {})[1],
  }
end

return ultralytics
