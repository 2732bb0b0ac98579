-- spec/task/shell_spec.lua packs a folder of every task.
local agreement = require "spec.hub_models.agreement"
local array = require "glnn.array"
local expect = require "spec.support.expect"
local files = require "glnn.base.files"
local glnn = require "glnn"
local json = require "glnn.files.json"
local list = require "glnn.base.list"
local onnx = require "spec.support.onnx"
local packing = require "glnn.packing"
local scratch = require "spec.support.scratch"(after_each)
local shell = require "spec.support.shell"
local side_files = require "glnn.packing.side_files"

local MODELS, RELEASED = "spec/fixtures/language_models/", "spec/fixtures/glnn/"
local WHISPER, BERT = "spec/speech/fixtures/whisper", "spec/fixtures/embedders/bert"
local IDS = { 3, 17, 0, 29, 8, 8, 21, 36, 5, 12, 30 }

local function pack(folder, weights)
  local path = scratch { ["packed.gguf"] = "" } .. "/packed.gguf"
  return path, packing.pack(folder, path, weights or "stored")
end

local function expect_logits(name, path)
  local llm = glnn.text.load(path, { kernels = { tile = { 2, 1 } } })
  local expected = glnn.open_checkpoint(MODELS .. "logits.safetensors"):tensor(name)
  assert.near(0, (llm:logits(IDS) - expected):abs():max():item(), 5e-3)
  llm:close()
end

local function changed(name, settings, more)
  local config, contents = json.load(MODELS .. name .. "/config.json"), list.copy(more or {})
  for key, value in pairs(settings) do
    config[key] = value
  end
  contents["config.json"] = json.encode(config)
  contents["model.safetensors"] = files.read(MODELS .. name .. "/model.safetensors")
  return scratch(contents)
end

-- The GGUF file alone, as a tool that writes it anew leaves it.
local function without_archive(path)
  local bytes = files.read(path)
  return scratch { ["plain.gguf"] = bytes:sub(1, bytes:find("PK\3\4\20\0\0\8", 1, true) - 1) } .. "/plain.gguf"
end

describe("a packed language model", function()
  for _, name in ipairs { "llama", "llama3", "mistral", "qwen2", "qwen3", "gemma3", "gpt2" } do
    it("gives transformers' logits for " .. name .. ", by its folder's settings and by GGUF's", function()
      local path, report = pack(MODELS .. name)
      assert.same({ llama_cpp = true }, report)
      expect_logits(name, path)
      if name ~= "mistral" then return expect_logits(name, without_archive(path)) end
      assert.equal(5, glnn.open_checkpoint(path).metadata["llama.context_length"]) -- its sliding window
    end)
  end

  it("is rounded as the gguf package rounds", function()
    expect_logits("llama.q8", pack(MODELS .. "llama", "q8"))
    expect_logits("llama.q4", pack(MODELS .. "llama", "q4"))
  end)

  it("stores a tied head once, and keeps one that differs", function()
    assert.is_nil(glnn.open_checkpoint((pack(MODELS .. "llama"))).tensors["output.weight"])
    assert.truthy(glnn.open_checkpoint((pack(MODELS .. "rare/head_despite_tied_flag"))).tensors["output.weight"])
  end)

  it("has its tokenizer in GGUF's terms too", function()
    local text = "It's 12345 cafés,\n\n  the quick 日本語 fox"
    for _, kind in ipairs { "byte_level", "sentencepiece" } do
      local folder = scratch { ["tokenizer.json"] = files.read("spec/text/fixtures/" .. kind .. ".json") }
      local original = glnn.text.tokenizer(folder)
      local metadata = require "glnn.packing.vocabulary"(folder, original.size + 2)
      local path = scratch { ["words.gguf"] = "" } .. "/words.gguf"
      files.write_pieces(path, function(write) require("glnn.packing.writers").gguf(write, metadata, {}) end)
      assert.same(original:encode(text), glnn.text.tokenizer(path):encode(text))
    end
  end)

  it("spells added tokens as llama.cpp's converter does, and drops a special one that the model lacks", function()
    local description = json.load "spec/text/fixtures/sentencepiece.json"
    local size = glnn.text.tokenizer("spec/text/fixtures/sentencepiece.json").size + 1
    table.insert(description.added_tokens, { id = size - 1, content = ("▁"):rep(23), special = false })
    table.insert(description.added_tokens, { id = size, content = "<image_soft_token>", special = true })
    local folder, vocabulary =
      scratch { ["tokenizer.json"] = json.encode(description) }, require "glnn.packing.vocabulary"
    local tokens = vocabulary(folder, size)["tokenizer.ggml.tokens"][2]
    assert.same({ size, (" "):rep(23) }, { #tokens, tokens[size] })
    expect.error(function() vocabulary(folder, size - 1) end, "more tokens than the model")
  end)

  it("is kept from llama.cpp where that would compute something else", function()
    local path, report = pack(changed("llama", { hidden_act = "relu" }))
    assert.is_false(report.llama_cpp)
    assert.matches("hidden_act", report.obstacle)
    assert.equal("glnn", glnn.open_checkpoint(path).metadata["general.architecture"])
    assert.equal("relu", glnn.nn.Config(path):get("hidden_act", "string"))
  end)

  it("gives the same text in llama.cpp", function()
    if select(2, shell "command -v llama-simple") ~= 0 then return pending "needs llama.cpp's llama-simple" end
    local path = pack(MODELS .. "tiny_chat", "q8")
    local text = glnn.text.load(path):generate("Hello", { max_tokens = 8, temperature = 0 })
    assert.is_true(#text > 0)
    assert.matches("Hello" .. text, shell(("llama-simple -m %s -n 8 Hello 2>/dev/null"):format(path)), 1, true)
  end)
end)

describe("a packed folder gives the reference's result:", function()
  for folder, results in pairs { vision_models = "results.json", text_models = "rows.json" } do
    local place = "spec/fixtures/" .. folder .. "/"
    for _, row in ipairs(json.load(place .. results)) do
      if list.find({ "timm", "detr", "flan_t5", "mpnet_embedder", "roberta_classifier" }, row.name) then
        it(row.name, function() assert.is_true(agreement.check(row, (pack(place .. row.name))) < 1e-4) end)
      end
    end
  end
end)

describe("a packed file", function()
  it("of version 1 opens", function() expect_logits("llama.q4", RELEASED .. "version1_packed.gguf") end)

  it("is refused if it is cut short, or of a later version", function()
    for _, folder in ipairs { MODELS .. "llama", WHISPER } do
      local bytes = files.read((pack(folder)))
      local later = bytes:gsub("glnn%.version(....)\1", "glnn.version%1\2")
      local root = scratch { ["cut.gguf"] = bytes:sub(1, -30), ["later.gguf"] = later }
      local open = folder == WHISPER and glnn.speech.recognizer or glnn.text.load
      expect.error(function() open(root .. "/cut.gguf") end, "truncated")
      expect.error(function() open(root .. "/later.gguf") end, "version 2 of a packed model")
    end
  end)

  it("is read where it lies in a game's archive", function()
    local archive = scratch { ["game.love"] = "" } .. "/game.love"
    local entries = { ["models/npc.gguf"] = { path = pack(MODELS .. "llama") } }
    files.write_pieces(archive, function(write) require("glnn.packing.writers").zip(write, entries) end)
    expect_logits("llama", archive .. "!/models/npc.gguf")
  end)

  it("holds an ONNX model in 8 bits, as a task loads it with the same weights", function()
    local function matrix(rows, columns) return array.random({ rows, columns }, "normal", rows) end
    local folder = scratch {
      ["model.onnx"] = onnx.model {
        opset = 11,
        inputs = { { "ids", { 3 }, "int64" } },
        outputs = { "y" },
        constants = { table = matrix(50, 64), first = matrix(64, 32), second = matrix(7, 32) },
        nodes = {
          { "Gather", { "table", "ids" }, { "rows" } },
          { "MatMul", { "rows", "first" }, { "hidden" } },
          { "Gemm", { "hidden", "second" }, { "y" }, { transB = 1 } },
        },
      },
    }
    local path, ids = pack(folder, "q8"), glnn.tensor({ 0, 49, 7 }, { dtype = "int64" })
    assert.is_true(files.size(path) < files.size(folder .. "/model.onnx") / 2.5)
    local exact, rounded = glnn.load(folder .. "/model.onnx")(ids), glnn.load(path .. "!/model.glnn")(ids)
    assert.near(0, ((exact - rounded):abs():max() / exact:abs():max()):item(), 0.02)
    local task = require "glnn.task"
    local function open(self, source) self.model = task.model(self, source) end
    local quantized =
      task.open(task.class({}, { name = "Task", what = "task", open = open }), folder, { weights = "q8" })
    assert.same(rounded:totable(), quantized.model(ids):totable())
  end)

  it("holds the export, not the checkpoint, of a family that glnn lacks", function()
    local contents = { ["config.json"] = '{"model_type": "albert"}' }
    contents["model.safetensors"] = files.read "spec/fixtures/text_models/bert_reranker/model.safetensors"
    contents["onnx/model.onnx"] = files.read(BERT .. "/model.onnx")
    contents["tokenizer.json"] = files.read(BERT .. "/tokenizer.json")
    local folder = scratch(contents)
    expect.near(glnn.text.embedder(folder)("a cat"):totable(), glnn.text.embedder((pack(folder))) "a cat")
  end)

  it("holds a tokenizer of vocab.json and merges.txt", function()
    local folder = "spec/fixtures/text_models/roberta_classifier"
    assert.same(glnn.text.classifier(folder) "the gate", glnn.text.classifier((pack(folder))) "the gate")
  end)

  it("holds every file that a task names, and no other", function()
    local known = list.join(side_files.NAMES, { "voice.json", "pronouncer.json" }) -- those lie within a voice's model
    for name in shell([[grep -rhoE '"[A-Za-z0-9_/]+\.(json|txt|jinja)"' lua/glnn --exclude-dir=hub]]):gmatch '"(.-)"' do
      assert.is_true(name:find "^/" ~= nil or list.find(known, name) ~= nil, name)
    end
    local path = pack(changed("llama", {}, { ["train.json"] = "{}", ["voices/af_own.bin"] = "1234" }))
    assert.is_nil(files.size(path .. "!/train.json"))
    assert.equal("1234", files.read(path .. "!/voices/af_own.bin"))
  end)

  it("is not written from a folder that is wrong, and leaves the old one whole", function()
    local root = scratch { ["old.gguf"] = "GGUF old", ["model.onnx"] = files.read(BERT .. "/model.onnx") }
    local function refuses(folder, weights, ...)
      expect.error(function() packing.pack(folder, root .. "/old.gguf", weights) end, ...)
    end
    refuses(scratch {}, "q8", "has none of model.safetensors")
    refuses(changed("llama", { hidden_size = 64 }), "q8", "the config disagrees with the weights")
    refuses(root, "q4", "ONNX takes q8")
    refuses(pack(MODELS .. "llama") .. "!", "q8", "packed already")
    expect.error(function() packing.pack(BERT, root .. "/model.onnx", "stored") end, "would be lost")
    local function fail_midway(write)
      write "half"
      error "the disk is gone"
    end
    assert.error_matches(function() files.write_pieces(root .. "/old.gguf", fail_midway) end, "the disk is gone")
    assert.equal("GGUF old", files.read(root .. "/old.gguf"))
    assert.equal("model.onnx\nold.gguf\n", (shell("ls -A " .. root)))
  end)
end)
