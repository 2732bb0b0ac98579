local files = require "glnn.base.files"
local glnn = require "glnn"
local guess = require "glnn.command.guess"
local json = require "glnn.files.json"
local list = require "glnn.base.list"
local scratch = require "spec.support.scratch"(after_each)
local sources = require "glnn.task.source"
local stub = require "luassert.stub"

local TEXT, VISION = "spec/fixtures/text_models/", "spec/fixtures/vision_models/"
local PHOTO = "examples/photos/chelsea.png"

describe("glnn run", function()
  -- In this process, so that the tasks share a context and its programs.
  local function run(...)
    local lines = {}
    local printing = stub(_G, "print", function(line) lines[#lines + 1] = line .. "\n" end)
    local status = require("glnn.command").main { "run", ... }
    printing:revert()
    assert.equal(0, status)
    return table.concat(lines)
  end

  local function misuse(...)
    local subcommand = require "glnn.command.run"
    local _, problem = pcall(subcommand.run, require("glnn.command.arguments").parse({ ... }, subcommand.options))
    return problem.misuse
  end

  it("picks the task from the folder", function()
    local voice = scratch { ["a.onnx"] = "", ["a.onnx.json"] = '{"phoneme_id_map": {}}' } .. "/a.onnx"
    local expected = {
      [TEXT .. "bart"] = "generate",
      [TEXT .. "bart_entailment"] = "classify",
      [TEXT .. "bert_reranker"] = "rank",
      [TEXT .. "bert_tagger"] = "tag",
      [TEXT .. "distilbert_answerer"] = "answer",
      [TEXT .. "mpnet_embedder"] = "embed",
      [VISION .. "detr"] = "detect",
      [VISION .. "dinov2"] = "embed-picture",
      [VISION .. "timm"] = "classify-picture",
      [VISION .. "vit/model.safetensors"] = "classify-picture",
      ["spec/fixtures/embedders/bert"] = "embed",
      ["spec/fixtures/embedders/bert/model.onnx"] = "tensors",
      ["spec/fixtures/language_models/gpt2"] = "generate",
      ["spec/fixtures/language_models/llama.gguf"] = "generate",
      ["spec/speech/fixtures/wav2vec2"] = "transcribe",
      ["spec/speech/fixtures/whisper"] = "transcribe",
      [scratch { ["config.json"] = '{"model_type": "style_text_to_speech_2"}' }] = "speak",
      [voice] = "speak",
    }
    for path, name in pairs(expected) do
      assert.equal(name, guess(sources.resolve("run", path), { "input" }), path)
    end
    assert.equal("tensors", guess(sources.resolve("run", voice), { "input=ids.npy" }))
  end)

  it("prints a text's classes, as the task gives them", function()
    local folder = TEXT .. "distilbert_classifier"
    local best = glnn.text.classifier(folder):classify("a fine sword")[1]
    assert.equal(("%5.1f%%  %s"):format(100 * best.score, best.label), run(folder, "a", "fine sword"):match "[^\n]*")
    assert.equal(best.label, json.decode(run(folder, "a fine sword", "--json")).results[1].label)
  end)

  it("takes a long text, and quantizes", function()
    local long, classifier, embedder = ("the cat "):rep(40), TEXT .. "distilbert_classifier", TEXT .. "mpnet_embedder"
    local classes = glnn.text.classifier(classifier, { weights = "q8" })(long, { truncate = true })
    local results = json.decode(run(classifier, long, "--truncate", "--weights", "q8", "--json")).results
    assert.near(classes[1].score, results[1].score, 1e-6)
    local whole = glnn.text.embedder(embedder)(long .. "gate", { truncate = false }):totable()
    assert.near(whole[1], json.decode(run(embedder, long .. "gate", "--json")).values[1], 1e-6)
  end)

  it("names a picture's classes as another model does", function()
    local other = scratch { ["config.json"] = '{"id2label": {"0": "pet", "1": "pet", "2": "pet"}}' }
    assert.matches("^ *%S+  pet\n", run(VISION .. "timm", PHOTO, "--labels", other))
  end)

  it("ranks passages", function()
    local passages = { "a sword", "the bread" }
    local best = glnn.text.reranker(TEXT .. "bert_reranker"):rank("food", passages)[1]
    assert.matches("^ *%S+  " .. passages[best.index], run(TEXT .. "bert_reranker", "food", list.unpack(passages)))
  end)

  it("prints or saves a picture's vector", function()
    local vector = glnn.vision.embedder(VISION .. "vit_pooled"):embed(glnn.image.load(PHOTO))
    assert.matches(("%d values: %.4f "):format(#vector, vector[1]), run(VISION .. "vit_pooled", PHOTO), 1, true)
    local path = scratch { ["out.npy"] = "" } .. "/out.npy"
    run(VISION .. "vit_pooled", PHOTO, "-o", path)
    assert.same(vector:totable(), glnn.npy.load(path):totable())
  end)

  it("speaks to a file, and transcribes one", function()
    local folder = scratch { ["model.glnn"] = "", ["config.json"] = "", ["style.bin"] = "\0\0\0\63", ["out.wav"] = "" }
    local inputs = { { "input_ids", { 1, -1 }, "int64" }, { "style", { 1, 1 } }, { "speed", { 1 } } }
    local function hum(_, style) return (glnn.arange(24000) / 30):sin() * style[1] end
    glnn.compile(hum, inputs):save(folder .. "/model.glnn")
    files.write(folder .. "/config.json", '{"istftnet": {}, "vocab": {"O": 31}}')
    local sound = folder .. "/out.wav"
    assert.matches("saved 1.0 seconds", run(folder, "go", "--style", folder .. "/style.bin", "-o", sound))
    local text = glnn.speech.recognizer("spec/speech/fixtures/wav2vec2"):transcribe(sound)
    assert.equal(text .. "\n", run("spec/speech/fixtures/wav2vec2", sound))
  end)

  it("says what a task takes", function()
    assert.equal("the task answer takes QUESTION PASSAGE", misuse(TEXT .. "distilbert_answerer", "why?"))
    assert.equal("--max-tokens is not for the task tag", misuse(TEXT .. "bert_tagger", "a", "--max-tokens", "3"))
    assert.equal("the task speak needs one --output", misuse("voice.onnx", "a", "--task", "speak"))
    assert.equal("'a.png' must end in .npy", misuse(TEXT .. "mpnet_embedder", "a", "-o", "a.png"))
  end)
end)
