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

---A digit takes about as long to say as this many letters.
local LETTERS_A_DIGIT = 5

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

---Shares the phonemes among words by their lengths.
---@param words string[]
---@param count integer # of the phonemes
---@return integer[] # the position of each word's first one
local function estimated_starts(words, count)
  local before, sum = {}, 0
  for index, word in ipairs(words) do
    before[index] = sum
    sum = sum + #word:gsub("%p", ""):gsub("%d", ("x"):rep(LETTERS_A_DIGIT))
  end
  return list.map(
    before,
    function(letters) return math.min(math.floor(letters / math.max(sum, 1) * count + 1.5), count) end
  )
end

---A phonemizer joins some words and spells out others. Where it has, the words' times are estimates.
---@param text string
---@param phonemes glnn.TimedPhoneme[]
---@param word_starts integer[]
---@return glnn.SpeechSegment[]
function timing.words(text, phonemes, word_starts)
  local words = {}
  for word in text:gmatch "[^ ]+" do
    words[#words + 1] = word
  end
  local starts = #words == #word_starts and word_starts or estimated_starts(words, #phonemes)
  return list.map(words, function(word, index)
    local first = starts[index]
    local last = math.max((starts[index + 1] or #phonemes + 1) - 1, first)
    if not phonemes[first] then return { text = word, start = 0, stop = 0 } end
    return { text = word, start = phonemes[first].start, stop = phonemes[last].stop }
  end)
end

return timing
