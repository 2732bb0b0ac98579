-- Usage, by `make bench-calls`: lua bench/calls.lua [CASE_OR_MODEL_FILE] [PROFILE]
-- Counts the GL calls of one run, through the specs' double of the driver. It sees those that a run with buffers makes.
local driver = require "spec.support.doubled"

local cases = require "bench.models.cases"
local list = require "glnn.base.list"

local name, profile = arg[1] or "mobilenet_v2", arg[2] or "amd"
local load, inputs = (cases[name] or cases.file)(name)
local runner = load({ kernels = { profile = profile } }):runner()
for index, input in ipairs(inputs) do
  runner:bind(index, input)
end
runner:execute()
driver.calls()
runner:execute()

local counts, total = {}, 0
for _, call in ipairs(driver.calls()) do
  if call.name:find "^gl" then
    counts[call.name] = (counts[call.name] or 0) + 1
    total = total + 1
  end
end
for _, call in ipairs(list.keys(counts)) do
  print(("%5d  %s"):format(counts[call], call))
end
print(("%5d  in all, for %s with the profile %s"):format(total, name, profile))
