-- Matrix products and convolutions. Both take weights whose last axis is the result's channels.
local array = require "glnn.array"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local matmul = require "glnn.kernels.matmul"
local perceptron = require "glnn.kernels.perceptron"
local registry = require "glnn.ops.registry"
local schema = require "glnn.ops.schema"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local window = require "glnn.ops.window"
local windows = require "glnn.kernels.windows"
local winograd = require "glnn.kernels.winograd"

local record = registry.record

local function channels(value) return value.shape[#value.shape] end

local function reshape(x, shape) return record("reshape", { x }, { shape = shape }) end

---The result of a sum with no terms.
local function zeros_like(value)
  local zero = registry.scalar(0, value.dtype)
  return record("expand", { zero }, { shape = value.shape })
end

local function grow(x, shape)
  local after = list.map(shape, function(size, axis) return size - x.shape[axis] end)
  return record("pad", { x, registry.scalar(0, x.dtype) }, { before = list.filled(#shape, 0), after = after })
end

---Constant weights are put in blocks of columns before they are uploaded, where the profile wants that.
---@param schedule glnn.Schedule
---@param view glnn.View
---@return glnn.View
local function constant_in_blocks(schedule, view)
  local weights = view.slot.value
  if not weights or #weights.shape ~= 2 or not matmul.wants_blocks(schedule, view) then return view end
  local columns = matmul.BLOCK_COLUMNS
  local rows, blocks = weights.shape[1], shapes.pieces(weights.shape[2], columns)
  local split = reshape(grow(weights, { rows, columns * blocks }), { rows, blocks, columns })
  local stacked = reshape(record("permute", { split }, { order = { 2, 1, 3 } }), { blocks * rows, columns })
  local blocked = schedule:constant(stacked, view.slot.format, true)
  blocked.block_rows = rows
  return blocked
end

registry.define("matmul", {
  infer = function(_, a, b)
    local m, n = #a.shape, #b.shape
    local batch = shapes.broadcast(list.slice(a.shape, 1, m - 2), list.slice(b.shape, 1, n - 2))
    if not batch then
      errors.raise(
        "matmul: the batch axes of %s and %s do not broadcast",
        shapes.format(a.shape),
        shapes.format(b.shape)
      )
    end
    return list.join(batch, { a.shape[m - 1], b.shape[n] }), a.dtype
  end,
  packed = true,
  multiply_adds = function(value, a) return shapes.count(value.shape) * channels(a) end,
  gradient = function(_, gradient, a, b)
    -- One matrix serves a whole batch, so its gradient is one product over all the rows.
    local function rows(x) return b:dim() == 2 and x:flatten(1, -2) or x end
    return gradient:matmul(b.mT), rows(a).mT:matmul(rows(gradient))
  end,
  expand = function(value, a) return channels(a) == 0 and zeros_like(value) or nil end,
  lower = function(schedule, _, target, a, b) matmul.run(schedule, a, constant_in_blocks(schedule, b), target) end,
  saved = {
    inputs = 2,
    attributes = {},
    fits = function(_, a, b)
      local are_matrices = #a.shape >= 2 and #b.shape >= 2
      return are_matrices and a.dtype == b.dtype and sizes.equal(channels(a), b.shape[#b.shape - 1])
    end,
  },
})

-- Made by the compiler only, of a few small dense layers. Inputs: x, and the table of all their constants.
registry.define("perceptron", {
  infer = function(attributes, x)
    return list.with(x.shape, #x.shape, attributes.layers[#attributes.layers].width), "float32"
  end,
  multiply_adds = function(value)
    local per_row = 0
    for _, layer in ipairs(value.attributes.layers) do
      per_row = per_row + layer.depth * layer.width
    end
    return shapes.count(value.shape, 1, #value.shape - 1) * per_row
  end,
  lower = function(schedule, value, target, x, constants)
    perceptron.run(schedule, value.attributes.layers, x, constants, target)
  end,
})

-- Made by the compiler only, of a depthwise convolution or a max pool and the 1x1 convolution after it. Inputs: x, the
-- product's weights, and the table of the other constants, if there are any.
registry.define("separable", {
  infer = function(attributes, x, weights)
    return window.result_shape("convolution", x.shape, attributes.window, channels(weights)), x.dtype
  end,
  packed = true,
  exact = 3,
  multiply_adds = function(value, x)
    local taps = value.attributes.is_pool and 0 or shapes.count(value.attributes.window.size)
    return shapes.count(value.shape, 1, 3) * channels(x) * (taps + channels(value))
  end,
  lower = function(schedule, value, target, x, weights, constants)
    local run = value.attributes.is_staged and windows.separable_staged or windows.separable
    run(schedule, value.attributes, { source = x, weights = weights, table = constants }, target)
  end,
})

---A convolution whose window is one pixel is a product of the pixels that it visits.
local function as_product(value, x, weights)
  local step = list.join({ 1 }, value.attributes.window.stride, { 1 })
  local shape = list.with(value.shape, #x.shape, channels(x))
  local visited = record("slice", { x }, { first = list.filled(#shape, 0), step = step, shape = shape })
  return record("matmul", { visited, weights })
end

---Splits the last axis into groups and gives each of them `size` entries, through `resize`.
local function resize_groups(x, groups, size, resize)
  local rank = #x.shape
  local split = reshape(x, list.join(list.with(x.shape, rank, groups), { sizes.quotient(channels(x), groups) }))
  return reshape(resize(split, list.with(split.shape, rank + 1, size)), list.with(x.shape, rank, groups * size))
end

local function shrink(x, shape)
  return record("slice", { x }, { first = list.filled(#shape, 0), step = list.filled(#shape, 1), shape = shape })
end

local function repeat_last(x, shape) return record("expand", { x }, { shape = shape }) end

---Pads each group to whole slices on both sides.
local function with_aligned_groups(value, x, weights)
  local groups = value.attributes.groups
  local depth, width = sizes.quotient(channels(x), groups), sizes.quotient(channels(value), groups)
  local padded_depth, padded_width = shapes.pieces(depth, 4) * 4, shapes.pieces(width, 4) * 4
  local taps = shapes.count(value.attributes.window.size)
  weights = grow(reshape(weights, { taps, depth, groups, width }), { taps, padded_depth, groups, padded_width })
  weights = reshape(weights, { taps * padded_depth, groups * padded_width })
  local padded = record("convolution", { resize_groups(x, groups, padded_depth, grow), weights }, value.attributes)
  return resize_groups(padded, groups, width, shrink)
end

---The kernel finds each tap's weights by their strides, so computed ones need no copy to merge their axes.
local function with_strided_weights(value, x, weights)
  local unmerged = registry.is(weights, "reshape") and weights.inputs[1]
  local each_tap = { channels(x), channels(value) }
  if not (unmerged and list.equal(list.slice(unmerged.shape, #unmerged.shape - 1), each_tap)) then return nil end
  return record("convolution", { x, unmerged }, value.attributes)
end

local function expand_convolution(value, x, weights)
  local groups, geometry = value.attributes.groups, value.attributes.window
  if shapes.count(x.shape) == 0 then return zeros_like(value) end
  if groups == 1 then
    local pointwise = shapes.count(geometry.size) == 1 and not window.is_padded(geometry)
    return pointwise and as_product(value, x, weights) or with_strided_weights(value, x, weights)
  end
  local inputs = channels(x) % (4 * groups) == 0 and channels(x) or sizes.fix(channels(x))
  local outputs = sizes.fix(channels(value))
  if groups == inputs then
    if groups == outputs then return nil end
    local repeated = resize_groups(x, groups, math.floor(outputs / groups), repeat_last)
    return record("convolution", { repeated, weights }, { window = geometry, groups = outputs })
  elseif inputs % (4 * groups) ~= 0 or outputs % (4 * groups) ~= 0 then
    return with_aligned_groups(value, x, weights)
  end
end

---The transform G w G', one axis at a time, in operators that fold on the host.
---@param weights glnn.Value # (3 x 3 x channels) x result channels
---@return glnn.Value # 36 x channels x result channels
local function winograd_weights(weights)
  local depth, width = math.floor(weights.shape[1] / 9), weights.shape[2]
  local transform = registry.constant(array.from_list(winograd.WEIGHT_TRANSFORM, { 6, 3, 1 }, "float32"))
  for _, shape in ipairs { { 1, 1, 3, 3 * depth * width }, { 6, 1, 3, depth * width } } do
    local terms = record("mul", { reshape(weights, shape), transform }, { dtype = "float32" })
    weights = record("reduce", { terms }, { kind = "sum", axes = { 3 } })
  end
  return reshape(weights, { 36, depth, width })
end

---The transposed convolution, cut or padded to the input's size.
local function gradient_by_source(node, gradient, x, weights)
  local geometry, groups, axes = node.attributes.window, node.attributes.groups, x:dim() - 2
  local depth = sizes.quotient(x:bare_size(-1), groups)
  local filters = weights:unflatten(1, list.join(geometry.size, { depth })):movedim(-1, 1):movedim(-1, 2)
  local options = { stride = geometry.stride, dilation = geometry.dilation, groups = groups }
  local whole = gradient[("conv_transpose%dd"):format(axes)](gradient:movedim(-1, 2), filters, options):movedim(2, -1)
  local before = list.join({ 0 }, list.map(geometry.before, function(size) return -size end), { 0 })
  local after = list.map(x:bare_shape(), function(size, axis) return size - before[axis] - whole:bare_size(axis) end)
  return whole:pad_axes(before, after)
end

---Adds examples of zeros. Groups of whole slices take one plan for any batch, where others would fix its size.
local function with_batch_of_slices(node, x)
  local none, count = list.filled(x:dim(), 0), x:bare_size(1)
  local after = list.with(none, 1, 4 * shapes.pieces(count + 2, 4) - count) -- adding 0 or 1 would take other plans
  return node.apply("pad", { x, x:new_zeros({}):to(x.dtype) }, { before = none, after = after })
end

---A convolution too, in which the batch and a group's channels swap places and the gradient is the window.
local function gradient_by_weights(node, gradient, x)
  local geometry, groups, rank = node.attributes.window, node.attributes.groups, x:dim()
  if groups > 1 then
    x = with_batch_of_slices(node, x)
    gradient = with_batch_of_slices(node, gradient)
  end
  local swapped = list.copy(geometry)
  swapped.size = list.slice(gradient:bare_shape(), 2, rank - 1)
  swapped.stride = geometry.dilation
  swapped.dilation = geometry.stride
  local source = x:unflatten(-1, { groups, -1 }):transpose(1, -1):flatten(-2)
  local filters = gradient:movedim(1, -2):flatten(1, -2)
  local sums = node.apply("convolution", { source, filters }, { window = swapped, groups = groups })
  for axis, taps in ipairs(geometry.size) do
    sums = sums:narrow(axis + 1, 1, taps) -- a stride may have left the last pixels unread
  end
  return sums:movedim(1, -2):flatten(1, -2)
end

-- Inputs: batch x spatial axes x channels, and (taps x channels of a group) x result channels.
registry.define("convolution", {
  infer = function(attributes, x, weights)
    return window.result_shape("convolution", x.shape, attributes.window, channels(weights)), x.dtype
  end,
  packed = true,
  multiply_adds = function(value, _, weights)
    return shapes.count(value.shape) * shapes.count(weights.shape, 1, #weights.shape - 1)
  end,
  expand = expand_convolution,
  gradient = function(node, ...)
    return node.needs[1] and gradient_by_source(node, ...) or nil,
      node.needs[2] and gradient_by_weights(node, ...) or nil
  end,
  lower = function(schedule, value, target, x, weights)
    local groups, geometry = value.attributes.groups, value.attributes.window
    if groups > 1 and sizes.equal(groups, channels(x)) then
      return windows.depthwise(schedule, x, weights, geometry, target)
    end
    if groups == 1 and winograd.suits(schedule, x, weights, geometry, target.view) then
      local transformed = schedule:constant(winograd_weights(value.inputs[2]), "float32", true)
      return winograd.convolve(schedule, x, transformed, geometry, target)
    end
    windows.convolve(schedule, x, constant_in_blocks(schedule, weights), geometry, groups, target)
  end,
  saved = {
    inputs = 2,
    attributes = function(rank) return { window = window.saved_geometry(rank), groups = schema.count } end,
    fits = function(attributes, x, weights)
      local groups = attributes.groups
      return window.fits(attributes.window, x)
        and #weights.shape == 2
        and weights.dtype == x.dtype
        and channels(x) % groups + channels(weights) % groups == 0
        and weights.shape[1] == shapes.count(attributes.window.size) * channels(x) / groups
    end,
  },
})
