-- Whisper's special tokens, and the rules for which token may come next. Text comes first among the ids, then the end
-- of the text, the other special tokens, and last the times, of which a segment has one before it and one after.
local check = require "glnn.base.check"
local code_of = require "glnn.speech.whisper.languages"
local errors = require "glnn.base.errors"
local glnn = require "glnn"
local list = require "glnn.base.list"

---@class glnn.WhisperVocabulary
---@field start integer
---@field stop integer
---@field previous integer # begins a prompt
---@field no_speech integer
---@field no_times integer
---@field first_time integer # that of 0 seconds
---@field latest_first_time integer # that a window may begin with
---@field size integer
---@field languages table<string, integer> # none for a model that knows only English
---@field codes string[] # theirs, in order
---@field tasks table<string, integer>
---@field suppressed integer[]
---@field suppressed_first integer[] # as the first token
local Vocabulary = {}
Vocabulary.__index = Vocabulary

---@param config glnn.Config # generation_config.json
---@param size integer
---@return glnn.WhisperVocabulary
function Vocabulary.new(config, size)
  local function check_id(key, id)
    local what = ("%s in %s"):format(key, config.name)
    if check.whole(what, id, 0) >= size then errors.raise("%s is %d, but vocab_size is %d", what, id, size) end
    return math.floor(id)
  end
  local function id_of(key)
    local id = config.values[key]
    local is_list_of_one = type(id) == "table" and #id == 1
    return check_id(key, is_list_of_one and id[1] or config:require(key, "number"))
  end
  local function ids_of(key)
    local ids = {}
    for name, id in pairs(config:get(key, "table", {})) do
      ids[type(name) == "string" and code_of(name) or name] = check_id(key, id)
    end
    return ids
  end
  -- As in transformers, an id that the model lacks is no error here.
  local function suppressed_by(key)
    local function exists(id) return check.whole(("%s in %s"):format(key, config.name), id) >= 0 and id < size end
    return list.filter(config:get(key, "table", {}), exists)
  end

  local no_times = id_of "no_timestamps_token_id"
  local is_multilingual = config:get("is_multilingual", "boolean", true) and config:has "lang_to_id"
  local languages = is_multilingual and ids_of "lang_to_id" or {}
  if next(languages) then config:require("task_to_id", "table") end
  return setmetatable({
    start = id_of "decoder_start_token_id",
    stop = id_of "eos_token_id",
    previous = config:has "prev_sot_token_id" and id_of "prev_sot_token_id" or no_times - 2,
    no_speech = no_times - 1,
    no_times = no_times,
    first_time = no_times + 1,
    latest_first_time = no_times + 1 + config:get("max_initial_timestamp_index", "number", size),
    size = size,
    languages = languages,
    codes = list.keys(languages),
    tasks = next(languages) and ids_of "task_to_id" or {},
    suppressed = list.join(suppressed_by "suppress_tokens", { no_times }),
    suppressed_first = list.join(suppressed_by "begin_suppress_tokens", { no_times }),
  }, Vocabulary)
end

---@param id? integer
---@return boolean
function Vocabulary:is_time(id) return id ~= nil and id >= self.first_time end

---@param ids integer[]
---@return integer[] # without times and other special tokens
function Vocabulary:text_ids(ids)
  return list.filter(ids, function(id) return id < self.stop end)
end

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
---@param sampling table # the options of `sample`
---@return glnn.Tensor # its id, and the logarithm of its probability
function Vocabulary:choose(logits, limits, sampling)
  local ids = glnn.arange(self.size):int()
  local least, earliest, latest, count = list.unpack(limits:unbind(1))
  local is_time = ids:ge(self.first_time)
  local is_untimely = is_time:logical_and(ids:lt(earliest):logical_or(ids:gt(latest)))
  local is_too_early = is_among(ids, self.suppressed_first):logical_and(count:eq(0))
  local is_suppressed = is_among(ids, self.suppressed):logical_or(is_too_early)
  local allowed = logits:masked_fill(ids:lt(least):logical_or(is_untimely):logical_or(is_suppressed), -math.huge)

  -- If the times together are likelier than any other token, one of them is chosen.
  local chances = allowed:softmax()
  local wants_time = chances:slice(1, self.first_time + 1):sum():gt(chances:narrow(1, 1, self.first_time):amax())
  allowed = allowed:masked_fill(is_time:logical_not():logical_and(wants_time), -math.huge)
  local id = allowed:unsqueeze(1):sample(sampling):flatten()
  return glnn.concat { id:float(), allowed:log_softmax():index_select(1, id + 1) }
end

---Detects silence and the language, from the logits after the first token. It is compiled.
---@param logits glnn.Tensor
---@return glnn.Tensor # the probability that nobody speaks, and the position in `codes` of the likeliest language
function Vocabulary:detect(logits)
  local ids = list.join(list.pick(self.languages, self.codes), #self.codes == 0 and { self.start } or {})
  local language = logits:index_select(1, glnn.tensor(ids, "int32") + 1):argmax(1, true)
  return glnn.concat { logits:softmax():narrow(1, self.no_speech + 1, 1), language:float() }
end

---@class glnn.WhisperSegment
---@field ids integer[]
---@field start integer # in ticks of the times
---@field stop? integer # none is the window's end

---Splits a window's ids at each pair of times. What follows the last pair was cut off, unless a single time ends it.
---@param ids integer[]
---@return glnn.WhisperSegment[] segments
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
