local cases = require "spec.support.cases"
local expect = require "spec.support.expect"
local glnn = require "glnn"

local function in_halves(body, x, storage)
  local options = { precision = "fp16", storage = storage }
  return glnn.compile(body, { x }, options)
end

describe("half precision", function()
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
