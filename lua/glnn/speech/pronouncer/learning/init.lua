-- Makes a pronouncer's files by asking the espeak-ng program for the phonemes of many words. Rules are fitted to its
-- answers, for the words that the dictionary lacks.
local align = require "glnn.speech.pronouncer.learning.alignment"
local choose_vocabulary = require "glnn.speech.pronouncer.learning.vocabulary"
local contexts = require "glnn.speech.pronouncer.learning.contexts"
local dictionary = require "glnn.speech.pronouncer.dictionary"
local english = require "glnn.speech.pronouncer.english"
local errors = require "glnn.base.errors"
local espeak = require "glnn.speech.espeak"
local jobs = require "glnn.base.jobs"
local json = require "glnn.files.json"
local keys = require "glnn.speech.pronouncer.keys"
local list = require "glnn.base.list"
local make_automaton = require "glnn.speech.pronouncer.learning.ngrams"
local rules = require "glnn.speech.pronouncer.rules"
local words = require "glnn.speech.pronouncer.words"

local learning = {}

local CHARACTER = require("glnn.base.unicode").CHARACTER

local REMEDY = "pack the voice with --no-pronouncer"

---The rules are fitted to at most about this many words.
local MOST_EXAMPLES = 120000

---@param inquiry glnn.Inquiry
---@return glnn.Example[]
local function examples_of(inquiry)
  local all, examples = list.join(inquiry.vocabulary.words, inquiry.vocabulary.invented), {}
  for place = 1, #all, math.max(#all / MOST_EXAMPLES, 1) do
    jobs.checkpoint()
    local word, letters = all[math.floor(place)], {}
    for letter in word:gmatch(CHARACTER) do
      letters[#letters + 1] = letter
    end
    local phonemes = inquiry.phonemes_of[word]
    if letters[2] and phonemes:find "^%S+$" then
      examples[#examples + 1] = { letters = letters, phonemes = phonemes, sounds = {} }
    end
  end
  local aligned = align(examples)
  if #aligned < #all / 4 and #aligned < MOST_EXAMPLES / 4 then
    errors.raise "espeak-ng does not read most of these words letter by letter; are they in the voice's language?"
  end
  return aligned
end

---@param examples glnn.Example[]
---@return string automaton
---@return string[] letters # of each graphone
---@return string[] sounds # likewise
local function fit_rules(examples)
  local number_of, letters, sounds = {}, { [rules.BOUNDARY] = "" }, { [rules.BOUNDARY] = "" }
  for _, example in ipairs(examples) do
    for position, letter in ipairs(example.letters) do
      number_of[letter] = number_of[letter] or {}
      number_of[letter][example.sounds[position]] = 0
    end
  end
  for _, letter in ipairs(list.keys(number_of)) do
    for _, sound in ipairs(list.keys(number_of[letter])) do
      letters[#letters + 1] = letter
      sounds[#letters] = sound
      number_of[letter][sound] = #letters
    end
  end
  local backwards = list.map(examples, function(example)
    local graphones = {}
    for position = #example.letters, 1, -1 do
      graphones[#graphones + 1] = number_of[example.letters[position]][example.sounds[position]]
    end
    return graphones
  end)
  return make_automaton(backwards, #letters), letters, sounds
end

---@param inquiry glnn.Inquiry
---@param asked string[]
---@param key_of? fun(phrase: string): string
local function add_entries(inquiry, asked, key_of)
  for index, answer in ipairs(inquiry.ask(asked)) do
    inquiry.entries[key_of and key_of(asked[index]) or asked[index]] = answer
  end
end

---@param inquiry glnn.Inquiry
---@return string mark
local function learn_decimals(inquiry)
  local answers = inquiry.ask { "7.000", "7000", "7,5", "7.5" }
  local has_comma = answers[1] == answers[2]
  inquiry.entries[keys.POINT] = answers[has_comma and 3 or 4]:match " (.*) "
  return has_comma and "," or "."
end

---Of the words that need not be kept, the dictionary takes those that would otherwise be said wrongly.
---@param inquiry glnn.Inquiry
---@param lexicon glnn.Lexicon
local function add_words(inquiry, lexicon)
  local entries, phonemes_of, vocabulary = inquiry.entries, inquiry.phonemes_of, inquiry.vocabulary
  for _, word in ipairs(vocabulary.kept) do
    entries[word] = entries[word] or phonemes_of[word]
  end
  local done = 0
  -- A word with an ending after an apostrophe is said by its stem's entry, so it comes later.
  for _, has_apostrophe in ipairs { false, true } do
    local checked = list.filter(
      vocabulary.words,
      function(word) return not entries[word] and (word:find "'" ~= nil) == has_apostrophe end
    )
    if checked[1] then lexicon.dictionary = dictionary.encode(entries) end
    for _, word in ipairs(checked) do
      done = done + 1
      jobs.checkpoint()
      jobs.report(done / #vocabulary.words)
      local said = words.pronounce(lexicon, { text = word, key = word, is_joined = false })
      if said ~= phonemes_of[word] then entries[word] = phonemes_of[word] end
    end
  end
end

---@param language string # as espeak-ng names it
---@param vocabulary glnn.WordChoice
---@param names? table<string, string> # checked
---@return table<string, string> # files, by name
function learning.from_vocabulary(language, vocabulary, names)
  local inquiry = { vocabulary = vocabulary, phonemes_of = {}, entries = {} }
  function inquiry.ask(phrases) return jobs.part(0, 0, espeak.phrases, phrases, language, REMEDY) end
  local asked = list.join(vocabulary.words, vocabulary.invented)
  for index, answer in ipairs(jobs.part(0, 0.5, espeak.phrases, asked, language, REMEDY)) do
    inquiry.phonemes_of[asked[index]] = answer
  end
  local examples = examples_of(inquiry)
  jobs.part(0.6, 0.7, contexts.learn, inquiry)
  add_entries(inquiry, vocabulary.others)
  add_entries(inquiry, list.filter(vocabulary.letters, function(letter) return letter ~= "'" end), keys.letter)
  local decimal_mark = learn_decimals(inquiry)

  local automaton, letters, sounds = jobs.part(0.7, 0.9, fit_rules, examples)
  local lexicon =
    { dictionary = "", rules = rules.new(automaton, letters, sounds), spells_consonants = english.is_meant(language) }
  jobs.part(0.9, 1, add_words, inquiry, lexicon)
  local settings = {
    language = language,
    decimal_mark = decimal_mark,
    letters = letters,
    sounds = sounds,
    names = names and json.object(names),
  }
  return {
    ["pronouncer.json"] = json.encode(settings),
    dictionary = dictionary.encode(inquiry.entries),
    rules = automaton,
  }
end

---@param language string
---@param texts string[] # the author's word lists or texts
---@param names? table<string, string> # checked
---@return table<string, string> # files, by name
function learning.learn(language, texts, names)
  return learning.from_vocabulary(language, choose_vocabulary(language, texts), names)
end

return learning
