local Trial = require "glnn.compile.trial"
local core = require "glnn.core"
local expect = require "spec.support.expect"
local glnn = require "glnn"
local search = require "glnn.compile.search"
local reference = require "spec.support.reference"

local random = reference.generator(3)

local function add(a, b) return a + b end
local function divide(a, b) return a / b end
local function subtract(a, b) return a - b end

-- A case is an input, a function of it, and what that must give.
local function product_case()
  local a, b = reference.random({ 2, 35, 23 }, random), reference.random({ 2, 23, 37 }, random)
  return { a, function(x) return x:matmul(reference.tensor(glnn, b)) end, reference.matmul(a, b) }
end

local function convolution_case(image, weights, groups, stride)
  local x, w = reference.random(image, random), reference.random(weights, random)
  local plain = { stride = { stride, 1 }, dilation = { 1, 1 }, before = { 1, 0 }, after = { 0, 2 }, groups = groups }
  local options = { stride = plain.stride, padding = { before = plain.before, after = plain.after }, groups = groups }
  local function compute(t) return t:conv2d(reference.tensor(glnn, w), nil, options) end
  return { x, compute, reference.convolve(x, w, plain) }
end

local function deep_product_case()
  local a, b = reference.random({ 2, 5, 533 }, random), reference.random({ 2, 533, 11 }, random)
  return { a, function(x) return x:matmul(reference.tensor(glnn, b)) end, reference.matmul(a, b) }
end

local function mean(x)
  return reference.map(function(sum) return sum / x.shape[2] end, reference.reduce(x, 2, add))
end

local function over_deviation(x)
  local variance = mean(reference.map(function(a) return a * a end, x))
  return reference.map(function(a, b) return a / math.sqrt(b + 0.01) end, x, variance)
end

local rows = reference.random({ 3, 1301 }, random)
local powers = reference.map(function(a) return math.exp(a) end, rows)

local CASES = {
  product = product_case(),
  convolution = convolution_case({ 2, 5, 19, 21 }, { 6, 5, 3, 3 }, 1, 1),
  depthwise = convolution_case({ 2, 6, 21, 4 }, { 6, 1, 3, 3 }, 6, 2),
  short_depthwise = convolution_case({ 1, 5, 4, 3 }, { 5, 1, 3, 3 }, 5, 1),
  deep_product = deep_product_case(),
  deep_convolution = convolution_case({ 1, 80, 4, 3 }, { 24, 40, 3, 3 }, 2, 1),
  sum = { rows, function(x) return x:sum(2, true) end, reference.reduce(rows, 2, add) },
  softmax = {
    rows,
    function(x) return x:softmax(2) * 1000 end,
    reference.map(function(a, b) return 1000 * divide(a, b) end, powers, reference.reduce(powers, 2, add)),
  },
  layer_norm = {
    rows,
    function(x) return x:layer_norm(1301, nil, nil, 0.01) end,
    over_deviation(reference.map(subtract, rows, mean(rows))),
  },
  rms_norm = { rows, function(x) return x:rms_norm(1301, nil, 0.01) end, over_deviation(rows) },
}

-- Checks a case, and gives the names of the kernels that ran.
local function check(name, options)
  local input, compute, expected = reference.tensor(glnn, CASES[name][1]), CASES[name][2], CASES[name][3]
  local model = glnn.compile(compute, { input.shape }, options)
  expect.near(expected, model(input), 5e-5, name)
  local kernels = {}
  for index, row in ipairs(model:profile(input)) do
    kernels[index] = row.kernel
  end
  return table.concat(kernels, " ")
end

describe("kernel variants", function()
  setup(function() glnn.set_default_context(glnn.context { debug = true }) end)
  teardown(function() glnn.default_context():close() end)

  for _, tile in ipairs { { 1, 1 }, { 2, 3 }, { 16, 2 } } do
    it(("are right with tiles of %d x %d"):format(tile[1], tile[2]), function()
      check("product", { kernels = { tile = tile } })
      check("convolution", { kernels = { tile = tile } })
    end)
  end

  it("are right through shared memory", function()
    for _, tile in ipairs { { 4, 2 }, { 1, 1 } } do
      assert.matches("matmul_staged", check("product", { kernels = { staged = true, tile = tile } }))
    end
  end)

  it("finish a sum that teams share in the same dispatch", function()
    for _, tile in ipairs { { 4, 2 }, { 2, 3 }, { 1, 1 } } do
      for _, name in ipairs { "deep_product", "deep_convolution" } do
        assert.not_matches("reduce", check(name, { kernels = { profile = "amd", tile = tile } }))
      end
    end
  end)

  it("add up the parts of a sum that is too long for one team", function()
    local x, weights = glnn.randint(-3, 4, { 3, 40002 }):float(), glnn.randint(-3, 4, { 40002, 5 }):float()
    local model = glnn.compile(function(t) return t:matmul(weights) end, { x }, { kernels = { profile = "amd" } })
    expect.near((x:unsqueeze(3) * weights):sum(2), model(x), 0)
    assert.matches("reduce", tostring(model:profile(x)))
  end)

  it("are right by Winograd's method", function()
    for _, profile in ipairs { "llvmpipe", "intel" } do
      local options = { kernels = { profile = profile, winograd_channels = 1 } }
      assert.matches("winograd_output", check("convolution", options))
    end
  end)

  it("are right by Winograd's method on an image that takes several bands", function()
    local x, weights = glnn.randn { 1, 40, 70, 61 }, glnn.randn { 33, 40, 3, 3 } / 20
    local function convolve(t) return t:conv2d(weights, nil, { padding = 1 }) end
    local model = glnn.compile(convolve, { x }, { kernels = { profile = "llvmpipe" } })
    assert.is_true(model:stats().dispatches >= 6)
    assert.is_true(model(x):allclose(convolve(x), { atol = 1e-4 }))
  end)

  it("are right with weights that are stored in blocks", function()
    local x, weights = glnn.randn { 1, 123, 3, 4 }, glnn.randn { 67, 123, 3, 3 } / 30
    local matrix = glnn.randn { 67, 1001 } / 8
    local function body(t) return t:conv2d(weights, nil, { padding = 1 }):movedim(2, -1):matmul(matrix) end
    for _, staged in ipairs { false, true } do
      local model = glnn.compile(body, { x }, { kernels = { profile = "llvmpipe", tile = { 2, 3 }, staged = staged } })
      assert.is_true(model(x):allclose(body(x), { atol = 1e-4 }))
    end
  end)

  it("are right with any depthwise tile", function()
    for _, window_tile in ipairs { 1, 4, 8 } do
      check("depthwise", { kernels = { window_tile = window_tile } })
      check("short_depthwise", { kernels = { window_tile = window_tile } })
    end
  end)

  for _, team_size in ipairs { 1, 8, 128 } do
    it(("are right with teams of %d"):format(team_size), function()
      check("sum", { kernels = { team_size = team_size } })
      for _, name in ipairs { "softmax", "layer_norm", "rms_norm" } do
        assert.equal("normalise", check(name, { kernels = { team_size = team_size } }))
      end
    end)
  end

  for _, profile in ipairs { "nvidia", "amd", "intel", "apple", "mali", "adreno", "powervr", "videocore", "other" } do
    it("are right with the defaults for " .. profile, function()
      for _, name in ipairs { "product", "convolution", "depthwise", "softmax" } do
        check(name, { kernels = { profile = profile } })
      end
    end)
  end

  it("take their group sizes from a caller's chooser", function()
    local asked = {}
    local function choose(kernel, invocations, default, limit)
      asked[kernel] = invocations > 0 and default <= limit
      return 24
    end
    check("depthwise", { kernels = { group_size = choose } })
    assert.same({ map = true, depthwise = true }, asked)
    expect.error(function()
      check("sum", { kernels = { group_size = function() return 1e6 end } })
    end, "group size")
  end)

  it("refuse an unknown parameter or value", function()
    expect.error(function() check("sum", { kernels = { tiles = { 4, 4 } } }) end, "unknown option 'tiles'")
    expect.error(function() check("sum", { kernels = { tile = { 3, 4 } } }) end, "tile's rows")
    expect.error(function() check("sum", { tune = "yes" }) end, "tune")
  end)

  it("are right after tuning, which reports its progress and is remembered", function()
    local reports = 0
    check("depthwise", { tune = 1, progress = function() reports = reports + 1 end })
    local stats = glnn.default_context():stats()
    local model = glnn.compile(CASES.depthwise[2], { CASES.depthwise[1].shape }, { tune = 1 })
    assert.is_true(reports > model:stats().dispatches)
    assert.equal(stats.dispatches, glnn.default_context():stats().dispatches)
  end)

  it("are searched on from where the time ran out, once there is more", function()
    local context, tried = glnn.default_context(), {}
    local defaults = { { source = tostring(tried) .. glnn.clock(), uniforms = {} } }
    stub(Trial, "new", function(_, steps)
      local function seconds() return steps[1].uniforms.size == 2 and 1 or 2 end
      return { seconds = seconds, close = function() end }
    end)
    stub(Trial, "suits_plan", true)
    local now = 0
    stub(core, "clock", function() return now end)
    finally(function()
      Trial.new:revert()
      Trial.suits_plan:revert()
      core.clock:revert()
    end)
    -- Each value takes a second, and 2 is the best.
    local function search_for(seconds)
      local calls = 0
      local function steps_with(changes)
        calls = calls + 1
        if calls > 1 then
          table.insert(tried, changes.size)
          now = now + 1
        end
        return { { source = "", uniforms = changes } }
      end
      local task = { context = context, parameters = { { "size", { 1, 2, 3, 4 } } }, steps_with = steps_with }
      task.margin = 0.9
      task.seconds = seconds
      task.deadline = now + seconds
      return search.best(task, defaults)
    end
    assert.same({ {}, { 1 } }, { search_for(0.5), tried })
    assert.same({ {}, { 1 } }, { search_for(0.5), tried })
    assert.same({ { size = 2 }, { 1, 2, 3 } }, { search_for(2), tried })
    assert.same({ { size = 2 }, { 1, 2, 3, 4 } }, { search_for(30), tried })
    assert.same({ { size = 2 }, { 1, 2, 3, 4 } }, { search_for(60), tried })
  end)
end)
