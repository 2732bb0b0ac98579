-- The rules for English dates, times of day and telephone numbers.
local list = require "glnn.base.list"
local numbers = require "glnn.speech.pronouncer.english.numbers"
local patterns = require "glnn.speech.pronouncer.english.patterns"

local START, END = patterns.START, patterns.END

-- stylua: ignore
local MONTHS = {
  "January", "February", "March", "April", "May", "June", "July", "August", "September", "October", "November",
  "December",
}

---@param text string
---@return string
local function telephone(text) return numbers.digits((text:gsub("%D", ""))) end

---@param text string # it has a month's name, perhaps shortened
---@return string
local function month(text)
  local start = text:match "%u%l%l"
  return list.filter(MONTHS, function(whole) return whole:sub(1, 3) == start end)[1]
end

---@param text string # it has a day of a month, or a range of them
---@return string
local function days(text)
  local first, last = text:match "(%d+)%D*(%d*)"
  return numbers.ordinal(first) .. (last == "" and "" or " to " .. numbers.ordinal(last))
end

---Where the day and the month could be either way round, they stay numbers.
---@param text string # such as 2024-03-01, 12/25/2024 or 25.12.24
---@return string
local function date(text)
  local first, second, year = text:match "(%d+)%D(%d+)%D(%d+)"
  if #first == 4 then return ("%s %s %s"):format(MONTHS[tonumber(second)], days(year), first) end
  local month_first, month_second = MONTHS[tonumber(first)], MONTHS[tonumber(second)]
  year = #year == 2 and numbers.pair(year) or year
  if month_first and not month_second then return ("%s %s %s"):format(month_first, days(second), year) end
  if month_second and not month_first then return ("the %s of %s %s"):format(days(first), month_second, year) end
  return ("%d %d %s"):format(tonumber(first), tonumber(second), year)
end

---@param text string # such as 5:30, 12:05:09 or 7 p.m.
---@return string
local function time(text)
  local hour, minutes, seconds, rest = text:match "^0?(%d+)[:.]?(%d*):?(%d*) ?(.*)"
  local half = rest:match "^[AaPp]"
  local is_sharp = minutes == "" or minutes == "00"
  local said = is_sharp and hour or hour .. " " .. numbers.pair(minutes)
  if is_sharp and not half then said = said .. ((hour == "0" or tonumber(hour) > 12) and " hundred" or " o'clock") end
  if seconds:find "[1-9]" then said = said .. " and " .. numbers.counted(seconds:match "[1-9].*", { "second" }) end
  return half and ("%s %s-M"):format(said, half:upper()) or said
end

local MONTH = [=[\b(?:]=] .. table.concat(MONTHS, "|") .. [=[|(?:Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec)\.?)]=]
local DAY = "(?:[12]\\d|3[01]|0?[1-9])"
local DAYS = ("%s(?:st|nd|rd|th)?(?:[-–]%s(?:st|nd|rd|th)?)?"):format(DAY, DAY)
local HALF_OF_DAY = [=[ ?(?i:[ap]\.?m)(?!\p{L})\.?]=]

---Two round numbers are rather a range.
local LOCAL_NUMBER = [=[(?!\d\d[05]-[1-9]\d\d0)\d{3}-\d{4}]=]
local WHOLE_NUMBER = [=[(?:1[-. ])?(?:\(\d{3}\) ?|\d{3}[-.])\d{3}[-.]\d{4}]=]

---@type glnn.ReadingRule[]
return {
  { [=[\+\d{1,3}(?:[- ]\(?\d{1,8}+\)?){2,6}+]=], function(text) return "plus " .. telephone(text) end },
  { ([=[(?<![\p{L}\p{Sc}\d])(?:%s|%s)(?![\d-])]=]):format(WHOLE_NUMBER, LOCAL_NUMBER), telephone },
  { [=[(?<=[Cc]all |[Dd]ial )(?:911|999|112)]=] .. END, telephone },
  { START .. [=[[12]\d{3}([-/])(?:0[1-9]|1[0-2])\1]=] .. DAY .. [=[(?:T(?=\d\d:)|]=] .. END .. ")", date },
  { START .. DAY .. "(?:/" .. DAY .. [=[/\d\d(?:\d\d)?|([-.])]=] .. DAY .. [=[\1[12]\d{3})]=] .. END, date },
  { MONTH .. " " .. DAYS .. END, function(text) return month(text) .. " " .. days(text) end },
  {
    START .. [=[(?:\b[Tt]he )?]=] .. DAYS .. " " .. MONTH .. [=[(?!\p{L}| \d\d?(?!\d))]=],
    function(text) return ("the %s of %s"):format(days(text), month(text:match "%d.*")) end,
  },
  { MONTH .. [=[(?= \d)]=], month },
  { [=[(?<=\d[ap]m|:\d\d)[-–](?=\d)|(?<=\d)[-–](?=\d\d?(?::\d\d|]=] .. HALF_OF_DAY .. "))", "to" },
  { START .. [=[[0-2]?\d(?::[0-5]\d){1,2}(?:]=] .. HALF_OF_DAY .. "| o'clock|Z|" .. END .. ")", time },
  { START .. [=[[01]?\d(?:\.[0-5]\d)?]=] .. HALF_OF_DAY, time },
}
