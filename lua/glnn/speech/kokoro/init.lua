-- Kokoro, as its ONNX export has it: from a sentence's phonemes, a style and a speed to sound.
local check = require "glnn.base.check"
local configs = require "glnn.nn.config"
local errors = require "glnn.base.errors"
local espeak = require "glnn.speech.espeak"
local folders = require "glnn.files.folder"
local list = require "glnn.base.list"
local respell = require "glnn.speech.kokoro.spelling"
local styles = require "glnn.speech.kokoro.styles"
local task = require "glnn.task"
local tokens = require "glnn.tokens"

local kokoro = { OPTIONS = { "style", "language" }, SPEAK_OPTIONS = { "style", "language" }, NORMALIZES = false }

---@class glnn.KokoroVoice: glnn.Voice
---@field package source glnn.TaskSource
---@field package ids_of table<string, integer>
---@field package ids_name string # of the model's input
---@field package width integer # of a style
---@field package style glnn.Tensor?
---@field package language string? # of that style
---@field package given_language string?

local RATE, STYLE_WIDTH = 24000, 256
local PADDING = 0

---The model has 512 positions. A longer sentence is cut at the first space past the usual length.
local USUAL_IDS, MOST_IDS = 450, 510

local CHARACTER = require("glnn.base.unicode").CHARACTER

---@param source glnn.TaskSource
---@param options glnn.VoiceOptions
---@return boolean
function kokoro.is_meant(source, options)
  if source.model then
    return list.any(source.model.inputs, function(port) return port.name == "style" end)
  end
  local settings = configs.optional(assert(source.folder), "config.json").values
  return options.style ~= nil or settings.model_type == "style_text_to_speech_2" or settings.istftnet ~= nil
end

---A phoneme that the model lacks is left out, as in Kokoro.
---@param self glnn.KokoroVoice
---@param sentence string
---@return string[][] # the phonemes of each
local function pieces_of(self, sentence)
  local pieces = { {} }
  for phoneme in tokens.repair(sentence):gmatch(CHARACTER) do
    local piece, id = pieces[#pieces], self.ids_of[phoneme]
    if id and id ~= PADDING then piece[#piece + 1] = phoneme end
    if #piece >= (phoneme == " " and USUAL_IDS or MOST_IDS) then pieces[#pieces + 1] = {} end
  end
  return list.filter(pieces, function(piece) return piece[1] end)
end

---@param self glnn.KokoroVoice
---@param options glnn.SpeakOptions
---@param speed number
---@return glnn.Utterance
function kokoro.prepare(self, options, speed)
  if options.style == nil and not self.style then
    errors.raise 'speak: Kokoro needs the option style, such as "af_heart", here or when the voice is opened'
  end
  local own_language = options.style == nil and self.language or styles.language(options.style)
  local language = options.language or self.given_language or own_language or "en-us"
  check.type("speak: language", language, "string")
  local style = options.style == nil and self.style or nil

  local utterance = { language = language }
  function utterance.check_pronounceable()
    if language ~= "ja" and language ~= "cmn" then return end
    errors.unsupported("Kokoro's phonemes for '%s': give the voice the option phonemize, or speak phonemes", language)
  end
  function utterance.pronounce(text)
    return list.map(espeak.phonemize(text, language), function(sentence) return respell(sentence, language) end)
  end
  function utterance.pieces(sentence)
    style = style or styles.open(self.source, options.style, self.width, self.model.context)
    return list.map(pieces_of(self, sentence), function(phonemes)
      local ids = list.pick(self.ids_of, phonemes)
      local row = style:narrow(1, math.min(#ids + 1, #style), 1)
      local inputs = { [self.ids_name] = { list.join({ PADDING }, ids, { PADDING }) }, style = row, speed = { speed } }
      return { inputs = inputs, symbols = list.join({ "." }, phonemes, { "." }) }
    end)
  end
  return utterance
end

---@param self glnn.KokoroVoice
---@return string
---@return glnn.SpeakOptions
function kokoro.sample(self) return "a", { style = not self.style and list.filled(self.width, 0) or nil } end

---@param source glnn.TaskSource
---@param given any # the option config
---@return table<string, integer>
local function read_ids(source, given)
  given = given or source.folder and folders.find(source.folder, "tokenizer.json", "config.json")
  if not given then errors.raise "voice: Kokoro needs its tokenizer.json, in its folder or as the option config" end
  local config = configs.open(given)
  local ids_of = (config:section "model" or config):require("vocab", "table")
  for _, id in pairs(ids_of) do
    check.whole("voice: each id in " .. config.name, id, 0)
  end
  return ids_of
end

---@param self glnn.KokoroVoice
---@param source glnn.TaskSource
---@param options glnn.VoiceOptions
function kokoro.open(self, source, options)
  self.source = source
  self.rate = RATE
  self.speakers = {}
  self.ids_of = read_ids(source, options.config)
  self.model = task.model(self, source, "Round") -- which gives the frames of each id
  local names = list.map(self.model.inputs, function(port) return port.name end)
  if #names ~= 3 or names[2] ~= "style" or names[3] ~= "speed" then
    errors.raise("voice: Kokoro takes input_ids, style, speed, but this takes %s", table.concat(names, ", "))
  end
  self.ids_name = names[1]
  local width = (self.model.inputs[2].shape or {})[2] or -1
  self.width = width > 0 and width or STYLE_WIDTH
  if options.language ~= nil then self.given_language = check.type("voice: language", options.language, "string") end
  if options.style == nil then return end
  self.style = styles.open(source, options.style, self.width, self.model.context)
  self.language = styles.language(options.style)
end

return kokoro
