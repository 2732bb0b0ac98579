-- Kernels that take their addresses from other tensors: gather, resample, scatter and sort.
local dtypes = require "glnn.base.dtypes"
local list = require "glnn.base.list"
local map = require "glnn.kernels.map"
local reduce = require "glnn.kernels.reduce"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local views = require "glnn.kernels.views"

local indexed = {}

---The same elements, each in a row of its own.
---@param view glnn.View
---@return glnn.View
local function as_rows(view) return assert(views.reshape(view, list.join(view.shape, { 1 }))) end

---A launch that makes each place along `axis`, which is not the last, from places of the source.
---@param kernel string
---@param source glnn.View
---@param axis integer
---@param target glnn.Target
---@return glnn.Launch
local function along_axis(kernel, source, axis, target)
  local result = target.view
  return {
    kernel = kernel,
    invocations = views.rows(result) * views.slices(result),
    uniforms = {
      slices = views.slices(result),
      inner_rows = shapes.count(result.shape, axis + 1, #result.shape - 1),
      source_places = source.shape[axis],
      result_places = result.shape[axis],
    },
    reads = { source = source },
    target = target,
    dtype = source.slot.format,
  }
end

---@param schedule glnn.Schedule
---@param source glnn.View
---@param indices glnn.View # a list
---@param how { axis: integer, unsigned: boolean? } # unless they are unsigned, negative indices count from the end
---@param target glnn.Target
function indexed.gather(schedule, source, indices, how, target)
  local launch = along_axis("gather", source, how.axis, target)
  launch.uniforms.lowest_index = how.unsigned and 0 or -source.shape[how.axis]
  launch.can_fault = true
  launch.reads.indices = as_rows(indices)
  schedule:launch(launch)
end

---@param schedule glnn.Schedule
---@param source glnn.View
---@param taps glnn.View # result places x taps x (source place, weight)
---@param how { axis: integer }
---@param target glnn.Target
function indexed.resample(schedule, source, taps, how, target)
  local launch = along_axis("resample", source, how.axis, target)
  launch.reads.taps = taps
  launch.uniforms.tap_count = taps.shape[2]
  launch.work = 4 * taps.shape[2]
  schedule:launch(launch)
end

local COMBINATIONS = { sum = "old + update", prod = "old * update", max = "max(old, update)", min = "min(old, update)" }

---Copies `source`, then replaces the rows that `indices` name by those of `updates`, or combines them.
---@param schedule glnn.Schedule
---@param source glnn.View # rows x width
---@param indices glnn.View
---@param updates glnn.View
---@param how { reduction: "sum"|"prod"|"max"|"min"?, dtype: glnn.Dtype }
---@param result glnn.View # dense
function indexed.scatter(schedule, source, indices, updates, how, result)
  local checked = how.reduction and dtypes.is_narrowed(how.dtype) and reduce.KINDS[how.reduction].checked or nil
  map.copy(schedule, source, result)
  schedule:launch {
    kernel = "scatter",
    invocations = shapes.count(updates.shape),
    parameters = { combine = COMBINATIONS[how.reduction], checked = checked, float = dtypes.is_float(how.dtype) },
    can_fault = true,
    dtype = result.slot.format,
    uniforms = { rows = source.shape[1], width = source.shape[2] },
    reads = { indices = as_rows(indices), updates = as_rows(updates) },
    updates = { Result = result },
  }
end

---Writes the order, from 0, that sorts each row. It merges ever longer runs, and keeps equal elements in order.
---@param schedule glnn.Schedule
---@param source glnn.View
---@param descending boolean
---@param result glnn.View # dense
function indexed.argsort(schedule, source, descending, result)
  local length, run, order = views.channels(source), 1, nil
  repeat
    local merged = sizes.at_most(length, 2 * run) and result or schedule:allocate(source.shape, "int32")
    schedule:launch {
      kernel = "merge",
      invocations = shapes.count(source.shape),
      parameters = { float = dtypes.is_float(source.slot.format) },
      dtype = source.slot.format,
      uniforms = { span = length, run_length = run, direction = descending and -1 or 1 },
      -- The first round reads no order, but binds a stand-in so that all rounds are one program.
      reads = { source = as_rows(source), order = as_rows(order or schedule:allocate(source.shape, "int32")) },
      updates = { Result = merged },
    }
    order, run = merged, 2 * run
  until merged == result
end

return indexed
