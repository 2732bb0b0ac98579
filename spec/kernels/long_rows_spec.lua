-- Kernels that take a long axis in parts or in tiles.
local expect = require "spec.support.expect"
local glnn = require "glnn"
local reference = require "spec.support.reference"

local random = reference.generator(12)

local function add(a, b) return a + b end

local function kernels_of(model)
  local names = {}
  for index, shader in ipairs(model:glsl()) do
    names[index] = shader.kernel
  end
  return table.concat(names, " ")
end

-- Checks a function compiled and eager, and gives the kernels that it compiled to.
local function check(expected, compute, x, tolerance, options)
  local input = reference.tensor(glnn, x, x.dtype)
  local model = glnn.compile(compute, { input }, options)
  expect.near(expected, model(input), tolerance, "compiled")
  if not options then expect.near(expected, compute(input), tolerance, "eager") end
  return kernels_of(model)
end

local function running_sums(x, axis)
  local result, inner = reference.reshape(x, x.shape), 1
  for later = axis + 1, #x.shape do
    inner = inner * x.shape[later]
  end
  for index = 1, #x do
    local is_first = math.floor((index - 1) / inner) % x.shape[axis] == 0
    if not is_first then result[index] = result[index - inner] + x[index] end
  end
  return result
end

describe("a long axis", function()
  setup(function() glnn.set_default_context(glnn.context { debug = true }) end)
  teardown(function() glnn.default_context():close() end)

  it("is summed as it runs, in a few dispatches", function()
    local x = reference.build({ 70001 }, function() return random(1000) end)
    x.dtype = "int32"
    assert.equal("scan scan scan scan scan", check(running_sums(x, 1), function(t) return t:cumsum(1) end, x, 0))
    x = reference.random({ 2, 513, 3, 5 }, random)
    for axis = 1, 4 do
      check(running_sums(x, axis), function(t) return t:cumsum(axis) end, x, 0)
    end
  end)

  it("is multiplied as it runs", function()
    local x, expected = { shape = { 700 } }, { [0] = 1 }
    for place = 1, 700 do
      x[place] = ({ 2, -1, 0.5, 1 })[place % 4 + 1]
      expected[place] = expected[place - 1] * x[place]
    end
    check(expected, function(t) return t:cumprod(1) end, x, 0)
  end)

  for _, team_size in ipairs { 1, 32 } do
    local options = { kernels = { team_size = team_size } }

    it(("has its softmax in two dispatches, with whole parts masked, in teams of %d"):format(team_size), function()
      local x = reference.build({ 2, 20003 }, function(at) return at[2] < 9000 and -math.huge or 8 * random() end)
      x[#x] = 0 / 0
      local powers = reference.map(function(a) return math.exp(a) end, x)
      local expected = reference.map(function(a, b) return a / b end, powers, reference.reduce(powers, 2, add))
      assert.equal("normalise normalise", check(expected, function(t) return t:softmax(2) end, x, 2e-5, options))
    end)

    it(("has its layer norm in two dispatches, in teams of %d"):format(team_size), function()
      local x = reference.build({ 2, 20003 }, function(at) return at[2] / 4096 + random() end)
      local centred = reference.map(function(a, sum) return a - sum / 20003 end, x, reference.reduce(x, 2, add))
      local squares = reference.reduce(reference.map(function(a) return a * a end, centred), 2, add)
      local expected = reference.map(function(a, sum) return a / math.sqrt(sum / 20003 + 0.01) end, centred, squares)
      local function norm(t) return t:layer_norm(20003, nil, nil, 0.01) end
      assert.equal("normalise normalise", check(expected, norm, x, 2e-5, options))
    end)
  end

  it("is transposed in tiles, with the work that follows", function()
    local x, y = reference.random({ 2, 9, 3, 37 }, random), reference.random({ 2, 37, 3, 9 }, random)
    local expected = reference.map(add, reference.permute(x, { 1, 4, 3, 2 }), y)
    local function compute(t) return reference.tensor(glnn, y) + t:transpose(2, 4) end
    assert.matches("transpose", check(expected, compute, x, 0))
    x = reference.build({ 12, 64 }, function() return random(200) end)
    x.dtype = "uint8"
    assert.equal("transpose", check(reference.permute(x, { 2, 1 }), function(t) return t:transpose(1, 2) end, x, 0))
  end)
end)
