local expect = require "spec.support.expect"
local glnn = require "glnn"
local list = require "glnn.base.list"

local function randn(seed, shape) return glnn.randn(shape, { seed = seed }) end

-- What glnn.scan promises, one turn at a time.
local function unrolled(body, options)
  local inputs, carried, turns = options.inputs or {}, options.initial or {}, {}
  local count = glnn.sizes.fix(options.count or #inputs[1])
  for turn = 1, count do
    local place = options.reverse and count + 1 - turn or turn
    local items = list.map(inputs, function(input) return input:select(1, place) end)
    carried, turns[place] = body(carried, items, glnn.tensor(place, "int32"))
  end
  return carried,
    list.map(turns[1] or {}, function(_, number)
      return glnn.stack(list.map(turns, function(stacked) return stacked[number] end))
    end)
end

local weights = randn(1, { 5, 5 }) / 3

-- Each takes a way to scan, and a tensor of turns x rows x 5.
local LOOPS = {
  ["a product and a captured value"] = function(scan, x)
    local bias = x:mean(1)
    return scan(function(carried, items)
      local hidden = (carried[1]:matmul(weights) + items[1] + bias):tanh()
      return { hidden }, { hidden * 2, hidden:sum(), items[1] }
    end, { initial = { glnn.zeros_like(bias) }, inputs = { x } })
  end,
  ["values that swap, backwards"] = function(scan, x)
    local function swap(carried, items, index)
      local next_values = { carried[2] + items[1], carried[1], carried[3] }
      return next_values, { index, carried[2] }
    end
    return scan(swap, { initial = { x:select(1, 1), x:select(1, -1), x:sum() }, inputs = { x }, reverse = true })
  end,
  ["an index that gathers, with no inputs"] = function(scan, x)
    return scan(function(carried, _, index)
      local item = x:index_select(1, index:reshape { 1 }):squeeze(1)
      return { carried[1] * 0.5 + item:t() }
    end, { initial = { x:select(1, 1):t() }, count = x:open_size(1) })
  end,
  ["a loop inside a loop"] = function(scan, x)
    return scan(function(carried, items, outer)
      local inner, stacked = scan(
        function(sums, rows, index) return { sums[1] * 0.5 + rows[1] * index + outer }, { sums[1] } end,
        { initial = carried, inputs = items }
      )
      return inner, stacked
    end, { initial = { glnn.ones { 5 } }, inputs = { x } })
  end,
}

describe("a scan is the same eager, compiled, stepped and unrolled:", function()
  setup(function() glnn.set_default_context(glnn.context { debug = true }) end)
  teardown(function() glnn.default_context():close() end)

  for _, name in ipairs(list.keys(LOOPS)) do
    it(name, function()
      weights = randn(1, { 5, 5 }) / 3
      local function with(scan)
        return function(x) return list.join(LOOPS[name](scan, x)) end
      end
      local model = glnn.compile(with(glnn.scan), { { -1, -1, 5 } })
      local runner = model:runner()
      for _, shape in ipairs { { 7, 3, 5 }, { 4, 6, 5 }, { 1, 2, 5 } } do
        local x = randn(2, shape)
        local eager, compiled = with(glnn.scan)(x), { model(x) }
        runner:bind(1, x)
        for _, seconds in ipairs { 0, 0.01 } do
          repeat
          until runner:step(seconds)
          for number, expected in ipairs(with(unrolled)(x)) do
            expect.near(expected, eager[number], 1e-4)
            expect.near(expected, compiled[number], 1e-4)
            expect.near(expected, runner:output(number), 1e-4)
          end
        end
      end
      assert.equal(2, model:stats().plans)
    end)
  end
end)

describe("a scan", function()
  it("refuses a tensor that is taken out of its body", function()
    local function leaky(x)
      local doubled
      glnn.scan(function(_, items) doubled = items[1] * 2 end, { inputs = { x } })
      return doubled
    end
    expect.error(function() glnn.compile(leaky, { { 3 } }) end, "is used outside it")
  end)

  it("gives its initial values after no turns", function()
    local carried, stacked = glnn.scan(
      function(sums, items) return { sums[1] + items[1] }, items end,
      { initial = { glnn.ones { 2 } }, inputs = { glnn.zeros { 0, 2 } } }
    )
    assert.same({ 1, 1 }, carried[1]:totable())
    assert.same({ 0, 2 }, stacked[1].shape)
  end)

  it("carries the states that its body uses, so each turn draws new numbers", function()
    local turns = glnn.state({}, "int32")
    local function body()
      turns:write(turns:read() + 1)
      return {}, { glnn.rand {} }
    end
    local model = glnn.compile(function() return (select(2, glnn.scan(body, { count = 50 }))) end, {})
    local drawn = glnn.concat { model(), model() }:sort()
    assert.is_true(drawn:slice(1, 2):gt(drawn:slice(1, 1, -2)):all():item())
    assert.equal(100, model:state(turns):item())
    glnn.scan(body, { count = 3 })
    assert.equal(3, turns:read():item())
  end)

  it("says what is wrong", function()
    local x = glnn.ones { 3, 2 }
    local function grows(carried) return { glnn.concat { carried[1], carried[1] } } end
    expect.error(
      function() glnn.scan(grows, { initial = { x }, count = 2 }) end,
      "carried value 1 is 3x2 float32",
      "6x2"
    )
    expect.error(function() glnn.scan(grows, { inputs = { x, x:t() } }) end, "an input is 2x3, but there are 3 turns")
    expect.error(function() glnn.scan(grows, {}) end, "count")
    local function long()
      return glnn.scan(function(carried) return carried end, { initial = { x }, count = 11 })
    end
    expect.error(function() glnn.compile(long, {}, { loop_limit = 10 }) end, "more than 10 turns", "loop_limit")
  end)
end)

describe("a recurrent layer", function()
  it("has as many dispatches for any length, and one plan for lengths that are alike", function()
    local lstm = glnn.nn.LSTM(3, 4)
    local model = glnn.compile(function(x) return (lstm(x)) end, { { -1, 1, 3 } })
    local x = randn(1, { 17000, 1, 3 })
    local whole, dispatches = model(x), model:stats().dispatches
    expect.near(whole:narrow(1, 1, 3000), model(x:narrow(1, 1, 3000)))
    assert.equal(1, model:stats().plans)
    expect.near(whole:narrow(1, 1, 5), model(x:narrow(1, 1, 5)))
    assert.equal(dispatches, model:stats().dispatches)
  end)
end)
