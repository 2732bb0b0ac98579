-- A text that is longer than a model reads at once, as windows that overlap.
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local reading = require "glnn.text.reading"

local windows = {}

local MOST_OVERLAP = 128

---@class glnn.TextWindow: glnn.Sequence
---@field first integer # the index of its first token of the text
---@field last integer
---@field shift integer # from a token's index in the text to its position in the window

---Cuts a text into as many windows as it needs, and at least one.
---@param self glnn.TextTask
---@param ids integer[]
---@param before? integer[] # a first text, such as a question, which each window has whole
---@return glnn.TextWindow[]
function windows.cut(self, ids, before)
  local function texts_with(part) return before and { before, part } or { part } end
  local room = self.max_length - #self.tokenizer:arrange(texts_with {})
  if before and #ids > room and room < self.max_length / 4 then
    local message = "the question's %d tokens leave too little of the model's %d for the passage; shorten it"
    errors.raise(message, #before, self.max_length)
  end
  local step, cut = room - math.min(math.floor(room / 2), MOST_OVERLAP), {}
  repeat
    local first = #cut * step + 1
    local last = math.min(first + room - 1, #ids)
    local window = reading.sequence(self, texts_with(list.slice(ids, first, last))) --[[@as glnn.TextWindow]]
    window.first = first
    window.last = last
    window.shift = window.starts[before and 2 or 1] - first
    table.insert(cut, window)
  until last == #ids
  return cut
end

---Runs the windows of several texts together.
---@param self glnn.TextTask
---@param groups glnn.Sequence[][]
---@param rank 2|3 # of the model's output
---@return table[][] # the logits of each sequence of each group
function windows.logits(self, groups, rank)
  local all = {}
  for _, group in ipairs(groups) do
    list.append(all, group)
  end
  local logits, taken = reading.logits(self, all, rank), 0
  return list.map(groups, function(group)
    taken = taken + #group
    return list.slice(logits, taken - #group + 1, taken)
  end)
end

return windows
