-- Arithmetic on shapes, which are lists of sizes.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local sizes = require "glnn.sizes"

local shapes = {}

---Operators that split axes, such as a 3-D transposed convolution, pass through this many.
shapes.MOST_AXES = 12

---Shaders index with 32-bit integers, and padding may multiply an index by four.
shapes.MOST_ELEMENTS = 2 ^ 29

---The number of elements in axes `first` to `last`, by default in all.
---@generic T: glnn.Size
---@param shape T[]
---@param first? integer
---@param last? integer
---@return T
function shapes.count(shape, first, last)
  local count = 1
  for axis = first or 1, last or #shape do
    count = count * shape[axis]
  end
  return count
end

---@param shape integer[]
---@return string
function shapes.format(shape)
  if #shape == 0 then return "scalar" end
  return table.concat(
    list.map(sizes.resolve(shape), function(size) return size < 0 and "?" or ("%.0f"):format(size) end),
    "x"
  )
end

---Refuses a shape past the limits, before anything multiplies its sizes as integers.
---@param what string
---@param shape integer[]
function shapes.check_limits(what, shape)
  if #shape > shapes.MOST_AXES then
    errors.unsupported("rank in %s: %d axes, and the limit is %d", what, #shape, shapes.MOST_AXES)
  end
  local count = 1.0
  for _, size in ipairs(shape) do
    -- A saved graph needs no guard for this: it is checked again wherever it runs.
    count = count * sizes.max(sizes.is_being_saved(size) and sizes.present(size) or size, 1)
  end
  if sizes.less(shapes.MOST_ELEMENTS, count) then
    errors.unsupported("size in %s: %s is over %d elements", what, shapes.format(shape), shapes.MOST_ELEMENTS)
  end
end

---Refuses to repeat something in Lua more often than `most` times.
---@param what string # the things, in the plural
---@param count number
---@param most integer
function shapes.check_count(what, count, most)
  if sizes.less(most, count) then
    errors.unsupported("size: %.0f %s, and the limit is %d", sizes.present(count), what, most)
  end
end

---A checked copy of a user's shape.
---@param what string
---@param shape any
---@param least? integer # -1 allows open sizes
---@return integer[]
function shapes.check(what, shape, least)
  check.type(what .. ": the shape", shape, "table")
  local checked = list.map(
    shape,
    function(size) return sizes.for_shape(check.size(what .. ": a size", size, least or 0)) end
  )
  if #checked == 0 and next(shape) then errors.raise("%s: the shape must be a list of sizes", what) end
  shapes.check_limits(what, checked)
  return checked
end

---Whether two shapes are the same; see sizes.equal.
---@param a glnn.Size[]
---@param b glnn.Size[]
---@return boolean
function shapes.equal(a, b)
  if #a ~= #b then return false end
  for axis, size in ipairs(a) do
    if not sizes.equal(size, b[axis]) then return false end
  end
  return true
end

---An axis counted from 1, given one that may count from the end.
---@param what string
---@param axis any
---@param rank integer
---@return integer
function shapes.axis(what, axis, rank)
  axis = check.whole(what .. ": the axis", axis)
  if axis == 0 then errors.raise("%s: there is no axis 0: axes count from 1, and -1 is the last", what) end
  if math.abs(axis) > rank then errors.raise("%s: there is no axis %d in a tensor of rank %d", what, axis, rank) end
  return axis < 0 and axis + rank + 1 or axis
end

---Distinct axes counted from 1, given one or a list.
---@param what string
---@param axes integer|integer[]
---@param rank integer
---@return integer[]
function shapes.axes(what, axes, rank)
  local result = {}
  axes = sizes.fix(axes)
  if type(axes) == "table" and #axes == 0 and next(axes) then
    errors.raise("%s: the axes must be a number or a list of them; options come after them", what)
  end
  for index, axis in ipairs(type(axes) == "table" and axes or { axes }) do
    axis = shapes.axis(what, axis, rank)
    if list.find(result, axis) then errors.raise("%s: axis %d is given twice", what, axis) end
    result[index] = axis
  end
  return result
end

---The shape with leading ones, to make `rank` axes.
---@param shape integer[]
---@param rank integer
---@return integer[]
function shapes.lift(shape, rank) return list.join(list.filled(rank - #shape, 1), shape) end

---Broadcasts two shapes, matching axes from the last one backwards.
---@param a integer[]
---@param b integer[]
---@return integer[]? # nil if they do not fit
function shapes.broadcast(a, b)
  local rank, result = math.max(#a, #b), {}
  for axis = 1, rank do
    local m, n = a[axis - rank + #a] or 1, b[axis - rank + #b] or 1
    if m == 1 or m == n then
      result[axis] = n
    elseif n == 1 or sizes.equal(n, 1) then
      result[axis] = m
    elseif sizes.equal(m, 1) or sizes.equal(m, n) then
      result[axis] = sizes.simplest(n)
    else
      return nil
    end
  end
  return result
end

---The strides of C order, in elements.
---@param shape integer[]
---@return integer[]
function shapes.strides(shape)
  return list.map(shape, function(_, axis) return shapes.count(shape, axis + 1) end)
end

---The order of axes that undoes `order`.
---@param order integer[]
---@return integer[]
function shapes.inverse(order)
  return list.map(order, function(_, axis) return list.find(order, axis) end)
end

---How many pieces of `piece` cover `total`.
---@generic T: glnn.Size
---@param total T
---@param piece glnn.Size
---@return T
function shapes.pieces(total, piece)
  if sizes.is_open(total) or sizes.is_open(piece) then return sizes.quotient(total + piece - 1, piece) end
  return math.ceil(total / piece)
end

---Whether two shapes differ along one axis at most.
---@param a glnn.Size[]
---@param b glnn.Size[]
---@param axis integer
---@return boolean
function shapes.equal_except(a, b, axis)
  if #a ~= #b then return false end
  return shapes.equal(list.with(a, axis, 0), list.with(b, axis, 0))
end

return shapes
