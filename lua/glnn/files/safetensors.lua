-- safetensors files: tensors by name, and text about them.
local array = require "glnn.array"
local ascii = require "glnn.base.ascii"
local check = require "glnn.base.check"
local checkpoint = require "glnn.files.checkpoint"
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local identify = require "glnn.base.identify"
local json = require "glnn.files.json"
local list = require "glnn.base.list"
local tracing = require "glnn.tensor.tracing"

local safetensors = {}

local METADATA = "__metadata__"

---@param opened glnn.Checkpoint
---@param options table
---@return table<string, glnn.Tensor>
local function read_all(opened, options)
  local tensors = {}
  for _, name in ipairs(opened.names) do
    tensors[name] = opened:tensor(name, options)
  end
  return tensors
end

---Loads the tensors in a safetensors file, by name. 8-bit floats become float16.
---@param path string # or a model.safetensors.index.json, which names the shards of one checkpoint
---@param options? { context: glnn.Context? }
---@return table<string, glnn.Tensor> tensors
---@return table<string, string> metadata
function safetensors.load(path, options)
  options = check.options("safetensors.load", options, { "context" })
  local opened = checkpoint.open(check.type("safetensors.load: the path", path, "string"))
  local result = errors.loading(path, read_all, opened, options)
  return result, opened.metadata
end

---Loads tensors from the contents of a safetensors file.
---@param bytes string # or a LÖVE Data
---@param options? { context: glnn.Context? }
---@return table<string, glnn.Tensor> tensors
---@return table<string, string> metadata
function safetensors.loadbytes(bytes, options)
  options = check.options("safetensors.loadbytes", options, { "context" })
  local opened = checkpoint.from_bytes(check.bytes("safetensors: the bytes", bytes))
  return read_all(opened, options), opened.metadata
end

---@param what string
---@param named table
---@return string[]
local function names_of(what, named)
  for name in pairs(check.type("safetensors.save: the " .. what, named, "table")) do
    check.type("safetensors.save: a name among the " .. what, name, "string")
  end
  return list.keys(named)
end

---@param metadata table<string, string>
---@return string
local function metadata_entry(metadata)
  for _, key in ipairs(names_of("metadata", metadata)) do
    check.type("safetensors.save: metadata", metadata[key], "string")
  end
  return json.encode(METADATA) .. ":" .. (next(metadata) and json.encode(metadata) or "{}")
end

---@param name string
---@param host glnn.Array
---@param first integer # its bytes in the file's data
---@param limit integer
---@return string
local function tensor_entry(name, host, first, limit)
  local code = ascii.upper((host.dtype:gsub("float", "f"):gsub("uint", "u"):gsub("int", "i")))
  local entry = '%s:{"dtype":"%s","shape":%s,"data_offsets":[%d,%d]}'
  return entry:format(json.encode(name), code, json.encode(host.shape), first, limit)
end

---Saves tensors, by name, as a safetensors file.
---@param path string
---@param named table<string, glnn.Tensor>
---@param options? { metadata: table<string, string>? }
function safetensors.save(path, named, options)
  check.type("safetensors.save: the path", path, "string")
  identify.check_replaceable("safetensors.save", path, "safetensors")
  local metadata = check.options("safetensors.save", options, { "metadata" }).metadata
  local names, arrays = names_of("tensors", named), {}
  for _, name in ipairs(names) do
    if name == METADATA then errors.raise("safetensors.save: the format keeps the name %s for itself", name) end
    arrays[name] = tracing.read(named[name], "safetensors.save: " .. check.describe(name))
  end
  -- With the widest types first, every tensor is aligned for readers that map the file.
  table.sort(names, function(a, b)
    local difference = array.item_size(arrays[a].dtype) - array.item_size(arrays[b].dtype)
    return difference > 0 or difference == 0 and a < b
  end)

  local entries, data, offset = { metadata and metadata_entry(metadata) }, {}, 0
  for index, name in ipairs(names) do
    data[index] = array.bytes(arrays[name])
    entries[#entries + 1] = tensor_entry(name, arrays[name], offset, offset + #data[index])
    offset = offset + #data[index]
  end
  local header = "{" .. table.concat(entries, ",") .. "}"
  header = header .. (" "):rep(-#header % 8)
  files.write(path, table.concat(list.join({ array.bytes(array.from_list({ #header }, {}, "uint64")), header }, data)))
end

return safetensors
