-- Kokoro was trained on its own spelling of the phonetic alphabet, with one letter for each diphthong and affricate.
local list = require "glnn.base.list"

local NASAL, SYLLABIC = "\204\131", "\204\169"

-- Each rule is a Lua pattern of what espeak-ng writes, and its replacement. They apply in order.
-- stylua: ignore start
local PAIRS = { { "aɪ", "I" }, { "aʊ", "W" }, { "eɪ", "A" }, { "ɔɪ", "Y" }, { "dʒ", "ʤ" }, { "tʃ", "ʧ" } }

local ENGLISH = list.join(PAIRS, {
  { "ʔˌn" .. SYLLABIC, "tn" }, { "ʔn" .. SYLLABIC, "tn" }, { "([lmn])" .. SYLLABIC, "ᵊ%1" },
  { "əl%f[%z%s%p]", "ᵊl" }, { "ʲə", "jə" }, { "ʲo", "jo" }, { "ʲ", "" }, { NASAL, "" },
  { "ɚ", "əɹ" }, { "ɐ", "ə" }, { "r", "ɹ" }, { "x", "k" }, { "ç", "k" }, { "ɬ", "l" }, { "ɾ", "T" }, { "ʔ", "t" },
})

local RULES = {
  ["en-us"] = list.join(ENGLISH, {
    { "oʊ", "O" }, { "ɜːɹ", "ɜɹ" }, { "ɜː", "ɜɹ" }, { "ɪə", "iə" }, { "ː", "" }, { "e", "A" }, { "o", "ɔ" },
  }),
  ["en-gb"] = list.join(ENGLISH, { { "əʊ", "Q" }, { "eə", "ɛː" }, { "iə", "ɪə" }, { "e", "A" }, { "o", "ɔ" } }),
}

local OTHERS = list.join(PAIRS, { { "oʊ", "O" }, { "əʊ", "Q" }, { "dz", "ʣ" }, { "ts", "ʦ" } })
-- stylua: ignore end

---@param phonemes string # as espeak-ng gives them
---@param language string
---@return string
local function respell(phonemes, language)
  for _, rule in ipairs(RULES[language] or OTHERS) do
    phonemes = phonemes:gsub(rule[1], rule[2])
  end
  return phonemes
end

return respell
