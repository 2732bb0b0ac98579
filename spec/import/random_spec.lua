local array = require "glnn.array"
local expect = require "spec.support.expect"
local glnn = require "glnn"
local onnx = require "spec.support.onnx"

local COUNT = 4000

-- Each statistic is within four of its standard errors.
local function is_about(expected, actual, deviation)
  assert.near(expected, actual:item(), 4 * deviation / math.sqrt(COUNT))
end

local function has_share(share, flags) is_about(share, flags:float():mean(), math.sqrt(share * (1 - share))) end

local function is_normal(x, mean, deviation)
  is_about(mean, x:mean(), deviation)
  has_share(0.6827, (x - mean):abs():lt(deviation))
  has_share(0.0228, x:gt(mean + 2 * deviation))
end

local function is_uniform(x, low, high)
  assert.is_true(x:amin():item() >= low and x:amax():item() < high)
  for _, share in ipairs { 0.1, 0.5, 0.8 } do
    has_share(share, x:lt(low + share * (high - low)))
  end
end

local function has_shares(classes, shares)
  for class, share in ipairs(shares) do
    has_share(share, classes:eq(class - 1))
  end
end

local function model_bytes(seed)
  return onnx.model {
    inputs = { { "x", { -1 } } },
    outputs = { "normal", "uniform", "normal_like", "uniform_like", "coins", "classes" },
    constants = { scores = array.from_nested({ { 0, math.log(3), math.log(6), -math.huge } }, "float32") },
    nodes = {
      { "RandomNormal", {}, { "normal" }, { shape = { COUNT }, mean = 1.5, scale = 2.5, seed = seed } },
      { "RandomUniform", {}, { "uniform" }, { shape = { COUNT }, low = -0.5, high = 2.5, seed = seed } },
      { "RandomNormalLike", { "x" }, { "normal_like" } },
      { "RandomUniformLike", { "x" }, { "uniform_like" } },
      { "Bernoulli", { "x" }, { "coins" } },
      { "Multinomial", { "scores" }, { "classes" }, { sample_size = COUNT } },
    },
  }
end

describe("a file's random operators", function()
  it("have their distributions in ONNX, and are independent", function()
    local results = glnn.loadbytes(model_bytes(), { seed = 1 }):run { x = glnn.full({ COUNT }, 0.3) }
    is_normal(results.normal, 1.5, 2.5)
    is_normal(results.normal_like, 0, 1)
    is_uniform(results.uniform, -0.5, 2.5)
    is_uniform(results.uniform_like, 0, 1)
    has_share(0.3, results.coins)
    has_shares(results.classes, { 0.1, 0.3, 0.6, 0 })
    is_about(0, ((results.normal - 1.5) * results.normal_like):mean(), 2.5)
  end)

  it("have them in TFLite", function()
    local uniform, normal, classes = glnn.load("spec/fixtures/tflite/random.tflite", { seed = 2 })()
    is_uniform(uniform, 0, 1)
    is_normal(normal, 0, 1)
    has_shares(classes, { 0.1, 0.3, 0.6 })
  end)

  it("draw anew at each run, and repeat from the file's seed or the user's", function()
    local function two_runs(file_seed, user_seed)
      local model = glnn.loadbytes(model_bytes(file_seed), { seed = user_seed, outputs = { "normal" } })
      return { expect.flat(model { 0 })[1], expect.flat(model { 0 })[1] }
    end
    local runs = two_runs(7.5)
    assert.not_equal(runs[1], runs[2])
    assert.same(runs, two_runs(7.5))
    assert.not_same(runs, two_runs(7.5, 3))
    assert.same(two_runs(nil, 3), two_runs(7.5, 3))
    assert.not_same(two_runs(), two_runs())
  end)
end)
