-- Writing down one window of a recording.
local Features = require "glnn.speech.whisper.features"
local alignment = require "glnn.speech.whisper.alignment"
local compression_ratio = require "glnn.speech.whisper.repetition"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local model = require "glnn.model.model"
local short = require "glnn.speech.whisper.short"

local windows = {}

---These are the ones of Whisper's authors: a text that compresses better than this is written again, ever more freely.
local MOST_COMPRESSION, TEMPERATURES = 2.4, { 0, 0.2, 0.4, 0.6, 0.8, 1 }

---Nobody says more in a short recording, so a text that goes round in circles is cut there.
local MOST_TOKENS_A_FRAME = 0.3

---Whisper gives a knock or a tune a few stock words, such as "Thank you.", and is sure of all but their first token. So
---a text of so few tokens needs this chance that somebody speaks and begins so. With whisper-tiny, single words that
---it hears rightly have about 0.05 and more, and those inventions 0.025 and less.
local FEW_TOKENS, LEAST_OPENING_CHANCE = 4, 0.03

---A prompt is read as the text that came before, of which the end fills at most half of the decoder.
---@param self glnn.WhisperRecognizer
---@param prompt string
---@return integer[]
local function prompt_ids(self, prompt)
  local ids = self.tokenizer:encode(" " .. prompt, { special = false, literal = true })
  local room = math.floor(self.settings.positions / 2) - 1
  return list.join({ self.vocabulary.previous }, list.slice(ids, math.max(#ids - room + 1, 1)))
end

---@param self glnn.WhisperRecognizer
---@param options glnn.TranscribeOptions
---@param language? string
---@param with_times boolean
---@return integer[] # the tokens before the text
local function opening_ids(self, options, language, with_times)
  local vocabulary = self.vocabulary
  local request = vocabulary.codes[1] and { vocabulary.languages[language], vocabulary.tasks[options.task] } or {}
  return list.join({ vocabulary.start }, request, with_times and {} or { vocabulary.no_times })
end

---@param self glnn.WhisperRecognizer
---@param ids integer[]
---@return boolean
local function repeats_itself(self, ids)
  local own_threshold = self.settings.compression_ratio_threshold
  if not own_threshold then
    return compression_ratio(self.tokenizer:decode(self.vocabulary:text_ids(ids))) > MOST_COMPRESSION
  end
  local function as_bytes(id) return string.char(id % 256, math.floor(id / 256) % 256) end
  return compression_ratio(table.concat(list.map(ids, as_bytes))) > own_threshold
end

---@param self glnn.WhisperRecognizer
---@param window glnn.WhisperWindow
---@param options glnn.TranscribeOptions
---@return glnn.Tensor[] heard
---@return number most_tokens
local function encode(self, window, options)
  local frames, most_tokens = short.frames(window.frames), options.max_tokens or math.huge
  if options.full_window or frames >= self.features.window_frames then
    local heard = { self.encoder(window.input(self.features.window_frames)) }
    model.rest(self.encoder)
    return heard, most_tokens
  end
  local encoder = self.short_encoder()
  return { encoder(window.input(frames)) }, math.min(most_tokens, math.ceil(MOST_TOKENS_A_FRAME * frames))
end

---Whisper invents words for noise. A window is dropped if the model thinks that nobody speaks, and either the sound is
---steady, or the model is unsure of its tokens, by its authors' test, or of how a few of them begin.
---@param self glnn.WhisperRecognizer
---@param window glnn.WhisperWindow
---@param with_times boolean
---@param options glnn.TranscribeOptions # gets the language, if it has none and there is speech
---@return integer[] ids
---@return glnn.Tensor[] heard
function windows.hear(self, window, with_times, options)
  local vocabulary, heard, most_tokens = self.vocabulary, encode(self, window, options)
  local function read(id, position) return self.decoder({ id }, { position }, list.unpack(heard)) end

  local first_logits = read(vocabulary.start, 1)
  local no_speech, likeliest = list.unpack(jobs.read(self.detector(first_logits)))
  local seems_empty = no_speech > self.settings.no_speech_threshold
  if seems_empty and Features.is_steady(window) then return {}, heard end
  local language = options.language or self.languages[likeliest]
  local before = opening_ids(self, options, language, with_times)
  if options.prompt then
    before = list.join(prompt_ids(self, options.prompt --[[@as string]]), before)
  end
  for position = options.prompt and 1 or 2, #before do
    first_logits:close() -- these are large, and would soon call for a collection
    first_logits = read(before[position], position)
  end

  local function write(temperature)
    local ids, logits, log_probability, opening_chance = {}, first_logits, 0, nil
    for _ = 1, math.min(most_tokens, self.settings.positions - #before) do
      local choice = jobs.read(self.sampler(logits, vocabulary:limits(ids, with_times), temperature))
      local id = math.floor(choice[1])
      log_probability = log_probability + choice[2]
      if id == vocabulary.stop then break end
      if id < vocabulary.stop then opening_chance = opening_chance or (1 - no_speech) * math.exp(choice[2]) end
      ids[#ids + 1] = id
      if #ids > 1 then logits:close() end
      logits = read(id, #before + #ids)
    end
    local is_stock = #vocabulary:text_ids(ids) <= FEW_TOKENS and (opening_chance or 0) < LEAST_OPENING_CHANCE
    return ids, is_stock or log_probability / (#ids + 1) < self.settings.logprob_threshold
  end
  local ids, is_unsure
  for _, temperature in ipairs(options.temperature and { options.temperature } or TEMPERATURES) do
    ids, is_unsure = write(temperature)
    if seems_empty and is_unsure then return {}, heard end
    if not repeats_itself(self, ids) then break end
  end
  options.language = language
  return ids, heard
end

---Reads a window's text again, to see where the decoder looks.
---@param self glnn.WhisperRecognizer
---@param window glnn.WhisperWindow
---@param heard glnn.Tensor[]
---@param ids integer[] # of the text alone
---@param options glnn.TranscribeOptions
---@return integer[] # the tick at which each token begins, and that at which the last ends
function windows.align(self, window, heard, ids, options)
  local all = list.join(opening_ids(self, options, options.language, false), ids, { self.vocabulary.stop })
  local aligner, scores = self.aligner(), {}
  for position = 1, math.min(#all, self.settings.positions) do
    scores[position] = aligner({ all[position] }, { position }, list.unpack(heard))
  end
  -- A text that filled the decoder leaves no room for its end.
  for position = #scores + 1, #all do
    scores[position] = scores[position - 1]
  end
  local ticks = math.max(math.floor(window.frames / Features.FRAMES_PER_TICK), 1)
  return alignment.ticks(scores, #ids, ticks, self.settings.median_filter_width)
end

return windows
