local array = require "glnn.array"
local list = require "glnn.base.list"

local DTYPES = {
  "float32",
  "float16",
  "bfloat16",
  "float64",
  "int8",
  "uint8",
  "int16",
  "uint16",
  "int32",
  "uint32",
  "int64",
  "uint64",
}
local INF, NAN = math.huge, 0 / 0

local function make(data, dtype) return array.from_nested(data, dtype or "float32") end
local function holds(expected, a) assert.same(expected, array.to_nested(a)) end
local function refuses(text, call, ...)
  local ok, message = pcall(call, ...)
  assert.is_false(ok)
  assert.matches("array_spec.lua:%d+: glnn: ", message)
  assert.matches(text, message, 1, true)
end

local function product(shape)
  local count = 1
  for _, size in ipairs(shape) do
    count = count * size
  end
  return count
end

local function counting(shape, dtype)
  local numbers = array.arange(product(shape), 0, 1, dtype or "int32")
  return array.reshape(numbers, shape)
end

local function reinterpret(a, dtype) return { dtype = dtype, shape = a.shape, bytes = array.bytes(a) } end

-- Calls `value` with every index of a shape, counted from 0, and lists the results in C order.
local function tabulate(shape, value)
  local values = {}
  for flat = 0, product(shape) - 1 do
    local index, rest = {}, flat
    for axis = #shape, 1, -1 do
      index[axis], rest = rest % shape[axis], math.floor(rest / shape[axis])
    end
    values[flat + 1] = value(index)
  end
  return values
end

-- What `counting(shape)` holds at an index, with broadcasting.
local function position(shape, index)
  local flat = 0
  for axis, size in ipairs(shape) do
    flat = flat * size + index[axis + #index - #shape] % size
  end
  return flat
end

local function random_shape(rank)
  return list.map(list.range(1, rank), function() return math.random(1, 4) end)
end

describe("a host array", function()
  before_each(function() math.randomseed(7) end)

  describe("made from Lua values", function()
    it("keeps them in every dtype, at any alignment", function()
      for _, dtype in ipairs(DTYPES) do
        local a = make({ { 1, 2, 3 }, { 0, 100, 127 } }, dtype)
        assert.same({ 2, 3 }, a.shape)
        assert.equal(6 * array.item_size(dtype), #a.bytes)
        local inner = { dtype = dtype, shape = a.shape, bytes = "abc" .. a.bytes .. "d", offset = 3 }
        holds({ { 1, 2, 3 }, { 0, 100, 127 } }, inner)
        assert.equal(a.bytes, array.bytes(inner))
        holds({ 1, 2, 3, 0, 100, 127 }, array.reshape(inner, { 6 }))
      end
      assert.equal("\0\0\128\63", make(1).bytes)
      holds({ true, false, true }, make({ true, 0, -0.5 }, "bool"))
    end)

    it("may be a scalar or empty", function()
      assert.same({}, make(2.5).shape)
      holds(2.5, make(2.5))
      holds(false, make(false, "bool"))
      assert.same({ 2, 0 }, make({ {}, {} }).shape)
      holds({ {}, {} }, make { {}, {} })
    end)

    it("gives integers as integers, up to 2^53", function()
      assert.equal("7", tostring(array.to_list(make(7, "uint8"))[1]))
      holds({ 2 ^ 53, -2 ^ 53 }, make({ 2 ^ 62, -2 ^ 63 }, "int64"))
      holds(2 ^ 53, make(2 ^ 63, "uint64"))
      local largest = rawget(math, "maxinteger")
      if largest then assert.equal(("\255"):rep(7) .. "\127", make(largest, "int64").bytes) end
    end)

    it("reads any NaN as a number", function()
      local value = array.to_nested { dtype = "float64", shape = {}, bytes = ("\255"):rep(8) }
      assert.is_true(type(value) == "number" and value ~= value)
    end)

    it("refuses what it cannot hold", function()
      refuses("int32 holds whole numbers, got 1.5", make, { 1.5 }, "int32")
      refuses("whole numbers", make, NAN, "int32")
      refuses("256 is out of range for uint8", make, { 256 }, "uint8")
      refuses("-1 is out of range for uint64", make, -1, "uint64")
      refuses("out of range for int64", make, 2 ^ 63, "int64")
      refuses("item [2] must be a list of 2 like the first", make, { { 1, 2 }, { 3 } })
      refuses("item [2][1] must be a number, got '3'", make, { { 1 }, { "3" } })
      refuses("not a list", make, { x = 1 })
      refuses("unknown dtype 'float'", make, 1, "float")
      refuses("shape 2x2 needs 4 values, got 3", array.from_list, { 1, 2, 3 }, { 2, 2 }, "int8")
      local loop = {}
      loop[1] = loop
      refuses("unsupported nesting", make, loop)
    end)

    it("is checked against its bytes", function()
      refuses("needs 8 bytes, got 7", array.to_list, { dtype = "int32", shape = { 2 }, bytes = "12345678", offset = 1 })
      refuses("offset", array.to_list, { dtype = "int8", shape = { 0 }, bytes = "1", offset = 2 })
      refuses("a size", array.to_list, { dtype = "int8", shape = { -1 }, bytes = "" })
      refuses("unsupported size", array.to_list, { dtype = "int8", shape = list.filled(4, 65536), bytes = "" })
      refuses("unsupported rank 13", array.reshape, make(1), list.filled(13, 1))
      refuses("2 elements do not fill shape {3}", array.reshape, make { 1, 2 }, { 3 })
    end)
  end)

  describe("converted", function()
    it("truncates and saturates floats, and wraps integers", function()
      holds({ 1, -1, 127, -128, 0, 127 }, array.convert(make { 1.9, -1.9, 300, -INF, NAN, 127.5 }, "int8"))
      holds({ 0, 4294967295 }, array.convert(make { -3, 1e20 }, "uint32"))
      assert.equal(("\255"):rep(7) .. "\127", array.convert(make(1e30), "int64").bytes)
      holds({ 44, 255 }, array.convert(make({ 300, -1 }, "int32"), "uint8"))
      holds({ false, true, true }, array.convert(make { 0, 0.25, NAN }, "bool"))
      holds({ false, true }, array.convert(make({ 0, 256 }, "int32"), "bool"))
      holds(2 ^ 63, array.convert(make(2 ^ 63, "uint64"), "float32"))
    end)

    for dtype, finite in pairs { float16 = 0x7c00, bfloat16 = 0x7f80 } do
      it("rounds to the nearest even " .. dtype .. " between every two", function()
        local function widened(first)
          return array.convert(reinterpret(array.arange(finite - 1, first, 1, "uint16"), dtype), "float64")
        end
        local middle = array.map("mul", "float64", array.map("add", "float64", widened(0), widened(1)), make(0.5))
        local function check(scale, expected)
          local rounded = array.convert(array.map("mul", "float64", middle, make(scale, "float64")), dtype)
          local wanted = array.from_list(list.map(list.range(0, finite - 2), expected), middle.shape, "uint16")
          assert.is_true(wanted.bytes == rounded.bytes)
        end
        check(1, function(below) return below + below % 2 end)
        check(1 - 2 ^ -40, function(below) return below end)
        check(-1 - 2 ^ -40, function(below) return 0x8000 + below + 1 end)
      end)
    end

    it("knows the ends of float16", function()
      local ends = make({ 1, 2 ^ -24, 1e-30, 65519, 65520, -1e9 }, "float16")
      holds({ 0x3c00, 1, 0, 0x7bff, 0x7c00, 0xfc00 }, reinterpret(ends, "uint16"))
      holds({ 1, 2 ^ -24, 0, 65504, INF, -INF }, ends)
      local nan = array.narrow(make(NAN), "float16")
      holds(true, array.map("ne", "bool", nan, nan))
    end)

    it("narrows only what fits", function()
      holds({ 2147483647, -2147483648 }, array.narrow(make({ 2147483647, -2147483648 }, "int64"), "int32"))
      holds({ INF, 0.5 }, array.narrow(make({ INF, 0.5 }, "float64"), "float32"))
      local largest = { dtype = "uint64", shape = {}, bytes = ("\255"):rep(7) .. "\127" }
      assert.equal(largest.bytes, array.narrow(largest, "int64").bytes)
      refuses("unsupported int64 value 2147483648", array.narrow, make({ 0, 2 ^ 31 }, "int64"), "int32")
      refuses("unsupported uint64 value 9223372036854775808", array.narrow, make(2 ^ 63, "uint64"), "int64")
      refuses("unsupported float64 value -1e+300", array.narrow, make(-1e300, "float64"), "float32")
    end)
  end)

  describe("rearranged", function()
    it("follows any strides", function()
      local source = counting { 400 }
      for _ = 1, 200 do
        local shape = random_shape(math.random(0, 5))
        local strides = list.map(shape, function() return math.random(-4, 8) end)
        local expected = tabulate(shape, function(index)
          local at = 100
          for axis, stride in ipairs(strides) do
            at = at + index[axis] * stride
          end
          return at
        end)
        local dtype = ({ "int16", "float32", "float64" })[math.random(3)]
        assert.same(expected, array.to_list(array.view(array.convert(source, dtype), shape, strides, 100)))
      end
      holds({ {}, {} }, array.view(source, { 2, 0 }, { 1000, 1 }, 1000))
      holds({ 3 }, array.view(source, { 1 }, { 2 ^ 60 }, 3))
      refuses("elements -1 to 0 are outside", array.view, source, { 2 }, { -1 }, 0)
      refuses("elements 399 to 400 are outside", array.view, source, { 2 }, { 1 }, 399)
    end)

    it("pads", function()
      local padded = array.pad(make({ { 1, 2 } }, "uint8"), { 1, 0 }, { 0, 1 }, 9)
      holds({ { 9, 9, 9 }, { 1, 2, 9 } }, padded)
      holds({ 0, 0 }, array.pad(make {}, { 1 }, { 1 }))
      refuses("got -1", array.pad, make { 1 }, { -1 }, { 0 }, 0)
      refuses("rank 1 needs as many", array.pad, make { 1 }, { 0, 0 }, { 0 }, 0)
    end)

    it("joins", function()
      holds(
        { { 1, 3, 4 }, { 2, 5, 6 } },
        array.concat({ make { { 1 }, { 2 } }, make { {}, {} }, make { { 3, 4 }, { 5, 6 } } }, 2)
      )
      holds({ { 1 }, { 2 } }, array.concat({ make { { 1 } }, make { { 2 } } }, 1))
      refuses("cannot join float32 1 and int8 1", array.concat, { make { 1 }, make({ 1 }, "int8") }, 1)
      refuses("cannot join", array.concat, { make { { 1 } }, make { { 1, 2 } } }, 1)
      refuses("no axis 0", array.concat, { make { 1 } }, 0)
    end)

    it("takes slices by index", function()
      local a = counting { 2, 3 }
      holds({ { { 2, 0 } }, { { 5, 3 } } }, array.take(a, make({ { -1, 0 } }, "int64"), 2))
      holds({ 3, 4, 5 }, array.take(a, make(1, "uint8"), 1))
      holds({ {}, {} }, array.take(a, make({}, "int32"), -1))
      local backwards = array.arange(700, 699, -1, "int32")
      assert.equal(backwards.bytes, array.take(counting { 700 }, backwards, 1).bytes)
      refuses("index 3 is out of range", array.take, a, make(3, "int32"), 2)
      refuses("index -3 is out of range", array.take, a, make(-3, "int32"), 1)
      refuses("must be integers", array.take, a, make(0), 1)
    end)
  end)

  describe("mapped", function()
    it("broadcasts", function()
      for trial = 1, 100 do
        local shape = random_shape(math.random(1, 4))
        if trial % 20 == 0 then shape[#shape] = 300 end
        local part = list.map(
          list.slice(shape, math.random(#shape + 1)),
          function(size) return math.random(2) == 1 and 1 or size end
        )
        local expected = tabulate(shape, function(index) return position(part, index) - position(shape, index) end)
        local result = array.map("sub", "float32", counting(part, "float32"), counting(shape))
        assert.same(shape, result.shape)
        assert.same(expected, array.to_list(result))
      end
      assert.same({ 2, 0 }, array.map("add", "int8", make { { 1 }, { 2 } }, make {}).shape)
      refuses("shapes 2 and 3 do not broadcast", array.map, "add", "int8", make { 1, 2 }, make { 1, 2, 3 })
      refuses("unknown function 'erf'", array.map, "erf", "float32", make(1))
    end)

    it("gives each function's values, for integers and floats alike", function()
      local x, y, z = { 7, -7, 7, -8, 0, 4 }, { 2, 2, -2, -8, 1, 2 }, { 9, 9, 9, 9, 9, 9 }
      local cases = {
        add = { 2, { 9, -5, 5, -16, 1, 6 } },
        sub = { 2, { 5, -9, 9, 0, -1, 2 } },
        mul = { 2, { 14, -14, -14, 64, 0, 8 } },
        div = { 2, { 3.5, -3.5, -3.5, 1, 0, 2 } },
        div_trunc = { 2, { 3, -3, -3, 1, 0, 2 } },
        div_floor = { 2, { 3, -4, -4, 1, 0, 2 } },
        mod = { 2, { 1, 1, -1, 0, 0, 0 } },
        fmod = { 2, { 1, -1, 1, 0, 0, 0 } },
        minimum = { 2, { 2, -7, -2, -8, 0, 2 } },
        maximum = { 2, { 7, 2, 7, -8, 1, 4 } },
        eq = { 2, { 0, 0, 0, 1, 0, 0 } },
        ne = { 2, { 1, 1, 1, 0, 1, 1 } },
        lt = { 2, { 0, 1, 0, 0, 1, 0 } },
        le = { 2, { 0, 1, 0, 1, 1, 0 } },
        gt = { 2, { 1, 0, 1, 0, 0, 1 } },
        ge = { 2, { 1, 0, 1, 1, 0, 1 } },
        logical_and = { 2, { 1, 1, 1, 1, 0, 1 } },
        logical_or = { 2, { 1, 1, 1, 1, 1, 1 } },
        logical_xor = { 2, { 0, 0, 0, 0, 1, 0 } },
        logical_not = { 1, { 0, 0, 0, 0, 1, 0 } },
        neg = { 1, { -7, 7, -7, 8, 0, -4 } },
        abs = { 1, { 7, 7, 7, 8, 0, 4 } },
        sign = { 1, { 1, -1, 1, -1, 0, 1 } },
        round = { 1, x },
        where = { 3, { 2, 2, -2, -8, 9, 2 } },
      }
      for name, case in pairs(cases) do
        assert.is_true(array.maps[name])
        for _, dtype in ipairs { "int8", "float16" } do
          local operands = { make(x, dtype), make(y, dtype), make(z, dtype) }
          assert.same(case[2], array.to_list(array.map(name, "float32", list.unpack(operands, 1, case[1]))), name)
        end
      end
    end)

    it("rounds, takes roots and passes NaN on", function()
      local halves = make { -1.5, 0.5, 2.5, 2.75 }
      holds({ -2, 0, 2, 3 }, array.map("round", "float32", halves))
      holds({ -2, 0, 2, 2 }, array.map("floor", "float32", halves))
      holds({ -1, 1, 3, 3 }, array.map("ceil", "float32", halves))
      holds({ -1, 0, 2, 2 }, array.map("trunc", "float32", halves))
      holds(1.5, array.map("sqrt", "float32", make(2.25)))
      holds(0.25, array.map("rsqrt", "float32", make(16, "int32")))
      holds(-62.5, array.map("dequantize", "float32", make(3, "uint8"), make(0.5, "float32"), make(128, "int32")))
      holds({ 0.125, 3 }, array.map("pow", "float32", make { 2, 9 }, make { -3, 0.5 }))
      for _, name in ipairs { "minimum", "maximum" } do
        local result = array.map(name, "float32", make { NAN, 1 }, make { 1, NAN })
        holds({ true, true }, array.map("ne", "bool", result, result))
      end
    end)

    it("keeps int64 exact, and survives every division", function()
      local function int64(data) return make(data, "int64") end
      holds(1, array.map("sub", "int64", array.map("add", "int64", int64(2 ^ 60), int64(1)), int64(2 ^ 60)))
      holds({ 81, 0, -1, 1 }, array.map("pow", "int64", int64 { -3, 2, -1, 0 }, int64 { 4, -1, -3, 0 }))
      for name, overflowed in pairs { div_trunc = -2 ^ 53, div_floor = -2 ^ 53, mod = 0, fmod = 0 } do
        holds({ 0, overflowed }, array.map(name, "int64", int64 { -5, -2 ^ 63 }, int64 { 0, -1 }))
      end
    end)
  end)

  it("reduces an axis", function()
    local a = make({ { { 1, 2 }, { 3, -4 } }, { { 5, 6 }, { 7, 8 } } }, "int32")
    holds({ { { 4, -2 } }, { { 12, 14 } } }, array.reduce("sum", a, 2))
    holds({ { { 2 }, { -12 } }, { { 30 }, { 56 } } }, array.reduce("prod", a, 3))
    holds({ { { 1, 2 }, { 3, -4 } } }, array.reduce("min", a, 1))
    assert.same({ list.range(300, 599) }, array.to_nested(array.reduce("max", counting({ 2, 300 }, "float32"), 1)))
    holds({ 1 }, array.reduce("prod", make({}, "int64"), 1))
    holds({ -INF }, array.reduce("max", make {}, 1))
    holds({ false }, array.reduce("max", make({}, "bool"), 1))
    refuses("got 'mean'", array.reduce, "mean", a, 1)
  end)

  it("draws seeded random numbers", function()
    local function mean(a) return array.to_list(array.reduce("sum", a, 1))[1] / a.shape[1] end
    local uniform, normal = array.random({ 50000 }, "uniform", 1), array.random({ 50000 }, "normal", 1)
    assert.near(0.5, mean(uniform), 0.01)
    assert.near(1 / 3, mean(array.map("mul", "float32", uniform, uniform)), 0.01)
    assert.near(0, mean(normal), 0.02)
    assert.near(1, mean(array.map("mul", "float32", normal, normal)), 0.03)
    holds({ 1077764, 11681877, 2687922 }, array.map("mul", "int32", array.random({ 3 }, "uniform", 42), make(2 ^ 24)))
    assert.not_equal(uniform.bytes, array.random({ 50000 }, "uniform", 2).bytes)
  end)

  it("finds what is not zero", function()
    holds({ { 0, 1, 1 }, { 2, 0, 1 } }, array.nonzero(make { { 0, 0, 3 }, { NAN, -1, 0 } }))
    assert.same({ 1, 0 }, array.nonzero(make({ false }, "bool")).shape)
    assert.same({ 0, 1 }, array.nonzero(make(5)).shape)
  end)

  describe("of boxes", function()
    local row = { { 1, 1, 0, 0 }, { 0, 0.1, 1, 1.1 }, { 0, 10, 1, 11 }, { 1, 10.1, 0, 11.1 }, { 0, 50, 1, 51 } }
    local function choose(boxes, scores, rules) return array.non_max_suppression(make(boxes), make(scores), rules) end

    it("loses those that overlap a better one", function()
      local scores = { { { 0.9, 0.8, 0.5, 0.95, 0.25 } } }
      holds({ { 0, 0, 3 }, { 0, 0, 0 }, { 0, 0, 4 } }, choose({ row }, scores, { limit = 2 ^ 63, iou_threshold = 0.5 }))
      holds({ { 0, 0, 3 }, { 0, 0, 0 } }, choose({ row }, scores, { limit = 9, score_threshold = 0.25 }))
      assert.same({ 0, 3 }, choose({ row }, scores, { limit = 0 }).shape)
    end)

    it("keeps an overlap that only equals the threshold", function()
      local boxes = { { { 0, 0, 1, 2 }, { 0, 0, 1, 1 } } }
      holds({ { 0, 0, 0 }, { 0, 0, 1 } }, choose(boxes, { { { 2, 1 } } }, { limit = 2, iou_threshold = 0.5 }))
    end)

    it("is limited for each batch and class, with ties going to the first", function()
      local scores = { { { 1, 1, 1, 1, 1 }, { 0, 0, 1, 1, 0 } }, { { NAN, 0, 0, 0, 2 }, { -2, -1, -2, -2, -2 } } }
      holds({ { 0, 0, 0 }, { 0, 1, 2 }, { 1, 0, 4 }, { 1, 1, 1 } }, choose({ row, row }, scores, { limit = 1 }))
      refuses("got float32 1x5x4 and float32 2x2x5", choose, { row }, scores, { limit = 1 })
    end)
  end)
end)
