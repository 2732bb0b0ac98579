local expect = require "spec.support.expect"
local glnn = require "glnn"
local list = require "glnn.base.list"
local profiles = require "glnn.kernels.profiles"
local reference = require "spec.support.reference"
local unlimited = require "spec.support.unlimited"

local random = reference.generator(5)

local function source_of(model) return tostring(model:glsl()) end

local function runs(model, kernel)
  return list.any(model:glsl(), function(shader) return shader.kernel == kernel end)
end

-- An input, a function of it, and what that must give.
local function convolution(image, weights, window)
  local x, w = reference.random(image, random), reference.random(weights, random)
  local options = { stride = window.stride, dilation = window.dilation }
  options.padding = { before = window.before, after = window.after }
  local function body(t) return t["conv" .. #window.stride .. "d"](t, reference.tensor(glnn, w), nil, options) end
  window.groups = 1
  return x, body, reference.convolve(x, w, window)
end

describe("a staged convolution", function()
  setup(function() glnn.set_default_context(glnn.context { debug = true, limits = "minimum" }) end)
  teardown(function() glnn.default_context():close() end)

  it("matches its definition under every profile", function()
    local window = { stride = { 2, 1 }, dilation = { 1, 2 }, before = { 1, 0 }, after = { 0, 3 } }
    local x, body, expected = convolution({ 2, 12, 13, 9 }, { 37, 12, 3, 3 }, window)
    for _, profile in ipairs(list.keys(profiles.named)) do
      local model = glnn.compile(body, { x.shape }, { kernels = { profile = profile, busy_invocations = 1 } })
      expect.near(expected, model(reference.tensor(glnn, x)), 5e-5, profile)
      assert.equal(profiles.named[profile].staged, runs(model, "convolution_staged"))
    end
  end)

  it("takes a line or a volume, of open sizes", function()
    local options = { kernels = { staged = true, tile = { 2, 1 }, busy_invocations = 1 } }
    for _, rank in ipairs { 1, 3 } do
      local ones = list.filled(rank, 1)
      local window = { stride = ones, dilation = ones, before = ones, after = list.filled(rank, 0) }
      local image = list.join({ 1, 4 }, rank == 1 and { 41 } or { 3, 4, 6 })
      local x, body, expected = convolution(image, list.join({ 19, 4 }, list.filled(rank, 3)), window)
      local model = glnn.compile(body, { list.with(image, #image, -1) }, options)
      expect.near(expected, model(reference.tensor(glnn, x)), 5e-5)
      assert.is_true(runs(model, "convolution_staged"))
    end
  end)
end)

describe("half arithmetic", function()
  local WAYS = {
    staged = { half_arithmetic = true, staged = true, tile = { 2, 1 }, busy_invocations = 1 },
    direct = { profile = "mali", busy_invocations = 1 },
    ["in teams"] = { profile = "mali", busy_invocations = 2 ^ 20 },
  }

  for name, kernels in pairs(WAYS) do
    it("is near the sums in floats: " .. name, function()
      local a, b = reference.random({ 19, 75 }, random), reference.random({ 75, 21 }, random)
      local function multiply(x) return x:matmul(glnn.eye(75)):matmul(reference.tensor(glnn, b)) end
      local window = { stride = { 1, 1 }, dilation = { 1, 1 }, before = { 1, 1 }, after = { 1, 1 } }
      local x, convolve, convolved = convolution({ 1, 20, 5, 7 }, { 17, 20, 3, 3 }, window)
      local function convolve_halves(t) return convolve(t:conv2d(glnn.eye(20):reshape { 20, 20, 1, 1 })) end
      for _, case in ipairs { { a, multiply, reference.matmul(a, b) }, { x, convolve_halves, convolved } } do
        local model = glnn.compile(case[2], { case[1].shape }, { precision = "fp16", kernels = kernels })
        expect.near(case[3], model(reference.tensor(glnn, case[1])), 2e-2)
        assert.matches("mediump", source_of(model))
      end
    end)

    it("makes a tile again in floats where a half overflows: " .. name, function()
      -- Each pair of terms is 90,000 - 89,700, or the opposite, which an activation would hide if it were infinite.
      local signs = 2 * glnn.arange(0, 16):lt(8):float() - 1
      local weights = glnn.tensor({ 300, -299 }):expand({ 36, 2 }):reshape { 72, 1 } * signs
      local function multiply(x) return (x:matmul(glnn.eye(72)):matmul(weights) / 10800):clamp(-2, 2) end
      local function convolve(x)
        local image = x:matmul(glnn.eye(72)):t():unsqueeze(1)
        return (image:conv1d(weights:t():unsqueeze(3), nil, { padding = 1 }) / 10800)
          :clamp(-2, 2)[1]
          :t()
          :narrow(1, 2, 9)
      end
      local x = glnn.full({ 9, 72 }, 300)
      for _, body in ipairs { multiply, convolve } do
        local model = glnn.compile(body, { x }, { precision = "fp16", kernels = kernels })
        expect.near(signs:expand { 9, 16 }, model(x), 1e-3)
        assert.matches("mediump", source_of(model))
      end
    end)
  end

  it(
    "takes a source in floats that no half can hold",
    unlimited(function()
      local x = glnn.full({ 9, 8 }, 1e6)
      local function body(t) return t:matmul(glnn.full({ 8, 16 }, 2 ^ -10)) end
      local model = glnn.compile(body, { x }, { precision = "fp16", kernels = WAYS.staged })
      expect.near(glnn.full({ 9, 16 }, 7812.5), model(x), 1e-6)
      assert.matches("mediump", source_of(model))
    end)
  )

  it("is only for layers in half precision", function()
    local x, weights = glnn.randn({ 64, 512 }):half(), glnn.randn({ 512, 512 }):half()
    local function body(t) return t:matmul(weights):named "layer" end
    for _, options in ipairs { {}, { precision = "fp16", keep_fp32 = { "layer" } } } do
      options.kernels = WAYS.staged
      assert.not_matches("mediump", source_of(glnn.compile(body, { x }, options)))
    end
  end)
end)
