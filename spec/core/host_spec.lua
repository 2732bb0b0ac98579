local core = require "glnn.core"
local driver = require "spec.double.driver"
local host = require "spec.double.host"
local support = require "spec.core.support"
local refuses, collect, inverted = support.refuses, support.collect, support.inverted

local PICTURE = support.noise(64)

local KINDS = support.windows and { { "wgl", "es" }, { "wgl", "gl" } }
  or { { "egl", "es" }, { "egl", "gl" }, { "glx", "es" }, { "glx", "gl" } }

for _, kind in ipairs(KINDS) do
  describe(("inside a host with %s on %s,"):format(kind[2], kind[1]), function()
    local function open() return host.open(kind[1], kind[2]) end
    local opens = open() and core.available { adopt = true }
    host.close()
    if not opens and not core.available { api = kind[2] == "gl" and "desktop" or "es" } then
      return pending "the driver lacks this API"
    end
    if not opens and kind[1] == "glx" then return pending "this takes an X server (make test-glx)" end
    before_each(open)
    after_each(function()
      collect()
      host.close()
    end)

    for how, options in pairs { adopted = { adopt = true }, shared = { share = true }, separate = {} } do
      it("a context that is " .. how .. " works in any state, and leaves it as found", function()
        assert.equal(0, host.scramble())
        local found = host.snapshot()
        local function unchanged() assert.same(found, host.snapshot()) end
        local context = core.context(options)
        support.exercise(context, unchanged)
        refuses("does not compile", context.program, context, "nonsense")
        core.devices()
        collect()
        context:collect()
        unchanged()
        context:close()
        unchanged()
      end)
    end

    for how, options in pairs { adopted = { adopt = true }, shared = { share = true } } do
      it("a context that is " .. how .. " uses the host's objects, and never deletes them", function()
        local context = core.context(options)
        local from, to, numbers =
          host.texture(PICTURE, "mutable"), host.texture(PICTURE), host.buffer "\1\0\0\0\2\0\0\0"
        local source, target = context:wrap_texture { name = from }, context:wrap_texture { name = to, width = 4 }
        assert.same({ width = 4, height = 4, format = "rgba8", filter = "nearest", bytes = 64 }, target:info())
        support.invert(context, target, source):run()
        assert.equal(inverted(PICTURE), host.pixels(to))
        local own = context:texture { width = 4, height = 4, format = "rgba8" }
        support.invert(context, own, target):run()
        assert.equal(PICTURE, host.pixels(own:name()))

        local buffer = context:wrap_buffer { name = numbers }
        buffer:write("\5", 4)
        support.add(context, buffer, buffer, 1):run()
        assert.same({ 2, 6 }, support.unpack(buffer:read()))

        local own_name = own:name()
        source:close()
        context:close()
        assert.is_true(host.exists("texture", from) and host.exists("texture", to) and host.exists("buffer", numbers))
        assert.is_false(host.exists("texture", own_name))
      end)
    end

    it("an sRGB texture is not read as an image", function()
      local context = core.context { adopt = true }
      local function wrap(how) return context:wrap_texture { name = host.texture(PICTURE, how) } end
      local good, srgb = wrap "immutable", wrap "srgb"
      local reader = context:program(
        support.shader(
          "layout(rgba8, binding = 0) readonly uniform highp image2D source;"
            .. "layout(rgba8, binding = 1) writeonly uniform highp image2D target;",
          "imageStore(target, ivec2(0), imageLoad(source, ivec2(0)));"
        )
      )
      local reading = { program = reader, groups = { 1 }, bind = { source = srgb, target = good } }
      refuses("srgb8_alpha8, which can only be sampled", context.dispatch, context, reading)
      refuses("can only be sampled", srgb.read, srgb)
    end)

    for _, how in ipairs { "mutable", "unsized" } do
      it(("a target that is %s is written, whole or in part, in any state"):format(how), function()
        local context = core.context { adopt = true }
        local target = context:wrap_texture { name = host.texture(PICTURE, how) }
        local source = context:wrap_texture { name = host.texture(PICTURE) }
        local invert = support.invert(context, target, source)
        invert:run()
        assert.equal(inverted(PICTURE), host.pixels(target:name()))
        target:write(PICTURE)
        host.scramble()
        local found = host.snapshot()
        local bind = { target = target, source = source }
        context:dispatch({ program = context:program(support.INVERT), groups = { 4, 1 }, bind = bind }):run()
        assert.same(found, host.snapshot())
        assert.equal(inverted(PICTURE:sub(1, 16)) .. PICTURE:sub(17), target:read())
        context:close()
      end)
    end

    it("an image that its filters make incomplete has the nearest ones during a dispatch, then its own", function()
      local MAGNIFYING, MINIFYING, NEAREST, LINEAR, NEAREST_MIPMAP_LINEAR = 0x2800, 0x2801, 0x2600, 0x2601, 0x2702
      local context = driver.context { adopt = true }
      local target = context:wrap_texture { name = host.texture(PICTURE, "integer") }
      local source = support.shader(
        "layout(rgba8ui, binding = 0) writeonly uniform highp uimage2D target;",
        "imageStore(target, ivec2(i % 4, i / 4), uvec4(65));"
      )
      driver.calls()
      context:dispatch({ program = context:program(source), groups = { 16 }, bind = { target = target } }):run()
      local filters, during = {}, nil
      for _, call in ipairs(driver.calls()) do
        if call.name == "glTexParameteri" then filters[call[1]] = call[2] end
        if call.name == "glDispatchCompute" then during = { filters[MINIFYING], filters[MAGNIFYING] } end
      end
      assert.same({ NEAREST, NEAREST }, during)
      assert.same({ [MINIFYING] = NEAREST_MIPMAP_LINEAR, [MAGNIFYING] = LINEAR }, filters)
      assert.equal(("A"):rep(64), target:read())
      context:close()
    end)

    it("a name that is wrong, misdescribed or deleted is refused", function()
      local context = core.context { adopt = true }
      local name, numbers = host.texture(PICTURE), host.buffer "abcd"
      refuses("not the name of a texture", context.wrap_texture, context, { name = 9999 })
      refuses("not the name of a buffer", context.wrap_buffer, context, { name = 9999 })
      refuses("is 4x4x1 rgba8", context.wrap_texture, context, { name = name, height = 5 })
      refuses("not a plain 3-D texture", context.wrap_texture, context, { name = name, depth = 1 })
      refuses("has 4 bytes, not 5", context.wrap_buffer, context, { name = numbers, size = 5 })
      local texture, buffer = context:wrap_texture { name = name }, context:wrap_buffer { name = numbers }
      local invert, add = support.invert(context, texture, texture), support.add(context, buffer, buffer, 1)
      host.delete("texture", name)
      host.delete("buffer", numbers)
      refuses("the host has deleted texture", invert.run, invert)
      refuses("the host has deleted texture", texture.read, texture)
      refuses("the host has deleted buffer", add.run, add)
      refuses("the host has deleted buffer", buffer.read, buffer)
    end)

    it("the host's pending error is not taken for glnn's, and its doomed program is spared", function()
      local context = core.context { adopt = true }
      host.leave_error()
      local buffer = context:buffer(4)
      local add = support.add(context, buffer, buffer, 1)
      host.scramble()
      local found = host.snapshot()
      host.delete "program"
      refuses("deleted the program in use", add.run, add)
      assert.same(found, host.snapshot())
    end)

    it("an adopted context must be current, and is told from its successor", function()
      local context = core.context { adopt = true }
      local buffer = context:buffer "old"
      host.current(false)
      refuses("not current", buffer.read, buffer)
      host.current(true)
      assert.equal("old", buffer:read())
      host.close()
      open()
      local successor = core.context { adopt = true }
      local namesake = successor:buffer "new"
      refuses("replaced", buffer.read, buffer)
      context:close()
      assert.equal("new", namesake:read())
    end)
  end)
end

describe("a host that terminates its display", function()
  it("ends a context on that display, whose successors are left alone", function()
    if support.windows then return pending "WGL has no display to terminate" end
    assert.matches("survived", support.run "spec/core/terminate.lua")
  end)
end)

describe("without a host", function()
  it("no context is left current", function()
    local found = host.snapshot()
    support.exercise(core.context(), function() assert.same(found, host.snapshot()) end)
  end)
end)
