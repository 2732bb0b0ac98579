-- Random choices, as both formats make them.
local addressing = require "glnn.tensor.addressing"
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local random = require "glnn.tensor.random"
local shapes = require "glnn.base.shapes"

local draws = {}

---Draws classes, counted from 0, as the largest of the scores after Gumbel noise is added.
---@param scores glnn.Tensor # batch x classes: logarithms of weights
---@param count glnn.Size # for each row
---@param seed? number
---@return glnn.Tensor # batch x count
function draws.multinomial(scores, count, seed)
  local shape = scores:bare_shape()
  if #shape ~= 2 then errors.raise("expected batch x classes, got %s", shapes.format(shape)) end
  local uniform = random.stream("uniform", { shape[1], check.size("the number of samples", count, 0), shape[2] }, seed)
  local waits = -(1 - uniform):log()
  return addressing.extreme(scores:unsqueeze(2) - waits:maximum(1e-10):log(), "max", 3):squeeze(3)
end

return draws
