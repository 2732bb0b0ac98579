local expect = require "spec.support.expect"
local glnn = require "glnn"
local reference = require "spec.support.reference"

local random = reference.generator(11)
local NAN = 0 / 0

local function numbers(count, element)
  local list = {}
  for place = 1, count do
    list[place] = element(place)
  end
  return list
end

-- The first places of a stable sort, in which NaN is the largest.
local function best_places(list, count, largest)
  local function rank(place) return list[place] ~= list[place] and math.huge or math.min(list[place], 1e300) end
  local places = numbers(#list, function(place) return place end)
  table.sort(places, function(a, b)
    if rank(a) == rank(b) then return a < b end
    return (rank(a) > rank(b)) == largest
  end)
  return numbers(count, function(index) return places[index] end)
end

local function check_topk(list, count, dtype)
  for _, largest in ipairs { true, false } do
    local values, places = glnn.tensor(list, dtype or "float32"):topk(count, 1, largest)
    local expected = best_places(list, count, largest)
    assert.same(expected, places:totable())
    expect.near(numbers(count, function(index) return list[expected[index]] end), values, 0)
  end
end

describe("ranking", function()
  setup(function() glnn.set_default_context(glnn.context { debug = true }) end)
  teardown(function() glnn.default_context():close() end)

  it("selects the top of rows of any length, with ties in order", function()
    for _, case in ipairs { { 1, 1 }, { 7, 7 }, { 128, 3 }, { 129, 2 }, { 161, 40 }, { 1931, 480 }, { 1001, 481 } } do
      check_topk(numbers(case[1], function() return random() end), case[2])
    end
    check_topk(numbers(20011, function() return random(50) end), 40)
    check_topk(numbers(20011, function() return random() end), 1)
  end)

  it("selects from rows that are sorted or all equal, where the most candidates pass", function()
    check_topk(numbers(20011, function(place) return place end), 300)
    check_topk(numbers(5000, function() return 2 end), 40)
  end)

  it("ranks NaN above infinity, both zeros alike, and the extreme integers", function()
    local specials = { NAN, math.huge, -math.huge, 0, -1 / math.huge }
    check_topk(numbers(700, function() return specials[random(60)] or random() end), 400)
    check_topk({ -2147483648, 5, 2147483647, -2147483648, 16777217, 16777216 }, 6, "int32")
  end)

  it("selects along a middle axis of several rows, without sorting", function()
    local x = reference.random({ 2, 3001, 3 }, random)
    local expected = reference.along(x, 2, 5, function(index, line)
      return best_places(numbers(3001, function(place) return line(place - 1) end), 5, true)[index + 1]
    end)
    local model = glnn.compile(function(t) return select(2, t:topk(5, 2)) end, { x.shape })
    expect.near(expected, model(reference.tensor(glnn, x)), 0)
    assert.not_matches("merge", tostring(model:profile(reference.tensor(glnn, x))))
  end)

  it("finds the first extreme of a long row, or its first NaN, alone and in teams", function()
    local list = numbers(70001, function() return random(9000) end)
    local with_nan = reference.copy(list)
    with_nan[66000], with_nan[69000] = NAN, NAN
    for _, team_size in ipairs { 1, 64 } do
      local options = { kernels = { team_size = team_size } }
      local model = glnn.compile(function(t) return t:argmax(), t:argmin() end, { { #list } }, options)
      local function places(row) return glnn.stack({ model(glnn.tensor(row, "float32")) }):totable() end
      assert.same({ best_places(list, 1, true)[1], best_places(list, 1, false)[1] }, places(list))
      assert.same({ 66000, 66000 }, places(with_nan))
    end
  end)

  it("is saved", function()
    local path = os.tmpname() .. ".glnn"
    finally(function() os.remove(path) end)
    local function body(t) return select(2, t:topk(2)), t:argmin(1), t:cumsum(1) end
    glnn.compile(body, { { -1 } }):save(path)
    local top, least, running = glnn.load(path)(glnn.tensor({ 3, 9, 1, 7 }, "float32"))
    assert.same({ { 2, 4 }, 3, { 3, 12, 13, 20 } }, { top:totable(), least:item(), running:totable() })
  end)
end)
