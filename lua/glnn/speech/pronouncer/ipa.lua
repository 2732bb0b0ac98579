-- What a pronouncer must know of the International Phonetic Alphabet.
local list = require "glnn.base.list"
local tokens = require "glnn.tokens"

local ipa = { PRIMARY = "ˈ", SECONDARY = "ˌ" }

local VOWEL, MARKS =
  "[aeiouyæøœɐɑɒɔɘəɚɛɜɝɞɤɨɪɯɵɶʉʊʌʏᵻãõäëïöüáéíóú]", [=[[ːˑʰʲʷ\p{M}]*+]=]

local PHONEME = tokens.pattern(("[ˈˌ]?(?:(?:%s%s){1,2}|(?:tʃ|dʒ|.)%s)"):format(VOWEL, MARKS, MARKS))
local ANY_VOWEL, FIRST_VOWEL = tokens.pattern(VOWEL), tokens.pattern("^[ˈˌ]?" .. VOWEL)

---@param pattern glnn.tokens.Pattern
---@param text string
---@return string[]
function ipa.matches(pattern, text)
  local places, found = pattern:matches(text), {}
  for index = 1, #places, 2 do
    found[#found + 1] = text:sub(places[index], places[index + 1])
  end
  return found
end

---A diphthong or an affricate is one phoneme, and has its marks of stress and length.
---@param phonemes string
---@return string[]
function ipa.split(phonemes) return ipa.matches(PHONEME, phonemes) end

---@param phonemes string
---@return string rest
---@return string last
function ipa.split_last(phonemes)
  local last = table.remove(ipa.split(phonemes)) or ""
  last = ipa.unstressed(last)
  return phonemes:sub(1, #phonemes - #last), last
end

---@param phonemes string
---@return boolean
function ipa.has_vowel(phonemes) return ANY_VOWEL:matches(phonemes)[1] ~= nil end

---@param phonemes string
---@return boolean
function ipa.begins_with_vowel(phonemes) return FIRST_VOWEL:matches(phonemes)[1] ~= nil end

---@param phonemes string
---@return boolean
function ipa.is_stressed(phonemes) return phonemes:find(ipa.PRIMARY, 1, true) ~= nil end

---@param phonemes string
---@return string
function ipa.unstressed(phonemes) return (phonemes:gsub(ipa.PRIMARY, ""):gsub(ipa.SECONDARY, "")) end

---Gives a word that has no primary stress one: in place of a secondary one, or else on its first vowel.
---@param phonemes string
---@return string
function ipa.stressed(phonemes)
  if ipa.is_stressed(phonemes) then return phonemes end
  local promoted, count = phonemes:gsub(ipa.SECONDARY, ipa.PRIMARY, 1)
  local first = count == 0 and ANY_VOWEL:matches(phonemes)[1]
  return first and phonemes:sub(1, first - 1) .. ipa.PRIMARY .. phonemes:sub(first) or promoted
end

---Makes one word of several, in which only one keeps its primary stress.
---@param parts string[]
---@param stressed integer # which
---@return string
function ipa.compound(parts, stressed)
  local weakened = list.map(parts, function(part) return (part:gsub(ipa.PRIMARY, ipa.SECONDARY)) end)
  if parts[stressed] then weakened[stressed] = ipa.stressed(parts[stressed]) end
  return table.concat(weakened)
end

return ipa
