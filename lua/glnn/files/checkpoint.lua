-- Checkpoints: the tensors of GGUF and safetensors files, read a range at a time.
local array = require "glnn.array"
local check = require "glnn.base.check"
local create = require "glnn.tensor.create"
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local float8 = require "glnn.files.float8"
local folder = require "glnn.files.folder"
local hub = require "glnn.hub"
local jobs = require "glnn.base.jobs"
local json = require "glnn.files.json"
local list = require "glnn.base.list"
local packed = require "glnn.files.packed"
local shapes = require "glnn.base.shapes"

local checkpoint = {}

local FIRST_READ = 65536
local COMPARED_AT_ONCE = 262144

-- stylua: ignore
local DTYPES = {
  F16 = "float16", BF16 = "bfloat16", F32 = "float32", F64 = "float64", BOOL = "bool",
  I8 = "int8", I16 = "int16", I32 = "int32", I64 = "int64",
  U8 = "uint8", U16 = "uint16", U32 = "uint32", U64 = "uint64",
}

---A tensor as its file stores it.
---@class glnn.StoredTensor
---@field shape integer[] # as PyTorch has it, in GGUF too
---@field type string # the file's name for it, such as "F32", "BF16" or "Q4_K"
---@field size integer # bytes
---@field block integer # elements in a block; 1 unless the type is quantized
---@field block_size integer # bytes in a block
---@field offset integer # in its file; not public
---@field path? string # of its file; not public
---@field stamp? string # of its file, when that was opened; not public
---@field bytes? string # the file, if that is in memory; not public
---@field many_rows? boolean # as the option of Weights; not public

---The tensors of a model's files. Only the headers are in memory.
---@class glnn.Checkpoint
---@field format "gguf"|"safetensors"
---@field names string[] # sorted
---@field tensors table<string, glnn.StoredTensor>
---@field metadata table<string, any>
---@field holds_settings boolean # a model's settings and tokenizer are in its metadata, not beside it; not public
local Checkpoint = {}

local metatable = { __index = Checkpoint }

function metatable.__tostring(self) return ("glnn.Checkpoint: %d tensors in %s"):format(#self.names, self.format) end

---@param self glnn.Checkpoint
---@param name string
---@return glnn.StoredTensor
local function find(self, name)
  return self.tensors[name] or errors.raise("the checkpoint has no tensor %s", check.describe(name))
end

---Reads a tensor's bytes as they are stored.
---@param name string
---@param offset? integer # from 0
---@param size? integer # by default, all the rest
---@return string
function Checkpoint:read(name, offset, size)
  local stored = find(self, name)
  offset = check.whole("read: the offset", offset or 0, 0)
  size = check.whole("read: the size", size or math.max(stored.size - offset, 0), 0)
  if offset + size > stored.size then
    errors.raise("read: tensor %s has %d bytes, not %d", check.describe(name), stored.size, offset + size)
  end
  local start = stored.offset + offset
  if stored.bytes then return stored.bytes:sub(start + 1, start + size) end
  return files.read_unchanged(stored, start, size)
end

---Reads a tensor, or some of its rows, to the host. 8-bit floats become float16.
---@param name string
---@param first? integer # along the first axis, from 1
---@param count? integer # by default, all the rest
---@return glnn.Array
function Checkpoint:array(name, first, count)
  local stored = find(self, name)
  local dtype = float8.knows(stored.type) and "uint8" or DTYPES[stored.type]
  if not dtype then errors.unsupported("type %s of tensor %s", stored.type, check.describe(name)) end
  local shape = list.slice(stored.shape)
  first = check.whole("array: the first row", first or 1, 1)
  if #shape > 0 then shape[1] = check.whole("array: the count of rows", count or shape[1] - first + 1, 0) end
  local row_size = shapes.count(shape, 2, #shape) * stored.block_size
  local bytes = self:read(name, (first - 1) * row_size, (shape[1] or 1) * row_size)
  local host = { dtype = dtype, shape = shape, bytes = bytes }
  return float8.knows(stored.type) and float8.widen(host, stored.type) or host
end

---Tells whether two tensors are stored alike, byte for byte; not public.
---@param name string
---@param other_name string
---@return boolean
function Checkpoint:are_equal(name, other_name)
  local stored, other = find(self, name), find(self, other_name)
  if stored == other then return true end
  if stored.type ~= other.type or not list.equal(stored.shape, other.shape) then return false end
  for offset = 0, stored.size - 1, COMPARED_AT_ONCE do
    jobs.checkpoint()
    local size = math.min(COMPARED_AT_ONCE, stored.size - offset)
    if self:read(name, offset, size) ~= self:read(other_name, offset, size) then return false end
  end
  return true
end

---Reads a tensor to the device.
---@param name string
---@param options? { context: glnn.Context? }
---@return glnn.Tensor
function Checkpoint:tensor(name, options)
  local context = check.options("tensor", options, { "context" }).context
  return errors.during("tensor " .. check.describe(name), create.from_array, self:array(name), context)
end

---@param format "gguf"|"safetensors"
---@param tensors table<string, glnn.StoredTensor>
---@param metadata table<string, any>
---@return glnn.Checkpoint
local function new(format, tensors, metadata)
  local self = { format = format, tensors = tensors, metadata = metadata, names = list.keys(tensors) }
  self.holds_settings = format == "gguf"
  return setmetatable(self, metatable)
end

---Reads a long list of strings that the reader of GGUF has checked. Each follows its length, of 8 bytes.
---@param head string
---@param place { offset: integer, count: integer }
---@return string[]
local function strings_at(head, place)
  local strings, offset = {}, place.offset
  for index = 1, place.count do
    jobs.checkpoint()
    local first, second, third, fourth = head:byte(offset + 1, offset + 4)
    local length = first + 256 * (second + 256 * (third + 256 * fourth))
    strings[index] = head:sub(offset + 9, offset + 8 + length)
    offset = offset + 8 + length
  end
  return strings
end

---@param head string
---@param size integer
---@return glnn.Checkpoint? # nil if `head` ends inside the header
local function parse(head, size)
  local formats = require "glnn.formats"
  if formats.identify(head) == "gguf" then
    local header = formats.gguf(head, size)
    if not header then return nil end
    for key, value in pairs(header.metadata) do
      if type(value) == "table" and value.offset then header.metadata[key] = strings_at(head, value) end
    end
    return new("gguf", header.tensors, header.metadata)
  end
  local tensors, metadata = formats.safetensors(head, size)
  for _, stored in pairs(tensors or {}) do
    stored.block = 1
    stored.block_size = DTYPES[stored.type] and array.item_size(DTYPES[stored.type]) or 1
  end
  return tensors and new("safetensors", tensors, metadata)
end

---A GGUF header does not say how long it is, so more is read until it ends.
---@param path string
---@return glnn.Checkpoint
local function open_file(path)
  local stamp = files.stamp(path)
  local size = files.size(path) or #files.read(path) -- the read says why there is no file
  local length = FIRST_READ
  while true do
    local result = errors.loading(path, parse, files.read(path, 0, math.min(length, size)), size)
    if result then
      for _, stored in pairs(result.tensors) do
        stored.path = path
        stored.stamp = stamp
        stored.bytes = nil
      end
      if result.format == "gguf" then errors.loading(path, packed.check, path, result) end
      return result
    end
    length = length * 4
    jobs.checkpoint()
  end
end

---Joins the files that one checkpoint was split into. The first one's metadata wins.
---@param path string # of the file that names them
---@param names string[]
---@return glnn.Checkpoint
local function open_shards(path, names)
  local format, tensors, metadata = "safetensors", {}, {}
  for index = #names, 1, -1 do
    if not folder.find(folder.of(path), names[index]) then
      errors.raise("the shard %s is missing (loading '%s')", check.describe(names[index]), path)
    end
    local shard = open_file(files.inside(folder.of(path), names[index], path))
    format = shard.format
    for name, stored in pairs(shard.tensors) do
      if tensors[name] then errors.raise("two shards have tensor %s (loading '%s')", check.describe(name), path) end
      tensors[name] = stored
    end
    for key, value in pairs(shard.metadata) do
      metadata[key] = value
    end
  end
  return new(format, tensors, metadata)
end

---@param path string
---@return glnn.Checkpoint
local function open_index(path)
  local index = json.load(path, { null = false })
  local weight_map = type(index) == "table" and index.weight_map or nil ---@type any
  if type(weight_map) ~= "table" then errors.raise("'%s' is no safetensors index: it has no weight_map", path) end
  local shards = {}
  for _, shard in pairs(weight_map) do
    shards[check.type(("a shard's name in '%s'"):format(path), shard, "string")] = true
  end
  local joined = open_shards(path, list.keys(shards))
  for name, shard in pairs(weight_map) do
    if not joined.tensors[name] then
      errors.raise("the shard %s lacks tensor %s (loading '%s')", check.describe(shard), check.describe(name), path)
    end
  end
  return joined
end

---@param path string # of any part, named as NAME-00001-of-00003.gguf is
---@return glnn.Checkpoint
local function open_split(path)
  local stem, count = path:match("([^/\\]*)%-%d%d%d%d%d%-of%-(%d%d%d%d%d)%.gguf$")
  if not stem then
    errors.raise("'%s' is part of a split GGUF file, but is not named NAME-00001-of-0000N.gguf", path)
  end
  local function name_of(part) return ("%s-%05d-of-%s.gguf"):format(stem, part, count) end
  return open_shards(path, list.map(list.range(1, tonumber(count) --[[@as integer]]), name_of))
end

---A packed file's tensors, as those of the folder in it. The format then tells only how they are named and laid out.
---@param path string
---@return glnn.Checkpoint
local function open_packed(path)
  local whole = open_file(path)
  local is_as_folder = whole.metadata["general.architecture"] == packed.ARCHITECTURE
  whole.tensors[packed.ROPE_DIVISORS] = nil
  local opened = new(is_as_folder and "safetensors" or "gguf", whole.tensors, {})
  opened.holds_settings = false
  return opened
end

---Opens a GGUF or safetensors file, an index of shards, or a Hugging Face folder, without reading its tensors.
---@param path string # or a name on the hub
---@return glnn.Checkpoint
function checkpoint.open(path)
  path = hub.locate(check.type("checkpoint: the path", path, "string"), { checkpoint = true })
  path = folder.find(path, "model.safetensors", "model.safetensors.index.json") or path
  if files.is_folder(path) then
    errors.raise("the folder '%s' has neither model.safetensors nor model.safetensors.index.json", path)
  end
  if path:find("%.json$") then return open_index(path) end
  local holder = packed.holder(path)
  if holder then return open_packed(holder) end
  local opened = open_file(path)
  local parts = opened.metadata["split.count"]
  return type(parts) == "number" and parts > 1 and open_split(path) or opened
end

---The same for the contents of one file.
---@param bytes string
---@return glnn.Checkpoint
function checkpoint.from_bytes(bytes)
  local opened = assert(parse(bytes, #bytes))
  for _, stored in pairs(opened.tensors) do
    stored.bytes = bytes
  end
  return opened
end

---@param value any
---@return boolean
function checkpoint.is(value) return getmetatable(value) == metatable end

return checkpoint
