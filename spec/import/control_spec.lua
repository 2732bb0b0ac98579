local array = require "glnn.array"
local cases = require "spec.support.cases"
local expect = require "spec.support.expect"
local glnn = require "glnn"
local onnx = require "spec.support.onnx"

-- Adds x to itself as often as the input says or, without one, for as long as the sum is positive.
local function loop_bytes(is_counted)
  local body = {
    inputs = { "turn", "going", "sum" },
    outputs = { is_counted and "going" or "positive", "next" },
    nodes = { { "Add", { "sum", "x" }, { "next" } }, { "Greater", { "next", "zero" }, { "positive" } } },
  }
  return onnx.model {
    inputs = { { "x", { 1 } }, is_counted and { "turns", {}, "int64" } or nil },
    outputs = { "y" },
    constants = { yes = array.from_nested(true, "bool"), zero = array.from_nested(0, "float32") },
    nodes = { { "Loop", { is_counted and "turns" or "", "yes", "x" }, { "y" }, { body = body } } },
  }
end

describe("a file's loop", function()
  it("that counts is one plan for any number of turns", function()
    local model = glnn.loadbytes(loop_bytes(true))
    for _, turns in ipairs { 5, 3000, 17 } do
      assert.same({ 2 * (turns + 1) }, model({ 2 }, turns):totable())
    end
    assert.same({ 1, 0 }, { model:stats().plans, model:stats().host_operators })
    assert.same({ 2 }, model({ 2 }, 0):totable())
  end)

  it("that Keras wrote is a region, and not unrolled", function()
    local model = glnn.load(cases.model_path "spec/fixtures/tflite/keras_recurrent_while")
    assert.equal(0, model:stats().host_operators)
    assert.is_true(#model:glsl() < 20)
  end)

  it("that never ends stops at the limit, which the user sets", function()
    local model = glnn.loadbytes(loop_bytes(), { loop_limit = 20 })
    expect.error(function() model { 1 } end, "more than 20 turns", "loop_limit", "Loop")
    assert.same({ -2 }, model({ -1 }):totable())
    expect.error(function() glnn.loadbytes(loop_bytes(true), { loop_limit = 20 })({ 1 }, 21) end, "loop_limit")
  end)

  it("that never ends can be stepped and cancelled", function()
    local runner = glnn.loadbytes(loop_bytes()):runner()
    runner:bind(1, glnn.tensor { 1 })
    for _ = 1, 5 do
      assert.is_false(runner:step(0.001))
    end
    runner:cancel()
    runner:bind(1, glnn.tensor { -1 })
    runner:execute()
    assert.same({ -2 }, runner:output(1):totable())
  end)
end)

describe("TFLite's resource variables", function()
  local path = "spec/fixtures/tflite/streaming"

  local function follows_litert(run, count)
    local frames, outputs = glnn.npy.load(path .. "_inputs.npy"), {}
    for index = 1, count do
      outputs[index] = run(frames[index]):totable()
    end
    expect.near(glnn.npy.load(path .. "_outputs.npy"):narrow(1, 1, count), glnn.tensor(outputs), 1e-5)
  end

  it("match LiteRT over 100 runs, again after a reset, and in a saved model", function()
    local model, saved = glnn.load(path .. ".tflite"), os.tmpname()
    follows_litert(model, 100)
    model:reset()
    follows_litert(model, 100)
    model:save(saved)
    follows_litert(glnn.load(saved), 5)
    os.remove(saved)
  end)

  it("are each runner's own", function()
    local model = glnn.load(path .. ".tflite")
    local runner = model:runner()
    follows_litert(function(frame)
      model(frame:flip(-1))
      runner:bind(1, frame)
      runner:execute()
      return runner:output(1)
    end, 5)
  end)
end)
