-- Cutting tensors up, and joining them.
local addressing = require "glnn.tensor.addressing"
local array = require "glnn.array"
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local create = require "glnn.tensor.create"
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local promotion = require "glnn.tensor.promotion"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local tracing = require "glnn.tensor.tracing"

---@class glnn.Tensor
local Tensor = class.methods

local slicing = {}

---An operator's inputs pass as arguments, of which LuaJIT allows under 8000.
local MOST_PARTS = 4000

---`count` places of an axis, `step` apart. The caller keeps them in range.
---@param x glnn.Tensor
---@param axis integer
---@param first integer # from 0
---@param count integer
---@param step? integer
---@return glnn.Tensor
function slicing.run(x, axis, first, count, step)
  local shape = class.value(x).shape
  count = sizes.for_shape(count)
  return tracing.apply("slice", { x }, {
    first = list.with(list.filled(#shape, 0), axis, count ~= 0 and first or 0),
    step = list.with(list.filled(#shape, 1), axis, count ~= 0 and count ~= 1 and step or 1),
    shape = list.with(shape, axis, count),
  })
end

---In PyTorch this would be a view. Whoever overwrites it before using it takes it for one, which `write` refuses.
---@param part glnn.Tensor
---@return glnn.Tensor part
local function as_part(part)
  class.value(part).is_unused_part = true
  return part
end
slicing.as_part = as_part

---@param what string
---@param x glnn.Tensor
---@param axis integer
---@return integer axis
---@return integer size
local function locate(what, x, axis)
  local shape = class.value(x, what).shape
  axis = shapes.axis(what, axis, #shape)
  return axis, shape[axis]
end

---@return integer # from 1, and perhaps out of range
local function position(what, index, size)
  index = check.size(what .. ": an index", index)
  if sizes.equal(index, 0) then
    errors.raise("%s: there is no index 0: indices count from 1, and -1 is the last", what)
  end
  return sizes.less(index, 0) and index + size + 1 or index
end

---Takes the places from `first` to `last`, both included, along an axis. Like string.sub, it stops at the ends.
---@param axis integer
---@param first? integer
---@param last? integer
---@param step? integer # a negative one goes backwards
---@return glnn.Tensor
function Tensor:slice(axis, first, last, step)
  local size
  axis, size = locate("slice", self, axis)
  step = check.whole("slice: the step", step or 1)
  if step == 0 then errors.raise("slice: the step cannot be 0") end
  first = position("slice", first or (step > 0 and 1 or -1), size)
  last = last and sizes.equal(last, 0) and 0 or position("slice", last or (step > 0 and -1 or 1), size)
  first = step > 0 and sizes.max(first, 1) or sizes.min(first, size)
  last = step > 0 and sizes.min(last, size) or sizes.max(last, 1)
  return as_part(slicing.run(self, axis, first - 1, sizes.max(sizes.quotient(last - first, step) + 1, 0), step))
end

---Takes `length` places along an axis.
---@param axis integer
---@param first integer
---@param length integer
---@return glnn.Tensor
function Tensor:narrow(axis, first, length)
  local size
  axis, size = locate("narrow", self, axis)
  first, length = position("narrow", first, size), check.size("narrow: the length", length, 0)
  if sizes.less(first, 1) or sizes.less(size, first + length - 1) then
    errors.raise(
      "narrow: places %d to %d are outside axis %d of %s",
      first,
      first + length - 1,
      axis,
      shapes.format(self:bare_shape())
    )
  end
  return as_part(slicing.run(self, axis, first - 1, length))
end

---Takes one place along an axis, which the result lacks.
---@param axis integer
---@param index integer
---@return glnn.Tensor
function Tensor:select(axis, index)
  local size
  axis, size = locate("select", self, axis)
  local place = position("select", index, size)
  if sizes.less(place, 1) or sizes.less(size, place) then
    errors.raise("select: %d is outside axis %d of %s", index, axis, shapes.format(self:bare_shape()))
  end
  return as_part(slicing.run(self, axis, place - 1, 1):squeeze(axis))
end

---Reverses the order along axes.
---@param axes integer|integer[]
---@return glnn.Tensor
function Tensor:flip(axes)
  local shape = class.value(self, "flip").shape
  local first, step = list.filled(#shape, 0), list.filled(#shape, 1)
  for _, axis in ipairs(shapes.axes("flip", axes or 0, #shape)) do
    first[axis], step[axis] = shape[axis] - 1, -1
  end
  return tracing.apply("slice", { self }, { first = first, step = step, shape = shape })
end

---Cuts an axis into pieces of one size, of which the last may be smaller, or of the listed sizes.
---@param lengths integer|integer[]
---@param axis? integer # 1 by default
---@return glnn.Tensor[]
function Tensor:split(lengths, axis)
  local total
  axis, total = locate("split", self, axis or 1)
  if type(lengths) ~= "table" or sizes.is_open(lengths) then
    local size = check.size("split: the size", lengths, 1)
    lengths = list.map(
      list.range(0, math.max(sizes.fix(shapes.pieces(total, size)) - 1, 0)),
      function(done) return sizes.min(size, total - done * size) end
    )
  end
  lengths = list.map(lengths, function(size) return check.size("split: a size", size, 0) end)
  local sum, firsts = 0, {}
  for index, size in ipairs(lengths) do
    firsts[index], sum = sum, sum + size
  end
  if not sizes.equal(sum, total) then
    errors.raise("split: the sizes add up to %d, but axis %d has %d", sum, axis, total)
  end
  return list.map(lengths, function(size, index) return as_part(slicing.run(self, axis, firsts[index], size)) end)
end

---Cuts an axis into at most `count` pieces of one size, of which the last may be smaller.
---@param count integer
---@param axis? integer # 1 by default
---@return glnn.Tensor[]
function Tensor:chunk(count, axis)
  local _, size = locate("chunk", self, axis or 1)
  count = check.whole("chunk: the count", count, 1)
  return self:split(size ~= 0 and shapes.pieces(size, count) or list.filled(count, 0), axis)
end

---Lists the tensor's places along an axis.
---@param axis? integer # 1 by default
---@return glnn.Tensor[]
function Tensor:unbind(axis)
  local _, size = locate("unbind", self, axis or 1)
  return list.map(list.range(1, sizes.fix(size)), function(index) return self:select(axis or 1, index) end)
end

---Joins tensors along an axis that they have.
---@param tensors glnn.Tensor[]
---@param axis? integer # 1 by default
---@return glnn.Tensor
function slicing.concat(tensors, axis)
  local first = class.value(check.list("concat: the tensors", tensors)[1], "concat")
  local dtype = first.dtype
  axis = shapes.axis("concat", axis or 1, #first.shape)
  for _, tensor in ipairs(tensors) do
    local part = class.value(tensor, "concat")
    if
      #part.shape ~= #first.shape or not shapes.equal(list.with(part.shape, axis, 0), list.with(first.shape, axis, 0))
    then
      errors.raise(
        "concat: %s and %s cannot be joined on axis %d",
        shapes.format(first.shape),
        shapes.format(part.shape),
        axis
      )
    end
    dtype = dtypes.common(dtype, part.dtype)
  end
  if #tensors > MOST_PARTS then
    local first_parts = slicing.concat(list.slice(tensors, 1, MOST_PARTS), axis)
    return slicing.concat({ first_parts, slicing.concat(list.slice(tensors, MOST_PARTS + 1), axis) }, axis)
  end
  return tracing.apply(
    "concat",
    list.map(tensors, function(part) return promotion.cast(part, dtype) end),
    { axis = axis }
  )
end

---Joins tensors of one shape along a new axis.
---@param tensors glnn.Tensor[]
---@param axis? integer # 1 by default
---@return glnn.Tensor
function slicing.stack(tensors, axis)
  check.list("stack: the tensors", tensors)
  return slicing.concat(list.map(tensors, function(tensor) return Tensor.unsqueeze(tensor, axis or 1) end), axis)
end

---Shifts the places along an axis; those that leave one end come in at the other.
---@param shift integer
---@param axis? integer # without one, the flattened tensor is rolled
---@return glnn.Tensor
function Tensor:roll(shift, axis)
  if axis == nil then return Tensor.flatten(self):roll(shift, 1):reshape(self:bare_shape()) end
  local _, size = locate("roll", self, axis)
  local moved = check.size("roll: the shift", shift) % sizes.max(size, 1)
  local pieces = self:split({ size - moved, moved }, axis)
  return slicing.concat({ pieces[2], pieces[1] }, axis)
end

---Gives a copy with a part replaced, from a position along an axis. A part that lacks the axis is one place. A part
---that does not fit is an error.
---@param axis integer
---@param place glnn.Size|glnn.Tensor # from 1
---@param part glnn.Tensor|table|number
---@return glnn.Tensor
function Tensor:put(axis, place, part)
  local size
  axis, size = locate("put", self, axis)
  local shape = class.value(self).shape
  part = promotion.cast(class.unwrap(part) and part or create.constant(array.from_nested(part, self.dtype)), self.dtype)
  if part:dim() == 0 then part = part:expand(list.with(shape, axis, 1)) end
  if part:dim() == #shape - 1 then part = part:unsqueeze(axis) end
  local length = part:dim() == #shape and part:bare_size(axis) or 1
  if not shapes.equal(part:bare_shape(), list.with(shape, axis, length)) then
    errors.raise(
      "put: %s does not fit along axis %d of %s",
      shapes.format(part:bare_shape()),
      axis,
      shapes.format(shape)
    )
  end

  -- A bad position that is refused now leaves a tensor that is written in place as it was.
  if
    class.unwrap(place)
    and class.value(place).buffer
    and tracing.is_known(place --[[@as glnn.Tensor]])
  then
    place = check.whole("put: the position", Tensor.item(place --[[@as glnn.Tensor]]), 1)
  end
  local start = class.unwrap(place) and addressing.integers("put", place --[[@as glnn.Tensor]]):reshape {}
  if not start then
    place = position("put", place, size)
    if sizes.less(place, 1) or sizes.less(size, place + length - 1) then
      errors.raise(
        "put: places %d to %d are outside axis %d of %s",
        place,
        place + length - 1,
        axis,
        shapes.format(shape)
      )
    end
  end
  return tracing.apply("put", {
    self,
    part,
    start or create.numbers({
      place --[[@as integer]],
    }, "int32", {}),
  }, { axis = axis })
end

---Spreads each vector along an axis of its own, so that together they give the coordinates of a grid.
---@param vectors glnn.Tensor[]
---@param options? { indexing: "ij"|"xy" } # "xy" puts the first along the second axis, as NumPy does by default
---@return glnn.Tensor ...
function slicing.meshgrid(vectors, options)
  local indexing = check.options("meshgrid", options, { "indexing" }).indexing or "ij"
  local is_swapped = check.choice("meshgrid: indexing", indexing, { "ij", "xy" }) == "xy"
  local shape = list.map(check.list("meshgrid: the vectors, in a list,", vectors), function(vector)
    local own = class.value(vector, "meshgrid").shape
    return #own == 1 and own[1] or errors.raise("meshgrid: expected vectors, got %s", shapes.format(own))
  end)
  return list.unpack(list.map(vectors, function(vector, axis)
    local grid = vector:reshape(list.with(list.filled(#shape, 1), axis, shape[axis])):expand(shape)
    return is_swapped and #shape > 1 and grid:transpose(1, 2) or grid
  end))
end

return slicing
