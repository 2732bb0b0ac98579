-- Makes a layer of a node and its entry. Tensors between layers have the dtypes that the file declares, and entries
-- compute in floats: quantized inputs are decoded for them, and their results encoded. The compiler merges the pairs.
local array = require "glnn.array"
local create = require "glnn.tensor.create"
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local promotion = require "glnn.tensor.promotion"
local quantization = require "glnn.tensor.quantization"
local slicing = require "glnn.tensor.methods.slicing"
local state = require "glnn.tensor.state"

local nodes = {}

local DONE = create.numbers({}, "bool")

---How one operator translates to the tensor API. Beside the node's options, `build` finds in its attributes `results`,
---the outputs as declared, and a custom operator's `custom_options`. An absent input is nil.
---@class glnn.TfliteEntry
---@field build fun(attributes: table, ...: glnn.Tensor): ...
---@field attributes? table<string, any> # defaults; an option that is not listed is refused, unless there is no list
---@field choices? table<string, any[]> # the only values that these options may have
---@field struct? string[] # a custom operator's options are these int32 fields, and not a FlexBuffer
---@field inputs? integer # how many of the first inputs must be present
---@field raw? boolean # it takes quantized integers as they are
---@field moves? integer # its results are elements of this input, and so keep that input's scale
---@field product? integer[] # the data, weights and bias, whose scale is the product of the other two
---@field states? integer[] # the inputs that it updates; `build` gives their new values after the outputs
---@field complex? boolean # it takes or gives complex tensors
---@field hybrid? boolean # like a product, it may have 8-bit weights and compute in floats
---@field subgraphs? string[] # it calls those at the options NAME_subgraph_index, and finds them in `subgraphs`
---@field variables? boolean # it finds the model's in `variables`
---@field volatile? boolean # the same inputs may give other results
---@field effect? boolean # it changes a variable
---@field prepare? fun(attributes: table, ...: glnn.Tensor): glnn.Tensor # a layer of its own, which feeds `build`
---@field shapes? fun(attributes: table): integer[][] # of the outputs, where files do not declare them

---@param graph glnn.SourceGraph
---@param name string
---@return glnn.SourceTensor
function nodes.declared(graph, name) return graph.tensors[name] or errors.raise("no tensor is named '%s'", name) end

---@param tensor? glnn.SourceTensor
---@return glnn.Quantization?
local function grid_of(tensor) return tensor and tensor.dtype:find "int" and tensor.quantization or nil end

---The state behind a variable tensor. A quantized one is held decoded, so that zeros are its starting value.
---@param name string
---@param tensor glnn.SourceTensor
---@return glnn.State
function nodes.state(name, tensor)
  return state.new(tensor.shape, { name = name, dtype = grid_of(tensor) and "float32" or tensor.dtype })
end

---@param x glnn.Tensor
---@param grid? glnn.Quantization
---@return glnn.Tensor
local function decode(x, grid)
  if not grid or dtypes.is_float(x.dtype) then return x end
  return quantization.dequantize(x, grid)
end

---@param x glnn.Tensor
---@param dtype glnn.Dtype
---@param grid? glnn.Quantization
---@return glnn.Tensor
local function encode(x, dtype, grid)
  if dtype == "complex64" or dtype == "resource" then return x end
  if not grid or dtypes.is_float(dtype) or not dtypes.is_float(x.dtype) then return promotion.cast(x, dtype) end
  local scale, zero_point = quantization.parameters("quantize", x, grid)
  return quantization.encode(x, scale, zero_point, dtype, "away")
end

---@param data glnn.Quantization
---@param weights glnn.Quantization
---@return glnn.Quantization
local function product_grid(data, weights)
  local function times_data(scale) return scale * data.scale end
  if not weights.axis then return { scale = times_data(weights.scale), zero_point = 0 } end
  return {
    scale = list.map(weights.scale --[[@as number[] ]], times_data),
    zero_point = 0,
    axis = -1,
  }
end

---The quantization that each input is decoded with.
---@param node glnn.SourceNode
---@param entry glnn.TfliteEntry
---@param graph glnn.SourceGraph
---@return table<integer, glnn.Quantization>
local function input_grids(node, entry, graph)
  local grids = {}
  for index, name in ipairs(entry.raw and {} or node.inputs) do
    grids[index] = grid_of(graph.tensors[name])
  end
  local data, weights, bias = list.unpack(entry.product or {})
  if grids[data] and grids[weights] and not grids[data].axis then
    grids[bias] = product_grid(grids[data], grids[weights])
  end
  return grids
end

---@param node glnn.SourceNode
---@param fields string[]
---@return table<string, integer>
local function read_struct(node, fields)
  local bytes, values = node.custom_options or "", {}
  if #bytes < 4 * #fields then errors.raise("the options of %s '%s' are cut short", node.operator, node.name) end
  for index, number in ipairs(array.to_list { dtype = "int32", shape = { #fields }, bytes = bytes }) do
    values[fields[index]] = number
  end
  return values
end

---@param node glnn.SourceNode
---@param entry glnn.TfliteEntry
---@param refusals glnn.ImportRefusals
---@return table
local function read_attributes(node, entry, refusals)
  local attributes, choices = {}, entry.choices or {}
  for name, default in pairs(entry.attributes or {}) do
    attributes[name] = default
  end
  for name, value in pairs(entry.struct and read_struct(node, entry.struct) or node.attributes) do
    local is_converter_note = name:sub(1, 1) == "_"
    if name == "unknown_options" then
      refusals:add("options of %s that glnn cannot read", node.operator)
    elseif entry.attributes and attributes[name] == nil and not is_converter_note then
      refusals:add("option %s of %s", name, node.operator)
    elseif choices[name] and not list.find(choices[name], value) then
      refusals:add("%s = %s in %s", name, tostring(value), node.operator)
    end
    attributes[name] = value
  end
  attributes.custom_options = node.custom_options
  return attributes
end

---A node with all that is known of it at load.
---@class glnn.TfliteCall
---@field states table<string, glnn.State>
---@field node glnn.SourceNode
---@field entry glnn.TfliteEntry
---@field graph glnn.SourceGraph
---@field attributes table
---@field grids table<integer, glnn.Quantization>

---@param call glnn.TfliteCall
---@param environment glnn.Environment
---@return any ... # a tensor for each input that is present
local function decoded_inputs(call, environment)
  local inputs, first = {}, call.attributes.results[1]
  local is_hybrid = (call.entry.hybrid or call.entry.product) and first and dtypes.is_float(first.dtype)
  for index, name in ipairs(call.node.inputs) do
    local variable = call.states[name]
    local x, grid = variable and variable:read() or name ~= "" and environment[name] or nil, call.grids[index]
    -- Before the schema had int8, such weights were stored as if they were uint8.
    if x and is_hybrid and x.dtype == "uint8" and grid and grid.zero_point == 0 then x = promotion.cast(x, "int8") end
    inputs[index] = x and decode(x, grid)
  end
  return list.unpack(inputs, 1, #call.node.inputs)
end

---Encodes what an entry gave, and assigns its states.
---@param call glnn.TfliteCall
---@param results glnn.Tensor[]
---@return glnn.Tensor[]
local function encoded_outputs(call, results)
  local states, moved = call.entry.states or {}, call.grids[call.entry.moves]
  local count = #results - #states
  local outputs = list.map(list.slice(results, 1, count), function(result, index)
    local declared = call.attributes.results[index]
    return declared and encode(result, declared.dtype, moved and not moved.axis and moved or grid_of(declared))
  end)
  for index, position in ipairs(states) do
    local name, grid = call.node.inputs[position], call.grids[position]
    local declared = nodes.declared(call.graph, name)
    if call.states[name] then
      call.states[name]:write(
        decode(encode(results[count + index]:reshape(declared.shape), declared.dtype, grid), grid)
      )
    end
  end
  return outputs
end

---@param call glnn.TfliteCall
---@return glnn.SourceLayer[]
local function layers_of(call)
  local node, entry, attributes = call.node, call.entry, call.attributes
  local function layer(reads, writes, build)
    return { name = node.name, operator = node.operator, reads = reads, writes = writes, build = build }
  end
  local function finish(...)
    local results = { entry.build(attributes, ...) }
    return encoded_outputs(call, results)
  end
  local function whole(environment) return finish(decoded_inputs(call, environment)) end
  if not entry.prepare then return { layer(node.inputs, node.outputs, whole) } end

  local prepared = node.name .. "\0" -- no name in a file has this byte
  local function first(environment) return { entry.prepare(attributes, decoded_inputs(call, environment)) } end
  local function second(environment) return finish(environment[prepared]) end
  return { layer(node.inputs, { prepared }, first), layer({ prepared }, node.outputs, second) }
end

---The entry for a node that may have complex tensors. What only moves elements does so for each part in turn.
---@param node glnn.SourceNode
---@param entry glnn.TfliteEntry
---@param graph glnn.SourceGraph
---@return glnn.TfliteEntry?
local function for_complex(node, entry, graph)
  local function is_complex(name) return name ~= "" and nodes.declared(graph, name).dtype == "complex64" end
  local inputs, outputs = list.filter(node.inputs, is_complex), list.filter(node.outputs, is_complex)
  if entry.complex or #inputs + #outputs == 0 then return entry end
  if entry.moves ~= 1 or #inputs ~= 1 or inputs[1] ~= node.inputs[1] or #node.outputs ~= 1 then return nil end
  return {
    build = function(attributes, x, ...)
      return slicing.stack {
        entry.build(attributes, x:select(1, 1), ...),
        (entry.build(attributes, x:select(1, 2), ...)),
      }
    end,
  }
end

---Has a layer also write a name that stands for its effect, so that it is kept though no output needs it.
---@param layer glnn.SourceLayer
---@param name string
function nodes.name_effect(layer, name)
  local build = layer.build
  layer.writes = list.join(layer.writes, { name })
  function layer.build(environment) return list.with(build(environment), #layer.writes, DONE) end
end

---The graph that a node stands in.
---@class glnn.TfliteSite
---@field states table<string, glnn.State> # of the variable tensors
---@field graph glnn.SourceGraph
---@field refusals glnn.ImportRefusals
---@field variables glnn.TfliteVariables
---@field called fun(index: integer): glnn.Subgraph
---@field known_shapes table<string, integer[]> # receives those that entries tell

---@param node glnn.SourceNode
---@param entry? glnn.TfliteEntry
---@param site glnn.TfliteSite
---@return glnn.SourceLayer[]
---@return boolean has_effect
function nodes.layers(node, entry, site)
  local graph, refusals = site.graph, site.refusals
  if not entry then
    refusals:add("%soperator %s", node.custom and "custom " or "", node.operator)
    return { { reads = node.inputs, writes = node.outputs } }, false
  end
  for index = 1, entry.inputs or 0 do
    if (node.inputs[index] or "") == "" then
      errors.raise("%s '%s' lacks input %d of the %d that it needs", node.operator, node.name, index, entry.inputs)
    end
  end
  local attributes = read_attributes(node, entry, refusals)
  attributes.results = list.map(node.outputs, function(name) return name ~= "" and nodes.declared(graph, name) end)
  for index, shape in ipairs(entry.shapes and entry.shapes(attributes) or {}) do
    site.known_shapes[node.outputs[index] or ""] = shape
  end
  attributes.variables = entry.variables and site.variables
  local has_effect = entry.effect == true
  for _, name in ipairs(entry.subgraphs or {}) do
    attributes.subgraphs = attributes.subgraphs or {}
    attributes.subgraphs[name] = site.called(attributes[name .. "_subgraph_index"])
    has_effect = has_effect or #attributes.subgraphs[name].effects > 0
  end
  local grids, adapted = input_grids(node, entry, graph), for_complex(node, entry, graph)
  if not adapted then refusals:add("dtype complex64 in %s", node.operator) end
  local call = { node = node, entry = adapted or entry, graph = graph, attributes = attributes }
  call.grids, call.states = grids, site.states
  local made = layers_of(call)
  made[#made].is_volatile = entry.volatile or entry.subgraphs ~= nil
  return made, has_effect
end

return nodes
