local expect = require "spec.support.expect"
local glnn = require "glnn"
local list = require "glnn.base.list"
local profiles = require "glnn.kernels.profiles"
local reference = require "spec.support.reference"
local unlimited = require "spec.support.unlimited"

local random = reference.generator(24)

local function tensor(array) return reference.tensor(glnn, array) end

local HEADS, PLACES = 3, 9

-- Normalises and turns queries and keys, and writes keys and values to caches, as a transformer's layer does. It gives
-- a model of tokens x 3 x heads x features and a position, and a function that checks a run of it.
local function layer(case, options)
  local features, half = case.features, math.floor(case.features / 2)
  local gain, factors = reference.random({ features }, random), reference.random({ features }, random)
  local shape = { HEADS, PLACES, features }
  local keys, values = glnn.state(shape, case.dtype), glnn.state(shape, case.dtype)
  local pair, axis = case.interleaved and { half, 2 } or { 2, half }, case.interleaved and -1 or -2
  local function turn(x)
    local paired = (case.normalised and x:rms_norm(features, tensor(gain), 0.01) or x):unflatten(-1, pair)
    return (paired * glnn.full(pair, 0.5) + paired:flip(axis) * tensor(factors):reshape(pair)):flatten(-2)
  end
  local function body(x, position)
    local queries = turn(x:select(2, 1))
    keys:write(turn(x:select(2, 2)):transpose(1, 2), 2, position)
    values:write(x:select(2, 3):transpose(1, 2), 2, position)
    return queries, (keys:read():float() + 2 * values:read():float()):sum(1)
  end
  options.shapes = { x = { 2, 3, HEADS, features } }
  local model = glnn.compile(body, { { "x", { -1, 3, HEADS, features } }, { "position", {}, "int32" } }, options)

  local function turned(head, feature)
    local partner = case.interleaved and feature + 1 - 2 * (feature % 2) or (feature + half) % features
    local squares = 0
    for _, number in ipairs(head) do
      squares = squares + number * number
    end
    local function at(index)
      return head[index + 1] * (case.normalised and gain[index + 1] / math.sqrt(squares / features + 0.01) or 1)
    end
    return at(feature) * 0.5 + at(partner) * factors[feature + 1]
  end
  local function plain(head, feature) return head[feature + 1] end

  local written = {}
  local function cache_total(part, transform)
    return reference.build({ PLACES, features }, function(at)
      local total, token = 0, written[at[1] + 1]
      for _, head in ipairs(token and token[part] or {}) do
        total = total + transform(head, at[2])
      end
      return total
    end)
  end
  local function input(tokens) return tensor(reference.random({ tokens, 3, HEADS, features }, random)) end
  local function check(run, tokens, position)
    local x = input(tokens)
    local numbers, results = x:totable(), { run(x, glnn.tensor(position, "int32")) }
    for index, token in ipairs(numbers) do
      written[position + index - 1] = token
    end
    local function query(at) return turned(numbers[at[1] + 1][1][at[2] + 1], at[3]) end
    local tolerance = (case.dtype or options.precision) and 2e-3 or 2e-5
    expect.near(reference.build({ tokens, HEADS, features }, query), results[1], tolerance)
    local function mixed(key, value) return key + 2 * value end
    expect.near(reference.map(mixed, cache_total(2, turned), cache_total(3, plain)), results[2], tolerance)
  end
  return model, check, input
end

local function count_dispatches(model, ...)
  local kernels = { ... }
  return #list.filter(model:glsl(), function(shader) return list.find(kernels, shader.kernel) end)
end

describe("small element-wise steps", function()
  it(
    "are one dispatch for norms, rotation and a cache's writes, under every profile",
    unlimited(function()
      for _, profile in ipairs(list.keys(profiles.named)) do
        local model, check = layer({ features = 16, normalised = true }, { kernels = { profile = profile } })
        local has_teams = profiles.named[profile].team_size > 1
        assert.equal(1, count_dispatches(model, "bundle"), profile)
        assert.equal(has_teams and 0 or 2, count_dispatches(model, "normalise"), profile)
        check(model, 2, 1)
        check(model, 5, 5)
      end
    end)
  )

  for name, case in pairs {
    ["pairs of neighbours"] = { features = 12, interleaved = true, normalised = true },
    ["rows that end within a slice"] = { features = 10, normalised = true },
    ["a cache of halves"] = { features = 24, normalised = true, dtype = "float16" },
    ["single halves"] = { features = 6, dtype = "float16" },
  } do
    it("take " .. name, function()
      local model, check = layer(case, { kernels = { profile = "amd" } })
      check(model, 3, 7)
      check(model, 1, 2)
    end)
  end

  it("are right in half precision, without fusion, and with the fewest bindings", function()
    local context, previous = glnn.context { limits = "minimum" }, glnn.default_context()
    finally(function()
      glnn.set_default_context(previous)
      context:close()
    end)
    for _, options in ipairs { { precision = "fp16" }, { fuse = false }, { context = context } } do
      glnn.set_default_context(options.context or previous)
      options.kernels = { profile = "nvidia" }
      local model, check = layer({ features = 16, normalised = true }, options)
      check(model, 2, 4)
    end
  end)

  it("report a position outside the cache", function()
    local model, check, input = layer({ features = 8 }, {})
    check(model, 2, 1)
    expect.error(function() model(input(2), glnn.tensor(PLACES, "int32")):totable() end, "position")
  end)

  it("put back both caches when a stepped run is cancelled", function()
    local model, check, input = layer({ features = 8 }, {})
    local runner = model:runner()
    local function bind(x, position)
      runner:bind(1, x)
      runner:bind(2, position)
    end
    local function run(x, position)
      bind(x, position)
      repeat
      until runner:step(1)
      return runner:output(1), runner:output(2)
    end
    check(run, 3, 2)
    bind(input(3), 3)
    local dispatched = model.context:stats().dispatches
    repeat
      assert.is_false(runner:step(0))
    until model.context:stats().dispatches >= dispatched + 2
    runner:cancel()
    check(run, 2, 8)
  end)

  it("include the norm of each head of a row, though its square is taken before the row is cut", function()
    local x = glnn.randn { 2, 24 }
    local function body(rows) return rows:unflatten(2, { 3, 8 }):rms_norm(8) end
    local model = glnn.compile(body, { x })
    assert.equal(1, model:stats().dispatches)
    expect.near(body(x), model(x), 2e-6)
  end)

  it(
    "keep their order where one reads what another wrote",
    unlimited(function()
      local function body(x)
        local first = (x + 1):flip(1)
        local second = (first * first:flip(2)):flip(1)
        return second + second:flip(2), x * 3, first - x
      end
      local x = glnn.randn { 3, 7 }
      local model, expected = glnn.compile(body, { x }), { body(x) }
      assert.equal(3, model:stats().dispatches)
      for index, result in ipairs { model(x) } do
        expect.near(expected[index], result, 1e-6)
      end
    end)
  )
end)
