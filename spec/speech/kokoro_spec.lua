local expect = require "spec.support.expect"
local files = require "glnn.base.files"
local glnn = require "glnn"
local json = require "glnn.files.json"
local respell = require "glnn.speech.kokoro.spelling"

local TOKENIZER = { model = { vocab = { ["$"] = 0, [" "] = 16, a = 43, ["ə"] = 83, O = 31, Q = 33 } } }

describe("Kokoro", function()
  local scratch = require "spec.support.scratch"(after_each)

  -- Its sound is what it was given.
  local inputs = { { "input_ids", { 1, -1 }, "int64" }, { "style", { 1, 2 } }, { "speed", { 1 } } }
  local echo = glnn.compile(
    function(ids, style, speed) return glnn.concat { ids[1]:float(), style[1], speed } end,
    inputs
  )
  local function voice(style) return glnn.speech.voice(echo, { config = TOKENIZER, style = style }) end
  local function given(speaking, ...) return speaking:speak(...):totable()[1] end

  it("is given padded ids, the style's row for their number, and the speed", function()
    local speaking = voice(glnn.arange(8):reshape(4, 1, 2))
    assert.same({ 0, 43, 83, 0, 4, 5, 1.5 }, given(speaking, "a$ə!", { phonemes = true, speed = 1.5 }))
    assert.same({ 0, 43, 43, 43, 43, 0, 6, 7, 1 }, given(speaking, { "aaaa" }))
    assert.same({ 0, 43, 0, 8, 9, 1 }, given(speaking, { "a" }, { style = { 8, 9 } }))
    assert.equal(24000, speaking.rate)
  end)

  it("says all of a sentence that is over its limit, in pieces", function()
    local sound = voice({ -1, -2 }):speak({ ("a"):rep(600) }, { pause = 0 })
    assert.same({ 600, 2 }, { sound:eq(43):sum():item(), sound:eq(-1):sum():item() })
  end)

  it("finds a style by name in its folder, and speaks that style's language", function()
    local folder = scratch {
      ["config.json"] = '{"model_type": "style_text_to_speech_2"}',
      ["tokenizer.json"] = json.encode(TOKENIZER),
      ["model.glnn"] = "",
      ["voices/af_one.bin"] = "\0\0\128\63\0\0\0\64",
      ["voices/bm_two.bin"] = "\0\0\64\64\0\0\128\64",
    }
    echo:save(folder .. "/model.glnn")
    local speaking = glnn.speech.voice(folder, { style = "af_one" })
    assert.same({ 0, 31, 0, 1, 2, 1 }, given(speaking, "go"))
    assert.same({ 0, 33, 0, 3, 4, 1 }, given(speaking, "go", { style = "bm_two" }))
    assert.same({ 0, 31, 0, 3, 4, 1 }, given(speaking, "go", { style = "bm_two", language = "en-us" }))
    expect.error(function() speaking:speak("go", { style = "af_none" }) end, "has no voices/af_none.bin")
    files.write(folder .. "/voices/af_one.bin", "PK\3\4....")
    expect.error(function() speaking:speak("go", { style = "af_one" }) end, "nothing but float32")
  end)

  it("spells phonemes as it was trained to read them", function()
    assert.equal(
      "ʧˈYs ʤˈʌʤ dˈA, ɡˌO nˈW bˈʌtn nˈɜɹs",
      respell("tʃˈɔɪs dʒˈʌdʒ dˈeɪ, ɡˌoʊ nˈaʊ bˈʌʔn̩ nˈɜːs", "en-us")
    )
    assert.equal(
      "ɡˌQ hˈɪə ðɛː lˈɪtᵊl əlˈQn",
      respell("ɡˌəʊ hˈiə ðeə lˈɪtəl ɐlˈəʊn", "en-gb")
    )
    assert.equal("mˈuʧo pˈero", respell("mˈutʃo pˈero", "es"))
  end)

  it("refuses a wrong style or option", function()
    expect.error(function() voice():start "go" end, "needs the option style")
    expect.error(function() voice { 1, 2, 3 } end, "rows of 2 numbers, got 3")
    expect.error(function() voice { 1, math.huge } end, "NaN or infinity")
    expect.error(function() voice({ 1, 2 }):start("go", { noise_w = 0 }) end, "noise_w")
    expect.error(function() voice({ 1, 2 }):start("go", { language = "ja" }) end, "phonemize")
  end)
end)
