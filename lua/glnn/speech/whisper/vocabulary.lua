-- Whisper's special tokens, and the rules for which token may come next. Text comes first among the ids, then the end
-- of the text, the other special tokens, and last the times, of which a segment has one before it and one after.
local check = require "glnn.base.check"
local glnn = require "glnn"
local list = require "glnn.base.list"

---@class glnn.WhisperVocabulary
---@field start integer
---@field stop integer
---@field no_speech integer
---@field no_times integer
---@field first_time integer # that of 0 seconds
---@field latest_first_time integer # that a window may begin with
---@field size integer
---@field languages table<string, integer> # none for a model that knows only English
---@field codes string[] # theirs, in order
---@field tasks table<string, integer>
---@field never integer[]
---@field never_first integer[]
local Vocabulary = {}
Vocabulary.__index = Vocabulary

---@param settings table # generation_config.json
---@param size integer
---@return glnn.WhisperVocabulary
function Vocabulary.new(settings, size)
  local function id(name) return check.whole("recognizer: generation_config.json's " .. name, settings[name], 0) end
  local no_times, languages = id "no_timestamps_token_id", {}
  for token, language in pairs(settings.is_multilingual ~= false and settings.lang_to_id or {}) do
    languages[token:match "[^<|>]+"] = language
  end
  return setmetatable({
    start = id "decoder_start_token_id",
    stop = id "eos_token_id",
    no_speech = no_times - 1,
    no_times = no_times,
    first_time = no_times + 1,
    latest_first_time = no_times + 1 + (settings.max_initial_timestamp_index or size),
    size = size,
    languages = languages,
    codes = list.keys(languages),
    tasks = settings.task_to_id or {},
    never = list.join(settings.suppress_tokens or {}, { no_times }),
    never_first = list.join(settings.begin_suppress_tokens or {}, { no_times }),
  }, Vocabulary)
end

---@param id? integer
---@return boolean
function Vocabulary:is_time(id) return id ~= nil and id >= self.first_time end

---What may follow the ids so far.
---@param ids integer[] # without the prompt
---@param with_times boolean
---@return integer[] # the least id, the earliest and the latest time, and how many ids there are
function Vocabulary:limits(ids, with_times)
  local none = self.size
  if not with_times then return { 0, none, none, #ids } end
  if #ids == 0 then return { self.first_time, self.first_time, self.latest_first_time, 0 } end
  local times = list.filter(ids, function(id) return self:is_time(id) end)
  local latest = times[#times]
  if ids[#ids] ~= latest then return { 0, latest + 1, self.size, #ids } end
  local opens_segment = #ids == 1 or self:is_time(ids[#ids - 1])
  return opens_segment and { 0, none, none, #ids } or { self.stop, latest, self.size, #ids }
end

---@param ids glnn.Tensor
---@param members integer[]
---@return glnn.Tensor
local function is_among(ids, members)
  return glnn.zeros_like(ids):scatter(1, glnn.tensor(members, "int32") + 1, glnn.ones({ #members }, "int32")):bool()
end

---Chooses the next token. It is compiled.
---@param logits glnn.Tensor
---@param limits glnn.Tensor
---@param temperature glnn.Tensor
---@return glnn.Tensor # its id, and the logarithm of its probability
function Vocabulary:choose(logits, limits, temperature)
  local ids = glnn.arange(self.size):int()
  local least, earliest, latest, count = list.unpack(limits:unbind(1))
  local is_time = ids:ge(self.first_time)
  local is_untimely = is_time:logical_and(ids:lt(earliest):logical_or(ids:gt(latest)))
  local is_suppressed = is_among(ids, self.never):logical_or(is_among(ids, self.never_first):logical_and(count:eq(0)))
  local allowed = logits:masked_fill(ids:lt(least):logical_or(is_untimely):logical_or(is_suppressed), -math.huge)

  -- If the times together are likelier than any other token, one of them is chosen.
  local chances = allowed:softmax()
  local wants_time = chances:slice(1, self.first_time + 1):sum():gt(chances:narrow(1, 1, self.first_time):amax())
  allowed = allowed:masked_fill(is_time:logical_not():logical_and(wants_time), -math.huge)
  local id = allowed:unsqueeze(1):sample({ temperature = temperature }):flatten()
  return glnn.concat { id:float(), allowed:log_softmax():index_select(1, id + 1) }
end

---What the logits after the first token tell. It is compiled.
---@param logits glnn.Tensor
---@return glnn.Tensor # the probability that nobody speaks, and the position in `codes` of the likeliest language
function Vocabulary:first_impression(logits)
  local ids = list.join(list.pick(self.languages, self.codes), #self.codes == 0 and { self.start } or {})
  local language = logits:index_select(1, glnn.tensor(ids, "int32") + 1):argmax(1, true)
  return glnn.concat { logits:softmax():narrow(1, self.no_speech + 1, 1), language:float() }
end

---Splits a window's ids at each pair of times. What follows the last pair was cut off, unless a single time ends it.
---@param ids integer[]
---@return { ids: integer[], start: integer, stop: integer? }[] segments # in ticks of the times; no stop is the end
---@return integer? rest # the tick where the next window should begin, if that is not this one's end
function Vocabulary:segments(ids)
  local segments, first = {}, 1
  local function tick(id) return self:is_time(id) and id - self.first_time or nil end
  local function add_segment(last)
    segments[#segments + 1] =
      { ids = list.slice(ids, first, last), start = tick(ids[first]) or 0, stop = tick(ids[last]) }
    first = last + 1
  end
  for index = 2, #ids - 1 do
    if self:is_time(ids[index]) and self:is_time(ids[index + 1]) then add_segment(index) end
  end
  local is_finished = self:is_time(ids[#ids]) and not self:is_time(ids[#ids - 1])
  if segments[1] and not is_finished then return segments, segments[#segments].stop end
  add_segment(#ids)
  return segments, nil
end

return Vocabulary
