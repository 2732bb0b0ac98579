-- Operators that make shapes, or give the same elements another shape or order.
local ascii = require "glnn.base.ascii"
local check = require "glnn.base.check"
local common = require "glnn.import.tflite.common"
local create = require "glnn.tensor.create"
local dimensions = require "glnn.import.dimensions"
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local padding = require "glnn.tensor.methods.padding"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local slicing = require "glnn.tensor.methods.slicing"

---@type table<string, glnn.TfliteEntry>
local entries = {}

local integer, integers = common.integer, common.integers

entries.SHAPE = {
  inputs = 1,
  raw = true,
  attributes = { out_type = "int32" },
  build = function(_, x) return create.numbers(x:bare_shape(), "int32") end,
}

entries.RANK = { inputs = 1, raw = true, build = function(_, x) return create.numbers({ x:dim() }, "int32", {}) end }

entries.RANGE = {
  inputs = 3,
  build = function(_, start, limit, step)
    if not dtypes.is_float(start.dtype) then
      local first, stop = common.sizes(start, "the start", 1)[1], common.sizes(limit, "the limit", 1)[1]
      return create.arange(first, stop, integer(step, "the step"), start.dtype)
    end
    local function read(x) return common.numbers(x, "a bound of a range", 1)[1] end
    -- The count is rounded as the operands are, or 0.1 steps would not always end where TFLite's do.
    local count = common.numbers(((limit - start) / step):ceil(), "a range", 1)[1]
    count = check.whole("the length of the range", math.max(count, 0))
    return create.arange(count, start.dtype) * read(step) + read(start)
  end,
}

entries.FILL = {
  inputs = 2,
  moves = 2,
  build = function(_, shape, value) return value:reshape({}):expand(common.sizes(shape, "the shape", nil, 0)) end,
}

entries.BROADCAST_TO = {
  inputs = 2,
  moves = 1,
  build = function(_, x, shape) return x:expand(common.sizes(shape, "the shape", nil, 0)) end,
}

entries.TILE = {
  inputs = 2,
  moves = 1,
  build = function(_, x, counts) return x:tile(common.sizes(counts, "the multiples", x:dim(), 0)) end,
}

-- The shape is an input if that is a list, and otherwise an option, where old converters wrote a scalar's as { 0 }.
entries.RESHAPE = {
  inputs = 1,
  moves = 1,
  attributes = { new_shape = {} },
  build = function(options, x, shape)
    if shape and shape:dim() == 1 then return x:reshape(common.sizes(shape, "the shape")) end
    return x:reshape(dimensions.count(x) == 1 and list.equal(options.new_shape, { 0 }) and {} or options.new_shape)
  end,
}

entries.SQUEEZE = {
  inputs = 1,
  moves = 1,
  attributes = { squeeze_dims = {} },
  build = function(options, x)
    local axes = common.axes(create.numbers(options.squeeze_dims, "int32"), x:dim())
    if shapes.count(list.pick(x:bare_shape(), axes)) ~= 1 then
      errors.raise("cannot squeeze an axis of %s whose size is not 1", shapes.format(x:bare_shape()))
    end
    return x:squeeze(#axes > 0 and axes or nil)
  end,
}

entries.EXPAND_DIMS = {
  inputs = 2,
  moves = 1,
  build = function(_, x, axis) return x:unsqueeze(common.axis(integer(axis, "the axis"), x:dim() + 1)) end,
}

entries.TRANSPOSE = {
  inputs = 2,
  moves = 1,
  build = function(_, x, order)
    return x:permute(list.map(integers(order, "the order"), function(axis) return common.axis(axis, x:dim()) end))
  end,
}

entries.REVERSE_V2 = {
  inputs = 2,
  moves = 1,
  build = function(_, x, axes) return x:flip(common.axes(axes, x:dim())) end,
}

entries.CONCATENATION = common.activated {
  inputs = 1,
  attributes = { axis = 0 },
  build = function(options, first, ...)
    if first:dim() == 0 then return slicing.stack { first, ... } end
    return slicing.concat({ first, ... }, common.axis(options.axis, first:dim()))
  end,
}

entries.PACK = {
  inputs = 1,
  attributes = { axis = 0, values_count = 0 },
  build = function(options, first, ...)
    return slicing.stack({ first, ... }, common.axis(options.axis, first:dim() + 1))
  end,
}

---Splits a list of pairs into the amounts before and after.
local function margins(amounts, count)
  local pairs_of, before, after = common.sizes(amounts, "the padding", 2 * count, 0), {}, {}
  for axis = 1, count do
    before[axis], after[axis] = pairs_of[2 * axis - 1], pairs_of[2 * axis]
  end
  return before, after
end

local function pad(_, x, amounts, value)
  local before, after = margins(amounts, x:dim())
  return padding.pad(x, before, after, "constant", value)
end

entries.PAD = { inputs = 2, moves = 1, build = pad }

entries.PADV2 = { inputs = 2, moves = 1, build = pad }

entries.MIRROR_PAD = {
  inputs = 2,
  moves = 1,
  attributes = { mode = "REFLECT" },
  build = function(options, x, amounts)
    local before, after = margins(amounts, x:dim())
    for axis, size in ipairs(x:bare_shape()) do
      if sizes.less(size, sizes.max(before[axis], after[axis])) then
        errors.raise("the padding is wider than the input")
      end
    end
    return padding.pad(x, before, after, ascii.lower(options.mode))
  end,
}

entries.DEPTH_TO_SPACE = {
  inputs = 1,
  moves = 1,
  attributes = { block_size = 1 },
  build = function(options, x)
    local block, batch, height, width = options.block_size, list.unpack(common.ranked(x, 4):bare_shape())
    local blocks = x:unflatten(4, { block, block, -1 }):transpose(3, 4)
    return blocks:reshape { batch, height * block, width * block, blocks:size(-1) }
  end,
}

entries.SPACE_TO_DEPTH = {
  inputs = 1,
  moves = 1,
  attributes = { block_size = 1 },
  build = function(options, x)
    local split = { -1, options.block_size }
    return common.ranked(x, 4):unflatten(3, split):unflatten(2, split):transpose(3, 4):flatten(4, 6)
  end,
}

---The order that takes batch x (size x block)... x rest to block... x batch x size... x rest.
local function blocks_first(axes, rank)
  local blocks, extents = {}, {}
  for axis = 1, axes do
    extents[axis], blocks[axis] = 2 * axis, 2 * axis + 1
  end
  return list.join(blocks, { 1 }, extents, list.range(2 * axes + 2, rank))
end

---Pads the axes after the batch or, with a sign of -1, crops them.
local function pad_spatial(x, amounts, axes, sign)
  if axes >= x:dim() then errors.raise("%d block sizes are too many for %s", axes, shapes.format(x:bare_shape())) end
  local before, after = margins(amounts, axes)
  local function spread(side)
    return list.map(x:bare_shape(), function(_, axis) return sign * (side[axis - 1] or 0) end)
  end
  return padding.pad(x, spread(before), spread(after))
end

entries.SPACE_TO_BATCH_ND = {
  inputs = 3,
  moves = 1,
  build = function(_, x, block, amounts)
    block = integers(block, "the block", nil, 1)
    x = pad_spatial(x, amounts, #block, 1)
    for axis = #block, 1, -1 do
      x = x:unflatten(axis + 1, { -1, block[axis] })
    end
    return x:permute(blocks_first(#block, x:dim())):flatten(1, #block + 1)
  end,
}

entries.BATCH_TO_SPACE_ND = {
  inputs = 3,
  moves = 1,
  build = function(_, x, block, amounts)
    block = integers(block, "the block", nil, 1)
    x = x:unflatten(1, list.join(block, { -1 }))
    x = x:permute(shapes.inverse(blocks_first(#block, x:dim())))
    for axis = 2, #block + 1 do
      x = x:flatten(axis, axis + 1)
    end
    return pad_spatial(x, amounts, #block, -1)
  end,
}

return entries
