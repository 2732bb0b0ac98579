-- Rules that keep a product's weights, or a gather's table, as small on the device as they are in their file.
local dtypes = require "glnn.base.dtypes"
local encoded = require "glnn.kernels.encoded"
local list = require "glnn.base.list"
local matrices = require "glnn.ops.matrices"
local ops = require "glnn.ops"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"

local is, record = ops.is, ops.record

---The fewest weights that are worth a program of their own, by their origin. Plain floats gain only a split into
---parts, so they must be more than the smallest buffer of any device holds.
local FEWEST_WEIGHTS = { file = 1, halves = matrices.FEWEST_HALVES, quantized = 16384, floats = 2 ^ 25 + 1 }

---From this many rows, and up to this many weights, a file's halves and floats go to the dense product.
local FEWEST_DENSE_ROWS, MOST_DENSE_HALVES, MOST_DENSE_FLOATS = 32, 2 ^ 21, 2 ^ 23

---Shorter rows would be mostly padding and scales.
local LEAST_DEPTH = 32

---@param value glnn.Value
---@return boolean
local function is_constant_matrix(value)
  return value.constant == true and #value.shape == 2 and not sizes.any_open(value.shape)
end

---@param weights glnn.Value
---@param origin? string # the only one that will do
---@return boolean
local function suits(weights, origin)
  local count = shapes.count(weights.shape)
  if count == 0 or weights.shape[2] < LEAST_DEPTH then return false end
  return list.all(
    matrices.stack(weights),
    function(matrix) return count >= FEWEST_WEIGHTS[matrix.origin] and matrix.origin == (origin or matrix.origin) end
  )
end

---A linear layer's own weights are found again, so that a table that is also a layer is stored once.
---@param matrix glnn.Value
---@return glnn.Value
local function transposed(matrix)
  local is_transposed = matrix.operator == ops.operators.permute and matrix.attributes.order[1] == 2
  return is_transposed and matrix.inputs[1] or record("permute", { matrix }, { order = { 2, 1 } })
end

local function cast(x, dtype) return x.dtype == dtype and x or record("cast", { x }, { dtype = dtype }) end

---@param product glnn.Value
---@param dtype glnn.Dtype
---@param origin? string
---@return glnn.Value?
local function encoded_product(product, dtype, origin)
  local x, matrix = product.inputs[1], product.inputs[2]
  if not is_constant_matrix(matrix) or matrix.shape[1] > encoded.MOST_DEPTH then return nil end
  local weights = transposed(matrix)
  if not suits(weights, origin) then return nil end
  return record("encoded_matmul", { cast(x, dtype), weights }, { dtype = dtype })
end

---The dense product reads halves as well as floats, and is faster at many rows. But a large matrix may also be a
---gather's table, and where sizes are open another plan may have one row; either would store it a second time.
---@param product glnn.Value
---@return boolean
local function is_better_dense(product)
  local matrix, rows = product.inputs[2], shapes.count(product.shape, 1, #product.shape - 1)
  if not is_constant_matrix(matrix) then return false end
  local has_many_rows = matrices.meets_many_rows(matrix) or not sizes.is_open(rows) and rows >= FEWEST_DENSE_ROWS
  if not has_many_rows then return false end
  local count = shapes.count(matrix.shape)
  if matrices.is_of_stored_floats(matrix) then return count <= MOST_DENSE_FLOATS end
  return count >= matrices.FEWEST_HALVES and count <= MOST_DENSE_HALVES and matrices.is_of_halves(matrix)
end

---@type glnn.Rule
local function multiply_encoded(value)
  if not (is(value, "matmul") and dtypes.is_float(value.dtype)) or is_better_dense(value) then return nil end
  return encoded_product(value, value.dtype)
end

---A product of integers that only becomes floats may as well be summed in floats.
---@type glnn.Rule
local function multiply_integers(value, is_used_once)
  local product = value.inputs[1]
  if not (is(value, "cast") and value.dtype == "float32" and is(product, "matmul")) then return nil end
  return product.dtype == "int32" and is_used_once(product) and encoded_product(product, "float32", "quantized") or nil
end

---@type glnn.Rule
local function gather_encoded(value)
  local rows = value.inputs[1]
  if not (is(value, "gather") and value.attributes.axis == 1 and is_constant_matrix(rows)) then return nil end
  local is_float = dtypes.is_float(rows.dtype)
  if not suits(rows, not is_float and "quantized" or nil) then return nil end
  local attributes = { dtype = is_float and value.dtype or "float32", unsigned = value.attributes.unsigned }
  return cast(record("encoded_gather", value.inputs, attributes), value.dtype)
end

---@type glnn.Rule[]
return { multiply_encoded, multiply_integers, gather_encoded }
