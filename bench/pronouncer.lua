-- Usage: lua bench/pronouncer.lua PACKED_VOICE WORD_LIST
-- A packed voice's pronouncer against the espeak-ng program: its size, what it costs to open and to use, and the
-- phonemes that it gets right in sentences.txt, and in words of the list that the voice was not packed with.
local choose_vocabulary = require "glnn.speech.pronouncer.learning.vocabulary"
local espeak = require "glnn.speech.espeak"
local files = require "glnn.base.files"
local ipa = require "glnn.speech.pronouncer.ipa"
local json = require "glnn.files.json"
local list = require "glnn.base.list"
local pronouncer = require "glnn.speech.pronouncer"
local store = require("glnn.core").store
local support = require "bench.support"

assert(arg[2], "usage: pronouncer.lua PACKED_VOICE WORD_LIST")

local SAMPLE_SIZE = 2000

local parts = store.decode(files.read(arg[1])).files
local language = json.decode(parts["pronouncer.json"]).language
print(("dictionary %d bytes, rules %d, settings %d"):format(#parts.dictionary, #parts.rules, #parts["pronouncer.json"]))

collectgarbage()
local started, kilobytes = os.clock(), collectgarbage "count"
local opened = pronouncer.open(parts)
local seconds = os.clock() - started
collectgarbage()
print(("opening takes %.1f ms, and %.0f kB more"):format(1000 * seconds, collectgarbage "count" - kilobytes))

local function compare(what, texts, answers)
  started = os.clock()
  local said = list.map(texts, function(text) return table.concat(pronouncer.pronounce(opened, text), " ") end)
  print(("%d %s take %.2f ms each"):format(#texts, what, 1000 * (os.clock() - started) / #texts))
  for _, way in ipairs { { "without stress", ipa.unstressed }, { "with stress", tostring } } do
    local wrong, count, whole = 0, 0, 0
    for index, answer in ipairs(answers) do
      local wanted = ipa.split((way[2](answer):gsub("[%s%p]", "")))
      local distance = support.edit_distance(wanted, ipa.split((way[2](said[index]):gsub("[%s%p]", ""))))
      wrong = wrong + distance
      count = count + #wanted
      whole = whole + (distance == 0 and 1 or 0)
    end
    print(("  %s: %.1f%% of phonemes are right, and %d whole"):format(way[1], 100 - 100 * wrong / count, whole))
  end
end

-- espeak-ng reads many numbers otherwise than people do.
local sentences = {}
for sentence in io.lines "bench/sentences.txt" do
  sentences[#sentences + 1] = not sentence:find "%d" and sentence or nil
end
local function by_espeak(sentence) return table.concat(espeak.phonemize(sentence, language), " ") end
compare("sentences without digits", sentences, list.map(sentences, by_espeak))

local vocabulary, was_given, words, sample = choose_vocabulary(language, {}), {}, {}, {}
for _, word in ipairs(list.join(vocabulary.words, vocabulary.invented)) do
  was_given[word] = true
end
for word in io.lines(arg[2]) do
  words[#words + 1] = word:find "^%a%l+$" and not was_given[word:lower()] and word:lower() or nil
end
for place = 1, #words, math.ceil(#words / SAMPLE_SIZE) do
  sample[#sample + 1] = words[place]
end
compare("unknown words", sample, espeak.phrases(sample, language, "leave this benchmark out"))
