-- SoundData to and from samples, which are channels x frames from -1 to 1.
local array = require "glnn.array"
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local errors = require "glnn.base.errors"
local objects = require "glnn.love.objects"
local shapes = require "glnn.base.shapes"
local tracing = require "glnn.tensor.tracing"

local sound = {}

local SIXTEEN_BIT_SCALE, EIGHT_BIT_SCALE = 32768, 128

---@param name string
---@param samples glnn.Array
---@param number number
---@return glnn.Array
local function combine(name, samples, number)
  return array.map(name, "float32", samples, array.from_list({ number }, {}, "float32"))
end

---@param matrix glnn.Array
---@return glnn.Array
local function transposed(matrix)
  local rows, columns = matrix.shape[1], matrix.shape[2]
  return array.view(matrix, { columns, rows }, { 1, columns }, 0)
end

---@param data any
---@return glnn.Array? samples # nil if it is not a SoundData
---@return integer? rate
function sound.read(data)
  if not objects.is(data, "SoundData") then return nil end
  local is_wide = data:getBitDepth() == 16
  local shape = { data:getSampleCount(), data:getChannelCount() }
  local stored = transposed { dtype = is_wide and "int16" or "uint8", shape = shape, bytes = data:getString() }
  local centred = combine("sub", stored, is_wide and 0 or EIGHT_BIT_SCALE)
  return combine("div", centred, is_wide and SIXTEEN_BIT_SCALE or EIGHT_BIT_SCALE), data:getSampleRate()
end

---Makes a 16-bit SoundData, for love.audio.newSource or a queueable Source.
---@param samples glnn.Tensor # floats from -1 to 1: frames, or channels x frames
---@param rate integer # frames a second
---@return any
function sound.to_sound(samples, rate)
  local shape = class.value(samples, "to_sound").shape
  local channels, frames = #shape == 2 and shape[1] or 1, shape[#shape]
  if #shape < 1 or #shape > 2 or channels > 2 or channels * frames == 0 then
    errors.raise("to_sound: expected frames, or 1 or 2 channels x frames, got %s", shapes.format(shape))
  end
  local data = objects.module("sound").newSoundData(frames, check.whole("to_sound: the rate", rate, 1), 16, channels)
  local interleaved = transposed(array.reshape(tracing.read(samples, "to_sound"), { channels, frames }))
  local scaled = array.map("round", "float32", combine("mul", interleaved, SIXTEEN_BIT_SCALE))
  local clamped = combine("minimum", combine("maximum", scaled, -SIXTEEN_BIT_SCALE), SIXTEEN_BIT_SCALE - 1)
  local bytes = array.bytes(array.convert(clamped, "int16"))
  require("ffi").copy(data:getFFIPointer(), bytes, #bytes)
  return data
end

return sound
