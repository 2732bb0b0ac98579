-- Short-time Fourier transforms as PyTorch defines them, and mel filters as librosa does.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local glnn = require "glnn"
local list = require "glnn.base.list"
local shapes = require "glnn.base.shapes"

local spectra = {}

---Gives Hann's window.
---@param length integer
---@param options? { periodic: boolean?, context: glnn.Context? } # periodic by default, as spectra want
---@return glnn.Tensor
function spectra.hann_window(length, options)
  options = check.options("hann_window", options, { "periodic", "context" })
  length = check.whole("hann_window: the length", length, 1)
  shapes.check_count("samples in a window", length, 2 ^ 22)
  local period = check.flag("hann_window", "periodic", options.periodic, true) and length or length - 1
  local function weight(place) return length == 1 and 1 or 0.5 - 0.5 * math.cos(2 * math.pi * place / period) end
  return glnn.tensor(list.map(list.range(0, length - 1), weight), { context = options.context })
end

---@class glnn.FrameTransformOptions
---@field hop_length? integer # samples from one frame to the next; n_fft / 4 by default
---@field window? glnn.Tensor|"hann" # by default none; one shorter than n_fft is centred
---@field win_length? integer # n_fft by default
---@field center? boolean # frames are centred on their times, as by default, rather than starting there
---@field normalized? boolean # the spectrum is divided by the root of n_fft

---@class glnn.StftOptions: glnn.FrameTransformOptions
---@field pad_mode? "reflect"|"constant"|"replicate"|"circular" # for centring; reflect by default

---@class glnn.IstftOptions: glnn.FrameTransformOptions
---@field length? integer # of the result

---@param what string
---@param x any
---@param n_fft integer
---@param options? table
---@param own_option string
---@return { n_fft: integer, hop: integer, margin: integer, window: glnn.Tensor, gain: number }
local function framing(what, x, n_fft, options, own_option)
  options = check.options(what, options, { "hop_length", "window", "win_length", "center", "normalized", own_option })
  if type(x) ~= "userdata" then errors.raise("%s: expected a tensor, got %s", what, check.describe(x)) end
  n_fft = check.whole(what .. ": n_fft", n_fft, 1)
  local place = { context = x.context }
  local window = options.window ---@type any
  local length = check.whole(what .. ": win_length", options.win_length or n_fft, 1)
  if type(options.window) ~= "userdata" then
    if window then check.choice(what .. ": window, if not a tensor,", window, { "hann" }) end
    window = window and spectra.hann_window(length, place) or glnn.ones({ length }, place)
  end
  if window:dim() ~= 1 or #window > n_fft or #window ~= (options.win_length or #window) then
    errors.raise("%s: a window of %s does not fit n_fft and win_length", what, shapes.format(window.shape))
  end
  local before = math.floor((n_fft - #window) / 2)
  return {
    n_fft = n_fft,
    hop = check.whole(what .. ": hop_length", options.hop_length or math.max(math.floor(n_fft / 4), 1), 1),
    margin = check.flag(what, "center", options.center, true) and math.floor(n_fft / 2) or 0,
    window = window:pad { before, n_fft - #window - before },
    gain = check.flag(what, "normalized", options.normalized, false) and n_fft ^ -0.5 or 1,
  }
end

---The short-time Fourier transform, as torch.stft. `spectrum:norm(2, -1)` gives its magnitudes.
---@param signal glnn.Tensor # ... x samples
---@param n_fft integer # samples in a frame
---@param options? glnn.StftOptions
---@return glnn.Tensor # ... x (n_fft / 2 + 1) bins x frames x (real, imaginary)
function spectra.stft(signal, n_fft, options)
  local frame = framing("stft", signal, n_fft, options, "pad_mode")
  local mode = (options or {}).pad_mode or "reflect"
  local fewest = math.max(frame.n_fft - 2 * frame.margin, mode == "reflect" and frame.margin + 1 or 1)
  if glnn.sizes.less(signal:bare_size(-1), fewest) then
    errors.raise("stft: frames of %d need at least %d samples, got %d", frame.n_fft, fewest, signal:size(-1))
  end
  local frames = signal:pad({ frame.margin, frame.margin }, mode):unfold(-1, frame.n_fft, frame.hop)
  return (frames * (frame.window * frame.gain)):rfft():transpose(-3, -2)
end

---Adds frames up, each `hop` later than the last. Cut into pieces of `hop`, they are a few shifted sums.
---@param frames glnn.Tensor # ... x frames x samples
---@param hop integer
---@return glnn.Tensor
local function overlap_add(frames, hop)
  local size = frames:size(-1)
  local count, sum = shapes.pieces(size, hop), nil
  for index, piece in ipairs(frames:pad({ 0, count * hop - size }):split(hop, -1)) do
    local shifted = piece:pad { 0, 0, index - 1, count - index }
    sum = sum and sum + shifted or shifted
  end
  return assert(sum):flatten(-2, -1):narrow(-1, 1, (frames:bare_size(-2) - 1) * hop + size)
end

---The inverse of stft, as torch.istft. A sample that no window covers is 0.
---@param spectrum glnn.Tensor # ... x bins x frames x (real, imaginary)
---@param n_fft integer
---@param options? glnn.IstftOptions
---@return glnn.Tensor
function spectra.istft(spectrum, n_fft, options)
  local frame = framing("istft", spectrum, n_fft, options, "length")
  local bins = math.floor(frame.n_fft / 2) + 1
  if spectrum:dim() < 3 or spectrum:size(-3) ~= bins or spectrum:size(-1) ~= 2 or spectrum:bare_size(-2) == 0 then
    errors.raise("istft: expected %d bins x frames x 2, got %s", bins, shapes.format(spectrum.shape))
  end
  local frames = spectrum:transpose(-3, -2):irfft(frame.n_fft) * (frame.window / frame.gain)
  local envelope = overlap_add(frame.window:square():expand(frames:bare_size(-2), frame.n_fft), frame.hop)
  local signal = overlap_add(frames, frame.hop) / envelope:masked_fill(envelope:lt(1e-11), 1)
  local length = (options or {}).length
  local change = length and check.whole("istft: length", length, 0) + frame.margin - signal:bare_size(-1)
  return signal:pad { -frame.margin, change or -frame.margin }
end

---Slaney's scale is linear up to 1000 Hz, which is 15 mels, and then 27 mels make a factor of 6.4.
local MEL_SCALES = {
  htk = {
    to_mels = function(hertz) return 2595 * math.log(1 + hertz / 700, 10) end,
    to_hertz = function(mels) return 700 * (10 ^ (mels / 2595) - 1) end,
  },
  slaney = {
    to_mels = function(hertz) return hertz < 1000 and hertz * 0.015 or 15 + 27 * math.log(hertz / 1000, 6.4) end,
    to_hertz = function(mels) return mels < 15 and mels / 0.015 or 1000 * 6.4 ^ ((mels - 15) / 27) end,
  },
}

---@class glnn.MelOptions
---@field n_mels? integer # 128 by default
---@field fmin? number # Hz; 0 by default
---@field fmax? number # half the rate by default
---@field htk? boolean # HTK's mel scale, as in torchaudio, rather than Slaney's
---@field norm? "slaney"|false # each filter has the same area, as by default, or else a peak of 1
---@field context? glnn.Context

---Gives triangular mel filters, as librosa.filters.mel. Their product with a power spectrum is a mel spectrogram.
---@param rate number
---@param n_fft integer
---@param options? glnn.MelOptions
---@return glnn.Tensor # n_mels x (n_fft / 2 + 1)
function spectra.mel_filters(rate, n_fft, options)
  options = check.options("mel_filters", options, { "n_mels", "fmin", "fmax", "htk", "norm", "context" })
  local count = check.whole("mel_filters: n_mels", options.n_mels or 128, 1)
  local bins = math.floor(check.whole("mel_filters: n_fft", n_fft, 1) / 2) + 1
  shapes.check_count("weights of mel filters", 1.0 * count * bins, 2 ^ 24)
  local lowest = check.type("mel_filters: fmin", options.fmin or 0, "number")
  local highest = check.type("mel_filters: the rate", rate, "number") / 2
  highest = check.type("mel_filters: fmax", options.fmax or highest, "number")
  if lowest < 0 or lowest >= highest then errors.raise("mel_filters: fmin must be from 0 to below fmax") end
  local is_normalised = options.norm ~= false
    and check.choice("mel_filters: norm", options.norm or "slaney", { "slaney" })

  local scale = check.flag("mel_filters", "htk", options.htk, false) and MEL_SCALES.htk or MEL_SCALES.slaney
  local low, high = scale.to_mels(lowest), scale.to_mels(highest)
  local function edge(index) return scale.to_hertz(low + index * (high - low) / (count + 1)) end
  local filters = list.map(list.range(1, count), function(index)
    local left, centre, right = edge(index - 1), edge(index), edge(index + 1)
    local peak = is_normalised and 2 / (right - left) or 1
    return list.map(list.range(0, bins - 1), function(bin)
      local hertz = bin * rate / n_fft
      return peak * math.max(0, math.min((hertz - left) / (centre - left), (right - hertz) / (right - centre)))
    end)
  end)
  return glnn.tensor(filters, { context = options.context })
end

return spectra
