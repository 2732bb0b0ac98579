-- Constant weights in the encodings of model files.
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local create = require "glnn.tensor.create"
local dtypes = require "glnn.base.dtypes"
local encodings = require "glnn.array.encodings"
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local lazy = require "glnn.base.lazy"
local list = require "glnn.base.list"
local shapes = require "glnn.base.shapes"
local tracing = require "glnn.tensor.tracing"

local ops = lazy.require "glnn.ops"

local encoded = {}

---@param what string
---@param name string
---@param shape integer[]
---@return glnn.Encoding
local function encoding_for(what, name, shape)
  local encoding = encodings.named[name]
  if not encoding then
    local known = table.concat(list.keys(encodings.named), ", ")
    errors.unsupported("encoding %s in %s (it takes %s)", check.describe(name), what, known)
  end
  if (shape[#shape] or 1) % encoding.elements ~= 0 then
    local message = "%s: the rows of %s are not whole blocks of %s, which hold %d weights"
    errors.raise(message, what, shapes.format(shape), name, encoding.elements)
  end
  return encoding
end

---Makes a constant float32 tensor of weights as a file stores them. In a compiled function, a matrix stays in its
---encoding on the device for `linear` and for lookups of rows, and a file is streamed there a piece at a time.
---@param source string|glnn.StoredTensor|{ path: string, offset: integer? } # the bytes, or where they are
---@param shape integer[]
---@param encoding string # F32, F16, BF16, Q8_0, Q4_0, Q4_1, Q5_0, Q5_1, Q2_K to Q6_K, IQ4_NL or IQ4_XS, as in GGUF
---@return glnn.Tensor
function encoded.encoded(source, shape, encoding)
  shape = shapes.check("encoded", shape)
  local size = encodings.stored_size(encoding_for("encoded", encoding, shape), shapes.count(shape))
  local attributes = { shape = shape, encoding = encoding }
  if type(source) ~= "table" then
    local bytes = create.checked_array("encoded", source --[[@as string]], { size }, "uint8")
    return class.wrap(ops.record("decode", { ops.constant(bytes) }, attributes))
  end
  attributes.path = check.type("encoded: the path", source.path, "string")
  attributes.offset = check.whole("encoded: the offset", source.offset or 0, 0)
  attributes.many_rows = source.many_rows
  attributes.stamp = source.stamp or files.stamp(attributes.path)
  files.read_unchanged(attributes, attributes.offset + size, 0) -- refuses a missing or short file now
  return class.wrap(ops.record("decode", {}, attributes))
end

---Gives a constant with a tensor's numbers rounded to an encoding, which it keeps on the device as `encoded` ones do.
---@param weights glnn.Tensor
---@param encoding "F16"|"BF16"|"Q8_0"|"Q4_0"
---@return glnn.Tensor
function encoded.encode(weights, encoding)
  local value = class.value(weights, "encode")
  if not dtypes.is_float(value.dtype) then errors.raise("encode: expected floats, got %s", value.dtype) end
  check.choice("encode: the encoding", encoding, encodings.WRITABLE)
  encoding_for("encode", encoding, value.shape)
  local constant = value.constant and value or ops.constant(tracing.read(weights, "encode"))
  return class.wrap(ops.record("encode", { constant }, { encoding = encoding }))
end

---Multiplies rows by the matrices that they chose, and reads no others. Only for a compiled function; not public.
---@param x glnn.Tensor # rows x inputs, or rows x choices x inputs
---@param matrices glnn.Tensor # a constant, of outputs x inputs for each, one under another
---@param count integer # of matrices
---@param choices glnn.Tensor # rows x choices, from 1
---@return glnn.Tensor # rows x choices x outputs
function encoded.chosen_products(x, matrices, count, choices)
  local outputs = math.floor(matrices:size(1) / count)
  if outputs % 4 ~= 0 then -- the device stores rows in fours
    matrices = matrices:unflatten(1, { count, outputs }):pad({ 0, 0, 0, -outputs % 4 }):flatten(1, 2)
  end
  local inputs = { x:flatten(1, -2), matrices, choices:to("int32"):flatten():unsqueeze(-1) }
  local attributes = { count = count, sharing = x:dim() == 2 and choices:size(2) or 1 }
  return tracing.apply("chosen_matmul", inputs, attributes):narrow(2, 1, outputs):unflatten(1, choices:bare_shape())
end

return encoded
