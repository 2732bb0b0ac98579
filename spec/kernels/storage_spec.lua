-- How activations are stored changes a model's speed and memory, and never its result.
local expect = require "spec.support.expect"
local glnn = require "glnn"
local reference = require "spec.support.reference"

local random = reference.generator(13)

local function tensor(shape) return reference.tensor(glnn, reference.random(shape, random)) end

local function snapped(x, scale, zero_point, dtype)
  local quantization = { scale = scale, zero_point = zero_point }
  return glnn.dequantize(glnn.quantize(x, quantization, dtype), quantization)
end

describe("activations", function()
  setup(function() glnn.set_default_context(glnn.context { debug = true }) end)
  teardown(function() glnn.default_context():close() end)

  it("of a quantized model take a byte each, and give the same results to every kind of reader", function()
    local x, wide, depthwise = tensor { 1, 5, 40, 40 }, tensor { 30, 5, 1, 1 }, tensor { 30, 1, 3, 3 }
    local function body(image)
      local first = snapped(image:conv2d(wide), 0.0071, 131, "uint8")
      local second = snapped(first:conv2d(depthwise, nil, { groups = 30, padding = 1 }), 0.0123, -7, "int8")
      return (first + second):amax(3), second:narrow(2, 2, 3) * 2, second:argmax(2)
    end
    local model, plain =
      glnn.compile(body, { x }), glnn.compile(body, { x }, { kernels = { byte_activations = false } })
    local expected = { plain(x) }
    for index, result in ipairs { model(x) } do
      expect.near(expected[index], result, 0)
    end
    assert.is_true(model:stats().activation_bytes < 0.7 * plain:stats().activation_bytes)
    expect.near(expected[1], (glnn.compile(body, { x }, { tune = 0.2 })(x)), 0.02)
  end)

  it("are rounded alike when a ReLU or a clamp is folded into the rounding", function()
    local numbers = { -1000, -3.1, -0.75, -0.2, 0, 0.2, 0.3, 1.2, 1.3, 5.9, 6.4, 31, 1000 }
    -- Limits on a step, between steps, on a tie, past the grid's ends, and the wrong way round.
    local cases = { { 0, 6 }, { -0.6, 1.4 }, { -0.75, 1.25 }, { -500, 500 }, { 200, 300 }, { 2, 1 }, { 0 } }
    for _, limits in ipairs(cases) do
      local low, high = limits[1], limits[2]
      local function body(x)
        local first = snapped(high and x:clamp(low, high) or x:relu(), 0.5, 3, "uint8")
        local padded = snapped(first:pad { 1, 0 }:clamp(0.5, 500), 0.5, 3, "uint8")
        return first * 1, padded * 1
      end
      local expected, expected_padded = {}, { 0.5 }
      for index, number in ipairs(numbers) do
        local steps = math.min(math.max(number, low), high or math.huge) / 0.5
        local nearest = math.floor(steps + 0.5)
        if nearest - steps == 0.5 and nearest % 2 == 1 then nearest = nearest - 1 end
        expected[index] = 0.5 * math.min(math.max(nearest, -3), 252)
        expected_padded[index + 1] = math.max(expected[index], 0.5)
      end
      local first, padded = glnn.compile(body, { { #numbers } })(glnn.tensor(numbers))
      expect.near(expected, first, 0)
      expect.near(expected_padded, padded, 0)
    end
  end)

  it("are exact on a few steps that are far from zero", function()
    local scale, steps = 0.0071, {}
    for index = 1, 200 do
      steps[index] = 60000 + index
    end
    local x = (glnn.tensor(steps):float() * scale):reshape { 1, 8, 5, 5 }
    local function body(t) return snapped(t:clamp(60000 * scale, 60200 * scale), scale, 0, "uint16"):max_pool2d(2) end
    expect.near(x:max_pool2d(2), glnn.compile(body, { x })(x), 1e-6)
  end)

  it("in bytes reach a user's own kernel as floats", function()
    local source = [[
      #version 310 es
      layout(local_size_x = 8) in;
      layout(std430, binding = 0) readonly buffer X { float x[]; };
      layout(std430, binding = 1) writeonly buffer Y { float y[]; };
      void main() { y[gl_LocalInvocationID.x] = -x[gl_LocalInvocationID.x]; }
    ]]
    local negate = glnn.kernel { source = source, inputs = { "X" }, output = "Y", shape = function(x) return x end }
    local model = glnn.compile(function(x) return negate(snapped(x, 0.5, 3, "uint8")) end, { { 8 } })
    expect.near({ 1.5, 1, 0, 0, -0.5, -1, -100, -126 }, model(glnn.tensor { -9, -1, 0, 0.2, 0.4, 1, 100, 200 }), 0)
  end)

  it("of a shortcut are not copied to be padded with channels", function()
    for _, case in ipairs { { 8, 12, 0 }, { 5, 14, 0.5 }, { 1, 3, -2 } } do
      local own, channels, filler = case[1], case[2], case[3]
      local x, weights = reference.random({ 2, 3, 5, own }, random), reference.random({ own, channels }, random)
      local border = reference.build({ 2, 3, 5, channels - own }, function() return filler end)
      local function add(a, b) return a + b end
      local expected = reference.map(add, reference.matmul(x, weights), reference.concat(x, border, 4))
      local function block(t)
        return t:matmul(reference.tensor(glnn, weights)) + t:pad({ 0, channels - own }, { value = filler })
      end
      -- An activation can be read past its end, and an input cannot.
      for _, body in ipairs { function(t) return block(t:abs() * t:sign()) end, block } do
        for _, storage in ipairs { "buffer", "texture" } do
          local model = glnn.compile(body, { x.shape }, { storage = storage })
          expect.near(expected, model(reference.tensor(glnn, x)))
          assert.is_nil(tostring(model:profile(reference.tensor(glnn, x))):find "concat")
        end
      end
    end
  end)

  it("give the same results from buffers, buffers read as images, and textures", function()
    local x, weights = tensor { 1, 6, 7, 5 }, tensor { 7, 6, 3, 3 }
    local function body(image) return image:conv2d(weights):relu():sum(3) end
    local expected = body(x)
    for _, options in ipairs {
      { storage = "texture" },
      { storage = "buffer", kernels = { texel_buffers = false } },
      { storage = "buffer", kernels = { texel_buffers = true } },
    } do
      expect.near(expected, glnn.compile(body, { x }, options)(x))
    end
  end)
end)
