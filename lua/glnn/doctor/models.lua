-- The benchmark's models, with random weights. A case is a function that makes its weights and inputs, and gives a
-- function that loads the model, and the inputs.
local glnn = require "glnn"
local networks = require "glnn.doctor.networks"

local cases = {}

local function random_weights(shape, fan_in) return glnn.randn(shape) / math.sqrt(fan_in) end

local LAYERS = {
  conv = function(layer, x)
    local options = { stride = layer.stride, padding = math.floor(layer.size / 2), groups = layer.groups }
    return x:conv2d(layer.weight, layer.bias, options)
  end,
  max_pool = function(_, x) return x:max_pool2d(3, { stride = 2, padding = 1 }) end,
  average = function(_, x) return x:mean({ 3, 4 }, true) end,
  sum = function(_, a, b) return a + b end,
  concat = function(_, a, b) return glnn.concat({ a, b }, 2) end,
}

local function composed(body, shape)
  return function(options) return glnn.compile(body, { shape }, options) end, { glnn.randn(shape) }
end

local function network(name, batch)
  local net = networks[name]()
  for _, layer in ipairs(net) do
    if layer.kind == "conv" then
      local depth = net[layer.inputs[1]].outputs / layer.groups
      layer.weight = random_weights({ layer.outputs, depth, layer.size, layer.size }, depth * layer.size ^ 2)
      layer.bias = glnn.zeros { layer.outputs }
    end
  end
  return composed(function(image)
    local results = { [0] = image }
    for index, layer in ipairs(net) do
      local y = LAYERS[layer.kind](layer, results[layer.inputs[1]], results[layer.inputs[2]])
      results[index] = layer.activation and y[layer.activation](y) or y
    end
    return results[#net]
  end, { batch, 3, net.side, net.side })
end

for name in pairs(networks) do
  cases[name] = function() return network(name, 1) end
end

function cases.mobilenet_v2_batch_10() return network("mobilenet_v2", 10) end

local nn = glnn.nn
local Encoder = nn.Module "Encoder"

function Encoder:init()
  self.attention, self.first_norm = nn.MultiheadAttention(384, 12, { batch_first = true }), nn.LayerNorm(384)
  self.feed, self.second_norm =
    nn.Sequential { nn.Linear(384, 1536), nn.GELU(), nn.Linear(1536, 384) }, nn.LayerNorm(384)
end

function Encoder:forward(x)
  x = self.first_norm(x + self.attention(x, x, x))
  return self.second_norm(x + self.feed(x))
end

-- The six encoder layers of all-MiniLM-L6-v2, on 128 tokens.
function cases.minilm()
  return composed(nn.Sequential { Encoder(), Encoder(), Encoder(), Encoder(), Encoder(), Encoder() }, { 1, 128, 384 })
end

function cases.policy()
  return composed(
    nn.Sequential { nn.Linear(152, 64), nn.Tanh(), nn.Linear(64, 64), nn.Tanh(), nn.Linear(64, 3) },
    { 4, 152 }
  )
end

for name, size in pairs {
  matrix_vector_2048 = { 1, 2048 },
  matmul_256 = { 256, 256 },
  matmul_1024 = { 1024, 1024 },
  matmul_2048 = { 2048, 2048 },
} do
  cases[name] = function()
    local weights = glnn.randn { size[2], size[2] }
    return composed(function(x) return x:matmul(weights) end, size)
  end
end

return cases
