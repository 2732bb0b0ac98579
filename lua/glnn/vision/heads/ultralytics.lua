-- How to read the outputs of a model whose metadata is Ultralytics'. Nothing is guessed from their shapes.
local glnn = require "glnn"
local grids = require "glnn.vision.heads.grids"
local list = require "glnn.base.list"
local ultralytics = require "glnn.vision.ultralytics"

---A box, and in a final detection its score and class.
local BOX, DETECTION = 4, 6

---A segmentation model has another output, for its masks.
---@param outputs glnn.Tensor[]
---@return glnn.Tensor?
local function table_among(outputs)
  return list.filter(outputs, function(output) return output:dim() == 3 and #output == 1 end)[1]
end

---@param facts glnn.UltralyticsFacts
---@param columns integer # after the box and the scores
---@return boolean
local function are_own_columns(facts, columns)
  if facts.task == "segment" then return columns > 0 end
  if facts.task == "obb" then return columns == 1 end
  if facts.task ~= "pose" then return columns == 0 end
  return facts.point_shape ~= nil and columns == facts.point_shape[1] * facts.point_shape[2]
end

---@param facts glnn.UltralyticsFacts
---@param is_listed boolean
---@return fun(outputs: glnn.Tensor[], width: integer, height: integer): glnn.Guesses
local function decoder(facts, is_listed)
  local classes = #facts.names
  return function(outputs, width, height)
    local rows = assert(table_among(outputs))[1]
    if not (is_listed or facts.is_transformer) then rows = rows:t() end
    local scale = grids.yolo_scale(rows:narrow(2, 1, BOX), width, height)
    local first, second = rows:narrow(2, 1, 2) * scale, rows:narrow(2, 3, 2) * scale
    local has_corners = is_listed and facts.task ~= "obb" and not facts.is_transformer
    local guesses = { boxes = has_corners and glnn.concat({ first, second }, 2) or grids.around(first, second) }
    guesses.scores = is_listed and rows:select(2, BOX + 1) or rows:narrow(2, BOX + 1, classes)
    guesses.classes = is_listed and rows:select(2, DETECTION) or nil

    if facts.task == "obb" then guesses.angles = rows:select(2, -1) end
    if facts.task == "pose" then
      local points = rows:slice(2, (is_listed and DETECTION or BOX + classes) + 1):unflatten(2, facts.point_shape)
      guesses.points = points * scale:pad({ 0, points:size(3) - 2 }, "constant", 1)
    end
    return guesses
  end
end

---@param facts glnn.UltralyticsFacts
---@param outputs glnn.Tensor[] # for a blank picture
---@return glnn.Head? # nil if the outputs are not what the metadata says
local function head_of(facts, outputs)
  local found = table_among(outputs)
  if not found then return nil end
  local columns, scored = found:size(3), BOX + #facts.names
  local has_cells = are_own_columns(facts, found:size(facts.is_transformer and 3 or 2) - scored)
  local has_detections = are_own_columns(facts, columns - DETECTION)
  if facts.is_transformer and has_cells and has_detections then
    has_cells = not grids.holds(found:select(3, -1):eq(found:select(3, -1):round())) -- a class is a whole number
  end
  local is_listed = facts.is_listed or not has_cells
  if is_listed and not has_detections then return nil end
  return {
    decode = decoder(facts, is_listed),
    input = facts.is_transformer and grids.RTDETR_INPUT or ultralytics.INPUT,
    suppressed = is_listed or facts.is_transformer,
  }
end

return head_of
