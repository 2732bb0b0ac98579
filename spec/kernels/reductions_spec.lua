local expect = require "spec.support.expect"
local glnn = require "glnn"
local reference = require "spec.support.reference"

local random = reference.generator(2)

local function check(expected, compute, x, tolerance)
  local input = reference.tensor(glnn, x)
  expect.near(expected, compute(input), tolerance, "eager")
  expect.near(expected, glnn.compile(compute, { x.shape })(input), tolerance, "compiled")
end

local function fold(combine)
  return function(items)
    local total = items[1]
    for index = 2, #items do
      total = combine(total, items[index])
    end
    return total
  end
end

local function add(a, b) return a + b end

describe("kernels that combine elements", function()
  setup(function() glnn.set_default_context(glnn.context { debug = true }) end)
  teardown(function() glnn.default_context():close() end)

  it("reduce each axis of an awkward shape", function()
    local x = reference.random({ 3, 131, 7 }, random)
    for axis = 1, 3 do
      check(reference.reduce(x, axis, add), function(t) return t:sum(axis, true) end, x, 2e-5)
      check(reference.reduce(x, axis, math.min), function(t) return t:amin(axis, true) end, x, 0)
    end
  end)

  it("reduce axes that are not neighbours", function()
    local x = reference.random({ 3, 2, 5, 6 }, random)
    check(reference.reduce(reference.reduce(x, 1, add), 3, add), function(t) return t:sum({ 1, 3 }, true) end, x, 2e-5)
  end)

  it("add up more than a driver's loop limit", function() assert.equal(200003, glnn.ones({ 200003 }):sum():item()) end)

  local window = { stride = { 2, 1 }, dilation = { 1, 2 }, before = { 1, 0 }, after = { 2, 1 } }
  local options = { stride = window.stride, dilation = window.dilation }
  options.padding = { before = window.before, after = window.after }

  it("take maxima of windows, which padding never wins", function()
    local x = reference.map(function(a) return a - 2 end, reference.random({ 2, 5, 6, 7 }, random))
    check(
      reference.pool(x, { 3, 2 }, window, fold(math.max)),
      function(t) return t:max_pool2d({ 3, 2 }, options) end,
      x,
      0
    )
  end)

  it("average windows with and without their padding", function()
    local x = reference.random({ 1, 3, 6, 7 }, random)
    for _, counts_padding in ipairs { true, false } do
      local function average(inside) return fold(add)(inside) / (counts_padding and 6 or #inside) end
      local given = { stride = window.stride, dilation = window.dilation, padding = options.padding }
      given.count_include_pad = counts_padding
      check(reference.pool(x, { 3, 2 }, window, average), function(t) return t:avg_pool2d({ 3, 2 }, given) end, x)
    end
  end)

  it("sort rows whose length is no power of two", function()
    local x = reference.random({ 77 }, random)
    local sorted = reference.copy(x)
    table.sort(sorted)
    check(sorted, function(t) return (t:sort()) end, x, 0)
  end)
end)
