-- Operators on pictures, which are batch x height x width x up to four channels. `how` is a glnn.Resampling.
local pictures = require "glnn.kernels.pictures"
local registry = require "glnn.ops.registry"
local schema = require "glnn.ops.schema"
local shapes = require "glnn.base.shapes"

local function resampled_shape(attributes, x)
  return { x and x.shape[1] or 1, attributes.how.size[2], attributes.how.size[1], attributes.channels }, "float32"
end

local PAIR = schema.list(schema.finite, 2)
local COLOUR = schema.list(schema.finite, 4)
local MIXING = schema.list(COLOUR, 5)
local RESAMPLING = schema.record({
  size = schema.list(schema.count, 2),
  origin = PAIR,
  pace = PAIR,
  content = schema.list(schema.finite, 4),
  mixing = MIXING,
  border = COLOUR,
}, true)

registry.define("resample_picture", {
  infer = resampled_shape,
  lower = function(schedule, value, target, x)
    local how = value.attributes.how
    pictures.resample(schedule, { view = x }, target, how)
  end,
  saved = {
    inputs = 1,
    attributes = { channels = schema.whole(1, 4), how = RESAMPLING },
    fits = function(_, x) return #x.shape == 4 and x.shape[4] <= 4 and shapes.count(x.shape, 2) ~= 0 end,
  },
})

-- These two have the attributes of a glnn.PictureSide, and the texture's GL name, which tells it from others.
registry.define("read_texture", {
  infer = resampled_shape,
  live = true,
  lower = function(schedule, value, target)
    local source = value.attributes
    pictures.resample(schedule, source, target, source.how)
  end,
})

registry.define("write_texture", {
  infer = function() return {}, "float32" end,
  live = true,
  effect = true,
  final = true,
  lower = function(schedule, value, _, x)
    pictures.resample(schedule, { view = x }, value.attributes, value.attributes.how)
  end,
})

registry.define("unpack_frame", {
  infer = function(attributes) return attributes.shape, "uint8" end,
  lower = function(schedule, value, target, bytes) pictures.unpack_frame(schedule, bytes, value.attributes, target) end,
  saved = {
    inputs = 1,
    attributes = {
      shape = schema.list(schema.count, 3),
      starts = schema.list(schema.size, 4),
      column_strides = schema.list(schema.size, 4),
      row_strides = schema.list(schema.size, 4),
      column_shifts = schema.list(schema.whole(0, 1), 4),
      row_shifts = schema.list(schema.whole(0, 1), 4),
      mixing = MIXING,
    },
    fits = function(frame, x)
      local are_bytes = x.dtype == "uint8" and #x.shape == 1 and x.shape[1] > 0
      return are_bytes and frame.shape[3] <= 4
    end,
  },
})
