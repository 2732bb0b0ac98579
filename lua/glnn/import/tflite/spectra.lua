-- Fourier transforms, which audio models start with. A complex tensor is held as floats, with a first axis for its real
-- and imaginary parts.
local common = require "glnn.import.tflite.common"
local list = require "glnn.base.list"

---@type table<string, glnn.TfliteEntry>
local entries = {}

entries.RFFT2D = {
  inputs = 2,
  complex = true,
  build = function(_, x, lengths)
    local rows, columns = list.unpack(common.integers(lengths, "the lengths", 2, 1))
    local spectrum = x:rfft(columns, -1)
    if rows > 1 or x:bare_size(-2) ~= 1 then spectrum = spectrum:fft(rows, -2) end
    return spectrum:movedim(-1, 1)
  end,
}

entries.REAL = { inputs = 1, complex = true, build = function(_, x) return x:select(1, 1) end }

entries.IMAG = { inputs = 1, complex = true, build = function(_, x) return x:select(1, 2) end }

entries.COMPLEX_ABS = { inputs = 1, complex = true, build = function(_, x) return x:norm(2, 1) end }

return entries
