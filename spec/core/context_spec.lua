local core = require "glnn.core"
local process = require "spec.double.process"
local support = require "spec.core.support"
local refuses = support.refuses

-- Runs a line of Lua in a new process, with `core` loaded.
local function run(environment, source)
  return support.run(([[-e "local core = require 'glnn.core' %s"]]):format(source), environment)
end

describe("a context", function()
  after_each(support.collect)

  it("describes its driver", function()
    local context = core.context()
    local info = context:info()
    assert.is_true(core.available())
    assert.matches(info.api == "es" and "^OpenGL ES 3%.[12]" or "^4%.[3-6]", info.version)
    assert.is_true(info.limits.invocations >= 128 and info.limits.groups[3] >= 65535)
    assert.equal("glnn.Context (" .. info.renderer .. ")", tostring(context))
    assert.equal(context:state(), context:state())
  end)

  it("is chosen by number or by part of a name", function()
    local device = core.devices()[1]
    assert.equal(device.name, core.context({ device = 1 }):info().renderer)
    assert.equal(device.software, core.context({ device = device.name:sub(1, 5):upper() }):info().software)
    refuses("the devices are 1: " .. device.name, core.context, { device = "abacus" })
    refuses("no device matches '31'", core.context, { device = 31 })
  end)

  it("is of the API that is asked for, where the driver has it", function()
    for api, refusal in pairs { es = "refuses an OpenGL ES 3.1 context", desktop = "refuses an OpenGL 4.3 context" } do
      if core.available { api = api } then
        local context = core.context { api = api }
        assert.equal(api, context:info().api)
        support.exercise(context)
      else
        refuses(refusal, core.context, { api = api })
      end
    end
    refuses("the host has chosen the api", core.context, { api = "es", adopt = true })
  end)

  it("refuses options that are unknown or at odds", function()
    refuses("unknown option 'devise'", core.context, { devise = 1 })
    refuses("limits must be one of device, minimum", core.context, { limits = "low" })
    refuses("debug must be true or false", core.context, { debug = 1 })
    refuses("only one of", core.context, { adopt = true, device = 1 })
    refuses("no context current", core.context, { adopt = true })
    refuses("no context current", core.context, { share = true })
  end)

  it("takes its defaults from the environment", function()
    local show = "local info = core.context():info() print(info.limits.outputs, info.debug, next(info.extensions))"
    assert.matches("4\ttrue\tnil\n$", run("GLNN_LIMITS=minimum GLNN_DEBUG=1", show))
    assert.matches("GLNN_LIMITS must be minimum", run("GLNN_LIMITS=least", show))
    assert.matches("false\tglnn: no device matches 'abacus'", run("GLNN_DEVICE=abacus", "print(core.available())"))
  end)

  it("counts what is alive and what was done", function()
    local context = core.context()
    local a, b = context:buffer(20), context:buffer(20)
    local texture, add = context:texture { width = 2, height = 3 }, support.add(context, a, b, 1)
    add:run()
    texture:read()
    a:read()
    texture:close()
    local stats = context:stats()
    assert.same({ 2, 0, 1, 64, 160 }, { stats.buffers, stats.textures, stats.programs, stats.bytes, stats.peak_bytes })
    assert.same({ 1, 1, 2 }, { stats.dispatches, stats.compiles, stats.readbacks })
  end)

  it(
    "works within the minimum limits, and with debug output",
    function() support.exercise(core.context { limits = "minimum", debug = true }) end
  )

  it("works beside another, and refuses the other's objects", function()
    local one, two = core.context(), core.context()
    local a, b = one:buffer "left", two:buffer "rite"
    support.exercise(one, function() assert.equal("rite", b:read()) end)
    assert.equal("left", a:read())
    refuses("another context", a.copy, a, b)
    refuses("another context", support.add, one, a, b, 1)
    refuses("another context", one.dispatch, one, { program = two:program(support.ADD), groups = { 1 } })
    refuses("another context", one.list, one, { support.add(two, b, b, 1) })
  end)

  it("works in a state for each thread, and follows its state to another thread", function()
    local make = [[
      support, context = require "spec.core.support", require("glnn.core").context()
      buffer = context:buffer(8)
      add = support.add(context, buffer, buffer, 1)
    ]]
    local use = "for _ = 1, 200 do add:run() end return support.unpack(buffer:read())[2]"
    assert.same({ "400", "400", "400", "400" }, { process.threads(4, make, use, use) })
  end)

  it("refuses a forked child, which can still close it", function()
    if support.windows then return pending "Windows has no fork" end
    local context = core.context()
    local buffer = context:buffer "four"
    assert.is_true(process.fork(function()
      refuses("forked child", buffer.read, buffer)
      refuses("forked child", core.context)
      context:close()
      return not core.available()
    end))
    assert.equal("four", buffer:read())
  end)

  it("names the type of its objects", function()
    local context = core.context()
    local buffer = context:buffer(4)
    assert.same({ "context", "buffer", "fence" }, { core.type(context), core.type(buffer), core.type(context:fence()) })
    assert.is_nil(core.type(io.stdout))
    assert.is_nil(core.type())
    assert.equal(context, buffer:context())
    refuses("expected a buffer, got context", buffer.size, context)
    refuses("call methods with a colon", context.buffer, 16)
  end)

  it("points errors at the caller's line", function()
    local context = core.context()
    local _, problem = pcall(function() context:buffer(-1) end)
    assert.matches(("context_spec.lua:%d: glnn: "):format(debug.getinfo(1, "l").currentline - 1), problem, 1, true)
  end)
end)
