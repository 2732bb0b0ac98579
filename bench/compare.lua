-- Usage: lua bench/compare.lua CASE_OR_MODEL_FILE[:PARAMETER=NUMBER]...
-- Runs models in turn, and gives each one's time and activation memory as a share of the first's. A parameter is one of
-- the option `kernels`. Times are the process's CPU time on a software driver, and otherwise the clock's.
local cases = require "bench.models.cases"
local glnn = require "glnn"
local list = require "glnn.base.list"
local support = require "bench.support"

local ROUNDS = 61

local clock = support.clock(glnn.default_context())

local function open(argument)
  local name, parameter, value = argument:match "^(.*):([%w_]+)=(%d+)$"
  name = name or argument
  local load, inputs = (cases[name] or cases.file)(name)
  local model = load { kernels = parameter and { [parameter] = tonumber(value) } }
  return { name = argument, model = model, inputs = inputs, shares = {} }
end

local function seconds(entry)
  local start = clock()
  for _, output in ipairs { entry.model(list.unpack(entry.inputs)) } do
    output:tobytes()
  end
  return clock() - start
end

local entries = list.map(arg, open)
for _ = 1, ROUNDS do
  local times = list.map(entries, seconds)
  for index, entry in ipairs(entries) do
    table.insert(entry.shares, times[index] / times[1])
  end
end

print " time  memory  programs"
for _, entry in ipairs(entries) do
  local stats = entry.model:stats()
  local memory = stats.activation_bytes / entries[1].model:stats().activation_bytes
  print(("%5.2f  %6.2f  %8d  %s"):format(support.median(entry.shares), memory, stats.programs, entry.name))
end
