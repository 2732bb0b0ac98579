-- What layers do only while a trainer runs them: dropping elements, and keeping statistics.
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local errors = require "glnn.base.errors"
local random = require "glnn.tensor.random"
local tracing = require "glnn.tensor.tracing"

local training = {}

---@class glnn.Training
---@field frozen table<glnn.Module|glnn.Tensor, boolean>
---@field statistics table<glnn.Contents, glnn.State> # where each running mean or variance is kept meanwhile

---@class glnn.Scope
---@field training? glnn.Training

---@param layer glnn.Module
---@return boolean
function training.includes(layer)
  local present = (tracing.scope() or {}).training
  return present ~= nil and not present.frozen[layer]
end

---Zeroes a share of the elements at random, and scales the rest to keep the mean.
---@param layer glnn.Module
---@param x glnn.Tensor
---@param share number
---@param shape? glnn.Size[] # of the draw, if elements are dropped together
---@return glnn.Tensor
function training.dropout(layer, x, share, shape)
  if share == 0 or not training.includes(layer) then return x end
  local is_share = check.type("dropout: the probability", share, "number") >= 0 and share <= 1
  if not is_share then errors.raise("dropout: the probability must be from 0 to 1, got %.14g", share) end
  local scale = share < 1 and 1 / (1 - share) or 0
  return (x * scale):where(random.stream("uniform", shape or x:bare_shape()):ge(share), 0)
end

---@param statistic glnn.Tensor
---@return glnn.State?
local function state_of(statistic)
  local present = (tracing.scope() or {}).training
  return present and present.statistics[class.value(statistic)]
end

---A running statistic, as far as the training has brought it.
---@param statistic glnn.Tensor
---@return glnn.Tensor
function training.present(statistic)
  local kept = state_of(statistic)
  return kept and kept:read() or statistic
end

---Moves a running statistic towards a batch's.
---@param statistic glnn.Tensor
---@param latest glnn.Tensor
---@param momentum number
function training.follow(statistic, latest, momentum)
  local kept = state_of(statistic)
  if kept then kept:write(kept:read() * (1 - momentum) + latest * momentum) end
end

return training
