-- Arithmetic, comparisons, functions and activations. Each is an expression of the vectors a, b and c, for floats,
-- for integers, or for `any`; it may call the functions in shaders/functions/. One whose integers can overflow has
-- an `estimate` in floats. One that is `signed` needs its integers' signs.
local array = require "glnn.array"
local dtypes = require "glnn.base.dtypes"
local list = require "glnn.base.list"
local pointwise = require "glnn.ops.pointwise"
local schema = require "glnn.ops.schema"

local FORMULAS = {
  add = { any = "a + b", estimate = "vec4(a) + vec4(b)" },
  sub = { any = "a - b", estimate = "vec4(a) - vec4(b)" },
  mul = { any = "a * b", estimate = "vec4(a) * vec4(b)" },
  div = { float = "divide(a, b)" },
  div_trunc = { float = "trunc(divide(a, b))", int = "truncated_quotient(a, b)", signed = true },
  div_floor = { any = "floored_quotient(a, b)", signed = true },
  mod = { float = "floored_remainder(a, b)", int = "(a - floored_quotient(a, b) * b) * abs(sign(b))", signed = true },
  fmod = { any = "truncated_remainder(a, b)", signed = true },
  pow = { float = "power(a, b)", int = "integer_power(a, b)", estimate = "power(vec4(a), vec4(max(b, 0)))" },
  minimum = { any = "min_or_nan(a, b)", signed = true },
  maximum = { any = "max_or_nan(a, b)", signed = true },
  clamp = {
    any = "min_or_nan(max_or_nan(a, b), c)",
    float_with_constants = "mix(min(max(a, b), c), a, isnan(a))", -- relu6 ends many convolutions
  },
  where = { any = "mix(c, b, bvec4(a))" },
  neg = { any = "-a", estimate = "-vec4(a)" },
  abs = { any = "abs(a)", estimate = "abs(vec4(a))" },
  sign = { float = "mix(sign(a), a, isnan(a))", int = "sign(a)" },
  square = { any = "a * a", estimate = "vec4(a) * vec4(a)" },
  floor = { float = "floor(a)", int = "a" },
  ceil = { float = "ceil(a)", int = "a" },
  trunc = { float = "trunc(a)", int = "a" },
  round = { float = "roundEven(a)", int = "a" },

  eq = { any = "equal(a, b)" },
  ne = { any = "notEqual(a, b)" },
  lt = { any = "lessThan(a, b)", signed = true },
  le = { any = "lessThanEqual(a, b)", signed = true },
  gt = { any = "greaterThan(a, b)", signed = true },
  ge = { any = "greaterThanEqual(a, b)", signed = true },
  isnan = { float = "isnan(a)" },
  isinf = { float = "isinf(a)" },
  logical_not = { any = "not(bvec4(a))" },
  logical_and = { any = "ivec4(bvec4(a)) & ivec4(bvec4(b))" },
  logical_or = { any = "ivec4(bvec4(a)) | ivec4(bvec4(b))" },
  logical_xor = { any = "notEqual(bvec4(a), bvec4(b))" },
  bitwise_and = { int = "a & b" },
  bitwise_or = { int = "a | b" },
  bitwise_xor = { int = "a ^ b" },
  bitwise_left_shift = {
    int = "(a << (b & 31)) * ivec4(lessThan(uvec4(b), uvec4(32)))",
    estimate = "vec4(a) * exp2(vec4(clamp(b, 0, 64)))",
  },
  bitwise_right_shift = { int = "a >> min(uvec4(b), 31u)", signed = true },

  sqrt = { float = "guarded_sqrt(a)" },
  rsqrt = { float = "1.0 / guarded_sqrt(a)" },
  exp = { float = "mix(exp(a), a, isnan(a))" },
  expm1 = { float = "expm1(a)" },
  log = { float = "guarded_log(a)" },
  log1p = { float = "log1p(a)" },
  log2 = { float = "guarded_log2(a)" },
  erf = { float = "erf(a)" },
  sin = { float = "sine(a, 0.0)" },
  cos = { float = "sine(a, 1.0)" },
  tan = { float = "sine(a, 0.0) / sine(a, 1.0)" },
  asin = { float = "arctangent(a, guarded_sqrt((1.0 - a) * (1.0 + a)))" },
  acos = { float = "arctangent(guarded_sqrt((1.0 - a) * (1.0 + a)), a)" },
  atan = { float = "arctangent(a, vec4(1.0))" },
  atan2 = { float = "arctangent(a, b)" },
  sinh = { float = "0.5 * (expm1(a) - expm1(-a))" },
  cosh = { float = "mix(0.5 * (exp(a) + exp(-a)), a, isnan(a))" },
  tanh = { float = "stable_tanh(a)" },
  asinh = { float = "sign(a) * log1p(abs(a) + abs(a) / (1.0 / abs(a) + sqrt(1.0 + 1.0 / (a * a))))" },
  acosh = { float = "guarded_log(a + guarded_sqrt(a - 1.0) * guarded_sqrt(a + 1.0))" },
  atanh = { float = "0.5 * (log1p(a) - log1p(-a))" },

  relu = { float = "relu(a)", int = "max(a, 0)" },
  leaky_relu = { float = "mix(a, a * b, lessThan(a, vec4(0.0)))" },
  elu = { float = "mix(a, b * expm1(min(a, 0.0)), lessThan(a, vec4(0.0)))" },
  sigmoid = { float = "sigmoid(a)" },
  silu = { float = "a * sigmoid(a)" },
  softplus = { float = "softplus(a)" },
  hardswish = { float = "a * clamp(a * (1.0 / 6.0) + 0.5, 0.0, 1.0)" },
  gelu = { float = "0.5 * a * (1.0 + erf(a * 0.70710678))" },
  gelu_tanh = { float = "a * sigmoid(a * (1.59576912 + 0.07135482 * a * a))" },
}

local function is_constant(value) return value.constant end

local function has_only_integers(attributes, ...)
  return not list.any({ attributes, ... }, function(typed) return dtypes.is_float(typed.dtype) end)
end

---@param expression string
---@return integer
local function count_inputs(expression)
  local function is_read(name) return expression:find("%f[%w_]" .. name .. "%f[^%w_]") end
  return #list.filter({ "a", "b", "c" }, is_read)
end

---@param formula table
---@param value glnn.Value
---@return boolean
local function can_overflow(formula, value) return formula.estimate ~= nil and dtypes.is_narrowed(value.dtype) end

---@param formula table
---@param value glnn.Value
---@return boolean
local function can_misread_sign(formula, value)
  local is_of_integers = has_only_integers(value, list.unpack(value.inputs))
  return formula.signed == true and is_of_integers and list.any(value.inputs, pointwise.has_unsigned_words)
end

---@param formula table
---@param value glnn.Value
---@return string
local function integer_text(formula, value)
  local text = formula.int or formula.any
  if can_overflow(formula, value) then
    return ("checked_integers(%s, %s, RESULT_LANES)"):format(text, formula.estimate)
  end
  return can_misread_sign(formula, value) and ("(checked_unsigned(a | b, RESULT_LANES), %s)"):format(text) or text
end

for name, formula in pairs(FORMULAS) do
  local float, int = formula.float or formula.any, formula.int or formula.any
  local function glsl(value)
    if int and has_only_integers(value, list.unpack(value.inputs)) then
      return { text = integer_text(formula, value), dtype = "int32" }
    end
    local is_cheap = formula.float_with_constants and list.all(list.slice(value.inputs, 2), is_constant)
    return { text = is_cheap and formula.float_with_constants or float, dtype = "float32" }
  end
  pointwise.define(name, {
    glsl = glsl,
    can_fault = function(value) return can_overflow(formula, value) or can_misread_sign(formula, value) end,
    fold = array.maps[name] and function(value, ...) return array.map(name, value.dtype, ...) end,
    saved = {
      inputs = count_inputs(float or int),
      attributes = { dtype = schema.dtype },
      fits = not float and has_only_integers or nil,
    },
  })
end
