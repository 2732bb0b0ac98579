-- Turns nodes into layers. A call to one of the model's functions is replaced by its body, so that a plan can end or
-- a host step can stand anywhere in it; an attribute that is a graph becomes a Subgraph.
local errors = require "glnn.base.errors"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local packed = require "glnn.import.packed"
local schema = require "glnn.import.onnx.schema"
local subgraph = require "glnn.import.subgraph"

local translation = {}

local MOST_NODES, MOST_DEPTH = 200000, 64

---What the whole model's translation shares.
---@class glnn.OnnxTranslation
---@field entries table<string, table<string, glnn.OnnxEntry>>
---@field refusals glnn.ImportRefusals
---@field load fun(stored: glnn.SourceArray): glnn.Tensor
---@field functions table<string, glnn.SourceFunction>
---@field nibbles table<string, string> # the dtypes of 4-bit constants, by name
---@field sequences table<string, boolean> # the names that are not of tensors
---@field nodes integer

---The model's graph, or one call of a function.
---@class glnn.OnnxScope
---@field model glnn.OnnxTranslation
---@field opsets table<string, integer>
---@field rename fun(name: string): string
---@field attributes table<string, any> # of the call
---@field depth integer

local translate_graph, add_node

local function qualified(domain, name) return domain == "" and name or domain .. "." .. name end

---A node's attributes, with those that refer to its function's replaced.
local function given_attributes(scope, node)
  local given = {}
  for name, value in pairs(node.attributes) do
    if type(value) == "table" and value.reference then value = scope.attributes[value.reference] end
    given[name] = value
  end
  return given
end

---Translates a graph that is a node's attribute. The node's layer also reads what the graph captures.
---@param scope glnn.OnnxScope
---@param graph glnn.SourceGraph
---@param layer glnn.SourceLayer
---@return glnn.Subgraph
local function translate_subgraph(scope, graph, layer)
  local made = subgraph.new(translate_graph(scope, graph))
  list.append(layer.reads, made.captures)
  return made
end

---Completes a layer that has its names.
---@param scope glnn.OnnxScope
---@param layer glnn.SourceLayer
---@param entry glnn.OnnxEntry
---@param attributes table<string, any>
local function bind(scope, layer, entry, attributes)
  local inputs, branches = list.slice(layer.reads), {}
  for name, value in pairs(attributes) do
    if schema.kind(value) == "tensor" then attributes[name] = scope.model.load(value) end
    if schema.kind(value) == "graph" then branches[name] = translate_subgraph(scope, value, layer) end
  end
  for index, name in ipairs(layer.writes) do
    local like = entry.gives_sequence and entry.gives_sequence(index, inputs, branches)
    scope.model.sequences[name] = like == true or scope.model.sequences[like]
  end
  layer.is_volatile = entry.volatile or next(branches) ~= nil
  function layer.build(environment)
    local tensors, bound = {}, next(branches) and setmetatable({}, { __index = attributes }) or attributes
    for index, name in ipairs(inputs) do
      tensors[index] = name ~= "" and environment[name] or nil
    end
    for name, branch in pairs(branches) do
      bound[name] = branch:inside(environment)
    end
    local results = { entry.build(bound, list.unpack(tensors, 1, #inputs)) }
    return type(results[1]) == "table" and results[1] or results
  end
end

---The meaning that an operator has in the scope's opset.
---@param scope glnn.OnnxScope
---@param entry glnn.OnnxEntry
---@param domain string
---@return glnn.OnnxEntry
---@return integer opset
local function in_opset(scope, entry, domain)
  local opset = scope.opsets[domain] or 1
  if domain == "" and not scope.opsets[domain] then
    errors.raise("the model names no opset for ONNX's own operators")
  end
  if domain == "" and (opset < 1 or opset > schema.NEWEST_OPSET) then
    scope.model.refusals:add("opset %.0f (glnn knows 1 to %d)", opset, schema.NEWEST_OPSET)
  end
  while entry.before and opset < entry.before.opset do
    entry = entry.before --[[@as glnn.OnnxEntry]]
  end
  return entry, opset
end

---@param scope glnn.OnnxScope
---@param node glnn.SourceNode
---@param latest glnn.OnnxEntry
---@param body glnn.GraphBody
local function add_operator(scope, node, latest, body)
  local model, operator = scope.model, qualified(node.domain, node.operator)
  local entry, opset = in_opset(scope, latest, node.domain)
  local layer = { operator = operator, reads = list.map(node.inputs, scope.rename) }
  layer.writes = list.map(node.outputs, scope.rename)
  layer.name = node.name ~= "" and node.name or layer.writes[1] or operator
  schema.check_counts(entry, layer, model.refusals)
  for _, name in ipairs(entry.nibbles and {} or layer.reads) do
    if model.nibbles[name] then model.refusals:add("dtype %s in %s", model.nibbles[name], operator) end
  end

  local attributes = schema.attributes(entry, operator, given_attributes(scope, node), model.refusals)
  attributes.opset, attributes.outputs = attributes.opset or opset, attributes.outputs or #layer.writes
  attributes.has_nibbles = model.nibbles[layer.reads[1]] and true
  local stored = operator == "Constant" and attributes.value
  if stored and #layer.writes == 1 and not body.constants[layer.writes[1]] then
    body.constants[layer.writes[1]] = model.load(stored)
    model.nibbles[layer.writes[1]] = packed.NIBBLES[stored.dtype] and stored.dtype
  else
    bind(scope, layer, entry, attributes)
    body.layers[#body.layers + 1] = layer
  end
end

---@param called glnn.SourceFunction
local function refuse_depth(called)
  errors.unsupported("function %s: it calls itself, or calls nest past %d levels", called.name, MOST_DEPTH)
end

---@param count integer
local function check_nodes(count)
  if count > MOST_NODES then errors.unsupported("size: its functions expand to over %d nodes", MOST_NODES) end
end

---How many nodes these expand to at least, found without expanding them. A subgraph that is handed to a function may
---be used more than once there, so the expansion counts again.
---@param model glnn.OnnxTranslation
---@param nodes glnn.SourceNode[]
---@param sizes table<glnn.SourceFunction, integer> # of those counted so far
---@param depth integer
---@return integer
local function count_nodes(model, nodes, sizes, depth)
  local count = #nodes
  for _, node in ipairs(nodes) do
    local is_operator = (model.entries[node.domain] or {})[node.operator]
    local called = not is_operator and model.functions[qualified(node.domain, node.operator)]
    if called then
      if depth == MOST_DEPTH then refuse_depth(called) end
      sizes[called] = sizes[called] or count_nodes(model, called.nodes, sizes, depth + 1)
      count = count + sizes[called]
    end
    for _, value in pairs(is_operator and node.attributes or {}) do
      if type(value) == "table" and value.nodes then count = count + count_nodes(model, value.nodes, sizes, depth) end
    end
    check_nodes(count)
  end
  return count
end

---@param scope glnn.OnnxScope
---@param node glnn.SourceNode
---@param called glnn.SourceFunction
---@param body glnn.GraphBody
local function add_call(scope, node, called, body)
  if scope.depth == MOST_DEPTH then refuse_depth(called) end
  local prefix, arguments = ("%s#%d/"):format(called.name, scope.model.nodes), { [""] = "" }
  for index, name in ipairs(called.inputs) do
    arguments[name] = scope.rename(node.inputs[index] or "")
  end
  local inner = {
    model = scope.model,
    opsets = setmetatable(schema.extend(called.opsets, {}), { __index = scope.opsets }),
    rename = function(name) return arguments[name] or prefix .. name end,
    attributes = schema.extend(called.attributes, given_attributes(scope, node)),
    depth = scope.depth + 1,
  }
  for _, step in ipairs(called.nodes) do
    add_node(inner, step, body)
  end
  local results = list.map(called.outputs, inner.rename)
  for index, name in ipairs(node.outputs) do
    scope.model.sequences[scope.rename(name)] = scope.model.sequences[results[index]]
  end
  body.layers[#body.layers + 1] = {
    name = node.name,
    operator = called.name,
    reads = list.filter(results, function(_, index) return (node.outputs[index] or "") ~= "" end),
    writes = list.map(node.outputs, scope.rename),
    build = function(environment)
      return list.map(results, function(name) return environment[name] or false end)
    end,
  }
end

---@param scope glnn.OnnxScope
---@param node glnn.SourceNode
---@param body glnn.GraphBody
function add_node(scope, node, body)
  local model, operator = scope.model, qualified(node.domain, node.operator)
  jobs.checkpoint()
  model.nodes = model.nodes + 1
  check_nodes(model.nodes)
  local entry = (model.entries[node.domain] or {})[node.operator]
  if entry then return add_operator(scope, node, entry, body) end
  if model.functions[operator] then return add_call(scope, node, model.functions[operator], body) end
  model.refusals:add("operator %s", operator)
  local never_run = { reads = list.map(node.inputs, scope.rename), writes = list.map(node.outputs, scope.rename) }
  for _, value in pairs(node.attributes) do
    if schema.kind(value) == "graph" then translate_subgraph(scope, value, never_run) end
  end
  body.layers[#body.layers + 1] = never_run
end

---@param scope glnn.OnnxScope
---@param graph glnn.SourceGraph
---@param is_main? boolean
---@return glnn.GraphBody
function translate_graph(scope, graph, is_main)
  local body = { constants = {}, layers = {} }
  local function name_of(port) return scope.rename(port.name) end
  body.inputs, body.outputs = list.map(graph.inputs, name_of), list.map(graph.outputs, name_of)
  for name, stored in pairs(graph.constants) do
    if is_main then scope.model.refusals:blame { name } end
    body.constants[scope.rename(name)] = scope.model.load(stored)
    scope.model.nibbles[scope.rename(name)] = packed.NIBBLES[stored.dtype] and stored.dtype
  end
  for _, node in ipairs(graph.nodes) do
    if is_main then scope.model.refusals:blame(node.outputs) end
    add_node(scope, node, body)
  end
  return body
end

---Translates a model's graph, adding what it cannot to the refusals.
---@param source glnn.Source
---@param entries table<string, table<string, glnn.OnnxEntry>>
---@param refusals glnn.ImportRefusals
---@param load fun(stored: glnn.SourceArray): glnn.Tensor
---@return glnn.GraphBody # its layers are in the file's order
---@return table<string, boolean> sequences
function translation.translate(source, entries, refusals, load)
  local model = { entries = entries, refusals = refusals, load = load, functions = {}, nibbles = {}, nodes = 0 }
  model.sequences = {}
  for _, defined in ipairs(source.functions or {}) do
    model.functions[qualified(defined.domain, defined.name)] = defined
  end
  count_nodes(model, source.graph.nodes, {}, 0)
  local function unchanged(name) return name end
  local scope = { model = model, opsets = source.opsets, rename = unchanged, attributes = {}, depth = 0 }
  return translate_graph(scope, source.graph, true), model.sequences
end

return translation
