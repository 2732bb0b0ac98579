-- Turns a graph's nodes into layers, and those of the subgraphs that they call.
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local nodes = require "glnn.import.tflite.nodes"
local packed = require "glnn.import.packed"
local promotion = require "glnn.tensor.promotion"
local subgraph = require "glnn.import.subgraph"

local translation = {}

local MOST_NODES, MOST_DEPTH = 200000, 32

---What the whole model's translation shares.
---@class glnn.TfliteTranslation
---@field source glnn.Source
---@field entries table<string, glnn.TfliteEntry>
---@field refusals glnn.ImportRefusals
---@field known_shapes table<string, integer[]> # of the main graph's tensors, where entries tell them
---@field states table<string, glnn.State> # of the variable tensors
---@field variables glnn.TfliteVariables
---@field nodes integer

local function names(ports)
  return list.map(ports, function(port) return port.name end)
end

---The tensors that the graph uses, each once.
---@param graph glnn.SourceGraph
---@param ports string[]
---@return string[]
local function used_tensors(graph, ports)
  local all, used = list.slice(ports), {}
  for _, node in ipairs(graph.nodes) do
    list.append(list.append(all, node.inputs), node.outputs)
  end
  for _, name in ipairs(all) do
    used[name] = name ~= "" or nil
  end
  return list.keys(used)
end

---Weights with a scale, and perhaps a zero point, for each block of their last axis.
---@param graph glnn.SourceGraph
---@param integers glnn.Tensor
---@param blocks glnn.SourceBlocks
---@return glnn.Tensor
local function from_blocks(graph, integers, blocks)
  local rows = integers:reshape { -1, integers:size(-1) }
  local function per_element(name)
    local stored = graph.constants[name] or errors.raise("the block quantization's '%s' is no constant", name)
    local numbers = promotion.cast(packed.constant(stored), "float32"):reshape { rows:size(1), -1 }
    return packed.per_element(numbers, rows, 2, blocks.size)
  end
  local steps = blocks.zero_points and rows - per_element(blocks.zero_points) or rows
  return (steps * per_element(blocks.scales)):reshape(integers.shape)
end

---@param tensor glnn.SourceTensor
---@param is_constant boolean
---@param is_port boolean
---@return boolean
local function has_usable_dtype(tensor, is_constant, is_port)
  if dtypes.facts[tensor.dtype] then return true end
  if is_constant then return packed.NIBBLES[tensor.dtype] ~= nil end
  return not is_port and (tensor.dtype == "complex64" or tensor.dtype == "resource")
end

---@param model glnn.TfliteTranslation
---@param graph glnn.SourceGraph
---@param body glnn.GraphBody
---@param is_main boolean
local function add_tensors(model, graph, body, is_main)
  local ports = list.join(body.inputs, body.outputs)
  for _, name in ipairs(used_tensors(graph, ports)) do
    local tensor, stored = nodes.declared(graph, name), graph.constants[name]
    if is_main then model.refusals:blame { name } end
    if not has_usable_dtype(tensor, stored ~= nil, is_main and list.find(ports, name) ~= nil) then
      model.refusals:add("dtype %s", tensor.dtype)
    elseif stored then
      local constant = packed.constant(stored)
      body.constants[name] = tensor.blocks and from_blocks(graph, constant, tensor.blocks) or constant
    elseif tensor.blocks then
      model.refusals:add "block quantization of a tensor that is no constant"
    elseif tensor.variable and not list.find(body.inputs, name) then
      if not is_main then model.refusals:add "variable tensor in a subgraph" end
      model.states[name] = nodes.state(name, tensor)
    end
  end
end

---@param model glnn.TfliteTranslation
---@param graph glnn.SourceGraph
---@param depth integer # 0 for the main graph
---@return glnn.GraphBody # its layers are in the file's order
function translation.translate(model, graph, depth)
  model.nodes = model.nodes + #graph.nodes + 1
  if model.nodes > MOST_NODES then errors.unsupported("size: its subgraphs expand to over %d nodes", MOST_NODES) end
  if depth > MOST_DEPTH then
    errors.unsupported("subgraph: it calls itself, or calls nest past %d levels", MOST_DEPTH)
  end
  local body = { inputs = names(graph.inputs), effects = {}, constants = {}, layers = {} }
  body.outputs = list.map(graph.outputs, function(port) return port.tensor or port.name end)
  add_tensors(model, graph, body, depth == 0)

  local function called(index)
    local inner = (model.source.subgraphs or {})[index] or errors.raise("the model has no subgraph %s", tostring(index))
    return subgraph.new(translation.translate(model, inner, depth + 1))
  end
  local site = { graph = graph, refusals = model.refusals, called = called }
  site.states, site.variables = model.states, model.variables
  site.known_shapes = depth == 0 and model.known_shapes or {}
  for index, node in ipairs(graph.nodes) do
    jobs.checkpoint()
    local effect = ("effect %d\0"):format(index) -- no name in a file has this byte
    if depth == 0 then model.refusals:blame(list.join(node.outputs, { effect })) end
    local made, has_effect = nodes.layers(node, model.entries[node.operator], site)
    if has_effect or #node.outputs == 0 then
      nodes.name_effect(made[#made], effect)
      body.effects[#body.effects + 1] = effect
    end
    list.append(body.layers, made)
  end
  return body
end

return translation
