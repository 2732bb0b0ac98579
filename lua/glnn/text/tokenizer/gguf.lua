-- Describes the tokenizer in a GGUF file's metadata as a tokenizer.json would.
local array = require "glnn.array"
local check = require "glnn.base.check"
local configs = require "glnn.nn.config"
local errors = require "glnn.base.errors"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local post_processors = require "glnn.text.tokenizer.post_processors"
local splits = require "glnn.text.tokenizer.splits"

local gguf = {}

local UNKNOWN, CONTROL, USER_DEFINED = 2, 3, 4
local SPACE_MARK = "▁"

-- Many files name only one of the tokens that end a reply, and leave readers to know the others. Those that are false
-- here are also ordinary text in some vocabularies, and so end a reply only as control tokens.
-- stylua: ignore
local TURN_ENDS = {
  ["<|eot_id|>"] = true, ["<|eom_id|>"] = true, ["<|eot|>"] = true, ["<|end_of_text|>"] = true, ["<|im_end|>"] = true,
  ["<|end|>"] = true, ["<|endoftext|>"] = true, ["<|return|>"] = true, ["<|call|>"] = true, ["<end_of_turn>"] = true,
  ["<turn|>"] = true, ["<end_of_utterance>"] = true, ["<｜end▁of▁sentence｜>"] = true, ["<EOT>"] = true,
  ["<|flush|>"] = true, ["<|calls|>"] = true, ["<|tool_response>"] = true, ["<|ifm|im_end|>"] = true, ["[e~["] = true,
  ["</s>"] = false, ["<eos>"] = false, ["[EOS]"] = false, ["[EOT]"] = false, ["_<EOT>"] = false,
}

-- A model of code also stops where another file would begin. These are the tokens' texts, if no key gives their ids.
local FILE_ENDS = {
  fim_pad = { "<|fim_pad|>", "<fim-pad>", "<fim_pad>" },
  fim_rep = { "<|fim_repo|>", "<|repo_name|>", "<fim-repo>", "<reponame>" },
  fim_sep = { "<|file_sep|>" },
}

-- By transformers' names for them. The format does spell "seperator" so.
-- stylua: ignore
local ROLES = {
  bos_token = "bos", eos_token = "eos", unk_token = "unknown", pad_token = "padding", sep_token = "seperator",
  cls_token = "cls", mask_token = "mask",
}

local PREFIX = "tokenizer.ggml."

-- What each kind of tokenizer has where the file does not say.
local DEFAULTS = {
  gpt2 = {},
  llama = { unknown_token_id = 0, bos_token_id = 1, eos_token_id = 2, add_bos_token = true, add_space_prefix = true },
  t5 = { eos_token_id = 1, unknown_token_id = 2, add_eos_token = true, add_space_prefix = true },
  bert = { unknown_token_id = 100, bos_token_id = 101, seperator_token_id = 102 },
}

-- Each takes the settings, without their prefix, and gives the parts.
local kinds = {}

function kinds.gpt2(settings)
  local name = settings:get("pre", "string", "default")
  local split = splits.BY_NAME[name] or errors.unsupported("GGUF pre-tokenizer %s", check.describe(name))
  settings:expect("metaspace.prepend_scheme", "never")
  local strip = settings:get("add_space_prefix", "boolean") and { type = "Strip", content = " ", start = 1 } or nil
  return {
    normalizer = split.composes and { type = "NFC" } or nil,
    pre_tokenizer = splits.pre_tokenizer(split),
    model = { type = "BPE", merges = settings:require("merges", "table"), ignore_merges = split.whole_words },
    decoder = { type = "Sequence", decoders = { { type = "ByteLevel" }, strip } },
    adds_bos = split.adds_bos,
  }
end

function kinds.llama(settings)
  local normalizers = { { type = "Replace", pattern = { String = " " }, content = SPACE_MARK } }
  local decoders = {
    { type = "Replace", pattern = { String = SPACE_MARK }, content = " " },
    { type = "ByteFallback" },
    { type = "Fuse" },
  }
  if settings:get("add_space_prefix", "boolean") then
    normalizers[2] = { type = "Prepend", prepend = SPACE_MARK }
    decoders[4] = { type = "Strip", content = " ", start = 1 }
  end
  local unknown = settings:require("tokens", "table")[settings:get("unknown_token_id", "number") + 1]
  local scores = settings:require("scores", "table")
  return {
    normalizer = { type = "Sequence", normalizers = normalizers },
    model = { type = "BPE", scores = scores, unk_token = unknown, fuse_unk = true, byte_fallback = true },
    decoder = { type = "Sequence", decoders = decoders },
  }
end

function kinds.t5(settings)
  local charsmap = settings:get("precompiled_charsmap", "table", {})
  local bytes = array.bytes(array.convert(array.from_list(charsmap, { #charsmap }, "int16"), "uint8"))
  local normalizers = { { type = "Precompiled", bytes = bytes } }
  if settings:get("normalizer.nfc", "boolean") then table.insert(normalizers, 1, { type = "NFC" }) end
  local spaces = { type = "Metaspace", replacement = SPACE_MARK }
  spaces.add_prefix_space = settings:get("add_space_prefix", "boolean")
  local collapses = settings:get("remove_extra_whitespaces", "boolean", true)
  local steps = collapses and { { type = "WhitespaceSplit" }, spaces } or { spaces }
  local unknown = settings:get("unknown_token_id", "number")
  return {
    normalizer = { type = "Sequence", normalizers = normalizers },
    pre_tokenizer = { type = "Sequence", pretokenizers = steps },
    model = { type = "Unigram", scores = settings:require("scores", "table"), unk_id = unknown },
    decoder = spaces,
  }
end

-- GGUF marks the tokens that start a word, where WordPiece marks those that continue one.
function kinds.bert(settings)
  local vocabulary = list.map(settings:require("tokens", "table"), function(token)
    jobs.checkpoint()
    if check.type("a token", token, "string"):find("^%[.+%]$") then return token end
    return token:match("^" .. SPACE_MARK .. "(.+)") or ("##" .. token)
  end)
  local unknown = vocabulary[settings:get("unknown_token_id", "number") + 1]
  local first = settings:get("cls_token_id", "number", settings:get("bos_token_id", "number"))
  local separator = settings:get("seperator_token_id", "number")
  return {
    normalizer = {
      type = "BertNormalizer",
      lowercase = settings:get("normalizer.lowercase", "boolean"),
      strip_accents = settings:get("normalizer.strip_accents", "boolean"),
    },
    pre_tokenizer = { type = "BertPreTokenizer" },
    model = { type = "WordPiece", vocab = vocabulary, unk_token = unknown },
    post_processor = { type = "BertProcessing", cls = { "", first }, sep = { "", separator } },
    decoder = { type = "WordPiece", cleanup = true },
  }
end

---@param vocabulary string[]
---@param settings glnn.Config
---@return integer[]
local function stop_ids_of(vocabulary, settings)
  local ids, types, is_end = {}, settings:get("token_type", "table", {}), list.copy(TURN_ENDS)
  for _, role in ipairs(list.join({ "eos", "eot", "eom" }, list.keys(FILE_ENDS))) do
    local id = settings:get(role .. "_token_id", "number")
    ids[#ids + 1] = id
    for _, token in ipairs(not id and FILE_ENDS[role] or {}) do
      is_end[token] = true
    end
  end
  for index, token in ipairs(vocabulary) do
    jobs.checkpoint()
    if is_end[token] or is_end[token] == false and types[index] == CONTROL then table.insert(ids, index - 1) end
  end
  -- Where there is such a token, <|end|> ends only one message of a reply.
  local has_messages = list.find(vocabulary, "<|return|>") or list.find(vocabulary, "<|flush|>")
  return list.filter(ids, function(id) return not (has_messages and vocabulary[id + 1] == "<|end|>") end)
end

---@param vocabulary string[]
---@param types integer[]
---@param controls integer[] # ids that are special, whatever their type
---@return glnn.AddedToken[]
local function added_tokens(vocabulary, types, controls)
  local found = {}
  for index, content in ipairs(vocabulary) do
    jobs.checkpoint()
    local special = types[index] == CONTROL or types[index] == UNKNOWN or list.find(controls, index - 1) ~= nil
    if special or types[index] == USER_DEFINED then
      found[#found + 1] = { id = index - 1, content = content, special = special }
    end
  end
  return found
end

---The format has no place for the white space that a token takes, so llama.cpp knows that by the model's name.
---@param entries glnn.AddedToken[]
---@param file glnn.Config
local function take_spaces(entries, file)
  local name, architecture = file:get("general.name", "string", ""):lower(), file:get("general.architecture", "string")
  local is_phi_3 = name:find("phi%-?3") ~= nil
  local mask = (architecture == "nomic-bert-moe" or architecture == "jina-bert-v3") and "<mask>"
    or name:find("modern%-bert") and "[MASK]"
  for _, entry in ipairs(entries) do
    entry.rstrip = is_phi_3 and not list.find({ "<unk>", "<s>", "<|endoftext|>" }, entry.content)
    entry.lstrip = entry.content == mask
  end
end

---@param metadata table<string, any>
---@return glnn.Config
local function settings_of(metadata)
  local values, vocabulary = {}, configs.new(metadata, "the GGUF file"):get(PREFIX .. "tokens", "table", {})
  for key, value in pairs(metadata) do
    -- Converters write an id such as -1 for a token that a model lacks. llama.cpp then takes its default.
    local is_stray_id = key:find "_token_id$" and type(value) == "number" and not vocabulary[value + 1]
    if key:sub(1, #PREFIX) == PREFIX and not is_stray_id then values[key:sub(#PREFIX + 1)] = value end
  end
  return configs.new(values, "the GGUF file's tokenizer.ggml")
end

---@param metadata table<string, any>
---@return glnn.TokenizerSource
function gguf.describe(metadata)
  local file, settings = configs.new(metadata, "the GGUF file"), settings_of(metadata)
  local kind = settings:get("model", "string") or errors.raise("the checkpoint has no tokenizer")
  if not kinds[kind] then errors.unsupported("GGUF tokenizer model %s", check.describe(kind)) end
  settings = settings:with_defaults(DEFAULTS[kind])
  settings:expect("suppress_tokens", {})
  local description = kinds[kind](settings)
  local vocabulary = description.model.vocab or settings:require("tokens", "table")
  description.model.vocab = vocabulary
  description.cleans_up = settings:get("clean_spaces", "boolean")

  local named = {}
  for name, role in pairs(ROLES) do
    named[name] = settings:get(role .. "_token_id", "number")
  end
  local before = settings:get("add_bos_token", "boolean", description.adds_bos) and named.bos_token or nil
  local after = settings:get("add_eos_token", "boolean") and named.eos_token or nil
  description.post_processor = description.post_processor or post_processors.surrounding(before, after)

  local stop_ids = stop_ids_of(vocabulary, settings)
  local controls = list.join(stop_ids, { named.bos_token }, { kind == "bert" and named.sep_token or nil })
  description.added_tokens = added_tokens(vocabulary, settings:get("token_type", "table", {}), controls)
  take_spaces(description.added_tokens, file)
  return {
    description = description,
    named = named,
    stop_ids = stop_ids,
    chat_template = file:get("tokenizer.chat_template", "string"),
    tool_template = file:get("tokenizer.chat_template.tool_use", "string"),
  }
end

return gguf
