-- Operators that choose among boxes. Suppression runs on the host, since what it keeps depends on the data.
local addressing = require "glnn.tensor.addressing"
local array = require "glnn.array"
local check = require "glnn.base.check"
local common = require "glnn.import.tflite.common"
local create = require "glnn.tensor.create"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local shapes = require "glnn.base.shapes"
local slicing = require "glnn.tensor.methods.slicing"
local tracing = require "glnn.tensor.tracing"

---@type table<string, glnn.TfliteEntry>
local entries = {}

---The float32 before a threshold, which turns "greater" into "at least".
local function just_below(threshold) return threshold - math.max(math.abs(threshold) * 2 ^ -24, 2 ^ -126) end

local function check_room(count)
  shapes.check_count("detections", count, 2 ^ 20)
  return count
end

---The results have a fixed length, and end in zeros.
---@param host glnn.Array
---@param length integer
---@return glnn.Tensor
local function padded(host, length)
  local none = list.filled(#host.shape, 0)
  return create.constant(array.pad(host, none, list.with(none, 1, length - host.shape[1])))
end

local function suppress(boxes, scores, limit, overlap, least_score)
  local function number(tensor) return common.numbers(tensor, "a threshold", 1)[1] end
  local count, room = scores:numel(), check_room(common.integer(limit, "the limit", 0))
  local flat_scores = array.reshape(tracing.read_data(scores, "suppression"), { count })
  local chosen = array.non_max_suppression(
    array.reshape(tracing.read_data(boxes, "suppression"), { 1, count, 4 }),
    array.reshape(flat_scores, { 1, 1, count }),
    {
      -- An overlap equal to the threshold suppresses, so at 0 the best box suppresses all the others.
      limit = number(overlap) == 0 and math.min(room, 1) or room,
      iou_threshold = just_below(number(overlap)),
      score_threshold = number(least_score),
    }
  )
  local places = array.take(chosen, array.from_list({ 2 }, {}, "int32"), 2)
  local found = create.numbers({ places.shape[1] }, "int32", {})
  return padded(places, room), padded(array.take(flat_scores, places, 1), room), found
end

entries.NON_MAX_SUPPRESSION_V4 = {
  inputs = 5,
  build = function(_, ...)
    local places, _, found = suppress(...)
    return places, found
  end,
}

entries.NON_MAX_SUPPRESSION_V5 = {
  inputs = 6,
  build = function(_, boxes, scores, limit, overlap, least_score, sigma)
    if common.numbers(sigma, "sigma", 1)[1] ~= 0 then errors.unsupported("soft suppression, with a sigma above 0") end
    return suppress(boxes, scores, limit, overlap, least_score)
  end,
}

---Corners (top, left, bottom, right), from offsets to anchors that are a centre and a size.
local function decode_boxes(options, offsets, anchors)
  local scales = create.numbers({ options.y_scale, options.x_scale, options.h_scale, options.w_scale }, "float32")
  local moves, anchor_size = offsets:narrow(2, 1, 4) / scales, anchors:narrow(2, 3, 2)
  local centre = moves:narrow(2, 1, 2) * anchor_size + anchors:narrow(2, 1, 2)
  local half = moves:narrow(2, 3, 2):exp() * anchor_size * 0.5
  return centre - half, centre + half
end

local function is_regular(options) return options.use_regular_nms and options.use_regular_nms ~= 0 end

local function classes_per_box(options) return math.min(options.max_classes_per_detection, options.num_classes) end

---A row for each anchor: its box, then every class's score or, for fast suppression, the best scores and their classes.
local function candidates(options, offsets, scores, anchors)
  local classes = check.whole("num_classes", options.num_classes, 1)
  local background = common.ranked(scores, 3, "the scores"):size(3) - classes
  if common.ranked(offsets, 3, "the boxes"):size(1) ~= 1 or scores:size(1) ~= 1 then
    errors.raise("the batch must be 1, got %d", math.max(offsets:size(1), scores:size(1)))
  end
  if background ~= 0 and background ~= 1 then
    errors.raise("scores %s are not for %d classes", shapes.format(scores.shape), classes)
  end
  local columns = { decode_boxes(options, offsets:squeeze(1), anchors) }
  scores = slicing.run(scores:squeeze(1), 2, background, classes)
  if is_regular(options) then
    list.append(columns, { scores })
  elseif classes_per_box(options) == 1 then
    list.append(columns, { scores:amax(2, true), addressing.extreme(scores, "max", 2) })
  else
    local best, places = scores:topk(classes_per_box(options))
    list.append(columns, { best, places - 1 })
  end
  return slicing.concat(columns, 2)
end

---Suppresses by each of the first `lists` columns of scores in turn.
---@param rows glnn.Array
---@return integer[][] # the batch, list and row of each box that is kept, from 0
local function survivors(options, rows, lists, limit)
  local count, width = rows.shape[1], rows.shape[2]
  local boxes = array.view(rows, { 1, count, 4 }, { 0, width, 1 })
  return array.to_nested(array.non_max_suppression(boxes, array.view(rows, { 1, lists, count }, { 0, 1, width }, 4), {
    limit = limit,
    iou_threshold = options.nms_iou_threshold,
    score_threshold = just_below(options.nms_score_threshold),
  }))
end

local function element(rows, row, column)
  return array.to_list(array.view(rows, {}, {}, row * rows.shape[2] + column))[1]
end

---@alias glnn.TfliteDetection { row: integer, class: number, score: number, place: integer }

---Each class is suppressed by itself, and the best of all are kept.
---@return glnn.TfliteDetection[] detections
---@return integer count
local function regular_detections(options, rows)
  local kept =
    survivors(options, rows, options.num_classes, math.min(options.detections_per_class, options.max_detections))
  local found = list.map(
    kept,
    function(box, place)
      return { row = box[3], class = box[2], score = element(rows, box[3], 4 + box[2]), place = place }
    end
  )
  table.sort(found, function(a, b) return a.score > b.score or a.score == b.score and a.place < b.place end)
  found = list.slice(found, 1, math.min(#found, options.max_detections))
  return found, #found
end

---Boxes are suppressed by their best score, and each is listed once for each of its best classes.
---@return table<integer, glnn.TfliteDetection> detections
---@return integer count
local function fast_detections(options, rows)
  local kept, found, classes = survivors(options, rows, 1, options.max_detections), {}, classes_per_box(options)
  for index, box in ipairs(kept) do
    for rank = 1, classes do
      found[(index - 1) * options.max_classes_per_detection + rank] =
        { row = box[3], score = element(rows, box[3], 3 + rank), class = element(rows, box[3], 3 + classes + rank) }
    end
  end
  return found, #kept
end

local function result_shapes(options)
  local each = check.whole("max_classes_per_detection", options.max_classes_per_detection, 1)
  local room = math.floor(check_room(1.0 * check.whole("max_detections", options.max_detections, 0) * each))
  return { { 1, room, 4 }, { 1, room }, { 1, room }, { 1 } }
end

entries.TFLite_Detection_PostProcess = {
  inputs = 3,
  attributes = {
    max_detections = 0,
    max_classes_per_detection = 1,
    detections_per_class = 100,
    use_regular_nms = false,
    nms_score_threshold = 0,
    nms_iou_threshold = 0,
    num_classes = 0,
    y_scale = 1,
    x_scale = 1,
    h_scale = 1,
    w_scale = 1,
  },
  shapes = result_shapes,
  prepare = candidates,
  build = function(options, prepared)
    local rows, wanted = tracing.read_data(prepared, "suppression"), result_shapes(options)
    local found, count = (is_regular(options) and regular_detections or fast_detections)(options, rows)
    local results = { {}, {}, {}, { count } }
    for place = 1, wanted[1][2] do
      local box = found[place]
      for side = 1, 4 do
        results[1][4 * (place - 1) + side] = box and element(rows, box.row, side - 1) or 0
      end
      results[2][place], results[3][place] = box and box.class or 0, box and box.score or 0
    end
    return list.unpack(
      list.map(results, function(numbers, index) return create.numbers(numbers, "float32", wanted[index]) end)
    )
  end,
}

return entries
