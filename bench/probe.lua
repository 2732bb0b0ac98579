-- Usage: lua bench/probe.lua
-- What the probe of a driver adds to a new process: at the driver's first use, and once its answer is cached. It fails
-- if the second passes 5 ms.
local glnn = require "glnn"
local support = require "bench.support"

local RUNS, ALLOWED = 9, 0.005

if arg[1] == "--child" then
  package.preload["glnn.device.probe"] = function(name) -- loading the module counts too
    local started = os.clock()
    local probe = dofile(package.searchpath(name, package.path)) -- luacheck: ignore 143
    io.write(os.clock() - started, "\n")
    return probe
  end
  local context = glnn.context()
  local clock = support.clock(context)
  local started = clock()
  require("glnn.device.probe").test(context)
  return io.write(clock() - started, "\n")
end

local function time_child(environment)
  local child =
    assert(io.popen(("%s %s %s --child"):format(environment, support.quoted(arg[-1]), support.quoted(arg[0]))))
  local loading, testing = child:read("*n", "*n")
  child:close()
  return loading + assert(testing, "the child failed")
end

local cold, warm = time_child "GLNN_CACHE=off MESA_SHADER_CACHE_DISABLE=true", {}
time_child ""
for run = 1, RUNS do
  warm[run] = time_child ""
end
print(("first use %.1f ms, warm start %.2f ms"):format(1000 * cold, 1000 * support.median(warm)))
os.exit(support.median(warm) <= ALLOWED and 0 or 1)
