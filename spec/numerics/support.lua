-- Floats as the device has them, and ways to compare results with Lua's own arithmetic on doubles.
local array = require "glnn.array"
local expect = require "spec.support.expect"
local glnn = require "glnn"
local list = require "glnn.base.list"
local reference = require "spec.support.reference"

local support = { NAN = 0 / 0, INF = math.huge }

-- The nearest float32 of each number.
function support.floats(numbers) return array.to_list(array.from_list(numbers, { #numbers }, "float32")) end

-- Floats of either sign with every bit of the mantissa in play, from 2 ^ low to 2 ^ high in size.
function support.random_floats(seed, count, low, high)
  local random, numbers = reference.generator(seed), {}
  for index = 1, count do
    local sign = random(2) * 2 - 3
    numbers[index] = sign * (1 + (random(2 ^ 23) - 1) / 2 ^ 23) * 2 ^ (low + random(high - low) - 1)
  end
  return numbers
end

function support.magnitudes(numbers)
  return list.map(numbers, function(number) return math.abs(number) end)
end

-- Calls `check` with the flat result of `body` on lists of floats, computed at once and then compiled.
function support.both_ways(body, operands, check)
  local tensors = list.map(operands, function(numbers) return glnn.tensor(numbers, "float32") end)
  check(expect.flat(body(list.unpack(tensors))), "at once")
  local model = glnn.compile(body, tensors)
  check(expect.flat(model(list.unpack(tensors))), "compiled")
  model:close()
end

-- Each result is the nearest float of what `exact` gives for its operands, or within `relative` of it, or `absolute`.
function support.check(body, exact, operands, relative, absolute)
  local function operands_at(index)
    return list.map(operands, function(numbers) return numbers[index] end)
  end
  operands = list.map(operands, support.floats)
  local expected = support.floats(list.map(operands[1], function(_, at) return exact(list.unpack(operands_at(at))) end))
  support.both_ways(body, operands, function(results, way)
    assert(#results == #expected)
    for index, wanted in ipairs(expected) do
      local got = results[index]
      local allowed = math.max((relative or 0) * math.abs(wanted), absolute or 0)
      local is_close = math.abs(wanted) < math.huge and math.abs(got - wanted) <= allowed
      if not (got == wanted or is_close or got ~= got and wanted ~= wanted) then
        local given = table.concat(operands_at(index), ", ")
        error(("%s, of %s: got %.9g, expected %.9g"):format(way, given, got, wanted), 0)
      end
    end
  end)
end

-- Two lists that hold every pair of these numbers.
function support.pairs_of(firsts, seconds)
  local left, right = {}, {}
  for _, first in ipairs(firsts) do
    for _, second in ipairs(seconds) do
      left[#left + 1] = first
      right[#right + 1] = second
    end
  end
  return { left, right }
end

return support
