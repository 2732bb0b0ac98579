-- Mathematical functions and activations, element by element.
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local promotion = require "glnn.tensor.promotion"

---@class glnn.Tensor
local Tensor = class.methods

local apply = promotion.apply

---Rounds down.
---@return glnn.Tensor
function Tensor:floor() return apply("floor", "same", self) end

---Rounds up.
---@return glnn.Tensor
function Tensor:ceil() return apply("ceil", "same", self) end

---Rounds towards zero.
---@return glnn.Tensor
function Tensor:trunc() return apply("trunc", "same", self) end

---Rounds to the nearest whole number, and halves to the even one.
---@return glnn.Tensor
function Tensor:round() return apply("round", "same", self) end

---Gives one over each element.
---@return glnn.Tensor
function Tensor:reciprocal() return apply("div", "floating", 1, self) end

---Gives the square root.
---@return glnn.Tensor
function Tensor:sqrt() return apply("sqrt", "floating", self) end

---Gives one over the square root.
---@return glnn.Tensor
function Tensor:rsqrt() return apply("rsqrt", "floating", self) end

---Gives e to the power of each element.
---@return glnn.Tensor
function Tensor:exp() return apply("exp", "floating", self) end

---Gives exp(x) - 1, accurately near zero.
---@return glnn.Tensor
function Tensor:expm1() return apply("expm1", "floating", self) end

---Gives the natural logarithm.
---@return glnn.Tensor
function Tensor:log() return apply("log", "floating", self) end

---Gives log(1 + x), accurately near zero.
---@return glnn.Tensor
function Tensor:log1p() return apply("log1p", "floating", self) end

---Gives the error function.
---@return glnn.Tensor
function Tensor:erf() return apply("erf", "floating", self) end

---Gives the sine.
---@return glnn.Tensor
function Tensor:sin() return apply("sin", "floating", self) end

---Gives the cosine.
---@return glnn.Tensor
function Tensor:cos() return apply("cos", "floating", self) end

---Gives the tangent.
---@return glnn.Tensor
function Tensor:tan() return apply("tan", "floating", self) end

---Gives the inverse sine.
---@return glnn.Tensor
function Tensor:asin() return apply("asin", "floating", self) end

---Gives the inverse cosine.
---@return glnn.Tensor
function Tensor:acos() return apply("acos", "floating", self) end

---Gives the inverse tangent.
---@return glnn.Tensor
function Tensor:atan() return apply("atan", "floating", self) end

---Gives the hyperbolic sine.
---@return glnn.Tensor
function Tensor:sinh() return apply("sinh", "floating", self) end

---Gives the hyperbolic cosine.
---@return glnn.Tensor
function Tensor:cosh() return apply("cosh", "floating", self) end

---Gives the hyperbolic tangent.
---@return glnn.Tensor
function Tensor:tanh() return apply("tanh", "floating", self) end

---Gives the inverse hyperbolic sine.
---@return glnn.Tensor
function Tensor:asinh() return apply("asinh", "floating", self) end

---Gives the inverse hyperbolic cosine.
---@return glnn.Tensor
function Tensor:acosh() return apply("acosh", "floating", self) end

---Gives the inverse hyperbolic tangent.
---@return glnn.Tensor
function Tensor:atanh() return apply("atanh", "floating", self) end

---Gives 1 / (1 + exp(-x)).
---@return glnn.Tensor
function Tensor:sigmoid() return apply("sigmoid", "floating", self) end

---Gives x * sigmoid(x).
---@return glnn.Tensor
function Tensor:silu() return apply("silu", "floating", self) end

---Gives log(1 + exp(x)).
---@return glnn.Tensor
function Tensor:softplus() return apply("softplus", "floating", self) end

---Gives x * hardsigmoid(x).
---@return glnn.Tensor
function Tensor:hardswish() return apply("hardswish", "floating", self) end

---Gives the angle of the point (other, self).
---@param other glnn.Operand
---@return glnn.Tensor
function Tensor:atan2(other) return apply("atan2", "floating", self, other) end

---Gives max(x, 0).
---@return glnn.Tensor
function Tensor:relu() return apply("relu", "same", self) end

---Gives the logarithm to base 2.
---@return glnn.Tensor
function Tensor:log2() return apply("log2", "floating", self) end

---Gives the logarithm to base 10.
---@return glnn.Tensor
function Tensor:log10() return Tensor.log(self) / math.log(10) end

---Limits the elements to 0 to 6.
---@return glnn.Tensor
function Tensor:relu6() return apply("clamp", "same", self, 0, 6) end

---Limits the elements to a range.
---@param low? number # -1 by default
---@param high? number # 1 by default
---@return glnn.Tensor
function Tensor:hardtanh(low, high) return apply("clamp", "same", self, low or -1, high or 1) end

---Multiplies the first half of an axis by the sigmoid of the second.
---@param axis? integer # the last by default
---@return glnn.Tensor
function Tensor:glu(axis)
  local half = check.size("glu: half of the axis", self:bare_size(axis or -1) / 2)
  local halves = self:split({ half, half }, axis or -1)
  return halves[1] * halves[2]:sigmoid()
end

---Multiplies the negative elements by a slope, which may be a tensor.
---@param slope? glnn.Operand # 0.01 by default
---@return glnn.Tensor
function Tensor:leaky_relu(slope) return apply("leaky_relu", "floating", self, slope or 0.01) end

---Replaces the negative elements by alpha * (exp(x) - 1).
---@param alpha? number # 1 by default
---@return glnn.Tensor
function Tensor:elu(alpha) return apply("elu", "floating", self, alpha or 1) end

---Gives the self-normalising multiple of elu.
---@return glnn.Tensor
function Tensor:selu() return Tensor.elu(self, 1.6732632423543772) * 1.0507009873554805 end

---Gives x / 6 + 1 / 2, limited to 0 to 1.
---@return glnn.Tensor
function Tensor:hardsigmoid() return (Tensor.div(self, 6) + 0.5):clamp(0, 1) end

---Gives x / (1 + |x|).
---@return glnn.Tensor
function Tensor:softsign() return self / (Tensor.abs(self) + 1) end

---Gives x * tanh(softplus(x)).
---@return glnn.Tensor
function Tensor:mish() return self * Tensor.softplus(self):tanh() end

---Gives x times the normal distribution's share below x.
---@param approximate? "none"|"tanh"|{ approximate: "none"|"tanh" }
---@return glnn.Tensor
function Tensor:gelu(approximate)
  if type(approximate) == "table" then
    approximate = check.options("gelu", approximate, { "approximate" }).approximate
  end
  local by_tanh = check.choice("gelu: approximate", approximate or "none", { "none", "tanh" }) == "tanh"
  return apply(by_tanh and "gelu_tanh" or "gelu", "floating", self)
end
