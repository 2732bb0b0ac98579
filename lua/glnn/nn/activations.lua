-- Activations.
local builtin = require "glnn.nn.builtin"
local class = require "glnn.tensor.class"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"

local Tensor = class.methods

local activations = {}

---A layer that calls a tensor's method with its arguments. PyTorch's `inplace` is accepted, and means nothing here.
---@param name string
---@param method string
---@param ... glnn.Argument
---@return any
local function define(name, method, ...)
  local signature = { ... }
  return builtin.define(name, list.join(signature, { { "inplace", false } }), function(self, x)
    local arguments = list.map(signature, function(argument) return self[argument[1]] end)
    return Tensor[method](x, list.unpack(arguments))
  end)
end

---Gives max(x, 0).
---@type fun(): glnn.Module
activations.ReLU = define("ReLU", "relu")

---Limits the elements to 0 to 6.
---@type fun(): glnn.Module
activations.ReLU6 = define("ReLU6", "relu6")

---Gives the self-normalising multiple of elu.
---@type fun(): glnn.Module
activations.SELU = define("SELU", "selu")

---Gives x * sigmoid(x).
---@type fun(): glnn.Module
activations.SiLU = define("SiLU", "silu")

---Gives x * tanh(softplus(x)).
---@type fun(): glnn.Module
activations.Mish = define("Mish", "mish")

---Gives 1 / (1 + exp(-x)).
---@type fun(): glnn.Module
activations.Sigmoid = define("Sigmoid", "sigmoid")

---Gives the hyperbolic tangent.
---@type fun(): glnn.Module
activations.Tanh = define("Tanh", "tanh")

---Gives x / 6 + 1 / 2, limited to 0 to 1.
---@type fun(): glnn.Module
activations.Hardsigmoid = define("Hardsigmoid", "hardsigmoid")

---Gives x * hardsigmoid(x).
---@type fun(): glnn.Module
activations.Hardswish = define("Hardswish", "hardswish")

---Gives x / (1 + |x|).
---@type fun(): glnn.Module
activations.Softsign = define("Softsign", "softsign")

---Multiplies the negative elements by a slope, 0.01 by default.
---@type fun(negative_slope?: number): glnn.Module
activations.LeakyReLU = define("LeakyReLU", "leaky_relu", { "negative_slope", 0.01 })

---Replaces the negative elements by alpha * (exp(x) - 1).
---@type fun(alpha?: number): glnn.Module
activations.ELU = define("ELU", "elu", { "alpha", 1 })

---Gives x times the normal distribution's share below x.
---@type fun(approximate?: "none"|"tanh"): glnn.Module
activations.GELU = define("GELU", "gelu", { "approximate", "none" })

---Limits the elements to a range, -1 to 1 by default.
---@type fun(min_val?: number, max_val?: number): glnn.Module
activations.Hardtanh = define("Hardtanh", "clamp", { "min_val", -1 }, { "max_val", 1 })

---Turns scores into probabilities along an axis, by default the last.
---@type fun(dim?: integer): glnn.Module
activations.Softmax = define("Softmax", "softmax", { "dim", -1 })

---Gives the logarithm of softmax along an axis, by default the last.
---@type fun(dim?: integer): glnn.Module
activations.LogSoftmax = define("LogSoftmax", "log_softmax", { "dim", -1 })

---Multiplies the first half of an axis, by default the last, by the sigmoid of the second.
---@type fun(dim?: integer): glnn.Module
activations.GLU = define("GLU", "glu", { "dim", -1 })

---Gives log(1 + exp(beta * x)) / beta, or x where beta * x is over the threshold.
---@type fun(beta?: number, threshold?: number): glnn.Module
activations.Softplus = builtin.define("Softplus", { { "beta", 1 }, { "threshold", 20 } }, function(self, x)
  local scaled = Tensor.mul(x, self.beta)
  return x:where(scaled:gt(self.threshold), scaled:softplus() / self.beta)
end)

local function learned_slopes(self, x)
  local shape, count = class.value(x, "PReLU").shape, self.num_parameters
  if count == 1 then return x:leaky_relu(self.weight:reshape {}) end
  if not sizes.equal(shape[2], count) then
    errors.raise("PReLU: %d slopes do not fit axis 2 of %s", count, shapes.format(shape))
  end
  return x:leaky_relu(self.weight:reshape(list.with(list.filled(#shape - 1, 1), 1, count)))
end

---Multiplies the negative elements by a learned slope: one for all, or one for each channel.
---@type fun(num_parameters?: integer, init?: number): glnn.Module
activations.PReLU = builtin.define(
  "PReLU",
  { { "num_parameters", 1 }, { "init", 0.25 } },
  learned_slopes,
  function(self, add, settings) add.full("weight", { self.num_parameters }, settings.init) end
)

return activations
