-- No software driver has a watchdog, so these read the calls that reach the driver.
local description = require "glnn.device.description"
local driver = require "spec.double.driver"
local expect = require "spec.support.expect"
local glnn = require "glnn"
local list = require "glnn.base.list"
local support = require "spec.core.support"
local with_quirks = require("spec.device.support").with_quirks

local NUMBERING = support.shader(
  "layout(std430, binding = 0) buffer Target { int target[]; }; uniform int first; uniform float other;",
  "i += first + int(gl_WorkGroupID.y * gl_NumWorkGroups.x) * 2; target[i] += i + int(other);",
  2
)

-- The groups of each dispatch since it was last asked, and a bar for each flush.
local function queued()
  local words = {}
  for _, call in ipairs(driver.calls()) do
    if call.name == "glDispatchCompute" then words[#words + 1] = ("%d"):format(call[1] * call[2]) end
    if call.name == "glFlush" then words[#words + 1] = "|" end
  end
  return table.concat(words, " ")
end

describe("a batch", function()
  local context, buffer, dispatch
  local function open(quirks)
    context = with_quirks(driver, quirks)
    buffer = context:buffer(4 * 20)
    dispatch = context:dispatch { program = context:program(NUMBERING), groups = { 5, 2 }, bind = { Target = buffer } }
    driver.calls()
  end
  after_each(function() context:close() end)

  it("is flushed when it is full, along a list and between calls", function()
    open "-flush_each_dispatch"
    context:list(list.filled(5, dispatch)):run()
    assert.equal("10 10 10 10 10", queued())
    dispatch:set_load(0.04)
    context:list(list.filled(4, dispatch)):run()
    dispatch:run()
    assert.equal("10 10 | 10 10 | 10", queued())
  end)

  it("takes a piece of a dispatch that would overfill it, and each invocation runs once", function()
    open "-flush_each_dispatch"
    dispatch:set_load(0.25, "first")
    dispatch:run()
    dispatch:run()
    assert.equal("4 | 4 | 2 | 4 | 4 | 2", queued())
    assert.same(list.map(list.range(0, 19), function(index) return 2 * index end), support.unpack(buffer:read()))
  end)

  it("holds alone what cannot be cut", function()
    open "-flush_each_dispatch"
    dispatch:set_load(3)
    context:list({ dispatch, dispatch }):run()
    assert.equal("10 | 10", queued())
    dispatch:set_groups(2)
    dispatch:set_load(3, "first")
    dispatch:run()
    assert.equal("| 1 | 1", queued())
  end)

  it("is one dispatch on an old Adreno", function()
    open "flush_each_dispatch"
    context:list({ dispatch, dispatch }):run()
    assert.equal("10 | 10 |", queued())
  end)

  it("refuses a bad load or offset", function()
    open ""
    for _, load in ipairs { -1, 0 / 0, math.huge, "1" } do
      expect.error(function() dispatch:set_load(load) end, "a load must be")
    end
    expect.error(function() dispatch:set_load(1, "other") end, "only an int")
    expect.error(function() dispatch:set_load(1, "missing") end, "missing")
  end)
end)

describe("a model on a slow device", function()
  local weights, filters = glnn.randn { 37, 41 }, glnn.randn { 5, 1, 3, 3 }
  local function body(x, w, f) return x:matmul(w):unsqueeze({ 1, 2 }):conv2d(f):softmax(-1):sum(3) end

  for _, profile in ipairs { "llvmpipe", "amd" } do
    it("is cut by the work of its present sizes, and right, with the kernels of " .. profile, function()
      local context = glnn.context()
      finally(function() context:close() end)
      description.of(context).batch_work = 2e5
      local function moved(x) return glnn.frombytes(x:tobytes(), x.shape, { context = context }) end
      local w, f = moved(weights), moved(filters)
      local options = { context = context, kernels = { profile = profile } }
      local model = glnn.compile(function(x) return body(x, w, f) end, { { -1, 37 } }, options)
      local pieces = list.map({ 67, 1003 }, function(rows)
        local x = glnn.randn { rows, 37 } / 8
        model(moved(x))
        local before = context:stats().dispatches
        expect.near(body(x, weights, filters), model(moved(x)), 1e-4)
        return context:stats().dispatches - before
      end)
      assert.is_true(pieces[2] > 3 * model:stats().dispatches and pieces[2] > 3 * pieces[1])
    end)
  end
end)
