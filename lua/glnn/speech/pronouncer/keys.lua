-- What a pronouncer's dictionary holds. A word, a number or a symbol is its own key, and so are two words with a space
-- between them. The value is its phonemes, or those for each of `PLACES` with tabs between them.
local ipa = require "glnn.speech.pronouncer.ipa"

local keys = {}

---Where in a clause something stands, and whether a consonant or a vowel follows it.
keys.PLACES = { alone = 1, last = 2, first = { 3, 4 }, inner = { 5, 6 } }

---Stands for the decimal mark, in a language whose numbers are not first written as words.
keys.POINT = "⋅"

---@param letter string
---@return string # the key of its name
function keys.letter(letter) return "." .. letter end

---@param ending string # such as "'s"; or "", for a vowel at the start of the next word
---@param word string
---@param phonemes string # of that word
---@return string # the key of what its last phoneme becomes with the ending
function keys.ending(ending, word, phonemes)
  local last_letter = ending == "" and word:match "[^\128-\191][\128-\191]*$" or ""
  return ("%s+%s+%s"):format(select(2, ipa.split_last(phonemes)), last_letter, ending)
end

return keys
