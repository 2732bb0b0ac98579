-- Device memory for tensors: buffers and 2-D textures, both addressed as one run of elements.
local array = require "glnn.array"
local bounds = require "glnn.device.bounds"
local description = require "glnn.device.description"
local dtypes = require "glnn.base.dtypes"
local jobs = require "glnn.base.jobs"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"

local storage = {}

---Every texture is this wide, so that any one with enough rows can hold any tensor.
storage.TEXTURE_WIDTH = 1024

---A job may pause ahead of an allocation this large, which takes about so long.
local LARGE_BYTES, ALLOCATED_BYTES_A_SECOND = 2 ^ 18, 5e8

---A software driver clears new memory on the caller's thread, and takes about 6 ms for this much.
local MOST_SOFTWARE_BYTES = 12 * 2 ^ 20

storage.TEXTURE_FORMATS = { float32 = "rgba32f", float16 = "rgba16f", int32 = "rgba32i" }

---A "table" is computed on the host for each run's sizes. A "journal" keeps what a write in place replaced.
---@alias glnn.SlotRole "activation"|"constant"|"port"|"external"|"table"|"journal"|"fault"

---A stretch of memory that a plan needs. It has no memory of its own until the plan is instantiated.
---@class glnn.Slot
---@field kind "buffer"|"texture"
---@field format glnn.Dtype # one of the types that live on the device
---@field elements glnn.Size
---@field role glnn.SlotRole
---@field packed? boolean # its last axis is padded to a multiple of four
---@field grid? glnn.StepGrid # its floats lie on this, and each of its elements is a word that holds four
---@field value? glnn.Value # what a constant or a table holds
---@field layer? string # the name of one that reads a constant, for messages
---@field key? string # names a constant's contents
---@field memory? glnn.Texture # the user's texture that an external slot stands for

---@param number integer
---@return integer
local function next_power_of_two(number)
  local power = 1
  while power < number do
    power = 2 * power
  end
  return power
end

---Every width is a power of two and no height is: llvmpipe compiles a program again for each mix of the two kinds.
---@param slot glnn.Slot
---@return integer width
---@return integer height
local function texture_size(slot)
  local texels = math.max(shapes.pieces(sizes.present(slot.elements), 4), 1)
  local height = math.max(shapes.pieces(texels, storage.TEXTURE_WIDTH), 2)
  return math.min(next_power_of_two(texels), storage.TEXTURE_WIDTH),
    next_power_of_two(height) == height and height + 1 or height
end

---The most elements that the device allows a slot of this kind and format.
---@param slot glnn.Slot|{ kind: "texture" }
---@param limits glnn.Limits
---@return integer
function storage.most_elements(slot, limits)
  if slot.kind == "texture" then return 4 * storage.TEXTURE_WIDTH * (limits.texture_size - 1) end
  return math.floor(limits.storage_bytes / dtypes.facts[slot.format].size / 4) * 4
end

---The size of the parts that a large table of weights is cut into.
---@param context glnn.Context
---@return integer
function storage.most_constant_bytes(context)
  local device = description.of(context)
  return math.min(device.limits.storage_bytes, device.software and MOST_SOFTWARE_BYTES or math.huge)
end

---How many elements a slot's memory really holds, at the sizes of its trace.
---@param slot glnn.Slot
---@return integer
function storage.capacity(slot)
  if slot.kind == "buffer" then return math.max(shapes.pieces(sizes.present(slot.elements), 4), 1) * 4 end
  local width, height = texture_size(slot)
  return width * height * 4
end

---@param slot glnn.Slot
---@return integer
function storage.bytes(slot) return storage.capacity(slot) * dtypes.facts[slot.format].size end

---Lets a job pause ahead of a large allocation.
---@param bytes integer
function storage.make_room(bytes)
  if bytes > LARGE_BYTES then jobs.make_room(bytes / ALLOCATED_BYTES_A_SECOND) end
end

---@param context glnn.Context
---@param slot glnn.Slot
---@param cleared boolean
---@return glnn.Buffer|glnn.Texture
local function allocate(context, slot, cleared)
  storage.make_room(storage.bytes(slot))
  if slot.kind == "buffer" then return context:buffer(storage.bytes(slot), { cleared = cleared }) end
  local width, height = texture_size(slot)
  local format = storage.TEXTURE_FORMATS[slot.format]
  return context:texture { width = width, height = height, format = format, cleared = cleared }
end

---Memory that holds zeros.
---@param context glnn.Context
---@param slot glnn.Slot
---@return glnn.Buffer|glnn.Texture
function storage.allocate(context, slot) return allocate(context, slot, true) end

---Memory whose elements the caller will all write. Clearing cannot be cut, so only what lies past them is cleared.
---@param context glnn.Context
---@param slot glnn.Slot
---@return glnn.Buffer|glnn.Texture
function storage.allocate_constant(context, slot)
  if storage.bytes(slot) <= LARGE_BYTES then return storage.allocate(context, slot) end
  local memory = allocate(context, slot, false)
  local last_slice = 4 * (shapes.pieces(sizes.present(slot.elements), 4) - 1) * dtypes.facts[slot.format].size
  memory:write(("\0"):rep(storage.bytes(slot) - last_slice), last_slice)
  return memory
end

---The size of a dense tensor on the device.
---@param shape integer[]
---@param dtype glnn.Dtype
---@return integer
function storage.dense_bytes(shape, dtype)
  local device = dtypes.facts[dtype].device
  return shapes.count(shape) * dtypes.facts[device].size
end

---An array's bytes as the device holds them. A value that does not fit is refused.
---@param host glnn.Array
---@return string
function storage.device_bytes(host) return array.bytes(bounds.narrow(host, dtypes.facts[host.dtype].device)) end

return storage
