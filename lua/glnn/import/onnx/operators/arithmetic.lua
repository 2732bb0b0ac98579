-- Arithmetic, comparisons, logic and casts.
local arguments = require "glnn.import.onnx.arguments"
local dtypes = require "glnn.base.dtypes"
local list = require "glnn.base.list"
local promotion = require "glnn.tensor.promotion"
local schema = require "glnn.import.onnx.schema"

local Tensor = require("glnn.tensor").methods
local cast, one_of, optional, required = promotion.cast, schema.one_of, schema.optional, schema.required

---@type table<string, glnn.OnnxEntry>
local onnx = {}

---ONNX keeps the first operand's dtype, so narrow integers are computed wide and then wrap.
local function wrapping(formula)
  return function(a, ...) return cast(formula(dtypes.facts[a.dtype].low and cast(a, "int32") or a, ...), a.dtype) end
end

-- stylua: ignore
local FUNCTIONS = {
  Acos = "acos", Acosh = "acosh", Asin = "asin", Asinh = "asinh", Atan = "atan", Atanh = "atanh", Ceil = "ceil",
  Cos = "cos", Cosh = "cosh", Erf = "erf", Exp = "exp", Expm1 = "expm1", Floor = "floor", Log = "log", Log1p = "log1p",
  Reciprocal = "reciprocal", Round = "round", Sign = "sign", Sin = "sin", Sinh = "sinh", Sqrt = "sqrt", Tan = "tan",
  Abs = "abs", Neg = "neg",
}
for name, method in pairs(FUNCTIONS) do
  onnx[name] = { build = function(_, x) return cast(Tensor[method](x), x.dtype) end }
end

local function divide(a, b)
  return a:div(promotion.divisor(b), { rounding_mode = not dtypes.is_float(a.dtype) and "trunc" or nil })
end

---A power of floats may fall just short of the whole number that it is, and casts truncate.
local function power(a, b)
  if dtypes.is_float(a.dtype) or not dtypes.is_float(b.dtype) then return a ^ b end
  return (a ^ cast(b, "int32")):where(b:eq(b:floor()), cast(a ^ b, a.dtype))
end

local function bounded(formula, side)
  return function(a, b) return formula(arguments.bound(a, side), arguments.bound(b, side)) end
end

local function comparison(formula) return bounded(bounded(formula, 1), -1) end

local BINARY = {
  Add = wrapping(Tensor.add),
  Sub = wrapping(Tensor.sub),
  Mul = wrapping(Tensor.mul),
  Div = wrapping(divide),
  Pow = wrapping(power),
  Equal = Tensor.eq,
  Greater = comparison(Tensor.gt),
  GreaterOrEqual = comparison(Tensor.ge),
  Less = comparison(Tensor.lt),
  LessOrEqual = comparison(Tensor.le),
  And = Tensor.logical_and,
  Or = Tensor.logical_or,
  Xor = Tensor.logical_xor,
  BitwiseAnd = Tensor.bitwise_and,
  BitwiseOr = Tensor.bitwise_or,
  BitwiseXor = Tensor.bitwise_xor,
}
for name, formula in pairs(BINARY) do
  onnx[name] = { inputs = 2, build = function(_, a, b) return formula(a, b) end }
  onnx[name].before = {
    opset = 7,
    inputs = 2,
    attributes = { broadcast = 0, axis = optional "number" },
    build = function(attributes, a, b)
      local first = attributes.axis and attributes.broadcast == 1 and arguments.axis(attributes.axis, a:dim())
      return formula(
        a,
        first and b:reshape(list.join(b:bare_shape(), list.filled(a:dim() - b:dim() - first + 1, 1))) or b
      )
    end,
  }
end

local function combine(formula, result, ...)
  for _, x in ipairs { ... } do
    result = formula(result, x)
  end
  return result
end

for name, formula in pairs { Max = bounded(Tensor.maximum, -1), Min = bounded(Tensor.minimum, 1), Sum = Tensor.add } do
  onnx[name] = { optional = math.huge, build = function(_, ...) return combine(formula, ...) end }
end

onnx.Mean = { optional = math.huge, build = function(_, ...) return combine(Tensor.add, ...) / select("#", ...) end }

onnx.Mod = {
  inputs = 2,
  attributes = { fmod = one_of(0, 1) },
  build = function(attributes, a, b)
    local remainder = attributes.fmod == 1 and Tensor.fmod or Tensor.remainder
    return wrapping(remainder)(a, promotion.divisor(b))
  end,
}

onnx.BitShift = {
  inputs = 2,
  attributes = { direction = one_of("LEFT", "RIGHT") },
  build = function(attributes, a, b)
    return wrapping(attributes.direction == "LEFT" and Tensor.bitwise_left_shift or Tensor.bitwise_right_shift)(a, b)
  end,
}

onnx.BitwiseNot = { build = function(_, x) return cast(cast(x, "int32"):bitwise_xor(-1), x.dtype) end }
onnx.Not = { build = function(_, x) return x:logical_not() end }
onnx.IsNaN = { build = function(_, x) return x:isnan() end }
onnx.Where = { inputs = 3, build = function(_, condition, a, b) return a:where(condition, b) end }

onnx.IsInf = {
  attributes = { detect_negative = 1, detect_positive = 1 },
  build = function(attributes, x)
    local above = x:gt(0):logical_and(attributes.detect_positive ~= 0)
    return x:isinf():logical_and(x:lt(0):logical_and(attributes.detect_negative ~= 0):logical_or(above))
  end,
}

local LARGEST_FLOATS = { float16 = 65504, float32 = 3.4028234663852886e38 }

-- An absent bound is the dtype's largest number, so it still limits infinity.
onnx.Clip = {
  optional = 2,
  build = function(_, x, low, high)
    local largest = LARGEST_FLOATS[x.dtype]
    if largest then return x:clamp(low or -largest, high or largest) end
    return (low or high) and x:clamp(arguments.bound(low, -1), arguments.bound(high, 1)) or x
  end,
  before = {
    opset = 11,
    attributes = { min = optional "number", max = optional "number" },
    build = function(attributes, x) return cast(onnx.Clip.build({}, x, attributes.min, attributes.max), x.dtype) end,
  },
}

-- These two attributes concern only 8-bit floats, which are refused.
local FLOAT8 = { saturate = 1, round_mode = "up" }

onnx.Cast = {
  attributes = schema.extend(FLOAT8, { to = required "dtype" }),
  build = function(attributes, x) return cast(x, attributes.to) end,
}

onnx.CastLike = { inputs = 2, attributes = FLOAT8, build = function(_, x, like) return cast(x, like.dtype) end }

return onnx
