-- Models, which spell words with a vocabulary's tokens.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local parts = require "glnn.text.tokenizer.parts"
local tokens = require "glnn.tokens"

local models = {}

---@class glnn.TokenizerModel
---@field tokens (string|false)[] # by id + 1
---@field ids table<string, integer>
---@field scores? number[]
---@field spell fun(words: string[], literal: boolean, ids: integer[])

---A vocabulary is a table of ids by token, a list of { token, score }, or from GGUF a list of each.
---@param part table
---@return glnn.TokenizerModel
local function read_vocabulary(part)
  local model = { tokens = {}, ids = {}, scores = {} }
  local function add(token, id, score)
    jobs.checkpoint()
    for hole = #model.tokens + 1, id do
      model.tokens[hole] = false
    end
    model.tokens[id + 1] = check.type("a token", token, "string")
    model.scores[id + 1] = score and check.type("a token's score", score, "number")
    model.ids[token] = id
  end

  local vocabulary = parts.setting(part, "vocab", "table")
  for index, entry in ipairs(vocabulary) do
    if type(entry) == "table" then
      add(entry[1], index - 1, entry[2])
    else
      add(entry, index - 1, parts.setting(part, "scores", "table", false) and part.scores[index])
    end
  end
  for token, id in pairs(vocabulary[1] == nil and vocabulary or {}) do
    add(token, parts.id(id))
  end
  return model
end

---@param model glnn.TokenizerModel
---@param token any
---@return integer
local function id_of(model, token)
  return model.ids[token] or errors.raise("damaged tokenizer: its vocabulary lacks %s", check.describe(token))
end

---@param model glnn.TokenizerModel
---@param merges any[] # each "left right", or a pair
---@param prefix string
---@return integer[]
local function read_merges(model, merges, prefix)
  local ids = {}
  for rank, merge in ipairs(merges) do
    jobs.checkpoint()
    local left, right
    if type(merge) == "string" then
      left, right = merge:match("^(.[^ ]*) (.+)$")
    else
      left, right = parts.setting(merge, 1, "string"), parts.setting(merge, 2, "string")
    end
    ids[3 * rank - 2] = id_of(model, left or merge)
    ids[3 * rank - 1] = id_of(model, right)
    ids[3 * rank] = id_of(model, left .. right:sub(#prefix + 1))
  end
  return ids
end

local function native_speller(method, model, special, spelling, merges)
  local vocabulary =
    tokens.vocabulary { tokens = model.tokens, scores = model.scores, special = special, merges = merges }
  return function(words, literal, ids) vocabulary[method](vocabulary, words, spelling, literal, ids) end
end

local builders = {}

function builders.BPE(part, model, special)
  if (part.dropout or 0) ~= 0 then errors.unsupported("tokenizer setting 'dropout'") end
  local spelling = {
    unknown = model.ids[part.unk_token],
    fuse_unknown = part.fuse_unk,
    byte_fallback = part.byte_fallback,
    whole_words = part.ignore_merges,
    prefix = parts.setting(part, "continuing_subword_prefix", "string", ""),
    suffix = parts.setting(part, "end_of_word_suffix", "string", ""),
  }
  local merges = not part.scores and read_merges(model, parts.setting(part, "merges", "table"), spelling.prefix) or nil
  return native_speller("bpe", model, special, spelling, merges)
end

function builders.Unigram(part, model, special)
  local unknown = part.unk_id and parts.id(part.unk_id)
  local spelling = { unknown = unknown, fuse_unknown = true, byte_fallback = part.byte_fallback }
  return native_speller("unigram", model, special, spelling)
end

function builders.WordPiece(part, model, special)
  return native_speller("wordpiece", model, special, {
    unknown = id_of(model, part.unk_token),
    prefix = parts.setting(part, "continuing_subword_prefix", "string", "##"),
    most_characters = parts.setting(part, "max_input_chars_per_word", "number", 100),
  })
end

function builders.WordLevel(part, model, special)
  return function(words, literal, ids)
    for _, word in ipairs(words) do
      local id = model.ids[word]
      local is_usable = id and not (literal and list.find(special, id))
      ids[#ids + 1] = is_usable and id or id_of(model, part.unk_token)
    end
  end
end

---Early files leave the type out.
---@param part table
---@return string
local function type_of(part)
  local implied = part.merges and "BPE" or part.max_input_chars_per_word and "WordPiece" or part.unk_id and "Unigram"
  return parts.setting(part, "type", "string", implied or "WordLevel")
end

---@param part table
---@param special integer[] # the ids of special tokens
---@return glnn.TokenizerModel
function models.build(part, special)
  local build = builders[type_of(part)] or errors.unsupported("tokenizer model %s", check.describe(part.type))
  local model = read_vocabulary(part)
  model.spell = build(part, model, special)
  model.scores = nil
  return model
end

return models
