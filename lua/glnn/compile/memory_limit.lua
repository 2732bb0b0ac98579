-- Refuses what cannot fit before any of it is allocated, since a tiny model may ask for gigabytes.
local description = require "glnn.device.description"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local shapes = require "glnn.base.shapes"
local storage = require "glnn.device.storage"
local weights = require "glnn.compile.weights"

local memory_limit = {}

---Weights are widened, padded and transformed on their way to the device, and may be larger on the way than there. So
---folding gets this many bytes beyond the limits for each element that it starts from.
local BYTES_PER_STORED_ELEMENT = 32

---@param what string
---@param bytes number
---@param limit integer
local function refuse(what, bytes, limit)
  errors.raise("out of device memory: %s needs %.0f bytes, which is over the memory_limit of %.0f", what, bytes, limit)
end

---Refuses a plan whose activations, weights and outputs together are over the context's memory_limit.
---@param plan glnn.Plan
---@param input_count integer # those ports have their memory already
function memory_limit.check_plan(plan, input_count)
  local outputs = list.filter(
    list.slice(plan.ports, input_count + 1),
    function(_, output) return not plan.in_place[output] end
  )
  local total = 0
  for _, slot in ipairs(list.join(plan.pools, outputs, weights.distinct(plan.steps))) do
    total = total + storage.bytes(slot)
  end
  local limit = description.of(plan.context).memory_limit
  if total > limit then refuse("a plan", total, limit) end
end

---@param value glnn.Value
---@return integer
local function size_of(value) return storage.dense_bytes(value.shape, value.dtype) end

---Refuses to fold constants if one is over the device's buffer limit, or those alive at once are over the memory_limit.
---@param context glnn.Context
---@param order glnn.Value[] # each is dropped after its last use
---@param uses table<glnn.Value, integer>
function memory_limit.check_folding(context, order, uses)
  local info, left, allowance, alive = description.of(context), list.copy(uses), 0, 0
  for value in pairs(uses) do
    if value.array then allowance = allowance + BYTES_PER_STORED_ELEMENT * shapes.count(value.shape) end
  end
  for _, value in ipairs(order) do
    if size_of(value) > info.limits.storage_bytes + allowance then
      local message = "size: a %s %s tensor is over this device's %d bytes"
      errors.unsupported(message, shapes.format(value.shape), value.dtype, info.limits.storage_bytes)
    end
    alive = alive + size_of(value)
    if alive > info.memory_limit + allowance then refuse("computing a constant", alive, info.memory_limit) end
    for _, input in ipairs(value.inputs) do
      left[input] = left[input] - 1
      if left[input] == 0 and not input.array then alive = alive - size_of(input) end
    end
  end
end

return memory_limit
