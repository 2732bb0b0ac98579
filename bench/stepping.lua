-- Usage: lua bench/stepping.lua MODEL_FILE [MILLISECONDS]
-- Runs a model of one input in steps, of 8 ms by default, against the same model in one piece. An open dimension is 1.
-- It fails unless the outputs are equal, 95% of steps are within 1.5 budgets, and the total is within 1.3 times.
local glnn = require "glnn"
local support = require "bench.support"

local ROUNDS = 5
local budget = (tonumber(arg[2]) or 8) / 1000
local model = glnn.load((assert(arg[1], "give a model file")))
local context, shape = model.context, {}
for axis, size in ipairs(model.inputs[1].shape) do
  shape[axis] = math.abs(size)
end
local input = glnn.rand(shape, { seed = 1 }):to(model.inputs[1].dtype)
local whole, stepped = model:runner(), model:runner()
whole:bind(1, input)
stepped:bind(1, input)

-- The time includes the device's, which a game would otherwise meet at its next frame.
local function timed(work, ...)
  local started = glnn.clock()
  local result = work(...)
  context:finish()
  return glnn.clock() - started, result
end

-- This compiles, and leaves the stepped runner with no costs yet, so its first run is counted too.
whole:execute()
stepped:execute()
context:finish()

local steps, whole_times, stepped_times = {}, {}, {}
for round = 1, ROUNDS do
  whole_times[round], stepped_times[round] = timed(whole.execute, whole), 0
  stepped:output():buffer():fill()
  repeat
    local seconds, done = timed(stepped.step, stepped, budget)
    steps[#steps + 1], stepped_times[round] = seconds, stepped_times[round] + seconds
  until done
end

local same = whole:output():tobytes() == stepped:output():tobytes()
local unsliced, total, slow =
  support.percentile(whole_times, 0.5), support.percentile(stepped_times, 0.5), support.percentile(steps, 0.95)
print(("unsliced %.1f ms, stepped %.1f ms (%.2f times)"):format(1000 * unsliced, 1000 * total, total / unsliced))
local summary = "%.0f steps a run: median %.1f ms, 95%% within %.1f ms, longest %.1f ms"
print(
  summary:format(
    #steps / ROUNDS,
    1000 * support.percentile(steps, 0.5),
    1000 * slow,
    1000 * support.percentile(steps, 1)
  )
)
print(same and "the outputs are equal" or "THE OUTPUTS DIFFER")
os.exit(same and slow <= 1.5 * budget and total <= 1.3 * unsliced and 0 or 1)
