-- Plain GLSL division passes most of these on llvmpipe. `make test-inexact` runs them where it does not.
local expect = require "spec.support.expect"
local glnn = require "glnn"
local list = require "glnn.base.list"
local support = require "spec.numerics.support"

local check, INF, NAN = support.check, support.INF, support.NAN

local function divide(a, b) return a / b end
local function floor(x) return math.abs(x) < 2 ^ 52 and math.floor(x) + 0.0 or x end

local function remainder(a, b)
  local rest = math.fmod(a, b)
  return rest * b < 0 and rest + b or rest
end

-- Every multiple of 1 to 255 by a few factors, over that number.
local multiples = support.pairs_of({ 1, 3, 7, -1, -10, 4097 }, list.range(1, 255))
multiples[1] = list.map(multiples[1], function(factor, index) return factor * multiples[2][index] end)

describe("a quotient", function()
  it("is correctly rounded, over the whole range of floats", function()
    check(divide, divide, { support.random_floats(1, 5000, -60, 60), support.random_floats(2, 5000, -60, 60) })
    check(divide, divide, { support.random_floats(3, 200, 100, 128), support.random_floats(4, 200, 125, 128) })
    local near_one = { 1, 1 + 2 ^ -23, 1 + 2 ^ -22, 2 - 2 ^ -23, 2 - 2 ^ -22, 1.5, 3 }
    check(divide, divide, support.pairs_of(near_one, near_one))
  end)

  it("follows IEEE at zero, infinity and NaN", function()
    check(divide, divide, support.pairs_of({ 1, -3, INF, NAN }, { 0, 2, -INF, NAN }))
    check(divide, divide, { { 0, 3e38, 1e-30 }, { 5, 1e-3, 1e30 } })
  end)

  it("that is whole stays so when it is rounded, cast or compared", function()
    check(function(a, b) return (a / b):int() end, divide, multiples)
    check(function(a, b) return (a / b):ceil() end, divide, multiples)
    check(glnn.Tensor.floor_divide, divide, multiples)
    check(function(a, b) return a:div(b, { rounding_mode = "trunc" }) end, divide, multiples)
    check(function(_, b) return (b / b):eq(1) end, function() return 1 end, multiples)
    check(function(a) return (a / 41):floor() end, function(a) return floor(a / 41) end, { list.range(0, 1680) })
  end)

  it("that is an average of equal numbers is that number", function()
    local function window_means(x) return x:reshape({ 1, 1, 82 }):avg_pool1d(41):expand { 41, 1, 2 } end
    check(window_means, function() return 1 end, { list.filled(82, 1) })
    check(function(x) return x:reshape({ 2, 41 }):mean(2):expand { 41, 2 } end, math.abs, { list.filled(82, 1) })
  end)

  it("is floored before it is rounded, as in PyTorch", function()
    local function floored(a, b) return floor(a / b) end
    check(glnn.Tensor.floor_divide, floored, support.pairs_of({ 1, -1, 6, 0, 1e-30 }, { 0.1, -0.1, 0.2, 0.7, 1e30 }))
    check(glnn.Tensor.floor_divide, floored, { { 1, -1, INF, NAN }, { 0, 0, 2, 2 } })
  end)
end)

describe("a remainder", function()
  it("of a multiple is zero", function()
    check(glnn.Tensor.remainder, remainder, multiples)
    check(glnn.Tensor.fmod, math.fmod, multiples)
  end)

  it("is exact however large the quotient", function()
    local operands = { support.random_floats(5, 2000, -20, 127), support.random_floats(6, 2000, -90, 30) }
    check(glnn.Tensor.fmod, math.fmod, operands)
    check(glnn.Tensor.remainder, remainder, operands)
    expect.near({ 6, 0.09999999 }, glnn.tensor({ 1e9, 1 }):fmod(glnn.tensor { 7, 0.1 }), 1e-7)
  end)

  it("follows C at zero, infinity and NaN", function()
    local operands = support.pairs_of({ 0, 5, -5, INF, NAN }, { 0, 2, INF, -INF, NAN })
    check(glnn.Tensor.fmod, math.fmod, operands)
    check(glnn.Tensor.remainder, remainder, operands)
  end)
end)

describe("quantizing", function()
  -- 41 is the least number whose reciprocal times itself is below 1.
  local SCALES = { 41, 47, 55, 61, 82, 83 }
  local TIES, STEPS = { 0.5, 1.5, 2.5, 3.5, 7.5, -1.5, -2.5 }, { 0, 2, 2, 4, 8, -2, -2 }

  it("rounds ties to even, alone and after a product", function()
    local given = { scale = SCALES, zero_point = 0, axis = 2 }
    local ties, scales = glnn.tensor(TIES):unsqueeze(2), glnn.tensor { SCALES }
    local steps = glnn.tensor(STEPS):unsqueeze(2):expand { #TIES, #SCALES }
    for _, product in ipairs { "mul", "matmul" } do
      local function quantized(x) return glnn.quantize(x[product](x, scales), given, "int8") end
      local function snapped(x) return glnn.dequantize(quantized(x), given) end
      expect.near(steps, quantized(ties), 0, product)
      expect.near(steps, glnn.compile(quantized, { ties })(ties), 0, product)
      expect.near(steps * scales, glnn.compile(snapped, { ties })(ties), 0, product)
    end
  end)

  it("tells an input that is just off a tie from one that is on it", function()
    local x = glnn.tensor { 102.5 + 2 ^ -16, 102.5, 61.5 - 2 ^ -17, 61.5 }
    expect.near({ 3, 2, 1, 2 }, glnn.quantize(x, { scale = 41 }), 0)
  end)
end)

if os.getenv "EXPECT_INEXACT" then
  describe("the driver of make test-inexact", function()
    it("really misses whole quotients and roots", function()
      local whole = glnn.arange(1, 256):float()
      local quotients = glnn.elementwise("a / b", { inputs = { "a", "b" } })(whole, whole:clone())
      assert.is_true(quotients:lt(1):any():item())
      assert.is_true(glnn.elementwise "sqrt(x)"(whole * whole):ne(whole):any():item())
    end)
  end)
end
