local expect = require "spec.support.expect"
local glnn = require "glnn"
local list = require "glnn.base.list"
local ops = require "glnn.ops"

local function both_ways(expected, body, inputs, options)
  expect.near(expected, body(list.unpack(inputs)), 1e-5, "at once")
  local model = glnn.compile(body, inputs, options)
  for _ = 1, 2 do
    expect.near(expected, model(list.unpack(inputs)), 1e-5, "compiled")
  end
  return model
end

describe("glnn.elementwise", function()
  local swish = glnn.elementwise "x / (1.0 + exp(-x))"

  it("applies its expression to each element", function()
    both_ways({ -1 / (1 + math.exp(1)), 0, 2 / (1 + math.exp(-2)) }, swish, { glnn.tensor { -1, 0, 2 } })
    both_ways({ 0, 1 }, glnn.elementwise "x > 1.5", { glnn.tensor({ 1, 2 }, "uint8") })
    assert.equal("float16", swish(glnn.ones({ 2 }, "float16")).dtype)
    assert.same({ 0, 3 }, swish(glnn.ones { 0, 3 }).shape)
  end)

  it("takes whole numbers as floats, unless they are meant as integers", function()
    local x = glnn.tensor { 3, 4 }
    both_ways({ 6.25, 8.25 }, glnn.elementwise "x * 2 + 25e-2 * vec2(1, 1).x", { x })
    both_ways({ 1, 2 }, glnn.elementwise "int(x) / 2", { x })
    expect.error(function() glnn.elementwise "y * 2"(x) end, "'y * 2' does not compile: ", "with the floats x")
  end)

  it("broadcasts tensors and numbers, whatever their names", function()
    local pick = glnn.elementwise("b > 0.0 ? a : -value", { inputs = { "b", "a", "value" } })
    local inputs = { glnn.tensor { { 1 }, { -1 } }, glnn.tensor { 1, 2, 3 } }
    both_ways({ { 1, 2, 3 }, { -7, -7, -7 } }, function(b, a) return pick(b, a, 7) end, inputs)
  end)

  it("changes its uniforms without compiling", function()
    local scale, x = glnn.elementwise("x * k + m", { uniforms = { k = 2, m = 0.5 } }), glnn.tensor { 1, 2 }
    expect.near({ 2.5, 4.5 }, scale(x))
    local compiles = x.context:stats().compiles
    expect.near({ 3.5, 6.5 }, scale(x, { k = 3 }))
    assert.equal(compiles, x.context:stats().compiles)
    expect.error(function() scale(x, { q = 1 }) end, "unknown option 'q'")
  end)

  it("fuses like a built-in", function()
    local x, weight = glnn.randn { 1, 3, 5, 5 }, glnn.randn { 6, 3, 3, 3 }
    local function after_convolution(activation)
      return function(input) return activation(activation(input:conv2d(weight))) * 2 end
    end
    local built_in = glnn.compile(after_convolution(glnn.Tensor.silu), { x })
    assert.equal(
      built_in:stats().dispatches,
      both_ways(built_in(x), after_convolution(swish), { x }):stats().dispatches
    )
  end)

  it("takes more inputs than the device has bindings", function()
    local context = glnn.context { limits = "minimum" }
    finally(function() context:close() end)
    for _, count in ipairs { 3, 4, 28 } do
      local names = list.map(list.range(1, count), function(index) return "t" .. index end)
      local terms = list.map(names, function(name, index) return ("%d.0 * %s"):format(index, name) end)
      local weighted = glnn.elementwise(table.concat(terms, " + "), { inputs = names })
      local expected = glnn.zeros({ 2, 3, 5 }, { context = context })
      local inputs = list.map(names, function(_, index)
        local input = glnn.rand(index % 2 == 0 and { 3, 1 } or { 2, 1, 5 }, { context = context })
        expected = expected + input * index
        return input
      end)
      both_ways(expected, weighted, inputs, { context = context })
    end
  end)

  it("shows a mistake with the expression, at the user's line", function()
    local x = glnn.ones { 2 }
    expect.error(function() glnn.elementwise "x * slices"(x) end, "custom_spec.lua", "'x * slices' does not compile")
    expect.error(function() glnn.compile(glnn.elementwise "x +", { x }) end, "'x +' does not compile")
    for _, expression in ipairs { "x; x", "x) + (x", "x /* y", "\n#define x" } do
      expect.error(function() glnn.elementwise(expression) end, "one expression")
    end
    expect.error(function() glnn.elementwise("x", { inputs = { "x", "x" } }) end, "names two things")
    expect.error(function() glnn.elementwise("x", { inputs = { "a b" } }) end, "not a GLSL name")
    expect.error(function() swish(x, x) end, "expected 1 inputs (x), got 2")
  end)
end)

describe("glnn.kernel", function()
  local HISTOGRAM = [=[
    #version 310 es
    layout(local_size_x = 8) in;
    layout(std430, binding = 0) readonly buffer Values { int values[]; };
    layout(std430, binding = 1) buffer Counts { int counts[]; };
    uniform int count;
    void main() { if (int(gl_GlobalInvocationID.x) < count) atomicAdd(counts[values[gl_GlobalInvocationID.x]], 1); }]=]
  local OUTER = [[
    #version 310 es
    layout(local_size_x = 4) in;
    layout(std430, binding = 2) readonly buffer A { float a[]; };
    layout(std430, binding = 0) readonly buffer B { float b[]; };
    layout(std430, binding = 1) writeonly buffer Result { float result[]; };
    uniform ivec2 size;
    uniform float shift;
    void main() {
      int i = int(gl_GlobalInvocationID.x);
      if (i < size.x * size.y) result[i] = a[i / size.y] * b[i % size.y] + shift;
    }]]

  local function outer(changes)
    local options = { source = OUTER, inputs = { "A", "B" }, output = "Result" }
    options.shape = function(a, b) return { a[1], b[1] } end
    options.uniforms = function(_, _, result) return { size = result, shift = 0 } end
    for name, value in pairs(changes or {}) do
      options[name] = value
    end
    return glnn.kernel(options)
  end

  it("runs at once, and in a model between other operators", function()
    local a, b, product = glnn.randn { 7 }, glnn.randn { 5 }, outer()
    both_ways(a:outer(b) + 2, function(x, y) return product(x, y, { shift = 2 }) end, { a, b })
    local function body(x) return product(x:flip(1) + 1, b):t():relu() end
    both_ways((a:flip(1) + 1):outer(b):t():relu(), body, { a }, { storage = "texture" })
  end)

  it("follows a model's open sizes", function()
    local model = glnn.compile(outer(), { { -1 }, { -1 } })
    expect.near({ { 3 }, { 6 } }, model(glnn.tensor { 1, 2 }, glnn.tensor { 3 }))
    expect.near({ { 2, 4, 6 } }, model(glnn.tensor { 2 }, glnn.tensor { 1, 2, 3 }))
  end)

  it("takes integers, and starts from zeros at every run", function()
    local histogram = glnn.kernel {
      source = HISTOGRAM,
      inputs = { "Values" },
      output = "Counts",
      shape = { 3 },
      dtype = "int32",
      groups = function(values) return { math.ceil(values[1] / 8) } end,
      uniforms = function(values) return { count = values[1] } end,
    }
    local values = (glnn.arange(20) % 3):to("uint8")
    both_ways({ 14, 14, 12 }, function(x) return histogram(x) * 2 end, { values })
    expect.near({ 0, 0, 0 }, histogram(glnn.zeros({ 0 }, "int32")))
  end)

  it("gives several results, each with its own shape and dtype", function()
    local split = glnn.kernel {
      source = [=[
        #version 310 es
        layout(local_size_x = 4) in;
        layout(std430, binding = 0) readonly buffer Source { float source[]; };
        layout(std430, binding = 1) writeonly buffer Halves { float halves[]; };
        layout(std430, binding = 2) buffer Signs { int signs[]; };
        uniform int count;
        void main() {
          int i = int(gl_GlobalInvocationID.x);
          if (i >= count) return;
          halves[i] = source[i] / 2.0;
          atomicAdd(signs[int(sign(source[i])) + 1], 16777217);
        }]=],
      inputs = { "Source" },
      outputs = { "Halves", "Signs" },
      dtype = { "float32", "int32" },
      shape = function(source) return source, { 3 } end,
      uniforms = function(source) return { count = source[1] * source[2] } end,
    }
    local x = glnn.tensor { { -1, 3, 5 }, { 7, -9, 11 }, { 1, 1, 1 } }
    local model = glnn.compile(split, { x })
    local path = os.tmpname()
    finally(function() os.remove(path) end)
    model:save(path)
    for _, run in ipairs { split, model, model, glnn.load(path) } do
      local halves, signs = run(x)
      assert.same({ { -0.5, 1.5, 2.5 }, { 3.5, -4.5, 5.5 }, { 0.5, 0.5, 0.5 } }, halves:totable())
      assert.same({ 2 * 16777217, 0, 7 * 16777217 }, signs:totable())
    end
  end)

  it("refuses a tensor that its block would reinterpret", function()
    local floats, bytes = glnn.ones { 2 }, glnn.ones({ 2 }, "uint8")
    expect.error(function() outer()(floats, bytes) end, "block 'B' holds float, but its tensor is uint8")
    expect.error(function() outer { dtype = "int32" }(floats, floats) end, "block 'Result' holds float", "int32")
    local as_integers = OUTER:gsub("float a%[%];", "highp int a[]; // not float\n"):gsub("a%[i / size.y%]", "float(%0)")
    expect.error(
      function() outer { source = as_integers }(floats, floats) end,
      "'A' holds int, but its tensor is float32"
    )
    local as_bits = OUTER:gsub("float a%[", "uint a["):gsub("a%[i / size.y%]", "uintBitsToFloat(%0)")
    expect.near({ { 1, 1 }, { 1, 1 } }, outer { source = as_bits }(floats, floats))
  end)

  it("names what does not match the shader", function()
    local x = glnn.ones { 2 }
    local function refuses(changes, ...)
      expect.error(function() outer(changes)(x, x) end, "custom_spec.lua", ...)
    end
    refuses({ output = "Results" }, "the shader uses 'Result'")
    refuses({ uniforms = { size = { 2, 2 } } }, "uniform 'shift' has no value")
    refuses({ uniforms = { size = { 2, 2 }, shift = 0, shfit = 1 } }, "no 'shfit'")
    refuses({ source = OUTER:gsub("readonly", "") }, "readonly")
    refuses({ source = OUTER:gsub("%+ shift", "+ lift") }, "does not compile", "lift")
    refuses({ groups = { 1.5 } }, "whole number")
    refuses({ shape = function() end }, "shape must be a table")
    refuses({ group = 1 }, "unknown option 'group'")
  end)
end)

describe("a custom operator's attributes", function()
  it("are checked when they do not come from the constructors", function()
    local inputs = { ops.leaf({ 2 }, "float32") }
    local function refuses(name, attributes, message)
      expect.error(function() ops.record(name, inputs, attributes) end, message)
    end
    refuses("custom_elementwise", { expression = "x; }", names = { "x" }, dtype = "float32" }, "one expression")
    refuses("custom_elementwise", { expression = "x", names = { "x", "y" }, dtype = "float32" }, "expected 2 inputs")
    refuses("custom_kernel", { source = "", names = { "A", "B" }, dtype = "float32", groups = {} }, "one to three")
  end)
end)
