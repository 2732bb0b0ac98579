-- Pronounces a word by its spelling. A graphone is a letter with its sound, which is none, one or two phonemes. A model
-- of their n-grams scores each reading of the word, from its last letter to its first. A beam search finds the best.
local errors = require "glnn.base.errors"
local ipa = require "glnn.speech.pronouncer.ipa"
local jobs = require "glnn.base.jobs"

local rules = {}

local floor = math.floor

---The model is an automaton in one string, made of records of a 16-bit number, a cost and a 24-bit record's number. A
---state has the count of its arcs, and the cost and the state of backing off. Each arc after it has a graphone, a cost
---and the next state. The first state has no context, and an arc for every graphone.
rules.RECORD, rules.ORDER = 6, 6

---Costs are negative logarithms of probabilities, in this many parts.
rules.COST_SCALE = 12

---Stands before and after a word. The others are numbered in the order of their letters.
rules.BOUNDARY = 1

local BEAM_SIZE, BEAM_WIDTH = 12, 10 * rules.COST_SCALE
local SECOND_STRESS_COST, NO_STRESS_COST = 4 * rules.COST_SCALE, 8 * rules.COST_SCALE

---@class glnn.Rules
---@field automaton string
---@field sounds string[] # of each graphone
---@field stresses boolean[] # likewise: whether it has the primary one
---@field ranges table<string, integer[]> # the first and last graphone of each letter

---@class glnn.Reading
---@field cost integer
---@field state integer
---@field has_stress boolean
---@field phonemes string
---@field key integer # readings with the same one have the same future

---@param automaton string
---@param letters string[] # of each graphone
---@param sounds string[] # likewise
---@return glnn.Rules
function rules.new(automaton, letters, sounds)
  if #letters ~= #sounds then errors.raise "the voice's pronouncer is damaged" end
  local ranges, stresses = {}, {}
  for graphone, letter in ipairs(letters) do
    ranges[letter] = { ranges[letter] and ranges[letter][1] or graphone, graphone }
    stresses[graphone] = ipa.is_stressed(sounds[graphone])
  end
  return { automaton = automaton, sounds = sounds, stresses = stresses, ranges = ranges }
end

---@param automaton string
---@param number integer # from 0
---@return integer, integer, integer
local function record(automaton, number)
  local low, high, cost, first, second, third = automaton:byte(number * 6 + 1, number * 6 + 6)
  if not third then errors.raise "the voice's pronouncer is damaged" end
  return low + high * 256, cost, first + second * 256 + third * 65536
end

---@param automaton string
---@param low integer # a state's first arc
---@param high integer # and one past its last
---@param graphone integer
---@return integer # its first arc for that graphone or a later one
local function first_arc(automaton, low, high, graphone)
  while low < high do
    local middle = floor((low + high) / 2)
    if record(automaton, middle) < graphone then
      low = middle + 1
    else
      high = middle
    end
  end
  return low
end

---@param a glnn.Reading
---@param b glnn.Reading
---@return boolean
local function is_better(a, b) return a.cost < b.cost or a.cost == b.cost and a.key < b.key end

---@param self glnn.Rules
---@param readings glnn.Reading[] # the best first
---@param range integer[] # of the next letter's graphones
---@return glnn.Reading[] # likewise
local function extend(self, readings, range)
  local automaton, longer, by_key, limit = self.automaton, {}, {}, math.huge
  local function offer(reading, graphone, cost, state)
    local has_stress = reading.has_stress or self.stresses[graphone]
    if reading.has_stress and self.stresses[graphone] then cost = cost + SECOND_STRESS_COST end
    if graphone == rules.BOUNDARY and not has_stress then cost = cost + NO_STRESS_COST end
    local key = state * 2 + (has_stress and 1 or 0)
    local rival = by_key[key]
    if cost > limit or rival and rival.cost <= cost then return end
    if not rival then
      rival = { key = key, state = state, has_stress = has_stress }
      by_key[key] = rival
      longer[#longer + 1] = rival
    end
    rival.cost = cost
    rival.phonemes = self.sounds[graphone] .. reading.phonemes
    limit = math.min(limit, cost + BEAM_WIDTH)
  end

  local taken_by = {} -- a graphone's cost is that of the longest context that has it
  for rank = 1, math.min(#readings, BEAM_SIZE) do
    local reading = readings[rank]
    local state, cost = reading.state, reading.cost
    for _ = 1, rules.ORDER do
      if cost > limit then break end
      local count, backing_off, shorter = record(automaton, state)
      for arc = first_arc(automaton, state + 1, state + count + 1, range[1]), state + count do
        local graphone, arc_cost, following = record(automaton, arc)
        if graphone > range[2] then break end
        if taken_by[graphone] ~= rank then offer(reading, graphone, cost + arc_cost, following) end
        taken_by[graphone] = rank
      end
      if state == 0 then break end
      state = shorter
      cost = cost + backing_off
    end
  end
  table.sort(longer, is_better)
  return longer
end

---@param self glnn.Rules
---@param letters string[] # that the rules have
---@return string phonemes
function rules.apply(self, letters)
  local start = select(3, record(self.automaton, rules.BOUNDARY))
  local readings = { { cost = 0, state = start, has_stress = false, phonemes = "", key = 0 } }
  for position = #letters, 1, -1 do
    jobs.checkpoint()
    readings = extend(self, readings, self.ranges[letters[position]])
  end
  local best = extend(self, readings, { rules.BOUNDARY, rules.BOUNDARY })[1]
  return best and ipa.stressed(best.phonemes) or errors.raise "the voice's pronouncer is damaged"
end

return rules
