-- Usage: lua bench/sizes.lua
-- What changing sizes and long loops cost, in CPU time, each beside its fixed or repeated case.
local glnn = require "glnn"

local nn = glnn.nn

local function seconds(body, ...)
  local start = os.clock()
  body(...)
  glnn.default_context():finish()
  return os.clock() - start
end

-- The cases take turns, and each keeps its best round.
local function best_of(rounds, first, second)
  local a, b = math.huge, math.huge
  for _ = 1, rounds do
    a, b = math.min(a, seconds(first)), math.min(b, seconds(second))
  end
  return a, b
end

local passed = true

local function crowd()
  local policy = nn.Sequential { nn.Linear(32, 128), nn.Tanh(), nn.Linear(128, 128), nn.Tanh(), nn.Linear(128, 4) }
  local changing, fixed, crowds = glnn.compile(policy, { { -1, 32 } }), glnn.compile(policy, { { 100, 32 } }), {}
  for frame = 1, 200 do
    crowds[frame] = glnn.randn { frame * 73 % 200 + 1, 32 }
  end
  local function play(model, each)
    local runner = model:runner()
    return function()
      for frame = 1, #crowds do
        runner:bind(1, each or crowds[frame])
        runner:execute()
        runner:wait()
      end
    end
  end
  local vary, stay = play(changing), play(fixed, glnn.randn { 100, 32 })
  local context, runner, compiling = glnn.default_context(), changing:runner(), {}
  for _, x in ipairs(crowds) do
    local programs = context:stats().programs
    runner:bind(1, x)
    runner:execute()
    if context:stats().programs > programs then compiling[#compiling + 1] = #x end
  end
  local varied, stayed = best_of(7, vary, stay)
  print(
    ("a crowd of 1 to 200: %d plans, and new programs only at the first crowds of %s"):format(
      changing:stats().plans,
      table.concat(compiling, ", ")
    )
  )
  return varied / stayed, ("a frame with a new crowd, %.2f ms, against a crowd of 100"):format(varied * 5), 1.2
end

local function long_sequence()
  local lstm = nn.LSTM(32, 64)
  local function body(x) return (lstm(x)) end
  local x = glnn.randn { 10000, 1, 32 }
  glnn.compile(body, { { -1, 1, 32 } })(x) -- so that the driver's compiler is not what is measured
  collectgarbage()
  local heap, model = collectgarbage "count", glnn.compile(body, { { -1, 1, 32 } })
  local first, second = seconds(model, x), seconds(model, x)
  collectgarbage()
  local kept = (collectgarbage "count" - heap) / 1024
  passed = passed and kept < 5
  print(("an LSTM of 10,000 steps keeps %.2f MB of Lua's heap (at most 5)"):format(kept))
  return first / second, ("its first run, %.2f s, against its second"):format(first), 2
end

local function eager()
  local x, count = glnn.randn { 500, 8 }, 0
  local function repeated()
    for _ = 1, 500 do
      x:select(1, 3):mul(1.5):close()
    end
  end
  local function new()
    for index = 1, 500 do
      count = count + 1
      x:select(1, index):mul(count + 0.5):close()
    end
  end
  local changed, same = best_of(5, new, repeated)
  return changed / same,
    ("an eager select and product with a new index and scalar, %.2f ms, against old ones"):format(changed * 2),
    1.2
end

for _, case in ipairs { crowd, long_sequence, eager } do
  local ratio, text, most = case()
  passed = passed and ratio <= most
  print(("%s: %.2f times (at most %g)"):format(text, ratio, most))
end
os.exit(passed)
