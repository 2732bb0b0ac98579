-- From a text to its sound, a sentence at a time. Each kind of model has a module that makes its inputs.
local check = require "glnn.base.check"
local glnn = require "glnn"
local jobs = require "glnn.base.jobs"
local kokoro = require "glnn.speech.kokoro"
local list = require "glnn.base.list"
local piper = require "glnn.speech.piper"
local resampling = require "glnn.audio.resampling"
local stream = require "glnn.speech.stream"
local streams = require "glnn.audio.streams"
local task = require "glnn.task"
local timing = require "glnn.speech.timing"
local vocoder = require "glnn.speech.vocoder"

---How one kind of model speaks.
---@class glnn.VoiceKind
---@field OPTIONS string[] # its own
---@field SPEAK_OPTIONS string[]
---@field sample fun(self: any): string, glnn.SpeakOptions # one of its phonemes, and what it needs to say it
---@field NORMALIZES boolean # by default
---@field open fun(self: any, source: glnn.TaskSource, options: glnn.VoiceOptions) # sets the voice's fields
---@field prepare fun(self: any, options: glnn.SpeakOptions, speed: number): glnn.Utterance # checks its own options

---How a text is to be said.
---@class glnn.Utterance
---@field language? string
---@field check_pronounceable fun(text: string) # refuses what `pronounce` would get wrong
---@field pronounce fun(text: string): string[] # the phonemes of each sentence
---@field pieces fun(sentence: string): { inputs: table, symbols: string[] }[] # for each run of the model

---@class glnn.Manner
---@field utterance glnn.Utterance
---@field pause number
---@field pitch integer # in hundredths
---@field normalizes boolean

---Turns text into speech.
---@class glnn.Voice: glnn.Task
---@field model glnn.Model # one from a Piper file is run in two parts, and so has no plans of its own
---@field rate integer # of its sound
---@field speakers table<string, integer> # their numbers by name, if it has several
---@field package kind glnn.VoiceKind
---@field package run_model fun(inputs: table): table<string, glnn.Tensor>
---@field package resamplers table<integer, fun(sound: glnn.Stream): glnn.Stream> # by pitch
---@field package phonemize? fun(text: string, language?: string): string|string[]
local Voice = {}

---@class glnn.VoiceOptions: glnn.ModelOptions
---@field weights? "stored"|"q8" # its matrices: as the file has them, by default, or quantized to 8 bits
---@field config? string|table # the path of its JSON, or that decoded; by default the model's path plus ".json"
---@field names? table<string, string> # for a packed voice: how each is said, in ordinary words or as /IPA/
---@field style? glnn.Style # Kokoro's: a name such as "af_heart", a .bin or .npy file, or its numbers
---@field language? string # Kokoro's, as espeak-ng names it; by default that of the style's name, or "en-us"
---@field phonemize? fun(text: string, language: string): string|string[] # in IPA; by default glnn.speech.phonemize

---@class glnn.SpeakOptions
---@field phonemes? boolean # the text is phonemes already
---@field speed? number # 1 by default
---@field pitch? number # from 0.5 to 2, as a ratio; it leaves the speed alone
---@field speaker? string|integer # a name, or a number from 0
---@field noise_scale? number # how much the sound varies; 0, with noise_w, makes it the same each time
---@field noise_w? number # how much the rhythm varies
---@field pause? number # seconds between sentences; 0.2 by default
---@field normalize? boolean # each sentence peaks at full scale, as Piper's do by default
---@field style? glnn.Style # in place of the voice's
---@field language? string # likewise

local OPTIONS = { "config", "phonemize" }
local SPEAK_OPTIONS = { "speed", "pitch", "pause", "normalize" }

---A sound with fewer frames is a click, not speech, and one with a lower peak is silence. Neither is made louder.
local FEWEST_FRAMES, LOWEST_PEAK = 1024, 1e-8

---A rehearsal's plans hold for 64 times its length.
local SAMPLE_PHONEMES, SAMPLE_PITCHES = 8, { 85, 120 }

---An allocation cannot be cut into steps. So a rehearsal also takes the memory for the longest sound of a stream.
local LONGEST_SECONDS, MOST_SAMPLE_PHONEMES = 5.5, 256

---@param self glnn.Voice
---@param text string
---@param utterance glnn.Utterance
---@return string[] # the phonemes of each sentence
local function pronounce(self, text, utterance)
  if not self.phonemize then return utterance.pronounce(text) end
  local sentences = self.phonemize(text, utterance.language)
  sentences = type(sentences) == "table" and sentences or { sentences or false }
  for _, sentence in ipairs(sentences) do
    check.type("speak: what phonemize gives", sentence, "string")
  end
  return sentences --[[@as string[] ]]
end

---@param sound glnn.Tensor
---@return glnn.Tensor
local function normalized(sound)
  if sound:size(2) < FEWEST_FRAMES then return sound end
  local peak = sound:abs():amax()
  return sound / peak:masked_fill(peak:lt(LOWEST_PEAK), 1)
end

---A sound that was said more slowly by the pitch's ratio is played faster by it.
---@param self glnn.Voice
---@param sound glnn.Tensor
---@param pitch integer # in hundredths
---@return glnn.Tensor
local function pitched(self, sound, pitch)
  self.resamplers[pitch] = self.resamplers[pitch] or resampling.new(pitch, 100, self.model.context)
  return streams.collect("speak", self.resamplers[pitch](streams.of { sound }))
end

---@param self glnn.Voice
---@param sentences string[] # of phonemes
---@param manner glnn.Manner
---@param first_pause number # seconds, before them
---@return glnn.Tensor
---@return glnn.SpokenPiece[]
local function speak(self, sentences, manner, first_pause)
  local pieces = {}
  for _, sentence in ipairs(sentences) do
    list.append(pieces, manner.utterance.pieces(sentence))
  end
  local place, sounds, frames = { context = self.model.context }, {}, 0
  local function add(sound)
    sounds[#sounds + 1] = sound
    frames = frames + sound:size(2)
    return frames / self.rate
  end
  for index, piece in ipairs(pieces) do
    local outputs = jobs.part((index - 1) / #pieces, index / #pieces, self.run_model, piece.inputs)
    local ports = self.model.outputs
    local sound = pitched(self, outputs[ports[1].name]:reshape(1, -1), manner.pitch)
    local pause_frames = math.floor((index == 1 and first_pause or manner.pause) * self.rate)
    piece.start = pause_frames > 0 and add(glnn.zeros({ 1, pause_frames }, place)) or frames / self.rate
    piece.stop = add(manner.normalizes and normalized(sound) or sound)
    piece.durations = ports[2] and outputs[ports[#ports].name]
  end
  return sounds[2] and glnn.concat(sounds, 2) or sounds[1] or glnn.zeros({ 1, 0 }, place), pieces
end

---@param self glnn.Voice
---@param what string
---@param options any
---@param more string[] # the names of the options that only this method takes
---@return glnn.Manner
---@return table options # checked
local function manner_of(self, what, options, more)
  options = check.options(what, options, list.join(SPEAK_OPTIONS, self.kind.SPEAK_OPTIONS, more))
  local speed = check.within(what .. ": speed", options.speed or 1, 0.2, 5)
  local pitch = math.floor(100 * check.within(what .. ": pitch", options.pitch or 1, 0.5, 2) + 0.5)
  local manner = {
    utterance = self.kind.prepare(self, options, speed / (pitch / 100)),
    pause = check.within(what .. ": pause", options.pause or 0.2, 0, 60),
    pitch = pitch,
    normalizes = check.flag(what, "normalize", options.normalize, self.kind.NORMALIZES),
  }
  return manner, options
end

---Begins to say a text that comes in pieces, as a reply's does. It leaves out markup and emoji.
---@param options? glnn.StreamOptions
---@return glnn.Speech
function Voice:stream(options)
  task.check(self)
  local manner, checked = manner_of(self, "stream", options, stream.OPTIONS)
  local function check_pronounceable(text)
    if not self.phonemize then manner.utterance.check_pronounceable(text) end
  end
  check_pronounceable ""
  return stream.start(self, checked, function(text, pause_share)
    check_pronounceable(text)
    local sentences = pronounce(self, text, manner.utterance)
    local samples, pieces =
      task.finish(self, task.start(self, speak, self, sentences, manner, pause_share * manner.pause))
    local phonemes, word_starts = timing.phonemes(pieces)
    -- Whoever plays the sound will read it, and should not have to wait for the device.
    if pieces[1] then jobs.read(samples:narrow(2, 1, 1)) end
    return samples, { text = text, phonemes = phonemes, words = timing.words(text, phonemes, word_starts) }
  end)
end

---Gives the phonemes that it would say for each sentence of a text.
---@param text string
---@param options? glnn.SpeakOptions
---@return string[]
function Voice:pronounce(text, options)
  task.check(self)
  local utterance = manner_of(self, "pronounce", options, {}).utterance
  check.type("pronounce: the text", text, "string")
  if not self.phonemize then utterance.check_pronounceable(text) end
  return pronounce(self, text, utterance)
end

---Gives the sound of a text. One with nothing to say gives no frames.
---@param text string|string[] # or a list of phonemes
---@param options? glnn.SpeakOptions
---@return glnn.Tensor samples # 1 x frames
---@return integer rate
function Voice:speak(text, options) return task.run(self, text, options) end

---@param self glnn.Voice
---@param text any
---@param options any
---@return function
local function prepare(self, text, options)
  for _, part in ipairs(type(text) == "table" and text or { text or false }) do
    check.type("speak: the text", part, "string")
  end
  local manner, checked = manner_of(self, "speak", options, { "phonemes" })
  local are_phonemes = check.flag("speak", "phonemes", checked.phonemes, false) or type(text) == "table"
  if type(text) == "table" then text = table.concat(text) end
  if not (are_phonemes or self.phonemize) then manner.utterance.check_pronounceable(text) end
  return function()
    local sentences = are_phonemes and { text } or pronounce(self, text, manner.utterance)
    return speak(self, sentences, manner, 0), self.rate
  end
end

---@param self glnn.Voice
---@param source glnn.TaskSource
---@param options glnn.VoiceOptions
local function open(self, source, options)
  if options.phonemize ~= nil then self.phonemize = check.type("voice: phonemize", options.phonemize, "function") end
  self.resamplers = {}
  self.kind = kokoro.is_meant(source, options) and kokoro or piper
  check.options("voice", options, list.join(OPTIONS, self.kind.OPTIONS, { "weights" }))
  self.kind.open(self, source, options)
  self.run_model = vocoder.windowed(self, source)
end

---@param self glnn.Voice
---@return function[]
local function samples_of(self)
  local function say(count)
    local phoneme, options = self.kind.sample(self)
    local manner = manner_of(self, "speak", options, {})
    manner.normalizes = true
    local sound, pieces = speak(self, { phoneme:rep(count) }, manner, manner.pause)
    timing.phonemes(pieces)
    jobs.read(sound:narrow(2, 1, 1))
    return pieces[#pieces].stop - pieces[1].start
  end
  -- A short sound is mostly its two ends, so it takes a second estimate to get near the length.
  local function say_ever_longer()
    local count = SAMPLE_PHONEMES
    for _ = 1, 3 do
      count = math.ceil(math.min(count * LONGEST_SECONDS / say(count), MOST_SAMPLE_PHONEMES))
    end
  end
  local function change_pitch(pitch)
    return function() resampling.rehearse(pitch, 100, self.model.context) end
  end
  return list.join({ say_ever_longer }, list.map(SAMPLE_PITCHES, change_pitch))
end

local class = task.class(Voice, {
  name = "glnn.Voice",
  what = "voice",
  options = list.join(OPTIONS, piper.OPTIONS, kokoro.OPTIONS),
  open = open,
  prepare = prepare,
  samples = samples_of,
  describe = function(self) return ("%d Hz"):format(self.rate) end,
})

---Opens a Piper voice, which is packed or is an .onnx file with its .onnx.json beside it, or Kokoro's ONNX export.
---@param source string|glnn.Model
---@param options? glnn.VoiceOptions
---@return glnn.Voice
local function voice(source, options) return task.open(class, source, options) end

return voice
