-- The loops over large arrays that loading runs. Inside a job each is done in pieces along its result's first long
-- axis, and the job may pause between them.
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local native = require("glnn.core").array --[[@as glnn.core.array]]
local shapes = require "glnn.base.shapes"

local paced = {}

---About a millisecond of the slowest loop.
local PIECE_ELEMENTS = 2 ^ 16

---Joining the pieces is one copy, which cannot be cut.
local JOINED_BYTES_A_SECOND = 4e8

---The axis to cut a result along, if it is worth cutting.
---@param shape integer[]
---@return integer?
local function axis_to_cut(shape)
  if shapes.count(shape) <= 2 * PIECE_ELEMENTS then return nil end
  for axis, size in ipairs(shape) do
    if size > 1 then return axis end
  end
end

---@param shape integer[]
---@param axis integer
---@param make fun(first: integer, count: integer): glnn.Array # `first` counts from 0
---@return glnn.Array
local function in_pieces(shape, axis, make)
  local step = math.max(math.floor(PIECE_ELEMENTS / shapes.count(shape, axis + 1)), 1)
  local pieces, bytes = {}, 0
  for first = 0, shape[axis] - 1, step do
    jobs.checkpoint()
    pieces[#pieces + 1] = make(first, math.min(step, shape[axis] - first))
    bytes = bytes + #pieces[#pieces].bytes
  end
  jobs.make_room(bytes / JOINED_BYTES_A_SECOND)
  return native.concat(pieces, axis)
end

---Part of an array along an axis before which all sizes are 1. It shares the array's bytes.
---@param a glnn.Array
---@param axis integer
---@param first integer
---@param count integer
---@return glnn.Array
local function part(a, axis, first, count)
  local offset = (a.offset or 0) + first * shapes.count(a.shape, axis + 1) * native.item_size(a.dtype)
  return { dtype = a.dtype, shape = list.with(a.shape, axis, count), bytes = a.bytes, offset = offset }
end

---@generic F: function
---@param cast F # of an array, and perhaps a dtype
---@return F
local function paced_cast(cast)
  return function(a, dtype)
    local axis = jobs.has_budget() and a.dtype ~= dtype and axis_to_cut(a.shape)
    if not axis then return cast(a, dtype) end
    return in_pieces(a.shape, axis, function(first, count) return cast(part(a, axis, first, count), dtype) end)
  end
end

paced.convert = paced_cast(native.convert)
paced.narrow = paced_cast(native.narrow)

---@param a glnn.Array
---@param shape integer[]
---@param strides integer[]
---@param offset? integer
---@return glnn.Array
function paced.view(a, shape, strides, offset)
  local axis = jobs.has_budget() and axis_to_cut(shape)
  if not axis then return native.view(a, shape, strides, offset) end
  return in_pieces(
    shape,
    axis,
    function(first, count)
      return native.view(a, list.with(shape, axis, count), strides, (offset or 0) + first * strides[axis])
    end
  )
end

---@param a glnn.Array
---@param before integer[]
---@param after integer[]
---@param value? number|boolean
---@return glnn.Array
function paced.pad(a, before, after, value)
  local axis = jobs.has_budget() and axis_to_cut(a.shape)
  local function is_kept(_, earlier) return earlier > axis or before[earlier] == 0 and after[earlier] == 0 end
  if not axis or not list.all(a.shape, is_kept) then return native.pad(a, before, after, value) end
  return in_pieces(
    a.shape,
    axis,
    function(first, count) return native.pad(part(a, axis, first, count), before, after, value) end
  )
end

---Only the least and the greatest are cut, since a sum depends on the order of its terms.
---@param name "sum"|"prod"|"min"|"max"
---@param a glnn.Array
---@param axis integer
---@return glnn.Array
function paced.reduce(name, a, axis)
  local is_cut = (name == "min" or name == "max") and jobs.has_budget() and axis_to_cut(a.shape) == axis
  if not is_cut then return native.reduce(name, a, axis) end
  local function reduce_part(first, count) return native.reduce(name, part(a, axis, first, count), axis) end
  return native.reduce(name, in_pieces(a.shape, axis, reduce_part), axis)
end

---@param name string
---@param dtype string
---@param ... glnn.Array
---@return glnn.Array
function paced.map(name, dtype, ...)
  if not jobs.has_budget() then return native.map(name, dtype, ...) end
  local operands, shape = { ... }, {} ---@type glnn.Array[], integer[]?
  for _, operand in ipairs(operands) do
    shape = shape and shapes.broadcast(shape, operand.shape)
  end
  local axis = shape and axis_to_cut(shape)
  if not shape or not axis then return native.map(name, dtype, ...) end
  return in_pieces(shape, axis, function(first, count)
    local parts = list.map(operands, function(operand)
      local own_axis = axis - #shape + #operand.shape
      local is_broadcast = own_axis < 1 or operand.shape[own_axis] == 1
      return is_broadcast and operand or part(operand, own_axis, first, count)
    end)
    return native.map(name, dtype, list.unpack(parts))
  end)
end

return paced
