-- A checkpoint's classes: the layer that scores them, and their names.
local list = require "glnn.base.list"
local nn = require("glnn").nn

local labels = {}

---The last layer of a classifier, if the checkpoint has one. It has as many classes as its matrix has rows.
---@param weights glnn.Weights
---@param width integer
---@return glnn.Module?
function labels.classifier(weights, width)
  local shape = weights:shape "weight"
  return shape and nn.Linear(weights, width, shape[1] or 1, { sensitive = true })
end

---The names of the classes in order, from transformers' id2label or timm's label_names. A gap is an empty name.
---@param config glnn.Config
---@return string[]?
function labels.names(config)
  local is_old_timm = config:has "architecture" and not config:has "pretrained_cfg"
  if is_old_timm then config = config:with_defaults { label_names = config:get("labels", "table") } end
  local listed = config:get("label_names", "table", {})
  if listed[1] then
    local described = config:section "label_descriptions" or nn.Config {}
    return list.map(listed, function(name) return described:get(tostring(name), "string", tostring(name)) end)
  end
  local by_class = config:section "id2label" or config:section "label_names"
  if not by_class then return nil end
  return list.map(
    list.range(0, #list.keys(by_class.values) - 1),
    function(class) return by_class:get(("%d"):format(class), "string", "") end
  )
end

return labels
