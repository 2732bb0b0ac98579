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

---The same bytes, as a matrix of another type.
---@param host glnn.Array
---@param dtype glnn.Dtype
---@param rows integer
---@return glnn.Array
local function reinterpret(host, dtype, rows)
  local width = math.floor(native.byte_size(host) / rows / array.item_size(dtype))
  return { dtype = dtype, shape = { rows, width }, bytes = host.bytes, offset = host.offset }
end

---@param matrix glnn.Array
---@param rows integer
---@param width integer
---@return glnn.Array
local function grow(matrix, rows, width)
  if matrix.shape[1] == rows and matrix.shape[2] == width then return matrix end
  return array.pad(matrix, { 0, 0 }, { rows - matrix.shape[1], width - matrix.shape[2] })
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
    codes = grow(reinterpret(codes, "uint8", rows), rows, shapes.pieces(depth, encodings.CHUNK) * encodings.CHUNK)
    planes[1] = native.pack_bits(codes, 0, low)
    planes[2] = high > 0 and native.pack_bits(codes, low, high) or nil
  end
  local groups = shapes.pieces(rows, 4)
  local parts = {}
  for plane, words in ipairs(encodings.plane_words(encoding, depth)) do
    if words > 0 then parts[#parts + 1] = grow(reinterpret(planes[plane], "uint8", rows), 4 * groups, 4 * words) end
  end
  local joined = reinterpret(#parts > 1 and array.concat(parts, 2) or parts[1], "int32", 4 * groups)
  local width = joined.shape[2]
  return array.view(joined, { groups, width, 4 }, { 4 * width, 1, width }).bytes
end

---Turns rows of a file into the device's form, with no change to any weight.
---@param encoding glnn.Encoding
---@param rows integer
---@param depth integer
---@param stored glnn.Array
---@return string
function encodings.transcode(encoding, rows, depth, stored)
  if encoding.dtype then return encodings.interleave(encoding, rows, depth, stored) end
  local split = native.split_blocks(stored, encoding.name)
  local function columns(first, count)
    return count > 0 and array.view(split, { split.shape[1], count }, { split.shape[2], 1 }, first) or nil
  end
  local codes, sizes = encoding.elements, SCALE_BYTES[encoding.scaling]
  local more_scales = columns(codes + sizes[1], sizes[2])
  return encodings.interleave(encoding, rows, depth, assert(columns(0, codes)), columns(codes, sizes[1]), more_scales)
end

return encodings
