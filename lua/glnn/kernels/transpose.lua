-- Turns a map into a tiled transpose, where reading an operand in the result's order would stride through its memory.
local list = require "glnn.base.list"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.base.sizes"
local views = require "glnn.kernels.views"

local transpose = {}

---With fewer places the groups would be partly idle, and with fewer channels a map's loads already fall together.
local BAND, FEWEST_CHANNELS = 32, 8

---@param view glnn.View
---@return integer? # the axis along which its elements are in order, if that is long and is not the last
local function ordered_axis(view)
  local rank = #view.shape
  if rank < 2 or view.strides[rank] == 0 or view.strides[rank] == 1 then return nil end
  for axis = 1, rank - 1 do
    if view.strides[axis] == 1 and sizes.at_most(BAND, view.shape[axis]) then
      return sizes.at_most(FEWEST_CHANNELS, view.shape[rank]) and axis or nil
    end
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
      uniforms.bands = shapes.pieces(shape[axis], BAND)
      uniforms.inner_rows = shapes.count(shape, axis + 1, rank - 1)
      launch.kernel = "transpose"
      launch.dtype = operand.slot.format
      launch.invocations = shapes.count(shape, 1, axis - 1) * uniforms.inner_rows * uniforms.bands * uniforms.slices * 8
      launch.reads =
        { source = views.permute(operand, list.with(list.with(list.range(1, rank), axis, rank), rank, axis)) }
      launch.work = 16
      epilogue.declarations = ("#define load_operand%d(row, slice) value\n"):format(index) .. epilogue.declarations
      return
    end
  end
end

return transpose
