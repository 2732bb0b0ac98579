-- Sequences: lists of tensors whose length is known when tracing. An optional is a sequence of at most one item.
-- Only tensors pass between a model's segments, so a layer that reads a sequence makes it again where it is missing.
local errors = require "glnn.base.errors"
local layers = require "glnn.definition.layers"
local list = require "glnn.base.list"

local sequences = {}

---@class glnn.OnnxSequence
---@field items glnn.Tensor[]
---@field is_optional? boolean

---@param value any
---@return boolean
function sequences.is(value) return type(value) == "table" and value.items ~= nil end

---@param value any
---@return glnn.Tensor[]
function sequences.items(value) return sequences.is(value) and value.items or errors.raise "expected a sequence" end

---The layers that make the sequences that `layer` reads, and those that they read in turn.
---@param layer glnn.SourceLayer
---@param makers table<string, glnn.SourceLayer>
---@param order table<glnn.SourceLayer, integer>
---@return glnn.SourceLayer[]
local function makers_for(layer, makers, order)
  local found, seen = { layer }, { [layer] = true }
  for _, reader in ipairs(found) do
    for _, name in ipairs(reader.reads) do
      local maker = makers[name]
      if maker and not seen[maker] then
        seen[maker] = true
        found[#found + 1] = maker
      end
    end
  end
  table.remove(found, 1)
  table.sort(found, function(a, b) return order[a] < order[b] end)
  return found
end

---@param layer glnn.SourceLayer
---@param needed glnn.SourceLayer[]
---@param makers table<string, glnn.SourceLayer>
---@return glnn.SourceLayer
local function self_contained(layer, needed, makers)
  local function is_tensor(name) return not makers[name] end
  local result = { name = layer.name, operator = layer.operator, reads = {} }
  for _, reader in ipairs(list.join(needed, { layer })) do
    list.append(result.reads, list.filter(reader.reads, is_tensor))
  end
  result.writes = list.map(layer.writes, function(name) return is_tensor(name) and name or "" end)
  function result.build(environment)
    local function is_present(name) return is_tensor(name) or environment[name] end
    for _, maker in ipairs(needed) do
      if not list.all(maker.writes, is_present) then layers.run(maker, environment) end
    end
    local results = layer.build(environment)
    for index, name in ipairs(layer.writes) do
      if makers[name] then environment[name] = results[index] end
    end
    return results
  end
  return result
end

---Rewrites layers so that the names which they read and write are all of tensors.
---@param ordered glnn.SourceLayer[]
---@param is_sequence table<string, boolean>
---@return glnn.SourceLayer[]
function sequences.hide(ordered, is_sequence)
  local makers, order, result = {}, {}, {}
  local function is_tensor(name) return not makers[name] end
  for index, layer in ipairs(ordered) do
    order[layer] = index
    for _, name in ipairs(layer.writes) do
      makers[name] = name ~= "" and is_sequence[name] and layer or nil
    end
    if list.all(layer.reads, is_tensor) and list.all(layer.writes, is_tensor) then
      result[#result + 1] = layer
    elseif #list.filter(layer.writes, is_tensor) > 0 then
      result[#result + 1] = self_contained(layer, makers_for(layer, makers, order), makers)
    end
  end
  return result
end

return sequences
