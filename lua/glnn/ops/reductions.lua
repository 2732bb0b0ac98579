-- Operators that combine many elements into one: along whole axes, or over a sliding window.
local array = require "glnn.array"
local dtypes = require "glnn.base.dtypes"
local list = require "glnn.base.list"
local normalise = require "glnn.kernels.normalise"
local reduce = require "glnn.kernels.reduce"
local registry = require "glnn.ops.registry"
local scan = require "glnn.kernels.scan"
local schema = require "glnn.ops.schema"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local tables = require "glnn.ops.tables"
local window = require "glnn.ops.window"
local windows = require "glnn.kernels.windows"

local record = registry.record

local function gradient_of_reduction(node, gradient, x)
  local kind, axes = node.attributes.kind, node.attributes.axes
  if kind == "sum" then return gradient end
  if kind ~= "prod" then
    local is_extreme = x:eq(node.result)
    return (gradient / is_extreme:float():sum(axes, true)):where(is_extreme, 0)
  end
  -- The product of all the other factors, without dividing by a zero.
  local is_zero = x:eq(0)
  local factors, zeros = x:where(x:ne(0), 1), is_zero:int():sum(axes, true)
  return (gradient * factors:prod(axes, true) / factors):where(zeros:eq(is_zero:int()), 0)
end

-- `kind` is sum, prod, max or min. The axes stay, with size one.
registry.define("reduce", {
  infer = function(attributes, x)
    return list.map(x.shape, function(size, axis) return list.find(attributes.axes, axis) and 1 or size end), x.dtype
  end,
  permuted = function(attributes, order)
    local axes = list.pick(order, attributes.axes)
    return { kind = attributes.kind, axes = axes }
  end,
  fold = function(value, x)
    if shapes.count(x.shape) == 0 then return nil end
    for _, axis in ipairs(value.attributes.axes) do
      x = array.reduce(value.attributes.kind, x, axis)
    end
    return array.convert(x, value.dtype)
  end,
  gradient = gradient_of_reduction,
  can_fault = function(value) return reduce.can_overflow(value.attributes.kind, value.dtype) end,
  lower = function(schedule, value, target, x)
    reduce.axes(schedule, value.attributes.kind, x, value.attributes.axes, target)
  end,
  saved = {
    inputs = 1,
    attributes = function(rank)
      return { kind = schema.choice { "sum", "prod", "max", "min" }, axes = schema.list(schema.whole(1, rank)) }
    end,
    fits = function(attributes) return list.are_distinct(attributes.axes) end,
  },
})

---Each round combines a place with the one `distance` before it, and the distance doubles.
---@param x glnn.Array
---@param axis integer
---@param kind "sum"|"prod"
---@return glnn.Array
local function running_on_host(x, axis, kind)
  local none, distance = list.filled(#x.shape, 0), 1
  while distance < x.shape[axis] do
    local padded = array.pad(x, list.with(none, axis, distance), none, reduce.KINDS[kind].int32)
    local earlier = array.view(padded, x.shape, shapes.strides(padded.shape), 0)
    x = array.map(kind == "sum" and "add" or "mul", x.dtype, x, earlier)
    distance = 2 * distance
  end
  return x
end

local function sums_from_end(x, axis) return x:flip(axis):cumsum(axis):flip(axis) end

local RUNNING_GRADIENTS = {
  sum = function(node, gradient) return sums_from_end(gradient, node.attributes.axis) end,
  -- The first zero is the one factor that cannot be divided out of the products after it.
  prod = function(node, gradient, x)
    local axis, is_zero = node.attributes.axis, x:eq(0)
    local is_first_zero = is_zero:logical_and(is_zero:int():cumsum(axis):eq(1))
    local at_first_zero = sums_from_end(gradient * x:masked_fill(is_first_zero, 1):cumprod(axis), axis)
    return at_first_zero:where(is_first_zero, sums_from_end(gradient * node.result, axis) / x:masked_fill(is_zero, 1))
  end,
}

for name, kind in pairs { cumsum = "sum", cumprod = "prod" } do
  registry.define(name, {
    infer = function(_, x) return x.shape, x.dtype end,
    permuted = function(attributes, order) return { axis = order[attributes.axis] } end,
    fold = function(value, x) return running_on_host(x, value.attributes.axis, kind) end,
    -- The kernel moves whole slices, so the axis cannot be the channels.
    expand = function(value, x)
      if value.attributes.axis < #x.shape then return nil end
      local rows = record("reshape", { x }, { shape = list.join(x.shape, { 1 }) })
      return record("reshape", { record(name, { rows }, value.attributes) }, { shape = value.shape })
    end,
    gradient = RUNNING_GRADIENTS[kind],
    can_fault = function(value) return reduce.can_overflow(kind, value.dtype) end,
    lower = function(schedule, value, target, x) scan.axis(schedule, kind, x, value.attributes.axis, target) end,
    saved = { inputs = 1, attributes = schema.one_axis },
  })
end

-- Made by the compiler only, of a softmax or layer norm along the last axis.
registry.define("normalise", {
  infer = function(_, x) return x.shape, x.dtype end,
  lower = function(schedule, value, target, x) normalise.rows(schedule, value.attributes, x, target) end,
})

---A window that is the whole image is a reduction, which is parallel and has no limit on its size.
local function as_reduction(value, x)
  local kind, geometry = value.attributes.kind, value.attributes.window
  local image = list.slice(x.shape, 2, #x.shape - 1)
  local whole = list.equal(sizes.resolve(geometry.size), sizes.resolve(image)) and not window.is_padded(geometry)
  if not whole or kind == "argmax" or not shapes.equal(geometry.size, image) then return nil end
  local axes = list.range(2, #x.shape - 1)
  if kind == "max" then return record("reduce", { x }, { kind = "max", axes = axes }) end
  local sum = record("reduce", { x }, { kind = "sum", axes = axes })
  return record("div", { sum, tables.scalar(shapes.count(geometry.size), "float32") }, { dtype = x.dtype })
end

---An average is a depthwise convolution with ones, over a count that differs at the borders.
local function composed_average(node, x)
  local geometry, channels = node.attributes.window, x:bare_size(-1)
  local function sums(picture, count)
    local ones = x:new_zeros { shapes.count(geometry.size), count } + 1
    return node.apply("convolution", { picture, ones }, { window = geometry, groups = sizes.fix(count) })
  end
  local ones = x:new_zeros(list.join({ 1 }, list.slice(x:bare_shape(), 2, x:dim() - 1), { 1 })) + 1
  return sums(x:float(), channels) * (node.apply("pool", { ones }, node.attributes) / sums(ones, 1):maximum(1))
end

---A maximum is the element at the place that the pool finds. Where the windows tile the image, each one picks its own
---by a comparison, whose gradient needs no scatter.
local function composed_maximum(node, x)
  local geometry, shape = node.attributes.window, node.result:bare_shape()
  local places = node.apply("pool", { x }, { kind = "argmax", window = geometry })
  local pixels = x:flatten(2, -2)
  local function is_tiled(size, axis) return size == geometry.stride[axis] and geometry.dilation[axis] == 1 end
  if window.is_padded(geometry) or not list.all(geometry.size, is_tiled) then
    return pixels:gather(2, places:flatten(2, -2) + 1):reshape(shape)
  end
  local function by_window(picture)
    for axis = #geometry.size, 1, -1 do
      local split = { shape[axis + 1], geometry.size[axis] }
      picture = picture:narrow(axis + 1, 1, split[1] * split[2]):unflatten(axis + 1, split)
    end
    return picture
  end
  local within = list.map(geometry.size, function(_, axis) return 2 * axis + 1 end)
  for _, axis in ipairs(within) do
    places = places:unsqueeze(axis)
  end
  local numbers = pixels:positions(2):unflatten(2, list.slice(x:bare_shape(), 2, x:dim() - 1))
  return by_window(x):where(by_window(numbers):eq(places), 0):sum(within)
end

-- Of floats, channels last. `kind` is max, argmax or average; `counted` is the padding that an average counts.
registry.define("pool", {
  infer = function(attributes, x)
    local shape = window.result_shape("pool", x.shape, attributes.window, x.shape[#x.shape])
    return shape, attributes.kind == "argmax" and "int32" or x.dtype
  end,
  packed = true,
  expand = as_reduction,
  composition = function(node, x)
    return (node.attributes.kind == "max" and composed_maximum or composed_average)(node, x)
  end,
  lower = function(schedule, value, target, x)
    windows.pool(schedule, value.attributes.kind, x, value.attributes.window, value.attributes.counted, target)
  end,
  saved = {
    inputs = 1,
    attributes = function(rank)
      return {
        kind = schema.choice { "max", "argmax", "average" },
        window = window.saved_geometry(rank),
        counted = schema.optional(window.saved_padding(rank)),
      }
    end,
    fits = function(attributes, x)
      local counts_as_it_should = (attributes.kind == "average") == (attributes.counted ~= nil)
      return window.fits(attributes.window, x) and dtypes.is_float(x.dtype) and counts_as_it_should
    end,
  },
})
