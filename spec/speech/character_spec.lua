local expect = require "spec.support.expect"
local glnn = require "glnn"
local list = require "glnn.base.list"

describe("a character", function()
  local RATE = 1000
  local ids = { _ = { 0 }, ["^"] = { 1 }, ["$"] = { 2 } }
  for byte = 32, 126 do
    ids[string.char(byte)] = ids[string.char(byte)] or { byte }
  end
  local inputs = { { "input", { 1, -1 }, "int64" }, { "input_lengths", { 1 }, "int64" }, { "scales", { 3 } } }
  local model = glnn.compile(function(input) return input:float():sin():tile { 1, 10 } end, inputs)
  local config = { audio = { sample_rate = RATE }, phoneme_type = "text", phoneme_id_map = ids }
  local voice = glnn.speech.voice(model, { config = config })
  local llm = glnn.text.load "spec/fixtures/language_models/tiny_chat"
  local embedder = glnn.text.embedder "spec/fixtures/embedders/bert"

  local function character(options)
    options.temperature = 0
    options.max_tokens = 12
    return glnn.character(llm, voice, options)
  end

  local function roles(somebody)
    return table.concat(list.map(somebody.chat.messages, function(message) return message.role:sub(1, 1) end))
  end

  local function last(somebody) return somebody.chat.messages[#somebody.chat.messages] end

  local function saying(line, cues)
    return { run = function() return line end, is_spoken = true, cues = cues }
  end

  -- It has played only as much as a spec says.
  local function player()
    local self = { queued = 0, played = 0 }
    function self.play(_, samples)
      self.queued = self.queued + samples:size(2) / RATE
      self.first = self.first or self.queued
    end
    function self.remaining() return self.queued - self.played end
    function self.stop() self.queued = self.played end
    return self
  end

  it("says what the model writes, and keeps that", function()
    local sounds = {}
    local guard = character { on_sound = function(_, _, details) table.insert(sounds, details.text) end }
    local stream = voice:stream()
    stream:push((llm:chat():ask("Hello", { temperature = 0, max_tokens = 12 })))
    stream:finish()
    local said = guard:ask "Hello"
    assert.is_true(said ~= "" and sounds[1] ~= nil)
    assert.equal(stream:result(), said)
    assert.same(
      { { role = "user", content = "Hello", words = "Hello" }, { role = "assistant", content = said } },
      guard.chat.messages
    )
  end)

  it("says all of a spoken tool's line, whatever its most sentences", function()
    local guard = character { tools = { t = saying "Halt, you. Go home. Now!" }, max_sentences = 2 }
    local said, calls = guard:ask("Hello", { tool = "t" })
    assert.equal("Halt, you. Go home. Now!", said)
    assert.equal("Halt, you. Go home. Now!", calls[1].result)
    assert.equal("uata", roles(guard))
    assert.equal(calls[1].result, guard.chat.messages[3].content)
    assert.equal(said, last(guard).content)
  end)

  it("stops the model at its most sentences", function()
    local guard = character { max_sentences = 2 }
    local answer = guard:start "Hello"
    answer.speech:push "Halt, you. Go home. Now! "
    assert.equal("Halt, you. Go home.", (answer:result()))
  end)

  it("gives a conversation to save at each stage of an answer, and goes on", function()
    local speakers, guard, in_tool = player(), nil, nil
    local function run()
      in_tool = guard:messages()
      return "Halt, caf\233 keeper."
    end
    guard = character { tools = { t = { run = run, is_spoken = true } }, player = speakers }
    local answer = guard:start("Caf\233", { tool = "t" })
    local question = { role = "user", content = "Caf\u{FFFD}", words = "Caf\u{FFFD}", unanswered = true }
    assert.same({ question }, guard:messages())
    repeat
      answer:step(0.01)
    until speakers.queued > 0
    speakers.played = speakers.first
    question.unanswered = nil
    assert.same({ question, "t" }, { in_tool[1], in_tool[3].name })
    local saved = glnn.json.decode(glnn.json.encode(guard:messages()))
    assert.same({ question, "Halt,", "running" }, { saved[1], saved[4].content, answer.status })
    guard:close()
    assert.same(saved, guard:messages())
  end)

  it("lets its chat be asked aside, with a spoken tool", function()
    local guard = character { tools = { t = saying "Halt." } }
    for _ = 1, 2 do
      local _, details = guard.chat:ask("Hello", { tool = "t", max_tokens = 4, remember = false })
      assert.same({ name = "t", arguments = {}, result = "Halt." }, details.calls[1])
      assert.equal("Halt.", (guard:ask("Hello", { tool = "t" })))
    end
  end)

  it("falls silent when a callback raises, and goes on when a question is refused", function()
    local speakers = player()
    local function on_sound() error "no subtitles" end
    local guard = character { tools = { t = saying "Halt, you." }, player = speakers, on_sound = on_sound }
    local answer = guard:start("Hello", { tool = "t" })
    expect.error(function() guard:start("Hello", { tool = "u" }) end, "tool must be one of")
    assert.error_matches(function() answer:result() end, "no subtitles")
    assert.same({ 0, "" }, { speakers.remaining(), last(guard).content })
  end)

  it("keeps only what was played when the next question interrupts it", function()
    local speakers = player()
    local guard = character { tools = { t = saying "Halt, who goes there?" }, player = speakers }
    local answer = guard:start("Hello", { tool = "t" })
    repeat
      answer:step(0)
    until speakers.queued > 0
    speakers.played = speakers.first
    repeat
      answer:step(0)
    until speakers.queued > speakers.played
    assert.equal("Halt,", answer.speech:said())
    guard:start "Me"
    assert.equal("Halt,", (answer:result()))
    assert.equal("Halt,", last(guard).content)
    assert.equal(0, speakers.remaining())

    guard:interrupt()
    assert.same({ role = "user", content = "Me", words = "Me", unanswered = true }, last(guard))
  end)

  it("may be interrupted by its own tool", function()
    local guard
    guard = character { tools = { t = { run = function() guard:interrupt() end } } }
    assert.equal("", (guard:ask("Hello", { tool = "t" })))
    assert.equal("uata", roles(guard))
  end)

  it("calls the tool whose cue is nearest", function()
    local tools = { a = saying("One.", { "my cat" }), b = saying("Two.", { "a kitten is napping" }) }
    local guard = character { tools = tools, embedder = embedder }
    assert.equal("Two.", (guard:ask "A kitten is napping"))
    guard.chat.messages = {}
    assert.equal("One.", (guard:ask "My cat"))
    guard.chat.messages = {}
    assert.same({}, select(2, guard:ask("My cat", { tool = "none" })))
  end)

  it("recalls facts, and what a saved conversation told it, but no question", function()
    local first = character { embedder = embedder }
    first:ask "My cat fell asleep"
    first:ask "my cat fell asleep?"
    local saved = glnn.json.decode(glnn.json.encode(first:messages()))
    local second = character { embedder = embedder, messages = saved, knows = { "MY CAT FELL ASLEEP" } }
    second:ask "my cat fell asleep"
    local question = second.chat.messages[#saved + 1]
    assert.equal("my cat fell asleep", question.words)
    assert.matches("^%(.*My cat fell asleep.*%) my cat fell asleep$", question.content)
    assert.matches("MY CAT FELL ASLEEP", question.content)
  end)

  it("recalls what came with a question, until the conversation is replaced", function()
    local guard = character { embedder = embedder }
    guard:ask "My cat fell asleep. Did yours, friend?"
    guard:ask "my cat fell asleep?"
    assert.equal("(My cat fell asleep.) my cat fell asleep?", guard.chat.messages[3].content)
    guard.chat.messages = {}
    guard:ask "my cat fell asleep?"
    assert.equal("my cat fell asleep?", guard.chat.messages[1].content)
  end)

  it("recalls no more than there is room for", function()
    local guard = character { embedder = embedder, knows = { ("my cat "):rep(80), "My cat" } }
    guard:ask "my cat my cat"
    assert.equal("(My cat) my cat my cat", guard.chat.messages[1].content)
  end)

  it("refuses what it cannot use, and is unharmed by a question that is too long", function()
    expect.error(function() glnn.character(llm, embedder) end, "the voice must be")
    expect.error(function() character { pitch = 9 } end, "pitch")
    expect.error(function() character { top_p = 9 } end, "top_p")
    expect.error(function() character { knows = { "a" } } end, "need an embedder")
    expect.error(function() character { tools = { a = saying "", b = saying("", { "a" }) } } end, "all of its tools")
    expect.error(function() character { knows = { 1 }, embedder = embedder } end, "knows: a text")
    expect.error(function() character { messages = { { role = "user", content = "", words = 1 } } } end, "words")
    local guard = character {}
    expect.error(function() guard:ask(("a"):rep(600)) end, "too long")
    guard:ask "Hello"
    assert.equal("ua", roles(guard))
  end)
end)
