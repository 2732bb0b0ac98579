local expect = require "spec.support.expect"
local files = require "glnn.base.files"
local glnn = require "glnn"
local scratch = require "spec.support.scratch"(after_each)

local audio = glnn.audio

local function tone(hertz, rate, frames)
  local samples = {}
  for frame = 1, frames do
    samples[frame] = 0.5 * math.sin(2 * math.pi * hertz * (frame - 1) / rate)
  end
  return glnn.tensor(samples)
end

-- The filter's reach from each end also covers the silence beyond it.
local function inner_error(expected, actual) return (expected - actual):slice(-1, 200, -200):abs():amax():item() end

describe("resampling", function()
  it("keeps a tone that both rates hold, across blocks and at any ratio", function()
    local cases = { { 44100, 16000, 70001 }, { 48000, 16000, 2000 }, { 16000, 22050, 999 }, { 1200, 1031, 1500 } }
    for _, case in ipairs(cases) do
      local from, to, frames = case[1], case[2], case[3]
      local hertz, resampled = 0.43 * math.min(from, to), math.ceil(frames * to / from)
      local result = audio.resample(tone(hertz, from, frames), from, to)
      assert.same({ resampled }, result.shape)
      assert.is_true(inner_error(tone(hertz, to, resampled), result) < 1e-4, from)
    end
  end)

  it(
    "removes a tone that the new rate cannot hold",
    function() assert.is_true(inner_error(0, audio.resample(tone(8050, 44100, 3000), 44100, 16000)) < 5e-5) end
  )

  it("takes a sound of one frame or none, and refuses what is no sound", function()
    assert.same({ 2, 1 }, audio.resample(glnn.ones { 2, 1 }, 44100, 16000).shape)
    assert.same({ 1, 0 }, audio.resample(glnn.ones { 1, 0 }, 44100, 16000).shape)
    expect.error(function() audio.resample(glnn.ones { 100, 2 }, 8000, 16000) end, "channels x frames")
    expect.error(function() audio.resample(glnn.ones { 100 }, 16, 16000) end, "from 1000 to 768000 Hz")
  end)
end)

describe("raw samples", function()
  it("are interleaved, scaled and clipped", function()
    expect.near({ { 0.5, -1 }, { 0, 1 / 32768 } }, audio.frombytes("\0\64\0\0\0\128\1\0", { channels = 2 }), 0)
    expect.near({ { -1, 0, 0.5 } }, audio.frombytes("\0\128\192", { dtype = "uint8" }), 0)
    assert.equal("\0\64\255\127\0\128\0\0", audio.tobytes(glnn.tensor { { 0.5, -3 }, { 1, 0 } }))
    expect.error(function() audio.frombytes "\0\0\0" end, "not whole frames")
  end)
end)

describe("a sound file", function()
  local stereo = glnn.stack { tone(440, 8000, 5000), tone(900, 8000, 5000) }

  it("is read from a WAV written out by hand", function()
    local header = "RIFF\40\0\0\0WAVEfmt \16\0\0\0\1\0\2\0\68\172\0\0\16\177\2\0\4\0\16\0data\4\0\0\0"
    local samples, rate = audio.decode(header .. "\0\64\0\224")
    expect.near({ { { 0.5 }, { -0.25 } }, 44100 }, { samples:totable(), rate }, 0)
    expect.near({ { 0.125 } }, audio.decode(header .. "\0\64\0\224", { channels = 1 }), 0)
    assert.same({ 1, 0 }, audio.decode(header:sub(1, -5) .. "\0\0\0\0", { rate = 16000, channels = 1 }).shape)
  end)

  it("comes back from each format", function()
    local folder = scratch { ["a.wav"] = "", ["a.FLAC"] = "", ["a.ogg"] = "" }
    for name, tolerance in pairs { ["a.wav"] = 4e-5, ["a.FLAC"] = 4e-5, ["a.ogg"] = 0.1 } do
      audio.save(folder .. "/" .. name, stereo, 8000)
      local samples, rate = audio.load(folder .. "/" .. name)
      assert.same({ { 2, 5000 }, 8000 }, { samples.shape, rate })
      assert.is_true(inner_error(stereo, samples) < tolerance, name)
    end
    for _, format in ipairs { "wav", "flac", "ogg" } do
      assert.same({ 1, 0 }, audio.decode(audio.encode(glnn.zeros { 0 }, 8000, { format = format })).shape)
    end
    assert.is_true(audio.decode(audio.encode(stereo, 8000, { encoding = "float32" })):equal(stereo))
    expect.near({ { 1, -1 } }, audio.decode(audio.encode(glnn.tensor { 7, -7 }, 8000)), 1e-4)
  end)

  it("is mixed and resampled as it loads", function()
    local samples, rate = audio.decode(audio.encode(stereo, 8000), { rate = 16000, channels = 1 })
    assert.equal(16000, rate)
    assert.is_true(inner_error((tone(440, 16000, 10000) + tone(900, 16000, 10000)) / 2, samples) < 1e-4)
  end)

  it("is refused with the cause, and a failed save keeps the old one", function()
    local folder = scratch { ["empty.wav"] = "", ["text.wav"] = "These are words, and not a sound." }
    expect.error(function() audio.load(folder .. "/empty.wav") end, "is empty", "empty.wav")
    expect.error(function() audio.load(folder .. "/text.wav") end, "not a sound file", "text.wav")
    expect.error(function() audio.save(folder .. "/a.aac", stereo, 8000) end, "flac, ogg, wav")
    expect.error(function() audio.save(folder .. "/text.wav", stereo) end, "the sample rate")
    assert.matches("words", files.read(folder .. "/text.wav"))
  end)
end)
