-- Weights that files store several to a byte, or with a scale for each block.
local create = require "glnn.tensor.create"
local promotion = require "glnn.tensor.promotion"
local shapes = require "glnn.base.shapes"
local slicing = require "glnn.tensor.methods.slicing"

local packed = {}

---The dtypes that are stored two to a byte, and what they are unpacked to.
packed.NIBBLES = { int4 = "int8", uint4 = "uint8" }

---Splits each byte of the last axis into unsigned fields, the lowest first.
---@param bytes glnn.Tensor # uint8
---@param bits integer
---@return glnn.Tensor # int32
function packed.fields(bytes, bits)
  local fields, whole = {}, promotion.cast(bytes, "int32")
  for shift = 0, 7, bits do
    fields[#fields + 1] = whole:floor_divide(2 ^ shift):remainder(2 ^ bits)
  end
  return slicing.stack(fields, -1):flatten(-2, -1)
end

---A file's array as a constant, with 4-bit integers widened to bytes.
---@param stored glnn.SourceArray
---@return glnn.Tensor
function packed.constant(stored)
  if not packed.NIBBLES[stored.dtype] then return create.constant(stored) end
  local count = shapes.count(stored.shape)
  local bytes = { dtype = "uint8", shape = { shapes.pieces(count, 2) }, bytes = stored.bytes, offset = stored.offset }
  local fields = slicing.run(packed.fields(create.constant(bytes), 4), 1, 0, count)
  if stored.dtype == "int4" then fields = (fields + 8) % 16 - 8 end
  return promotion.cast(fields, packed.NIBBLES[stored.dtype]):reshape(stored.shape)
end

---Repeats a number for each block along an axis of `x`, whose last block may be short.
---@param numbers glnn.Tensor
---@param x glnn.Tensor
---@param axis integer
---@param block_size integer
---@return glnn.Tensor
function packed.per_element(numbers, x, axis, block_size)
  return numbers:repeat_interleave(block_size, axis):narrow(axis, 1, x:size(axis))
end

return packed
