local expect = require "spec.support.expect"
local glnn = require "glnn"

describe("a trace that yields", function()
  it("leaves other coroutines computing, and then goes on", function()
    local x, other = glnn.tensor { 1 }, glnn.compile(function(y) return y + 1 end, { { 1 } }):runner()
    local compile = coroutine.wrap(function()
      return glnn.compile(function(y)
        local doubled = y * 2
        coroutine.yield()
        return doubled + 1
      end, { { 1 } })
    end)
    compile()
    assert.equal(10, (x * 10):item())
    assert.equal(20, (x:write { 2 } * 10):item())
    other:bind(1, x)
    other:execute()
    assert.equal(3, other:output():item())
    assert.equal(5, compile()(x):item())
  end)

  it("includes the coroutines that it resumes", function()
    local model = glnn.compile(function(x)
      local powers = coroutine.wrap(function()
        coroutine.yield(x * x)
        coroutine.yield(x * x * glnn.tensor { 3 })
      end)
      return powers() + powers()
    end, { { 1 } })
    assert.equal(16, model({ 2 }):item())
  end)
end)

describe("a model that is called during its own call", function()
  local function suspended(body)
    local model = glnn.compile(body, { { -1 } }, {
      progress = function()
        local thread, is_main = coroutine.running()
        if thread and not is_main then coroutine.yield() end
      end,
    })
    local thread = coroutine.create(function() return model { 1, 2 } end)
    assert(coroutine.resume(thread))
    local function finish()
      local result
      repeat
        result = select(2, assert(coroutine.resume(thread)))
      until result
      return result:totable()
    end
    return model, finish
  end

  it("gives both calls their results", function()
    local model, finish = suspended(function(x) return x * 2 end)
    assert.same({ 6, 8, 10 }, model({ 3, 4, 5 }):totable())
    assert.same({ 2, 4 }, finish())
  end)

  it("says so if it has state, and takes calls again afterwards", function()
    local total = glnn.state {}
    local model, finish = suspended(function(x)
      total:write(total:read() + x:sum())
      return total:read()
    end)
    expect.error(function() model { 3, 4 } end, "the model is running")
    assert.equal(3, finish())
    assert.equal(10, model({ 3, 4 }):item())
  end)

  it("finishes that call if it is closed", function()
    local model, finish = suspended(function(x) return x * 2 end)
    model:close()
    assert.same({ 2, 4 }, finish())
    expect.error(function() model { 1 } end, "the model is closed")
  end)

  it("gives finalizers their results too", function()
    local model, seen = glnn.compile(function(x) return x * 2 end, { { -1 } }), {}
    local function finalize()
      local succeeded, result = pcall(function() return model({ 1, 2, 3 }):sum():item() end)
      seen[#seen + 1] = succeeded and result or error(result)
    end
    local function litter()
      if not newproxy then return setmetatable({}, { __gc = finalize }) end -- luacheck: ignore 113
      getmetatable(newproxy(true)).__gc = finalize -- luacheck: ignore 113
    end
    for size = 1, 40 do
      litter()
      assert.equal(2 * size, model(glnn.ones { size }):sum():item())
    end
    collectgarbage()
    assert.equal(40, #seen)
    expect.near(glnn.full({ 40 }, 12), seen)
  end)
end)
