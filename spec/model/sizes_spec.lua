local expect = require "spec.support.expect"
local glnn = require "glnn"
local list = require "glnn.base.list"

local nn = glnn.nn

local function randn(seed, shape) return glnn.randn(shape, { seed = seed }) end

describe("two plans at most serve sizes that are alike, through", function()
  local filters, spread = randn(1, { 4, 3, 3, 3 }), randn(2, { 3, 2, 4, 4 })
  local CASES = {
    convolutions = function(x)
      return x:conv2d(filters, { stride = 2, padding = "same" }), x:conv_transpose2d(spread, { stride = 2 })
    end,
    pools = function(x)
      return x:max_pool2d(3, { stride = 2, padding = 1 }), x:adaptive_avg_pool2d(1), x:adaptive_avg_pool2d(3)
    end,
    resizes = function(x)
      return x:interpolate { scale_factor = 2 },
        x:interpolate { scale_factor = 1.5, mode = "bilinear" },
        x:resize({ 5, x:open_size(3) }, { mode = "bicubic" })
    end,
    statistics = function(x) return x:var { 3, 4 }, x:softmax(-1), x:instance_norm(), x:layer_norm(), x:argmax(3) end,
    padding = function(x) return x:pad { 1, -1, 0, 2 }, x:pad({ 2, 1, 1, 0 }, "reflect") end,
    shapes = function(x)
      return x:flatten(3):transpose(), x:reshape { -1, x:open_size(4) }, x:tile(1, 1, 2, 1), x:flip(3):roll(2, 4)
    end,
    slices = function(x) return x:slice(3, 2, -2, 2), x:select(4, -1), x:chunk(2, 3)[2], glnn.concat({ x, x }, 3) end,
    products = function(x) return x:matmul(x:transpose()), glnn.einsum("bchw,bdhw->bcd", x, x) end,
    indices = function(x) return x:tril(), x:gather(4, x:argmax(4, true)), x:put(3, -1, 0) end,
    arithmetic = function(x)
      local height, width = list.unpack(x:open_shape(), 3)
      return x / height ^ 0.5, height * x, glnn.arange(width) + glnn.full({ height, 1 }, width), glnn.ones_like(x)
    end,
  }
  for _, name in ipairs(list.keys(CASES)) do
    it(name, function()
      local model = glnn.compile(CASES[name], { { -1, 3, -1, -1 } })
      for _, shape in ipairs { { 2, 3, 13, 17 }, { 5, 3, 9, 11 }, { 3, 3, 14, 24 }, { 4, 3, 16, 15 } } do
        local x = randn(3, shape)
        local results = { model(x) }
        for number, expected in ipairs { CASES[name](x) } do
          expect.near(expected, results[number], 1e-4, ("result %d"):format(number))
        end
      end
      assert.is_true(model:stats().plans <= 2)
    end)
  end
end)

describe("a function of an open size", function()
  it("promotes integers by a quotient as eager code does, whatever size came first", function()
    local model = glnn.compile(function(x) return x * (x:open_size(1) / 2) end, { { shape = { -1 }, dtype = "int32" } })
    assert.equal("float32", model(glnn.ones({ 3 }, "int32")).dtype)
    assert.same({ 16777217, 16777217 }, model(glnn.full({ 2 }, 16777217, "int32")):totable())
  end)

  it("gets a plan for each size that it reads as a number", function()
    local model = glnn.compile(function(x) return x / math.ceil(#x / 4) end, { { -1, -1 } })
    for _, case in ipairs { { 4, 2, 1 }, { 5, 2, 2 }, { 5, 3, 2 }, { 9, 2, 3 }, { 4, 3, 1 } } do
      expect.near(glnn.full({ case[1], case[2] }, 1 / case[3]), model(glnn.ones { case[1], case[2] }))
    end
    assert.equal(3, model:stats().plans)
  end)

  it("gets one for each answer to its questions", function()
    local model = glnn.compile(
      function(x) return glnn.sizes.less(x:open_size(1), 7) and x + 1 or x - 1 end,
      { { -1, 4 } }
    )
    for size = 2, 12 do
      assert.equal(size < 7 and 1 or -1, model(glnn.zeros { size, 4 }):mean():item())
    end
    assert.equal(2, model:stats().plans)
  end)

  it("has its errors told with numbers", function()
    local model = glnn.compile(function(x) return x:narrow(1, 3, 4) end, { { -1 } })
    assert.same({ 4 }, model(glnn.ones { 9 }).shape)
    expect.error(function() model(glnn.ones { 5 }) end, "sizes_spec.lua", "places 3 to 6 are outside axis 1 of 5")
  end)

  it("compiles nothing, and makes no plan, once a crowd has had its first few sizes", function()
    local policy = nn.Sequential { nn.Linear(15, 32), nn.Tanh(), nn.Linear(32, 3) }
    local model = glnn.compile(policy, { { -1, 15 } })
    local runner = model:runner()
    local function run(size)
      local x = randn(size, { size, 15 })
      runner:bind(1, x)
      runner:execute()
      return x
    end
    list.map({ 51, 1, 201 }, run)
    local plans, compiles = model:stats().plans, model.context:stats().compiles
    for size = 1, 200, 7 do
      run(size)
    end
    assert.same({ plans, compiles }, { model:stats().plans, model.context:stats().compiles })
    expect.near(policy(run(77)), runner:output(), 1e-4)
  end)
end)
