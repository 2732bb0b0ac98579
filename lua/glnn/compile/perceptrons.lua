-- A rule that joins small dense layers, and the activations between them, into one operator. A policy's run is mostly
-- the wait between its dispatches.
local epilogue = require "glnn.compile.epilogue"
local graph = require "glnn.compile.graph"
local list = require "glnn.base.list"
local ops = require "glnn.ops"
local perceptron = require "glnn.kernels.perceptron"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.base.sizes"
local views = require "glnn.kernels.views"

local is, record = ops.is, ops.record

---Past this many multiply-adds in a layer, tiles that share their weights among rows save more than its dispatch costs.
local MOST_WORK = 65536

local MOST_LAYERS, MOST_OPERATORS = 8, 12

---@param value glnn.Value
---@return boolean
local function is_small_layer(value)
  local weights = is(value, "matmul") and value.inputs[2]
  if not (weights and weights.constant and #weights.shape == 2 and value.dtype == "float32") then return false end
  local count = shapes.count(weights.shape)
  if count == 0 or count > MOST_WORK or weights.shape[2] > perceptron.WIDEST_LAYER then return false end
  return sizes.estimate(shapes.count(value.shape, 1, #value.shape - 1)) <= MOST_WORK / count
end

---@param constant glnn.Value
---@return boolean
local function is_per_channel(constant)
  return constant.dtype == "float32" and shapes.count(constant.shape) == (constant.shape[#constant.shape] or 1)
end

---The element-wise operators that end in `result`, if they read one product and constants for each channel.
---@param result glnn.Value
---@return glnn.Group?
local function find_activation(result)
  local visited, root = 0, nil
  local function is_member(value)
    visited = visited + 1
    return visited <= 3 * MOST_OPERATORS and graph.is_computed(value) and value.operator.glsl ~= nil
  end
  local members, uses = graph.order({ result }, is_member)
  for value in pairs(uses) do
    if not (value.constant and is_per_channel(value) or list.find(members, value)) then
      if root or not list.equal(value.shape, result.shape) then return nil end
      root = value
    end
  end
  local is_plain = list.all(members, function(member) return not member.operator.glsl(member).declarations end)
  return root and is_plain and { root = root, members = members, result = result } or nil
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
---@field names string[]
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
  local written = epilogue.write(group, function(constant)
    local row = record("reshape", { constant }, { shape = { 1, shapes.count(constant.shape) } })
    net.blocks[#net.blocks + 1] = as_slices(record("expand", { row }, { shape = { 1, layer.width } }), 1)
    return views.whole(nil, group.result.shape)
  end)
  local function as_constant(number) return ("constant(%d, slice)"):format(tonumber(number) - 1) end
  layer.activation = written
    and written.code:gsub("load_operand(%d+)%(row, slice%)", as_constant):gsub("result", "activated")
  net.layers[#net.layers] = layer
  for _, value in ipairs(list.join({ group.root }, group.members)) do
    if not list.find(net.names, value.name) then net.names[#net.names + 1] = value.name end
  end
end

---@type glnn.Rule
local function join_layers(value)
  local group = is_small_layer(value) and find_activation(value.inputs[1])
  if not group then return nil end
  local before, net = assert(group.root), { layers = {}, names = {}, blocks = {} }
  if is(before, "perceptron") and #before.attributes.layers < MOST_LAYERS then
    net.layers = list.slice(before.attributes.layers)
    net.names = list.slice(before.attributes.layer_names)
    net.blocks = { before.inputs[2] }
  elseif is_small_layer(before) then
    add_layer(net, before)
  else
    return nil
  end
  add_activation(net, group)
  add_layer(net, value)
  local inputs = { before.inputs[1], record("concat", net.blocks, { axis = 1 }) }
  return record("perceptron", inputs, { layers = net.layers, layer_names = net.names })
end

---@type glnn.Rule[]
return { join_layers }
