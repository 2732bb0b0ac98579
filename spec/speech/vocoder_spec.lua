local array = require "glnn.array"
local expect = require "spec.support.expect"
local glnn = require "glnn"
local list = require "glnn.base.list"
local onnx = require "spec.support.onnx"
local scratch = require "spec.support.scratch"(after_each)

local CHANNELS, HOP = 8, 32
local CONFIG = {
  audio = { sample_rate = 1000 },
  num_speakers = 2,
  phoneme_id_map = { _ = { 0 }, ["^"] = { 1 }, ["$"] = { 2 }, a = { 3 }, b = { 4 }, c = { 5 } },
}

local function weights(...)
  local shape = { ... }
  local function number(index) return 0.3 * math.sin(index * index) end
  return array.from_list(list.map(list.range(1, shape[1] * shape[2] * (shape[3] or 1)), number), shape, "float32")
end

-- A frame for each id, and then a small HiFi-GAN. A test's own nodes make "sound" of its "last".
local function model_ending(nodes, is_speaker_first)
  local front = {
    { "Gather", { "table", "input" }, { "rows" } },
    { "Gather", { "table", "sid" }, { "row" } },
    { "Unsqueeze", { "row", "third" }, { "speaker" } },
    { "Transpose", { "rows" }, { "frames" }, { perm = { 0, 2, 1 } } },
    { "Conv", { "frames", "wide" }, { "mixed" }, { kernel_shape = { 5 }, pads = { 1, 3 } } },
    { "Conv", { "speaker", "wide" }, { "condition" }, { kernel_shape = { 5 }, pads = { 2, 2 } } },
    { "Add", { "mixed", "condition" }, { "voiced" } },
    {
      "ConvTranspose",
      { "voiced", "up" },
      { "fine" },
      { kernel_shape = { 64 }, strides = { HOP }, pads = { 16, 16 } },
    },
    { "LeakyRelu", { "fine" }, { "bent" } },
    { "Conv", { "bent", "wide" }, { "far" }, { kernel_shape = { 5 }, dilations = { 40 }, pads = { 80, 80 } } },
    { "Add", { "far", "fine" }, { "joined" } },
    { "Conv", { "joined", "down" }, { "last" }, { kernel_shape = { 3 }, pads = { 1, 1 } } },
  }
  if is_speaker_first then table.insert(front, 5, table.remove(front, 6)) end
  local bytes = onnx.model {
    inputs = {
      { "input", { 1, -1 }, "int64" },
      { "input_lengths", { 1 }, "int64" },
      { "scales", { 3 } },
      { "sid", { 1 }, "int64" },
    },
    outputs = { "sound" },
    nodes = list.join(front, nodes),
    constants = {
      table = weights(6, CHANNELS),
      third = array.from_list({ 2 }, { 1 }, "int64"),
      wide = weights(CHANNELS, CHANNELS, 5),
      up = weights(CHANNELS, CHANNELS, 64),
      down = weights(1, CHANNELS, 3),
    },
  }
  return scratch { ["voice.onnx"] = bytes } .. "/voice.onnx"
end

-- What the voice says for so many phonemes, and what one run of its model gives.
local function both_sounds(voice, count)
  local phonemes, ids = {}, { 1, 0 }
  for index = 1, count do
    local choice = math.floor(1.5 + 1.49 * math.sin(index * index))
    phonemes[index] = string.char(("a"):byte() + choice)
    list.append(ids, { 3 + choice, 0 })
  end
  table.insert(ids, 2)
  local said = voice:speak(phonemes, { speaker = 1, normalize = false })
  return said, voice.model({ ids }, { #ids }, { 0, 1, 0 }, { 1 }):reshape(1, -1)
end

describe("a voice's vocoder", function()
  local TANH = { { "Tanh", { "last" }, { "sound" } } }

  it("gives the sound of one whole run, in any number of windows", function()
    local voice = glnn.speech.voice(model_ending(TANH), { config = CONFIG })
    for _, count in ipairs { 1, 62, 63, 64, 117, 118, 119, 120, 190 } do
      local said, whole = both_sounds(voice, count)
      assert.same({ 1, (2 * count + 3) * HOP }, said.shape)
      expect.near(whole, said)
    end
  end)

  it("holds no more memory for a longer sentence", function()
    local voice = glnn.job(glnn.speech.voice, model_ending(TANH), { config = CONFIG }):result()
    local function bytes_after(count)
      voice:speak(("a"):rep(count), { phonemes = true })
      collectgarbage()
      collectgarbage()
      return glnn.default_context():stats().bytes
    end
    local short, one_activation = bytes_after(70), 2 * 120 * HOP * CHANNELS * 4
    assert.is_true(bytes_after(190) - short < one_activation / 2)
  end)

  it("gives all of the sound if the speaker's convolution is the first", function()
    local said, whole = both_sounds(glnn.speech.voice(model_ending(TANH, true), { config = CONFIG }), 190)
    expect.near(whole, said)
  end)

  it("makes no second copy of a model that it is given", function()
    local given = glnn.load(model_ending(TANH))
    local voice = glnn.speech.voice(given, { config = CONFIG })
    voice:speak { "a" }
    assert.is_true(given:stats().weight_bytes > 0)
    given:close()
    expect.error(function() voice:speak { "a" } end, "the model is closed")
  end)

  it("runs whole if its end looks at all of the sound", function()
    local centred = { { "ReduceMean", { "last" }, { "mean" } }, { "Add", { "last", "mean" }, { "sound" } } }
    local said, whole = both_sounds(glnn.speech.voice(model_ending(centred), { config = CONFIG }), 190)
    expect.near(whole, said)
  end)
end)
