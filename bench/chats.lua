-- Usage: lua bench/chats.lua MODEL [WEIGHTS]
-- Four chats that are scheduled together against one at a time, and a restored chat's first token against reading the
-- conversation. It fails unless the first is twice as fast, with the same texts, and the second ten times.
-- The processor's seconds are given too, since on a software device they still tell where the machine is busy.
local glnn = require "glnn"
local list = require "glnn.base.list"

local TOKENS, HISTORY, STEP = 24, 1000, 0.05
local GREEDY = { max_tokens = TOKENS, temperature = 0 }
local PLACES = { "an inn", "a forge", "a mill", "a ferry" }

local llm = glnn.text.load(assert(arg[1], "give a model"), { weights = arg[2] })
llm.tokenizer.stop_ids = {}
print(llm)

local function timed(work, ...)
  local wall, processor = glnn.clock(), os.clock()
  local result = work(...)
  return { wall = glnn.clock() - wall, processor = os.clock() - processor, result = result }
end

local function row(name, time) print(("%-28s %8.3f %10.3f"):format(name, time.wall, time.processor)) end

local function ratio(name, slow, fast)
  print(("%-28s %7.1fx %9.1fx"):format(name, slow.wall / fast.wall, slow.processor / fast.processor))
  return slow.wall / fast.wall
end

local chats = list.map(PLACES, function(place) return llm:chat { system = ("You keep %s."):format(place) } end)

-- The turn is taken back each time, so after the first round a prompt is in its cache and only writing is timed.
local function answer(group, seconds)
  local scheduler = glnn.scheduler()
  local replies = list.map(group, function(chat)
    chat.messages = { chat.messages[1] }
    return scheduler:add(chat:start("Tell me of your day.", GREEDY))
  end)
  repeat
  until scheduler:step(seconds)
  return list.map(replies, function(reply) return (reply:result()) end)
end

local function answer_in_turn()
  return list.map(chats, function(chat) return answer({ chat }, STEP)[1] end)
end

answer(chats, math.huge) -- makes the plan of a batch
local alone, together = timed(answer_in_turn), timed(answer, chats, STEP)
local are_same = list.equal(alone.result, together.result)
print(("%-28s %8s %10s"):format("seconds", "wall", "processor"))
row(("4 x %d tokens, in turn"):format(TOKENS), alone)
row("together", together)
local batching = ratio(are_same and "the same texts" or "THE TEXTS DIFFER", alone, together)

local messages = {}
repeat
  local day = #messages / 2 + 1
  table.insert(messages, { role = "user", content = ("Who came by on day %d?"):format(day) })
  table.insert(messages, { role = "assistant", content = ("%d riders, who went north in the rain."):format(day + 1) })
until #llm.tokenizer:encode_chat(messages) >= HISTORY

local FIRST = { max_tokens = 1, temperature = 0 }
local path, chat = os.tmpname(), llm:chat { messages = messages }
local reading = timed(chat.ask, chat, "And today?", FIRST)
chat.messages = messages
chat:save(path, { cache = true })
chat:close() -- or the restored chat would copy from it
local restoring = timed(function() return (llm:load_chat(path):ask("And tomorrow?", FIRST)) end)
os.remove(path)
os.remove(path .. ".cache")
row(("%d tokens, read"):format(#llm.tokenizer:encode_chat(messages)), reading)
row("restored", restoring)
local restored = ratio("to the first token", reading, restoring)
os.exit(are_same and batching >= 2 and restored >= 10 and 0 or 1)
