-- Collects what a file needs and glnn lacks, by the tensors that it spoils. One message names all that the wanted
-- outputs need, and says which outputs need none of it.
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"

local refusals = {}

---@class glnn.ImportRefusals
---@field private reasons table<string, table<string, true>> # by tensor
---@field private blamed string[]
local Refusals = {}
Refusals.__index = Refusals

local MOST_SUGGESTED = 8

---@return glnn.ImportRefusals
function refusals.new() return setmetatable({ reasons = {}, blamed = {} }, Refusals) end

---Names the tensors of the main graph that the next reasons spoil.
---@param names string[]
function Refusals:blame(names) self.blamed = names end

---@param format string
---@param ... any
function Refusals:add(format, ...)
  for _, name in ipairs(self.blamed) do
    if name ~= "" then
      self.reasons[name] = self.reasons[name] or {}
      self.reasons[name][format:format(...)] = true
    end
  end
end

---The inputs that a model keeps. One that is spoiled, and that no output needs, cannot even be given.
---@param inputs glnn.Port[]
---@return glnn.Port[]
function Refusals:usable(inputs)
  return list.filter(inputs, function(port) return not self.reasons[port.name] end)
end

---@param outputs glnn.Port[]
---@return string
local function suggestion(outputs)
  if #outputs == 0 then return "" end
  local names = list.map(list.slice(outputs, 1, MOST_SUGGESTED), function(port) return ("%q"):format(port.name) end)
  names[#names + 1] = #outputs > MOST_SUGGESTED and "..." or nil
  return ("; only some outputs need that, and the option outputs = { %s } loads the others"):format(
    table.concat(names, ", ")
  )
end

---Raises if any of the outputs is spoiled.
---@param ordered glnn.SourceLayer[] # those that the outputs need
---@param graph glnn.SourceGraph
---@param effects? string[] # what every run must also compute
function Refusals:check(ordered, graph, effects)
  if not next(self.reasons) then return end
  local found, spoiled = {}, {}
  local function is_sound(name)
    for reason in pairs(self.reasons[name] or {}) do
      found[reason] = true
      spoiled[name] = true
    end
    return not spoiled[name]
  end
  local function are_sound(names) return #list.filter(names, is_sound) == #names end
  for _, layer in ipairs(ordered) do
    local reads_are_sound = are_sound(layer.reads)
    for _, name in ipairs(layer.writes) do
      spoiled[name] = name ~= "" and not reads_are_sound
    end
  end
  local sound = list.filter(graph.outputs, function(port) return is_sound(port.tensor or port.name) end)
  if not are_sound(effects or {}) then sound = {} end
  if not next(found) then return end
  for _, port in ipairs(graph.inputs) do
    is_sound(port.name)
  end
  errors.unsupported("%s%s", table.concat(list.keys(found), "; "), suggestion(sound))
end

return refusals
