local expect = require "spec.support.expect"
local glnn = require "glnn"
local list = require "glnn.base.list"
local support = require "spec.model.support"

local function relative_error(expected, actual)
  return math.sqrt((expected - actual):square():sum():item() / expected:square():sum():item())
end

for _, storage in ipairs { "buffer", "texture" } do
  describe(("fp16 in %ss"):format(storage), function()
    local function compile(body, x, keep)
      return glnn.compile(body, { x }, { precision = "fp16", storage = storage, keep_fp32 = keep })
    end

    it("halves the memory, and keeps the declared dtypes and nearly the results", function()
      local network, x = support.network(32), glnn.randn({ 1, 3, 32, 32 }, { seed = 1 })
      -- The partial results of a split sum stay whole, and would be much of so small a model.
      local options = { storage = storage, kernels = { busy_invocations = 1 } }
      local whole = glnn.compile(network, { x }, options)
      options.precision = "fp16"
      local half = glnn.compile(network, { x }, options)
      assert.equal(storage == "texture", whole:runner():stats().constant.textures > 0)
      expect.near(network(x), whole(x), 1e-4)
      assert.equal("float32", half(x).dtype)
      assert.is_true(relative_error(whole(x), half(x)) < 3e-3)
      for _, field in ipairs { "weight_bytes", "activation_bytes" } do
        assert.is_true(half:stats()[field] <= 0.55 * whole:stats()[field], field)
      end
    end)

    -- Each of these has a sum or a statistic far above 65504, between products that are stored as halves.
    local mixer = glnn.eye(8):reshape { 8, 8, 1, 1 }
    local LARGE = {
      sum = function(y) return y:sum({ 3, 4 }, true) * 1e-4 end,
      product = function(y) return y:slice(4, 1, 3):prod(4, true):log() end,
      mean = function(y) return y:mean({ 3, 4 }, true) end,
      pool = function(y) return y:avg_pool2d(19) end,
      norm = function(y) return y:layer_norm { 20 } end,
      softmax = function(y) return (y / 100):softmax(4) end,
      ["spelt-out norm"] = function(y) return y / (y:square():mean(2, true) + 1e-5):sqrt() end,
      ["scaled sum"] = function(y) return y / y:flatten(3):sum(3):reshape { 1, 8, 1, 1 } * 400 end,
    }
    for name, statistic in pairs(LARGE) do
      it("does not overflow in a " .. name, function()
        local function body(x) return statistic(x:conv2d(mixer)):conv2d(mixer) end
        local x = glnn.rand({ 1, 8, 20, 20 }, { seed = 2 }) * 600 + 300
        assert.is_true(relative_error(body(x), compile(body, x)(x)) < 5e-3)
      end)
    end

    it("keeps indices whole", function()
      local x = glnn.arange(5000):eq(4098):to("float32"):unsqueeze(-1)
      local function body(column) return column:matmul(glnn.ones { 1, 4 }):argmax(1) end
      assert.same({ 4099, 4099, 4099, 4099 }, compile(body, x)(x):totable())
    end)

    it("keeps the layers that are named in fp32", function()
      local up, down = glnn.eye(4) * 1e5, glnn.eye(4) / 1024
      local function body(x) return x:matmul(up):named("up"):matmul(down):named "down" end
      local x = glnn.tensor { { 1, 2, 3, 4.0001 } }
      expect.error(function() compile(body, x)(x):totable() end, "'up' in keep_fp32")
      assert.is_true(relative_error(body(x), compile(body, x, { "up", "down" })(x)) < 1e-6)
      assert.is_true(relative_error(body(x), compile(body, x, { "up" })(x)) < 1e-3)
      expect.error(function() compile(body, x, { "upp" }) end, "keep_fp32: no layer is named 'upp'")
    end)
  end)
end

describe("the options of load", function()
  local path = support.fixture "open.onnx"

  it("name the layers to keep in fp32 by themselves or by their results", function()
    local function root(keep) return glnn.load(path, { precision = "fp16", keep_fp32 = keep })({ { 1e6, 0 } })[1][3] end
    assert.near(2000, root { "dense" }, 1e-2)
    assert.near(2000, root { "product" }, 1e-2)
    expect.error(function() root { "dence" } end, "options_spec.lua", "no layer is named 'dence'")
    expect.error(function() root { dense = true } end, "must be a list of names")
  end)

  it("compile at once for given shapes, with progress, and leave others possible", function()
    local calls = {}
    local function progress(done, total) calls[#calls + 1] = { done, total } end
    assert.equal(0, glnn.load(path, { progress = progress }):stats().dispatches + #calls)
    local model = glnn.load(path, { shapes = { x = { 5, 2 } }, progress = progress })
    assert.is_true(#calls > 0)
    assert.same(list.map(calls, function(_, done) return { done, #calls } end), calls)
    local count = #calls
    model:runner()
    assert.equal(count, #calls)
    assert.same({ 1, 3 }, model({ { 1, 1 } }).shape)
  end)

  it("are checked", function()
    expect.error(function() glnn.load(path, { shapes = { x = { 5, 3 } } }) end, "must have shape ?x2, got 5x3")
    expect.error(function() glnn.load(path, { shapes = { y = { 5, 2 } } }) end, "no input is 'y'")
    expect.error(function() glnn.load(path, { storage = "disk" }) end, "storage must be one of")
    expect.error(function() glnn.load(path, { precision = "int8" }) end, "precision must be one of")
    expect.error(function() glnn.load(path, { progress = true }) end, "progress must be a function")
  end)
end)
