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
local slicing = require "glnn.tensor.methods.slicing"

local cast, optional = promotion.cast, schema.optional

---@type table<string, glnn.OnnxEntry>
local onnx = {}

---A longer transform is split in two where its length has factors.
local LONGEST_DIRECT, LONGEST = 512, 2 ^ 22

---The cosines and sines of `turn * row * column / length` turns, from a table made in double precision.
local function twiddles(rows, columns, length, turn)
  local shape, cosines, sines = shapes.check("DFT", { rows, columns }), {}, {}
  for step = 1, length do
    local angle = turn * 2 * math.pi * (step - 1) / length
    cosines[step], sines[step] = math.cos(angle), math.sin(angle)
  end
  local steps = addressing.positions(shape, 1) * addressing.positions(shape, 2) % length
  local function look_up(numbers) return addressing.take(create.numbers(numbers, "float32"), steps, 1) end
  return look_up(cosines), look_up(sines)
end

---A complex product, of which the left factor may be real.
local function times(multiply, real, imaginary, cosines, sines)
  if not imaginary then return multiply(real, cosines), multiply(real, sines) end
  return multiply(real, cosines) - multiply(imaginary, sines), multiply(real, sines) + multiply(imaginary, cosines)
end

local function middle_factor(length)
  for factor = math.floor(math.sqrt(length)), 2, -1 do
    if length % factor == 0 then return factor end
  end
end

local function both(change, real, imaginary) return change(real), imaginary and change(imaginary) end

---The first `count` bins of the transform along the last axis; `turn` is -1 forwards and 1 backwards.
local function transform(real, imaginary, count, turn)
  local length = real:size(-1)
  local factor = length > LONGEST_DIRECT and middle_factor(length)
  if not factor then return times(real.matmul, real, imaginary, twiddles(length, count, length, turn)) end
  local other = math.floor(length / factor)
  real, imaginary = both(function(x) return x:unflatten(-1, { factor, other }):transpose() end, real, imaginary)
  real, imaginary = transform(real, imaginary, factor, turn)
  real, imaginary = both(real.transpose, times(real.mul, real, imaginary, twiddles(other, factor, length, turn)))
  real, imaginary = transform(real, imaginary, other, turn)
  return both(function(x) return x:transpose():flatten(-2, -1):narrow(-1, 1, count) end, real, imaginary)
end

---Transforms the last axis but one; the last holds real and, perhaps, imaginary parts.
local function transform_pairs(x, count, turn)
  if x:size(-1) > 2 then errors.raise("the last axis of %s must hold 1 or 2 parts", shapes.format(x.shape)) end
  if x:size(-2) > LONGEST then
    errors.unsupported("size: a transform of %d, and the limit is %d", x:size(-2), LONGEST)
  end
  local parts = cast(x, "float32"):unbind(-1)
  return slicing.stack({ transform(parts[1], parts[2], count, turn) }, -1)
end

local function half_spectrum(length) return math.floor(length / 2) + 1 end

---The real signal of half a spectrum, in which each bin but the first and the middle one also stands for its mirror.
local function from_half_spectrum(x)
  local length, bins = x:size(-2), addressing.positions(x.shape, x:dim() - 1)
  local weights = cast(bins:gt(0):logical_and((bins * 2):lt(length)), "float32") + (bins * 2):le(length)
  return transform_pairs(x * weights, length, 1):narrow(-1, 1, 1)
end

local function fourier(attributes, input, given_length, given_axis)
  local axis, rank = arguments.axis(given_axis, input:dim()), input:dim()
  if axis == rank then errors.raise "the last axis holds real and imaginary parts, and cannot be transformed" end
  local inverse, onesided, size = attributes.inverse ~= 0, attributes.onesided ~= 0, input:size(axis)
  local length = arguments.number(given_length) or inverse and onesided and 2 * (size - 1) or size
  local none = list.filled(rank, 0)
  local x =
    slicing.pad(input, none, list.with(none, axis, check.whole("the length", length, 1) - size)):movedim(axis, -2)
  local y = inverse and (onesided and from_half_spectrum(x) or transform_pairs(x, length, 1)) / length
    or transform_pairs(x, onesided and half_spectrum(length) or length, -1)
  return cast(y:movedim(-2, axis), input.dtype)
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

onnx.STFT = {
  inputs = 2,
  optional = 2,
  attributes = { onesided = 1 },
  build = function(attributes, signal, frame_step, window, frame_length)
    local x, step = signal:dim() == 2 and signal:unsqueeze(3) or signal, check.whole("the step", frame_step:item(), 1)
    local length =
      check.whole("the frame length", window and window:numel() or arguments.number(frame_length) or x:size(2), 1)
    local shape = shapes.check("STFT", { math.max(math.floor((x:size(2) - length) / step) + 1, 0), length })
    local frames = addressing.take(x, addressing.positions(shape, 1, step) + addressing.positions(shape, 2), 2)
    local count = attributes.onesided ~= 0 and half_spectrum(length) or length
    return cast(transform_pairs(window and frames * window:unsqueeze(2) or frames, count, -1), signal.dtype)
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
