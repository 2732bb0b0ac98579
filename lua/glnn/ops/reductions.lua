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

-- Of floats, channels last. `kind` is max, argmax or average; `counted` is the padding that an average counts.
registry.define("pool", {
  infer = function(attributes, x)
    local shape = window.result_shape("pool", x.shape, attributes.window, x.shape[#x.shape])
    return shape, attributes.kind == "argmax" and "int32" or x.dtype
  end,
  packed = true,
  expand = as_reduction,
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
