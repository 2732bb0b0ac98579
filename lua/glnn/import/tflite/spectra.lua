-- Fourier transforms, which audio models start with. A complex tensor is held as floats, with a first axis for its real
-- and imaginary parts.
local addressing = require "glnn.tensor.addressing"
local common = require "glnn.import.tflite.common"
local list = require "glnn.base.list"
local shapes = require "glnn.base.shapes"
local slicing = require "glnn.tensor.methods.slicing"

---@type table<string, glnn.TfliteEntry>
local entries = {}

---The real and imaginary parts of the matrix that takes `length` samples to their first `count` bins.
local function basis(length, count)
  shapes.check_count("samples in a transform", length, 2 ^ 12)
  local shape = { length, count }
  local angles = addressing.positions(shape, 1) * addressing.positions(shape, 2) % length * (-2 * math.pi / length)
  return angles:cos(), angles:sin()
end

entries.RFFT2D = {
  inputs = 2,
  complex = true,
  build = function(_, x, lengths)
    local rows, columns = list.unpack(common.integers(lengths, "the lengths", 2, 1))
    x = x:pad { 0, columns - x:size(-1), 0, rows - x:size(-2) }
    local cosines, sines = basis(columns, math.floor(columns / 2) + 1)
    local real, imaginary = x:matmul(cosines), x:matmul(sines)
    if rows == 1 then return slicing.stack { real, imaginary } end
    cosines, sines = basis(rows, rows)
    return slicing.stack {
      cosines:matmul(real) - sines:matmul(imaginary),
      cosines:matmul(imaginary) + sines:matmul(real),
    }
  end,
}

entries.REAL = { inputs = 1, complex = true, build = function(_, x) return x:select(1, 1) end }

entries.IMAG = { inputs = 1, complex = true, build = function(_, x) return x:select(1, 2) end }

entries.COMPLEX_ABS = { inputs = 1, complex = true, build = function(_, x) return x:norm(2, 1) end }

return entries
