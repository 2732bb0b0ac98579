-- Constants on the device. The plans of one model share them, and they go when no plan needs them.
local array = require "glnn.array"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local ops = require "glnn.ops"
local storage = require "glnn.device.storage"
local views = require "glnn.kernels.views"

local weights = {}

---@alias glnn.Weights table<string, glnn.Buffer|glnn.Texture>

---@return glnn.Weights
function weights.new() return setmetatable({}, { __mode = "v" }) end

---@param host glnn.Array
---@param slot glnn.Slot
---@return string
function weights.pack(host, slot)
  if host.dtype ~= slot.format then
    host = slot.format == "float16" and array.clamp_to_half(host) or array.narrow(host, slot.format)
  end
  local shape = #host.shape == 0 and { 1 } or host.shape
  if slot.packed and shape[#shape] % 4 ~= 0 then
    local none = list.filled(#shape, 0)
    local after = list.with(none, #shape, views.padded_shape(shape)[#shape] - shape[#shape])
    host = array.pad(array.reshape(host, shape), none, after, 0)
  end
  return array.bytes(host)
end

---Equal for the constant slots that share their memory.
---@param slot glnn.Slot
---@return string
function weights.key(slot)
  return table.concat({ ops.key(slot.value), slot.kind, slot.format, tostring(slot.packed or false) }, " ")
end

---@param context glnn.Context
---@param slot glnn.Slot
---@param evaluate glnn.Evaluate
---@return glnn.Buffer|glnn.Texture
local function upload(context, slot, evaluate)
  local value = assert(slot.value)
  local stream = value.operator and value.operator.stream
  if not stream then return storage.allocate(context, slot, weights.pack(evaluate(value), slot)) end
  local memory, offset = storage.allocate(context, slot), 0
  stream(value, evaluate, function(bytes)
    memory:write(bytes, offset)
    offset = offset + #bytes
    jobs.checkpoint()
  end)
  return memory
end

---The memory of a constant slot, computed and uploaded unless `shared` has it.
---@param shared glnn.Weights
---@param context glnn.Context
---@param slot glnn.Slot
---@param evaluate fun(value: glnn.Value): glnn.Array
---@return glnn.Buffer|glnn.Texture
function weights.get(shared, context, slot, evaluate)
  local key = weights.key(slot)
  local memory = shared[key] or upload(context, slot, evaluate)
  shared[key] = memory
  return memory
end

---@param shared glnn.Weights
function weights.close(shared)
  for _, memory in pairs(shared) do
    memory:close()
  end
end

return weights
