-- What the list of tasks in shell_spec.lua does not show of a load in a job.
local glnn = require "glnn"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local uses = require "spec.task.uses"

local function in_a_job(...) return glnn.job(...):result() end

describe("a rehearsal", function()
  it("makes one plan for sizes up to 64 times its own", function()
    local traces = 0
    local model = glnn.compile(function(x)
      traces = traces + 1
      return x:matmul(glnn.ones { 4, 4 })
    end, { { -1, 4 } }, { pure = true })
    jobs.rehearsal(function() model(glnn.zeros { 8, 4 }) end):result()
    local rehearsed = traces
    for _, rows in ipairs { 2, 3, 100, 512 } do
      assert.equal(16 * rows, model(glnn.ones { rows, 4 }):sum():item())
    end
    assert.equal(rehearsed, traces)
    model(glnn.ones { 513, 4 })
    assert.equal(rehearsed + 1, traces)
  end)

  it("makes that one plan for a running sum too, whose kernels differ with its length", function()
    local traces = 0
    local model = glnn.compile(function(x)
      traces = traces + 1
      return x:cumsum(1)
    end, { { -1, 4 } }, { pure = true })
    jobs.rehearsal(function() model(glnn.zeros { 8, 4 }) end):result()
    local rehearsed = traces
    for _, rows in ipairs { 3, 256, 257, 512 } do
      assert.equal(2 * rows * (rows + 1), model(glnn.ones { rows, 4 }):sum():item())
    end
    assert.equal(rehearsed, traces)
  end)

  it("leaves a model's state alone, also if it is cancelled", function()
    local count = glnn.state { 1 }
    local model = glnn.compile(function(x)
      count:write(count:read() + x)
      return count:read()
    end, { { 1 } })
    assert.equal(1, model({ 1 }):item())
    for steps = 1, 4 do
      local rehearsal = jobs.rehearsal(function() model { 10 } end)
      for _ = 1, steps do
        rehearsal:step(0)
      end
      rehearsal:cancel()
    end
    jobs.rehearsal(function() model { 10 } end):result()
    assert.equal(2, model({ 1 }):item())
  end)
end)

describe("a task that is loaded in a job", function()
  local function noisy_voice()
    local inputs = { { "input", { 1, -1 }, "int64" }, { "input_lengths", { 1 }, "int64" }, { "scales", { 3 } } }
    local ids_of = { _ = { 0 }, ["^"] = { 1 }, ["$"] = { 2 }, a = { 4 } }
    local model = glnn.compile(function(ids) return glnn.randn_like(ids:float()) end, inputs)
    return glnn.speech.voice(model, { config = { audio = { sample_rate = 10 }, phoneme_id_map = ids_of } })
  end

  it("draws the random numbers that it would have drawn", function()
    local function draws(open)
      glnn.manual_seed(5)
      local voice = open(noisy_voice)
      return { glnn.randn({ 2 }):totable(), voice:speak({ "a" }):totable(), voice:speak({ "a" }):totable() }
    end
    assert.same(draws(function(open) return open() end), draws(in_a_job))
  end)

  it("has the memory for five seconds of a voice's sound", function()
    local inputs = { { "input", { 1, -1 }, "int64" }, { "input_lengths", { 1 }, "int64" }, { "scales", { 3 } } }
    local config =
      { audio = { sample_rate = 400 }, phoneme_id_map = { _ = { 0 }, ["^"] = { 1 }, ["$"] = { 2 }, a = { 4 } } }
    local function vocoder(ids)
      local hidden = ids:float():reshape(-1, 1):matmul(glnn.ones { 1, 512 }):softmax(2)
      return hidden:matmul(glnn.ones { 512, 8 })
    end
    local voice = in_a_job(function() return glnn.speech.voice(glnn.compile(vocoder, inputs), { config = config }) end)
    local held = voice.model:stats().activation_bytes
    assert.is_true(voice:speak(("a"):rep(124), { phonemes = true }):size(2) > 5 * voice.rate)
    assert.is_true(held > 0)
    assert.equal(held, voice.model:stats().activation_bytes)
  end)

  it("is the only one to rehearse", function()
    local function dispatches_of(open)
      local before = glnn.default_context():stats().dispatches
      open(noisy_voice)
      return glnn.default_context():stats().dispatches - before
    end
    assert.is_true(dispatches_of(in_a_job) > 0)
    assert.equal(0, dispatches_of(function(open) return open() end))
  end)

  for _, case in ipairs {
    { "a chat, with tools", uses.chat, glnn.text.load, "spec/fixtures/language_models/tiny_chat" },
    { "a search by beams", uses.generate, glnn.text.load, "spec/fixtures/text_models/bart" },
    { "wav2vec2", uses.transcribe, glnn.speech.recognizer, "spec/speech/fixtures/wav2vec2" },
  } do
    it("compiles nothing for " .. case[1], function()
      local context = glnn.context()
      finally(function() context:close() end)
      assert.same({}, uses.after_loading(list.unpack(list.join(list.slice(case, 2), { { context = context } }))))
    end)
  end
end)
