-- Times argmax, topk and a whole sort of one long row, as compiled functions and as eager operators. They take turns.
local glnn = require "glnn"
local support = require "bench.support"

local LENGTH, ROUNDS = 150000, 15

local BODIES = {
  { "argmax", function(x) return x:argmax(1) end },
  { "topk(1)", function(x) return x:topk(1) end },
  { "topk(40)", function(x) return x:topk(40) end },
  { "sort", function(x) return x:sort() end },
}

local context, row = glnn.default_context(), glnn.randn { LENGTH }
local clock = support.clock(context)

local function least_seconds(functions)
  local least = {}
  for _ = 1, ROUNDS do
    for index, body in ipairs(functions) do
      local start = clock()
      body(row):tobytes()
      least[index] = math.min(least[index] or math.huge, clock() - start)
    end
  end
  return least
end

local eager, compiled = {}, {}
for index, body in ipairs(BODIES) do
  eager[index] = body[2]
  compiled[index] = glnn.compile(body[2], { row })
end
local eager_seconds, compiled_seconds = least_seconds(eager), least_seconds(compiled)

print(("%s, %d values, in ms"):format(context:info().renderer, LENGTH))
print "            eager  compiled  dispatches"
for index, body in ipairs(BODIES) do
  local figures = { 1e3 * eager_seconds[index], 1e3 * compiled_seconds[index], compiled[index]:stats().dispatches }
  print(("%-9s %7.2f  %8.2f  %10d"):format(body[1], figures[1], figures[2], figures[3]))
end
