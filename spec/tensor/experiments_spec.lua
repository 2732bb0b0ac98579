-- What people bring from NumPy and PyTorch. The expected values are theirs, with indices from 1.
local expect = require "spec.support.expect"
local glnn = require "glnn"
local list = require "glnn.base.list"

local x = glnn.arange(24):reshape { 2, 3, 4 }

local function ints(numbers) return glnn.tensor(numbers, "int32") end

describe("an index in brackets", function()
  it("takes places and ranges on several axes", function()
    assert.same({ 6, 18 }, x[{ {}, 2, 3 }]:totable())
    assert.same({ { 17, 19 }, { 21, 23 } }, x[{ -1, { 2, 3 }, { 2, -1, 2 } }]:totable())
    assert.same({ 1, 3, 4 }, x[{ { 2 } }].shape)
    assert.equal(23, x[{ 2, 3, 4 }]:item())
  end)

  it("reads tensors together", function()
    assert.same({ { 3, 8 }, { 15, 20 } }, x[{ {}, ints { 1, 3 }, ints { -1, 1 } }]:totable())
    assert.same({ { 13, 17, 21 }, { 1, 5, 9 } }, x[{ ints { 2, 1 }, {}, ints(2) }]:totable())
    assert.same({ 1, 2, 3, 4 }, x[ints { { 2, 2 } }].shape)
  end)

  it("takes a mask of one axis or of several", function()
    assert.same({ 22, 23 }, x[x:gt(21)]:totable())
    assert.same({ { 12, 15 } }, x[{ { 2 }, 1, glnn.tensor { true, false, false, true } }]:totable())
    assert.same({ { 20, 21, 22, 23 } }, x[x:sum(3):gt(80)]:totable())
    assert.same({ 0 }, x[x:lt(0)].shape)
  end)

  it("compiles", function()
    local model = glnn.compile(function(y, places) return y[{ {}, places, { 1, 2 } }] end, { { -1, 3, 4 }, ints { 3 } })
    assert.same({ { { 8, 9 } }, { { 20, 21 } } }, model(x, { 3 }):totable())
  end)

  it("refuses what does not fit", function()
    expect.error(function() return x[{ 1, 1, 1, 1 }] end, "too many entries")
    expect.error(function() return x[x[1]:gt(0)] end, "a mask of 3x4 does not fit")
    expect.error(function() return x[ints { 0 }]:totable() end, "outside an axis of size 2")
    expect.error(function() return x[glnn.ones { 1 }] end, "must be integers")
    expect.error(function() return x[{ ":" }] end, "ranges")
  end)
end)

describe("the method", function()
  it("cdist gives distances in any norm, also between many rows", function()
    local a, b = glnn.tensor { { 0, 0 }, { 1, 1 } }, glnn.tensor { { 3, 4 }, { 1, 1 } }
    expect.near({ { 5, 2 ^ 0.5 }, { 13 ^ 0.5, 0 } }, a:cdist(b))
    expect.near({ { 7, 2 }, { 5, 0 } }, a:cdist(b, 1))
    local many = glnn.randn({ 301, 65 }, { seed = 1 }) + 1000
    expect.near(many[{ { 1, 3 } }]:cdist(many[{ { 4, -1 } }]), many:cdist(many)[{ { 1, 3 }, { 4, -1 } }], 1e-3)
  end)

  it(
    "cosine_similarity broadcasts, and gives 0 for no direction",
    function()
      expect.near(
        { 0.6, -1, 0 },
        glnn.tensor({ { 3, 4 }, { -2, 0 }, { 0, 0 } }):cosine_similarity(glnn.tensor { 5, 0 })
      )
    end
  )

  it("diag goes both ways", function()
    assert.same({ { 0, 1, 0 }, { 0, 0, math.huge }, { 0, 0, 0 } }, glnn.tensor({ 1, math.huge }):diag(1):totable())
    assert.same(
      { { 0, 5, 10 }, { 2, 7 }, { 4, 9 }, {} },
      list.map({ 0, 2, -1, 9 }, function(k) return x[1]:diag(k):totable() end)
    )
  end)

  it("median gives the lower middle, or a NaN", function()
    local values, indices = glnn.tensor({ { 4, 1, 3, 2 }, { 1, 0 / 0, 2, 3 } }):median(2)
    assert.same({ 2, true, { 4, 2 } }, { values[1], values:isnan()[2], indices:totable() })
    assert.equal(11, x:median():item())
  end)

  it("unique gives values, the way back and counts", function()
    local function unique(numbers) return list.map({ ints(numbers):unique() }, glnn.totable) end
    assert.same({ { 1, 3, 7 }, { { 2, 1 }, { 3, 2 } }, { 1, 2, 1 } }, unique { { 3, 1 }, { 7, 3 } })
    assert.same({ { { 5 }, { 1 }, { 1 } }, { {}, {}, {} } }, { unique { 5 }, unique {} })
  end)

  it("meshgrid has both orders", function()
    local function grids(...) return list.map({ glnn.meshgrid({ ints { 1, 2 }, ints { 7 } }, ...) }, glnn.totable) end
    assert.same({ { { 1 }, { 2 } }, { { 7 }, { 7 } } }, grids())
    assert.same({ { { 1, 2 } }, { { 7, 7 } } }, grids { indexing = "xy" })
  end)

  it("randperm shuffles by its seed", function()
    local order = glnn.randperm(37, { seed = 1 })
    assert.same(list.range(1, 37), order:sort():totable())
    assert.is_true(order:equal(glnn.randperm(37, { seed = 1 })) and not order:equal(glnn.randperm(37, { seed = 2 })))
  end)

  it("state_dict prints its names and shapes in order", function()
    local text = tostring(glnn.nn.Linear(2, 3):state_dict())
    assert.matches("^weight +3x2 +float32\nbias +3 +float32$", text)
  end)
end)
