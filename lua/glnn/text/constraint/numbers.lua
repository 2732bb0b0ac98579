-- The decimal numbers that a shape allows. Digits are compared with the bounds' own, from the first.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local json = require "glnn.files.json"
local keywords = require "glnn.text.constraint.keywords"
local languages = require "glnn.text.constraint.languages"
local list = require "glnn.base.list"
local regex = require "glnn.text.constraint.regex"
local strings = require "glnn.text.constraint.strings"

local any_of, EMPTY = languages.any_of, languages.EMPTY

local numbers = {}

local WHOLE_DIGITS, DECIMALS = 15, 9
local LARGEST = 10 ^ WHOLE_DIGITS - 1
local ZERO, POINT, MINUS = ("0.-"):byte(1, -1)

-- Below this size, a double tells apart all numbers of that many decimals.
local EXACT = 10 ^ 6

-- Few enough digits that a double keeps the fraction.
local FRACTION = [[^-?\d{1,6}\.\d*[1-9]\d*$]]

-- The states of a multiple grow with its divisor's digits.
local LARGEST_DIVISOR = 1000

---@alias glnn.Bound { value: number, exclusive: boolean }

---A bound's digits, without a point. If rounding moves it outwards, it becomes exclusive.
---@param bound glnn.Bound
---@param decimals integer
---@param outwards integer # -1 for a lower bound, 1 for an upper one
---@return string digits
---@return boolean exclusive
local function digits_of(bound, decimals, outwards)
  if bound.exclusive and decimals > 0 and bound.value >= EXACT then -- the next decimal would be read as the bound
    bound = { value = bound.value * (1 - outwards * 2 ^ -52), exclusive = false }
  end
  local text = ("%." .. decimals .. "f"):format(math.abs(bound.value))
  local moved = (tonumber(text) - bound.value) * outwards
  local digits = text:gsub("%D", "")
  return ("0"):rep(WHOLE_DIGITS + decimals - #digits) .. digits, moved > 0 or moved == 0 and bound.exclusive
end

local function symbol(byte, after) return languages.range(byte, byte, after) end

---@param lower glnn.Bound # from 0
---@param upper glnn.Bound
---@param decimals integer
---@return glnn.Language
local function unsigned(lower, upper, decimals)
  if upper.value > LARGEST then upper = { value = LARGEST, exclusive = false } end
  if lower.value > upper.value then return languages.NOTHING end
  local low, low_exclusive = digits_of(lower, decimals, -1)
  local high, high_exclusive = digits_of(upper, decimals, 1)

  -- `at_low` and `at_high` say whether the digits before `place` equal those of the bounds. Unwritten ones are zeros.
  local function may_end(place, at_low, at_high)
    local above_low = not at_low or not low_exclusive and not low:find("[1-9]", place)
    local below_high = not at_high or not high_exclusive or high:find("[1-9]", place) ~= nil
    return place > WHOLE_DIGITS and above_low and below_high
  end

  local made = {}
  local rest_at

  local function digit_at(place, at_low, at_high, least)
    local lowest, highest = at_low and low:byte(place) or ZERO, at_high and high:byte(place) or ZERO + 9
    local ways = {}
    for byte = math.max(lowest, ZERO + least), highest do
      table.insert(ways, symbol(byte, rest_at(place + 1, at_low and byte == lowest, at_high and byte == highest)))
    end
    return any_of(ways)
  end

  function rest_at(place, at_low, at_high)
    local key = place * 4 + (at_low and 2 or 0) + (at_high and 1 or 0)
    made[key] = made[key]
      or languages.deferred(function()
        local more = place <= #low and digit_at(place, at_low, at_high, 0) or languages.NOTHING
        if place == WHOLE_DIGITS + 1 then more = symbol(POINT, more) end
        return any_of { more, may_end(place, at_low, at_high) and EMPTY or nil }
      end)
    return made[key]
  end

  return any_of(list.map(list.range(1, math.min(low:find("[1-9]") or WHOLE_DIGITS, WHOLE_DIGITS)), function(place)
    local at_high = not high:sub(1, place - 1):find("[1-9]")
    return digit_at(place, true, at_high, place < WHOLE_DIGITS and 1 or 0)
  end))
end

---@param lower glnn.Bound
---@param upper glnn.Bound
---@param decimals integer
---@return glnn.Language
local function between(lower, upper, decimals)
  local function negated(bound) return { value = -bound.value, exclusive = bound.exclusive } end
  local positive = unsigned(lower.value >= 0 and lower or { value = 0, exclusive = false }, upper, decimals)
  local negative =
    unsigned(upper.value < 0 and negated(upper) or { value = 0, exclusive = true }, negated(lower), decimals)
  return any_of { positive, symbol(MINUS, negative) }
end

---@param step number
---@return integer divisor # the step without its point
---@return integer decimals
local function divisor_of(step)
  for decimals = 0, DECIMALS do
    local divisor = math.floor(step * 10 ^ decimals + 0.5)
    if divisor / 10 ^ decimals == step and divisor <= LARGEST_DIVISOR then return divisor, decimals end
  end
  return errors.unsupported("schema keyword 'multipleOf' with %s", check.describe(step))
end

---Long division, which carries a remainder from digit to digit.
---@param step number
---@return glnn.Language
local function multiples_of(step)
  local divisor, decimals = divisor_of(step)
  local zeros
  zeros = languages.deferred(function() return any_of { EMPTY, symbol(ZERO, zeros) } end)
  local made = {}

  ---`places` counts the digits after the point, and is nil before it.
  local function rest(remainder, places)
    local carried, is_multiple = remainder * 10 % divisor, remainder * 10 ^ (decimals - (places or 0)) % divisor == 0
    if places == decimals then return is_multiple and zeros or languages.NOTHING end
    local key = ("%d %d %s"):format(carried, places or -1, tostring(is_multiple))
    made[key] = made[key]
      or languages.deferred(function()
        local ways = list.map(
          list.range(0, 9),
          function(digit) return symbol(ZERO + digit, rest((carried + digit) % divisor, places and places + 1)) end
        )
        if not places then table.insert(ways, symbol(POINT, rest(remainder, 0))) end
        if is_multiple then table.insert(ways, EMPTY) end
        return any_of(ways)
      end)
    return made[key]
  end

  return any_of { rest(0), symbol(MINUS, rest(0)) }
end

---@param shape glnn.SchemaShape
---@param number number
---@return boolean
function numbers.allows(shape, number)
  local function is_within(direction)
    local bound = keywords.bound(shape.parts, direction)
    return number * direction < bound.value * direction or number == bound.value and not bound.exclusive
  end
  local function divides(step) return languages.holds(multiples_of(step), json.encode(number)) end
  local has_type = shape.is_whole == nil or shape.is_whole == (number % 1 == 0)
  return has_type and is_within(-1) and is_within(1) and list.all(keywords.all(shape.parts, "multipleOf"), divides)
end

---@param shape glnn.SchemaShape
---@param document glnn.SchemaDocument
---@return glnn.Grammar
function numbers.rule(shape, document)
  local lower, upper = keywords.bound(shape.parts, -1), keywords.bound(shape.parts, 1)
  local steps = keywords.all(shape.parts, "multipleOf")
  local function name_of(bound) return ("%.17g%s"):format(bound.value, bound.exclusive and "!" or "") end
  local key = table.concat({ name_of(lower), name_of(upper), tostring(shape.is_whole), json.encode(steps) }, " ")
  return document:once(key, function()
    local limits = list.map(steps, multiples_of)
    table.insert(limits, between(lower, upper, shape.is_whole and 0 or DECIMALS))
    if shape.is_whole == false then table.insert(limits, regex.search(FRACTION)) end
    return strings.spelled(languages.all_of(limits))
  end)
end

return numbers
