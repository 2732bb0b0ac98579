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

-- One layer of a language model with 4-bit weights and heads of 64 features, and its 8-bit output layer.
local function decoder(tokens)
  local width, heads, places = 576, 9, 256
  local function matrix(outputs, encoding) return glnn.encode(glnn.randn { outputs, width } / 32, encoding) end
  local projection, head = matrix(3 * width, "Q4_0"), matrix(4096, "Q8_0")
  local gate, up = matrix(width, "Q4_0"), matrix(width, "Q4_0")
  local cache = glnn.state({ heads, places, 64 }, "float16")
  local function layer(x, position)
    local parts = x:rms_norm(width):linear(projection):reshape({ tokens, 3 * heads, 64 }):transpose(1, 2)
    local queries, keys = parts:slice(1, 1, heads), parts:slice(1, heads + 1, 2 * heads)
    cache:write(keys, 2, position)
    local mixed =
      queries:scaled_dot_product_attention(cache:read(), cache:read(), { is_causal = true, position = position })
    x = (x + mixed:transpose(1, 2):flatten(2)):rms_norm(width)
    return (x:linear(gate):silu() * x:linear(up)):linear(head)
  end
  local function load(options)
    return glnn.compile(layer, { { tokens, width }, { shape = {}, dtype = "int32" } }, options)
  end
  return load, { glnn.randn { tokens, width }, glnn.tensor(128, "int32") }
end

function cases.decoder_token() return decoder(1) end

function cases.decoder_prompt() return decoder(32) end

function cases.upscaler() return cases.file("examples/upscaler/upscaler.onnx", 256) end

return cases
