local expect = require "spec.support.expect"
local glnn = require "glnn"
local list = require "glnn.base.list"
local support = require "spec.model.support"

local sizes = glnn.sizes

describe("an open size", function()
  local function each_way(body)
    local compiled = glnn.compile(body, { { -1 } })
    return {
      eager = body,
      compiled = compiled,
      saved = (support.reloaded(compiled, { sizes = { { { 4 } }, { { 5 } }, { { 1 } } } })),
    }
  end

  local function always(answer)
    return function() return answer end
  end

  for name, case in pairs {
    ["is equal to no number"] = { function(n) return n == 4 or n == 1 end, always(false) },
    ["stays open through arithmetic"] = { function(n) return n % 2 == 0 or n - n == 0 end, always(false) },
    ["stays open through glnn.sizes"] = {
      function(n) return sizes.min(n, 1) == 1 or not sizes.is_open(n) end,
      always(false),
    },
    ["is no table's key"] = { function(n) return ({ 1, 2, 3, 4, 5 })[n] end, always(false) },
    ["is compared with another"] = { function(n) return n * n == n * 4 end, function(n) return n == 4 end },
    ["is compared by glnn.sizes"] = { function(n) return sizes.equal(n % 2, 0) end, function(n) return n == 4 end },
    ["is a number once fixed"] = { function(n) return sizes.fix(n) == 5 end, function(n) return n == 5 end },
    ["prints as its number"] = { function(n) return tostring(n) == "4" end, function(n) return n == 4 end },
  } do
    it(name .. ", eagerly, compiled and saved", function()
      for way, run in pairs(each_way(function(x) return x * (case[1](x:open_size(1)) and 2 or 3) end)) do
        for _, size in ipairs { 4, 1, 5 } do
          assert.equal(case[2](size) and 2 or 3, run(glnn.ones { size })[1], way)
        end
      end
    end)
  end

  it("is refused by Lua's <, for and math, eagerly and compiled", function()
    for _, ask in ipairs { function(n) return n < 5 end, math.sqrt, function(n) return list.range(1, n) end } do
      local function body(x) return ask(x:open_size(1)) and x end
      for _, run in ipairs { body, glnn.compile(body, { { -1 } }) } do
        assert.has_error(function() run(glnn.ones { 4 }) end)
        assert.has_error(function() run(glnn.ones { 1 }) end)
      end
    end
  end)

  it("goes wherever a number does", function()
    local function body(x)
      local n = x:open_size(1)
      assert(x:open_shape() == x:neg():open_shape())
      local pair = glnn.tensor { n, 2 * n } * glnn.nn.AvgPool1d(n)(x:unsqueeze(1)):flatten()
      return (n - x * n + glnn.arange(n) / n ^ 0.5):reshape { 1, n } + pair:reshape(2, 1) + x[n] + x:clamp(n, 9)
    end
    for way, run in pairs(each_way(body)) do
      expect.near({ { 9, 9.5, 10, 10.5 }, { 13, 13.5, 14, 14.5 } }, run(glnn.ones { 4 }), 1e-5, way)
    end
  end)
end)

describe("a compiled function", function()
  local function ones(size) return glnn.ones { size } end

  it("does not cancel an infinite term in a comparison", function()
    local function body(x, y) return (x - y):maximum(x), (x - y):minimum(x), (x + y):lt(x), (x - y):gt(x) end
    local x, y = glnn.tensor { math.huge, math.huge, 1e8 }, glnn.tensor { math.huge, -1, -1 }
    for index = 1, 4 do
      local function one(a, b) return (select(index, body(a, b))):float() end
      expect.near(one(x, y), glnn.compile(one, { x, y })(x, y), 0)
    end
  end)

  it("is one function at all sizes, or raises once what it reads has changed", function()
    local settings = { scale = 1, method = "abs", shift = ones(1), factor = 2 }
    local function body(x)
      local y = x[settings.method](x) * settings.scale + settings.shift
      local last = glnn.scan(
        function(carried) return { carried[1] * settings.factor } end,
        { initial = { y }, count = 2 }
      )
      return last[1]:reshape(1, 1, -1):interpolate { scale_factor = 2, mode = "linear" }
    end
    for name, changed in pairs { scale = 5, method = "neg", shift = ones(1) * 2, factor = 3 } do
      local model, original = glnn.compile(body, { { -1 } }), settings[name]
      assert.equal(8, model(ones(4)):amax():item())
      settings[name] = changed
      assert.equal(8, model(ones(8)):amax():item())
      for _, use in ipairs {
        function() model(ones(1)) end,
        function() model(ones(5)) end,
        function() model:layers() end,
        function() model:save "unused" end,
        function() glnn.compile(model, { { 3 } }) end,
      } do
        expect.error(use, "no longer computes what it did", "glnn.uniform")
      end
      settings[name] = original
      assert.same({ 8, 8 }, { model(ones(1)):amax():item(), model(ones(100)):amax():item() })
    end
  end)

  it("is called once for each plan if it is said to be pure", function()
    local calls = 0
    local function body(x)
      calls = calls + 1
      return x * #x
    end
    local model = glnn.compile(body, { { -1 } }, { pure = true })
    for size = 1, 3 do
      model(ones(size))
    end
    assert.equal(3, calls)
  end)

  it("loses none of its results", function()
    local function compile(body) return glnn.compile(body, { { 2 } }) end
    expect.error(function()
      compile(function(x) return x, nil, -x end)
    end, "item 2 is nil")
    expect.error(function()
      compile(function(x) return { x, nil, -x } end)
    end, "result 1", "item 2 is nil")
    expect.error(function()
      compile(function(x) return { x, score = -x } end)
    end, "result 1", "the key 'score'")
    expect.error(function()
      compile(function(x) return x, x:open_size(1) end)
    end, "expected a tensor, got 2")
    assert.equal(3, #compile(function(x) return x, { -x, x }, nil end).outputs)
    local x = ones(2)
    expect.error(function() glnn.concat { x, nil, x } end, "item 2 is nil")
    expect.error(function()
      glnn.scan(function() return {}, { total = x } end, { count = 2 })
    end, "the key 'total'")
  end)

  it("cannot write to a tensor, and is led to a state", function()
    for _, total in ipairs { ones(2), glnn.uniform { 1, 1 } } do
      local function body(x) return x + total:write(total + 1) end
      expect.error(function() glnn.compile(body, { { 2 } }) end, "glnn.state")
      assert.same({ 1, 1 }, total:totable())
    end
  end)
end)

describe("a tensor", function()
  it("refuses a write to a part as if that were a view", function()
    local t = glnn.zeros { 2, 2 }
    for _, part in ipairs { t[1], t:select(2, 1), t:slice(1, 1, 1), t:narrow(1, 1, 1), t:chunk(2)[1], t:unbind()[2] } do
      expect.error(function() part:write { 1, 2 } end, "is a copy", "whole:write(part, axis, position)")
    end
    for _, index in ipairs { t:eq(0), glnn.tensor({ 1, 2 }, "int32"), {} } do
      expect.error(function() t[index]:write { 1, 2, 3, 4 } end, "is a copy")
    end
    assert.same({ 1, 2 }, t[1]:clone():write({ 1, 2 }):totable())
    assert.same({ { 1, 2 }, { 0, 0 } }, t:write({ 1, 2 }, 1, 1):totable())
  end)

  it("has T, mT and ndim, and a hint for other habits", function()
    local t = glnn.arange(24):reshape { 2, 3, 4 }
    assert.is_true(t.T:equal(t:permute { 3, 2, 1 }) and t.mT:equal(t:transpose(2, 3)))
    assert.equal(3, t.ndim)
    for _, key in ipairs { "1:2", ":", "...", "1", true } do
      expect.error(function() return t[key] end, "as in x[{ {}, { 1, 2 } }]")
    end
    expect.error(function() return t.device end, "use context")
    expect.error(function() t:backward() end, "use glnn.grad")
  end)

  it("refuses a huge resize before it makes any table", function()
    local create, picture = require "glnn.tensor.create", glnn.ones { 1, 3, 8, 8 }
    local tabulated = spy.on(create, "tabulated")
    finally(function() tabulated:revert() end)
    for _, size in ipairs { { 2e6, 2e6 }, { 5e6, 8 }, { 80, 2e6 } } do
      expect.error(function() picture:resize(size, { mode = "bilinear" }) end, "resize")
    end
    assert.spy(tabulated).was_not.called()
  end)
end)
