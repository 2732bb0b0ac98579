local expect = require "spec.support.expect"
local glnn = require "glnn"

local function fails(message, ...)
  local succeeded, reason = pcall(expect.near, ...)
  assert.is_false(succeeded)
  assert.matches(message, tostring(reason), 1, true)
end

describe("expect.near", function()
  it("accepts the same values as numbers, lists and tensors", function()
    expect.near(2, glnn.tensor(2.000001))
    expect.near({ { 1, 2 }, { 3, 4 } }, glnn.tensor { { 1, 2 }, { 3, 4 } })
    expect.near({ glnn.tensor { 1 }, 5 }, { { 1 }, 5 })
    expect.near({ 1, 2, shape = { 2, 1 } }, glnn.tensor { { 1 }, { 2 } })
    expect.near({ 1, 0 }, { true, false })
    expect.near({ 0 / 0, math.huge }, { 0 / 0, math.huge })
  end)

  it("fails on different shapes", function()
    fails("the shape is [2x1], expected [1x2]", { { 1, 2 } }, glnn.tensor { { 1 }, { 2 } })
    fails("the shape is [1x2], expected [2]", { 1, 2 }, glnn.tensor { { 1, 2 } })
    fails("the shape is [1], expected []", 1, { 1 })
    fails("the shape is [0x2], expected [0x3]", glnn.zeros { 0, 3 }, glnn.zeros { 0, 2 })
    fails("the shape is", { { 1 }, { 2, 3 } }, { { 1, 2 }, { 3 } })
  end)

  it("fails on nil, and on text", function()
    fails("got nil", 0, nil)
    fails("got nil", nil, 0)
    fails("got 1", { 1 }, { "1" })
  end)

  it("holds small results to a small error", function()
    fails("element 1 is 0", { 1e-4, -5e-5 }, { 0, 0 }, 2e-4)
    expect.near({ 1e-4, 0 }, { 1.0001e-4, 1e-9 }, 2e-4)
  end)

  it("matches NaN and infinity only with themselves", function()
    fails("element 1", { 1 }, { 0 / 0 })
    fails("element 1", { 0 / 0 }, { 1 })
    fails("element 1", { math.huge }, { 1e38 })
  end)
end)
