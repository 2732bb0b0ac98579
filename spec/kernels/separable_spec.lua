local expect = require "spec.support.expect"
local glnn = require "glnn"
local list = require "glnn.base.list"
local profiles = require "glnn.kernels.profiles"
local reference = require "spec.support.reference"

local random = reference.generator(15)

local POINTWISE = { stride = { 1, 1 }, dilation = { 1, 1 }, before = { 0, 0 }, after = { 0, 0 }, groups = 1 }

local function tensor(array) return reference.tensor(glnn, array) end

local function add(a, b) return a + b end

local function largest(numbers) return math.max((table.unpack or unpack)(numbers)) end -- luacheck: ignore 113 143

-- A window and then a 1x1 convolution, as a function of tensors, with an input and what it must give. The activation
-- between them is not zero in a slice's unused lanes.
local function block(case)
  local channels = case.shape[2]
  local x, bias = reference.random(case.shape, random), reference.random({ channels, 1, 1 }, random)
  local pointwise = reference.random({ case.outputs, channels, 1, 1 }, random)
  local last_bias = reference.random({ case.outputs, 1, 1 }, random)
  local depthwise = reference.random({ channels, 1, case.size[1], case.size[2] }, random)
  local window = { stride = case.stride, dilation = case.dilation or { 1, 1 }, groups = channels }
  window.before, window.after = case.before, case.after
  local options = { stride = window.stride, dilation = window.dilation }
  options.padding = { before = case.before, after = case.after }

  local middle = case.pool and reference.pool(x, case.size, window, largest) or reference.convolve(x, depthwise, window)
  if not case.bare then middle = reference.map(function(a, b) return 1 / (math.abs(a + b) + 1) end, middle, bias) end
  local function body(t)
    if case.pool then
      t = t:max_pool2d(case.size, options)
    else
      options.groups = channels
      t = t:conv2d(tensor(depthwise), nil, options)
    end
    if not case.bare then t = 1 / ((t + tensor(bias)):abs() + 1) end
    return t:conv2d(tensor(pointwise)) + tensor(last_bias)
  end
  return body, tensor(x), reference.map(add, reference.convolve(middle, pointwise, POINTWISE), last_bias)
end

local function count_joined(model)
  local count = 0
  for _, shader in ipairs(model:glsl()) do
    if shader.kernel == "separable" then count = count + 1 end
  end
  return count
end

local function check(case, options, tolerance)
  local body, x, expected = block(case)
  local model = glnn.compile(body, { x }, options)
  expect.near(expected, model(x), tolerance or 2e-5)
  return count_joined(model), model
end

local PLAIN = { shape = { 2, 7, 5, 11 }, outputs = 13, size = { 3, 3 }, stride = { 1, 1 } }
PLAIN.before, PLAIN.after = { 1, 1 }, { 1, 1 }

local function case_with(changes) return setmetatable(changes, { __index = PLAIN }) end

local CASES = {
  ["a padded depthwise convolution"] = PLAIN,
  ["one with strides and uneven padding"] = case_with { stride = { 2, 2 }, before = { 0, 0 }, outputs = 3 },
  ["a wide and dilated one, on a short line"] = case_with {
    shape = { 1, 3, 7, 4 },
    size = { 2, 5 },
    dilation = { 2, 1 },
    before = { 1, 2 },
    bare = true,
  },
  ["a max pool"] = case_with { pool = true, stride = { 2, 2 }, bare = true },
  ["a max pool and an activation"] = case_with { pool = true, shape = { 1, 8, 4, 9 }, outputs = 16 },
}

describe("a window and the 1x1 convolution after it", function()
  setup(function() glnn.set_default_context(glnn.context { debug = true }) end)
  teardown(function() glnn.default_context():close() end)

  for name, case in pairs(CASES) do
    it("are one dispatch for " .. name, function()
      for _, profile in ipairs { "llvmpipe", "mali" } do
        assert.equal(1, (check(case, { kernels = { profile = profile, separable_slices = 4 } })))
      end
    end)
  end

  local function kernels_of(model)
    return list.map(model:glsl(), function(shader) return shader.kernel end)
  end

  local function check_staged(case, options, tolerance)
    assert.truthy(list.find(kernels_of(select(2, check(case, options, tolerance))), "separable_staged"))
  end

  for name, case in pairs(CASES) do
    it("are staged on a GPU for " .. name, function()
      check_staged(case, { kernels = { profile = "amd" } })
      check_staged(case, { kernels = { profile = "mali" } })
    end)
  end

  it("are staged under every GPU's profile, in halves, and at the most channels", function()
    for _, profile in ipairs(list.keys(profiles.named)) do
      if profile ~= "llvmpipe" then check_staged(PLAIN, { kernels = { profile = profile } }) end
    end
    check_staged(PLAIN, { kernels = { profile = "amd", busy_invocations = 1 } })
    check_staged(PLAIN, { precision = "fp16", kernels = { profile = "amd" } }, 5e-3)
    check_staged(case_with { shape = { 1, 253, 2, 3 }, outputs = 6 }, { kernels = { profile = "amd" } })
    check_staged(case_with { shape = { 1, 70, 3, 3 }, outputs = 27 }, { kernels = { profile = "amd" } })
    check_staged(case_with { shape = { 1, 70, 3, 3 }, outputs = 3 }, { kernels = { profile = "mali" } })
    check_staged(case_with { shape = { 1, 5, 2, 3 }, outputs = 255 }, { kernels = { profile = "amd" } })
  end)

  it("count the same multiply-adds, and work in half precision", function()
    local _, joined = check(PLAIN, { precision = "fp16", kernels = { separable_slices = 4 } }, 5e-3)
    local _, apart = check(PLAIN, { kernels = { separable_slices = 0 } })
    assert.equal(apart:stats().multiply_adds, joined:stats().multiply_adds)
  end)

  it("stay apart for a wider result than the option or the profile allows, and without fusion", function()
    assert.equal(0, (check(PLAIN, { kernels = { separable_slices = 3 } })))
    assert.equal(0, (check(case_with { outputs = 17 }, { kernels = { profile = "videocore", separable_slices = 8 } })))
    assert.equal(0, (check(PLAIN, { fuse = false, kernels = { separable_slices = 4 } })))
  end)

  it("take any batch and any picture, where those are open", function()
    local body, x, expected = block(PLAIN)
    for _, shape in ipairs { { -1, 7, 5, 11 }, { -1, 7, -1, -1 } } do
      local model = glnn.compile(body, { shape }, { kernels = { separable_slices = 4, staged_separable = true } })
      expect.near(expected, model(x), 2e-5)
      expect.near(glnn.cat({ tensor(expected), tensor(expected) }, 1), model(glnn.cat({ x, x }, 1)), 2e-5)
    end
  end)

  it("are joined, and stored, as a whole plan's tuning says", function()
    local body, x, expected = block(PLAIN)
    local search, store = require "glnn.compile.search", require("glnn.core").store
    local best = search.best
    finally(function() search.best = best end)
    -- The plan's search is asked first, so whatever is known after it is its own.
    function search.best(...)
      search.best = best
      local changes = best(...)
      local results = search.results(glnn.default_context())
      results[next(results)] = store.encode { separable_slices = 4, storage = "buffer" }
      return changes
    end
    expect.near(expected, glnn.compile(body, { x }, { tune = 0.5 })(x), 2e-5)
    local model = glnn.compile(body, { x }, { tune = 0 })
    expect.near(expected, model(x), 2e-5)
    assert.equal(1, count_joined(model))
    for _, shader in ipairs(model:glsl()) do
      assert.is_nil(shader.source:find "image2D")
    end
    assert.equal(0, count_joined(glnn.compile(body, { x }, { tune = 0, kernels = { separable_slices = 0 } })))
  end)

  it("are tuned within a memory limit that other storage would pass", function()
    local context = glnn.context { memory_limit = 30000 }
    finally(function() context:close() end)
    local x, layers = glnn.randn({ 1, 4, 6, 6 }, { context = context }), {}
    for index = 1, 6 do
      layers[index] = glnn.randn({ 4, 4, 3, 3 }, { context = context }) / 6
    end
    local function body(t)
      for _, weights in ipairs(layers) do
        t = t:conv2d(weights, nil, { padding = 1 })
      end
      return t
    end
    local options = { context = context, kernels = { profile = "mali" } }
    local expected = glnn.compile(body, { x }, options)(x)
    options.tune = 1.5
    expect.near(expected, glnn.compile(body, { x }, options)(x), 1e-4)
  end)

  it("stay apart where another layer reads the window's result", function()
    local depthwise, pointwise = glnn.randn { 5, 1, 3, 3 }, glnn.randn { 6, 5, 1, 1 }
    local function body(t)
      local middle = t:conv2d(depthwise, nil, { groups = 5 })
      return middle:relu():conv2d(pointwise) + middle:sum(2, true)
    end
    assert.equal(0, count_joined(glnn.compile(body, { { 1, 5, 6, 6 } }, { kernels = { separable_slices = 4 } })))
  end)
end)
