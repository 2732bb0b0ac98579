-- What the benchmark runs on glnn: the cases that glnn.doctor also has, and model files.
local glnn = require "glnn"
local list = require "glnn.base.list"

local cases = list.copy(require "glnn.doctor.models")

-- Any model file, on zeros. An open first dimension is 1, and any other is `side`.
function cases.file(path, side)
  local inputs = {}
  return function(options)
    local model = glnn.load(path, options)
    for index, port in ipairs(model.inputs) do
      local shape = {}
      for axis, size in ipairs(port.shape) do
        shape[axis] = size >= 0 and size or axis == 1 and 1 or side or 128
      end
      inputs[index] = glnn.zeros(shape, port.dtype)
    end
    return model
  end,
    inputs
end

function cases.upscaler() return cases.file("examples/upscaler/upscaler.onnx", 256) end

return cases
