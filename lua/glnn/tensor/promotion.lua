-- Element-wise operators on any mix of tensors and numbers, and the dtype that they give.
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local create = require "glnn.tensor.create"
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local sizes = require "glnn.sizes"
local tracing = require "glnn.tensor.tracing"

local promotion = {}

---@param number glnn.Size|number
---@return boolean
local function has_fraction(number)
  if sizes.is_whole(number) then return false end
  return not sizes.is_open(number) or sizes.less(sizes.floor(number), number)
end

---The tensors' common dtype, which a number changes only if that dtype cannot hold it.
---@param what string
---@param operands glnn.Operand[]
---@param first integer
---@param last integer
---@return glnn.Dtype
function promotion.common_dtype(what, operands, first, last)
  local dtype
  for index = first, last do
    local value, kind = class.unwrap(operands[index]), type(operands[index])
    if not value and not sizes.is_size(operands[index]) and kind ~= "boolean" then
      errors.raise("%s: expected a tensor or a number, got %s", what, check.describe(operands[index]))
    end
    dtype = value and dtypes.common(dtype or value.dtype, value.dtype) or dtype
  end
  for index = first, last do
    local number = operands[index] --[[@as number]]
    if sizes.is_size(number) then
      local facts = dtypes.facts[dtype or "float32"]
      if not dtype or not facts.float and has_fraction(number) then
        dtype = "float32"
      elseif dtype == "bool" or facts.low and (sizes.less(number, facts.low) or sizes.less(facts.high, number)) then
        dtype = "int32"
      end
    end
  end
  return dtype or "bool"
end

---@param operand glnn.Operand
---@param dtype glnn.Dtype # of the arithmetic that it joins
---@return glnn.Tensor
function promotion.as_tensor(operand, dtype)
  if type(operand) == "userdata" then
    return operand --[[@as glnn.Tensor]]
  end
  local wide = dtypes.facts[dtype].size == 8
  return create.numbers({
    operand --[[@as number]],
  }, wide and dtype or dtypes.computed(dtype), {})
end

---Each rule gives the dtype that operands are combined in.
local RULES = {
  same = function(dtype) return dtype end,
  bool = function(dtype) return dtype end,
  widened = dtypes.widened,
  floating = dtypes.floating,
}

---@param name string
---@param rule "same"|"widened"|"floating"|"bool"
---@param ... glnn.Operand
---@return glnn.Tensor
function promotion.apply(name, rule, ...)
  local operands, count = { ... }, select("#", ...)
  local dtype = RULES[rule](promotion.common_dtype(name, operands, name == "where" and 2 or 1, count))
  for index = 1, count do
    operands[index] = promotion.as_tensor(operands[index], dtype)
  end
  return tracing.apply(name, operands, { dtype = rule == "bool" and "bool" or dtype })
end

---Casts without the copy that `to` makes of a tensor that already has the dtype.
---@param tensor glnn.Tensor
---@param dtype glnn.Dtype
---@return glnn.Tensor
function promotion.cast(tensor, dtype)
  return class.value(tensor).dtype == dtype and tensor or tracing.apply("cast", { tensor }, { dtype = dtype })
end

---The same tensor, for a file's operator to divide by. It is a fault if it is of integers, and one of them is zero.
---@param tensor glnn.Tensor
---@return glnn.Tensor
function promotion.divisor(tensor)
  local dtype = class.value(tensor).dtype
  return dtypes.is_float(dtype) and tensor or tracing.apply("divisor", { tensor }, { dtype = dtype })
end

---Runs a formula of several operators in float32, so that a half tensor is rounded once and its sums do not overflow.
---@param tensor glnn.Tensor
---@param formula fun(x: glnn.Tensor): glnn.Tensor
---@return glnn.Tensor
function promotion.in_float32(tensor, formula)
  local dtype = dtypes.floating(class.value(tensor).dtype)
  return promotion.cast(formula(promotion.cast(tensor, dtype == "float64" and dtype or "float32")), dtype)
end

return promotion
