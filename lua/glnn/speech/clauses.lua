-- Where a text's clauses and sentences end, in any script.
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local tokens = require "glnn.tokens"

local clauses = {}

---@class glnn.Clause
---@field words string # on one line, without the punctuation that ends them
---@field text string # with it, and with any space after it
---@field mark string # that punctuation as voices know it: one of . ? ! , ; : or none
---@field ends_sentence boolean

local CHARACTER = require("glnn.base.unicode").CHARACTER

---What each mark is to a voice. These end a clause only before a space, since they also occur within words and numbers.
local SPACED = {
  ["."] = ".۔܁჻᙮᠃᠉꓿꘎︒﹒",
  ["?"] = "?؟\205\190⁇⁈⁉‽꘏︖﹖",
  ["!"] = "!‼߹︕﹗",
  [","] = ",،…՝߸༔᠂᠈꓾꘍︐︑﹐﹑､",
  [";"] = ";؛—–\206\135⸺︔﹔",
  [":"] = ":፥፦᠄︓﹕",
}

---And these end one anywhere.
local UNSPACED = {
  ["."] = "。．｡।॥։።။។፨෴།༎",
  ["?"] = "？፧",
  ["!"] = "！",
  [","] = "，、፣",
  [";"] = "；፤",
  [":"] = "：",
}

-- stylua: ignore
local TITLES = {
  "Dr", "Mr", "Mrs", "Ms", "Prof", "St", "Adm", "Capt", "Cmdr", "Col", "Cpl", "Gen", "Gov", "Lt", "Mt", "Rev",
  "Sgt", "vs", "Ft", "DR", "MR", "MRS",
}

---These are short for a word only before a number.
-- stylua: ignore
local BEFORE_NUMBERS = {
  "No", "Vol", "Ch", "approx", "Jan", "Feb", "Mar", "Apr", "Jun", "Jul", "Aug", "Sep", "Sept", "Oct", "Nov", "Dec",
  "Fig", "Lv", "Lvl", "p", "pp",
}

---A sentence begins with a small letter in this script, though Unicode gives it capitals.
local GEORGIAN = "^\225\131"

---These are often shortened words within a sentence: a number, one letter, letters after a stop, or no vowel.
local SHORTENED = tokens.pattern [=[(?:\A|\s)(?:\d+|\p{L}|\S+\.\S+|(?i:[b-df-hj-np-tv-xz]+)|etc)\z]=]

---@type table<string, string>
local MARK_OF = {}

---@param marks table<string, string>
---@return string # a class of characters
local function register(marks)
  for mark, characters in pairs(marks) do
    for character in characters:gmatch(CHARACTER) do
      MARK_OF[character] = mark
    end
  end
  return "[" .. table.concat(list.pick(marks, list.keys(marks))) .. "]"
end

local spaced, unspaced = register(SPACED), register(UNSPACED)
local BREAK = tokens.pattern(table.concat({
  ([=[(?<!%s)%s++[\p{Pe}\p{Pf}\p{Pi}"']*+(?:\s++|$)]=]):format(spaced, spaced),
  ([=[%s++[\p{Pe}\p{Pf}]*+\s*+]=]):format(unspaced),
  [=[\n\h*+\n\s*+]=],
}, "|"))
local SAYABLE = tokens.pattern [=[[\p{L}\p{N}\p{S}#%&@]]=]

---@param word string
---@return boolean
local function is_capital(word) return word:match(CHARACTER) == word and tokens.lower(word) ~= word end

---Whether a full stop only shortens a word: a title, one of several initials, or any before a small letter. Where
---nothing follows yet, a word that looks shortened waits for what will.
---@param before string # the end of the clause
---@param after string # the start of what follows
---@param is_unfinished? boolean # more may follow that
---@return boolean
local function is_abbreviation(before, after, is_unfinished)
  local following = after:match(CHARACTER) or ""
  if tokens.upper(following) ~= following and not following:find(GEORGIAN) then return true end
  if is_unfinished and after == "" and SHORTENED:matches(tokens.repair(before))[1] then return true end
  local earlier, word = before:match "^(.-)([%w\128-\255]*)$"
  if list.find(TITLES, word:match "%a*$") then return true end
  local may_precede_number = after:find "^%d" or is_unfinished and after == ""
  if may_precede_number and list.find(BEFORE_NUMBERS, word) then return true end
  local follows_initial = is_capital(earlier:match "([%w\128-\255]+)%. ?$" or "")
  local precedes_initial = is_capital(after:match "^([%w\128-\255]+)%." or "")
  local may_precede_initial = is_unfinished == true and after:find "^[%w\128-\255]?[\128-\191]*$" ~= nil
  return is_capital(word) and (follows_initial or precedes_initial or may_precede_initial)
end

---@param text string
---@return string # UTF-8, with no control character but \n
local function plain(text)
  text =
    text:gsub("^\239\187\191", ""):gsub("\r\n?", "\n"):gsub("\226\128\169", "\n\n"):gsub("[%z\1-\9\11-\31\127]", " ")
  return tokens.repair(text)
end

---@param text string
---@param is_unfinished? boolean # more of the text may come, so its last clause may not be complete
---@return glnn.Clause[] # each has something to say
---@return string rest # of an unfinished text
function clauses.split(text, is_unfinished)
  text = plain(text)
  local complete, first = {}, 1
  local function one_line(last) return (text:sub(first, last):gsub("%s+", " ")) end
  local function add(last, stop, mark, ends_sentence)
    local words, previous = one_line(last), complete[#complete]
    if SAYABLE:matches(words)[1] then
      complete[#complete + 1] = { words = words, text = one_line(stop), mark = mark, ends_sentence = ends_sentence }
    elseif previous and ends_sentence then
      previous.ends_sentence = true
    end
  end

  local breaks = BREAK:matches(text)
  for index = 1, #breaks, 2 do
    local start, stop = breaks[index], breaks[index + 1]
    local found = text:sub(start, stop)
    local character, is_last = found:match(CHARACTER), stop == #text
    local needs_space = is_unfinished and is_last and not found:find "%s$" and spaced:find(character, 1, true)
    if needs_space then break end
    local mark, ends_paragraph = MARK_OF[character] or "", found:find "\n.*\n" ~= nil or is_last and not is_unfinished
    local is_ellipsis = found:find "^%.%.%." or found:find "^…"
    if is_ellipsis then mark = ends_paragraph and "." or "," end
    local is_comma = found:find "^%.,"
    if is_comma then mark = "," end
    local may_shorten = found:find "^%.[^.\n]*$" and not (ends_paragraph or is_comma)
    local before = may_shorten and text:sub(math.max(first, start - 16), start - 1)
    if not (before and is_abbreviation(before, text:sub(stop + 1, stop + 8), is_unfinished)) then
      add(start - 1, stop, mark, ends_paragraph or mark:find "[.?!]" ~= nil)
      first = stop + 1
    end
  end
  if is_unfinished then return complete, text:sub(first) end
  add(#text, #text, "", true)
  return complete, ""
end

---Gives the phonemes of each sentence, with the marks that end its clauses.
---@param text string
---@param say fun(words: string): string # gives those of a clause
---@return string[]
function clauses.pronounce(text, say)
  local sentences, sentence = {}, {}
  for _, clause in ipairs((clauses.split(text))) do
    jobs.checkpoint()
    sentence[#sentence + 1] = say(clause.words) .. clause.mark
    if clause.ends_sentence then
      sentences[#sentences + 1] = table.concat(sentence, " ")
      sentence = {}
    end
  end
  return sentences
end

return clauses
