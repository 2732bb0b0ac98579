-- Operators that make tensors from numbers and shapes.
local addressing = require "glnn.tensor.addressing"
local arguments = require "glnn.import.onnx.arguments"
local create = require "glnn.tensor.create"
local dimensions = require "glnn.import.dimensions"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local promotion = require "glnn.tensor.promotion"
local schema = require "glnn.import.onnx.schema"

local optional = schema.optional

---@type table<string, glnn.OnnxEntry>
local onnx = {}

---On LuaJIT the largest int64, with which exporters say "to the end", rounds up out of range.
local function integers(numbers, shape)
  local in_range = list.map(numbers, function(number) return number < 2 ^ 63 and number or 2 ^ 63 - 1024 end)
  return create.numbers(in_range, "int64", shape)
end

onnx.Constant = {
  inputs = 0,
  attributes = {
    value = optional "tensor",
    sparse_value = optional "tensor",
    value_float = optional "number",
    value_floats = optional "list",
    value_int = optional "number",
    value_ints = optional "list",
  },
  build = function(attributes)
    return attributes.value
      or attributes.sparse_value
      or attributes.value_float and create.numbers({ attributes.value_float }, "float32", {})
      or attributes.value_int and integers({ attributes.value_int }, {})
      or attributes.value_floats and create.numbers(attributes.value_floats, "float32")
      or attributes.value_ints and integers(attributes.value_ints)
      or errors.raise "the constant has no value"
  end,
}

onnx.ConstantOfShape = {
  attributes = { value = optional "tensor" },
  build = function(attributes, shape)
    local value = attributes.value or create.numbers({ 0 }, "float32")
    return value:reshape({}):expand(arguments.shape(shape))
  end,
}

onnx.EyeLike = {
  attributes = { dtype = optional "dtype", k = 0 },
  build = function(attributes, x)
    if x:dim() ~= 2 then errors.raise("expected a matrix, got rank %d", x:dim()) end
    local above = addressing.positions(x:bare_shape(), 2) - addressing.positions(x:bare_shape(), 1)
    return promotion.cast(above:eq(attributes.k), attributes.dtype or x.dtype)
  end,
}

onnx.Range = {
  inputs = 3,
  attributes = { stash_type = 1 },
  build = function(_, first, limit, step)
    local function read(x) return arguments.sizes(x)[1] end
    return create.arange(read(first), read(limit), step:item(), first.dtype)
  end,
}

onnx.Shape = {
  attributes = { start = 0, ["end"] = optional "number" },
  build = function(attributes, x)
    local rank = x:dim()
    local function place(axis) return math.min(math.max(axis < 0 and axis + rank or axis, 0), rank) end
    return create.numbers(
      list.slice(x:bare_shape(), place(attributes.start) + 1, place(attributes["end"] or rank)),
      "int64"
    )
  end,
}

onnx.Size = { build = function(_, x) return create.numbers({ dimensions.count(x) }, "int64", {}) end }

onnx.Identity = {
  gives_sequence = function(_, inputs) return inputs[1] end,
  build = function(_, x) return { x } end,
}

return onnx
