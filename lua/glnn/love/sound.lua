-- SoundData to and from samples, which are channels x frames from -1 to 1.
local array = require "glnn.array"
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local errors = require "glnn.base.errors"
local objects = require "glnn.love.objects"
local pcm = require "glnn.array.pcm"
local shapes = require "glnn.base.shapes"
local tracing = require "glnn.tensor.tracing"

local sound = {}

---@param data any
---@return glnn.Array? samples # nil if it is not a SoundData
---@return integer? rate
function sound.read(data)
  if not objects.is(data, "SoundData") then return nil end
  local dtype = data:getBitDepth() == 16 and "int16" or "uint8"
  return pcm.decode(data:getString(), dtype, data:getChannelCount()), data:getSampleRate()
end

---Makes a 16-bit SoundData, for love.audio.newSource or a queueable Source.
---@param samples glnn.Tensor # floats from -1 to 1: frames, or channels x frames
---@param rate integer # frames a second
---@return any
function sound.to_sound(samples, rate)
  local shape = class.value(samples, "to_sound").shape
  local channels, frames = #shape == 2 and shape[1] or 1, shape[#shape]
  if #shape < 1 or #shape > 2 or channels > 2 or channels == 0 then
    errors.raise("to_sound: expected frames, or 1 or 2 channels x frames, got %s", shapes.format(shape))
  end
  check.whole("to_sound: the rate", rate, 1)
  -- LÖVE has no empty sound, so a voice with nothing to say gives one silent frame.
  local data = objects.module("sound").newSoundData(math.max(frames, 1), rate, 16, channels)
  local bytes = pcm.encode(array.reshape(tracing.read(samples, "to_sound"), { channels, frames }), "int16")
  require("ffi").copy(data:getFFIPointer(), bytes, #bytes)
  return data
end

return sound
