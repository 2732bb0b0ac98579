local expect = require "spec.support.expect"
local files = require "glnn.base.files"
local glnn = require "glnn"
local json = require "glnn.files.json"
local list = require "glnn.base.list"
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

  local function configured(changes, phonemize)
    local config = list.copy(CONFIG)
    for key, value in pairs(changes) do
      config[key] = value
    end
    return glnn.speech.voice(echo, { config = config, phonemize = phonemize })
  end

  -- Without the start, the padding and the end.
  local function ids_for(ids_of, changes, text, options)
    ids_of._, ids_of["^"], ids_of["$"] = { 0 }, { 1 }, { 2 }
    changes.phoneme_id_map = ids_of
    local given = configured(changes):speak(text, options):totable()[1]
    return list.filter(list.slice(given, 1, #given - 5), function(id) return id > 2 end)
  end

  it("takes its default speaker from the JSON", function()
    local second = configured { default_speaker_id = 1 }
    assert.equal(1, second:speak({ "a" })[1][-1])
    assert.equal(0, second:speak({ "a" }, { speaker = "ada" })[1][-1])
  end)

  it("reads letters decomposed, and a capital that it lacks as a small letter", function()
    local letters = { ["и"] = { 3 }, ["\204\134"] = { 4 }, ["д"] = { 5 }, b = { 6 }, B = { 7 } }
    assert.same({ 5, 3, 4, 3, 4, 7, 6 }, ids_for(letters, { phoneme_type = "text" }, "ДЙйBb"))
  end)

  it("decomposes phonemes, maps them, and joins the longest clusters", function()
    local phonemes = { a = { 3 }, i = { 4 }, ai = { 5 }, aiu = { 6 }, k = { 7 }, ["\204\131"] = { 8 } }
    local changes = { vowel_clusters = { { "a", "i" }, { "a", "i", "u" } }, phoneme_map = { c = { "k" } } }
    assert.same({ 6, 5, 4, 7, 3, 8, 3 }, ids_for(phonemes, changes, "aiuaiicãa", { phonemes = true }))
  end)

  it("refuses what Piper pronounces with other models, unless it is given phonemes", function()
    expect.error(function() configured { phoneme_type = "pinyin" } end, "phoneme_type", "pinyin")
    expect.error(function() configured { inference = { phoneme_silence = { a = 1 } } } end, "phoneme_silence")
    expect.error(function() configured({ phoneme_type = "hebrew" }):start "a" end, "phoneme_type", "hebrew")
    expect.error(function() configured({ espeak = { voice = "ar" } }):start "كيف" end, "vowel marks")
    assert.same({ 1, 10 }, configured({ phoneme_type = "hebrew" }, string.lower):speak("A").shape)
  end)

  it("brings each sentence to full scale, and leaves silence alone", function()
    local function hum(ids) return glnn.linspace(-1, 0.5, 2000) * (ids[1][3]:float() - 3) / 8 end
    local humming = glnn.speech.voice(glnn.compile(hum, inputs), {
      config = CONFIG,
      phonemize = function() return { "a", "ə", " " } end,
    })
    local function peaks(options) return humming:speak("", options):reshape(3, -1):abs():amax(2) end
    expect.near({ 1, 1, 0 }, peaks { pause = 0 })
    expect.near({ 0.125, 0.25, 0 }, peaks { pause = 0, normalize = false })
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
    expect.error(function() configured { num_speakers = 1 } end, "num_speakers is 1")
    expect.error(function() configured { phoneme_map = { c = "k" } } end, "phoneme_map")
  end)
end)

describe("a text", function()
  local function sentences(text)
    local function shown(clause)
      return clause.words:match "^ ?(.-) ?$" .. clause.mark .. (clause.ends_sentence and "|" or " ")
    end
    return table.concat(list.map((require("glnn.speech.clauses").split(text)), shown))
  end

  it("has sentences that end within quotation marks, in any script, and at a blank line", function()
    assert.equal("“Halt!|He turned.|“Who?|No.|", sentences "“Halt!” He turned. “Who?” No.")
    assert.equal("门开了.|你是谁?|请进, 好|", sentences "门开了。你是谁？请进，好")
    assert.equal("नमस्ते.|आप?|", sentences "नमस्ते। आप?")
    assert.equal("كيف?|أنا, بخير.|", sentences "كيف؟ أنا، بخير.")
    assert.equal(
      "გამარჯობა.|როგორ ხარ?|",
      sentences "გამარჯობა. როგორ ხარ?"
    )
    assert.equal("Լավ, եմ.|Halt!|You?|", sentences "Լավ՝ եմ։ Halt‼ You⁉")
    assert.equal("Chapter Two|The river rose.|", sentences "Chapter Two\r\n\r\nThe river\r\nrose.")
    assert.equal("So do I.|Plan B.|Go.|", sentences "So do I. Plan B. Go.")
  end)

  it("has none that ends in a title, initials, a number or an ellipsis", function()
    for _, text in ipairs {
      "MR. X is Lv. 5.",
      "Dr. Who met J. R. Smith.",
      "It is 3.50 at 5:30.",
      "Т. е. он.",
      "А. С. Пушкин.",
    } do
      assert.equal(text .. "|", sentences(text))
    end
    assert.equal("Wait, What?|", sentences "Wait... What?!")
  end)

  it("waits for what follows a word that looks shortened, and for no other", function()
    local split = require("glnn.speech.clauses").split
    for _, text in ipairs { "Food e.g. ", "At 5 p.m. ", "Axes etc. ", "Brot bzw. ", "Am 3. ", "Это т. " } do
      assert.equal(text, select(2, split(text, true)))
    end
    assert.equal("", select(2, split("Go away. ", true)))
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

  with_espeak("gives up a job's steps while the program runs", function()
    local job = glnn.job(phonemize, "Yes.")
    assert.is_false(job:step(60))
    repeat
    until job:step(60)
    assert.same({ "jˈɛs." }, job:result())
  end)

  -- Piper's phonemes, with the question mark.
  with_espeak("reads Mandarin as Mandarin, and refuses kanji", function()
    assert.same({ "nˈi2 s.ˈi.5 s.wˈeiɜ?" }, phonemize("你是谁？", "cmn"))
    expect.error(function() phonemize("漢字", "ja") end, "kanji")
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
