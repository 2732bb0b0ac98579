local expect = require "spec.support.expect"
local glnn = require "glnn"

local function randn(seed, shape) return glnn.randn(shape, { seed = seed }) end

-- Compiles a function, checks it against the same function run eagerly, and gives the model's statistics.
local function compiled(body, shape, options)
  local input, model = randn(1, shape), glnn.compile(body, { shape }, options)
  expect.near(body(input), model(input), 1e-4)
  return model:stats()
end

describe("the compiler", function()
  local function convolve(x, seed)
    local weights = randn(seed, { 8, 8, 3, 3 }) / 8
    return x:conv2d(weights, randn(seed, { 8 }), { padding = 1 })
  end
  local IMAGE = { 1, 8, 25, 25 }

  it("folds padding and batch norm into a convolution, and fuses what follows", function()
    local function plain(x) return convolve(x, 2) end
    local function block(x)
      local y = convolve(x:pad { 1, 0, 2, 1 }, 2)
      return y:batch_norm(randn(3, { 8 }), randn(4, { 8 }):abs() + 1, randn(5, { 8 }), randn(6, { 8 })):relu6()
    end
    local alone, fused = compiled(plain, IMAGE), compiled(block, IMAGE)
    assert.equal(alone.dispatches, fused.dispatches)
    assert.equal(alone.weight_bytes, fused.weight_bytes)
    assert.is_true(compiled(block, IMAGE, { fuse = false }).dispatches > fused.dispatches + 3)
  end)

  it("computes constants through any chain of views", function()
    local weights = randn(2, { 6, 7, 20 })
    compiled(function(x)
      local turned = weights:permute { 3, 1, 2 }
      local parts = {
        turned:permute({ 2, 3, 1 }):reshape { 20, 42 },
        turned:reshape { 20, 42 },
        weights:permute({ 2, 1, 3 }):reshape { 20, 42 },
        weights:narrow(1, 1, 3):reshape { 10, 42 },
        turned:narrow(1, 3, 1):expand({ 9, 6, 7 }):reshape { 9, 42 },
      }
      return x * glnn.concat(parts, 1)
    end, { 79, 42 })
  end)

  it("changes the layout only at the ends, shares programs, and reuses memory", function()
    local function chain(length)
      return compiled(function(x)
        x = convolve(x, 1)
        for layer = 1, length do
          x = (convolve(x, layer + 1) + x):tanh()
        end
        return x
      end, IMAGE)
    end
    local short, long = chain(2), chain(6)
    assert.equal(short.dispatches + 4, long.dispatches)
    assert.equal(short.programs, long.programs)
    assert.equal(short.activation_bytes, long.activation_bytes)
    assert.equal(7 * 625 * 8 * 8 * 9, long.multiply_adds)
  end)

  it("leaves each residual sum with its own convolution where branches meet", function()
    local function branches(x)
      x = convolve(x, 1)
      local function branch(seed) return convolve(x, seed) + x end
      return branch(2) + branch(3) + branch(4)
    end
    compiled(branches, IMAGE)
    if glnn.default_context():info().limits.outputs < 8 then
      return pending "a shader has too few bindings for the sums"
    end
    local sums = 0
    for _, row in ipairs(glnn.compile(branches, { IMAGE }):profile()) do
      if table.concat(row.operators, " "):find "^convolution add add" then sums = sums + 1 end -- a bias is the first
    end
    assert.equal(3, sums)
  end)

  it("computes constants once, ahead of any run", function()
    local stats = compiled(function(x) return x + (randn(2, { 300 }):exp() * 2):flip(1) end, { 300 })
    assert.equal(1, stats.dispatches)
  end)

  it("computes a repeated expression once", function()
    assert.equal(1, compiled(function(x) return x:sum(1) + x:sum(1):exp() end, { 3, 5 }).dispatches)
  end)

  it("gives attention's softmax one kernel, which leaves a query with no key at zero", function()
    local mask = glnn.tensor { { true, false, true }, { false, false, false }, { true, true, true } }
    local weights = require("glnn.tensor.methods.attention").weights
    local function attend(x) return weights(x, x, { attn_mask = mask }):matmul(x) end
    compiled(attend, { 3, 8 })
    assert.matches("normalise", tostring(glnn.compile(attend, { { 3, 8 } }):profile()))
  end)

  it("splits element-wise work that has more inputs than a shader has bindings", function()
    compiled(function(x)
      local total = x
      for shift = 1, 12 do
        total = total + x:roll(shift, 1)
      end
      return total
    end, { 13 })
  end)

  it("reads a caller's buffer that ends in the middle of a vector", function()
    local memory = glnn.default_context():buffer(1024)
    for _, case in ipairs { { "float32", 12 }, { "uint8", 3 } } do
      local x = glnn.frombuffer(memory:view(256, case[2]), { 3 }, case[1]):write { 1, 2, 3 }
      assert.same({ 2, 4, 6 }, glnn.compile(function(t) return t * 2 end, { x })(x):totable())
      assert.same({ 2, 4, 6 }, (x * 2):totable())
    end
  end)

  it("compiles nothing for an eager operator on a new shape", function()
    -- Debugging has programs of its own, which fill scratch memory when a size first needs some.
    local context = glnn.context { debug = false }
    finally(function() context:close() end)
    local function work(rows, columns)
      local x = glnn.randn({ rows, columns }, { seed = 1, context = context })
      return (x:matmul(x:t()):softmax(-1) + x:sum(2)):totable()
    end
    work(3, 5)
    local before = context:stats().programs
    work(8, 4)
    work(1, 1)
    work(131, 37)
    assert.equal(before, context:stats().programs)
  end)
end)
