-- A few small dense layers in one dispatch: see shaders/perceptron.glsl.
local list = require "glnn.base.list"
local shapes = require "glnn.base.shapes"
local views = require "glnn.kernels.views"

local perceptron = {}

local GROUP_SIZE = 64

---Each member of the group holds one slice of a layer's result.
perceptron.WIDEST_LAYER = 4 * GROUP_SIZE

---One member adds up a slice's parts, so more would be slower.
local MOST_PARTS = 8

---@class glnn.DenseLayer
---@field start integer # in the table, in slices
---@field depth integer
---@field width integer
---@field activation? string # statements that compute `activated` from `value` and `constant(index, slice)`

---@param schedule glnn.Schedule
---@param layers glnn.DenseLayer[]
---@param source glnn.View
---@param table_view glnn.View # a slice in each row
---@param target glnn.Target
function perceptron.run(schedule, layers, source, table_view, target)
  local activations, work = {}, 0
  local described = list.map(layers, function(layer, index)
    if layer.activation then
      activations[#activations + 1] = ("  if (layer == %d) {\n%s  return activated;\n  }\n"):format(
        index - 1,
        layer.activation
      )
    end
    local depth_slices, slices = shapes.pieces(layer.depth, 4), shapes.pieces(layer.width, 4)
    local parts = math.min(math.floor(GROUP_SIZE / slices), depth_slices, MOST_PARTS)
    work = work + 16 * shapes.pieces(depth_slices, parts)
    return { layer.start, depth_slices, layer.width, parts }
  end)
  schedule:launch {
    kernel = "perceptron",
    invocations = views.rows(source) * GROUP_SIZE,
    group_size = GROUP_SIZE,
    parameters = { layer_count = #layers, activations = table.concat(activations) },
    uniforms = { layers = described, layer_count = #layers },
    reads = { source = source, table = table_view },
    masked = { source = true },
    target = target,
    work = work,
  }
end

return perceptron
