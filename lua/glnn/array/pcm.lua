-- Interleaved samples, as sound cards and decoders hold them, to and from floats of channels x frames, from -1 to 1.
local array = require "glnn.array"

local pcm = {}

---@alias glnn.SampleType "uint8"|"int16"|"float32"

pcm.TYPES = { "float32", "int16", "uint8" }

---The number that is silence, and the distance from there to full scale.
local INTEGERS = {
  uint8 = { silence = 128, scale = 128 },
  int16 = { silence = 0, scale = 32768 },
}

---@param operation string
---@param samples glnn.Array
---@param number number
---@return glnn.Array
local function combine(operation, samples, number)
  return array.map(operation, "float32", samples, array.from_list({ number }, {}, "float32"))
end

---@param matrix glnn.Array
---@return glnn.Array
local function transposed(matrix)
  local rows, columns = matrix.shape[1], matrix.shape[2]
  return array.view(matrix, { columns, rows }, { 1, columns }, 0)
end

---@param bytes string # whole frames
---@param dtype glnn.SampleType
---@param channels integer
---@return glnn.Array
function pcm.decode(bytes, dtype, channels)
  local frames = math.floor(#bytes / array.item_size(dtype) / channels)
  local samples = transposed { dtype = dtype, shape = { frames, channels }, bytes = bytes }
  local integers = INTEGERS[dtype]
  if not integers then return samples end
  return combine("div", combine("sub", samples, integers.silence), integers.scale)
end

---Integers are rounded, and clipped at full scale.
---@param sound glnn.Array
---@param dtype glnn.SampleType
---@return string
function pcm.encode(sound, dtype)
  local samples, integers = transposed(sound), INTEGERS[dtype]
  if integers then
    local rounded = array.map("round", "float32", combine("mul", samples, integers.scale))
    local clipped = combine("minimum", combine("maximum", rounded, -integers.scale), integers.scale - 1)
    samples = combine("add", clipped, integers.silence)
  end
  return array.bytes(array.convert(samples, dtype))
end

return pcm
