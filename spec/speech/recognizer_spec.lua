local expect = require "spec.support.expect"
local files = require "glnn.base.files"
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

local FOLDER = "spec/speech/fixtures/whisper"

-- A copy of the model's folder, with some settings of one file changed. False removes one.
local function changed(name, changes)
  local contents = {}
  for _, own in ipairs { "config.json", "generation_config.json", "model.safetensors", "tokenizer.json" } do
    contents[own] = files.read(FOLDER .. "/" .. own)
  end
  local settings = json.decode(contents[name] or "{}")
  for key, value in pairs(changes) do
    settings[key] = value or nil
  end
  contents[name] = json.encode(settings)
  return scratch(contents)
end

describe("a recognizer", function()
  local cases = json.load("spec/speech/fixtures/heard.json")
  local recognizer

  setup(function()
    local loading = glnn.job(glnn.speech.recognizer, FOLDER)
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
    expect.error(function() recognizer:start(glnn.ones { 9 }, { rate = 16 }) end, "sample rate")
    expect.error(function() recognizer:start(glnn.ones { 9 }, { temperature = -1 }) end, "temperature")
  end)

  it("refuses, by name, a setting that it does not obey or that disagrees with the weights", function()
    for _, case in ipairs {
      { "config.json", { model_type = "bert" }, "bert" },
      { "config.json", { decoder_layers = 3 }, "decoder.layers.2" },
      { "config.json", { encoder_layers = 1 }, "encoder.layers.1" },
      { "config.json", { encoder_layers = false }, "encoder_layers" },
      { "config.json", { activation_function = "laplace" }, "activation_function" },
      { "generation_config.json", { num_beams = 5 }, "num_beams" },
      { "generation_config.json", { repetition_penalty = 1.2 }, "repetition_penalty" },
      { "generation_config.json", { condition_on_prev_tokens = true }, "condition_on_prev_tokens" },
      { "generation_config.json", { language = "french" }, "language in generation_config.json" },
      { "generation_config.json", { forced_decoder_ids = { { 1, 5 } } }, "forced_decoder_ids" },
      { "generation_config.json", { eos_token_id = 80 }, "eos_token_id" },
      { "preprocessor_config.json", { sampling_rate = 8000 }, "sampling_rate" },
      { "processor_config.json", { feature_extractor = { hop_length = 320 } }, "hop_length" },
    } do
      expect.error(function() glnn.speech.recognizer(changed(case[1], case[2])) end, case[3])
    end
  end)

  it("takes its language, task and length from the model, unless it is given others", function()
    local sound, german = chirp(9000, 16000), cases[2].segments[1][2]
    for _, case in ipairs {
      { "generation_config.json", { language = "German", task = "translate", max_new_tokens = 4 } },
      { "generation_config.json", { forced_decoder_ids = { { 1, 23 }, { 2, 24 } }, max_length = 4 } },
    } do
      local configured = glnn.speech.recognizer(changed(case[1], case[2]))
      local text, _, language = configured:transcribe(sound, { timestamps = false })
      assert.same({ german:sub(1, 7), "de" }, { text, language })
      local english = { language = "en", task = "transcribe", max_tokens = 24 }
      assert.same({ recognizer:transcribe(sound, english) }, { configured:transcribe(sound, english) })
      configured:close()
    end
  end)

  local details = json.load("spec/speech/fixtures/heard_in_detail.json")
  local function plainly(name, value) return { language = "en", timestamps = false, max_tokens = 8, [name] = value } end

  it("takes a prompt as transformers does", function()
    local model = json.load(FOLDER .. "/tokenizer.json").model
    model.ignore_merges = true
    local splitter = { type = "ByteLevel", add_prefix_space = false }
    local prompted = glnn.speech.recognizer(changed("tokenizer.json", { model = model, pre_tokenizer = splitter }))
    assert.equal(details.prompted, (prompted:transcribe(chirp(9000, 16000), plainly("prompt", "b c"))))
    prompted:close()
  end)

  it("times words by the attention of its alignment heads", function()
    local aligning = glnn.speech.recognizer(changed("generation_config.json", { alignment_heads = details.heads }))
    local _, segments = aligning:transcribe(chirp(9000, 16000), plainly("words", true))
    expect.near(
      list.slice(details.starts, 1, 8),
      glnn.tensor(list.map(segments[1].words, function(word) return word.start end))
    )
    _, segments = aligning:transcribe(chirp(44000, 16000), { words = true })
    for _, segment in ipairs(segments) do
      assert.equal(segment.text, table.concat(list.map(segment.words, function(word) return word.text end), " "))
    end
    assert.is_true(segments[#segments].words[1].start > 1)
    aligning:close()
    expect.error(function() recognizer:start(glnn.ones { 9 }, { words = true }) end, "alignment_heads")
  end)

  it("keeps one copy of its weights, and under fp16 what it has heard as halves", function()
    local context = glnn.context()
    finally(function() context:close() end)
    local folder = changed("generation_config.json", { alignment_heads = { { 0, 0 } } })
    local halved = glnn.speech.recognizer(folder, { context = context, precision = "fp16" })
    for _, full_window in ipairs { true, false } do
      local options = { full_window = full_window, max_tokens = 3, temperature = 0, timestamps = false }
      local sound = chirp(3000, 16000):totable()
      assert.equal(
        recognizer:transcribe(glnn.tensor(sound), options),
        (halved:transcribe(glnn.tensor(sound, { context = context }), options))
      )
    end
    assert.equal("float16", halved.decoder.inputs[3].dtype)
    local function bytes()
      collectgarbage()
      return context:stats().bytes
    end
    local before, aligner = bytes(), halved.aligner()
    assert.is_true(bytes() - before - aligner:stats().activation_bytes < aligner:stats().weight_bytes / 2)
  end)

  it("gives a long window the levels of one spectrogram, though it makes them in parts", function()
    local config = glnn.nn.Config { num_mel_bins = 8, max_source_positions = 600 }
    local features = require("glnn.speech.whisper.features").open(scratch {}, config)
    local sound = glnn.randn({ 1200 * 160 }, { seed = 1 })
    local levels =
      features:of(function() return require("glnn.audio.streams").of { sound:unsqueeze(1) } end):window(0).levels
    local power = glnn.audio.stft(sound, 400, { hop_length = 160, window = "hann" }):square():sum(-1)
    local whole = glnn.audio.mel_filters(16000, 400, { n_mels = 8 }):matmul(power):log10()
    assert.is_true(levels:allclose(whole:narrow(2, 1, 1200), { atol = 1e-4 }))
  end)

  it("gives a word none of a long pause before it", function()
    local texts, tokenizer = { " Go", " on", ".", " Stop", " there", " now" }, {}
    function tokenizer.decode(_, ids) return table.concat(list.pick(texts, ids)) end
    local seconds = { 0, 3, 3.25, 3.5, 6, 6.25, 6.5 }
    local words = require("glnn.speech.whisper.alignment").words(tokenizer, list.range(1, 6), seconds)
    assert.same({ 2.5, 3, 5.5, 6, 6.25 }, list.map(words, function(word) return word.start end))
  end)

  it("writes a window again, ever more freely, while it repeats itself", function()
    local stuck = glnn.speech.recognizer(changed("generation_config.json", { suppress_tokens = list.range(2, 27) }))
    local function temperatures(by, options)
      local sampler, seen = by.sampler, {}
      function by.sampler(logits, limits, temperature)
        if seen[#seen] ~= temperature then seen[#seen + 1] = temperature end
        return sampler(logits:masked_fill(glnn.arange(#logits):eq(0), -math.huge), limits, temperature)
      end
      by:transcribe(chirp(9000, 16000), options)
      by.sampler = sampler
      return seen
    end
    assert.same({ 0, 0.2, 0.4, 0.6, 0.8, 1 }, temperatures(stuck, { timestamps = false }))
    assert.same({ 0 }, temperatures(stuck, { timestamps = false, temperature = 0 }))
    assert.same({ 0 }, temperatures(recognizer, { timestamps = false }))
    stuck:close()
    -- zlib's ratios.
    local ratio, text = require "glnn.speech.whisper.repetition", "Open the gate. "
    expect.near({ 1.15, 2.88 }, glnn.tensor { ratio(text:rep(2)), ratio(text:rep(5)) }, 0.15)
    local start = "Nobody has come over the bridge since the river rose, so the keeper sleeps through most of the day. "
    local russian =
      "С тех пор как поднялась река, по мосту никто не ходит, и сторож спит. "
    local ratios = { ratio(start .. ("I don't know. "):rep(12)), ratio(russian .. ("Я не знаю. "):rep(8)) }
    expect.near({ 2.76, 2.45 }, glnn.tensor(ratios), 0.1)
  end)

  it("encodes the start of a window alone, given the keys and values of the rest", function()
    local models = require "glnn.models"
    local network = models.build(models.open(FOLDER, models.speech), {})
    local function difference(features)
      local heard, seen = network:encode(features)
      local again = network:encode(features:narrow(2, 1, 32), { heard = heard, seen = seen })
      return glnn.stack(heard) - glnn.stack(again)
    end
    local features = glnn.randn({ 10, 32 }):pad { 0, 68 }
    expect.near(0, glnn.compile(difference, { features })(features):abs():amax():item(), 1e-4)
  end)

  it("drops steady noise that the model takes for no speech, and keeps a sound that swells", function()
    local doubting = { no_speech_threshold = 0, logprob_threshold = -99 }
    local doubter, noise =
      glnn.speech.recognizer(changed("generation_config.json", doubting)), glnn.randn { 16000 } * 0.01
    assert.is_not.equal("", (recognizer:transcribe(noise)))
    assert.equal("", (doubter:transcribe(noise)))
    assert.is_not.equal("", (doubter:transcribe(noise + chirp(2000, 16000):pad { 7000, 7000 })))
    assert.is_not.equal("", (doubter:transcribe(chirp(5000, 16000) * 0.01 + noise:narrow(1, 1, 5000))))
    doubter:close()
  end)

  it("drops a few words that begin unsurely, if the model takes the sound for no speech", function()
    local stub = glnn.speech.recognizer(FOLDER)
    local function hears(no_speech, log_probabilities)
      function stub.detector() return glnn.tensor { no_speech, 1 } end
      function stub.sampler(_, limits)
        local count = limits[4] + 1
        return glnn.tensor { count < #log_probabilities and 1 or stub.vocabulary.stop, log_probabilities[count] }
      end
      return stub:transcribe(chirp(5000, 16000), { timestamps = false }) ~= ""
    end
    -- What whisper-tiny gives: "you" for knocks, "Thank you." for a tune, and "Go." for a faint voice.
    assert.is_false(hears(0.95, { -1.6, 0 }))
    assert.is_false(hears(0.72, { -2.4, 0, -0.9, 0 }))
    assert.is_true(hears(0.83, { -1.2, -0.4, 0 }))
    assert.is_true(hears(0.5, { -4, 0 }))
    assert.is_true(hears(0.72, { -2.4, 0, 0, 0, 0, 0 }))
    stub:close()
  end)

  it("cuts a long recording between words, also without times", function()
    local sound, options = chirp(44000, 16000), { language = "en", timestamps = false }
    local text, segments = recognizer:transcribe(sound, options)
    local timed_text, timed_segments = recognizer:transcribe(sound, { language = "en" })
    assert.equal(timed_text, text)
    assert.is_true(#segments < #timed_segments)
  end)

  it("hears the end of a file that is too long to keep as it does that of a short one", function()
    local function heard_after(seconds)
      local path = scratch { ["a.flac"] = "" } .. "/a.flac"
      glnn.audio.save(path, chirp(8000, 8000):pad { seconds * 8000 + 1000, 0 }, 8000)
      local _, segments = recognizer:transcribe(path)
      return list.map(segments, function(part) return ("%.2f %s"):format(part.start - seconds, part.text) end)
    end
    local short = heard_after(2)
    assert.is_true(#short > 1)
    assert.same(short, heard_after(24))
  end)
end)
