-- The Effect type.
local errors = require "glnn.base.errors"
local jobs = require "glnn.base.jobs"

---A model that reads one of LÖVE's pictures at each run, and may draw into another. It allocates nothing once it has
---run, and outlives love.window.setMode.
---@class glnn.Effect
---@field runner glnn.Runner # for other inputs and outputs
---@field transform? glnn.Transform # from the model's input back to the source
---@field package closed? boolean
local Effect = { __name = "glnn.Effect" }
Effect.__index = Effect

local effect = {}

---@param model glnn.Model
---@param source? glnn.LovePicture
---@param target? glnn.LovePicture
---@param options glnn.EffectOptions
---@return glnn.Effect
function effect.new(model, source, target, options)
  local runner = model:runner()
  local transform = source and runner:bind(1, source, options.input)
  if target then
    -- A function with open sizes tells its outputs only at its first run.
    if #model.outputs == 0 then runner:execute() end
    runner:bind(#model.inputs + 1, target, options.output)
  end
  -- One run in the job leaves nothing to compile for the first frame, whatever the source's size.
  if jobs.inside() and source and #model.inputs == 1 then
    runner:execute()
    runner:reset()
  end
  return setmetatable({ runner = runner, transform = transform }, Effect)
end

---@param self glnn.Effect
---@return glnn.Runner
local function runner_of(self) return not self.closed and self.runner or errors.raise("the effect is closed") end

---Queues a whole run. The target can be drawn straight away.
function Effect:execute() runner_of(self):execute() end

---Does about this much of a run, which reads the source at its first step and changes the target at its last.
---@param seconds number
---@return boolean done
function Effect:step(seconds) return runner_of(self):step(seconds) end

---Gives an output, which each later run overwrites.
---@param key? string|integer # a name or a position; by default the first
---@return glnn.Tensor
function Effect:output(key) return runner_of(self):output(key) end

---Releases the effect's device memory now.
function Effect:close()
  self.runner:close()
  self.closed = true
end

return effect
