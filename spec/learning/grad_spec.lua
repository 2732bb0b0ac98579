local expect = require "spec.support.expect"
local glnn = require "glnn"
local list = require "glnn.base.list"
local recorded = require "spec.learning.recorded"
local scratch = require "spec.support.scratch"(after_each)

local nn = glnn.nn

describe("glnn.grad", function()
  for name, layer in pairs {
    lstm = nn.LSTM(3, 5, { bidirectional = true }),
    attention = nn.MultiheadAttention(6, 2),
    embedding = nn.Embedding(5, 3, { padding_idx = 1 }),
    decoder = nn.Sequential {
      nn.ConvTranspose2d(2, 4, 3, { stride = 2 }),
      nn.GroupNorm(2, 4),
      nn.GELU(),
      nn.Upsample { scale_factor = 1.5, mode = "bilinear" },
    },
  } do
    it("gives PyTorch's gradients for the weights and the input of: " .. name, function()
      local case, expected = recorded(name), recorded(name .. "/gradients")
      layer:load(recorded(name .. "/weights"))
      local by_weights, by_input = glnn.grad(function(own, x) return own(x):sin():sum() end)(layer, case.x)
      assert.same(list.keys(expected), list.keys(by_weights))
      for weight, gradient in pairs(expected) do
        expect.near(gradient, by_weights[weight], 1e-4, weight)
      end
      assert.equal(case.dx == nil, by_input == nil)
      if case.dx then expect.near(case.dx, by_input, 1e-4) end
    end)
  end

  it("takes numbers, and gives the value too", function()
    local function cube(x) return x ^ 3 end
    local value, slope = glnn.value_and_grad(cube)(2)
    expect.near({ 8, 12, 6 }, { value:item(), slope:item(), glnn.grad(glnn.grad(glnn.grad(cube)))(2):item() })
  end)

  it("keeps apart two uses of one tensor, and stops at detach", function()
    local x = glnn.tensor { 1, 2 }
    local function body(a, b, _) return (a * b:square() * x + a:detach()):sum() end
    local function gradients(given) return glnn.stack { glnn.grad(body)(given, given, given) } end
    local expected = { { 1, 8 }, { 2, 16 }, { 0, 0 } }
    expect.near(expected, gradients(x))
    expect.near(expected, glnn.compile(gradients, { x })(x))
    expect.near(expected, glnn.compile(function() return gradients(x) end, {})())
  end)

  it("lets an eager function choose by what it has computed", function()
    local slope = glnn.grad(
      function(x) return x:exp():sum():item() > 3 and x:sum() or x:masked_select(x:lt(0)):sum() end
    )
    expect.near({ 1, 1 }, slope(glnn.tensor { -1, 2 }))
    expect.near({ 1, 0 }, slope(glnn.tensor { -1, 0.5 }))
  end)

  it("serves other sizes from one plan, also from a saved file", function()
    local filters, weights = glnn.randn({ 3, 2, 3 }, { seed = 1 }), glnn.randn({ 3, 3 }, { seed = 2 })
    local gradient = glnn.grad(function(x)
      local rows = x:conv1d(filters, { stride = 2 }):max_pool1d(2):transpose():matmul(weights)
      return (rows:scaled_dot_product_attention(rows, rows):flip(2):cumsum(2) * rows:detach()):mean()
    end)
    local model, path = glnn.compile(gradient, { { 1, 2, -1 } }), scratch { ["a.glnn"] = "" } .. "/a.glnn"
    model:save(path)
    local saved, plans = glnn.load(path), nil
    for _, length in ipairs { 23, 15, 27, 31 } do
      local x = glnn.randn({ 1, 2, length }, { seed = length }) / 2
      local expected = gradient(x)
      expect.near(expected, model(x), 1e-4)
      if length == 27 then plans = model:stats().plans end
      if length == 31 then expect.near(expected, saved(x), 1e-4) end
    end
    assert.equal(plans, model:stats().plans)
  end)

  it("serves other batches and lengths by a convolution's weights, in groups or not", function()
    for groups = 1, 2 do
      local filters = glnn.randn({ 6, 4 / groups, 3 }, { seed = 1 })
      local function energy(w, x) return x:conv1d(w, { stride = 2, padding = 1, groups = groups }):square():mean() end
      local model = glnn.compile(function(w, x) return (glnn.grad(energy)(w, x)) end, { filters, { -1, 4, -1 } })
      local direction, path = glnn.randn(filters.shape, { seed = 2 }), scratch { ["a.glnn"] = "" } .. "/a.glnn"
      model:save(path)
      for _, shape in ipairs { { 7, 4, 23 }, { 5, 4, 18 }, { 9, 4, 21 }, { 3, 4, 30 } } do
        local x = glnn.randn(shape, { seed = 3 })
        local slope = (energy(filters + direction, x) - energy(filters - direction, x)) / 2 -- exact for a quadratic
        expect.near(slope, (model(filters, x) * direction):sum(), 1e-4)
        if shape[1] == 3 then expect.near(model(filters, x), glnn.load(path)(filters, x), 1e-4) end
      end
      assert.is_true(model:stats().plans <= 2)
    end
  end)

  it("gives a convolution's weights the same gradient where teams share the batch", function()
    local x, filters = glnn.randn({ 37, 5, 6, 7 }, { seed = 1 }), glnn.randn({ 6, 5, 3, 2 }, { seed = 2 })
    local gradient = glnn.grad(function(w) return (x + w[1][1][1][1]):conv2d(w, { padding = 1 }):sin():mean() end)
    local model = glnn.compile(gradient, { filters }, { kernels = { profile = "nvidia" } })
    expect.near(gradient(filters), model(filters), 1e-4)
  end)

  it("reaches the input of a file's model", function()
    local upscaler = glnn.load "examples/upscaler/upscaler.onnx"
    local x, direction = glnn.rand({ 1, 3, 4, 5 }, { seed = 1 }), glnn.randn({ 1, 3, 4, 5 }, { seed = 2 })
    local function energy(picture) return upscaler(picture):square():sum() end
    local slope = (energy(x + direction * 1e-3) - energy(x - direction * 1e-3)) / 2e-3
    assert.near(slope:item(), (glnn.grad(energy)(x) * direction):sum():item(), 0.2)
  end)

  it("is 0 for the length of a zero vector, and beside an infinite slope that is masked", function()
    expect.near(
      { 0, 0 },
      glnn.grad(function(x) return x:norm() + x:norm(0.5) + x:std() + x:atan2(x):sum() + x:relu():sqrt():sum() end)(
        glnn.zeros { 2 }
      )
    )
  end)

  it("refuses an operator without a rule by name, unless nothing moves it", function()
    local custom = glnn.elementwise "x * 2.0"
    expect.error(function()
      glnn.grad(function(x) return custom(x):sum() end)(1)
    end, "gradient of custom_elementwise")
    expect.near(6, glnn.grad(function(x) return x * custom(x:detach()) end)(3))
  end)

  it("refuses a result that is not one float, and arguments without any", function()
    expect.error(function() glnn.grad(glnn.relu)(glnn.ones { 2 }) end, "reduce it with sum or mean")
    expect.error(function()
      glnn.grad(function() return 1 end)(1)
    end, "must give one float")
    expect.error(function() glnn.grad(glnn.sum)(glnn.ones({ 2 }, "int32")) end, "no argument is a tensor of floats")
  end)
end)
