local expect = require "spec.support.expect"
local glnn = require "glnn"
local reference = require "spec.support.reference"

local random = reference.generator(1)

local function format(shape) return table.concat(shape, "x") end

-- Eagerly, with constant weights, and with weights as an input in buffers.
local function check(expected, compute, x, weights)
  local input, constant = reference.tensor(glnn, x), reference.tensor(glnn, weights)
  local results = {
    eager = compute(input, constant),
    constant = glnn.compile(function(t) return compute(t, constant) end, { x.shape })(input),
    buffers = glnn.compile(compute, { x.shape, weights.shape }, { storage = "buffer" })(input, constant),
  }
  for way, result in pairs(results) do
    assert.same(expected.shape, result.shape)
    expect.near(expected, result, 2e-5, way)
  end
end

local function per_axis(case, name, default)
  local sizes = {}
  for axis = 1, #case[1] - 2 do
    sizes[axis] = case[name] and case[name][axis] or default
  end
  return sizes
end

local function geometry(case)
  local plain = { stride = per_axis(case, "stride", 1), dilation = per_axis(case, "dilation", 1) }
  plain.before, plain.after, plain.groups = per_axis(case, "before", 0), per_axis(case, "after", 0), case.groups or 1
  local padding = { before = plain.before, after = plain.after }
  return plain, { stride = plain.stride, dilation = plain.dilation, groups = plain.groups, padding = padding }
end

describe("a matrix product", function()
  setup(function() glnn.set_default_context(glnn.context { debug = true }) end)
  teardown(function() glnn.default_context():close() end)

  for _, case in ipairs {
    { { 1, 1 }, { 1, 1 } },
    { { 1, 301 }, { 301, 7 } },
    { { 19, 33 }, { 33, 21 } },
    { { 2, 3, 5, 6 }, { 3, 6, 7 } },
    { { 2, 1, 3, 2 }, { 1, 3, 2, 5 } },
  } do
    it(("is right for %s by %s"):format(format(case[1]), format(case[2])), function()
      local a, b = reference.random(case[1], random), reference.random(case[2], random)
      check(reference.matmul(a, b), glnn.matmul, a, b)
    end)
  end

  it("splits a sum that is longer than a driver's loop limit", function()
    local depth = 300001
    expect.near({ { depth, depth } }, glnn.ones({ 1, depth }):matmul(glnn.ones { depth, 2 }), 0)
  end)

  it("keeps integers exact past 2^24", function()
    local product = glnn.tensor({ { 4097, 1 } }, "int32"):matmul(glnn.tensor({ { 4099 }, { 2 } }, "int32"))
    assert.equal(4097 * 4099 + 2, product:item())
  end)

  it(
    "gives zeros when there is nothing to add",
    function() expect.near({ { 0, 0, 0 }, { 0, 0, 0 } }, glnn.zeros({ 2, 0 }):matmul(glnn.zeros { 0, 3 }), 0) end
  )
end)

describe("a convolution", function()
  setup(function() glnn.set_default_context(glnn.context { debug = true }) end)
  teardown(function() glnn.default_context():close() end)

  for name, case in pairs {
    ["of one pixel, with a stride"] = { { 2, 5, 7, 6 }, { 9, 5, 1, 1 }, stride = { 2, 3 } },
    ["of three channels"] = { { 1, 3, 9, 8 }, { 6, 3, 3, 3 }, stride = { 2, 2 }, after = { 1, 1 } },
    ["with dilation"] = { { 2, 6, 7, 9 }, { 17, 6, 2, 3 }, dilation = { 3, 2 }, before = { 2, 1 }, after = { 0, 3 } },
    ["in aligned groups"] = { { 1, 8, 5, 5 }, { 16, 4, 3, 3 }, groups = 2, before = { 1, 1 } },
    ["in ragged groups"] = { { 2, 6, 4, 5 }, { 9, 2, 3, 2 }, groups = 3, after = { 1, 1 } },
    ["by depth"] = { { 2, 7, 6, 9 }, { 7, 1, 3, 3 }, groups = 7, before = { 1, 1 }, after = { 1, 1 } },
    ["by depth, with a stride"] = { { 1, 5, 11, 10 }, { 5, 1, 5, 3 }, groups = 5, stride = { 2, 2 }, after = { 2, 1 } },
    ["by depth, with a multiplier"] = { { 1, 3, 6, 7 }, { 6, 1, 2, 2 }, groups = 3, dilation = { 2, 3 } },
    ["by depth, over a line"] = { { 2, 5, 9 }, { 5, 1, 3 }, groups = 5, before = { 2 } },
    ["by depth, over a volume"] = { { 2, 2, 4, 9, 3 }, { 2, 1, 2, 3, 2 }, groups = 2, before = { 1, 1, 0 } },
    ["over a line"] = { { 2, 5, 23 }, { 3, 5, 4 }, stride = { 3 }, before = { 2 } },
    ["over a volume"] = { { 1, 2, 4, 5, 3 }, { 5, 2, 2, 3, 2 }, before = { 1, 0, 1 }, stride = { 1, 2, 1 } },
    ["of few pixels and many terms"] = { { 1, 70, 3, 3 }, { 3, 70, 3, 3 }, before = { 1, 0 } },
  } do
    it(name .. " is right", function()
      local x, weights = reference.random(case[1], random), reference.random(case[2], random)
      local plain, options = geometry(case)
      local method = ("conv%dd"):format(#case[1] - 2)
      check(reference.convolve(x, weights, plain), function(t, w) return t[method](t, w, nil, options) end, x, weights)
    end)
  end

  for name, case in pairs {
    ["with a stride"] = { { 2, 3, 4, 3 }, { 3, 5, 3, 4 }, stride = { 2, 3 }, before = { 1, 0 }, after = { 0, 2 } },
    ["in groups, with dilation"] = { { 1, 4, 5 }, { 4, 3, 2 }, stride = { 3 }, dilation = { 2 }, groups = 2 },
  } do
    it("transposed " .. name .. " is right", function()
      local x, weights = reference.random(case[1], random), reference.random(case[2], random)
      local plain, options = geometry(case)
      local method = ("conv_transpose%dd"):format(#case[1] - 2)
      local function compute(t, w) return t[method](t, w, nil, options) end
      check(reference.convolve_transposed(x, weights, plain), compute, x, weights)
    end)
  end

  it("splits more taps than a driver's loop limit", function()
    local sums = glnn.ones({ 1, 1, 70002 }):conv1d(glnn.ones { 1, 1, 70001 })
    expect.near({ { { 70001, 70001 } } }, sums, 0)
  end)
end)
