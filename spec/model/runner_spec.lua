local expect = require "spec.support.expect"
local garbage = require "spec.support.garbage"
local glnn = require "glnn"
local support = require "spec.model.support"

local function accumulator(size)
  return glnn.compile(
    function(x, total) return total:flip(1) + x, x * 2 end,
    { { "x", { size } }, { "total", { size } } },
    { outputs = { "sum", "twice" } }
  )
end

describe("a runner", function()
  local context = glnn.default_context()
  local network, x = support.network(6), glnn.randn({ 1, 3, 9, 7 }, { seed = 5 })

  it("reads its input in place, and overwrites its output", function()
    local runner, input = glnn.compile(network, { x }):runner(), x:clone()
    runner:bind(1, input)
    runner:execute()
    runner:wait()
    assert.is_true(runner:ready())
    local output = runner:output("output1")
    expect.near(network(x), output, 1e-4)
    input:write(-x)
    runner:execute()
    repeat
    until runner:ready()
    expect.near(network(-x), output, 1e-4)
  end)

  it("writes the caller's tensors and buffers, by name or by position", function()
    local runner, sum, twice = accumulator(3):runner(), glnn.zeros { 3 }, context:buffer(12)
    runner:bind("x", glnn.tensor({ 1, 2, 3 }):buffer())
    runner:bind(2, { 10, 20, 30 })
    runner:bind("sum", sum)
    runner:bind(4, twice)
    runner:execute()
    assert.same({ 31, 22, 13 }, sum:totable())
    assert.same({ 2, 4, 6 }, glnn.frombuffer(twice, { 3 }):totable())
    runner:bind("sum", nil)
    runner:bind("total", { 0, 0, 0 })
    runner:execute()
    assert.same({ 31, 22, 13 }, sum:totable())
    assert.same({ 1, 2, 3 }, runner:output("sum"):totable())
  end)

  local FEEDBACK = {
    ["its own output"] = function(runner) runner:bind("total", runner:output("sum")) end,
    ["one tensor"] = function(runner)
      local state = glnn.zeros { 3 }
      runner:bind("total", state)
      runner:bind("sum", state)
    end,
    ["two views of one buffer"] = function(runner)
      local buffer = context:buffer(12)
      runner:bind("total", buffer:view(0, 12))
      runner:bind("sum", buffer:view(0, 12))
    end,
  }
  for name, feed in pairs(FEEDBACK) do
    it("feeds a result back as state through " .. name, function()
      local runner = accumulator(3):runner()
      runner:bind("x", { 1, 2, 4 })
      feed(runner)
      runner:execute()
      runner:execute()
      repeat
      until runner:step(0)
      assert.same({ 6, 6, 9 }, runner:output("sum"):totable())
    end)
  end

  it("shares weights with other runners, but not activations, and outlives the model", function()
    local model = glnn.compile(network, { x })
    collectgarbage()
    context:collect()
    local before = context:stats().bytes
    local first, second = model:runner(), model:runner()
    for _, runner in ipairs { first, second } do
      runner:bind(1, x)
      runner:execute()
    end
    context:collect()
    assert.equal(2 * first:stats().internal.bytes, context:stats().bytes - before)
    model:close()
    second:bind(1, -x)
    first:step(0)
    second:execute()
    first:wait()
    local kept = first:output()
    first:close()
    collectgarbage()
    second:execute()
    expect.near(network(x), kept, 1e-4)
    expect.near(network(-x), second:output(), 1e-4)
  end)

  it("follows its input to a new shape", function()
    local runner = accumulator(-1):runner()
    expect.error(function() runner:output("sum") end, "not known before a run")
    expect.error(function() runner:bind("x", context:buffer(8)) end, "needs the option shape")
    for _, values in ipairs { { 1, 2 }, { 1, 2, 3 }, { 4, 5 } } do
      runner:bind("x", glnn.tensor(values):buffer(), { shape = { #values } })
      runner:bind("total", glnn.zeros { #values })
      runner:execute()
      assert.same(values, runner:output("sum"):totable())
    end
  end)

  it("makes no object and no garbage in a steady run, even as tensors swap places", function()
    local runner, a, b = accumulator(3):runner(), glnn.zeros { 3 }, glnn.zeros { 3 }
    runner:bind("x", { 1, 2, 3 })
    local function frame()
      a, b = b, a
      runner:bind("total", a)
      runner:bind("sum", b)
      runner:execute()
      runner:wait()
      repeat
      until runner:step(0)
      runner:output("twice")
    end
    frame()
    collectgarbage()
    context:collect()
    local before = context:stats()
    assert.equal(0, garbage(frame))
    for _, field in ipairs { "buffers", "textures", "programs", "bytes", "compiles", "readbacks" } do
      assert.equal(before[field], context:stats()[field], field)
    end
  end)

  it("counts its memory by role", function()
    local model = glnn.compile(network, { x })
    local runner = model:runner()
    runner:bind(1, x)
    runner:execute()
    local stats = runner:stats()
    assert.same({ buffers = 1, textures = 0, buffer_bytes = 756, texture_bytes = 0, bytes = 756 }, stats.bound)
    assert.equal(model:stats().weight_bytes, stats.constant.bytes)
    assert.equal(model:stats().activation_bytes + 4 * runner:output():numel(), stats.internal.bytes)
  end)

  it("says what is wrong with a binding", function()
    local runner, closed = accumulator(3):runner(), glnn.zeros { 3 }
    expect.error(function() runner:execute() end, "runner_spec.lua", "'x' is not bound")
    expect.error(function() runner:bind("y", closed) end, "no input or output 'y'", "'twice'")
    expect.error(function() runner:bind("x", glnn.zeros { 4 }) end, "must have shape 3, got 4")
    expect.error(function() runner:bind("x", glnn.zeros({ 3 }, "int32")) end, "must be float32")
    expect.error(function() runner:bind("x", context:buffer(8)) end, "takes 12 bytes")
    expect.error(function() runner:bind("x", closed, { mean = 1 }) end, "takes no options")
    expect.error(function() runner:bind("sum", { 1, 2, 3 }) end, "an output takes a tensor")
    runner:bind("x", closed)
    runner:bind("total", closed)
    runner:bind("sum", glnn.zeros { 4 })
    expect.error(function() runner:execute() end, "output 'sum' is 3 float32, but a 4 float32")
    closed:close()
    expect.error(function() runner:execute() end, "input 'x' is closed")
    runner:close()
    runner:close()
    expect.error(function() runner:execute() end, "the runner is closed")
    assert.equal("glnn.Runner (closed)", tostring(runner))
  end)
end)

describe("a stepped run", function()
  local network, x = support.network(9), glnn.randn({ 2, 3, 31, 29 }, { seed = 6 })
  local model = glnn.compile(network, { x })

  it("splits dispatches, takes its inputs first and changes its outputs last", function()
    local runner, input, steps = model:runner(), x:clone(), 0
    local output = glnn.ones(model.outputs[1].shape)
    runner:bind(1, input)
    runner:bind(2, output)
    local untouched = output:tobytes()
    while not runner:step(0) do
      steps = steps + 1
      input:write(("\0"):rep(4 * x:numel()))
      assert.is_true(untouched == output:tobytes())
      assert.is_false(runner:ready())
    end
    assert.is_true(steps > 2 * model:stats().dispatches)
    assert.is_true(model(x):tobytes() == output:tobytes())
    runner:execute()
    assert.is_true(model(input):tobytes() == output:tobytes())
  end)

  describe("on hardware", function()
    local runner, stepper

    -- One timed run, after which a work group is taken to cost 100 seconds.
    before_each(function()
      runner = glnn.compile(network, { x }):runner()
      stepper = require("glnn.core").unwrap(getmetatable(runner), runner).execution.stepper
      runner:bind(1, x)
      assert.is_true(runner:step(60))
      stub(stepper, "retimes", false)
      for _, launched in ipairs(stepper.instance.launches) do
        stepper.costs.known[launched.step] = { seconds = 100, units = math.huge }
      end
    end)

    local function groups()
      local total = 0
      for _, launched in ipairs(stepper.instance.launches) do
        total = total + launched.groups
      end
      return total
    end

    it("goes by earlier timings", function()
      runner:bind(1, -x)
      local steps = 1
      while not runner:step(350) do
        steps = steps + 1
      end
      assert.equal(math.ceil(groups() / 3), steps)
      assert.is_true(model(-x):tobytes() == runner:output():tobytes())
    end)

    it("queues all that fits in one call, and leaves the host its own time", function()
      local queued, calls = stepper.instance.list, 0
      stepper.instance.list = {
        run = function(_, ...)
          calls = calls + 1
          queued:run(...)
        end,
      }
      local budget, left = 1000 * groups(), nil
      assert.is_true(glnn
        .job(function()
          runner:execute()
          left = glnn.jobs.time_left()
        end)
        :step(budget))
      assert.equal(1, calls)
      assert.is_true(left > budget - 60)
    end)

    it("shares the device's time among a scheduler's jobs", function()
      local scheduler, runs = glnn.scheduler(), 0
      local function run()
        runner:execute()
        runs = runs + 1
      end
      local queue = glnn.jobs.queue()
      scheduler:add(queue:start(run))
      scheduler:add(queue:start(run))
      assert.is_false(scheduler:step(150 * groups()))
      assert.equal(1, runs)
      assert.is_true(scheduler:step(150 * groups()))
    end)
  end)

  it("is one step where the time allows", function()
    local runner = model:runner()
    runner:bind(1, x)
    assert.is_true(runner:step(60))
    assert.is_true(runner:step(math.huge))
    assert.is_true(model(x):tobytes() == runner:output():tobytes())
    expect.error(function() runner:step(-1) end, "expected seconds")
  end)

  it("can be cancelled or completed at once, but not reset", function()
    local runner = model:runner()
    runner:bind(1, x)
    assert.is_false(runner:step(0))
    expect.error(function() runner:reset() end, "in progress")
    runner:cancel()
    runner:reset()
    assert.equal(0, runner:output():abs():sum():item())
    assert.is_false(runner:step(0))
    runner:bind(1, -x)
    runner:execute()
    assert.is_true(model(x):tobytes() == runner:output():tobytes())
  end)
end)

describe("recurrent state", function()
  local x = glnn.npy.load(support.fixture "recurrent_input.npy")
  local first = glnn.npy.load(support.fixture "recurrent_output.npy")

  it("belongs to each runner, and is kept by cancel and cleared by reset", function()
    local model = support.reloaded(glnn.load(support.fixture "recurrent.tflite"))
    local runner = model:runner()
    runner:bind(1, x)
    expect.near(first, model(x), 1e-4)
    model:profile(x)
    local second = model(x)
    assert.is_false(second:allclose(first))
    runner:execute()
    expect.near(first, runner:output(), 1e-4)
    assert.is_false(runner:step(0))
    runner:cancel()
    repeat
    until runner:step(0)
    runner:reset()
    expect.near(second, runner:output())
    runner:execute()
    expect.near(first, runner:output(), 1e-4)
  end)
end)

describe("a runner with a host step", function()
  it("steps through it, and follows the size of its result", function()
    local runner = glnn.load(support.fixture "open.onnx"):runner()
    for second, found in ipairs { { { 0, 0 }, { 0, 2 } }, { { 0, 0, 0 }, { 0, 1, 2 } } } do
      runner:bind("x", { { 1, second - 1 } })
      repeat
      until runner:step(0)
      assert.same(found, runner:output("found"):totable())
    end
  end)
end)

describe("a runner bound to textures", function()
  local context = glnn.default_context()
  local model = glnn.compile(function(x) return 1 - x end, { { 1, 3, 2, 4 } })
  local function pixels(first)
    local bytes = {}
    for index = 1, 32 do
      bytes[index] = string.char(index % 4 == 0 and 255 or first(index))
    end
    return table.concat(bytes)
  end

  it("takes the textures that its function names from one frame, and draws in one", function()
    local function texture() return context:texture { width = 40, height = 30, format = "rgba8" } end
    local function grey(byte) return string.char(byte, byte, byte, 255):rep(1200) end
    local early, late, target = texture(), texture(), texture()
    local runner = glnn
      .compile(function(gain)
        local mean = (glnn.image.to_tensor(early) * gain):softmax(4):sum(4, true) * glnn.image.to_tensor(early)
        glnn.image.to_texture(mean + glnn.image.to_tensor(late) * 2, target)
      end, { { 1 } })
      :runner()
    runner:bind(1, { 1 })
    runner:execute()
    early:write(grey(10))
    late:write(grey(20))
    local steps, before = 0, target:read()
    while not runner:step(0) do
      steps = steps + 1
      early:write(grey(steps))
      late:write(grey(100))
      assert.is_true(before == target:read())
    end
    assert.is_true(steps > 5)
    assert.is_true(grey(50) == target:read())
  end)

  it("converts at each run, with no read-back and no garbage", function()
    local source = context:texture { width = 4, height = 2, format = "rgba8" }
    local target = context:texture { width = 4, height = 2, format = "rgba8" }
    local runner = model:runner()
    assert.is_table(runner:bind(1, source))
    runner:bind("output1", target, { layout = "nchw" })
    for factor = 3, 5, 2 do
      source:write(pixels(function(index) return factor * index end))
      local readbacks = context:stats().readbacks
      assert.equal(0, garbage(function() runner:execute() end))
      assert.equal(readbacks, context:stats().readbacks)
      assert.equal(pixels(function(index) return 255 - factor * index end), target:read())
    end
    assert.equal(64, runner:stats().bound.texture_bytes)

    source:write(pixels(function() return 0 end))
    repeat
    until runner:step(0)
    expect.error(function() runner:bind(1, source, { colour = 1 }) end, "unknown option 'colour'")
    runner:close()
    assert.equal(pixels(function() return 255 end), target:read())
  end)
end)

describe("a profile", function()
  it("has a row for each kernel, and prints as a table", function()
    local model = glnn.compile(support.network(6), { { 1, 3, 9, 7 } })
    local rows, multiply_adds, dispatches = model:profile(), 0, 0
    for _, row in ipairs(rows) do
      assert.is_true(row.seconds > 0)
      assert.near(2e-9 * row.multiply_adds / row.seconds, row.gflops, 1e-9)
      multiply_adds, dispatches = multiply_adds + row.multiply_adds, dispatches + row.dispatches
    end
    assert.equal(9 * 7 * 6 * 27 + 4 * 3 * 5 * 54, multiply_adds)
    assert.equal(model:stats().dispatches, dispatches)
    assert.matches("GFLOP/s\n.*convolution.*\ntotal", tostring(rows))
    assert.equal(#rows, #model:profile { input1 = glnn.ones { 1, 3, 9, 7 } })
  end)
end)
