local array = require "glnn.array"
local cases = require "spec.support.cases"
local expect = require "spec.support.expect"
local files = require "glnn.base.files"
local glnn = require "glnn"
local onnx = require "spec.support.onnx"

local function integers(numbers) return array.from_nested(numbers, "int64") end

-- Runs a model at each size, checks it against a copy compiled for that shape alone, and counts its plans.
local function plans_for(bytes, shapes)
  local model = glnn.loadbytes(bytes)
  for _, shape in ipairs(shapes) do
    local x = glnn.randn(shape, { seed = 1 })
    local fixed = glnn.compile(function(input) return model(input) end, { shape })
    expect.near(fixed(x), model(x), 1e-4)
  end
  return model:stats().plans
end

describe("an imported model's open sizes", function()
  it("may be 0 in a causal convolution, which then keeps its state", function()
    local model = glnn.loadbytes(onnx.model {
      inputs = { { "x", { 1, 1, -1 } }, { "past", { 1, 1, 2 } } },
      outputs = { "y", "present" },
      constants = { weight = array.from_nested({ { { 1, 2, 3 } } }, "float32") },
      nodes = { { "CausalConvWithState", { "x", "weight", "", "past" }, { "y", "present" } } },
    })
    local y, present = model(glnn.zeros { 1, 1, 0 }, { { { 4, 5 } } })
    assert.same({ { 1, 1, 0 }, { { { 4, 5 } } } }, { y.shape, present:totable() })
  end)

  it("may be 0 in a backward slice", function()
    local flip = glnn.loadbytes(onnx.model {
      inputs = { { "x", { -1 } } },
      outputs = { "y" },
      constants = { back = integers { -1 }, stop = integers { -1000 }, axes = integers { 0 } },
      nodes = { { "Slice", { "x", "back", "stop", "axes", "back" }, { "y" } } },
    })
    assert.same({ 0 }, flip(glnn.zeros { 0 }).shape)
    assert.same({ 3, 2, 1 }, flip({ 1, 2, 3 }):totable())
  end)

  it("stay open through ONNX's shape arithmetic, slices, ranges and resizes", function()
    local bytes = onnx.model {
      inputs = { { "x", { 1, 2, -1 } } },
      outputs = { "y" },
      constants = {
        zero = integers(0),
        one = integers(1),
        last = integers(-1),
        ones = integers { 1 },
        far = integers { 2 ^ 53 },
        rest = integers { -1 },
        scales = array.from_nested({ 1, 1, 1.5 }, "float32"),
      },
      nodes = {
        { "Resize", { "x", "", "scales" }, { "wide" }, { mode = "linear" } },
        { "Slice", { "wide", "ones", "far", "rest" }, { "tail" } },
        { "Shape", { "tail" }, { "shape" } },
        { "Gather", { "shape", "last" }, { "length" } },
        { "Range", { "zero", "length", "one" }, { "places" } },
        { "Cast", { "places" }, { "ramp" }, { to = 1 } },
        { "Add", { "tail", "ramp" }, { "sum" } },
        { "Reshape", { "length", "ones" }, { "lengths" } },
        { "Concat", { "lengths", "rest" }, { "rows" }, { axis = 0 } },
        { "Reshape", { "sum", "rows" }, { "y" } },
      },
    }
    assert.equal(1, plans_for(bytes, { { 1, 2, 15 }, { 1, 2, 14 }, { 1, 2, 13 } }))
  end)

  it("stay open in TFLite", function()
    local bytes = files.read(cases.model_path "spec/fixtures/tflite/transpose_conv_open_batch")
    local shape = glnn.loadbytes(bytes).inputs[1].shape
    local function batch(size) return { size, shape[2], shape[3], shape[4] } end
    assert.equal(1, plans_for(bytes, { batch(5), batch(7), batch(6) }))
  end)

  it("let a decoder's cache grow for 200 tokens with a handful of plans", function()
    local folder = "spec/fixtures/onnx/decoder_with_cache"
    local model, keys, values =
      glnn.load(cases.model_path(folder)), glnn.zeros { 1, 2, 0, 8 }, glnn.zeros { 1, 2, 0, 8 }
    local ids, logits = glnn.randint(0, 64, { 1, 200 }, { seed = 1, dtype = "int64" }), nil
    local function mask(length) return glnn.ones({ 1, length }, "int64") end
    local empty = keys
    for place = 1, 200 do
      logits, keys, values = model(ids:narrow(2, place, 1), mask(place), { { place - 1 } }, keys, values)
    end
    assert.is_true(model:stats().plans <= 5)
    local at_once = model(ids, mask(200), glnn.arange(200, "int64"):unsqueeze(1), empty, empty)
    expect.near(at_once:narrow(2, 200, 1), logits, 1e-3)
  end)
end)
