-- Operators that take or replace parts of a tensor.
local addressing = require "glnn.tensor.addressing"
local ascii = require "glnn.base.ascii"
local check = require "glnn.base.check"
local common = require "glnn.import.tflite.common"
local create = require "glnn.tensor.create"
local dimensions = require "glnn.import.dimensions"
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local promotion = require "glnn.tensor.promotion"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local slicing = require "glnn.tensor.methods.slicing"

---@type table<string, glnn.TfliteEntry>
local entries = {}

local integer, integers, positions, take = common.integer, common.integers, addressing.positions, addressing.take

entries.SLICE = {
  inputs = 3,
  moves = 1,
  build = function(_, x, begin, size)
    begin, size = common.sizes(begin, "the start", x:dim(), 0), common.sizes(size, "the size", x:dim(), -1)
    for axis, extent in ipairs(x:bare_shape()) do
      local count = size[axis] == -1 and extent - begin[axis] or size[axis]
      local fits = sizes.at_most(0, count) and sizes.at_most(begin[axis] + count, extent)
      if not fits then errors.raise("the slice leaves %s", shapes.format(x:bare_shape())) end
      if count ~= extent then x = slicing.run(x, axis, begin[axis], count) end
    end
    return x
  end,
}

local function has_bit(mask, index) return index <= 32 and math.floor(mask / 2 ^ (index - 1)) % 2 == 1 end

entries.STRIDED_SLICE = {
  inputs = 4,
  moves = 1,
  attributes = {
    begin_mask = 0,
    end_mask = 0,
    ellipsis_mask = 0,
    new_axis_mask = 0,
    shrink_axis_mask = 0,
    offset = false,
  },
  build = function(options, x, begin, stop, strides)
    begin = common.sizes(begin, "the start")
    stop, strides = common.sizes(stop, "the end", #begin), integers(strides, "the strides", #begin)
    local axis = 1
    for index, first in ipairs(begin) do
      local function is(kind, at) return has_bit(options[kind .. "_mask"], at or index) end
      if is "ellipsis" then
        local later = list.filter(list.range(index + 1, #begin), function(at) return not is("new_axis", at) end)
        axis = math.max(x:dim() - #later + 1, axis)
      elseif is "new_axis" then
        x, axis = x:unsqueeze(axis), axis + 1
      elseif is "shrink_axis" then
        x = x:select(axis, is "begin" and 1 or sizes.less(first, 0) and first or first + 1)
      else
        x = dimensions.slice(x, axis, {
          first = not is "begin" and first or nil,
          stop = not is "end" and stop[index] or nil,
          step = strides[index],
          is_offset = options.offset,
        })
        axis = axis + 1
      end
    end
    return x
  end,
}

entries.SPLIT = {
  inputs = 2,
  moves = 2,
  attributes = { num_splits = 1 },
  build = function(options, along, x)
    local axis = common.axis_of(x, along)
    return list.unpack(x:split(list.filled(#options.results, x:bare_size(axis) / #options.results), axis))
  end,
}

entries.SPLIT_V = {
  inputs = 3,
  moves = 1,
  attributes = { num_splits = 1 },
  build = function(options, x, parts, along)
    local axis, lengths = common.axis_of(x, along), common.sizes(parts, "the sizes", #options.results, -1)
    local open, rest = list.find(lengths, -1), x:bare_size(axis) - 1
    for _, size in ipairs(lengths) do
      rest = rest - size
    end
    return list.unpack(x:split(open and list.with(lengths, open, rest) or lengths, axis))
  end,
}

entries.UNPACK = {
  inputs = 1,
  moves = 1,
  attributes = { axis = 0, num = 0 },
  build = function(options, x)
    local axis = common.axis(options.axis, x:dim())
    if x:size(axis) ~= #options.results then
      errors.raise(
        "axis %d of %s does not have %d parts",
        options.axis,
        shapes.format(x:bare_shape()),
        #options.results
      )
    end
    return list.unpack(x:unbind(axis))
  end,
}

---TFLite's indices never count from the end.
local UNSIGNED = true

---Gathers with the first `batch` axes of the indices matched to those of `x`.
local function take_in_batches(x, indices, axis, batch)
  if
    batch >= axis or not shapes.equal(list.slice(x:bare_shape(), 1, batch), list.slice(indices:bare_shape(), 1, batch))
  then
    errors.raise(
      "%s and %s do not share %d batch axes",
      shapes.format(x:bare_shape()),
      shapes.format(indices:bare_shape()),
      batch
    )
  end
  local taken, last =
    addressing.take_nd(x:movedim(axis, batch + 1), indices:unsqueeze(-1), batch, UNSIGNED), indices:dim()
  local between = axis - batch - 1
  local order = list.join(list.range(1, batch), list.range(last + 1, last + between), list.range(batch + 1, last))
  return taken:permute(list.join(order, list.range(last + between + 1, taken:dim())))
end

entries.GATHER = {
  inputs = 2,
  moves = 1,
  attributes = { axis = 0, batch_dims = 0 },
  build = function(options, x, indices)
    local axis, batch = common.axis(options.axis, x:dim()), options.batch_dims
    batch = check.whole("batch_dims", batch < 0 and batch + indices:dim() or batch, 0)
    return batch == 0 and take(x, indices, axis, UNSIGNED) or take_in_batches(x, indices, axis, batch)
  end,
}

entries.GATHER_ND =
  { inputs = 2, moves = 1, build = function(_, x, indices) return addressing.take_nd(x, indices, 0, UNSIGNED) end }

entries.EMBEDDING_LOOKUP = {
  inputs = 2,
  moves = 2,
  hybrid = true,
  build = function(_, ids, vectors) return take(vectors, ids, 1, UNSIGNED) end,
}

entries.REVERSE_SEQUENCE = {
  inputs = 2,
  moves = 1,
  attributes = { seq_dim = 0, batch_dim = 0 },
  build = function(options, x, lengths)
    local time, batch = common.axis(options.seq_dim, x:dim()), common.axis(options.batch_dim, x:dim())
    local steps = positions(x:bare_shape(), time)
    lengths = addressing.counts(lengths, x:bare_size(time))
    local mirrored = lengths:reshape(list.with(list.filled(x:dim(), 1), batch, x:bare_size(batch))) - 1 - steps
    return addressing.take_along(x, mirrored:where(mirrored:ge(0), steps):expand(x:bare_shape()), time)
  end,
}

-- The start stays a tensor, so that one plan serves a cache that is written at a new place in each run.
entries.DYNAMIC_UPDATE_SLICE = {
  inputs = 3,
  moves = 1,
  build = function(_, x, update, start)
    local inside = create.numbers({ true }, "bool", {})
    for axis, size in ipairs(common.ranked(update, x:dim(), "the update"):bare_shape()) do
      if sizes.less(x:bare_size(axis), size) then
        errors.raise("the update is larger than %s", shapes.format(x:bare_shape()))
      end
      if size == 0 then return x end
      if not sizes.equal(size, x:bare_size(axis)) then
        local places = positions(x:bare_shape(), axis) - start:select(1, axis):clamp(0, x:bare_size(axis) - size)
        update = size ~= 1 and take(update, places:flatten():clamp(0, size - 1), axis) or update
        inside = inside:logical_and(places:ge(0)):logical_and(places:lt(size))
      end
    end
    return update:where(inside, x)
  end,
}

entries.SCATTER_ND = {
  inputs = 3,
  moves = 2,
  build = function(_, indices, updates, shape)
    return addressing.put_nd(
      create.zeros(common.sizes(shape, "the shape"), updates.dtype),
      indices,
      updates,
      "sum",
      UNSIGNED
    )
  end,
}

entries.SPARSE_TO_DENSE = {
  inputs = 4,
  moves = 3,
  attributes = { validate_indices = false },
  build = function(_, indices, shape, values, default)
    indices = indices:dim() < 2 and indices:reshape { -1, 1 } or indices
    local filled = default:reshape({}):expand(common.sizes(shape, "the shape", nil, 0))
    return addressing.put_nd(filled, indices, values:expand { indices:bare_size(1) }, nil, UNSIGNED)
  end,
}

local LARGEST = { float32 = 3.4028234663852886e38, int32 = 2 ^ 31 - 1 }

---Combines the rows that have the same id. Those with a negative id go to a spare row, which is dropped.
local function combine_segments(x, ids, count, reduction)
  local dtype = dtypes.computed(x.dtype)
  local identities = { sum = 0, prod = 1, min = LARGEST[dtype], max = -LARGEST[dtype] - 1 }
  local filled =
    create.full(list.join({ count + 1 }, list.slice(x:bare_shape(), ids:dim() + 1)), identities[reduction], dtype)
  local places = addressing.places(ids:maximum(0), sizes.max(count, 1))
  local rows = places:where(ids:ge(0), count):unsqueeze(-1)
  return slicing.run(addressing.put_nd(filled, rows, x, reduction), 1, 0, count)
end

entries.SEGMENT_SUM = {
  inputs = 2,
  build = function(_, x, ids)
    return combine_segments(x, ids, ids:numel() > 0 and integer(ids:select(1, -1), "the last id", 0) + 1 or 0, "sum")
  end,
}

for _, reduction in ipairs { "sum", "prod", "max", "min" } do
  entries["UNSORTED_SEGMENT_" .. ascii.upper(reduction)] = {
    inputs = 3,
    build = function(_, x, ids, count) return combine_segments(x, ids, integer(count, "the count", 0), reduction) end,
  }
end

entries.ONE_HOT = {
  inputs = 4,
  attributes = { axis = 0 },
  build = function(options, indices, depth, on, off)
    local axis = common.axis(options.axis, indices:dim() + 1)
    indices = indices:unsqueeze(axis)
    local shape = shapes.check("ONE_HOT", list.with(indices:bare_shape(), axis, integer(depth, "the depth", 0)))
    return on:reshape({}):where(indices:eq(positions(shape, axis)), off:reshape {})
  end,
}

local function set_diagonal(x, diagonal)
  local rank, shorter = x:dim(), diagonal:size(-1)
  local on_it = positions(x:bare_shape(), rank):eq(positions(x:bare_shape(), rank - 1))
  return diagonal:unsqueeze(shorter == x:size(-1) and -2 or -1):where(on_it, x)
end

entries.MATRIX_DIAG = {
  inputs = 1,
  moves = 1,
  build = function(_, x) return set_diagonal(create.zeros(list.join(x:bare_shape(), { x:size(-1) }), x.dtype), x) end,
}

entries.MATRIX_SET_DIAG = {
  inputs = 2,
  moves = 1,
  build = function(_, x, diagonal)
    if x:dim() < 2 then errors.raise("expected matrices, got %s", shapes.format(x:bare_shape())) end
    return set_diagonal(x, diagonal)
  end,
}

entries.WHERE = { inputs = 1, raw = true, build = function(_, x) return addressing.nonzero(x):t() end }

-- Sorting brings equal elements together in runs, each headed by the one that came first.
entries.UNIQUE = {
  inputs = 1,
  raw = true,
  attributes = { idx_out_type = "int32" },
  build = function(_, x)
    local function order_of(keys) return addressing.order(keys, 1) end
    if common.ranked(x, 1):numel() == 0 then return x, promotion.cast(x, "int32") end
    local order = order_of(x)
    local sorted = take(x, order, 1)
    local is_head = sorted:ne(sorted:roll(1, 1)):logical_or(positions(x:bare_shape(), 1):eq(0))
    local heads = take(order, addressing.nonzero(is_head):flatten(), 1)
    local appearance = order_of(heads)
    local runs = take(is_head:cumsum() - 1, order_of(order), 1)
    return take(x, take(heads, appearance, 1), 1), take(order_of(appearance), runs, 1)
  end,
}

return entries
