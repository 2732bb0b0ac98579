-- Usage: lua bench/start.lua MODEL_FILE
-- How long a new process takes to reach a model's first result once the caches are warm, from the file and from its
-- .glnn copy. An open dimension is 1. It fails if anything compiles, or if the median passes half a second.
local glnn = require "glnn"
local support = require "bench.support"

local RUNS, ALLOWED = 7, 0.5

local function first_result(path)
  local model, inputs = glnn.load(path), {}
  for index, port in ipairs(model.inputs) do
    local shape = {}
    for axis, size in ipairs(port.shape) do
      shape[axis] = math.abs(size)
    end
    inputs[index] = glnn.zeros(shape, port.dtype)
  end
  model:run(inputs)[model.outputs[1].name]:tobytes()
  return model
end

if arg[1] == "--child" then
  first_result(arg[2])
  io.write(glnn.default_context():stats().compiles, "\n")
  io.flush()
  return
end

-- Timed from outside, so that starting the interpreter and the driver counts.
local function time_child(path)
  local started = glnn.clock()
  local child =
    assert(io.popen(("%s %s --child %s"):format(support.quoted(arg[-1]), support.quoted(arg[0]), support.quoted(path))))
  local compiles, seconds = assert(child:read "*n", "the child failed"), glnn.clock() - started
  child:close()
  return seconds, compiles
end

local original, saved, passed = assert(arg[1], "give a model file"), os.tmpname(), true
first_result(original):save(saved)
for _, case in ipairs { { "original", original }, { ".glnn", saved } } do
  local times, compiles = {}, 0
  time_child(case[2])
  for run = 1, RUNS do
    local seconds, compiled = time_child(case[2])
    times[run], compiles = seconds, compiles + compiled
  end
  table.sort(times)
  local median = times[(RUNS + 1) / 2]
  print(("%-8s  %.3f s (%.3f to %.3f), %d compiles"):format(case[1], median, times[1], times[RUNS], compiles))
  passed = passed and compiles == 0 and median <= ALLOWED
end
os.remove(saved)
os.exit(passed and 0 or 1)
