local expect = require "spec.support.expect"
local garbage = require "spec.support.garbage"
local glnn = require "glnn"

local function finish(runner)
  repeat
  until runner:step(0)
end

describe("a state and its model", function()
  -- The write comes first, and many dispatches after it.
  local function early_writer()
    local slots = glnn.state { 4 }
    local model = glnn.compile(function(x)
      slots:write(x, 1, 2)
      local y = slots:read()
      for _ = 1, 30 do
        y = y:cumsum(1):sin()
      end
      return y
    end, { { 1 } })
    return model, slots
  end

  local function start_call(model, contents)
    local job = glnn.job(model, { 7 })
    repeat
      assert.is_false(job:step(0))
    until contents[2] == 7
    return job
  end

  it("are as before at once when a job that calls the model is cancelled", function()
    local model, slots = early_writer()
    local contents = model:state(slots)
    start_call(model, contents):cancel()
    assert.same({ 0, 0, 0, 0 }, contents:totable())
    contents:write { 1, 2, 3, 4 }
    assert.same({ 1, 2, 3, 4 }, model:state(slots):totable())
  end)

  it("need no copy where a map reads what the state was given", function()
    local sum = glnn.state { 5 }
    local model = glnn.compile(function(x)
      sum:write(sum:read() + x)
      return sum:read() * x
    end, { { 5 } })
    model { 1, 2, 3, 4, 5 }
    assert.same({ 2, 8, 18, 32, 50 }, model({ 1, 2, 3, 4, 5 }):totable())
    assert.equal(2, model:stats().dispatches)
  end)

  it("are free again when such a job is dropped", function()
    local model, slots = early_writer()
    local contents = model:state(slots)
    collectgarbage "stop"
    finally(function() collectgarbage "restart" end)
    start_call(model, contents)
    model { 5 }
    assert.same({ 0, 5, 0, 0 }, contents:totable())
  end)

  it("take the state's own tensor as an input, as it was before the run", function()
    local slots = glnn.state({ 3 }, { initial = { 8, 0, 0 } })
    local model = glnn.compile(function(x)
      slots:write(0, 1, 1)
      return x + slots:read():sum()
    end, { { 3 } })
    assert.same({ 8, 0, 0 }, model(model:state(slots)):totable())
  end)

  it("refuse a state that is made inside the function, which each plan would make anew", function()
    expect.error(function()
      glnn.compile(function(x) return x + glnn.state({ 1 }):read() end, { { 1 } })
    end, "make it outside")
  end)
end)

describe("a state", function()
  local function accumulator()
    local total = glnn.state({ 3 }, { initial = { 1, 2, 3 } })
    local model = glnn.compile(function(x)
      total:write(total:read() + x)
      return total:read() * 2
    end, { { 3 } })
    return model, total
  end

  it("is kept from run to run, by the model and by each runner, until reset", function()
    local model, total = accumulator()
    local first, second = model:runner(), model:runner()
    first:bind(1, { 1, 1, 1 })
    second:bind(1, { 10, 10, 10 })
    for _ = 1, 3 do
      first:execute()
    end
    second:execute()
    assert.same({ 8, 10, 12 }, first:output():totable())
    assert.same({ 11, 12, 13 }, second:state(total):totable())
    assert.same({ 2, 4, 6 }, model({ 0, 0, 0 }):totable())
    assert.same({ 1, 2, 3 }, total:read():totable())
    first:reset()
    assert.same({ 1, 2, 3 }, first:state(total):totable())
    first:state(total):write { 0, 0, 5 }
    first:execute()
    assert.same({ 2, 2, 12 }, first:output():totable())
  end)

  it("belongs to the outer model when one is called inside another", function()
    local inner = accumulator()
    local outer = glnn.compile(function(x) return inner(inner(x)) end, { { 3 } })
    assert.same({ 12, 18, 24 }, outer({ 1, 1, 1 }):totable())
    assert.same({ 2, 4, 6 }, inner({ 0, 0, 0 }):totable())
  end)

  it("works outside a compiled function too", function()
    local kept = glnn.state({ 2, 2 }, "int32")
    kept:write(glnn.tensor({ 7, 8 }, "int32"), 1, 2)
    assert.same({ { 0, 0 }, { 7, 8 } }, kept:read():totable())
    kept:reset()
    assert.same({ { 0, 0 }, { 0, 0 } }, kept:read():totable())
    expect.error(function() kept:write(glnn.ones { 3 }) end, "the state is 2x2, got 3")
  end)

  for _, dtype in ipairs { "float32", "float16", "int32" } do
    for axis = 1, 3 do
      it(("is written in place along axis %d, in %s, and cancelling puts it back"):format(axis, dtype), function()
        local shape, part = { 3, 4, 5 }, { 3, 4, 5 }
        shape[axis], part[axis] = 9, -1
        local cache = glnn.state(shape, dtype)
        local model = glnn.compile(function(x, position)
          cache:write(x, axis, position)
          return cache:read():float():sum(axis):exp():log()
        end, { part, { shape = {}, dtype = "int32" } })
        local runner, expected = model:runner(), glnn.zeros(shape)
        local function bind(length, position)
          part[axis] = length
          local x = glnn.randint(0, 4, part, { seed = position }):float()
          runner:bind(1, x)
          runner:bind(2, position)
          return x
        end
        for _, write in ipairs { { 3, 1 }, { 1, 4 }, { 2, 5 }, { 3, 7 } } do
          local length, position = write[1], write[2]
          local x = bind(length, position)
          expected =
            glnn.concat({ expected:narrow(axis, 1, position - 1), x, expected:slice(axis, position + length) }, axis)
          finish(runner)
          assert.same(expected:totable(), runner:state(cache):float():totable())
          expect.near(expected:sum(axis), runner:output(), 1e-4)
        end

        bind(3, 2)
        local before = runner:stats().internal.bytes
        local dispatched = model.context:stats().dispatches
        repeat
          assert.is_false(runner:step(0))
        until model.context:stats().dispatches >= dispatched + 2
        runner:cancel()
        assert.same(expected:totable(), runner:state(cache):float():totable())
        assert.equal(before, runner:stats().internal.bytes)
      end)
    end
  end

  it("costs a write of a part one dispatch, and no copy", function()
    local cache = glnn.state { 4096, 64 }
    local model = glnn.compile(function(x, position)
      cache:write(x, 1, position)
      return cache:read():select(1, 7)
    end, { { 64 }, { shape = {}, dtype = "int32" } })
    assert.same(glnn.ones({ 64 }):totable(), model(glnn.ones { 64 }, 7):totable())
    assert.equal(2, model:stats().dispatches)
    assert.is_true(model:stats().activation_bytes < 1024)
  end)

  it("is written with no journal by a runner that is not isolated", function()
    local cache = glnn.state { 8, 4 }
    local model = glnn.compile(function(x, position)
      cache:write(x, 1, position)
      return cache:read():sum()
    end, { { 4 }, { shape = {}, dtype = "int32" } })
    for isolated, journals in pairs { [true] = 1, [false] = 0 } do
      local runner = model:runner { isolated = isolated }
      runner:bind(1, { 1, 2, 3, 4 })
      runner:bind(2, 3)
      runner:execute()
      local before = model.context:stats().dispatches
      assert.is_true(runner:step(60))
      assert.equal(journals + model:stats().dispatches, model.context:stats().dispatches - before)
      assert.equal(10, runner:output():item())
    end
  end)

  it("stays as it was when a whole write is cancelled", function()
    local model, total = accumulator()
    local runner = model:runner()
    runner:bind(1, { 1, 1, 1 })
    assert.is_false(runner:step(0))
    runner:cancel()
    assert.same({ 1, 2, 3 }, runner:state(total):totable())
  end)

  it("makes no garbage", function()
    local runner = accumulator():runner()
    runner:bind(1, { 1, 1, 1 })
    assert.equal(0, garbage(function() runner:execute() end))
  end)
end)

describe("writing part of a tensor", function()
  it("takes a run of places, one place, or a number", function()
    local x = glnn.zeros { 3, 2 }
    assert.same({ { 0, 0 }, { 1, 2 }, { 3, 4 } }, x:put(1, 2, { { 1, 2 }, { 3, 4 } }):totable())
    assert.same({ { 0, 5 }, { 0, 5 }, { 0, 5 } }, x:put(2, -1, 5):totable())
    assert.same({ { 6, 7 }, { 0, 0 }, { 0, 0 } }, x:write({ 6, 7 }, 1, 1):totable())
    assert.same({ true, false, true }, glnn.tensor({ true, true, true }):put(1, glnn.tensor(2), false):totable())
  end)

  it("says what does not fit", function()
    local x = glnn.zeros { 3, 2 }
    expect.error(function() x:put(1, 3, glnn.ones { 2, 2 }) end, "places 3 to 4 are outside axis 1 of 3x2")
    expect.error(function() x:put(1, 1, glnn.ones { 2, 3 }) end, "does not fit along axis 1")
    expect.error(function() x[1] = 2 end, "write(part, axis, position)")
  end)
end)

describe("a uniform", function()
  it("has no value while a function is traced, but may be its indices", function()
    local place = glnn.uniform({ 2 }, "int32")
    expect.error(function()
      glnn.compile(function(x) return x * place:item() end, { { 3 } })
    end, "item needs a tensor's value")
    local model = glnn.compile(function(x) return x:index_select(1, place) end, { { 3 } })
    place:write { 3 }
    assert.same({ 30 }, model({ 10, 20, 30 }):totable())
  end)

  it("changes between runs, with no new plan", function()
    local time = glnn.uniform(1)
    local model = glnn.compile(function(x) return x * time end, { { 2 } })
    assert.same({ 1, 2 }, model({ 1, 2 }):totable())
    time:write(2.5)
    assert.same({ 2.5, 5 }, model({ 1, 2 }):totable())
    assert.equal(1, model:stats().plans)
  end)
end)

describe("random numbers in a compiled function", function()
  it("leave a layer that is made inside it the same in every plan", function()
    local model = glnn.compile(function(x) return glnn.nn.Linear(2, 1)(x) end, { { -1, 2 } })
    expect.near(model({ { 1, 2 }, { 3, 4 } })[1], model({ { 1, 2 } })[1], 1e-6)
  end)

  it("repeat after manual_seed in an eager scan", function()
    local function draw()
      glnn.manual_seed(1)
      local _, stacked = glnn.scan(function() return {}, { glnn.rand { 2 } } end, { count = 3 })
      return stacked[1]:totable()
    end
    assert.same(draw(), draw())
  end)

  it("keep the seed of a model that another calls", function()
    local inner = glnn.compile(function(x) return x + glnn.rand { 4 } end, { { 4 } }, { seed = 3 })
    local outer = glnn.compile(function(x) return inner(x) end, { { 4 } })
    assert.same(inner(glnn.zeros { 4 }):totable(), outer(glnn.zeros { 4 }):totable())
  end)

  local function noisy(options)
    return glnn.compile(
      function(x) return x + glnn.rand_like(x), glnn.randn(x:open_shape()) end,
      { { -1, 5 } },
      options
    )
  end
  local zeros = glnn.zeros { 4000, 5 }

  it("are new at each run, and have their distributions", function()
    local model = noisy()
    local uniform, normal = model(zeros)
    expect.near({ 0.5, 1 / 12 }, { uniform:mean():item(), uniform:var():item() }, 0.02)
    assert.is_true(uniform:min():item() >= 0 and uniform:max():item() < 1)
    expect.near({ 0, 1, 3 }, { normal:mean():item(), normal:var():item(), (normal ^ 4):mean():item() }, 0.05)
    assert.is_true(math.abs(((model(zeros) - 0.5) * (uniform - 0.5)):mean():item()) < 0.003)
    assert.is_true(math.abs((normal * (uniform - 0.5)):mean():item()) < 0.01)
  end)

  it("repeat from a seed", function()
    local function runs(model) return model(zeros):tobytes() .. model(zeros):tobytes() end
    local seeded, plain = noisy { seed = 5 }, noisy()
    local first = runs(seeded)
    assert.is_true(first == runs(noisy { seed = 5 }))
    assert.is_false(first == runs(noisy { seed = 6 }))
    seeded:reset()
    assert.is_true(first == runs(seeded))

    glnn.manual_seed(3)
    first = runs(plain)
    glnn.manual_seed(3)
    assert.is_true(first == runs(plain))
    assert.is_false(first == runs(noisy()))
  end)

  it("are Philox's published ones for a key and a counter of zero", function()
    local drawn = glnn.compile(function() return glnn.rand { 4 } end, {}, { seed = 0 })() * 2 ^ 24
    assert.same({ 0x6627e8, 0xe169c5, 0xbc57ac, 0x9b00db }, drawn:totable())
  end)

  it("stay constant in a tensor from outside, in one with a seed, and in a layer's first weights", function()
    local Noise, outside = glnn.nn.Module "Noise", glnn.rand { 2 }
    function Noise:init() self.weight = glnn.randn { 2 } end
    local model = glnn.compile(
      function(x) return glnn.nn.Linear(2, 2)(x) + outside + Noise().weight + glnn.rand({ 2 }, { seed = 1 }) end,
      { { 2 } }
    )
    assert.same(model({ 1, 1 }):totable(), model({ 1, 1 }):totable())
  end)

  it("draw places by their weights", function()
    local weights = glnn.tensor({ 1, 0, 3, 6 }):expand { 5000, 4 }
    local function draw(x)
      return x:multinomial(1), x:multinomial(2, { replacement = true }), x:multinomial(3), (x / 10):bernoulli()
    end
    for _, way in ipairs { draw, glnn.compile(draw, { weights }) } do
      local one, two, three, coins = way(weights)
      for _, places in ipairs { one, two, three:narrow(2, 1, 1) } do
        expect.near({ 0.1, 0, 0.3, 0.6 }, places:flatten():one_hot(4):mean(1), 0.04)
      end
      assert.same({ 5000, 0, 5000, 5000 }, three:flatten():one_hot(4):sum(1):totable())
      expect.near({ 0.1, 0, 0.3, 0.6 }, coins:mean(1), 0.04)
    end
    expect.error(function() weights:multinomial(5) end, "cannot draw 5 different places")
  end)
end)
