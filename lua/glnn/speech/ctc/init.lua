-- Recognition by CTC: the model gives a letter or a blank for each frame, and a run of one letter is written once.
local Alphabet = require "glnn.speech.ctc.alphabet"
local errors = require "glnn.base.errors"
local glnn = require "glnn"
local hearing = require "glnn.speech.hearing"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local models = require "glnn.models"
local resampling = require "glnn.audio.resampling"
local streams = require "glnn.audio.streams"
local task = require "glnn.task"

local ctc = {}

---@class glnn.CtcRecognizer: glnn.Recognizer
---@field package alphabet glnn.Alphabet
---@field package hop integer # the samples from one frame to the next
---@field package span integer # the fewest samples that give a frame

---With a longer window, the first layer's result would pass the 128 MiB that any device allows a buffer.
local WINDOW_SECONDS = 20

---This share of a window, at each end that meets another, is heard only as context. It is transformers' default.
local MARGIN = 1 / 6

local VARIANCE_EPSILON = 1e-7

---@param self glnn.CtcRecognizer
---@param samples glnn.Tensor
---@return integer[] ids # of each frame; none for silence
local function hear(self, samples)
  if #samples < self.span then return {} end
  hearing.check_finite(samples)
  if jobs.read(samples:abs():amax()) < hearing.SILENCE then return {} end
  local _, ids = self.encoder(samples)
  return jobs.read(ids)
end

---Calls a function with each frame's id, and its number from 0.
---@param self glnn.CtcRecognizer
---@param stream glnn.Stream
---@param visit fun(id: integer?, frame: integer) # a frame of silence has no id
local function each_frame(self, stream, visit)
  local function frames_in(seconds) return math.floor(seconds * self.rate / self.hop + 0.5) end
  local window, margin = frames_in(WINDOW_SECONDS), frames_in(WINDOW_SECONDS * MARGIN)
  local read, length, first = streams.reader(stream), window * self.hop, 0
  repeat
    local samples = read(first * self.hop, length + 1)[1]
    local is_last = #samples <= length
    local heard = is_last and samples or samples:narrow(1, 1, length)
    -- Only the last window tells of progress, since a stream's length is not known before its end.
    local ids = jobs.part(0, is_last and 1 or 0, hear, self, heard)
    for frame = first == 0 and 0 or margin, (is_last and window or window - margin) - 1 do
      visit(ids[frame + 1], first + frame)
    end
    first = first + window - 2 * margin
  until is_last
end

---@param self glnn.CtcRecognizer
---@param play fun(): glnn.Stream
---@param options glnn.TranscribeOptions
---@return string text
---@return glnn.SpeechSegment[] # one for each word
function ctc.transcribe(self, play, options)
  local alphabet, seconds = self.alphabet, self.hop / self.rate
  local letters, words, segments = {}, {}, {}
  local word, previous

  local function add_segment(segment, own_words)
    segment.words = options.words and list.map(own_words, list.copy) or nil
    segments[#segments + 1] = segment
    if options.on_segment then options.on_segment(segment) end
  end
  local function end_word()
    if not word then return end
    words[#words + 1] = { start = word.start, stop = word.stop, text = alphabet:text(list.slice(letters, word.first)) }
    word = nil
    if options.timestamps ~= false then add_segment(words[#words], { words[#words] }) end
  end

  each_frame(self, play(), function(id, frame)
    local letter = id and alphabet:letter(id) or ""
    if letter == alphabet.space then
      end_word()
    elseif letter ~= "" then
      word = word or { start = frame * seconds, first = #letters + 1 }
      word.stop = (frame + 1) * seconds
    end
    if letter ~= "" and id ~= previous then letters[#letters + 1] = letter end
    previous = id
  end)
  end_word()
  local text = alphabet:text(letters)
  if options.timestamps == false and words[1] then
    add_segment({ start = words[1].start, stop = words[#words].stop, text = text }, words)
  end
  return text, segments
end

ctc.rehearse = ctc.transcribe

---@param what string
---@param options glnn.TranscribeOptions
function ctc.complete(_, what, options)
  for _, name in ipairs { "language", "task", "prompt", "temperature", "max_tokens" } do
    if options[name] ~= nil then errors.raise("%s: a CTC model takes no option %s", what, name) end
  end
end

---@param self glnn.CtcRecognizer
---@param opened glnn.ModelFiles
---@param weights glnn.WeightsOptions
function ctc.open(self, opened, weights)
  local preprocessor = hearing.preprocessor(opened.folder)
  preprocessor:expect("feature_extractor_type", "Wav2Vec2FeatureExtractor")
  preprocessor:expect("feature_size", 1)
  local normalizes = preprocessor:get("do_normalize", "boolean", true)
  self.rate = resampling.check_rate("recognizer", preprocessor:count("sampling_rate", 16000))
  self.languages = {}
  self.alphabet = Alphabet.open(opened.folder)

  local network = models.build(opened, weights)
  self.hop = network.hop
  self.span = network.span
  local function listen(samples)
    if normalizes then
      samples = samples - samples:mean()
      samples = samples / (samples:square():mean() + VARIANCE_EPSILON):sqrt()
    end
    local logits = network(samples)
    return logits, logits:argmax(2) - 1
  end
  local input = { name = "samples", shape = { -1 } } ---@type any
  self.encoder = task.own(self, glnn.compile(listen, { input }, task.model_options(self)))
end

return ctc
