-- Every workaround for a driver, with its reason and the devices that need it. What the specification leaves open, such
-- as the error of a division, is no quirk: the kernels allow for that everywhere.
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"

local quirks = {}

---@class glnn.Quirk
---@field reason string
---@field applies fun(device: glnn.DeviceDescription): boolean

---@param device glnn.DeviceDescription
---@return boolean
local function is_old_adreno(device)
  local model = tonumber(device.renderer:match "Adreno %(TM%) (%d%d%d)")
  return device.vendor == "Qualcomm" and model ~= nil and model < 630
end

---@type table<string, glnn.Quirk>
quirks.table = {
  inlined_uniforms = {
    reason = "zink 22 builds a loop's bound into the program, and then reuses the program for other bounds",
    applies = function(device) return device.renderer:find "^zink" ~= nil end,
  },
  slow_uniforms = {
    reason = "inside a branch or a loop, llvmpipe reads a uniform lane by lane at every use",
    applies = function(device) return device.family == "llvmpipe" end,
  },
  flush_each_dispatch = {
    reason = "Qualcomm's driver for older Adrenos has a bug that a flush after each dispatch avoids",
    applies = is_old_adreno,
  },
  staged_reads = {
    reason = "NVIDIA's driver moves a buffer to host memory once it is mapped for reading, which slows later writes",
    applies = function(device) return device.vendor == "NVIDIA Corporation" end,
  },
  useless_timers = {
    reason = "llvmpipe's timer queries read about zero around a dispatch",
    applies = function(device) return device.renderer:find "^llvmpipe" ~= nil end,
  },
}

---The quirks of a device.
---@param device glnn.DeviceDescription
---@param changes? string # as GLNN_QUIRKS has them: names to add, or with a minus sign to remove, between commas
---@return table<string, boolean>
function quirks.of(device, changes)
  local found = {}
  for name, quirk in pairs(quirks.table) do
    found[name] = quirk.applies(device)
  end
  for word in (changes or ""):gmatch "[^,%s]+" do
    local sign, name = word:match "^([+-]?)(.*)$"
    if not quirks.table[name] then
      errors.raise("GLNN_QUIRKS: '%s' is none of %s", name, table.concat(list.keys(quirks.table), ", "))
    end
    found[name] = sign ~= "-"
  end
  return found
end

return quirks
