-- Operators that take or give indices.
local addressing = require "glnn.tensor.addressing"
local arguments = require "glnn.import.onnx.arguments"
local array = require "glnn.array"
local check = require "glnn.base.check"
local create = require "glnn.tensor.create"
local dimensions = require "glnn.import.dimensions"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local padding = require "glnn.tensor.methods.padding"
local promotion = require "glnn.tensor.promotion"
local schema = require "glnn.import.onnx.schema"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local slicing = require "glnn.tensor.methods.slicing"
local tracing = require "glnn.tensor.tracing"

local cast, one_of, optional, required = promotion.cast, schema.one_of, schema.optional, schema.required

---@type table<string, glnn.OnnxEntry>
local onnx = {}

onnx.Gather = {
  inputs = 2,
  attributes = { axis = 0 },
  build = function(attributes, x, indices)
    local axis = arguments.axis(attributes.axis, x:dim())
    local place = dimensions.count(indices) == 1 and tracing.is_constant(indices) and arguments.sizes(indices)[1]
    if not place then return addressing.take(x, indices, axis) end
    -- One known place is a view, which needs no kernel.
    return x:narrow(axis, sizes.less(place, 0) and place or place + 1, 1):unflatten(axis, indices:bare_shape())
  end,
}

onnx.GatherElements = {
  inputs = 2,
  attributes = { axis = 0 },
  build = function(attributes, x, indices)
    return addressing.take_along(x, indices, arguments.axis(attributes.axis, x:dim()))
  end,
}

onnx.GatherND = {
  inputs = 2,
  attributes = { batch_dims = 0 },
  build = function(attributes, x, indices) return addressing.take_nd(x, indices, attributes.batch_dims) end,
}

local REDUCTION = one_of("none", "add", "mul", "max", "min")
local REDUCTIONS = { add = "sum", mul = "prod", max = "max", min = "min" }

onnx.ScatterElements = {
  inputs = 3,
  attributes = { axis = 0, reduction = REDUCTION },
  build = function(attributes, x, indices, updates)
    local axis = arguments.axis(attributes.axis, x:dim())
    return addressing.put_along(x, indices, updates, axis, REDUCTIONS[attributes.reduction])
  end,
}
onnx.Scatter = onnx.ScatterElements

onnx.ScatterND = {
  inputs = 3,
  attributes = { reduction = REDUCTION },
  build = function(attributes, x, indices, updates)
    return addressing.put_nd(x, indices, updates, REDUCTIONS[attributes.reduction])
  end,
}

local function top(attributes, x, count)
  local axis = arguments.axis(attributes.axis, x:dim())
  local values, places = x:topk(count, axis, attributes.largest ~= 0)
  return values, cast(places - 1, "int64")
end

onnx.TopK = {
  inputs = 2,
  outputs = 2,
  attributes = { axis = -1, largest = 1, sorted = 1 },
  build = function(attributes, x, count) return top(attributes, x, arguments.sizes(count)[1]) end,
  before = {
    opset = 10,
    outputs = 2,
    attributes = { axis = -1, k = required "number" },
    build = function(attributes, x) return top(attributes, x, attributes.k) end,
  },
}

onnx.OneHot = {
  inputs = 3,
  attributes = { axis = -1 },
  build = function(attributes, indices, depth, values)
    local axis, count = arguments.axis(attributes.axis, indices:dim() + 1), arguments.sizes(cast(depth, "int64"))[1]
    local places = cast(indices, "int32"):unsqueeze(axis)
    if attributes.opset >= 11 then places = places + places:lt(0) * count end
    local hot =
      places:eq(addressing.positions(shapes.check("depth", list.with(places:bare_shape(), axis, count)), axis))
    return values:select(1, 2):where(hot, values:select(1, 1))
  end,
}

onnx.Trilu = {
  optional = 1,
  attributes = { upper = 1 },
  build = function(attributes, x, diagonal) return (attributes.upper ~= 0 and x.triu or x.tril)(x, diagonal) end,
}

onnx.ReverseSequence = {
  inputs = 2,
  attributes = { batch_axis = one_of(1, 0), time_axis = one_of(0, 1) },
  build = function(attributes, x, lengths)
    local axis = attributes.time_axis + 1
    local time = addressing.positions(x:bare_shape(), axis)
    lengths = addressing.counts(lengths, x:bare_size(axis))
    local mirrored = arguments.along(lengths, attributes.batch_axis + 1, x:dim()) - 1 - time
    return addressing.take_along(x, mirrored:where(mirrored:ge(0), time):expand(x:bare_shape()), axis)
  end,
}

onnx.NonZero = { build = function(_, x) return cast(addressing.nonzero(x), "int64") end }

local function true_places(mask) return addressing.nonzero(mask):select(1, 1) end

local function axis_or_flat(x, axis)
  if not axis then return x:flatten(), 1 end
  return x, arguments.axis(axis, x:dim())
end

onnx.Compress = {
  inputs = 2,
  attributes = { axis = optional "number" },
  build = function(attributes, input, condition)
    local x, axis = axis_or_flat(input, attributes.axis)
    return addressing.take(x, true_places(condition), axis)
  end,
}

---The order that sorts a matrix's rows, from stable sorts by each column in turn.
local function order_rows(rows)
  local order = addressing.positions({ rows:size(1) }, 1)
  for column = rows:size(2), 1, -1 do
    local keys = addressing.take(rows:select(2, column), order, 1)
    order = addressing.take(order, addressing.order(keys, 1), 1)
  end
  return order
end

onnx.Unique = {
  outputs = 4,
  attributes = { axis = optional "number", sorted = 1 },
  build = function(attributes, input)
    local x, axis = axis_or_flat(input, attributes.axis)
    local size, none = x:size(axis), create.numbers({}, "int64")
    if size == 0 then return x, none, none, none end
    local rows = arguments.as_matrix(x:movedim(axis, 1), 2)
    local order = order_rows(rows)
    local sorted = addressing.take(rows, order, 1)
    local is_new = sorted:ne(sorted:roll(1, 1)):any(2):logical_or(addressing.positions({ size }, 1):eq(0))
    local starts = true_places(is_new)
    local firsts, counts =
      addressing.take(order, starts, 1), padding.pad(starts, { -1 }, { 1 }, "constant", size) - starts
    local inverse = addressing.take(is_new:cumsum(1) - 1, addressing.order(order, 1), 1)
    if attributes.sorted == 0 then
      local by_first = addressing.order(firsts, 1)
      firsts, counts = addressing.take(firsts, by_first, 1), addressing.take(counts, by_first, 1)
      inverse = addressing.take(addressing.order(by_first, 1), inverse, 1)
    end
    return addressing.take(x, firsts, axis), cast(firsts, "int64"), cast(inverse, "int64"), cast(counts, "int64")
  end,
}

local function to_corners(boxes)
  local centre, half = boxes:narrow(3, 1, 2), boxes:narrow(3, 3, 2) / 2
  return slicing.concat({ centre - half, centre + half }, 3)
end

onnx.NonMaxSuppression = {
  inputs = 2,
  optional = 3,
  attributes = { center_point_box = one_of(0, 1) },
  build = function(attributes, boxes, scores, limit, overlap, threshold)
    local function read(x) return tracing.read_data(cast(x, "float32"), "NonMaxSuppression") end
    local corners = read(attributes.center_point_box == 1 and to_corners(boxes) or boxes)
    local function number(x) return (arguments.filled_list(x) or {})[1] end
    local options = { iou_threshold = number(overlap), score_threshold = number(threshold) }
    options.limit = math.max(number(limit) or 0, 0)
    return create.from_array(array.convert(array.non_max_suppression(corners, read(scores), options), "int64"))
  end,
}

---How often each n-gram of a pool occurs in each row.
---@param rows glnn.Tensor
---@param grams glnn.Tensor # count x length
---@param most_skipped integer
---@return glnn.Tensor
local function count_grams(rows, grams, most_skipped)
  local length, counts = grams:size(2), create.zeros { rows:size(1), grams:size(1) }
  for step = 1, length == 1 and 1 or math.min(most_skipped + 1, rows:size(2)) do
    local starts, found = math.max(rows:size(2) - (length - 1) * step, 0), create.ones({}, "bool")
    for place = 1, length do
      found =
        slicing.run(rows, 2, (place - 1) * step, starts):unsqueeze(3):eq(grams:select(2, place)):logical_and(found)
    end
    counts = counts + cast(found, "float32"):sum(2)
  end
  return counts
end

onnx.TfIdfVectorizer = {
  attributes = {
    min_gram_length = required "number",
    max_gram_length = required "number",
    max_skip_count = required "number",
    mode = one_of("TF", "IDF", "TFIDF"),
    ngram_counts = required "list",
    ngram_indexes = required "list",
    pool_int64s = {},
    weights = optional "list",
  },
  build = function(attributes, x)
    local rows, pool, parts = x:reshape(shapes.lift(x:bare_shape(), 2)), attributes.pool_int64s, {}
    for length, first in ipairs(attributes.ngram_counts) do
      local last = check.whole("an n-gram count", attributes.ngram_counts[length + 1] or #pool, first)
      if first < 0 or last > #pool then errors.raise "ngram_counts point outside the pool" end
      local grams = create.numbers(list.slice(pool, first + 1, last), "int64"):reshape { -1, length }
      local wanted = length >= attributes.min_gram_length and length <= attributes.max_gram_length
      parts[length] = count_grams(rows, grams, attributes.max_skip_count) * wanted
    end
    local places = create.numbers(attributes.ngram_indexes, "int32")
    local counts, zeros = slicing.concat(parts, 2), create.zeros { rows:size(1), places:amax():item() + 1 }
    counts = addressing.put_along(zeros, places:expand(counts.shape), counts, 2, "sum")
    if attributes.mode == "IDF" then counts = counts:minimum(1) end
    if attributes.mode ~= "TF" and attributes.weights then
      counts = counts * create.numbers(attributes.weights, "float32")
    end
    return x:dim() == 1 and counts:squeeze(1) or counts
  end,
}

return onnx
