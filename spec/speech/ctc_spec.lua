local expect = require "spec.support.expect"
local files = require "glnn.base.files"
local glnn = require "glnn"
local json = require "glnn.files.json"
local list = require "glnn.base.list"

local FIXTURES = "spec/speech/fixtures/"
local FILES = { "config.json", "model.safetensors", "preprocessor_config.json", "tokenizer_config.json", "vocab.json" }
local heard = json.load(FIXTURES .. "heard_by_wav2vec2.json")

local function recording(frames)
  local function sample(index) return (index * index % 1009 + math.floor(index / 700) % 7 * 90) / 2000 - 0.3 end
  return glnn.tensor(list.map(list.range(0, frames - 1), sample))
end

describe("wav2vec2", function()
  local scratch = require "spec.support.scratch"(after_each)
  local recognizers = {}
  local function open(name)
    recognizers[name] = recognizers[name] or glnn.speech.recognizer(FIXTURES .. name)
    return recognizers[name]
  end

  for _, name in ipairs { "wav2vec2", "wav2vec2_stable" } do
    it("gives transformers' logits, text and times of words: " .. name, function()
      expect.near(heard[name].logits, (open(name).encoder(recording(4321))), 1e-4)
      local told = {}
      local function tell(segment) told[#told + 1] = segment end
      local text, words = open(name):transcribe(recording(4321), { on_segment = tell })
      assert.equal(heard[name].short.text, text)
      assert.same(words, told)
      local chunks = heard[name].short.chunks
      assert.equal(#chunks, #words)
      for index, chunk in ipairs(chunks) do
        assert.equal(require("glnn.tokens").lower(chunk.text), require("glnn.tokens").lower(words[index].text))
        expect.near(chunk.timestamp, { words[index].start, words[index].stop }, 1e-9)
      end
    end)

    it("hears a long recording in transformers' windows: " .. name, function()
      local text, segments = open(name):start(recording(75000), { timestamps = false }):result()
      assert.equal(heard[name].long, text)
      assert.same({ text }, list.map(segments, function(segment) return segment.text end))
    end)
  end

  it("hears nothing in silence, or in less than a frame", function()
    for _, sound in ipairs { glnn.zeros { 0 }, glnn.zeros { 5000 }, recording(220) } do
      assert.same({ "", {} }, { open("wav2vec2"):transcribe(sound) })
    end
    assert.is_string(open("wav2vec2"):transcribe(recording(221)))
  end)

  it("refuses what it would get wrong", function()
    expect.error(function() open("wav2vec2"):transcribe(glnn.full({ 999 }, math.huge)) end, "infinity")
    expect.error(function() open("wav2vec2"):start(recording(9), { task = "translate" }) end, "no option task")
    local cases = {
      { "config.json", "add_adapter", true },
      { "config.json", "adapter_attn_dim", 16 },
      { "config.json", "feat_extract_norm", "batch" },
      { "config.json", "conv_kernel", { 21 } },
      { "preprocessor_config.json", "feature_size", 80 },
      { "tokenizer_config.json", "target_lang", "eng" },
      { "tokenizer_config.json", "tokenizer_class", "Wav2Vec2PhonemeCTCTokenizer" },
    }
    for _, case in ipairs(cases) do
      local contents = {}
      for _, name in ipairs(FILES) do
        contents[name] = files.read(FIXTURES .. "wav2vec2/" .. name)
      end
      local settings = json.decode(contents[case[1]])
      settings[case[2]] = case[3]
      contents[case[1]] = json.encode(settings)
      expect.error(function() glnn.speech.recognizer(scratch(contents)) end, case[2])
    end
  end)
end)
