-- English numbers as they are said. Those under a thousand stay in digits, which the dictionary has.
local numbers = {}

local SCALES = { "", " thousand", " million", " billion", " trillion" }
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
  return numbers.whole(whole) .. rest:gsub("%.(%d*)", function(part) return " point " .. read_part(part) end)
end

---@param above string
---@param below string
---@return string
function numbers.fraction(above, below)
  local is_one = above == "1"
  if below == "2" then return above .. (is_one and " half" or " halves") end
  return ("%s %s%s"):format(above, below == "4" and "quarter" or numbers.ordinal(below), is_one and "" or "'s")
end

local ROMAN = { "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", [0] = "" }

---@param text string
---@return string? digits # if it is a Roman numeral under forty
function numbers.roman(text)
  local tens, rest = text:match "^(X?X?X?)(.*)$"
  for units = 0, #ROMAN do
    if rest == ROMAN[units] then return tostring(10 * #tens + units) end
  end
  return nil
end

return numbers
