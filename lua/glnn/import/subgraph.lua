-- A graph that an operator calls: a branch, a loop's body or condition, or a composite's decomposition.
local errors = require "glnn.base.errors"
local layers = require "glnn.definition.layers"
local list = require "glnn.base.list"
local tracing = require "glnn.tensor.tracing"

local subgraph = {}

---@class glnn.SourceLayer
---@field is_volatile? boolean # the same inputs may give other results

---@class glnn.GraphBody
---@field inputs string[]
---@field outputs string[]
---@field effects? string[] # what must be computed though no output needs it
---@field constants glnn.Environment
---@field layers glnn.SourceLayer[]

---@class glnn.Subgraph: glnn.GraphBody
---@field captures string[] # the names that it reads from the graph around it
---@field writers table<string, glnn.SourceLayer>
---@field outer glnn.Environment # where it finds them
local Subgraph = {}
Subgraph.__index = Subgraph

---@param body glnn.GraphBody
---@return glnn.Subgraph
function subgraph.new(body)
  local self = setmetatable(list.copy(body), Subgraph) --[[@as glnn.Subgraph]]
  self.writers, self.outer = {}, {}
  for _, layer in ipairs(body.layers) do
    for _, name in ipairs(layer.writes) do
      self.writers[name] = layer
    end
  end
  local function is_given(name) return not self.writers[name] end
  self.layers = layers.order(body.layers, is_given, list.join(body.outputs, body.effects or {}))
  local needed = list.slice(body.outputs)
  for _, layer in ipairs(self.layers) do
    list.append(needed, layer.reads)
  end
  self.captures = list.filter(
    needed,
    function(name) return is_given(name) and not body.constants[name] and not list.find(body.inputs, name) end
  )
  return self
end

---The same graph, finding its captures in an environment.
---@param outer glnn.Environment
---@return glnn.Subgraph
function Subgraph:inside(outer)
  local bound = setmetatable(list.copy(self), Subgraph)
  bound.outer = outer
  return bound
end

---The part of the graph that computes these tensors.
---@param names string[]
---@return glnn.Subgraph
function Subgraph:part(names)
  local body = { inputs = self.inputs, outputs = names, constants = self.constants, layers = self.layers }
  return subgraph.new(body):inside(self.outer)
end

---Traces or runs the layers.
---@param arguments glnn.Tensor[] # one for each input
---@return glnn.Tensor[]
function Subgraph:run(arguments)
  if #arguments ~= #self.inputs then errors.raise("a subgraph takes %d inputs, got %d", #self.inputs, #arguments) end
  local function look_up(_, name) return self.constants[name] or self.outer[name] end
  local environment, scope = setmetatable({}, { __index = look_up }), assert(tracing.scope())
  for index, name in ipairs(self.inputs) do
    environment[name] = arguments[index]
  end
  local caller = scope.name
  for _, layer in ipairs(self.layers) do
    layers.run(layer, environment)
  end
  scope.name = caller
  return list.map(
    self.outputs,
    function(name) return environment[name] or errors.raise("the model never defines '%s'", name) end
  )
end

function Subgraph:__call(...) return self:run { ... } end

return subgraph
