-- Sound files.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local list = require "glnn.base.list"
local samples = require "glnn.audio.samples"

local sounds = {}

---The encodings of each format, the usual one first.
local ENCODINGS = { wav = { "int16", "int24", "float32" }, flac = { "int16", "int24" }, ogg = { "vorbis" } }

local function sndfile()
  local found, module = pcall(require, "glnn.sndfile")
  if found then return module end
  local remedy = "without it, glnn.audio.frombytes and tobytes take raw samples"
  return errors.raise("sound files need the module glnn.sndfile (%s): %s", remedy, module:match "[^\n]*")
end

---Decodes a WAV, FLAC, Ogg or MP3 file, or any other that libsndfile reads, told apart by content.
---@param bytes string
---@param options? glnn.SoundOptions
---@return glnn.Tensor samples # float32, channels x frames
---@return integer rate
function sounds.decode(bytes, options)
  options = check.options("decode", options, { "rate", "channels", "context" })
  local raw = { dtype = "float32" }
  raw.bytes, raw.channels, raw.rate = sndfile().decode(check.bytes("decode: the bytes", bytes))
  return samples.convert("decode", raw, options), math.floor(options.rate or raw.rate)
end

---Loads a WAV, FLAC, Ogg or MP3 file, or any other that libsndfile reads, told apart by content.
---@param path string
---@param options? glnn.SoundOptions
---@return glnn.Tensor samples # float32, channels x frames
---@return integer rate
function sounds.load(path, options)
  check.options("load", options, { "rate", "channels", "context" })
  return errors.loading(path, sounds.decode, files.read(check.type("load: the path", path, "string")), options)
end

---@class glnn.SoundFileOptions
---@field format? "wav"|"flac"|"ogg"
---@field encoding? "int16"|"int24"|"float32" # int16 by default; float32 is only for WAV, and Ogg is always Vorbis

---@param what string
---@param sound glnn.Tensor
---@param rate integer
---@param options? glnn.SoundFileOptions
---@param usual_format? string
---@return string
local function encode(what, sound, rate, options, usual_format)
  options = check.options(what, options, { "format", "encoding" })
  local format = check.choice(what .. ": the format", options.format or usual_format, list.keys(ENCODINGS))
  local encoding = check.choice(what .. ": encoding", options.encoding or ENCODINGS[format][1], ENCODINGS[format])
  local rows = samples.check(what, sound)
  rate = check.whole(what .. ": the sample rate", rate, 1)
  return sndfile().encode(samples.tobytes(rows, { dtype = "float32" }), #rows, rate, format .. " " .. encoding)
end

---Encodes a sound as a file, by default a WAV.
---@param sound glnn.Tensor # channels x frames, or just frames
---@param rate integer
---@param options? glnn.SoundFileOptions
---@return string
function sounds.encode(sound, rate, options) return encode("encode", sound, rate, options, "wav") end

---Saves a sound as the WAV, FLAC or Ogg that its path's extension asks for.
---@param path string
---@param sound glnn.Tensor # channels x frames, or just frames
---@param rate integer
---@param options? glnn.SoundFileOptions
function sounds.save(path, sound, rate, options)
  local extension = check.type("save: the path", path, "string"):lower():match "%.(%w+)$"
  files.write(path, encode("save", sound, rate, options, extension))
end

return sounds
