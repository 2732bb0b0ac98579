-- Usage: lua bench/frames.lua MODEL...
-- Loads each model as a game would, at 4 ms a frame, through to its first result: with empty caches, and then with warm
-- ones, each in a new process. A .gguf file or a folder is a language model, whose first result is a token.
-- It fails unless 95% of the frames are within 8 ms and, but for a language model, the worst is within 50 ms cold and
-- 16 ms warm. The warm frames must also add up to at most 1.5 times a plain load and run.
local glnn = require "glnn"
local support = require "bench.support"

local quoted = support.quoted

local BUDGET, FRAME = 0.004, 1 / 60
local MOST_USUAL, MOST_WORST, MOST_RATIO = 0.008, { cold = 0.05, warm = 0.016 }, 1.5

local function is_language_model(path) return path:find "%.gguf$" or require("glnn.base.files").is_folder(path) end

-- Inside a job this pauses by itself.
local function first_result(path)
  if is_language_model(path) then return glnn.text.load(path):generate("Hello", { max_tokens = 1, temperature = 0 }) end
  local model = glnn.load_async(path):await()
  local runner = model:runner()
  for index, port in ipairs(model.inputs) do
    runner:bind(index, glnn.zeros(require("glnn.base.list").map(port.shape, math.abs), port.dtype))
    glnn.pause()
  end
  runner:execute()
  return runner:output():tobytes()
end

-- A frame's time includes the device's.
local function frame_times(path, context)
  local job, times = glnn.job(first_result, path), {}
  repeat
    local started = glnn.clock()
    local done = job:step(BUDGET)
    context:finish()
    times[#times + 1] = glnn.clock() - started
    support.wait_until(started + FRAME)
  until done
  return times
end

-- Prints the count of frames, then in seconds the 95th percentile, the worst and the sum.
local function measure(mode, path)
  local context, started = glnn.default_context(), glnn.clock()
  local times = mode == "plain" and first_result(path) and { glnn.clock() - started } or frame_times(path, context)
  local total = 0
  for _, seconds in ipairs(times) do
    total = total + seconds
  end
  table.sort(times)
  print(#times, times[math.ceil(0.95 * #times)], times[#times], total)
end

local function in_new_process(mode, path, cache)
  local command = "XDG_CACHE_HOME=%s %s %s --measure %s %s"
  local pipe = assert(io.popen(command:format(quoted(cache), arg[-1], quoted(arg[0]), mode, quoted(path))))
  local frames, usual, worst, total = pipe:read("*n", "*n", "*n", "*n")
  pipe:close()
  return { frames = assert(frames, "the measurement failed"), usual = usual, worst = worst, total = total }
end

local function report(path)
  local cache = os.tmpname()
  os.remove(cache)
  assert(require("glnn.core").store.make_folder(cache))
  local runs = { cold = in_new_process("stepped", path, cache), warm = in_new_process("stepped", path, cache) }
  local ratio = runs.warm.total / in_new_process("plain", path, cache).total
  os.execute("rm -r " .. quoted(cache))

  local passed = ratio <= MOST_RATIO
  print(path)
  for _, caches in ipairs { "cold", "warm" } do
    local run = runs[caches]
    local line = "  %s: %d frames, 95%% within %.1f ms, the worst %.1f ms, %.0f ms in all"
    print(line:format(caches, run.frames, 1000 * run.usual, 1000 * run.worst, 1000 * run.total))
    passed = passed and run.usual <= MOST_USUAL and (run.worst <= MOST_WORST[caches] or is_language_model(path))
  end
  print(("  warm, that is %.2f times a plain load and run"):format(ratio))
  return passed
end

if arg[1] == "--measure" then return measure(arg[2], arg[3]) end
assert(arg[1], "give a model file")
local passed = true
for _, path in ipairs(arg) do
  passed = report(path) and passed
end
os.exit(passed and 0 or 1)
