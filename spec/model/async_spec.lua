local array = require "glnn.array"
local expect = require "spec.support.expect"
local files = require "glnn.base.files"
local glnn = require "glnn"
local host = require "spec.double.host"

local UPSCALER = "examples/upscaler/upscaler.onnx"

-- Gives the job's result, and the progress after each step.
local function finish(job)
  local marks = {}
  while not job:step(0) do
    marks[#marks + 1] = job.progress
  end
  return job:result(), marks
end

local function step_to_end(runner)
  repeat
  until runner:step(0)
end

-- An operator whose shader no cache has.
local function new_doubling() return glnn.elementwise(("2.0 * x + 0.0 * %.9f"):format(glnn.clock() % 1)) end

describe("loading in a job", function()
  local x = glnn.rand({ 1, 3, 64, 64 }, { seed = 1 })

  it("gives the model that a plain load gives, with progress that moves", function()
    local options, bytes = { shapes = { x.shape } }, files.read(UPSCALER)
    local expected = glnn.load(UPSCALER, options)(x):tobytes()
    for _, job in ipairs { glnn.load_async(UPSCALER, options), glnn.loadbytes_async(bytes, options) } do
      local model, marks = finish(job)
      assert.equal(expected, model(x):tobytes())
      assert.equal(1, job.progress)
      local moves = 0
      for index = 2, #marks do
        assert.is_true(marks[index] >= marks[index - 1])
        moves = moves + (marks[index] > marks[index - 1] and 1 or 0)
      end
      assert.is_true(moves >= 5 and marks[math.ceil(#marks / 4)] < 0.9)
    end
  end)

  it("compiles a model with open sizes for a guess at them", function()
    local context = glnn.context()
    finally(function() context:close() end)
    local input = glnn.ones({ 1, 3, 64, 64 }, { context = context })
    local model = finish(glnn.load_async(UPSCALER, { context = context }))
    local programs = context:stats().programs
    assert.same({ 1, 3, 128, 128 }, model(input).shape)
    assert.equal(programs, context:stats().programs)
  end)

  it("takes a function, whatever it makes of the guess at its open sizes", function()
    local model = finish(glnn.compile_async(function(y) return y:reshape { 3, 3 } end, { { -1 } }))
    expect.near({ { 0, 1, 2 }, { 3, 4, 5 }, { 6, 7, 8 } }, model(glnn.arange(9)))
  end)

  it("blocks where it cannot pause, as in a module that loads a model", function()
    package.preload.loads_a_model = function() return glnn.load(UPSCALER, { shapes = { x.shape } })(x) end
    finally(function()
      package.preload.loads_a_model, package.loaded.loads_a_model = nil, nil
    end)
    assert.same({ 1, 3, 128, 128 }, finish(glnn.job(require, "loads_a_model")).shape)
  end)

  it("raises at each step what a plain load raises", function()
    local job = glnn.loadbytes_async "not a model"
    expect.error(function() finish(job) end, "not an ONNX")
    expect.error(function() job:result() end, "not an ONNX")
    expect.error(function() glnn.load_async(UPSCALER, { fues = true }) end, "unknown option 'fues'")
    expect.error(function() finish(glnn.compile_async(glnn.elementwise "y", { x })) end, "does not compile")
  end)

  it("has the other thread's binary for each of a model's shaders", function()
    local context = x.context
    local made, compiler = pcall(context.compiler, context)
    if not made then return pending "this takes a driver with program binaries" end
    for _, shader in ipairs(glnn.compile(function(y) return (y * 3):softmax() end, { x }):glsl()) do
      compiler:start(shader.source)
      assert.is_string(compiler:result())
    end
    compiler:close()
  end)

  it("lets jobs take turns with the other thread", function()
    local jobs = { glnn.compile_async(new_doubling(), { x }), glnn.compile_async(new_doubling(), { x }) }
    repeat
      local first, second = jobs[1]:step(0.001), jobs[2]:step(0.001)
    until first and second
    for _, job in ipairs(jobs) do
      expect.near(x * 2, job:result()(x))
    end
  end)

  it("computes large constants in pieces, to the same bytes", function()
    local a, row = array.random({ 1, 301, 3, 173 }, "normal", 1), array.random({ 301, 1, 173 }, "normal", 2)
    for _, call in ipairs {
      { array.map, "mul", "float32", a, row },
      { array.map, "add", "float64", array.random({ 173 }, "normal", 3), a },
      { array.view, a, { 173, 903 }, { 1, 173 }, 0 },
      { array.view, a, { 300, 519 }, { -519, 1 }, 300 * 519 },
      { array.pad, a, { 0, 0, 1, 0 }, { 0, 0, 0, 3 }, 7 },
      { array.reduce, "max", a, 2 },
      { array.convert, a, "int8" },
    } do
      local unpack = require("glnn.base.list").unpack
      local whole, paced, marks = call[1](unpack(call, 2)), finish(glnn.job(unpack(call)))
      assert.is_true(#marks > 1)
      assert.same({ whole.dtype, whole.shape }, { paced.dtype, paced.shape })
      assert.is_true(array.bytes(whole) == array.bytes(paced))
    end
  end)
end)

describe("a model that was made in a job", function()
  local context = glnn.default_context()
  local function texture(byte)
    local made = context:texture { width = 3, height = 2, format = "rgba8" }
    made:write(string.char(byte, byte, byte, 255):rep(6))
    return made
  end

  it("makes runners without making dispatches, and all of them run", function()
    local x = glnn.rand { 2, 5 }
    local model = finish(glnn.compile_async(function(y) return (y * 2):softmax():matmul(y:t()) end, { x }))
    collectgarbage()
    collectgarbage "stop"
    local objects = context:stats().objects
    local runners = { model:runner(), model:runner() }
    assert.equal(objects, context:stats().objects)
    collectgarbage "restart"
    for _, runner in ipairs(runners) do
      assert.is_true(runner:stats().dispatches > 0 and model:stats().dispatches > 0)
      runner:bind(1, x)
      step_to_end(runner)
      expect.near(model(x), runner:output())
    end
  end)

  it("leaves a texture's programs to the first run, and may be bound again meanwhile", function()
    local fresh = glnn.context()
    context = fresh
    finally(function() fresh:close() end)
    local model = finish(glnn.compile_async(function(y) return 1 - y end, { { 1, 2, 3, 3 } }, { context = context }))
    local runner, target, programs = model:runner(), texture(0), context:stats().programs
    runner:bind(1, texture(10))
    runner:bind(2, target)
    assert.equal(programs, context:stats().programs)
    assert.is_false(runner:step(0))
    runner:bind(1, texture(55))
    step_to_end(runner)
    assert.equal(string.char(200, 200, 200, 255):rep(6), target:read())
  end)
end)

describe("a runner whose context is lost", function()
  local context, runner
  local function replace()
    host.close()
    assert(host.open())
  end

  before_each(function()
    assert(host.open())
    context = glnn.context { adopt = true, recover = true }
    local total = glnn.state({ 2, 300 }, { initial = 1 })
    runner = glnn
      .compile(function(y)
        total:write(total:read():narrow(1, 1, 1) + y:softmax() * 300, 1, 1)
        return total:read()[1]:mean()
      end, { { 1, 300 } }, { context = context })
      :runner()
    runner:bind(1, glnn.ones({ 1, 300 }, { context = context }))
    runner:execute()
    runner:execute()
  end)
  after_each(function()
    context:close()
    host.close()
  end)

  it("forgets a fault that went with it, and still reports new ones", function()
    local cache, position = glnn.state { 2 }, glnn.tensor({ 3 }, { dtype = "int32", context = context })
    local function body(at)
      cache:write({ 5 }, 1, at)
      return cache:read() + 1
    end
    local writer = glnn.compile(body, { position }, { context = context }):runner()
    writer:bind(1, position)
    writer:execute()
    replace()
    for _ = 1, 3 do
      position:write { 2 }
      writer:execute()
      assert.same({ 1, 6 }, writer:output():totable())
      position:write { 3 }
      writer:execute()
      expect.error(function() writer:wait() end, "position 3 does not fit")
    end
  end)

  it("starts its state again", function()
    replace()
    runner:execute()
    expect.near(2, runner:output():item())
  end)

  for _, saves in ipairs { false, true } do
    it(saves and "goes on with a stepped run if it was saved" or "starts a stepped run again", function()
      for pause = 1, math.huge do
        local done = false
        for _ = 1, pause do
          done = done or runner:step(0)
        end
        if done then return assert.is_true(pause > 2) end
        if saves then context:save() end
        replace()
        step_to_end(runner)
        expect.near(saves and 3 + pause or 2, runner:output():item())
      end
    end)
  end
end)
