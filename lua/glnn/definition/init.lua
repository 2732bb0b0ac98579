-- A model before it meets a device: layers that read and write tensors by name, ready to be traced for any shapes.
local list = require "glnn.base.list"

local definitions = {}

---@alias glnn.Environment table<string, glnn.Tensor>

---@class glnn.SourceLayer
---@field name string
---@field operator? string # nil for a user's function, whose errors already point at their line
---@field reads string[] # every name that it needs, those that its subgraphs capture too
---@field writes string[] # "" for a result that nobody wants
---@field build fun(environment: glnn.Environment): glnn.Tensor[]

---@class glnn.Definition
---@field kind "imported"|"function"|"saved" # from an ONNX or TFLite file, from glnn.compile, or from a saved function
---@field inputs glnn.Port[]
---@field outputs glnn.Port[]
---@field constants glnn.Environment
---@field layers glnn.SourceLayer[] # each after those that it reads
---@field source? glnn.Source # of an imported one
---@field graph? glnn.SavedGraph # of a saved one
---@field weights? glnn.DeviceWeights # of another model, which it shares
---@field is_in_archive? boolean # its file is
---@field digest? string # of the files that it came from, if nothing else went into it
---@field signatures? string[]
---@field metadata? table<string, string> # saved with that graph
---@field files? table<string, string>

---@param ports glnn.Port[]
---@return string[]
function definitions.names(ports)
  return list.map(ports, function(port) return port.name end)
end

---The names that exist before a layer, and that it or something later needs.
---@param definition glnn.Definition
---@param position integer
---@return string[]
function definitions.live(definition, position)
  local defined, read, needed = definitions.names(definition.inputs), definitions.names(definition.outputs), {}
  for index, layer in ipairs(definition.layers) do
    if index < position then
      list.append(defined, layer.writes)
    else
      list.append(read, layer.reads)
    end
  end
  for _, name in ipairs(read) do
    needed[name] = name ~= ""
  end
  return list.filter(defined, function(name) return needed[name] end)
end

---An environment that holds only the constants so far.
---@param definition glnn.Definition
---@return glnn.Environment
function definitions.environment(definition) return setmetatable({}, { __index = definition.constants }) end

return definitions
