-- A model with recurrent states must write what it would have written from the start, whatever it read before.
local files = require "glnn.base.files"
local glnn = require "glnn"
local list = require "glnn.base.list"
local scratch = require "spec.support.scratch"(after_each)

local FIXTURES = "spec/fixtures/language_models/"
local GREEDY = { max_tokens = 6, temperature = 0 }

local function load(name)
  local contents = {}
  for _, file in ipairs { "config.json", "model.safetensors" } do
    contents[file] = files.read(FIXTURES .. "families/" .. name .. "/" .. file)
  end
  for _, file in ipairs { "tokenizer.json", "tokenizer_config.json" } do
    contents[file] = files.read(FIXTURES .. "llama/" .. file)
  end
  return glnn.text.load(scratch(contents), { kernels = { tile = { 2, 1 } } })
end

local function written(llm, prompt) return select(2, llm:generate(prompt, GREEDY)).ids end

-- `logits` always reads from the start.
local function from_start(llm, prompt)
  local text = list.slice(prompt)
  for _ = 1, GREEDY.max_tokens do
    table.insert(text, llm:logits(text)[-1]:argmax():item() - 1)
  end
  return list.slice(text, #prompt + 1)
end

describe("recurrent states", function()
  for _, name in ipairs { "lfm2", "qwen35" } do
    it(
      "of " .. name .. " follow a prompt that is repeated, lengthened, cut or changed, after a cancelled reply",
      function()
        local llm = load(name)
        local long = list.map(list.range(1, 30), function(place) return place * 7 % 37 end)
        local prompts = { long, long, list.join(long, { 1, 2 }), list.slice(long, 1, 26), list.with(long, 3, 0), { 5 } }
        local got = list.map(prompts, function(prompt, index)
          local reply = llm:start(prompt, GREEDY)
          for _ = 1, index * index do
            reply:step(0)
          end
          reply:cancel()
          return written(llm, prompt)
        end)
        assert.same(list.map(prompts, function(prompt) return from_start(llm, prompt) end), got)
        llm:close()
      end
    )
  end

  it("survive a reply that is cancelled at any step, the scoring of choices and an edited history", function()
    local llm = load "lfm2"
    local chat = llm:chat { system = "You keep the inn at the mill." }
    local function check()
      local fresh = llm:chat()
      fresh.messages = list.map(chat.messages, list.copy)
      assert.same(select(2, fresh:ask("Hi", GREEDY)).ids, select(2, chat:ask("Hi", GREEDY)).ids)
      fresh:close()
      chat.messages = list.slice(chat.messages, 1, 1)
    end
    for steps = 1, 60, 7 do
      local reply = chat:start("Who?", GREEDY)
      for _ = 1, steps do
        reply:step(0)
      end
      reply:cancel()
      check()
    end
    local choices = { choices = { "ale", "a bed for the night, please", "a bean" }, temperature = 0 }
    chat:ask("Well?", choices)
    check()
    chat.messages[1].content = "You kept the inn at the mill."
    check()
    llm:close()
  end)
end)
