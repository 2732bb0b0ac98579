-- Finds a tokenizer's description: in a tokenizer.json, vocab.txt or merges.txt and its folder, or in a GGUF file.
local check = require "glnn.base.check"
local checkpoint = require "glnn.files.checkpoint"
local configs = require "glnn.nn.config"
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local folder = require "glnn.files.folder"
local gguf = require "glnn.text.tokenizer.gguf"
local hub = require "glnn.hub"
local identify = require "glnn.base.identify"
local jobs = require "glnn.base.jobs"
local json = require "glnn.files.json"
local packed = require "glnn.files.packed"
local parts = require "glnn.text.tokenizer.parts"
local settings = require "glnn.text.tokenizer.settings"

local sources = {}

---@class glnn.TokenizerSource
---@field description table # as in a tokenizer.json
---@field named table<string, string|integer> # a token's text or id, by keys such as eos_token
---@field stop_ids integer[]
---@field chat_template? string
---@field tool_template? string # for a conversation with tools

local NO_DESCRIPTION = "the folder '%s' has no tokenizer.json; transformers' save_pretrained writes one"

local function read_text(path) return (files.read(path):gsub("^\239\187\191", "")) end

---BERT's own format: a token on each line.
---@param path string
---@param own glnn.Config
---@return table
local function describe_word_list(path, own)
  local vocabulary, ids, has_capitals = {}, {}, false
  for line in read_text(path):gmatch("[^\n]*\n?") do
    jobs.checkpoint()
    local token = line:match("^[ \t]*([^ \t\r\n]*)")
    ids[token] = #vocabulary
    vocabulary[#vocabulary + 1] = line ~= "" and token or nil
    has_capitals = has_capitals or token:find("^[A-Z]") ~= nil
  end
  local named, added = {}, {}
  for _, role in ipairs { "unk", "cls", "sep", "pad", "mask" } do
    local content = settings.token(own, role .. "_token") or ("[%s]"):format(role:upper())
    named[role] = ids[content] and { content, ids[content] }
    added[#added + 1] = ids[content] and { id = ids[content], content = content, special = true }
  end
  if not (named.unk and named.cls and named.sep) then
    errors.raise("'%s' is no BERT vocabulary: it needs lines with [UNK], [CLS] and [SEP]", path)
  end
  return {
    added_tokens = added,
    normalizer = { type = "BertNormalizer", lowercase = not has_capitals },
    pre_tokenizer = { type = "BertPreTokenizer" },
    model = { type = "WordPiece", vocab = vocabulary, unk_token = named.unk[1] },
    post_processor = { type = "BertProcessing", cls = named.cls, sep = named.sep },
    decoder = { type = "WordPiece", cleanup = true },
  }
end

---RoBERTa's and BART's own format: the ids in vocab.json, and a merge on each line.
---@param path string # of the merges
---@param own glnn.Config
---@param model glnn.Config
---@return table
local function describe_merges(path, own, model)
  local class = (own:get("tokenizer_class", "string") or model:get("model_type", "string", "")):lower()
  local listed = (class:find "^roberta" or class:find "^bart") and folder.find(folder.of(path), "vocab.json")
  if not listed then return errors.raise(NO_DESCRIPTION, folder.of(path)) end
  local ids, merges, named, added = check.type("vocab.json", json.load(listed), "table"), {}, {}, {}
  for line in read_text(path):gsub("^#version[^\n]*", ""):gmatch "[^\r\n]+" do
    jobs.checkpoint()
    table.insert(merges, line)
  end
  for _, usual in ipairs {
    { "cls", "<s>" },
    { "sep", "</s>" },
    { "unk", "<unk>" },
    { "pad", "<pad>" },
    { "mask", "<mask>" },
  } do
    local content = settings.token(own, usual[1] .. "_token") or usual[2]
    named[usual[1]] = { content, ids[content] }
    added[#added + 1] = ids[content] and { id = ids[content], content = content, special = true }
  end
  local ending = { type = "RobertaProcessing", cls = named.cls, sep = named.sep }
  ending.trim_offsets = own:get("trim_offsets", "boolean", true)
  ending.add_prefix_space = own:get("add_prefix_space", "boolean", false)
  return {
    added_tokens = added,
    pre_tokenizer = { type = "ByteLevel", add_prefix_space = false },
    model = { type = "BPE", vocab = ids, merges = merges },
    post_processor = ending,
    decoder = { type = "ByteLevel" },
  }
end

---A folder's files of templates take the place of all those in its settings.
---@param place string
---@param own glnn.Config
---@return glnn.Config # with a template for each name
local function templates_in(place, own)
  local default = folder.find(place, "chat_template.jinja", "additional_chat_templates/default.jinja")
  local for_tools = folder.find(place, "additional_chat_templates/tool_use.jinja")
  local by_name = { default = default and read_text(default), tool_use = for_tools and read_text(for_tools) }
  local holder = own:has "chat_template" and own or configs.optional(place, "chat_template.json")
  if next(by_name) then return configs.new(by_name, "the folder") end
  if type(holder.values.chat_template) == "string" then
    by_name.default = holder.values.chat_template
  else
    local listed = holder:get("chat_template", "table", {})
    if listed[1] == nil then by_name = listed end
    for _, named in ipairs(listed) do
      by_name[parts.setting(named, "name", "string")] = parts.setting(named, "template", "string")
    end
  end
  return configs.new(by_name, holder.name .. "'s chat_template")
end

---@param config glnn.Config
---@param key string
---@return integer[]?
local function ids_in(config, key)
  return type(config.values[key]) == "number" and { config.values[key] } or config:get(key, "table")
end

---@param path string
---@return glnn.TokenizerSource
local function from_files(path)
  local place, is_merges = folder.of(path), path:find "merges%.txt$"
  local is_word_list = not is_merges and path:find("%.txt$") ~= nil
  local own, model = settings.read(place), configs.optional(place, "config.json")
  local description = is_merges and describe_merges(path, own, model)
    or is_word_list and describe_word_list(path, own)
    or json.load(path, { null = false })
  if type(description) ~= "table" or type(description.model) ~= "table" then
    errors.raise("'%s' is no tokenizer.json: it has no model", path)
  end
  settings.adjust(description, own, model, is_word_list)
  local named = settings.add_tokens(description, place, own) ---@type table<string, string|integer>
  for _, role in ipairs(named.eos_token and {} or { "bos", "eos", "unk", "pad" }) do
    named[role .. "_token"] = named[role .. "_token"] or (ids_in(model, role .. "_token_id") or {})[1]
  end
  local generation, templates = configs.optional(place, "generation_config.json"), templates_in(place, own)
  return {
    description = description,
    named = named,
    stop_ids = ids_in(generation, "eos_token_id") or ids_in(model, "eos_token_id") or {},
    chat_template = templates:get("default", "string"),
    tool_template = templates:get("tool_use", "string"),
  }
end

---@param source string|glnn.Checkpoint
---@return glnn.TokenizerSource
function sources.read(source)
  if checkpoint.is(source) then return gguf.describe(source.metadata) end
  local path = hub.locate(check.type("tokenizer: the path", source --[[@as string]], "string"), { settings = true })
  path = packed.as_folder(path)
  path = folder.find(path, "tokenizer.json", "vocab.txt", "merges.txt") or path
  if files.is_folder(path) then errors.raise(NO_DESCRIPTION, path) end
  local is_gguf = identify.file(path) == "gguf" or path:find("%.gguf$")
  return is_gguf and gguf.describe(checkpoint.open(path).metadata) or from_files(path)
end

return sources
