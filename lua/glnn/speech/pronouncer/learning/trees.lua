-- Grows the decision trees of rules.lua. As in C4.5, a node branches on every value of the feature with the best gain
-- ratio. As in a random forest, each node sees only some of the features, so that the trees err in different places.
local integers = require "glnn.speech.pronouncer.integers"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local random = require "glnn.speech.pronouncer.learning.random"
local rules = require "glnn.speech.pronouncer.rules"

local byte, log = string.byte, math.log

local TREES = 3
local SHARE = 60
local BIAS = 1

---A node's feature is chosen by at most about this many of its samples.
local SAMPLES_TO_CHOOSE_BY = 600

---@type table<integer, number>
local N_LOG_N = setmetatable({ [0] = 0 }, {
  __index = function(known, count)
    known[count] = count * log(count)
    return known[count]
  end,
})

---@class glnn.Forest
---@field features string[] # of each sample
---@field sounds integer[] # likewise
---@field nodes string[]
---@field place_of table<string, integer> # equal nodes are stored once
---@field size integer
---@field random fun(count: integer): integer

---@param forest glnn.Forest
---@param samples integer[]
---@param feature? integer # without one, there is a single branch
---@return number entropy # of the sounds within the branches, times the number of samples
---@return number spread # the same of the branches themselves
local function entropies(forest, samples, feature)
  local features, sounds, in_branch, of_sound = forest.features, forest.sounds, {}, {}
  local branch_sum, sound_sum = 0, 0
  for index = 1, #samples do
    local sample = samples[index]
    local value = feature and byte(features[sample], feature) or 0
    local key = sounds[sample] * 256 + value
    local branch_count, sound_count = in_branch[value] or 0, of_sound[key] or 0
    in_branch[value] = branch_count + 1
    of_sound[key] = sound_count + 1
    branch_sum = branch_sum + N_LOG_N[branch_count + 1] - N_LOG_N[branch_count]
    sound_sum = sound_sum + N_LOG_N[sound_count + 1] - N_LOG_N[sound_count]
  end
  return branch_sum - sound_sum, N_LOG_N[#samples] - branch_sum
end

---@param forest glnn.Forest
---@param samples integer[]
---@param usual integer # their commonest sound
---@return integer[] # a few, among which the other sounds are not lost however rare they are
local function thinned(forest, samples, usual)
  if #samples <= SAMPLES_TO_CHOOSE_BY then return samples end
  local alike, others, kept = {}, {}, {}
  for _, sample in ipairs(samples) do
    local group = forest.sounds[sample] == usual and alike or others
    group[#group + 1] = sample
  end
  for _, group in ipairs { alike, others } do
    local stride = math.ceil(2 * #group / SAMPLES_TO_CHOOSE_BY)
    for index = forest.random(stride), #group, stride do
      kept[#kept + 1] = group[index]
    end
  end
  return kept
end

---@param forest glnn.Forest
---@param samples integer[]
---@return integer? feature # nil if none tells them apart
local function best_feature(forest, samples)
  local before, best, best_score = entropies(forest, samples), nil, 1e-9
  local function consider(feature)
    local after, spread = entropies(forest, samples, feature)
    local score = (before - after) / (spread + BIAS * #samples)
    if score <= best_score + 1e-9 then return end
    best = feature
    best_score = score
  end
  local unseen = {}
  for feature = 2, rules.FEATURES do
    if forest.random(100) <= SHARE then
      consider(feature)
    else
      unseen[#unseen + 1] = feature
    end
  end
  for _, feature in ipairs(best and {} or unseen) do
    consider(feature)
  end
  return best
end

---@param forest glnn.Forest
---@param samples integer[]
---@return integer sound # the commonest
---@return boolean is_only
local function usual_sound(forest, samples)
  local sounds, counts, usual, most = forest.sounds, {}, 0, 0
  for index = 1, #samples do
    local sound = sounds[samples[index]]
    local count = (counts[sound] or 0) + 1
    counts[sound] = count
    if count > most then
      usual = sound
      most = count
    end
  end
  return usual, most == #samples
end

---@param forest glnn.Forest
---@param samples integer[]
---@param feature? integer # to branch on; by default the best
---@return integer place
local function grow(forest, samples, feature)
  local usual, is_only = usual_sound(forest, samples)
  if is_only then return usual end
  jobs.checkpoint()
  feature = feature or best_feature(forest, thinned(forest, samples, usual))
  if not feature then return usual end

  local features, branches, values = forest.features, {}, {}
  for index = 1, #samples do
    local value = byte(features[samples[index]], feature)
    local branch = branches[value]
    if not branch then
      branch = {}
      branches[value] = branch
      values[#values + 1] = value
    end
    branch[#branch + 1] = samples[index]
  end
  table.sort(values)
  local kept, places = {}, {}
  for _, value in ipairs(values) do
    local place = grow(forest, branches[value])
    if place ~= usual then
      kept[#kept + 1] = value
      places[#places + 1] = integers.encode(place, rules.PLACE_WIDTH)
    end
  end
  local node = string.char(feature)
    .. integers.encode(usual, rules.SOUND_WIDTH)
    .. string.char(#kept, list.unpack(kept))
    .. table.concat(places)
  if not forest.place_of[node] then
    forest.place_of[node] = rules.LEAVES + forest.size + 1
    forest.nodes[#forest.nodes + 1] = node
    forest.size = forest.size + #node
  end
  return forest.place_of[node]
end

---@param features string[]
---@param sounds integer[] # the right one for each
---@return string trees
---@return integer[] roots
local function grow_forest(features, sounds)
  local forest = { features = features, sounds = sounds, nodes = {}, place_of = {}, size = 0, random = random(1) }
  local roots, everything = {}, list.range(1, #sounds)
  for tree = 1, TREES do
    roots[tree] = grow(forest, everything, 1) -- the letter itself
    jobs.report(tree / TREES)
  end
  return table.concat(forest.nodes), roots
end

return grow_forest
