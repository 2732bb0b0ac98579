local expect = require "spec.support.expect"
local glnn = require "glnn"
local jobs = require "glnn.base.jobs"

-- With no time to spare, each pause ends a step.
local function count_to(last)
  for number = 1, last do
    jobs.report(number / (last + 1))
    jobs.checkpoint()
  end
  return last, nil, "counted"
end

local function steps_of(job)
  local steps = 1
  while not job:step(0) do
    steps = steps + 1
  end
  return steps
end

describe("a job", function()
  it("pauses where the same function would otherwise run on", function()
    assert.same({ 3, nil, "counted" }, { count_to(3) })
    local job = jobs.new(count_to, 3)
    assert.is_false(job:step(0))
    assert.equal("glnn.Job (running, 25%)", tostring(job))
    assert.equal(3, steps_of(job))
    assert.same({ 3, nil, "counted" }, { job:result() })
    assert.same({ 1, "done", true }, { job.progress, job.status, job:step(0) })
    assert.equal(5, (jobs.new(count_to, 5):result()))
  end)

  it("shares its time and progress with a job that it awaits", function()
    local inner = jobs.new(count_to, 3)
    local outer = jobs.new(jobs.part, 0.5, 1, inner.await, inner)
    outer:step(0)
    outer:step(0)
    assert.equal(0.625, outer.progress)
    outer:cancel()
    assert.equal("cancelled", inner.status)
    expect.error(function() outer:result() end, "cancelled")
  end)

  it("yields to a coroutine that awaits it", function()
    local thread = coroutine.wrap(function() return jobs.new(count_to, 2):await(0) end)
    assert.same({ {}, {}, { 2, nil, "counted" } }, { { thread() }, { thread() }, { thread() } })
  end)

  it("steps a runner, and reads its result", function()
    local runner = glnn.compile(function(x) return (x * 2):sum() end, { { 5000 } }):runner()
    runner:bind(1, glnn.ones { 5000 })
    local job = jobs.new(function()
      jobs.finish(runner)
      return jobs.read(runner:output())
    end)
    assert.is_true(steps_of(job) > 1)
    assert.equal(10000, job:result())
  end)

  it("raises its work's error at every later step", function()
    local job = jobs.new(glnn.zeros, "many")
    for _ = 1, 2 do
      expect.error(function() job:step(1) end, "many")
    end
    assert.equal("failed", job.status)
    expect.error(function() jobs.new(3) end, "expected a function")
    expect.error(function() jobs.new(print):step(-1) end, "at least 0")
  end)
end)

describe("a step's budget", function()
  it("also holds for a large operator outside a model", function()
    local x = glnn.arange(2 ^ 17)
    local wanted = (x * 3):tobytes()
    local job, steps = glnn.job(function() return x * 3 end), 1
    while not job:step(0) do
      steps = steps + 1
    end
    assert.is_true(steps > 2)
    assert.is_true(wanted == job:result():tobytes())
  end)

  it("spreads the collection that device memory calls for over later steps", function()
    local context, size = glnn.context(), 40 * 2 ^ 20
    finally(function() context:close() end)
    local kept
    local job = glnn.job(function()
      context:buffer(size, { cleared = false })
      kept = context:buffer(size, { cleared = false })
      while true do
        glnn.jobs.end_step()
      end
    end)
    collectgarbage()
    for _ = 1, 1000 do -- until no collection is due
      glnn.job(function() end):step(0.1)
    end
    repeat
      job:step(0.1)
    until kept
    assert.is_true(context:stats().bytes >= 2 * size)
    for _ = 1, 1000 do
      job:step(0.1)
    end
    assert.is_true(context:stats().bytes < 2 * size)
    kept:close()
  end)

  it("collects dropped device memory long before it has doubled", function()
    local context, size = glnn.context(), 40 * 2 ^ 20
    finally(function() context:close() end)
    local kept = context:buffer(3 * size, { cleared = false })
    local function idle()
      for _ = 1, 1000 do
        glnn.job(function() end):step(0.1)
      end
    end
    idle()
    glnn.job(function() context:buffer(size, { cleared = false }) end):step(0.1)
    idle()
    assert.equal(kept:size(), context:stats().bytes)
  end)

  it("gives the collector its pace back", function()
    local own = collectgarbage("setstepmul", 400)
    glnn.job(function() end):step(0.01)
    assert.equal(400, collectgarbage("setstepmul", own))
  end)
end)
