-- Constants on the device. The plans of one model share them, and they go when no plan needs them. Those that come
-- from files are also kept on disk as they were uploaded, so that a later process does not pack them again; but
-- not those from an archive, since a game that is shipped should not be copied to its player's disk.
local array = require "glnn.array"
local bounds = require "glnn.device.bounds"
local disk_cache = require "glnn.device.disk_cache"
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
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
---@field holders integer # executions that are open
---@field owner? string # the digest of the model's file
---@field is_in_archive? boolean # that file is
---@field refills? table<glnn.Buffer|glnn.Texture, glnn.Refill> # only a model has them
---@field losses? integer # of the context, when all of those were last whole

---How to write a constant again after a loss of the context, in place of a copy of it on the host.
---@class glnn.Refill
---@field slot glnn.Slot
---@field evaluate glnn.Evaluate
---@field losses integer # of the context, when it was last written

---Weights are uploaded and cached in pieces of about a millisecond's work.
local PIECE_BYTES, PIECE_SECONDS = 512 * 1024, 0.001

---A smaller constant is packed in about the time that it takes to open a file.
local FEWEST_CACHED_BYTES = 16 * 1024

---@return glnn.DeviceWeights
function weights.new() return { by_key = setmetatable({}, { __mode = "v" }), holders = 0 } end

---The weights of a model, whose runs begin with `weights.refill`.
---@param digest? string # of its file
---@param is_in_archive? boolean
---@return glnn.DeviceWeights
function weights.of_model(digest, is_in_archive)
  local shared = weights.new()
  shared.owner = digest
  shared.is_in_archive = is_in_archive
  shared.refills = setmetatable({}, { __mode = "k" })
  return shared
end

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

local function is_in_file(value) return value.attributes.stamp ~= nil end

local function is_in_archive(value) return files.range(value.attributes.path) ~= value.attributes.path end

---@param slot glnn.Slot
---@return glnn.Value[] # the parts of checkpoints that a constant is made of
local function sources_of(slot)
  return list.filter((graph.order({ slot.value }, function() return true end)), is_in_file)
end

---Whether a constant takes longer to make from a checkpoint than to read from the cache. One that is made of arrays in
---memory is left out, since the next process may well have others.
---@param slot glnn.Slot
---@return boolean
local function is_repacked_from_file(slot)
  local value = assert(slot.value)
  local is_copied = value.operator and value.operator.stream and list.all(value.inputs, is_in_file)
  if is_copied or storage.bytes(slot) < FEWEST_CACHED_BYTES then return false end
  local sources = sources_of(slot)
  return sources[1] ~= nil and not is_in_archive(sources[1])
end

---The keys of the constants that go to the cache, of which no plan's may take more than half.
---@param shared glnn.DeviceWeights
---@param steps glnn.Step[]
---@return table<string, boolean>? # nil if they do not fit
local function keys_to_cache(shared, steps)
  if shared.is_in_archive or not disk_cache.folder() then return nil end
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

---@alias glnn.WeightWriter fun(piece: string, offset: integer)

---@param context glnn.Context
---@param slot glnn.Slot
---@param write glnn.WeightWriter
---@return boolean is_whole
local function read_cached(context, slot, write)
  local offset = 0
  repeat
    jobs.make_room(PIECE_SECONDS)
    local piece = disk_cache.read(context, piece_key(slot, offset))
    if not piece then return false end
    write(piece, offset)
    offset = offset + #piece
  until offset >= slot.elements * dtypes.facts[slot.format].size
  return true
end

---@param slot glnn.Slot
---@param evaluate glnn.Evaluate
---@param write glnn.WeightWriter
function weights.compute(slot, evaluate, write)
  local value, offset = assert(slot.value), 0
  local function write_in_pieces(bytes)
    for first = 1, #bytes, PIECE_BYTES do
      jobs.make_room(PIECE_SECONDS)
      local piece = #bytes > PIECE_BYTES and bytes:sub(first, first + PIECE_BYTES - 1) or bytes
      write(piece, offset)
      offset = offset + #piece
    end
  end
  if value.operator and value.operator.stream then
    value.operator.stream(value, evaluate, write_in_pieces)
  else
    write_in_pieces(weights.pack(evaluate(value), slot))
  end
end

---Memory for a constant. A large one that comes from a file needs no copy on the host to outlive the context.
---@param shared glnn.DeviceWeights
---@param context glnn.Context
---@param slot glnn.Slot
---@param evaluate? glnn.Evaluate
---@return glnn.Buffer|glnn.Texture
local function allocate(shared, context, slot, evaluate)
  local device = storage.allocate_constant(context, slot)
  if not (shared.refills and evaluate and storage.bytes(slot) >= FEWEST_CACHED_BYTES) then return device end
  if (shared.owner or sources_of(slot)[1]) and context:forgo_backup(device) then
    shared.refills[device] = { slot = slot, evaluate = evaluate, losses = context:losses() }
  end
  return device
end

---@param shared glnn.DeviceWeights
---@param context glnn.Context
---@param slot glnn.Slot
---@param evaluate? glnn.Evaluate
---@param is_cached? boolean # it is looked for in the cache, and kept there
---@return (glnn.Buffer|glnn.Texture)? # nil if it must be computed, and there is no `evaluate`
local function make(shared, context, slot, evaluate, is_cached)
  local device
  local function write(piece, offset)
    device = device or allocate(shared, context, slot, evaluate)
    device:write(piece, offset)
  end
  if is_cached and read_cached(context, slot, write) then return device end
  if not evaluate then return device and device:close() or nil end
  weights.compute(slot, evaluate, function(piece, offset)
    write(piece, offset)
    if is_cached then disk_cache.write(context, piece_key(slot, offset), piece) end
  end)
  return device or storage.allocate(context, slot)
end

---@param context glnn.Context
---@param slot glnn.Slot
---@param evaluate glnn.Evaluate
---@return glnn.Buffer|glnn.Texture
function weights.upload(context, slot, evaluate) return (assert(make(weights.new(), context, slot, evaluate))) end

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
      local found = shared.by_key[key] or make(shared, context, slot, evaluate, is_cached[key])
      if not found then return false end
      shared.by_key[key] = found
      plan.constants[slot] = found
    end
  end
  return true
end

---After a loss of the context, reads again the weights of which the host has no copy.
---@param shared glnn.DeviceWeights
---@param losses integer # of the context
function weights.refill(shared, losses)
  if shared.losses == losses then return end
  for device, refill in pairs(list.copy(assert(shared.refills))) do
    if refill.losses ~= losses and not device:closed() then
      weights.compute(refill.slot, refill.evaluate, function(piece, offset) device:write(piece, offset) end)
      refill.losses = losses
    end
  end
  shared.losses = losses
end

---@param shared glnn.DeviceWeights
function weights.close(shared)
  for _, uploaded in pairs(shared.by_key) do
    uploaded:close()
  end
end

return weights
