-- Usage: lua worker.lua FILE default|tune RUNS
-- Measures one model in a process of its own, and prints a named value on each line: the seconds to the first result,
-- the bytes on the device, and each run's seconds and share of the ceiling.
local cases = require "bench.models.cases"
local ceiling = require "glnn.doctor.ceiling"
local glnn = require "glnn"

local unpack = table.unpack or unpack -- luacheck: ignore 113 143
local path, tune, runs = arg[1], arg[2] == "tune", tonumber(arg[3])

local start = glnn.clock()
local context = glnn.default_context()
local load, inputs = cases.file(path)
local model, bytes = load { tune = tune }, {}
for index, input in ipairs(inputs) do
  bytes[index] = input:tobytes()
end

-- A run uploads its inputs and reads its outputs back.
local function run()
  for index, input in ipairs(inputs) do
    input:write(bytes[index])
  end
  for _, output in ipairs { model(unpack(inputs)) } do
    output:tobytes()
  end
end
run()
print("start " .. glnn.clock() - start)

local stats = model:stats()
print("bytes " .. stats.weight_bytes + stats.activation_bytes)

local measure_ceiling = runs > 0 and ceiling(context)
for _ = 1, runs do
  start = glnn.clock()
  run()
  local seconds = glnn.clock() - start
  print("run " .. seconds)
  print("share " .. stats.multiply_adds / seconds / measure_ceiling())
end
