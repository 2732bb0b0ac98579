-- Which of a repository's files are needed: the settings, the tokenizer, and one format of weights.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local folder = require "glnn.files.folder"
local list = require "glnn.base.list"

local selection = {}

---What a caller reads.
---@class glnn.HubNeed
---@field settings? boolean # and the tokenizer
---@field checkpoint? boolean # safetensors or GGUF will do
---@field graph? boolean # a file that glnn.load reads will do

---A repository's files.
---@class glnn.HubFiles
---@field tree glnn.HubTree
---@field read_json fun(path: string): any

local SETTINGS_WORDS = { "config", "token", "vocab", "merges", "template", "modules", "metadata" }
local SETTINGS_EXTENSIONS = { "json", "txt", "jinja" }

---These are named as settings are, but transformers does not read them either.
local UNREAD = { "data_config.json", "feature_extractor_config.json", "quantize_config.json" }

---tokenizer.json holds all that these do.
local SUPERSEDED = { "vocab.json", "vocab.txt", "merges.txt" }

local CHECKPOINTS = folder.CHECKPOINTS
local GRAPH_EXTENSIONS = { "glnn", "onnx", "tflite" }
local MOST_NAMED = 12

local function extension_of(path) return path:match "%.(%w+)$" end

local function has_prefix(path, prefix) return path:sub(1, #prefix) == prefix end

---@param tree glnn.HubTree
---@param prefix string
---@return string[]
local function under(tree, prefix)
  return list.filter(list.keys(tree), function(path) return has_prefix(path, prefix) end)
end

---The folder of the settings that go with a path: the nearest that has any, as for onnx/model.onnx.
---@param tree glnn.HubTree
---@param path string
---@return string # "", or it ends with a slash
function selection.home(tree, path)
  if not tree[path] then return path == "" and "" or path .. "/" end
  local own = files.split(path)
  local place = own
  while not tree[place .. "config.json"] and not tree[place .. "tokenizer.json"] do
    if place == "" then return own end
    place = files.split(place:sub(1, -2))
  end
  return place
end

---@param tree glnn.HubTree
---@param place string
---@return string[]
local function settings_in(tree, place)
  return list.filter(under(tree, place), function(path)
    local name = path:sub(#place + 1):gsub("^additional_chat_templates/", "template ")
    if name:find "/" or list.find(UNREAD, name) then return false end
    if tree[place .. "tokenizer.json"] and list.find(SUPERSEDED, name) then return false end
    local function is_in_name(word) return name:find(word, 1, true) end
    return list.find(SETTINGS_EXTENSIONS, extension_of(name)) ~= nil and list.any(SETTINGS_WORDS, is_in_name)
  end)
end

---The files of sentence-transformers' modules, such as 1_Pooling.
---@param repository glnn.HubFiles
---@param home string
---@return string[]
local function module_files(repository, home)
  local found = {}
  local modules = repository.tree[home .. "modules.json"] and repository.read_json(home .. "modules.json")
  for _, module in ipairs(type(modules) == "table" and modules or {}) do
    if type(module) == "table" and type(module.path) == "string" and module.path ~= "" then
      local place = home .. module.path:gsub("^%./", ""):gsub("/+$", "") .. "/"
      list.append(found, settings_in(repository.tree, place))
      if repository.tree[place .. CHECKPOINTS[1]] then table.insert(found, place .. CHECKPOINTS[1]) end
    end
  end
  return found
end

---A file with those that belong to it: its shards, its external data, or a voice's settings.
---@param repository glnn.HubFiles
---@param path string
---@return string[]
local function with_companions(repository, path)
  local found = { path }
  if path:find "%.safetensors%.index%.json$" then
    local index = repository.read_json(path)
    for _, shard in pairs(type(index) == "table" and type(index.weight_map) == "table" and index.weight_map or {}) do
      local shard_path = files.split(path) .. tostring(shard)
      if repository.tree[shard_path] and not list.find(found, shard_path) then table.insert(found, shard_path) end
    end
    return found
  end
  local stem = path:match "^(.*%-)%d+%-of%-%d+%.gguf$"
  for _, other in ipairs(under(repository.tree, stem or path)) do
    local rest = other:sub(#(stem or path) + 1)
    local belongs = stem and rest:find "^%d+%-of%-%d+%.gguf$" or rest == ".json" or rest:find "^[._]data"
    if belongs and other ~= path then table.insert(found, other) end
  end
  return found
end

---@param tree glnn.HubTree
---@param home string
---@param need glnn.HubNeed
---@return string path
---@return boolean is_usual # it is found in its folder without being named
local function choose_weights(tree, home, need)
  for _, name in ipairs(list.join(need.checkpoint and CHECKPOINTS or {}, need.graph and folder.MODEL_FILES or {})) do
    if tree[home .. name] then return home .. name, true end
  end
  local extensions =
    list.join(need.checkpoint and { "gguf", "safetensors" } or {}, need.graph and GRAPH_EXTENSIONS or {})
  local candidates = list.filter(under(tree, home), function(path)
    local part = tonumber(path:match "%-(%d+)%-of%-%d+%.gguf$" or "1")
    return part == 1 and list.find(extensions, extension_of(path)) ~= nil
  end)
  if #candidates == 1 then return candidates[1], false end
  if #candidates > 1 then
    local named =
      table.concat(list.map(list.slice(candidates, 1, math.min(#candidates, MOST_NAMED)), check.describe), ", ")
    errors.raise("it has %d models, so add one's path to the name: %s", #candidates, named)
  end
  local pickled = tree[home .. "pytorch_model.bin"] and "; PyTorch's own files are not read" or ""
  return errors.raise("it has no .%s file%s", table.concat(extensions, " or ."), pickled)
end

---@param repository glnn.HubFiles
---@param path string # a file or a folder of the repository
---@param need glnn.HubNeed
---@return string[] needed
---@return string opened # the file or the folder to open
function selection.choose(repository, path, need)
  local tree = repository.tree
  local home = selection.home(tree, path)
  if not tree[path] and not under(tree, home)[1] then errors.raise("it has no file %s", check.describe(path)) end
  local takes_weights = need.checkpoint or need.graph
  local weights, opened = tree[path] and path, path
  if takes_weights and not weights then
    local is_usual
    weights, is_usual = choose_weights(tree, home, need)
    opened = is_usual and path or weights
  end
  local needed = need.settings and settings_in(tree, home) or {}
  if need.settings and takes_weights then list.append(needed, module_files(repository, home)) end
  if weights then list.append(needed, with_companions(repository, weights)) end
  if not needed[1] then errors.raise "it has no settings or tokenizer; for a GGUF file's, add its path to the name" end
  return needed, opened
end

return selection
