-- Tests a driver at its first use. A fault that has a workaround sets that quirk, and any other has the driver refused.
local array = require "glnn.array"
local disk_cache = require "glnn.device.disk_cache"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local shaders = require "glnn.shaders"
local workarounds = require "glnn.device.workarounds"

local probe = {}

local SOURCE = shaders["drivers/probe"]:match "#version.*"

---The words that the shader reads.
local OPERANDS = list.join(
  { 0x12345, 0x6789a, 0xbcdef, 0x7f3c },
  { 0x3ff8001, 0x4000155, 0, 0 },
  { 0x3f800008, 0x36a00000, 0x7fc00000, 0x7f800000 }
)

---@class glnn.ProbeCheck
---@field name string
---@field quirk? string # that avoids its fault
---@field right integer[] # the next words of the shader's results

---@type glnn.ProbeCheck[]
probe.CHECKS = {
  { name = "shared memory", right = { 0x7f3c, 0xbcdef, 0x6789a, 0x12345 } },
  { name = "integer arithmetic", right = { 1557510430, 1664931438, -571505480, -1866231463 } },
  { name = "32-bit floats", right = { 1048577, 2097154, -4194308, 8388616 } },
  {
    name = "bitwise operations on vectors",
    quirk = "scalar_bitwise",
    right = { 60, 69, 239, 154, -934065, -3384157, -5513217, -260481 },
  },
  { name = "subnormal halves", quirk = "flushed_halves", right = { -1, 1023, 0x155, 1024, 0x3c000050, 0x8050, 0, 0 } },
  { name = "isnan and isinf", quirk = "broken_isnan", right = { 0, 0, 1, 2 } },
}

local RESULT_WORDS = 32

---The probe's shader, as this context's quirks have it.
---@param context glnn.Context
---@return string
function probe.source(context) return workarounds.apply(SOURCE, context:info().quirks) end

---Runs the probe's shader, and closes it.
---@param program glnn.Program
---@return glnn.ProbeCheck[] failed
function probe.run(program)
  local context, words = program:context(), list.join(OPERANDS, list.filled(RESULT_WORDS, 0))
  local buffer = context:buffer(array.bytes(array.from_list(words, { #words }, "int32")))
  local dispatch = context:dispatch { program = program, groups = { 1 }, bind = { Probe = buffer } }
  dispatch:run()
  local results = array.to_list { dtype = "int32", shape = { RESULT_WORDS }, bytes = buffer:read(4 * #OPERANDS) }
  dispatch:close()
  buffer:close()
  program:close()
  local taken = 0
  return list.filter(probe.CHECKS, function(check)
    taken = taken + #check.right
    return not list.equal(check.right, list.slice(results, taken - #check.right + 1, taken))
  end)
end

---@param context glnn.Context
---@param failed glnn.ProbeCheck[]
local function refuse(context, failed)
  local info, names = context:info(), list.map(failed, function(check) return check.name end)
  errors.unsupported("driver: %s (%s) computes wrongly: %s", info.renderer, info.version, table.concat(names, ", "))
end

---Whether the process has loaded one of Mesa's stand-ins for a GPU, which are meant to execute nothing. They serve to
---study a driver's compiler, or the host's costs.
---@return boolean
local function has_stand_in()
  local maps = io.open "/proc/self/maps"
  if not maps then return false end
  local libraries = maps:read "*a"
  maps:close()
  return libraries:find("_noop_drm_shim.so", 1, true) ~= nil
end

---@param context glnn.Context
---@return string[]? quirks # that the driver needs; nil if it cannot be tested
local function examine(context)
  local program = context:program(probe.source(context))
  local binary = program:binary()
  local failed, needed = probe.run(program), {}
  if #failed == #probe.CHECKS and has_stand_in() then return nil end
  for _, check in ipairs(failed) do
    needed[#needed + 1] = check.quirk
    if check.quirk then context:add_quirk(check.quirk) end
  end
  if failed[1] then
    program = context:program(probe.source(context))
    binary = program:binary()
    failed = probe.run(program)
  end
  -- Whoever removes a quirk with GLNN_QUIRKS has asked to do without it.
  local quirks = context:info().quirks
  local unmended = list.filter(failed, function(check) return not check.quirk or quirks[check.quirk] end)
  if unmended[1] then refuse(context, unmended) end
  if binary and #probe.run(context:program { binary = binary }) > #failed then
    needed[#needed + 1] = "unsafe_binaries"
  end
  return needed
end

---Sets the quirks that a context's driver needs, or raises. Only a driver that passes is remembered.
---@param context glnn.Context
function probe.test(context)
  local info = context:info()
  local key = ("probe %s\n%s"):format(table.concat(list.keys(info.quirks), " "), SOURCE)
  -- The minimum limits keep no shader between runs, and so nothing that one has shown.
  local needed = not info.minimum and disk_cache.read(context, key)
  if not needed then
    local stats = context:stats()
    local quirks = examine(context)
    needed = table.concat(quirks or {}, " ")
    context:collect()
    context:restore_counts(stats)
    if quirks and not info.minimum then disk_cache.write(context, key, needed) end
  end
  for quirk in needed:gmatch "%S+" do
    context:add_quirk(quirk)
  end
end

return probe
