-- When each phoneme and each word of a sound is said.
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local tokens = require "glnn.tokens"

local timing = {}

---@class glnn.TimedPhoneme
---@field phoneme string # in the voice's alphabet, without marks of stress or length
---@field start number # seconds
---@field stop number

---One run of a voice's model.
---@class glnn.SpokenPiece
---@field symbols string[] # for each id: a phoneme, "" for more of the last one, or "." for silence
---@field durations? glnn.Tensor # of each id, in any unit
---@field start number # seconds
---@field stop number

local SOUNDED = tokens.pattern [=[^[\p{Ll}\p{Lu}\p{Lo}ᵊ]]=]
local SILENT = tokens.pattern [=[^\p{P}]=]
local STRESS = { ["ˈ"] = true, ["ˌ"] = true }

---Chinese and Japanese, in which a whole clause stands between two spaces.
local UNSPACED = tokens.pattern [=[[\x{3040}-\x{30FF}\x{3400}-\x{9FFF}]]=]
local CHARACTER = require("glnn.base.unicode").CHARACTER

---A digit takes about as long to say as these letters.
local DIGIT = "seven"

---Words are joined or spelled out only where that explains more phonemes than this.
local UNEVEN_COST = 2

---@param piece glnn.SpokenPiece
---@return number[] # the seconds of each id; equal, if the model does not tell
local function seconds_of(piece)
  local is_told = piece.durations and piece.durations:numel() == #piece.symbols
  local durations = is_told and jobs.read(piece.durations:flatten()) or list.filled(#piece.symbols, 1)
  local sum = 0
  for index, duration in ipairs(durations) do
    durations[index] = math.max(duration, 1)
    sum = sum + durations[index]
  end
  return list.map(durations, function(duration) return duration / sum * (piece.stop - piece.start) end)
end

---Stress belongs to the next phoneme. Other marks, and the space between words, in which the voice does not pause,
---belong to the last.
---@param pieces glnn.SpokenPiece[]
---@return glnn.TimedPhoneme[] phonemes
---@return integer[] # the position of each word's first one
function timing.phonemes(pieces)
  local phonemes, word_starts = {}, {}
  for _, piece in ipairs(pieces) do
    local now, starts_word, sounding, stress_start = piece.start, true, nil, nil
    for index, seconds in ipairs(seconds_of(piece)) do
      local symbol = piece.symbols[index]
      if SOUNDED:matches(symbol)[1] then
        sounding = { phoneme = symbol, start = stress_start or now }
        phonemes[#phonemes + 1] = sounding
        if starts_word then word_starts[#word_starts + 1] = #phonemes end
        starts_word = false
        stress_start = nil
      elseif STRESS[symbol] or SILENT:matches(symbol)[1] then
        sounding = nil
        stress_start = STRESS[symbol] and now or nil
      end
      starts_word = starts_word or symbol == " "
      now = math.min(now + seconds, piece.stop)
      if sounding then sounding.stop = now end
    end
  end
  return phonemes, word_starts
end

---Finds which of a text's words are which of its phonemes' words, by their lengths.
---@param letters number[] # before each of the text's words, and in all
---@param starts integer[] # of the phonemes' words, and one past the end
---@return integer[] # the first phoneme of each of the text's words, and one past the end
local function align(letters, starts)
  local pace = (starts[#starts] - 1) / letters[#letters]
  local best = list.map(letters, function() return {} end)
  best[1][1] = { cost = 0 }
  local function consider(word, spoken, earlier_word, earlier_spoken)
    local earlier = best[earlier_word][earlier_spoken]
    if not earlier then return end
    local mismatch = pace * (letters[word] - letters[earlier_word]) - (starts[spoken] - starts[earlier_spoken])
    local is_one_each = word - earlier_word == 1 and spoken - earlier_spoken == 1
    local cost = earlier.cost + math.abs(mismatch) + (is_one_each and 0 or UNEVEN_COST)
    if not best[word][spoken] or cost < best[word][spoken].cost then
      best[word][spoken] = { cost = cost, word = earlier_word, spoken = earlier_spoken }
    end
  end
  for word = 2, #letters do
    jobs.checkpoint()
    for spoken = 2, #starts do
      for earlier = 1, spoken - 1 do
        consider(word, spoken, word - 1, earlier)
      end
      for earlier = 1, word - 2 do
        consider(word, spoken, earlier, spoken - 1)
      end
    end
  end

  local firsts, word, spoken = { [#letters] = starts[#starts] }, #letters, #starts
  while word > 1 do
    local step = best[word][spoken]
    for joined = step.word, word - 1 do
      local share = (letters[joined] - letters[step.word]) / (letters[word] - letters[step.word])
      firsts[joined] = starts[step.spoken] + math.floor(share * (starts[spoken] - starts[step.spoken]))
    end
    word, spoken = step.word, step.spoken
  end
  return firsts
end

---A phonemizer joins some words and spells out others. Where it has, the words' times are estimates.
---@param text string
---@param phonemes glnn.TimedPhoneme[]
---@param word_starts integer[]
---@return glnn.SpeechSegment[]
function timing.words(text, phonemes, word_starts)
  local words, letters = {}, { 0 }
  for word in text:gmatch "[^ ]+" do
    words[#words + 1] = { text = word, start = 0, stop = 0 }
    letters[#words + 1] = letters[#words] + math.max(#word:gsub("%p", ""):gsub("%d", DIGIT), 0.1)
  end
  if not (words[1] and phonemes[1]) then return words end
  local firsts = align(letters, list.join(word_starts, { #phonemes + 1 }))
  for index, word in ipairs(words) do
    word.start = phonemes[firsts[index]].start
    word.stop = phonemes[math.max(firsts[index + 1] - 1, firsts[index])].stop
  end
  return words
end

---Gives the words of which at least half was said by a time. Without spaces, each character takes an equal share.
---@param words glnn.SpeechSegment[]
---@param seconds number
---@return string
function timing.said(words, seconds)
  local texts = {}
  for _, word in ipairs(words) do
    local parts = {}
    for part in word.text:gmatch(UNSPACED:matches(word.text)[1] and CHARACTER or ".+") do
      parts[#parts + 1] = part
    end
    local share, count = (word.stop - word.start) / #parts, 0
    while count < #parts and word.start + (count + 0.5) * share <= seconds do
      count = count + 1
    end
    if count > 0 then texts[#texts + 1] = table.concat(parts, "", 1, count) end
  end
  return table.concat(texts, " ")
end

return timing
