-- Raw samples, as sound cards and games' own decoders give and take them.
local array = require "glnn.array"
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local glnn = require "glnn"
local host = require "glnn.base.host"
local pcm = require "glnn.array.pcm"
local resampling = require "glnn.audio.resampling"
local shapes = require "glnn.base.shapes"
local streams = require "glnn.audio.streams"

local samples = {}

---@param sound glnn.Array
---@param context? glnn.Context
---@return glnn.Tensor
function samples.upload(sound, context)
  local bytes = array.bytes(sound)
  return glnn.frombytes(bytes, sound.shape, { context = context })
end

---@param what string
---@param sound any
---@param context? glnn.Context # for one of LÖVE's SoundData
---@return glnn.Tensor # channels x frames
---@return integer? rate # of a SoundData
function samples.check(what, sound, context)
  local held, rate = host.sound(sound)
  if held then return samples.upload(held, context), rate end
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

---Makes a sound from interleaved, little-endian samples.
---@param bytes string
---@param options? { dtype: glnn.SampleType?, channels: integer?, context: glnn.Context? } # int16 and 1 by default
---@return glnn.Tensor # float32, channels x frames
function samples.frombytes(bytes, options)
  options = check.options("frombytes", options, { "dtype", "channels", "context" })
  bytes = check.bytes("frombytes: the bytes", bytes)
  local dtype = check.choice("frombytes: dtype", options.dtype or "int16", pcm.TYPES)
  local channels = check.whole("frombytes: channels", options.channels or 1, 1)
  if #bytes % (array.item_size(dtype) * channels) ~= 0 then
    errors.raise("frombytes: %d bytes are not whole frames of %d %s samples", #bytes, channels, dtype)
  end
  return samples.upload(pcm.decode(bytes, dtype, channels), options.context)
end

---Gives a sound's samples, interleaved and little-endian. Integers are rounded, and clipped at full scale.
---@param sound glnn.Tensor # channels x frames, or just frames
---@param options? { dtype: glnn.SampleType? } # int16 by default
---@return string
function samples.tobytes(sound, options)
  local dtype = check.options("tobytes", options, { "dtype" }).dtype or "int16"
  check.choice("tobytes: dtype", dtype, pcm.TYPES)
  local rows = samples.check("tobytes", sound)
  return pcm.encode({ dtype = "float32", shape = { #rows, rows:size(2) }, bytes = rows:tobytes() }, dtype)
end

---Changes a sound's sample rate, and filters out what the lower rate cannot hold.
---@param sound glnn.Tensor # channels x frames, or just frames
---@param from integer # Hz
---@param to integer
---@return glnn.Tensor # of ceil(frames * to / from) frames
function samples.resample(sound, from, to)
  local rows, own_rate = samples.check("resample", sound)
  from = resampling.check_rate("resample", from)
  local resample = resampling.new(from, resampling.check_rate("resample", to), rows.context)
  local result = streams.collect("resample", resample(streams.of { rows }))
  local is_flat = not own_rate and sound:dim() == 1
  return is_flat and result[1] or result
end

return samples
