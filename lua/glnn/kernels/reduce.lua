-- Sums, products and extremes, in rounds of short runs: no loop is long, and every round is parallel.
local dtypes = require "glnn.base.dtypes"
local list = require "glnn.base.list"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local team = require "glnn.kernels.team"
local views = require "glnn.kernels.views"

local reduce = {}

local LONGEST_RUN = 128

---Each kind's combination of `total` and `next`, what it gives for no elements, and its function for integers that
---may overflow.
reduce.KINDS = {
  sum = { combine = "total + next", float32 = 0, int32 = 0, checked = "checked_sum" },
  prod = { combine = "total * next", float32 = 1, int32 = 1, checked = "checked_product" },
  max = { combine = "max_or_nan(total, next)", float32 = -math.huge, int32 = -2147483648 },
  min = { combine = "min_or_nan(total, next)", float32 = math.huge, int32 = 2147483647 },
}

---Sums and products of integers never wrap, since PyTorch and NumPy make them in 64 bits whatever their terms are.
---@param kind "sum"|"prod"|"max"|"min"
---@param dtype glnn.Dtype
---@return boolean
function reduce.can_overflow(kind, dtype) return reduce.KINDS[kind].checked ~= nil and not dtypes.is_float(dtype) end

---@param kind "sum"|"prod"|"max"|"min"
---@param dtype glnn.Dtype
---@return string glsl
function reduce.combination(kind, dtype)
  local how = reduce.KINDS[kind]
  return reduce.can_overflow(kind, dtype) and how.checked .. "(total, next)" or how.combine
end

---Reduces each `length` consecutive rows of `source` to one row of the target.
---@param schedule glnn.Schedule
---@param kind "sum"|"prod"|"max"|"min"
---@param source glnn.View
---@param length integer
---@param target glnn.Target
function reduce.rows(schedule, kind, source, length, target)
  local dtype = dtypes.computed(source.slot.format)
  local rows, channels = views.rows(target.view), views.channels(target.view)
  local how, can_overflow = reduce.KINDS[kind], reduce.can_overflow(kind, dtype)
  repeat
    local size = team.size(schedule, rows * views.slices(target.view), length)
    local runs = sizes.stays_within(length, size * LONGEST_RUN) and 1 or shapes.pieces(length, size * LONGEST_RUN)
    local round = target
    if runs ~= 1 then round = { view = schedule:allocate({ rows * runs, channels }, dtype, schedule.packs) } end
    team.launch(schedule, {
      kernel = "reduce",
      invocations = rows * runs * views.slices(round.view),
      parameters = { combine = reduce.combination(kind, dtype), run = size * LONGEST_RUN },
      uniforms = { slices = views.slices(round.view), runs = runs, span = length, identity = how[dtype] },
      reads = { source = source },
      masked = { source = can_overflow },
      can_fault = can_overflow,
      target = round,
      dtype = dtype,
      work = 4 * sizes.min(length, size * LONGEST_RUN),
    }, size)
    source = round.view
    length = runs
  until runs == 1
end

---Reduces along any axes, which the target has with size one.
---@param schedule glnn.Schedule
---@param kind "sum"|"prod"|"max"|"min"
---@param source glnn.View
---@param axes integer[]
---@param target glnn.Target
function reduce.axes(schedule, kind, source, axes, target)
  local rank = #source.shape
  if list.find(axes, rank) then
    rank = rank + 1
    source = assert(views.reshape(source, list.with(source.shape, rank, 1)))
  end
  local leading = list.range(1, rank - 1)
  local kept = list.filter(leading, function(axis) return not list.find(axes, axis) end)
  local reduced = list.filter(leading, function(axis) return list.find(axes, axis) end)
  local length = shapes.count(list.pick(source.shape, reduced))
  reduce.rows(schedule, kind, views.permute(source, list.join(kept, reduced, { rank })), length, target)
end

return reduce
