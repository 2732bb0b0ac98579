-- Constants on the device. The plans of one model share them, and they go when no plan needs them. Those that come
-- from files are also kept on disk as they were uploaded, so that a later process does not pack them again.
local array = require "glnn.array"
local bounds = require "glnn.device.bounds"
local disk_cache = require "glnn.device.disk_cache"
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local fingerprint = require "glnn.fingerprint"
local graph = require "glnn.compile.graph"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local memory = require "glnn.compile.memory"
local ops = require "glnn.ops"
local storage = require "glnn.device.storage"
local views = require "glnn.kernels.views"

local weights = {}

---@class glnn.DeviceWeights
---@field by_key table<string, glnn.Buffer|glnn.Texture>
---@field owner? string # the digest of the model's file

---Weights are uploaded and cached in pieces of about a millisecond's work.
local PIECE_BYTES, PIECE_SECONDS = 512 * 1024, 0.001

---A smaller constant is packed in about the time that it takes to open a file.
local FEWEST_CACHED_BYTES = 16 * 1024

---@param digest? string # of the model's file
---@return glnn.DeviceWeights
function weights.new(digest) return { by_key = setmetatable({}, { __mode = "v" }), owner = digest } end

---@param host glnn.Array
---@param slot glnn.Slot
---@return string
function weights.pack(host, slot)
  if slot.format == "float16" and host.dtype ~= "float16" then
    local activity = "storing a weight for precision fp16; name its layer%s in keep_fp32"
    host =
      errors.during(activity:format(slot.layer and (" '%s'"):format(slot.layer) or ""), array.narrow, host, "float16")
  end
  host = bounds.narrow(host, slot.format)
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
  slot.key = slot.key
    or table.concat({ ops.key(slot.value), slot.kind, slot.format, tostring(slot.packed or false) }, " ")
  return slot.key
end

---One slot for each constant that the steps read.
---@param steps glnn.Step[]
---@return glnn.Slot[]
function weights.distinct(steps)
  local slots, seen = {}, {}
  for _, step in ipairs(steps) do
    for _, slot in ipairs(memory.slots(step, "constant")) do
      if not seen[weights.key(slot)] then slots[#slots + 1] = slot end
      seen[slot.key] = true
    end
  end
  return slots
end

---Whether a constant takes longer to make from a checkpoint than to read from the cache. One that is made of arrays in
---memory is left out, since the next process may well have others.
---@param slot glnn.Slot
---@return boolean
local function is_repacked_from_file(slot)
  local function is_in_file(value) return value.attributes.stamp ~= nil end
  local value = assert(slot.value)
  local is_copied = value.operator and value.operator.stream and list.all(value.inputs, is_in_file)
  if is_copied or storage.bytes(slot) < FEWEST_CACHED_BYTES then return false end
  return list.any((graph.order({ value }, function() return true end)), is_in_file)
end

---The keys of the constants that go to the cache, of which no plan's may take more than half.
---@param shared glnn.DeviceWeights
---@param steps glnn.Step[]
---@return table<string, boolean>? # nil if they do not fit
local function keys_to_cache(shared, steps)
  if not disk_cache.folder() then return nil end
  local keys, bytes = {}, 0
  for _, slot in ipairs(weights.distinct(steps)) do
    jobs.checkpoint()
    keys[slot.key] = shared.owner ~= nil or is_repacked_from_file(slot)
    if keys[slot.key] then bytes = bytes + storage.bytes(slot) end
  end
  return bytes <= disk_cache.capacity / 2 and keys or nil
end

---@param shared glnn.DeviceWeights
---@param steps glnn.Step[]
---@return boolean
function weights.fit_cache(shared, steps) return keys_to_cache(shared, steps) ~= nil end

---@param slot glnn.Slot
---@param offset integer
---@return string
local function piece_key(slot, offset) return ("weights %s %s %d"):format(fingerprint, weights.key(slot), offset) end

---@param context glnn.Context
---@param slot glnn.Slot
---@return (glnn.Buffer|glnn.Texture)?
local function restore(context, slot)
  local restored, offset = nil, 0
  repeat
    jobs.make_room(PIECE_SECONDS)
    local piece = disk_cache.read(context, piece_key(slot, offset))
    if not piece then return restored and restored:close() or nil end
    restored = restored or storage.allocate_constant(context, slot)
    restored:write(piece, offset)
    offset = offset + #piece
  until offset >= slot.elements * dtypes.facts[slot.format].size
  return restored
end

---@param context glnn.Context
---@param slot glnn.Slot
---@param evaluate glnn.Evaluate
---@param is_cached? boolean # keeps the pieces in the cache
---@return glnn.Buffer|glnn.Texture
function weights.upload(context, slot, evaluate, is_cached)
  local value, uploaded, offset = assert(slot.value), nil, 0
  local function write(bytes)
    uploaded = uploaded or storage.allocate_constant(context, slot)
    for first = 1, #bytes, PIECE_BYTES do
      jobs.make_room(PIECE_SECONDS)
      local piece = #bytes > PIECE_BYTES and bytes:sub(first, first + PIECE_BYTES - 1) or bytes
      uploaded:write(piece, offset)
      if is_cached then disk_cache.write(context, piece_key(slot, offset), piece) end
      offset = offset + #piece
    end
  end
  if value.operator and value.operator.stream then
    value.operator.stream(value, evaluate, write)
  else
    write(weights.pack(evaluate(value), slot))
  end
  return uploaded or storage.allocate(context, slot)
end

---Gives a plan the memory of each constant: from `shared`, from the cache, or else computed and uploaded.
---@param shared glnn.DeviceWeights
---@param plan glnn.Plan
---@param report fun(share: number)
---@param evaluate? glnn.Evaluate
---@return boolean # false if one must be computed, and there is no `evaluate`
function weights.attach(shared, plan, report, evaluate)
  local context, is_cached = plan.context, keys_to_cache(shared, plan.steps) or {}
  for index, step in ipairs(plan.steps) do
    report(index / #plan.steps)
    for _, slot in ipairs(memory.slots(step, "constant")) do
      jobs.checkpoint()
      local key = weights.key(slot)
      local found = shared.by_key[key]
        or is_cached[key] and restore(context, slot)
        or evaluate and weights.upload(context, slot, evaluate, is_cached[key])
      if not found then return false end
      shared.by_key[key] = found
      plan.constants[slot] = found
    end
  end
  return true
end

---@param shared glnn.DeviceWeights
function weights.close(shared)
  for _, uploaded in pairs(shared.by_key) do
    uploaded:close()
  end
end

return weights
