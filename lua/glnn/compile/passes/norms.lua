-- Rules that recognise softmax and layer norms along the last axis, however a file spells them, and give each one
-- kernel in place of two reductions and two maps.
local dtypes = require "glnn.base.dtypes"
local list = require "glnn.base.list"
local normalise = require "glnn.kernels.normalise"
local ops = require "glnn.ops"
local patterns = require "glnn.compile.passes.patterns"
local sizes = require "glnn.sizes"
local tables = require "glnn.ops.tables"

local is, operands = ops.is, patterns.operands

-- Each function below takes a value apart, and gives nothing if it is not of that form.

local function reduced(value, kind)
  local x = operands(value, "reduce")
  return x and value.attributes.kind == kind and list.equal(value.attributes.axes, { #x.shape }) and x or nil
end

local function averaged(value)
  local sum, count = operands(value, "div")
  local x = reduced(sum, "sum")
  return x and count and tables.scalar_of(count) == x.shape[#x.shape] and x or nil
end

local function squared(value)
  local a, b = operands(value, "mul")
  return operands(value, "square") or a == b and a or nil
end

---Where `x` is a reshape, as of a row into heads, `simplify` has moved its square ahead of that.
local function is_square_of(value, x)
  if not (value and x) then return false end
  if squared(value) == x then return true end
  local unshaped = operands(x, "reshape")
  return unshaped ~= nil and squared(operands(value, "reshape")) == unshaped and list.equal(value.shape, x.shape)
end

local function number_of(value) return value and ops.number_of(value) end

---Attention keeps its statistics above a bound, so that a query with no key gives zeros.
local function unbounded(value)
  local inner, bound = operands(value, "maximum")
  if number_of(bound) then return inner, number_of(bound) end
  return value, -math.huge
end

---The squares and the epsilon of sqrt(mean(squares) + epsilon) or its reciprocal.
local function spread_of(value, name)
  local mean, epsilon = operands(operands(value, name), "add")
  if number_of(epsilon) then return averaged(mean), number_of(epsilon) end
end

---@return glnn.Value?
local function normalised(value, x, attributes)
  local suits = dtypes.is_float(x.dtype)
    and sizes.at_most(x.shape[#x.shape], normalise.LONGEST_ROW)
    and list.equal(x.shape, value.shape)
  return suits and x.dtype == value.dtype and ops.record("normalise", { x }, attributes) or nil
end

---@type glnn.Rule
local function find_softmax(value)
  local weights, divisor = operands(value, "div")
  local x, shift = operands(operands(weights, "exp"), "sub")
  local total, least_divisor = unbounded(divisor)
  local largest, least_centre = unbounded(shift)
  if x and reduced(total, "sum") == weights and reduced(largest, "max") == x then
    return normalised(value, x, { kind = "softmax", least_centre = least_centre, least_divisor = least_divisor })
  end
end

---@type glnn.Rule
local function find_layer_norm(value)
  local deviations, factor = operands(value, is(value, "div") and "div" or "mul")
  local squares, epsilon = spread_of(factor, is(value, "div") and "sqrt" or "rsqrt")
  if not is_square_of(squares, deviations) then return nil end
  local x, mean = operands(deviations, "sub")
  if x and averaged(mean) == x then return normalised(value, x, { kind = "layer", epsilon = epsilon }) end
  return normalised(value, deviations, { kind = "root_mean_square", epsilon = epsilon })
end

---@type glnn.Rule[]
return { find_softmax, find_layer_norm }
