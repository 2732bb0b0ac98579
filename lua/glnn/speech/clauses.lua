-- Where a text's clauses and sentences end, in any script.
local list = require "glnn.base.list"
local tokens = require "glnn.tokens"

---@class glnn.Clause
---@field words string # on one line, without the punctuation that ends them
---@field mark string # that punctuation as voices know it: one of . ? ! , ; : or none
---@field ends_sentence boolean

local CHARACTER = "[^\128-\191][\128-\191]*"

---What each mark is to a voice. These end a clause only before a space, since they also occur within words and numbers.
local SPACED = { ["."] = ".۔", ["?"] = "?؟\205\190", ["!"] = "!", [","] = ",،…", [";"] = ";؛—–", [":"] = ":" }

---And these end one anywhere.
local UNSPACED = {
  ["."] = "。．｡।॥։።။។",
  ["?"] = "？፧",
  ["!"] = "！",
  [","] = "，、፣",
  [";"] = "；፤",
  [":"] = "：",
}

local TITLES = { "Dr", "Mr", "Mrs", "Ms", "Prof", "St" }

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

---Whether a full stop only shortens a word: a title, one of several initials, or any before a small letter.
---@param before string # the end of the clause
---@param after string # the start of what follows
---@return boolean
local function is_abbreviation(before, after)
  local following = after:match(CHARACTER) or ""
  if tokens.upper(following) ~= following then return true end
  local earlier, word = before:match "^(.-)([%w\128-\255]*)$"
  if list.find(TITLES, word:match "%a*$") then return true end
  local follows_initial = is_capital(earlier:match "([%w\128-\255]+)%. ?$" or "")
  local precedes_initial = is_capital(after:match "^([%w\128-\255]+)%." or "")
  return is_capital(word) and (follows_initial or precedes_initial)
end

---@param text string
---@return string # UTF-8, with no control character but \n
local function plain(text)
  text =
    text:gsub("^\239\187\191", ""):gsub("\r\n?", "\n"):gsub("\226\128\169", "\n\n"):gsub("[%z\1-\9\11-\31\127]", " ")
  return tokens.repair(text)
end

---@param text string
---@return glnn.Clause[] # each has something to say
local function clauses_of(text)
  text = plain(text)
  local clauses, first = {}, 1
  local function add(last, mark, ends_sentence)
    local words, previous = text:sub(first, last):gsub("%s+", " "), clauses[#clauses]
    if SAYABLE:matches(words)[1] then
      clauses[#clauses + 1] = { words = words, mark = mark, ends_sentence = ends_sentence }
    elseif previous and ends_sentence then
      previous.ends_sentence = true
    end
  end

  local breaks = BREAK:matches(text)
  for index = 1, #breaks, 2 do
    local start, stop = breaks[index], breaks[index + 1]
    local found = text:sub(start, stop)
    local mark, ends_paragraph = MARK_OF[found:match(CHARACTER)] or "", found:find "\n.*\n" ~= nil or stop == #text
    local is_ellipsis = found:find "^%.%.%." or found:find "^…"
    if is_ellipsis then mark = ends_paragraph and "." or "," end
    local may_shorten = found:find "^%.[^.\n]*$" and not ends_paragraph
    local before = may_shorten and text:sub(math.max(first, start - 16), start - 1)
    if not (before and is_abbreviation(before, text:sub(stop + 1, stop + 8))) then
      add(start - 1, mark, ends_paragraph or mark:find "[.?!]" ~= nil)
      first = stop + 1
    end
  end
  add(#text, "", true)
  return clauses
end

return clauses_of
