-- Describes the tokenizer in a GGUF file's metadata as a tokenizer.json would.
local array = require "glnn.array"
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local parts = require "glnn.text.tokenizer.parts"
local post_processors = require "glnn.text.tokenizer.post_processors"

local gguf = {}

local UNKNOWN, CONTROL, USER_DEFINED = 2, 3, 4
local SPACE_MARK = "▁"

-- Many files name only one of the tokens that end a reply, and leave readers to know the others.
local TURN_ENDS =
  { "<|eot_id|>", "<|eom_id|>", "<|end_of_text|>", "<|im_end|>", "<|end|>", "<|endoftext|>", "<end_of_turn>" }

local CONTRACTION = [[(?i:'s|'t|'re|'ve|'m|'ll|'d)]]
local BEFORE_WORD = [=[[^\r\n\p{L}\p{N}]?]=]
local UPPER, LOWER = [=[[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]]=], [=[[\p{Ll}\p{Lm}\p{Lo}\p{M}]]=]
local SPACES = [[\s*[\r\n]+|\s+(?!\S)|\s+]]

local function split_by(...)
  return {
    { type = "Split", pattern = { Regex = table.concat({ ... }, "|") }, behavior = "Isolated" },
    { type = "ByteLevel", use_regex = false },
  }
end

local function plain_words(digits)
  return split_by(CONTRACTION, BEFORE_WORD .. [[\p{L}+]], digits, [[ ?[^\s\p{L}\p{N}]+[\r\n]*]], SPACES)
end

local function cased_words(ending, digits)
  local lower = BEFORE_WORD .. UPPER .. "*" .. LOWER .. "+" .. ending
  local upper = BEFORE_WORD .. UPPER .. "+" .. LOWER .. "*" .. ending
  return split_by(lower, upper, digits, [[ ?[^\s\p{L}\p{N}]+[\r\n/]*]], SPACES)
end

-- The file only names how its byte-level vocabulary splits words.
local SPLITS = {}
for names, split in pairs {
  ["default gpt-2 phi-2 mpt olmo"] = { { type = "ByteLevel" } },
  ["smollm starcoder refact command-r"] = { { type = "Digits", individual_digits = true }, { type = "ByteLevel" } },
  ["llama3 llama-v3 llama-bpe dbrx smaug-bpe"] = plain_words([[\p{N}{1,3}]]),
  ["qwen2 deepseek-r1-qwen"] = plain_words([[\p{N}]]),
  ["tekken"] = cased_words("", [[\p{N}]]),
  ["gpt-4o"] = cased_words(CONTRACTION .. "?", [[\p{N}{1,3}]]),
} do
  for name in names:gmatch("%S+") do
    SPLITS[name] = split
  end
end

local LLAMA_3_LIKE = { "llama3", "llama-v3", "llama-bpe", "tekken" }

-- Each kind is given a function that reads a setting. It returns the parts, and what it adds by default.
local kinds = {}

function kinds.gpt2(setting)
  local name = setting("pre", "string", "default")
  local split = SPLITS[name] or errors.unsupported("GGUF pre-tokenizer %s", check.describe(name))
  local like_llama = list.find(LLAMA_3_LIKE, name) ~= nil
  return {
    normalizer = split == SPLITS.qwen2 and { type = "NFC" } or nil,
    pre_tokenizer = { type = "Sequence", pretokenizers = split },
    model = { type = "BPE", merges = setting("merges", "table"), ignore_merges = like_llama },
    decoder = { type = "ByteLevel" },
  }, { bos = like_llama }
end

function kinds.llama(setting)
  local normalizers = { { type = "Replace", pattern = { String = " " }, content = SPACE_MARK } }
  local decoders = {
    { type = "Replace", pattern = { String = SPACE_MARK }, content = " " },
    { type = "ByteFallback" },
    { type = "Fuse" },
  }
  if setting("add_space_prefix", "boolean", true) then
    normalizers[2] = { type = "Prepend", prepend = SPACE_MARK }
    decoders[4] = { type = "Strip", content = " ", start = 1 }
  end
  local unknown = setting("tokens", "table")[setting("unknown_token_id", "number", 0) + 1]
  local scores = setting("scores", "table")
  return {
    normalizer = { type = "Sequence", normalizers = normalizers },
    model = { type = "BPE", scores = scores, unk_token = unknown, fuse_unk = true, byte_fallback = true },
    decoder = { type = "Sequence", decoders = decoders },
  }, { bos = true }
end

function kinds.t5(setting)
  local charsmap = setting("precompiled_charsmap", "table", {})
  local bytes = array.bytes(array.convert(array.from_list(charsmap, { #charsmap }, "int16"), "uint8"))
  local spaces = { type = "Metaspace", replacement = SPACE_MARK }
  spaces.add_prefix_space = setting("add_space_prefix", "boolean", true)
  local collapses = setting("remove_extra_whitespaces", "boolean", true)
  local steps = collapses and { { type = "WhitespaceSplit" }, spaces } or { spaces }
  local unknown = setting("unknown_token_id", "number", 2)
  return {
    normalizer = { type = "Precompiled", bytes = bytes },
    pre_tokenizer = { type = "Sequence", pretokenizers = steps },
    model = { type = "Unigram", scores = setting("scores", "table"), unk_id = unknown },
    decoder = spaces,
  }, { eos = true }
end

-- GGUF marks the tokens that start a word, where WordPiece marks those that continue one.
function kinds.bert(setting)
  local vocabulary = list.map(setting("tokens", "table"), function(token)
    if check.type("a token", token, "string"):find("^%[.+%]$") then return token end
    return token:match("^" .. SPACE_MARK .. "(.+)") or ("##" .. token)
  end)
  local unknown = vocabulary[setting("unknown_token_id", "number", 100) + 1]
  local first = setting("cls_token_id", "number", setting("bos_token_id", "number", 101))
  local separator = setting("seperator_token_id", "number", 102) -- so the format spells it
  return {
    normalizer = { type = "BertNormalizer" },
    pre_tokenizer = { type = "BertPreTokenizer" },
    model = { type = "WordPiece", vocab = vocabulary, unk_token = unknown },
    post_processor = { type = "BertProcessing", cls = { "", first }, sep = { "", separator } },
    decoder = { type = "WordPiece", cleanup = true },
  }, {}
end

---@param vocabulary string[]
---@param types integer[]
---@param controls integer[] # ids that are special, whatever their type
---@return glnn.AddedToken[]
local function added_tokens(vocabulary, types, controls)
  local found = {}
  for index, content in ipairs(vocabulary) do
    local special = types[index] == CONTROL or types[index] == UNKNOWN or list.find(controls, index - 1) ~= nil
    if special or types[index] == USER_DEFINED then
      found[#found + 1] = { id = index - 1, content = content, special = special }
    end
  end
  return found
end

---@param metadata table<string, any>
---@return glnn.TokenizerSource
function gguf.describe(metadata)
  local function setting(name, expected, default)
    return parts.setting(metadata, "tokenizer.ggml." .. name, expected, default)
  end
  local function id_of(role) return setting(role .. "_token_id", "number", false) or nil end

  local kind = setting("model", "string", false) or errors.raise("the checkpoint has no tokenizer")
  local describe = kinds[kind] or errors.unsupported("GGUF tokenizer model %s", check.describe(kind))
  local description, adds = describe(setting)
  local vocabulary = description.model.vocab or setting("tokens", "table")
  description.model.vocab = vocabulary

  local before = setting("add_bos_token", "boolean", adds.bos == true) and id_of("bos") or nil
  local after = setting("add_eos_token", "boolean", adds.eos == true) and id_of("eos") or nil
  description.post_processor = description.post_processor or post_processors.surrounding(before, after)

  local stop_ids = list.join({ id_of("eos") }, { id_of("eot") }, { id_of("eom") })
  for index, token in ipairs(vocabulary) do
    if list.find(TURN_ENDS, token) then stop_ids[#stop_ids + 1] = index - 1 end
  end
  local controls = list.join(stop_ids, { id_of("bos") })
  description.added_tokens = added_tokens(vocabulary, setting("token_type", "table", {}), controls)
  local roles = { bos = id_of("bos"), eos = id_of("eos"), unk = id_of("unknown"), pad = id_of("padding") }
  local template = parts.setting(metadata, "tokenizer.chat_template", "string", false) or nil
  return { description = description, roles = roles, stop_ids = stop_ids, chat_template = template }
end

return gguf
