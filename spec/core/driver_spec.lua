-- What glnn asks of the driver, and how it takes the driver's failures, seen through the double.
local driver = require "spec.double.driver"
local ledger = require "spec.double.ledger"
local support = require "spec.core.support"
local find, refuses, collect = ledger.find, support.refuses, support.collect

before_each(function()
  collect()
  driver.calls()
end)
after_each(function() driver.behave {} end)

describe("the platform", function()
  if support.windows then return pending "the double plays other platforms only on EGL" end
  local function attributes(numbers)
    local named = {}
    for i = 1, #numbers, 2 do
      named[numbers[i]] = numbers[i + 1]
    end
    return named
  end

  it("lists hardware before software", function()
    driver.behave { platform = "two_devices" }
    local devices = driver.devices()
    assert.same({ "Imaginary GPU 3000", false }, { devices[1].name, devices[1].software })
    assert.same({ "softpipe", true }, { devices[2].name, devices[2].software })
  end)

  it("is the surfaceless one where there is no device list", function()
    driver.behave { platform = "surfaceless" }
    driver.context({ device = 1 }):close()
    local calls = driver.calls()
    assert.same({ { 0x31DD } }, find(calls, "eglGetPlatformDisplay"))
    assert.same({}, find(calls, "eglGetDisplay"))
  end)

  it("is Android's default display, with an ES 3 config and a 1x1 pbuffer, where there is neither", function()
    if not driver.available { api = "es" } then return pending "this driver has no OpenGL ES" end
    driver.calls()
    driver.behave { platform = "android" }
    local context = driver.context { device = 1 }
    support.exercise(context)
    context:close()
    local calls = driver.calls()
    local RENDERABLE, SURFACE, MAJOR, MINOR, WIDTH, HEIGHT = 0x3040, 0x3033, 0x3098, 0x30FB, 0x3057, 0x3056
    assert.same({ { 1 } }, find(calls, "eglGetDisplay"))
    assert.same({ [RENDERABLE] = 0x40, [SURFACE] = 1 }, attributes(find(calls, "eglChooseConfig")[2]))
    assert.same({ [MAJOR] = 3, [MINOR] = 1 }, attributes(find(calls, "eglCreateContext attributes")[2]))
    assert.same({ [WIDTH] = 1, [HEIGHT] = 1 }, attributes(find(calls, "eglCreatePbufferSurface attributes")[2]))
    assert.same({}, ledger.leaks(calls))
  end)

  for platform, reason in pairs { none = "no EGL display", old = "refuses an OpenGL ES 3.1 context" } do
    it("may be unusable: " .. reason, function()
      driver.behave { platform = platform }
      assert.is_false((driver.available()))
      assert.matches(reason, select(2, driver.available()), 1, true)
      assert.same({}, driver.devices())
      refuses(reason, driver.context)
    end)
  end
end)

describe("a finalizer", function()
  it("of an object calls nothing, and leaves the deletion to its own context's next call", function()
    local one, two = driver.context(), driver.context()
    local held = { one:buffer(4), one:texture { width = 1, height = 1 }, one:program(support.ADD), one:fence() }
    local made = driver.calls()
    local own = made[#made - 1].context
    for i = 1, #held do
      held[i] = nil
    end
    collect()
    assert.same({}, driver.calls())
    two:collect()
    assert.same({}, ledger.leaks(driver.calls()))
    one:collect()
    local deleted = 0
    for _, call in ipairs(driver.calls()) do
      if call.name:find "^glDelete" then
        assert.equal(own, call.context)
        deleted = deleted + 1
      end
    end
    assert.equal(4, deleted)
  end)
end)

describe("the driver", function()
  it("is asked for a read mapping, a retrievable binary, and arrays by their elements", function()
    local context = driver.context()
    local source = support.shader(support.TARGET .. "uniform vec4 u[2];", "target[0] = int(u[i].x);")
    local bind, uniforms = { Target = context:buffer(4) }, { u = { 1, 2, 3, 4, 5, 6, 7, 8 } }
    local dispatch =
      context:dispatch { program = context:program(source), groups = { 1 }, bind = bind, uniforms = uniforms }
    dispatch:run()
    dispatch:run()
    bind.Target:read()
    local calls = driver.calls()
    assert.same({ { 1 } }, find(calls, "glMapBufferRange"))
    assert.same({ { 0x8257, 1 } }, find(calls, "glProgramParameteri"))
    assert.same({ { 2 } }, find(calls, "glUniform4fv"))
  end)

  it("never sees a cut, altered or foreign binary, and may refuse a good one", function()
    local context = driver.context()
    local binary = context:program(support.ADD):binary()
    if not binary then return pending "this context has no program binaries" end
    local function load(bytes, into) return (into or context):program { binary = bytes } end
    refuses("damaged or cut short", load, binary:sub(1, math.floor(#binary / 2)))
    refuses("damaged or cut short", load, binary:sub(1, -2) .. support.inverted(binary:sub(-1)))
    refuses("not a binary", load, binary:sub(1, 20))
    refuses("not a binary", load, support.ADD)
    driver.behave { renderer = "another" }
    refuses("from another driver", load, binary, driver.context())
    assert.same({}, find(driver.calls(), "glProgramBinary"))
    driver.behave { binaries_stale = true }
    assert.truthy(load(binary):reflect().uniforms.amount)
    assert.equal(2, context:stats().compiles)
  end)

  it("may keep a fence waiting past its time-out", function()
    local fence = driver.context():fence()
    driver.behave { fences_stall = true }
    local start = driver.clock()
    assert.same({ false, false }, { fence:ready(), fence:wait(0.01) })
    assert.is_true(driver.clock() - start >= 0.01)
  end)
end)

describe("a fault", function()
  it("in one allocation is mended by collecting and trying again", function()
    local context = driver.context()
    driver.behave { fault_after = 0 }
    assert.equal("whole", context:buffer("whole"):read())
    driver.behave { fault_after = 0, lasting = true }
    driver.calls()
    refuses("out of device memory for a texture of 16 bytes", context.texture, context, { width = 1, height = 1 })
    assert.equal(2, #find(driver.calls(), "glTexStorage2D"))
  end)

  for _, heap in ipairs { false, true } do
    for _, lasting in ipairs { false, true } do
      local title = "in each %s allocation in turn, %s, gives an error or the right result, and no leak"
      it(title:format(heap and "heap" or "GL", lasting and "and all after it" or "alone"), function()
        local blocks, faults = driver.heap_blocks(), 0
        repeat
          driver.behave { fault_after = faults, heap = heap, lasting = lasting }
          local ok, problem = pcall(function() support.exercise(driver.context()) end)
          driver.behave {}
          collect()
          local calls = driver.calls()
          if not ok then assert.matches("glnn: out of .*memory", tostring(problem)) end
          assert.same({}, ledger.leaks(calls))
          assert.equal(blocks, driver.heap_blocks())
          faults = faults + 1
        until #find(calls, "fault") == 0
        assert.is_true(faults > 20)
      end)
    end
  end

  it("that loses the context at any step gives an error and no leak, and a new context works", function()
    local blocks = driver.heap_blocks()
    for steps = 1, 22, 3 do
      local context, left = driver.context(), steps
      refuses("the context is lost", support.exercise, context, function()
        left = left - 1
        if left == 0 then driver.behave { lost = true } end
      end)
      refuses("the context is lost", context.buffer, context, 4)
      context:close()
      driver.behave {}
    end
    collect()
    assert.same({}, ledger.leaks(driver.calls()))
    assert.equal(blocks, driver.heap_blocks())
    support.exercise(driver.context())
  end)
end)
