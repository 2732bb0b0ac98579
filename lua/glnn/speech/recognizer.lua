-- From a recording to its words. Each kind of model has a module that does the hearing.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local folders = require "glnn.files.folder"
local glnn = require "glnn"
local list = require "glnn.base.list"
local listener = require "glnn.speech.listener"
local models = require "glnn.models"
local resampling = require "glnn.audio.resampling"
local samples = require "glnn.audio.samples"
local sound_files = require "glnn.audio.files"
local streams = require "glnn.audio.streams"
local task = require "glnn.task"

---How one kind of model hears.
---@class glnn.RecognizerKind
---@field open fun(self: any, opened: glnn.ModelFiles, weights: glnn.WeightsOptions) # sets the recognizer's fields
---@field complete fun(self: any, what: string, options: glnn.TranscribeOptions) # checks its options, and adds defaults
---@field rehearse fun(self: any, play: (fun(): glnn.Stream), options: glnn.TranscribeOptions) # takes all its paths
---@field transcribe fun(self: any, play: (fun(): glnn.Stream), options: glnn.TranscribeOptions): ... # one channel

---Turns speech into text.
---@class glnn.Recognizer: glnn.Task
---@field languages string[] # the codes of those that it can be asked for, such as "en"
---@field rate integer # at which it hears
---@field encoder glnn.Model # Whisper's, from a window's features; a CTC model's, from samples to logits and ids
---@field package kind glnn.RecognizerKind
local Recognizer = {}

---@class glnn.TranscribeOptions
---@field language? string # such as "en"; by default the model's own, or else it is detected
---@field task? "transcribe"|"translate" # into English
---@field prompt? string|string[] # names, or text that might have come before, whose spelling it then favours
---@field rate? integer # of samples that are given as a tensor; by default the model's, which is usually 16000
---@field timestamps? boolean # false gives one segment for each of Whisper's windows, or one in all
---@field words? boolean # each segment also gives the times of its words
---@field full_window? boolean # false makes Whisper's cost follow the length of a short recording
---@field temperature? number # by default 0, which takes the likeliest token, and then more if the text repeats itself
---@field max_tokens? integer # for each window
---@field on_segment? fun(segment: glnn.SpeechSegment) # called as soon as each is known

local SHARED_OPTIONS = { "language", "task", "prompt", "rate", "temperature", "max_tokens", "full_window" }
local TRANSCRIBE_OPTIONS = list.join(SHARED_OPTIONS, { "timestamps", "words", "on_segment" })

---A rehearsal's plans hold for 64 times its length.
local SAMPLE_SECONDS = 0.35

---Of microphones and of sound files.
local USUAL_RATES = { 8000, 22050, 44100, 48000 }

---@class glnn.SpeechSegment
---@field start number # seconds
---@field stop number
---@field text string
---@field words? glnn.SpeechSegment[] # with the option `words`

---@param self glnn.Recognizer
---@param what string
---@param given? glnn.TranscribeOptions
---@return glnn.TranscribeOptions # a checked copy, with the model's defaults
local function checked(self, what, given)
  local options = list.copy(check.options(what, given, TRANSCRIBE_OPTIONS))
  self.kind.complete(self, what, options)
  check.flag(what, "timestamps", options.timestamps, true)
  check.flag(what, "words", options.words, false)
  options.full_window = check.flag(what, "full_window", options.full_window, true)
  options.rate = resampling.check_rate(what, options.rate or self.rate)
  if options.on_segment ~= nil then check.type(what .. ": on_segment", options.on_segment, "function") end
  return options
end

---Writes down a recording of any length. An empty or silent one gives no text.
---@param source glnn.Tensor|string|userdata # channels x frames, a sound file's path, or LÖVE's SoundData
---@param options? glnn.TranscribeOptions
---@return string text
---@return glnn.SpeechSegment[] segments
---@return string? language # unless it was neither given nor heard
function Recognizer:transcribe(source, options) return task.run(self, source, options) end

---Begins to listen to live sound. It finds where each utterance starts and ends, and hears nothing in noise.
---@param options? glnn.ListenOptions
---@return glnn.Listener
function Recognizer:listen(options)
  task.check(self)
  local own = list.copy(check.options("listen", options, list.join(SHARED_OPTIONS, listener.OPTIONS)))
  local shared, context, resample = { timestamps = false }, self.encoder.context, nil
  for _, name in ipairs(SHARED_OPTIONS) do
    shared[name] = own[name]
  end
  shared.full_window = shared.full_window or false
  own.rate = checked(self, "listen", shared).rate
  local function transcribe(bytes, rate)
    resample = resample or resampling.new(resampling.check_rate("listen", rate), self.rate, context)
    local sound = glnn.frombytes(bytes, { 1, math.floor(#bytes / 4) }, { context = context })
    local function play() return resample(streams.of { sound }) end
    return self.kind.transcribe(self, play, checked(self, "listen", shared))
  end
  return listener.start(self, own, function(bytes, rate) return task.start(self, transcribe, bytes, rate) end)
end

---@param self glnn.Recognizer
---@param source any
---@param options any
---@return function
local function prepare(self, source, options)
  options = checked(self, "transcribe", options)
  local context = self.encoder.context
  local function listen(play) return self.kind.transcribe(self, play, options) end
  if type(source) == "string" then
    local wanted = { rate = self.rate, channels = 1, context = context }
    return function() return sound_files.stream(source, wanted, listen) end
  end
  local sound, own_rate = samples.check("transcribe", source, context)
  local rate = resampling.check_rate("transcribe", own_rate or options.rate)
  return function()
    local mono, resample = sound:mean(1, true), resampling.new(rate, self.rate, context)
    return listen(function() return resample(streams.of { mono }) end)
  end
end

---@param self glnn.Recognizer
---@param source glnn.TaskSource
---@param own glnn.RecognizerOptions
local function open(self, source, own)
  if not folders.find(assert(source.folder), "config.json") then
    errors.raise("recognizer: '%s' is not a speech model's folder: it has no config.json", source.folder)
  end
  local opened = models.open(assert(source.path), models.speech)
  self.kind = require(opened.model_type == "whisper" and "glnn.speech.whisper" or "glnn.speech.ctc")
  self.kind.open(self, opened, { quantize = models.quantization("recognizer", own.weights) })
end

---@param self glnn.Recognizer
---@return function[]
local function samples_of(self)
  local context = self.encoder.context
  local function hear()
    local tone = list.map(list.range(1, math.floor(SAMPLE_SECONDS * self.rate)), math.sin)
    local mono = glnn.tensor({ tone, tone }, { context = context }):mean(1, true)
    local function play() return streams.of { mono } end
    self.kind.rehearse(self, play, checked(self, "listen", { full_window = false }))
  end
  local function resample(rate)
    return function() resampling.rehearse(rate, self.rate, context) end
  end
  return list.join({ hear }, list.map(USUAL_RATES, resample))
end

local class = task.class(Recognizer, {
  name = "glnn.Recognizer",
  what = "recognizer",
  is_family = true,
  open = open,
  prepare = prepare,
  samples = samples_of,
  describe = function(self) return self.languages[1] and ("%d languages"):format(#self.languages) or "CTC" end,
})

---@class glnn.RecognizerOptions: glnn.ModelOptions
---@field weights? "stored"|"q8"|"q4" # as the file has them, by default, or quantized to 8 or 4 bits

---Opens a Whisper or wav2vec2 model's folder, as Hugging Face has it.
---@param source string
---@param options? glnn.RecognizerOptions
---@return glnn.Recognizer
local function recognizer(source, options) return task.open(class, source, options) end

return recognizer
