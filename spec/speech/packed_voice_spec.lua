local expect = require "spec.support.expect"
local files = require "glnn.base.files"
local glnn = require "glnn"
local list = require "glnn.base.list"
local scratch = require "spec.support.scratch"(after_each)
local shell = require "spec.support.shell"
local store = require("glnn.core").store
local toy = require "spec.speech.fixtures.toy.voice"
local writers = require "glnn.packing.writers"

local FIXTURE = "spec/speech/fixtures/packed_voice_1.glnn"

local function says(voice, phonemes, text) assert.equal(phonemes, table.concat(voice:pronounce(text), "|")) end

local function knows_the_toy_language(voice)
  says(voice, "vˈu, bˈokam!|sˈisit.", "Bocal, bocam! Cicit.")
  says(voice, "kˈositam", "cocitam") -- it was not given
  says(voice, "tə bˈaboː t ˈataː tˈa", "ta babor ta atar ta")
  says(voice, "bˈabor ˈalim tˈami ˈalim", "babor alim ta mi alim")
  says(voice, "n1n2m n3n4n5 ko n6 n0 n7 sˈim", "12.345,6 07%")
  says(voice, "sˈikˌam kwo", "Xyl Quo")
  says(voice, "bˈokamˈalim", "bócam-alim 漢")
end

describe("a packed voice", function()
  it("of version 1 opens whole", function() knows_the_toy_language(glnn.speech.voice(FIXTURE)) end)

  it("is made by the command, which also runs it", function()
    local folder = scratch(toy.files())
    assert.matches("^wrote voice.glnn", (toy.glnn(folder, toy.CONVERT)))
    local voice = glnn.speech.voice(folder .. "/voice.glnn")
    knows_the_toy_language(voice)
    says(voice, "zˈalim", "zalim") -- its words have no z
    assert.matches("saved 0.0 seconds", (toy.glnn(folder, "run voice.glnn ta --output ta.wav")))
    os.remove(folder .. "/voice.glnn")
    os.remove(folder .. "/ta.wav")
  end)

  it("speaks and streams from within an archive, and starts no program", function()
    local path = scratch { ["game.love"] = "" } .. "/game.love"
    files.write_pieces(path, function(write) writers.zip(write, { ["models/voice.glnn"] = { path = FIXTURE } }) end)
    local popen = stub(io, "popen")
    finally(function() popen:revert() end)
    local voice, heard = glnn.speech.voice(path .. "!/models/voice.glnn"), nil
    assert.same({ { 1, 0, 10, 0, 4, 0, 6, 0, 5, 0, 2 } }, voice:speak("Ta."):totable())
    local speech = voice:stream { on_sound = function(samples) heard = samples:totable() end }
    speech:push "**Ta**."
    speech:finish()
    assert.equal("Ta.", speech:result())
    assert.same(voice:speak("Ta."):totable(), heard)
    assert.stub(popen).was_not_called()
  end)

  it("takes more names when it is opened", function()
    local names = { Xyl = "/z'il/", ["Z2"] = "ba CIT", Ta = "alim", ["Van Hel"] = "bocal alim" }
    local voice = glnn.speech.voice(FIXTURE, { names = names })
    says(voice, "zˈil kwo zˈil", "XYL Quo xyl")
    says(voice, "bˌasˈit, vˈu ˈalim", "Z2, Van Hel")
    says(voice, "ˈalim tˈa, ˈalim mˈi", "Ta ta, Ta mi")
    expect.error(function() glnn.speech.voice(FIXTURE, { names = { "Xyl" } }) end, "names: each key")
    expect.error(function() glnn.speech.voice(FIXTURE, { names = { Xyl = "" } }) end, "nothing to say")
    expect.error(function() glnn.speech.voice(FIXTURE, { names = { Xyl = "/zil" } }) end, "a slash at each end")
    expect.error(function() glnn.speech.voice(FIXTURE, { names = { Xyl = "/z\233l/" } }) end, "not UTF-8")
    expect.error(
      function() glnn.speech.voice(FIXTURE, { names = { Xyl = "漢" } }) end,
      "letters of the voice's language"
    )
  end)

  it("reads Greek and Cyrillic in its own letters, and keeps a comma after a full stop", function()
    local voice = glnn.speech.voice(FIXTURE)
    assert.same(voice:pronounce "tamil, bocam", voice:pronounce "ταμίλ., Боcам")
  end)

  it("is refused if it is of a later version, or damaged", function()
    local function changed(change)
      local tree = store.decode(files.read(FIXTURE))
      change(tree)
      local path = scratch { ["voice.glnn"] = store.encode(tree) } .. "/voice.glnn"
      return function() glnn.speech.voice(path):pronounce "cocitam" end
    end
    expect.error(changed(function(tree) tree.metadata["glnn.voice"] = "2" end), "version '2' of a packed voice")
    expect.error(changed(function(tree) tree.files["voice.json"] = nil end), "lost its voice.json")
    expect.error(changed(function(tree) tree.files.dictionary = "" end), "damaged")
    expect.error(changed(function(tree) tree.files.rules = tree.files.rules:sub(1, 9) end), "damaged")
  end)

  it("is not made from what cannot be learned, and says why", function()
    local function refuses(contents, arguments, text)
      local folder = scratch(contents)
      local output, status = toy.glnn(folder, "convert voice.onnx voice.glnn " .. arguments)
      assert.matches(text, output, 1, true)
      assert.not_equal(0, status)
      assert.is_nil(files.size(folder .. "/voice.glnn"))
    end
    refuses(toy.files(), "", "this voice speaks 'toy'; give a word list")
    refuses(toy.files "cmn", "--words words.txt", "pronouncer for 'cmn'")
    refuses(toy.files(), "--weights q8", "--weights q8 is not for a voice")
    refuses(toy.files(), "--names words.txt --words words.txt", "JSON")
    refuses({ ["voice.onnx"] = toy.files()["voice.onnx"] }, "--words voice.onnx", "its JSON at 'voice.onnx.json'")
    local contents = toy.files()
    contents["words.txt"] = "\255\254t\0a\0"
    refuses(contents, "--words words.txt", "not UTF-8")
    refuses(contents, "--names words.txt", "not UTF-8")
  end)

  it("may have its JSON alone, and then takes no names", function()
    local folder = scratch(toy.files "cmn")
    assert.equal(0, select(2, toy.glnn(folder, "convert voice.onnx --no-pronouncer")))
    says(glnn.speech.voice(folder .. "/voice.glnn", { phonemize = string.upper }), "TA", "ta")
    expect.error(function() glnn.speech.voice(folder .. "/voice.glnn", { names = {} }) end, "option names needs")
    os.remove(folder .. "/voice.glnn")
  end)
end)

describe("an English clause", function()
  local english = require "glnn.speech.pronouncer.english"
  local terms = require "glnn.speech.pronouncer.terms"

  for text, said in pairs {
    ["1,234,567 or 12000"] = "1 million 234 thousand 567 or 12 thousand",
    ["0.25 or .5 or 007 or -3"] = "0 point 2 5 or point 5 or 0 0 7 or minus 3",
    ["the 21st, 112th, 103rd, 200th, 1,000th"] = "the 21st , 100 12th , 100 3rd , 2 hundredth , 1 thousandth",
    ["in 1984 and 1905 and 1900 and 2005"] = "in 19 84 and 19 oh 5 and 19 hundred and 2 thousand 5",
    ["1250 coins in the 1980s or 90s"] = "1 thousand 250 coins in the 19 80's or 90's",
    ["$3.50 or $1 or £0.01 or 5€"] = "3 dollars and 50 cents or 1 dollar or 1 penny or 5 euros",
    ["$2.5 million or $5k"] = "2 point 5 million dollars or 5 thousand dollars",
    ["5:30 or 12:05 or 10:00 or 7 p.m. or 9.15am"] = "5 30 or 12 oh 5 or 10 o'clock or 7 P-M or 9 15 A-M",
    ["10–20% in 1914-1918 for $5-$10"] = "10 to 20 percent in 19 14 to 19 18 for 5 dollars to 10 dollars",
    ["555-0134"] = "5 5 5 0 1 3 4",
    ["May 5 or 3 June or 2024-03-01"] = "May 5th or the 3rd of June or March 1st 20 24",
    ["1½ or 3/4 or 24/7"] = "1 and a half or 3 quarter's or 24 7",
    ["1 kg at 20°C for 6 ft"] = "1 kilogram at 20 degrees Celsius for 6 feet",
    ["Dr. Who vs. St. John of Main St"] = "doctor Who versus saint John of Main street",
    ["No. 5 in the U.S.A., e.g. this"] = "number 5 in the U-S-A , for example this",
    ["Henry VIII in Part II, the part I like"] = "Henry the 8th in Part 2 , the part I like",
    ["HMS Victory, hmm, NPCs"] = "H-M-S Victory, hmm, NPCs",
    ["1 000 000 or 12'500 or 1,00,000 or 5 100"] = "1 million or 12 thousand 500 or 100 thousand or 5 100",
    ["2,000,000,000,000,000"] = "2 quadrillion",
    ["10² or 2¹⁰ or 1e-3"] = "10 squared or 2 to the power of 10 or 1 times 10 to the power of minus 3",
    ["5-3 = 2 * 1 < 4 ≠ ~7"] = "5 minus 3 = 2 times 1 less than 4 is not about 7",
    ["–5 or $-5 or $.50 or $1.5"] = "minus 5 or minus 5 dollars or 50 cents or 1 dollar and 50 cents",
    ["3,50 € or ₽5 or 5 USD or $5 M"] = "3 euros and 50 cents or 5 rubles or 5 dollars or 5 million dollars",
    ["a $5 bill for a 2 km walk at $9/day"] = "a 5 dollar bill for a 2 kilometer walk at 9 dollars per day",
    ["5 - 10 or 1st-3rd or 5kg-6kg or 2d6-1"] = "5 to 10 or 1st to 3rd or 5 kilograms to 6 kilograms or 2 d 6 minus 1",
    ["500-1000 gold or 1250 HP"] = "500 to 1 thousand gold or 1 thousand 250 HP",
    ["(555) 123-4567 or +44 20 7946"] = "5 5 5 1 2 3 4 5 6 7 or plus 4 4 2 0 7 9 4 6",
    ["March 3-5 or 25.12.2024 or 1/2/03"] = "March 3rd to 5th or the 25th of December 20 24 or 1 2 oh 3",
    ["45/100 or 3/5 quests or 1/100 of it"] = "45 out of 100 or 3 out of 5 quests or 1 hundredth of it",
    ["5:00 o'clock or 7-9 pm or 16:9"] = "5 o'clock or 7 to 9 P-M or 16 to 9",
    ["30s or 2h 30m or 5'10\" or 1.5M"] = "30 seconds or 2 hours 30 minutes or 5 foot 10 or 1 point 5 million",
    ["Louis XIV's or Henry V or Chapter XL"] = "Louis the 14th's or Henry the 5th or Chapter 40",
    ["In IV the Part I am in, tell Henry I left"] = "In 4 the Part I am in, tell Henry I left",
    ["Use the key of no use"] = "yooz the key of no use",
    ["W-w-what, O'Hara, Lv. 5, Ph.D."] = "wuh-wuh-what , oh-Hara , level 5 , P-H-D",
    ["I am 5 and it’s no. ٣"] = "I am 5 and it's no.",
  } do
    it("reads " .. text, function() assert.equal(said, english.read(terms.plain(text))) end)
  end
end)

describe("an English pronouncer", function()
  local learning = require "glnn.speech.pronouncer.learning"
  local pronouncer = require "glnn.speech.pronouncer"
  local function words(text)
    local found = {}
    for word in text:gmatch "%S+" do
      found[#found + 1] = word
    end
    return found
  end

  it("leaves out of its dictionary only words that it says rightly without", function()
    if select(2, shell "espeak-ng --version") ~= 0 then return pending "espeak-ng is not installed" end
    local given = words "bat cat hat mat bit hit sit kit hats bits what basket attic cat's what's bat's hit's tsk"
    local parts = learning.from_vocabulary("en-us", {
      words = given,
      invented = {},
      letters = words "' a b c e h i k m s t w",
      kept = {},
      small = {},
      leading = {},
      following = {},
      endings = { "'s" },
      others = {},
    })
    local opened = pronouncer.open(parts)
    opened.names = {}
    for index, phonemes in ipairs(require("glnn.speech.espeak").phrases(given, "en-us", "")) do
      assert.same({ phonemes }, pronouncer.pronounce(opened, given[index]))
    end
    local find = require("glnn.speech.pronouncer.dictionary").find
    assert.is_true(#list.filter(given, function(word) return find(parts.dictionary, word) end) < #given / 2)
  end)

  for _, language in ipairs { "en-us", "en-gb" } do
    it("does across words what espeak-ng does in " .. language, function()
      if select(2, shell "espeak-ng --version") ~= 0 then return pending "espeak-ng is not installed" end
      local small = words "the a to in for is and"
      local common = list.join(words "basket apple sister record horse knight dollars cents well known", small)
      local parts = learning.from_vocabulary(language, {
        words = common,
        invented = {},
        letters = words "' a b c d e f g h i k l n o p r s t w",
        kept = common,
        small = small,
        leading = words "to in for",
        following = words "the a record",
        endings = { "'s" },
        others = words "3 50 FBI",
      })
      local opened = pronouncer.open(parts, { Xyl = "horse" })
      local function agree(text, spoken)
        assert.same(glnn.speech.phonemize(spoken or text, language), pronouncer.pronounce(opened, text))
      end
      agree "The apple is in the basket, for a sister to record."
      agree "A sister is a well-known knight. The record! The FBI?"
      agree("“The knight’s apple” is $3.50", "The knight's apple is 3 dollars and 50 cents")
      agree("Xyl's basket", "horse's basket")
      agree("THE APPLE IS A BASKET", "the apple is a basket")
      agree "The F.B.I is well known"
      assert.same({ "ʃ" }, pronouncer.pronounce(opened, "Shh"))
      assert.same(pronouncer.pronounce(opened, "P-D-F"), pronouncer.pronounce(opened, "pdf"))
    end)
  end
end)
