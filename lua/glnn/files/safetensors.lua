-- safetensors files: tensors by name, and text about them.
local array = require "glnn.array"
local ascii = require "glnn.base.ascii"
local check = require "glnn.base.check"
local create = require "glnn.tensor.create"
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local list = require "glnn.base.list"
local tracing = require "glnn.tensor.tracing"

local safetensors = {}

local METADATA = "__metadata__"

---@param bytes string
---@param context? glnn.Context
---@return table<string, glnn.Tensor> tensors
---@return table<string, string> metadata
local function decode(bytes, context)
  local arrays, metadata = require("glnn.formats").safetensors(check.type("safetensors: the bytes", bytes, "string"))
  local tensors = {}
  for _, name in ipairs(list.keys(arrays)) do
    if not dtypes.facts[arrays[name].dtype] then
      errors.unsupported("dtype %s of tensor %s", arrays[name].dtype, check.describe(name))
    end
    local succeeded, result = pcall(create.from_array, arrays[name], context)
    tensors[name] = succeeded and result or errors.reraise(result, "tensor " .. check.describe(name))
  end
  return tensors, metadata
end

---Loads the tensors in a safetensors file, by name.
---@param path string
---@param options? { context: glnn.Context? }
---@return table<string, glnn.Tensor> tensors
---@return table<string, string> metadata
function safetensors.load(path, options)
  local context = check.options("safetensors.load", options, { "context" }).context
  local bytes = files.read(check.type("safetensors.load: the path", path, "string"))
  local succeeded, result, metadata = pcall(decode, bytes, context)
  if not succeeded then errors.reraise(result, ("loading '%s'"):format(path)) end
  return result, metadata
end

---Loads tensors from the contents of a safetensors file.
---@param bytes string
---@param options? { context: glnn.Context? }
---@return table<string, glnn.Tensor> tensors
---@return table<string, string> metadata
function safetensors.loadbytes(bytes, options)
  return decode(bytes, check.options("safetensors.loadbytes", options, { "context" }).context)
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

---@param text string
---@return string
local function quote(text) return require("glnn.formats").encode_json(text) end

---@param metadata table<string, string>
---@return string
local function metadata_entry(metadata)
  local entries = list.map(names_of("metadata", metadata), function(key)
    local text = check.type("safetensors.save: metadata", metadata[key], "string")
    return quote(key) .. ":" .. quote(text)
  end)
  return ("%s:{%s}"):format(quote(METADATA), table.concat(entries, ","))
end

---@param name string
---@param host glnn.Array
---@param first integer # its bytes in the file's data
---@param limit integer
---@return string
local function tensor_entry(name, host, first, limit)
  local code = ascii.upper((host.dtype:gsub("float", "f"):gsub("uint", "u"):gsub("int", "i")))
  local sizes = table.concat(list.map(host.shape, function(size) return ("%d"):format(size) end), ",")
  return ('%s:{"dtype":"%s","shape":[%s],"data_offsets":[%d,%d]}'):format(quote(name), code, sizes, first, limit)
end

---Saves tensors, by name, as a safetensors file.
---@param path string
---@param named table<string, glnn.Tensor>
---@param options? { metadata: table<string, string>? }
function safetensors.save(path, named, options)
  check.type("safetensors.save: the path", path, "string")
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
