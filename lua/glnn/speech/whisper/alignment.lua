-- The times of words, as Whisper's authors find them: some of the decoder's heads look at the moment that each token
-- is said, and dynamic time warping makes one path of their attention.
local glnn = require "glnn"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local tokens = require "glnn.tokens"

local alignment = {}

---In these languages, each token that ends with a whole character is a word.
local UNSPACED = { ja = true, lo = true, my = true, th = true, yue = true, zh = true }

local PUNCTUATION, REPLACEMENT = tokens.pattern [=[^\s*\p{P}+$]=], "\239\191\189"

local SENTENCE_END = tokens.pattern [=[[.!?。！？]\p{P}*$]=]

---A usual word lasts as long as the median one, but no more seconds than this.
local LONGEST_USUAL_WORD = 0.7

---@param scores glnn.Tensor # one head's, as tokens x ticks
---@param width integer # of the median filter
---@return glnn.Tensor
local function smoothed(scores, width)
  local weights, reach = scores:softmax(2), math.floor(width / 2)
  weights = weights - weights:mean(1, true)
  weights = weights / weights:square():mean(1, true):sqrt():clamp(1e-30)
  if weights:size(2) <= reach then return weights end
  return weights:pad({ reach, reach }, "reflect"):unfold(2, width, 1):sort(3):narrow(3, reach + 1, 1):squeeze(3)
end

---@param matrix glnn.Tensor # how well each token fits each tick
---@return integer[] # the tick, from 0, at which the best path reaches each token
local function warp(matrix)
  local costs = { [0] = { [0] = 0 } }
  local function step_to(row, tick)
    local diagonal, up = costs[row - 1][tick - 1] or math.huge, costs[row - 1][tick] or math.huge
    local left = costs[row][tick - 1] or math.huge
    if diagonal < up and diagonal < left then return diagonal, row - 1, tick - 1 end
    if up < diagonal and up < left then return up, row - 1, tick end
    return left, row, tick - 1
  end
  for row, fits in ipairs(jobs.read(matrix)) do
    jobs.checkpoint()
    costs[row] = {}
    for tick, fit in ipairs(fits) do
      costs[row][tick] = step_to(row, tick) - fit
    end
  end
  local reached, row, tick = list.filled(#matrix, 0), #matrix, matrix:size(2)
  while row > 0 and tick > 0 do
    reached[row] = tick - 1
    row, tick = select(2, step_to(row, tick))
  end
  return reached
end

---@param scores glnn.Tensor[] # after each token that was read: heads x ticks
---@param count integer # of the text's tokens, which only the token that ends it follows
---@param ticks integer # that hold the recording
---@param width integer # of the median filter
---@return integer[] # the tick at which each token begins, and that at which the last ends
function alignment.ticks(scores, count, ticks, width)
  local heads, sum = glnn.stack(scores, 2):narrow(3, 1, ticks), nil
  for head = 1, #heads do
    jobs.checkpoint()
    local weights = smoothed(heads[head], width)
    sum = sum and sum + weights or weights
  end
  return warp(assert(sum):narrow(1, #scores - count - 1, count + 1))
end

---The path gives a pause to the word after it. So one that begins a sentence and is over twice as long as usual, or
---begins the text and is over four times, is cut to twice.
---@param words glnn.SpeechSegment[]
local function trim_pauses(words)
  local lengths = list.map(words, function(word) return word.stop - word.start end)
  lengths = list.filter(lengths, function(length) return length > 0 end)
  table.sort(lengths)
  local usual = math.min(lengths[math.ceil(#lengths / 2)] or 0, LONGEST_USUAL_WORD)
  for index, word in ipairs(words) do
    local most = index == 1 and 4 or SENTENCE_END:matches(words[index - 1].text)[1] and 2
    if most and word.stop - word.start > most * usual then word.start = word.stop - 2 * usual end
  end
end

---Punctuation is written with its word, but takes none of its time.
---@param tokenizer glnn.Tokenizer
---@param ids integer[] # of a text
---@param seconds number[] # at which each begins, and the last ends
---@param language? string
---@return glnn.SpeechSegment[]
function alignment.words(tokenizer, ids, seconds, language)
  local words, first, is_opened = {}, 1, false
  for last = 1, #ids do
    local text = tokenizer:decode(list.slice(ids, first, last))
    if text:sub(-#REPLACEMENT) ~= REPLACEMENT or last == #ids then
      local is_mark, word = PUNCTUATION:matches(text)[1] ~= nil, words[#words]
      local stands_alone = UNSPACED[language] and not (is_mark or is_opened)
      if not word or text:find "^%s" or stands_alone then
        words[#words + 1] = { text = text:gsub("^%s+", ""), start = seconds[first], stop = seconds[last + 1] }
        is_opened = is_mark
      else
        word.text = word.text .. text
        if is_opened then word.start = seconds[first] end
        if not is_mark then word.stop = seconds[last + 1] end
        is_opened = is_opened and is_mark
      end
      first = last + 1
    end
  end
  words = list.filter(words, function(word) return word.text ~= "" end)
  trim_pauses(words)
  return words
end

return alignment
