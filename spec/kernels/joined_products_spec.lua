local expect = require "spec.support.expect"
local glnn = require "glnn"
local list = require "glnn.base.list"
local reference = require "spec.support.reference"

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

  it("stay apart where one ends within a slice, and without fusion", function()
    check({ linear(96, 7), linear(96, 8), linear(96, 4) }, 2)
    check({ linear(96, 8), linear(96, 4) }, 2, { fuse = false })
  end)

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
