-- Whisper: from a recording to its words, a window of 30 seconds at a time.
local Features = require "glnn.speech.whisper.features"
local Vocabulary = require "glnn.speech.whisper.vocabulary"
local check = require "glnn.base.check"
local configs = require "glnn.nn.config"
local errors = require "glnn.base.errors"
local folders = require "glnn.files.folder"
local glnn = require "glnn"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local models = require "glnn.models"
local settings = require "glnn.speech.whisper.settings"
local task = require "glnn.task"

local whisper = {}

---@class glnn.WhisperRecognizer: glnn.Recognizer
---@field tokenizer glnn.Tokenizer
---@field decoder glnn.Model|function # for one token
---@field package sampler glnn.Model|function # chooses the next token
---@field package detector glnn.Model # of silence, and of the language
---@field package features glnn.WhisperFeatures
---@field package vocabulary glnn.WhisperVocabulary
---@field package settings glnn.WhisperSettings

local FRAMES_PER_TICK, FRAMES_PER_SECOND = Features.FRAMES_PER_TICK, Features.RATE / Features.HOP

---A prompt is read as the text that came before, of which the end fills at most half of the decoder.
---@param self glnn.WhisperRecognizer
---@param prompt string
---@return integer[]
local function prompt_ids(self, prompt)
  local ids = self.tokenizer:encode(" " .. prompt, { special = false, literal = true })
  local room = math.floor(self.settings.positions / 2) - 1
  return list.join({ self.vocabulary.previous }, list.slice(ids, math.max(#ids - room + 1, 1)))
end

---Whisper invents words for noise. A window is dropped if the model thinks that nobody speaks, and either the sound is
---steady or, by its authors' test, the model is unsure of its tokens.
---@param self glnn.WhisperRecognizer
---@param window glnn.WhisperWindow
---@param with_times boolean
---@param options glnn.TranscribeOptions # gets the language, if it has none and there is speech
---@return integer[] ids
local function hear(self, window, with_times, options)
  local vocabulary, heard, position = self.vocabulary, { self.encoder(window.input) }, 0
  local function read(id)
    position = position + 1
    return self.decoder({ id }, { position }, list.unpack(heard))
  end

  local logits = read(vocabulary.start)
  local no_speech, likeliest = list.unpack(jobs.read(self.detector(logits)))
  local seems_empty = no_speech > self.settings.no_speech_threshold
  if seems_empty and Features.is_steady(window) then return {} end
  local language = options.language or self.languages[likeliest]
  local prompt = vocabulary.codes[1] and { vocabulary.languages[language], vocabulary.tasks[options.task] } or {}
  if options.prompt then
    position = 0
    prompt = list.join(prompt_ids(self, options.prompt --[[@as string]]), { vocabulary.start }, prompt)
  end
  for _, id in ipairs(list.join(prompt, with_times and {} or { vocabulary.no_times })) do
    logits = read(id)
  end

  local ids, log_probability = {}, 0
  for _ = 1, math.min(options.max_tokens or math.huge, self.settings.positions - position) do
    local choice = jobs.read(self.sampler(logits, vocabulary:limits(ids, with_times), options.temperature or 0))
    local id = math.floor(choice[1])
    log_probability = log_probability + choice[2]
    if id == vocabulary.stop then break end
    ids[#ids + 1] = id
    logits = read(id)
  end
  if seems_empty and log_probability / (#ids + 1) < self.settings.logprob_threshold then return {} end
  options.language = language
  return ids
end

---@param parts glnn.WhisperSegment[]
---@return glnn.WhisperSegment[]
local function as_one(parts)
  local ids = {}
  for _, part in ipairs(parts) do
    list.append(ids, part.ids)
  end
  return { { ids = ids, start = parts[1].start, stop = parts[#parts].stop } }
end

---@param text string
---@return string
local function trimmed(text) return text:match "^%s*(.*%S)" or "" end

---@param self glnn.WhisperRecognizer
---@param play fun(): glnn.Stream # gives one channel at Whisper's rate
---@param options glnn.TranscribeOptions
---@return string text
---@return glnn.SpeechSegment[]
---@return string? language
function whisper.transcribe(self, play, options)
  local spectrogram, segments, texts = self.features:of(play), {}, {}
  local first, frames, window_frames = 0, spectrogram.frames, self.features.window_frames
  -- Without times, a word that two windows share would be lost.
  local with_times = options.timestamps ~= false or frames > window_frames
  local function is_text(id) return id < self.vocabulary.stop end
  while first < frames do
    local count, window = math.min(window_frames, frames - first), spectrogram:window(first)
    local ids = window and jobs.part(first / frames, (first + count) / frames, hear, self, window, with_times, options)
    local function seconds(tick) return (first + math.min(FRAMES_PER_TICK * tick, count)) / FRAMES_PER_SECOND end
    local parts, rest = self.vocabulary:segments(ids or {})
    for _, part in ipairs(options.timestamps == false and as_one(parts) or parts) do
      local text = self.tokenizer:decode(list.filter(part.ids, is_text))
      texts[#texts + 1] = text
      local segment = { start = seconds(part.start), stop = seconds(part.stop or count), text = trimmed(text) }
      if segment.text ~= "" then
        segments[#segments + 1] = segment
        if options.on_segment then options.on_segment(segment) end
      end
    end
    first = first + (rest and FRAMES_PER_TICK * rest or count)
  end
  return trimmed(table.concat(texts)), segments, options.language
end

---@param self glnn.WhisperRecognizer
---@param options glnn.TranscribeOptions
function whisper.complete(self, options)
  local defaults = self.settings
  local is_prompt_given = options.language or options.task
  local prompt = defaults.is_prompt_forced and is_prompt_given and {} or defaults.prompt
  local tasks = self.vocabulary.codes[1] and list.keys(self.vocabulary.tasks) or { "transcribe" }
  options.task = check.choice("transcribe: task", options.task or prompt.task or "transcribe", tasks)
  options.language = options.language or prompt.language
  options.max_tokens = options.max_tokens or defaults.max_tokens
  check.choice("transcribe: language", options.language or self.languages[1], self.languages)
  local names = type(options.prompt) == "table" and options.prompt or { options.prompt }
  for _, name in
    ipairs(names --[[@as any[] ]])
  do
    check.type("transcribe: prompt", name, "string")
  end
  options.prompt = table.concat(names, ", "):match "^%s*(.*%S)"
  local temperature = check.type("transcribe: temperature", options.temperature or 0, "number")
  local is_temperature = temperature >= 0 and temperature < math.huge
  if not is_temperature then errors.raise("transcribe: temperature must be 0 or more, got %g", temperature) end
  check.whole("transcribe: max_tokens", options.max_tokens or 1, 1)
end

---@return any # an input of a model
local function integers(name, count) return { name = name, shape = { count }, dtype = "int32" } end

---@param self glnn.WhisperRecognizer
---@param network glnn.Module
---@param options glnn.ModelOptions
local function compile_models(self, network, options)
  local function compile(from, to, ...) return task.own(self, jobs.part(from, to, glnn.compile, ...)) end
  local function encode(features) return network:encode(features) end
  self.encoder = compile(0.1, 0.5, encode, { { self.features.mels, self.features.window_frames } }, options)

  local function decode(token, position, ...) return network:decode(token, position, { ... }) end
  local heard = list.map(self.encoder.outputs, function(port) return port.shape end)
  local inputs = list.join({ integers("token", 1), integers("position", 1) }, heard)
  self.decoder = compile(0.5, 0.95, decode, inputs, options)

  local vocabulary, place = self.vocabulary, { context = options.context }
  local function choose(logits, limits, temperature)
    local sampling = list.copy(self.settings.sampling) ---@type table
    sampling.temperature = temperature
    return vocabulary:choose(logits, limits, sampling)
  end
  self.sampler = compile(0.95, 0.98, choose, { { vocabulary.size }, integers("limits", 4), {} }, place)
  local function detect(logits) return vocabulary:detect(logits) end
  self.detector = compile(0.98, 1, detect, { { vocabulary.size } }, place)
end

---@param self glnn.WhisperRecognizer
---@param opened glnn.ModelFiles
---@param weights glnn.WeightsOptions
function whisper.open(self, opened, weights)
  local folder, options = opened.folder, task.model_options(self)
  if not folders.find(folder, "generation_config.json") then
    errors.raise("recognizer: '%s' is not a Whisper model's folder: it has no generation_config.json", folder)
  end
  self.rate = Features.RATE
  local config, generation = opened.config, configs.optional(folder, "generation_config.json")
  self.vocabulary = Vocabulary.new(generation, config:count "vocab_size")
  self.settings = settings.read(generation, config, self.vocabulary)
  self.languages = self.vocabulary.codes[1] and list.slice(self.vocabulary.codes) or { "en" }

  local network = models.build(opened, weights)
  self.tokenizer = require("glnn.text").tokenizer(folder)
  self.features = jobs.part(0, 0.1, Features.open, folder, config, options.context)
  task.own(self, self.features.transform)
  compile_models(self, network, options)
end

return whisper
