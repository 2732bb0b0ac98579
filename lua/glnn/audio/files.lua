-- Sound files.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local list = require "glnn.base.list"
local pcm = require "glnn.array.pcm"
local resampling = require "glnn.audio.resampling"
local samples = require "glnn.audio.samples"
local streams = require "glnn.audio.streams"

local sounds = {}

---The encodings of each format, the usual one first.
local ENCODINGS = { wav = { "int16", "int24", "float32" }, flac = { "int16", "int24" }, ogg = { "vorbis" } }

---Samples are decoded about this many bytes at a time.
local BLOCK_BYTES = 2 ^ 19

local function ffmpeg()
  local found, module = pcall(require, "glnn.ffmpeg")
  if found then return module end
  local remedy = "without it, glnn.audio.frombytes and tobytes take raw samples"
  return errors.raise("sound files need the module glnn.ffmpeg (%s): %s", remedy, module:match "[^\n]*")
end

---@class glnn.SoundOptions
---@field rate? integer # to resample to
---@field channels? integer # 1 mixes them all; a single one is copied to any number
---@field context? glnn.Context

---@param what string
---@param options any
---@return glnn.SoundOptions
local function checked(what, options)
  options = check.options(what, options, { "rate", "channels", "context" })
  check.whole(what .. ": channels", options.channels or 1, 1)
  if options.rate then resampling.check_rate(what, options.rate) end
  return options
end

---@param sound glnn.Tensor
---@param channels? integer
---@return glnn.Tensor
local function mixed(sound, channels)
  if not channels or channels == #sound then return sound end
  if channels == 1 then return sound:mean(1, true) end
  if #sound > 1 then errors.raise("%d channels can be mixed into 1, but not into %d", #sound, channels) end
  return sound:expand(channels, -1)
end

---@param decoder glnn.ffmpeg.Decoder
---@param wanted glnn.SoundOptions
---@return fun(): glnn.Stream play # from the start, each time that it is called
---@return integer rate
local function player(decoder, wanted)
  local bytes, channels, own_rate = decoder:read(BLOCK_BYTES)
  local rate = math.floor(wanted.rate or own_rate)
  if rate ~= own_rate then resampling.check_rate("the file", own_rate) end
  local resample = resampling.new(own_rate, rate, wanted.context)

  ---@type string?
  local unplayed = bytes
  local function next_block()
    local block = unplayed or decoder:read(BLOCK_BYTES)
    if block == "" and not unplayed then return nil end
    unplayed = nil
    return mixed(samples.upload(pcm.decode(block, "float32", channels), wanted.context), wanted.channels)
  end
  local function play()
    if not unplayed then
      decoder:rewind()
      unplayed = decoder:read(BLOCK_BYTES)
    end
    return resample(next_block)
  end
  return play, rate
end

---@param decoder glnn.ffmpeg.Decoder
---@return any ...
local function close_after(decoder, succeeded, ...)
  decoder:close()
  if not succeeded then errors.rethrow((...)) end
  return ...
end

---Has a function listen to a file a block at a time; not public.
---@param path string
---@param wanted glnn.SoundOptions
---@param listen fun(play: (fun(): glnn.Stream), rate: integer): ...
---@return any ... # what that gives
function sounds.stream(path, wanted, listen)
  local decoder = errors.loading(path, ffmpeg().open_file, files.range(path))
  return close_after(
    decoder,
    pcall(function()
      local play, rate = errors.loading(path, player, decoder, wanted)
      local function play_file()
        local stream = errors.loading(path, play)
        return function() return errors.loading(path, stream) end
      end
      return listen(play_file, rate)
    end)
  )
end

---Decodes a WAV, FLAC, Ogg, MP3, M4A or WebM file, among others, told apart by content. A damaged one is refused.
---@param bytes string
---@param options? glnn.SoundOptions
---@return glnn.Tensor samples # float32, channels x frames
---@return integer rate
function sounds.decode(bytes, options)
  options = checked("decode", options)
  local play, rate = player(ffmpeg().open_bytes(check.bytes("decode: the bytes", bytes)), options)
  return streams.collect("decode", play()), rate
end

---Loads a WAV, FLAC, Ogg, MP3, M4A or WebM file, among others, told apart by content. A damaged one is refused.
---@param path string
---@param options? glnn.SoundOptions
---@return glnn.Tensor samples # float32, channels x frames
---@return integer rate
function sounds.load(path, options)
  local function collect(play, rate) return streams.collect("load", play()), rate end
  return sounds.stream(check.type("load: the path", path, "string"), checked("load", options), collect)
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
  return ffmpeg().encode(samples.tobytes(rows, { dtype = "float32" }), #rows, rate, format .. " " .. encoding)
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
