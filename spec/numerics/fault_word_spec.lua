-- What has no right result on the device raises when a result is read, and only then.
local expect = require "spec.support.expect"
local files = require "glnn.base.files"
local garbage = require "spec.support.garbage"
local glnn = require "glnn"
local list = require "glnn.base.list"
local scratch = require "spec.support.scratch"(after_each)
local unlimited = require "spec.support.unlimited"

local FIXTURES = "spec/numerics/fixtures/"

-- A function as it is, compiled, and saved and loaded again.
local function ways(body, example, options)
  local compiled, path = glnn.compile(body, { example }, options), scratch { ["f.glnn"] = "" } .. "/f.glnn"
  compiled:save(path)
  return { eager = body, compiled = compiled, saved = glnn.load(path, options) }
end

-- Every way gives `wanted` for the good input, before and after it raises for each bad one.
local function check(body, dtype, good, wanted, bad_inputs, message)
  for way, run in pairs(ways(body, glnn.tensor(good, dtype))) do
    assert.same(wanted, run(glnn.tensor(good, dtype)):totable(), way)
    for _, bad in ipairs(bad_inputs) do
      expect.error(function() run(glnn.tensor(bad, dtype)):totable() end, message)
      assert.same(wanted, run(glnn.tensor(good, dtype)):totable(), way)
    end
  end
end

local function ids(numbers) return glnn.tensor(numbers, "int32") end

local function lookup(options)
  local rows = glnn.tensor({ { 1, 2 }, { 3, 4 }, { 5, 6 } }, { context = options and options.context })
  return glnn.compile(function(x) return x:embedding(rows):named "words" end, { { "ids", { 1 }, "int32" } }, options)
end

describe("an index out of range", function()
  local values = glnn.tensor { 10, 20, 30 }
  local rows = glnn.tensor { { 1, 2 }, { 3, 4 }, { 5, 6 } }
  local FROM_ONE = { { 1, 4 }, { 0, 1 }, { -4, 1 }, { 2 ^ 31 - 1, 1 } }

  it("raises in gather, index_select, scatter and one_hot", function()
    check(function(x) return values:gather(1, x) end, "int32", { 3, -3 }, { 30, 10 }, FROM_ONE, "index")
    check(function(x) return rows:index_select(2, x) end, "int32", { 2 }, { { 2 }, { 4 }, { 6 } }, { { 3 } }, "index 3")
    check(function(x) return values:scatter(1, x, 7) end, "int32", { 1, -1 }, { 7, 20, 7 }, FROM_ONE, "index")
    check(function(x) return x:one_hot(3) end, "int32", { 1, 3 }, { { 1, 0, 0 }, { 0, 0, 1 } }, FROM_ONE, "index")
  end)

  it("raises where it would reach the next row of a matrix", function()
    check(function(x) return rows:gather(2, x) end, "int32", { { 2 } }, { { 2 } }, { { { 3 } } }, "index 3")
  end)

  it("raises in an embedding, also if it is negative", function()
    local bad = { { 0, 3 }, { -1, 0 }, { 99999, 0 } }
    check(function(x) return x:embedding(rows) end, "int32", { 0, 2 }, { { 1, 2 }, { 5, 6 } }, bad, "axis of size 3")
  end)

  it("raises in an embedding of encoded weights", function()
    local model = glnn.compile(
      function(x) return x:embedding(glnn.encode(glnn.ones { 256, 32 }, "Q8_0")) end,
      { { "ids", { 1 }, "int32" } }
    )
    expect.error(function() model({ 256 }):totable() end, "index 256 is outside an axis of size 256")
    expect.near({ list.filled(32, 1) }, model { 255 }, 1e-3)
  end)

  it("raises in ONNX's Gather, also from a cached plan", function()
    for _ = 1, 2 do
      local model = glnn.load(FIXTURES .. "onnx_gather_out_of_range.onnx")
      for _, bad in ipairs { { 1, 99999, 2 }, { 5, 0, 0 }, { 0, 1, -9 } } do
        expect.error(function() model(bad):totable() end, "is outside an axis of size 5")
      end
      assert.same({ { -5.5, -9, 4.75 }, { 2, -3.75, 2 }, { 2, -3.75, 2 } }, model({ 0, 4, -1 }):totable())
    end
  end)

  it("raises from any turn of a loop", function()
    local function body(x)
      local function turn(_, items) return {}, { items[1]:embedding(rows) } end
      return select(2, glnn.scan(turn, { inputs = { x } }))[1]
    end
    check(body, "int32", { 2, 0, 1 }, { { 5, 6 }, { 1, 2 }, { 3, 4 } }, { { 0, 3, 0 } }, "index 3")
  end)
end)

describe("a fault", function()
  local MESSAGE = "index 7 is outside an axis of size 3, in layer 'words' (gather)"

  it("belongs to the results of its own run, and to what is computed from them", function()
    local model = lookup()
    local before, bad, after = model { 0 }, model { 7 }, model { 2 }
    local doubling = glnn.compile(function(x) return x * 2 end, { before })
    local derived = { bad, bad + 1, bad:clone(), doubling(bad), glnn.zeros({ 1, 2 }):write(bad) }
    assert.same({ { 10, 12 } }, doubling(after):totable())
    for _, tensor in ipairs(derived) do
      expect.error(function() tensor:totable() end, MESSAGE)
      expect.error(function() tensor:read_async():result() end, MESSAGE)
    end
    assert.same({ { 1, 2 } }, before:totable())
    assert.same({ { 8, 9 } }, bad:write({ { 8, 9 } }):totable())
  end)

  it("is not lost among many runs that nobody reads", function()
    local model = lookup()
    local good, bad = model { 0 }, model { 7 }
    for _ = 1, 40 do
      good = good + model { 0 }
      bad = bad + model { 0 }
    end
    assert.same({ { 41, 82 } }, good:totable())
    expect.error(function() bad:totable() end, MESSAGE)
  end)

  it("is raised by a runner's wait and ready, and ends with its next run", function()
    local runner, input = lookup():runner(), ids { 7 }
    runner:bind(1, input)
    runner:execute()
    local readback = runner:output():read_async()
    expect.error(function() runner:wait() end, MESSAGE)
    runner:execute()
    input.context:finish()
    expect.error(function() runner:ready() end, MESSAGE)
    runner:execute()
    input:write { 1 }
    runner:execute()
    runner:wait()
    assert.same({ { 3, 4 } }, runner:output():totable())
    expect.error(function() readback:result() end, MESSAGE)
  end)

  it("is not waited for by a stepped run or read_async", function()
    local runner, input = lookup():runner(), ids { 7 }
    runner:bind(1, input)
    local readbacks = input.context:stats().readbacks
    repeat
    until runner:step(1e-5)
    local readback = runner:output():read_async()
    readback:ready()
    assert.equal(readbacks, input.context:stats().readbacks)
    expect.error(function() readback:result() end, MESSAGE)
  end)

  it("needs no more than the minimum limits", function()
    local context = glnn.context { limits = "minimum" }
    local function body(x, a, b, c) return (x:embedding(a) * b + c):long() * b:long() + c:long() end
    local ones = glnn.ones({ 1, 2 }, { context = context })
    local model = glnn.compile(body, { { "x", { 1 }, "int32" }, ones, ones, ones }, { context = context })
    assert.same({ { 3, 3 } }, model({ 0 }, ones, ones, ones):totable())
    expect.error(function() model({ 1 }, ones, ones, ones):totable() end, "index 1")
    expect.error(function() model({ 0 }, ones, ones * 1e5, ones):totable() end, "overflow")
    context:close()
  end)

  it("costs a convolution nothing", function()
    local x, weights = glnn.ones { 1, 3, 8, 8 }, glnn.ones { 4, 3, 3, 3 }
    local model = glnn.compile(function(input) return input:conv2d(weights):relu() end, { x })
    local result, readbacks = model(x), x.context:stats().readbacks
    result:totable()
    assert.equal(readbacks + 1, x.context:stats().readbacks)
  end)
end)

describe("a position outside a state", function()
  local cache = glnn.state { 4 }
  local function body(part, position)
    cache:write(part, 1, position)
    return cache:read() + 0
  end
  local function new_model() return glnn.compile(body, { { "part", { 2 } }, { "position", { 1 }, "int32" } }) end

  it("raises and writes nothing, eagerly, compiled and saved", function()
    local path = scratch { ["f.glnn"] = "" } .. "/f.glnn"
    new_model():save(path)
    for _, run in ipairs { body, new_model(), glnn.load(path) } do
      assert.same({ 1, 2, 0, 0 }, run(glnn.tensor { 1, 2 }, ids { 1 }):totable())
      for _, position in ipairs { 0, 4, 5, -1, 2 ^ 31 - 1 } do
        expect.error(function() run(glnn.tensor { 9, 9 }, ids { position }):totable() end, "glnn: ")
      end
      assert.same({ 1, 2, 3, 4 }, run(glnn.tensor { 3, 4 }, ids { 3 }):totable())
    end
  end)

  it("follows the state through unread runs, which wait for nothing and allocate nothing", function()
    local runner, position = new_model():runner(), ids { 9 }
    runner:bind(1, glnn.tensor { 1, 2 })
    runner:bind(2, position)
    runner:execute()
    position:write { 1 }
    local before = position.context:stats()
    assert.equal(0, garbage(function() runner:execute() end))
    local after = position.context:stats()
    assert.equal(before.readbacks, after.readbacks)
    assert.is_true(after.buffers <= before.buffers)
    expect.error(function() runner:output():totable() end, "position 9 does not fit in an axis of size 4")
    assert.same({ 1, 2, 0, 0 }, runner:state(cache):totable())
    runner:execute()
    assert.same({ 1, 2, 0, 0 }, runner:output():totable())
  end)
end)

describe("integer overflow", function()
  it("raises in int64 arithmetic", function()
    local function refuses(body, wanted, bad) check(body, "int64", { -3 }, { wanted }, { { bad } }, "overflow") end
    refuses(function(x) return x * x end, 9, 100000)
    refuses(function(x) return x ^ 3 end, -27, 1291)
    refuses(function(x) return x + 2 ^ 30 end, 2 ^ 30 - 3, 2 ^ 30)
    refuses(function(x) return x - 2 ^ 30 end, -2 ^ 30 - 3, -2 ^ 30 - 1)
    refuses(function(x) return x:bitwise_left_shift(20) end, -3 * 2 ^ 20, 4096)
    refuses(function(x) return (x:float() * 1e4):long() end, -30000, 1e6)
  end)

  it("raises in a product of int64 matrices", function()
    local function gram(x) return x:matmul(x:t()) end
    check(gram, "int64", { { 30001, -30000 } }, { { 1800060001 } }, { { { 40000, 40000 } } }, "integer overflow")
  end)

  it("allows int64 results up to the last that fit", function()
    local x = glnn.tensor({ 2 ^ 31 - 2, -2 ^ 31 + 1, 46340 }, "int64")
    assert.same({ 2 ^ 31 - 1, -2 ^ 31, 46339 }, (x + glnn.tensor({ 1, -1, -1 }, "int64")):totable())
    assert.equal(46340 ^ 2, (x:narrow(1, 3, 1) ^ 2):item())
  end)

  it("wraps in int32 and uint32 arithmetic, as PyTorch does, but never takes a large uint32 as negative", function()
    assert.equal(1410065408, ids({ 100000 }):square():item())
    local wrapped = glnn.tensor({ 3 }, "uint32") - 5
    assert.equal(2 ^ 32 - 2, wrapped:item())
    expect.error(function() wrapped:gt(1):item() end, "integer overflow")
    expect.error(function() wrapped:float():item() end, "integer overflow")
  end)

  it("raises in sums and products of any integers", function()
    check(function(x) return x:sum() end, "int32", { 2 ^ 30, -5 }, 2 ^ 30 - 5, { { 2 ^ 30, 2 ^ 30 } }, "overflow")
    check(function(x) return x:cumsum() end, "int64", { 1, 2 }, { 1, 3 }, { { 2 ^ 30, 2 ^ 30 } }, "overflow")
    check(function(x) return x:prod() end, "uint8", { 2, 3, 4, 5 }, 120, { { 255, 255, 255, 255 } }, "overflow")
    assert.equal(60000, glnn.tensor({ 30000, 30000 }, "int16"):sum():item())
  end)

  it("raises in the sum of a 4K picture", function()
    local pixel = glnn.tensor({ 200 }, "uint8")
    local model = glnn.compile(function(x) return x:int():expand({ 2160 * 3840 * 3 }):sum() end, { pixel })
    expect.error(function() model(pixel):item() end, "integer overflow")
  end)

  it("raises in an ONNX model that hashes int64 ids", function()
    local model = glnn.load(FIXTURES .. "onnx_int64_past_32_bits.onnx")
    expect.error(function() model({ 30000, 5, 49151 }):totable() end, "integer overflow")
    assert.same({ 1377, 1888, 2546 }, model({ 1, 17, 2000 }):totable())
  end)
end)

describe("int64's least and greatest values", function()
  local LEAST = -2 ^ 63
  local LEAST_BYTES, GREATEST_BYTES = "\0\0\0\0\0\0\0\128", "\255\255\255\255\255\255\255\127"
  local x = glnn.tensor({ { 5, -7, -2, 9 }, { -30, 4, 8, -31 } }, "int64")
  local function filled(input) return input:masked_fill(input:gt(0), LEAST) end

  it("fill what argmax must pass over", function()
    for _, run in pairs(ways(function(input) return filled(input):argmax(-1) end, x)) do
      assert.same({ 3, 1 }, run(x):totable())
    end
    for _ = 1, 2 do
      assert.same({ 2, 0 }, glnn.load(FIXTURES .. "masked_fill_int64_minimum.onnx")(x):totable())
    end
  end)

  it("read back as they were, also as floats", function()
    for _, run in pairs(ways(filled, x)) do
      assert.equal(LEAST_BYTES, run(x):tobytes():sub(1, 8))
      assert.same({ LEAST, -7, -2, LEAST }, run(x):float():totable()[1])
    end
    local both = glnn.frombytes(LEAST_BYTES .. GREATEST_BYTES, { 2 }, "int64")
    assert.equal(GREATEST_BYTES .. LEAST_BYTES, both:flip(1):tobytes())
  end)

  it("are no bound as an input", function()
    local unbounded = glnn.frombytes(LEAST_BYTES .. GREATEST_BYTES, { 2 }, "int64")
    local function body(limits) return x:clamp(limits:narrow(1, 1, 1), limits:narrow(1, 2, 1)) + 1 end
    for _, run in pairs(ways(body, unbounded)) do
      assert.same((x + 1):totable(), run(unbounded):totable())
    end
  end)

  it("raise in arithmetic, which int32's own do not", function()
    for _, body in ipairs { function(y) return y + 1 end, function(y) return y % 7 end, glnn.Tensor.int } do
      for _, run in pairs(ways(function(input) return body(filled(input)) end, x)) do
        expect.error(function() run(x):totable() end, "integer overflow")
      end
    end
    local edges = glnn.tensor({ -2 ^ 31, 2 ^ 31 - 1 }, "int64")
    assert.same({ 5, 1 }, (edges % 7):totable())
    assert.equal(-1, edges:sum():item())
  end)
end)

describe("half overflow", function()
  it("is infinity in a float16 tensor", function()
    local x = glnn.tensor({ 300, -300, 255.875, 256 }, "float16")
    for _, run in pairs(ways(function(input) return input * input:abs() end, x)) do
      assert.same({ math.huge, -math.huge, 65472, math.huge }, run(x):totable())
    end
  end)

  for _, storage in ipairs { "buffer", "texture" } do
    it("names keep_fp32 under precision fp16, in a " .. storage, function()
      local first, second = glnn.full({ 4, 3 }, 300), glnn.full({ 3, 4 }, 1 / 1024)
      local function body(x) return x:matmul(first):named("wide"):matmul(second) end
      local small, large = glnn.full({ 5, 4 }, 1), glnn.full({ 5, 4 }, 300)
      local model = glnn.compile(body, { small }, { precision = "fp16", storage = storage })
      for _, input in ipairs { large, -large } do
        expect.error(function() model(input):totable() end, "in layer 'wide'")
        expect.error(function() model(input):totable() end, "keep_fp32")
      end
      expect.near(body(small), model(small), 1e-3)
      local kept = glnn.compile(body, { small }, { precision = "fp16", storage = storage, keep_fp32 = { "wide" } })
      expect.near(body(large), kept(large), 1e-3)
    end)
  end

  it("is infinity in the middle of a function too", function()
    local x = glnn.tensor({ 300, 45.5 }, "float16")
    for _, run in pairs(ways(function(input) return (input * input):float() / 2 end, x)) do
      assert.same({ math.huge, 1035 }, run(x):totable())
    end
  end)

  it("refuses a weight that is too large for precision fp16", function()
    local x, weights = glnn.ones { 5, 4 }, glnn.full({ 4, 4 }, 1e5)
    local function body(input) return input:matmul(weights):sqrt():named "wide" end
    expect.error(function() glnn.compile(body, { x }, { precision = "fp16" })(x) end, "'wide' in keep_fp32")
    expect.near(body(x), glnn.compile(body, { x }, { precision = "fp16", keep_fp32 = { "wide" } })(x), 1e-5)
  end)

  it(
    "leaves nothing in a language model's cache for a later text to use",
    unlimited(function()
      local source = "spec/fixtures/language_models/gpt2/"
      local checkpoint, tensors = glnn.open_checkpoint(source .. "model.safetensors"), {}
      for _, name in ipairs(checkpoint.names) do
        tensors[name] = checkpoint:tensor(name)
      end
      -- Only the id 3 in the first place overflows.
      tensors["transformer.wte.weight"]:write(glnn.full({ 32 }, 1000), 1, 4)
      tensors["transformer.wpe.weight"]:write(glnn.full({ 32 }, 65000), 1, 1)
      local folder = scratch {
        ["config.json"] = files.read(source .. "config.json"),
        ["tokenizer.json"] = files.read "spec/fixtures/language_models/llama/tokenizer.json",
        ["model.safetensors"] = "",
      }
      glnn.safetensors.save(folder .. "/model.safetensors", tensors)
      local llm = glnn.text.load(folder, { precision = "fp16", kernels = { tile = { 2, 1 } } })
      local function generate(prompt) return (llm:generate(prompt, { max_tokens = 2, temperature = 0 })) end
      local before = generate { 5, 17, 8 }
      for _ = 1, 2 do
        expect.error(function() generate { 3, 17, 8 } end, "keep_fp32")
      end
      assert.same(before, generate { 5, 17, 8 })
      llm:close()
    end)
  )

  it("leaves room for a mask's fill", function()
    local weights, x = glnn.ones { 4, 4 }, glnn.ones { 4, 4 }
    local mask = glnn.tensor({ 0, -3e38, 0, -math.huge }):expand { 4, 4 }
    local function body(input, fills) return (input:matmul(weights) + fills):softmax(-1):matmul(weights) end
    expect.near(body(x, mask), glnn.compile(body, { x, mask }, { precision = "fp16" })(x, mask), 1e-3)
  end)
end)

describe("a bfloat16 input and output of an ONNX model", function()
  it("keeps values beyond a half's range", function()
    local model = glnn.load(FIXTURES .. "onnx_bfloat16_ports.onnx")
    local x = glnn.tensor({ { 3, -1.5 }, { 262144, 131072 } }, model.inputs[1].dtype)
    assert.same({ { 2.25, 0, 0 }, { 327680, 0, 393216 } }, model(x):totable())
  end)
end)
