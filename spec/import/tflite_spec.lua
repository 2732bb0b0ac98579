local cases = require "spec.support.cases"
local expect = require "spec.support.expect"
local files = require "glnn.base.files"
local formats = require "glnn.formats"
local glnn = require "glnn"
local tflite = require "glnn.import.tflite"

local FIXTURES = "spec/fixtures/tflite/"

local function load_case(name) return glnn.load(cases.model_path(FIXTURES .. name)) end

describe("a TFLite model", function()
  it("is refused with all that it lacks in one message", function()
    expect.error(
      function() glnn.load(FIXTURES .. "lacking.tflite") end,
      "glnn: unsupported",
      "operator HASHTABLE_SIZE",
      "custom operator Mystery",
      "fused_activation_function = TANH in ADD",
      "dtype complex64 in CAST",
      "dtype complex128"
    )
  end)

  it("takes any batch where the file leaves it open", function()
    local model = load_case "transpose_conv_open_batch"
    local x = cases.tensors(FIXTURES .. "transpose_conv_open_batch", "input")[1]
    local y = cases.tensors(FIXTURES .. "transpose_conv_open_batch", "output")[1]
    assert.equal(-1, model.inputs[1].shape[1])
    expect.near(y:narrow(1, 1, 1), model(x:narrow(1, 1, 1)), 1e-4)
    expect.near(y:tile { 3, 1, 1, 1 }, model(x:tile { 3, 1, 1, 1 }), 1e-4)
  end)

  it("tells its quantization, labels, files and metadata", function()
    local model = glnn.load(FIXTURES .. "labelled.tflite")
    assert.same({ scale = 0.5, zero_point = 128, dtype = "uint8" }, model.inputs[1].quantization)
    assert.same({ "cat", "dog" }, model.outputs[1].labels)
    assert.same({ ["labels.txt"] = "cat\ndog\n" }, model.files)
    assert.equal("Pets", model.metadata.name)
    expect.near({ -1, 2 }, model { 126, 132 })
  end)

  it("keeps a state for each runner", function()
    local folder = FIXTURES .. "built_lstm_int8"
    local model, x = load_case "built_lstm_int8", cases.tensors(folder, "input")[1]
    local first, runner = model(x), model:runner()
    runner:bind(1, x)
    runner:execute()
    assert.same(first:totable(), runner:output(1):totable())
    runner:execute()
    assert.same(model(x):totable(), runner:output(1):totable())
    assert.is_false(first:equal(runner:output(1)))
  end)

  it("decodes boxes on the device, and tells the shapes of its detections", function()
    local model = load_case "built_detection_fast"
    assert.same({ 1, 6, 4 }, model.outputs[1].shape)
    cases.check_model(model, FIXTURES .. "built_detection_fast")
    assert.equal(1, model:stats().host_operators)
    assert.is_true(model:stats().dispatches > 0)
  end)

  it("finds nothing where no score reaches the threshold", function()
    for _, name in ipairs { "built_detection_fast", "built_detection_regular" } do
      local boxes, _, scores, count = load_case(name)(glnn.zeros { 1, 30, 6 }, glnn.zeros { 1, 30, 4 })
      expect.near({ 0, 0, 0 }, { boxes:abs():amax():item(), scores:amax():item(), count:item() })
    end
  end)

  it("leaves its source as it was read", function()
    for _, name in ipairs { "built_detection_fast", "built_lstm_int8", "conv_int8" } do
      local bytes = files.read(cases.model_path(FIXTURES .. name))
      assert.same(formats.tflite(bytes), tflite.define(formats.tflite(bytes)).source)
    end
  end)
end)
