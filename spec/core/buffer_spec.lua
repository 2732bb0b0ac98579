local core = require "glnn.core"
local process = require "spec.double.process"
local support = require "spec.core.support"
local pack, unpack, refuses = support.pack, support.unpack, support.refuses

for _, mapped in ipairs { false, true } do
  describe(mapped and "a mapped buffer" or "a buffer", function()
    local context
    local function new(contents) return context:buffer(contents, { mapped = mapped }) end
    setup(function() context = core.context() end)
    teardown(function() context:close() end)

    it("starts as zeros, even in memory that was used", function()
      new(("x"):rep(1001)):close()
      assert.equal(("\0"):rep(1001), new(1001):read())
    end)

    it("may be empty", function()
      local empty = new(0)
      empty:write ""
      empty:fill "ab"
      empty:copy(new "")
      assert.same({ 0, "" }, { empty:size(), empty:read() })
    end)

    it("writes, fills, copies and reads ranges", function()
      local buffer = new "abcdefghijk"
      buffer:write("XY", 1)
      buffer:fill("12", 4, 4)
      buffer:copy(new "+-*/", { from = 2, to = 9 })
      assert.equal("aXYd1212i*/", buffer:read())
      assert.same({ "d12", "*/" }, { buffer:read(3, 3), buffer:read(9) })
      buffer:copy(buffer, { to = 5, size = 2 })
      buffer:fill(nil, 9)
      assert.equal("aXYd1aX2i\0\0", buffer:read())
    end)

    it("fills megabytes with a pattern of an odd size", function()
      local buffer = new(3 * 900001)
      buffer:fill "abc"
      assert.is_true(buffer:read() == ("abc"):rep(900001))
    end)

    it("refuses bad ranges and changes nothing", function()
      local buffer = new "abcdef"
      refuses("3 bytes at offset 4 do not fit in a buffer of 6 bytes", buffer.write, buffer, "xyz", 4)
      refuses("do not fit", buffer.read, buffer, 7)
      refuses("do not fit", buffer.view, buffer, 2, 5)
      refuses("do not fit", buffer.copy, buffer, new(7))
      refuses("overlap", buffer.copy, buffer, buffer:view(1, 3))
      refuses("does not divide", buffer.fill, buffer, "wxyz")
      refuses("does not divide", buffer.fill, buffer, "")
      refuses("offset must be a whole number", buffer.read, buffer, 1.5)
      refuses("must be a string", buffer.write, buffer, 12)
      refuses("must be a string", buffer.write, buffer, io.stdout)
      refuses("size must be a whole number", new, 2 ^ 40)
      refuses("size must be a whole number", new, 0 / 0)
      assert.equal("abcdef", buffer:read())
    end)

    it("shares its memory with views, which outlive it", function()
      local buffer = new "0123456789"
      local inner = buffer:view(2, 6):view(1, 3)
      inner:write "abc"
      assert.equal("012abc6789", buffer:read())
      assert.equal(buffer:name(), inner:name())
      buffer:close()
      assert.equal("bc", inner:read(1))
      assert.equal("glnn.Buffer (view of 3 bytes)", tostring(inner))
    end)

    it("binds as a view at an aligned offset", function()
      local step = context:info().limits.storage_alignment
      local arena = new(2 * step + 8)
      arena:write(pack { 5, 6 }, step)
      support.add(context, arena:view(2 * step), arena:view(step, 8), 1):run()
      assert.same({ 6, 7 }, unpack(arena:read(2 * step)))
      refuses("offset is a multiple of " .. step, support.add, context, arena, arena:view(1, 8), 1)
    end)

    it("lets a shader reach the last whole vec4", function()
      local target = new(16)
      local source = support.TARGET .. "layout(std430, binding = 1) buffer Source { ivec4 source[]; };"
      local program = context:program(support.shader(source, "target[i] = source[1][i];"))
      local bind = { Target = target, Source = new(pack { 1, 2, 3, 4, 5 }) }
      context:dispatch({ program = program, groups = { 4 }, bind = bind }):run()
      assert.same({ 5, 0, 0, 0 }, unpack(target:read()))
    end)

    it("takes Data objects as bytes", function()
      local buffer = new(process.data "abcd")
      buffer:write(process.data "X", 1)
      buffer:fill(process.data "-", 2)
      assert.equal("aX--", buffer:read())
    end)

    it("has a pointer only if it is mapped and the driver can", function()
      local buffer = new(8)
      local extensions = context:info().extensions
      if not (mapped and (extensions.GL_EXT_buffer_storage or extensions.GL_ARB_buffer_storage)) then
        return assert.is_nil(buffer:pointer())
      end
      process.poke(buffer:pointer(), pack { 40, 50 })
      local add, pointer = support.add(context, buffer, buffer, 2), buffer:view(4):pointer()
      for round = 1, 20 do
        add:run()
        if round % 2 == 0 then
          context:finish()
        else
          context:fence():wait()
        end
        assert.same({ 50 + 2 * round }, unpack(process.peek(pointer, 4)))
      end
    end)
  end)
end
