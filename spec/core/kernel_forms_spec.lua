-- Two forms of declaration that glnn's own kernels use.
local core = require "glnn.core"
local expect = require "spec.support.expect"
local support = require "spec.core.support"

local function packed_shader(names)
  return support.shader(
    support.TARGET .. "// packed_uniforms: " .. names .. "\nuniform ivec4 packed_uniforms[2];",
    "target[i] = packed_uniforms[i / 4][i % 4];"
  )
end

describe("packed uniforms", function()
  local context
  before_each(function() context = core.context() end)
  after_each(function() context:close() end)

  it("are reflected and set by name, for each dispatch of a program", function()
    local program, target = context:program(packed_shader "int rows float scale ivec3 size"), context:buffer(20)
    local reflected = program:reflect().uniforms
    assert.same({ type = "ivec3", count = 1 }, reflected.size)
    assert.is_nil(reflected.packed_uniforms)
    local function run(uniforms)
      context:dispatch({ program = program, groups = { 5 }, bind = { Target = target }, uniforms = uniforms }):run()
      return support.unpack(target:read())
    end
    assert.same({ 7, 0x3f800000, 1, 2, 3 }, run { rows = 7, scale = 1, size = { 1, 2, 3 } })
    assert.same({ 7, 0, 1, 2, -4 }, run { rows = 7, size = { 1, 2, -4 } })
  end)

  it("are refused if their list is malformed, or longer than the array", function()
    expect.error(function() context:program(packed_shader "int rows scale") end, "a type before each name")
    expect.error(function() context:program(packed_shader "ivec4 a ivec4 b int c") end, "longer than the array")
  end)
end)

describe("a buffer image", function()
  it("reads a view of a buffer that another dispatch has written", function()
    local context = core.context()
    finally(function() context:close() end)
    if not context:info().extensions.GL_EXT_texture_buffer then return pending "the driver has no buffer textures" end
    local source = support
      .shader(
        "#extension GL_EXT_texture_buffer : require\n"
          .. support.TARGET
          .. "layout(rgba32i, binding = 0) readonly uniform highp iimageBuffer texels;",
        "target[i] = imageLoad(texels, i).y;"
      )
      :gsub("(layout%(local_size[^\n]*\n)(#extension[^\n]*\n)", "%2%1")
    local program, target, middle = context:program(source), context:buffer(8), context:buffer(288)
    assert.equal("buffer_image", program:reflect().resources.texels.kind)
    local numbers = {}
    for index = 1, 72 do
      numbers[index] = index
    end
    local bind = { Target = target, texels = middle:view(256, 32) }
    local reading = context:dispatch { program = program, groups = { 2 }, bind = bind }
    context:list({ support.add(context, middle, context:buffer(support.pack(numbers)), 100), reading }):run()
    assert.same({ 166, 170 }, support.unpack(target:read()))
    local texture = context:texture { width = 2, height = 1, format = "rgba32i" }
    expect.error(function() reading:bind("texels", texture) end, "needs a buffer")
  end)
end)
