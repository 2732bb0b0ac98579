-- Writes the two parts of a packed model: a GGUF file, and a zip archive.
local array = require "glnn.array"
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local formats = require "glnn.formats"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local packed = require "glnn.files.packed"

local writers = {}

local GGUF_VERSION = 3
local VALUE_TYPES = { uint8 = 0, uint32 = 4, int32 = 5, float32 = 6, bool = 7, string = 8, list = 9 }

writers.TENSOR_TYPES = { F32 = 0, F16 = 1, Q4_0 = 2, Q8_0 = 8, I8 = 24, I16 = 25, I32 = 26, I64 = 27, BF16 = 30 }

---A type among VALUE_TYPES, and a value of it or a list of them.
---@alias glnn.TypedValue { [1]: string, [2]: any }

---@class glnn.PackedTensor
---@field name string
---@field shape integer[]
---@field type string
---@field size integer # bytes
---@field write fun(write: fun(bytes: string))

---@param value integer
---@param width integer
---@return string # little-endian
local function whole(value, width)
  local bytes = {}
  for index = 1, width do
    bytes[index] = value % 256
    value = math.floor(value / 256)
  end
  return string.char(list.unpack(bytes))
end

local function text(value) return whole(#value, 8) .. value end

local function padding(size) return ("\0"):rep(-size % packed.ALIGNMENT) end

---@param typed glnn.TypedValue
---@return string
local function typed_value(typed)
  local kind, value = typed[1], typed[2]
  local is_list = type(value) == "table"
  local items, head = is_list and value or { value }, whole(VALUE_TYPES[kind], 4)
  if is_list then head = whole(VALUE_TYPES.list, 4) .. head .. whole(#items, 8) end
  if kind == "string" then return head .. table.concat(list.map(items, text)) end
  return head .. array.bytes(array.from_list(items, { #items }, kind))
end

---@param write fun(bytes: string)
---@param metadata table<string, glnn.TypedValue> # one without a value is left out
---@param tensors glnn.PackedTensor[]
function writers.gguf(write, metadata, tensors)
  local keys = list.filter(list.keys(metadata), function(key) return metadata[key][2] ~= nil end)
  local parts = { "GGUF", whole(GGUF_VERSION, 4), whole(#tensors, 8), whole(1 + #keys, 8) }
  table.insert(parts, text(packed.VERSION_KEY) .. typed_value { "uint32", packed.VERSION })
  for _, key in ipairs(keys) do
    table.insert(parts, text(key) .. typed_value(metadata[key]))
  end
  local offsets = { 0 }
  for index, tensor in ipairs(tensors) do
    table.insert(parts, text(tensor.name) .. whole(#tensor.shape, 4))
    for axis = #tensor.shape, 1, -1 do
      table.insert(parts, whole(tensor.shape[axis], 8))
    end
    table.insert(parts, whole(writers.TENSOR_TYPES[tensor.type], 4) .. whole(offsets[index], 8))
    offsets[index + 1] = offsets[index] + tensor.size + #padding(tensor.size)
  end
  local header, total = table.concat(parts), math.max(offsets[#offsets], 1)
  write(header .. padding(#header))
  for index, tensor in ipairs(tensors) do
    jobs.part(offsets[index] / total, offsets[index + 1] / total, tensor.write, write)
    write(padding(tensor.size))
  end
end

local ZIP_VERSION, UTF8_NAMES, STORED, FIRST_DATE, LARGEST_ARCHIVE = 20, 0x800, 0, 0x21, 0xfffffffe

---Writes entries uncompressed, and all of one date, so that equal folders give equal files.
---@param write fun(bytes: string)
---@param entries table<string, { path: string?, bytes: string? }>
function writers.zip(write, entries)
  local directory, offset = {}, 0
  for index, name in ipairs(list.keys(entries)) do
    local bytes = entries[name].bytes or files.read(entries[name].path)
    local facts = table.concat {
      whole(ZIP_VERSION, 2) .. whole(UTF8_NAMES, 2) .. whole(STORED, 2) .. whole(0, 2) .. whole(FIRST_DATE, 2),
      whole(formats.crc32(bytes), 4) .. whole(#bytes, 4):rep(2) .. whole(#name, 2) .. whole(0, 2),
    }
    local header, no_comment_or_attributes = "PK\3\4" .. facts .. name, ("\0"):rep(10)
    write(header)
    write(bytes)
    directory[index] = "PK\1\2"
      .. whole(ZIP_VERSION, 2)
      .. facts
      .. no_comment_or_attributes
      .. whole(offset, 4)
      .. name
    offset = offset + #header + #bytes
    if offset > LARGEST_ARCHIVE then errors.unsupported "size: the files beside the weights must be under 4 GiB" end
  end
  local listing, count = table.concat(directory), whole(#directory, 2)
  write(listing .. "PK\5\6" .. whole(0, 4) .. count .. count .. whole(#listing, 4) .. whole(offset, 4) .. whole(0, 2))
end

return writers
