-- Fourier transforms, and the windows and filter banks that go with them.
local addressing = require "glnn.tensor.addressing"
local arguments = require "glnn.import.onnx.arguments"
local check = require "glnn.base.check"
local create = require "glnn.tensor.create"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local promotion = require "glnn.tensor.promotion"
local schema = require "glnn.import.onnx.schema"
local shapes = require "glnn.base.shapes"

local cast, optional = promotion.cast, schema.optional

---@type table<string, glnn.OnnxEntry>
local onnx = {}

local function half_spectrum(length) return math.floor(length / 2) + 1 end

---Transforms an axis of a signal whose last axis holds real and, perhaps, imaginary parts.
local function forward(x, length, axis, is_onesided)
  if not is_onesided then return x:fft(length, axis) end
  if x:size(-1) == 1 then return x:squeeze(-1):rfft(length, axis) end
  return x:fft(length, axis):narrow(axis, 1, half_spectrum(length or x:size(axis)))
end

local function fourier(attributes, x, given_length, given_axis)
  local axis, length = arguments.axis(given_axis, x:dim()), arguments.number(given_length)
  if axis == x:dim() then errors.raise "the last axis holds real and imaginary parts, and cannot be transformed" end
  if attributes.inverse == 0 then return forward(x, length, axis, attributes.onesided ~= 0) end
  return attributes.onesided ~= 0 and x:irfft(length, axis):unsqueeze(-1) or x:ifft(length, axis)
end

onnx.DFT = {
  optional = 2,
  attributes = { inverse = 0, onesided = 0 },
  build = function(attributes, x, length, axis) return fourier(attributes, x, length, arguments.number(axis) or -2) end,
  before = {
    opset = 20,
    optional = 1,
    attributes = { axis = 1, inverse = 0, onesided = 0 },
    build = function(attributes, x, length) return fourier(attributes, x, length, attributes.axis) end,
  },
}

---Exporters spell a phase with `imaginary > 0`, which gives -pi for a negative real bin where PyTorch gave +pi. So an
---imaginary part of exactly zero becomes this, which is too small to change any other.
local JUST_ABOVE_ZERO = 1e-30

onnx.STFT = {
  inputs = 2,
  optional = 2,
  attributes = { onesided = 1 },
  build = function(attributes, signal, frame_step, window, frame_length)
    local x, step = signal:dim() == 2 and signal:unsqueeze(3) or signal, check.whole("the step", frame_step:item(), 1)
    local length =
      check.whole("the frame length", window and window:numel() or arguments.number(frame_length) or x:size(2), 1)
    local frames = x:unfold(2, length, step):transpose(3, 4)
    if window then frames = frames * window:unsqueeze(2) end
    local spectrum = forward(frames, length, 3, attributes.onesided ~= 0)
    return cast(spectrum + create.numbers({ 0, JUST_ABOVE_ZERO }, "float32"), signal.dtype)
  end,
}

local WINDOW = { output_datatype = optional "dtype", periodic = 1 }

local function cosine_window(attributes, size, constant, first, second)
  local count = size:item()
  local angles = create.arange(count) * (2 * math.pi / (attributes.periodic ~= 0 and count or count - 1))
  return cast(constant - angles:cos() * first + (angles * 2):cos() * second, attributes.output_datatype or "float32")
end

onnx.HannWindow = {
  attributes = WINDOW,
  build = function(attributes, size) return cosine_window(attributes, size, 0.5, 0.5, 0) end,
}

onnx.BlackmanWindow = {
  attributes = WINDOW,
  build = function(attributes, size) return cosine_window(attributes, size, 0.42, 0.5, 0.08) end,
}

onnx.HammingWindow = {
  attributes = schema.extend(WINDOW, { alpha = 0.54, beta = 0.46 }),
  build = function(attributes, size) return cosine_window(attributes, size, attributes.alpha, attributes.beta, 0) end,
  before = {
    opset = 29,
    attributes = WINDOW,
    build = function(attributes, size) return cosine_window(attributes, size, 25 / 46, 21 / 46, 0) end,
  },
}

local function to_mels(hertz) return 2595 * math.log(1 + hertz / 700, 10) end

onnx.MelWeightMatrix = {
  inputs = 5,
  attributes = { output_datatype = optional "dtype" },
  build = function(attributes, ...)
    local count, length, rate, lowest, highest = list.unpack(list.map({ ... }, arguments.number))
    local shape, low = shapes.check("MelWeightMatrix", { half_spectrum(length), count }), to_mels(lowest)
    shapes.check_count("mel bins", count, 2 ^ 16)
    local edges = create.numbers(
      list.map(list.range(0, count + 1), function(index)
        local mels = low + index * (to_mels(highest) - low) / (count + 2)
        return math.floor((length + 1) * 700 * (10 ^ (mels / 2595) - 1) / rate)
      end),
      "float32"
    )
    local bins = addressing.positions(shape, 1)
    local left, centre, right = edges:narrow(1, 1, count), edges:narrow(1, 2, count), edges:narrow(1, 3, count)
    local slopes = ((bins - left) / (centre - left)):where(bins:lt(centre), (right - bins) / (right - centre))
    return cast(slopes:maximum(0):masked_fill(bins:eq(centre), 1), attributes.output_datatype or "float32")
  end,
}

return onnx
