local array = require "glnn.array"
local errors = require "glnn.base.errors"
local expect = require "spec.support.expect"
local glnn = require "glnn"
local matmul = require "glnn.kernels.matmul"
local onnx = require "spec.support.onnx"
local operators = require("glnn.ops").operators

local function caught(body, ...) return (select(2, pcall(body, ...))) end

describe("an error", function()
  it("is a string with a kind, which notes and coroutines leave as it is", function()
    local function fault() return ({}).missing.field end
    for kind, body in pairs {
      refused = function() glnn.ones({ 2 }):reshape { 3 } end,
      unsupported = function() glnn.ones { 2 ^ 20, 2 ^ 20 } end,
      other = fault,
    } do
      local noted = caught(errors.during, "testing", body)
      assert.matches("%(testing%)$", noted)
      assert.same({ kind, kind }, { errors.kind(caught(body)), errors.kind(noted) })
      local job = glnn.job(errors.during, "testing", body)
      assert.equal(kind, errors.kind(caught(job.result, job)))
    end
  end)

  it("takes a note once", function()
    local problem = caught(errors.loading, "a", errors.loading, "a", errors.raise, "no")
    assert.matches("glnn: no %(loading 'a'%)$", problem)
  end)
end)

describe("a function with open sizes", function()
  it("is called once if it fails", function()
    for _, fail in ipairs { function(x) return x:narrow(1, 3, 4) end, function(x) return x + ({}).missing.field end } do
      local calls = 0
      local model = glnn.compile(function(x)
        calls = calls + 1
        return fail(x)
      end, { { -1 } })
      assert.has_error(function() model(glnn.ones { 5 }) end)
      assert.equal(1, calls)
    end
  end)

  it("gets a plan for each size where an operator takes only numbers", function()
    local scale = glnn.elementwise("x * by", { uniforms = { by = 1 } })
    local model = glnn.compile(function(x) return scale(x, { by = x:open_size(1) }) end, { { -1 } })
    assert.same({ { 2, 2 }, { 3, 3, 3 } }, { model({ 1, 1 }):totable(), model({ 1, 1, 1 }):totable() })
  end)
end)

describe("a fault", function()
  -- It strikes only once, so any second attempt would hide it.
  local function plant(holder, name)
    local original = holder[name]
    holder[name] = function()
      holder[name] = original
      return ({}).planted.field
    end
    return function() holder[name] = original end
  end

  local weights = glnn.ones { 4, 3 }
  local function product(x) return x:matmul(weights) end

  it("in a kernel is raised at a run", function()
    finally(plant(matmul, "run"))
    assert.matches("planted", caught(glnn.compile(product, { { -1, 4 } }), glnn.ones { 5, 4 }))
  end)

  it("in a kernel is raised by a job that compiles for a guess", function()
    finally(plant(matmul, "run"))
    local job = glnn.compile_async(product, { { -1, 4 } })
    assert.matches("planted", caught(job.result, job))
  end)

  it("in a file's loop is not taken for a reason to unroll it", function()
    local body = {
      inputs = { "turn", "go", "before" },
      outputs = { "go", "after" },
      nodes = { { "Neg", { "before" }, { "after" } } },
    }
    local bytes = onnx.model {
      inputs = { { "x", { 2 } } },
      outputs = { "y" },
      constants = { turns = array.from_nested(3, "int64") },
      nodes = { { "Loop", { "turns", "", "x" }, { "y" }, { body = body } } },
    }
    finally(plant(operators.loop, "infer"))
    expect.error(function() glnn.loadbytes(bytes) end, "planted")
  end)
end)

describe("a job that compiles for a guess", function()
  it("passes over the function's own refusal of it", function()
    local function strict(x) return assert(#x == 3, "three, please") and -x end
    assert.same({ -1, -2, -3 }, glnn.compile_async(strict, { { -1 } }):result()({ 1, 2, 3 }):totable())
  end)
end)
