local expect = require "spec.support.expect"
local files = require "glnn.base.files"
local glnn = require "glnn"
local list = require "glnn.base.list"
local store = require("glnn.core").store
local support = require "spec.model.support"

local fixture, reloaded = support.fixture, support.reloaded

local function assert_same_results(body, model, ...)
  local wanted, got = { body(...) }, { model(...) }
  assert.equal(#wanted, #got)
  for index, tensor in ipairs(wanted) do
    assert.same({ tensor.shape, tensor.dtype }, { got[index].shape, got[index].dtype })
    expect.near(tensor, got[index], 1e-4)
  end
end

local function check_open_onnx(model)
  assert.same({ -1, 2 }, model.inputs[1].shape)
  assert.equal("testing", model.metadata.purpose)
  local roots, found = model { { 4, 0 }, { 0, 1 } }
  expect.near({ { 2, 0, 4 }, { 0, 1, 3 } }, roots)
  assert.same({ { 0, 0, 1, 1 }, { 0, 2, 1, 2 } }, found:totable())
  expect.near({ { 3, 0, 6 } }, (model { { 9, 0 } }))
end

local function check_quantized(model)
  local result = model(glnn.npy.load(fixture "quantized_input.npy"))
  assert.equal("int8", result.dtype)
  assert.is_true((result - glnn.npy.load(fixture "quantized_output.npy")):abs():max():item() <= 1)
end

for version = 1, 2 do
  describe(("a version %d file"):format(version), function()
    local function saved(kind) return glnn.load(fixture(("version%d_%s.glnn"):format(version, kind))) end

    it("of an ONNX model loads", function() check_open_onnx(saved "onnx") end)

    it("of a TFLite model loads", function() check_quantized(saved "tflite") end)

    it("of a composed model loads", function()
      local model = saved "composed"
      assert.same({ -1, 10 }, model.outputs[1].shape)
      assert_same_results(support.medley(), model, glnn.randn({ 2, 3, 9, 6 }, { seed = 1 }))
    end)

    it("keeps each kind of formula", function()
      local model, body = saved "formulas", support.formulas()
      -- The version 2 file holds only the sizes that the function was traced at.
      for _, rows in ipairs { 1, 7, 8, 9, 10, version == 1 and 5000 or 100 } do
        assert_same_results(body, model, glnn.randn({ rows, 3 }, { seed = 1 }))
      end
      assert_same_results(body, reloaded(model), glnn.randn({ 22, 3 }, { seed = 1 }))
      assert.equal(
        "matmul",
        list.filter(model:layers(), function(layer) return layer.operator == "matmul" end)[1].operator
      )
    end)

    it("needs only glnn.core", function()
      local code = [[
      package.preload["glnn.formats"] = function() error "absent" end
      local glnn = require "glnn"
      for _, kind in ipairs { "onnx", "tflite", "composed" } do
        io.write(#glnn.load("spec/fixtures/glnn/versionN_" .. kind .. ".glnn").outputs, " ")
      end
      print(select(2, pcall(glnn.load, "spec/fixtures/glnn/open.onnx")))]]
      assert.matches(
        "^2 1 3 .*need the module glnn.formats",
        support.in_process("", (code:gsub("versionN", "version" .. version)))
      )
    end)
  end)
end

describe("a version 2 file of a function", function()
  it("keeps encoded weights, a cache and attention", function()
    local model, body = glnn.load(fixture "version2_decoder.glnn"), support.decoder()
    local function integers(numbers) return glnn.tensor(numbers, { dtype = "int32" }) end
    assert_same_results(body, model, integers { 3, 31, 0 }, integers { 1 })
    assert_same_results(body, model, integers { 7 }, integers { 4 })
  end)

  it("keeps loops, states, random numbers and questions about sizes, as one saved now does", function()
    for _, model in ipairs {
      glnn.load(fixture "version2_stateful.glnn"),
      (reloaded(glnn.compile(support.stateful(), { { -1, 2 } }))),
    } do
      local body = support.stateful()
      for _, rows in ipairs { 3, 1, 9, 4, 5 } do
        assert_same_results(body, model, glnn.randn({ rows, 2 }, { seed = rows }))
      end
      model:reset()
      assert_same_results(support.stateful(), model, glnn.ones { 2, 2 })
    end
  end)
end)

describe("saving an imported model", function()
  it("keeps open dimensions and metadata, and gives the same file again", function()
    local model, bytes = reloaded(glnn.load(fixture "open.onnx"))
    check_open_onnx(model)
    assert.is_true(bytes == select(2, reloaded(model)))
  end)

  it("keeps 8-bit weights and quantization", function()
    local original = glnn.load(fixture "quantized.tflite")
    local model, bytes = reloaded(original)
    check_quantized(model)
    assert.same(original.inputs, model.inputs)
    for _, constant in pairs(store.decode(bytes).source.graph.constants) do
      assert.equal(#constant.shape == 4 and "int8" or "int32", constant.dtype)
    end
  end)

  it("keeps 4-bit weights packed", function()
    local model, bytes = reloaded(glnn.load(fixture "nibbles.onnx"))
    assert.same({ -14, 18, 28 }, model({ 0, 0, 0 }):totable())
    assert.is_true(#bytes < 3500)
  end)

  it("fixes the shapes that it is given, in the file only", function()
    local model = glnn.load(fixture "open.onnx")
    assert.same({ 7, 2 }, reloaded(model, { shapes = { x = { 7, 2 } } }).inputs[1].shape)
    check_open_onnx(model)
    expect.error(function() model:save("unused", { shapes = { y = {} } }) end, "no input is 'y'")
    expect.error(function() model:save("unused", { fp16 = true }) end, "unknown option 'fp16'")
  end)

  it("refuses to replace a model of another format", function()
    local path = os.tmpname()
    finally(function() os.remove(path) end)
    for _, name in ipairs { "open.onnx", "quantized.tflite" } do
      files.write(path, files.read(fixture(name)))
      expect.error(function() glnn.load(path):save(path) end, "another format", "ends in .glnn")
      expect.error(function() glnn.nn.Linear(1, 1):save(path) end, "another format", "ends in .safetensors")
      assert.is_true(files.read(fixture(name)) == files.read(path))
    end
    files.write(path, files.read(fixture "version1_onnx.glnn"))
    glnn.load(path):save(path)
    check_open_onnx(glnn.load(path))
  end)

  it("needs a user's operator to be registered again", function()
    local tree = store.decode(files.read(fixture "version1_onnx.glnn"))
    tree.source.graph.nodes[2].operator = "MyRoot"
    expect.error(function() glnn.loadbytes(store.encode(tree)) end, "unsupported", "MyRoot")
    glnn.register_operator("onnx", "MyRoot", { build = function(_, x) return x:sqrt() end })
    check_open_onnx(reloaded(glnn.loadbytes(store.encode(tree))))
  end)
end)

describe("saving a composed model", function()
  it("keeps sizes open through float arithmetic on them, and through several resizes", function()
    local function offset(x) return x + glnn.full({}, x:open_size(1)):sqrt() / 4 end
    assert_same_results(offset, support.reloaded(glnn.compile(offset, { { -1 } })), glnn.ones { 5000 })
    local doubling = { scale_factor = 2, mode = "bilinear" }
    local function enlarge(x) return x:interpolate(doubling):interpolate(doubling) end
    assert_same_results(
      enlarge,
      support.reloaded(glnn.compile(enlarge, { { 1, 3, -1, -1 } })),
      glnn.rand { 1, 3, 5, 7 }
    )
  end)

  it("keeps the weights that it runs with, and its metadata", function()
    for _, size in ipairs { 2, -1 } do
      local weights = glnn.tensor { 2, 3 }
      local model = glnn.compile(function(x) return x * weights end, { { size, 2 } }, { outputs = { "y" } })
      local x = glnn.ones { 2, 2 }
      model(x)
      weights:write { 5, 7 }
      model.metadata.author, model.files["labels.txt"] = "someone", "cat"
      local again, bytes = reloaded(model)
      assert.same({ { 2, 3 }, { 2, 3 } }, again:run({ input1 = x }).y:totable())
      assert.same({ { author = "someone" }, { ["labels.txt"] = "cat" } }, { again.metadata, again.files })
      assert.is_true(bytes == select(2, reloaded(again)))
    end
  end)

  it("refuses when its function now uses other weights than its plan", function()
    local weights = glnn.tensor { 2, 3 }
    local model = glnn.compile(function(x) return x * weights end, { { -1, 2 } })
    model { { 1, 1 } }
    weights = glnn.tensor { 5, 7 }
    expect.error(function() model:save "unused" end, "no longer computes what it did")
  end)

  it("includes the loaded models that it calls", function()
    local inner = glnn.load(fixture "quantized.tflite")
    check_quantized(reloaded(glnn.compile(function(x) return inner(x) end, inner.inputs)))
  end)

  local image, rows, square = { -1, 3, -1, -1 }, { -1, -1, 4 }, { -1, 1, -1, -1 }
  local kernel = glnn.randn({ 3, 2, 4, 4 }, { seed = 2 })
  local OPEN = {
    { "a bit of everything", support.medley(), { image }, { { 1, 3, 11, 18 } }, reads_sizes = true },
    { "statistics", function(x) return x:var(2), x:softmax(2) / x:open_size(2) ^ 0.5 end, { rows }, { { 3, 9, 4 } } },
    {
      "attention over inputs of tied sizes",
      function(q, k, v) return q:matmul(k:transpose(2, 3)):softmax(-1):matmul(v) end,
      { rows, rows, rows },
      { { 2, 9, 4 }, { 2, 11, 4 }, { 2, 11, 4 } },
    },
    {
      "patches, which need a multiple",
      function(x) return x:pixel_unshuffle(4):flatten(3) end,
      { square },
      { { 3, 1, 12, 20 } },
    },
    {
      "strided slices, ranges and zeros",
      function(x)
        return x:slice(2, 1, -1, 3), x + glnn.arange(x:open_size(2)):unsqueeze(-1) + glnn.zeros(x:open_shape())
      end,
      { rows },
      { { 1, 11, 4 } },
    },
    {
      "padding to a multiple",
      function(x) return x:pad { 0, -x:open_size(4) % 32, 0, -x:open_size(3) % 8 } end,
      { square },
      { { 1, 1, 11, 37 } },
    },
    {
      "upsampling",
      function(x) return x:conv_transpose2d(kernel, { stride = 2, padding = 1 }), x:interpolate { size = { 5, 7 } } end,
      { image },
      { { 1, 3, 9, 10 } },
    },
    {
      "what uses other operators at other sizes",
      function(x) return x:pad({ 2, 1, 0, 3 }, "reflect"):adaptive_avg_pool2d(3), x:cumsum(3):cumprod(1):topk(1, 3) end,
      { square },
      { { 2, 1, 9, 10 } },
    },
    {
      "a picture of any size",
      function(picture) return (glnn.image.to_tensor(picture, { width = 5, height = 4 })) end,
      { { -1, -1, 3 } },
      { { 19, 11, 3 } },
      reads_sizes = true,
    },
  }
  for _, case in ipairs(OPEN) do
    local name, body, declared, shapes = list.unpack(case)
    it("keeps dimensions open through " .. name, function()
      local model = reloaded(glnn.compile(body, declared), { sizes = case.reads_sizes and { shapes } or nil })
      assert.same(declared[1], model.inputs[1].shape)
      local inputs = list.map(shapes, function(shape, seed) return glnn.rand(shape, { seed = seed }) end)
      assert_same_results(body, model, list.unpack(inputs))
    end)
  end

  it("serves every size of a function that leaves them open, with a few plans", function()
    local lstm = glnn.nn.LSTM(2, 3)
    local function body(x) return (lstm(x)):slice(1, 1, 100) / x:open_size(1), x:squeeze() end
    local model, bytes = reloaded(glnn.compile(body, { { -1, -1, 2 } }))
    assert.is_true(#bytes < 40000)
    for _, shape in ipairs { { 1, 1, 2 }, { 1, 3, 2 }, { 4, 1, 2 }, { 90, 3, 2 }, { 5001, 2, 2 } } do
      assert_same_results(body, model, glnn.randn(shape, { seed = 1 }))
    end
    local plans = model:stats().plans
    assert_same_results(body, model, glnn.randn({ 77, 5, 2 }, { seed = 1 }))
    assert_same_results(body, model, glnn.randn({ 71, 6, 2 }, { seed = 1 }))
    assert.is_true(model:stats().plans <= plans + 1)
  end)

  local READERS = {
    ["a ceiling"] = function(x) return x / math.ceil(#x / 16000) end,
    ["a minimum"] = function(x) return x / math.min(#x, 8192) end,
    ["a branch"] = function(x) return x:size(1) > 300 and x:relu() or x * math.log(#x + 1) end,
    ["one odd size"] = function(x) return #x == 777 and -x or x * 2 end,
  }
  for name, body in pairs(READERS) do
    it("never guesses for a function that reads a size as a number, in " .. name, function()
      local live = glnn.compile(body, { { -1 } })
      expect.error(function() live:save "unused" end, "reads axis 1 of input 'input1'", "option sizes", "open_size")
      live(glnn.ones { 20000 })
      live(glnn.ones { 300 })
      local model = reloaded(live, { sizes = { { { 48000 } }, { { 777 } } } })
      for _, size in ipairs { 300, 777, 20000, 48000 } do
        assert_same_results(body, model, glnn.randn({ size }, { seed = 1 }))
      end
      expect.error(function() model(glnn.ones { 301 }) end, "not saved for inputs of 301", "open_size", "option sizes")
    end)
  end

  it("serves every size that a function has run at, though it keeps fewer plans", function()
    local function body(x) return x * #x end
    local live = glnn.compile(body, { { -1, -1 } })
    for size = 1, 40 do
      live(glnn.ones { size, 3 })
    end
    local model = reloaded(live)
    for _, shape in ipairs { { 1, 1 }, { 2, 3 }, { 3, 50 }, { 40, 1 } } do
      assert_same_results(body, model, glnn.ones(shape))
    end
  end)

  it("is described with its weights, also encoded ones, and its operators", function()
    local function described(body, inputs)
      local path = os.tmpname()
      glnn.compile(body, inputs):save(path)
      local description = glnn.describe(path)
      os.remove(path)
      return description
    end
    for _, batch in ipairs { 2, -1 } do
      local description = described(glnn.nn.Linear(12, 32), { { batch, 12 } })
      assert.equal(12 * 32 + 32, description.parameters)
      assert.is_true(list.any(description.operators, function(row) return row.name == "matmul" and row.count == 1 end))
    end
    local encoded = glnn.encoded(("\0"):rep(34 * 64), { 32, 64 }, "Q8_0")
    assert.equal(32 * 64, described(function(x) return x:linear(encoded) end, { { 1, 64 } }).parameters)
  end)

  it("fixes the dimensions that the option shapes gives", function()
    local body = READERS["a branch"]
    local model = reloaded(glnn.compile(body, { { -1 } }), { shapes = { { 3 } } })
    assert.same({ 3 }, model.inputs[1].shape)
    assert_same_results(body, model, glnn.tensor { 1, -2, 3 })
  end)

  it("refuses a uniform", function()
    local time = glnn.uniform(1)
    local model = glnn.compile(function(x) return x * time end, { { 1 } })
    expect.error(function() model:save "unused" end, "reads a uniform", "make it an input")
    assert.is_nil(model:find_nan())
  end)

  it("refuses a texture", function()
    local texture = glnn.default_context():texture { width = 2, height = 2, format = "rgba8" }
    local model = glnn.compile(function(x) return x + glnn.image.to_tensor(texture) end, { { 1 } })
    expect.error(function() model:save "unused" end, "uses a texture")
    expect.error(function() model:find_nan() end, "unsupported", "uses a texture")
  end)

  it("uses only operators that the format's description lists", function()
    local description = files.read "docs/file-format.md"
    for _, records in ipairs { require("glnn.ops").operators, require "glnn.saved.calls" } do
      for name, record in pairs(records) do
        if record.saved then assert.matches("`" .. name .. "`", description, 1, true) end
      end
    end
  end)
end)

describe("saved program binaries", function()
  local _, bytes = reloaded(glnn.compile(support.network(6), { { 1, 3, 8, 8 } }), { binaries = true })

  local function compiles(contents, options)
    local path = os.tmpname()
    files.write(path, contents)
    local code = "local glnn = require 'glnn' glnn.load(%q, %s) print(glnn.default_context():stats().compiles)"
    local printed = support.in_process("GLNN_CACHE=off", code:format(path, options))
    os.remove(path)
    return assert(tonumber(printed:match "(%d+)%s*$"), printed)
  end

  it("come with the tuning that chose them", function()
    local context = glnn.context()
    local weights = glnn.ones({ 8, 8 }, { context = context })
    local tuned = glnn.compile(
      function(x) return x:matmul(weights) end,
      { { 8, 8 } },
      { context = context, tune = 0.5 }
    )
    local tree = store.decode(select(2, reloaded(tuned, { binaries = true })))
    context:close()
    tree.device.tuning[next(tree.device.tuning)] = store.encode { group_size = 24 }
    assert.matches("local_size_x = 24", tostring(glnn.loadbytes(store.encode(tree), { binaries = true }):glsl()))
  end)

  it("spare the compiler when asked for, and are ignored on another driver", function()
    local tree = store.decode(bytes)
    if #tree.device.programs == 0 then return pending "this driver has no program binaries" end
    assert.equal(0, compiles(bytes, "{ binaries = true }"))
    assert.equal(#tree.device.programs, compiles(bytes, "nil"))
    tree.device.programs[1].binary = "damaged"
    assert.equal(1, compiles(store.encode(tree), "{ binaries = true }"))
    tree.device.driver = "another"
    assert.equal(#tree.device.programs, compiles(store.encode(tree), "{ binaries = true }"))
  end)
end)
