-- Phonemes from the espeak-ng program. The text reaches it in a file, and never in a command line.
local check = require "glnn.base.check"
local clauses_of = require "glnn.speech.clauses"
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local jobs = require "glnn.base.jobs"

---For Mandarin, espeak-ng spells many characters in pinyin first, which its usual voice then reads as English.
local MANDARIN = "cmn-latn-pinyin"
local VOICES = { cmn = MANDARIN, zh = MANDARIN, ["zh-cmn"] = MANDARIN }

---The first bytes of the common Chinese characters, which espeak-ng cannot read in Japanese.
local KANJI = "[\228-\233]"

---@param words string
---@param language string
---@return string
local function run_espeak(words, language)
  local path = os.tmpname()
  files.write(path, words)
  -- The last line tells of success, which LuaJIT's close does not.
  local pipe = io.popen(('espeak-ng -q -b 1 --ipa -v %s -f "%s" 2>&1 && echo done'):format(language, path))
  local output = pipe and pipe:read "*a" or ""
  if pipe then pipe:close() end
  os.remove(path)
  local phonemes = output:match "^(.*)done%s*$"
  if not phonemes then
    local remedy = "install it, or give the voice a function as its option phonemize"
    errors.raise("the espeak-ng program failed for '%s' (%s): %s", language, remedy, output:match "[^\r\n]*")
  end
  -- A word from another language comes between two notes such as (en).
  return (phonemes:gsub("%b()", ""):gsub("[ \r\n]+", " "):gsub("^ ", ""):gsub(" $", ""))
end

---Gives each sentence of a text in the International Phonetic Alphabet, with its punctuation. It runs espeak-ng.
---@param text string
---@param language? string # the name of a voice of espeak-ng's; "en-us" by default
---@return string[]
local function phonemize(text, language)
  language = check.type("phonemize: the language", language or "en-us", "string")
  if not language:find "^%w[%w_/+-]*$" or #language > 40 then
    errors.raise("phonemize: %s is not the name of a language", check.describe(language))
  end
  check.type("phonemize: the text", text, "string")
  if language == "ja" and text:find(KANJI) then errors.unsupported "kanji: espeak-ng reads Japanese only in kana" end
  -- espeak-ng would take what is between [[ and ]] for phonemes. It leaves out punctuation, which a voice needs, so
  -- each clause is given to it alone.
  local sentences, sentence = {}, {}
  for _, clause in ipairs(clauses_of((text:gsub("[%[%]]", " ")))) do
    jobs.checkpoint()
    sentence[#sentence + 1] = run_espeak(clause.words, VOICES[language:lower()] or language) .. clause.mark
    if clause.ends_sentence then
      sentences[#sentences + 1] = table.concat(sentence, " ")
      sentence = {}
    end
  end
  return sentences
end

return phonemize
