local expect = require "spec.support.expect"
local glnn = require "glnn"
local list = require "glnn.base.list"
local markup = require "glnn.speech.markup"

local RATE, FRAMES = 1000, 10

local function field(items, name)
  return list.map(items, function(item) return item[name] end)
end

describe("markup", function()
  it("is left out, wherever the pieces end", function()
    for text, wanted in pairs {
      ["**Halt**, _stranger_! 😀👩‍🚒 Go⚔️on"] = "Halt, stranger! Go on",
      ["## Wares\r\n- a `sword`\n* [bread](http://a.b/c_d)\n---\n> 2*3 < 7"] = "Wares a sword bread 2 3 < 7",
      ["<think>a < b</think>No<br>way. ```lua\nx = `1`\n``` Été ![map](m.png)!"] = "No way. Été map!",
      ["Halt!😀Who?<br>да<br>нет, **Bo**’s ℹ️"] = "Halt! Who? да нет, Bo’s ",
      ['[Orc](http://a.b/Orc_(x)) [map](m.png "A map") [1](or so)'] = "Orc map 1(or so)",
      ["-5 is #1, a <b"] = "-5 is #1, a <b",
    } do
      for _, size in ipairs { 1, 2, 3, 5, #text } do
        local filter, kept = markup.filter(), ""
        for first = 1, #text, size do
          kept = kept .. filter(text:sub(first, first + size - 1), false)
        end
        assert.equal(wanted, ((kept .. filter("", true)):gsub("%s+", " ")))
      end
    end
  end)
end)

describe("a voice's stream", function()
  -- It reads letters. An "o" lasts three times as long as any other id, and the sound is a 50 Hz tone.
  local ids = { _ = { 0 }, ["^"] = { 1 }, ["$"] = { 2 }, [" "] = { 3 }, [","] = { 4 }, ["."] = { 5 } }
  for byte = 97, 122 do
    ids[string.char(byte)] = { byte }
  end
  local config = { audio = { sample_rate = RATE }, phoneme_type = "text", phoneme_id_map = ids }
  local model = glnn.compile(function(input)
    local tone = (glnn.arange(2 * FRAMES) * (math.pi / FRAMES)):sin():unsqueeze(1)
    return (glnn.ones_like(input[1]):float():unsqueeze(2) * tone):flatten(), input:eq(111):float() * 2 + 1
  end, { { "input", { 1, -1 }, "int64" }, { "input_lengths", { 1 }, "int64" }, { "scales", { 3 } } })
  local voice = glnn.speech.voice(model, { config = config })

  local function recorded(options)
    local sounds = {}
    options = options or {}
    function options.on_sound(samples, rate, details)
      assert.equal(RATE, rate)
      details.samples = samples
      sounds[#sounds + 1] = details
    end
    return voice:stream(options), sounds
  end

  it("speaks from the first clause, and waits for one that may go on", function()
    local speech, sounds = recorded()
    local function said_after(piece)
      speech:push(piece)
      assert.is_false(speech:step(math.huge))
      return table.concat(field(sounds, "text"), "|")
    end
    assert.equal("", said_after "**Well**,")
    assert.equal("Well,", said_after " Dr. ")
    assert.equal("Well,", said_after "Who owes 3.")
    assert.equal("Well,|Dr. Who owes 3.50.|Pay, or go!", said_after "50. 😀 Pay, or go! Now")
    expect.error(function() speech:result() end, "before `finish`")
    speech:finish()
    assert.equal("Well, Dr. Who owes 3.50. Pay, or go! Now", speech:result())
    expect.error(function() speech:push "a" end, "finished")
  end)

  it("does not wait for ever for punctuation", function()
    local speech, sounds = recorded()
    speech:push(("word "):rep(60) .. "unfin")
    speech:step(math.huge)
    assert.same({ 20, 20, 20 }, { #sounds[1].words, #sounds[2].words, #sounds[3].words })
  end)

  it("sounds as speak does, which it does not hold up", function()
    local speech, sounds = recorded()
    speech:push "go on. No"
    speech:step(0)
    local first, second = voice:speak "go on.", voice:speak "no"
    speech:finish()
    speech:result()
    expect.near(glnn.concat({ first, glnn.zeros { 1, 200 }, second }, 2), glnn.concat(field(sounds, "samples"), 2))
  end)

  it("times phonemes and words by the model's durations", function()
    local speech, sounds = recorded()
    speech:push "go a"
    speech:finish()
    speech:result()
    -- The ids ^ _ g _ o _ space _ a _ $ last 13 units in all.
    local unit = 11 * 2 * FRAMES / RATE / 13
    local function units(items, name) return glnn.tensor(field(items, name)) / unit end
    assert.same({ "g", "o", "a" }, field(sounds[1].phonemes, "phoneme"))
    expect.near({ 2, 4, 10 }, units(sounds[1].phonemes, "start"))
    expect.near({ 10, 12 }, units(sounds[1].words, "stop"))
    assert.same({ nil, "o" }, { speech:phoneme(unit), speech:phoneme(5 * unit) })
    assert.equal("go", speech:interrupt(10 * unit))
  end)

  it("finds the words that a phonemizer spelled out or joined", function()
    local function phonemize() return "pay twenty five coins inthe morning" end
    local words
    local speech = glnn.speech.voice(model, { config = config, phonemize = phonemize }):stream {
      on_sound = function(_, _, details)
        words = list.map(details.words, function(word)
          return list.filter(details.phonemes, function(timed) return timed.start == word.start end)[1].phoneme
        end)
      end,
    }
    speech:push "Pay 25 coins in the morning"
    speech:finish()
    speech:result()
    assert.same({ "p", "t", "c", "i", "t", "m" }, words)
  end)

  it("tells what its player had played when it is interrupted, and otherwise ends with it", function()
    local player = { left = 0 }
    function player:play(samples, rate) self.left = self.left + samples:numel() / rate end
    function player:remaining() return self.left end
    function player:stop() self.left = 0 end
    local function playing()
      local speech, sounds = recorded { player = player }
      speech:push "halt, who is there. Speak"
      speech:finish()
      assert.is_false(speech:step(math.huge))
      return speech, sounds
    end
    local speech, sounds = playing()
    player.left = player.left - sounds[2].start - sounds[2].words[2].stop
    assert.equal("halt, who is", speech:interrupt())
    speech:push "ignored"
    assert.same({ 0, "halt, who is" }, { player.left, speech:result() })
    speech = playing()
    player:stop()
    assert.is_true(speech:step(0))
  end)

  it("tells how much was said of a clause that has no spaces", function()
    local function phonemize() return "abcdefgh" end
    local speech = glnn.speech.voice(model, { config = config, phonemize = phonemize }):stream()
    speech:push "请进来吧。"
    speech:step(math.huge)
    assert.equal("请进来", speech:interrupt(12 * 2 * FRAMES / RATE))
  end)

  it("changes the pitch, and asks the model for a speed that makes up for it", function()
    local samples = voice:speak("abcdefghijklmn", { pitch = 1.25, normalize = false })
    expect.near((glnn.arange(100, 300) * (1.25 * math.pi / FRAMES)):sin(), samples[1]:narrow(1, 101, 200), 1e-3)
    local scales = glnn.compile(function(_, _, given) return given:narrow(1, 2, 1):expand(1000) end, model.inputs)
    expect.near(1.25, glnn.speech.voice(scales, { config = config }):speak("a", { pitch = 1.25 })[1][400], 1e-3)
  end)

  it("is cancelled with its voice, and names what is wrong", function()
    local closing = glnn.speech.voice(model, { config = config })
    local speech = closing:stream()
    closing:close()
    assert.equal("cancelled", speech.status)
    expect.error(function() voice:stream { pitch = 3 } end, "pitch must be from")
    expect.error(function() voice:stream { player = {} } end, "play, remaining, stop")
    expect.error(function() voice:stream():push(3) end, "the piece")
    expect.error(function() voice:stream().push "a" end, "with a colon")
  end)
end)
