-- Dense arrays on a device: what a real tensor is, and what a plan's ports are bound to.
local array = require "glnn.array"
local bounds = require "glnn.device.bounds"
local dtypes = require "glnn.base.dtypes"
local storage = require "glnn.device.storage"
local verdicts = require "glnn.device.verdicts"

local arrays = {}

---@class glnn.DeviceArray
---@field shape integer[]
---@field dtype glnn.Dtype
---@field buffer glnn.Buffer
---@field context glnn.Context
---@field borrowed? boolean # the buffer is someone else's to close
---@field closed? boolean
---@field shown? boolean # a runner has handed it out, so the collector releases it
---@field uniform? boolean # compiled functions read it at each run, rather than once
---@field verdicts? glnn.VerdictList # of the runs that its contents come from, and that may have met a fault

---An array of zeros.
---@param context glnn.Context
---@param shape integer[]
---@param dtype glnn.Dtype
---@return glnn.DeviceArray
function arrays.new(context, shape, dtype)
  return { shape = shape, dtype = dtype, context = context, buffer = context:buffer(storage.dense_bytes(shape, dtype)) }
end

---@param context glnn.Context
---@param host glnn.Array
---@return glnn.DeviceArray
function arrays.upload(context, host)
  local buffer = context:buffer(storage.device_bytes(host))
  local uploaded = { shape = host.shape, dtype = host.dtype, context = context, buffer = buffer }
  if bounds.are_in(host) then verdicts.mark_bounds(uploaded) end
  return uploaded
end

---@param target glnn.DeviceArray
---@param host glnn.Array # of its dtype, with as many elements
function arrays.write(target, host)
  target.buffer:write(storage.device_bytes(host))
  verdicts.replace(target)
  if bounds.are_in(host) then verdicts.mark_bounds(target) end
end

---Raises if a run that the contents come from met a fault.
---@param source glnn.DeviceArray
---@return glnn.Array
function arrays.download(source)
  local device = dtypes.facts[source.dtype].device
  local bytes = verdicts.read(source, storage.dense_bytes(source.shape, source.dtype))
  local host = { dtype = device, shape = source.shape, bytes = bytes }
  if device == source.dtype then return host end
  host = array.convert(host, source.dtype)
  return source.dtype == "int64" and verdicts.has_bounds(source) and bounds.widen(host) or host
end

---Shared, so that a copy makes no garbage.
local RANGE = {}

---@param target glnn.DeviceArray # with as many elements
---@param source glnn.DeviceArray
---@return glnn.DeviceArray target
function arrays.copy(target, source)
  RANGE.size = storage.dense_bytes(source.shape, source.dtype)
  if not rawequal(target.buffer, source.buffer) then target.buffer:copy(source.buffer, RANGE) end
  verdicts.replace(target, source)
  return target
end

---@param source glnn.DeviceArray
---@param shape? integer[] # another with as many elements
---@return glnn.DeviceArray
function arrays.clone(source, shape)
  return arrays.copy(arrays.new(source.context, shape or source.shape, source.dtype), source)
end

---@param device_array glnn.DeviceArray
---@return boolean
function arrays.is_closed(device_array) return device_array.closed or device_array.buffer:closed() end

return arrays
