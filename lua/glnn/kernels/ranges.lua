-- An input or output may be larger than a shader can bind. A kernel then binds only the range that its view covers.
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"

local ranges = {}

---@class glnn.Slot
---@field oversized? glnn.Size[] # its shape, if no binding reaches all of it
---@field range? { whole: glnn.Slot, offset: integer, size: integer } # the bytes of a port that it stands for

---Every device's bindings may start at a multiple of this many bytes.
local ALIGNMENT = 256

---@param schedule glnn.Schedule
---@param shape glnn.Size[]
---@param format glnn.Dtype
local function refuse(schedule, shape, format)
  local name = schedule.layer and schedule.layer.names[1]
  errors.unsupported(
    "size: a %s %s tensor%s is over this device's %d bytes; use a smaller input or batch, or run it in parts",
    shapes.format(shape),
    format,
    name and (" in layer '%s'"):format(name) or "",
    schedule.limits.storage_bytes
  )
end

---Refuses a step that binds more than the device allows.
---@param schedule glnn.Schedule
---@param step glnn.Step
function ranges.check(schedule, step)
  for _, slot in pairs(step.bind) do
    if slot.oversized then refuse(schedule, slot.oversized, slot.format) end
  end
end

---The same elements, in a slot that a shader can bind if there is one.
---@param schedule glnn.Schedule
---@param view glnn.View
---@return glnn.View
function ranges.bindable(schedule, view)
  local whole = assert(view.slot)
  if not whole.oversized or whole.role ~= "port" or view.place_stride then return view end
  local lowest, highest = sizes.fix(view.offset), sizes.fix(view.offset)
  for axis, size in ipairs(view.shape) do
    local span = sizes.fix((size - 1) * view.strides[axis])
    lowest, highest = lowest + math.min(span, 0), highest + math.max(span, 0)
  end
  local width = dtypes.facts[whole.format].size
  local offset = math.floor(lowest * width / ALIGNMENT) * ALIGNMENT
  -- Kernels read whole vectors, and memory ends at a whole word.
  local stop =
    math.min(shapes.pieces((highest + 4) * width, 16) * 16, shapes.pieces(sizes.fix(whole.elements) * width, 4) * 4)
  if stop - offset > schedule.limits.storage_bytes then return view end
  local part = list.copy(view)
  part.slot = { kind = "buffer", format = whole.format, role = "port", elements = math.floor((stop - offset) / width) }
  part.slot.range = { whole = whole, offset = offset, size = stop - offset }
  part.offset = view.offset - math.floor(offset / width)
  return part
end

---What to bind for a slot, given the memory of its whole. Ahead of a run, that is only a small stand-in.
---@param slot glnn.Slot
---@param memory any
---@return glnn.Buffer|glnn.Texture
function ranges.memory(slot, memory)
  local range = slot.range
  if not range or memory:size() <= range.offset then return memory end
  return memory:view(range.offset, math.min(range.size, memory:size() - range.offset))
end

return ranges
