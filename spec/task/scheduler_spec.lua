local expect = require "spec.support.expect"
local glnn = require "glnn"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"

-- With no time to spare, each piece of work takes one step. It writes its name in the log.
local function worker(log, name, pieces)
  return function()
    for piece = 1, pieces do
      if piece > 1 then glnn.pause() end
      log[#log + 1] = name
    end
    return name, nil, pieces
  end
end

local function run(scheduler)
  repeat
  until scheduler:step(0)
end

describe("a scheduler", function()
  it("puts a higher priority first, has equals take turns, and starves none", function()
    local scheduler, log = glnn.scheduler(), {}
    scheduler:add(glnn.job(worker(log, ".", 3)), { priority = -1000 })
    scheduler:add(glnn.job(worker(log, "a", 4)), { priority = 2 })
    scheduler:add(glnn.job(worker(log, "b", 4)), { priority = 2 })
    run(scheduler)
    assert.equal("aba.bab.ab.", table.concat(log))
  end)

  it("gives all of its jobs one deadline, and another the time that one leaves", function()
    local scheduler, left = glnn.scheduler(), {}
    for index = 1, 3 do
      scheduler:add(glnn.job(function()
        left[index] = glnn.jobs.time_left()
        jobs.current().allowance.deadline = jobs.current().allowance.deadline - 600 -- as work queued on the device does
        glnn.jobs.end_step()
      end))
    end
    assert.is_false(scheduler:step(1000))
    expect.near({ 1000, 400 }, left, 0.05)
  end)

  it("keeps work that cannot be cut for a step with room for it", function()
    local scheduler, has_begun = glnn.scheduler(), false
    local function hog()
      while true do
        jobs.current().allowance.deadline = jobs.current().allowance.deadline - 600
        glnn.jobs.end_step()
      end
    end
    scheduler:add(glnn.job(hog), { priority = 2 })
    scheduler:add(glnn.job(function()
      jobs.make_room(500)
      has_begun = true
    end))
    local begun = list.map(list.range(1, 4), function() return scheduler:step(1000) or has_begun end)
    assert.same({ false, false, false, true }, begun)
  end)

  it("tells of each job's end, and lets none harm another", function()
    local scheduler, told = glnn.scheduler(), {}
    local function add(name, body)
      return scheduler:add(glnn.job(body), {
        on_done = function(...) told[name] = { select("#", ...), ... } end,
        on_error = function(message) told[name] = message end,
      })
    end
    add("failed", function() error("no luck", 0) end)
    local cancelled = add("cancelled", worker({}, "x", 9))
    add("done", worker({}, "y", 3))
    scheduler:step(0)
    scheduler:step(0)
    cancelled:cancel()
    run(scheduler)
    assert.same({ failed = "no luck", done = { 3, "y", nil, 3 } }, told)
    assert.is_true(scheduler:step(0))
  end)

  it("takes new jobs from a callback, and loses none to a callback's error", function()
    local scheduler, log = glnn.scheduler(), {}
    local function follow_up() scheduler:add(glnn.job(worker(log, "later", 1))) end
    scheduler:add(glnn.job(worker(log, "first", 1)), { on_done = error })
    scheduler:add(glnn.job(worker(log, "second", 1)), { on_done = follow_up })
    assert.has_error(function() scheduler:step(math.huge) end, "first")
    run(scheduler)
    assert.same({ "first", "second", "later" }, log)
  end)

  it("reports a failure that nobody asked to hear of", function()
    local code = [[
      local glnn = require "glnn"
      local scheduler = glnn.scheduler()
      scheduler:add(glnn.job(error, "no luck", 0))
      scheduler:step(1)]]
    assert.equal("glnn: a scheduled job failed: no luck\n", require("spec.model.support").in_process("", code))
  end)

  it("checks what it is given", function()
    local scheduler, job = glnn.scheduler(), glnn.job(print)
    expect.error(function() scheduler:add(print) end, "expected a job")
    expect.error(function() scheduler:add(job, { priority = "high" }) end, "priority")
    expect.error(function() scheduler:add(job, { on_done = 1 }) end, "on_done")
    expect.error(function() scheduler.step(1) end, "colon")
    assert.equal(job, scheduler:add(job))
    expect.error(function() scheduler:add(job) end, "already")
    scheduler:cancel()
    assert.same({ true, "cancelled" }, { scheduler:step(0), job.status })
  end)
end)

describe("a queue", function()
  it("runs its jobs in the order of their first steps, with the steps of those behind", function()
    local queue, log = glnn.jobs.queue(), {}
    local a, b, c = queue:start(worker(log, "a", 3)), queue:start(worker(log, "b", 2)), queue:start(worker(log, "c", 2))
    b:step(0)
    a:step(0)
    assert.equal("c", (c:result()))
    assert.same({ "bbaaacc", true }, { table.concat(log), queue:is_empty() })
  end)

  it("keeps a job's error for that job", function()
    local queue = glnn.jobs.queue()
    local failing = queue:start(function()
      glnn.jobs.end_step()
      error("no luck", 0)
    end)
    failing:step(0)
    assert.equal(4, queue:start(math.max, 4, 3):result())
    assert.has_error(function() failing:result() end, "no luck")
  end)

  it("refuses a job that would wait for its own caller", function()
    local queue = glnn.jobs.queue()
    local outer = queue:start(function() return queue:start(print):result() end)
    expect.error(function() outer:result() end, "its own callbacks")
  end)
end)
