-- A language model as llama.cpp reads it: its names and layout of tensors, its settings and its tokenizer.
local architectures = require "glnn.packing.architectures"
local array = require "glnn.array"
local errors = require "glnn.base.errors"
local folder = require "glnn.files.folder"
local generate_options = require "glnn.text.model.options"
local gguf = require "glnn.models.gguf"
local list = require "glnn.base.list"
local models = require "glnn.models"
local tensors = require "glnn.packing.tensors"
local vocabulary = require "glnn.packing.vocabulary"

local llama_cpp = {}

local EMBEDDING, HEAD = "token_embd.weight", "output.weight"
local QUANTIZATION_VERSION = 2

---Builds the model, which checks its files.
---@param opened glnn.ModelFiles
---@return glnn.Module
---@return table<string, string> read # the checkpoint's name for each tensor that it has read, by its family's name
local function build(opened)
  local asked = {}
  local function note(name)
    asked[name] = true
    return name
  end
  local layer, weights = models.build(opened, { context_length = 2, rename = note })
  local read, unread = {}, weights:unread()
  for _, name in ipairs(list.keys(asked)) do
    if weights:has(name) and not list.find(unread, weights:name(name)) then read[name] = weights:name(name) end
  end
  return layer, read
end

---@param opened glnn.ModelFiles
---@param read table<string, string>
---@return table<string, string> names # the checkpoint's name for each tensor, by GGUF's
---@return table<string, string[]> stacks # the same for the matrices of experts, which GGUF has in one tensor
local function names_of(opened, read)
  local rename, names = gguf.renamer(opened.family.gguf_names or {}), {}
  local stacks = {}
  for name, whole_name in pairs(read) do
    local experts, expert, matrix = name:match "^(.*%.experts%.)(%d+)%.(.*)"
    if rename(name) == name then errors.unsupported("tensor %s", whole_name) end
    if experts then
      local stack = rename(experts .. matrix)
      stacks[stack] = stacks[stack] or {}
      stacks[stack][tonumber(expert) + 1] = whole_name
    else
      names[rename(name)] = whole_name
    end
  end
  names[EMBEDDING] = names[EMBEDDING] or names[HEAD]
  local is_tied = opened.config:get("tie_word_embeddings", "boolean", true)
  if is_tied and names[HEAD] and opened.checkpoint:are_equal(names[HEAD], names[EMBEDDING]) then names[HEAD] = nil end
  return names, stacks
end

---@param path string
---@param config glnn.Config
---@return table<string, glnn.TypedValue>
local function sampling_of(path, config)
  local defaults = generate_options.of_settings(generate_options.settings_in(path, config), {})
  return {
    temp = { "float32", defaults.temperature },
    top_k = { "int32", defaults.top_k },
    top_p = { "float32", defaults.top_p },
    min_p = { "float32", defaults.min_p },
  }
end

---@param opened glnn.ModelFiles
---@param architecture glnn.Architecture
---@return table<string, glnn.TypedValue>
local function metadata_of(opened, architecture)
  local metadata = { ["tokenizer.ggml.model"] = { "string", "none" } }
  if folder.find(opened.folder, "tokenizer.json", "merges.txt") then
    metadata = vocabulary(opened.folder, opened.config:count "vocab_size")
  end
  metadata["general.architecture"] = { "string", architecture.name }
  metadata["general.quantization_version"] = { "uint32", QUANTIZATION_VERSION }
  for key, value in pairs(architecture.settings) do
    metadata[architecture.name .. "." .. key] = value
  end
  for key, value in pairs(sampling_of(opened.folder, opened.config)) do
    metadata["general.sampling." .. key] = value
  end
  return metadata
end

---@param name string
---@param numbers number[]
---@return glnn.PackedTensor
local function list_tensor(name, numbers)
  local bytes = array.bytes(array.from_list(numbers, { #numbers }, "float32"))
  local function write_bytes(write) write(bytes) end
  return { name = name, shape = { #numbers }, type = "F32", size = #bytes, write = write_bytes }
end

---@param opened glnn.ModelFiles
---@param layer glnn.Module
---@param read table<string, string>
---@param weights "stored"|"q8"|"q4"
---@return glnn.GgufPlan
local function translate(opened, layer, read, weights)
  local describe = architectures[opened.model_type] or errors.unsupported("architecture %s", opened.model_type)
  opened.config:expect("is_causal", true)
  local architecture, names, stacks = describe(opened.config, layer), names_of(opened, read)
  local planned = list.map(list.keys(names), function(name)
    local shape = opened.checkpoint.tensors[names[name]].shape
    local change = architecture.change and architecture.change(name, shape) or {}
    change.name = name
    change.type = #shape == 1 and "F32" or change.type -- llama.cpp's element-wise operators take nothing else
    return tensors.plan(opened.checkpoint, names[name], weights, change)
  end)
  for _, name in ipairs(list.keys(stacks)) do
    local parts = list.map(stacks[name], function(part) return tensors.plan(opened.checkpoint, part, weights) end)
    table.insert(planned, tensors.stack(name, parts))
  end
  for _, name in ipairs(list.keys(architecture.lists or {})) do
    table.insert(planned, list_tensor(name, architecture.lists[name]))
  end
  return { metadata = metadata_of(opened, architecture), tensors = planned }
end

---@param path string # of a language model's folder
---@param weights "stored"|"q8"|"q4"
---@return glnn.GgufPlan? # nil where llama.cpp would give other results
---@return string? obstacle
function llama_cpp.plan(path, weights)
  local opened = models.open(path, models.language)
  local layer, read = build(opened)
  local succeeded, result = pcall(translate, opened, layer, read, weights)
  if succeeded then return result end
  return nil, errors.lacking(result) or errors.rethrow(result)
end

return llama_cpp
