-- Usage: tools/compilers/driver.sh DIR intel bench/token_cost.lua MODEL
-- What a token costs the host, blocking and in steps of 4 ms. It is for a device that executes nothing, where all the
-- CPU time is glnn's and the driver's. It fails unless a stepped token costs at most 1.3 times a blocking one.
local glnn = require "glnn"
local support = require "bench.support"

local TOKENS, ROUNDS, BUDGET, MOST_RATIO = 200, 7, 0.004, 1.3

local llm = glnn.text.load(assert(arg[1], "give a language model"), { weights = "q4" })
llm.tokenizer.stop_ids = {} -- nothing runs, so the tokens mean nothing

local function block(reply) reply:result() end

local steps = 0
local function step(reply)
  repeat
    steps = steps + 1
  until reply:step(BUDGET)
end

local function milliseconds(play)
  local reply, started = llm:start({ 1 }, { max_tokens = TOKENS, seed = 1 }), os.clock()
  play(reply)
  assert(#reply.ids == TOKENS)
  return 1000 * (os.clock() - started) / TOKENS
end

local blocking, stepped = {}, {}
for round = 1, ROUNDS do
  blocking[round] = milliseconds(block)
  stepped[round] = milliseconds(step)
end
local ratio = support.median(stepped) / support.median(blocking)
print(("%s, %d dispatches a token"):format(glnn.default_context():info().renderer, llm:stats().dispatches))
print(
  ("blocking %.3f ms, stepped %.3f ms (%.2f times)"):format(support.median(blocking), support.median(stepped), ratio)
)
print(("%.1f steps a token"):format(steps / ROUNDS / TOKENS))
io.stdout:flush()
os.exit(ratio <= MOST_RATIO and 0 or 1)
