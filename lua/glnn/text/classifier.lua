-- Sorts texts into a model's own classes, or into any that are named to a model of entailment.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local reading = require "glnn.text.reading"
local results = require "glnn.text.results"
local task = require "glnn.task"
local windows = require "glnn.text.windows"

---Says what kind a text is. Calling it is calling `classify`.
---@class glnn.TextClassifier: glnn.TextTask
---@field package label_of fun(class: integer): string
---@field package problem? string
local TextClassifier = {}

---@class glnn.TextCategory
---@field class integer # from 0, among the model's classes or the candidates
---@field label string
---@field score number

---@class glnn.ClassifyOptions
---@field candidates? string[] # the classes, for a model that was trained on entailment
---@field template? string # what is claimed of each candidate; "This example is {}." by default
---@field multi_label? boolean # each class has a probability of its own; by default as the model was trained
---@field pair? string # a second text, for a model that compares two
---@field truncate? boolean # a text that is too long is cut, and not refused

local OPTIONS = { "candidates", "template", "multi_label", "pair", "truncate" }

---@param self glnn.TextClassifier
---@return integer # the position of its logit
local function find_entailment(self)
  local by_label = self.config:get("label2id", "table", {})
  for class = 0, #list.keys(self.config:get("id2label", "table", by_label)) - 1 do
    local function is_entailment(label) return label:lower():find "^entail" and (by_label[label] or class) == class end
    if list.any(list.join({ self.label_of(class) }, list.keys(by_label)), is_entailment) then return class + 1 end
  end
  return errors.raise "classify: candidates need a model with a class named entailment, such as bart-large-mnli"
end

---@param self glnn.TextClassifier
---@param logits number[]
---@param multi_label? boolean
---@return number[]
local function own_scores(self, logits, multi_label)
  if multi_label == nil and self.problem == "regression" then return logits end
  if multi_label == nil then multi_label = self.problem == "multi_label_classification" or #logits == 1 end
  if not multi_label then return results.softmax(logits) end
  return list.map(logits, function(logit) return 1 / (1 + math.exp(-logit)) end)
end

---@param rows number[][] # the logits of each candidate
---@param entailment integer
---@param multi_label? boolean
---@return number[]
local function candidates_scores(rows, entailment, multi_label)
  if entailment > #rows[1] then
    errors.raise "the config disagrees with the weights: they lack its class of entailment"
  end
  if not multi_label and #rows > 1 then
    return results.softmax(list.map(rows, function(logits) return logits[entailment] end))
  end
  local contradiction = entailment == 1 and #rows[1] or 1
  return list.map(rows, function(logits) return results.softmax({ logits[entailment], logits[contradiction] })[1] end)
end

---@param self glnn.TextClassifier
---@param texts string[]
---@param seconds? string[] # each is paired with every text
---@param truncates boolean
---@param keeps_seconds boolean # only the first text of a pair may be cut
---@return number[][][] # for each text, the logits of each of its pairs
local function logits_of(self, texts, seconds, truncates, keeps_seconds)
  local function encode(text) return self.tokenizer:encode(text, reading.PLAIN) end
  local second_ids = seconds and list.map(seconds, encode)
  local function sequence_of(parts)
    if truncates and keeps_seconds then
      local room = self.max_length - #self.tokenizer:arrange { {}, parts[2] }
      if room < 1 then errors.raise "classify: a candidate leaves no room for the text; shorten it" end
      parts[1] = list.slice(parts[1], 1, math.min(room, #parts[1]))
    end
    local sequence = reading.sequence(self, parts, truncates)
    if #sequence.ids <= self.max_length then return sequence end
    local message = "classify: a text takes %d tokens, and the model reads %d; shorten it, or give truncate = true"
    return errors.raise(message, #sequence.ids, self.max_length)
  end
  local groups = list.map(texts, function(text)
    local ids = encode(text)
    if not second_ids then return { sequence_of { ids } } end
    return list.map(second_ids, function(second) return sequence_of { ids, second } end)
  end)
  return windows.logits(self, groups, 2)
end

---@param options glnn.ClassifyOptions
---@return string[] candidates
---@return string[] claims
local function claims_of(options)
  local candidates =
    reading.texts("classify: candidates", check.type("classify: candidates", options.candidates, "table"))
  if #candidates == 0 then errors.raise "classify: the list of candidates is empty" end
  if options.pair then errors.raise "classify: give either candidates or a pair" end
  local template = check.type("classify: template", options.template or "This example is {}.", "string")
  local before, after = template:match "^(.-){}(.*)$"
  if not before then errors.raise "classify: the template needs {} where a candidate goes" end
  return candidates, list.map(candidates, function(candidate) return before .. candidate .. after end)
end

---@param self glnn.TextClassifier
---@param given any
---@param options any
---@return function
local function prepare(self, given, options)
  local texts = reading.texts("classify", given)
  options = check.options("classify", options, OPTIONS)
  local truncates, multi_label = check.flag("classify", "truncate", options.truncate, false), options.multi_label
  check.flag("classify", "multi_label", multi_label, false)
  local seconds = options.pair ~= nil and { check.type("classify: pair", options.pair, "string") } or nil
  local candidates, entailment
  if options.candidates ~= nil then
    candidates, seconds = claims_of(options)
    entailment = find_entailment(self)
  elseif options.template ~= nil then
    errors.raise "classify: a template needs candidates"
  end

  local function categories_of(rows)
    local scores = candidates and candidates_scores(rows, entailment, multi_label)
      or own_scores(self, rows[1], multi_label)
    return results.best_first(list.map(
      scores,
      function(score, index)
        return {
          class = index - 1,
          label = candidates and candidates[index] or self.label_of(index - 1),
          score = score,
        }
      end
    ))
  end
  return function()
    local all = list.map(logits_of(self, texts, seconds, truncates, candidates ~= nil), categories_of)
    return type(given) == "string" and all[1] or all
  end
end

---Gives every class of a text, best first; or such a list for each of a list of texts.
---@param texts string|string[]
---@param options? glnn.ClassifyOptions
---@return glnn.TextCategory[]
function TextClassifier:classify(texts, options) return task.run(self, texts, options) end

local class = task.class(TextClassifier, {
  name = "glnn.TextClassifier",
  what = "classifier",
  options = reading.OPTIONS,
  needs_path = true,
  open = function(self, source, options)
    reading.open(self, source, options, { what = "classifier", head = "sequence" })
    self.label_of = results.labeller(self.config)
    self.problem = self.config:get("problem_type", "string")
  end,
  prepare = prepare,
  samples = reading.samples(2),
  describe = reading.describe,
})

---Opens a model that classifies texts.
---@param source string # a Hugging Face folder, a file, or "hf:owner/name"
---@param options? glnn.TextTaskOptions
---@return glnn.TextClassifier
local function classifier(source, options) return task.open(class, source, options) end

return classifier
