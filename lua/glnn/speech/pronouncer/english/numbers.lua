-- English numbers as they are said. Those under a thousand stay in digits, which the dictionary has.
local numbers = {}

local SCALES = { "", " thousand", " million", " billion", " trillion", " quadrillion", " quintillion" }

---More digits than this, with no commas between them, are rather a code.
local MOST_PLAIN_DIGITS = 15

local SUFFIXES = { ["1"] = "st", ["2"] = "nd", ["3"] = "rd" }

---@param digits string
---@return string
function numbers.digits(digits) return (digits:gsub("%d", "%0 "):sub(1, -2)) end

---@param digits string
---@return string
function numbers.whole(digits)
  if digits:find "^0" or #digits > 3 * #SCALES then return numbers.digits(digits) end
  local parts = {}
  for first = (#digits - 1) % 3 - 1, #digits, 3 do
    local group = digits:sub(math.max(first, 1), first + 2):match "[1-9].*"
    parts[#parts + 1] = group and group .. SCALES[math.floor((#digits - first) / 3) + 1]
  end
  return table.concat(parts, " ")
end

---@param digits string
---@return string
function numbers.ordinal(digits)
  local said = numbers.whole(digits:match "[1-9].*" or "0")
  if said:find "%a$" then return said .. "th" end
  if said:find "00$" then return said:sub(1, -3) .. " hundredth" end
  said = said:gsub("(%d)(%d%d)$", "%100 %2"):gsub(" 0(%d)$", " %1")
  return said .. (not said:find "1%d$" and SUFFIXES[said:sub(-1)] or "th")
end

---Two digits after others, as in a year or a time.
---@param digits string
---@return string
function numbers.pair(digits) return (digits:gsub("^0", "oh ")) end

---@param digits string # four
---@return string
function numbers.year(digits)
  if digits:find "^%d00" then return numbers.whole(digits) end
  return digits:sub(1, 2) .. " " .. (digits:find "00$" and "hundred" or numbers.pair(digits:sub(3)))
end

---@param text string # digits, and perhaps commas between their groups, and points
---@return string
function numbers.amount(text)
  local whole, rest = text:gsub(",", ""):match "^(%d*)(.*)$"
  local read_part = rest:find "%..*%." and numbers.whole or numbers.digits -- a version or an address
  local is_code = #whole > MOST_PLAIN_DIGITS and not text:find ","
  local said = is_code and numbers.digits(whole) or numbers.whole(whole)
  return said .. rest:gsub("%.(%d*)", function(part) return " point " .. read_part(part) end)
end

---A unit or a currency: one of it, and several if that is not with an s.
---@class glnn.Unit
---@field [integer] string
---@field part? glnn.Unit # a currency's hundredth

---@param unit glnn.Unit
---@return string
function numbers.plural(unit) return unit[2] or unit[1] .. "s" end

---@param amount string
---@param unit glnn.Unit
---@return string
function numbers.counted(amount, unit)
  return numbers.amount(amount) .. " " .. (amount == "1" and unit[1] or numbers.plural(unit))
end

---@param above string
---@param below string
---@return string
function numbers.fraction(above, below)
  local is_one = above == "1"
  if below == "2" then return above .. (is_one and " half" or " halves") end
  local part = below == "4" and "quarter" or numbers.ordinal(below):gsub("^1 ", "")
  return ("%s %s%s"):format(above, part, is_one and "" or "'s")
end

local ROMAN = { I = 1, V = 5, X = 10, L = 50 }

---@param numeral string # a Roman one, under ninety
---@return string digits
function numbers.roman(numeral)
  local sum = 0
  for place = 1, #numeral do
    local value, following = ROMAN[numeral:sub(place, place)], ROMAN[numeral:sub(place + 1, place + 1)] or 0
    sum = sum + (value < following and -value or value)
  end
  return tostring(sum)
end

return numbers
