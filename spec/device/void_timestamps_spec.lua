local driver = require "spec.support.doubled"

local Costs = require "glnn.compile.costs"
local description = require "glnn.device.description"
local expect = require "spec.support.expect"
local glnn = require "glnn"
local with_quirks = require("spec.device.support").with_quirks

describe("a void timestamp", function()
  local context, model, runner, x
  local function open()
    context = with_quirks(glnn, "-useless_timers")
    local device = description.of(context)
    if not (device.capabilities.timers and device.api == "es") then return false end
    device.software = false
    x = glnn.randn({ 500, 64 }, { context = context })
    model = glnn.compile(function(y) return y:tanh():sum(2) end, { x }, { context = context })
    runner = model:runner()
    runner:bind(1, x)
    return true
  end
  after_each(function()
    driver.behave {}
    context:close()
  end)

  local function run()
    repeat
      context:finish()
    until runner:step(0.004)
  end

  for what, behaviour in pairs {
    ["the driver disowns"] = { flaw = "disjoint" },
    ["steps back"] = { clock_step = -1e10 },
    ["leaps ahead"] = { clock_step = 1e11 },
  } do
    it(("that %s times nothing, and a profile measures again"):format(what), function()
      if not open() then return pending "this takes an ES driver with timer queries" end
      local before = context:timestamp()
      model(x)
      driver.behave(behaviour)
      assert.equal(0, context:timestamp():since(before, true))
      driver.behave(behaviour)
      local started = glnn.clock()
      for _, row in ipairs(model:profile(x)) do
        assert.is_true(row.seconds > 0 and row.seconds <= glnn.clock() - started)
      end
    end)
  end

  it("teaches a stepped run nothing", function()
    if not open() then return pending "this takes an ES driver with timer queries" end
    driver.behave { clock_step = 1e11 }
    for _ = 1, 3 do
      run()
    end
    assert.is_not_nil(next(Costs.of(context).known))
    for _, cost in pairs(Costs.of(context).known) do
      assert.is_true(cost.seconds < 1)
    end
    assert.is_false(Costs.of(context).drains)
  end)

  it("in every frame has stepped runs timed by waiting instead", function()
    if not open() then return pending "this takes an ES driver with timer queries" end
    driver.behave { flaw = "disjoint" }
    for _ = 1, 12 do
      run()
    end
    assert.is_true(Costs.of(context).drains)
    expect.near(model(x), runner:output())
  end)
end)
