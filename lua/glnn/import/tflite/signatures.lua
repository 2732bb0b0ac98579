-- Signatures: the entry points of a TFLite file, each a subgraph with names of its own for its inputs and outputs.
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"

local signatures = {}

---@param source glnn.Source
---@return string[]
function signatures.names(source)
  return list.map(source.signatures or {}, function(signature) return signature.name end)
end

---A graph whose tensors have new names.
---@param graph glnn.SourceGraph
---@param rename fun(name: string): string
---@return glnn.SourceGraph
local function renamed(graph, rename)
  local result = { tensors = {}, constants = {}, nodes = list.map(graph.nodes, list.copy) }
  for name, tensor in pairs(graph.tensors) do
    result.tensors[rename(name)] = tensor
    result.constants[rename(name)] = graph.constants[name]
  end
  for _, node in ipairs(result.nodes) do
    node.inputs = list.map(node.inputs, rename)
    node.outputs = list.map(node.outputs, rename)
  end
  return result
end

---Inputs are renamed, and a tensor that had such a name steps aside. An output may share its name with an input, so
---it keeps that of its tensor in the field `tensor`.
---@param graph glnn.SourceGraph
---@param signature glnn.SourceSignature
---@return glnn.SourceGraph
local function with_names_of(graph, signature)
  local is_taken = {}
  for _, name in pairs(signature.inputs) do
    is_taken[name] = true
  end
  local function rename(name) return signature.inputs[name] or is_taken[name] and name .. "\0" or name end
  local result = renamed(graph, rename)
  result.inputs = list.map(graph.inputs, list.copy)
  for _, port in ipairs(result.inputs) do
    port.name = rename(port.name)
  end
  result.outputs = {}
  for _, output in ipairs(graph.outputs) do
    for _, name in ipairs(list.keys(signature.outputs)) do
      local is_listed = list.any(result.outputs, function(port) return port.name == name end)
      if signature.outputs[name] == output.name and not is_listed then
        local port = list.copy(output)
        port.name, port.tensor = name, rename(output.name)
        result.outputs[#result.outputs + 1] = port
      end
    end
  end
  return result
end

---A source whose main graph is a signature's, and that has no other signature.
---@param source glnn.Source
---@param name string
---@return glnn.Source
function signatures.choose(source, name)
  local names = signatures.names(source)
  if #names == 0 then errors.raise("signature: the file has no signatures, so none is named '%s'", name) end
  local index = list.find(names, name)
    or errors.raise("signature: none is named '%s' (there are '%s')", name, table.concat(names, "', '"))
  local signature = source.signatures[index]
  if not signature.subgraph then return source end
  local chosen = list.copy(source)
  local graph = signature.subgraph == 0 and source.graph or (source.subgraphs or {})[signature.subgraph]
  if not graph then errors.raise("signature '%s' has no subgraph", name) end
  chosen.graph = with_names_of(graph, signature)
  chosen.signatures = { { name = name, inputs = {}, outputs = {} } }
  return chosen
end

return signatures
