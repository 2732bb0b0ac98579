-- What Whisper hears: the logarithm of a mel spectrogram, in windows of a fixed length.
local audio = require "glnn.audio"
local glnn = require "glnn"
local hearing = require "glnn.speech.hearing"
local jobs = require "glnn.base.jobs"
local shapes = require "glnn.base.shapes"
local streams = require "glnn.audio.streams"

---@class glnn.WhisperFeatures
---@field mels integer
---@field window_frames integer
---@field transform glnn.Model # from a window's samples to its block
local Features = {}
Features.__index = Features

Features.RATE = 16000
Features.HOP = 160

---The encoder's positions, and the times that it writes, are this many frames apart.
Features.FRAMES_PER_TICK = 2

local RATE, HOP = Features.RATE, Features.HOP
local N_FFT = 400
local MARGIN = 200

---What is more than this many powers of ten below the recording's loudest level is raised to that.
local DYNAMIC_RANGE = 8

---No power counts as less than this.
local LEAST_POWER = 1e-10

---In steady noise, no patch of this many mels and frames has this many times the mean power of its mels.
local PATCH_MELS, PATCH_FRAMES, LEAST_SWELL = 8, 10, 4

---In fewer frames, one syllable can fill too many of the patches to stand out.
local FEWEST_STEADY_FRAMES = 100

---A block is transformed this many frames at a time, since the spectra of a whole one take 20 MB.
local PART_FRAMES = 500

---The blocks of a recording are kept if they are no more than this many, and otherwise computed twice.
local KEPT_BLOCKS = 20

---@param folder string
---@param mels integer
---@param window_frames integer
local function check_preprocessor(folder, mels, window_frames)
  local config = hearing.preprocessor(folder)
  config:expect_all {
    chunk_length = window_frames * HOP / RATE,
    dither = 0,
    feature_extractor_type = "WhisperFeatureExtractor",
    feature_size = mels,
    hop_length = HOP,
    n_fft = N_FFT,
    padding_side = "right",
    padding_value = 0,
    sampling_rate = RATE,
  }
end

---@param frames integer
---@return integer # the samples that they read
local function span_of(frames) return (frames - 1) * HOP + N_FFT end

---@param folder string
---@param config glnn.Config
---@param context? glnn.Context
---@return glnn.WhisperFeatures
function Features.open(folder, config, context)
  local mels = config:count "num_mel_bins"
  local window_frames = Features.FRAMES_PER_TICK * config:count "max_source_positions"
  check_preprocessor(folder, mels, window_frames)

  -- A block has a row for each mel, and two more for the least and the greatest sample of each frame.
  local part_frames = math.min(PART_FRAMES, window_frames)
  local function block_of(samples)
    local spectrum = audio.stft(samples, N_FFT, { hop_length = HOP, window = "hann", center = false })
    local filters = audio.mel_filters(RATE, N_FFT, { n_mels = mels })
    local levels = filters:matmul(spectrum:square():sum(-1)):clamp(LEAST_POWER):log10()
    local frames = samples:narrow(1, MARGIN + 1, part_frames * HOP):reshape(1, part_frames, HOP)
    return glnn.concat { levels, frames:amin(3), frames:amax(3) }
  end
  local transform = glnn.compile(block_of, { { span_of(part_frames) } }, { context = context })
  return setmetatable({ mels = mels, window_frames = window_frames, transform = transform }, Features)
end

---@param self glnn.WhisperFeatures
---@param samples glnn.Tensor # of at most a window; silence follows
---@return glnn.Tensor # a block, without those parts of it that are all silence
local function transformed(self, samples)
  local part_frames, parts = self.transform.outputs[1].shape[2], {}
  local count = shapes.pieces(math.min(shapes.pieces(#samples, HOP), self.window_frames), part_frames)
  samples = samples:pad { 0, span_of(count * part_frames) - #samples }
  for index = 1, count do
    parts[index] = self.transform(samples:narrow(1, (index - 1) * part_frames * HOP + 1, span_of(part_frames)))
  end
  return glnn.concat(parts, 2):narrow(2, 1, math.min(count * part_frames, self.window_frames))
end

---A recording that is shorter than a window is filled up with silence, and both ends of any are reflected.
---@param self glnn.WhisperFeatures
---@param sound glnn.Stream # of one channel
---@param on_frames fun(frames: integer) # is told how many of them are the recording's, so far
---@return glnn.Stream
local function blocks_of(self, sound, on_frames)
  local read, first = streams.reader(sound), 0
  local span = span_of(self.window_frames)
  return function()
    local before = first == 0 and MARGIN or 0
    local from = first * HOP - MARGIN + before
    local samples = read(from, span - before)[1]
    local frames = math.floor((from + #samples) / HOP)
    if frames <= first then return nil end
    hearing.check_finite(samples)
    on_frames(frames)

    -- Only as much of the silence is reflected as the margin takes.
    local silence = first == 0 and math.min(self.window_frames * HOP - #samples, MARGIN + 1) or 0
    if silence > 0 then samples = samples:pad { 0, silence } end
    samples = samples:pad({ before, MARGIN }, "reflect")
    jobs.checkpoint()
    local block = transformed(self, samples)
    local is_last_of_several = first > 0 and frames - first < self.window_frames
    if is_last_of_several then block = block:narrow(2, 1, frames - first) end
    first = first + self.window_frames
    return block
  end
end

---The features of one recording, whose windows are read in order.
---@class glnn.WhisperSpectrogram
---@field frames integer
---@field package features glnn.WhisperFeatures
---@field package loudest number
---@field package read glnn.StreamReader
local Spectrogram = {}
Spectrogram.__index = Spectrogram

---Goes through a whole recording, since the loudest moment in it bears on every window.
---@param play fun(): glnn.Stream # gives one channel at Whisper's rate, from its start
---@return glnn.WhisperSpectrogram
function Features:of(play)
  local frames, loudest, kept = 0, -math.huge, {}
  local function count_frames(so_far) frames = so_far end
  local blocks = blocks_of(self, play(), count_frames)
  local block = blocks()
  while block do
    loudest = math.max(loudest, jobs.read(block:narrow(1, 1, self.mels):amax()))
    if #kept <= KEPT_BLOCKS then kept[#kept + 1] = block end
    block = blocks()
  end
  local again = #kept <= KEPT_BLOCKS and streams.of(kept) or blocks_of(self, play(), function() end)
  return setmetatable(
    { features = self, frames = frames, loudest = loudest, read = streams.reader(again) },
    Spectrogram
  )
end

---@class glnn.WhisperWindow
---@field frames integer # of the recording
---@field input fun(frames: integer): glnn.Tensor # for the encoder: so many of the window's first frames
---@field levels glnn.Tensor # the logarithm of the power in each mel; it may go on past the frames

---@param first integer # frame, from 0
---@return glnn.WhisperWindow? # nil if it is silent
function Spectrogram:window(first)
  local mels, window_frames = self.features.mels, self.features.window_frames
  local frames = math.min(window_frames, self.frames - first)
  local block = self.read(first, window_frames)
  local extremes = block:narrow(1, mels + 1, 2):narrow(2, 1, frames)
  if jobs.read(extremes:amax() - extremes:amin()) / 2 < hearing.SILENCE then return nil end
  local levels = block:narrow(1, 1, mels)
  local lowest = math.max(self.loudest - DYNAMIC_RANGE, math.log(LEAST_POWER, 10))
  -- Silence fills up the first window of a short recording, and zeros follow that.
  local known = math.max(levels:size(2), window_frames - first)
  local function input(count)
    local wanted = math.min(count, known)
    local filled = levels:pad({ 0, wanted - levels:size(2) }, "constant", lowest)
    return ((filled:clamp(lowest) + 4) / 4):pad { 0, count - wanted }
  end
  return { frames = frames, levels = levels, input = input }
end

---Whether a window is a hiss or a hum that never swells, as any syllable would make it.
---@param window glnn.WhisperWindow
---@return boolean
function Features.is_steady(window)
  if window.frames < FEWEST_STEADY_FRAMES then return false end
  local power = (window.levels:narrow(2, 1, window.frames) * math.log(10)):exp()
  local patch = { math.min(PATCH_MELS, #power), PATCH_FRAMES }
  local patches = power:unsqueeze(1):avg_pool2d(patch)
  return jobs.read((patches:amax(-1) / patches:mean(-1)):amax()) < LEAST_SWELL
end

return Features
