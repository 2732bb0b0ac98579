-- Whisper: from a recording to its words, a window of 30 seconds at a time.
local Features = require "glnn.speech.whisper.features"
local Vocabulary = require "glnn.speech.whisper.vocabulary"
local audio = require "glnn.audio"
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local folders = require "glnn.files.folder"
local glnn = require "glnn"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local network = require "glnn.speech.whisper.network"
local resampling = require "glnn.audio.resampling"
local sounds = require "glnn.audio.samples"
local task = require "glnn.task"

---Turns speech into text.
---@class glnn.Recognizer: glnn.Task
---@field languages string[] # the codes of those that it knows, such as "en"
---@field tokenizer glnn.Tokenizer
---@field encoder glnn.Model # from a window's features to what the decoder attends to
---@field decoder glnn.Model|function # for one token
---@field package chooser glnn.Model|function
---@field package judge glnn.Model
---@field package features glnn.WhisperFeatures
---@field package vocabulary glnn.WhisperVocabulary
---@field package most_tokens integer
local Recognizer = {}

---@class glnn.TranscribeOptions
---@field language? string # such as "en"; by default it is detected
---@field task? "transcribe"|"translate" # into English
---@field rate? integer # of samples that are given as a tensor; 16000 by default
---@field timestamps? boolean # false gives one segment for each window, and cuts a long recording blindly
---@field temperature? number # 0, the default, takes the likeliest token
---@field max_tokens? integer # for each window
---@field on_segment? fun(segment: glnn.SpeechSegment) # called as soon as each is known

local TRANSCRIBE_OPTIONS = { "language", "task", "rate", "timestamps", "temperature", "max_tokens", "on_segment" }

---@class glnn.SpeechSegment
---@field start number # seconds
---@field stop number
---@field text string

local FRAMES_PER_TICK, FRAMES_PER_SECOND = 2, Features.RATE / Features.HOP

---Whisper invents words for silence. A window is dropped if it is this quiet, or by its authors' test: the model thinks
---that nobody speaks, and is unsure of its tokens.
local SILENCE, NO_SPEECH, UNSURE = 1e-4, 0.6, -1

---@param self glnn.Recognizer
---@param window glnn.Tensor
---@param options glnn.TranscribeOptions # gets the language, if it has none and there is speech
---@return integer[] ids
local function hear(self, window, options)
  local vocabulary, heard, position = self.vocabulary, { self.encoder(window) }, 0
  local function read(id)
    position = position + 1
    return self.decoder({ id }, { position }, list.unpack(heard))
  end

  local logits = read(vocabulary.start)
  local no_speech, likeliest = list.unpack(jobs.read(self.judge(logits)))
  local language, with_times = options.language or self.languages[likeliest], options.timestamps ~= false
  local prompt = vocabulary.codes[1] and { vocabulary.languages[language], vocabulary.tasks[options.task] } or {}
  for _, id in ipairs(list.join(prompt, with_times and {} or { vocabulary.no_times })) do
    logits = read(id)
  end

  local ids, certainty = {}, 0
  for _ = 1, math.min(options.max_tokens or math.huge, self.most_tokens - position) do
    local choice = jobs.read(self.chooser(logits, vocabulary:limits(ids, with_times), options.temperature or 0))
    local id = math.floor(choice[1])
    certainty = certainty + choice[2]
    if id == vocabulary.stop then break end
    ids[#ids + 1] = id
    logits = read(id)
  end
  if no_speech > NO_SPEECH and certainty / (#ids + 1) < UNSURE then return {} end
  options.language = language
  return ids
end

---@param self glnn.Recognizer
---@param given? glnn.TranscribeOptions
---@return glnn.TranscribeOptions # a checked copy
local function checked(self, given)
  local options = list.copy(check.options("transcribe", given, TRANSCRIBE_OPTIONS))
  local tasks = self.vocabulary.codes[1] and list.keys(self.vocabulary.tasks) or { "transcribe" }
  options.task = check.choice("transcribe: task", options.task or "transcribe", tasks)
  check.choice("transcribe: language", options.language or self.languages[1], self.languages)
  check.flag("transcribe", "timestamps", options.timestamps, true)
  check.type("transcribe: temperature", options.temperature or 0, "number")
  resampling.check_rate("transcribe", options.rate or Features.RATE)
  check.whole("transcribe: max_tokens", options.max_tokens or 1, 1)
  if options.on_segment then check.type("transcribe: on_segment", options.on_segment, "function") end
  return options
end

---@param self glnn.Recognizer
---@param source any
---@param rate? integer
---@return glnn.Tensor # one axis, at Whisper's rate
local function recording(self, source, rate)
  local wanted = { rate = Features.RATE, channels = 1, context = self.encoder.context }
  if type(source) == "string" then return audio.load(source, wanted)[1] end
  local sound, own_rate = sounds.check("transcribe", source, wanted.context)
  return audio.resample(sound:mean(1), own_rate or rate or Features.RATE, Features.RATE)
end

---@param samples glnn.Tensor
---@param first integer # frame, from 0
---@param count integer
---@return boolean
local function is_silent(samples, first, count)
  local part = samples:narrow(1, first * Features.HOP + 1, count * Features.HOP)
  if not jobs.read(part:isfinite():all()) then errors.raise("transcribe: the recording holds NaN or infinity") end
  return jobs.read((part - part:mean()):abs():amax()) < SILENCE
end

---@param self glnn.Recognizer
---@param source any
---@param options glnn.TranscribeOptions
---@return string text
---@return glnn.SpeechSegment[]
---@return string? language
local function transcribe(self, source, options)
  local samples, segments, texts = recording(self, source, options.rate), {}, {}
  local frames, first, features = math.floor(#samples / Features.HOP), 0, nil
  local function is_text(id) return id < self.vocabulary.stop end
  local function trimmed(text) return text:match "^%s*(.*%S)" or "" end
  while first < frames do
    local count, ids = math.min(self.features.window_frames, frames - first), {}
    if not is_silent(samples, first, count) then
      features = features or self.features:of(samples)
      ids =
        jobs.part(first / frames, (first + count) / frames, hear, self, self.features:window(features, first), options)
    end
    local function seconds(tick) return (first + math.min(FRAMES_PER_TICK * tick, count)) / FRAMES_PER_SECOND end
    local found, rest = self.vocabulary:segments(ids)
    for _, part in ipairs(found) do
      texts[#texts + 1] = self.tokenizer:decode(list.filter(part.ids, is_text))
      local segment = { start = seconds(part.start), stop = seconds(part.stop or count), text = trimmed(texts[#texts]) }
      if segment.text ~= "" then
        segments[#segments + 1] = segment
        if options.on_segment then options.on_segment(segment) end
      end
    end
    first = first + (rest and FRAMES_PER_TICK * rest or count)
  end
  return trimmed(table.concat(texts)), segments, options.language
end

---Writes down a recording of any length. An empty or silent one gives no text.
---@param source glnn.Tensor|string|userdata # channels x frames, a sound file's path, or LÖVE's SoundData
---@param options? glnn.TranscribeOptions
---@return string text
---@return glnn.SpeechSegment[] segments
---@return string? language # unless it was neither given nor heard
function Recognizer:transcribe(source, options) return task.run(self, source, options) end

---@param self glnn.Recognizer
---@param source any
---@param options any
---@return function
local function prepare(self, source, options)
  options = checked(self, options)
  if type(source) ~= "string" then sounds.check("transcribe", source, self.encoder.context) end
  return function() return transcribe(self, source, options) end
end

---@param folder string
---@param name string
---@return table
local function settings_in(folder, name)
  if not folders.find(folder, name) then
    errors.raise("recognizer: '%s' is not a Whisper model's folder: it has no %s", folder, name)
  end
  return folders.settings(folder, name)
end

---@return any # an input of a model
local function integers(name, count) return { name = name, shape = { count }, dtype = "int32" } end

---@param self glnn.Recognizer
---@param checkpoint glnn.Checkpoint
---@param config table
---@param options glnn.ModelOptions
local function compile_models(self, checkpoint, config, options)
  local weights = network.weights(checkpoint, "model.")
  local window_frames, place = FRAMES_PER_TICK * config.max_source_positions, { context = options.context }
  self.features = jobs.part(0, 0.1, Features.new, config.num_mel_bins, window_frames, options.context)
  task.own(self, self.features.transform)

  local dense_weights = network.weights(checkpoint, "model.", true)
  local function encode(features) return network.encode(dense_weights, config, features) end
  self.encoder = jobs.part(0.1, 0.5, glnn.compile, encode, { { config.num_mel_bins, window_frames } }, options)
  task.own(self, self.encoder)

  local cache = network.new_cache(config, options.context)
  local function decode(id, position, ...) return network.decode(weights, config, cache, id, position, { ... }) end
  local heard = list.map(self.encoder.outputs, function(port) return port.shape end)
  local inputs = list.join({ integers("token", 1), integers("position", 1) }, heard)
  self.decoder = task.own(self, jobs.part(0.5, 0.95, glnn.compile, decode, inputs, options))

  local vocabulary, logits = self.vocabulary, { config.vocab_size }
  local function choose(...) return vocabulary:choose(...) end
  self.chooser = glnn.compile(choose, { logits, integers("limits", 4), {} }, place)
  task.own(self, self.chooser)
  self.judge = glnn.compile(function(first) return vocabulary:first_impression(first) end, { logits }, place)
  task.own(self, self.judge)
end

---@param self glnn.Recognizer
---@param source glnn.Source
local function open(self, source)
  local folder = assert(source.folder)
  local config = settings_in(folder, "config.json")
  if config.model_type ~= "whisper" then
    errors.raise("recognizer: '%s' holds a model of type %s, not whisper", folder, check.describe(config.model_type))
  end
  self.vocabulary = Vocabulary.new(settings_in(folder, "generation_config.json"), config.vocab_size)
  self.most_tokens = config.max_target_positions
  self.languages = self.vocabulary.codes[1] and list.slice(self.vocabulary.codes) or { "en" }
  self.tokenizer = require("glnn.text").tokenizer(folder)
  compile_models(self, glnn.open_checkpoint(folder), config, task.model_options(self))
end

local class = task.class(Recognizer, {
  name = "glnn.Recognizer",
  what = "recognizer",
  is_family = true,
  open = open,
  prepare = prepare,
  describe = function(self) return ("%d languages"):format(#self.languages) end,
})

---Opens a Whisper model's folder, which has config.json, generation_config.json, tokenizer.json and safetensors.
---@param source string
---@param options? glnn.ModelOptions
---@return glnn.Recognizer
local function recognizer(source, options) return task.open(class, source, options) end

return recognizer
