-- The Fourier transform, as matrix products. A complex tensor has a last axis of 2, as from PyTorch's view_as_real.
local addressing = require "glnn.tensor.addressing"
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local create = require "glnn.tensor.create"
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local promotion = require "glnn.tensor.promotion"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local slicing = require "glnn.tensor.methods.slicing"

---@class glnn.Tensor
local Tensor = class.methods

---A longer transform is split in two where its length has factors.
local LONGEST_DIRECT, LONGEST = 512, 2 ^ 22

local FORWARDS, BACKWARDS = -1, 1

---The cosines and sines of `direction * row * column / length` turns, from a table made in double precision.
local function twiddles(rows, columns, length, direction)
  local shape, cosines, sines = shapes.check("fft", { rows, columns }), {}, {}
  for step = 1, length do
    local angle = direction * 2 * math.pi * (step - 1) / length
    cosines[step] = math.cos(angle)
    sines[step] = math.sin(angle)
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

---The first `count` bins of the transform along the last axis, by Cooley and Tukey's splitting.
local function transform(real, imaginary, count, direction)
  local length = real:size(-1)
  local factor = length > LONGEST_DIRECT and middle_factor(length)
  if not factor then return times(Tensor.matmul, real, imaginary, twiddles(length, count, length, direction)) end
  local other = math.floor(length / factor)
  real, imaginary = both(function(x) return x:unflatten(-1, { factor, other }):transpose() end, real, imaginary)
  real, imaginary = transform(real, imaginary, factor, direction)
  real, imaginary = times(Tensor.mul, real, imaginary, twiddles(other, factor, length, direction))
  real, imaginary = transform(real:transpose(), imaginary:transpose(), other, direction)
  return both(function(x) return x:transpose():flatten(-2, -1):narrow(-1, 1, count) end, real, imaginary)
end

---@param what string
---@param x glnn.Tensor
---@return glnn.Tensor real
---@return glnn.Tensor? imaginary
local function parts_of(what, x)
  local rank = #class.value(x, what).shape
  if rank < 2 or x:size(-1) ~= 1 and x:size(-1) ~= 2 then
    errors.raise("%s: the last axis of %s must hold real and imaginary parts", what, shapes.format(x.shape))
  end
  local parts = x:unbind(-1)
  return parts[1], parts[2]
end

---Moves the axis last, and cuts it, or pads it with zeros, to the transform's length.
---@return integer length
---@return glnn.Tensor real
---@return glnn.Tensor? imaginary
local function lined_up(what, length, axis, real, imaginary)
  local size = real:size(axis)
  length = check.whole(what .. ": the length", length or size, 1)
  if length > LONGEST then errors.unsupported("size: a transform of %d, and the limit is %d", length, LONGEST) end
  local function line_up(x) return promotion.cast(x, "float32"):movedim(axis, -1):pad { 0, length - size } end
  return length, both(line_up, real, imaginary)
end

---@param x glnn.Tensor # what was transformed
---@param axis integer
---@param real glnn.Tensor
---@param imaginary? glnn.Tensor
---@return glnn.Tensor
local function put_back(x, axis, real, imaginary)
  real, imaginary = both(function(part) return part:movedim(-1, axis) end, real, imaginary)
  return promotion.cast(imaginary and slicing.stack({ real, imaginary }, -1) or real, dtypes.floating(x.dtype))
end

---A real signal's first bin, and its middle one, are real. Rounding would make the phase of a negative one +pi or -pi.
local function real_transform(signal, count)
  local length = signal:size(-1)
  local real, imaginary = transform(signal, nil, count, FORWARDS)
  local is_real_bin = (addressing.positions({ count }, 1) * 2 % length):eq(0)
  return real, imaginary:masked_fill(is_real_bin, 0)
end

---The Fourier transform of complex numbers, which are pairs along the last axis. A last axis of 1 holds real ones.
---@param length? integer # the signal is cut, or padded with zeros, to this
---@param axis? integer # not counting the pairs'; the last by default
---@return glnn.Tensor
function Tensor:fft(length, axis)
  axis = axis or -1
  local count, real, imaginary = lined_up("fft", length, axis, parts_of("fft", self))
  if not imaginary then return put_back(self, axis, real_transform(real, count)) end
  return put_back(self, axis, transform(real, imaginary, count, FORWARDS))
end

---The inverse of fft.
---@param length? integer
---@param axis? integer
---@return glnn.Tensor
function Tensor:ifft(length, axis)
  axis = axis or -1
  local count, real, imaginary = lined_up("ifft", length, axis, parts_of("ifft", self))
  real, imaginary = transform(real, imaginary, count, BACKWARDS)
  return put_back(self, axis, real / count, imaginary / count)
end

---The first length / 2 + 1 bins of a real signal's Fourier transform, with a new last axis for their two parts.
---@param length? integer # the signal is cut, or padded with zeros, to this
---@param axis? integer # the last by default
---@return glnn.Tensor
function Tensor:rfft(length, axis)
  axis = axis or -1
  class.value(self, "rfft")
  local count, signal = lined_up("rfft", length, axis, self)
  return put_back(self, axis, real_transform(signal, math.floor(count / 2) + 1))
end

---The inverse of rfft.
---@param length? integer # of the signal; by default 2 * (bins - 1)
---@param axis? integer # not counting the pairs'; the last by default
---@return glnn.Tensor
function Tensor:irfft(length, axis)
  axis = axis or -1
  local given_real, given_imaginary = parts_of("irfft", self)
  length = length or (2 * given_real:size(axis) - 2)
  local count, real, imaginary = lined_up("irfft", length, axis, given_real, given_imaginary)
  -- Each bin but the first and the middle one also stands for its mirror image.
  local doubled = addressing.positions({ count }, 1) * 2
  local weights = (doubled:gt(0):logical_and(doubled:lt(count)):float() + doubled:le(count)) / count
  real, imaginary = both(function(part) return part * weights end, real, imaginary)
  return put_back(self, axis, (transform(real, imaginary, count, BACKWARDS)))
end

---Gives each window of `size` elements along an axis, one every `step`, with a new last axis for its elements.
---@param axis integer
---@param size integer
---@param step integer
---@return glnn.Tensor # with no windows if the axis is shorter than one
function Tensor:unfold(axis, size, step)
  axis = shapes.axis("unfold", axis, #class.value(self, "unfold").shape)
  size = check.whole("unfold: the size", size, 1)
  step = check.whole("unfold: the step", step, 1)
  local windows = sizes.max(sizes.quotient(self:bare_size(axis) - size + step, step), 0)
  local shape = shapes.check("unfold", { windows, size })
  local places = addressing.positions(shape, 1, step) + addressing.positions(shape, 2)
  return addressing.take(self, places, axis):movedim(axis + 1, -1)
end
