local encoded = require "glnn.tensor.encoded"
local expect = require "spec.support.expect"
local glnn = require "glnn"
local list = require "glnn.base.list"
local reference = require "spec.support.reference"
local unlimited = require "spec.support.unlimited"

local TYPES = { "Q8_0", "Q4_0", "Q4_1", "Q5_0", "Q5_1", "Q2_K", "Q3_K", "Q4_K", "Q5_K", "Q6_K", "IQ4_NL", "IQ4_XS" }

-- Random blocks, with the values that the gguf package gives them.
local blocks = glnn.open_checkpoint "spec/fixtures/language_models/blocks.safetensors"

local function stored(name)
  local values = blocks:tensor(name .. ".values")
  return glnn.encoded(blocks.tensors[name .. ".bytes"], values.shape, name), values
end

local function linear(weight, x, options)
  local model = glnn.compile(function(input) return input:linear(weight) end, { x }, options)
  return model(x), model:stats()
end

local function lookup(weight, ids, options)
  ids = glnn.tensor(ids, "int32")
  local model = glnn.compile(function(input) return input:embedding(weight) end, { ids }, options)
  return model(ids), model:stats()
end

local function vector_products(model)
  return #list.filter(model:glsl(), function(shader) return shader.kernel == "matvec" end)
end

describe("encoded weights", function()
  before_each(function() glnn.manual_seed(7) end)

  for _, name in ipairs(TYPES) do
    it("unpack " .. name .. " exactly, on the host and on the device", function()
      local weight, values = stored(name)
      assert.same(values:totable(), weight:totable())
      assert.same(values:totable(), lookup(weight, { 0, 1, 2, 3, 4 }):totable())
    end)

    it("multiply a vector and a matrix in " .. name, function()
      local weight, values = stored(name)
      for _, rows in ipairs { 1, 5 } do
        local x = glnn.randn { rows, values:size(2) }
        for _, profile in ipairs { "llvmpipe", "amd", "mali" } do
          local options = { kernels = { profile = profile, tile = { 2, 1 } } }
          expect.near(x:linear(values), linear(weight, x, options), 2e-5, profile)
        end
      end
    end)
  end

  it(
    "multiply a batch of three or four rows in one pass, gated too",
    unlimited(function()
      local weights = list.map({ "Q4_0", "Q4_K", "Q6_K" }, function(name) return (stored(name)) end)
      table.insert(weights, glnn.encode(glnn.randn { 7, 37 }, "BF16"))
      for index, weight in ipairs(weights) do
        local x = glnn.randn { 3 + index % 2, weight:size(2) }
        for _, profile in ipairs { "llvmpipe", "amd", "mali" } do
          expect.near(x:linear(weight), linear(weight, x, { kernels = { profile = profile } }), 2e-5, profile)
        end
      end
      local gate, up = glnn.encode(glnn.randn { 72, 96 }, "Q8_0"), glnn.encode(glnn.randn { 72, 96 }, "Q8_0")
      local function gated(x) return x:linear(gate):silu() * x:linear(up) end
      local x = glnn.randn { 4, 96 }
      for _, profile in ipairs { "llvmpipe", "amd" } do
        local model = glnn.compile(gated, { x }, { kernels = { profile = profile } })
        expect.near(gated(x), model(x), 2e-5, profile)
        assert.same({ "matvec_batch" }, list.map(model:glsl(), function(shader) return shader.kernel end))
      end
    end)
  )

  it("multiply each row by the matrices that it chose, across the parts of a stack", function()
    local storage = require "glnn.device.storage"
    local most_bytes = storage.most_constant_bytes
    finally(function() storage.most_constant_bytes = most_bytes end)
    function storage.most_constant_bytes() return 20 * 100 end
    local stack = glnn.encode(glnn.randn { 5 * 12, 96 }, "Q8_0")
    local x, choices = glnn.randn { 3, 96 }, glnn.tensor({ { 5, 2 }, { 1, 4 }, { 2, 3 } }, "int32")
    local picked = stack:unflatten(1, { 5, 12 }):index_select(1, choices:flatten()):unflatten(1, { 3, 2 })
    local function body(input, chosen) return encoded.chosen_products(input, stack, 5, chosen) end
    for _, profile in ipairs { "llvmpipe", "amd", "mali" } do
      local model = glnn.compile(body, { x, choices }, { kernels = { profile = profile } })
      expect.near((picked * x:reshape { 3, 1, 1, 96 }):sum(-1), model(x, choices), 2e-5, profile)
      assert.is_true(model:stats().dispatches >= 3)
      assert.is_true(vector_products(model) > 0)
    end
  end)

  it("gate one matrix by another in the K-quants, in parts where the device cannot bind both", function()
    local storage = require "glnn.device.storage"
    local most_bytes = storage.most_constant_bytes
    finally(function() storage.most_constant_bytes = most_bytes end)
    function storage.most_constant_bytes() return 4000 end
    for _, name in ipairs { "Q4_K", "Q6_K" } do
      local bytes, values = blocks:tensor(name .. ".bytes"):tobytes(), blocks:tensor(name .. ".values")
      local function matrix(first)
        local row_bytes, rows =
          math.floor(#bytes / 5), list.map(list.range(first, first + 7), function(row) return row % 5 + 1 end)
        local picked = list.map(rows, function(row) return bytes:sub((row - 1) * row_bytes + 1, row * row_bytes) end)
        return glnn.encoded(table.concat(picked), { 8, 512 }, name), values:index_select(1, rows)
      end
      local gate, gate_values = matrix(0)
      local up, up_values = matrix(2)
      for _, rows in ipairs { 1, 5 } do
        local x = glnn.randn { rows, 512 }
        local function body(input) return input:linear(gate):relu() * input:linear(up) end
        local model = glnn.compile(body, { x }, { kernels = { profile = "amd" } })
        expect.near(x:linear(gate_values):relu() * x:linear(up_values), model(x), 2e-5, name)
        assert.equal(2, model:stats().dispatches)
        assert.truthy(model:glsl()[1].source:find "first_factor")
      end
    end
  end)

  it("give a team fewer members as one plan's rows grow", function()
    local weight, values = stored "Q4_K"
    local kernels = { profile = "amd", busy_invocations = 64 }
    local function body(x) return x:linear(weight) end
    local model = glnn.compile(body, { { "x", { -1, 512 } } }, { kernels = kernels, shapes = { x = { 20, 512 } } })
    for _, rows in ipairs { 3, 20, 67, 150 } do
      local x = glnn.randn { rows, 512 }
      expect.near(x:linear(values), model(x), 2e-5)
    end
  end)

  it("multiply a vector two slices at a time, where registers are few", function()
    for _, name in ipairs { "Q8_0", "Q5_1", "Q6_K" } do
      local weight, values = stored(name)
      local x = glnn.randn { 1, values:size(2) }
      expect.near(x:linear(values), linear(weight, x, { kernels = { profile = "videocore" } }), 2e-5, name)
    end
  end)

  it("are rounded at load as the gguf package rounds them", function()
    for _, name in ipairs { "Q8_0", "Q4_0" } do
      local weight = glnn.encode(blocks:tensor "floats", name)
      assert.same(blocks:tensor(name .. ".rounded"):totable(), lookup(weight, { 0, 1, 2, 3, 4 }):totable())
    end
  end)

  it("take floats of each width, at ragged sizes and in every storage", function()
    local variants = {
      F32 = { storage = "buffer", kernels = { team_size = 4, busy_invocations = 4096 } },
      F16 = { storage = "texture", kernels = { sampled = true } },
      BF16 = { kernels = { profile = "mali" } },
    }
    local values = (glnn.randn { 7, 101 } * 16):round() / 16
    for name, options in pairs(variants) do
      local weight = name == "F32" and glnn.encoded(values:tobytes(), values.shape, name) or glnn.encode(values, name)
      for _, shape in ipairs { { 2, 101 }, { 3, 3, 101 } } do
        local x = glnn.randn(shape)
        expect.near(x:linear(values), linear(weight, x, options), 2e-5, name)
      end
      expect.near(values:index_select(1, { 7, 1, 7 }), lookup(weight, { 6, 0, 6 }, options), 0, name)
    end
  end)

  it("go to the dense product if they are floats and the rows are many", function()
    local values, x = glnn.randn { 7, 101 }, glnn.randn { 33, 101 }
    local weight = glnn.encoded(values:tobytes(), values.shape, "F32")
    local model = glnn.compile(function(input) return input:linear(weight) end, { x })
    expect.near(x:linear(values), model(x), 2e-5)
    assert.is_nil(tostring(model:profile(x)):find "encoded")
  end)

  it("stack, with a dispatch for each encoding and the epilogue in each", function()
    local values = glnn.randn { 8, 96 }
    local first, last, last_values = glnn.encode(values, "Q8_0"), stored "Q5_1"
    local x, bias = glnn.randn { 1, 96 }, glnn.randn { 21 }
    local model = glnn.compile(
      function(input) return input:linear(glnn.concat({ first, first, last }, 1), bias) end,
      { x }
    )
    local whole = glnn.tensor(first:totable())
    expect.near(x:linear(glnn.concat({ whole, whole, last_values }, 1), bias), model(x), 2e-5)
    assert.equal(2, vector_products(model))
  end)

  it("are stored once for a table that is also a layer", function()
    local weight = glnn.encode(glnn.randn { 2048, 128 }, "Q4_0")
    local tied = glnn.compile(
      function(ids) return ids:embedding(weight):linear(weight) end,
      { { "ids", { 1 }, "int32" } }
    )
    assert.is_true(tied:stats().weight_bytes < 2048 * 128 * 0.65)
  end)

  it("are split where the device cannot bind them whole", function()
    local context = glnn.context { limits = "minimum" }
    finally(function() context:close() end)
    local rows, depth = 8200, 1024
    local zeros = ("\0"):rep(4 * depth * (rows - 2))
    local ends = glnn.randn { 2, depth }
    local bytes = ends:narrow(1, 1, 1):tobytes() .. zeros .. ends:narrow(1, 2, 1):tobytes()
    local weight = glnn.encoded(bytes, { rows, depth }, "F32")
    local function body(ids) return ids:embedding(weight):linear(weight):index_select(2, { 1, rows }) end
    local model = glnn.compile(body, { { "ids", { 2 }, "int32" } }, { context = context, storage = "texture" })
    expect.near(ends:linear(ends), model { 0, rows - 1 }, 2e-5)
    assert.equal(3, vector_products(model))
  end)

  it("survive a round trip through a .glnn file, which does not name theirs", function()
    local path = os.tmpname()
    finally(function() os.remove(path) end)
    local weight, values = stored "Q4_K"
    local x, rounded = glnn.randn { 1, 512 }, glnn.encode(glnn.randn { 5, 512 }, "Q8_0")
    local model = glnn.compile(function(input) return input:linear(weight), input:linear(rounded) end, { x })
    model:save(path)
    local file = assert(io.open(path, "rb"))
    assert.is_nil(file:read("*a"):find("blocks.safetensors", 1, true))
    file:close()
    local loaded = glnn.load(path)
    expect.near(x:linear(values), (loaded(x)), 2e-5)
    expect.near(select(2, model(x)), select(2, loaded(x)), 0)
    assert.equal(model:stats().weight_bytes, loaded:stats().weight_bytes)
  end)

  it("refuse what they cannot be", function()
    expect.error(function() glnn.encoded("", { 1, 256 }, "IQ2_XS") end, "unsupported encoding 'IQ2_XS'")
    expect.error(function() glnn.encoded("", { 1, 48 }, "Q4_0") end, "not whole blocks of Q4_0")
    expect.error(function() glnn.encoded("short", { 1, 32 }, "Q4_0") end, "18")
    expect.error(function() glnn.encoded(blocks.tensors.floats, { 4096, 4096 }, "F32") end, "blocks.safetensors")
    expect.error(function() glnn.encode(glnn.randn { 2, 32 }, "Q4_K") end, "must be one of")
  end)
end)

describe("a dequantized constant", function()
  local ROWS, DEPTH = 130, 144
  local IN_BUFFERS = { storage = "buffer", kernels = { tile = { 2, 1 } } } -- a texture has spare rows
  local random = reference.generator(5)
  local function integers(low, high, shape, dtype) return glnn.randint(low, high + 1, shape):to(dtype) end

  it("multiplies 8-bit activations as whole numbers, alone and in teams", function()
    local depth, grid = 131, { scale = 0.03, zero_point = 99 }
    local codes, x = integers(0, 255, { ROWS, depth }, "uint8"), glnn.randn { 9, depth }
    local function body(input)
      local weights = glnn.dequantize(codes, { scale = 0.01, zero_point = 131 })
      return glnn.dequantize(glnn.quantize(input, grid), grid):linear(weights)
    end
    for _, profile in ipairs { "llvmpipe", "amd" } do
      local model = glnn.compile(body, { x }, { kernels = { profile = profile, tile = { 2, 1 } } })
      expect.near(body(x), model(x), 2e-5, profile)
      assert.truthy(model:glsl()[2].source:find "#define SOURCE_SCALE source_scale")
    end
  end)

  -- Each gives floats of ROWS x DEPTH, and the most bytes that a weight should take.
  local SPELLINGS = {
    ["with one scale"] = function()
      local codes = integers(0, 255, { ROWS, DEPTH }, "uint8")
      return function() return glnn.dequantize(codes, { scale = 0.01, zero_point = 131 }) end, 1.3
    end,
    ["transposed, with a scale for each output and a factor after it"] = function()
      local codes, scales = integers(-128, 127, { DEPTH, ROWS }, "int8"), {}
      for row = 1, ROWS do
        scales[row] = 0.01 + 0.001 * random(9)
      end
      return function() return (glnn.dequantize(codes, { scale = scales, axis = 2 }) * 0.5):t() end, 1.3
    end,
    ["of four bits, in blocks"] = function()
      local codes, zeros = integers(0, 15, { ROWS, DEPTH }, "uint8"), integers(0, 15, { ROWS, 9 }, "uint8")
      local scales = glnn.rand { ROWS, 9 }
      return function() return (codes:int() - zeros:repeat_interleave(16, 2)) * scales:repeat_interleave(16, 2) end, 1.2
    end,
    ["of halves"] = function()
      local halves = glnn.randn({ ROWS, DEPTH }):to "float16"
      return function() return halves:float() end, 2.7
    end,
    ["with a scale for each input, which stays floats"] = function()
      local codes, scales = integers(-128, 127, { ROWS, DEPTH }, "int8"), glnn.rand { DEPTH } / 100
      return function() return codes * scales end, 5
    end,
  }

  for name, make in pairs(SPELLINGS) do
    it("stays small " .. name, function()
      glnn.manual_seed(3)
      local weight, most_bytes = make()
      local x, ids = glnn.randn { name:find "one scale" and 2 or 3, DEPTH }, glnn.tensor({ 129, 0, 6 }, "int32")
      local model = glnn.compile(
        function(input, rows) return input:linear(weight()), rows:embedding(weight()) end,
        { x, ids },
        IN_BUFFERS
      )
      local product, picked = model(x, ids)
      expect.near(x:linear(weight()), product, 1e-4)
      expect.near(ids:embedding(weight()), picked, 1e-5)
      assert.is_true(model:stats().weight_bytes <= 2 * most_bytes * ROWS * DEPTH, model:stats().weight_bytes)
    end)
  end

  it("stays halves in the dense product, which many rows take", function()
    local halves, x = glnn.randn({ 131, 128 }):to "float16", glnn.randn { 33, 131 }
    local model = glnn.compile(function(input) return input:matmul(halves:float()) end, { x }, IN_BUFFERS)
    expect.near(x:matmul(halves:float()), model(x), 1e-4)
    assert.equal(2 * halves:numel(), model:stats().weight_bytes)
    assert.is_nil(tostring(model:profile(x)):find "encoded")
  end)

  it("stays halves in a convolution", function()
    local halves, x = glnn.randn({ 64, 16, 5, 5 }):to "float16", glnn.randn { 1, 16, 5, 6 }
    local model = glnn.compile(function(input) return input:conv2d(halves:float()) end, { x }, IN_BUFFERS)
    expect.near(x:conv2d(halves:float()), model(x), 1e-4)
    assert.equal(2 * halves:numel(), model:stats().weight_bytes)
  end)

  it("stays small in a product of integers, and in a table of them", function()
    local codes, x = integers(-128, 127, { DEPTH, ROWS }, "int8"), integers(0, 255, { 3, DEPTH }, "uint8")
    local function product(input) return (input:int() - 7):matmul(codes:int() - 2):float() end
    local model = glnn.compile(product, { x }, IN_BUFFERS)
    expect.near(product(x), model(x), 1e-6)
    assert.is_true(model:stats().weight_bytes < 1.8 * ROWS * DEPTH)
    local picked, stats = lookup(codes, { 143, 2 }, IN_BUFFERS)
    assert.same(codes:index_select(1, { 144, 3 }):totable(), picked:totable())
    assert.is_true(stats.weight_bytes < 1.8 * ROWS * DEPTH)
  end)
end)
