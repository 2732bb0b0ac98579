-- Changing a tensor's shape and the order of its axes.
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local contents = require "glnn.tensor.methods.contents"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local tracing = require "glnn.tensor.tracing"

---@class glnn.Tensor
local Tensor = class.methods

---Sizes and axes come as one list or, as in PyTorch, one by one.
local function as_list(first, ...)
  return type(first) == "table" and not sizes.is_open(first) and first or { first, ... }
end

---Gives the same elements another shape, in which one size may be -1.
---@param ... integer[]|integer
---@return glnn.Tensor
function Tensor:reshape(...)
  local old, wanted = class.value(self, "reshape").shape, shapes.check("reshape", as_list(...), -1)
  local shape, open = wanted, list.find(wanted, -1)
  if open then
    local known = shapes.count(list.with(wanted, open, 1))
    shape = list.with(wanted, open, known ~= 0 and sizes.for_shape(sizes.quotient(shapes.count(old), known)) or -1)
  end
  if list.find(shape, -1) or not sizes.equal(shapes.count(shape), shapes.count(old)) then
    errors.raise("reshape: the elements of %s do not fill %s", shapes.format(old), shapes.format(wanted))
  end
  return contents.copy(self, shape)
end

---The same as reshape; like every operator it gives a value, which a later write does not change.
---@param ... integer[]|integer
---@return glnn.Tensor
function Tensor:view(...) return Tensor.reshape(self, ...) end

---Gives the same elements another tensor's shape.
---@param other glnn.Tensor
---@return glnn.Tensor
function Tensor:view_as(other) return Tensor.reshape(self, class.value(other, "view_as").shape) end

---The same as clone, since every tensor is contiguous.
---@return glnn.Tensor
function Tensor:contiguous() return Tensor.clone(self) end

---Merges the axes from `first` to `last`, by default all of them.
---@param first? integer
---@param last? integer
---@return glnn.Tensor
function Tensor:flatten(first, last)
  local shape = class.value(self, "flatten").shape
  shape = shapes.lift(shape, 1)
  first, last = shapes.axis("flatten", first or 1, #shape), shapes.axis("flatten", last or -1, #shape)
  if first > last then errors.raise("flatten: axis %d comes after axis %d", first, last) end
  local merged = { shapes.count(shape, first, last) }
  return self:reshape(list.join(list.slice(shape, 1, first - 1), merged, list.slice(shape, last + 1)))
end

---Splits one axis into several.
---@param axis integer
---@param parts integer[] # their sizes
---@return glnn.Tensor
function Tensor:unflatten(axis, parts)
  local shape = class.value(self, "unflatten").shape
  axis = shapes.axis("unflatten", axis, #shape)
  parts = shapes.check("unflatten", parts, -1)
  return self:reshape(list.join(list.slice(shape, 1, axis - 1), parts, list.slice(shape, axis + 1)))
end

---Removes the given axes, or all, where their size is one.
---@param axes? integer|integer[]
---@return glnn.Tensor
function Tensor:squeeze(axes)
  local shape = class.value(self, "squeeze").shape
  local chosen = shapes.axes("squeeze", axes or list.range(1, #shape), #shape)
  return self:reshape(
    list.filter(shape, function(size, axis) return not (list.find(chosen, axis) and sizes.equal(size, 1)) end)
  )
end

---Adds axes of size one, at the given places of the result.
---@param axes integer|integer[]
---@return glnn.Tensor
function Tensor:unsqueeze(axes)
  local shape = list.slice(class.value(self, "unsqueeze").shape)
  local places = shapes.axes("unsqueeze", axes or 0, #shape + #as_list(axes or 0))
  table.sort(places)
  for _, place in ipairs(places) do
    table.insert(shape, place, 1)
  end
  return self:reshape(shape)
end

---Reorders the axes.
---@param ... integer[]|integer
---@return glnn.Tensor
function Tensor:permute(...)
  local shape = class.value(self, "permute").shape
  local order = shapes.axes("permute", as_list(...), #shape)
  if #order ~= #shape then
    errors.raise("permute: a %s tensor has %d axes, got %d", shapes.format(shape), #shape, #order)
  end
  return tracing.apply("permute", { self }, { order = order })
end

---Swaps two axes, by default the last two.
---@param a? integer
---@param b? integer
---@return glnn.Tensor
function Tensor:transpose(a, b)
  local order = list.range(1, Tensor.dim(self))
  a, b = shapes.axis("transpose", a or -2, #order), shapes.axis("transpose", b or -1, #order)
  order[a], order[b] = b, a
  return self:permute(order)
end

---Swaps the axes of a matrix.
---@return glnn.Tensor
function Tensor:t() return Tensor.dim(self) < 2 and self:clone() or self:permute { 2, 1 } end

---Moves one axis to another place.
---@param from integer
---@param to integer
---@return glnn.Tensor
function Tensor:movedim(from, to)
  local order = list.range(1, Tensor.dim(self))
  from, to = shapes.axis("movedim", from, #order), shapes.axis("movedim", to, #order)
  table.insert(order, to, table.remove(order, from))
  return self:permute(order)
end

---Broadcasts to a shape, in which -1 keeps a size.
---@param ... integer[]|integer
---@return glnn.Tensor
function Tensor:expand(...)
  local old, wanted = class.value(self, "expand").shape, shapes.check("expand", as_list(...), -1)
  local shape = list.map(wanted, function(size, axis) return size == -1 and old[axis - #wanted + #old] or size end)
  if list.find(shape, -1) or not shapes.equal(shapes.broadcast(old, shape) or { -1 }, shape) then
    errors.raise("expand: %s does not broadcast to %s", shapes.format(old), shapes.format(wanted))
  end
  return tracing.apply("expand", { self }, { shape = shape })
end

---Broadcasts to another tensor's shape.
---@param other glnn.Tensor
---@return glnn.Tensor
function Tensor:expand_as(other) return Tensor.expand(self, class.value(other, "expand_as").shape) end

---@param tensor glnn.Tensor
---@param axis integer
---@param count integer
---@param place 0|1 # of the copies: 0 repeats the whole axis, and 1 each element
---@return glnn.Tensor
local function repeat_axis(tensor, axis, count, place)
  local split = tensor:unsqueeze(axis + place)
  return split:expand(list.with(split:bare_shape(), axis + place, count)):flatten(axis, axis + 1)
end

---Repeats the whole tensor along each axis.
---@param ... integer[]|integer
---@return glnn.Tensor
function Tensor:tile(...)
  local counts = shapes.lift(shapes.check("tile", as_list(...)), Tensor.dim(self))
  local result = self:reshape(shapes.lift(self:bare_shape(), #counts))
  for axis = #counts, 1, -1 do
    if counts[axis] ~= 1 then result = repeat_axis(result, axis, counts[axis], 0) end
  end
  return result
end

---Repeats each element along an axis or, without one, of the flattened tensor.
---@param count integer
---@param axis? integer
---@return glnn.Tensor
function Tensor:repeat_interleave(count, axis)
  local x = axis and self or Tensor.flatten(self)
  count = check.size("repeat_interleave: the count", count, 0)
  return repeat_axis(x, shapes.axis("repeat_interleave", axis or 1, Tensor.dim(x)), count, 1)
end

---Moves blocks of factor x factor channels into height and width, which are the last two axes.
---@param factor integer
---@return glnn.Tensor
function Tensor:pixel_shuffle(factor)
  local shape, size = class.value(self, "pixel_shuffle").shape, check.whole("pixel_shuffle: the factor", factor, 1)
  local height, width = shape[#shape - 1], shape[#shape]
  if #shape < 3 or not sizes.equal(shape[#shape - 2] % (size * size), 0) then
    errors.raise("pixel_shuffle: the channels of %s are not a multiple of %d", shapes.format(shape), size * size)
  end
  local planes = list.with(list.slice(shape, 1, #shape - 2), #shape - 2, shape[#shape - 2] / (size * size))
  local blocks = self:reshape { shapes.count(planes), size, size, height, width }:permute { 1, 4, 2, 5, 3 }
  return blocks:reshape(list.join(planes, { height * size, width * size }))
end

---Moves blocks of factor x factor pixels into the channels.
---@param factor integer
---@return glnn.Tensor
function Tensor:pixel_unshuffle(factor)
  local shape, size = class.value(self, "pixel_unshuffle").shape, check.whole("pixel_unshuffle: the factor", factor, 1)
  if #shape < 3 or not sizes.equal(shape[#shape - 1] % size, 0) or not sizes.equal(shape[#shape] % size, 0) then
    errors.raise("pixel_unshuffle: the height and width of %s are not multiples of %d", shapes.format(shape), size)
  end
  local height, width = shape[#shape - 1] / size, shape[#shape] / size
  local blocks =
    self:reshape { shapes.count(shape, 1, #shape - 2), height, size, width, size }:permute { 1, 3, 5, 2, 4 }
  return blocks:reshape(list.join(list.slice(shape, 1, #shape - 3), { shape[#shape - 2] * size * size, height, width }))
end
