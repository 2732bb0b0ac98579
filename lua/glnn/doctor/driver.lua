-- Checks of the driver itself, with the quirks that are in use: each fails where a quirk is needed and missing.
local list = require "glnn.base.list"
local probe = require "glnn.device.probe"

local PATIENCE_SECONDS = 1

---Each gives what is wrong, or nil. `failures` counts the probe's checks that fail when it is compiled the plain way.
---@type { name: string, find_fault: fun(context: glnn.Context, failures: integer): string? }[]
local SERVICES = {
  {
    name = "program binaries",
    find_fault = function(context, failures)
      local binary = context:program(probe.source(context)):binary()
      if binary and #probe.run(context:program { binary = binary }) > failures then
        return "try GLNN_QUIRKS=unsafe_binaries"
      end
    end,
  },
  {
    name = "compiling on another thread",
    find_fault = function(context, failures)
      local has_thread, compiler = pcall(context.compiler, context)
      if not has_thread then return nil end
      compiler:start(probe.source(context))
      local binary = compiler:result()
      compiler:close()
      if binary and #probe.run(context:program { binary = binary }) > failures then
        return "try GLNN_QUIRKS=unsafe_threads"
      end
    end,
  },
  {
    name = "timer queries",
    find_fault = function(context, failures)
      if not context:info().timestamps then return nil end
      local before = context:timestamp()
      local is_wrong = #probe.run(context:program(probe.source(context))) > failures
      context:timestamp():since(before, true)
      if is_wrong then return "try GLNN_QUIRKS=unsafe_timers" end
    end,
  },
  {
    name = "flushes",
    find_fault = function(context)
      context:finish()
      context:buffer(16):copy(context:buffer(16))
      if not context:fence():wait(PATIENCE_SECONDS) then return "try GLNN_QUIRKS=ignored_flushes" end
    end,
  },
}

---@param context glnn.Context
---@return glnn.DoctorCheck[]
return function(context)
  local failed, rows = probe.run(context:program(probe.source(context))), {}
  local function add(name, advice)
    rows[#rows + 1] = { name = name, passed = not advice, problem = advice and "it fails; " .. advice }
  end
  for _, check in ipairs(probe.CHECKS) do
    add(
      check.name,
      list.find(failed, check) and (check.quirk and "try GLNN_QUIRKS=" .. check.quirk or "no quirk avoids it")
    )
  end
  for _, service in ipairs(SERVICES) do
    add(service.name, service.find_fault(context, #failed))
  end
  return rows
end
