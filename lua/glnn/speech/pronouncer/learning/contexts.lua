-- Learns what espeak-ng does across words, by asking for them between others: the weak forms of small words, pairs that
-- it joins, sounds that link a word to a vowel, and endings.
local errors = require "glnn.base.errors"
local ipa = require "glnn.speech.pronouncer.ipa"
local jobs = require "glnn.base.jobs"
local keys = require "glnn.speech.pronouncer.keys"
local list = require "glnn.base.list"

local contexts = {}

---@class glnn.Inquiry
---@field ask fun(phrases: string[]): string[]
---@field vocabulary glnn.WordChoice
---@field phonemes_of table<string, string> # each word, alone
---@field entries table<string, string> # of the dictionary

local PLACES = keys.PLACES

---So many words vote on what becomes of a last phoneme.
local VOTERS = 7

---Plain words to put around others: one that begins with a consonant, and one with a vowel.
---@param inquiry glnn.Inquiry
---@return string[]
local function neighbours(inquiry)
  local function find(with_vowel)
    for _, word in ipairs(inquiry.vocabulary.words) do
      local phonemes = inquiry.phonemes_of[word]
      local begins_right = with_vowel and ipa.begins_with_vowel(phonemes)
        or not with_vowel and phonemes:find "^[bdkmpt]"
      local is_plain = #word > 4 and not phonemes:find " " and not list.find(inquiry.vocabulary.small, word)
      if begins_right and is_plain then return word end
    end
    return inquiry.vocabulary.words[#inquiry.vocabulary.words] or errors.raise "there are no words"
  end
  return { find(false), find(true) }
end

---@param inquiry glnn.Inquiry
---@param phrases string[]
---@param before? string
---@param after? string
---@return (string|false)[] # false where espeak-ng joins it to a neighbour
local function ask_between(inquiry, phrases, before, after)
  local function framed(phrase) return (before and before .. " " or "") .. phrase .. (after and " " .. after or "") end
  local middle = "^" .. (before and "%S+ " or "") .. "(.+)" .. (after and " %S+" or "") .. "$"
  return list.map(inquiry.ask(list.map(phrases, framed)), function(answer) return answer:match(middle) or false end)
end

---@param inquiry glnn.Inquiry
---@param phrases string[]
---@param around string[]
---@return table<string, string[]> # the form of each in every place
local function ask_everywhere(inquiry, phrases, around)
  local by_place = { [PLACES.alone] = inquiry.ask(phrases), [PLACES.last] = ask_between(inquiry, phrases, around[1]) }
  for kind, after in ipairs(around) do
    by_place[PLACES.first[kind]] = ask_between(inquiry, phrases, nil, after)
    by_place[PLACES.inner[kind]] = ask_between(inquiry, phrases, around[1], after)
  end
  local forms_of = {}
  for index, phrase in ipairs(phrases) do
    forms_of[phrase] = list.map(by_place, function(forms) return forms[index] or by_place[PLACES.alone][index] end)
    inquiry.entries[phrase:lower()] = table.concat(forms_of[phrase], "\t")
  end
  return forms_of
end

---@param inquiry glnn.Inquiry
---@param around string[]
local function learn_small_words(inquiry, around)
  local vocabulary, phrases, expected = inquiry.vocabulary, {}, {}
  local forms_of =
    ask_everywhere(inquiry, list.join(vocabulary.small, vocabulary.leading, vocabulary.following), around)
  for _, first in ipairs(vocabulary.leading) do
    for _, second in ipairs(vocabulary.following) do
      local second_form = forms_of[second][PLACES.inner[1]]
      local first_form = forms_of[first][PLACES.inner[ipa.begins_with_vowel(second_form) and 2 or 1]]
      phrases[#phrases + 1] = first .. " " .. second
      expected[#phrases] = first_form .. " " .. second_form
    end
  end
  local unexpected = {}
  for index, answer in ipairs(ask_between(inquiry, phrases, around[1], around[1])) do
    if answer ~= expected[index] then unexpected[#unexpected + 1] = phrases[index] end
  end
  ask_everywhere(inquiry, unexpected, around)
end

---@param inquiry glnn.Inquiry
---@param ending string
---@param after? string
local function learn_ending(inquiry, ending, after)
  local voters, phrases, count_of = {}, {}, {}
  local words = list.join(inquiry.vocabulary.words, inquiry.vocabulary.invented)
  for _, word in ipairs(words) do
    jobs.checkpoint()
    local phonemes = inquiry.phonemes_of[word]
    local key = #word > 3 and not word:find "'" and not inquiry.entries[word] and keys.ending(ending, word, phonemes)
    if key and (count_of[key] or 0) < VOTERS then
      count_of[key] = (count_of[key] or 0) + 1
      voters[#voters + 1] = { key = key, phonemes = phonemes }
      phrases[#voters] = word .. ending
    end
  end
  local votes, most = {}, {}
  for index, answer in ipairs(ask_between(inquiry, phrases, nil, after)) do
    local key = voters[index].key
    local rest, last = ipa.split_last(voters[index].phonemes)
    local changed = answer and answer:sub(1, #rest) == rest and answer:sub(#rest + 1)
    local ballot = changed and key .. "\t" .. changed or ""
    votes[ballot] = (votes[ballot] or 0) + 1
    if changed and votes[ballot] > (most[key] or 0) then
      most[key] = votes[ballot]
      inquiry.entries[key] = changed ~= last and changed or nil
    end
  end
end

---Adds all that to the dictionary's entries.
---@param inquiry glnn.Inquiry
function contexts.learn(inquiry)
  local around = neighbours(inquiry)
  learn_small_words(inquiry, around)
  learn_ending(inquiry, "", around[2])
  for _, ending in ipairs(inquiry.vocabulary.endings) do
    learn_ending(inquiry, ending)
  end
end

return contexts
