-- A file's arrays as constant tensors, wherever their bytes are kept.
local check = require "glnn.base.check"
local create = require "glnn.tensor.create"
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local promotion = require "glnn.tensor.promotion"
local shapes = require "glnn.base.shapes"
local slicing = require "glnn.tensor.methods.slicing"

local constants = {}

---The dtypes that are stored two to a byte, and what they are unpacked to.
constants.NIBBLES = { int4 = "int8", uint4 = "uint8" }

---Splits each byte of the last axis into unsigned fields, the lowest first.
---@param packed glnn.Tensor # uint8
---@param bits integer
---@return glnn.Tensor # int32
function constants.unpack_bits(packed, bits)
  local fields, whole = {}, promotion.cast(packed, "int32")
  for shift = 0, 7, bits do
    fields[#fields + 1] = whole:floor_divide(2 ^ shift):remainder(2 ^ bits)
  end
  return slicing.stack(fields, -1):flatten(-2, -1)
end

---@param stored glnn.SourceArray
---@return glnn.Tensor
local function from_nibbles(stored)
  local count = shapes.count(stored.shape)
  local packed = { dtype = "uint8", shape = { shapes.pieces(count, 2) }, bytes = stored.bytes, offset = stored.offset }
  local fields = slicing.run(constants.unpack_bits(create.constant(packed), 4), 1, 0, count)
  if stored.dtype == "int4" then fields = (fields + 8) % 16 - 8 end
  return promotion.cast(fields, constants.NIBBLES[stored.dtype]):reshape(stored.shape)
end

---@param stored glnn.SourceArray
---@param path? string
local function read_external(stored, path)
  local external = assert(stored.external)
  if not path then
    local message = "the model keeps weights in the file %s; load it by its path, or export it as one file"
    errors.raise(message, check.describe(external.location))
  end
  local file = files.inside(assert(path):match "^.*/" or "", external.location, path)
  local length = constants.NIBBLES[stored.dtype] and shapes.pieces(shapes.count(stored.shape), 2) or external.length
  stored.bytes, stored.offset, stored.external = files.read(file, external.offset, length), 0, nil
end

---@param path? string
---@param refusals glnn.Refusals
---@return fun(stored: glnn.SourceArray): glnn.Tensor
function constants.loader(path, refusals)
  return function(stored)
    local nibbles = constants.NIBBLES[stored.dtype]
    if not dtypes.facts[stored.dtype] and not nibbles then
      refusals.add("dtype %s", stored.dtype)
      return create.numbers({}, "float32")
    end
    if stored.external then read_external(stored, path) end
    return nibbles and from_nibbles(stored) or create.constant(stored)
  end
end

return constants
