local core = require "glnn.core"
local garbage = require "spec.support.garbage"
local support = require "spec.core.support"
local pack, unpack, refuses, shader = support.pack, support.unpack, support.refuses, support.shader

describe("a dispatch", function()
  local context, program
  setup(function()
    context = core.context()
    program = context:program(support.ADD)
  end)
  teardown(function() context:close() end)

  local function add(target, source, amount)
    local bind = { Target = target, Source = source }
    return context:dispatch { program = program, groups = { 2 }, bind = bind, uniforms = { amount = amount } }
  end

  it("has its own uniforms, and else the program's", function()
    local total = context:buffer(8)
    local one, ten, shared = add(total, total, 1), add(total, total, 10), add(total, total)
    program:set("amount", 1000)
    context:list({ one, ten, shared, one }):run()
    ten:set("amount", 100)
    ten:run()
    assert.same({ 1112, 1112 }, unpack(total:read()))
  end)

  it("changes its resources and groups, as the lists that hold it see", function()
    local source, first, second = context:buffer(pack { 1, 2, 3 }), context:buffer(12), context:buffer(12)
    local dispatch = add(first, source, 1)
    local list = context:list { dispatch }
    list:run()
    dispatch:bind("Target", second)
    dispatch:set_groups(3)
    list:run()
    assert.same({ { 2, 3, 0 }, { 2, 3, 4 } }, { unpack(first:read()), unpack(second:read()) })
  end)

  it("runs and changes without making garbage", function()
    local buffer = context:buffer(8)
    local dispatch = add(buffer, buffer, 1)
    local list = context:list { dispatch }
    local function frame(number)
      dispatch:bind("Source", buffer)
      dispatch:set("amount", number)
      dispatch:run()
      list:run()
    end
    assert.equal(0, garbage(frame))
  end)

  it("is checked when it is made", function()
    local buffer = context:buffer(8)
    local function make(changes)
      local options = { program = program, groups = { 1 }, bind = { Target = buffer, Source = buffer } }
      for name, value in pairs(changes) do
        options[name] = value
      end
      return context:dispatch(options)
    end
    refuses("storage block 'Source' is not bound", make, { bind = { Target = buffer } })
    refuses("no block, sampler or image 'target' (it has", make, { bind = { target = buffer } })
    refuses("must be bound to a buffer or a texture, got string", make, { bind = { Target = "bytes" } })
    refuses("name must be a string", make, { bind = { buffer } })
    refuses("groups must be a whole number from 1", make, { groups = { 1, 0 } })
    refuses("groups must be a number", make, { groups = {} })
    refuses("one to three counts", make, { groups = { 1, 1, 1, 1 } })
    refuses("groups along y must be from 1 to", make, { groups = { 1, context:info().limits.groups[2] + 1 } })
    refuses("unknown option 'uniform'", make, { uniform = {} })
    refuses("expected a program, got string", make, { program = support.ADD })
    refuses("needs a program", context.dispatch, context)
  end)

  it("binds arrays of blocks and samplers, and uniform blocks without a binding", function()
    local declarations = support.TARGET
      .. [[
        layout(std430, binding = 1) readonly buffer Part { int value; } parts[2];
        layout(std140) uniform A { int a; };
        layout(std140) uniform B { ivec4 b[2]; };
        uniform highp isampler2D pictures[2];
      ]]
    local body = "target[0] = parts[0].value + parts[1].value + a + b[1].x"
      .. " + texelFetch(pictures[0], ivec2(0), 0).x + texelFetch(pictures[1], ivec2(0), 0).x;"
    local bind = { Target = context:buffer(4), A = context:buffer(pack { 4 }), B = context:buffer(32) }
    bind.B:write(pack { 8 }, 16)
    for n = 0, 1 do
      local picture = context:texture { width = 1, height = 1, format = "r32i" }
      picture:write(pack { 16 + 16 * n })
      bind["Part[" .. n .. "]"], bind["pictures[" .. n .. "]"] = context:buffer(pack { 1 + n }), picture
    end
    local dispatch =
      context:dispatch { program = context:program(shader(declarations, body)), groups = { 1 }, bind = bind }
    refuses("uniform block 'B' needs at least 32 bytes, got 16", dispatch.bind, dispatch, "B", context:buffer(16))
    dispatch:run()
    assert.same({ 63 }, unpack(bind.Target:read()))
  end)

  it("accepts what the shader declares but never uses", function()
    local idle = context:program(shader(support.TARGET .. "uniform highp sampler2D spare;", "target[0] = 1;"))
    local bind = { Target = context:buffer(4), spare = context:texture { width = 1, height = 1 } }
    context:dispatch({ program = idle, groups = { 1 }, bind = bind }):run()
    assert.same({ 1 }, unpack(bind.Target:read()))
  end)

  it("runs as part of a list", function()
    local total = context:buffer(8)
    local list = context:list { add(total, total, 1), add(total, total, 10), add(total, total, 100) }
    list:run(2)
    list:run(1, 1)
    list:run(2, 2)
    list:run(4)
    context:list({}):run()
    assert.same({ 3, 121 }, { #list, unpack(total:read())[1] })
    refuses("last must be a whole number from 0 to 3", list.run, list, 1, 4)
    refuses("first must be", list.run, list, 0)
    refuses("expected a dispatch, got buffer", context.list, context, { total })
    refuses("expected a dispatch, got nil", context.list, context, { [2] = add(total, total, 1) })
  end)

  it("is followed by a fence", function()
    local total = context:buffer(8)
    add(total, total, 1):run()
    local fence, deadline = context:fence(), core.clock() + 20
    repeat
    until fence:ready() or core.clock() > deadline
    assert.same({ true, true, true }, { fence:ready(), fence:wait(0.5), fence:wait(math.huge) })
    refuses("seconds must be", fence.wait, fence, -1)
  end)
end)
