-- Models, which spell words with a vocabulary's tokens.
local build_vocabulary = require "glnn.text.vocabulary"
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local jobs = require "glnn.base.jobs"
local parts = require "glnn.text.tokenizer.parts"

local models = {}

---@class glnn.TokenizerModel
---@field tokens (string|false)[] # by id + 1
---@field ids table<string, integer>
---@field scores? number[]
---@field spelling glnn.tokens.Spelling
---@field spell fun(words: string[], literal: boolean, ids: integer[])
---@field reserve fun(ids: integer[]) # says which tokens literal text is never spelt with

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
---@param vocabulary glnn.tokens.Vocabulary
local function add_merges(model, merges, prefix, vocabulary)
  for _, merge in ipairs(merges) do
    jobs.checkpoint()
    local left, right
    if type(merge) == "string" then
      left, right = merge:match("^(.[^ ]*) (.+)$")
    else
      left, right = parts.setting(merge, 1, "string"), parts.setting(merge, 2, "string")
    end
    vocabulary:add_merge(id_of(model, left or merge), id_of(model, right), id_of(model, left .. right:sub(#prefix + 1)))
  end
end

local function spell_natively(method, model, spelling, merges)
  local vocabulary = build_vocabulary { tokens = model.tokens, scores = model.scores, merge_count = merges and #merges }
  if merges then add_merges(model, merges, spelling.prefix, vocabulary) end
  model.spelling = spelling
  function model.spell(words, literal, ids) vocabulary[method](vocabulary, words, spelling, literal, ids) end
  function model.reserve(ids) vocabulary:reserve(ids) end
end

-- Each gives a model its `spell` and `reserve`.
local builders = {}

function builders.BPE(part, model)
  if (part.dropout or 0) ~= 0 then errors.unsupported("tokenizer setting 'dropout'") end
  local spelling = {
    unknown = model.ids[part.unk_token],
    fuse_unknown = part.fuse_unk,
    byte_fallback = part.byte_fallback,
    whole_words = part.ignore_merges,
    prefix = parts.setting(part, "continuing_subword_prefix", "string", ""),
    suffix = parts.setting(part, "end_of_word_suffix", "string", ""),
  }
  local merges = not part.scores and parts.setting(part, "merges", "table") or nil
  spell_natively("bpe", model, spelling, merges)
end

function builders.Unigram(part, model)
  local unknown = part.unk_id and parts.id(part.unk_id)
  local spelling = { unknown = unknown, fuse_unknown = true, byte_fallback = part.byte_fallback }
  spell_natively("unigram", model, spelling)
end

function builders.WordPiece(part, model)
  spell_natively("wordpiece", model, {
    unknown = id_of(model, part.unk_token),
    prefix = parts.setting(part, "continuing_subword_prefix", "string", "##"),
    most_characters = parts.setting(part, "max_input_chars_per_word", "number", 100),
  })
end

function builders.WordLevel(part, model)
  local is_reserved = {}
  model.spelling = { unknown = model.ids[part.unk_token] }
  function model.reserve(ids)
    is_reserved = {}
    for _, id in ipairs(ids) do
      is_reserved[id] = true
    end
  end
  function model.spell(words, literal, ids)
    for _, word in ipairs(words) do
      local id = model.ids[word]
      local is_usable = id and not (literal and is_reserved[id])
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
---@return glnn.TokenizerModel
function models.build(part)
  local build = builders[type_of(part)] or errors.unsupported("tokenizer model %s", check.describe(part.type))
  local model = read_vocabulary(part)
  build(part, model)
  model.scores = nil
  return model
end

return models
