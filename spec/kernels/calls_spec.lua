-- What a run asks of the driver, which on a large GPU sets a small model's latency.
local driver = require "spec.support.doubled"

local glnn = require "glnn"
local ledger = require "spec.double.ledger"

local function count_calls(body, shape)
  local runner = glnn.compile(body, { shape }, { kernels = { profile = "amd" } }):runner()
  runner:bind(1, glnn.zeros(shape))
  runner:execute()
  driver.calls()
  runner:execute()
  local counts = setmetatable({}, { __index = function() return 0 end })
  for _, call in ipairs(driver.calls()) do
    local name = call.name:match "^glUniform" or call.name
    counts[name] = counts[name] + 1
  end
  return counts
end

describe("a step of a run", function()
  it("queues the dispatches that fit in it with one call", function()
    local function body(x) return x:sum(1), x:amax(1), x:amin(1) end
    local runner = glnn.compile(body, { { 8, 8 } }):runner()
    runner:bind(1, glnn.ones { 8, 8 })
    runner:execute()
    driver.calls()
    assert.is_true(runner:step(math.huge))
    local calls = driver.calls()
    assert.equal(3, #ledger.find(calls, "glDispatchCompute"))
    assert.equal(1, #ledger.find(calls, "glGetError")) -- every call into the core ends with one
  end)
end)

describe("a run of three products of one input", function()
  it("has one program, one binding of the input, one call for uniforms, and no barrier between them", function()
    local a, b, c = glnn.randn { 256, 8 }, glnn.randn { 256, 16 }, glnn.randn { 256, 24 }
    local counts = count_calls(function(x) return x:matmul(a), x:matmul(b), x:matmul(c) end, { 8, 256 })
    assert.equal(3, counts.glDispatchCompute)
    assert.equal(1, counts.glUseProgram)
    assert.equal(1 + 3 * 2, counts.glBindBufferRange)
    assert.equal(3, counts.glUniform)
    assert.is_true(counts.glMemoryBarrier <= 1) -- after the run before
  end)
end)
