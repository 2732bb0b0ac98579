local files = require "glnn.base.files"
local expect = require "spec.support.expect"
local glnn = require "glnn"
local list = require "glnn.base.list"
local scratch = require "spec.support.scratch"(after_each)
local shell = require "spec.support.shell"

-- Small random checkpoints, and transformers' results for these ids.
local FIXTURES = "spec/fixtures/language_models/"
local IDS = { 3, 17, 0, 29, 8, 8, 21, 36, 5, 12, 30 }
local expected = glnn.open_checkpoint(FIXTURES .. "logits.safetensors")

-- Small tiles compile quickly.
local QUICK = { kernels = { tile = { 2, 1 } } }

local function load(name, options)
  options = list.copy(options or {})
  options.kernels = QUICK.kernels
  return glnn.text.load(name:find "^/" and name or FIXTURES .. name, options)
end

local function largest_error(llm, name) return (llm:logits(IDS) - expected:tensor(name)):abs():max():item() end

describe("a language model", function()
  for _, name in ipairs { "llama", "llama3", "mistral", "qwen2", "qwen3", "gemma3", "gpt2" } do
    it("gives transformers' logits for " .. name .. ", from a folder and from GGUF", function()
      for _, path in ipairs { name, name ~= "mistral" and name .. ".gguf" or nil } do
        local llm = load(path)
        assert.near(0, largest_error(llm, name), 5e-3, path)
        llm:close()
      end
    end)
  end

  it("is smaller when quantized at load, and gives transformers' logits for weights rounded by gguf", function()
    local stored, q8, q4 = load "llama", load("llama", { weights = "q8" }), load("llama", { weights = "q4" })
    assert.is_true(q8:stats().weight_bytes < stored:stats().weight_bytes)
    assert.is_true(q8:stats().dispatches <= stored:stats().dispatches) -- a cache of halves needs no casts
    assert.near(0, largest_error(q8, "llama.q8"), 5e-3)
    assert.near(0, largest_error(q4, "llama.q4"), 5e-3)
    assert.equal(2 * 2 * 2 * 160 * 8 * 4, stored:stats().cache_bytes)
  end)

  it("gives all of its memory back when it is closed, with its chats'", function()
    local context = glnn.context()
    finally(function() context:close() end)
    local llm = load("llama", { context = context })
    local first, second = llm:chat(), llm:chat()
    first:ask("Hi", { max_tokens = 2 })
    local reply = second:start "Hi"
    reply:step(0)
    local held = context:stats().bytes
    llm:close()
    collectgarbage()
    context:collect()
    assert.is_true(context:stats().bytes < held / 20)
    assert.equal("cancelled", reply.reason)
    expect.error(function() first:ask "Hi" end, "is closed")
    expect.error(function() llm:generate "Hi" end, "the language model is closed")
  end)

  it("runs the chat example", function()
    local interpreter = rawget(_G, "jit") and "luajit" or "lua5.4"
    local output, status = shell(("printf 'Hi\\r\\n' | %s examples/chat.lua %sllama"):format(interpreter, FIXTURES))
    assert.equal(0, status, output)
    assert.matches("^> .*\n> $", output)
  end)

  it("takes a user's own architecture", function()
    local Bigram = glnn.nn.Module "Bigram"
    function Bigram:init(config, weights)
      self.table = glnn.text.layers.Embedding(weights:within "table", config:count "vocab_size", 2)
      self.head = glnn.text.layers.Head(config, weights:within "lm_head", self.table)
    end
    function Bigram:forward(ids) return self.table(ids) end
    glnn.text.architectures.bigram = Bigram
    finally(function() glnn.text.architectures.bigram = nil end)
    local folder =
      scratch { ["config.json"] = '{ "model_type": "bigram", "vocab_size": 2 }', ["model.safetensors"] = "" }
    glnn.safetensors.save(folder .. "/model.safetensors", { ["table.weight"] = glnn.tensor { { 1, 2 }, { 3, 4 } } })
    expect.near({ { 11, 25 }, { 5, 11 } }, load(folder):logits { 1, 0 })
  end)

  describe("refuses", function()
    local function changed(name, changes, file)
      local config = glnn.json.load(FIXTURES .. name .. "/config.json")
      for key, value in pairs(changes) do
        config[key] = value
      end
      file = file or "model.safetensors"
      local folder =
        scratch { ["config.json"] = glnn.json.encode(config), [file] = files.read(FIXTURES .. name .. "/" .. file) }
      return function() load(folder) end
    end

    it("what it lacks, by name", function()
      expect.error(changed("llama", { model_type = "mamba" }), "unsupported architecture 'mamba'")
      expect.error(changed("llama", { hidden_act = "xielu" }), "unsupported hidden_act in config.json: 'xielu'")
      expect.error(changed("llama", { rope_scaling = { type = "longrope" } }), "rope_scaling: 'longrope'")
      expect.error(changed("llama", { quantization_config = { quant_method = "awq" } }), "quantization_config: 'awq'")
    end)

    it("a config that disagrees with the weights", function()
      expect.error(changed("llama", { intermediate_size = 48 }), "gate_proj.weight is 24x32, not 48x32")
      expect.error(changed("llama", { num_hidden_layers = 1e9 }), "lack layers.2.")
      expect.error(changed("llama", { num_hidden_layers = 1 }), "no use for 'model.layers.1.")
      expect.error(changed("llama", { tie_word_embeddings = false }), "lack lm_head.weight")
      expect.error(changed("llama", { hidden_size = "wide" }), "hidden_size in config.json must be a number")
    end)

    it("a missing shard, and a cut GGUF file", function()
      expect.error(changed("qwen2", {}, "model.safetensors.index.json"), "shard", "is missing")
      local path = scratch { ["cut.gguf"] = files.read(FIXTURES .. "qwen3.gguf"):sub(1, -200) } .. "/cut.gguf"
      expect.error(function() load(path) end, "cut.gguf")
    end)

    it("options out of range", function()
      expect.error(function() load("gpt2", { context_length = 17 }) end, "over the model's 16")
      expect.error(function() load("gpt2", { weights = "q3" }) end, "stored, q8, q4")
    end)
  end)
end)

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

  it("stops at the end of the context, and refuses a prompt that is past it", function()
    local _, details = llm:generate(("a"):rep(158), { choices = { "long" } })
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

    it("drops its oldest turns when it is full, and refuses one that never fits", function()
      local chat = llm:chat { system = "Stay." }
      for turn = 1, 6 do
        chat:ask(("%d"):format(turn):rep(30), WORDS)
      end
      assert.same({ "Stay.", "user" }, { chat.messages[1].content, chat.messages[2].role })
      assert.is_true(#chat.messages < 9)
      assert.equal(("6"):rep(30), chat.messages[#chat.messages - 1].content)
      local before = chat.messages
      expect.error(function() chat:ask(("x"):rep(200)) end, "too long for the context")
      assert.equal(before, chat.messages)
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
      local reply = chat:start("Hello", { choices = { "a long answer" } })
      repeat
        reply:step(0)
      until reply.text == "a l"
      reply:step(0)
      local twin =
        llm:chat { messages = { { role = "user", content = "Hello" }, { role = "assistant", content = "a l" } } }
      assert.same({ twin:ask("More", GREEDY) }, { chat:ask("More", GREEDY) })
      assert.same({ true, "cancelled" }, { reply:step(0), reply.reason })
    end)
  end)
end)
