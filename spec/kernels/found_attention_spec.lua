local expect = require "spec.support.expect"
local glnn = require "glnn"
local list = require "glnn.base.list"
local profiles = require "glnn.kernels.profiles"
local reference = require "spec.support.reference"

local random = reference.generator(7)

local LOWEST = -3.4028234663852886e38

local function tensor(array) return reference.tensor(glnn, array) end

local function add(a, b) return a + b end

local function spelled(queries, keys, values, mask)
  local scores = queries:matmul(keys:transpose(3, 4)) / 3
  return (mask and scores + mask or scores):softmax(-1):matmul(values)
end

local function expected(queries, keys, values, mask)
  local products = reference.matmul(queries, reference.permute(keys, { 1, 2, 4, 3 }))
  local scores = reference.map(function(product, bias) return product / 3 + bias end, products, mask)
  local weights = reference.map(
    function(a, b) return math.exp(a - b) end,
    scores,
    reference.reduce(scores, 4, math.max)
  )
  return reference.matmul(
    reference.map(function(a, b) return a / b end, weights, reference.reduce(weights, 4, add)),
    values
  )
end

local function has_softmax(model)
  return list.any(model:glsl(), function(shader) return shader.kernel == "normalise" end)
end

describe("attention that is spelled as products", function()
  local OPEN = { { 2, 3, -1, 10 }, { 2, 3, -1, 10 }, { 2, 3, -1, 6 }, { 2, 1, 1, -1 } }

  -- The second of the batch has every key masked by the lowest float, so its weights are even.
  local function inputs(queries, keys, fill)
    local function bias(at) return at[1] == 1 and fill or at[4] % 3 == 1 and LOWEST or random() end
    local arrays = list.map(
      { { 2, 3, queries, 10 }, { 2, 3, keys, 10 }, { 2, 3, keys, 6 } },
      function(shape) return reference.random(shape, random) end
    )
    return list.join(arrays, { reference.build({ 2, 1, 1, keys }, bias) })
  end

  it("takes attention's kernel under every profile, at open sizes", function()
    local cases = { inputs(19, 21, LOWEST), inputs(22, 37, LOWEST) }
    local results = list.map(cases, function(arrays) return expected(list.unpack(arrays)) end)
    for _, profile in ipairs(list.keys(profiles.named)) do
      local model = glnn.compile(spelled, OPEN, { kernels = { profile = profile } })
      for index, arrays in ipairs(cases) do
        expect.near(results[index], model(list.unpack(list.map(arrays, tensor))), 2e-5, profile)
      end
      assert.is_false(has_softmax(model))
    end
  end)

  it("gives NaN for a query that sees no key, as its softmax does, also where groups share the keys", function()
    for _, profile in ipairs { "llvmpipe", "amd" } do
      local tensors = list.map(inputs(2, 300, -math.huge), tensor)
      local result = glnn.compile(spelled, tensors, { kernels = { profile = profile } })(list.unpack(tensors))
      expect.near(spelled(list.unpack(tensors))[1], result[1], 2e-5)
      assert.equal(result[2]:numel(), result[2]:isnan():int():sum():item())
    end
  end)

  it("needs no mask, and stays as it is where its weights are wanted too", function()
    local tensors = list.map(list.slice(inputs(5, 7, 0), 1, 3), tensor)
    local model = glnn.compile(spelled, tensors)
    expect.near(spelled(list.unpack(tensors)), model(list.unpack(tensors)), 2e-5)
    assert.is_false(has_softmax(model))
    local function with_weights(queries, keys, values)
      local weights = queries:matmul(keys:transpose(3, 4)):softmax(-1)
      return weights:matmul(values), weights
    end
    assert.is_true(has_softmax(glnn.compile(with_weights, tensors)))
  end)
end)
