-- The grammar of the decimal numbers in a range. Digits are compared with the bounds' own, from the first.
local grammar = require "glnn.text.constraint.grammar"

local numbers = {}

local WHOLE_DIGITS, DECIMALS = 15, 9
local LARGEST = 10 ^ WHOLE_DIGITS - 1
local ZERO, POINT = ("0"):byte(), ("."):byte()

---@alias glnn.Bound { value: number, exclusive: boolean }

---A bound's digits, without a point. If rounding moves it outwards, it becomes exclusive.
---@param bound glnn.Bound
---@param decimals integer
---@param outwards integer # -1 for a lower bound, 1 for an upper one
---@return string digits
---@return boolean exclusive
local function digits_of(bound, decimals, outwards)
  local text = ("%." .. decimals .. "f"):format(math.abs(bound.value))
  local moved = (tonumber(text) - bound.value) * outwards
  local digits = text:gsub("%D", "")
  return ("0"):rep(WHOLE_DIGITS + decimals - #digits) .. digits, moved > 0 or moved == 0 and bound.exclusive
end

---@param lower glnn.Bound # from 0
---@param upper glnn.Bound
---@param decimals integer
---@return glnn.Grammar
local function unsigned(lower, upper, decimals)
  if upper.value > LARGEST then upper = { value = LARGEST, exclusive = false } end
  if lower.value > upper.value then return grammar.any_of {} end
  local low, low_exclusive = digits_of(lower, decimals, -1)
  local high, high_exclusive = digits_of(upper, decimals, 1)

  -- `at_low` and `at_high` say whether the digits before `place` equal those of the bounds. Unwritten ones are zeros.
  local function may_end(place, at_low, at_high)
    local above_low = not at_low or not low_exclusive and not low:find("[1-9]", place)
    local below_high = not at_high or not high_exclusive or high:find("[1-9]", place) ~= nil
    return place > WHOLE_DIGITS and above_low and below_high
  end

  return function(after, new)
    local made = {}
    local state_at

    local function digit_at(place, at_low, at_high, least)
      local state = new()
      local lowest, highest = at_low and low:byte(place) or ZERO, at_high and high:byte(place) or ZERO + 9
      for byte = math.max(lowest, ZERO + least), highest do
        grammar.connect(state, byte, byte, state_at(place + 1, at_low and byte == lowest, at_high and byte == highest))
      end
      return state
    end

    function state_at(place, at_low, at_high)
      local key = place * 4 + (at_low and 2 or 0) + (at_high and 1 or 0)
      if made[key] then return made[key] end
      local state = place <= #low and digit_at(place, at_low, at_high, 0) or new()
      if place == WHOLE_DIGITS + 1 then state = grammar.connect(new(), POINT, POINT, state) end
      state.also[1] = may_end(place, at_low, at_high) and after or nil
      made[key] = state
      return state
    end

    local start = new()
    for place = 1, math.min(low:find("[1-9]") or WHOLE_DIGITS, WHOLE_DIGITS) do
      local at_high = not high:sub(1, place - 1):find("[1-9]")
      start.also[place] = digit_at(place, true, at_high, place < WHOLE_DIGITS and 1 or 0)
    end
    return start
  end
end

---@param lower glnn.Bound
---@param upper glnn.Bound
---@param whole boolean
---@return glnn.Grammar
function numbers.between(lower, upper, whole)
  local decimals = whole and 0 or DECIMALS
  local function negated(bound) return { value = -bound.value, exclusive = bound.exclusive } end
  local positive = unsigned(lower.value >= 0 and lower or { value = 0, exclusive = false }, upper, decimals)
  local negative =
    unsigned(upper.value < 0 and negated(upper) or { value = 0, exclusive = true }, negated(lower), decimals)
  return grammar.any_of { positive, grammar.sequence { grammar.text("-"), negative } }
end

return numbers
