-- glnn.losses: each gives the mean over a batch, as PyTorch's do.
local addressing = require "glnn.tensor.addressing"
local class = require "glnn.tensor.class"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local shapes = require "glnn.base.shapes"
local tracing = require "glnn.tensor.tracing"

local losses = {}

---@param what string
---@param outputs glnn.Tensor
---@param targets glnn.Tensor
local function refuse_shapes(what, outputs, targets)
  local message = "%s: targets %s do not fit outputs %s"
  errors.raise(message, what, shapes.format(targets:bare_shape()), shapes.format(outputs:bare_shape()))
end

---The targets in the outputs' shape. They never broadcast, which would compare each output with every target.
---@param what string
---@param outputs glnn.Tensor
---@param targets glnn.Tensor
---@return glnn.Tensor
local function matching(what, outputs, targets)
  local own, given = class.value(outputs, what).shape, class.value(targets, what).shape
  local fits = shapes.equal(own, given)
    or shapes.equal(own, list.join(given, { 1 }))
    or shapes.equal(list.join(own, { 1 }), given)
  if not fits then refuse_shapes(what, outputs, targets) end
  return targets:float():reshape(outputs:bare_shape())
end

---Classes count from 1 elsewhere, and with such targets a binary loss would fall for ever.
---@param what string
---@param outputs glnn.Tensor
---@param targets glnn.Tensor
---@return glnn.Tensor
local function binary_targets(what, outputs, targets)
  return tracing.apply("share", { matching(what, outputs, targets) }, { dtype = "float32" })
end

---@param what string
---@param logs glnn.Tensor
---@param targets glnn.Tensor
---@return glnn.Tensor
local function negative_log_likelihood(what, logs, targets)
  local shape, given = logs:bare_shape(), class.value(targets, what).shape
  local axis = math.min(#shape, 2)
  if shape[axis] == 1 then
    errors.raise(
      "%s needs an output for each of at least two classes; for one output, use a binary cross entropy",
      what
    )
  end
  if shapes.equal(given, shape) then return -(logs:where(targets:ne(0), 0) * targets):sum(axis):mean() end
  local kept = list.with(shape, axis, 1)
  local is_one_each = shapes.equal(given, kept)
    or shapes.equal(given, list.join(list.slice(shape, 1, axis - 1), list.slice(shape, axis + 1)))
  if not is_one_each then refuse_shapes(what, logs, targets) end
  -- A fraction becomes 0, and so is refused with the other numbers that name no class.
  local whole = targets:where(targets:eq(targets:floor()), 0):int()
  local classes = addressing.places(whole, shape[axis], { origin = 1, unsigned = true })
  classes = classes:named("targets, whose classes count from 1"):reshape(kept)
  return -logs:where(classes:eq(addressing.positions(shape, axis)), 0):sum(axis):mean()
end

---For classes. The logits are batch x classes, and perhaps further axes. Each target is its class's position from 1,
---as argmax gives it; or the targets have the logits' shape, and are probabilities.
---@param logits glnn.Tensor
---@param targets glnn.Tensor
---@return glnn.Tensor
function losses.cross_entropy(logits, targets)
  local axis = math.min(#class.value(logits, "cross_entropy").shape, 2)
  local shifted = logits:float() - logits:amax(axis, true):detach()
  return negative_log_likelihood("cross_entropy", shifted - shifted:exp():sum(axis, true):log(), targets)
end

---The same as cross_entropy, for a network that ends in log_softmax.
---@param log_probabilities glnn.Tensor
---@param targets glnn.Tensor
---@return glnn.Tensor
function losses.nll(log_probabilities, targets)
  class.value(log_probabilities, "nll")
  return negative_log_likelihood("nll", log_probabilities, targets)
end

---For answers of yes or no, with targets from 0 to 1.
---@param logits glnn.Tensor
---@param targets glnn.Tensor
---@return glnn.Tensor
function losses.binary_cross_entropy_with_logits(logits, targets)
  targets = binary_targets("binary_cross_entropy_with_logits", logits, targets)
  return (logits:softplus() - logits * targets):mean()
end

---The same, for a network that ends in a sigmoid.
---@param probabilities glnn.Tensor
---@param targets glnn.Tensor
---@return glnn.Tensor
function losses.binary_cross_entropy(probabilities, targets)
  targets = binary_targets("binary_cross_entropy", probabilities, targets)
  -- A sigmoid saturates at exactly 0 or 1. What is beyond those stays, and so makes the loss NaN.
  local function bounded_log(x) return x:where(x:ne(0), 1):log():where(x:ne(0), -100) end
  return -(targets * bounded_log(probabilities) + (1 - targets) * bounded_log(1 - probabilities)):mean()
end

---The mean squared error.
---@param outputs glnn.Tensor
---@param targets glnn.Tensor
---@return glnn.Tensor
function losses.mse(outputs, targets) return (outputs - matching("mse", outputs, targets)):square():mean() end

---The mean absolute error.
---@param outputs glnn.Tensor
---@param targets glnn.Tensor
---@return glnn.Tensor
function losses.l1(outputs, targets) return (outputs - matching("l1", outputs, targets)):abs():mean() end

---Half of the squared error up to 1, and linear beyond.
---@param outputs glnn.Tensor
---@param targets glnn.Tensor
---@return glnn.Tensor
function losses.huber(outputs, targets)
  local distance = (outputs - matching("huber", outputs, targets)):abs()
  return (distance:square() * 0.5):where(distance:lt(1), distance - 0.5):mean()
end

return losses
