-- Starts, steps, cancels, drops and collects jobs at random, and checks each that ends. It needs no test framework, so
-- that it also runs in an interpreter built with ThreadSanitizer.
local glnn = require "glnn"

local MODEL, SHAPE, SLOTS = "examples/upscaler/upscaler.onnx", { 1, 3, 4, 5 }, 4

local function stream(seed)
  return function(n)
    seed = seed * 48271 % 2147483647
    return math.floor(seed / 7) % n + 1
  end
end

local function collect()
  local jit = rawget(_G, "jit")
  if jit then jit.flush() end -- traces hold on to closures
  for _ = 1, 3 do
    collectgarbage()
  end
end

-- Each kind of work gives a job, and a check of its result.
local function kinds_of_work(context, random)
  local options = { context = context, shapes = { SHAPE } }
  local x = glnn.rand(SHAPE, { context = context, seed = 1 })
  local shared = glnn.load(MODEL, options)
  local upscaled, first = shared(x):tobytes(), x:flatten()[1]
  local function load()
    return glnn.load_async(MODEL, options), function(model) return model(x):tobytes() == upscaled end
  end
  local function run()
    local runner = shared:runner()
    runner:bind(1, x)
    return glnn.job(runner.execute, runner), function() return runner:output():tobytes() == upscaled end
  end
  -- A shader that no cache has, so that the other thread is at work.
  local function compile()
    local factor = random(1000)
    local scale = glnn.elementwise(("x * %d.0 + 0.0 * %.9f"):format(factor, glnn.clock() % 1))
    return glnn.job(glnn.compile, scale, { x }, { context = context }),
      function(model) return math.abs(model(x):flatten()[1] - factor * first) < 1e-3 end
  end
  return { load, run, compile }
end

local function churn(context, seed, turns)
  local random, slots, finished = stream(seed), {}, 0
  local kinds = kinds_of_work(context, random)
  for _ = 1, turns do
    local index, action = random(SLOTS), random(20)
    local slot = slots[index]
    if not slot then
      slots[index] = { kinds[random(#kinds)]() }
    elseif action == 1 then
      slot[1]:cancel()
      assert(slot[1]:step(0) and slot[1].status == "cancelled", "a cancelled job went on")
      slots[index] = nil
    elseif action == 2 then
      slots[index], slot = nil, nil -- luacheck: ignore 311
      collect()
    else
      local job, before = slot[1], slot[1].progress
      local done = job:step(action == 3 and math.huge or (random(3) - 1) * 0.002)
      assert(before <= job.progress and job.progress <= 1, "the progress went back")
      if done then
        assert(slot[2](job:result()), "a job gave a wrong result")
        slots[index], finished = nil, finished + 1
      end
    end
  end
  return finished
end

-- Gives how many jobs ended, and how many bytes of the device were left in use.
return function(seed, turns)
  local context = glnn.context { recover = seed % 2 == 0 }
  local finished = churn(context, seed, turns)
  collect()
  local bytes = context:stats().bytes
  context:close()
  return finished, bytes
end
