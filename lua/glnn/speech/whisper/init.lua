-- Whisper: from a recording to its words, a window of 30 seconds at a time.
local Features = require "glnn.speech.whisper.features"
local Vocabulary = require "glnn.speech.whisper.vocabulary"
local alignment = require "glnn.speech.whisper.alignment"
local check = require "glnn.base.check"
local compose = require "glnn.model.compose"
local configs = require "glnn.nn.config"
local errors = require "glnn.base.errors"
local folders = require "glnn.files.folder"
local glnn = require "glnn"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local model = require "glnn.model.model"
local models = require "glnn.models"
local settings = require "glnn.speech.whisper.settings"
local short = require "glnn.speech.whisper.short"
local task = require "glnn.task"
local windows = require "glnn.speech.whisper.window"

local whisper = {}

---@class glnn.WhisperRecognizer: glnn.Recognizer
---@field tokenizer glnn.Tokenizer
---@field decoder glnn.Model|function # for one token
---@field sampler glnn.Model|function # chooses the next token
---@field detector glnn.Model # of silence, and of the language
---@field short_encoder fun(): function # made on first use
---@field aligner fun(): glnn.Model|function # likewise; reads a token, and gives the scores of the alignment heads
---@field features glnn.WhisperFeatures
---@field vocabulary glnn.WhisperVocabulary
---@field settings glnn.WhisperSettings

local FRAMES_PER_TICK, FRAMES_PER_SECOND = Features.FRAMES_PER_TICK, Features.RATE / Features.HOP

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
  while first < frames do
    local count, window = math.min(window_frames, frames - first), spectrogram:window(first)
    local ids, heard = {}, nil
    if window then
      ids, heard = jobs.part(first / frames, (first + count) / frames, windows.hear, self, window, with_times, options)
    end
    local function seconds(tick) return (first + math.min(FRAMES_PER_TICK * tick, count)) / FRAMES_PER_SECOND end
    local parts, rest = self.vocabulary:segments(ids)
    local kept = self.vocabulary:text_ids(as_one(parts)[1].ids)
    local times = options.words
      and window
      and kept[1]
      and list.map(windows.align(self, window, heard, kept, options), seconds)
    for _, part in ipairs(options.timestamps == false and as_one(parts) or parts) do
      local own = self.vocabulary:text_ids(part.ids)
      local text = self.tokenizer:decode(own)
      texts[#texts + 1] = text
      local segment = { start = seconds(part.start), stop = seconds(part.stop or count), text = trimmed(text) }
      if times then
        segment.words =
          alignment.words(self.tokenizer, own, times, options.task == "translate" and "en" or options.language)
        times = list.slice(times, #own + 1)
      end
      if segment.text ~= "" then
        segments[#segments + 1] = segment
        if options.on_segment then options.on_segment(segment) end
      end
    end
    first = first + (rest and FRAMES_PER_TICK * rest or count)
  end
  return trimmed(table.concat(texts)), segments, options.language
end

---Takes the paths that a sound would take only if it seemed to be noise, or had words.
---@param self glnn.WhisperRecognizer
---@param play fun(): glnn.Stream
---@param options glnn.TranscribeOptions
function whisper.rehearse(self, play, options)
  local window = assert(self.features:of(play):window(0))
  Features.is_steady { levels = window.levels, input = window.input, frames = window.levels:size(2) - 1 }
  options.max_tokens = 1
  options.language = self.languages[1]
  local _, heard = windows.hear(self, window, true, options)
  -- They would go on holding the rehearsal's states.
  model.rest(self.decoder --[[@as glnn.Model]])
  if not self.settings.alignment_heads[1] then return end
  windows.align(self, window, heard, { 0, 0 }, options)
  model.rest(self.aligner() --[[@as glnn.Model]])
end

---@param self glnn.WhisperRecognizer
---@param what string
---@param options glnn.TranscribeOptions
function whisper.complete(self, what, options)
  local defaults = self.settings
  local is_prompt_given = options.language or options.task
  local prompt = defaults.is_prompt_forced and is_prompt_given and {} or defaults.prompt
  local tasks = self.vocabulary.codes[1] and list.keys(self.vocabulary.tasks) or { "transcribe" }
  options.task = check.choice(what .. ": task", options.task or prompt.task or "transcribe", tasks)
  options.language = options.language or prompt.language
  options.max_tokens = options.max_tokens or defaults.max_tokens
  check.choice(what .. ": language", options.language or self.languages[1], self.languages)
  local names = type(options.prompt) == "table" and options.prompt or { options.prompt }
  for _, name in
    ipairs(names --[[@as any[] ]])
  do
    check.type(what .. ": prompt", name, "string")
  end
  options.prompt = table.concat(names --[[@as table]], ", "):match "^%s*(.*%S)"
  if options.words and not defaults.alignment_heads[1] then
    errors.unsupported "times for words: the model's generation_config.json has no alignment_heads that its decoder has"
  end
  local temperature = check.type(what .. ": temperature", options.temperature or 0, "number")
  local is_temperature = temperature >= 0 and temperature < math.huge
  if not is_temperature then errors.raise("%s: temperature must be 0 or more, got %g", what, temperature) end
  check.whole(what .. ": max_tokens", options.max_tokens or 1, 1)
end

---@return any # an input of a model
local function integers(name, count) return { name = name, shape = { count }, dtype = "int32" } end

---@param make fun(): any
---@return fun(): any # gives what that made, at the first call that was not cancelled
local function on_first_use(make)
  local made
  return function()
    made = made or make()
    return made
  end
end

---@param self glnn.WhisperRecognizer
---@param network glnn.Module
---@param options glnn.ModelOptions
local function compile_models(self, network, options)
  local function compile(from, to, ...) return task.own(self, jobs.part(from, to, glnn.compile, ...)) end
  local dtype = options.precision == "fp16" and "float16" or "float32"
  local function encode(features)
    return list.map(network:encode(features), function(part) return part:to(dtype) end)
  end
  self.encoder = compile(0.1, 0.5, encode, { { self.features.mels, self.features.window_frames } }, options)
  model.rest(self.encoder)

  local function decode(token, position, ...) return network:decode(token, position, { ... }) end
  local heard = list.map(self.encoder.outputs, function(port) return { shape = port.shape, dtype = port.dtype } end)
  local inputs = list.join({ integers("token", 1), integers("position", 1) }, heard)
  local decoder = compile(0.5, 0.95, decode, inputs, options)
  model.execution(decoder).isolates = false -- or each stepped token would copy all that was heard
  self.decoder = decoder

  local function attend(token, position, ...)
    return network:attend(token, position, { ... }, self.settings.alignment_heads)
  end
  self.aligner = on_first_use(function()
    local aligner = task.own(self, compose.compile_beside(decoder, attend, inputs, options))
    model.execution(aligner).isolates = false
    return aligner
  end)
  self.short_encoder = on_first_use(function() return short.encoder(self, network) end)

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
