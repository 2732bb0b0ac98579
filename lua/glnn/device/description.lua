-- What glnn knows of a device: what its driver says, its family and class, and what it can do beyond ES 3.1.
local ascii = require "glnn.base.ascii"
local caches = require "glnn.device.caches"
local families = require "glnn.device.families"
local probe = require "glnn.device.probe"

local description = {}

---@alias glnn.DeviceClass "software"|"board"|"phone"|"integrated"|"discrete"

---@class glnn.Capabilities
---@field subgroups boolean # KHR_shader_subgroup; the operations and the size are still to be asked for
---@field timers boolean # queries that time the device without waiting for it
---@field parallel_compile boolean

---@class glnn.DeviceDescription: glnn.ContextInfo
---@field family glnn.GpuKind
---@field class glnn.DeviceClass
---@field batch_work number # the multiply-adds that may be queued between two flushes
---@field capabilities glnn.Capabilities

---@type table<glnn.GpuKind, glnn.DeviceClass>
local CLASSES = {
  llvmpipe = "software",
  nvidia = "discrete",
  amd = "integrated",
  intel = "integrated",
  apple = "integrated",
  mali = "phone",
  adreno = "phone",
  powervr = "phone",
  videocore = "board",
  other = "board",
}

---About what the slowest device of each class does in `BATCH_SECONDS`. The shortest watchdog, Mali's, allows 0.5 s.
---@type table<glnn.DeviceClass, number>
local BATCH_WORK = { board = 1e8, phone = 4e8, integrated = 2e9, discrete = 2e10, software = math.huge }

description.BATCH_SECONDS = 0.25

---Names that put a device in another class than the rest of its family; the first that matches decides.
---@type { pattern: string, class: glnn.DeviceClass }[]
local EXCEPTIONS = {
  { pattern = "tegra", class = "phone" },
  { pattern = "xclipse", class = "phone" },
  { pattern = "radeon rx %d%d%d", class = "discrete" },
  { pattern = "radeon pro", class = "discrete" },
  { pattern = "arc%(tm%) [ab]%d%d%d", class = "discrete" },
}

---A name that leaves doubt gets the slower class, which only costs a few more flushes.
---@param info glnn.ContextInfo
---@param family glnn.GpuKind
---@return glnn.DeviceClass
local function class_of(info, family)
  if info.software then return "software" end
  local names = ascii.lower(info.renderer .. " " .. info.vendor)
  for _, exception in ipairs(EXCEPTIONS) do
    if names:find(exception.pattern) then return exception.class end
  end
  -- nouveau often cannot raise a card's clocks.
  local is_nouveau = info.renderer:find "^NV%x+$"
  return is_nouveau and "integrated" or CLASSES[family]
end

---Describes a device from what its driver says.
---@param info glnn.ContextInfo
---@return glnn.DeviceDescription
function description.from_info(info)
  local device = setmetatable({}, { __index = info }) --[[@as glnn.DeviceDescription]]
  device.family = families.of(info)
  device.class = class_of(info, device.family)
  device.batch_work = BATCH_WORK[device.class]
  local has = info.extensions
  device.capabilities = {
    subgroups = has.GL_KHR_shader_subgroup or false,
    timers = info.timestamps,
    parallel_compile = has.GL_KHR_parallel_shader_compile or has.GL_ARB_parallel_shader_compile or false,
  }
  return device
end

---The description of a context's device, which also has every field of `context:info()`. It raises if the driver
---fails the probe.
---@type fun(context: glnn.Context): glnn.DeviceDescription
description.of = caches.define(function(context)
  probe.test(context)
  return description.from_info(context:info())
end)

return description
