-- Casts and quantization. Inside a plan every number has 32 bits, so a narrower type is a matter of rounding.
local array = require "glnn.array"
local dtypes = require "glnn.base.dtypes"
local list = require "glnn.base.list"
local pointwise = require "glnn.ops.pointwise"
local schema = require "glnn.ops.schema"

local ROUNDED_FLOATS = { float16 = "round_to_half(a)", bfloat16 = "round_mantissa(a, 16)" }
local ROUNDINGS = { even = "roundEven", away = "round_away" }

---@param expression string # of floats
---@param dtype glnn.Dtype
---@return string
local function saturated(expression, dtype)
  local facts = dtypes.facts[dtype]
  if not facts.low then return ("to_integer(%s)"):format(expression) end
  return ("min(max(%s, %d.0), %d.0)"):format(expression, facts.low, facts.high)
end

---The function that a cast's input goes through, if the device may hold that or the result as another number.
---@param value glnn.Value
---@return string?
local function check_of_cast(value)
  local source, to = value.inputs[1], value.dtype
  local is_long, is_float = dtypes.is_narrowed(to), dtypes.is_float(to)
  if dtypes.is_float(source.dtype) then return (is_long or to == "uint32") and "checked_truncation" or nil end
  if source.dtype == "int64" and to ~= "int64" and to ~= "bool" then
    return is_float and "long_to_float" or "checked_finite"
  end
  return pointwise.has_unsigned_words(source) and (is_long or is_float) and "checked_unsigned" or nil
end

---@param value glnn.Value
---@return glnn.Expression
local function conversion(value)
  local to, facts = value.dtype, dtypes.facts[value.dtype]
  local from = dtypes.computed(value.inputs[1].dtype)
  if facts.float then return { text = ROUNDED_FLOATS[to] or "a", dtype = "float32" } end
  if to == "bool" then return { text = "bvec4(a)", dtype = from } end
  if from == "float32" then return { text = saturated("a", to), dtype = from } end
  local wrapped = facts.low and ("((a - (%d)) & %d) + (%d)"):format(facts.low, facts.high - facts.low, facts.low)
  return { text = wrapped or "a", dtype = from }
end

pointwise.define("cast", {
  glsl = function(value)
    local expression = conversion(value)
    expression.checks = { check_of_cast(value) or false }
    return expression
  end,
  can_fault = function(value) return check_of_cast(value) ~= nil end,
  fold = function(value, x) return array.convert(x, value.dtype) end,
  gradient = function(_, gradient) return gradient end,
  saved = { inputs = 1, attributes = { dtype = schema.dtype } },
})

---How many operators may lie between a sum and its quantization: a bias, an activation, a residual, and views.
local MOST_FOLLOWERS = 6

---Whether a value comes from a kernel's sum, whose last bits depend on the order of its terms.
---@param value glnn.Value
---@param depth integer
---@return boolean
local function follows_sum(value, depth)
  local operator = not value.constant and value.operator
  if not operator or depth == 0 then return false end
  if operator.multiply_adds then return true end
  if not (operator.glsl or operator.restride) then return false end
  return list.any(value.inputs, function(input) return follows_sum(input, depth - 1) end)
end

---x / scale, rounded. After a sum, which is where speed counts, only a true tie needs to be found.
---@param value glnn.Value
---@return string
local function nearest_step(value)
  local quotient = follows_sum(value.inputs[1], MOST_FOLLOWERS + 1) and "coarse_quotient" or "divide"
  return ("%s(%s(a, b))"):format(ROUNDINGS[value.attributes.ties], quotient)
end

-- Inputs: x, scale, zero point. `ties` says how halves round.
pointwise.define("quantize", {
  glsl = function(value) return { text = saturated(nearest_step(value) .. " + c", value.dtype), dtype = "float32" } end,
  -- Straight through the rounding, as in PyTorch's fake_quantize, or a quantized model would have no gradient at all.
  gradient = function(node, gradient, x, scale, zero)
    local is_in_range = (x / scale + zero - node.result):abs():lt(0.501)
    return (gradient / scale):where(is_in_range, 0)
  end,
  saved = { inputs = 3, attributes = { dtype = schema.dtype, ties = schema.choice { "even", "away" } } },
})

-- Inputs: integers, scale, zero point.
pointwise.define("dequantize", {
  glsl = function() return { text = "(a - c) * b", dtype = "float32" } end,
  fold = function(value, q, scale, zero) return array.map("dequantize", value.dtype, q, scale, zero) end,
  gradient = function(_, gradient, q, scale, zero) return gradient * scale, gradient * (q:float() - zero) end,
  saved = { inputs = 3, attributes = { dtype = schema.dtype } },
})

-- Made by the compiler only: quantizes and dequantizes at once. Inputs: x, scale, and the lowest and highest step.
pointwise.define("snap", {
  glsl = function(value)
    local text = ("min(max(%s, c), d) * b"):format(nearest_step(value))
    return { text = text, dtype = "float32" }
  end,
})
