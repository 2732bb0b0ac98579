local core = require "glnn.core"
local driver = require "spec.double.driver"
local expect = require "spec.support.expect"
local host = require "spec.double.host"
local ledger = require "spec.double.ledger"
local subroutines = require "spec.double.subroutines"
local support = require "spec.core.support"
local with_quirks = require("spec.device.support").with_quirks

describe("a context's quirks", function()
  it("are in its info, and a misspelt one is refused", function()
    local context = with_quirks(core, "staged_reads")
    finally(function() context:close() end)
    assert.is_string(context:info().quirks.staged_reads)
    expect.error(function() with_quirks(core, "stage_reads") end, "GLNN_QUIRKS: 'stage_reads'")
  end)

  for changes, copies in pairs { ["staged_reads"] = 1, ["-staged_reads"] = 0 } do
    it(("with %s make a read-back copy %d times"):format(changes, copies), function()
      local context = with_quirks(driver, changes)
      finally(function() context:close() end)
      local buffer = context:buffer(support.pack { 1, 2, 3, 4 })
      support.add(context, buffer, buffer, 10):run()
      driver.calls()
      assert.same({ 12, 13 }, support.unpack(buffer:read(4, 8)))
      local calls = driver.calls()
      assert.equal(copies, #ledger.find(calls, "glCopyBufferSubData"))
      assert.same({}, ledger.leaks(calls))
    end)
  end
end)

describe("a desktop host's subroutines", function()
  after_each(function() host.close() end)

  for how, through_pipeline in pairs { program = false, pipeline = true } do
    it("are as its " .. how .. " had them after a dispatch", function()
      if not host.open("egl", "gl") then return pending "this takes a driver with desktop OpenGL 4.5" end
      local context = core.context { adopt = true }
      local buffer = context:buffer(16)
      for index = 0, 1 do
        subroutines.choose(index, through_pipeline)
        support.add(context, buffer, buffer, 1):run()
        assert.equal(index, subroutines.chosen())
      end
      context:close()
    end)
  end
end)

describe("timestamps", function()
  it("measure the device's work, with or without waiting", function()
    local context = with_quirks(core, "-useless_timers")
    finally(function() context:close() end)
    if not context:info().timestamps then return pending "this takes a driver with timer queries" end
    local buffer = context:buffer(4096)
    local started = core.clock()
    local before = context:timestamp()
    support.add(context, buffer, buffer, 1):run()
    local after = context:timestamp()
    local seconds = after:since(before, true)
    assert.is_true(seconds > 0 and seconds <= core.clock() - started)
    assert.equal(seconds, after:since(before))
    before:close()
    expect.error(function() after:since(before) end, "timestamp is closed")
  end)

  it("are refused where they are useless", function()
    local context = with_quirks(core, "useless_timers")
    finally(function() context:close() end)
    assert.is_false(context:info().timestamps)
    expect.error(function() context:timestamp() end, "no timer queries")
  end)
end)
