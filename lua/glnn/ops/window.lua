-- The shape rule that convolutions and pools share.
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local schema = require "glnn.ops.schema"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"

local window = {}

---Whether it may have padding.
---@param geometry glnn.Window
---@return boolean
function window.is_padded(geometry)
  return list.any(list.join(geometry.before, geometry.after), function(size) return size ~= 0 end)
end

---How many places of the input the window stretches over along a spatial axis.
---@param geometry glnn.Window
---@param axis integer
---@return integer
function window.reach(geometry, axis) return (geometry.size[axis] - 1) * geometry.dilation[axis] + 1 end

---@param what string
---@param shape integer[] # batch, spatial axes, channels
---@param geometry glnn.Window
---@param channels integer
---@return integer[]
function window.result_shape(what, shape, geometry, channels)
  local result = list.with(shape, #shape, channels)
  for axis = 1, #geometry.size do
    local room = geometry.before[axis] + shape[axis + 1] + geometry.after[axis] - window.reach(geometry, axis)
    if sizes.less(room, 0) then
      local image = shapes.format(list.slice(shape, 2, #shape - 1))
      errors.raise("%s: a %s window does not fit in an image of %s", what, shapes.format(geometry.size), image)
    end
    result[axis + 1] = sizes.quotient(room, geometry.stride[axis]) + 1
  end
  return result
end

---@param rank integer # of a batch of images
---@return table<string, glnn.SchemaRule>
local function padding_fields(rank)
  return { before = schema.list(schema.size, rank - 2), after = schema.list(schema.size, rank - 2) }
end

---@param rank integer
---@return glnn.SchemaRule
function window.saved_padding(rank) return schema.record(padding_fields(rank), true) end

---@param rank integer
---@return glnn.SchemaRule
function window.saved_geometry(rank)
  local fields = padding_fields(rank)
  for _, name in ipairs { "size", "stride", "dilation" } do
    fields[name] = schema.list(schema.count, rank - 2)
  end
  return schema.record(fields, true)
end

---Whether a window from a file can slide over an input.
---@param geometry glnn.Window
---@param x glnn.Value
---@return boolean
function window.fits(geometry, x)
  shapes.check_limits("a window", geometry.size)
  return #x.shape >= 3 and #x.shape <= 5
end

return window
