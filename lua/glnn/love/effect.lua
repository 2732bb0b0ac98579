-- The Effect type.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local window = require "glnn.love.window"

---A model that reads one of LÖVE's pictures at each run, and may draw into another. It allocates nothing once it has
---run, and outlives love.window.setMode.
---@class glnn.Effect
---@field runner glnn.Runner # for other inputs and outputs
---@field transform? glnn.Transform # from the model's input back to the source
---@field package context? glnn.Context
---@field package recipe? { make: function, source: any, target: any, options: table }
local Effect = { __name = "glnn.Effect" }
Effect.__index = Effect

local effect = {}

---@param self glnn.Effect
---@return glnn.Runner
local function prepare(self)
  local recipe, context = self.recipe or errors.raise("the effect is closed"), window.context()
  if rawequal(self.context, context) then return self.runner end
  local model = recipe.make()
  if (getmetatable(model) or {}).__name ~= "glnn.Model" then
    errors.raise("effect: the function must give a model, got %s", check.describe(model))
  end
  self.runner = model:runner()
  if recipe.source then self.transform = self.runner:bind(1, recipe.source, recipe.options.input) end
  if recipe.target then
    if #model.outputs == 0 then self.runner:execute() end
    self.runner:bind(#model.inputs + 1, recipe.target, recipe.options.output)
  end
  self.context = context
  return self.runner
end

---Queues a whole run. The target can be drawn straight away.
function Effect:execute() prepare(self):execute() end

---Does about this much of a run, which reads the source at its first step and changes the target at its last.
---@param seconds number
---@return boolean done
function Effect:step(seconds) return prepare(self):step(seconds) end

---Gives an output, which each later run overwrites.
---@param key? string|integer # a name or a position; by default the first
---@return glnn.Tensor
function Effect:output(key) return prepare(self):output(key) end

---Releases the effect's device memory now.
function Effect:close()
  if self.recipe then self.runner:close() end
  self.recipe = nil
end

function effect.new(make, source, target, options)
  local self = setmetatable({ recipe = { make = make, source = source, target = target, options = options } }, Effect)
  prepare(self)
  return self
end

return effect
