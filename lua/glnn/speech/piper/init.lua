-- Piper's voices: VITS models, which turn a sentence's phonemes into its sound.
local check = require "glnn.base.check"
local configs = require "glnn.nn.config"
local errors = require "glnn.base.errors"
local espeak = require "glnn.speech.espeak"
local files = require "glnn.base.files"
local identify = require "glnn.base.identify"
local list = require "glnn.base.list"
local packed = require "glnn.speech.piper.packed"
local phonemes = require "glnn.speech.piper.phonemes"
local pronouncer = require "glnn.speech.pronouncer"
local sources = require "glnn.task.source"
local task = require "glnn.task"

local piper = { OPTIONS = { "names" }, SPEAK_OPTIONS = { "speaker", "noise_scale", "noise_w" }, NORMALIZES = true }

---@class glnn.PiperVoice: glnn.Voice
---@field package settings glnn.PiperSettings
---@field package pronouncer? glnn.Pronouncer # of a packed voice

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

---The inputs that are the same for each sentence.
---@param self glnn.PiperVoice
---@param options glnn.SpeakOptions
---@param speed number
---@return table<string, any>
local function shared_inputs(self, options, speed)
  local settings, count = self.settings, self.settings.speaker_count
  local speaker = self.speakers[options.speaker] or options.speaker or count > 1 and settings.default_speaker or 0
  if type(speaker) ~= "number" or speaker % 1 ~= 0 or speaker < 0 or speaker >= count then
    errors.raise("speak: the voice has no speaker %s (it has %d; see its speakers)", check.describe(speaker), count)
  end
  local scales = {
    check.within("speak: noise_scale", options.noise_scale or settings.noise_scale, 0, 2),
    settings.length_scale / speed,
    check.within("speak: noise_w", options.noise_w or settings.noise_w, 0, 2),
  }
  return { scales = scales, sid = count > 1 and { speaker } or nil }
end

---@param self glnn.PiperVoice
---@param options glnn.SpeakOptions
---@param speed number
---@return glnn.Utterance
function piper.prepare(self, options, speed)
  local settings, shared = self.settings, shared_inputs(self, options, speed)
  local utterance = { language = settings.language }
  function utterance.check_pronounceable(text) check_pronounceable(settings, text) end
  function utterance.pronounce(text)
    if self.pronouncer then return pronouncer.pronounce(self.pronouncer, text) end
    return settings.phoneme_type == "text" and { text } or espeak.phonemize(text, settings.language)
  end
  function utterance.pieces(sentence)
    return list.map(phonemes.pieces(settings, sentence), function(piece)
      local inputs = { input = { piece.ids }, input_lengths = { #piece.ids }, scales = shared.scales, sid = shared.sid }
      return { inputs = inputs, symbols = piece.symbols }
    end)
  end
  return utterance
end

---@param self glnn.PiperVoice
---@return string
---@return glnn.SpeakOptions
function piper.sample(self)
  local ids_of = self.settings.ids_of
  local letters = list.filter(list.keys(ids_of), function(phoneme) return phoneme:find "^[%a\128-\255]" end)
  return ids_of.a and "a" or letters[1], {}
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

---@param self glnn.PiperVoice
---@param source glnn.TaskSource
---@param options glnn.VoiceOptions
function piper.open(self, source, options)
  local function load() return task.model(self, source, "Ceil") end -- which gives the frames of each id
  -- Only a .glnn file can be packed. Any other has its JSON checked before the long wait for it.
  local may_be_packed = source.model or identify.file(sources.model_file("voice", assert(source.path))) == "glnn"
  local model = may_be_packed and load()
  local own_config = model and packed.config(model)
  self.settings = phonemes.settings(options.config == nil and own_config or config_of(source, options.config))
  self.model = model or load()
  if own_config and self.model.files["pronouncer.json"] and not options.phonemize then
    self.pronouncer = pronouncer.open(self.model.files, options.names)
  elseif options.names ~= nil then
    errors.raise "voice: the option names needs a voice that glnn convert gave a pronouncer, and no phonemize"
  end
  self.rate = self.settings.rate
  self.speakers = self.settings.speakers
  local names = list.map(self.model.inputs, function(port) return port.name end)
  local wanted = { "input", "input_lengths", "scales", self.settings.speaker_count > 1 and "sid" or nil }
  if #names ~= #wanted or not list.all(wanted, function(name) return list.find(names, name) end) then
    local message = "voice: a Piper voice whose num_speakers is %d takes %s, but this takes %s"
    errors.raise(message, self.settings.speaker_count, table.concat(wanted, ", "), table.concat(names, ", "))
  end
end

return piper
