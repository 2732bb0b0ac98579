-- Random numbers, which are new at each run.
local draws = require "glnn.import.draws"
local promotion = require "glnn.tensor.promotion"
local random = require "glnn.tensor.random"
local schema = require "glnn.import.onnx.schema"

local cast, extend, optional = promotion.cast, schema.extend, schema.optional

---@type table<string, glnn.OnnxEntry>
local onnx = {}

local RANDOM = { dtype = optional "dtype", seed = optional "number" }

local function normal(attributes, shape)
  return random.stream("normal", shape, attributes.seed) * attributes.scale + attributes.mean
end

local function uniform(attributes, shape)
  return random.stream("uniform", shape, attributes.seed) * (attributes.high - attributes.low) + attributes.low
end

local function define(name, draw, parameters)
  onnx[name] = {
    inputs = 0,
    attributes = extend(extend(RANDOM, parameters), { shape = schema.required "list" }),
    build = function(attributes) return cast(draw(attributes, attributes.shape), attributes.dtype or "float32") end,
  }
  onnx[name .. "Like"] = {
    attributes = extend(RANDOM, parameters),
    build = function(attributes, x) return cast(draw(attributes, x:bare_shape()), attributes.dtype or x.dtype) end,
  }
end

define("RandomNormal", normal, { mean = 0, scale = 1 })
define("RandomUniform", uniform, { low = 0, high = 1 })

onnx.Bernoulli = {
  attributes = RANDOM,
  build = function(attributes, x)
    return cast(random.stream("uniform", x:bare_shape(), attributes.seed):lt(x), attributes.dtype or x.dtype)
  end,
}

onnx.Multinomial = {
  attributes = extend(RANDOM, { sample_size = 1 }),
  build = function(attributes, scores)
    return cast(draws.multinomial(scores, attributes.sample_size, attributes.seed), attributes.dtype or "int32")
  end,
}

for _, entry in pairs(onnx) do
  entry.volatile = true
end

return onnx
