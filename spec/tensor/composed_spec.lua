local expect = require "spec.support.expect"
local glnn = require "glnn"

describe("glnn.einsum", function()
  local a = { { 1, 2 }, { 3, 4 } }

  it("multiplies, traces and transposes", function()
    local x = glnn.tensor(a)
    assert.same({ { 7, 10 }, { 15, 22 } }, glnn.einsum("ij,jk", x, x):totable())
    assert.same({ 5, 25 }, glnn.einsum("...j, ...j -> ...", { x, x }):totable())
    assert.equal(5, glnn.einsum("ii", x):item())
    assert.same({ { 1, 3 }, { 2, 4 } }, glnn.einsum("ba", x):totable())
  end)

  it("says how an equation does not fit", function()
    local x = glnn.tensor(a)
    expect.error(function() glnn.einsum("ij,jk", x) end, "does not fit 1 tensors")
    expect.error(function() glnn.einsum("ijk", x) end, "'ijk' does not fit 2x2")
    expect.error(function() glnn.einsum("ij->k", x) end, "no input has")
    expect.error(function() glnn.einsum("i1", x) end, "not letters")
  end)
end)

describe("glnn.concat", function()
  it("joins more parts than LuaJIT can pass as arguments", function()
    local function offset_by_parts(x)
      local parts = {}
      for index = 1, 9000 do
        parts[index] = glnn.tensor { index }
      end
      return x + glnn.concat(parts)
    end
    local y = glnn.compile(offset_by_parts, { { 1 } })({ 1 })
    assert.same({ 9000, 2, 4002, 9001 }, { #y, y[1], y[4001], y[9000] })
  end)
end)

describe("interpolate", function()
  it("picks the nearest pixel that PyTorch does, where a coordinate is within rounding of a whole one", function()
    local function source(place, options)
      return glnn.arange(0, 60):float():reshape({ 1, 1, 60 }):interpolate(options):flatten()[place + 1]
    end
    assert.equal(30, source(33, { scale_factor = 1.1 }))
    assert.equal(29, source(29, { size = 58 }))
    assert.equal(15, source(16, { scale_factor = 1.1, mode = "nearest-exact" }))
    assert.equal(29, source(21, { size = 43, mode = "nearest-exact" }))
  end)
end)

describe("grid_sample", function()
  local image, points = { { { { 1, 2 }, { 3, 4 } } } }, { { { { 0, 0 }, { 1, -1 }, { 3, 1 } } } }

  it("interpolates, and pads as asked", function()
    local x, grid = glnn.tensor(image), glnn.tensor(points)
    expect.near({ { { { 2.5, 0.5, 0 } } } }, x:grid_sample(grid))
    expect.near({ { { { 2.5, 2, 4 } } } }, x:grid_sample(grid, { padding_mode = "border" }))
    expect.near({ { { { 2.5, 2, 3 } } } }, x:grid_sample(grid, { padding_mode = "reflection", align_corners = true }))
  end)

  it("refuses a grid of the wrong shape", function()
    expect.error(function() glnn.tensor(image):grid_sample(glnn.zeros { 1, 2, 2, 3 }) end, "grid 1x2x2x3 does not fit")
  end)
end)
