-- Finds the names of people, places and things in a text, as transformers' "first" strategy groups its tokens.
local check = require "glnn.base.check"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local reading = require "glnn.text.reading"
local results = require "glnn.text.results"
local task = require "glnn.task"
local windows = require "glnn.text.windows"

---Labels the parts of a text. Calling it is calling `tag`.
---@class glnn.Tagger: glnn.TextTask
---@field package label_of fun(class: integer): string
local Tagger = {}

---@class glnn.Entity
---@field label string # without B- or I-
---@field score number # the mean over its words
---@field text string
---@field start integer # its first byte, from 1
---@field stop integer # its last

local OUTSIDE = "O"

---Where two windows overlap, a token takes its logits from the one that has more text around it.
---@param cut glnn.TextWindow[]
---@param logits number[][][] # of each
---@return number[][] # for each token of the text
local function join_windows(cut, logits)
  local joined = {}
  for index, window in ipairs(cut) do
    local following = cut[index + 1]
    for token = #joined + 1, following and math.floor((following.first + window.last) / 2) or window.last do
      joined[token] = logits[index][token + window.shift]
    end
  end
  return joined
end

---WordPiece marks the tokens that go on with a word. With other tokenizers, a word ends at white space.
---@param tokenizer glnn.Tokenizer
---@param text string
---@param span glnn.TokenSpan
---@return boolean
local function continues_word(tokenizer, text, span)
  if span.id == tokenizer.unk_id then return false end
  local mark = tokenizer.continuing_mark
  if mark then return assert(tokenizer:token(span.id)):sub(1, #mark) == mark end
  return span.start > 1 and not text:sub(span.start - 1, span.start):find "[ \t\r\n]"
end

---@param self glnn.Tagger
---@param text string
---@param spans glnn.TokenSpan[]
---@param logits number[][]
---@return glnn.Entity[] # each word, with its first token's label as the model spells it
local function words_of(self, text, spans, logits)
  local words = {}
  for index, span in ipairs(spans) do
    jobs.checkpoint()
    if words[1] and continues_word(self.tokenizer, text, span) then
      words[#words].stop = span.stop
    else
      local scores = results.softmax(logits[index])
      local best = list.ranking(scores, tonumber)[1]
      table.insert(
        words,
        { label = self.label_of(best - 1), score = scores[best], start = span.start, stop = span.stop }
      )
    end
  end
  return words
end

---@param text string
---@param words glnn.Entity[]
---@return glnn.Entity[]
local function entities_of(text, words)
  local function kind_of(word) return (word.label:gsub("^[BI]%-", "")) end
  local entities, first, sum = {}, 1, 0
  for index, word in ipairs(words) do
    local following = words[index + 1]
    sum = sum + word.score
    if not following or kind_of(following) ~= kind_of(word) or following.label:find "^B%-" then
      local entity = results.span(text, words[first].start, word.stop) --[[@as glnn.Entity]]
      entity.label = words[first].label:gsub("^[BIESLU]%-", "")
      entity.score = sum / (index - first + 1)
      if entity.label ~= OUTSIDE and entity.text ~= "" then table.insert(entities, entity) end
      first = index + 1
      sum = 0
    end
  end
  return entities
end

---@param self glnn.Tagger
---@param texts string[]
---@return glnn.Entity[][]
local function tag_all(self, texts)
  local spans = list.map(texts, function(text) return self.tokenizer:spans(text, reading.PLAIN) end)
  local groups = list.map(spans, function(own) return own[1] and windows.cut(self, reading.ids_of(own)) or {} end)
  return list.map(windows.logits(self, groups, 3), function(logits, index)
    local text = texts[index]
    return entities_of(text, words_of(self, text, spans[index], join_windows(groups[index], logits)))
  end)
end

---Gives the entities of a text of any length, in its order; or such a list for each of a list of texts.
---@param texts string|string[]
---@param ... nil # options are given when the task is opened
---@return glnn.Entity[]
function Tagger:tag(texts, ...) return task.run(self, texts, ...) end

local class = task.class(Tagger, {
  name = "glnn.Tagger",
  what = "tagger",
  options = reading.OPTIONS,
  needs_path = true,
  open = function(self, source, options)
    reading.open(self, source, options, { what = "tagger", head = "token" })
    self.label_of = results.labeller(self.config)
  end,
  prepare = function(self, given, options)
    local texts = reading.texts("tag", given)
    check.options("tag", options, {})
    return function()
      local all = tag_all(self, texts)
      return type(given) == "string" and all[1] or all
    end
  end,
  samples = reading.samples(3),
  describe = reading.describe,
})

---Opens a model that labels each token, as one that finds named entities does.
---@param source string # a Hugging Face folder, a file, or "hf:owner/name"
---@param options? glnn.TextTaskOptions
---@return glnn.Tagger
local function tagger(source, options) return task.open(class, source, options) end

return tagger
