local expect = require "spec.support.expect"
local files = require "glnn.base.files"
local glnn = require "glnn"
local json = require "glnn.files.json"
local scratch = require "spec.support.scratch"(after_each)
local shell = require "spec.support.shell"

local CONFIG = {
  audio = { sample_rate = 10 },
  inference = { noise_scale = 0.5, length_scale = 2, noise_w = 0.25 },
  num_speakers = 2,
  speaker_id_map = { ada = 0, bo = 1 },
  phoneme_id_map = { _ = { 0 }, ["^"] = { 1 }, ["$"] = { 2 }, [" "] = { 3 }, a = { 4 }, ["ə"] = { 5, 6 } },
}

describe("a voice", function()
  -- Its sound is what it was given.
  local inputs = {
    { "input", { 1, -1 }, "int64" },
    { "input_lengths", { 1 }, "int64" },
    { "scales", { 3 } },
    { "sid", { 1 }, "int64" },
  }
  local echo = glnn.compile(
    function(ids, length, scales, speaker)
      return glnn.concat { ids[1]:float(), length:float(), scales, speaker:float() }
    end,
    inputs
  )

  local function voice(phonemize) return glnn.speech.voice(echo, { config = CONFIG, phonemize = phonemize }) end

  it("gives the model Piper's ids and scales, and leaves out unknown phonemes and markers", function()
    local samples, rate = voice():speak("a$ə!", { phonemes = true, speed = 2, speaker = "bo", noise_w = 0 })
    assert.same({ { { 1, 0, 4, 0, 5, 6, 0, 2, 8, 0.5, 1, 0, 1 } }, 10 }, { samples:totable(), rate })
    assert.same({ 1, 0 }, voice():speak({}).shape)
  end)

  it("pauses between sentences, cuts a long one, and can be stepped", function()
    local sentence = { 1, 0, 4, 0, 2, 5, 0.5, 2, 0.25, 0 }
    local job = voice(function(text) return { text, "", text } end):start("a", { pause = 0.3 })
    repeat
    until job:step(0)
    assert.same(expect.flat { sentence, 0, 0, 0, sentence }, expect.flat((job:result())))
    assert.equal(2, voice():speak(("a "):rep(200), { phonemes = true }):eq(0.25):sum():item())
  end)

  it("names what is wrong", function()
    local folder = scratch {
      ["lone.onnx"] = "",
      ["odd.onnx"] = "",
      ["odd.onnx.json"] = "{}",
      ["a.json"] = "\239\187\191" .. json.encode(CONFIG) .. "\r\n",
    }
    expect.error(function() glnn.speech.voice(folder .. "/lone.onnx") end, "lone.onnx.json")
    expect.error(function() glnn.speech.voice(folder .. "/odd.onnx") end, "phoneme_id_map")
    local other = glnn.compile(glnn.relu, { { 1 } })
    expect.error(function() glnn.speech.voice(other, { config = folder .. "/a.json" }) end, "this takes input1")
    expect.error(function() voice():speak("a", { speaker = "cy" }) end, "no speaker 'cy'")
    expect.error(function() voice():speak("a", { speed = 0 }) end, "speed must be from")
    expect.error(function() voice().speak "a" end, "with a colon")
  end)
end)

describe("phonemize", function()
  local phonemize = glnn.speech.phonemize
  local function with_espeak(name, body)
    it(name, function()
      if select(2, shell "espeak-ng --version") ~= 0 then return pending "espeak-ng is not installed" end
      body()
    end)
  end

  with_espeak("gives sentences with their punctuation", function()
    assert.same({ "jˈɛs, nˈoʊ!", "dˈɑːktɚ hˈuː?" }, phonemize "\239\187\191Yes,\r\nno! Dr. Who?")
    assert.same({}, phonemize " ... ")
    expect.error(function() phonemize("a", "zz") end, "failed for 'zz'")
  end)

  with_espeak("takes a player's words as words", function()
    local path = scratch {} .. "/made"
    assert.matches("tˈʌtʃ", phonemize(('--version "$(touch %s)" `touch %s`'):format(path, path))[1], 1, true)
    assert.is_nil(files.size(path))
    assert.same(phonemize "see", phonemize "[[see]]\1")
    expect.error(function() phonemize("a", "en; true") end, "not the name of a language")
  end)

  it("says what to do without espeak-ng", function()
    local interpreter = rawget(_G, "jit") and "luajit" or "lua5.4"
    local output = shell(
      ([[lua=$(command -v %s); PATH=/nowhere $lua -e 'require("glnn").speech.phonemize("a")']]):format(interpreter)
    )
    assert.matches("install it, or give the voice a function", output)
  end)
end)
