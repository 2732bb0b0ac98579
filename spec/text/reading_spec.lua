-- What the text tasks do beyond the reference's results, which families_spec.lua has.
local expect = require "spec.support.expect"
local files = require "glnn.base.files"
local glnn = require "glnn"
local json = require "glnn.files.json"
local lfs = require "lfs"
local list = require "glnn.base.list"
local folder_with = require "spec.support.scratch"(after_each)

local MODELS = "spec/fixtures/text_models/"
local LONG = ("the cat is north of the gate. "):rep(9)

-- A copy of a model's folder, with other values for some settings of one of its files.
local function changed(model, file, values)
  local contents = {}
  for name in lfs.dir(MODELS .. model) do
    local path = MODELS .. model .. "/" .. name
    contents[name] = files.size(path) and files.read(path) or nil
  end
  local settings = json.decode(contents[file])
  for key, value in pairs(values) do
    settings[key] = value
  end
  contents[file] = json.encode(settings)
  return folder_with(contents)
end

describe("a text task", function()
  it("refuses a model that was trained for another, by that task's name", function()
    expect.error(function() glnn.text.classifier(MODELS .. "bert_tagger") end, "BertForTokenClassification", "tagger")
    expect.error(function() glnn.text.answerer(MODELS .. "bart") end, "not trained for this task", "qa_outputs")
    expect.error(function() glnn.text.tagger(MODELS .. "t5") end, "T5")
    expect.error(function() glnn.text.reranker(MODELS .. "distilbert_classifier")("a", { "a" }) end, "3 scores")
  end)

  it("refuses by name what its family lacks", function()
    local function opening(values)
      return function() glnn.text.reranker(changed("bert_reranker", "config.json", values)) end
    end
    expect.error(opening { model_type = "deberta" }, "architecture 'deberta'", "distilbert", "docs/own-models.md")
    expect.error(opening { is_decoder = true }, "is_decoder")
    expect.error(opening { position_embedding_type = "relative_key" }, "position_embedding_type")
    expect.error(opening { num_hidden_layers = 1 }, "no use for")
    expect.error(function() glnn.text.reranker(MODELS .. "bert_reranker", { max_length = 49 }) end, "model's 48")
  end)

  it("refuses is_causal where transformers obeys it, and ignores what it ignores", function()
    local function opening(model, values)
      return function() glnn.text.embedder(changed(model, "config.json", values)):close() end
    end
    for _, model in ipairs { "bert_tagger", "distilbert_classifier", "bart", "t5" } do
      expect.error(opening(model, { is_causal = true }), "is_causal")
    end
    assert.has_no.errors(opening("distilbert_classifier", { is_decoder = true, position_embedding_type = "other" }))
  end)

  it("gives token types only with a tokenizer that transformers gives them for", function()
    local function score(values)
      local rank = glnn.text.reranker(changed("bert_reranker", "tokenizer_config.json", values))
      return rank("who", { "the cat" })[1].score
    end
    local untyped = score { model_input_names = { "input_ids" } }
    assert.equal(untyped, score { tokenizer_class = "XLMRobertaTokenizerFast", model_input_names = json.null })
    assert.are_not.equal(untyped, score { tokenizer_class = "BertTokenizer", model_input_names = json.null })
  end)

  it("follows the arguments that sentence-transformers passes on, or refuses them", function()
    local function length(values)
      local path = changed("bert_tagger", "config.json", {})
      json.save(path .. "/sentence_bert_config.json", values)
      return glnn.text.embedder(path).max_length
    end
    assert.equal(9, length { max_seq_length = 20, tokenizer_args = { model_max_length = 9, trust_remote_code = true } })
    expect.error(function() length { config_args = { hidden_act = "relu" } } end, "hidden_act", "config_args")
  end)

  it("leaves out the positions that an export of RoBERTa never uses", function()
    local config = json.encode { model_type = "roberta", max_position_embeddings = 514 }
    local path = folder_with { ["vocab.txt"] = "[UNK]\n[CLS]\n[SEP]\n", ["config.json"] = config }
    local model = glnn.compile(function(ids) return ids:float() end, { { "input_ids", { 1, -1 }, "int64" } })
    assert.equal(512, glnn.text.classifier(path, { model = model }).max_length)
  end)

  it("cuts a text and never its candidate, as the zero-shot pipeline does", function()
    local config = json.encode { id2label = { ["0"] = "entailment", ["1"] = "other" } }
    local path = folder_with { ["vocab.txt"] = "[UNK]\n[CLS]\n[SEP]\ncat\ndog\n", ["config.json"] = config }
    local function count_words(ids) return glnn.concat({ ids:eq(3), ids:eq(4) }, 1):float():sum(2):unsqueeze(1) end
    local model = glnn.compile(count_words, { { "input_ids", { 1, -1 }, "int64" } })
    local classify = glnn.text.classifier(path, { model = model, max_length = 9 })
    local options = { candidates = { ("dog "):rep(5) }, template = "{}", truncate = true }
    expect.near(1 / (1 + math.exp(5 - 1)), classify(("cat "):rep(8), options)[1].score)
    options.candidates = { ("dog "):rep(6) }
    expect.error(function() classify("cat", options) end, "leaves no room")
  end)

  it("refuses llama.cpp's file of an encoder", function()
    local bytes = files.read("spec/fixtures/language_models/gpt2.gguf"):gsub("gpt2", "bert")
    local path = folder_with { ["model.gguf"] = bytes } .. "/model.gguf"
    expect.error(function() glnn.text.embedder(path) end, "llama.cpp's file of a bert")
  end)

  it("never cuts a text unasked", function()
    expect.error(function() glnn.text.classifier(MODELS .. "distilbert_classifier")(LONG) end, "74 tokens", "truncate")
    expect.error(function() glnn.text.answerer(MODELS .. "distilbert_answerer")(LONG, "a") end, "question's 72 tokens")
    expect.error(function() glnn.text.load(MODELS .. "bart")(LONG) end, "too long")
  end)

  it("takes a folder's export, but its checkpoint for the option weights or a name on the hub", function()
    local both = changed("bert_reranker", "config.json", {})
    files.write(both .. "/model.onnx", "")
    local function score(source, options) return glnn.text.reranker(source, options)("who", { "a" })[1].score end
    expect.error(function() score(both) end, "model.onnx")
    assert.equal(score(MODELS .. "bert_reranker"), score(both, { weights = "stored" }))
    assert.equal(score(MODELS .. "bert_reranker", { weights = "q8" }), score(both, { weights = "q8" }))
    assert.is_false(require("glnn.task.source").takes_export { folder = both, name = "hf:owner/name" })
    local export = "spec/fixtures/embedders/bert"
    expect.error(function() glnn.text.embedder(export, { weights = "q4" }) end, "ONNX takes q8")
  end)

  it("takes nothing to read", function()
    assert.same({}, glnn.text.classifier(MODELS .. "distilbert_classifier") {})
    assert.same({}, glnn.text.reranker(MODELS .. "bert_reranker")("who", {}))
    expect.error(function() glnn.text.answerer(MODELS .. "distilbert_answerer")("who", " ") end, "no words")
  end)

  it("keeps a special token's name as text, and gives bytes of a text that is not UTF-8", function()
    local tag = glnn.text.tagger(MODELS .. "bert_tagger")
    local function scores(text)
      return list.map(tag(text), function(entity) return entity.score end)
    end
    assert.same(scores "the [ SEP ] cat", scores "the [SEP] cat")
    local entities = tag "\255\226\130 Borin the smith"
    assert.is_true(#entities > 0)
    for index, entity in ipairs(tag " Borin the smith") do
      assert.same({ entity.text, entity.start + 3 }, { entities[index].text, entities[index].start })
    end
  end)

  it("packs a checkpoint's floats for many rows, though its sizes are open", function()
    local path = folder_with { ["model.safetensors"] = "" } .. "/model.safetensors"
    glnn.nn.Linear(128, 128):save(path)
    local function kernel(options)
      local model = glnn.compile(glnn.nn.Linear(glnn.nn.Weights(path, options), 128, 128), { { -1, 128 } })
      return model:profile(glnn.ones { 5, 128 })[1].kernel
    end
    assert.same({ "matmul_encoded", "matmul" }, { kernel {}, kernel { many_rows = true } })
  end)

  it("takes an export's logits, by the names that exporters give them", function()
    local path = folder_with { ["vocab.txt"] = "[UNK]\n[CLS]\n[SEP]\ncat\ndog\n" }
    local model = glnn.compile(
      function(ids) return ids:eq(3):float() * 20, ids:eq(4):float() * 20 end,
      { { "input_ids", { 1, -1 }, "int64" } },
      { outputs = { "start_logits", "end_logits" } }
    )
    local answer = glnn.text.answerer(path, { model = model })("dog cat", "the dog, a cat or a dog too")
    assert.same({ "cat or a dog", 12, 23 }, { answer.text, answer.start, answer.stop })
    expect.near(0.5, answer.score)
    expect.error(function() glnn.text.answerer(path, { model = model, weights = "q8" }) end, "loaded already")
  end)
end)

describe("a tokenizer's spans", function()
  it("leave out a byte-level token's space, and tell a pair's texts apart", function()
    local texts = { "the cat", "é a" }
    local spans = glnn.text.tokenizer(MODELS .. "bart"):spans(texts[1], { pair = texts[2] })
    local parts = list.map(spans, function(span) return texts[span.in_pair and 2 or 1]:sub(span.start, span.stop) end)
    assert.equal("|t|he|c|at|||é|é|a|", table.concat(parts, "|"))
  end)
end)

describe("a model with an encoder and a decoder", function()
  local bart
  setup(function() bart = glnn.text.load(MODELS .. "bart") end)
  teardown(function() bart:close() end)

  it("gives the same text in steps, after a search that was cancelled", function()
    local whole, pieces = bart "the cat", {}
    local doomed = bart:start "a sword"
    for _ = 1, 40 do
      doomed:step(0)
    end
    doomed:cancel()
    local reply = bart:start("the cat", { on_text = function(piece) table.insert(pieces, piece) end })
    repeat
    until reply:step(0)
    assert.same({ whole, whole }, { reply.text, table.concat(pieces) })
  end)

  it("weighs choices by what its encoder has read", function()
    local prompt, tokenizer = "the north gate", bart.tokenizer
    local _, details = bart(prompt, { choices = { "at", "or" } })
    local id = tokenizer:id "at"
    local rows = bart:logits({ 2, 0, id }, tokenizer:encode(prompt)):log_softmax(2):totable()
    expect.near(rows[2][id + 1] + rows[3][tokenizer.eos_id + 1], details.scores[1], 1e-4)
    assert.are_not.equal(details.scores[1], select(2, bart("a", { choices = { "at", "or" } })).scores[1])
  end)

  it("writes at least min_tokens, and samples without beams", function()
    assert.equal(10, #select(2, bart("the cat", { min_tokens = 10, max_tokens = 12 })).ids)
    assert.are_not.equal(bart("a", { temperature = 2, seed = 1 }), (bart("a", { temperature = 2, seed = 2 })))
  end)

  it("refuses what it cannot do", function()
    expect.error(function() bart("a", { beams = 2, temperature = 1 }) end, "temperature of 0")
    expect.error(function() bart:chat() end, "use generate")
    expect.error(function() bart:logits { 2 } end, "the source")
    local sampling = changed("bart", "generation_config.json", { do_sample = true })
    expect.error(function() glnn.text.load(sampling) end, "do_sample")
  end)
end)
