-- Packs a Piper voice into one file, with its JSON and a pronouncer for its language.
local configs = require "glnn.nn.config"
local errors = require "glnn.base.errors"
local exports = require "glnn.model.exports"
local files = require "glnn.base.files"
local identify = require "glnn.base.identify"
local jobs = require "glnn.base.jobs"
local json = require "glnn.files.json"
local learning = require "glnn.speech.pronouncer.learning"
local list = require "glnn.base.list"
local names = require "glnn.speech.pronouncer.names"
local packed = require "glnn.speech.piper.packed"
local phonemes = require "glnn.speech.piper.phonemes"
local pronouncer = require "glnn.speech.pronouncer"
local store = require("glnn.core").store --[[@as glnn.core.store]]
local unicode = require "glnn.base.unicode"

local voices = {}

---@class glnn.VoicePacking
---@field words? string[] # paths of word lists or texts
---@field names? string # the path of a JSON object
---@field no_pronouncer? boolean

---Their words are not written apart, or are read by other means than espeak-ng's rules for letters.
local UNLEARNABLE = { "ar", "cmn", "hak", "he", "ja", "th", "yue", "zh" }

---@param path string
---@return boolean # whether a Piper voice's JSON is beside it
function voices.is_unpacked(path)
  return files.size(path .. ".json") ~= nil and configs.open(path .. ".json"):has "phoneme_id_map"
end

---@param path string
---@return boolean
function voices.is_packed(path)
  local tree = identify.file(path) == "glnn" and errors.loading(path, store.decode, files.read(path))
  return type(tree) == "table" and type(tree.metadata) == "table" and tree.metadata[packed.VERSION_KEY] ~= nil
end

---@param path string
---@return string
local function read_text(path)
  local text = files.read(path)
  if text:find("\0", 1, true) or not unicode.is_valid(text) then
    errors.raise("'%s' is not UTF-8 text; save it as that", path)
  end
  return text
end

---@param settings glnn.PiperSettings
---@param options glnn.VoicePacking
---@return table<string, string> # none for a voice that reads letters
local function pronouncer_files(settings, options)
  if options.no_pronouncer or settings.phoneme_type == "text" then
    if options.words or options.names then
      errors.raise "--words and --names are for a pronouncer, and there is none"
    end
    return {}
  end
  local language = settings.language or "en-us"
  if settings.phoneme_type ~= "espeak" or list.find(UNLEARNABLE, language:lower():match "^%a*") then
    local kind = settings.phoneme_type == "espeak" and language or settings.phoneme_type
    errors.unsupported("pronouncer for '%s': pack the voice with --no-pronouncer", kind)
  end
  local given = options.names and errors.loading(options.names, json.decode, read_text(options.names))
  if options.names then names.check(options.names, given) end
  local parts = learning.learn(language, list.map(options.words or {}, read_text), given)
  if given then pronouncer.open(parts, given) end -- refuses a name that it could not say
  return parts
end

---@param path string
---@param output string
---@param options glnn.VoicePacking
---@return { pronouncer_bytes: integer }
local function pack(path, output, options)
  local config = configs.open(path .. ".json")
  local settings = phonemes.settings(config)
  local name, model = exports.prepare(path, "stored")
  if name ~= "model.glnn" then errors.raise "a Piper voice is an ONNX or .glnn file" end
  local tree, size = store.decode(model), 0
  tree.files = jobs.part(0.02, 0.98, pronouncer_files, settings, options)
  for _, bytes in pairs(tree.files) do
    size = size + #bytes
  end
  tree.files[packed.CONFIG] = json.encode(config.values)
  tree.metadata = tree.metadata or {}
  tree.metadata[packed.VERSION_KEY] = packed.VERSION
  files.write(output, store.encode(tree))
  return { pronouncer_bytes = size }
end

---@param path string # of a model, with its JSON beside it
---@param output string
---@param options glnn.VoicePacking
---@return { pronouncer_bytes: integer }
function voices.pack(path, output, options)
  identify.check_replaceable("convert", output, "glnn")
  local folder = files.split(output)
  if folder ~= "" and not files.is_folder(folder) then errors.raise("convert: there is no folder '%s'", folder) end
  return errors.during(("packing '%s'"):format(path), pack, path, output, options)
end

return voices
