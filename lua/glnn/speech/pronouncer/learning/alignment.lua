-- Finds which letters of a word make which of its phonemes, by Viterbi training: each letter makes none, one or two.
local ipa = require "glnn.speech.pronouncer.ipa"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"

local ROUNDS, SAMPLE_SIZE = 4, 6000

---Negative logarithms of probabilities, for a letter that has not been seen to make no phoneme, one or two.
local UNSEEN_SILENCE, UNSEEN_ONE, UNSEEN_TWO = 4, 10, 13

---@class glnn.Example
---@field letters string[]
---@field phonemes string
---@field sounds string[] # one for each letter, once it is aligned

---@alias glnn.SoundTable table<string, table<string, number>> # by letter, and by sound without its stress

---@type table<string, string>
local BARE = setmetatable({}, {
  __index = function(known, sound)
    known[sound] = ipa.unstressed(sound)
    return known[sound]
  end,
})

---@param example glnn.Example
---@param costs glnn.SoundTable
---@return string[]? sounds # nil if it has too many phonemes
local function align(example, costs)
  local letters, phonemes = example.letters, ipa.split(example.phonemes)
  local count, ones, twos = #phonemes, {}, {}
  if count > 2 * #letters then return nil end
  for index = 1, count do
    ones[index] = BARE[phonemes[index]]
    twos[index] = index > 1 and ones[index - 1] .. ones[index] or ""
  end
  local above, taken, huge = { [0] = 0 }, {}, math.huge
  for position, letter in ipairs(letters) do
    local cost_of, row, steps = costs[letter] or {}, {}, {}
    local silence = cost_of[""] or UNSEEN_SILENCE
    for said = math.max(count - 2 * (#letters - position), 0), math.min(2 * position, count) do
      -- The margin gives a doubled letter's sound to the same one of the two in every word.
      local none = (above[said] or huge) + silence - 1e-6
      local one = (above[said - 1] or huge) + (cost_of[ones[said]] or UNSEEN_ONE)
      local two = (above[said - 2] or huge) + (cost_of[twos[said]] or UNSEEN_TWO)
      row[said] = math.min(none + 1e-6, one, two)
      steps[said] = none <= row[said] and 0 or one <= two and 1 or 2
    end
    above = row
    taken[position] = steps
  end
  local sounds, said = {}, count
  for position = #letters, 1, -1 do
    local step = taken[position][said]
    sounds[position] = table.concat(phonemes, "", said - step + 1, said)
    said = said - step
  end
  return sounds
end

---@param examples glnn.Example[]
---@param sounds_of fun(example: glnn.Example): string[]?
---@return glnn.SoundTable
local function estimate_costs(examples, sounds_of)
  local counts, totals = {}, {}
  for index = 1, #examples, math.ceil(#examples / SAMPLE_SIZE) do
    jobs.checkpoint()
    for position, sound in ipairs(sounds_of(examples[index]) or {}) do
      local letter = examples[index].letters[position]
      counts[letter] = counts[letter] or {}
      counts[letter][BARE[sound]] = (counts[letter][BARE[sound]] or 0) + 1
      totals[letter] = (totals[letter] or 0) + 1
    end
  end
  for letter, by_sound in pairs(counts) do
    for sound, count in pairs(by_sound) do
      by_sound[sound] = math.log(totals[letter] / count)
    end
  end
  return counts
end

---The first estimate is from the words that have a phoneme for each letter.
---@param examples glnn.Example[]
---@return glnn.Example[] # those that could be given their sounds
local function align_all(examples)
  local costs = estimate_costs(examples, function(example)
    local phonemes = ipa.split(example.phonemes)
    return #phonemes == #example.letters and phonemes or nil
  end)
  for _ = 1, ROUNDS do
    local earlier = costs
    costs = estimate_costs(examples, function(example) return align(example, earlier) end)
  end
  return list.filter(examples, function(example)
    jobs.checkpoint()
    example.sounds = align(example, costs) or {}
    return example.sounds[1] ~= nil
  end)
end

return align_all
