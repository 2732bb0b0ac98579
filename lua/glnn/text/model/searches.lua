-- The ways that T5's and BART's settings ask a reply to be found: with some tokens banned, and by a beam search.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local glnn = require "glnn"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"

local searches = {}

---@class glnn.SearchRules
---@field opening integer[] # the decoder's first tokens, which it does not choose
---@field forces_end boolean # the last token that fits is the one that ends a text
---@field min_length integer # the text cannot end before it has this many tokens, with its opening
---@field unique_length integer # no run of this many tokens comes twice; 0 allows any
---@field beams integer
---@field length_penalty number # a finished text's log-probability is divided by its length to this power
---@field early_stopping boolean|"never"
---@field stop_ids integer[]
---@field repeat_penalty number

---The settings of generation_config.json that are read here.
searches.KEYS =
  { "forced_bos_token_id", "forced_eos_token_id", "min_length", "min_new_tokens", "no_repeat_ngram_size", "num_beams" }

local MOST_BEAMS = 32

---@param what string
---@param beams any
---@return integer
function searches.check_beams(what, beams)
  if check.whole(what, beams, 1) > MOST_BEAMS then
    errors.raise("%s must be at most %d, got %d", what, MOST_BEAMS, beams)
  end
  return math.floor(beams)
end

---@param config glnn.Config # the settings of generation
---@return glnn.SearchRules
function searches.read_rules(config)
  local function whole(key, default)
    local value = config:get(key, "number", default)
    return value and check.whole(("%s in %s"):format(key, config.name), value, 0)
  end
  local start = whole "decoder_start_token_id"
    or whole "bos_token_id"
    or config:require("decoder_start_token_id", "number")
  local rules = {
    opening = { start, whole "forced_bos_token_id" },
    forces_end = config:has "forced_eos_token_id",
    min_length = config:has "min_new_tokens" and whole "min_new_tokens" + 1 or whole("min_length", 0),
    unique_length = whole("no_repeat_ngram_size", 0),
    beams = searches.check_beams("num_beams in " .. config.name, whole("num_beams", 1)),
    length_penalty = config:get("length_penalty", "number", 1),
    early_stopping = config.values.early_stopping == "never" and "never"
      or config:get("early_stopping", "boolean", false),
  }
  if config:has "eos_token_id" then config:expect("forced_eos_token_id", config.values.eos_token_id) end
  if rules.beams > 1 then config:expect_all { do_sample = false, renormalize_logits = false } end
  return rules
end

---@param rules glnn.SearchRules
---@param ids integer[]
---@return integer[] # the tokens that may not follow them
local function banned_after(rules, ids)
  local banned, before = #ids < rules.min_length and list.slice(rules.stop_ids) or {}, rules.unique_length - 1
  local ending = list.slice(ids, #ids - before + 1)
  for first = 1, before >= 0 and #ids - before or 0 do
    if list.equal(list.slice(ids, first, first + before - 1), ending) then table.insert(banned, ids[first + before]) end
  end
  return banned
end

---@param vocabulary integer
---@param banned integer[]
---@return string # a bit for each token, set unless it is banned
local function mask_without(vocabulary, banned)
  local bytes, is_cleared = list.filled(4 * math.ceil(vocabulary / 32), "\255"), {}
  for _, id in ipairs(banned) do
    local index = math.floor(id / 8) + 1
    if id < vocabulary and not is_cleared[id] then bytes[index] = string.char(bytes[index]:byte() - 2 ^ (id % 8)) end
    is_cleared[id] = true
  end
  return table.concat(bytes)
end

---Keeps a continuation from the tokens that the rules ban. A schema's own masks come before those.
---@param tokens glnn.Continuation
---@param session glnn.Session
---@param prompt integer[]
---@param rules glnn.SearchRules
---@return glnn.Continuation
function searches.by_rules(tokens, session, prompt, rules)
  if rules.unique_length == 0 and rules.min_length <= #prompt then return tokens end
  local ids = list.slice(prompt)
  local function next_token(_, mask)
    table.insert(ids, (tokens:next(mask or mask_without(session.network.vocabulary, banned_after(rules, ids)))))
    return ids[#ids]
  end
  return { next = next_token } --[[@as any]]
end

---@class glnn.Beam
---@field ids integer[]
---@field slots integer[] # where its tokens are in the cache, but for the last, which is yet to be read
---@field score number # its log-probability; once it has ended, with the penalty for its length

local SEEN, BANNED = "\1\0\0\0", "\2\0\0\0"

---Compiles the step from each beam's logits to its likeliest next tokens. Marks are 1 for a seen one, 2 for a banned.
---@param session glnn.Session
---@param rules glnn.SearchRules
---@return glnn.Model
local function compile_ranking(session, rules)
  local shape = { rules.beams, session.network.vocabulary }
  local count = math.min(math.max(2, 1 + #rules.stop_ids) * rules.beams, shape[2])
  local function rank(logits, marks)
    local scores = logits:log_softmax(2)
    return (scores * rules.repeat_penalty):where(marks:eq(1), scores):masked_fill(marks:eq(2), -math.huge):topk(count)
  end
  return glnn.compile(rank, { { "logits", shape }, { "marks", shape, "int32" } }, { context = session.context })
end

---Reads one token of each beam. They take turns in the one cache, and each sees only its own, so none is ever copied.
---@param session glnn.SourceSession
---@param beams glnn.Beam[]
---@param count integer # of rows, which may be more than there are beams
---@return glnn.Tensor logits
local function advance(session, beams, count)
  local ids, sees = {}, {}
  for row = 1, count do
    local beam, slot = beams[row] or beams[1], #session.ids + row
    if beams[row] then beam.slots = list.join(beam.slots, { slot }) end
    ids[row] = beam.ids[#beam.slots]
    sees[row] = list.filled(session.network.context_length, false)
    for _, own in ipairs(beam.slots) do
      sees[row][own] = true
    end
  end
  return session:run(ids, list.range(0, count - 1), sees)
end

---@param beams glnn.Beam[]
---@param count integer
---@return glnn.Beam[] # the best, in order
local function best_of(beams, count)
  local order = list.ranking(beams, function(beam) return beam.score end)
  return list.pick(beams, list.slice(order, 1, count))
end

---@param session glnn.SourceSession
---@param beams glnn.Beam[]
---@param rules glnn.SearchRules
---@param ranking { model: glnn.Model, marks: glnn.Tensor }
---@return glnn.Beam[] # the best ways to make one of them a token longer
local function extend(session, beams, rules, ranking)
  local logits, vocabulary, marks =
    advance(session, beams, rules.beams), session.network.vocabulary, ranking.marks:buffer()
  marks:fill()
  for row, beam in ipairs(beams) do
    local function mark(ids, value)
      for _, id in ipairs(ids) do
        if id < vocabulary then marks:write(value, 4 * ((row - 1) * vocabulary + id)) end
      end
    end
    mark(rules.repeat_penalty ~= 1 and beam.ids or {}, SEEN)
    mark(banned_after(rules, beam.ids), BANNED)
  end
  local top_scores, top_positions = ranking.model(logits, ranking.marks)
  local scores, positions, longer = jobs.read(top_scores), jobs.read(top_positions), {}
  for row, beam in ipairs(beams) do
    for index, score in ipairs(scores[row]) do
      local ids = list.join(beam.ids, { positions[row][index] - 1 })
      table.insert(longer, { ids = ids, slots = beam.slots, score = beam.score + score })
    end
  end
  return best_of(longer, #scores[1])
end

---transformers' beam search, in which a length leaves out the decoder's first token.
---@param session glnn.SourceSession
---@param prompt integer[]
---@param longest integer # of a text, without an end that is forced
---@param rules glnn.SearchRules
---@param ranking { model: glnn.Model, marks: glnn.Tensor }
---@return integer[]
local function search(session, prompt, longest, rules, ranking)
  local beams, ended = { { ids = prompt, slots = {}, score = 0 } }, {}
  local limit = rules.forces_end and longest + 1 or longest
  local function weigh(beam, length) return beam.score / (length - 1) ^ rules.length_penalty end
  local function finish(beam, length) table.insert(ended, { ids = beam.ids, score = weigh(beam, length) }) end

  session:keep(0)
  for _ = 2, #prompt do
    advance(session, beams, rules.beams)
  end
  for length = #prompt + 1, longest do
    local running = {}
    for rank, beam in ipairs(extend(session, beams, rules, ranking)) do
      local ends = length == limit or list.find(rules.stop_ids, beam.ids[length])
      if ends and rank <= rules.beams then finish(beam, length) end
      if not ends and #running < rules.beams then table.insert(running, beam) end
    end
    beams = running
    ended = best_of(ended, rules.beams)
    if not beams[1] then break end
    local may_grow = rules.early_stopping == "never" and rules.length_penalty > 0
    local worst = ended[rules.beams]
    local is_settled = worst
      and (rules.early_stopping == true or weigh(beams[1], may_grow and limit or length) <= worst.score)
    if is_settled then return ended[1].ids end
    jobs.report(length / limit)
  end
  if beams[1] then finish(beams[1], limit) end
  return best_of(ended, 1)[1].ids
end

---Searches for the likeliest whole reply when its first token is asked for, and then hands its tokens out.
---@param session glnn.SourceSession
---@param prompt integer[]
---@param most integer
---@param rules glnn.SearchRules
---@return glnn.Continuation
function searches.by_beams(session, prompt, most, rules)
  local found, position = nil, #prompt
  local function next_token()
    if not found then
      local ranking = { model = compile_ranking(session, rules) }
      ranking.marks = glnn.zeros(ranking.model.inputs[2].shape, { dtype = "int32", context = session.context })
      found = session:despite_losses(search, prompt, #prompt + most, rules, ranking)
      ranking.model:close()
      ranking.marks:close()
    end
    position = position + 1
    return found[position]
  end
  return { next = next_token } --[[@as any]]
end

return searches
