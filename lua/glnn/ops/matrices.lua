-- Constant matrices as the kernels of encoded weights take them: each one's encoding, and its rows a few at a time.
local affine = require "glnn.ops.affine"
local array = require "glnn.array"
local encodings = require "glnn.array.encodings"
local files = require "glnn.base.files"
local list = require "glnn.base.list"
local registry = require "glnn.ops.registry"
local rows = require "glnn.ops.rows"

local matrices = {}

---Weights that a file has as halves stay so, if they are enough to be worth another program.
matrices.FEWEST_HALVES = 16384

---@alias glnn.Evaluate fun(value: glnn.Value): glnn.Array

---Gives `count` rows from `first`, which counts from 0.
---@alias glnn.RowReader<T> fun(first: integer, count: integer): T

---@class glnn.Matrix
---@field value glnn.Value # rows x depth
---@field encoding glnn.Encoding
---@field origin "file"|"halves"|"quantized"|"floats"
---@field open fun(evaluate: glnn.Evaluate): glnn.RowReader<string> # of the rows in the device's form

---@param value glnn.Value
---@param name string
---@return boolean
local function is(value, name) return value.operator ~= nil and value.operator.name == name end

---Sees a file's tensor whose first axes were merged as the matrix that the same bytes make.
---@param value glnn.Value
---@return glnn.Value
local function unstacked(value)
  local stored = is(value, "reshape") and value.inputs[1]
  if not (stored and is(stored, "decode") and stored.shape[#stored.shape] == value.shape[2]) then return value end
  local attributes = list.copy(stored.attributes)
  attributes.shape = value.shape
  return registry.record("decode", stored.inputs, attributes)
end

---The bytes of a run of a `decode` operator's weights, from its file or its input.
---@param value glnn.Value
---@param stored? glnn.Array # its input
---@param first integer
---@param count integer
---@return glnn.Array
function matrices.stored_bytes(value, stored, first, count)
  local attributes = value.attributes
  local encoding = encodings.named[attributes.encoding]
  local start, size = encodings.stored_size(encoding, first), encodings.stored_size(encoding, count)
  if stored then
    return { dtype = "uint8", shape = { size }, bytes = stored.bytes, offset = (stored.offset or 0) + start }
  end
  local bytes = files.read_unchanged(attributes, attributes.offset + start, size)
  return { dtype = "uint8", shape = { size }, bytes = bytes }
end

---@param value glnn.Value # a `decode`
---@param evaluate glnn.Evaluate
---@return glnn.RowReader<glnn.Array>
local function open_stored(value, evaluate)
  local stored, depth = value.inputs[1] and evaluate(value.inputs[1]), value.shape[2]
  return function(first, count) return matrices.stored_bytes(value, stored, first * depth, count * depth) end
end

---@param value glnn.Value
---@param evaluate glnn.Evaluate
---@return glnn.RowReader<glnn.Array>
local function open_numbers(value, evaluate)
  value = unstacked(value)
  if not is(value, "decode") then return rows.open(value, evaluate) end
  local read, encoding = open_stored(value, evaluate), encodings.named[value.attributes.encoding]
  return function(first, count) return encodings.decode(encoding, read(first, count), { count, value.shape[2] }) end
end

---@param value glnn.Value
---@return glnn.Matrix
local function as_stored(value)
  local encoding = encodings.named[value.attributes.encoding]
  local function open(evaluate)
    local read = open_stored(value, evaluate)
    return function(first, count) return encodings.transcode(encoding, count, value.shape[2], read(first, count)) end
  end
  return { value = value, encoding = encoding, origin = "file", open = open }
end

---@param value glnn.Value
---@param numbers glnn.Value # what is encoded
---@param encoding glnn.Encoding
---@param origin "file"|"halves"|"floats"
---@return glnn.Matrix
local function from_numbers(value, numbers, encoding, origin)
  local function open(evaluate)
    local read = open_numbers(numbers, evaluate)
    return function(first, count)
      return encodings.transcode(encoding, count, value.shape[2], encodings.encode(encoding, read(first, count)))
    end
  end
  return { value = value, encoding = encoding, origin = origin, open = open }
end

---@param value glnn.Value
---@param form glnn.AffineMatrix
---@return glnn.Matrix
local function from_codes(value, form)
  local encoding = encodings.with_zero_points(form.bits, form.block)
  local least = array.from_list({ form.least }, {}, "int32")
  local function as_bytes(numbers)
    if form.least == 0 then return array.convert(numbers, "uint8") end
    return array.map("sub", "uint8", numbers, least)
  end
  local function open(evaluate)
    local read_codes = rows.open(form.codes, evaluate)
    local read_scales = rows.open(form.scales, evaluate)
    local read_zeros = rows.open(form.zeros, evaluate)
    return function(first, count)
      local codes, zeros = as_bytes(read_codes(first, count)), as_bytes(read_zeros(first, count))
      local scales = array.convert(read_scales(first, count), "float32")
      return encodings.interleave(encoding, count, value.shape[2], codes, scales, zeros)
    end
  end
  return { value = value, encoding = encoding, origin = "quantized", open = open }
end

---The encoding of floats that holds a value exactly, and whether the value only rearranges a file's.
---@param value glnn.Value
---@return glnn.Encoding
---@return boolean is_stored
local function float_encoding(value)
  while value.dtype ~= "float16" and value.dtype ~= "bfloat16" do
    local stored = is(value, "decode") and encodings.named[value.attributes.encoding]
    if stored and stored.dtype then return stored, true end
    local keeps_numbers = value.operator and value.operator.restride or is(value, "cast")
    if not keeps_numbers then return encodings.named.F32, false end
    value = value.inputs[1]
  end
  return encodings.of_dtype[value.dtype], false
end

---Whether float16 holds a constant exactly, because it only rearranges, joins, pads or widens halves.
---@param value glnn.Value
---@return boolean
function matrices.is_of_halves(value)
  if is(value, "concat") then return list.all(value.inputs, matrices.is_of_halves) end
  if is(value, "pad") and registry.is_number(value.inputs[2], 0) then return matrices.is_of_halves(value.inputs[1]) end
  return float_encoding(value) == encodings.named.F16
end

---Whether a constant only rearranges float32 numbers that a file has.
---@param value glnn.Value
---@return boolean
function matrices.is_of_stored_floats(value)
  local encoding, is_stored = float_encoding(value)
  return is_stored and encoding == encodings.named.F32
end

---Whether a constant only rearranges or joins a file's weights of which it was promised that they meet many rows.
---@param value glnn.Value
---@return boolean
function matrices.meets_many_rows(value)
  if is(value, "decode") then return value.attributes.many_rows == true end
  local keeps_numbers = value.operator and value.operator.restride or is(value, "cast") or is(value, "concat")
  return keeps_numbers and list.all(value.inputs, matrices.meets_many_rows)
end

---Finds the smallest encoding that loses nothing of a constant matrix.
---@param value glnn.Value
---@return glnn.Matrix
function matrices.describe(value)
  value = unstacked(value)
  if is(value, "decode") then return as_stored(value) end
  if is(value, "encode") then
    return from_numbers(value, value.inputs[1], encodings.named[value.attributes.encoding], "file")
  end
  local form = affine.find(value)
  if form then return from_codes(value, form) end
  local encoding, is_stored = float_encoding(value)
  return from_numbers(value, value, encoding, is_stored and "file" or encoding.bits == 16 and "halves" or "floats")
end

---A matrix, or each of those that were stacked to make it, if they meet between groups of four rows.
---@param value glnn.Value
---@return glnn.Matrix[]
function matrices.stack(value)
  local function fills_groups(part, index) return part.shape[1] % 4 == 0 or index == #value.inputs end
  local is_stack = is(value, "concat") and value.attributes.axis == 1 and list.all(value.inputs, fills_groups)
  if not is_stack then return { matrices.describe(value) } end
  return list.join(list.unpack(list.map(value.inputs, matrices.stack)))
end

return matrices
