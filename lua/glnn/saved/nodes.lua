-- Turns the nodes of a saved graph into layers.
local calls = require "glnn.saved.calls"
local class = require "glnn.tensor.class"
local control = require "glnn.tensor.control"
local errors = require "glnn.base.errors"
local formulas = require "glnn.saved.formulas"
local layers = require "glnn.definition.layers"
local list = require "glnn.base.list"
local ops = require "glnn.ops"
local schema = require "glnn.ops.schema"
local shapes = require "glnn.base.shapes"
local tracing = require "glnn.tensor.tracing"

local nodes = {}

---What the nodes of a graph refer to.
---@class glnn.NodeContext
---@field constant fun(number: any): glnn.Tensor
---@field state fun(number: any): glnn.State
---@field trusted? boolean # they were recorded just now, and not read from a file

---The environment's entries, under keys that are no names, for the chosen row and for the function's inputs.
nodes.ROW = {}
nodes.INPUTS = {}

---@param name string
---@return glnn.SavedForm? # nil if no file can hold it
function nodes.saved_form(name) return (ops.operators[name] or calls[name] or {}).saved end

---Refuses a node that its operator could not run.
---@param name string
---@param attributes table
---@param inputs glnn.Value[]
local function check_node(name, attributes, inputs)
  local form = assert(nodes.saved_form(name))
  if #inputs ~= (form.inputs or math.max(#inputs, form.least_inputs or 1)) then
    errors.raise("%s cannot take %d inputs", name, #inputs)
  end
  local rules = form.attributes
  if type(rules) == "function" then rules = rules(inputs[1] and #inputs[1].shape or 0) end
  local problem = rules and schema.record(rules, true)(attributes)
  if problem then errors.raise("%s: attributes%s", name, problem) end
  if form.fits and not form.fits(attributes, list.unpack(inputs)) then
    local described = list.map(inputs, function(x) return shapes.format(x.shape) .. " " .. x.dtype end)
    errors.raise("%s: its attributes and its inputs (%s) do not fit together", name, table.concat(described, ", "))
  end
end

---Runs the layers of a variant or of a loop's body on its inputs.
---@param made glnn.NodeLayers
---@param inputs glnn.Tensor[]
---@param shared table # the entries of nodes.ROW and nodes.INPUTS
---@return glnn.Environment
function nodes.run(made, inputs, shared)
  local environment = { [nodes.ROW] = shared[nodes.ROW], [nodes.INPUTS] = shared[nodes.INPUTS] }
  for number, input in ipairs(inputs) do
    environment[made.names[number]] = input
  end
  for _, layer in ipairs(made.layers) do
    layers.run(layer, environment)
  end
  return environment
end

---@param node glnn.Node
---@param context glnn.NodeContext
---@return fun(attributes: table, inputs: glnn.Tensor[], context: any, environment: table): glnn.Tensor[]
local function loop_builder(node, context)
  local body = node.body or errors.raise "a loop has no body"
  local made = nodes.layers(body.nodes, list.map(list.range(0, #node.inputs), tostring), context, true)
  return function(attributes, inputs, _, environment)
    local carried_count, given = attributes.carried, attributes.carried + attributes.items
    local function turn(carried, items, index)
      local inner =
        nodes.run(made, list.join({ index - 1 }, carried, items, list.slice(inputs, given + 1)), environment)
      local results = list.map(body.results, function(number) return inner[made.names[number]] or false end)
      return list.slice(results, 1, carried_count), list.slice(results, carried_count + 1)
    end
    local options =
      { initial = list.slice(inputs, 1, carried_count), inputs = list.slice(inputs, carried_count + 1, given) }
    options.count = attributes.count
    options.reverse = attributes.reverse
    return list.join(control.scan(turn, options))
  end
end

---A loop's value is the list of its results.
---@param attributes table
---@param inputs any[]
---@return glnn.Tensor
local function loop_result(attributes, inputs)
  return type(inputs[1]) == "table" and inputs[1][attributes.number] or errors.raise "it names no result of a loop"
end

---@param node glnn.Node
---@param names string[] # of the values
---@param number integer # of its result
---@param context glnn.NodeContext
---@param is_in_loop? boolean # its formulas then name the function's inputs, and not the body's values
---@return glnn.SourceLayer
local function node_layer(node, names, number, context, is_in_loop)
  local has_references = not context.trusted and not is_in_loop
  local read = has_references and formulas.references(node.attributes, list.slice(node.inputs)) or node.inputs
  if not list.all(read, function(value) return names[value] and value < number end) then
    errors.raise("value %d of the graph reads one that does not come before it", number)
  end
  local layer = { name = node.name or names[number], operator = node.operator }
  layer.reads = list.pick(names, read)
  layer.writes = { names[number] }
  local build = node.operator == "loop" and loop_builder(node, context) or (calls[node.operator] or {}).build

  function layer.build(environment)
    local inputs, attributes = list.pick(environment, list.pick(names, node.inputs)), node.attributes
    if node.operator == "loop_result" then return { loop_result(attributes, inputs) } end
    local function size(value, axis)
      local tensor = is_in_loop and environment[nodes.INPUTS][value] or not is_in_loop and environment[names[value]]
      return class.value(tensor, "a formula").shape[axis]
    end
    if not context.trusted then
      attributes = formulas.resolve(attributes, { size = size, row = environment[nodes.ROW] })
      check_node(node.operator, attributes, list.map(inputs, function(x) return class.value(x) end))
    end
    return {
      build and build(attributes, inputs, context, environment)
        or tracing.apply(node.operator, inputs, attributes, true),
    }
  end
  return layer
end

---@class glnn.NodeLayers
---@field layers glnn.SourceLayer[] # one for each node
---@field names string[] # of the values

---@param given glnn.Node[]
---@param input_names string[]
---@param context glnn.NodeContext
---@param is_in_loop? boolean
---@param mark? string # begins the names of the nodes' values, and no other
---@return glnn.NodeLayers
function nodes.layers(given, input_names, context, is_in_loop, mark)
  local names, unknown = list.slice(input_names), {}
  for _, node in ipairs(given) do
    names[#names + 1] = ("%s%d"):format(mark or "#", #names + 1)
    if not context.trusted and not nodes.saved_form(node.operator) then unknown[node.operator:sub(1, 80)] = true end
  end
  if next(unknown) then errors.unsupported("operator %s in a saved graph", table.concat(list.keys(unknown), ", ")) end
  local made = list.map(
    given,
    function(node, index) return node_layer(node, names, #input_names + index, context, is_in_loop) end
  )
  return { layers = made, names = names }
end

return nodes
