-- PyTorch's rules for updating weights, which are here one long vector.
local optimizers = {}

---@class glnn.Optimizer
---@field defaults table # its options
---@field moments integer # how many vectors it keeps, which begin as zeros
---@field factors fun(options: table, rate: number, step: integer): number[] # what changes by step, from 1
---@field update function # gives the next weights, from the options, factors, weights, gradient and moments

---@param options table
---@param weights glnn.Tensor
---@param gradient glnn.Tensor
---@return glnn.Tensor
local function with_decay(options, weights, gradient)
  return options.weight_decay == 0 and gradient or gradient + weights * options.weight_decay
end

---@param moment glnn.State
---@param kept number
---@param added glnn.Tensor
---@return glnn.Tensor
local function accumulate(moment, kept, added)
  moment:write(moment:read() * kept + added)
  return moment:read()
end

---@type glnn.Optimizer
optimizers.sgd = {
  defaults = { learning_rate = 0.01, momentum = 0, weight_decay = 0 },
  moments = 1,
  factors = function(_, rate) return { rate } end,
  update = function(options, factors, weights, gradient, velocity)
    gradient = with_decay(options, weights, gradient)
    return weights
      - factors[1] * (options.momentum == 0 and gradient or accumulate(velocity, options.momentum, gradient))
  end,
}

---The moments begin at zero, so the first steps are scaled up.
local function adam_factors(options, rate, step)
  local first, second = 1 - options.betas[1] ^ step, 1 - options.betas[2] ^ step
  return { rate / first, second ^ -0.5, 1 - rate * options.weight_decay }
end

local function adam_step(options, factors, gradient, mean, mean_square)
  local first, second = options.betas[1], options.betas[2]
  local size = accumulate(mean_square, second, gradient:square() * (1 - second)):sqrt() * factors[2] + options.eps
  return factors[1] * accumulate(mean, first, gradient * (1 - first)) / size
end

---@type glnn.Optimizer
optimizers.adam = {
  defaults = { learning_rate = 0.001, betas = { 0.9, 0.999 }, eps = 1e-8, weight_decay = 0 },
  moments = 2,
  factors = adam_factors,
  update = function(options, factors, weights, gradient, ...)
    return weights - adam_step(options, factors, with_decay(options, weights, gradient), ...)
  end,
}

---@type glnn.Optimizer
optimizers.adamw = {
  defaults = { learning_rate = 0.001, betas = { 0.9, 0.999 }, eps = 1e-8, weight_decay = 0.01 },
  moments = 2,
  factors = adam_factors,
  update = function(options, factors, weights, ...) return weights * factors[3] - adam_step(options, factors, ...) end,
}

return optimizers
