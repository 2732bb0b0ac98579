-- Times one of the benchmark's models with the device's default parameters, and then with tuned ones.
local glnn = require "glnn"
local list = require "glnn.base.list"
local models = require "glnn.doctor.models"

local timing = {}

local MOST_RUNS = 25

---Of a model's time. The rest goes on compiling it twice.
local TUNING_SHARE, RUNNING_SHARE = 0.5, 0.1

---@class glnn.DoctorTiming
---@field name string
---@field multiply_adds? integer
---@field dispatches? integer
---@field start_seconds? number # from loading to the first result
---@field default_seconds? number # the median run
---@field tuned_seconds? number
---@field problem? string

---@param model glnn.Model
---@param inputs glnn.Tensor[]
---@return number # with reading the result back
local function time_run(model, inputs)
  local started = glnn.clock()
  model(list.unpack(inputs)):tobytes()
  return glnn.clock() - started
end

---@param model glnn.Model
---@param inputs glnn.Tensor[]
---@param seconds number # after which no run starts
---@return number
local function median_run(model, inputs, seconds)
  local deadline, times = glnn.clock() + seconds, {}
  repeat
    times[#times + 1] = time_run(model, inputs)
  until #times == MOST_RUNS or glnn.clock() > deadline
  table.sort(times)
  return times[math.ceil(#times / 2)]
end

---@param row glnn.DoctorTiming
---@param seconds number
local function fill(row, seconds)
  local load, inputs = models[row.name]()
  local started = glnn.clock()
  local model = load()
  time_run(model, inputs)
  row.start_seconds = glnn.clock() - started
  row.multiply_adds = model:stats().multiply_adds
  row.dispatches = model:stats().dispatches
  row.default_seconds = median_run(model, inputs, RUNNING_SHARE * seconds)
  model:close()

  model = load { tune = TUNING_SHARE * seconds }
  time_run(model, inputs)
  row.tuned_seconds = median_run(model, inputs, RUNNING_SHARE * seconds)
  model:close()
end

---@param name string # in models.lua
---@param seconds number # to aim for
---@return glnn.DoctorTiming
function timing.measure(name, seconds)
  local row = { name = name }
  local succeeded, problem = pcall(fill, row, seconds)
  if not succeeded then row.problem = tostring(problem) end
  return row
end

return timing
