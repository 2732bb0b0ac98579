-- The phonemes of one term: from the dictionary if it is there, or else by its parts, by its letters' names or by rule.
local dictionary = require "glnn.speech.pronouncer.dictionary"
local ipa = require "glnn.speech.pronouncer.ipa"
local keys = require "glnn.speech.pronouncer.keys"
local list = require "glnn.base.list"
local rules = require "glnn.speech.pronouncer.rules"
local tokens = require "glnn.tokens"

local words = {}

local CHARACTER = require("glnn.base.unicode").CHARACTER

---The Latin spelling of letters that are no other with an accent, for an alphabet that lacks them.
-- stylua: ignore
local PLAIN_LETTERS = {
  ["ß"] = "ss", ["æ"] = "ae", ["œ"] = "oe", ["ø"] = "o", ["þ"] = "th", ["ð"] = "th", ["ł"] = "l", ["đ"] = "d",
  ["ı"] = "i",
  ["α"] = "a", ["β"] = "v", ["γ"] = "g", ["δ"] = "d", ["ε"] = "e", ["ζ"] = "z", ["η"] = "i", ["θ"] = "th", ["ι"] = "i",
  ["κ"] = "k", ["λ"] = "l", ["μ"] = "m", ["ν"] = "n", ["ξ"] = "x", ["ο"] = "o", ["π"] = "p", ["ρ"] = "r", ["σ"] = "s",
  ["ς"] = "s", ["τ"] = "t", ["υ"] = "i", ["φ"] = "f", ["χ"] = "k", ["ψ"] = "ps", ["ω"] = "o",
  ["а"] = "a", ["б"] = "b", ["в"] = "v", ["г"] = "g", ["д"] = "d", ["е"] = "e", ["є"] = "ye", ["ж"] = "zh", ["з"] = "z",
  ["и"] = "i", ["і"] = "i", ["й"] = "y", ["к"] = "k", ["л"] = "l", ["м"] = "m", ["н"] = "n", ["о"] = "o", ["п"] = "p",
  ["р"] = "r", ["с"] = "s", ["т"] = "t", ["у"] = "oo", ["ф"] = "f", ["х"] = "kh", ["ц"] = "ts", ["ч"] = "ch",
  ["ш"] = "sh", ["щ"] = "sh", ["ы"] = "i", ["э"] = "e", ["ю"] = "yu", ["я"] = "ya",
}

---An unknown word in capitals is spelled out up to this length.
local LONGEST_INITIALS = 3

---@class glnn.Lexicon
---@field dictionary string
---@field rules glnn.Rules
---@field spells_consonants? boolean # an unknown word with no vowel is spelled out, as it must not be in Czech

---A letter outside the alphabet loses its accents, or is spelled in Latin letters, or is left out.
---@param self glnn.Lexicon
---@param word string
---@return string[]
local function letters_of(self, word)
  local letters, ranges = {}, self.rules.ranges
  for character in word:gmatch(CHARACTER) do
    local plain = ranges[character] and character
      or PLAIN_LETTERS[character]
      or tokens.normalize(character, "NFD"):gsub(CHARACTER, PLAIN_LETTERS)
    for letter in plain:gmatch(CHARACTER) do
      letters[#letters + 1] = ranges[letter] and letter or nil
    end
  end
  return letters
end

---@param self glnn.Lexicon
---@param word string # in small letters
---@return boolean # whether any of it would be said
function words.is_readable(self, word)
  return word:find "^%d" ~= nil or letters_of(self, word)[1] ~= nil or dictionary.find(self.dictionary, word) ~= nil
end

---@param self glnn.Lexicon
---@param letters string[]
---@return string
local function spelled(self, letters)
  local names = list.map(
    letters,
    function(letter) return dictionary.find(self.dictionary, keys.letter(letter)) or "" end
  )
  return ipa.compound(names, #names)
end

---@param self glnn.Lexicon
---@param word string
---@param phonemes string # of that word
---@param ending string # as for keys.ending
---@return string? # nil if the language has no such ending, or it changes nothing
function words.with_ending(self, word, phonemes, ending)
  local changed = dictionary.find(self.dictionary, keys.ending(ending, word, phonemes))
  return changed and ipa.split_last(phonemes) .. changed
end

---@param self glnn.Lexicon
---@param digits string
---@return string
local function number(self, digits)
  local parts = {}
  for first = (#digits - 1) % 3 - 1, #digits, 3 do
    local group = digits:sub(math.max(first, 1), first + 2):match "[1-9].*"
    local part = group and dictionary.find(self.dictionary, group .. ("0"):rep(#digits - first - 2))
    if digits:find "^0" or group and not part then
      return (
        digits:gsub(".", function(digit) return " " .. (dictionary.find(self.dictionary, digit) or "") end):sub(2)
      )
    end
    parts[#parts + 1] = part
  end
  return table.concat(parts, " ")
end

---@param self glnn.Lexicon
---@param term glnn.Term
---@return string # a value of the dictionary's kind
function words.pronounce(self, term)
  local text, key = term.text, term.key
  local is_capitals = text ~= key and text == tokens.upper(key)
  local known = is_capitals and dictionary.find(self.dictionary, text) or dictionary.find(self.dictionary, key)
  if known then return known end

  local stem, ending = text:match "^(.+)('%a+)$"
  if not stem then
    stem, ending = text:match "^(%u%u+)(s)$"
  end
  if stem then
    local phonemes = words.pronounce(self, { text = stem, key = tokens.lower(stem), is_joined = false }):match "[^\t]*"
    local whole = words.with_ending(self, stem, phonemes, ending == "s" and "'s" or ending:lower())
    if whole then return whole end
  end

  if key:find "^%d" then return number(self, key:match "%d+") end
  local letters = letters_of(self, key)
  local plain = dictionary.find(self.dictionary, table.concat(letters))
  if plain then return plain end
  local is_drawn_out = key:find "(.)%1%1" -- as in "hmmmm"
  local has_no_vowel = self.spells_consonants and key:find "^[b-df-hj-np-tv-xz]+$" and not is_drawn_out
  local is_initials = is_capitals and #letters <= LONGEST_INITIALS or has_no_vowel
  return (is_initials or not letters[2]) and spelled(self, letters) or rules.apply(self.rules, letters)
end

return words
