-- Picks one of some texts, by how likely the model is to write the whole of each and then end its turn.
local glnn = require "glnn"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"

local choices = {}

---@class glnn.Choice
---@field text string
---@field spellings integer[][] # the ids of each way to write it

---Logits are large, so this many tokens are scored at a time.
local ROWS = 16

local PLAIN = { special = false, literal = true }

---@class glnn.Chooser
---@field look_up glnn.Model|function # from logits, and ids for each row, to the log-probabilities of those
---@field draw glnn.Model|function

---Nothing is compiled before the first choice.
---@param vocabulary integer
---@param context glnn.Context
---@return glnn.Chooser
function choices.chooser(vocabulary, context)
  local function look_up(logits, ids) return logits:log_softmax(2):gather(2, ids + 1) end
  local function draw(logits, settings)
    local temperature, top_k, top_p, min_p, seed = list.unpack(settings:split(1))
    return logits:sample { temperature = temperature, top_k = top_k, top_p = top_p, min_p = min_p, seed = seed }
  end
  local options = { context = context, pure = true }
  return {
    look_up = glnn.compile(look_up, { { "logits", { -1, vocabulary } }, { "ids", { -1, -1 }, "int32" } }, options),
    draw = glnn.compile(draw, { { "logits", { 1, -1 } }, { "settings", { 6 } } }, options),
  }
end

---Some tokenizers put a space before a text, and take it off the start of what they decode. So a choice is spelt
---without that space, and as the start of a reply also with it.
---@param tokenizer glnn.Tokenizer
---@param text string
---@param starts_text boolean
---@return glnn.Choice
function choices.spell(tokenizer, text, starts_text)
  local alone, line_end = tokenizer:encode(text, PLAIN), tokenizer:encode("\n", PLAIN)
  local joined = tokenizer:encode("\n" .. text, PLAIN)
  local exact = list.equal(list.slice(joined, 1, #line_end), line_end) and list.slice(joined, #line_end + 1) or alone
  local has_two = starts_text and not list.equal(exact, alone)
  return { text = text, spellings = { exact, has_two and alone or nil } }
end

---@param spelt glnn.Choice[]
---@return integer # the tokens of the longest
function choices.longest(spelt)
  local longest = 0
  for _, choice in ipairs(spelt) do
    for _, ids in ipairs(choice.spellings) do
      longest = math.max(longest, #ids)
    end
  end
  return longest
end

---@param logarithms number[]
---@return number # of their sum
local function add_probabilities(logarithms)
  local largest, sum = math.max(list.unpack(logarithms)), 0
  if largest == -math.huge then return largest end
  for _, logarithm in ipairs(logarithms) do
    sum = sum + math.exp(logarithm - largest)
  end
  return largest + math.log(sum)
end

---The log-probability that some tokens follow a prompt, and then any of those that end a turn.
---@param session glnn.Session
---@param prompt integer[]
---@param ids integer[]
---@param stop_ids integer[]
---@return number
local function log_probability(session, prompt, ids, stop_ids)
  local text, sum, look_up = list.join(prompt, ids), 0, session.network.chooser.look_up
  for first = #prompt, #text, ROWS do
    local places = list.range(first, math.min(first + ROWS - 1, #text))
    local logits = session:read(list.slice(text, 1, places[#places]), #places)
    local wanted = list.map(places, function(place) return list.join({ text[place + 1] or 0 }, stop_ids) end)
    for index, row in ipairs(jobs.read(look_up(logits, wanted))) do
      if places[index] < #text then
        sum = sum + row[1]
      elseif stop_ids[1] then
        sum = sum + add_probabilities(list.slice(row, 2))
      end
    end
  end
  return sum
end

---@param session glnn.Session
---@param prompt integer[]
---@param spelt glnn.Choice[]
---@param stop_ids integer[]
---@return number[] # each choice's log-probability
function choices.score(session, prompt, spelt, stop_ids)
  local vocabulary = session.network.vocabulary
  stop_ids = list.filter(stop_ids, function(id) return id < vocabulary end)
  return list.map(spelt, function(choice, index)
    jobs.report((index - 1) / #spelt)
    local function score_of(ids) return session:despite_losses(log_probability, prompt, ids, stop_ids) end
    return add_probabilities(list.map(choice.spellings, score_of))
  end)
end

---Draws a choice as a token is drawn, with the scores for logits.
---@param chooser glnn.Chooser
---@param scores number[]
---@param settings number[] # as Sampler:draw takes them
---@return integer index
function choices.draw(chooser, scores, settings) return jobs.read(chooser.draw({ scores }, settings))[1] + 1 end

---Scores and draws as a reply of choices does, for one row of logits and for several.
---@param session glnn.Session
---@param stop_ids integer[]
function choices.rehearse(session, stop_ids)
  local spelt = { { text = "", spellings = { { 0, 0, 0, 0, 0, 0 } } }, { text = "", spellings = { {} } } }
  session:keep(0)
  local scores = choices.score(session, { 0, 0 }, spelt, stop_ids)
  for count = 1, #scores do
    choices.draw(session.network.chooser, list.slice(scores, 1, count), { 1, 0, 1, 0, 0, 1 })
  end
  session:keep(0)
end

return choices
