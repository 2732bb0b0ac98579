-- Kernels for what changes from run to run: writing part of a tensor, and random numbers.
local bundle = require "glnn.kernels.bundle"
local map = require "glnn.kernels.map"
local shapes = require "glnn.base.shapes"
local views = require "glnn.kernels.views"

local updates = {}

---Writes a part over a copy of `source`, or over `source` itself if that is the result.
---@param schedule glnn.Schedule
---@param source glnn.View
---@param write { part: glnn.View, position: glnn.View, axis: integer } # the position is a scalar that counts from 1
---@param result glnn.View # dense
function updates.put(schedule, source, write, result)
  local is_in_place, axis = source.slot == result.slot, write.axis
  if not is_in_place then map.copy(schedule, source, result) end
  if shapes.count(write.part.shape) == 0 then return end
  local placed = views.part(result, axis, 0, write.part.shape[axis])
  placed.place_stride = result.strides[axis]
  local mapping = bundle.copying(write.part, placed, {
    position = write.position,
    part_places = placed.shape[axis],
    whole_places = result.shape[axis],
    is_in_place = is_in_place,
  })
  bundle.run(schedule, { mapping }).mapping = mapping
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
