-- Weights that stay encoded on the device, and the product and the gather that read them.
local array = require "glnn.array"
local dtypes = require "glnn.base.dtypes"
local encoded = require "glnn.kernels.encoded"
local encodings = require "glnn.array.encodings"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local matrices = require "glnn.ops.matrices"
local registry = require "glnn.ops.registry"
local schema = require "glnn.ops.schema"
local shapes = require "glnn.base.shapes"

---Weights are read and rearranged about this many at a time, which takes a millisecond or so.
local PIECE = 131072

---Only a damaged file gives these operators anything else.
local function refuse_variable(value) return errors.raise("%s takes only a constant", value.operator.name) end

local function has_whole_blocks(shape, encoding)
  local length = shape[#shape] or 1
  return length % encodings.named[encoding].elements == 0
end

-- The floats that bytes stand for in an `encoding`. The bytes are its input, or else at an `offset` in a file's `path`,
-- whose `stamp` makes the key of the constant change with the file. `many_rows` is a promise to the compiler.
registry.define("decode", {
  infer = function(attributes) return attributes.shape, "float32" end,
  expand = refuse_variable,
  fold = function(value, stored)
    local bytes = matrices.stored_bytes(value, stored, 0, shapes.count(value.shape))
    return array.convert(encodings.decode(encodings.named[value.attributes.encoding], bytes, value.shape), "float32")
  end,
  embedded = function(value)
    local stored = registry.constant(matrices.stored_bytes(value, nil, 0, shapes.count(value.shape)))
    local whole = registry.record("decode", { stored }, { shape = value.shape, encoding = value.attributes.encoding })
    return whole.origin or whole
  end,
  saved = {
    inputs = 1,
    attributes = { shape = schema.shape, encoding = schema.choice(list.keys(encodings.named)) },
    fits = function(attributes, bytes)
      shapes.check_limits("decode", attributes.shape)
      local encoding = encodings.named[attributes.encoding]
      local size = encodings.stored_size(encoding, shapes.count(attributes.shape))
      local is_whole = bytes.dtype == "uint8" and list.equal(bytes.shape, { size })
      return is_whole and has_whole_blocks(attributes.shape, attributes.encoding)
    end,
  },
})

-- A constant, rounded to what an `encoding` can hold.
registry.define("encode", {
  infer = function(_, x) return x.shape, "float32" end,
  expand = refuse_variable,
  fold = function(value, x)
    local encoding = encodings.named[value.attributes.encoding]
    return array.convert(encodings.decode(encoding, encodings.encode(encoding, x), value.shape), "float32")
  end,
  saved = {
    inputs = 1,
    attributes = { encoding = schema.choice(encodings.WRITABLE) },
    fits = function(attributes, x)
      local fills_blocks = has_whole_blocks(x.shape, attributes.encoding)
      return fills_blocks and dtypes.is_float(x.dtype)
    end,
  },
})

-- Made by lowering only: `runs` of rows, one from each input, in the device's form.
registry.define("interleave", {
  infer = function(attributes) return attributes.shape, "int32" end,
  stream = function(value, evaluate, write)
    for index, run in ipairs(value.attributes.runs) do
      local matrix = value.inputs[index]
      local read = matrices.describe(matrix).open(evaluate)
      local rows = 4 * shapes.pieces(PIECE, 4 * matrix.shape[2])
      for done = 0, run.count - 1, rows do
        write(read(run.first + done, math.min(rows, run.count - done)))
      end
    end
  end,
})

---Some rows of a matrix that are stored together.
---@class glnn.Cut
---@field encoding glnn.Encoding
---@field first_row integer
---@field rows integer
---@field inputs glnn.Value[] # the matrices that they come from
---@field runs { first: integer, count: integer }[] # of each

---Cuts a matrix wherever its encoding changes, and into parts that the device can bind `sharing` of at once.
---@param schedule glnn.Schedule
---@param weights glnn.Value
---@param sharing integer
---@return glnn.Cut[]
local function cuts_of(schedule, weights, sharing)
  local cuts, row = {}, 0
  for _, matrix in ipairs(matrices.stack(weights)) do
    local most_rows = encoded.most_rows(schedule, matrix.encoding, weights.shape[2], sharing)
    local first, rows = 0, matrix.value.shape[1]
    while first < rows do
      local cut = cuts[#cuts]
      if not cut or cut.encoding.name ~= matrix.encoding.name or cut.rows == most_rows then
        cut = { encoding = matrix.encoding, first_row = row + first, rows = 0, inputs = {}, runs = {} }
        cuts[#cuts + 1] = cut
      end
      local count = math.min(rows - first, most_rows - cut.rows)
      table.insert(cut.inputs, matrix.value)
      table.insert(cut.runs, { first = first, count = count })
      cut.rows = cut.rows + count
      first = first + count
    end
    row = row + rows
  end
  return cuts
end

---Puts a matrix on the device, in parts. Each part of a gated product has the same rows of both its matrices.
---@param schedule glnn.Schedule
---@param weights glnn.Value
---@param is_gated? boolean # the weights are then a concatenation of the two
---@return glnn.EncodedPart[]
local function parts_of(schedule, weights, is_gated)
  local depth, factors = weights.shape[2], is_gated and weights.inputs or { weights }
  local cuts_by_factor = list.map(factors, function(factor) return cuts_of(schedule, factor, #factors) end)
  return list.map(cuts_by_factor[1], function(cut, index)
    local inputs, runs = {}, {}
    for _, cuts in ipairs(cuts_by_factor) do
      list.append(inputs, cuts[index].inputs)
      list.append(runs, cuts[index].runs)
    end
    local texels = #factors * shapes.pieces(cut.rows, 4) * encodings.row_words(cut.encoding, depth)
    local view = encoded.place(schedule, registry.record("interleave", inputs, { runs = runs, shape = { texels, 4 } }))
    return { view = view, encoding = cut.encoding, depth = depth, first_row = cut.first_row, rows = cut.rows }
  end)
end

-- Made by the compiler only. Inputs: ... x depth, constant weights of columns x depth, and a table of the constants of
-- its norm and its gate, if they have any. Its other attributes are a glnn.EncodedProduct.
registry.define("encoded_matmul", {
  infer = function(attributes, x, weights)
    local columns = attributes.gate and weights.inputs[1].shape[1] or weights.shape[1]
    return list.with(x.shape, #x.shape, columns), attributes.dtype
  end,
  packed = true,
  encoded = 2,
  exact = 3,
  multiply_adds = function(_, x, weights) return shapes.count(x.shape) * weights.shape[1] end,
  lower = function(schedule, value, target, x, _, constants)
    local how = value.attributes
    for _, part in ipairs(parts_of(schedule, value.inputs[2], how.gate ~= nil)) do
      encoded.multiply(schedule, how, { source = x, constants = constants }, part, target)
    end
  end,
})

-- Inputs: rows x depth, `count` constant matrices one under another, and a column of choices among those, from 1. Each
-- choice gives a row of the result, and `sharing` neighbours take the same row of the input.
registry.define("chosen_matmul", {
  infer = function(attributes, _, weights, choices)
    return { choices.shape[1], math.floor(weights.shape[1] / attributes.count) }, "float32"
  end,
  packed = true,
  encoded = 2,
  exact = 3,
  multiply_adds = function(value, x) return shapes.count(value.shape) * x.shape[2] end,
  lower = function(schedule, value, target, x, _, choices)
    local how = { sharing = value.attributes.sharing }
    for _, part in ipairs(parts_of(schedule, value.inputs[2])) do
      encoded.multiply(schedule, how, { source = x, choices = choices }, part, target)
    end
  end,
})

-- Made by the compiler only. Inputs: a constant table, and a list of indices of its rows.
registry.define("encoded_gather", {
  infer = function(attributes, rows, indices) return { indices.shape[1], rows.shape[2] }, attributes.dtype end,
  encoded = 1,
  can_fault = registry.always,
  lower = function(schedule, value, target, rows, indices)
    for _, part in
      ipairs(parts_of(schedule, rows --[[@as glnn.Value]]))
    do
      encoded.gather(schedule, part, rows.shape[1], indices, value.attributes.unsigned, target)
    end
  end,
})
