local core = require "glnn.core"
local support = require "spec.core.support"
local refuses, shader = support.refuses, support.shader

-- Each format with a texel's bytes, its GLSL prefix, and a value to store with the bytes that it must become.
local formats = {
  { "rgba32f", 16, "", "1.0, -2.0, 0.5, 0.0", "\0\0\128\63\0\0\0\192\0\0\0\63\0\0\0\0" },
  { "rgba16f", 8, "", "1.0, -2.0, 0.5, 0.0", "\0\60\0\192\0\56\0\0" },
  { "r32f", 4, "", "-2.0", "\0\0\0\192" },
  { "rgba8", 4, "", "1.0, 0.0, 0.2, 0.4", "\255\0\51\102" },
  { "rgba8_snorm", 4, "", "1.0, -1.0, 0.0, 1.0", "\127\129\0\127" },
  { "rgba32i", 16, "i", "1, -2, 3, -4", support.pack { 1, -2, 3, -4 } },
  { "rgba16i", 8, "i", "-1, -2, 3, 260", "\255\255\254\255\3\0\4\1" },
  { "rgba8i", 4, "i", "-1, 2, -3, 4", "\255\2\253\4" },
  { "r32i", 4, "i", "-7", support.pack { -7 } },
  { "rgba32ui", 16, "u", "1, 2, 3, 4000000000u", support.pack { 1, 2, 3, 4000000000 } },
  { "rgba16ui", 8, "u", "65535, 2, 3, 260", "\255\255\2\0\3\0\4\1" },
  { "rgba8ui", 4, "u", "255, 2, 3, 200", "\255\2\3\200" },
  { "r32ui", 4, "u", "4000000000u", support.pack { 4000000000 } },
}

describe("a texture", function()
  local context
  setup(function() context = core.context() end)
  teardown(function() context:close() end)

  local function run(source, bind, groups)
    context:dispatch({ program = context:program(source), groups = groups or { 1 }, bind = bind }):run()
  end

  for _, row in ipairs(formats) do
    local format, texel, prefix, value, stored = row[1], row[2], row[3], row[4], row[5]

    it("in " .. format .. " starts as zeros, and gives back what it or a shader is given", function()
      for _, depth in ipairs { false, 2 } do
        local texture = context:texture { width = 7, height = 5, depth = depth or nil, format = format }
        local size, rank = 35 * (depth or 1) * texel, depth and 3 or 2
        assert.equal(size, texture:info().bytes)
        assert.equal(("\0"):rep(size), texture:read())
        local noise = support.noise(size)
        texture:write(noise)
        local image = ("layout(%s, binding = 0) writeonly uniform highp %simage%dD last;"):format(format, prefix, rank)
        local store = ("imageStore(last, ivec%d(ivec3(6, 4, 1)), %svec4(%s));"):format(rank, prefix, value)
        run(shader(image, store), { last = texture })
        assert.equal(noise:sub(1, -texel - 1) .. stored, texture:read())
      end
    end)
  end

  it("reads back more than a million texels", function()
    local bytes = support.noise(4 * 103):rep(10 * 1030)
    local texture = context:texture { width = 1030, height = 1030, format = "r32ui" }
    texture:write(bytes)
    assert.is_true(texture:read() == bytes)
  end)

  it("packs channels by four", function()
    local texture = context:texture { width = 3, height = 2, channels = 9 }
    assert.same(
      { width = 3, height = 2, depth = 3, format = "rgba32f", filter = "nearest", bytes = 288 },
      texture:info()
    )
    assert.equal("glnn.Texture (3x2x3 rgba32f)", tostring(texture))
  end)

  it("is sampled nearest or linear, and clamped, with each sampler on its own unit", function()
    local bind = { Target = context:buffer(16) }
    for _, filter in ipairs { "nearest", "linear" } do
      bind[filter] = context:texture { width = 2, height = 1, format = "rgba8", filter = filter }
      bind[filter]:write "\0\0\0\0\200\0\0\0"
    end
    local body = [[
      vec2 at = vec2(i < 2 ? 0.375 : 1.25, 0.5);
      target[i] = int(round((i % 2 == 0 ? texture(nearest, at) : texture(linear, at)).x * 25.5));
    ]]
    run(shader(support.TARGET .. "uniform highp sampler2D nearest, linear;", body), bind, { 4 })
    assert.same({ 0, 5, 20, 20 }, support.unpack(bind.Target:read()))
  end)

  it("is read and written as one image", function()
    local counts = context:texture { width = 1, height = 1, format = "r32i" }
    counts:write(support.pack { 20 })
    local image = "layout(r32i, binding = 2) uniform highp iimage2D counts;"
    run(shader(image, "imageStore(counts, ivec2(0), imageLoad(counts, ivec2(0)) + 1);"), { counts = counts })
    assert.same({ 21 }, support.unpack(counts:read()))
  end)

  it("refuses what cannot be made", function()
    local function make(options)
      options.width, options.height = options.width or 2, 2
      return context:texture(options)
    end
    refuses("needs a width and a height", context.texture, context, { width = 2 })
    refuses("width must be a whole number from 1", make, { width = 0 })
    refuses("passes the device's limit", make, { width = context:info().limits.texture_size + 1 })
    refuses("passes the device's limit", make, { channels = 2 ^ 30 })
    refuses("format must be one of rgba32f,", make, { format = "rgb8" })
    refuses("depth or channels", make, { depth = 1, channels = 4 })
    refuses("packed by four", make, { channels = 4, format = "r32f" })
    refuses("cannot have a linear filter", make, { format = "r32i", filter = "linear" })
    refuses("takes 64 bytes, got 3", function() make({}):write "abc" end)
    local least = core.context { limits = "minimum" }
    refuses("unsupported linear filter", least.texture, least, { width = 1, height = 1, filter = "linear" })
  end)

  it("binds only where it fits the shader's declaration", function()
    local function make(format, depth)
      local options = { width = 1, height = 1, depth = depth, format = format }
      return context:texture(options)
    end
    local good = make "rgba8"
    refuses("image 'target' needs a texture in rgba8, got r32f", support.invert, context, make "r32f", good)
    refuses("sampler 'source' needs a 2-D texture", support.invert, context, good, make("rgba8", 1))
    refuses("needs a float or normalised format, got r32i", support.invert, context, good, make "r32i")
    refuses("needs a texture, got a buffer", support.invert, context, good, context:buffer(4))
    refuses("needs a buffer, got a texture", support.add, context, context:buffer(4), good, 1)
  end)

  it("takes a run of texels that crosses rows", function()
    local texture = context:texture { width = 3, height = 4, format = "rgba8" }
    local run_bytes = "aaaabbbbccccddddeeeeffffgggghhhh"
    texture:write(run_bytes, 8)
    assert.equal(("\0"):rep(8) .. run_bytes .. ("\0"):rep(8), texture:read())
    refuses("are not whole texels of 4 bytes", texture.write, texture, "aaaa", 2)
    refuses("pass the end of a texture of 48", texture.write, texture, run_bytes, 20)
  end)
end)
