-- A context whose buffers are said to hold 32 KiB takes small pictures in bands, as a real one takes 4K frames.
local description = require "glnn.device.description"
local expect = require "spec.support.expect"
local glnn = require "glnn"
local list = require "glnn.base.list"

describe("what is too large for one buffer", function()
  local whole, small

  setup(function()
    whole = glnn.default_context()
    small = glnn.context()
    local device = description.of(small)
    device.limits = list.copy(device.limits)
    device.limits.storage_bytes = 32768
  end)

  teardown(function() small:close() end)

  local function weights(shape, seed) return glnn.randn(shape, { seed = seed }) * 0.2 end

  local function agrees(body, shape)
    local options = { context = small, storage = "buffer" }
    local banded = glnn.compile(body, { shape }, options)(glnn.randn(shape, { seed = 1, context = small }))
    expect.near(glnn.compile(body, { shape })(glnn.randn(shape, { seed = 1 })):totable(), banded:totable(), 1e-4)
    return banded
  end

  it("is computed in bands with halos, through skips, strides, pools and resizes", function()
    agrees(function(x)
      local wide = x:conv2d(weights({ 8, 3, 3, 3 }, 2), nil, { padding = 1 }):relu()
      wide = wide + wide:pad({ 2, 2, 2, 2 }, "reflect"):conv2d(weights({ 8, 8, 3, 3 }, 3), nil, { dilation = 2 })
      local low = wide:max_pool2d(3, { stride = 2, padding = 1 }):interpolate { size = { 67, 21 }, mode = "bilinear" }
      local joined = glnn.concat({ wide, low }, 2):pad { 0, 1, 3, 0 }
      return joined:conv2d(weights({ 2, 16, 3, 3 }, 4), nil, { stride = 2, padding = 1 })
    end, { 1, 3, 67, 21 })
  end)

  it("is reduced band by band, and computed again for what follows", function()
    agrees(function(x)
      local wide = x:conv2d(weights({ 16, 1, 3, 3 }, 2), nil, { padding = 1 })
      return (wide * wide:mean({ 3, 4 }, true):sigmoid()):conv2d(weights({ 1, 16, 1, 1 }, 3))
    end, { 1, 1, 51, 19 })
  end)

  it("can be an input and an output, whose parts eager operators reach", function()
    local y = agrees(
      function(x) return x:conv2d(weights({ 12, 3, 3, 3 }, 2), nil, { padding = 1 }):pixel_shuffle(2) end,
      { 1, 3, 131, 23 }
    )
    local numbers = y:totable()
    assert.same(numbers[1][2][200], y:narrow(3, 200, 1):totable()[1][2][1])
    expect.near(math.max(list.unpack(numbers[1][3][262])) * 2, (y * 2):amax(4):totable()[1][3][262], 1e-6)
  end)

  it("is read from a texture and drawn into one", function()
    local function drawn(context, height)
      local source = context:texture { width = 23, height = 131, format = "rgba8" }
      local target = context:texture { width = 46, height = height, format = "rgba8" }
      source:write(glnn.randint(0, 256, { 131, 23, 4 }, { seed = 1, dtype = "uint8" }):tobytes())
      glnn.compile(function()
        local x = glnn.image.to_tensor(source, { layout = "nchw" })
        local y = x:conv2d(weights({ 12, 3, 3, 3 }, 2), nil, { padding = 1 }):pixel_shuffle(2)
        glnn.image.to_texture(y + 0.5, target, { layout = "nchw", flip = true })
      end, {}, { context = context, storage = "buffer" })()
      return glnn.frombytes(target:read(), { height, 46, 4 }, "uint8")
    end
    for _, height in ipairs { 262, 100 } do
      assert.is_true((drawn(small, height) - drawn(whole, height)):abs():amax():item() <= 1)
    end
  end)

  it("is refused at load, with its layer and a remedy, where no band will do", function()
    local function sorted(x) return x:tile({ 100 }):argsort():named "order" end
    expect.error(
      function() glnn.compile(sorted, { { 1000 } }, { context = small }) end,
      "unsupported size",
      "in layer 'order'",
      "a smaller input"
    )
  end)
end)
