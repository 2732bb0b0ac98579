local expect = require "spec.support.expect"
local glnn = require "glnn"
local list = require "glnn.base.list"
local support = require "spec.numerics.support"

local INF, NAN = support.INF, support.NAN

-- 0 / 0 and its negation differ in their sign bit.
local NANS = { NAN, -NAN }

local function gives(expected, body, ...)
  support.both_ways(body, { ... }, function(results, way) expect.near(expected, results, 1e-6, way) end)
end

describe("NaN", function()
  it("passes through every function of one number", function()
    local names =
      [[abs acos acosh asin asinh atan atanh ceil cos cosh elu erf exp expm1 floor gelu hardsigmoid hardswish
      hardtanh leaky_relu log log1p mish relu relu6 round rsqrt sigmoid sign silu sin sinh softplus sqrt tan tanh]]
    local x = glnn.tensor(NANS)
    for name in names:gmatch "%S+" do
      expect.near(NANS, x[name](x), 0, name)
    end
  end)

  it("passes through relu and clamp, which are otherwise exact", function()
    local x = { NAN, -NAN, -INF, -1, -1e-30, 0, 1e-30, 7, INF }
    gives({ NAN, NAN, 0, 0, 0, 0, 1e-30, 7, INF }, glnn.Tensor.relu, x)
    gives({ NAN, NAN, 0, 0, 0, 0, 1e-30, 6, 6 }, glnn.Tensor.relu6, x)
    gives({ NAN, NAN, NAN, 2 }, glnn.Tensor.clamp, { NAN, 1, 1, 3 }, { 0, NAN, 0, 0 }, { 2, 2, NAN, 2 })
  end)

  it("wins a maximum or minimum from either side", function()
    gives({ NAN, NAN, 2, INF }, glnn.Tensor.maximum, { NAN, 1, 1, INF }, { 1, NAN, 2, -INF })
    gives({ NAN, NAN, 1, -INF }, glnn.Tensor.minimum, { NAN, 1, 1, INF }, { 1, NAN, 2, -INF })
  end)

  it("wins its windows of a max pool", function()
    local function pooled(x) return x:reshape({ 1, 1, 6 }):max_pool1d(2) end
    gives({ NAN, NAN, 4 }, pooled, { NAN, 1, 2, NAN, 3, 4 })
  end)

  it("wins a reduction, in any run of a long one", function()
    for _, place in ipairs { 1, 2, 700, 1301 } do
      local x = list.with(list.with(list.range(1, 1302), place, NAN), 1302, NAN)
      local function extremes(t) return glnn.stack { t:amax(), t:amin(), t:argmax():float(), t:argmin():float() } end
      gives({ NAN, NAN, place, place }, extremes, x)
    end
  end)

  it("fills its row of a softmax, and sorts as the largest", function()
    gives({ NAN, NAN, 0.5, 0.5 }, function(x) return x:reshape({ 2, 2 }):softmax(2) end, { 1, NAN, 3, 3 })
    gives({ 2, 3 }, function(x) return (select(2, x:topk(2))) end, { 1, -NAN, INF, 4 })
  end)

  it("is not cancelled by itself, and nor is infinity", function()
    local x = { NAN, INF, 2 }
    gives({ NAN, NAN, 0 }, function(t) return t - t end, x)
    gives({ NAN, NAN, 0 }, function(t) return t * 2 + (t * 2):neg() end, x)
    gives({ NAN, NAN, 1 }, function(t) return (t + 1) - t end, x)
    gives({ NAN, NAN, 1 }, function(t) return t / t end, x)
    gives({ 0, 1, 1 }, function(t) return t:eq(t) end, x)
    gives({ 1, 0, 0 }, function(t) return t:ne(t) end, x)
  end)

  it("is quantized to the lowest step, after a ReLU too", function()
    local how = { scale = 0.5, zero_point = 3, dtype = "int8" }
    local function snapped(t) return glnn.dequantize(glnn.quantize(t, how), how) end
    gives({ -65.5, -1, 2 }, snapped, { NAN, -1, 2 })
    gives({ -65.5, 0, 2 }, function(t) return snapped(t:relu()) end, { NAN, -1, 2 })
    gives({ -65.5, 0, 1 }, function(t) return snapped(t:clamp(0, 1)) end, { NAN, -1, 2 })
  end)

  it("is kept as a constant bound of clamp", function()
    gives({ NAN, NAN }, function(t) return t:clamp(NAN, 1) end, { -1, 2 })
  end)

  it("survives a convolution's fused activation", function()
    local function layer(x) return x:reshape({ 1, 1, 3 }):conv1d(glnn.ones { 1, 1, 1 }):relu() end
    gives({ NAN, 0, 2 }, layer, { NAN, -1, 2 })
  end)
end)
