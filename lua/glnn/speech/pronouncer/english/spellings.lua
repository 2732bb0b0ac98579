-- The rules for English words that are not said as they are written: abbreviations, Roman numerals and the like.
local list = require "glnn.base.list"
local numbers = require "glnn.speech.pronouncer.english.numbers"
local tokens = require "glnn.tokens"

local any_of = require("glnn.speech.pronouncer.english.patterns").any_of

-- stylua: ignore start
---These are short for a word with or without their full stop, which the end of a clause takes.
local ABBREVIATIONS = {
  Mr = "mister", Mrs = "missus", Ms = "miz", Dr = "doctor", Prof = "professor", Capt = "captain", Cmdr = "commander",
  Cpl = "corporal", Lt = "lieutenant", Sgt = "sergeant", Jr = "junior", Sr = "senior", Mt = "mount",
  Rd = "road", Blvd = "boulevard", Ltd = "limited", Inc = "incorporated", Dept = "department", vs = "versus",
  Vs = "versus", VS = "versus", etc = "etcetera", approx = "approximately", Ok = "OK", ok = "OK", Lv = "level",
  Lvl = "level", lvl = "level", PhD = "P-H-D", ["Ph.D"] = "P-H-D", ["e.g"] = "for example", ["E.g"] = "for example",
  ["i.e"] = "that is", ["I.e"] = "that is", ["w/o"] = "without", ["and/or"] = "and or", MRS = "missus",
}

---And these only with it.
local DOTTED = {
  Adm = "admiral", Ave = "avenue", Col = "colonel", Ft = "fort", Gen = "general", Gov = "governor", Rev = "reverend",
  MR = "mister", DR = "doctor",
}
local BEFORE_NUMBERS = { No = "number", Vol = "volume", Ch = "chapter", Fig = "figure", p = "page", pp = "pages" }

---A Roman numeral counts after these words, and after another with a capital it is a monarch's.
local COUNTED = {
  "act", "article", "book", "bowl", "chapter", "class", "episode", "fantasy", "floor", "grade", "level", "mark", "part",
  "phase", "rank", "round", "scene", "section", "sector", "stage", "tier", "title", "type", "volume", "war",
}
local NO_NAMES = { "a", "and", "at", "by", "for", "from", "in", "of", "on", "or", "see", "the", "to" }

---A numeral of one letter is a monarch's only after one of these.
local MONARCH = [=[\b(?:(?:King|Queen|Emperor|Empress|Pope) \p{Lu}\p{Ll}{1,20}+|]=]
  .. "Alexander|Charles|Edward|Elizabeth|George|Henry|James|Louis|Philip|Richard|William)"
-- stylua: ignore end

---@param text string # such as Henry VIII
---@return string
local function monarch(text)
  local name, numeral = text:match "^(.*) (.*)$"
  return name .. " the " .. numbers.ordinal(numbers.roman(numeral))
end

---@param text string # a word and a Roman numeral
---@return string
local function numbered(text)
  local word, numeral = text:match "^(.*) (.*)$"
  local is_capitalized = word ~= tokens.lower(word)
  if list.find(COUNTED, word:lower()) and (numeral ~= "I" or is_capitalized) then
    return word .. " " .. numbers.roman(numeral)
  end
  local is_name = is_capitalized and not list.find(NO_NAMES, word:lower())
  return is_name and #numeral > 1 and not numeral:find "L" and monarch(text) or text
end

---@param text string # such as W-w-what
---@return string
local function stammered(text)
  local starts, word = text:match "^(.*%-)(.*)$"
  return starts:lower():gsub("^c%-", "k-"):gsub("%-c%-", "-k-"):gsub("%-", "uh-") .. word
end

---@param expansions table<string, string>
---@return fun(text: string): string
local function expand(expansions)
  return function(text) return expansions[text:gsub("%.$", "")] end
end

local NUMERAL = [=[(?=[IVXL])(?:XL|L?X{0,3})(?:IX|IV|V?I{0,3})(?![\p{L}\d-]|'(?!s\b))]=]
local OBJECT = [=[(?= (?:the|an?|my|your|his|her|our|their|it|them|this|that|these|those|me|us)\b)]=]
local COMMAND = [=[(?<![\p{L}'] )(?<![\p{L}'-])]=]

---@type glnn.ReadingRule[]
return {
  { [=[(?<=\b[Tt]he )US\b]=], "U-S" },
  { [=[\bMc\p{Lu}\p{Ll}{1,30}+]=], function(text) return "Mac" .. tokens.lower(text:sub(3)) end },
  { [=[\bO'\p{Lu}\p{Ll}{1,30}+]=], function(text) return "oh-" .. text:sub(3) end },
  { [=[(?i:\b([b-df-hj-npr-tvwyz]|[stw]h)-(?:\1-){0,9}+\1)\p{Ll}{1,30}+]=], stammered },
  -- espeak-ng takes these for a noun and an adjective where they begin a command.
  { COMMAND .. "[Uu]se" .. OBJECT, "yooz" },
  { COMMAND .. "[Cc]lose" .. OBJECT, "cloze" },
  { [=[\bSt\b\.?(?= \p{Lu})]=], "saint" },
  { [=[\bSt\b\.?]=], "street" },
  { [=[(?<!&)\b]=] .. any_of(ABBREVIATIONS) .. [=[\b\.?]=], expand(ABBREVIATIONS) },
  { [=[\b]=] .. any_of(DOTTED) .. [=[\.]=], expand(DOTTED) },
  { [=[(?<![\p{L}\d.])]=] .. any_of(BEFORE_NUMBERS) .. [=[\.(?= ?\d)]=], expand(BEFORE_NUMBERS) },
  { [=[\bw/(?= )]=], "with" },
  { [=[#(?=\d)]=], "number" },
  { MONARCH .. [=[ (?:[VX](?![\p{L}\d.-])|I(?=$|'s| of))]=], monarch },
  { [=[\b\p{L}{2,20}+ (?!I (?:am|have|had|will|can|do|think)\b)]=] .. NUMERAL, numbered },
  { [=[(?<!an )\b(?=[IVXL]{2})(?!X+L?\b|L[IVX]\b)]=] .. NUMERAL, numbers.roman },
}
