-- A rule that joins small dense layers, and the activations between them, into one operator. A policy's run is mostly
-- the wait between its dispatches.
local activations = require "glnn.compile.passes.activations"
local fuse = require "glnn.compile.passes.fuse"
local list = require "glnn.base.list"
local ops = require "glnn.ops"
local perceptron = require "glnn.kernels.perceptron"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"

local is, record = ops.is, ops.record

---Past this many multiply-adds in a layer, tiles that share their weights among rows save more than its dispatch costs.
local MOST_WORK = 65536

local MOST_LAYERS = 8

---@param value glnn.Value
---@return boolean
local function is_small_layer(value)
  local weights = is(value, "matmul") and value.inputs[2]
  if not (weights and weights.constant and #weights.shape == 2 and value.dtype == "float32") then return false end
  local count = shapes.count(weights.shape)
  if count == 0 or count > MOST_WORK or weights.shape[2] > perceptron.WIDEST_LAYER then return false end
  return sizes.estimate(shapes.count(value.shape, 1, #value.shape - 1)) <= MOST_WORK / count
end

---@param matrix glnn.Value
---@param rows integer
---@return glnn.Value # the matrix with that many rows and whole slices, as a slice in each row
local function as_slices(matrix, rows)
  local after = { rows - matrix.shape[1], -matrix.shape[2] % 4 }
  local padded = record("pad", { matrix, ops.scalar(0, "float32") }, { before = { 0, 0 }, after = after })
  return record("reshape", { padded }, { shape = { rows * shapes.pieces(matrix.shape[2], 4), 4 } })
end

---@class glnn.Perceptron
---@field layers glnn.DenseLayer[]
---@field blocks glnn.Value[] # of its table

---@param net glnn.Perceptron
---@param product glnn.Value
local function add_layer(net, product)
  local weights, start = product.inputs[2], 0
  for _, block in ipairs(net.blocks) do
    start = start + block.shape[1]
  end
  net.layers[#net.layers + 1] = { start = start, depth = weights.shape[1], width = weights.shape[2] }
  net.blocks[#net.blocks + 1] = as_slices(weights, 4 * shapes.pieces(weights.shape[1], 4))
end

---@param net glnn.Perceptron
---@param group glnn.Group
local function add_activation(net, group)
  local layer = list.copy(net.layers[#net.layers])
  local code, constants = activations.write(group)
  layer.activation = code
  net.layers[#net.layers] = layer
  for _, row in ipairs(constants) do
    net.blocks[#net.blocks + 1] = as_slices(row, 1)
  end
end

---@type glnn.Rule
local function join_layers(value)
  local group = is_small_layer(value) and activations.find(value.inputs[1])
  if not group then return nil end
  local before, net = assert(group.root), { layers = {}, blocks = {} }
  if is(before, "perceptron") and #before.attributes.layers < MOST_LAYERS then
    net.layers = list.slice(before.attributes.layers)
    net.blocks = { before.inputs[2] }
  elseif is_small_layer(before) then
    add_layer(net, before)
  else
    return nil
  end
  add_activation(net, group)
  add_layer(net, value)
  local inputs = { before.inputs[1], record("concat", net.blocks, { axis = 1 }) }
  return record("perceptron", inputs, { layers = net.layers, layer_names = fuse.layer_names(group) })
end

---@type glnn.Rule[]
return { join_layers }
