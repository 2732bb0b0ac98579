-- The accuracy that docs/numerics.md states.
local glnn = require "glnn"
local list = require "glnn.base.list"
local support = require "spec.numerics.support"

local Tensor, check, random_floats, INF, NAN =
  glnn.Tensor, support.check, support.random_floats, support.INF, support.NAN

local function power(base, exponent) return base ^ exponent end

-- Both keep the digits of a small x, by dividing out the rounding of the sum.
local function log1p(x) return 1 + x == 1 and x or math.log(1 + x) * (x / ((1 + x) - 1)) end
local function expm1(x) return math.exp(x) == 1 and x or (math.exp(x) - 1) * (x / math.log(math.exp(x))) end

describe("sine and cosine", function()
  it("are right for an angle of any size", function()
    local angles = list.join({ 0, 3e5, 1e6, 1e7, 8191.9995, 8192, -8192 }, random_floats(1, 1500, -4, 16))
    list.append(angles, random_floats(2, 1500, 13, 128))
    check(Tensor.sin, math.sin, { angles }, 0, 4e-7)
    check(Tensor.cos, math.cos, { angles }, 0, 4e-7)
  end)

  it(
    "keep the digits of a small angle, and give NaN for infinity",
    function() check(Tensor.sin, math.sin, { list.join(random_floats(3, 100, -40, 0), { INF, -INF, NAN }) }, 4e-7) end
  )
end)

describe("a logarithm", function()
  it("keeps its digits near 1, and everywhere else", function()
    local near_one = list.map(random_floats(4, 500, -23, -1), function(x) return 1 + x end)
    check(Tensor.log, math.log, { list.join(near_one, support.magnitudes(random_floats(5, 500, -148, 128))) }, 3e-7)
    check(Tensor.log1p, log1p, { random_floats(6, 1000, -40, 0) }, 5e-7)
  end)

  it("is defined at the edges", function() check(Tensor.log, math.log, { { 0, -0.0, 1, -1, INF, -INF, NAN } }) end)

  it("to base 2 is whole for a power of two", function()
    local powers = list.map(list.range(-126, 127), function(exponent) return 2 ^ exponent end)
    check(Tensor.log2, function(x) return math.floor(math.log(x) / math.log(2) + 0.5) end, { powers })
  end)

  it("keeps softplus exact in both tails", function()
    local function softplus(x) return math.max(x, 0) + log1p(math.exp(-math.abs(x))) end
    check(Tensor.softplus, softplus, { list.join(random_floats(7, 500, -8, 4), { 0, 100, INF, -INF }) }, 5e-6)
  end)
end)

describe("an exponential", function()
  it("is within GLSL's bound, and overflows and underflows cleanly", function()
    check(Tensor.exp, math.exp, { list.join(random_floats(8, 500, -10, 3), { 0, 100, -200, INF, -INF }) }, 3e-6)
    check(Tensor.expm1, expm1, { random_floats(9, 500, -30, 3) }, 3e-6)
  end)
end)

describe("a power", function()
  it("follows C for every special base and exponent", function()
    local bases = { 0, 1, -1, 0.5, -0.5, 4, -4, INF, -INF, NAN }
    check(Tensor.pow, power, support.pairs_of(bases, { 0, 1, -1, 2, 3, 0.5, -0.5, 17, -17, INF, -INF, NAN }), 1e-6)
  end)

  it("is exact for whole results of small exponents, and for powers of two", function()
    check(Tensor.pow, power, support.pairs_of({ 2, 3, -3, 7, 10 }, list.range(0, 7)))
    check(Tensor.pow, power, support.pairs_of({ 2, -2 }, list.range(-40, 40)))
  end)

  it(
    "of a base near 1 keeps its digits",
    function() check(Tensor.pow, power, support.pairs_of({ 1.0001, 0.9999, 1.000001 }, { 10000, -5000.5 }), 1e-6) end
  )
end)

describe("the root of a square", function()
  it("is whole", function()
    local squares = list.map(list.range(0, 4096), function(root) return root * root end)
    check(Tensor.sqrt, math.sqrt, { list.join(squares, { INF, -1 }) })
    check(function(x) return x ^ 0.5 end, math.sqrt, { squares })
  end)
end)
