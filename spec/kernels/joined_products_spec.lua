local expect = require "spec.support.expect"
local glnn = require "glnn"
local list = require "glnn.base.list"
local profiles = require "glnn.kernels.profiles"
local reference = require "spec.support.reference"
local unlimited = require "spec.support.unlimited"

local random = reference.generator(22)

local function tensor(array) return reference.tensor(glnn, array) end

local function add(a, b) return a + b end

local function count_products(model)
  return #list.filter(model:glsl(), function(shader) return shader.kernel:find "^mat" end)
end

-- A linear layer, as a function of tensors and as one of the reference's arrays.
local function linear(inputs, outputs, encoding, is_biased)
  local weight = tensor(reference.random({ outputs, inputs }, random))
  weight = encoding and glnn.encode(weight, encoding) or weight
  local rounded = weight:totable()
  local matrix = reference.build({ inputs, outputs }, function(at) return rounded[at[2] + 1][at[1] + 1] end)
  local bias = is_biased and reference.random({ outputs }, random)
  return {
    apply = function(x) return x:linear(weight, bias and tensor(bias) or nil) end,
    expected = function(x)
      local product = reference.matmul(x, matrix)
      return bias and reference.map(add, product, bias) or product
    end,
  }
end

describe("the products of one input", function()
  local function check(layers, products, options)
    local function body(x)
      return list.unpack(list.map(layers, function(layer) return layer.apply(x):t() end))
    end
    options = options or {}
    options.shapes = { x = { 3, 96 } }
    local model = glnn.compile(body, { { "x", { -1, 96 } } }, options)
    assert.equal(products, count_products(model))
    for _, rows in ipairs { 3, 7 } do
      local x = reference.random({ rows, 96 }, random)
      for index, result in ipairs { model(tensor(x)) } do
        expect.near(tensor(layers[index].expected(x)):t(), result, 2e-5)
      end
    end
  end

  for name, encoding in pairs { dense = false, encoded = "Q4_0" } do
    it("are one if they are " .. name .. ", with a bias for all, some or none", function()
      for _, biased in ipairs { { true, true, true }, { true, false, true }, {} } do
        local function layer(outputs, index) return linear(96, outputs, encoding, biased[index]) end
        check(list.map({ 20, 8, 12 }, layer), 1)
      end
    end)
  end

  it(
    "are one for each encoding",
    function() check({ linear(96, 8, "Q4_0"), linear(96, 8, "Q8_0"), linear(96, 4, "Q4_0"), linear(96, 8) }, 3) end
  )

  it("are padded where one ends within a slice, unless it is encoded", function()
    check({ linear(96, 7, nil, true), linear(96, 1), linear(96, 10, nil, true) }, 1)
    check({ linear(96, 7, "Q8_0"), linear(96, 8, "Q8_0"), linear(96, 4, "Q8_0") }, 2)
  end)

  it("stay apart without fusion", function() check({ linear(96, 8), linear(96, 4) }, 2, { fuse = false }) end)

  it("stay apart where each one's kernel has more to do", function()
    local first, second = linear(96, 8, nil, true), linear(96, 8)
    local model = glnn.compile(function(x) return first.apply(x):relu():t(), second.apply(x) end, { { 3, 96 } })
    assert.equal(2, count_products(model))
  end)

  it("keep their halves", function()
    local halves = { glnn.randn({ 131, 128 }):to "float16", glnn.randn({ 131, 128 }):to "float16" }
    local function body(x) return x:matmul(halves[1]:float()):t(), x:matmul(halves[2]:float()):t() end
    local model = glnn.compile(body, { { 33, 131 } }, { storage = "buffer" })
    assert.equal(1, count_products(model))
    assert.equal(4 * halves[1]:numel(), model:stats().weight_bytes)
  end)
end)

local function multiply(a, b) return a * b end

local function silu(x) return x / (1 + math.exp(-x)) end

-- A norm with its weight, and a bias if it is centred.
local function norm(channels, is_centred)
  local weight, bias = reference.random({ channels }, random), reference.random({ channels }, random)
  local share = { 1 / channels, shape = { 1 } }
  local function mean(x) return reference.map(multiply, reference.reduce(x, 2, add), share) end
  return {
    apply = function(x)
      if is_centred then return x:layer_norm(channels, tensor(weight), tensor(bias), 0.01) end
      return x:rms_norm(channels, tensor(weight), 0.01)
    end,
    expected = function(x)
      if is_centred then x = reference.map(function(a, b) return a - b end, x, mean(x)) end
      local spread = mean(reference.map(multiply, x, x))
      x = reference.map(multiply, reference.map(function(a, b) return a / math.sqrt(b + 0.01) end, x, spread), weight)
      return is_centred and reference.map(add, x, bias) or x
    end,
  }
end

describe("a product of encoded weights", function()
  -- A norm and a gated layer, compiled for the first of the counts of rows and checked at all of them.
  local function check(case, options)
    local before = norm(case.depth, case.centred)
    local gate = linear(case.depth, 20, case.encoding, case.biased)
    local up = linear(case.depth, 20, case.other_encoding or case.encoding, case.biased)
    local function body(x)
      local normalised = before.apply(x)
      return gate.apply(normalised):silu() * up.apply(normalised) + 1
    end
    options.shapes = { x = { case.rows[1], case.depth } }
    local model = glnn.compile(body, { { "x", { -1, case.depth } } }, options)
    local dispatches = model:stats().dispatches
    for _, rows in ipairs(case.rows) do
      local x = reference.build({ rows, case.depth }, function() return 3 + random() end)
      local normalised = before.expected(x)
      local function gated(a, b) return silu(a) * b + 1 end
      expect.near(
        tensor(reference.map(gated, gate.expected(normalised), up.expected(normalised))),
        model(tensor(x)),
        5e-5
      )
    end
    return dispatches
  end

  for _, profile in ipairs(list.keys(profiles.named)) do
    it("takes in its gate, and for a vector its norm, as " .. profile .. " does", function()
      local function options() return { kernels = { profile = profile }, storage = "buffer" } end
      assert.equal(1, check({ depth = 96, encoding = "Q4_0", rows = { 2, 3 } }, options()))
      assert.equal(2, check({ depth = 133, encoding = "F16", rows = { 5, 11 }, biased = true }, options()))
    end)
  end

  it("takes in a layer norm where teams share it, and rows that end within a slice", function()
    for _, centred in ipairs { true, false } do
      local case = { depth = 101, encoding = "BF16", rows = { 1 }, centred = centred, biased = true }
      assert.equal(2, check(case, { kernels = { profile = "amd" } })) -- one copies the input into whole slices
    end
    assert.equal(
      2,
      check({ depth = 64, encoding = "Q8_0", rows = { 1 }, centred = true }, { kernels = { team_size = 1 } })
    )
  end)

  it("needs no more than the fewest bindings for them", function()
    local context = glnn.context { limits = "minimum" }
    local previous = glnn.default_context()
    glnn.set_default_context(context)
    finally(function()
      glnn.set_default_context(previous)
      context:close()
    end)
    for rows = 1, 9, 8 do
      local case = { depth = 96, encoding = "Q8_0", rows = { rows }, centred = true, biased = true }
      assert.equal(rows == 1 and 1 or 2, check(case, { kernels = { profile = "nvidia" } }))
    end
  end)

  it(
    "leaves a gate of another encoding apart",
    unlimited(function()
      local case = { depth = 64, encoding = "Q8_0", other_encoding = "Q4_0", rows = { 1 } }
      assert.equal(2, check(case, {}))
    end)
  )

  it("leaves what something else reads", function()
    local before, gate, up = norm(64), linear(64, 8, "Q8_0"), linear(64, 8, "Q8_0")
    local function body(x)
      local normalised = before.apply(x)
      local gates = gate.apply(normalised)
      return gates * up.apply(normalised), gates, normalised
    end
    local x = tensor(reference.random({ 1, 64 }, random))
    local model, expected = glnn.compile(body, { x }), { body(x) }
    assert.equal(2, count_products(model))
    for index, result in ipairs { model(x) } do
      expect.near(expected[index], result, 2e-5)
    end
  end)
end)
