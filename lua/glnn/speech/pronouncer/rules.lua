-- Pronounces a word by its spelling. From its last letter to its first, decision trees vote on each letter's sound,
-- which is none, one or two phonemes. They see the letters around it, and the sounds that were chosen after it.
local errors = require "glnn.base.errors"
local integers = require "glnn.speech.pronouncer.integers"
local ipa = require "glnn.speech.pronouncer.ipa"
local list = require "glnn.base.list"

local rules = {}

---A node has the number of a feature, a sound and a count of branches. Then come a value of that feature for each
---branch, and the place of each branch's node. The sound is the answer for any other value. A place below `LEAVES`
---stands for a leaf with that sound, and the others count from there.
rules.SOUND_WIDTH, rules.PLACE_WIDTH, rules.LEAVES = 2, 3, 65536

rules.FEATURES = 25

---@class glnn.RuleSettings
---@field letters string[] # at most 255
---@field vowels integer[] # which of those usually are
---@field sounds string[] # the commonest first
---@field roots integer[] # the place of each tree

---@class glnn.Alphabet
---@field code_of table<string, integer>
---@field kinds table<integer, integer> # by code: 1 for a consonant and 2 for a vowel; code 0 is outside the word
---@field sounds string[]
---@field weights integer[] # of each sound: 0 without a vowel, 1 with one, 2 with secondary stress and 3 with primary

---@param settings glnn.RuleSettings
---@return glnn.Alphabet
function rules.alphabet(settings)
  local code_of, kinds = {}, { [0] = 0 }
  for code, letter in ipairs(settings.letters) do
    code_of[letter] = code
    kinds[code] = list.find(settings.vowels, code) and 2 or 1
  end
  local weights = list.map(settings.sounds, function(sound)
    if ipa.is_stressed(sound) then return 3 end
    return sound:find(ipa.SECONDARY, 1, true) and 2 or ipa.has_vowel(sound) and 1 or 0
  end)
  return { code_of = code_of, kinds = kinds, sounds = settings.sounds, weights = weights }
end

---Goes through a word from its end, and asks for the sound of each letter.
---@param alphabet glnn.Alphabet
---@param codes integer[] # of its letters
---@param choose fun(features: string, position: integer): integer # each feature is a byte
---@return string phonemes
function rules.walk(alphabet, codes, choose)
  local kinds, count, min = alphabet.kinds, #codes, math.min
  local letters = setmetatable(list.slice(codes), { __index = function() return 0 end })
  local syllables_before = { [0] = 0 }
  for position = 1, count do
    local begins_vowel = kinds[letters[position]] == 2 and kinds[letters[position - 1]] ~= 2
    syllables_before[position] = syllables_before[position - 1] + (begins_vowel and 1 or 0)
  end

  local sounds, next_sound, later_sound, next_vowel, next_weight = {}, 0, 0, 0, 0
  local has_stress, syllables_after = 0, 0 -- since the end, or since the primary stress
  for at = count, 1, -1 do
    local stress, syllable = has_stress * 4 + min(syllables_after, 3), min(syllables_before[at], 5)
    -- stylua: ignore
    local features = string.char(
      letters[at], letters[at + 1], letters[at + 2], letters[at + 3], letters[at + 4], letters[at + 5],
      letters[at - 1], letters[at - 2], letters[at - 3], letters[at - 4], letters[at - 5],
      letters[1], letters[2], letters[count], letters[count - 1], min(at, 8), min(count - at, 8),
      kinds[letters[at + 1]] * 9 + kinds[letters[at + 2]] * 3 + kinds[letters[at + 3]],
      kinds[letters[at - 1]] * 3 + kinds[letters[at - 2]],
      syllable, stress, has_stress * 4 + next_weight, next_sound, later_sound, next_vowel
    )
    local sound = choose(features, at)
    local weight = alphabet.weights[sound] or errors.raise "the voice's pronouncer is damaged"
    sounds[at] = alphabet.sounds[sound]
    later_sound = next_sound
    next_sound = min(sound, 255)
    if weight > 0 then
      next_vowel = next_sound
      next_weight = weight
      syllables_after = weight == 3 and 0 or syllables_after + 1
      has_stress = weight == 3 and 1 or has_stress
    end
  end
  return table.concat(sounds)
end

---@param trees string
---@param place integer
---@param features string
---@return integer sound
local function descend(trees, place, features)
  for _ = 0, rules.FEATURES do
    if place < rules.LEAVES then return place end
    local node = place - rules.LEAVES
    local values = node + rules.SOUND_WIDTH + 2
    local count = integers.decode(trees, values - 1, 1)
    local feature = trees:byte(node)
    local branch = trees:sub(values, values + count - 1):find(features:sub(feature, feature), 1, true)
    if not branch then return integers.decode(trees, node + 1, rules.SOUND_WIDTH) end
    place = integers.decode(trees, values + count + (branch - 1) * rules.PLACE_WIDTH, rules.PLACE_WIDTH)
  end
  return errors.raise "the voice's pronouncer is damaged"
end

---@param alphabet glnn.Alphabet
---@param trees string
---@param roots integer[]
---@param codes integer[] # of a word's letters
---@return string phonemes
function rules.apply(alphabet, trees, roots, codes)
  return ipa.stressed(rules.walk(alphabet, codes, function(features)
    local votes, best = {}, nil
    for _, root in ipairs(roots) do
      local sound = descend(trees, root, features)
      votes[sound] = (votes[sound] or 0) + 1
      if not best or votes[sound] > votes[best] then best = sound end
    end
    return best
  end))
end

return rules
