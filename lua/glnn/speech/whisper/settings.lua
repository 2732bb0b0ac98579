-- How a Whisper model asks to be decoded, in its generation_config.json. As in transformers, that file's do_sample and
-- temperature count for nothing.
local check = require "glnn.base.check"
local code_of = require "glnn.speech.whisper.languages"
local generation = require "glnn.models.generation"
local json = require "glnn.files.json"
local list = require "glnn.base.list"

local settings = {}

---@class glnn.WhisperPrompt
---@field language? string
---@field task? string

---@class glnn.WhisperSettings
---@field prompt glnn.WhisperPrompt
---@field is_prompt_forced boolean # it is from forced_decoder_ids, which a caller's language or task replaces whole
---@field positions integer # of the decoder
---@field max_tokens? integer
---@field no_speech_threshold number
---@field logprob_threshold number
---@field compression_ratio_threshold? number # of the tokens' ids, as transformers measures it
---@field alignment_heads integer[][] # the layer and the head, from 0, of those that follow the words
---@field median_filter_width integer
---@field sampling { top_k: integer?, top_p: number?, min_p: number? }

---Those of Whisper's authors.
local NO_SPEECH_THRESHOLD, LOGPROB_THRESHOLD = 0.6, -1

---@param ids table<string, integer>
---@param wanted any
---@return string?
local function name_of(ids, wanted)
  for name, id in pairs(ids) do
    if id == wanted then return name end
  end
  return nil
end

---The older way to give a prompt: pairs of a position and an id, with null for a language that is detected.
---@param config glnn.Config
---@param vocabulary glnn.WhisperVocabulary
---@return glnn.WhisperPrompt
local function forced_prompt(config, vocabulary)
  local prompt = {}
  for _, pair in ipairs(config:get("forced_decoder_ids", "table", {})) do
    local id = check.type(("each of forced_decoder_ids in %s"):format(config.name), pair, "table")[2]
    local language, task = name_of(vocabulary.languages, id), name_of(vocabulary.tasks, id)
    local is_known = language or task or id == vocabulary.no_times or id == nil or id == json.null
    if not is_known then config:refuse "forced_decoder_ids" end
    prompt.language = language or prompt.language
    prompt.task = task or prompt.task
  end
  return prompt
end

---@param config glnn.Config
---@param vocabulary glnn.WhisperVocabulary
---@return glnn.WhisperPrompt
local function named_prompt(config, vocabulary)
  local language, task = config:get("language", "string"), config:get("task", "string")
  language = language and code_of(language)
  local is_english_only = not vocabulary.codes[1]
  local knows_language = is_english_only and language == "en" or vocabulary.languages[language]
  local knows_task = is_english_only and task == "transcribe" or vocabulary.tasks[task]
  if language and not knows_language then config:refuse "language" end
  if task and not knows_task then config:refuse "task" end
  return { language = language, task = task }
end

---Distilled models often keep their teacher's list, which then tells nothing.
---@param config glnn.Config
---@param model_config glnn.Config
---@return integer[][]
local function alignment_heads(config, model_config)
  local function is_below(number, key) return list.find(list.range(0, model_config:count(key) - 1), number) ~= nil end
  local heads = config:get("alignment_heads", "table", {})
  local exist = list.all(
    heads,
    function(place)
      return type(place) == "table"
        and is_below(place[1], "decoder_layers")
        and is_below(place[2], "decoder_attention_heads")
    end
  )
  return exist and heads or {}
end

---@param config glnn.Config # generation_config.json
---@param model_config glnn.Config # config.json
---@param vocabulary glnn.WhisperVocabulary
---@return glnn.WhisperSettings
function settings.read(config, model_config, vocabulary)
  generation.refuse_others(config, { "begin_suppress_tokens", "suppress_tokens" })
  config:expect_all { condition_on_prev_tokens = false, _detect_timestamp_from_logprob = true }
  local is_forced = not (config:has "language" or config:has "task")
  local forcing = config:has "forced_decoder_ids" and config or model_config
  local length = config:has "max_new_tokens" and "max_new_tokens" or "max_length"
  return {
    prompt = is_forced and forced_prompt(forcing, vocabulary) or named_prompt(config, vocabulary),
    is_prompt_forced = is_forced,
    positions = model_config:count "max_target_positions",
    max_tokens = config:has(length) and config:count(length) or nil,
    no_speech_threshold = config:get("no_speech_threshold", "number", NO_SPEECH_THRESHOLD),
    logprob_threshold = config:get("logprob_threshold", "number", LOGPROB_THRESHOLD),
    compression_ratio_threshold = config:get("compression_ratio_threshold", "number"),
    alignment_heads = alignment_heads(config, model_config),
    median_filter_width = model_config:count("median_filter_width", 7),
    sampling = {
      top_k = config:get("top_k", "number"),
      top_p = config:get("top_p", "number"),
      min_p = config:get("min_p", "number"),
    },
  }
end

return settings
