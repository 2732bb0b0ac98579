local expect = require "spec.support.expect"
local glnn = require "glnn"
local json = require "glnn.files.json"
local list = require "glnn.base.list"
local scratch = require "spec.support.scratch"(after_each)

local function chirp(count, rate)
  return glnn.tensor(list.map(list.range(0, count - 1), function(index)
    local time = index / rate
    return 0.3 * math.sin(2 * math.pi * (200 + 900 * time) * time)
  end))
end

describe("a recognizer", function()
  local cases = json.load("spec/speech/fixtures/heard.json")
  local recognizer

  setup(function()
    local loading = glnn.job(glnn.speech.recognizer, "spec/speech/fixtures/whisper")
    assert.is_false(loading:step(0))
    recognizer = loading:result()
  end)

  it("hears what transformers does, in one window or several, with times or without", function()
    for _, case in ipairs(cases) do
      local text, segments = recognizer:transcribe(chirp(case.samples, 16000), case.options)
      assert.same(case.segments, list.map(segments, function(segment) return { segment.start, segment.text } end))
      assert.equal(table.concat(list.map(case.segments, function(segment) return segment[2] end), " "), text)
      assert.is_true(segments[#segments].stop <= case.samples / 16000)
    end
  end)

  it("can be stepped, and its jobs wait their turn", function()
    local sound, seen = chirp(16000, 16000), {}
    local earlier = recognizer:start(sound)
    for _ = 1, 20 do
      earlier:step(0)
    end
    local job = recognizer:start(sound, { on_segment = function(segment) seen[#seen + 1] = segment end })
    repeat
    until job:step(0.01)
    local _, segments, language = job:result()
    assert.same({ "done", segments, cases[1].segments[1][2] }, { earlier.status, seen, seen[1].text })
    assert.truthy(list.find(recognizer.languages, language))
  end)

  it("mixes and resamples files and tensors alike", function()
    local stereo, path = chirp(30000, 44100):expand(2, -1), scratch { ["a.wav"] = "" } .. "/a.wav"
    glnn.audio.save(path, stereo, 44100, { encoding = "float32" })
    assert.same({ recognizer:transcribe(stereo, { rate = 44100 }) }, { recognizer:transcribe(path) })
  end)

  it("hears nothing in an empty or silent recording", function()
    for _, sound in ipairs { glnn.zeros { 1, 0 }, glnn.ones { 5 }, glnn.zeros { 40000 }, glnn.full({ 9000 }, 0.01) } do
      assert.same({ "", {} }, { recognizer:transcribe(sound) })
    end
  end)

  it("names what is wrong", function()
    expect.error(function() recognizer:transcribe(glnn.ones { 9 }, { language = "tlh" }) end, "de, en", "tlh")
    expect.error(function() recognizer:transcribe { 0.5 } end, "a tensor of samples")
    expect.error(function() recognizer:transcribe(glnn.full({ 999 }, math.huge)) end, "infinity")
    expect.error(function() glnn.speech.recognizer(scratch {}) end, "no config.json")
    expect.error(function() glnn.speech.recognizer(scratch { ["config.json"] = '{"model_type":"bert"}' }) end, "bert")
  end)
end)
