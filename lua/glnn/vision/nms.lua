-- Non-maximum suppression.
local array = require "glnn.array"
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"

---@class glnn.NmsOptions
---@field iou? number # a box goes if it overlaps a better one by more than this; 0.5 by default
---@field score? number # boxes that score less are left out
---@field classes? glnn.Tensor|any[] # of each box; boxes of different classes leave each other alone
---@field limit? integer # the most boxes to give

---@param what string
---@param given any
---@return table
local function as_list(what, given)
  if check.type_name(given) == "glnn.Tensor" then given = given:totable() end
  return check.type("nms: " .. what .. ", if not a tensor,", given, "table")
end

---The positions of the boxes that score enough, in a list for each class.
---@param scores number[]
---@param classes? any[]
---@param least_score number
---@return table<any, integer[]>
local function candidates(scores, classes, least_score)
  local groups = {}
  for position, score in ipairs(scores) do
    if check.type("nms: a score", score, "number") >= least_score then
      local class = classes and classes[position] or 0
      groups[class] = groups[class] or {}
      table.insert(groups[class], position)
    end
  end
  return groups
end

---Chooses the boxes that do not overlap a better one, as torchvision's nms and batched_nms do.
---@param boxes glnn.Tensor|number[][] # n x (left, top, right, bottom)
---@param scores glnn.Tensor|number[]
---@param options? glnn.NmsOptions
---@return integer[] # positions from 1, best first
local function nms(boxes, scores, options)
  options = check.options("nms", options, { "iou", "score", "classes", "limit" })
  local corners, numbers = as_list("the boxes", boxes), as_list("the scores", scores)
  local classes = options.classes and as_list("classes", options.classes)
  if #numbers ~= #corners then errors.raise("nms: there are %d boxes, but %d scores", #corners, #numbers) end
  if classes and #classes ~= #corners then
    errors.raise("nms: there are %d boxes, but %d classes", #corners, #classes)
  end
  if not list.all(corners, function(box) return type(box) == "table" and #box == 4 end) then
    errors.raise("nms: each box must be { left, top, right, bottom }")
  end
  local limit = check.whole("nms: limit", options.limit or #corners, 0)
  local settings = { limit = limit, iou_threshold = check.type("nms: iou", options.iou or 0.5, "number") }
  local least_score = check.type("nms: score", options.score or -math.huge, "number")

  local kept = {}
  for _, positions in pairs(candidates(numbers, classes, least_score)) do
    local group_boxes = array.from_nested({ list.pick(corners, positions) }, "float32")
    local group_scores = array.from_nested({ { list.pick(numbers, positions) } }, "float32")
    for _, choice in ipairs(array.to_nested(array.non_max_suppression(group_boxes, group_scores, settings))) do
      kept[#kept + 1] = positions[choice[3] + 1]
    end
  end
  table.sort(kept, function(a, b) return numbers[a] > numbers[b] or numbers[a] == numbers[b] and a < b end)
  return list.slice(kept, 1, math.min(#kept, limit))
end

return nms
