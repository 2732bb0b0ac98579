-- What the text tasks make their results from.
local labels = require "glnn.models.labels"
local list = require "glnn.base.list"
local patterns = require "glnn.text.patterns"
local tokens = require "glnn.tokens"

local results = {}

---@param logits number[]
---@return number[]
function results.softmax(logits)
  local largest, sum = -math.huge, 0
  for _, logit in ipairs(logits) do
    largest = math.max(largest, logit)
  end
  for _, logit in ipairs(logits) do
    sum = sum + math.exp(logit - largest)
  end
  return list.map(logits, function(logit) return math.exp(logit - largest) / sum end)
end

---@generic T: { score: number }
---@param items T[]
---@return T[]
function results.best_first(items)
  return list.pick(items, list.ranking(items, function(item) return item.score end))
end

---@param config glnn.Config
---@return fun(class: integer): string # gives a class's name, which is transformers' own if the config has none
function results.labeller(config)
  local names = labels.names(config) or {}
  return function(class)
    local name = names[class + 1] or ""
    return name ~= "" and name or ("LABEL_%d"):format(class)
  end
end

---A part of a text, without the white space that some tokenizers count as the start of a word.
---@param text string
---@param start integer
---@param stop integer
---@return { text: string, start: integer, stop: integer }
function results.span(text, start, stop)
  local part = tokens.repair(text:sub(start, stop))
  local leading = patterns.leading_space(part)
  start = start + leading
  stop = stop - patterns.trailing_space(part:sub(leading + 1))
  return { text = text:sub(start, stop), start = start, stop = stop }
end

return results
