-- Makes the automaton of rules.lua: n-grams with interpolated Kneser-Ney smoothing, pruned until they fit.
local integers = require "glnn.speech.pronouncer.integers"
local jobs = require "glnn.base.jobs"
local rules = require "glnn.speech.pronouncer.rules"

---What is taken from a count of one, of two, and of more.
local DISCOUNTS = { 0.8, 1.3, 1.7 }

---An n-gram is dropped if it adds less than this to the log-likelihood, or less than what it takes to fit the size.
local LEAST_GAIN, MOST_BYTES = 0.4, 1700000

local GRAPHONES = 65536

---N-grams are numbered so that each comes after its context and its shorter form. 0 is the empty one.
---@class glnn.Ngrams
---@field graphones integer[] # the last of each
---@field contexts integer[] # each without its last graphone
---@field shorter integer[] # each without its first
---@field counts integer[] # of its occurrences, or for one that others extend, of the graphones that it follows

---@param words integer[][] # graphones, in the order in which they are read
---@return glnn.Ngrams
local function count(words)
  local graphones, contexts, shorter, counts, number_of = {}, {}, {}, { [0] = 0 }, {}
  local function find(context, graphone, without_first)
    local key = context * GRAPHONES + graphone
    local ngram = number_of[key]
    if ngram then return ngram end
    ngram = #graphones + 1
    number_of[key] = ngram
    graphones[ngram] = graphone
    contexts[ngram] = context
    shorter[ngram] = without_first
    counts[ngram] = 0
    counts[without_first] = counts[without_first] + 1
    return ngram
  end
  local start = find(0, rules.BOUNDARY, 0)
  for index, word in ipairs(words) do
    jobs.checkpoint()
    jobs.report(index / #words)
    local ending_here = { start } -- by length
    for position = 1, #word + 1 do
      local context, ngram = 0, 0
      for length = 1, math.min(position + 1, rules.ORDER) do
        ngram = find(context, word[position] or rules.BOUNDARY, ngram)
        context = ending_here[length]
        ending_here[length] = ngram
      end
      counts[ngram] = counts[ngram] + 1
    end
  end
  return { graphones = graphones, contexts = contexts, shorter = shorter, counts = counts }
end

---@param ngrams glnn.Ngrams
---@param graphone_count integer
---@return number[] # of each one's last graphone, after its context
local function smooth(ngrams, graphone_count)
  local totals, spared, probabilities = {}, {}, { [0] = 1 / graphone_count }
  local function discount(ngram) return DISCOUNTS[ngrams.counts[ngram]] or DISCOUNTS[#DISCOUNTS] end
  for ngram, context in ipairs(ngrams.contexts) do
    totals[context] = (totals[context] or 0) + ngrams.counts[ngram]
    spared[context] = (spared[context] or 0) + discount(ngram)
  end
  for ngram, context in ipairs(ngrams.contexts) do
    local share = spared[context] * probabilities[ngrams.shorter[ngram]]
    probabilities[ngram] = (ngrams.counts[ngram] - discount(ngram) + share) / totals[context]
  end
  return probabilities
end

---@param ngrams glnn.Ngrams
---@param probabilities number[]
---@param least_gain number
---@return table<integer, integer[]> # the n-grams that are kept, by their context
local function prune(ngrams, probabilities, least_gain)
  jobs.checkpoint()
  local arcs_of, is_needed, records = {}, {}, 0
  for ngram = #ngrams.contexts, 1, -1 do
    local context, shorter = ngrams.contexts[ngram], ngrams.shorter[ngram]
    local gain = ngrams.counts[ngram] * math.log(probabilities[ngram] / probabilities[shorter])
    if gain > least_gain or context == 0 or is_needed[ngram] or arcs_of[ngram] then
      is_needed[shorter] = true
      records = records + (arcs_of[context] and 1 or 2)
      arcs_of[context] = arcs_of[context] or {}
      table.insert(arcs_of[context], ngram)
    end
  end
  return records * rules.RECORD <= MOST_BYTES and arcs_of or prune(ngrams, probabilities, least_gain * 1.25)
end

---@param number integer
---@param probability number
---@param state integer
---@return string
local function record(number, probability, state)
  local cost = math.floor(0.5 - rules.COST_SCALE * math.log(probability))
  return integers.encode(number, 2) .. string.char(math.min(math.max(cost, 0), 255)) .. integers.encode(state, 3)
end

---@param words integer[][] # graphones, in the order in which they are read
---@param graphone_count integer
---@return string
local function make_automaton(words, graphone_count)
  local ngrams = count(words)
  local probabilities = smooth(ngrams, graphone_count)
  local arcs_of = prune(ngrams, probabilities, LEAST_GAIN)
  local states, state_of, size = {}, {}, 0
  for ngram = 0, #ngrams.contexts do
    if arcs_of[ngram] then
      states[#states + 1] = ngram
      state_of[ngram] = size
      size = size + 1 + #arcs_of[ngram]
    end
  end
  local function nearest_state(ngram) return state_of[ngram] or nearest_state(ngrams.shorter[ngram]) end

  local pieces = {}
  for index, context in ipairs(states) do
    jobs.checkpoint()
    local arcs, records, left, left_in_shorter = arcs_of[context], {}, 1, 1
    table.sort(arcs, function(a, b) return ngrams.graphones[a] < ngrams.graphones[b] end)
    for place, ngram in ipairs(arcs) do
      records[place] = record(ngrams.graphones[ngram], probabilities[ngram], nearest_state(ngram))
      left = left - probabilities[ngram]
      left_in_shorter = left_in_shorter - probabilities[ngrams.shorter[ngram]]
    end
    local backing_off = math.max(left, 1e-9) / math.max(left_in_shorter, 1e-9)
    pieces[index] = record(#arcs, backing_off, nearest_state(ngrams.shorter[context] or 0)) .. table.concat(records)
  end
  return table.concat(pieces)
end

return make_automaton
