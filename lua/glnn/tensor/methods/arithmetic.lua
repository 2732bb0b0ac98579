-- Arithmetic, comparisons and casts, element by element, with broadcasting.
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local promotion = require "glnn.tensor.promotion"

---@class glnn.Tensor
local Tensor = class.methods

local apply = promotion.apply

---Adds; the same as `+`.
---@param other glnn.Operand
---@return glnn.Tensor
function Tensor:add(other) return apply("add", "widened", self, other) end

---Subtracts; the same as `-`.
---@param other glnn.Operand
---@return glnn.Tensor
function Tensor:sub(other) return apply("sub", "widened", self, other) end

---Multiplies; the same as `*`.
---@param other glnn.Operand
---@return glnn.Tensor
function Tensor:mul(other) return apply("mul", "widened", self, other) end

---Divides; the same as `/`, unless the quotient is to be rounded.
---@param other glnn.Operand
---@param options? { rounding_mode: "trunc"|"floor" }
---@return glnn.Tensor
function Tensor:div(other, options)
  local mode = check.options("div", options, { "rounding_mode" }).rounding_mode
  if not mode then return apply("div", "floating", self, other) end
  return apply("div_" .. check.choice("div: rounding_mode", mode, { "trunc", "floor" }), "widened", self, other)
end

---Divides and rounds down; the same as `//` in Lua 5.4.
---@param other glnn.Operand
---@return glnn.Tensor
function Tensor:floor_divide(other) return apply("div_floor", "widened", self, other) end

---Gives the remainder, with the divisor's sign; the same as `%`.
---@param other glnn.Operand
---@return glnn.Tensor
function Tensor:remainder(other) return apply("mod", "widened", self, other) end

---Gives the remainder, with the dividend's sign.
---@param other glnn.Operand
---@return glnn.Tensor
function Tensor:fmod(other) return apply("fmod", "widened", self, other) end

---Raises to a power; the same as `^`. Integers give integers, unless the exponent is a negative number.
---@param other glnn.Operand
---@return glnn.Tensor
function Tensor:pow(other)
  return apply("pow", type(other) == "number" and other < 0 and "floating" or "widened", self, other)
end

---Negates; the same as unary `-`.
---@return glnn.Tensor
function Tensor:neg() return apply("neg", "widened", self) end

---Gives the absolute value.
---@return glnn.Tensor
function Tensor:abs() return apply("abs", "widened", self) end

---Gives -1, 0 or 1.
---@return glnn.Tensor
function Tensor:sign() return apply("sign", "same", self) end

---Multiplies each element by itself.
---@return glnn.Tensor
function Tensor:square() return apply("square", "widened", self) end

---Gives the smaller of each pair.
---@param other glnn.Operand
---@return glnn.Tensor
function Tensor:minimum(other) return apply("minimum", "same", self, other) end

---Gives the larger of each pair.
---@param other glnn.Operand
---@return glnn.Tensor
function Tensor:maximum(other) return apply("maximum", "same", self, other) end

---Limits the elements to a range; either bound may be nil.
---@param low? glnn.Operand
---@param high? glnn.Operand
---@return glnn.Tensor
function Tensor:clamp(low, high)
  if low and high then return apply("clamp", "same", self, low, high) end
  return apply(low and "maximum" or "minimum", "same", self, low or high)
end

---Tells which elements are equal.
---@param other glnn.Operand
---@return glnn.Tensor
function Tensor:eq(other) return apply("eq", "bool", self, other) end

---Tells which elements are unequal.
---@param other glnn.Operand
---@return glnn.Tensor
function Tensor:ne(other) return apply("ne", "bool", self, other) end

---Tells which elements are less.
---@param other glnn.Operand
---@return glnn.Tensor
function Tensor:lt(other) return apply("lt", "bool", self, other) end

---Tells which elements are less or equal.
---@param other glnn.Operand
---@return glnn.Tensor
function Tensor:le(other) return apply("le", "bool", self, other) end

---Tells which elements are greater.
---@param other glnn.Operand
---@return glnn.Tensor
function Tensor:gt(other) return apply("gt", "bool", self, other) end

---Tells which elements are greater or equal.
---@param other glnn.Operand
---@return glnn.Tensor
function Tensor:ge(other) return apply("ge", "bool", self, other) end

---Tells which elements are NaN.
---@return glnn.Tensor
function Tensor:isnan() return apply("isnan", "bool", self) end

---Tells which elements are infinite.
---@return glnn.Tensor
function Tensor:isinf() return apply("isinf", "bool", self) end

---Tells which elements are neither infinite nor NaN.
---@return glnn.Tensor
function Tensor:isfinite() return Tensor.isnan(self):logical_or(self:isinf()):logical_not() end

---Replaces NaN and the infinities.
---@param nan? number # 0 by default
---@param posinf? number # by default the dtype's largest number
---@param neginf? number # by default its lowest
---@return glnn.Tensor
function Tensor:nan_to_num(nan, posinf, neginf)
  if not dtypes.is_float(class.value(self, "nan_to_num").dtype) then return self:clone() end
  local largest = self.dtype == "float16" and 65504 or (2 - 2 ^ -23) * 2 ^ 127
  return self
    :masked_fill(self:isnan(), nan or 0)
    :masked_fill(self:eq(math.huge), posinf or largest)
    :masked_fill(self:eq(-math.huge), neginf or -largest)
end

---Goes `weight` of the way to `other`.
---@param other glnn.Operand
---@param weight glnn.Operand
---@return glnn.Tensor
function Tensor:lerp(other, weight)
  return self + Tensor.sub(other --[[@as glnn.Tensor]], self) * weight
end

---Tells which elements are false or zero.
---@return glnn.Tensor
function Tensor:logical_not() return apply("logical_not", "bool", self) end

---Tells where both are true.
---@param other glnn.Operand
---@return glnn.Tensor
function Tensor:logical_and(other) return apply("logical_and", "bool", self, other) end

---Tells where either is true.
---@param other glnn.Operand
---@return glnn.Tensor
function Tensor:logical_or(other) return apply("logical_or", "bool", self, other) end

---Tells where exactly one is true.
---@param other glnn.Operand
---@return glnn.Tensor
function Tensor:logical_xor(other) return apply("logical_xor", "bool", self, other) end

local function apply_bitwise(name, rule, a, b)
  for _, operand in ipairs { a, b } do
    local value = class.unwrap(operand)
    if value and dtypes.is_float(value.dtype) or type(operand) == "number" and operand % 1 ~= 0 then
      errors.raise("%s: expected integers, got %s", name, value and value.dtype or check.describe(operand))
    end
  end
  return apply(name, rule, a, b)
end

---Gives the bits that both have.
---@param other glnn.Operand
---@return glnn.Tensor
function Tensor:bitwise_and(other) return apply_bitwise("bitwise_and", "same", self, other) end

---Gives the bits that either has.
---@param other glnn.Operand
---@return glnn.Tensor
function Tensor:bitwise_or(other) return apply_bitwise("bitwise_or", "same", self, other) end

---Gives the bits that exactly one has.
---@param other glnn.Operand
---@return glnn.Tensor
function Tensor:bitwise_xor(other) return apply_bitwise("bitwise_xor", "same", self, other) end

---Flips each bit, or each boolean.
---@return glnn.Tensor
function Tensor:bitwise_not()
  local facts = dtypes.facts[class.value(self, "bitwise_not").dtype]
  return self.dtype == "bool" and self:logical_not() or self:bitwise_xor(facts.low == 0 and facts.high or -1)
end

---Shifts bits to the left.
---@param other glnn.Operand
---@return glnn.Tensor
function Tensor:bitwise_left_shift(other) return apply_bitwise("bitwise_left_shift", "widened", self, other) end

---Shifts bits to the right, keeping the sign.
---@param other glnn.Operand
---@return glnn.Tensor
function Tensor:bitwise_right_shift(other) return apply_bitwise("bitwise_right_shift", "widened", self, other) end

---Keeps the elements where `condition` holds, and takes the others from `other`.
---@param condition glnn.Tensor
---@param other glnn.Operand
---@return glnn.Tensor
function Tensor:where(condition, other)
  class.value(condition, "where")
  return apply("where", "same", condition, self, other)
end

---Puts `value` wherever `mask` holds.
---@param mask glnn.Tensor
---@param value glnn.Operand
---@return glnn.Tensor
function Tensor:masked_fill(mask, value)
  return Tensor.where(value --[[@as glnn.Tensor]], mask, self)
end

---Converts to another dtype. Floats truncate and saturate, and integers wrap; an int64 past 32 bits is an error.
---@param dtype glnn.Dtype
---@return glnn.Tensor
function Tensor:to(dtype)
  return class.value(self, "to").dtype == dtypes.check(dtype) and self:clone() or promotion.cast(self, dtype)
end

---Converts to float32.
---@return glnn.Tensor
function Tensor:float() return Tensor.to(self, "float32") end

---Converts to float16.
---@return glnn.Tensor
function Tensor:half() return Tensor.to(self, "float16") end

---Converts to int32.
---@return glnn.Tensor
function Tensor:int() return Tensor.to(self, "int32") end

---Converts to float64, which the device computes in 32 bits.
---@return glnn.Tensor
function Tensor:double() return Tensor.to(self, "float64") end

---Converts to int64, which the device computes in 32 bits.
---@return glnn.Tensor
function Tensor:long() return Tensor.to(self, "int64") end

---Converts to uint8.
---@return glnn.Tensor
function Tensor:byte() return Tensor.to(self, "uint8") end

---Converts to bool.
---@return glnn.Tensor
function Tensor:bool() return Tensor.to(self, "bool") end

local arithmetic = {}

---Takes each element from `a` where `condition` holds, and otherwise from `b`.
---@param condition glnn.Tensor
---@param a glnn.Operand
---@param b glnn.Operand
---@return glnn.Tensor
function arithmetic.where(condition, a, b)
  return Tensor.where(a --[[@as glnn.Tensor]], condition, b)
end

return arithmetic
