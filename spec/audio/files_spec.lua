local expect = require "spec.support.expect"
local files = require "glnn.base.files"
local glnn = require "glnn"
local mutation = require "spec.support.mutation"
local scratch = require "spec.support.scratch"(after_each)

local audio = glnn.audio

-- FFmpeg keeps the silence that fills an MP3's last frame if much follows it in the file.
local MP3_FRAME = 576

local function fixture(name) return files.read("spec/audio/fixtures/" .. name) end

local function frames_in(bytes) return audio.decode(bytes):size(2) end

local function level(samples) return math.sqrt(samples:square():mean():item()) end

local function ramp(frames) return glnn.arange(frames):sin() * 0.5 end

-- A mono WAV at 8000 Hz, whose header gives these four bytes as the size of its samples.
local function wav(size, rest)
  return "RIFF\0\0\0\0WAVEfmt \16\0\0\0\1\0\1\0\64\31\0\0\128\62\0\0\2\0\16\0data" .. size .. rest
end

describe("a sound file", function()
  local whole = {}
  setup(function()
    for _, format in ipairs { "m4a", "mp3", "aac", "webm" } do
      whole[format] = fixture("tone." .. format)
    end
    for _, format in ipairs { "wav", "flac", "ogg" } do
      whole[format] = audio.encode(ramp(20000), 8000, { format = format })
    end
  end)

  it("is read as phones and browsers record it", function()
    for _, format in ipairs { "m4a", "mp3", "aac", "webm" } do
      local samples, rate = audio.decode(whole[format])
      local seconds = samples:size(2) / rate
      assert.is_true(seconds >= 1 and seconds < 1.1, format)
      assert.near(0.125 / math.sqrt(2), level(samples:narrow(2, rate / 2, rate / 4)), 0.01)
    end
  end)

  -- The length and the levels are those from the ffmpeg program.
  it("is read whole without an index, or when it is several joined", function()
    local cases =
      { { "without_index.mp3", 65664, 0.283 }, { "joined.mp3", 44100, 0.134 }, { "joined.ogg", 44100, 0.141 } }
    for _, case in ipairs(cases) do
      local samples = audio.decode(fixture(case[1]))
      assert.near(case[2], samples:size(2), 1152)
      assert.near(case[3], level(samples:narrow(2, samples:size(2) - 8999, 4000)), 0.02)
    end
    for _, format in ipairs { "m4a", "mp3", "aac", "wav", "flac", "ogg" } do
      local surplus = frames_in(whole[format]:rep(3)) - 3 * frames_in(whole[format])
      assert.is_true(surplus >= 0 and surplus <= (format == "mp3" and 2 * MP3_FRAME or 0), format)
    end
  end)

  it("takes the rate and the channels of the first of those joined", function()
    local stereo = glnn.stack { glnn.full({ 1600 }, 0.5), glnn.zeros { 1600 } }
    local samples, rate = audio.decode(audio.encode(glnn.zeros { 100 }, 8000) .. audio.encode(stereo, 16000))
    assert.same({ { 1, 900 }, 8000 }, { samples.shape, rate })
    assert.near(0.25, samples[1][500], 1e-3)
  end)

  it("leaves out the zeros that pad a WAV, which as 8-bit samples would be a click", function()
    local padded = wav("\2\0\0\0", "\0\64" .. ("\0"):rep(5000))
    assert.equal(1, frames_in(padded))
    assert.equal(2502, frames_in(padded .. "\0\64"))
  end)

  it("is read whole when a WAV's header was never finished", function()
    for _, size in ipairs { "\0\0\0\0", "\255\255\255\255", "\0\240\255\127", "\2\0\0\0" } do
      expect.near({ { 0.5, 0.5, 0.5, 0.5, 0.5, 0.5 } }, audio.decode(wav(size, ("\0\64"):rep(6))), 0)
    end
  end)

  it("has no sound in the tags after it", function()
    local chunk, tag = "LIST\4\0\0\0INFO", "TAG" .. ("x"):rep(125)
    assert.equal(1, frames_in(wav("\2\0\0\0", "\0\64" .. chunk .. tag)))
    assert.equal(0, frames_in(wav("\0\0\0\0", chunk)))
    for _, rest in ipairs { tag, ("\0"):rep(500) } do
      assert.near(frames_in(whole.mp3), frames_in(whole.mp3 .. rest), MP3_FRAME)
    end
    assert.equal(20000, frames_in(whole.flac .. tag))
    assert.equal(40000, frames_in(whole.flac:rep(2) .. tag))
    assert.near(2 * frames_in(whole.mp3), frames_in((whole.mp3 .. tag):rep(2)), MP3_FRAME)
  end)

  it("is refused when it is truncated, or has lost a stretch", function()
    whole.without_index = fixture "without_index.mp3"
    for format, bytes in pairs(whole) do
      local cut = math.floor(#bytes * 0.8) + 1
      local function refuses(damaged)
        local was_read, problem = pcall(audio.decode, damaged)
        assert.is_true(not was_read and problem:find "truncated or damaged" ~= nil, format)
      end
      refuses(bytes:sub(1, cut))
      refuses(bytes:sub(1, math.floor(#bytes / 2)) .. bytes:sub(cut))
    end
  end)

  it("gives a sound or glnn's error after any damage", function()
    local pick, refusals = mutation.picker(1), 0
    for _ = 1, 200 do
      local damaged, change = mutation.of_bytes(whole[pick { "m4a", "mp3", "aac", "webm", "wav", "flac", "ogg" }], pick)
      local was_read, problem = pcall(audio.decode, damaged)
      refusals = refusals + (was_read and 0 or 1)
      assert.is_true(was_read or problem:find "glnn: " ~= nil, change)
    end
    assert.is_true(refusals > 20)
  end)

  it("never leads to another file", function()
    local folder = scratch { ["a.wav"] = whole.wav }
    local path = folder .. "/a.wav"
    expect.error(function() audio.decode(("ffconcat version 1.0\nfile %s\n"):format(path)) end, "format is concat")
    local playlist = ("#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\n%s\n#EXT-X-ENDLIST\n"):format(path)
    expect.error(function() audio.decode(playlist) end, "not a sound file")
    expect.error(function() audio.load("concat:" .. path) end, "No such file")
  end)

  it("keeps the exact length of a short Ogg", function()
    for _, frames in ipairs { 1, 900, 5000 } do
      assert.equal(frames, frames_in(audio.encode(ramp(frames), 44100, { format = "ogg" })))
    end
  end)

  it("is resampled a block at a time as it would be whole", function()
    local stereo = glnn.stack { ramp(150001), ramp(150001) * 0.5 }
    local loaded = audio.decode(audio.encode(stereo, 44100, { encoding = "float32" }), { rate = 16000 })
    assert.is_true(loaded:equal(audio.resample(stereo, 44100, 16000)))
  end)
end)
