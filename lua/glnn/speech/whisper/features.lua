-- What Whisper hears: the logarithm of a mel spectrogram, in windows of a fixed length.
local audio = require "glnn.audio"
local glnn = require "glnn"

---@class glnn.WhisperFeatures
---@field window_frames integer
---@field transform glnn.Model # of one window's samples
local Features = {}
Features.__index = Features

Features.RATE = 16000
Features.HOP = 160

local N_FFT = 400
local MARGIN = 200

---What is more than this many powers of ten below the loudest is raised to that.
local DYNAMIC_RANGE = 8

---@param mels integer
---@param window_frames integer
---@param context? glnn.Context
---@return glnn.WhisperFeatures
function Features.new(mels, window_frames, context)
  local transform = glnn.compile(function(samples)
    local spectrum = audio.stft(samples, N_FFT, { hop_length = Features.HOP, window = "hann", center = false })
    local filters = audio.mel_filters(Features.RATE, N_FFT, { n_mels = mels })
    return filters:matmul(spectrum:square():sum(-1)):clamp(1e-10):log10()
  end, { { (window_frames - 1) * Features.HOP + N_FFT } }, { context = context })
  return setmetatable({ window_frames = window_frames, transform = transform }, Features)
end

---A recording that is shorter than a window is filled up with silence.
---@param samples glnn.Tensor # one axis
---@return glnn.Tensor # mels x frames
function Features:of(samples)
  local window_samples, wanted = self.window_frames * Features.HOP, self.transform.inputs[1].shape[1]
  local length = math.max(#samples, window_samples)
  local padded = samples:pad({ 0, length - #samples }):pad({ MARGIN, MARGIN }, "reflect")
  local frames, parts = math.floor(length / Features.HOP), {}
  for first = 0, frames * Features.HOP - 1, window_samples do
    local part = padded:slice(1, first + 1, math.min(first + wanted, #padded))
    parts[#parts + 1] = self.transform(part:pad { 0, wanted - #part })
  end
  local levels = glnn.concat(parts, 2):narrow(2, 1, frames)
  return (levels:maximum(levels:amax() - DYNAMIC_RANGE) + 4) / 4
end

---@param features glnn.Tensor
---@param first integer # frame, from 0
---@return glnn.Tensor # mels x the frames of a window
function Features:window(features, first)
  local part = features:slice(2, first + 1, math.min(first + self.window_frames, features:size(2)))
  return part:pad { 0, self.window_frames - part:size(2) }
end

return Features
