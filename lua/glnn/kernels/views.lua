-- Strided views of slots. Permuting, slicing, broadcasting and most reshapes only make a new view.
local list = require "glnn.base.list"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"

local views = {}

---Kernels see a view as rows of channels: the last axis is the channels, taken four at a time as slices.
---Lanes past the last channel hold anything, NaN too; a kernel that mixes lanes asks for them to be masked.
---@class glnn.View
---@field slot glnn.Slot # absent only while folding a constant on the host
---@field shape glnn.Size[]
---@field strides glnn.Size[] # in elements
---@field offset glnn.Size
---@field padded? boolean # it owns the lanes past its last channel, and may write them
---@field place_stride? glnn.Size # it moves by this for each place of a position that its kernel reads
---@field block_rows? integer # weights only: it stacks blocks of 16 columns, each with this many rows

---@param shape integer[]
---@return integer[] # the shape with its last axis rounded up to whole slices
function views.padded_shape(shape)
  local channels = shape[#shape] or 1
  local padded = sizes.is_multiple(channels, 4) and channels or shapes.pieces(channels, 4) * 4
  return list.with(shape, math.max(#shape, 1), padded)
end

---The view of all of a slot.
---@param slot? glnn.Slot
---@param shape integer[]
---@return glnn.View
function views.whole(slot, shape)
  local padded = slot and slot.packed
  local strides = list.slice(shapes.strides(padded and views.padded_shape(shape) or shape), 1, #shape)
  return {
    slot = slot --[[@as glnn.Slot]],
    shape = shape,
    strides = strides,
    offset = 0,
    padded = padded,
  }
end

---@param view glnn.View
---@return integer
function views.channels(view) return view.shape[#view.shape] or 1 end

---@param view glnn.View
---@return integer
function views.slices(view) return shapes.pieces(views.channels(view), 4) end

---@param view glnn.View
---@return integer
function views.rows(view) return shapes.count(view.shape, 1, #view.shape - 1) end

---How far apart neighbours along an axis of an aligned view are, in slices.
---@param view glnn.View
---@param axis integer
---@return glnn.Size
function views.step(view, axis) return view.shape[axis] == 1 and 0 or sizes.quotient(view.strides[axis], 4) end

---@param view glnn.View
---@param shape integer[]
---@param strides integer[]
---@param offset? integer
---@return glnn.View
local function derive(view, shape, strides, offset)
  offset = view.offset + (offset or 0)
  return { slot = view.slot, shape = shape, strides = strides, offset = offset, place_stride = view.place_stride }
end

---@param view glnn.View
---@param order integer[]
---@return glnn.View
function views.permute(view, order)
  local result = derive(view, list.pick(view.shape, order), list.pick(view.strides, order))
  result.padded = view.padded and order[#order] == #order
  return result
end

---@param view glnn.View
---@param first integer[] # from 0
---@param step integer[]
---@param shape integer[]
---@return glnn.View
function views.slice(view, first, step, shape)
  local strides, offset = {}, 0
  for axis, stride in ipairs(view.strides) do
    strides[axis], offset = stride * step[axis], offset + stride * first[axis]
  end
  return derive(view, shape, strides, offset)
end

---A run along one axis, which can be written as well as read.
---@param view glnn.View
---@param axis integer
---@param first integer # from 0
---@param size integer
---@return glnn.View
function views.part(view, axis, first, size)
  local part = derive(view, list.with(view.shape, axis, size), view.strides, first * view.strides[axis])
  part.padded = view.padded and (axis < #view.shape or sizes.equal(first + size, view.shape[axis]))
  return part
end

---@param view glnn.View
---@param shape integer[]
---@return glnn.View
function views.broadcast(view, shape)
  if list.equal(view.shape, shape) then return view end
  local extra = #shape - #view.shape
  local strides = list.map(shape, function(size, axis)
    local own = view.shape[axis - extra]
    local is_repeated = not own or own ~= size and sizes.equal(own, 1)
    return is_repeated and 0 or view.strides[axis - extra]
  end)
  local result = derive(view, shape, strides)
  result.padded = view.padded and sizes.equal(views.channels(result), views.channels(view))
  result.block_rows = view.block_rows
  return result
end

---A slot of fewer elements is far from any device's limit, and can grow a little.
views.MOST_WIDENED = 2 ^ 24

---The view with more channels, which are whatever follows each row. Its slot grows, so that the last row has them too.
---@param view glnn.View # of fixed sizes
---@param channels integer
---@return glnn.View? # nil if its slot cannot grow
function views.widen(view, channels)
  local slot = view.slot
  local can_grow = slot.role == "activation" and not sizes.is_open(slot.elements) and slot.elements < views.MOST_WIDENED
  if not can_grow or view.strides[#view.shape] ~= 1 then return nil end
  slot.elements = slot.elements + 4 * shapes.pieces(channels - views.channels(view), 4)
  return derive(view, list.with(view.shape, #view.shape, channels), view.strides)
end

---The view's first `rank` axes as the fewest evenly spaced runs, innermost first.
---@param view glnn.View
---@param rank integer
---@return { size: integer, stride: integer }[]
function views.runs(view, rank)
  local runs = {}
  for axis = rank, 1, -1 do
    local size, stride, inner = view.shape[axis], view.strides[axis], runs[#runs]
    if inner and stride == inner.size * inner.stride then
      inner.size = inner.size * size
    elseif size ~= 1 then
      runs[#runs + 1] = { size = size, stride = stride }
    end
  end
  return runs
end

---Whether all its rows are one, as a bias's are.
---@param view glnn.View
---@return boolean
function views.repeats_row(view)
  return list.all(views.runs(view, #view.shape - 1), function(run) return run.stride == 0 end)
end

---@param view glnn.View
---@param shape integer[]
---@return glnn.View? # nil if an axis of `shape` would span unevenly spaced elements
function views.reshape(view, shape)
  local runs, strides = shapes.count(shape) == 0 and {} or views.runs(view, #view.shape), list.filled(#shape, 1)
  local index, covered = 1, 1
  for axis = #shape, 1, -1 do
    while index < #runs and covered == 1 and runs[index].size ~= shape[axis] and sizes.equal(runs[index].size, 1) do
      index = index + 1
    end
    local run = runs[index]
    if run and shape[axis] ~= 1 then
      strides[axis], covered = run.stride * covered, covered * shape[axis]
      -- The outermost run takes all the axes that are left.
      if index < #runs and sizes.at_most(run.size, covered) then
        if not sizes.equal(run.size, covered) then return nil end
        index, covered = index + 1, 1
      end
    end
  end
  local result = derive(view, shape, strides)
  result.padded = view.padded and views.channels(result) == views.channels(view)
  return result
end

---Whether the view is its slot's elements in order, from the first.
---@param view glnn.View
---@return boolean
function views.is_dense(view)
  local runs = views.runs(view, #view.shape)
  return view.offset == 0 and (#runs == 0 or #runs == 1 and runs[1].stride == 1)
end

---Whether each slice of each row is one texel, or one aligned vector of a buffer.
---@param view glnn.View
---@return boolean
function views.is_aligned(view)
  local rank = #view.shape
  -- A caller's buffer may end with its last element, in the middle of a vector.
  if view.slot.role == "port" and not sizes.is_multiple(view.slot.elements, 4) then return false end
  if views.channels(view) ~= 1 and view.strides[rank] ~= 1 or not sizes.is_multiple(view.offset, 4) then
    return false
  end
  if not sizes.is_multiple(view.place_stride or 0, 4) then return false end
  return list.all(views.runs(view, rank - 1), function(run) return sizes.is_multiple(run.stride, 4) end)
end

---Whether whole slices can be written without touching what is not the view's.
---@param view glnn.View
---@return boolean
function views.takes_slices(view)
  return views.is_aligned(view) and (view.padded or sizes.is_multiple(views.channels(view), 4))
end

return views
