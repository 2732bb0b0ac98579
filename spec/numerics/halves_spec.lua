local cases = require "spec.support.cases"
local expect = require "spec.support.expect"
local glnn = require "glnn"

local function in_halves(body, x, storage)
  local options = { precision = "fp16", storage = storage }
  return glnn.compile(body, { x }, options)
end

describe("half precision", function()
  for _, storage in ipairs { "buffer", "texture" } do
    it("stores the nearest half, ties to even, in a " .. storage, function()
      -- Each row is a half plus a fraction of a step, which only the first product's stored result has to round.
      local x = glnn.tensor { { 2048, 1.5 }, { 2048, 1 }, { 2050, 1 }, { -2048, -1.5 }, { 65504, 15 }, { 1, 0 } }
      local ones, first = glnn.ones { 2, 4 }, glnn.tensor { { 1 }, { 0 }, { 0 }, { 0 } }
      local function body(input) return input:matmul(ones):matmul(first):flatten() end
      expect.near({ 2050, 2048, 2052, -2050, 65504, 1 }, in_halves(body, x, storage)(x), 0)
    end)
  end

  it("keeps infinity and NaN in a float16 tensor", function()
    local numbers = { math.huge, 1, -math.huge, 0 / 0, 65504, -math.huge, math.huge, 2 }
    local x = glnn.tensor(numbers, "float16")
    expect.near(numbers, x * 1, 0)
    expect.near(numbers, glnn.compile(function(input) return input * 1 end, { x })(x), 0)
  end)

  it(
    "keeps rotary angles in fp32",
    function() cases.check("spec/numerics/cases/onnx_rotary_angles_fp16", { precision = "fp16" }) end
  )

  it("keeps in fp32 whatever leads to a remainder or is rounded, back through a product", function()
    local positions, rates = glnn.tensor { { 4001 }, { 30011 } }, glnn.tensor { { 1, 0.7001, 0.3003, 1.0001 } }
    local function angles(x) return (x + 2):matmul(rates):t() + 0.25 end
    for _, last in ipairs { glnn.Tensor.floor, glnn.Tensor.int, function(x) return x % 7 end } do
      local function body(x) return last(angles(x)) end
      expect.near(body(positions), in_halves(body, positions)(positions), 1e-3 / 30011)
    end
  end)

  it("still has halves before that product", function()
    local x, weights = glnn.randn { 8, 64 }, glnn.randn { 64, 64 }
    local others = weights:flip(1)
    local function weight_bytes(last)
      local function body(input) return last(input:matmul(weights):relu():matmul(others)) end
      return in_halves(body, x, "buffer"):stats().weight_bytes
    end
    assert.equal(1.5 * weight_bytes(glnn.Tensor.tanh), weight_bytes(glnn.Tensor.sin))
  end)
end)
