local expect = require "spec.support.expect"
local glnn = require "glnn"
local list = require "glnn.base.list"

local function holds(values, dtype, tensor) assert.same({ values, dtype }, { tensor:totable(), tensor.dtype }) end

local function refuses(body, ...) expect.error(body, "tensor_spec.lua:", ...) end

describe("making a tensor", function()
  it("takes nested lists, of float32 unless told otherwise", function()
    holds({ { 1, 2 }, { 3, 4 } }, "float32", glnn.tensor { { 1, 2 }, { 3, 4 } })
    holds({ true, false }, "bool", glnn.tensor { true, false })
    holds(-3, "int8", glnn.tensor(-3, { dtype = "int8" }))
    holds({ {}, {} }, "float32", glnn.tensor { {}, {} })
    refuses(function() glnn.tensor { { 1, 2 }, { 3 } } end, "ragged")
    refuses(function() glnn.tensor({ 1 }, { dtpye = "int32" }) end, "unknown option 'dtpye'")
    refuses(function() glnn.tensor({ 1 }, "float") end, "unsupported dtype 'float'")
  end)

  it("fills, counts and spaces", function()
    holds({ { 0, 0 } }, "int32", glnn.zeros({ 1, 2 }, "int32"))
    holds({ { 1 }, { 1 } }, "uint8", glnn.ones(2, 1, "uint8"))
    holds({ 2.5 }, "float32", glnn.full({ 1 }, 2.5))
    holds({ 0, 1, 2 }, "float32", glnn.arange(3))
    holds({ 5, 3 }, "int32", glnn.arange(5, 1, -2, "int32"))
    holds({ 1, 1.5, 2 }, "float32", glnn.linspace(1, 2, 3))
    holds({ { 1, 0 }, { 0, 1 } }, "float32", glnn.eye(2))
    local bytes = glnn.frombytes("\1\2", { 2 }, "uint8")
    holds({ 0, 0 }, "uint8", glnn.zeros_like(bytes))
    holds({ 1, 1 }, "float16", glnn.ones_like(bytes, "float16"))
    holds({ 7, 7 }, "uint8", glnn.full_like(bytes, 7))
    refuses(function() glnn.frombytes("\1\2", { 2 }) end, "takes 8 bytes, got 2")
  end)

  it("draws numbers that a seed repeats", function()
    local normal, uniform = glnn.randn({ 100, 100 }, { seed = 1 }), glnn.rand(100, 100)
    expect.near({ 0, 1, 0.5 }, { normal:mean():item(), normal:std():item(), uniform:mean():item() }, 0.03)
    assert.is_true(normal:equal(glnn.randn_like(normal, { seed = 1 })))
    assert.is_false(uniform:equal(glnn.rand_like(uniform)))
    glnn.manual_seed(5)
    local dice = glnn.randint(1, 7, { 200 })
    glnn.manual_seed(5)
    assert.is_true(dice:equal(glnn.randint(1, 7, { 200 })))
    assert.same({ 1, 6, "int32" }, { dice:min():item(), dice:max():item(), dice.dtype })
  end)

  it("returns wide dtypes, and refuses what 32 bits cannot hold", function()
    for _, dtype in ipairs { "int16", "uint16", "uint32", "int64", "uint64", "float64" } do
      holds({ 2, 600 }, dtype, glnn.tensor({ 1, 300 }, dtype) * 2)
    end
    refuses(function() glnn.tensor({ 2 ^ 31 }, "int64") end, "unsupported")
    refuses(function() glnn.tensor({ 1e300 }, "float64") end, "unsupported")
    holds({ math.huge }, "float64", glnn.tensor({ math.huge }, "float64"))
  end)

  it("works at every rank from 0 to 8", function()
    for rank = 0, 8 do
      local x = glnn.ones(list.filled(rank, 2))
      assert.same({ rank, 2 ^ rank, 3 * 2 ^ rank }, { x:dim(), x:numel(), (x + x * 2):sum():item() })
    end
  end)
end)

describe("counting", function()
  local x = glnn.tensor { { 3, 9, 4 }, { 8, 1, 2 } }

  it("starts axes and indices at 1, and negative ones at the end", function()
    assert.same({ 2, 3, { 2, 3 } }, { x:size(1), x:size(-1), x:size() })
    holds({ 2, 1 }, "int32", x:argmax(2))
    holds({ { 9 }, { 8 } }, "float32", x:gather(2, x:argmax(2, true)))
    holds({ { 9, 4 }, { 1, 2 } }, "float32", x:slice(2, 2, 3))
    holds({ { 1, 2 }, { 2, 1 } }, "int32", x:gt(4):nonzero())
    holds({ 9, 8 }, "float32", x:masked_select(x:gt(4)))
  end)

  it("gives a hint for 0, and refuses what is out of range", function()
    refuses(function() x:sum(0) end, "axes count from 1")
    refuses(function() return x[0], nil end, "indices count from 1")
    refuses(function() x:index_select(1, { 0 }) end, "indices count from 1")
    refuses(function() x:softmax(3) end, "no axis 3")
    refuses(function() x:gather(2, { { 4 } }) end, "index 4 is outside")
  end)

  it("takes whole floats as indices, but no fraction or mask", function()
    local row, half = glnn.tensor { 10, 20, 30 }, glnn.tensor { 1.5 }
    local pick = glnn.compile(function(places) return row:index_select(1, places) end, { { 1 } })
    assert.equal(20, row:index_select(1, glnn.tensor { 2 }):item())
    assert.equal(30, pick(glnn.tensor { -1 }):item())
    refuses(function() row:index_select(1, half) end, "whole numbers, got 1.5")
    refuses(function() half:one_hot(3) end, "whole numbers, got 1.5")
    refuses(function() glnn.nn.Embedding(3, 2)(half) end, "whole numbers, got 1.5")
    refuses(function() row:put(1, half, half) end, "1.5")
    refuses(function() row:index_select(1, row:gt(0)) end, "got bool")
    expect.error(function() pick(half):item() end, "is outside an axis of size 3")
  end)
end)

describe("Lua's operators on a tensor", function()
  local x = glnn.tensor { { 1, 2, 3 }, { 4, 5, 6 } }

  it("measure and select", function()
    assert.same({ "userdata", 2, 3, 6, 4 }, { type(x), #x, #x[1], x[2][3], x[-1][1] })
    assert.is_nil(x[3])
    assert.is_nil(x[1][4])
    refuses(function() return #glnn.tensor(1) end, "rank 0")
    assert.equal(x[1][2], x[{ 1, 2 }]:item())
  end)

  it("compare identity, and neither order nor assign", function()
    assert.is_false(x == x:clone())
    assert.is_true(x:equal(x:clone()) and x:allclose(x + 1e-7) and not x:allclose(x + 0.01))
    assert.is_false(x:equal(x:flatten()))
    refuses(function() return x < x end, "use lt")
    refuses(function() x[1] = 0 end, "cannot be assigned")
  end)

  it("give a shape that is a copy, and prints and compares by value", function()
    x.shape[1] = 9
    assert.equal("{2, 3}", tostring(x.shape))
    assert.is_true(x.shape == (x + 1).shape and x.shape ~= x:t().shape)
  end)

  it("include those of Lua 5.4", function()
    local operators = load "local i = ... return i // 2, i & 6, i | 1, i ~ 1, ~i, i << 1, i >> 1"
    if not operators then return pending "this Lua has no integer operators" end
    expect.near({ -2, 4, -3, -4, 2, -6, -2 }, glnn.stack { operators(glnn.tensor(-3, "int32")) }, 0)
    local rows = {}
    for index, row in ipairs(x) do
      rows[index] = row:tolist()
    end
    assert.same(x:totable(), rows)
  end)
end)

describe("promotion", function()
  local bytes, integers = glnn.tensor({ 200 }, "uint8"), glnn.tensor({ 3 }, "int32")

  it("widens 8-bit arithmetic", function()
    holds({ 400 }, "int32", bytes + bytes)
    holds({ -200 }, "int32", -bytes)
    holds({ 2 }, "int32", bytes:gt(0) + true)
    holds({ false }, "bool", bytes:gt(300))
  end)

  it("gives floats for quotients and fractions, and treats 2 and 2.0 alike", function()
    holds({ 1.5 }, "float32", integers / 2)
    holds({ 1.5 }, "float32", integers * 0.5)
    holds({ 6 }, "int32", integers * 2)
    holds({ 6 }, "int32", integers * 2.0)
    holds({ 4.5 }, "float16", integers:half() * 1.5)
  end)
end)

describe("a tensor's memory", function()
  it("is never shared with an operator's result", function()
    local x = glnn.tensor { { 1, 2 } }
    local results = { x:reshape(2), x:view(1, 2), x:slice(1), x[1], x:t(), x:float(), x:squeeze(), x:expand(1, 2) }
    list.append(results, { glnn.concat { x }, x:pad {}, x:cumsum(1), x:sum {}, x:tile(1) })
    x:write { 8, 9 }
    for _, result in ipairs(results) do
      expect.near({ 1, 2 }, expect.flat(result), 0)
    end
  end)

  it("is written from lists, bytes or a tensor", function()
    local x = glnn.zeros({ 1, 2 }, "uint8")
    assert.equal("\1\2", x:write({ { 1, 2 } }):tobytes())
    holds({ { 3, 4 } }, "uint8", x:write "\3\4")
    holds({ { 5, 6 } }, "uint8", x:write(glnn.tensor { { 5, 6 } }))
    assert.same({ { 5, 6 } }, x:read_async():result())
    refuses(function() x:write { 1, 2, 3 } end, "expected 1x2, got 3")
  end)

  it("is shared with its buffer", function()
    local x = glnn.zeros({ 4 }, "uint8")
    local same = glnn.frombuffer(x:buffer(), { 2, 2 }, "uint8")
    x:buffer():write "\1\2\3\4"
    holds({ { 1, 2 }, { 3, 4 } }, "uint8", same)
    same:close()
    holds({ 1, 2, 3, 4 }, "uint8", x)
  end)

  it("is released by close, or with its context", function()
    local context = glnn.context()
    local x, y = glnn.ones({ 2 }, { context = context }), glnn.ones({ 2 }, { context = context })
    assert.equal(context, glnn.zeros_like(x).context)
    refuses(function() return x + glnn.ones { 2 } end, "different contexts")
    x:close()
    x:close()
    refuses(function() x:relu() end, "the tensor is closed")
    context:close()
    refuses(function() y:totable() end, "context is closed")
  end)

  it("stays flat over many operators", function()
    local context = glnn.context()
    finally(function() context:close() end)
    local x = glnn.zeros({ 256, 256 }, { context = context })
    for _ = 1, 1000 do
      x = x + 1
    end
    assert.equal(1000, x[1][1])
    assert.is_true(context:stats().peak_bytes < 1000 * 4 * x:numel() / 3)
  end)
end)

describe("an error", function()
  local x = glnn.ones { 2, 3 }

  it("names the operator, the shapes and the user's line", function()
    refuses(function() return x + glnn.ones { 4 } end, "add: shapes 2x3 and 4")
    refuses(function() x:matmul(x) end, "matmul: cannot multiply 2x3 by 2x3")
    refuses(function() x:reshape(4, -1) end, "reshape", "2x3")
    refuses(function() glnn.concat { x, x:t() } end, "concat: 2x3 and 3x2")
    refuses(function() glnn.ones(1, 5, 5, 3):conv2d(glnn.ones(2, 3, 1, 1)) end, "conv2d", "channels are last")
    refuses(function() x:item() end, "2x3")
  end)

  it("is raised for options that would be ignored", function()
    refuses(function() x:sum(1, { keepdims = true }) end, "unknown option 'keepdims'")
    refuses(function() x:sum { dim = 1 } end, "options come after")
    refuses(function() x:add(x, { alpha = 2 }) end, "add: unknown options")
  end)

  it("explains why a placeholder has no value", function()
    local escaped
    glnn.compile(function(input)
      refuses(function() input:sum():item() end, "placeholders", "where")
      escaped = input
      return input * 2
    end, { x })
    refuses(function() escaped:relu() end, "outside the function")
  end)
end)

describe("an operator on a new shape", function()
  local KINDS = {
    arithmetic = function(x) return (x * 2 + x:select(-1, 1):unsqueeze(-1)):relu() end,
    reductions = function(x) return x:sum(2), x:mean(), x:argmax(-1), x:softmax(-1) end,
    products = function(x) return x:matmul(x:transpose()) end,
    convolutions = function(x) return x:conv2d(glnn.ones { x:size(3), x:size(2), 3, 3 }, { padding = 1 }) end,
    pools = function(x) return x:max_pool2d(2), x:resize({ 7, 9 }, { mode = "bilinear" }) end,
    movement = function(x) return x:permute(4, 1, 3, 2), x:pad { 1, 2 }, glnn.concat({ x, x }, 2), x:flip(3) end,
    indexing = function(x) return x:sort(), x:index_select(2, { 1 }), x:cumsum(3) end,
  }
  for name, kind in pairs(KINDS) do
    it("compiles nothing: " .. name, function()
      local context = glnn.default_context()
      local function programs() return context:stats().programs end
      kind(glnn.ones { 2, 3, 5, 7 })
      local known = programs()
      for _, shape in ipairs { { 1, 4, 8, 8 }, { 3, 1, 2, 33 }, { 1, 17, 40, 2 }, { 2, 64, 16, 12 } } do
        kind(glnn.ones(shape))
        assert.equal(known, programs(), table.concat(shape, "x"))
      end
    end)
  end
end)
