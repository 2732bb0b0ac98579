-- Usage: lua bench/text.lua MODEL.gguf [LLAMA_BENCH]
-- Tokens a second, for a prompt and for generating, and how well a reply keeps to steps of 4 ms. Given the path of
-- llama.cpp's llama-bench, it runs that on the same file and driver, through Vulkan and then on the CPU, and fails
-- unless glnn is ten times as fast as Vulkan at both.
local glnn = require "glnn"
local support = require "bench.support"

local PROMPT, GENERATED, BUDGET = 32, 8, 0.004
local path, llama_bench = assert(arg[1], "give a GGUF file"), arg[2]

local function row(name, rates) print(("%-22s %8.1f %11.2f"):format(name, rates.prompt, rates.generating)) end

local llm = glnn.text.load(path)

-- Each round's first token differs, so that nothing of the last one's cache serves.
local function rate(prompt_length, tokens)
  local rates = {}
  for round = 1, 5 do
    local ids = {}
    for index = 1, prompt_length do
      ids[index] = 100 + round + index
    end
    local started = glnn.clock()
    llm:generate(ids, { max_tokens = tokens, temperature = 0 })
    rates[round] = math.max(prompt_length, tokens) / (glnn.clock() - started)
  end
  return support.median(rates)
end

local stop_ids = llm.tokenizer.stop_ids
llm.tokenizer.stop_ids = {}
local ours = { prompt = rate(PROMPT, 1), generating = rate(1, GENERATED) }
llm.tokenizer.stop_ids = stop_ids

local function peer(environment, options)
  local command = "%s %s -m %s -p %d -n %d -r 1 -o json %s 2>/dev/null"
  local pipe = assert(
    io.popen(command:format(environment, support.quoted(llama_bench), support.quoted(path), PROMPT, GENERATED, options))
  )
  local results = glnn.json.decode(pipe:read "*a")
  pipe:close()
  return { prompt = results[1].avg_ts, generating = results[2].avg_ts }
end

print(tostring(llm) .. (", %d dispatches a token"):format(llm:stats().dispatches))
print(("%-22s %8s %11s"):format("tokens a second", "prompt", "generating"))
row("glnn", ours)
local passed = true
if llama_bench then
  -- The variable lets it use a software device.
  local vulkan = peer("GGML_VK_VISIBLE_DEVICES=0", "-ngl 99")
  row("llama.cpp, Vulkan", vulkan)
  row("llama.cpp, CPU", peer("", "-ngl 0 -dev none"))
  local prompt, generating = ours.prompt / vulkan.prompt, ours.generating / vulkan.generating
  print(("glnn is %.1f and %.1f times as fast as Vulkan"):format(prompt, generating))
  passed = prompt >= 10 and generating >= 10
end

local reply, steps = llm:start("The knight rode north through the rain, and", { max_tokens = GENERATED }), {}
repeat
  local started = glnn.clock()
  local done = reply:step(BUDGET)
  glnn.default_context():finish()
  steps[#steps + 1] = 1000 * (glnn.clock() - started)
until done
local summary = "%d steps of %.0f ms: the median took %.1f, the 95th percentile %.1f and the longest %.1f"
print(summary:format(#steps, 1000 * BUDGET, support.median(steps), steps[math.ceil(0.95 * #steps)], steps[#steps]))
os.exit(passed and 0 or 1)
