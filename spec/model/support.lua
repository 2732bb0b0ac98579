-- Small models for the specs of this folder.
local files = require "glnn.base.files"
local glnn = require "glnn"

local support = {}

-- A function of batch x 3 x height x width images, with weights that depend only on `width`.
function support.network(width)
  local first = glnn.randn({ width, 3, 3, 3 }, { seed = 1 }) / 4
  local second = glnn.randn({ 5, width, 3, 3 }, { seed = 2 }) / width
  local bias = glnn.randn({ width }, { seed = 3 })
  return function(x) return x:conv2d(first, bias, { padding = 1 }):relu():conv2d(second, nil, { stride = 2 }):tanh() end
end

local RUNNING_SUM = [[#version 310 es
layout(local_size_x = 4) in;
layout(std430, binding = 0) readonly buffer X { float x[]; };
layout(std430, binding = 1) writeonly buffer Y { float y[]; };
uniform int count;
void main() {
  int index = int(gl_GlobalInvocationID.x);
  if (index < count) y[index] = x[index] + (index > 0 ? x[index - 1] : 0.0);
}]]

-- A function of images that uses every kind of saved operator. The version 1 fixture is this: leave it as it is.
function support.medley()
  local function ramp(shape, count) return (glnn.arange(count) % 7 - 3):reshape(shape) / 8 end
  local filters, dense = ramp({ 4, 3, 3, 3 }, 108), ramp({ 4, 5 }, 20)
  local swish = glnn.elementwise("x / (1.0 + exp(-gain * x))", { uniforms = { gain = 2 } })
  local neighbours = glnn.kernel {
    source = RUNNING_SUM,
    inputs = { "X" },
    output = "Y",
    uniforms = function(shape) return { count = shape[1] * shape[2] } end,
  }
  return function(x)
    local y = swish(x:conv2d(filters, { stride = 2, padding = "same" })):named "stem"
    y = y:interpolate({ scale_factor = 2, mode = "bilinear" }):avg_pool2d(2):pad { 1, 0, 0, 1 }
    local scores = neighbours(y:flatten(3):mean(3):matmul(dense)) + glnn.arange(5) * 10
    local grid = { scale = 0.5, zero_point = 3, dtype = "uint8" }
    local sorted = glnn.concat({ scores, -scores:flip(2) }, 2):sort(2)
    local ranks = scores:scatter(2, scores:argmax(2, true), scores:slice(2, 1, 1))
    return sorted, ranks, glnn.dequantize(glnn.quantize(x, grid), grid):flatten(2):argmax(2)
  end
end

-- A function of rows x 3 whose version 1 file has each kind of formula. Leave it as it is.
function support.formulas()
  local cell = glnn.nn.GRUCell(3, 2)
  for name, weight in pairs(cell:state_dict()) do
    weight:write((glnn.arange(weight:numel()) % 5 - #name % 3):reshape(weight.shape) / 8)
  end
  return function(x)
    local rows = x:size(1)
    local padded = x:pad { 0, 0, 1, -rows % 4 }
    return cell(padded) / math.sqrt(rows), glnn.arange(rows) * 2, x * (rows % 3 == 1 and 5 or 2)
  end
end

-- A function of rows x 2 with a loop, a state and a question about its size, for the version 2 fixture. Leave it too.
function support.stateful()
  local history = glnn.state({ 4, 2 }, { initial = 1 })
  return function(x)
    local function turn(carried, items, index) return { carried[1] / 2 + items[1] * index }, { carried[1] } end
    local last, earlier = glnn.scan(turn, { initial = { history:read():sum(1) }, inputs = { x } })
    history:write(last[1], 1, 2)
    return earlier[1] * (glnn.sizes.less(x:open_size(1), 5) and 1 or -1), glnn.rand_like(x):lt(1)
  end
end

support.DECODER_INPUTS = { { "ids", { -1 }, "int32" }, { "position", { 1 }, "int32" } }

-- A function of ids and a position with encoded weights, a cache and attention, for a version 2 fixture. Leave it too.
function support.decoder()
  local weights = glnn.encode((glnn.arange(32 * 32) % 13 - 6):reshape { 32, 32 } / 16, "Q8_0")
  local cache = glnn.state { 2, 8, 16 }
  return function(ids, position)
    local heads = ids:embedding(weights):rms_norm(32):linear(weights):unflatten(2, { 2, 16 }):transpose(1, 2)
    cache:write(heads, 2, position)
    local mixed =
      heads:scaled_dot_product_attention(cache:read(), cache:read(), { is_causal = true, position = position })
    return mixed, mixed:flatten():sample { temperature = 0 }
  end
end

-- The model after being saved and loaded again, and the file's bytes.
function support.reloaded(model, save_options, load_options)
  local path = os.tmpname()
  local saved, problem = pcall(model.save, model, path, save_options)
  local bytes = files.read(path)
  os.remove(path)
  if not saved then error(problem, 0) end
  return glnn.loadbytes(bytes, load_options), bytes
end

-- Runs Lua in another process with these variables, and gives what it printed.
function support.in_process(variables, code)
  local path = os.tmpname()
  files.write(path, code)
  local process = assert(io.popen(("%s %s %s 2>&1"):format(variables, arg[-1], path)))
  local printed = process:read "*a"
  process:close()
  os.remove(path)
  return printed
end

function support.fixture(name) return "spec/fixtures/glnn/" .. name end

return support
