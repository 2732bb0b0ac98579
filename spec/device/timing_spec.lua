-- A software driver stands in for a GPU with timer queries. Its times mean nothing, but its results and waits do.
local core = require "glnn.core"
local description = require "glnn.device.description"
local expect = require "spec.support.expect"
local glnn = require "glnn"
local with_quirks = require("spec.device.support").with_quirks

describe("a device with timers", function()
  local context, model, x, waits
  local function finish() waits = waits + 1 end

  local function open()
    context = with_quirks(core, "-useless_timers")
    local device = description.of(context)
    if not device.capabilities.timers then return false end
    device.software = false
    device.batch_work = 1e6
    local weights = glnn.randn({ 64, 64 }, { context = context })
    x = glnn.randn({ 500, 64 }, { context = context })
    model = glnn.compile(function(y) return y:matmul(weights):tanh():matmul(weights) end, { x }, { context = context })
    waits = 0
    local methods = getmetatable(context).__index
    local original = methods.finish
    methods.finish = finish
    finally(function() methods.finish = original end)
    return true
  end
  after_each(function() context:close() end)

  it("steps a run by estimates and timestamps, and never drains", function()
    if not open() then return pending "this takes a driver with timer queries" end
    local runner, steps = model:runner(), {}
    runner:bind(1, x)
    for run = 1, 3 do
      steps[run] = 0
      repeat
        steps[run] = steps[run] + 1
      until runner:step(0.002)
      expect.near(model(x), runner:output())
    end
    assert.is_true(steps[1] >= 2) -- by the estimate, one group alone fills a step
    assert.equal(0, waits)
  end)

  it("profiles without draining", function()
    if not open() then return pending "this takes a driver with timer queries" end
    local rows = model:profile(x)
    assert.is_true(#rows >= 2 and rows.seconds > 0)
    assert.equal(0, waits)
  end)
end)
