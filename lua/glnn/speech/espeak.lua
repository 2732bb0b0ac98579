-- Phonemes from the espeak-ng program. The text reaches it in a file, and never in a command line.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"

local TITLES = { "Dr", "Mr", "Mrs", "Ms", "Prof", "St" }

---espeak-ng leaves punctuation out, and a voice needs it, so each clause is given to it alone.
---@param text string
---@return { words: string, mark: string }[]
local function clauses_of(text)
  local clauses, first = {}, 1
  for place, mark, after in text:gmatch "()([.,;:!?])[.!?'\")]* +()" do
    local word = text:sub(math.max(place - 5, 1), place - 1):match "%w*$"
    local is_abbreviation = mark == "." and (word:find "^%u$" or list.find(TITLES, word) or text:find("^%l", after))
    if not is_abbreviation then
      clauses[#clauses + 1] = { words = text:sub(first, place - 1), mark = mark }
      first = after
    end
  end
  clauses[#clauses + 1] = { words = text:sub(first), mark = "" }
  return list.filter(clauses, function(clause) return clause.words:find "[%w\128-\255]" end)
end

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
  -- espeak-ng would take a control character for a command, and what is between [[ and ]] for phonemes.
  local plain =
    check.type("phonemize: the text", text, "string"):gsub("^\239\187\191", ""):gsub("[%z\1-\32\127%[%]]+", " ")
  local sentences, sentence = {}, {}
  for _, clause in ipairs(clauses_of(plain .. " ")) do
    jobs.checkpoint()
    sentence[#sentence + 1] = run_espeak(clause.words, language) .. clause.mark
    if not clause.mark:find "[,;:]" then
      sentences[#sentences + 1] = table.concat(sentence, " ")
      sentence = {}
    end
  end
  sentences[#sentences + 1] = sentence[1] and table.concat(sentence, " ")
  return sentences
end

return phonemize
