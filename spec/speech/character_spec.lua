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
    function self.play(_, samples) self.queued = self.queued + samples:size(2) / RATE end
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

  it("says a spoken tool's line, up to its most sentences", function()
    local guard = character { tools = { t = saying "Halt, you. Go home. Now!" }, max_sentences = 2 }
    local said, calls = guard:ask("Hello", { tool = "t" })
    assert.equal("Halt, you. Go home.", said)
    assert.equal("Halt, you. Go home. Now!", calls[1].result)
    assert.equal("uata", roles(guard))
    assert.equal(calls[1].result, guard.chat.messages[3].content)
    assert.equal(said, last(guard).content)
  end)

  it("keeps only what was played when the next question interrupts it", function()
    local speakers = player()
    local guard = character { tools = { t = saying "Halt, who goes there?" }, player = speakers }
    local answer = guard:start("Hello", { tool = "t" })
    repeat
      answer:step(0)
    until speakers.queued > 0
    speakers.played = speakers.queued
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
    local saved = glnn.json.decode(glnn.json.encode(first.chat.messages))
    local second = character { embedder = embedder, messages = saved, knows = { "MY CAT FELL ASLEEP" } }
    second:ask "my cat fell asleep"
    local question = second.chat.messages[#saved + 1]
    assert.equal("my cat fell asleep", question.words)
    assert.matches("^%(.*My cat fell asleep.*%) my cat fell asleep$", question.content)
    assert.matches("MY CAT FELL ASLEEP", question.content)
  end)

  it("refuses what it cannot use, and is unharmed by a question that is too long", function()
    expect.error(function() glnn.character(llm, embedder) end, "the voice must be")
    expect.error(function() character { pitch = 9 } end, "pitch")
    expect.error(function() character { top_p = 9 } end, "top_p")
    expect.error(function() character { knows = { "a" } } end, "need an embedder")
    expect.error(function() character { tools = { a = saying "", b = saying("", { "a" }) } } end, "all of its tools")
    local guard = character {}
    expect.error(function() guard:ask(("a"):rep(600)) end, "too long")
    guard:ask "Hello"
    assert.equal("ua", roles(guard))
  end)
end)
