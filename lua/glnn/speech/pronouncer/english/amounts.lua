-- The rules for English numbers: with their signs, money and units, as fractions and years, and alone.
local list = require "glnn.base.list"
local numbers = require "glnn.speech.pronouncer.english.numbers"
local patterns = require "glnn.speech.pronouncer.english.patterns"

local AMOUNT, START, END, any_of = patterns.AMOUNT, patterns.START, patterns.END, patterns.any_of

-- stylua: ignore start
---@type table<string, glnn.Unit>
local UNITS = {
  km = { "kilometer" }, m = { "meter" }, cm = { "centimeter" }, mm = { "millimeter" }, mi = { "mile" },
  ft = { "foot", "feet" }, yd = { "yard" }, kg = { "kilogram" }, g = { "gram" }, mg = { "milligram" }, lb = { "pound" },
  lbs = { "pound" }, oz = { "ounce" }, ml = { "milliliter" }, mL = { "milliliter" }, L = { "liter" },
  tsp = { "teaspoon" }, tbsp = { "tablespoon" }, h = { "hour" }, hr = { "hour" }, hrs = { "hour" }, min = { "minute" },
  mins = { "minute" }, s = { "second" }, sec = { "second" }, secs = { "second" }, ms = { "millisecond" },
  yrs = { "year" }, mph = { "mile per hour", "miles per hour" }, kph = { "kilometer per hour", "kilometers per hour" },
  ["km/h"] = { "kilometer per hour", "kilometers per hour" }, ["m/s"] = { "meter per second", "meters per second" },
  KB = { "kilobyte" }, kB = { "kilobyte" }, MB = { "megabyte" }, GB = { "gigabyte" }, TB = { "terabyte" },
  Hz = { "hertz", "hertz" }, kHz = { "kilohertz", "kilohertz" }, MHz = { "megahertz", "megahertz" },
  GHz = { "gigahertz", "gigahertz" }, kW = { "kilowatt" }, ["°"] = { "degree" },
  ["°C"] = { "degree Celsius", "degrees Celsius" }, ["°F"] = { "degree Fahrenheit", "degrees Fahrenheit" },
  ["¢"] = { "cent" }, ["%"] = { "percent", "percent" }, ["‰"] = { "per thousand", "per thousand" },
  gp = { "gold piece" }, pts = { "point" },
}

---@type table<string, glnn.Unit>
local CURRENCIES = {
  ["$"] = { "dollar", part = { "cent" } }, ["€"] = { "euro", part = { "cent" } }, ["¥"] = { "yen", "yen" },
  ["£"] = { "pound", part = { "penny", "pence" } }, ["₹"] = { "rupee" }, ["₩"] = { "won", "won" }, ["₽"] = { "ruble" },
  ["₺"] = { "lira", "lira" }, ["₪"] = { "shekel" }, ["₱"] = { "peso" }, ["₴"] = { "hryvnia" }, ["₿"] = { "bitcoin" },
}
local CODES = { USD = "$", EUR = "€", GBP = "£", JPY = "¥", INR = "₹" }
local SCALES = {
  k = "thousand", K = "thousand", m = "million", M = "million", bn = "billion", B = "billion", T = "trillion",
}

---The dictionary has the commoner symbols.
local SYMBOLS = {
  ["≈"] = "is about", ["≠"] = "is not", ["≤"] = "is at most", ["≥"] = "is at least", ["−"] = "minus",
  ["√"] = "the square root of", ["∞"] = "infinity", ["§"] = "section", ["©"] = "copyright",
}
-- stylua: ignore end

---@param text string # such as $3.50, 5 € or £2 million
---@return string
local function money(text)
  local before, amount, after = text:match "^([^%d. ]*) ?([%d,.]*%d) ?(.*)$"
  local currency = CURRENCIES[before] or CURRENCIES[after]
  if before ~= "" and after ~= "" then
    return ("%s %s %s"):format(numbers.amount(amount), SCALES[after] or after, numbers.plural(currency))
  end
  local whole, hundredths = amount:match "^([%d,]*)%.(%d%d?)$"
  if not (whole and currency.part) then return numbers.counted(amount, currency) end
  hundredths = (hundredths .. "0"):sub(1, 2):match "[1-9].*"
  if not hundredths then return numbers.counted(whole == "" and "0" or whole, currency) end
  local change = numbers.counted(hundredths, currency.part)
  return whole:find "[1-9]" and numbers.counted(whole, currency) .. " and " .. change or change
end

---@param text string # such as 5 km
---@return string
local function measure(text)
  local amount, unit = text:gsub("° ", "°"):match "^([%d,.]+) ?(.*)$"
  return numbers.counted(amount, UNITS[unit])
end

---@param text string # the amount in "a $5 bill" or "a 5 km walk"
---@return string
local function attribute(text)
  local before, amount, after = text:match "^(%D*)([%d,]+) ?(.*)$"
  return numbers.amount(amount) .. " " .. (CURRENCIES[before] or UNITS[after])[1]
end

---@param text string # such as 5'10"
---@return string
local function height(text) return ("%s foot %s"):format(text:match "(%d)%D+(%d+)") end

---@param text string # such as 3/4
---@return string
local function fraction(text)
  local above, below = text:match "(%d+)/(%d+)"
  return tonumber(above) < tonumber(below) and numbers.fraction(above, below) or text
end

---@param text string # such as 1984 or 1980s
---@return string
local function year(text) return numbers.year(text:sub(1, 4)) .. (text:find "s$" and "'s" or "") end

local CURRENCY, UNIT = any_of(CURRENCIES), any_of(UNITS) .. [=[(?![\p{L}\d'])]=]
local SCALE = "(?:" .. any_of(SCALES) .. [=[| (?:[KMB]|bn|(?i:thousand|[mb]illion|trillion)))\b]=]
local YEAR = [=[(?:1\d|20)\d\d(?:'?s)?+]=]
local OF_A_SUM = [=[(?=[\d .,+*/×÷^()-]{1,40}=)]=]
local WHOLE, NOUN = [=[\d{1,9}+(?:,\d{3}){0,3}+]=], [=[(?= (?!thousand|[mb]illion|trillion)\p{Ll})]=]
local BEFORE_A_DECADE = [=[(?<=[Tt]he |[Hh]is |[Hh]er |[Mm]y |our |heir |early |late |mid-|'|0s or |0s and )]=]
local AFTER_A_NUMBER = [=[(?<=[\d%°]|°[CF]|\d[\p{Ll}K]|\d\p{Ll}{2})]=]
local MEASURED = [=[ (?:of|cup|inch|mile|pound|teaspoon|tablespoon)]=]

---@type glnn.ReadingRule[]
local SIGNS = {
  { [=[(?<=\d) ?[-–] ?(?=\d)]=] .. OF_A_SUM, "minus" },
  { [=[(?<=\d) ?/ ?(?=\d)(?<= )|(?<=\d) ?÷]=], "divided by" },
  { [=[(?<=\d)(?:\*| \* | ?x ?]=] .. OF_A_SUM .. [=[)(?=\d)]=], "times" },
  { [=[(?<=\d)(?:x| x )(?=\d)]=], "by" },
  { [=[(?<=\d)x\b|\bx(?=\d)]=], "times" },
  { [=[(?<=\b\d|\.\d\d)[eE](?=[-+]?\d{1,3}\b)]=], "times 10 ^" },
  { [=[ ?\^ ?2]=] .. END, "squared" },
  { [=[ ?\^ ?3]=] .. END, "cubed" },
  { [=[\^(?= ?[-−+]?\d)]=], "to the power of" },
  { [=[<=(?= ?\p{Sc}?-?\d)]=], "at most" },
  { [=[>=(?= ?\p{Sc}?-?\d)]=], "at least" },
  { [=[<(?= ?\p{Sc}?-?\d)(?!3\b(?<!\d<3))]=], "less than" },
  { [=[(?<![-=])>(?= ?\p{Sc}?-?\d)]=], "more than" },
  { [=[~(?=\p{Sc}?\d)]=], "about" },
  { [=[(?<=\dd\d|\dd\d\d)-(?=\d)]=], "minus" }, -- after dice
  { AFTER_A_NUMBER .. [=[(?:[-–]| - )(?=\p{Sc}?\d[\d,.]{0,40}+(?!-\d))(?<!-\d-|-\d\d-)]=], "to" },
  { [=[(?<=\d):(?=\d\d?]=] .. END .. [=[)(?![0-5]\d)]=], "to" },
  { [=[\p{Sc}-(?=\d)]=], function(text) return "minus " .. text:sub(1, -2) end },
  { [=[(?<![\p{L}\d])[-–](?=\p{Sc}?\.?\d)]=], "minus" },
  { any_of(SYMBOLS), function(text) return SYMBOLS[text] end },
}

---@type glnn.ReadingRule[]
local QUANTITIES = {
  { -- A decimal comma.
    START .. [=[\d{1,9}+(?:\.\d{3}){0,9}+,\d\d?(?= ?[€%])|(?<=€)\d{1,9}+(?:\.\d{3}){0,9}+,\d\d(?!\d)]=],
    function(text) return (text:gsub("%.", ""):gsub(",", ".")) end,
  },
  { [=[(?<=\d)/(?=(?:second|minute|hour|day|night|week|month|year|turn|person)\b)]=], "per" },
  { [=[(?<=\b[Aa] |\b[Aa]n )(?:]=] .. CURRENCY .. WHOLE .. "|" .. WHOLE .. " ?" .. UNIT .. ")" .. NOUN, attribute },
  { [=[\b]=] .. any_of(CODES) .. [=[(?= ?\d)]=], function(text) return CODES[text] end },
  { "(?<!\\d )" .. CURRENCY .. " ?(?:" .. AMOUNT .. [=[|\.\d\d?)(?:]=] .. SCALE .. ")?", money },
  { [=[(?<=\d) ?]=] .. any_of(CODES) .. [=[\b]=], function(text) return CODES[text:match "%u+"] end },
  { CURRENCY .. AMOUNT .. "(?:" .. SCALE .. ")?|" .. AMOUNT .. " ?" .. CURRENCY .. "(?!\\d)", money },
  { [=[(?<=\d) 1/2]=] .. END, "and a half" },
  { [=[(?<=\d) (?=[1-9]/\d\d?]=] .. END .. ")", "and" },
  { START .. "(?:24/7|9/11|50/50)" .. END, function(text) return (text:gsub("/", " ")) end },
  { START .. [=[[1-9]\d{0,8}+/[1-9]\d{0,8}+(?=]=] .. MEASURED .. ")", fraction },
  { START .. "[1-9]/(?:[2-9]|16)" .. END .. "(?!" .. patterns.COUNTED_THINGS .. ")", fraction },
  { [=[(?<=\d)/(?=\d[\d,]{0,20}+(?!/))(?<!/\d/|/\d\d/)]=], "out of" },
  { START .. [=[\d' ?(?:1[01]|\d)(?:"|''|”|′′)]=], height },
  { [=[(?<=\dh |\dh)\d\d?m\b]=], function(text) return text .. "in" end },
  { [=[(?<=\d)(?:[kKM]|bn|(?<=\.\d)B)\b]=], function(text) return SCALES[text] end },
  { -- A decade, where "wait 30s" has seconds.
    BEFORE_A_DECADE .. [=[\d0s\b|\b\d00s\b]=],
    function(text) return text:sub(1, -2) .. "'s" end,
  },
  { START .. [=[(?:1\d|20)\d0s\b]=], year },
  { AMOUNT .. " ?(?:° [CF]\\b|" .. UNIT .. ")", measure },
}

---@type glnn.ReadingRule[]
local NUMBERS = {
  { [=[\d[\d,]{0,20}+(?i:st|nd|rd|th)(?!\p{L})]=], function(text) return numbers.ordinal((text:gsub("%D", ""))) end },
  {
    ([=[(?:(?<=[Ii]n |[Ss]ince |year )%s|(?<!have |has |costs |pay |owe |worth )%s%s(?!%s))%s]=]):format(
      YEAR,
      START,
      YEAR,
      patterns.COUNTED_THINGS,
      END
    ),
    year,
  },
  { [=[(?<![\p{L}\d.])\.\d{1,40}+]=], numbers.amount },
  {
    AMOUNT .. [=[(?:st|nd|rd|th|'s)?]=],
    function(text) return numbers.amount(text:match "[%d,.]+") .. text:match "[%a']*$" end,
  },
}

return list.join(SIGNS, QUANTITIES, NUMBERS)
