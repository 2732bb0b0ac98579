-- Chooses what espeak-ng is asked about: a language's own words, those of the author's texts, and invented ones, which
-- show how it reads spellings that no list has.
local english = require "glnn.speech.pronouncer.english"
local errors = require "glnn.base.errors"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local numbers = require "glnn.speech.pronouncer.english.numbers"
local random = require "glnn.speech.pronouncer.learning.random"
local terms = require "glnn.speech.pronouncer.terms"

local CHARACTER = require("glnn.base.unicode").CHARACTER

---@class glnn.WordChoice
---@field words string[] # that will be said as espeak-ng says them
---@field invented string[] # that only teach the rules
---@field letters string[]
---@field kept string[] # those of the words that go into the dictionary even if the rules get them right
---@field small string[] # words that are asked for in each place of a clause
---@field leading string[] # and these, before each of the following
---@field following string[]
---@field endings string[]
---@field others string[] # numbers, symbols and words in capitals

local FEWEST_WORDS, MOST_WORDS, LONGEST_WORD, MOST_LETTERS = 20, 400000, 30, 200

---Up to so many words are all kept, since it takes long to find out which of them the rules get right.
local MOST_KEPT_WORDS = 50000

---A letter in a smaller share of the words belongs to another language.
local RAREST_LETTER = 1 / 2000

---In a language that glnn does not know, the small words are the commonest, and among equals the shortest.
local SMALL_WORDS, PAIRED_WORDS = 300, 40

local INVENTED_FOR_A_WORD, MOST_INVENTED = 2, 14000

-- stylua: ignore
local SYMBOLS = { "#", "%", "&", "@", "°", "/", "+", "=", "×", "÷", "±", "$", "€", "£", "¥" }

local LATIN_LETTERS = "abcdefghijklmnopqrstuvwxyz"
local ACCENTED = { a = "àáâäå", c = "ç", e = "ééèêë", i = "íîï", n = "ñ", o = "óôö", u = "úûü" }

---@param text string
---@param pattern string
---@return string[]
local function all(text, pattern)
  local found = {}
  for match in text:gmatch(pattern) do
    found[#found + 1] = match
  end
  return found
end

---@param items string[]
---@return string[]
local function distinct(items)
  local seen = {}
  return list.filter(items, function(item)
    local is_new = not seen[item]
    seen[item] = true
    return is_new
  end)
end

---@param texts string[]
---@return string[] # the commonest first
local function words_in(texts)
  local counts = {}
  for _, text in ipairs(texts) do
    -- The first marks the start of a word in a tokenizer's vocabulary.
    for line in text:gsub("Ġ", " "):gmatch "%S+" do
      jobs.checkpoint()
      for _, term in ipairs(terms.split(terms.plain(line))) do
        local length = #all(term.key, CHARACTER)
        local is_word = not term.key:find "^[%d%p]" and not list.find(SYMBOLS, term.key) and length <= LONGEST_WORD
        if is_word then counts[term.key] = (counts[term.key] or 0) + 1 end
      end
    end
  end
  local words = list.keys(counts)
  if #words > MOST_WORDS then errors.raise("there are %d different words, and the most is %d", #words, MOST_WORDS) end
  return list.pick(words, list.ranking(words, function(word) return counts[word] - #word / 1000 end))
end

---@param words string[]
---@return string[]
local function letters_in(words)
  local counts = {}
  for _, word in ipairs(words) do
    jobs.checkpoint()
    for letter in word:gmatch(CHARACTER) do
      counts[letter] = (counts[letter] or 0) + 1
    end
  end
  local letters = list.filter(list.keys(counts), function(letter) return counts[letter] >= RAREST_LETTER * #words end)
  if #letters > MOST_LETTERS then
    errors.unsupported("script: the words have %d letters, and an alphabet is needed", #letters)
  end
  return letters
end

---Each next letter is one that follows the last two or three in a real word.
---@param words string[]
---@param count integer # at most
---@return string[]
local function babble(words, count)
  local followers, draw, invented = {}, random(1), {}
  for index = 1, #words, math.ceil(#words / MOST_INVENTED) do
    jobs.checkpoint()
    local letters = list.join({ "^", "^", "^" }, all(words[index], CHARACTER), { "" })
    for position = 4, #letters do
      for length = 2, 3 do
        local context = table.concat(letters, "", position - length, position - 1)
        followers[context] = followers[context] or {}
        table.insert(followers[context], letters[position])
      end
    end
  end
  for index = 1, 3 * count do
    jobs.checkpoint()
    local letters = { "^", "^", "^" }
    repeat
      local choices = followers[table.concat(letters, "", #letters - 1 - index % 2)]
      letters[#letters + 1] = choices[draw(#choices)]
    until letters[#letters] == ""
    invented[#invented + 1] = #letters >= 8 and #letters <= 16 and table.concat(letters, "", 4) or nil
  end
  return list.slice(distinct(invented), 1, count)
end

---Each begins as one word and ends as another, from a letter that they share.
---@param words string[]
---@param count integer # at most
---@return string[]
local function splice(words, count)
  local draw, invented = random(3), {}
  for _ = 1, 3 * count do
    jobs.checkpoint()
    local letters, other = all(words[draw(#words)], CHARACTER), words[draw(#words)]
    local last = draw(#letters)
    local _, shared = other:find(letters[last], 2, true)
    local word = shared and last > 1 and table.concat(letters, "", 1, last) .. other:sub(shared + 1)
    invented[#invented + 1] = word and #all(word, CHARACTER) <= LONGEST_WORD / 2 and word or nil
  end
  return list.slice(distinct(invented), 1, count)
end

---@param words string[]
---@return string[]
local function invent(words)
  local count = math.min(INVENTED_FOR_A_WORD * #words, MOST_INVENTED)
  return list.join(babble(words, 2 * count), splice(words, count))
end

---@param stem string
---@param ending string
---@return string # as English spelling usually joins them
local function inflect(stem, ending)
  if ending == "s" and stem:find "[sxz]$" or ending == "s" and stem:find "[cs]h$" then return stem .. "es" end
  if stem:find "[^aeiou]y$" and not ending:find "^[iy]" then
    return stem:sub(1, -2) .. (ending == "s" and "ie" or "i") .. ending
  end
  if ending == "ly" and stem:find "[^aeiou]le$" then return stem:sub(1, -2) .. "y" end
  if not ending:find "^[aeiouy]" then return stem .. ending end
  if stem:find "^[^aeiou]*[aeiou][bdglmnprt]$" then return stem .. stem:sub(-1) .. ending end
  return stem:gsub(ending:find "^e" and "e$" or "%f[e]e$", "") .. ending
end

---@param word string
---@return string # espeak-ng takes a small i for the letter
local function as_written(word) return (word:gsub("^i%f[%z']", "I")) end

---@param given string[] # the author's words
---@return glnn.WordChoice
local function english_vocabulary(given)
  local lists = require "glnn.speech.pronouncer.english.words"
  local stems, small, draw = all(lists.STEMS, "%S+"), all(lists.SMALL, "%S+"), random(2)
  local prefixes, suffixes = all(lists.PREFIXES, "%S+"), all(lists.SUFFIXES, "%S+")
  local following = all(lists.FOLLOWING, "%S+")
  stems = distinct(list.join(stems, list.filter(following, function(word) return not list.find(small, word) end)))
  local common = list.join(small, stems, all(lists.NAMES, "%S+"))
  local inflected, invented = {}, invent(common)
  for index, stem in ipairs(stems) do
    jobs.checkpoint()
    for _, ending in ipairs { "s", "ed", "ing", "er", "ly" } do
      inflected[#inflected + 1] = inflect(stem, ending)
    end
    for _ = 1, 2 do
      local other = stems[draw(#stems)]
      invented[#invented + 1] = inflect(stem, suffixes[draw(#suffixes)])
      invented[#invented + 1] = #stem + #other <= 10 and stem .. other or prefixes[draw(#prefixes)] .. stem
    end
    local place = draw(#stem)
    local accented = index % 3 == 0 and all(ACCENTED[stem:sub(place, place)] or "", CHARACTER) or {}
    if accented[1] then
      invented[#invented + 1] = stem:sub(1, place - 1) .. accented[draw(#accented)] .. stem:sub(place + 1)
    end
  end
  local others = all(lists.CAPITALS, "%S+")
  for number = 0, 99 do
    others[#others + 1] = numbers.ordinal(tostring(number))
  end
  return {
    words = list.join(common, inflected, given),
    invented = invented,
    letters = all("'" .. LATIN_LETTERS .. table.concat(list.pick(ACCENTED, list.keys(ACCENTED))), CHARACTER),
    kept = common,
    small = list.map(small, as_written),
    leading = list.map(all(lists.LEADING, "%S+"), as_written),
    following = list.map(following, as_written),
    endings = { "'s", "'ll", "'d", "'ve", "'re" },
    others = others,
  }
end

---@param given string[]
---@return glnn.WordChoice
local function other_vocabulary(given)
  local small = list.slice(given, 1, math.min(#given, SMALL_WORDS))
  local paired = list.slice(small, 1, math.min(#small, PAIRED_WORDS))
  local letters, invented, others = letters_in(given), invent(given), {}
  -- Names and borrowed words have letters that the language's own words may lack.
  for _, letter in ipairs(list.find(letters, "a") and all(LATIN_LETTERS, ".") or {}) do
    table.insert(letters, letter)
    list.append(invented, list.map(paired, function(word) return letter .. "a" .. word end))
  end
  for number = 1, 999 do
    list.append(others, { number .. "000", number .. "000000" })
  end
  return {
    words = given,
    invented = invented,
    letters = letters,
    kept = list.filter(given, function(word) return #all(word, CHARACTER) <= 3 end),
    small = small,
    leading = paired,
    following = paired,
    endings = {},
    others = others,
  }
end

---@param language string
---@param texts string[]
---@return glnn.WordChoice
local function choose(language, texts)
  local given, is_english = words_in(texts), english.is_meant(language)
  if not is_english and #given < FEWEST_WORDS then
    local remedy = "give a word list or a long text in it with --words FILE, or pack it with --no-pronouncer"
    errors.raise("glnn has words only for English, and this voice speaks '%s'; %s", language, remedy)
  end
  local chosen = (is_english and english_vocabulary or other_vocabulary)(given)
  chosen.letters = distinct(chosen.letters)
  local is_letter = {}
  for _, letter in ipairs(chosen.letters) do
    is_letter[letter] = ""
  end
  local function is_in_alphabet(word) return word:gsub(CHARACTER, is_letter) == "" end
  chosen.words = list.filter(distinct(chosen.words), is_in_alphabet)
  if #chosen.words <= MOST_KEPT_WORDS then chosen.kept = chosen.words end
  local everything = distinct(list.join(chosen.words, list.filter(chosen.invented, is_in_alphabet)))
  chosen.invented = list.slice(everything, #chosen.words + 1)
  chosen.others = list.join(chosen.others, SYMBOLS, list.map(list.range(0, 999), tostring))
  return chosen
end

return choose
