-- Arithmetic, comparisons, functions and activations. Each is an expression of the vectors a, b and c, for floats,
-- for integers, or for `any`; it may call the functions in shaders/functions/. It may also have:
--   estimate   the same in floats, if its integers can overflow
--   signed     it needs its integers' signs
--   compares   it only compares or chooses among its inputs, so it is right for int64's bounds too
--   cancels    a driver would drop a term that a and b have in common, though it may be NaN or infinite
local array = require "glnn.array"
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local pointwise = require "glnn.ops.pointwise"
local registry = require "glnn.ops.registry"
local schema = require "glnn.ops.schema"

local FORMULAS = {
  add = { any = "a + b", estimate = "vec4(a) + vec4(b)", cancels = true },
  sub = { any = "a - b", estimate = "vec4(a) - vec4(b)", cancels = true },
  mul = { any = "a * b", estimate = "vec4(a) * vec4(b)" },
  div = { float = "divide(a, b)", cancels = true },
  div_trunc = { float = "trunc(divide(a, b))", int = "truncated_quotient(a, b)", signed = true },
  div_floor = { any = "floored_quotient(a, b)", signed = true },
  mod = { float = "floored_remainder(a, b)", int = "(a - floored_quotient(a, b) * b) * abs(sign(b))", signed = true },
  fmod = { any = "truncated_remainder(a, b)", signed = true },
  pow = { float = "power(a, b)", int = "integer_power(a, b)", estimate = "power(vec4(a), vec4(max(b, 0)))" },
  minimum = { any = "min_or_nan(a, b)", signed = true, compares = true, cancels = true },
  maximum = { any = "max_or_nan(a, b)", signed = true, compares = true, cancels = true },
  clamp = {
    any = "min_or_nan(max_or_nan(a, b), c)",
    float_with_numbers = "mix(min(max(a, b), c), a, isnan(a))", -- relu6 ends many convolutions
    compares = true,
  },
  where = { any = "mix(c, b, bvec4(a))", compares = true },
  neg = { any = "-a", estimate = "-vec4(a)" },
  abs = { any = "abs(a)", estimate = "abs(vec4(a))" },
  sign = { float = "mix(sign(a), a, isnan(a))", int = "sign(a)", compares = true },
  square = { any = "a * a", estimate = "vec4(a) * vec4(a)" },
  floor = { float = "floor(a)", int = "a", compares = true },
  ceil = { float = "ceil(a)", int = "a", compares = true },
  trunc = { float = "trunc(a)", int = "a", compares = true },
  round = { float = "roundEven(a)", int = "a", compares = true },

  eq = { any = "equal(a, b)", compares = true, cancels = true },
  ne = { any = "notEqual(a, b)", compares = true, cancels = true },
  lt = { any = "lessThan(a, b)", signed = true, compares = true, cancels = true },
  le = { any = "lessThanEqual(a, b)", signed = true, compares = true, cancels = true },
  gt = { any = "greaterThan(a, b)", signed = true, compares = true, cancels = true },
  ge = { any = "greaterThanEqual(a, b)", signed = true, compares = true, cancels = true },
  isnan = { float = "isnan(a)", compares = true },
  isinf = { float = "isinf(a)", compares = true },
  logical_not = { any = "not(bvec4(a))", compares = true },
  logical_and = { any = "ivec4(bvec4(a)) & ivec4(bvec4(b))", compares = true },
  logical_or = { any = "ivec4(bvec4(a)) | ivec4(bvec4(b))", compares = true },
  logical_xor = { any = "notEqual(bvec4(a), bvec4(b))", compares = true },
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
  sinh = { float = "mix(sign(a) * hyperbolic(a, 0.5 * abs(expm1(a) - expm1(-a))), a, isnan(a))" },
  cosh = { float = "mix(hyperbolic(a, 0.5 * (exp(a) + exp(-a))), a, isnan(a))" },
  tanh = { float = "stable_tanh(a)" },
  asinh = { float = "sign(a) * log1p(abs(a) + abs(a) / (1.0 / abs(a) + sqrt(1.0 + 1.0 / (a * a))))" },
  acosh = { float = "guarded_log(a + guarded_sqrt(a - 1.0) * guarded_sqrt(a + 1.0))" },
  atanh = { float = "0.5 * (log1p(a) - log1p(-a))" },

  relu = { float = "relu(a)", int = "max(a, 0)", compares = true },
  leaky_relu = { float = "mix(a, a * b, lessThan(a, vec4(0.0)))" },
  elu = { float = "mix(a, b * expm1(min(a, 0.0)), lessThan(a, vec4(0.0)))" },
  sigmoid = { float = "sigmoid(a)" },
  silu = { float = "a * sigmoid(a)" },
  softplus = { float = "softplus(a)" },
  hardswish = { float = "a * clamp(a * (1.0 / 6.0) + 0.5, 0.0, 1.0)" },
  gelu = { float = "0.5 * a * (1.0 + erf(a * 0.70710678))" },
  gelu_tanh = { float = "a * sigmoid(a * (1.59576912 + 0.07135482 * a * a))" },
}

local function flat() end

---Equal inputs share the gradient.
local function shares(is_first, is_tie)
  local share = is_first:float() + is_tie:float() * 0.5
  return share, 1 - share
end

---The slope of x * sigmoid(u).
local function gated_slope(x, u, slope_of_u)
  local gate = u:sigmoid()
  return gate + x * gate * (1 - gate) * slope_of_u
end

---The derivative by each input, from the result y and the inputs: a tensor, a number, or a mask of where it is 1. At a
---kink it is PyTorch's.
---@type table<string, fun(y: any, a: any, b: any, c: any): ...>
local DERIVATIVES = {
  add = function() return 1, 1 end,
  sub = function() return 1, -1 end,
  mul = function(_, a, b) return b, a end,
  div = function(y, _, b) return 1 / b, -y / b end,
  div_trunc = flat,
  div_floor = flat,
  mod = function(_, a, b) return 1, -a:floor_divide(b) end,
  fmod = function(_, a, b) return 1, -(a / b):trunc() end,
  pow = function(y, a, b) return b * a ^ (b - 1):where(b:ne(0), 0), y * a:where(a:ne(0), 1):log() end,
  minimum = function(_, a, b) return shares(a:lt(b), a:eq(b)) end,
  maximum = function(_, a, b) return shares(a:gt(b), a:eq(b)) end,
  clamp = function(y, a, b, c) return y:eq(a), a:lt(b):logical_and(b:lt(c)), a:gt(c):logical_or(b:gt(c)) end,
  where = function(_, a) return nil, a:to "bool", a:logical_not() end,
  neg = function() return -1 end,
  abs = function(_, a) return a:sign() end,
  sign = flat,
  square = function(_, a) return 2 * a end,
  floor = flat,
  ceil = flat,
  trunc = flat,
  round = flat,

  sqrt = function(y) return 0.5 / y end,
  rsqrt = function(y) return -0.5 * y * y * y end,
  exp = function(y) return y end,
  expm1 = function(y) return y + 1 end,
  log = function(_, a) return 1 / a end,
  log1p = function(_, a) return 1 / (1 + a) end,
  log2 = function(_, a) return 1 / (a * math.log(2)) end,
  erf = function(_, a) return a:square():neg():exp() * (2 / math.sqrt(math.pi)) end,
  sin = function(_, a) return a:cos() end,
  cos = function(_, a) return -a:sin() end,
  tan = function(y) return 1 + y:square() end,
  asin = function(_, a) return (1 - a:square()):rsqrt() end,
  acos = function(_, a) return -(1 - a:square()):rsqrt() end,
  atan = function(_, a) return 1 / (1 + a:square()) end,
  atan2 = function(_, a, b)
    local squares = a:square() + b:square()
    local divisor = squares:where(squares:ne(0), 1)
    return b / divisor, -a / divisor
  end,
  sinh = function(_, a) return a:cosh() end,
  cosh = function(_, a) return a:sinh() end,
  tanh = function(y) return 1 - y:square() end,
  asinh = function(_, a) return (a:square() + 1):rsqrt() end,
  acosh = function(_, a) return (a:square() - 1):rsqrt() end,
  atanh = function(_, a) return 1 / (1 - a:square()) end,

  relu = function(y) return y:gt(0) end,
  leaky_relu = function(_, a, b) return b:where(a:le(0), 1), a:minimum(0) end,
  elu = function(y, a, b) return (y + b):where(a:le(0), 1), a:minimum(0):expm1() end,
  sigmoid = function(y) return y * (1 - y) end,
  silu = function(_, a) return gated_slope(a, a, 1) end,
  softplus = function(_, a) return a:sigmoid() end,
  hardswish = function(_, a) return (a / 3 + 0.5):where(a:abs():lt(3), a:gt(0):float()) end,
  gelu = function(_, a) return 0.5 + 0.5 * (a * 0.70710678):erf() + a * (a:square() * -0.5):exp() * 0.39894228 end,
  gelu_tanh = function(_, a)
    return gated_slope(a, a * (1.59576912 + 0.07135482 * a:square()), 1.59576912 + 0.21406446 * a:square())
  end,
}

---@param derivatives function
---@return function # the rule for an operator's gradient
local function chain_rule(derivatives)
  return function(node, gradient, ...)
    local slopes, gradients = { derivatives(node.result, ...) }, {}
    for index, slope in pairs(slopes) do
      if slope == 1 then
        gradients[index] = gradient
      elseif type(slope) ~= "number" and slope.dtype == "bool" then
        gradients[index] = gradient:where(slope, 0) -- a product would let an infinite gradient through as NaN
      else
        gradients[index] = gradient * slope
      end
    end
    return list.unpack(gradients, 1, #node.needs)
  end
end

---@param value glnn.Value
---@return boolean # whether it is known to be one number, and not NaN
local function is_number(value)
  local number = registry.number_of(value)
  return number ~= nil and number == number
end

local function has_only_integers(attributes, ...)
  return not list.any({ attributes, ... }, function(typed) return dtypes.is_float(typed.dtype) end)
end

---@param expression string
---@return integer
local function count_inputs(expression)
  local function is_read(name) return expression:find("%f[%w_]" .. name .. "%f[^%w_]") end
  return #list.filter({ "a", "b", "c" }, is_read)
end

---The function that checks each input of an operator, if the device could take it for another number.
---@param formula table
---@param input glnn.Value
---@return string?
local function check_of_input(formula, input)
  if input.dtype == "int64" and not formula.compares then return "checked_finite" end
  local needs_sign = formula.signed or not (formula.int or formula.any or formula.compares)
  return needs_sign and pointwise.has_unsigned_words(input) and "checked_unsigned" or nil
end

for name, formula in pairs(FORMULAS) do
  local float, int = formula.float or formula.any, formula.int or formula.any
  local function can_overflow(value) return formula.estimate ~= nil and dtypes.is_narrowed(value.dtype) end
  local function checks_of(value)
    return list.map(value.inputs, function(input) return check_of_input(formula, input) or false end)
  end
  local function glsl(value)
    if int and has_only_integers(value, list.unpack(value.inputs)) then
      local checked = can_overflow(value) and ("checked_integers(%s, %s, RESULT_LANES)"):format(int, formula.estimate)
      return { text = checked or int, dtype = "int32", checks = checks_of(value) }
    end
    local is_cheap = formula.float_with_numbers and list.all(list.slice(value.inputs, 2), is_number)
    local text = is_cheap and formula.float_with_numbers or float
    return { text = text, dtype = "float32", checks = checks_of(value), cancels = formula.cancels }
  end
  pointwise.define(name, {
    glsl = glsl,
    can_fault = function(value)
      return can_overflow(value) or list.any(checks_of(value), function(check) return check end)
    end,
    fold = array.maps[name] and function(value, ...) return array.map(name, value.dtype, ...) end,
    gradient = DERIVATIVES[name] and chain_rule(DERIVATIVES[name]),
    saved = {
      inputs = count_inputs(float or int),
      attributes = { dtype = schema.dtype },
      fits = not float and has_only_integers or nil,
    },
  })
end

-- Made by the importers only, whose references refuse to divide integers by zero. It gives its input.
pointwise.define("divisor", {
  glsl = function() return { text = "checked_divisor(a, RESULT_LANES)", dtype = "int32" } end,
  can_fault = registry.always,
  fold = function(_, x)
    if array.nonzero(array.map("eq", "bool", x, array.from_list({ 0 }, {}, x.dtype))).shape[2] == 0 then return x end
    errors.raise "an integer is divided by zero"
  end,
})

-- Gives its input, which must be from 0 to 1.
pointwise.define("share", {
  glsl = function() return { text = "checked_shares(a, RESULT_LANES)", dtype = "float32" } end,
  can_fault = registry.always,
  gradient = function(_, gradient) return gradient end,
  saved = { inputs = 1, attributes = { dtype = schema.choice { "float32" } } },
})
