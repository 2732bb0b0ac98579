-- Cuts a text into the terms that are pronounced one at a time: words, runs of digits, and symbols.
local tokens = require "glnn.tokens"

local terms = {}

---@class glnn.Term
---@field text string
---@field key string # in small letters
---@field is_joined boolean # by a hyphen, to the one before it

---A capital after a small letter begins another word, as in McLeod. A long run is cut, so that no term takes long.
local SMALL = [=[[\p{Ll}\p{Lo}\p{Lm}\p{M}]]=]
local TERM = tokens.pattern(table.concat({
  ([=[(?:\p{Lu}{1,40}+|%s)%s{0,40}+(?:'\p{L}[\p{L}\p{M}]{0,40}+){0,3}+]=]):format(SMALL, SMALL),
  [=[[0-9]{1,40}+(?:(?:st|nd|rd|th)?(?:'s)?(?!\p{L}))?]=],
  [=[[\p{Sc}\p{Sm}#%&@°/]]=],
}, "|"))

local DIGIT = tokens.pattern [=[\p{Nd}]=]

local APOSTROPHES =
  { ["’"] = "'", ["‘"] = "'", ["ʼ"] = "'", ["´"] = "'", ["‐"] = "-", ["‑"] = "-", ["\194\173"] = "" }

---Composes accents, takes ligatures and fractions apart, and straightens apostrophes and hyphens.
---@param text string
---@return string
function terms.plain(text)
  text = tokens.repair(text):gsub("[\194-\239][\128-\191]+", APOSTROPHES)
  -- Or one and a half would become eleven halves.
  text = text:gsub("\194[\188-\190]", " %0"):gsub("\226\133[\144-\158]", " %0")
  text = tokens.normalize(text, "NFKC"):gsub("⁄", "/")
  -- The digits of other scripts would match the patterns for numbers, and have no pronunciation.
  return (text:gsub("[\194-\244][\128-\191]+", function(character) return DIGIT:matches(character)[1] and " " end))
end

---@param text string # plain
---@return glnn.Term[]
function terms.split(text)
  local places, found = TERM:matches(text), {}
  for index = 1, #places, 2 do
    local word = text:sub(places[index], places[index + 1])
    local gap = index > 1 and text:sub(places[index - 1] + 1, places[index] - 1)
    found[#found + 1] = { text = word, key = tokens.lower(word), is_joined = gap == "-" }
  end
  return found
end

return terms
