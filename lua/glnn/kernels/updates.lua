-- Kernels for what changes from run to run: writing part of a tensor, and random numbers.
local list = require "glnn.base.list"
local map = require "glnn.kernels.map"
local shapes = require "glnn.base.shapes"
local views = require "glnn.kernels.views"

local updates = {}

---Where a part goes: it starts at `position`, a scalar on the device that counts from 1.
---@class glnn.Placing
---@field part glnn.View
---@field position glnn.View
---@field axis integer

---The kernel moves whole slices, so an axis of channels gets another after it.
---@param view glnn.View
---@param axis integer
---@return glnn.View
local function as_rows(view, axis)
  return axis < #view.shape and view or assert(views.reshape(view, list.join(view.shape, { 1 })))
end

---@param whole glnn.View
---@param placing glnn.Placing
---@return glnn.Launch
local function put_launch(whole, placing)
  local axis = placing.axis
  local part = as_rows(placing.part, axis)
  return {
    kernel = "put",
    invocations = views.rows(part) * views.slices(part),
    uniforms = {
      slices = views.slices(part),
      inner_rows = shapes.count(part.shape, axis + 1, #part.shape - 1),
      part_places = part.shape[axis],
      whole_places = whole.shape[axis],
    },
    reads = { source = part, position = placing.position },
    target = { view = as_rows(whole, axis) },
    dtype = part.slot.format,
  }
end

---The steps that keep what a write in place replaces, and that put it back if the run is cancelled.
---@param schedule glnn.Schedule
---@param whole glnn.View
---@param placing glnn.Placing
---@return { save: glnn.Step, restore: glnn.Step }
local function journal(schedule, whole, placing)
  local aside = schedule:branch(schedule.profile)
  local kept = list.copy(placing)
  kept.part = aside:allocate(placing.part.shape, whole.slot.format, false, "journal")
  kept.position = aside:allocate({}, "int32", false, "journal")
  local restore, save = put_launch(whole, kept), put_launch(whole, kept)
  save.parameters = { saves = true }
  save.reads = { source = restore.target.view, position = placing.position }
  save.target = { view = restore.reads.source }
  save.updates = { Journal = kept.position }
  aside:launch(save)
  aside:launch(restore)
  return { save = aside.steps[1], restore = aside.steps[2] }
end

---Writes a part over a copy of `source`, or over `source` itself if that is the result.
---@param schedule glnn.Schedule
---@param source glnn.View
---@param placing glnn.Placing
---@param result glnn.View # dense
function updates.put(schedule, source, placing, result)
  local is_in_place = source.slot == result.slot
  if not is_in_place then map.copy(schedule, source, result) end
  if shapes.count(placing.part.shape) == 0 then return end
  local launch = put_launch(result, placing)
  launch.can_fault = true
  launch.parameters = { can_fault = true }
  schedule:launch(launch)
  if is_in_place then schedule.steps[#schedule.steps].journal = journal(schedule, result, placing) end
end

---@param schedule glnn.Schedule
---@param kind "uniform"|"normal"
---@param key glnn.View
---@param target glnn.Target
function updates.random(schedule, kind, key, target)
  schedule:launch {
    kernel = "random",
    invocations = views.rows(target.view) * views.slices(target.view),
    parameters = { normal = kind == "normal" },
    uniforms = { slices = views.slices(target.view) },
    reads = { key = key },
    target = target,
    light = true,
  }
end

return updates
