-- Gathering, scattering and sorting, with indices that count from 1.
local addressing = require "glnn.tensor.addressing"
local array = require "glnn.array"
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local create = require "glnn.tensor.create"
local errors = require "glnn.base.errors"
local promotion = require "glnn.tensor.promotion"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local slicing = require "glnn.tensor.methods.slicing"
local tracing = require "glnn.tensor.tracing"

---@class glnn.Tensor
local Tensor = class.methods

---@param what string
---@param host glnn.Array
---@param size integer
local function check_range(what, host, size)
  if shapes.count(host.shape) == 0 then return end
  local distances = array.map("abs", "int64", array.reshape(host, { shapes.count(host.shape) }))
  local nearest, farthest =
    array.to_list(array.reduce("min", distances, 1))[1], array.to_list(array.reduce("max", distances, 1))[1]
  if nearest == 0 then errors.raise("%s: there is no index 0: indices count from 1, and -1 is the last", what) end
  if sizes.less(size, farthest) then
    errors.raise("%s: index %d is outside an axis of size %d", what, farthest, size)
  end
end

---The axis, and the user's indices counted from 0. Those that are not known now are checked on the device.
---@param what string
---@param x glnn.Tensor
---@param axis integer
---@param indices glnn.Tensor|table
---@return integer axis
---@return glnn.Tensor indices
local function from_one(what, x, axis, indices)
  axis = shapes.axis(what, axis, #class.value(x, what).shape)
  local tensor = addressing.integers(what, indices)
  if not tracing.is_known(tensor) then return axis, addressing.places(tensor, x:bare_size(axis), { origin = 1 }) end
  check_range(what, tracing.read(tensor, what), x:bare_size(axis))
  return axis, tensor - tensor:gt(0)
end

---Takes whole places along an axis.
---@param axis integer
---@param indices glnn.Tensor|integer[]
---@return glnn.Tensor
function Tensor:index_select(axis, indices)
  axis, indices = from_one("index_select", self, axis, indices)
  return addressing.take(self, indices, axis)
end

---The same as index_select, by its name in Torch7.
---@param axis integer
---@param indices glnn.Tensor|integer[]
---@return glnn.Tensor
function Tensor:index(axis, indices) return Tensor.index_select(self, axis, indices) end

---Takes one element for each index, which stands in for its own position along the axis.
---@param axis integer
---@param indices glnn.Tensor|table # of the same rank
---@return glnn.Tensor
function Tensor:gather(axis, indices)
  axis, indices = from_one("gather", self, axis, indices)
  return addressing.take_along(self, indices, axis)
end

---Gives a copy with `source` put where gather would read, or combined with what is there.
---@param axis integer
---@param indices glnn.Tensor|table
---@param source glnn.Operand
---@param options? { reduce: "sum"|"prod"|"max"|"min" }
---@return glnn.Tensor
function Tensor:scatter(axis, indices, source, options)
  local reduction = check.options("scatter", options, { "reduce" }).reduce
  if reduction then check.choice("scatter: reduce", reduction, { "sum", "prod", "max", "min" }) end
  axis, indices = from_one("scatter", self, axis, indices)
  local updates = promotion.as_tensor(source, self.dtype)
  for at, size in ipairs(class.value(updates, "scatter").shape) do
    if at <= indices:dim() and sizes.less(indices:bare_size(at), size) then
      updates = slicing.run(updates, at, 0, indices:bare_size(at))
    end
  end
  return addressing.put_along(self, indices, updates:expand(indices:bare_shape()), axis, reduction)
end

---Gives a copy with `source` added where gather would read.
---@param axis integer
---@param indices glnn.Tensor|table
---@param source glnn.Operand
---@return glnn.Tensor
function Tensor:scatter_add(axis, indices, source)
  return Tensor.scatter(self, axis, indices, source, { reduce = "sum" })
end

---Sorts along an axis; equal elements keep their order.
---@param axis? integer # the last by default
---@param descending? boolean|{ descending: boolean }
---@return glnn.Tensor values
---@return glnn.Tensor indices
function Tensor:sort(axis, descending)
  axis = shapes.axis("sort", axis or -1, Tensor.dim(self))
  local order = addressing.order(self, axis, check.flag("sort", "descending", descending, false))
  return addressing.take_along(self, order, axis), order + 1
end

---Gives the indices that sort the tensor along an axis.
---@param axis? integer # the last by default
---@param descending? boolean|{ descending: boolean }
---@return glnn.Tensor
function Tensor:argsort(axis, descending)
  axis = shapes.axis("argsort", axis or -1, Tensor.dim(self))
  return addressing.order(self, axis, check.flag("argsort", "descending", descending, false)) + 1
end

---Gives the `count` largest, or smallest, elements along an axis, in order.
---@param count integer
---@param axis? integer # the last by default
---@param largest? boolean|{ largest: boolean } # true by default
---@return glnn.Tensor values
---@return glnn.Tensor indices
function Tensor:topk(count, axis, largest)
  axis, count = shapes.axis("topk", axis or -1, Tensor.dim(self)), check.size("topk: the count", count, 0)
  if sizes.less(self:bare_size(axis), count) then
    errors.raise("topk: axis %d of %s has fewer than %d", axis, shapes.format(self:bare_shape()), count)
  end
  local order = addressing.top(self, axis, count, check.flag("topk", "largest", largest, true))
  return addressing.take_along(self, order, axis), order + 1
end

---Lists the coordinates of the elements that are not zero, one to a row.
---@return glnn.Tensor
function Tensor:nonzero() return addressing.nonzero(self):t() + 1 end

---Lists the elements where `mask` holds.
---@param mask glnn.Tensor
---@return glnn.Tensor
function Tensor:masked_select(mask)
  local chosen = self:where(mask, self)
  return addressing.take(chosen:flatten(), addressing.nonzero(mask:expand(chosen:bare_shape()):flatten()):flatten(), 1)
end

---Turns each index, from 1 as argmax gives it, into a list of int32 zeros with a one at that place.
---@param count integer # the length of the lists
---@return glnn.Tensor
function Tensor:one_hot(count)
  local places = addressing.positions(shapes.check("one_hot", { check.size("one_hot: the count", count, 1) }), 1)
  local _, indices = from_one("one_hot", places, 1, self)
  return (indices % count):unsqueeze(-1):eq(places):int()
end

local function triangle(what, x, diagonal, comparison)
  local shape = class.value(x, what).shape
  if #shape < 2 then errors.raise("%s: expected a matrix, got %s", what, shapes.format(shape)) end
  local above = addressing.positions(shape, #shape) - addressing.positions(shape, #shape - 1)
  return x:where(comparison(above, diagonal or 0), false)
end

---Zeroes each matrix above a diagonal.
---@param diagonal? glnn.Operand # 0, the main one, by default; positive ones are above it
---@return glnn.Tensor
function Tensor:tril(diagonal) return triangle("tril", self, diagonal, Tensor.le) end

---Zeroes each matrix below a diagonal.
---@param diagonal? glnn.Operand # 0, the main one, by default; positive ones are above it
---@return glnn.Tensor
function Tensor:triu(diagonal) return triangle("triu", self, diagonal, Tensor.ge) end

---Gives a matrix's diagonal, or makes a matrix of zeros with a vector on its diagonal.
---@param diagonal? integer # 0, the main one, by default; positive ones are above it
---@return glnn.Tensor
function Tensor:diag(diagonal)
  local shape = class.value(self, "diag").shape
  diagonal = check.whole("diag: the diagonal", diagonal or 0)
  local above, below = math.max(diagonal, 0), math.max(-diagonal, 0)
  if #shape == 1 then return self:expand({ shape[1], shape[1] }):triu():tril():pad { above, below, below, above } end
  if #shape ~= 2 then errors.raise("diag: expected a vector or a matrix, got %s", shapes.format(shape)) end
  local length = sizes.max(sizes.min(shape[1] - below, shape[2] - above), 0)
  return addressing.take(self:flatten(), create.counting(length) * (shape[2] + 1) + (below * shape[2] + above), 1)
end
