-- Finds the part of a passage that answers a question.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local reading = require "glnn.text.reading"
local results = require "glnn.text.results"
local task = require "glnn.task"
local windows = require "glnn.text.windows"

---Answers questions with a passage's own words. Calling it is calling `answer`.
---@class glnn.Answerer: glnn.TextTask
local Answerer = {}

---@class glnn.Answer
---@field text string
---@field score number # the probability of its start, times that of its stop
---@field start integer # its first byte in the passage, from 1
---@field stop integer # its last

local USUAL_TOKENS = 30

---The probability that an answer starts, or stops, at each token of the passage. A model says that there is no answer
---by pointing at its first special token, which therefore has a share.
---@param window glnn.TextWindow
---@param logits number[][]
---@param column 1|2
---@return number[] # from the window's first token of the passage
local function probabilities(window, logits, column)
  local positions = list.range(window.first + window.shift, window.last + window.shift)
  if window.starts[1] > 1 then table.insert(positions, 1) end
  return results.softmax(list.map(positions, function(position) return logits[position][column] end))
end

---@param self glnn.Answerer
---@param question string
---@param passage string
---@param longest integer
---@return glnn.Answer
local function answer(self, question, passage, longest)
  local spans = self.tokenizer:spans(passage, reading.PLAIN)
  if #spans == 0 then errors.raise "answer: the passage has no words" end
  local cut = windows.cut(self, reading.ids_of(spans), self.tokenizer:encode(question, reading.PLAIN))
  local best = { score = -1, first = 1, last = 1 }
  for index, logits in ipairs(reading.logits(self, cut, 3)) do
    local window = cut[index]
    local starts, stops, before = probabilities(window, logits, 1), probabilities(window, logits, 2), window.first - 1
    for first = window.first, window.last do
      jobs.checkpoint()
      for last = first, math.min(first + longest - 1, window.last) do
        local score = starts[first - before] * stops[last - before]
        if score > best.score then best = { score = score, first = first, last = last } end
      end
    end
  end
  local found = results.span(passage, spans[best.first].start, spans[best.last].stop) --[[@as glnn.Answer]]
  found.score = best.score
  return found
end

---Gives the likeliest answer in a passage of any length.
---@param question string
---@param passage string
---@param options? { max_tokens: integer? } # of the answer; 30 by default
---@return glnn.Answer
function Answerer:answer(question, passage, options) return task.run(self, question, passage, options) end

local class = task.class(Answerer, {
  name = "glnn.Answerer",
  what = "answerer",
  options = reading.OPTIONS,
  needs_path = true,
  open = function(self, source, own) reading.open(self, source, own, { what = "answerer", head = "answer" }) end,
  prepare = function(self, question, passage, options)
    check.type("answer: the question", question, "string")
    check.type("answer: the passage", passage, "string")
    options = check.options("answer", options, { "max_tokens" })
    return answer, self, question, passage, check.whole("answer: max_tokens", options.max_tokens or USUAL_TOKENS, 1)
  end,
  samples = reading.samples(3),
  describe = reading.describe,
})

---Opens a model that answers a question from a passage.
---@param source string # a Hugging Face folder, a file, or "hf:owner/name"
---@param options? glnn.TextTaskOptions
---@return glnn.Answerer
local function answerer(source, options) return task.open(class, source, options) end

return answerer
