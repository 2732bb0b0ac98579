-- A table of weights may be larger than a shader can bind. The compiler cuts a constant one into parts, and this does
-- the same for an operator that runs at once.
local class = require "glnn.tensor.class"
local lazy = require "glnn.base.lazy"
local shapes = require "glnn.base.shapes"
local storage = require "glnn.device.storage"
local tracing = require "glnn.tensor.tracing"
local verdicts = require "glnn.device.verdicts"

local description = lazy.require "glnn.device.description"

local oversized = {}

---Parts of so many rows start where every device can bind them.
local ALIGNED_ROWS = 256

---Cuts a matrix that is too large for `other` to meet at once into runs of rows, which share its memory.
---@param matrix glnn.Tensor
---@param other glnn.Tensor
---@return glnn.Tensor[]? # nil if it need not, or cannot, be cut
function oversized.parts(matrix, other)
  local value, scope = class.value(matrix), tracing.scope()
  local context = value.context or class.value(other).context
  if not context or scope and scope.records or #value.shape ~= 2 then return nil end
  local limit = description.of(context).limits.storage_bytes
  if storage.dense_bytes(value.shape, value.dtype) <= limit then return nil end

  -- Half of the limit leaves room for a copy with padding.
  local aligned_bytes = storage.dense_bytes({ ALIGNED_ROWS, value.shape[2] }, value.dtype)
  local most_rows = ALIGNED_ROWS * math.floor(limit / 2 / aligned_bytes)
  if most_rows == 0 then return nil end
  local whole, parts = tracing.on_device(matrix, "a table", context), {}
  for index = 1, shapes.pieces(value.shape[1], most_rows) do
    local first = (index - 1) * most_rows
    local shape = { math.min(most_rows, value.shape[1] - first), value.shape[2] }
    local offset = math.floor(first / ALIGNED_ROWS) * aligned_bytes
    local part = { shape = shape, dtype = value.dtype, context = context, borrowed = true }
    part.buffer = whole.buffer:view(offset, storage.dense_bytes(shape, value.dtype))
    verdicts.inherit(part, whole)
    parts[index] = class.wrap(part)
  end
  return parts
end

return oversized
