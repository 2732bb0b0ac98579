-- Pronounces text as espeak-ng would, from what was learned of it when a voice was packed. docs/shipping.md describes
-- its files, and learning/init.lua makes them.
local check = require "glnn.base.check"
local clauses = require "glnn.speech.clauses"
local configs = require "glnn.nn.config"
local dictionary = require "glnn.speech.pronouncer.dictionary"
local english = require "glnn.speech.pronouncer.english"
local errors = require "glnn.base.errors"
local ipa = require "glnn.speech.pronouncer.ipa"
local jobs = require "glnn.base.jobs"
local json = require "glnn.files.json"
local keys = require "glnn.speech.pronouncer.keys"
local list = require "glnn.base.list"
local names = require "glnn.speech.pronouncer.names"
local rules = require "glnn.speech.pronouncer.rules"
local terms = require "glnn.speech.pronouncer.terms"
local tokens = require "glnn.tokens"
local words = require "glnn.speech.pronouncer.words"

local pronouncer = {}

---@class glnn.Pronouncer: glnn.Lexicon
---@field read fun(text: string): string # writes numbers and abbreviations as they are said
---@field names table<string, { spelling: string, is_proper: boolean, is_one_word: boolean }> # by their terms' keys
---@field longest_name integer # in terms

---One or more terms that are said as one.
---@class glnn.Saying
---@field forms string # a value of the dictionary's kind
---@field term glnn.Term # its first
---@field last glnn.Term
---@field is_fixed boolean # it is a name or a letter, which pairs with no word

local PLACES = keys.PLACES

---@param settings glnn.Config
---@return fun(text: string): string
local function decimals_reader(settings)
  local decimal_mark = settings:require("decimal_mark", "string") == "," and "," or "%."
  local group_mark = decimal_mark == "," and "%." or ","
  local point = (" %s "):format(keys.POINT)
  return function(text)
    text = text:gsub("%f[" .. group_mark .. "]" .. group_mark .. "(%d%d%d)%f[%D]", "%1")
    return (text:gsub("(%d)" .. decimal_mark .. "%f[%d]", "%1" .. point))
  end
end

---@param self glnn.Pronouncer
---@param text string
---@return glnn.Term[]
local function terms_of(self, text) return terms.split(self.read(terms.plain(text))) end

---@param forms string
---@param place integer
---@return string
local function form_at(forms, place)
  if not forms:find("\t", 1, true) then return forms end
  return forms:match("^" .. ("[^\t]*\t"):rep(place - 1) .. "([^\t]*)") or ""
end

local say_terms

---A respelling's stress is on its part in capitals, or else on the first that has one.
---@param self glnn.Pronouncer
---@param spelling string
---@param is_one_word boolean
---@return string
local function say_name(self, spelling, is_one_word)
  local phonemes = names.phonemes(spelling)
  if phonemes then return phonemes end
  local parts, stressed = terms_of(self, spelling), nil
  for index, part in ipairs(spelling ~= tokens.upper(spelling) and parts or {}) do
    if part.text:find "^%u%u+$" then
      part.text = part.key
      stressed = stressed or index
    end
  end
  local said = say_terms(self, parts, true)
  if not is_one_word then return table.concat(said, " ") end
  return ipa.compound(said, stressed or list.find(list.map(said, ipa.is_stressed), true) or 1)
end

---A name with a capital is not taken for a word of the dictionary in small letters, such as a job for Job.
---@param self glnn.Pronouncer
---@param found glnn.Term[]
---@param first integer
---@return string? phonemes
---@return integer last
local function name_at(self, found, first)
  for last = math.min(first + self.longest_name - 1, #found), first, -1 do
    local key = table.concat(list.map(list.slice(found, first, last), function(term) return term.key end), " ")
    local stem, ending = key, nil
    if not self.names[key] then
      stem, ending = key:match "^(.*)('%a+)$"
      if not stem and not dictionary.find(self.dictionary, key) then
        stem, ending = key:match "^(.*)s$", "'s"
      end
    end
    local name = self.names[stem]
    local is_small = found[first].text == found[first].key
    if name and not (name.is_proper and is_small and dictionary.find(self.dictionary, stem)) then
      local phonemes = say_name(self, name.spelling, name.is_one_word)
      if not ending then return phonemes, last end
      return words.with_ending(self, stem, phonemes, ending) or phonemes, last
    end
  end
  return nil, first
end

---A capital alone is a letter, but for I, the first word of a clause, and one among shouted words. Of several that are
---joined, the last has the stress.
---@param self glnn.Pronouncer
---@param found glnn.Term[]
---@param index integer
---@return string? phonemes
local function letter_at(self, found, index)
  local term, before, after = found[index], found[index - 1], found[index + 1]
  if not term.text:find "^[A-Z]$" then return nil end
  local is_joined_to_next = after and after.is_joined
  local is_shouted = before and after and before.text:find "^[%u']+$" and after.text:find "^%u%u"
  local may_be_word = term.text == "I" or not before or is_shouted
  if may_be_word and not (term.is_joined or is_joined_to_next) then return nil end
  local phonemes = dictionary.find(self.dictionary, keys.letter(term.key))
  if not phonemes then return nil end
  local is_weak = is_joined_to_next and after.text:find "^%u$"
  return is_weak and phonemes:gsub(ipa.PRIMARY, ipa.SECONDARY) or phonemes
end

---@param self glnn.Pronouncer
---@param found glnn.Term[]
---@param is_respelling boolean # then each term is a saying, and none is a name
---@return glnn.Saying[]
local function sayings_of(self, found, is_respelling)
  local sayings, first = {}, 1
  while found[first] do
    jobs.checkpoint()
    local term, previous = found[first], sayings[#sayings]
    local forms, last = nil, first
    if not is_respelling then
      forms, last = name_at(self, found, first)
    end
    forms = forms or letter_at(self, found, first)
    local may_pair = previous and not (forms or previous.is_fixed or is_respelling or term.is_joined)
    local pair = may_pair and dictionary.find(self.dictionary, previous.last.key .. " " .. term.key)
    if pair and previous.term == previous.last then
      previous.forms = pair
      previous.last = term
    else
      -- The word before belongs to another pair, but may still tell how this one is said.
      local is_ever_joined = pair and ("\t" .. pair .. "\t"):find "\t[^ \t]*\t"
      local second = pair and not is_ever_joined and pair:gsub("[^\t ]* ([^\t]*)", "%1")
      local is_fixed = forms ~= nil
      forms = forms or second or words.pronounce(self, term)
      sayings[#sayings + 1] = { forms = forms, term = term, last = found[last], is_fixed = is_fixed }
    end
    first = last + 1
  end
  return sayings
end

---Each takes the form for its place, from the last, since that depends on how the next begins. A clause has a stress.
---@param self glnn.Pronouncer
---@param found glnn.Term[]
---@param is_respelling boolean
---@return string[] # the phonemes of each saying
---@return glnn.Saying[]
function say_terms(self, found, is_respelling)
  local sayings, said = sayings_of(self, found, is_respelling), {}
  local function has_stress(saying) return ipa.is_stressed(form_at(saying.forms, PLACES.inner[1])) end
  for index = #sayings, 1, -1 do
    jobs.checkpoint()
    local saying = sayings[index]
    local is_before_vowel = ipa.begins_with_vowel(said[index + 1] or "")
    local place = (index == 1 and PLACES.first or PLACES.inner)[is_before_vowel and 2 or 1]
    if index == #sayings then place = index > 1 and list.any(sayings, has_stress) and PLACES.last or PLACES.alone end
    local phonemes = form_at(saying.forms, place)
    local may_link = is_before_vowel and phonemes == saying.forms
    said[index] = may_link and words.with_ending(self, saying.last.key, phonemes, "") or phonemes
  end
  return said, sayings
end

---@param self glnn.Pronouncer
---@param text string
---@return string[] # the phonemes of each sentence
function pronouncer.pronounce(self, text)
  return clauses.pronounce(text, function(clause)
    local said, sayings = say_terms(self, terms_of(self, clause), false)
    local pieces = {}
    for index, phonemes in ipairs(said) do
      local is_apart = pieces[1] and not sayings[index].term.is_joined
      if phonemes ~= "" then pieces[#pieces + 1] = is_apart and " " .. phonemes or phonemes end
    end
    return table.concat(pieces)
  end)
end

---@param self glnn.Pronouncer
---@param given table<string, string> # checked
local function add_names(self, given)
  for _, name in ipairs(list.keys(given)) do
    jobs.checkpoint()
    local parts = list.map(terms_of(self, name), function(term) return term.key end)
    self.names[table.concat(parts, " ")] =
      { spelling = given[name], is_proper = name ~= tokens.lower(name), is_one_word = not name:find "%s" }
    self.longest_name = math.max(self.longest_name, #parts)
  end
end

---@param self glnn.Pronouncer
---@param given table<string, string> # checked
local function check_respellings(self, given)
  local function is_readable(term) return words.is_readable(self, term.key) end
  for name, spelling in pairs(given) do
    jobs.checkpoint()
    local is_respelling = not names.phonemes(spelling)
    if is_respelling and spelling:find "/" then
      errors.raise("names: the phonemes of '%s' need a slash at each end, got %s", name, check.describe(spelling))
    elseif is_respelling and not list.any(terms_of(self, spelling), is_readable) then
      errors.raise("names: spell how '%s' is said in letters of the voice's language, or in phonemes", name)
    end
  end
end

---@param parts table<string, string> # a packed voice's files
---@param more_names? any # they take the place of any that were packed
---@return glnn.Pronouncer
function pronouncer.open(parts, more_names)
  if not (parts.dictionary and parts.rules) then errors.raise "the voice's pronouncer is damaged" end
  local settings = configs.new(json.decode(parts["pronouncer.json"]), "the voice's pronouncer.json")
  local function listed(key)
    return list.map(settings:require(key, "table"), function(item) return check.type(settings.name, item, "string") end)
  end
  local is_english = english.is_meant(settings:require("language", "string"))
  local self = {
    dictionary = parts.dictionary,
    rules = rules.new(parts.rules, listed "letters", listed "sounds"),
    read = is_english and english.read or decimals_reader(settings),
    spells_consonants = is_english,
    names = {},
    longest_name = 0,
  }
  for name, spelling in pairs(is_english and english.NAMES or {}) do
    self.names[name] = { spelling = spelling, is_proper = false, is_one_word = true }
    self.longest_name = 1
  end
  add_names(self, names.check(settings.name, settings:get("names", "table", {})))
  check_respellings(self, names.check("voice: names", more_names or {}))
  add_names(self, more_names or {})
  return self
end

return pronouncer
