-- ES shaders, which on desktop OpenGL without ARB_ES3_1_compatibility go through the second dialect.
local core = require "glnn.core"
local support = require "spec.core.support"

describe("an ES 3.1 shader", function()
  local context
  before_each(function() context = core.context() end)
  after_each(function() context:close() end)

  local function results(source, count)
    local target = context:buffer(4 * count)
    context:dispatch({ program = context:program(source), groups = { 1 }, bind = { Target = target } }):run()
    return support.unpack(target:read())
  end

  it("has mix for every type", function()
    local body = [[
      bvec4 odd = equal((ivec4(0, 1, 2, 3) + i) & 1, ivec4(1));
      target[0] = mix(ivec4(1), ivec4(16777217), odd).w;
      target[1] = int(mix(uvec3(3u), uvec3(4u), odd.xyz).z);
      target[2] = int(mix(bvec2(false), bvec2(true), odd.xy).y);
      target[3] = mix(5, 6, odd.y);
      target[4] = int(mix(vec2(10.0), vec2(20.0), 0.5).x + mix(0.0, 8.0, 0.25) + mix(vec4(0.0), vec4(100.0), odd).y);]]
    assert.same({ 16777217, 3, 1, 6, 117 }, results(support.shader(support.TARGET, body), 5))
  end)

  it("may open with comments, conditions and precision statements", function()
    local source = [[
      #version 310 es // a comment
      /* another */
      #define SEVEN 7
      #if SEVEN > 1
      precision mediump float;
      #else
      nonsense
      #endif
      precision highp image2D;
      layout(local_size_x = 1) in;
    ]] .. support.TARGET .. "void main() { target[0] = mix(SEVEN, 0, false); target[1] = __LINE__; }"
    assert.same({ 7, 12 }, results(source, 2))
  end)

  it("may ask for an extension of ES that is part of OpenGL 4.3", function()
    local info = context:info()
    local translated = info.api == "desktop" and not info.extensions.GL_ARB_ES3_1_compatibility
    if not (next(info.extensions) and translated or info.extensions.GL_EXT_gpu_shader5) then
      return pending "the context lacks GL_EXT_gpu_shader5"
    end
    local source = support.shader(support.TARGET, "target[0] = int(fma(2.0, 3.0, float(i + 1)));")
    assert.same({ 7 }, results((source:gsub("\n", "\n#extension GL_EXT_gpu_shader5 : require\n", 1)), 1))
  end)

  it("has its errors quoted from its own lines", function()
    local source = support.shader(support.TARGET, "target[0] = mix(1, 2, true);\ntarget[1] = unknown;")
    support.refuses("at line 8: target[1] = unknown;", context.program, context, source)
  end)
end)
