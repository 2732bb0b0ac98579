-- Turns a map into a tiled transpose, where reading an operand in the result's order would stride through its memory.
local list = require "glnn.base.list"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local views = require "glnn.kernels.views"

local transpose = {}

---How many neighbouring invocations read neighbouring slices of the source.
local BAND = 8

---With fewer places or channels than these, a map's loads already fall close together.
local FEWEST_PLACES, FEWEST_CHANNELS = 16, 8

---@param view glnn.View
---@return integer? # the axis along which its elements are in order, if that is long and is not the last
local function ordered_axis(view)
  local rank = #view.shape
  if rank < 2 or view.strides[rank] == 0 or view.strides[rank] == 1 then return nil end
  if sizes.estimate(view.shape[rank]) < FEWEST_CHANNELS then return nil end
  for axis = 1, rank - 1 do
    if view.strides[axis] == 1 and sizes.estimate(view.shape[axis]) >= FEWEST_PLACES then return axis end
  end
end

---Changes a map's launch, if it has such an operand. That takes one more binding.
---@param launch glnn.Launch
function transpose.apply(launch)
  local epilogue, shape = assert(launch.target.epilogue), launch.target.view.shape
  for index, operand in ipairs(epilogue.operands) do
    local axis, rank = ordered_axis(operand), #shape
    if axis then
      local uniforms = assert(launch.uniforms)
      uniforms.channels = shape[rank]
      uniforms.places = shape[axis]
      uniforms.band = sizes.min(shapes.pieces(shape[axis], 4), BAND)
      uniforms.bands = shapes.pieces(shape[axis], 4 * BAND)
      uniforms.inner_rows = shapes.count(shape, axis + 1, rank - 1)
      launch.kernel = "transpose"
      launch.dtype = operand.slot.format
      local planes = shapes.count(shape, 1, axis - 1) * uniforms.inner_rows
      launch.invocations = planes * uniforms.bands * uniforms.band * uniforms.slices
      local swapped = list.with(list.with(list.range(1, rank), axis, rank), rank, axis)
      launch.reads = { source = views.permute(operand, swapped) }
      launch.work = 16
      epilogue.declarations = ("#define load_operand%d(row, slice) value\n"):format(index) .. epilogue.declarations
      return
    end
  end
end

return transpose
