-- Operators that work element by element.
local common = require "glnn.import.tflite.common"
local create = require "glnn.tensor.create"
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local promotion = require "glnn.tensor.promotion"
local shapes = require "glnn.base.shapes"

---@type table<string, glnn.TfliteEntry>
local entries = {}

local UNARY = {
  ABS = "abs",
  CEIL = "ceil",
  COS = "cos",
  ELU = "elu",
  EXP = "exp",
  FLOOR = "floor",
  HARD_SWISH = "hardswish",
  LOG = "log",
  LOGICAL_NOT = "logical_not",
  LOGISTIC = "sigmoid",
  NEG = "neg",
  RELU = "relu",
  RELU6 = "relu6",
  ROUND = "round",
  RSQRT = "rsqrt",
  SIGN = "sign",
  SIN = "sin",
  SQRT = "sqrt",
  SQUARE = "square",
  TANH = "tanh",
}

for name, method in pairs(UNARY) do
  entries[name] = { inputs = 1, build = function(_, x) return x[method](x) end }
end

local BINARY = {
  ATAN2 = "atan2",
  BITWISE_XOR = "bitwise_xor",
  EQUAL = "eq",
  GREATER = "gt",
  GREATER_EQUAL = "ge",
  LESS = "lt",
  LESS_EQUAL = "le",
  LOGICAL_AND = "logical_and",
  LOGICAL_OR = "logical_or",
  MAXIMUM = "maximum",
  MINIMUM = "minimum",
  NOT_EQUAL = "ne",
  POW = "pow",
  PRELU = "leaky_relu",
  RIGHT_SHIFT = "bitwise_right_shift",
}

for name, method in pairs(BINARY) do
  entries[name] = { inputs = 2, build = function(_, a, b) return a[method](a, b) end }
end

for name, method in pairs { FLOOR_DIV = "floor_divide", FLOOR_MOD = "remainder" } do
  entries[name] = { inputs = 2, build = function(_, a, b) return a[method](a, promotion.divisor(b)) end }
end

entries.ADD = common.activated {
  inputs = 2,
  attributes = { pot_scale_int16 = true },
  build = function(_, a, b) return a + b end,
}

entries.SUB = common.activated {
  inputs = 2,
  attributes = { pot_scale_int16 = true },
  build = function(_, a, b) return a - b end,
}

entries.MUL = common.activated { inputs = 2, build = function(_, a, b) return a * b end }

entries.DIV = common.activated {
  inputs = 2,
  build = function(_, a, b)
    return dtypes.is_float(a.dtype) and a / b or a:div(promotion.divisor(b), { rounding_mode = "trunc" })
  end,
}

entries.ADD_N = {
  inputs = 1,
  build = function(_, sum, ...)
    for _, x in ipairs { ... } do
      sum = sum + x
    end
    return sum
  end,
}

entries.SQUARED_DIFFERENCE = { inputs = 2, build = function(_, a, b) return (a - b):square() end }

entries.RELU_N1_TO_1 = { inputs = 1, build = function(_, x) return x:clamp(-1, 1) end }

entries.RELU_0_TO_1 = { inputs = 1, build = function(_, x) return x:clamp(0, 1) end }

entries.LEAKY_RELU = {
  inputs = 1,
  attributes = { alpha = 0 },
  build = function(options, x) return x:leaky_relu(options.alpha) end,
}

entries.GELU = {
  inputs = 1,
  attributes = { approximate = false },
  build = function(options, x) return x:gelu(options.approximate and "tanh" or "none") end,
}

entries.SELECT_V2 = { inputs = 3, build = function(_, condition, a, b) return a:where(condition, b) end }

-- A list of conditions chooses whole rows.
entries.SELECT = {
  inputs = 3,
  build = function(_, condition, a, b)
    return a:where(condition:reshape(list.join(condition:bare_shape(), list.filled(a:dim() - condition:dim(), 1))), b)
  end,
}

entries.ZEROS_LIKE = { inputs = 1, raw = true, build = function(_, x) return create.zeros(x:bare_shape(), x.dtype) end }

entries.BUCKETIZE = {
  inputs = 1,
  attributes = { boundaries = {} },
  build = function(options, x) return x:unsqueeze(-1):ge(create.numbers(options.boundaries, "float32")):sum(-1) end,
}

-- Decoding the input and encoding the result is all that these do. Sparse tensors are made dense as the file is read.
local function unchanged(_, x) return x end

entries.QUANTIZE = { inputs = 1, build = unchanged }

entries.DEQUANTIZE = { inputs = 1, build = unchanged }

entries.DENSIFY = { inputs = 1, raw = true, build = unchanged }

entries.CAST = {
  inputs = 1,
  raw = true,
  attributes = { in_data_type = "float32", out_data_type = "float32" },
  build = function(options, x) return promotion.cast(x, options.results[1].dtype) end,
}

-- Snaps to a grid that is shifted to have zero on it.
entries.FAKE_QUANT = {
  inputs = 1,
  attributes = { min = 0, max = 0, num_bits = 8, narrow_range = false },
  choices = { narrow_range = { false }, num_bits = list.range(2, 16) },
  build = function(options, x)
    if options.min >= options.max then errors.raise("the range %g to %g is empty", options.min, options.max) end
    local steps = 2 ^ options.num_bits - 1
    local scale = (options.max - options.min) / steps
    local zero_point = math.min(math.max(math.floor(0.5 - options.min / scale), 0), steps)
    return ((x / scale + zero_point):clamp(0, steps) + 0.5):floor() * scale - zero_point * scale
  end,
}

entries.BROADCAST_ARGS = {
  inputs = 2,
  build = function(_, a, b)
    a, b = common.sizes(a, "a shape", nil, 0), common.sizes(b, "a shape", nil, 0)
    local shape = shapes.broadcast(a, b)
      or errors.raise("%s and %s do not broadcast", shapes.format(a), shapes.format(b))
    return create.numbers(shape, "int32")
  end,
}

return entries
