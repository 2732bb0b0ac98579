-- How byte-level vocabularies split words, by the names that GGUF files give: each a list of patterns, applied in turn.
local byte_level = require "glnn.text.tokenizer.byte_level"
local list = require "glnn.base.list"

local splits = {}

local CONTRACTION = [[(?i:'s|'t|'re|'ve|'m|'ll|'d)]]
local BEFORE_WORD = [=[[^\r\n\p{L}\p{N}]?]=]
local UPPER, LOWER = [=[[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]]=], [=[[\p{Ll}\p{Lm}\p{Lo}\p{M}]]=]
local SPACES = [[\s*[\r\n]+|\s+(?!\S)|\s+]]
local DIGIT, DIGITS, THREE_DIGITS = [[\p{N}]], [[\p{N}+]], [[\p{N}{1,3}]]

local function any_of(...) return table.concat({ ... }, "|") end

---@param letters string # inside a class
local function plain_words(letters, digits)
  local word, symbols = ("%s[%s]+"):format(BEFORE_WORD, letters), ([[ ?[^\s%s\p{N}]+[\r\n]*]]):format(letters)
  return any_of(CONTRACTION, word, digits, symbols, SPACES)
end

local function cased_words(ending, digits)
  local lower = BEFORE_WORD .. UPPER .. "*" .. LOWER .. "+" .. ending
  local upper = BEFORE_WORD .. UPPER .. "+" .. LOWER .. "*" .. ending
  return any_of(lower, upper, digits, [[ ?[^\s\p{L}\p{N}]+[\r\n/]*]], SPACES)
end

local NEWLINE, EASTERN = [=[[\r\n]]=], [[[\x{800}-\x{9FA5}\x{AC00}-\x{D7FF}]+]]
local DEEPSEEK_WORDS =
  any_of([[[!-/:-@\[-`{-~][A-Za-z]+]], [[[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+]], [[ ?[\p{P}\p{S}]+[\r\n]*]], SPACES)

-- The letters that have a case, but for those that DeepSeek's own list lacks.
local DEEPSEEK_LETTERS = [=[\s?[^\P{L&}\x{560}-\x{588}\x{10C7}-\x{10FF}\x{1C80}-\x{1C88}\x{2D00}-\x{2D2D}]=]
  .. [=[\x{A790}-\x{AB68}\x{10570}-\x{105BC}\x{16E40}-\x{1DF1E}]+]=]
local DEEPSEEK_SYMBOLS = [[\s?[!-/:-~\x{FF01}-\x{FF0F}\x{FF1A}-\x{FF5E}\x{2018}-\x{201F}\x{3000}-\x{3002}]+]]

local CLAUSES = [[ ?[^(\s|.,!?…。，、।۔،)]+]]

---@class glnn.WordSplit
---@field [integer] string
---@field whole_words? boolean # a word that is a token skips the merges
---@field adds_bos? boolean # unless the file says otherwise
---@field composes? boolean # the text is first put in NFC

---@type table<string, glnn.WordSplit>
splits.BY_NAME = {}

for names, split in pairs {
  ["default"] = { [[[\p{P}$+<=>^~|]+]], byte_level.WORDS, DIGITS, "[0-9]{3}" },
  ["falcon"] = { [[[\p{P}$+<=>^~|`]+]], byte_level.WORDS, "[0-9]{3}" },
  ["gpt-2 phi-2 mpt olmo jais gigachat mellum exaone4 trillion granite-docling"] = { byte_level.WORDS },
  ["a.x-4.0 jina-de jina-es jina-v2-de jina-v2-es modern-bert"] = { byte_level.WORDS },
  ["smollm starcoder refact command-r codeshell exaone minerva-7b"] = { DIGIT, byte_level.WORDS },
  ["llama3 llama-v3 llama-bpe falcon3 falcon-h1 lfm2 midm-2.0 jina-v5-nano"] = {
    plain_words([[\p{L}]], THREE_DIGITS),
    whole_words = true,
    adds_bos = true,
  },
  ["glm4 glm5"] = { plain_words([[\p{L}]], THREE_DIGITS), whole_words = true },
  ["dbrx smaug-bpe chatglm-bpe"] = { plain_words([[\p{L}]], THREE_DIGITS) },
  ["qwen2 deepseek-r1-qwen"] = { plain_words([[\p{L}]], DIGIT), composes = true },
  ["qwen35"] = { plain_words([[\p{L}\p{M}]], DIGIT) },
  ["stablelm2 megrez hunyuan kormo f2llmv2 domyn-edge"] = { plain_words([[\p{L}]], DIGIT) },
  ["tekken pixtral"] = { cased_words("", DIGIT), whole_words = true, adds_bos = true },
  ["gpt-4o llama4 kanana2 talkie"] = { cased_words(CONTRACTION .. "?", THREE_DIGITS) },
  ["deepseek-coder"] = { NEWLINE, [[\s?\p{L}+]], [[\s?\p{P}+]], EASTERN, DIGIT },
  ["deepseek-llm"] = { NEWLINE, DEEPSEEK_LETTERS, DEEPSEEK_SYMBOLS, [[\s+\z]], EASTERN, DIGITS },
  ["deepseek-v3 hunyuan-dense"] = { THREE_DIGITS, [[[\x{4E00}-\x{9FA5}\x{3040}-\x{30FF}]+]], DEEPSEEK_WORDS },
  ["bloom poro-chat gpt3-finnish"] = { CLAUSES },
  ["viking"] = { CLAUSES, DIGIT },
} do
  for name in names:gmatch("%S+") do
    splits.BY_NAME[name] = split
  end
end

---@param split glnn.WordSplit
---@return table # as in a tokenizer.json
function splits.pre_tokenizer(split)
  local function isolating(pattern) return { type = "Split", pattern = { Regex = pattern }, behavior = "Isolated" } end
  local steps = list.append(list.map(split, isolating), { { type = "ByteLevel", use_regex = false } })
  return { type = "Sequence", pretokenizers = steps }
end

return splits
