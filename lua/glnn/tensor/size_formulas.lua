-- Element-wise operators on single elements that may be open sizes.
local array = require "glnn.array"
local dtypes = require "glnn.base.dtypes"
local expressions = require "glnn.sizes.expressions"
local list = require "glnn.base.list"
local sizes = require "glnn.sizes"

local size_formulas = {}

local function truncated(number) return sizes.less(number, 0) and -sizes.floor(-number) or sizes.floor(number) end

local function truncated_quotient(a, b)
  local is_negative = sizes.less(a, 0) ~= sizes.less(b, 0)
  return is_negative and -sizes.quotient(-a, b) or sizes.quotient(a, b)
end

---Exact in any dtype that holds the sizes.
local OF_WHOLE = {
  add = function(a, b) return a + b end,
  sub = function(a, b) return a - b end,
  mul = function(a, b) return a * b end,
  neg = function(a) return -a end,
  abs = function(a) return sizes.less(a, 0) and -a or a end,
  minimum = sizes.min,
  maximum = sizes.max,
  clamp = function(a, low, high) return sizes.min(sizes.max(a, low), high) end,
  divisor = function(a) return not sizes.equal(a, 0) and a or nil end,
  relu = function(a) return sizes.max(a, 0) end,
  div_floor = function(a, b) return b ~= 0 and sizes.quotient(a, b) or nil end,
  div_trunc = function(a, b) return b ~= 0 and truncated_quotient(a, b) or nil end,
  mod = function(a, b) return b ~= 0 and a % b or nil end,
  fmod = function(a, b) return b ~= 0 and a - truncated_quotient(a, b) * b or nil end,
}

---Rounded as the file's own runtime rounds them, since a size is often the floor of one.
---@type table<string, { arity: integer, operation: glnn.SizeOperation }>
local OF_FLOATS = {}
size_formulas.OF_FLOATS = OF_FLOATS

local function define_float(name, arity, compute)
  local function rounded(a, b) return array.to_float32(compute(a, b)) end
  local operation = expressions.define { name = name .. "32", compute = rounded, real = true }
  OF_FLOATS[name] = { arity = arity, operation = operation }
end

define_float("add", 2, function(a, b) return a + b end)
define_float("sub", 2, function(a, b) return a - b end)
define_float("mul", 2, function(a, b) return a * b end)
define_float("div", 2, function(a, b) return a / b end)
define_float("pow", 2, function(a, b) return a ^ b end)
define_float("sqrt", 1, function(a) return math.sqrt(a) end)
define_float("rsqrt", 1, function(a) return 1 / math.sqrt(a) end)

local OF_ANY = {
  floor = sizes.floor,
  ceil = function(a) return -sizes.floor(-a) end,
  trunc = truncated,
  eq = sizes.equal,
  ne = function(a, b) return not sizes.equal(a, b) end,
  lt = sizes.less,
  le = sizes.at_most,
  gt = function(a, b) return sizes.less(b, a) end,
  ge = function(a, b) return sizes.at_most(b, a) end,
}

local WIDE = { int32 = true, int64 = true, uint32 = true, uint64 = true, float32 = true, float64 = true }

---@param operand any
---@return any
local function as_number(operand) return operand == true and 1 or operand or 0 end

---@param name string # of an operator
---@param dtype glnn.Dtype # of its result
---@param operands any[] # numbers, booleans and open sizes
---@return any # nil if that operator has no formula for them
function size_formulas.compute(name, dtype, operands)
  local numbers = list.map(operands, as_number)
  if dtype == "bool" then return OF_ANY[name] and OF_ANY[name](list.unpack(numbers)) end
  if not WIDE[dtype] then return nil end
  if name == "where" then return sizes.equal(numbers[1], 0) and numbers[3] or numbers[2] end
  if name == "cast" then return dtypes.is_float(dtype) and numbers[1] or truncated(numbers[1]) end
  if OF_ANY[name] then return OF_ANY[name](list.unpack(numbers)) end
  if OF_WHOLE[name] and list.all(numbers, sizes.is_whole) then return OF_WHOLE[name](list.unpack(numbers)) end
  return dtypes.is_float(dtype) and OF_FLOATS[name] and expressions.apply(OF_FLOATS[name].operation, numbers) or nil
end

return size_formulas
