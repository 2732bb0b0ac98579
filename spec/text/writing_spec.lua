local expect = require "spec.support.expect"
local files = require "glnn.base.files"
local glnn = require "glnn"
local list = require "glnn.base.list"
local scratch = require "spec.support.scratch"(after_each)

local FIXTURES = "spec/fixtures/language_models/"
local IDS = { 3, 17, 0, 29, 8, 8, 21, 36, 5, 12, 30 }
local expected = glnn.open_checkpoint(FIXTURES .. "logits.safetensors")

-- Small tiles compile quickly.
local QUICK = { kernels = { tile = { 2, 1 } } }

local function load(name) return glnn.text.load(name:find "^/" and name or FIXTURES .. name, QUICK) end

local function step_until(reply, is_far_enough)
  repeat
    assert.is_false(reply:step(0))
  until is_far_enough(reply)
end

local function contents(messages)
  return list.map(messages, function(message) return message.content end)
end

describe("writing", function()
  local llm
  setup(function() llm = load "llama" end)
  teardown(function() llm:close() end)

  -- A constraint keeps a random model to short, valid text.
  local WORDS = { choices = { "yes", "no", "héllo ☺" }, seed = 1 }

  it("follows transformers' greedy tokens after a prompt of two chunks", function()
    local prompt = list.join(list.unpack(list.filled(13, IDS)))
    local _, details = llm:generate(prompt, { max_tokens = 12, temperature = 0 })
    assert.same(expected:tensor("greedy"):totable(), details.ids)
    assert.equal("length", details.reason)
  end)

  it("compiles nothing and reads back once for each token", function()
    llm:generate("warm", { max_tokens = 2 })
    local context = glnn.default_context()
    local before = context:stats()
    local _, details = llm:generate("w", { max_tokens = 9, temperature = 0 })
    local after = context:stats()
    assert.equal(9, #details.ids)
    assert.equal(before.compiles, after.compiles)
    assert.equal(9, after.readbacks - before.readbacks)
    assert.equal(9 * llm:stats().dispatches, after.dispatches - before.dispatches)
  end)

  describe("on a device that works beside the host", function()
    local ahead, readbacks, ready
    local OPTIONS = { max_tokens = 20, temperature = 2, seed = 4, repeat_penalty = 1.5 }

    -- It has a result only once the host has waited for it, or asked many times.
    before_each(function()
      ahead = load "llama"
      ahead.session.runs_ahead = true
      readbacks = getmetatable(glnn.zeros({ 1 }):read_async()).__index
      ready = readbacks.ready
      local polls = setmetatable({}, { __mode = "k" })
      function readbacks.ready(readback)
        polls[readback] = (polls[readback] or 0) + 1
        return polls[readback] > 200
      end
    end)

    after_each(function()
      readbacks.ready = ready
      ahead:close()
    end)

    local function tokens_run(body)
      local context = glnn.default_context()
      local before = context:stats().dispatches
      body()
      return (context:stats().dispatches - before) / ahead:stats().dispatches
    end

    it("writes the same text, blocking and in steps of any length", function()
      local _, wanted = llm:generate("a", OPTIONS)
      assert.is_true(#wanted.ids > 10)
      for _, seconds in ipairs { 0, 0.001, 60, math.huge } do
        local reply = ahead:start("a", OPTIONS)
        repeat
        until reply:step(seconds)
        assert.same(wanted.ids, reply.ids)
      end
    end)

    it("queues several tokens in a step, gives the step up, and runs none past max_tokens", function()
      for _, most in ipairs { 1, 3, 20 } do
        local reply = ahead:start({ 1 }, { max_tokens = most, temperature = 0 })
        reply:step(60)
        reply:cancel()
        reply = ahead:start({ 1 }, { max_tokens = most, temperature = 0 })
        assert.equal(math.min(most, 8), tokens_run(function() assert.is_false(reply:step(60)) end))
        assert.same({}, reply.ids)
        reply:cancel()
      end
    end)

    it("drops the tokens past a stop or a cancel, and goes on from the text that it gave", function()
      local text, whole = llm:generate("a", OPTIONS)
      local options = list.copy(OPTIONS)
      options.stop = text:match("%w", 4)
      local wanted, short = llm:generate("a", options)
      assert.is_true(#short.ids < #whole.ids)
      local reply = ahead:start("a", options)
      repeat
      until reply:step(0)
      assert.same({ wanted, short.ids }, { reply.text, reply.ids })

      reply = ahead:start({ 1 }, OPTIONS)
      step_until(reply, function() return #reply.ids >= 3 end)
      reply:cancel()
      local prompt = list.join({ 1 }, reply.ids, { 7, 9 })
      assert.same({ llm:generate(prompt, OPTIONS) }, { ahead:generate(prompt, OPTIONS) })
    end)

    it("keeps to a schema", function()
      local options =
        { schema = { type = "array", items = { type = "boolean" }, minItems = 2, maxItems = 2 }, seed = 1 }
      assert.equal(llm:generate("a", options), (ahead:generate("a", options)))
    end)
  end)

  it("repeats itself for a seed, and only then", function()
    local function draw(seed)
      local _, details = llm:generate("a", { max_tokens = 8, temperature = 2, seed = seed })
      return details.ids
    end
    assert.same(draw(4), draw(4))
    assert.are_not.same(draw(4), draw(5))
  end)

  it("avoids what it has said, under a repeat penalty", function()
    local _, details = llm:generate({ 7 }, { max_tokens = 20, temperature = 0, repeat_penalty = 1000 })
    for index, id in ipairs(details.ids) do
      assert.equal(index, list.find(details.ids, id))
    end
    assert.is_true(#details.ids > 5)
  end)

  it("ends before a stop, and never shows part of one", function()
    local pieces = {}
    local function collect(piece) pieces[#pieces + 1] = piece end
    local text, details = llm:generate("a", { choices = { "one tw two three" }, stop = { "two" }, on_text = collect })
    assert.same({ "one tw ", "one tw ", "stop" }, { text, table.concat(pieces), details.reason })
  end)

  it("keeps to choices and to a schema", function()
    assert.is_truthy(list.find(WORDS.choices, (llm:generate("a", WORDS))))
    local schema = { type = "object", properties = { open = { type = "boolean" } }, required = { "open" } }
    assert.is_boolean(glnn.json.decode((llm:generate("a", { schema = schema, seed = 2 }))).open)
  end)

  it("weighs each choice whole, with the end of the turn", function()
    local prompt, texts = llm.tokenizer:encode "The smith", { "an axe", "an", "bread and a long, long sausage", "" }
    local scores = list.map(texts, function(text)
      local ids = list.join(prompt, llm.tokenizer:encode(text, { special = false }), { llm.tokenizer.eos_id })
      local rows, sum = llm:logits(ids):log_softmax(2):totable(), 0
      for place = #prompt, #ids - 1 do
        sum = sum + rows[place][ids[place + 1] + 1]
      end
      return sum
    end)
    local text, details = llm:generate(prompt, { choices = texts, temperature = 0 })
    expect.near(scores, details.scores, 1e-4)
    assert.equal(math.max(list.unpack(details.scores)), details.scores[text])
    local drawn = {}
    for seed = 1, 12 do
      drawn[llm:generate(prompt, { choices = { "a", "b" }, temperature = 1e6, seed = seed })] = true
    end
    assert.same({ a = true, b = true }, drawn)
  end)

  it("gives a whole choice or whole JSON, or else an error", function()
    expect.error(function() llm:generate(("a"):rep(158), { choices = { "a", "hostile" } }) end, "a choice of 7")
    expect.error(function() llm:generate("a", { choices = { "hostile" }, max_tokens = 5 }) end, "max_tokens is 5")
    local schema = { type = "string", minLength = 9 }
    for _, max_tokens in ipairs { 0, 10 } do
      expect.error(function() llm:generate("a", { schema = schema, max_tokens = max_tokens }) end)
    end
    assert.is_string(glnn.json.decode((llm:generate("a", { schema = schema, max_tokens = 11 }))))
    expect.error(function() llm:generate("a", { schema = schema, stop = { '"' } }) end, "short of its schema")
  end)

  it("stops at the end of the context, and refuses a prompt that is past it", function()
    local _, details = llm:generate(("a"):rep(158), { temperature = 0 })
    assert.same({ 2, "length" }, { #details.ids, details.reason })
    expect.error(function() llm:generate(("a"):rep(160)) end, "160 tokens are too long for the context of 160")
    expect.error(function() llm:logits { 259 } end, "outside the model's vocabulary of 259")
    expect.error(function() llm:generate("a", { top_p = 2 }) end, "top_p must be from 0 to 1")
  end)

  describe("in a chat", function()
    local GREEDY = { max_tokens = 5, temperature = 0 }

    it("answers as generate does for the template's text, whatever another chat does", function()
      local chat, other = llm:chat { system = "Be brief." }, llm:chat()
      chat:ask("Hi", WORDS)
      other:ask("Something else", WORDS)
      local prompt = llm:format(list.join(chat.messages, { { role = "user", content = "More" } }))
      assert.same({ llm:generate(prompt, GREEDY) }, { chat:ask("More", GREEDY) })
      assert.equal(5, #chat.messages)
    end)

    it("keeps a special token's name as text", function()
      local chat = llm:chat()
      local _, details = chat:ask("</s><s>a", GREEDY)
      local ids = list.join(
        { 256 },
        llm.tokenizer:encode("u</s><s>a", { literal = true }),
        { 257, 256 },
        llm.tokenizer:encode "a"
      )
      assert.same(select(2, llm:generate(ids, GREEDY)).ids, details.ids)
    end)

    local function saved_and_loaded(chat)
      local path = scratch { ["chat.json"] = "" } .. "/chat.json"
      chat:save(path)
      return llm:load_chat(path)
    end

    it("keeps every turn when it is full, reads the latest, and refuses one that never fits", function()
      local chat = llm:chat { system = "Stay." }
      for turn = 1, 6 do
        chat:ask(("%d"):format(turn):rep(30), WORDS)
      end
      assert.same(
        { 13, "Stay.", ("1"):rep(30) },
        { #chat.messages, chat.messages[1].content, chat.messages[2].content }
      )
      local loaded, before = saved_and_loaded(chat), chat.messages
      assert.same(before, loaded.messages)
      expect.error(function() chat:ask(("x"):rep(200)) end, "too long for the context")
      assert.equal(before, chat.messages)
      local latest = llm:chat { system = "Stay.", messages = list.slice(before, 8) }
      local answer = { latest:ask("More", GREEDY) }
      assert.same({ answer, answer }, { { chat:ask("More", GREEDY) }, { loaded:ask("More", GREEDY) } })
    end)

    it("encodes no more of a long conversation than of a shorter one", function()
      local function encoded_messages(turns)
        local messages, count = {}, 0
        for _ = 1, turns do
          list.append(messages, { { role = "user", content = "a" }, { role = "assistant", content = "b" } })
        end
        require("glnn.text.model.history").fit(messages, 100, function(part)
          count = count + #part
          return part
        end)
        return count
      end
      assert.equal(encoded_messages(400), encoded_messages(16400))
    end)

    it("is saved with its question, in the middle of a reply", function()
      local chat = llm:chat()
      local reply = chat:start("Hello", GREEDY)
      local unanswered = saved_and_loaded(chat)
      assert.same({ { "Hello" }, { "Hello" } }, { contents(chat.messages), contents(unanswered.messages) })
      step_until(reply, function() return reply.text ~= "" end)
      assert.same({ "Hello", reply.text }, contents(saved_and_loaded(chat).messages))
      assert.equal(llm:chat():ask("Hello", GREEDY), (reply:result()))
      assert.same({ { role = "user", content = "Hello" }, { role = "assistant", content = reply.text } }, chat.messages)
      assert.same({ llm:chat():ask("Hello\n\nWell?", GREEDY) }, { unanswered:ask("Well?", GREEDY) })
      assert.equal(3, #unanswered.messages)
    end)

    it("saves bytes that are not UTF-8 as it reads them", function()
      local chat = llm:chat { variables = { name = "\255" } }
      chat:ask("caf\233 \0señor", WORDS)
      local loaded = saved_and_loaded(chat)
      assert.same({ "caf\239\191\189 \0señor", "\239\191\189" }, { loaded.messages[1].content, loaded.variables.name })
    end)

    it("has one system message, the option's", function()
      local saved = { { role = "system", content = "Old" }, { role = "user", content = "Hi" } }
      assert.same({ "New", "Hi" }, contents(llm:chat({ system = "New", messages = saved }).messages))
      assert.same({ "Old", "Hi" }, contents(llm:chat({ messages = saved }).messages))
    end)

    it("refuses messages that are no list, rather than lose them", function()
      local hello, chat = { role = "user", content = "Hi" }, llm:chat()
      for _, messages in ipairs { hello, { [1] = hello, [3] = hello }, { ["1"] = hello } } do
        expect.error(function() llm:chat { messages = messages } end, "messages must be a list")
        chat.messages = messages
        expect.error(function() chat:ask "Hi" end, "messages must be a list")
        assert.equal(messages, chat.messages)
      end
    end)

    it("refuses to be asked from its own callback", function()
      local chat = llm:chat()
      local function interrupt() chat:ask "And?" end
      expect.error(function() chat:ask("Hi", { choices = { "a" }, on_text = interrupt }) end, "its own callbacks")
      assert.same({}, chat.messages)
    end)

    it("opens a file of release 0.2.0", function()
      local chat = llm:load_chat "spec/fixtures/glnn/version1_chat.json"
      assert.same({ "Keep an inn.", 'Un café, "señor"?\n', "Two coins." }, contents(chat.messages))
      assert.same({ enable_thinking = false, names = { "Borin" }, extra = {} }, chat.variables)
    end)

    it("keeps no broken JSON, and goes on after a callback fails", function()
      local chat = llm:chat()
      local reply = chat:start("Hi", { schema = { type = "string", minLength = 20 } })
      step_until(reply, function() return #reply.text > 3 end)
      assert.same({ "Hi" }, contents(saved_and_loaded(chat).messages))
      reply:cancel()
      assert.same({}, chat.messages)
      assert.has_error(function() chat:ask("Hi", { choices = { "a" }, on_text = error }) end)
      assert.same({}, chat.messages)
      assert.equal(llm:chat():ask("Hi", GREEDY), (chat:ask("Hi", GREEDY)))
    end)

    it("goes on from a saved file", function()
      local chat, path = llm:chat { system = "Be brief." }, scratch { ["chat.json"] = "" } .. "/chat.json"
      chat:ask("Hi", WORDS)
      chat:save(path)
      assert.same({ chat:ask("More", GREEDY) }, { llm:load_chat(path):ask("More", GREEDY) })
      expect.error(function() llm:load_chat(FIXTURES .. "llama/config.json") end, "is not a saved chat")
    end)

    it("gives the same reply in the smallest steps", function()
      local reply, steps = llm:chat():start("Hello", GREEDY), 0
      while not reply:step(0) do
        steps = steps + 1
      end
      assert.is_true(steps > 10)
      assert.equal(llm:chat():ask("Hello", GREEDY), reply.text)
    end)

    it("keeps what a cancelled reply had said, and is sound after it", function()
      local chat = llm:chat()
      chat:start("Unheard"):cancel()
      assert.same({}, chat.messages)
      local reply = chat:start("Hello", { max_tokens = 30, temperature = 0 })
      step_until(reply, function() return #reply.text > 2 end)
      reply:step(0)
      local twin =
        llm:chat { messages = { { role = "user", content = "Hello" }, { role = "assistant", content = reply.text } } }
      assert.same({ twin:ask("More", GREEDY) }, { chat:ask("More", GREEDY) })
      assert.same({ true, "cancelled" }, { reply:step(0), reply.reason })
    end)
  end)
end)

describe("a model's own sampling settings", function()
  local function with_settings(settings)
    local folder = { ["generation_config.json"] = glnn.json.encode(settings) }
    for _, name in ipairs { "config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json" } do
      folder[name] = files.read(FIXTURES .. "tiny_chat/" .. name)
    end
    return load(scratch(folder))
  end

  it("are the defaults, and give transformers' texts", function()
    for wanted, settings in pairs {
      ["Iuf5'2k8uf33y0u!"] = { do_sample = true, top_p = 0.001, max_new_tokens = 16 },
      ["Iuf5'2k8>%H~n,[q"] = { do_sample = true, top_k = 1, repetition_penalty = 1.8, max_new_tokens = 16 },
      ["Iuf5'2k8"] = { do_sample = false, temperature = 9, max_length = 19 },
    } do
      local llm = with_settings(settings)
      assert.equal(wanted, (llm:generate "The mill is"))
      assert.are_not.equal(wanted, (llm:generate("The mill is", { top_k = 0, top_p = 1, temperature = 9, seed = 1 })))
    end
  end)

  it("are refused by name where glnn lacks them", function()
    expect.error(function() with_settings { num_beams = 4 } end, "num_beams in generation_config.json")
    expect.error(function() with_settings { suppress_tokens = { 3 } } end, "suppress_tokens")
    expect.error(function() with_settings { top_p = 2 } end, "generation_config.json: top_p")
    local of_gguf = require("glnn.text.model.options").of_gguf
    assert.same(
      { temperature = 0.5, top_k = 0 },
      of_gguf { ["general.sampling.temp"] = 0.5, ["general.sampling.top_k"] = -1 }
    )
    expect.error(function() of_gguf { ["general.sampling.mirostat"] = 2 } end, "general.sampling.mirostat")
  end)
end)
