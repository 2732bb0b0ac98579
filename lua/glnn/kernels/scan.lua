-- Running sums and products: each run's total, the running totals of those, and then each run from where it starts.
local dtypes = require "glnn.base.dtypes"
local reduce = require "glnn.kernels.reduce"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local views = require "glnn.kernels.views"

local scan = {}

local RUN = 256

---@param schedule glnn.Schedule
---@param kind "sum"|"prod"
---@param source glnn.View
---@param axis integer # not the last
---@param target glnn.Target
function scan.axis(schedule, kind, source, axis, target)
  local dtype, shape = dtypes.computed(source.slot.format), source.shape
  local outer_rows, inner_rows = shapes.count(shape, 1, axis - 1), shapes.count(shape, axis + 1, #shape - 1)
  local is_short = sizes.stays_within(shape[axis], RUN)
  local runs = is_short and 1 or shapes.pieces(shape[axis], RUN)
  local combine, can_overflow = reduce.combination(kind, dtype), reduce.can_overflow(kind, dtype)

  ---@param is_running boolean
  ---@param totals? glnn.View
  ---@param into glnn.Target
  local function launch(is_running, totals, into)
    schedule:launch {
      kernel = "scan",
      invocations = outer_rows * runs * inner_rows * views.slices(source),
      parameters = { combine = combine, run = RUN, running = is_running, carried = totals ~= nil },
      uniforms = {
        slices = views.slices(source),
        inner_rows = inner_rows,
        places = shape[axis],
        runs = runs,
        identity = reduce.KINDS[kind][dtype],
      },
      reads = {
        source = source,
        totals = totals --[[@as glnn.View]],
      },
      masked = { source = can_overflow },
      can_fault = can_overflow,
      target = into,
      dtype = dtype,
      work = RUN,
    }
  end
  if is_short then return launch(true, nil, target) end

  local totals_shape = { outer_rows, runs, inner_rows, views.channels(source) }
  local totals, running = schedule:allocate(totals_shape, dtype), schedule:allocate(totals_shape, dtype)
  launch(false, nil, { view = totals })
  scan.axis(schedule, kind, totals, 2, { view = running })
  launch(true, running, target)
end

return scan
