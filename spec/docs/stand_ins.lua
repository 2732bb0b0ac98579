-- Tiny files that stand in for the models, pictures and sounds that the docs name. Each function writes one at a path.
local files = require "glnn.base.files"
local glnn = require "glnn"
local lfs = require "lfs"
local support = require "spec.vision.support"

local rows = support.rows

local function link(target)
  return function(path) assert(lfs.link(lfs.currentdir() .. "/" .. target, path, true)) end
end

-- A model's format is told by its contents, so a saved function passes for any.
local function model(body, inputs, outputs)
  return function(path)
    glnn.compile(body, inputs, { outputs = outputs }):save(path .. ".glnn")
    assert(os.rename(path .. ".glnn", path))
  end
end

local function giving(shape, dtype, body) return model(body, { { "image", shape, dtype } }) end

local TINY_CHAT = lfs.currentdir() .. "/spec/fixtures/language_models/tiny_chat"

local photo, sound = link "examples/photos/chelsea.png", link "spec/audio/fixtures/tone.mp3"
local language_model = link "spec/fixtures/language_models/llama.gguf"
local halve = giving({ 1, 3, 8, 8 }, "float32", function(x) return x / 2 end)

return {
  ["examples"] = link "examples",
  ["spec"] = link "spec",

  ["photo.jpg"] = photo,
  ["street.jpg"] = photo,
  ["question.wav"] = sound,
  ["interview.mp3"] = sound,

  ["SmolLM2-135M-Instruct"] = link "spec/fixtures/language_models/tiny_chat",
  ["SmolLM2-360M-Instruct"] = function(path) -- with room for a list of tools, at a token for each byte
    assert(lfs.mkdir(path))
    for _, name in ipairs { "config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json" } do
      local contents = files.read(TINY_CHAT .. "/" .. name)
      files.write(path .. "/" .. name, name == "config.json" and contents:gsub("512", "2048") or contents)
    end
  end,
  ["SmolVLM-256M-Instruct"] = link "spec/fixtures/language_models/smolvlm",
  ["distilbert-base-uncased-finetuned-sst-2-english"] = link "spec/fixtures/text_models/distilbert_classifier",
  ["distilbert-base-cased-distilled-squad"] = link "spec/fixtures/text_models/distilbert_answerer",
  ["ms-marco-MiniLM-L6-v2"] = link "spec/fixtures/text_models/bert_reranker",
  ["bert-base-NER"] = link "spec/fixtures/text_models/bert_tagger",
  ["bart-large-mnli"] = link "spec/fixtures/text_models/bart_entailment",
  ["flan-t5-small"] = link "spec/fixtures/text_models/flan_t5",
  ["all-MiniLM-L6-v2"] = link "spec/fixtures/embedders/bert",
  ["whisper-tiny"] = link "spec/speech/fixtures/whisper",
  ["vit-base-patch16-224"] = link "spec/fixtures/vision_models/vit",
  ["dinov2-small"] = link "spec/fixtures/vision_models/dinov2",
  ["my-probe"] = function(path)
    assert(lfs.mkdir(path))
    local config = { model_type = "probe", num_labels = 2, id2label = { ["0"] = "cold", ["1"] = "warm" } }
    files.write(path .. "/config.json", glnn.json.encode(config))
    files.write(path .. "/preprocessor_config.json", '{ "image_processor_type": "ViTImageProcessor", "size": 4 }')
    local header = '{ "classifier.weight": { "dtype": "F32", "shape": [2, 3], "data_offsets": [0, 24] } }'
    local matrix = glnn.tensor { { 0, 0, 1 }, { 1, 0, 0 } }
    files.write(path .. "/model.safetensors", string.char(#header, 0, 0, 0, 0, 0, 0, 0) .. header .. matrix:tobytes())
  end,
  ["model.gguf"] = language_model,
  ["npc.gguf"] = language_model,
  ["en_US-ljspeech-medium.onnx"] = function(path)
    local inputs = { { "input", { 1, -1 }, "int64" }, { "input_lengths", { 1 }, "int64" }, { "scales", { 3 } } }
    model(function(ids) return ids:float():sin():tile { 1, 100 } end, inputs)(path)
    local phonemes = { _ = { 0 }, ["^"] = { 1 }, ["$"] = { 2 }, h = { 3 }, l = { 4 } }
    local config = { audio = { sample_rate = 16000 }, espeak = { voice = "en-us" }, phoneme_id_map = phonemes }
    files.write(path .. ".json", glnn.json.encode(config))
  end,

  ["ljspeech.glnn"] = link "spec/speech/fixtures/packed_voice_1.glnn",
  ["net.onnx"] = giving({ -1, 3, -1, -1 }, "float32", function(x) return x:mean { 3, 4 } end),
  ["detector.glnn"] = halve,
  ["policy.glnn"] = halve,
  ["upscaler.glnn"] = model(function(x) return x:interpolate { scale_factor = 2 } end, { { 1, 3, -1, -1 } }),
  ["detector.tflite"] = giving({ 1, 8, 8, 3 }, "float32", function(x) return x:flatten():narrow(1, 1, 4) end),
  ["portrait.tflite"] = model(function(x) return x:sigmoid() end, { { "image", { 1, 8, 8, 3 } } }, { "mask" }),
  ["yolov8n.onnx"] = link "spec/vision/fixtures/detector_stride_four.onnx",
  ["ssd_mobilenet.tflite"] = giving(
    { 1, 8, 8, 3 },
    "uint8",
    function() return rows(1, 4, { { 0, 0, 1, 1 } }), glnn.zeros { 1, 1 }, glnn.ones { 1, 1 }, glnn.ones { 1 } end
  ),
  ["blazeface.tflite"] = giving(
    { 1, 128, 128, 3 },
    "float32",
    function() return rows(896, 16, {}, 30), rows(896, 1, { { 3 } }, -9) end
  ),
  ["face_landmark.tflite"] = giving({ 1, 8, 8, 3 }, "float32", function() return glnn.ones { 6 }, glnn.ones { 1 } end),
  ["movenet.tflite"] = giving({ 1, 8, 8, 3 }, "uint8", function() return glnn.full({ 1, 1, 17, 3 }, 0.5) end),
  ["selfie_segmentation.tflite"] = giving({ 1, 8, 8, 3 }, "float32", function(x) return x:narrow(4, 1, 1) end),
}
