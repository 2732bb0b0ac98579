-- Finds a tokenizer's description: in a tokenizer.json or vocab.txt and the files beside it, or in a GGUF file.
local check = require "glnn.base.check"
local checkpoint = require "glnn.files.checkpoint"
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local folder = require "glnn.files.folder"
local gguf = require "glnn.text.tokenizer.gguf"
local identify = require "glnn.base.identify"
local json = require "glnn.files.json"
local list = require "glnn.base.list"
local parts = require "glnn.text.tokenizer.parts"

local sources = {}

---@class glnn.TokenizerSource
---@field description table # as in a tokenizer.json
---@field roles table<string, string|integer> # the token or id of "bos", "eos", "unk" and "pad"
---@field stop_ids integer[]
---@field chat_template? string

local function read_text(path) return (files.read(path):gsub("^\239\187\191", "")) end

---BERT's own format: a token on each line.
---@param path string
---@param settings table
---@return table
local function describe_word_list(path, settings)
  local vocabulary, ids, added, has_capitals = {}, {}, {}, false
  for line in read_text(path):gsub("[^\n]$", "%0\n"):gmatch("([^\n]*)\n") do
    local token = line:match("^[ \t]*([^ \t\r]*)")
    ids[token] = #vocabulary
    vocabulary[#vocabulary + 1] = token
    has_capitals = has_capitals or token:find("^[A-Z]") ~= nil
  end
  for _, content in ipairs { "[UNK]", "[CLS]", "[SEP]", "[PAD]", "[MASK]" } do
    added[#added + 1] = ids[content] and { id = ids[content], content = content, special = true }
  end
  if not (ids["[UNK]"] and ids["[CLS]"] and ids["[SEP]"]) then
    errors.raise("'%s' is no BERT vocabulary: it needs lines with [UNK], [CLS] and [SEP]", path)
  end
  return {
    added_tokens = added,
    normalizer = {
      type = "BertNormalizer",
      lowercase = parts.setting(settings, "do_lower_case", "boolean", not has_capitals),
    },
    pre_tokenizer = { type = "BertPreTokenizer" },
    model = { type = "WordPiece", vocab = vocabulary, unk_token = "[UNK]" },
    post_processor = { type = "BertProcessing", cls = { "[CLS]", ids["[CLS]"] }, sep = { "[SEP]", ids["[SEP]"] } },
    decoder = { type = "WordPiece", cleanup = true },
  }
end

---Some added tokens are only in tokenizer_config.json.
---@param description table
---@param settings table
local function add_configured_tokens(description, settings)
  local entries, known = parts.setting(description, "added_tokens", "table", {}), {}
  for _, entry in ipairs(entries) do
    known[parts.setting(entry, "id", "number")] = true
  end
  local configured = parts.setting(settings, "added_tokens_decoder", "table", {})
  for _, key in ipairs(list.keys(configured)) do
    local entry = parts.setting(configured, key, "table")
    entry.id = parts.id(tonumber(key))
    if not known[entry.id] then entries[#entries + 1] = entry end
  end
  description.added_tokens = entries
end

local function content_of(token) return type(token) == "table" and (token.content or token[1]) or token end

---A token that the settings call special is so, whatever tokenizer.json says.
---@param entries table[]
---@param named table
local function mark_special(entries, named)
  local is_named = {}
  for _, token in pairs(named) do
    is_named[content_of(token)] = true
  end
  for _, entry in ipairs(entries) do
    if is_named[entry.content] then entry.special = true end
  end
end

---@param place string
---@param settings table
---@return string?
local function chat_template_in(place, settings)
  local path = folder.find(place, "chat_template.jinja")
  if path then return read_text(path) end
  local template = settings.chat_template or folder.settings(place, "chat_template.json").chat_template
  if type(template) ~= "table" then return template and check.type("a chat template", template, "string") end
  for _, named in ipairs(template) do
    if parts.setting(named, "name", "string") == "default" then return parts.setting(named, "template", "string") end
  end
end

---@param path string
---@return glnn.TokenizerSource
local function from_files(path)
  local place = folder.of(path)
  local settings = folder.settings(place, "tokenizer_config.json")
  local description = path:find("%.txt$") and describe_word_list(path, settings) or json.load(path, { null = false })
  if type(description) ~= "table" or not description.model then
    errors.raise("'%s' is no tokenizer.json: it has no model", path)
  end
  add_configured_tokens(description, settings)

  local named, config = folder.settings(place, "special_tokens_map.json"), folder.settings(place, "config.json")
  local names_tokens = settings.eos_token or named.eos_token
  local roles = {}
  for _, role in ipairs { "bos", "eos", "unk", "pad" } do
    local token = settings[role .. "_token"] or named[role .. "_token"]
    roles[role] = content_of(token or not names_tokens and config[role .. "_token_id"] or nil)
  end
  local others = settings.additional_special_tokens or settings.extra_special_tokens or named.additional_special_tokens
  mark_special(description.added_tokens, roles)
  mark_special(description.added_tokens, type(others) == "table" and others or {})
  local stops = folder.settings(place, "generation_config.json").eos_token_id or config.eos_token_id
  local stop_ids = type(stops) == "table" and stops or { stops }
  return {
    description = description,
    roles = roles,
    stop_ids = stop_ids,
    chat_template = chat_template_in(place, settings),
  }
end

---@param source string|glnn.Checkpoint
---@return glnn.TokenizerSource
function sources.read(source)
  if checkpoint.is(source) then return gguf.describe(source.metadata) end
  local path = check.type("tokenizer: the path", source --[[@as string]], "string")
  path = folder.find(path, "tokenizer.json", "vocab.txt") or path
  if files.is_folder(path) then
    errors.raise("the folder '%s' has no tokenizer.json; transformers' save_pretrained writes one", path)
  end
  local is_gguf = identify.file(path) == "gguf" or path:find("%.gguf$")
  return is_gguf and gguf.describe(checkpoint.open(path).metadata) or from_files(path)
end

return sources
