-- The ways to store a matrix of weights, and the one form in which the device holds them all.
--
-- There, a row is a run of 32-bit words, in up to four planes: the codes (or their low two or four bits), their
-- higher bits, the scales, and a second level of scales or the zero points. Four rows are interleaved, so that a texel
-- has one word of each. shaders/storage/encoded.glsl reads this form.
local array = require "glnn.array"
local list = require "glnn.base.list"
local native = require("glnn.core").array --[[@as glnn.core.array]]
local shapes = require "glnn.base.shapes"

local encodings = {}

---src/array/blocks.h describes the first five. The last is a float32 scale and a byte of zero point.
---@alias glnn.Scaling "scale"|"scale_and_offset"|"nested"|"nested_scale"|"nested_nibbles"|"zero_point"

---@class glnn.Encoding
---@field name string # equal for equal encodings
---@field bits integer # of a float or a code
---@field elements integer # in a block of a file, or under one scale and zero point
---@field size? integer # of a block in a file, in bytes
---@field dtype? glnn.Dtype # of plain floats
---@field scaling? glnn.Scaling # of codes
---@field is_nonlinear? boolean # a code stands for one of 16 levels

---The encodings of files, by the names that GGUF and safetensors give them.
---@type table<string, glnn.Encoding>
encodings.named = {}

---@type table<glnn.Dtype, glnn.Encoding>
encodings.of_dtype = {}

for name, dtype in pairs { F32 = "float32", F16 = "float16", BF16 = "bfloat16" } do
  local size = array.item_size(dtype)
  encodings.named[name] = { name = name, bits = 8 * size, elements = 1, size = size, dtype = dtype }
  encodings.of_dtype[dtype] = encodings.named[name]
end

for name, format in pairs(native.block_formats) do
  encodings.named[name] = list.copy(format) --[[@as glnn.Encoding]]
  encodings.named[name].name = name
end

---The encodings that numbers can be rounded to.
encodings.WRITABLE = { "F16", "BF16", "Q8_0", "Q4_0" }

---Rows are padded to whole chunks of this many weights.
encodings.CHUNK = 32

---The encoding of ONNX's and TFLite's quantized weights: (code - zero point) * scale.
---@param bits integer # 4 or 8
---@param block integer # a power of two of at least 16
---@return glnn.Encoding
function encodings.with_zero_points(bits, block)
  return { name = ("U%d/%d"):format(bits, block), bits = bits, elements = block, scaling = "zero_point" }
end

---How many bytes of a file hold this many weights.
---@param encoding glnn.Encoding
---@param count integer
---@return integer
function encodings.stored_size(encoding, count) return shapes.pieces(count, encoding.elements) * encoding.size end

---@param encoding glnn.Encoding
---@param stored glnn.Array
---@param shape integer[]
---@return glnn.Array # of floats
function encodings.decode(encoding, stored, shape)
  if not encoding.dtype then return array.reshape(native.decode_blocks(stored, encoding.name), shape) end
  return { dtype = encoding.dtype, shape = shape, bytes = stored.bytes, offset = stored.offset }
end

---@param encoding glnn.Encoding # of floats, or writable
---@param values glnn.Array
---@return glnn.Array # whose bytes are those of a file
function encodings.encode(encoding, values)
  if encoding.dtype then return array.convert(values, encoding.dtype) end
  return native.encode_blocks(values, encoding.name)
end

---The bytes of each block in the last two planes.
local SCALE_BYTES = {
  scale = { 2, 0 },
  scale_and_offset = { 4, 0 },
  nested = { 16, 4 },
  nested_scale = { 16, 4 },
  nested_nibbles = { 16, 4 },
  zero_point = { 4, 1 },
}

---How many bits of a code each of the first two planes has.
---@param encoding glnn.Encoding
---@return integer low
---@return integer high
function encodings.plane_bits(encoding)
  if encoding.bits < 4 then return 2, encoding.bits - 2 end
  if encoding.bits < 8 then return 4, encoding.bits - 4 end
  return encoding.bits, 0
end

---How many words each of the four planes takes in a row on the device.
---@param encoding glnn.Encoding
---@param depth integer # weights in a row
---@return integer[]
function encodings.plane_words(encoding, depth)
  local chunks = shapes.pieces(depth, encodings.CHUNK)
  local blocks = shapes.pieces(depth, encoding.elements)
  local low, high = encodings.plane_bits(encoding)
  local scales = SCALE_BYTES[encoding.scaling] or { 0, 0 }
  return { chunks * low, chunks * high, shapes.pieces(blocks * scales[1], 4), shapes.pieces(blocks * scales[2], 4) }
end

---@param encoding glnn.Encoding
---@param depth integer
---@return integer
function encodings.row_words(encoding, depth)
  local words = encodings.plane_words(encoding, depth)
  return words[1] + words[2] + words[3] + words[4]
end

---@param codes glnn.Array # a byte for each
---@param rows integer
---@param depth integer
---@return glnn.Array # with whole chunks in each row
local function in_whole_chunks(codes, rows, depth)
  if depth % encodings.CHUNK == 0 then return codes end
  local matrix = { dtype = "uint8", shape = { rows, depth }, bytes = codes.bytes, offset = codes.offset }
  return array.pad(matrix, { 0, 0 }, { 0, -depth % encodings.CHUNK })
end

---Puts rows in the device's form. Those that fill up the last group of four are zeros.
---@param encoding glnn.Encoding
---@param rows integer
---@param depth integer
---@param codes glnn.Array # a byte for each, or else the floats
---@param scales? glnn.Array
---@param more_scales? glnn.Array
---@return string
function encodings.interleave(encoding, rows, depth, codes, scales, more_scales)
  local planes = { codes, nil, scales, more_scales }
  local low, high = encodings.plane_bits(encoding)
  if low < 8 then
    codes = in_whole_chunks(codes, rows, depth)
    planes[1] = native.pack_bits(codes, 0, low)
    planes[2] = high > 0 and native.pack_bits(codes, low, high) or nil
  end
  local arguments = {}
  for plane, words in ipairs(encodings.plane_words(encoding, depth)) do
    if words > 0 then list.append(arguments, { planes[plane], words }) end
  end
  return native.interleave_planes(rows, list.unpack(arguments)).bytes
end

---Turns rows of a file into the device's form, with no change to any weight.
---@param encoding glnn.Encoding
---@param rows integer
---@param depth integer
---@param stored glnn.Array
---@return string
function encodings.transcode(encoding, rows, depth, stored)
  if encoding.dtype then return encodings.interleave(encoding, rows, depth, stored) end
  -- The planes share these bytes. Each copy of a model's weights is garbage that a job must spend its steps on.
  local split = native.split_blocks(stored, encoding.name)
  local blocks = rows * shapes.pieces(depth, encoding.elements)
  local function plane(before, size)
    return { dtype = "uint8", shape = { blocks * size }, bytes = split.bytes, offset = blocks * before }
  end
  local codes, sizes = encoding.elements, SCALE_BYTES[encoding.scaling]
  local more_scales = plane(codes + sizes[1], sizes[2])
  return encodings.interleave(encoding, rows, depth, plane(0, codes), plane(codes, sizes[1]), more_scales)
end

return encodings
