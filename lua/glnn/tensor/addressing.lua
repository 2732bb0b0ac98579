-- Gathering, scattering and ordering with indices that count from 0, as model files have them. Negative indices count
-- from the end, and one out of range is a fault. The methods of indexing.lua count from 1, and are written with these.
local array = require "glnn.array"
local class = require "glnn.tensor.class"
local create = require "glnn.tensor.create"
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local oversized = require "glnn.tensor.oversized"
local promotion = require "glnn.tensor.promotion"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local tracing = require "glnn.tensor.tracing"

local addressing = {}

---0, 1, 2, ... times `stride` along one axis, shaped to broadcast against `shape`.
---@param shape integer[]
---@param axis integer
---@param stride? integer
---@return glnn.Tensor
function addressing.positions(shape, axis, stride)
  local places = create.counting(shape[axis]):reshape(list.with(list.filled(#shape, 1), axis, shape[axis]))
  return stride and places * stride or places
end

function class.internal.positions(x, axis) return addressing.positions(x:bare_shape(), axis) end

function class.internal.new_zeros(_, shape) return create.numbers({ 0 }, "float32", {}):expand(shape) end

---@param indices glnn.Tensor
local function check_integers(indices)
  if dtypes.is_float(class.value(indices).dtype) then
    errors.raise("indices must be integers, got %s", indices.dtype)
  end
end

---No axis is this long, so as an index it is a fault.
local NOWHERE = 2 ^ 30

---A user's indices as int32. They may be floats, as those of `glnn.tensor { 1, 2 }` are, but a fraction names no place.
---@param what string
---@param indices glnn.Tensor|table
---@return glnn.Tensor
function addressing.integers(what, indices)
  if type(indices) == "table" then return create.constant(array.from_nested(indices, "int32")) end
  local dtype = class.value(indices, what).dtype
  if dtype == "bool" then errors.raise("%s: indices must be whole numbers, got bool", what) end
  if not dtypes.is_float(dtype) then return promotion.cast(indices, "int32") end
  if tracing.is_known(indices) then
    local host = tracing.read(indices, what)
    for _, index in ipairs(array.to_list(array.reshape(host, { shapes.count(host.shape) }))) do
      if index % 1 ~= 0 then errors.raise("%s: indices must be whole numbers, got %s", what, index) end
    end
    return promotion.cast(indices, "int32")
  end
  return promotion.cast(indices:where(indices:eq(indices:floor()), NOWHERE), "int32")
end

---@param indices glnn.Tensor
---@return glnn.Tensor
local function as_list(indices)
  check_integers(indices)
  return indices:dim() == 1 and indices or indices:flatten()
end

---@param parts glnn.Tensor[] # of a table's rows
---@param places glnn.Tensor # within the whole
---@return glnn.Tensor
local function take_from_parts(parts, places)
  local taken, first = nil, 0
  for _, part in ipairs(parts) do
    local rows = addressing.take(part, (places - first):clamp(0, part:size(1) - 1), 1)
    taken = taken and rows:where(places:ge(first):unsqueeze(-1), taken) or rows
    first = first + part:size(1)
  end
  return assert(taken)
end

---Whole places along an axis, like NumPy's take.
---@param x glnn.Tensor
---@param indices glnn.Tensor # its axes replace `axis`
---@param axis integer
---@param unsigned? boolean # a negative index is then out of range
---@return glnn.Tensor
function addressing.take(x, indices, axis, unsigned)
  if x:bare_size(axis) == 0 and shapes.count(indices:bare_shape()) ~= 0 then
    errors.raise("gather: axis %d of %s is empty", axis, shapes.format(x:bare_shape()))
  end
  local parts = axis == 1 and oversized.parts(x, indices)
  if parts then return take_from_parts(parts, addressing.places(indices, x:size(1), { unsigned = unsigned })) end
  local taken = tracing.apply("gather", { x, as_list(indices) }, { axis = axis, unsigned = unsigned })
  return indices:dim() == 1 and taken or taken:unflatten(axis, indices:bare_shape())
end

---The place, from 0, that each index names in an axis. It is a fault if there is none.
---@param indices glnn.Tensor
---@param size glnn.Size
---@param how? { origin: integer?, unsigned: boolean? } # by default they count from 0, and negative ones from the end
---@return glnn.Tensor
function addressing.places(indices, size, how)
  check_integers(indices)
  local attributes = { dtype = "int32", origin = how and how.origin or 0, unsigned = how and how.unsigned }
  return tracing.apply("place", { indices, create.numbers({ size }, "int32", {}) }, attributes)
end

---The same lengths of sequences, as int32. It is a fault if one is negative, or over `most`.
---@param lengths glnn.Tensor
---@param most glnn.Size
---@return glnn.Tensor
function addressing.counts(lengths, most) return addressing.places(lengths, most + 1, { unsigned = true }) end

---The place in flattened `x` of each index along `axis`.
local function flat_along(x, indices, axis)
  local shape, strides = x:bare_shape(), shapes.strides(x:bare_shape())
  local fits = indices:dim() == #shape
    and list.all(indices:bare_shape(), function(size, at) return at == axis or sizes.at_most(size, shape[at]) end)
  if not fits then
    errors.raise(
      "indices %s do not fit axis %d of %s: they need its rank, and no other axis longer",
      shapes.format(indices:bare_shape()),
      axis,
      shapes.format(shape)
    )
  end
  local flat = addressing.places(indices, shape[axis]) * strides[axis]
  for other = 1, #shape do
    if other ~= axis then flat = flat + addressing.positions(indices:bare_shape(), other, strides[other]) end
  end
  return flat
end

---One element for each index, which replaces its own position along `axis`.
---@param x glnn.Tensor
---@param indices glnn.Tensor
---@param axis integer
---@return glnn.Tensor
function addressing.take_along(x, indices, axis)
  local places = flat_along(x, indices, axis)
  return addressing.take(x:flatten(), places, 1)
end

---`x` as rows, and the row that each list of coordinates in the last axis of `indices` names.
local function as_rows(x, indices, batch_axes, unsigned)
  local shape, depth = x:bare_shape(), indices:size(-1)
  local last = batch_axes + depth
  if last > #shape then errors.raise("%d coordinates are too many for %s", depth, shapes.format(shape)) end
  local leading = list.slice(indices:bare_shape(), 1, indices:dim() - 1)
  local row = create.numbers({ 0 }, "int32", {}):expand(leading)
  for axis = 1, last do
    local stride = shapes.count(shape, axis + 1, last)
    row = row
      + (
        axis <= batch_axes and addressing.positions(leading, axis, stride)
        or addressing.places(indices:select(-1, axis - batch_axes), shape[axis], { unsigned = unsigned }) * stride
      )
  end
  return x:reshape { shapes.count(shape, 1, last), shapes.count(shape, last + 1) }, row, list.slice(shape, last + 1)
end

---The parts of `x` that lists of coordinates name.
---@param x glnn.Tensor
---@param indices glnn.Tensor
---@param batch_axes? integer # how many leading axes the two share
---@param unsigned? boolean # a negative index is then out of range
---@return glnn.Tensor
function addressing.take_nd(x, indices, batch_axes, unsigned)
  local rows, row, part = as_rows(x, indices, batch_axes or 0, unsigned)
  return addressing.take(rows, as_list(row), 1):reshape(list.join(row:bare_shape(), part))
end

local function put_rows(x, rows, row, updates, reduction)
  local dtype = dtypes.facts[x.dtype].size < 4 and dtypes.computed(x.dtype) or x.dtype
  updates = promotion.cast(updates, dtype):reshape { shapes.count(row:bare_shape()), rows:bare_size(2) }
  local result = tracing.apply(
    "scatter",
    { promotion.cast(rows, dtype), as_list(row), updates },
    { reduction = reduction }
  )
  return promotion.cast(result, x.dtype):reshape(x:bare_shape())
end

---The inverse of `take_along`: `x` with the updates put in, or combined with what is there.
---@param x glnn.Tensor
---@param indices glnn.Tensor
---@param updates glnn.Tensor # of the indices' shape
---@param axis integer
---@param reduction? "sum"|"prod"|"max"|"min"
---@return glnn.Tensor
function addressing.put_along(x, indices, updates, axis, reduction)
  return put_rows(x, x:reshape { shapes.count(x:bare_shape()), 1 }, flat_along(x, indices, axis), updates, reduction)
end

---The inverse of `take_nd`.
---@param x glnn.Tensor
---@param indices glnn.Tensor
---@param updates glnn.Tensor
---@param reduction? "sum"|"prod"|"max"|"min"
---@param unsigned? boolean
---@return glnn.Tensor
function addressing.put_nd(x, indices, updates, reduction, unsigned)
  local rows, row = as_rows(x, indices, 0, unsigned)
  return put_rows(x, rows, row, updates, reduction)
end

---Applies an operator that ranks the last axis to any axis.
---@param name string
---@param x glnn.Tensor
---@param axis integer
---@param attributes table
---@return glnn.Tensor
local function rank_along(name, x, axis, attributes)
  if axis == x:dim() then return tracing.apply(name, { x }, attributes) end
  return tracing.apply(name, { x:movedim(axis, -1) }, attributes):movedim(-1, axis)
end

---The indices that sort `x` along an axis. Equal elements keep their order.
---@param x glnn.Tensor
---@param axis integer
---@param descending? boolean
---@return glnn.Tensor
function addressing.order(x, axis, descending)
  return rank_along("argsort", x, axis, { descending = descending == true })
end

---The first `count` of those indices.
---@param x glnn.Tensor
---@param axis integer
---@param count glnn.Size
---@param descending boolean
---@return glnn.Tensor
function addressing.top(x, axis, count, descending)
  return rank_along("topk", x, axis, { count = count, descending = descending })
end

---The index of the first or last extreme along an axis, which stays with size one. NaN is the extreme of both kinds.
---@param x glnn.Tensor
---@param kind "max"|"min"
---@param axis integer
---@param last? boolean
---@return glnn.Tensor
function addressing.extreme(x, kind, axis, last)
  local shape = class.value(x).shape
  if shape[axis] == 0 then errors.raise("arg%s: axis %d of %s is empty", kind, axis, shapes.format(shape)) end
  return rank_along("argextreme", x, axis, { kind = kind, last = last == true })
end

---The coordinates of the elements that are not zero, as rank x count. It runs on the host.
---@param x glnn.Tensor
---@return glnn.Tensor
function addressing.nonzero(x)
  return create.from_array(array.nonzero(tracing.read_data(x, "nonzero")), class.value(x).context)
end

return addressing
