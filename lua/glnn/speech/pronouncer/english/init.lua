-- Writes an English clause as it is said: its amounts, dates, times and abbreviations become words and small numbers.
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local numbers = require "glnn.speech.pronouncer.english.numbers"
local tokens = require "glnn.tokens"

local english = {}

-- stylua: ignore start
local MONTHS = {
  "January", "February", "March", "April", "May", "June", "July", "August", "September", "October", "November",
  "December",
}

---These are short for a word with or without their full stop, which the end of a clause takes.
local ABBREVIATIONS = {
  Mr = "mister", Mrs = "missus", Ms = "miz", Dr = "doctor", Prof = "professor", Capt = "captain", Cmdr = "commander",
  Cpl = "corporal", Lt = "lieutenant", Sgt = "sergeant", Jr = "junior", Sr = "senior", Mt = "mount",
  Rd = "road", Blvd = "boulevard", Ltd = "limited", Inc = "incorporated", Dept = "department", vs = "versus",
  etc = "etcetera", approx = "approximately", Ok = "OK", ok = "OK",
}

---And these only with it.
local DOTTED = { Adm = "admiral", Ave = "avenue", Col = "colonel", Gen = "general", Gov = "governor", Rev = "reverend" }
local BEFORE_NUMBERS = { No = "number", Vol = "volume", Ch = "chapter" }

---A unit or a currency: one of it, and several. A currency may also have those of its hundredth.
local UNITS = {
  km = { "kilometer" }, m = { "meter" }, cm = { "centimeter" }, mm = { "millimeter" }, mi = { "mile" },
  ft = { "foot", "feet" }, yd = { "yard" }, kg = { "kilogram" }, g = { "gram" }, mg = { "milligram" }, lb = { "pound" },
  lbs = { "pound" }, oz = { "ounce" }, ml = { "milliliter" }, hr = { "hour" }, hrs = { "hour" }, min = { "minute" },
  mins = { "minute" }, sec = { "second" }, ms = { "millisecond" }, mph = { "mile per hour", "miles per hour" },
  ["km/h"] = { "kilometer per hour", "kilometers per hour" }, KB = { "kilobyte" }, MB = { "megabyte" },
  GB = { "gigabyte" }, ["°"] = { "degree" }, ["°C"] = { "degree Celsius", "degrees Celsius" },
  ["°F"] = { "degree Fahrenheit", "degrees Fahrenheit" }, ["¢"] = { "cent" }, ["%"] = { "percent", "percent" },
  gp = { "gold piece" }, k = { "thousand", "thousand" }, x = { "times", "times" },
}
local CURRENCIES = {
  ["$"] = { "dollar", part = { "cent" } }, ["€"] = { "euro", part = { "cent" } }, ["¥"] = { "yen", "yen" },
  ["£"] = { "pound", part = { "penny", "pence" } }, ["₹"] = { "rupee" },
}
local SCALES = { k = "thousand", K = "thousand", m = "million", M = "million", bn = "billion", B = "billion" }

---A Roman numeral counts after these words, and after another with a capital it is a monarch's.
local COUNTED = {
  "act", "book", "chapter", "class", "episode", "level", "mark", "part", "phase", "scene", "stage", "tier", "type",
  "volume", "war",
}
-- stylua: ignore end

local AMOUNT = [=[(?:\d{1,3}(?:,\d{3}){1,9}(?!\d)|\d{1,40}+)(?:\.\d{1,40}+){0,9}+]=]

---@param names table
---@return string # a pattern for any of its keys
local function any_of(names)
  local sorted = list.keys(names)
  table.sort(sorted, function(a, b) return #a > #b end)
  return "(?:\\Q" .. table.concat(sorted, "\\E|\\Q") .. "\\E)"
end

---@param amount string
---@param unit string[]
---@return string
local function counted(amount, unit)
  return numbers.amount(amount) .. " " .. (amount == "1" and unit[1] or unit[2] or unit[1] .. "s")
end

---@param text string # such as $3.50, 5 € or £2 million
---@return string
local function money(text)
  local before, amount, after = text:match "^(%D*)([%d,.]*%d) ?(.*)$"
  local currency = CURRENCIES[before] or CURRENCIES[after]
  if before ~= "" and after ~= "" then
    return ("%s %s %s"):format(numbers.amount(amount), SCALES[after] or after, currency[2] or currency[1] .. "s")
  end
  local whole, hundredths = amount:match "^([%d,]+)%.(%d%d)$"
  if not (whole and currency.part) then return counted(amount, currency) end
  if hundredths == "00" then return counted(whole, currency) end
  local change = counted(hundredths:match "[1-9].*", currency.part)
  return whole == "0" and change or counted(whole, currency) .. " and " .. change
end

---@param text string # such as 5:30, 12:05:09 or 7 p.m.
---@return string
local function time(text)
  local hour, minutes, seconds, half = text:match "^0?(%d+)[:.]?(%d*):?(%d*) ?(%a?)"
  local is_sharp = minutes == "" or minutes == "00"
  local said = is_sharp and hour or hour .. " " .. numbers.pair(minutes)
  if is_sharp and half == "" then said = said .. (tonumber(hour) > 12 and " hundred" or " o'clock") end
  if seconds:find "[1-9]" then said = said .. " and " .. counted(seconds:match "[1-9].*", UNITS.sec) end
  return half == "" and said or ("%s %s-M"):format(said, half:upper())
end

---@param name string # perhaps shortened
---@return string
local function month(name)
  return list.filter(MONTHS, function(whole) return whole:sub(1, 3) == name:sub(1, 3) end)[1]
end

---@param text string # such as Henry VIII
---@return string
local function numbered(text)
  local word, numeral = text:match "^(.*) (.*)$"
  local digits = numbers.roman(numeral)
  if digits and list.find(COUNTED, word:lower()) and (numeral ~= "I" or word:find "^%u") then
    return word .. " " .. digits
  end
  return digits and #numeral > 1 and word:find "^%u" and word .. " the " .. numbers.ordinal(digits) or text
end

local MONTH = [=[\b(?:]=] .. table.concat(MONTHS, "|") .. [=[|(?:Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec)\.?)]=]
local END = [=[(?![\p{L}\d]|[.,:/]\d)]=]
local START = [=[(?<![\d.,:/])]=]
local YEAR = [=[(?:1\d|20)\d\d(?:'?s)?+]=]
local COUNTED_THINGS = [=[ (?:(?!was|his|this)\p{Ll}{3,20}s|men|gold|silver|people|feet)\b]=]
local HALF_OF_DAY = [=[ ?(?i:[ap]\.?m)(?!\p{L})\.?]=]

---Each is a pattern in PCRE2's syntax, and what becomes of the text that it matches. They apply in order.
---@type { [1]: string, [2]: string|fun(text: string): string }[]
local RULES = {
  { [=[\be\.g\b\.?]=], "for example" },
  { [=[\bi\.e\b\.?]=], "that is" },
  { [=[(?<=\b[Tt]he )US\b]=], "U-S" },
  { [=[\bMc\p{Lu}\p{Ll}{1,30}+]=], function(text) return "Mac" .. tokens.lower(text:sub(3)) end },
  { [=[\bSt\b\.?(?= \p{Lu})]=], "saint" },
  { [=[\bSt\b\.?]=], "street" },
  { [=[\b]=] .. any_of(ABBREVIATIONS) .. [=[\b\.?]=], function(text) return ABBREVIATIONS[text:match "%a+"] end },
  { [=[\b]=] .. any_of(DOTTED) .. [=[\.]=], function(text) return DOTTED[text:match "%a+"] end },
  {
    [=[\b]=] .. any_of(BEFORE_NUMBERS) .. [=[\.(?= ?\d)]=],
    function(text) return BEFORE_NUMBERS[text:match "%a+"] end,
  },
  { [=[#(?=\d)]=], "number" },
  { [=[\b\p{L}\p{Ll}{1,20}+ [IVX]{1,7}+(?![\p{L}\d'-])]=], numbered },
  { [=[(?<![\p{L}\d])(?:\d{3}-){1,2}\d{4}(?![\d-])]=], function(text) return numbers.digits((text:gsub("-", ""))) end },
  {
    START .. [=[[12]\d{3}-(?:0[1-9]|1[0-2])-[0-3]\d]=] .. END,
    function(text)
      local year, number, day = text:match "(%d+)-(%d+)-(%d+)"
      return ("%s %s %s"):format(MONTHS[tonumber(number)], numbers.ordinal(day), year)
    end,
  },
  {
    MONTH .. [=[ [0-3]?\d(?:st|nd|rd|th)?]=] .. END,
    function(text) return month(text) .. " " .. numbers.ordinal(text:match "%d+") end,
  },
  {
    START .. [=[(?:\bthe )?[0-3]?\d(?:st|nd|rd|th)? ]=] .. MONTH .. [=[(?!\p{L}| \d\d?(?!\d))]=],
    function(text) return ("the %s of %s"):format(numbers.ordinal(text:match "%d+"), month(text:match "%u%a+")) end,
  },
  { MONTH .. [=[(?= \d)]=], month },
  { START .. [=[\d\d?/\d\d?/\d\d(?:\d\d)?]=] .. END, function(text) return (text:gsub("/0?", " "):gsub("^0", "")) end },
  {
    [=[(?<=[\d%m]) ?– ?(?=\p{Sc}?\d)|(?<=\d|\d[ap]m|\d%)-(?=\p{Sc}?\d[\d,.:]{0,40}+(?!-\d))(?<!-\d-|-\d\d-)]=],
    "to",
  },
  { [=[(?<![\p{L}\d])[-−](?=\p{Sc}?\.?\d)]=], "minus" },
  { START .. [=[[0-2]?\d(?::[0-5]\d){1,2}(?:]=] .. HALF_OF_DAY .. "|" .. END .. ")", time },
  { START .. [=[[01]?\d(?:\.[0-5]\d)?]=] .. HALF_OF_DAY, time },
  {
    [=[(?<![\p{L}\d.])\p{L}(?:\.\p{L}){1,9}+(?!\p{L})\.?]=],
    function(text) return (text:upper():gsub("%.$", ""):gsub("%.", "-")) end,
  },
  {
    any_of(CURRENCIES) .. AMOUNT .. "(?:(?:" .. any_of(SCALES) .. [=[| (?:thousand|[mb]illion|trillion))\b)?]=],
    money,
  },
  { AMOUNT .. " ?" .. any_of(CURRENCIES), money },
  { [=[(?<=\d)(?:x| x )(?=\d)]=], "by" },
  { [=[(?<=\d) 1/2]=] .. END, "and a half" },
  { [=[(?<=\d) (?=[1-9]/\d\d?]=] .. END .. ")", "and" },
  {
    START .. [=[[1-9]\d?/[1-9]\d?]=] .. END,
    function(text)
      local above, below = text:match "(%d+)/(%d+)"
      local is_fraction = tonumber(above) < tonumber(below) and tonumber(below) <= 16
      return is_fraction and numbers.fraction(above, below) or above .. " " .. below
    end,
  },
  {
    AMOUNT .. [=[(?: ?(?![kx]\b)|)]=] .. any_of(UNITS) .. [=[(?![\p{L}\d'])]=],
    function(text)
      local amount, unit = text:match "^([%d,.]+) ?(.*)$"
      return counted(amount, UNITS[unit])
    end,
  },
  {
    [=[\d[\d,]{0,20}+(?i:st|nd|rd|th)(?!\p{L})]=],
    function(text) return numbers.ordinal((text:gsub("%D", ""))) end,
  },
  {
    ([=[(?:(?<=[Ii]n |[Ss]ince |year )%s|%s%s(?!%s))%s]=]):format(YEAR, START, YEAR, COUNTED_THINGS, END),
    function(text) return numbers.year(text:sub(1, 4)) .. (text:find "s$" and "'s" or "") end,
  },
  { [=[(?<=\d0)s(?!\p{L})]=], "'s" },
  { [=[(?<![\p{L}\d.])\.\d{1,40}+]=], numbers.amount },
  {
    AMOUNT .. [=[(?:st|nd|rd|th|'s)?]=],
    function(text) return numbers.amount(text:match "[%d,.]+") .. text:match "[%a']*$" end,
  },
  { [=[(?<=\p{L})\.(?=\p{Ll}{2})]=], "dot" },
  { -- No vowel, and no drawn-out sound such as "hmm".
    [=[(?<![\p{L}\d'])(?:[B-DF-HJ-NP-TV-XZ]{2,9}+|(?:([b-df-hj-np-tv-xz])(?!\1)){2,9}+)(?![\p{L}'])]=],
    function(text) return (text:upper():gsub(".", "-%0"):sub(2)) end,
  },
}

---@type glnn.tokens.Pattern[]
local patterns = {}

---@param language string # as espeak-ng names it
---@return boolean
function english.is_meant(language) return language:lower():find "^en%f[%A]" ~= nil end

---@param text string
---@return string
function english.read(text)
  for index, rule in ipairs(RULES) do
    jobs.checkpoint()
    patterns[index] = patterns[index] or tokens.pattern(rule[1])
    local places, pieces, first = patterns[index]:matches(text), {}, 1
    for match = 1, #places, 2 do
      local said = rule[2]
      if type(said) == "function" then said = said(text:sub(places[match], places[match + 1])) end
      pieces[#pieces + 1] = text:sub(first, places[match] - 1)
      pieces[#pieces + 1] = said
      first = places[match + 1] + 1
    end
    pieces[#pieces + 1] = text:sub(first)
    text = table.concat(pieces, " "):gsub(" +", " "):gsub(" 's%f[%A]", "'s"):gsub("^ ", ""):gsub(" $", "")
  end
  return text
end

return english
