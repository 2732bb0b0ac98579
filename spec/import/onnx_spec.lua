local array = require "glnn.array"
local expect = require "spec.support.expect"
local files = require "glnn.base.files"
local formats = require "glnn.formats"
local glnn = require "glnn"
local importer = require "glnn.import.onnx"
local lfs = require "lfs"
local onnx = require "spec.support.onnx"

-- A model from x to y, unless it says otherwise.
local function bytes_of(model)
  model.inputs, model.outputs = model.inputs or { { "x", { -1 } } }, model.outputs or { "y" }
  return onnx.model(model)
end

local function load(model) return glnn.loadbytes(bytes_of(model)) end

local function refuses(model, ...)
  expect.error(function() load(model) end, ...)
end

local function branch(operator, input)
  return { nodes = { { operator, { input }, { "inner" } } }, outputs = { "inner" } }
end

describe("the ONNX importer", function()
  it(
    "names in one message all that it lacks, in subgraphs and functions too",
    function()
      refuses(
        {
          inputs = { { "x", { 1 } }, { "words", { 1 }, "string" } },
          functions = {
            {
              name = "F",
              domain = "local",
              inputs = { "a" },
              outputs = { "b" },
              nodes = { { "StringSplit", { "a" }, { "b" } } },
            },
          },
          nodes = {
            { "Relu", { "x" }, { "a" }, { slope = 2 } },
            { "Pad", { "a", "a" }, { "b" }, { mode = "spiral" } },
            { "Cast", { "b" }, { "c" }, { to = 14 } },
            { "Sin", { "c", "c" }, { "d", "e" } },
            { "Relu", { "d" }, { "f" }, domain = "com.example" },
            { "F", { "f" }, { "g" }, domain = "local" },
            { "If", { "g" }, { "y" }, { then_branch = branch("ImageDecoder", "g"), else_branch = branch("Abs", "g") } },
          },
        },
        "glnn: unsupported",
        "dtype string",
        "attribute slope of Relu",
        "Pad with mode 'spiral'",
        "dtype complex64 in Cast",
        "input 2 of Sin",
        "output 2 of Sin",
        "operator com.example.Relu",
        "operator StringSplit",
        "operator ImageDecoder"
      )
    end
  )

  it(
    "refuses an opset that it does not know",
    function() refuses({ opset = 99, nodes = { { "Relu", { "x" }, { "y" } } } }, "unsupported opset 99") end
  )

  it("says what is wrong with a malformed graph", function()
    refuses({ nodes = { { "Add", { "x" }, { "y" } } } }, "Add 'y' lacks input 2")
    refuses({ nodes = { { "MaxPool", { "x" }, { "y" } } } }, "MaxPool lacks its attribute kernel_shape")
    refuses({ nodes = { { "Elu", { "x" }, { "y" }, { alpha = "one" } } } }, "alpha of Elu must be a number")
    refuses({ nodes = { { "Relu", { "z" }, { "y" } } } }, "never defines 'z'")
    refuses(
      { inputs = { { "x", { 2 } } }, nodes = { { "Softmax", { "x" }, { "y" }, { axis = 1 } } } },
      "axis 1",
      "Softmax"
    )
  end)

  it("refuses a function that calls itself", function()
    local call = { "F", { "x" }, { "y" }, domain = "local" }
    local recursive = { name = "F", domain = "local", inputs = { "x" }, outputs = { "y" }, nodes = { call } }
    refuses({ nodes = { call }, functions = { recursive } }, "unsupported function F")
  end)

  it("takes the branch that each run's data chooses", function()
    local model = load {
      constants = { zero = array.from_nested(0, "float32") },
      nodes = {
        { "ReduceSum", { "x" }, { "sum" } },
        { "Less", { "sum", "zero" }, { "negative" } },
        { "If", { "negative" }, { "y" }, { then_branch = branch("Abs", "x"), else_branch = branch("Neg", "sum") } },
      },
    }
    for _ = 1, 2 do
      assert.same({ 1, 5 }, model({ 1, -5 }):totable())
      assert.same({ -3 }, model({ 1, 2 }):totable())
    end
  end)

  it("follows an input whose values decide a shape", function()
    local model = load {
      inputs = { { "x", { 4 } }, { "shape", { 2 }, "int64" } },
      nodes = { { "Reshape", { "x", "shape" }, { "y" } } },
    }
    assert.same({ { 1, 2 }, { 3, 4 } }, model({ 1, 2, 3, 4 }, { 2, -1 }):totable())
    assert.same({ { 1, 2, 3, 4 } }, model({ 1, 2, 3, 4 }, { 1, 4 }):totable())
  end)

  it("shares its weights, and most programs, between sequence lengths", function()
    local context = glnn.context()
    finally(function() context:close() end)
    local bytes = bytes_of {
      inputs = { { "x", { -1, 256 } } },
      constants = { w = array.random({ 256, 256 }, "normal", 1) },
      nodes = {
        { "MatMul", { "x", "w" }, { "keys" } },
        { "Gemm", { "x", "keys" }, { "scores" }, { transB = 1 } },
        { "Softmax", { "scores" }, { "y" } },
      },
    }
    local model = glnn.loadbytes(bytes, { context = context })
    local function run(length)
      local x = glnn.zeros({ length, 256 }, { context = context })
      local y = model(x)
      expect.near(1 / length, y:totable()[length][1])
      x:close()
      y:close()
      return context:stats()
    end
    local first, last = run(13), nil
    for length = 14, 33 do
      last = run(length)
    end
    assert.is_true(last.programs <= 2 * first.programs, ("%d, then %d programs"):format(first.programs, last.programs))
    assert.is_true(last.peak_bytes < first.bytes + 256 * 256 * 4)
  end)

  it("wraps narrow integers between operators", function()
    local model = load {
      inputs = { { "x", { 2 }, "uint8" } },
      nodes = { { "Add", { "x", "x" }, { "sum" } }, { "Cast", { "sum" }, { "y" }, { to = 1 } } },
    }
    assert.same({ 144, 6 }, model({ 200, 3 }):totable())
  end)

  -- The expected places are those of ONNX Runtime.
  it("finds the nearest pixel under a scale that float32 rounds up", function()
    local function resized(opset, operator, inputs, scale, attributes)
      local model = load {
        opset = opset,
        constants = { scales = array.from_nested({ scale }, "float32") },
        nodes = { { operator, inputs, { "y" }, attributes } },
      }
      return model({ 0, 1, 2, 3, 4, 5, 6, 7, 8 }):totable()
    end
    local floored = { coordinate_transformation_mode = "asymmetric", nearest_mode = "floor" }
    assert.same({ 0, 3, 6 }, resized(13, "Resize", { "x", "", "scales" }, 1 / 3, floored))
    assert.same({ 1, 4, 7 }, resized(13, "Resize", { "x", "", "scales" }, 1 / 3, { nearest_mode = "floor" }))
    assert.same({ 0, 0, 1, 2, 3, 4, 5, 5, 6, 7 }, resized(9, "Upsample", { "x", "scales" }, 1.2))
  end)

  it("adds operands whose layouts differ", function()
    local model = load {
      inputs = { { "x", { 2, 2 } } },
      nodes = { { "Transpose", { "x" }, { "t" } }, { "Concat", { "x", "t" }, { "y" }, { axis = 0 } } },
    }
    assert.same({ { 1, 2 }, { 3, 4 }, { 1, 3 }, { 2, 4 } }, model({ { 1, 2 }, { 3, 4 } }):totable())
  end)
end)

describe("an ONNX model with external data", function()
  local root, folder

  local function model_naming(location)
    local weights = { dtype = "float32", shape = { 2 }, external = { location = location, offset = "4" } }
    local bytes = bytes_of { constants = { w = weights }, nodes = { { "Add", { "x", "w" }, { "y" } } } }
    files.write(folder .. "/model.onnx", bytes)
    return folder .. "/model.onnx", bytes
  end

  setup(function()
    root = os.tmpname()
    folder = root .. ".model"
    assert(lfs.mkdir(folder))
    for _, path in ipairs { root, folder .. "/weights" } do
      files.write(path, array.from_nested({ 1, 10, 20 }, "float32").bytes)
    end
  end)

  teardown(function()
    for _, path in ipairs { folder .. "/weights", folder .. "/model.onnx", folder, root } do
      os.remove(path)
    end
  end)

  it("reads it once, after which the source needs no path", function()
    local path, bytes = model_naming "weights"
    assert.same({ 11, 22 }, glnn.load(path)({ 1, 2 }):totable())
    local source = importer.define(formats.onnx(bytes), path).source
    assert.same({ 10, 20 }, importer.define(source).constants.w:totable())
  end)

  it("cannot be loaded from bytes", function()
    expect.error(function() glnn.loadbytes((select(2, model_naming "weights"))) end, "'weights'", "by its path")
  end)

  it("may not name a file outside its folder", function()
    for _, location in ipairs { root, "../" .. root:match "[^/]*$" } do
      expect.error(function() glnn.load((model_naming(location))) end, "outside the model's folder")
    end
  end)
end)

describe("glnn.register_operator", function()
  local function scaled(attributes)
    return { nodes = { { "Scale", { "x" }, { "y" }, attributes, domain = "com.example" } } }
  end

  it("adds an ONNX operator, with defaults for its attributes", function()
    refuses(scaled {}, "unsupported operator com.example.Scale")
    glnn.register_operator("onnx", "Scale", {
      domain = "com.example",
      attributes = { by = 2, shift = false },
      build = function(attributes, x) return x * attributes.by + (attributes.shift or 0) end,
    })
    assert.same({ 2, 4 }, load(scaled {})({ 1, 2 }):totable())
    assert.same({ 1.5, 2 }, load(scaled { by = 0.5, shift = array.from_nested(1, "float32") })({ 1, 2 }):totable())
    refuses(scaled { colour = 1 }, "unsupported attribute colour of com.example.Scale")
  end)

  it("replaces a TFLite operator", function()
    local entries = require("glnn.import.tflite").entries
    local original = entries.ROUND
    finally(function() entries.ROUND = original end)
    glnn.register_operator("tflite", "ROUND", { build = function(_, x) return x * 3 end })
    local case = "spec/fixtures/tflite/floor_ceil_round_sign/"
    local x = glnn.npy.load(case .. "input_0.npy")
    local tripled = 0
    for _, output in ipairs { glnn.load(case .. "model.tflite")(x) } do
      tripled = tripled + (output:allclose(x * 3) and 1 or 0)
    end
    assert.equal(1, tripled)
  end)

  it("says what is wrong with an operator", function()
    expect.error(function() glnn.register_operator("caffe", "A", { build = print }) end, "onnx, tflite")
    expect.error(function() glnn.register_operator("onnx", "A", {}) end, "build must be a function")
    expect.error(function() glnn.register_operator("onnx", "A", { build = print, attrs = {} }) end, "'attrs'")
    glnn.register_operator("onnx", "Scale", { domain = "com.example", build = function() return 1 end })
    expect.error(function() load(scaled {}) { 1 } end, "result 1 of Scale: expected a tensor")
  end)
end)
