-- What the driver's own arithmetic does, in plain GLSL. The kernels rely on none of these answers.
local glnn = require "glnn"
local list = require "glnn.base.list"

---@class glnn.DoctorProbe
---@field name string
---@field measure fun(): number|boolean

---@param low number
---@param high number
---@return glnn.Tensor
local function spread(low, high) return glnn.linspace(low, high, 4001) end

---@param expression string # of x and y
---@param x glnn.Tensor|number[]
---@param y? glnn.Tensor|number[]
---@return number[]
local function evaluate(expression, x, y)
  local function floats(data) return type(data) == "table" and glnn.tensor(data, "float32") or data end
  return glnn.elementwise(expression, { inputs = { "x", "y" } })(floats(x), floats(y or x)):totable()
end

local function in_ulps(difference, exact) return difference / 2 ^ (math.floor(math.log(math.abs(exact), 2)) - 23) end

---@param expression string
---@param exact fun(x: number, y: number): number
---@param unit? fun(difference: number, exact: number): number # by default the difference itself
---@param x glnn.Tensor
---@return number
local function largest_error(expression, exact, unit, x)
  local y = x:flip(1)
  local xs, ys, largest = x:totable(), y:totable(), 0
  for index, result in ipairs(evaluate(expression, x, y)) do
    local wanted = exact(xs[index], ys[index])
    local difference = math.abs(result - wanted)
    if difference ~= difference then return difference end
    largest = math.max(largest, unit and unit(difference, wanted) or difference)
  end
  return largest
end

local function error_of(expression, exact, unit, low, high)
  return function() return largest_error(expression, exact, unit, spread(low, high)) end
end

local function holds(condition, x, y)
  return function() return evaluate(condition, { x }, { y })[1] == 1 end
end

local function inexact_quotients()
  local whole = list.range(1, 255)
  return #list.filter(evaluate("x / y", whole, whole), function(quotient) return quotient ~= 1 end)
end

local COUNTER = [[
#version 310 es
layout(local_size_x = 1) in;
layout(std430, binding = 0) buffer Counts { int wanted; int made; };
void main() { for (int turn = 0; turn < wanted; turn++) atomicAdd(made, 1); }
]]

local function ends_long_loops()
  local counts = glnn.tensor({ 70000, 0 }, "int32")
  local context = counts.context
  context:dispatch({ program = context:program(COUNTER), groups = { 1 }, bind = { Counts = counts:buffer() } }):run()
  return counts[2] < counts[1]
end

local NAN = 0 / 0
local function quotient(x, y) return x / y end
local function logarithm(x) return math.log(x) end

---@type glnn.DoctorProbe[]
return {
  { name = "x / y, largest error in ULP", measure = error_of("x / y", quotient, in_ulps, 1, 100) },
  { name = "n / n is not 1, for how many n to 255", measure = inexact_quotients },
  { name = "sqrt, largest error in ULP", measure = error_of("sqrt(x)", math.sqrt, in_ulps, 1, 100) },
  { name = "exp from -10 to 10, largest error in ULP", measure = error_of("exp(x)", math.exp, in_ulps, -10, 10) },
  { name = "log from 0.5 to 2, largest error", measure = error_of("log(x)", logarithm, nil, 0.5, 2) },
  { name = "sin from -pi to pi, largest error", measure = error_of("sin(x)", math.sin, nil, -math.pi, math.pi) },
  { name = "keeps denormals", measure = holds("floatBitsToInt(x * y) != 0", 1e-30, 1e-10) },
  { name = "fuses multiply-adds", measure = holds("x * x + y != 0.0", 1 + 2 ^ -12, -1 - 2 ^ -11) },
  { name = "rearranges sums", measure = holds("(x + y) - x != 0.0", 1e8, 1) },
  { name = "isnan works", measure = holds("isnan(x + y)", NAN, 1) },
  { name = "max keeps NaN", measure = holds("isnan(max(x, y))", NAN, 0) },
  { name = "rounds halves to nearest", measure = holds("unpackHalf2x16(packHalf2x16(vec2(x))).x == y", 2051.5, 2052) },
  { name = "ends loops after 65,535 turns", measure = ends_long_loops },
}
