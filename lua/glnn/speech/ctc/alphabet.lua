-- What each of a CTC model's ids writes, as transformers' Wav2Vec2CTCTokenizer has it.
local check = require "glnn.base.check"
local configs = require "glnn.nn.config"
local decoders = require "glnn.text.tokenizer.decoders"
local errors = require "glnn.base.errors"
local folders = require "glnn.files.folder"
local tokens = require "glnn.tokens"

---@class glnn.Alphabet
---@field package letters table<integer, string> # by id
---@field package blank string
---@field package unknown string
---@field package delimiter string
---@field space string # what stands between words
---@field package lowers boolean
---@field package cleans_up boolean
local Alphabet = {}
Alphabet.__index = Alphabet

---@param folder string
---@param settings glnn.Config
---@return table<integer, string>
local function read_letters(folder, settings)
  if not folders.find(folder, "vocab.json") then errors.raise("recognizer: '%s' has no vocab.json", folder) end
  local added = settings:get("added_tokens_decoder", "table")
  local letters = {}
  for _, name in ipairs { "vocab.json", not added and "added_tokens.json" or nil } do
    for letter, id in pairs(configs.optional(folder, name).values) do
      if type(id) == "table" then errors.unsupported("%s with a vocabulary for each language", name) end
      letters[check.whole("each id in " .. name, id, 0)] = letter
    end
  end
  for id, token in pairs(added or {}) do
    local content = configs.new(token, "each of added_tokens_decoder"):require("content", "string")
    letters[check.whole("each key of added_tokens_decoder", tonumber(id) or id, 0)] = content
  end
  return letters
end

---@param folder string
---@return glnn.Alphabet
function Alphabet.open(folder)
  local settings = configs.optional(folder, "tokenizer_config.json")
  settings:expect("tokenizer_class", "Wav2Vec2CTCTokenizer", "Wav2Vec2Tokenizer")
  settings:expect "target_lang"
  local letters = read_letters(folder, settings)
  if not settings:has "added_tokens_decoder" then
    settings = settings:with_values(configs.optional(folder, "special_tokens_map.json").values)
  end

  local function token(key, default)
    if type(settings.values[key]) ~= "table" or not settings:has(key) then
      return settings:get(key, "string", default)
    end
    return assert(settings:section(key)):require("content", "string")
  end
  return setmetatable({
    letters = letters,
    blank = token("pad_token", "<pad>"),
    unknown = token("unk_token", "<unk>"),
    delimiter = token("word_delimiter_token", "|"),
    space = settings:get("replace_word_delimiter_char", "string", " "),
    lowers = settings:get("do_lower_case", "boolean", false),
    cleans_up = settings:get("clean_up_tokenization_spaces", "boolean", false),
  }, Alphabet)
end

---@param id integer
---@return string # "" for the blank
function Alphabet:letter(id)
  local letter = self.letters[id] or self.unknown
  if letter == self.blank then return "" end
  return letter == self.delimiter and self.space or letter
end

---@param letters string[]
---@return string
function Alphabet:text(letters)
  local text = table.concat(letters):match "^%s*(.*%S)" or ""
  if self.lowers then text = tokens.lower(text) end
  return self.cleans_up and decoders.close_gaps(text) or text
end

return Alphabet
