-- Cuts a text into the terms that are pronounced one at a time: words, runs of digits, and symbols.
local jobs = require "glnn.base.jobs"
local tokens = require "glnn.tokens"

local terms = {}

---@class glnn.Term
---@field text string
---@field key string # in small letters
---@field is_joined boolean # by a hyphen, to the one before it

---A capital after a small letter begins another word, as in McLeod. A long run is cut, so that no term takes long.
local SMALL = [=[[\p{Ll}\p{Lo}\p{Lm}\p{M}]]=]
local TERM = tokens.pattern(table.concat({
  [=[\p{Lu}{2,40}(?=\p{Lu}\p{Ll}{2})]=],
  ([=[(?:\p{Lu}{1,40}+|%s)%s{0,40}+(?:'\p{L}[\p{L}\p{M}]{0,40}+){0,3}+]=]):format(SMALL, SMALL),
  [=[[0-9]{1,40}+(?:(?:st|nd|rd|th)?(?:'s)?(?!\p{L}))?]=],
  [=[[\p{Sc}\p{Sm}#%&@°/]]=],
}, "|"))

local DIGIT = tokens.pattern [=[\p{Nd}]=]

local FRACTION, POWER = tokens.pattern "[¼-¾⅐-⅞]", tokens.pattern "⁻?[⁰¹²³⁴-⁹]++"

---An ordinary space is taken to group digits only where the next would otherwise begin with a zero.
local GROUPED = tokens.pattern(
  [=[(?<![0-9.,+]|[0-9] )[1-9][0-9]{0,2}+]=]
    .. [=[(?:(?:['\xA0\x{2009}\x{202F}][0-9]{3}){1,6}+|(?=(?: [0-9]{3})? 0)(?: [0-9]{3}){1,6}+)(?![0-9])]=]
)

local APOSTROPHES = {
  ["’"] = "'",
  ["‘"] = "'",
  ["ʼ"] = "'",
  ["´"] = "'",
  ["‐"] = "-",
  ["‑"] = "-",
  ["\194\173"] = "",
  ["™"] = "",
}

---@param text string
---@param pattern glnn.tokens.Pattern
---@param change fun(match: string): string
---@return string
function terms.replace(text, pattern, change)
  local places, pieces, first = pattern:matches(text), {}, 1
  for index = 1, #places, 2 do
    jobs.checkpoint()
    pieces[#pieces + 1] = text:sub(first, places[index] - 1)
    pieces[#pieces + 1] = change(text:sub(places[index], places[index + 1]))
    first = places[index + 1] + 1
  end
  return table.concat(pieces) .. text:sub(first)
end

---Composes accents, takes ligatures and fractions apart, joins groups of digits and straightens apostrophes.
---@param text string
---@return string
function terms.plain(text)
  text = tokens.repair(text):gsub("[\194-\239][\128-\191]+", APOSTROPHES)
  text = terms.replace(text, GROUPED, function(digits) return (digits:gsub("%D", "")) end)
  -- Or 1½ would become eleven halves, and 10² a hundred and two.
  text = terms.replace(text, FRACTION, function(fraction) return " " .. fraction end)
  text = terms.replace(text, POWER, function(power) return "^" .. power end)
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
