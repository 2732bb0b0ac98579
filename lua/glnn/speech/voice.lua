-- Piper's voices: VITS models, which turn a sentence's phonemes into its sound.
local check = require "glnn.base.check"
local configs = require "glnn.nn.config"
local errors = require "glnn.base.errors"
local espeak = require "glnn.speech.espeak"
local files = require "glnn.base.files"
local glnn = require "glnn"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local piper = require "glnn.speech.piper"
local sources = require "glnn.task.source"
local task = require "glnn.task"

---Turns text into speech.
---@class glnn.Voice: glnn.Task
---@field model glnn.Model
---@field rate integer # of its sound
---@field speakers table<string, integer> # their numbers by name, if it has several
---@field package settings glnn.PiperSettings
---@field package phonemize? fun(text: string, language?: string): string|string[]
local Voice = {}

---@class glnn.VoiceOptions: glnn.ModelOptions
---@field config? string|table # the path of its JSON, or that decoded; by default the model's path plus ".json"
---@field phonemize? fun(text: string, language: string): string|string[] # in IPA; by default glnn.speech.phonemize

---@class glnn.SpeakOptions
---@field phonemes? boolean # the text is phonemes already
---@field speed? number # 1 by default
---@field speaker? string|integer # a name, or a number from 0
---@field noise_scale? number # how much the sound varies; 0, with noise_w, makes it the same each time
---@field noise_w? number # how much the rhythm varies
---@field pause? number # seconds between sentences; 0.2 by default
---@field normalize? boolean # each sentence peaks at full scale, as by default

local SPEAK_OPTIONS = { "phonemes", "speed", "speaker", "noise_scale", "noise_w", "pause", "normalize" }

---A sound with fewer frames is a click, not speech, and one with a lower peak is silence. Neither is made louder.
local FEWEST_FRAMES, LOWEST_PEAK = 1024, 1e-8

---In UTF-8.
local ARABIC, ARABIC_VOWEL_MARK = "[\216\217]", "\217[\139-\146]"

---Refuses a text that Piper would pronounce with a model of its own.
---@param settings glnn.PiperSettings
---@param text string
local function check_pronounceable(settings, text)
  local remedy = "give the voice a function as its option phonemize, or speak phonemes"
  if settings.phoneme_type == "text" then return end
  if settings.phoneme_type ~= "espeak" then
    errors.unsupported("phoneme_type '%s': %s", settings.phoneme_type, remedy)
  end
  if settings.language == "ar" and text:find(ARABIC) and not text:find(ARABIC_VOWEL_MARK) then
    errors.unsupported("Arabic without its vowel marks (tashkeel): add them, %s", remedy)
  end
end

---@param self glnn.Voice
---@param text string
---@return string[] # the phonemes of each sentence
local function pronounce(self, text)
  if not self.phonemize and self.settings.phoneme_type == "text" then return { text } end
  local sentences = (self.phonemize or espeak)(text, self.settings.language)
  sentences = type(sentences) == "table" and sentences or { sentences or false }
  for _, sentence in ipairs(sentences) do
    check.type("speak: what phonemize gives", sentence, "string")
  end
  return sentences --[[@as string[] ]]
end

---@param name string
---@param value any
---@param least number
---@param most number
---@return number
local function within(name, value, least, most)
  if type(value) == "number" and value >= least and value <= most then return value end
  return errors.raise("speak: %s must be from %g to %g, got %s", name, least, most, check.describe(value))
end

---The inputs that are the same for each sentence.
---@param self glnn.Voice
---@param options glnn.SpeakOptions
---@return table<string, any>
local function shared_inputs(self, options)
  local settings, count = self.settings, self.settings.speaker_count
  local speaker = self.speakers[options.speaker] or options.speaker or count > 1 and settings.default_speaker or 0
  if type(speaker) ~= "number" or speaker % 1 ~= 0 or speaker < 0 or speaker >= count then
    errors.raise("speak: the voice has no speaker %s (it has %d; see its speakers)", check.describe(speaker), count)
  end
  local scales = {
    within("noise_scale", options.noise_scale or settings.noise_scale, 0, 2),
    settings.length_scale / within("speed", options.speed or 1, 0.2, 5),
    within("noise_w", options.noise_w or settings.noise_w, 0, 2),
  }
  return { scales = scales, sid = count > 1 and { speaker } or nil }
end

---@param sound glnn.Tensor
---@return glnn.Tensor
local function normalized(sound)
  if sound:size(2) < FEWEST_FRAMES then return sound end
  local peak = sound:abs():amax()
  return sound / peak:masked_fill(peak:lt(LOWEST_PEAK), 1)
end

---@param self glnn.Voice
---@param sentences string[] # of phonemes
---@param how { inputs: table<string, any>, pause_frames: integer, normalizes: boolean }
---@return glnn.Tensor
local function speak(self, sentences, how)
  local pieces = {}
  for _, sentence in ipairs(sentences) do
    list.append(pieces, piper.pieces(self.settings, sentence))
  end
  local inputs, place = how.inputs, { context = self.model.context }
  local pause, sounds = glnn.zeros({ 1, how.pause_frames }, place), {}
  for index, ids in ipairs(pieces) do
    inputs.input = { ids }
    inputs.input_lengths = { #ids }
    local outputs = jobs.part((index - 1) / #pieces, index / #pieces, self.model.run, self.model, inputs)
    local sound = outputs[self.model.outputs[1].name]:reshape(1, -1)
    if index > 1 then sounds[#sounds + 1] = pause end
    sounds[#sounds + 1] = how.normalizes and normalized(sound) or sound
  end
  return sounds[2] and glnn.concat(sounds, 2) or sounds[1] or glnn.zeros({ 1, 0 }, place)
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
  options = check.options("speak", options, SPEAK_OPTIONS)
  local are_phonemes = check.flag("speak", "phonemes", options.phonemes, false) or type(text) == "table"
  if type(text) == "table" then text = table.concat(text) end
  if not (are_phonemes or self.phonemize) then check_pronounceable(self.settings, text) end
  local how = {
    inputs = shared_inputs(self, options),
    pause_frames = math.floor(within("pause", options.pause or 0.2, 0, 60) * self.rate),
    normalizes = check.flag("speak", "normalize", options.normalize, true),
  }
  return function() return speak(self, are_phonemes and { text } or pronounce(self, text), how), self.rate end
end

---@param source glnn.TaskSource
---@param given any
---@return glnn.Config
local function config_of(source, given)
  if given ~= nil then return configs.open(given) end
  if source.model then errors.raise "voice: a Piper voice needs its JSON, as the option config" end
  local path = sources.model_file("voice", assert(source.path)) .. ".json"
  if not files.size(path) then errors.raise("voice: a Piper voice needs its JSON, '%s'", path) end
  return configs.open(path)
end

---@param self glnn.Voice
---@param source glnn.TaskSource
---@param options glnn.VoiceOptions
local function open(self, source, options)
  if options.phonemize ~= nil then self.phonemize = check.type("voice: phonemize", options.phonemize, "function") end
  self.settings = piper.settings(config_of(source, options.config))
  self.rate = self.settings.rate
  self.speakers = self.settings.speakers
  self.model = task.model(self, source)
  local names = list.map(self.model.inputs, function(port) return port.name end)
  local wanted = { "input", "input_lengths", "scales", self.settings.speaker_count > 1 and "sid" or nil }
  if #names ~= #wanted or not list.all(wanted, function(name) return list.find(names, name) end) then
    local message = "voice: a Piper voice whose num_speakers is %d takes %s, but this takes %s"
    errors.raise(message, self.settings.speaker_count, table.concat(wanted, ", "), table.concat(names, ", "))
  end
end

local class = task.class(Voice, {
  name = "glnn.Voice",
  what = "voice",
  options = { "config", "phonemize" },
  open = open,
  prepare = prepare,
  describe = function(self) return ("%d Hz"):format(self.rate) end,
})

---Opens a Piper voice: an .onnx file, with its .onnx.json beside it.
---@param source string|glnn.Model
---@param options? glnn.VoiceOptions
---@return glnn.Voice
local function voice(source, options) return task.open(class, source, options) end

return voice
