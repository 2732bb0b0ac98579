-- Cutting tensors up, joining them, and padding them.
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
local sizes = require "glnn.base.sizes"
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
  return slicing.run(self, axis, first - 1, sizes.max(sizes.quotient(last - first, step) + 1, 0), step)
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
      shapes.format(self:open_shape())
    )
  end
  return slicing.run(self, axis, first - 1, length)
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
    errors.raise("select: %d is outside axis %d of %s", index, axis, shapes.format(self:open_shape()))
  end
  return slicing.run(self, axis, place - 1, 1):squeeze(axis)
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
  return list.map(lengths, function(size, index) return slicing.run(self, axis, firsts[index], size) end)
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
  local first = class.value(check.type("concat: the list of tensors", tensors, "table")[1], "concat")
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
  check.type("stack: the list of tensors", tensors, "table")
  return slicing.concat(list.map(tensors, function(tensor) return Tensor.unsqueeze(tensor, axis or 1) end), axis)
end

---Shifts the places along an axis; those that leave one end come in at the other.
---@param shift integer
---@param axis? integer # without one, the flattened tensor is rolled
---@return glnn.Tensor
function Tensor:roll(shift, axis)
  if axis == nil then return Tensor.flatten(self):roll(shift, 1):reshape(self:open_shape()) end
  local _, size = locate("roll", self, axis)
  local moved = check.size("roll: the shift", shift) % sizes.max(size, 1)
  local pieces = self:split({ size - moved, moved }, axis)
  return slicing.concat({ pieces[2], pieces[1] }, axis)
end

---Gives a copy with a part replaced, from a position along an axis. A part that lacks the axis is one place. Where the
---position is a tensor, places that fall outside are dropped.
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
  local length = part:dim() == #shape and part:open_size(axis) or 1
  if not shapes.equal(part:open_shape(), list.with(shape, axis, length)) then
    errors.raise(
      "put: %s does not fit along axis %d of %s",
      shapes.format(part:open_shape()),
      axis,
      shapes.format(shape)
    )
  end

  local start = class.unwrap(place) and promotion.cast(place --[[@as glnn.Tensor]], "int32"):reshape {}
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

local function fold_back(place, period, turn)
  place = place % math.max(period, 1)
  return math.min(place, turn - place)
end

---Where each mode finds a place, from 0, that may be outside the axis.
local BORDERS = {
  replicate = function(place, size) return math.min(math.max(place, 0), size - 1) end,
  circular = function(place, size) return place % size end,
  reflect = function(place, size) return fold_back(place, 2 * size - 2, 2 * size - 2) end,
  symmetric = function(place, size) return fold_back(place, 2 * size, 2 * size - 1) end,
}

---@return integer[]
local function border_places(mode, first, last, size)
  return list.map(list.range(first, last), function(place) return BORDERS[mode](place, size) end)
end

local function pad_from_inside(x, axis, before, after, mode)
  local size = x:open_size(axis)
  if size == 0 then errors.raise("pad: axis %d is empty, so it has nothing to %s", axis, mode) end
  shapes.check_count("places of padding", before + after, 2 ^ 20)
  local function border(first, last)
    return addressing.take(
      x,
      create.tabulated({ last - first + 1 }, "int32", border_places, mode, first, last, size),
      axis
    )
  end
  local padded = slicing.concat({ border(-before, -1), x, border(size, size + after - 1) }, axis)
  return tracing.saved_as(padded, "extend", x, { axis = axis, before = before, after = after, mode = mode })
end

---Pads every axis; a negative amount crops.
---@param x glnn.Tensor
---@param before integer[]
---@param after integer[]
---@param mode? string
---@param value? glnn.Operand
---@return glnn.Tensor
function slicing.pad(x, before, after, mode, value)
  mode =
    check.choice("pad: the mode", mode or "constant", { "constant", "reflect", "replicate", "circular", "symmetric" })
  local added_before, added_after = {}, {}
  for axis, size in ipairs(x:open_shape()) do
    local low, high = check.size("pad: an amount", before[axis]), check.size("pad: an amount", after[axis])
    local kept = size + sizes.min(low, 0) + sizes.min(high, 0)
    if sizes.less(kept, 0) and mode == "constant" and sizes.at_most(0, size + low + high) then
      low, high, kept = -size, size + low + high, 0
    end
    if sizes.less(kept, 0) then
      errors.raise("pad: cannot crop axis %d of %s by %d", axis, shapes.format(x.shape), size - kept)
    end
    if kept ~= size then x = slicing.run(x, axis, sizes.max(-low, 0), kept) end
    low, high = sizes.max(low, 0), sizes.max(high, 0)
    if mode ~= "constant" and sizes.less(0, low + high) then
      x, low, high = pad_from_inside(x, axis, low, high, mode), 0, 0
    end
    added_before[axis], added_after[axis] = low, high
  end
  local filler = class.unwrap(value) and promotion.cast(value --[[@as glnn.Tensor]], x.dtype):reshape {}
    or create.numbers({
      value --[[@as number]] or 0,
    }, x.dtype, {})
  return tracing.apply("pad", { x, filler }, { before = added_before, after = added_after })
end

---Pads the last axes. The amounts come in pairs from the last axis backwards: left, right, top, bottom, ...
---@param amounts integer[]
---@param mode? "constant"|"reflect"|"replicate"|"circular"|"symmetric"|{ mode: string?, value: number? }
---@param value? number # for the constant mode; 0 by default
---@return glnn.Tensor
function Tensor:pad(amounts, mode, value)
  local options = type(mode) == "table" and check.options("pad", mode, { "mode", "value" })
    or { mode = mode, value = value }
  local rank, before, after = Tensor.dim(self), {}, {}
  if #check.type("pad: the amounts", amounts, "table") % 2 ~= 0 or #amounts > 2 * rank then
    errors.raise(
      "pad: expected at most %d pairs of amounts for %s, got %d numbers",
      rank,
      shapes.format(self:open_shape()),
      #amounts
    )
  end
  for axis = 1, rank do
    before[axis], after[axis] = amounts[2 * (rank - axis) + 1] or 0, amounts[2 * (rank - axis) + 2] or 0
  end
  return slicing.pad(self, before, after, options.mode --[[@as string]], options.value)
end

return slicing
