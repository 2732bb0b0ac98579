local expect = require "spec.support.expect"
local glnn = require "glnn"
local list = require "glnn.base.list"

local RATE = 8000

local function noise(seconds, level) return glnn.randn { math.floor(seconds * RATE) } * level end

-- A vowel at 140 Hz, in four syllables a second.
local function speech(seconds)
  local phase = glnn.arange(math.floor(seconds * RATE)) * (2 * math.pi / RATE)
  return ((phase * 420):sin() + (phase * 560):sin()) * (phase * 2):sin():square() * 0.2
end

local function in_a_room(parts)
  local sound = glnn.concat(
    list.map(parts, function(part) return type(part) == "number" and glnn.zeros { math.floor(part * RATE) } or part end)
  )
  return sound + glnn.randn { #sound } * 0.005
end

local function part_of(sound, times)
  return sound:slice(1, math.floor(times[1] * RATE + 1.5), math.floor(times[2] * RATE + 0.5))
end

describe("a listener", function()
  local recognizer = glnn.speech.recognizer "spec/speech/fixtures/wav2vec2"
  before_each(function() glnn.manual_seed(1) end)

  local function recorded(options, by)
    local heard = { starts = 0, partials = {}, finals = {}, times = {} }
    options.rate = RATE
    function options.on_start() heard.starts = heard.starts + 1 end
    function options.on_partial(text) table.insert(heard.partials, text) end
    function options.on_final(text, details)
      table.insert(heard.finals, text)
      table.insert(heard.times, { details.start, details.stop })
    end
    return (by or recognizer):listen(options), heard
  end

  local function feed(listener, sound, budget)
    for first = 1, #sound, 1234 do
      listener:push(sound:slice(1, first, math.min(first + 1233, #sound)))
      assert.is_false(listener:step(budget))
    end
    listener:finish()
    return listener:result()
  end

  it("finds each utterance, one at the very start too, and gives words before it ends", function()
    local sound = in_a_room { speech(1):slice(1, 2000, -1), 1.5, speech(0.5), 0.3, speech(0.75) }
    local listener, heard = recorded {}
    local all = feed(listener, sound, math.huge)
    expect.near({ { 0, 1.15 }, { 2.1, 3.92 } }, glnn.tensor(heard.times), 0.06)
    assert.equal(recognizer:transcribe(part_of(sound, heard.times[2]), { rate = RATE }), heard.finals[2])
    assert.same({ 2, table.concat(heard.finals, " ") }, { heard.starts, all })
    assert.is_true(#heard.partials >= 2)

    local slow, slowly_heard = recorded {}
    assert.equal(all, feed(slow, sound, 0))
    assert.is_true(#slowly_heard.partials < #heard.partials)
  end)

  it("hears nothing in hiss, bursts, rumble or a hum that sets in", function()
    local hum = (glnn.arange(3 * RATE) * (2 * math.pi * 300 / RATE)):sin() * 0.2
    local rumble = noise(1, 0.01):cumsum(1)
    local listener, heard = recorded {}
    listener:push(in_a_room { 1, noise(0.2, 0.3), 0.3, noise(1, 0.1), 0.5, rumble, 1 })
    listener:step(math.huge)
    assert.equal(0, heard.starts)
    listener:push(in_a_room { hum })
    listener:finish()
    assert.equal("", listener:result())
  end)

  it("keeps faint speech, and speech that a louder background follows", function()
    local faint = in_a_room { 0.5, speech(1), 1 } / 1500
    for _, sound in ipairs { faint, in_a_room { 0.5, speech(1), 0.2, noise(3, 0.5) } } do
      local endpoints, bytes, ended = require("glnn.speech.endpoints").new(RATE, 0.6), sound:tobytes(), {}
      for last = 640, #bytes, 640 do
        ended[#ended + 1] = endpoints:add(bytes:sub(last - 639, last))
      end
      expect.near({ 0.3, 1.7 }, glnn.tensor { ended[1].start, ended[1].stop }, 0.12)
    end
  end)

  it("gives its results while sound keeps coming, also in the shortest steps", function()
    local quiet, listener, heard = in_a_room { 0.04 }, recorded {}
    listener:push(in_a_room { 0.2, speech(0.5), 1 })
    for _ = 1, 20000 do
      if heard.finals[1] then break end
      listener:push(quiet)
      listener:step(0)
    end
    listener:cancel()
    assert.equal(1, #heard.finals)
  end)

  it("cuts a speech that never pauses, and loses none of it", function()
    local endpoints, ended = require("glnn.speech.endpoints").new(RATE, 0.6), {}
    local second = speech(1):tobytes()
    for frame = 0, 30 * 50 - 1 do
      ended[#ended + 1] = endpoints:add(second:sub(frame % 50 * 640 + 1, (frame % 50 + 1) * 640))
    end
    ended[#ended + 1] = endpoints:finish()
    assert.equal(2, #ended)
    assert.is_true(second:rep(30) == ended[1].bytes .. ended[2].bytes)
  end)

  it("reads a microphone at any rate until it is finished, and gives Whisper a prompt", function()
    local whisper = glnn.speech.recognizer "spec/speech/fixtures/whisper"
    local sound = in_a_room { 0.2, speech(0.25) }
    local microphone = { sounds = { sound:expand(2, -1) } }
    function microphone:read() return table.remove(self.sounds) end
    function microphone:stop() self.is_stopped = true end
    local listener, heard = recorded({ microphone = microphone, prompt = { "a", "b" } }, whisper)
    assert.is_false(listener:step(math.huge))
    assert.is_true(listener.is_speaking)
    listener:finish()
    assert.is_true(microphone.is_stopped)
    local text, options = listener:result(), { rate = RATE, prompt = "a, b", timestamps = false }
    assert.equal(whisper:transcribe(part_of(sound, heard.times[1]), options), text)
    listener = whisper:listen()
    whisper:close()
    assert.equal("cancelled", listener.status)
  end)

  it("stops its microphone when that ends, or a callback raises", function()
    local stops = 0
    local microphone = { read = function() return speech(0.5) end, stop = function() stops = stops + 1 end }
    local failing = recognizer:listen { rate = RATE, microphone = microphone, on_start = function() error "busy" end }
    assert.error_matches(function() failing:step(math.huge) end, "busy")
    assert.same({ 1, false }, { stops, failing.is_speaking })
    microphone.has_ended = true
    assert.is_true(recognizer:listen({ rate = RATE, microphone = microphone }):step(math.huge))
    assert.equal(2, stops)
  end)

  it("names what is wrong", function()
    expect.error(function() recognizer:listen { prompt = "Borin" } end, "listen: a CTC model takes no option prompt")
    expect.error(function() recognizer:listen { full_window = 1 } end, "listen: full_window")
    expect.error(function() recognizer:listen { silence = 0 } end, "silence must be from")
    expect.error(function() recognizer:listen():push { 0.5 } end, "a tensor of samples")
    expect.error(function() recognizer:listen():result() end, "before `finish`")
    local listener = recognizer:listen()
    listener:push(glnn.full({ 999 }, math.huge))
    expect.error(function() listener:step(math.huge) end, "infinity")
  end)
end)
