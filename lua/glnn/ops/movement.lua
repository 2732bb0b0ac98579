-- Operators that move elements without changing them. The tensor layer checks their attributes.
local array = require "glnn.array"
local list = require "glnn.base.list"
local map = require "glnn.kernels.map"
local registry = require "glnn.ops.registry"
local schema = require "glnn.ops.schema"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local views = require "glnn.kernels.views"

local record = registry.record

local function given_shape(attributes, x) return attributes.shape, x.dtype end

---Folds a view by copying the host array through the same strides that a kernel would use.
local function fold_view(value, x)
  local view = value.operator.restride(views.whole(nil, x.shape), value)
  return array.view(x, view.shape, view.strides, view.offset)
end

---Attributes that are all lists with an entry for each axis, for the axes before a permutation.
local function unpermute_lists(attributes, order)
  local inverse, result = shapes.inverse(order), {}
  for name, entries in pairs(attributes) do
    result[name] = list.pick(entries, inverse)
  end
  return result
end

registry.define("reshape", {
  infer = given_shape,
  sized = { "shape" },
  restride = function(view, value) return views.reshape(view, value.shape) end,
  fold = function(value, x) return array.reshape(x, value.shape) end,
  gradient = function(_, gradient, x) return gradient:reshape(x:bare_shape()) end,
  saved = {
    inputs = 1,
    attributes = { shape = schema.shape },
    fits = function(attributes, x)
      shapes.check_limits("reshape", attributes.shape)
      return sizes.equal(shapes.count(attributes.shape), shapes.count(x.shape))
    end,
  },
})

-- Gives its input, and no gradient.
registry.define("detach", {
  infer = function(_, x) return x.shape, x.dtype end,
  expand = function(_, x) return x end,
  saved = { inputs = 1, attributes = {} },
})

registry.define("permute", {
  infer = function(attributes, x) return list.pick(x.shape, attributes.order), x.dtype end,
  restride = function(view, value) return views.permute(view, value.attributes.order) end,
  fold = fold_view,
  gradient = function(node, gradient) return gradient:permute(shapes.inverse(node.attributes.order)) end,
  saved = {
    inputs = 1,
    attributes = function(rank) return { order = schema.list(schema.whole(1, rank), rank) } end,
    fits = function(attributes) return list.are_distinct(attributes.order) end,
  },
})

registry.define("expand", {
  infer = given_shape,
  sized = { "shape" },
  restride = function(view, value) return views.broadcast(view, value.shape) end,
  fold = fold_view,
  gradient = function(_, gradient) return gradient end,
  saved = {
    inputs = 1,
    attributes = { shape = schema.shape },
    fits = function(attributes, x)
      local both = shapes.broadcast(x.shape, attributes.shape)
      return both and shapes.equal(both, attributes.shape)
    end,
  },
})

-- Made by the compiler only. The last axis grows to `channels`, and the new ones hold anything.
registry.define("widen", {
  infer = function(attributes, x) return list.with(x.shape, #x.shape, attributes.channels), x.dtype end,
  restride = function(view, value) return views.widen(view, value.attributes.channels) end,
})

local function is_slice_of(attributes, x)
  if sizes.equal(shapes.count(attributes.shape), 0) then return true end
  return list.all(x.shape, function(size, axis)
    local first = attributes.first[axis]
    local final = first + (attributes.shape[axis] - 1.0) * attributes.step[axis]
    return sizes.fix(attributes.step[axis]) ~= 0
      and sizes.at_most(0, sizes.min(first, final))
      and sizes.less(sizes.max(first, final), size)
  end)
end

---Puts `step` - 1 zeros between the places of an axis.
---@param x glnn.Tensor
---@param axis integer
---@param step integer
---@return glnn.Tensor
local function spread(x, axis, step)
  local none = list.filled(x:dim() + 1, 0)
  local spaced = x:unsqueeze(axis + 1):pad_axes(none, list.with(none, axis + 1, step - 1)):flatten(axis, axis + 1)
  return spaced:narrow(axis, 1, (x:bare_size(axis) - 1) * step + 1)
end

local function gradient_of_slice(node, gradient, x)
  local before, after = {}, {}
  for axis, size in ipairs(x:bare_shape()) do
    local step = sizes.fix(node.attributes.step[axis])
    if step < 0 then gradient = gradient:flip(axis) end
    if math.abs(step) > 1 and gradient:bare_size(axis) ~= 1 then gradient = spread(gradient, axis, math.abs(step)) end
    local length = gradient:bare_size(axis)
    before[axis] = node.attributes.first[axis] - (step < 0 and length - 1 or 0)
    after[axis] = size - before[axis] - length
  end
  return gradient:pad_axes(before, after)
end

-- `first` counts from 0.
registry.define("slice", {
  infer = given_shape,
  sized = { "first", "shape" },
  restride = function(view, value)
    local cut = value.attributes
    return views.slice(view, cut.first, cut.step, value.shape)
  end,
  fold = fold_view,
  permuted = unpermute_lists,
  gradient = gradient_of_slice,
  saved = {
    inputs = 1,
    attributes = function(rank)
      return {
        first = schema.list(schema.whole(-1), rank),
        step = schema.list(schema.whole(-2 ^ 53, 2 ^ 53), rank),
        shape = schema.list(schema.size, rank),
      }
    end,
    fits = is_slice_of,
  },
})

registry.define("concat", {
  infer = function(attributes, first, ...)
    local size = first.shape[attributes.axis]
    for _, part in ipairs { ... } do
      size = size + part.shape[attributes.axis]
    end
    return list.with(first.shape, attributes.axis, size), first.dtype
  end,
  fold = function(value, ...) return array.concat({ ... }, value.attributes.axis) end,
  permuted = function(attributes, order) return { axis = order[attributes.axis] } end,
  gradient = function(node, gradient, ...)
    local axis = node.attributes.axis
    return list.unpack(gradient:split(list.map({ ... }, function(part) return part:bare_size(axis) end), axis))
  end,
  final = true,
  lower = function(schedule, value, target, ...)
    local axis, first = value.attributes.axis, 0
    for _, part in ipairs { ... } do
      -- A part that is already in the slot was written there by its own kernel.
      if part.slot ~= target.view.slot then
        map.copy(schedule, part, views.part(target.view, axis, first, part.shape[axis]))
      end
      first = first + part.shape[axis]
    end
  end,
  saved = {
    attributes = schema.one_axis,
    fits = function(attributes, first, ...)
      local function matches(part)
        return part.dtype == first.dtype and shapes.equal_except(part.shape, first.shape, attributes.axis)
      end
      return list.all({ ... }, matches)
    end,
  },
})

-- The second input is the scalar to pad with.
registry.define("pad", {
  infer = function(attributes, x)
    local before, after = attributes.before, attributes.after
    return list.map(x.shape, function(size, axis) return before[axis] + size + after[axis] end), x.dtype
  end,
  sized = { "before", "after" },
  permuted = unpermute_lists,
  leading = 1,
  fold = function(value, x, filler)
    return array.pad(x, value.attributes.before, value.attributes.after, array.to_list(filler)[1])
  end,
  gradient = function(node, gradient)
    local function negative(size) return -size end
    local inner =
      gradient:pad_axes(list.map(node.attributes.before, negative), list.map(node.attributes.after, negative))
    return inner, node.needs[2] and gradient:sum() - inner:sum() or nil
  end,
  expand = function(value, x, filler)
    for axis = #x.shape, 1, -1 do
      local function border(size)
        return { size ~= 0 and record("expand", { filler }, { shape = list.with(x.shape, axis, size) }) or nil }
      end
      local parts = list.join(border(value.attributes.before[axis]), { x }, border(value.attributes.after[axis]))
      x = record("concat", parts, { axis = axis })
    end
    return x
  end,
  saved = {
    inputs = 2,
    attributes = function(rank)
      return { before = schema.list(schema.size, rank), after = schema.list(schema.size, rank) }
    end,
    fits = function(_, x, filler) return #filler.shape == 0 and filler.dtype == x.dtype end,
  },
})
