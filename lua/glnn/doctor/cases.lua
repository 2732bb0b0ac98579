-- A small computation for each family of kernels, at awkward sizes. results.lua has what each must give.
local glnn = require "glnn"

---@class glnn.DoctorCase
---@field name string
---@field inputs integer[][] # the shapes of the arguments, which hold numbers from -1 to 1
---@field constants? integer[][] # the same for further arguments, which are known when it compiles
---@field body fun(...: glnn.Tensor): glnn.Tensor
---@field ways? table<string, glnn.ModelOptions> # it is also run with each of these

local HALVES = { precision = "fp16" }
local BUFFERS, TEXTURES = { storage = "buffer" }, { storage = "texture" }
local ALONE, IN_TEAMS = { kernels = { team_size = 1 } }, { kernels = { team_size = 32 } }
local DESKTOP = { kernels = { profile = "amd" } }
local STAGED = { staged = true, tile = { 4, 2 }, busy_invocations = 1 }
local PHONE = { kernels = { profile = "mali" } }
local PROCESSOR = { kernels = { profile = "llvmpipe" } }

local function whole_numbers(x, count) return ((x + 1) * (count / 2)):floor() end

---@type glnn.DoctorCase[]
return {
  {
    name = "functions",
    inputs = { { 5, 67 } },
    body = function(x)
      local positive = x:abs() + 0.01
      return x:exp() + positive:log() + positive:sqrt() + positive ^ x + (3 * x):tanh() + x:gelu() + x:atan()
    end,
  },
  { name = "large angles", inputs = { { 335 } }, body = function(x) return (x * 2 ^ 24):sin() + (x * 4096):cos() end },
  {
    name = "whole quotients",
    inputs = { { 2, 499 } },
    body = function(x)
      local divisor, factor = whole_numbers(x[1], 256) + 1, whole_numbers(x[2], 8)
      return (factor * divisor / divisor):floor() + (factor * divisor) % divisor
    end,
  },
  {
    name = "NaN",
    inputs = { { 335 } },
    body = function(x) return x:sqrt():relu():clamp(0, 6):maximum(x):isnan():float() end,
  },
  {
    name = "quantization",
    inputs = { { 3, 111 } },
    body = function(x) return glnn.quantize(x, { scale = 0.01, zero_point = 3 }, "int8") end,
  },
  { name = "transpose", inputs = { { 2, 67, 45 } }, body = function(x) return x:transpose(2, 3) end },
  {
    name = "matrix product",
    inputs = { { 2, 35, 53 } },
    constants = { { 53, 37 } },
    body = function(x, weights) return x:matmul(weights):relu() end,
    ways = {
      halves = HALVES,
      staged = { kernels = { staged = true, tile = { 4, 2 } } },
      unstaged = { kernels = { staged = false } },
    },
  },
  {
    name = "product of two inputs",
    inputs = { { 67, 259 }, { 259, 261 } },
    body = glnn.Tensor.matmul,
    ways = { blocks = PROCESSOR },
  },
  {
    name = "long sums",
    inputs = { { 1, 2051 } },
    constants = { { 2051, 19 } },
    body = glnn.Tensor.matmul,
    ways = { split = { kernels = { busy_invocations = 65536 } } },
  },
  {
    name = "small dense layers",
    inputs = { { 3, 21 } },
    constants = { { 21, 17 }, { 17, 5 } },
    body = function(x, first, second) return x:matmul(first):tanh():matmul(second) end,
    ways = { desktop = DESKTOP },
  },
  {
    name = "8-bit activations",
    inputs = { { 1, 8, 9, 7 } },
    constants = { { 8, 1, 3, 3 } },
    body = function(x, weights)
      local grid = { scale = 1 / 64, zero_point = 128 }
      return glnn.dequantize(glnn.quantize(x, grid), grid):conv2d(weights, nil, { groups = 8 })
    end,
  },
  {
    name = "encoded weights",
    inputs = { { 1, 96 }, { 19, 96 }, { 7 } },
    constants = { { 37, 96 } },
    body = function(vector, matrix, places, weights)
      local bytes, nibbles = glnn.encode(weights, "Q8_0"), glnn.encode(weights, "Q4_0")
      local rows = whole_numbers(places, 32):int():embedding(bytes)
      return glnn.concat { vector:linear(nibbles), glnn.concat({ matrix, rows }):linear(bytes) }
    end,
    ways = { desktop = DESKTOP },
  },
  {
    name = "batch of vectors",
    inputs = { { 4, 160 } },
    constants = { { 37, 160 } },
    body = function(vectors, weights) return vectors:linear(glnn.encode(weights, "Q4_0")) end,
    ways = { desktop = DESKTOP },
  },
  {
    name = "gated layer",
    inputs = { { 1, 160 }, { 11, 160 } },
    constants = { { 36, 160 }, { 36, 160 }, { 160 } },
    body = function(vector, matrix, gate, up, gain)
      local function layer(x)
        x = x:rms_norm(160, gain)
        return x:linear(glnn.encode(gate, "Q4_0")):silu() * x:linear(glnn.encode(up, "Q4_0"))
      end
      return glnn.concat { layer(vector), layer(matrix), vector:layer_norm(160):linear(glnn.encode(up, "Q8_0")) }
    end,
    ways = { alone = ALONE, desktop = DESKTOP },
  },
  {
    name = "convolution",
    inputs = { { 2, 9, 19, 21 } },
    constants = { { 11, 9, 3, 3 }, { 11 } },
    body = function(x, weights, bias) return x:conv2d(weights, bias, { padding = 1 }) end,
    ways = {
      buffers = BUFFERS,
      textures = TEXTURES,
      halves = HALVES,
      winograd = { kernels = { winograd_channels = 1 } },
    },
  },
  {
    name = "convolution of whole slices",
    inputs = { { 1, 12, 9, 11 } },
    constants = { { 35, 12, 3, 3 } },
    body = function(x, weights) return x:conv2d(weights, nil, { padding = 1 }) end,
    ways = { staged = { kernels = STAGED }, ["staged halves"] = { precision = "fp16", kernels = STAGED } },
  },
  {
    name = "products beyond a half",
    inputs = { { 35, 52 } },
    constants = { { 52, 52 }, { 52, 37 } },
    body = function(x, first, second) return (x:matmul(100 * first):matmul(1000 * second) / 1e6):tanh() end,
    ways = { halves = HALVES, ["staged halves"] = { precision = "fp16", kernels = STAGED } },
  },
  {
    name = "depthwise convolution",
    inputs = { { 1, 6, 21, 23 } },
    constants = { { 6, 1, 3, 3 } },
    body = function(x, weights) return x:conv2d(weights, nil, { padding = 1, groups = 6 }) end,
  },
  {
    name = "separable convolution",
    inputs = { { 1, 6, 21, 23 } },
    constants = { { 6, 1, 3, 3 }, { 11, 6, 1, 1 } },
    body = function(x, depthwise, pointwise)
      return x:conv2d(depthwise, nil, { padding = 1, groups = 6 }):relu():conv2d(pointwise)
    end,
    ways = { joined = { kernels = { separable_slices = 4 } }, staged = { kernels = { staged_separable = true } } },
  },
  {
    name = "pools",
    inputs = { { 1, 5, 13, 11 } },
    body = function(x) return x:max_pool2d(3, { stride = 2 }) + x:avg_pool2d(3, { stride = 2 }) end,
  },
  {
    name = "resizing",
    inputs = { { 1, 3, 7, 9 } },
    body = function(x) return x:interpolate { size = { 11, 13 }, mode = "bilinear" } end,
  },
  {
    name = "reductions",
    inputs = { { 3, 1301 } },
    body = function(x) return x:square():sum(2) + 100 * x:amax(2) end,
    ways = { alone = ALONE, teams = IN_TEAMS },
  },
  {
    name = "softmax and layer norm",
    inputs = { { 3, 1301 } },
    body = function(x) return 1000 * x:softmax(2) + x:layer_norm(1301) end,
    ways = { alone = ALONE, teams = IN_TEAMS },
  },
  { name = "running sum", inputs = { { 2, 1301 } }, body = function(x) return x:cumsum(2) end },
  { name = "argmax", inputs = { { 3, 5003 } }, body = function(x) return x:argmax(2) end },
  { name = "top-k", inputs = { { 2, 5003 } }, body = function(x) return (select(2, x:topk(7))) end },
  { name = "sort", inputs = { { 2, 131 } }, body = function(x) return (select(2, x:sort())) end },
  {
    name = "gather and scatter",
    inputs = { { 17, 5 }, { 43 } },
    body = function(x, places)
      local rows = whole_numbers(places, 16):int() + 1
      return x:scatter_add(1, rows:unsqueeze(2):expand { 43, 5 }, x:index_select(1, rows))
    end,
  },
  {
    name = "attention",
    inputs = { { 1, 2, 19, 16 }, { 1, 2, 37, 16 }, { 1, 2, 37, 16 } },
    body = function(query, key, value) return (4 * query):scaled_dot_product_attention(key, value) end,
    ways = { desktop = DESKTOP, phone = PHONE, processor = PROCESSOR },
  },
  {
    name = "attention in a cache",
    inputs = { { 1, 6, 1, 22 }, { 1, 2, 301, 22 }, { 1, 2, 301, 22 } },
    body = function(query, key, value)
      local options = { is_causal = true, position = 290, window = 210, enable_gqa = true }
      return (4 * query):scaled_dot_product_attention(key, value, options)
    end,
    ways = { desktop = DESKTOP },
  },
  {
    name = "attention spelled as products",
    inputs = { { 1, 2, 19, 10 }, { 1, 2, 10, 37 }, { 1, 2, 37, 6 }, { 37 } },
    body = function(query, key, value, mask) return (query:matmul(key) * 2 + mask):softmax(-1):matmul(value) end,
  },
  {
    name = "loops and writes in place",
    inputs = { { 9, 7 }, { 7 } },
    body = function(rows, first)
      local function turn(carried, items)
        local state = (carried[1] + items[1]):tanh()
        return { state }, { state }
      end
      local _, stacked = glnn.scan(turn, { initial = { first }, inputs = { rows } })
      return stacked[1]:put(1, 4, first:unsqueeze(1))
    end,
  },
  {
    name = "rotation and writes side by side",
    inputs = { { 3, 5, 16 }, { 5, 7, 16 }, { 16 }, { 1 } },
    body = function(heads, cache, gain, place)
      local paired = heads:rms_norm(16, gain):unflatten(3, { 2, 8 })
      local turned = (paired * gain:reshape { 2, 8 } + paired:flip(3)):flatten(3)
      local position = whole_numbers(place, 4):int() + 1
      return cache
        :put(2, position, turned:transpose(1, 2))
        :matmul((2 * cache):put(2, position, heads:transpose(1, 2)):transpose(2, 3))
    end,
    ways = { desktop = DESKTOP },
  },
  {
    name = "random numbers",
    inputs = { { 335 } },
    body = function(x) return x + glnn.randn { 335 } end,
  },
  {
    name = "sampling tokens",
    inputs = { { 5, 1301 } },
    body = function(x) return (8 * x):sample { temperature = 0.8, top_k = 40, top_p = 0.9, seed = 1 } end,
  },
  {
    name = "sampling from a large vocabulary",
    inputs = { { 3, 4999 } },
    body = function(x) return (8 * x):sample { temperature = 0.8, top_k = 40, top_p = 0.9, seed = 1 } end,
    ways = { alone = ALONE, teams = IN_TEAMS },
  },
  {
    name = "pictures",
    inputs = { { 216 } },
    body = function(x)
      local frame = whole_numbers(x, 256):to "uint8"
      local picture = glnn.image.frombytes(frame, { width = 9, height = 8, format = "bgr" })
      return (glnn.image.to_tensor(picture, { width = 5, height = 11 }))
    end,
  },
}
