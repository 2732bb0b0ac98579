-- Usage: lua bench/probe.lua
-- What the probe of a driver adds to a new process: at the driver's first use, and once its answer is cached. It fails
-- if the second passes 5 ms.
local support = require "bench.support"

local RUNS, ALLOWED = 9, 0.005

if arg[1] == "--child" then
  local context = require("glnn.core").context()
  for _, name in ipairs { "glnn", "glnn.shaders", "glnn.device.disk_cache" } do
    require(name) -- as any start does
  end
  for _, name in ipairs { "probe", "workarounds", "bitwise" } do
    package.loaded["glnn.device." .. name] = nil -- loading these counts
  end
  local clock = support.clock(context)
  local started = clock()
  require("glnn.device.probe").test(context)
  return io.write(clock() - started, "\n")
end

local function time_child(environment)
  local child =
    assert(io.popen(("%s %s %s --child"):format(environment, support.quoted(arg[-1]), support.quoted(arg[0]))))
  local seconds = child:read "*n"
  child:close()
  return assert(seconds, "the child failed")
end

local cold, warm = time_child "GLNN_CACHE=off MESA_SHADER_CACHE_DISABLE=true", {}
time_child ""
for run = 1, RUNS do
  warm[run] = time_child ""
end
print(("first use %.1f ms, warm start %.2f ms"):format(1000 * cold, 1000 * support.median(warm)))
os.exit(support.median(warm) <= ALLOWED and 0 or 1)
