-- What the files beside a tokenizer.json change about it, as transformers reads them.
local check = require "glnn.base.check"
local configs = require "glnn.nn.config"
local json = require "glnn.files.json.values"
local list = require "glnn.base.list"
local parts = require "glnn.text.tokenizer.parts"
local splits = require "glnn.text.tokenizer.splits"

local settings = {}

local GENERIC_CLASSES = { "PreTrainedTokenizerFast", "TokenizersBackend" }
local MISTRAL_TYPES = { "mistral", "mistral3", "voxtral", "ministral", "pixtral" }
local TOKEN_FLAGS = { "special", "normalized", "single_word", "lstrip", "rstrip" }
local SPACE_MARK = "▁"

-- Classes, by the start of their names.
local ALWAYS_SPACED = { "t5", "mt5", "umt5", "mbart" } -- ignore add_prefix_space
local SPLITTING = list.join(ALWAYS_SPACED, { "albert", "camembert", "xlm.?roberta" }) -- drop spaces around words
local LOWERING = { "albert", "deberta.?v2", "rembert", "xlnet" } -- obey do_lower_case
local UNACCENTING = { "albert", "rembert" } -- obey keep_accents

---The settings of tokenizer_config.json. In an older folder, special_tokens_map.json has the last word on tokens.
---@param place string
---@return glnn.Config
function settings.read(place)
  local own = configs.optional(place, "tokenizer_config.json")
  local named = configs.optional(place, "special_tokens_map.json").values
  own:expect("split_special_tokens", false)
  if not own:has "added_tokens_decoder" then return own:with_values(named) end
  return configs.new(named, own.name):with_values(own.values)
end

---@param value any # a token's text, or a table with that and its flags
---@param special? boolean
---@return table? # an added token that has no id yet
local function token_of(value, special)
  if type(value) == "string" then value = { content = value } end
  if json.type(value) ~= "object" or type(value.content) ~= "string" or value.content == "" then return nil end
  local token = { content = value.content }
  for _, flag in ipairs(TOKEN_FLAGS) do
    token[flag] = value[flag] == true
  end
  token.special = special or token.special
  if type(value.normalized) ~= "boolean" then token.normalized = not token.special end
  return token
end

---@param own glnn.Config
---@param key string # such as unk_token
---@return string?
function settings.token(own, key) return (token_of(own.values[key]) or {}).content end

---@param own glnn.Config
---@return table<string, table> named # by keys such as eos_token
---@return table[] # those, and the other special tokens
local function special_tokens(own)
  local extra = own:get("extra_special_tokens", "table", {})
  local named, all = {}, {}
  for _, values in ipairs { own.values, extra[1] == nil and extra or {} } do
    for _, key in ipairs(json.keys(values)) do
      local token = (values == extra or key:find "_token$") and token_of(values[key], true) or nil
      named[key] = token or named[key]
      all[#all + 1] = token
    end
  end
  for _, value in ipairs(list.join(extra, own:get("additional_special_tokens", "table", {}))) do
    all[#all + 1] = token_of(value, true)
  end
  return named, all
end

---The added tokens that the settings give, with their ids.
---@param place string
---@param own glnn.Config
---@return table[]
local function numbered_tokens(place, own)
  local found = {}
  local function add(value, id)
    local token = check.type("an added token in " .. own.name, token_of(value), "table")
    token.id = parts.id(id)
    table.insert(found, token)
  end
  local by_id = own:get("added_tokens_decoder", "table")
  local by_content = by_id and {} or configs.optional(place, "added_tokens.json").values
  for _, key in ipairs(json.keys(by_id or {})) do
    add(by_id[key], tonumber(key))
  end
  for _, content in ipairs(json.keys(by_content)) do
    add(content, by_content[content])
  end
  return found
end

---Adds the tokens that only the settings have, and gives the others the flags that the settings give them.
---@param description table
---@param place string
---@param own glnn.Config
---@return table<string, string> # the texts of the tokens that have names, such as eos_token
function settings.add_tokens(description, place, own)
  local entries, by_content, is_taken = parts.setting(description, "added_tokens", "table", {}), {}, {}
  description.added_tokens = entries
  for _, entry in ipairs(entries) do
    by_content[parts.setting(entry, "content", "string")] = entry
    is_taken[parts.id(entry.id)] = true
  end
  local function add(token)
    if not by_content[token.content] and not is_taken[token.id] then
      by_content[token.content] = token
      table.insert(entries, token)
    end
    return by_content[token.content] or token
  end

  local overrides_flags = own:has "added_tokens_decoder"
  for _, token in ipairs(numbered_tokens(place, own)) do
    local entry = add(token)
    token.special = token.special or entry.special
    for _, flag in ipairs(overrides_flags and TOKEN_FLAGS or {}) do
      entry[flag] = token[flag]
    end
  end
  local named, all = special_tokens(own)
  for _, token in ipairs(all) do
    add(token).special = true
  end
  for _, content in ipairs(own:get("chat_control_tokens", "table", {})) do
    if by_content[content] then by_content[content].controls_chat = true end
  end

  local texts = {}
  for key, token in pairs(named) do
    texts[key] = token.content
  end
  return texts
end

---The first part of a type, which may be in a Sequence.
---@param part any
---@param kind string
---@return table?
local function find(part, kind)
  if type(part) ~= "table" or part.type == kind then return type(part) == "table" and part or nil end
  for _, member in pairs(part) do
    local found = find(member, kind)
    if found then return found end
  end
end

---@param part any
---@param text string
---@return boolean
local function mentions(part, text)
  if type(part) ~= "table" then return part == text end
  for _, member in pairs(part) do
    if mentions(member, text) then return true end
  end
  return false
end

---@param description table
---@param normalizer table
---@param own glnn.Config
local function adjust_bert(description, normalizer, own)
  for _, key in ipairs(description.post_processor and { "cls_token", "sep_token" } or {}) do
    local token = settings.token(own, key)
    if token and not mentions(description.post_processor, token) then own:with_values({ [key] = token }):refuse(key) end
  end
  description.model.unk_token = settings.token(own, "unk_token") or description.model.unk_token
  normalizer.lowercase = own:get("do_lower_case", "boolean", normalizer.lowercase)
  normalizer.handle_chinese_chars = own:get("tokenize_chinese_chars", "boolean", normalizer.handle_chinese_chars)
  if own.values.strip_accents ~= nil then normalizer.strip_accents = own:get("strip_accents", "boolean") end
end

---Where SentencePiece's mark goes. Older Llama files add it with a normaliser, which can only do so everywhere.
---@param description table
---@param own glnn.Config
---@param is_llama boolean
local function adjust_space_mark(description, own, is_llama)
  local metaspace = find(description.pre_tokenizer, "Metaspace")
  local present = metaspace and parts.prepend_scheme(metaspace)
    or find(description.normalizer, "Prepend") and "always"
    or "never"
  local wanted = "never"
  if own:get("add_prefix_space", "boolean", present ~= "never") then
    local is_legacy = present ~= "first"
    if is_llama then is_legacy = own:get("legacy", "boolean", is_legacy) end
    wanted = is_legacy and "always" or "first"
  end
  if wanted == present or not (metaspace or is_llama) then return end

  metaspace = metaspace or { type = "Metaspace", replacement = SPACE_MARK, split = false }
  metaspace.prepend_scheme = wanted
  if is_llama then
    description.normalizer = nil
    description.pre_tokenizer = metaspace
    local strip = find(description.decoder, "Strip") or {}
    strip.start = wanted == "never" and 0 or 1
  end
  local decoder = find(description.decoder, "Metaspace") or {}
  decoder.prepend_scheme = wanted
end

---Drops the spaces around words, and starts each word with SentencePiece's mark.
---@param description table
local function mark_each_word(description)
  local steps = description.pre_tokenizer
  local metaspace = find(steps, "Metaspace")
  if not metaspace or find(steps, "WhitespaceSplit") then return end
  metaspace.prepend_scheme = "always"
  description.pre_tokenizer = { type = "Sequence", pretokenizers = { { type = "WhitespaceSplit" }, steps } }
end

---@param own glnn.Config
---@param model glnn.Config
---@return boolean
local function fixes_mistral(own, model)
  local is_old = model:get("transformers_version", "string", "4."):find "^[0-4]%." ~= nil
  local is_mistral = list.find(MISTRAL_TYPES, model:get("model_type", "string")) ~= nil
  return own:get("fix_mistral_regex", "boolean", false) and is_old and is_mistral
end

---Changes the parts of a description that the settings speak of. transformers' generic class takes them as they are.
---@param description table
---@param own glnn.Config
---@param model glnn.Config # config.json, whose model_type names the class if the settings do not
---@param is_bert boolean # it is of that class, whatever they say
function settings.adjust(description, own, model, is_bert)
  local byte_level = find(description.pre_tokenizer, "ByteLevel")
  if byte_level and fixes_mistral(own, model) then
    description.pre_tokenizer = splits.pre_tokenizer(splits.BY_NAME.tekken)
  end
  local is_bpe = description.model.type == "BPE" or description.model.merges ~= nil
  description.cleans_up = own:get("clean_up_tokenization_spaces", "boolean", false)
    and (not is_bpe or own:get("clean_up_tokenization_spaces_for_bpe_even_though_it_will_corrupt_output", "boolean"))
  if own:has "truncation_side" then
    description.truncation = { direction = own:choose("truncation_side", { left = "Left", right = "Right" }) }
  end

  local class = own:get("tokenizer_class", "string") or model:get("model_type", "string")
  if not is_bert and (not class or list.find(GENERIC_CLASSES, class)) then return end
  local function is_among(starts)
    return list.any(starts, function(start) return (class or ""):lower():find("^" .. start) end)
  end
  if is_among(LOWERING) then own:expect("do_lower_case", find(description.normalizer, "Lowercase") ~= nil) end
  if is_among(UNACCENTING) then own:expect("keep_accents", find(description.normalizer, "StripAccents") == nil) end
  if is_among(SPLITTING) then mark_each_word(description) end
  if is_among(ALWAYS_SPACED) then return end
  local is_llama = is_among { "llama" }
  local bert = find(description.normalizer, "BertNormalizer")
  if bert then
    adjust_bert(description, bert, own)
  elseif not byte_level then
    adjust_space_mark(description, own, is_llama)
  elseif not is_llama then -- a byte-level file that names Llama's class is read as it is
    byte_level.add_prefix_space = own:get("add_prefix_space", "boolean", byte_level.add_prefix_space)
  end
end

return settings
