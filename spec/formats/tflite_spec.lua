local formats = require "glnn.formats"
local list = require "glnn.base.list"
local support = require "spec.formats.support"
local contents = support.contents

describe("the TFLite reader", function()
  local bytes = support.fixture "everything.tflite"
  local source = formats.tflite(bytes)
  local graph = source.graph

  it("names every tensor once", function()
    assert.same({ { "x", "x_1", "" }, { "tensor_2" } }, { graph.nodes[1].inputs, graph.nodes[1].outputs })
    assert.same({ dtype = "float32", shape = { 2 }, variable = true }, graph.tensors.state)
  end)

  it("gives quantization per tensor and per channel", function()
    assert.same({ scale = 0.5, zero_point = 128 }, graph.tensors.x.quantization)
    assert.same({ scale = { 0.25, 2 }, zero_point = { 0, 1 }, axis = 2 }, graph.tensors.x_1.quantization)
    assert.is_nil(graph.tensors.tensor_2.quantization)
  end)

  it("gives ports their open dimensions, normalisation and labels", function()
    local x = graph.inputs[1]
    assert.same({ "x", "uint8", { -1, 2 }, { 1, 2 } }, { x.name, x.dtype, x.shape, x.stored_shape })
    assert.same({ { 127.5 }, { 1, 2 }, graph.tensors.x.quantization }, { x.mean, x.std, x.quantization })
    assert.same({ "cat", "", "dog" }, graph.outputs[1].labels)
  end)

  it("gives an output's role and threshold, and names what would change its meaning", function()
    local outputs = formats.tflite(support.fixture "detector.tflite").graph.outputs
    assert.same({ "location", 0.25 }, { outputs[1].role, outputs[4].least_score })
    assert.same(
      { false, "BoundingBoxProperties", "BoundingBoxProperties", false, "ScoreCalibrationOptions" },
      list.map(outputs, function(port) return port.unapplied or false end)
    )
  end)

  it("gives metadata, and embedded files whether stored or deflated", function()
    assert.same({ producer = "make.py", name = "Tiny", version = "v1", licence = "MIT" }, source.metadata)
    assert.same({ ["labels.txt"] = "\239\187\191cat\r\n\r\ndog\r\n", ["notes.txt"] = "stored as it is" }, source.files)
  end)

  it("finds constants inside the FlatBuffer and after it, and empty ones", function()
    assert.same({ "int8", { 1, 2 }, "\5\6" }, contents(graph.constants.x_1))
    assert.equal(bytes, graph.constants.x_1.bytes)
    assert.same({ "uint8", { 4 }, "wxyz" }, contents(graph.constants.far))
    assert.same({ dtype = "int32", shape = { 0 }, bytes = "" }, graph.constants.nothing)
    assert.same({}, { graph.constants.x, graph.constants.state, graph.constants.tensor_2 })
  end)

  it("densifies sparse blocks", function()
    local rows = "\0\0\1\2" .. "\0\0\3\4" .. "\5\6\0\0" .. "\7\8\0\0"
    assert.same({ "int8", { 4, 4 }, rows }, contents(graph.constants.sparse))
  end)

  it("gives the options of both unions, with defaults", function()
    assert.same({ "CONV_2D", "STABLEHLO_TRANSPOSE" }, { graph.nodes[1].operator, graph.nodes[2].operator })
    assert.same({
      padding = "VALID",
      stride_w = 2,
      stride_h = 3,
      fused_activation_function = "RELU6",
      dilation_w_factor = 1,
      dilation_h_factor = 1,
      quantized_bias_type = "float32",
    }, graph.nodes[1].attributes)
    assert.same({ permutation = { 1, 0 } }, graph.nodes[2].attributes)
    assert.same({ fused_activation_function = "NONE", pot_scale_int16 = true }, graph.nodes[5].attributes)
    assert.same({ unknown_options = true }, graph.nodes[6].attributes)
  end)

  it("decodes custom options that are a FlexBuffer map, and only those", function()
    local flexible, raw = graph.nodes[3], graph.nodes[4]
    assert.same({ "Mine", true }, { flexible.operator, flexible.custom })
    assert.same({ count = -300, ratio = 0.5, fast = true, mode = "soft" }, flexible.attributes)
    assert.same({ {}, "\1\0\0\0\2\0\0\0\2\0\0\0" }, { raw.attributes, raw.custom_options })
  end)

  it("refuses every truncation of the model", function()
    for size = 8, bytes:find("wxyz", 1, true) + 2 do
      support.refuses(formats.tflite, bytes:sub(1, size), "truncated")
    end
  end)

  it("refuses a damaged embedded file", function()
    local damaged = bytes:gsub("as it is", "as it IS")
    support.refuses(formats.tflite, damaged, "'notes.txt' fails its checksum")
  end)

  for name, message in pairs {
    dangling = "refers to tensor 1, but has 1",
    short_buffer = "'w' needs 12 bytes",
    sparse_index = "'sparse' is inconsistent",
    sparse_huge = "memory limit",
    shared = "memory limit",
  } do
    local file = name .. ".tflite"
    it("refuses " .. file, function() support.refuses(formats.tflite, support.fixture(file), message) end)
  end
end)
