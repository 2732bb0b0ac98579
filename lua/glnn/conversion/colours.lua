-- Changes of channels and of range. Each is affine, so any chain of them is one matrix in the shader.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"

local colours = {}

---@alias glnn.Channels "rgb"|"bgr"|"gray"|"rgba"|"bgra"

---@alias glnn.Recolouring fun(colour: number[]): number[]

---Where red, green, blue and alpha are in each order of channels.
local PLACES = {
  gray = { 1, 1, 1, count = 1 },
  gray_alpha = { 1, 1, 1, 2, count = 2 },
  rgb = { 1, 2, 3, count = 3 },
  bgr = { 3, 2, 1, count = 3 },
  rgba = { 1, 2, 3, 4, count = 4 },
  bgra = { 3, 2, 1, 4, count = 4 },
}

---The usual order for each number of channels.
colours.USUAL = { "gray", "gray_alpha", "rgb", "rgba" }

---@param order string
---@return integer
function colours.count(order) return PLACES[order].count end

---A checked order of channels, which must agree with their number where that is known.
---@param what string
---@param given? glnn.Channels
---@param count? integer
---@return string
function colours.order(what, given, count)
  if given == nil then return colours.USUAL[count or 3] end
  check.choice(what .. ": channels", given, { "rgb", "bgr", "gray", "rgba", "bgra" })
  if count and count ~= PLACES[given].count then
    errors.raise("%s: '%s' is %d channels, but the tensor has %d", what, given, PLACES[given].count, count)
  end
  return given
end

---A finite number for each channel, given one for all or a list. Alpha is left alone unless the list covers it.
---@param what string
---@param given? number|number[]
---@param order string
---@param neutral number
---@return number[]
function colours.per_channel(what, given, order, neutral)
  local count, alpha = PLACES[order].count, PLACES[order][4]
  local numbers = type(given) == "table" and list.slice(given) or { given == nil and neutral or given }
  if #numbers == 1 then numbers = list.filled(alpha and count - 1 or count, numbers[1]) end
  if alpha and #numbers == count - 1 then numbers[count] = neutral end
  if #numbers ~= count then
    errors.raise("%s must be one number, or one for each of %d channels, got %d", what, count, #numbers)
  end
  for _, number in ipairs(numbers) do
    if check.type(what, number, "number") * 0 ~= 0 then errors.raise("%s must be finite", what) end
  end
  return numbers
end

---Grey is the luma of ITU-R BT.601, and a missing alpha is opaque.
---@param colour number[] # from 0 to 1
---@param from string
---@param to string
---@return number[]
function colours.reorder(colour, from, to)
  local source, target, result = PLACES[from], PLACES[to], {}
  local red, green, blue = colour[source[1]], colour[source[2]], colour[source[3]]
  result[target[1]], result[target[2]], result[target[3]] = red, green, blue
  if target.count < 3 and source.count >= 3 then result[1] = 0.299 * red + 0.587 * green + 0.114 * blue end
  if target[4] then result[target[4]] = source[4] and colour[source[4]] or 1 end
  return result
end

---@param colour number[]
---@return number[]
function colours.four(colour) return { colour[1], colour[2] or 0, colour[3] or 0, colour[4] or 0 } end

---What each channel adds to the result, and then the constant term.
---@param recolour glnn.Recolouring
---@return number[][]
function colours.mixing(recolour)
  local constant, mixing = colours.four(recolour { 0, 0, 0, 0 }), {}
  for channel = 1, 4 do
    local unit = colours.four(recolour(list.with({ 0, 0, 0, 0 }, channel, 1)))
    mixing[channel] = list.map(unit, function(number, lane) return number - constant[lane] end)
  end
  mixing[5] = constant
  return mixing
end

return colours
