-- Where chats keep their keys and values: growth, windows, sharing, saving and batches.
local Session = require "glnn.text.model.session"
local expect = require "spec.support.expect"
local files = require "glnn.base.files"
local glnn = require "glnn"
local list = require "glnn.base.list"
local scratch = require "spec.support.scratch"(after_each)

local LLAMA = "spec/fixtures/language_models/llama"
local QUICK = { kernels = { tile = { 2, 1 } } }
local GREEDY = { max_tokens = 6, temperature = 0 }
local SYSTEM = "You keep an inn on a mountain road, and trust nobody."

-- The tiny Llama under other settings.
local function variant(changes)
  local contents = {}
  for _, name in ipairs { "model.safetensors", "tokenizer.json", "tokenizer_config.json" } do
    contents[name] = files.read(LLAMA .. "/" .. name)
  end
  local config = glnn.json.decode(files.read(LLAMA .. "/config.json"))
  for key, value in pairs(changes) do
    config[key] = value
  end
  contents["config.json"] = glnn.json.encode(config)
  return scratch(contents)
end

-- The same, with something added to each token's features.
local function extended(add, make_state)
  local Extended = glnn.nn.Module "Extended"
  local Llama = glnn.text.architectures.llama
  Extended.defaults = Llama.defaults
  function Extended:init(config, weights)
    self.llama = Llama(config, weights)
    self.head = self.llama.head
    self._state = make_state and make_state(weights)
  end
  function Extended:forward(ids, position) return add(self.llama(ids, position), position, self._state) end
  glnn.text.architectures.extended = Extended
  local llm = glnn.text.load(variant { model_type = "extended" }, QUICK)
  glnn.text.architectures.extended = nil
  return llm
end

-- Counts the tokens that are read from the host.
local function tokens_read(work)
  local run, count = Session.run, 0
  function Session.run(session, ids, ...)
    count = count + #ids
    return run(session, ids, ...)
  end
  local succeeded, problem = pcall(work)
  Session.run = run
  assert(succeeded, problem)
  return count
end

local function ids_of(_, details) return details.ids end

-- What a chat answers when it has nothing to copy, and leaves nothing.
local function alone(llm, messages, question, options)
  local sessions = llm.network.sessions
  llm.network.sessions = {}
  local chat = llm:chat { messages = messages }
  chat.session:keep(0)
  local ids = ids_of(chat:ask(question, options or GREEDY))
  llm.network.sessions = sessions
  chat:close()
  return ids
end

local function system_only(text) return { { role = "system", content = text or SYSTEM } } end

local function finish(scheduler, seconds)
  repeat
  until scheduler:step(seconds)
end

local function saved(chat)
  local path = scratch { ["chat.json"] = "", ["chat.json.cache"] = "" } .. "/chat.json"
  chat:save(path, { cache = true })
  chat:close()
  return path
end

describe("a chat's cache", function()
  local llm
  local chats = {}
  setup(function()
    llm = glnn.text.load(LLAMA, QUICK)
    llm.tokenizer.stop_ids = {}
  end)
  teardown(function() llm:close() end)
  before_each(function() chats = {} end)
  after_each(function()
    for _, chat in ipairs(chats) do
      chat:close()
    end
  end)

  local function own(chat)
    table.insert(chats, chat)
    return chat
  end

  local function new_chat(system) return own(llm:chat { system = system }) end

  it("grows with use, up to the size that the model states", function()
    local chat = new_chat()
    local function bytes()
      local sum = 0
      for _, block in ipairs(chat.session.cache:blocks(1)) do
        sum = sum + block.buffer:size()
      end
      return sum
    end
    chat:ask("Hi", GREEDY)
    assert.is_true(bytes() <= llm:stats().cache_bytes / 5)
    chat:ask("More", { max_tokens = 130 })
    assert.equal(llm:stats().cache_bytes, bytes())
  end)

  it("is copied from a chat with the same system message, which may then change or close", function()
    local wanted = alone(llm, system_only(), "Why?")
    local first, second = new_chat(SYSTEM), new_chat(SYSTEM)
    first:ask("Hello", GREEDY)
    local reply = second:start("Why?", GREEDY)
    assert.is_true(tokens_read(function()
      repeat
        reply:step(0)
      until reply.ids[1]
    end) < 12)
    first:close()
    assert.same(wanted, ids_of(reply:result()))
  end)

  it("is read once for chats that begin together", function()
    local wanted, scheduler = alone(llm, system_only(), "3"), glnn.scheduler()
    local replies = list.map(
      { "1", "2", "3" },
      function(question) return scheduler:add(new_chat(SYSTEM):start(question, GREEDY)) end
    )
    assert.is_true(tokens_read(function() finish(scheduler, 0) end) < 2 * #SYSTEM)
    assert.same(wanted, replies[3].ids)
  end)

  describe("in a file", function()
    local path, wanted
    before_each(function()
      local chat = new_chat(SYSTEM)
      chat:ask("Hello", { choices = { "Go away." } })
      wanted = alone(llm, chat.messages, "Why?")
      path = saved(chat)
    end)

    local function tokens_to_answer()
      local chat = llm:load_chat(path)
      local count = tokens_read(function() assert.same(wanted, ids_of(chat:ask("Why?", GREEDY))) end)
      chat:close()
      return count
    end

    it("spares reading the conversation again", function() assert.is_true(tokens_to_answer() < 12) end)

    it("is ignored if it is damaged anywhere, cut short or of another version", function()
      local whole = files.read(path .. ".cache")
      local function changed(at)
        return whole:sub(1, at - 1) .. string.char((whole:byte(at) + 1) % 256) .. whole:sub(at + 1)
      end
      local cut = { "", whole:sub(1, 30), whole:sub(1, -2) }
      for _, bytes in ipairs(list.join(cut, list.map({ 1, 12, 14, 23, 60, 2000, #whole - 40, #whole }, changed))) do
        files.write(path .. ".cache", bytes)
        assert.is_true(tokens_to_answer() > #SYSTEM)
      end
    end)

    it("serves only as far as the conversation is the same", function()
      local chat = own(llm:load_chat(path))
      chat.messages[2].content = "Good day"
      assert.same(alone(llm, chat.messages, "Why?"), ids_of(chat:ask("Why?", GREEDY)))
    end)

    it("is ignored by a model with other settings", function()
      local other = glnn.text.load(variant {}, QUICK)
      finally(function() other:close() end)
      assert.same({}, other:load_chat(path).session.ids)
    end)

    it("is written in the middle of a reply, and by a chat that has read nothing or is closed", function()
      local chat = own(llm:load_chat(path))
      local reply = chat:start("Why?", GREEDY)
      repeat
        reply:step(0)
      until reply.ids[2]
      chat:save(path, { cache = true })
      assert.same(wanted, ids_of(reply:result()))
      chat:close()
      chat:save(path, { cache = true })
      assert.same({}, own(llm:load_chat(saved(new_chat()))).messages)
      local restored = own(llm:load_chat(path))
      assert.same(alone(llm, restored.messages, "Oh"), ids_of(restored:ask("Oh", GREEDY)))
    end)

    it("opens version 1", function()
      local identity = llm.network.identity
      finally(function() llm.network.identity = identity end)
      llm.network.identity = "fixture"
      local chat = own(llm:load_chat "spec/fixtures/glnn/version1_cached_chat.json")
      assert.is_true(#chat.session.ids > 8)
      assert.same(alone(llm, chat.messages, "Why?"), ids_of(chat:ask("Why?", GREEDY)))
    end)
  end)

  describe("in a batch", function()
    local function options_of(index)
      return { max_tokens = 8 + 3 * index, temperature = 1, seed = index, repeat_penalty = 1.2 }
    end

    local function start(count, scheduler)
      return list.map(
        list.range(1, count),
        function(index) return scheduler:add(new_chat(("s"):rep(index)):start("Hi", options_of(index))) end
      )
    end

    local wanted
    setup(function()
      local scheduler = glnn.scheduler()
      start(2, scheduler)
      finish(scheduler, math.huge) -- makes the batch's plan
      for _, chat in ipairs(chats) do
        chat:close()
      end
      wanted = list.map(
        list.range(1, 5),
        function(index) return alone(llm, system_only(("s"):rep(index)), "Hi", options_of(index)) end
      )
    end)

    local function written(replies)
      return list.map(replies, function(reply) return ids_of(reply:result()) end)
    end

    -- Counts the tokens that each took from a batch.
    local function batched(work)
      local batch, count = llm.network.batch, 0
      function batch.step_token(...)
        local is_batched, logits = getmetatable(batch).step_token(...)
        count = count + (logits and 1 or 0)
        return is_batched, logits
      end
      work()
      batch.step_token = nil
      return count
    end

    it("gives each chat its own text, for any number of them and steps of any length", function()
      for _, case in ipairs { { 4, math.huge }, { 2, 60 }, { 5, 0.001 }, { 3, 0 } } do
        local scheduler = glnn.scheduler()
        local replies = start(case[1], scheduler)
        assert.is_true(batched(function() finish(scheduler, case[2]) end) >= 6 * case[1])
        assert.same(list.slice(wanted, 1, case[1]), written(replies))
      end
    end)

    it("lets go of chats that are dropped", function()
      local sessions = setmetatable({}, { __mode = "v" })
      local function talk()
        local scheduler = glnn.scheduler()
        for index = 1, 2 do
          local chat = llm:chat()
          sessions[index] = chat.session
          scheduler:add(chat:start("Hi", GREEDY))
        end
        finish(scheduler, math.huge)
      end
      coroutine.wrap(talk)()
      for _ = 1, 4 do
        collectgarbage()
      end
      assert.is_nil(next(sessions))
    end)

    it("ends within one step that has time for it", function()
      local scheduler = glnn.scheduler()
      start(3, scheduler)
      assert.is_true(scheduler:step(math.huge))
    end)

    it("keeps tokens in flight, beside a schema", function()
      local schema = { schema = { type = "string", minLength = 12 }, max_tokens = 20, seed = 1 }
      local json, scheduler = alone(llm, {}, "Hi", schema), glnn.scheduler()
      local replies = start(3, scheduler)
      table.insert(replies, scheduler:add(new_chat():start("Hi", schema)))
      local readbacks, polls = getmetatable(glnn.zeros({ 1 }):read_async()).__index, setmetatable({}, { __mode = "k" })
      local ready = readbacks.ready
      finally(function() readbacks.ready = ready end)
      function readbacks.ready(readback)
        polls[readback] = (polls[readback] or 0) + 1
        return polls[readback] > 6
      end
      for _, chat in ipairs(chats) do
        chat.session.runs_ahead = true
      end
      assert.is_true(batched(function() finish(scheduler, 60) end) > 30)
      assert.same({ wanted[1], wanted[2], wanted[3], json }, written(replies))
    end)

    it("goes on when another chat is closed, asked again or taken away, at any moment", function()
      local disturbances = {
        function(chat) chat:close() end,
        function(chat) chat:ask(("x"):rep(40), GREEDY) end,
        function(_, reply) assert.same(wanted[1], ids_of(reply:result())) end,
      }
      for trial = 1, 9 do
        local scheduler = glnn.scheduler()
        local replies = start(3, scheduler)
        repeat
          scheduler:step(0)
        until replies[1].ids[3]
        for _ = 1, 5 * trial do
          scheduler:step(0)
        end
        disturbances[trial % 3 + 1](chats[#chats - 2], replies[1])
        finish(scheduler, 60)
        assert.same({ wanted[2], wanted[3] }, written { replies[2], replies[3] })
      end
    end)

    it("does not wait for a chat whose callback waits for it", function()
      local scheduler = glnn.scheduler()
      local replies, options = start(2, scheduler), options_of(3)
      local pieces = 0
      function options.on_text()
        pieces = pieces + 1
        while pieces > 1 and replies[2].status == "running" do
          glnn.jobs.end_step()
        end
      end
      table.insert(replies, scheduler:add(new_chat("sss"):start("Hi", options)))
      finish(scheduler, 60)
      assert.same(list.slice(wanted, 1, 3), written(replies))
    end)
  end)
end)

describe("a window's cache", function()
  it("stays short, and gives what attention over the whole text does", function()
    local folder = variant { model_type = "mistral", sliding_window = 5, max_position_embeddings = 600 }
    local llm = glnn.text.load(folder, QUICK)
    finally(function() llm:close() end)
    llm.tokenizer.stop_ids = {}
    assert.equal(2 * 2 * (5 + 256) * 2 * 8 * 4, llm:stats().cache_bytes)

    -- Two layers see nine tokens, and rotary positions are relative, so the end of a text gives the same logits.
    local function after(ids) return llm:logits(list.slice(ids, #ids - 8))[9]:totable() end
    local ids = list.map(list.range(1, 600), function(index) return index * index % 251 end)
    local rows = llm:logits(ids):totable()
    for _, length in ipairs { 256, 257, 262, 385, 388, 513, 600 } do
      expect.near(after(list.slice(ids, 1, length)), rows[length], 2e-3)
    end

    local chat = llm:chat { system = ("abcdefg"):rep(35) }
    local prompt = llm.tokenizer:encode_chat(list.join(chat.messages, { { role = "user", content = "Hi" } }))
    local text = list.join(prompt, ids_of(chat:ask("Hi", { max_tokens = 24, temperature = 0 })))
    assert.is_true(chat.session.cache:dropped()[1] > 0)
    local likeliest = llm:logits(list.slice(text, #prompt - 8, #text - 1)):argmax(2):totable()
    assert.same(list.slice(text, #prompt + 1), list.map(list.slice(likeliest, 9), function(index) return index - 1 end))

    chat.messages[3].content = "No."
    local wanted, restored = alone(llm, chat.messages, "Why?"), llm:load_chat(saved(chat))
    assert.is_true(tokens_read(function() assert.same(wanted, ids_of(restored:ask("Why?", GREEDY))) end) < 20)
    restored.messages = system_only(("abcdefg"):rep(5))
    assert.same(alone(llm, restored.messages, "Why?"), ids_of(restored:ask("Why?", GREEDY)))
  end)
end)

describe("a user's family", function()
  local function answer_together(llm)
    local scheduler = glnn.scheduler()
    local replies = list.map({ "a", "bcd" }, function(text) return scheduler:add(llm:chat():start(text, GREEDY)) end)
    finish(scheduler, math.huge)
    assert.same({ alone(llm, {}, "a"), alone(llm, {}, "bcd") }, { replies[1].ids, replies[2].ids })
  end

  it("is not batched if it reads the position itself", function()
    local llm = extended(function(x, position) return x * position:float():sin() end)
    finally(function() llm:close() end)
    answer_together(llm)
  end)

  it("fails only the chat whose row of a batch meets a fault", function()
    local rows = glnn.zeros { 20, 32 }
    local llm = extended(function(x, position) return x + glnn.nn.places(x:select(2, 1), position):embedding(rows) end)
    finally(function() llm:close() end)
    llm.tokenizer.stop_ids = {}
    local scheduler, options = glnn.scheduler(), { max_tokens = 12, temperature = 0 }
    local short = scheduler:add(llm:chat():start("a", options))
    local long = scheduler:add(llm:chat():start("twelve bytes", options), { on_error = function() end })
    finish(scheduler, math.huge)
    assert.equal("done", llm.network.batch.preparation.status)
    assert.same({ "failed", alone(llm, {}, "a", options) }, { long.status, ids_of(short:result()) })
  end)

  it("has its recurrent states shared and saved", function()
    local llm = extended(function(x, position, sum)
      local sums = x:cumsum(1) + sum:read():where(position:gt(1), 0)
      sum:write(sums[-1])
      return x + sums
    end, function(weights) return weights:recurrent_state { 32 } end)
    finally(function() llm:close() end)
    answer_together(llm)

    local wanted = alone(llm, system_only(), "Why?")
    local chats = list.map({ 1, 2, 3 }, function() return llm:chat { system = SYSTEM } end)
    chats[1]:ask("Hello there, my friend", GREEDY)
    chats[2]:ask("Another long question", GREEDY)
    assert.is_true(tokens_read(function() assert.same(wanted, ids_of(chats[3]:ask("Why?", GREEDY))) end) < 20)

    chats[1].messages[3].content = "No."
    wanted = alone(llm, chats[1].messages, "Why?")
    local restored = llm:load_chat(saved(chats[1]))
    assert.is_true(tokens_read(function() assert.same(wanted, ids_of(restored:ask("Why?", GREEDY))) end) < 24)
  end)
end)
