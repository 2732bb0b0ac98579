-- Raw samples, as sound cards and games' own decoders give and take them.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local glnn = require "glnn"
local host = require "glnn.base.host"
local list = require "glnn.base.list"
local resampling = require "glnn.audio.resampling"
local shapes = require "glnn.base.shapes"

local samples = {}

---For each type of sample: its bytes, the number that is silence, and the distance from there to full scale.
local TYPES = {
  uint8 = { size = 1, silence = 128, scale = 128 },
  int16 = { size = 2, silence = 0, scale = 32768 },
  float32 = { size = 4, silence = 0, scale = 1 },
}

---@alias glnn.SampleType "uint8"|"int16"|"float32"

---@param what string
---@param sound any
---@param context? glnn.Context # for one of LÖVE's SoundData
---@return glnn.Tensor # channels x frames
---@return integer? rate # of a SoundData
function samples.check(what, sound, context)
  local held, rate = host.sound(sound)
  if held then return glnn.frombytes(held.bytes, held.shape, { context = context }), rate end
  if check.type_name(sound) ~= "glnn.Tensor" then
    errors.raise("%s: expected a tensor of samples, got %s", what, check.describe(sound))
  end
  local has_frames_last = sound:dim() == 1 or sound:dim() == 2 and sound:size(1) <= math.max(sound:size(2), 8)
  if not has_frames_last or not sound.dtype:find "float" then
    errors.raise("%s: a sound is floats, channels x frames; got %s %s", what, shapes.format(sound.shape), sound.dtype)
  end
  local rows = sound:dim() == 1 and sound:unsqueeze(1) or sound
  return rows.dtype == "float32" and rows or rows:float()
end

---@param what string
---@param sound glnn.Tensor
---@param channels? integer
---@return glnn.Tensor
local function mixed(what, sound, channels)
  if not channels or check.whole(what .. ": channels", channels, 1) == #sound then return sound end
  if channels == 1 then return sound:mean(1, true) end
  if #sound > 1 then errors.raise("%s: %d channels can be mixed into 1, but not into %d", what, #sound, channels) end
  return sound:expand(channels, -1)
end

---@class glnn.SoundOptions
---@field rate? integer # to resample to
---@field channels? integer # 1 mixes them all; a single one is copied to any number
---@field context? glnn.Context

---@param what string
---@param raw { bytes: string, dtype: glnn.SampleType, channels: integer, rate: integer? } # interleaved
---@param wanted glnn.SoundOptions
---@return glnn.Tensor
function samples.convert(what, raw, wanted)
  local kind = TYPES[raw.dtype]
  local frame_size = kind.size * raw.channels
  if #raw.bytes % frame_size ~= 0 then
    errors.raise("%s: %d bytes are not whole frames of %d %s samples", what, #raw.bytes, raw.channels, raw.dtype)
  end
  local function read(first, count)
    local bytes = raw.bytes:sub(first * frame_size + 1, (first + count) * frame_size)
    local part = glnn.frombytes(bytes, { count, raw.channels }, { dtype = raw.dtype, context = wanted.context })
    if raw.dtype ~= "float32" then part = (part:float() - kind.silence) / kind.scale end
    return mixed(what, part:t(), wanted.channels)
  end
  local frames = math.floor(#raw.bytes / frame_size)
  if not wanted.rate then return read(0, frames) end
  return resampling.run(read, frames, resampling.check_rate(what, raw.rate), resampling.check_rate(what, wanted.rate))
end

---Makes a sound from interleaved, little-endian samples.
---@param bytes string
---@param options? { dtype: glnn.SampleType?, channels: integer?, context: glnn.Context? } # int16 and 1 by default
---@return glnn.Tensor # float32, channels x frames
function samples.frombytes(bytes, options)
  options = check.options("frombytes", options, { "dtype", "channels", "context" })
  local raw = {
    bytes = check.bytes("frombytes: the bytes", bytes),
    dtype = check.choice("frombytes: dtype", options.dtype or "int16", list.keys(TYPES)),
    channels = check.whole("frombytes: channels", options.channels or 1, 1),
  }
  return samples.convert("frombytes", raw, { context = options.context })
end

---Gives a sound's samples, interleaved and little-endian. Integers are rounded, and clipped at full scale.
---@param sound glnn.Tensor # channels x frames, or just frames
---@param options? { dtype: glnn.SampleType? } # int16 by default
---@return string
function samples.tobytes(sound, options)
  local dtype = check.options("tobytes", options, { "dtype" }).dtype or "int16"
  local kind = TYPES[check.choice("tobytes: dtype", dtype, list.keys(TYPES))]
  local frames = samples.check("tobytes", sound):t()
  if dtype == "float32" then return frames:tobytes() end
  return ((frames * kind.scale):round():clamp(-kind.scale, kind.scale - 1) + kind.silence):to(dtype):tobytes()
end

---Changes a sound's sample rate, and filters out what the lower rate cannot hold.
---@param sound glnn.Tensor # channels x frames, or just frames
---@param from integer # Hz
---@param to integer
---@return glnn.Tensor # of ceil(frames * to / from) frames
function samples.resample(sound, from, to)
  local rows, own_rate = samples.check("resample", sound)
  local function read(first, count) return rows:narrow(2, first + 1, count) end
  from = resampling.check_rate("resample", from)
  local result = resampling.run(read, rows:size(2), from, resampling.check_rate("resample", to))
  local is_flat = not own_rate and sound:dim() == 1
  return is_flat and result[1] or result
end

return samples
