-- Refuses a tensor that the device cannot hold, before the host spends memory on its contents.
local errors = require "glnn.base.errors"
local shapes = require "glnn.base.shapes"
local storage = require "glnn.device.storage"

local capacity = {}

---A table of weights may be larger than one binding, since a model reads it in parts.
local LARGEST_TABLE = 2 ^ 30

---@param what string
---@param shape integer[]
---@param dtype glnn.Dtype
---@param context glnn.Context
function capacity.check(what, shape, dtype, context)
  local bytes = storage.dense_bytes(shape, dtype)
  local is_small = bytes < 2 ^ 24
  if is_small then return end
  local info = context:info()
  local limit = math.min(info.memory_limit, math.max(info.limits.storage_bytes, LARGEST_TABLE))
  if bytes > limit then
    local message = "%s: a %s %s tensor takes %.0f bytes, and this context holds at most %.0f in one"
    errors.raise(message, what, shapes.format(shape), dtype, bytes, limit)
  end
end

return capacity
