-- Piper's voices: VITS models, which turn a sentence's phonemes into its sound.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local espeak = require "glnn.speech.espeak"
local files = require "glnn.base.files"
local glnn = require "glnn"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local sources = require "glnn.task.source"
local task = require "glnn.task"

---Turns text into speech.
---@class glnn.Voice: glnn.Task
---@field model glnn.Model
---@field rate integer # of its sound
---@field speakers table<string, integer> # their numbers by name, if it has several
---@field package config table
---@field package phonemize fun(text: string, language: string): string|string[]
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

local SPEAK_OPTIONS = { "phonemes", "speed", "speaker", "noise_scale", "noise_w", "pause" }

local CHARACTER = "[^\128-\191][\128-\191]*"

---Voices were trained on decomposed characters, and this is the one composed character in the alphabet.
local C_CEDILLA, C_AND_CEDILLA = "\195\167", "c\204\167"

---A longer sentence is cut at the next space, since time and memory grow with its square.
local USUAL_IDS, MOST_IDS = 600, 800

---A phoneme that the voice lacks is left out, as in Piper.
---@param config table
---@param phonemes string
---@param into integer[][] # gets the ids of each piece of the sentence
local function add_pieces(config, phonemes, into)
  local ids_of, ids = config.phoneme_id_map, {}
  local function end_piece()
    if #ids > 0 then into[#into + 1] = list.join(ids_of["^"], ids_of["_"], ids, ids_of["$"]) end
    ids = {}
  end
  for character in phonemes:gsub(C_CEDILLA, C_AND_CEDILLA):gsub("[_^$]", ""):gmatch(CHARACTER) do
    for _, phoneme in ipairs((config.phoneme_map or {})[character] or { character }) do
      if ids_of[phoneme] then list.append(ids, list.join(ids_of[phoneme], ids_of["_"])) end
    end
    if #ids >= (character == " " and USUAL_IDS or MOST_IDS) then end_piece() end
  end
  end_piece()
end

---@param self glnn.Voice
---@param text string|string[]
---@param are_phonemes? boolean
---@return integer[][]
local function pieces_of(self, text, are_phonemes)
  local sentences = type(text) == "table" and table.concat(text) or text
  if type(text) == "string" and not are_phonemes then
    sentences = self.phonemize(text --[[@as string]], (self.config.espeak or {}).voice)
  end
  local pieces = {}
  for _, phonemes in ipairs(type(sentences) == "table" and sentences or { sentences }) do
    check.type("speak: what phonemize gives", phonemes, "string")
    add_pieces(self.config, phonemes --[[@as string]], pieces)
  end
  return pieces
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
local function settings(self, options)
  local usual, count = self.config.inference or {}, self.config.num_speakers or 1
  local speaker = self.speakers[options.speaker] or options.speaker or 0
  if type(speaker) ~= "number" or speaker % 1 ~= 0 or speaker < 0 or speaker >= count then
    errors.raise("speak: the voice has no speaker %s (it has %d; see its speakers)", check.describe(speaker), count)
  end
  local scales = {
    within("noise_scale", options.noise_scale or usual.noise_scale or 0.667, 0, 2),
    (usual.length_scale or 1) / within("speed", options.speed or 1, 0.2, 5),
    within("noise_w", options.noise_w or usual.noise_w or 0.8, 0, 2),
  }
  return { scales = scales, sid = count > 1 and { speaker } or nil }
end

---@param self glnn.Voice
---@param pieces integer[][]
---@param inputs table<string, any>
---@param pause_frames integer
---@return glnn.Tensor
local function speak(self, pieces, inputs, pause_frames)
  local place = { context = self.model.context }
  local pause, sounds = glnn.zeros({ 1, pause_frames }, place), {}
  for index, ids in ipairs(pieces) do
    inputs.input = { ids }
    inputs.input_lengths = { #ids }
    local outputs = jobs.part((index - 1) / #pieces, index / #pieces, self.model.run, self.model, inputs)
    if index > 1 then sounds[#sounds + 1] = pause end
    sounds[#sounds + 1] = outputs[self.model.outputs[1].name]:reshape(1, -1)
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
  local are_phonemes = check.flag("speak", "phonemes", options.phonemes, false)
  local inputs = settings(self, options)
  local pause_frames = math.floor(within("pause", options.pause or 0.2, 0, 60) * self.rate)
  return function() return speak(self, pieces_of(self, text, are_phonemes), inputs, pause_frames), self.rate end
end

---@param model string|glnn.Model
---@param given? string|table
---@return table
local function read_config(model, given)
  local config = given or type(model) == "string" and model .. ".json"
  local is_beside_model = type(config) == "string" and files.size(config)
  if not given and not is_beside_model then
    errors.raise(
      "voice: a Piper voice needs its JSON, %s",
      config and ("'%s'"):format(config) or "as the option config"
    )
  end
  if type(config) == "string" then config = glnn.json.load(config, { null = false }) end
  local ids_of = type(config) == "table" and type(config.audio) == "table" and config.phoneme_id_map
  if type(ids_of) ~= "table" or not (ids_of["^"] and ids_of["_"] and ids_of["$"]) then
    errors.raise("voice: the JSON is not a Piper voice's, which has audio and a phoneme_id_map")
  end
  return config --[[@as table]]
end

---@param self glnn.Voice
---@param source glnn.Source
---@param options glnn.VoiceOptions
local function open(self, source, options)
  local config = read_config(source.model or sources.model_file("voice", source.path), options.config)
  local usual = config.phoneme_type == "text" and string.lower or espeak
  self.config = config
  self.rate = check.whole("voice: the sample rate", config.audio.sample_rate, 1)
  self.speakers = config.speaker_id_map or {}
  self.phonemize = check.type("voice: phonemize", options.phonemize or usual, "function")
  self.model = task.model(self, source)
  local names = list.map(self.model.inputs, function(port) return port.name end)
  if not list.all({ "input", "input_lengths", "scales" }, function(name) return list.find(names, name) end) then
    errors.raise(
      "voice: a Piper voice takes input, input_lengths and scales, but this takes %s",
      table.concat(names, ", ")
    )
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
