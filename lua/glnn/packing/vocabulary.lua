-- A tokenizer as GGUF's metadata has it. One that llama.cpp would run differently is refused.
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local normalizers = require "glnn.text.tokenizer.normalizers"
local pre_tokenizers = require "glnn.text.tokenizer.pre_tokenizers"
local sources = require "glnn.text.tokenizer.sources"
local splits = require "glnn.text.tokenizer.splits"
local tokenizers = require "glnn.text.tokenizer"

local NORMAL, UNKNOWN, CONTROL, USER_DEFINED, UNUSED, BYTE = 1, 2, 3, 4, 5, 6
local ROLES = { bos = "bos", eos = "eos", unk = "unknown", pad = "padding" }

---GGUF only names a way to split words. Each of these treats the probe differently.
-- stylua: ignore
local SPLITS = {
  "gpt-2", "smollm", "llama-bpe", "glm4", "dbrx", "qwen2", "qwen35", "stablelm2", "tekken", "gpt-4o", "falcon",
  "deepseek-coder", "deepseek-llm", "deepseek-v3", "bloom", "viking",
}
local PROBE =
  "It's DON'T camelCase HTTPServer,  12345678 x1 (a.b)/\r\n\n\tend?!  `$+` e\204\129 किताब 日本語かな 한국어 "

---@param description table
---@return string[]
local function words_of_probe(description)
  local normalized = normalizers.build(description.normalizer).apply(PROBE)
  return pre_tokenizers.build(description.pre_tokenizer).apply(normalized, true)
end

---@param description table
---@return string?
local function name_of_split(description)
  local words = words_of_probe(description)
  local alike = list.filter(SPLITS, function(name)
    local split = splits.BY_NAME[name]
    local named = { normalizer = split.composes and { type = "NFC" }, pre_tokenizer = splits.pre_tokenizer(split) }
    local skips_alike = (split.whole_words == true) == (description.model.ignore_merges == true)
    return skips_alike and list.equal(words, words_of_probe(named))
  end)
  return alike[1]
end

---SentencePiece merges the pair whose token scores highest, so a token's score is the rank of its first merge.
---@param tokens string[]
---@param merges string[]
---@return number[]
local function scores_of(tokens, merges)
  local ranks = {}
  for rank = #merges, 1, -1 do
    ranks[merges[rank]:gsub(" ", "", 1)] = rank
  end
  return list.map(tokens, function(token) return -(ranks[token] or #merges + 1) end)
end

---@param description table
---@param tokens string[]
---@return table<string, glnn.TypedValue>
local function spelling_of(description, tokens)
  local merges = list.map(
    description.model.merges or errors.unsupported "tokenizer, which has no merges",
    function(merge) return type(merge) == "table" and table.concat(merge, " ") or merge end
  )
  if not description.model.byte_fallback then
    local name = name_of_split(description) or errors.unsupported "way of splitting words"
    return { model = { "string", "gpt2" }, pre = { "string", name }, merges = { "string", merges } }
  end
  local marked, plain = PROBE:gsub(" ", "▁"), table.concat(words_of_probe(description))
  if plain ~= marked and plain ~= "▁" .. marked then errors.unsupported "tokenizer's normalizer" end
  return {
    model = { "string", "llama" },
    pre = { "string", "default" },
    scores = { "float32", scores_of(tokens, merges) },
    add_space_prefix = { "bool", plain ~= marked },
  }
end

---@param tokenizer glnn.Tokenizer
---@param description table
---@param size integer
---@return string[] tokens
---@return integer[] types
local function tokens_of(tokenizer, description, size)
  -- Gemma 3's tokenizer has a special token for pictures, which its models of text alone lack.
  for id = size, tokenizer.size - 1 do
    if not tokenizer:is_special(id) then errors.unsupported "tokenizer, which has more tokens than the model" end
  end
  local tokens, types = {}, {}
  for index = 1, size do
    local token = tokenizer.tokens[index]
    local is_byte = token and description.model.byte_fallback and token:find "^<0x%x%x>$"
    tokens[index] = token or ("[PAD%d]"):format(index - 1)
    types[index] = is_byte and BYTE or token and NORMAL or UNUSED
  end
  for _, added in ipairs(description.added_tokens) do
    local id = tokenizer.ids[added.content]
    if id < size and types[id + 1] ~= BYTE then
      -- llama.cpp matches and writes such a token as it is spelled, so its spaces must be plain ones.
      local has_marks = description.model.byte_fallback and not added.special
      tokens[id + 1] = has_marks and added.content:gsub("▁", " ") or added.content
      types[id + 1] = added.special and CONTROL or USER_DEFINED
    end
  end
  if tokenizer.unk_id and tokenizer.unk_id < size and description.model.byte_fallback then
    types[tokenizer.unk_id + 1] = UNKNOWN
  end
  return tokens, types
end

---@param path string # of a folder with a tokenizer
---@param size integer # of the model's vocabulary
---@return table<string, glnn.TypedValue>
local function vocabulary(path, size)
  local source = sources.read(path)
  local tokenizer = tokenizers.build(source)
  local tokens, types = tokens_of(tokenizer, source.description, size)
  local own = spelling_of(source.description, tokens)
  own.tokens = { "string", tokens }
  own.token_type = { "int32", types }
  for role, name in pairs(ROLES) do
    own[name .. "_token_id"] = { "uint32", tokenizer[role .. "_id"] }
  end
  own.eot_token_id = { "uint32", tokenizer.stop_ids[2] }
  own.eom_token_id = { "uint32", tokenizer.stop_ids[3] }
  local around = tokenizer:encode ""
  local first = around[1] and tokenizer:encode("a")[1] == around[1] and table.remove(around, 1) or nil
  if around[2] or around[1] and around[1] ~= tokenizer.eos_id then errors.unsupported "tokens around a text" end
  own.bos_token_id = { "uint32", first or tokenizer.bos_id }
  own.add_bos_token = { "bool", first ~= nil }
  own.add_eos_token = { "bool", around[1] ~= nil }

  for key, value in pairs(own) do
    local is_past_model = key:find "_token_id$" and value[2] and value[2] >= size
    if is_past_model then errors.unsupported("tokenizer, whose %s the model lacks", key) end
  end

  local metadata = {
    ["tokenizer.chat_template"] = { "string", source.chat_template },
    ["tokenizer.chat_template.tool_use"] = { "string", source.tool_template },
  }
  -- llama.cpp lets special tokens take the spaces after them only in a model of this name, and needs these tokens then.
  local takes_spaces = list.any(source.description.added_tokens, function(added) return added.rstrip end)
  local is_phi_3 = list.all(
    { "<unk>", "<s>", "</s>", "<|endoftext|>" },
    function(token) return tokenizer.ids[token] end
  )
  if takes_spaces and is_phi_3 then metadata["general.name"] = { "string", "Phi-3" } end
  for key, value in pairs(own) do
    metadata["tokenizer.ggml." .. key] = value
  end
  return metadata
end

return vocabulary
