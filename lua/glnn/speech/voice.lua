-- From a text to its sound, a sentence at a time. Each kind of model has a module that makes its inputs.
local check = require "glnn.base.check"
local glnn = require "glnn"
local jobs = require "glnn.base.jobs"
local kokoro = require "glnn.speech.kokoro"
local list = require "glnn.base.list"
local piper = require "glnn.speech.piper"
local task = require "glnn.task"

---How one kind of model speaks.
---@class glnn.VoiceKind
---@field OPTIONS string[] # its own
---@field SPEAK_OPTIONS string[]
---@field NORMALIZES boolean # by default
---@field open fun(self: any, source: glnn.TaskSource, options: glnn.VoiceOptions) # sets the voice's fields
---@field prepare fun(self: any, options: glnn.SpeakOptions, speed: number): glnn.Utterance # checks its own options

---How a text is to be said.
---@class glnn.Utterance
---@field language? string
---@field check_pronounceable fun(text: string) # refuses what `pronounce` would get wrong
---@field pronounce fun(text: string): string[] # the phonemes of each sentence
---@field inputs fun(sentence: string): table[] # the model's, for each piece of a sentence's phonemes

---Turns text into speech.
---@class glnn.Voice: glnn.Task
---@field model glnn.Model
---@field rate integer # of its sound
---@field speakers table<string, integer> # their numbers by name, if it has several
---@field package kind glnn.VoiceKind
---@field package phonemize? fun(text: string, language?: string): string|string[]
local Voice = {}

---@class glnn.VoiceOptions: glnn.ModelOptions
---@field config? string|table # the path of its JSON, or that decoded; by default the model's path plus ".json"
---@field style? glnn.Style # Kokoro's: a name such as "af_heart", a .bin or .npy file, or its numbers
---@field language? string # Kokoro's, as espeak-ng names it; by default that of the style's name, or "en-us"
---@field phonemize? fun(text: string, language: string): string|string[] # in IPA; by default glnn.speech.phonemize

---@class glnn.SpeakOptions
---@field phonemes? boolean # the text is phonemes already
---@field speed? number # 1 by default
---@field speaker? string|integer # a name, or a number from 0
---@field noise_scale? number # how much the sound varies; 0, with noise_w, makes it the same each time
---@field noise_w? number # how much the rhythm varies
---@field pause? number # seconds between sentences; 0.2 by default
---@field normalize? boolean # each sentence peaks at full scale, as Piper's do by default
---@field style? glnn.Style # in place of the voice's
---@field language? string # likewise

local OPTIONS = { "config", "phonemize" }
local SPEAK_OPTIONS = { "phonemes", "speed", "pause", "normalize" }

---A sound with fewer frames is a click, not speech, and one with a lower peak is silence. Neither is made louder.
local FEWEST_FRAMES, LOWEST_PEAK = 1024, 1e-8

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

---@param self glnn.Voice
---@param sentences string[] # of phonemes
---@param how { utterance: glnn.Utterance, pause_frames: integer, normalizes: boolean }
---@return glnn.Tensor
local function speak(self, sentences, how)
  local pieces = {}
  for _, sentence in ipairs(sentences) do
    list.append(pieces, how.utterance.inputs(sentence))
  end
  local place = { context = self.model.context }
  local pause, sounds = glnn.zeros({ 1, how.pause_frames }, place), {}
  for index, inputs in ipairs(pieces) do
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
  options = check.options("speak", options, list.join(SPEAK_OPTIONS, self.kind.SPEAK_OPTIONS))
  local are_phonemes = check.flag("speak", "phonemes", options.phonemes, false) or type(text) == "table"
  if type(text) == "table" then text = table.concat(text) end
  local utterance = self.kind.prepare(self, options, check.within("speak: speed", options.speed or 1, 0.2, 5))
  if not (are_phonemes or self.phonemize) then utterance.check_pronounceable(text) end
  local how = {
    utterance = utterance,
    pause_frames = math.floor(check.within("speak: pause", options.pause or 0.2, 0, 60) * self.rate),
    normalizes = check.flag("speak", "normalize", options.normalize, self.kind.NORMALIZES),
  }
  return function()
    local sentences = are_phonemes and { text } or pronounce(self, text, utterance)
    return speak(self, sentences, how), self.rate
  end
end

---@param self glnn.Voice
---@param source glnn.TaskSource
---@param options glnn.VoiceOptions
local function open(self, source, options)
  if options.phonemize ~= nil then self.phonemize = check.type("voice: phonemize", options.phonemize, "function") end
  self.kind = kokoro.is_meant(source, options) and kokoro or piper
  check.options("voice", options, list.join(OPTIONS, self.kind.OPTIONS))
  self.kind.open(self, source, options)
end

local class = task.class(Voice, {
  name = "glnn.Voice",
  what = "voice",
  options = list.join(OPTIONS, kokoro.OPTIONS),
  open = open,
  prepare = prepare,
  describe = function(self) return ("%d Hz"):format(self.rate) end,
})

---Opens a Piper voice, which is an .onnx file with its .onnx.json beside it, or Kokoro's ONNX export.
---@param source string|glnn.Model
---@param options? glnn.VoiceOptions
---@return glnn.Voice
local function voice(source, options) return task.open(class, source, options) end

return voice
