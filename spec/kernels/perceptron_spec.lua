local expect = require "spec.support.expect"
local glnn = require "glnn"
local reference = require "spec.support.reference"

local random = reference.generator(14)

-- Each activation as a function of tensors, and of numbers. The reciprocal is infinite in a slice's unused lanes.
local ACTIVATIONS = {
  { function(x) return x * x:sigmoid() end, function(a) return a / (1 + math.exp(-a)) end },
  { function(x) return x end, function(a) return a end },
  { function(x) return x:leaky_relu(0.25) end, function(a) return math.max(a, a / 4) end },
  { function(x) return 0.01 / x:abs():sqrt() end, function(a) return 0.01 / math.sqrt(math.abs(a)) end },
}

-- Dense layers of these widths, as a function of tensors, with an input and what it must give.
local function network(shape, widths)
  local input, layers = reference.random(shape, random), {}
  local expected = input
  for index, width in ipairs(widths) do
    local depth, activation = expected.shape[#shape], ACTIVATIONS[(index - 1) % #ACTIVATIONS + 1]
    local weights = reference.build({ depth, width }, function() return random() / math.sqrt(depth) end)
    local bias = reference.build({ width }, function() return 3 + random() end)
    expected = reference.map(function(a, b) return activation[2](a + b) end, reference.matmul(expected, weights), bias)
    layers[index] = { reference.tensor(glnn, weights), reference.tensor(glnn, bias), activation[1] }
  end
  local function body(x)
    for _, layer in ipairs(layers) do
      x = layer[3](x:matmul(layer[1]) + layer[2])
    end
    return x
  end
  return body, reference.tensor(glnn, input), expected
end

local function dispatches(shape, widths, options)
  local body, x, expected = network(shape, widths)
  local model = glnn.compile(body, { x }, options)
  expect.near(expected, model(x), 2e-5)
  return #model:glsl(), model:stats()
end

describe("a few small dense layers", function()
  setup(function() glnn.set_default_context(glnn.context { debug = true }) end)
  teardown(function() glnn.default_context():close() end)

  it("are one dispatch, at any widths and with any activations", function()
    local count, stats = dispatches({ 3, 301 }, { 67, 5, 255, 13, 1 })
    assert.equal(1, count)
    assert.equal(3 * (301 * 67 + 67 * 5 + 5 * 255 + 255 * 13 + 13), stats.multiply_adds)
    assert.equal(1, (dispatches({ 1, 1 }, { 256, 3 })))
  end)

  it(
    "are two dispatches when there are many",
    function() assert.equal(2, (dispatches({ 2, 6 }, { 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 3 }))) end
  )

  it("are left to tiles for a large batch, and apart without fusion", function()
    assert.is_true(dispatches({ 300, 16 }, { 16, 16 }) >= 2)
    assert.is_true(dispatches({ 1, 16 }, { 16, 16 }, { fuse = false }) >= 2)
  end)

  it("still give a hidden layer that is also an output", function()
    local x, a, b =
      reference.random({ 2, 5 }, random), reference.random({ 5, 6 }, random), reference.random({ 6, 2 }, random)
    local function body(t)
      local hidden = t:matmul(reference.tensor(glnn, a)):abs()
      return hidden, hidden:matmul(reference.tensor(glnn, b))
    end
    local hidden, result = glnn.compile(body, { x.shape })(reference.tensor(glnn, x))
    local expected = reference.map(function(number) return math.abs(number) end, reference.matmul(x, a))
    expect.near(expected, hidden)
    expect.near(reference.matmul(expected, b), result)
  end)
end)
