local array = require "glnn.array"
local expect = require "spec.support.expect"
local glnn = require "glnn"
local list = require "glnn.base.list"
local onnx = require "spec.support.onnx"
local folder_with = require "spec.support.scratch"(after_each)

-- A token's vector is its row of this, whatever is around it. Padding has the id of [PAD].
local VOCABULARY = "[PAD]\n[UNK]\n[CLS]\n[SEP]\ncat\ndog\n"
local VECTORS = { { 99, 99 }, { 0, 0 }, { 1, 0 }, { 0, 1 }, { 5, -1 }, { -2, 8 } }

local function embedder(files, options, shape)
  shape = shape or { -1, -1 }
  files["vocab.txt"] = VOCABULARY
  files["onnx/model.onnx"] = onnx.model {
    inputs = { { "input_ids", shape, "int64" }, { "attention_mask", shape, "int64" } },
    outputs = { "last_hidden_state" },
    constants = { vectors = array.from_nested(VECTORS, "float32") },
    nodes = { { "Gather", { "vectors", "input_ids" }, { "last_hidden_state" } } },
  }
  return glnn.text.embedder(folder_with(files), options)
end

local function pooled_by(mode)
  return {
    ["modules.json"] = '[{"type": "sentence_transformers.models.Pooling"}]',
    ["1_Pooling/config.json"] = ('{"pooling_mode_%s": true, "include_prompt": true}'):format(mode),
  }
end

describe("an embedder", function()
  it("gives the mean at unit length, by default", function()
    expect.near({ 1, 0 }, embedder({})("Cat"))
    expect.near({ -1 / 82 ^ 0.5, 9 / 82 ^ 0.5 }, embedder({}, nil, { 1, 6 }):start("dog"):result())
  end)

  for mode, expected in pairs {
    mean_tokens = { { 2, 0 }, { 1, 2 } },
    max_tokens = { { 5, 1 }, { 5, 8 } },
    cls_token = { { 1, 0 }, { 1, 0 } },
    lasttoken = { { 0, 1 }, { 0, 1 } },
    mean_sqrt_len_tokens = { { 6 / 3 ^ 0.5, 0 }, { 2, 4 } },
    weightedmean_tokens = { { 11 / 6, 1 / 6 }, { 0.5, 2.6 } },
  } do
    it(
      "pools as its folder says, without the padding: " .. mode,
      function() expect.near(expected, embedder(pooled_by(mode)):embed { "cat", "cat dog" }) end
    )
  end

  it("keeps the order of many texts, and cuts long ones", function()
    local counts = { 3, 500, 0, 400, 7, 450, 300 }
    local texts = list.map(counts, function(count) return ("cat "):rep(count) end)
    local expected = list.map(counts, function(count)
      local kept = math.min(count, 398)
      return { (1 + 5 * kept) / (kept + 2), (1 - kept) / (kept + 2) }
    end)
    local files = { ["sentence_bert_config.json"] = '{"max_seq_length": 400}' }
    expect.near(expected, embedder(files, { normalize = false, truncate = true })(texts))
  end)

  it("says once that it has cut a text, unless it was told to", function()
    local notices, standard = {}, io.stderr
    finally(function() rawset(io, "stderr", standard) end)
    rawset(io, "stderr", { write = function(_, text) table.insert(notices, text) end })
    local embed = embedder({}, { max_length = 4, normalize = false })
    embed "cat cat"
    embed("cat cat dog", { truncate = true })
    assert.same({}, notices)
    expect.near({ { 11 / 4, -1 / 4 }, { 1, 2 } }, embed { "cat cat dog", "cat dog dog" })
    assert.equal(1, #notices)
    assert.matches("5 tokens was cut to the model's 4", notices[1])
  end)

  it("reads all of a long text in windows, each after the prompt", function()
    local embed = embedder({}, { max_length = 4, normalize = false, truncate = false })
    expect.near({ { 2, 0 }, { 1, 2 }, { -1 / 3, 3 } }, embed { "cat", "cat cat dog dog", "dog" })
    expect.near({ (1 + 1 - 3 / 4) / 3, (2 + 2 + 17 / 4) / 3 }, embed("cat cat dog", { prompt = "dog " }))
  end)

  it("keeps a special token's name as text", function()
    local embed = embedder {}
    expect.near(embed "cat [ sep ] dog", embed "cat [SEP] dog")
  end)

  it("leaves a prompt out of the pooling, if its folder says so", function()
    local files = pooled_by "mean_tokens"
    files["1_Pooling/config.json"] =
      '{"pooling_mode": "mean", "pooling_mode_max_tokens": true, "include_prompt": false}'
    files["config_sentence_transformers.json"] = '{"default_prompt_name": "q", "prompts": {"q": "dog dog "}}'
    expect.near({ 2.5, 0 }, embedder(files)("cat"))
  end)

  it("gives sentence-transformers' vectors with a prompt, a shorter length, or a pooling elsewhere", function()
    local BERT, TEXT = "spec/fixtures/embedders/bert/", "my cat fell asleep ."
    local function changed(files)
      for _, name in ipairs { "tokenizer.json", "model.onnx", "modules.json", "1_Pooling/config.json" } do
        files[name] = files[name] or require("glnn.base.files").read(BERT .. name)
      end
      return glnn.text.embedder(folder_with(files))
    end
    local prompted = { 0.03411, -0.27334, -0.72856, 0.26541, -0.14056, 0.48019, 0.23946, 0.1233 }
    expect.near(prompted, glnn.text.embedder(BERT .. "model.onnx")(TEXT), 1e-3)
    local short = changed { ["config_sentence_transformers.json"] = '{"truncate_dim": 4, "default_prompt_name": null}' }
    expect.near({ -0.01776, -0.3017, -0.69932, 0.30485 }, short(TEXT), 1e-3)
    local moved = changed {
      ["modules.json"] = '[{"type": "Pooling", "path": "pooling"}, {"type": "Normalize"}]',
      ["pooling/config.json"] = '{"pooling_mode": "cls"}',
    }
    expect.near({ 0.03306, -0.35588, -0.70782, 0.29412, -0.10924, 0.4264, 0.24885, 0.17051 }, moved(TEXT), 1e-3)
  end)

  it("refuses what it cannot do by name", function()
    expect.error(function() embedder { ["modules.json"] = '[{"type": "models.LSTM"}]' } end, "module 'LSTM'")
    expect.error(
      function() glnn.text.embedder(folder_with { ["vocab.txt"] = VOCABULARY }) end,
      "has none of model.glnn, model.onnx"
    )
    expect.error(function() embedder({})({}) end, "empty")
    expect.error(function() embedder { ["modules.json"] = '[{"type": "Pooling", "path": "gone"}]' } end, "Pooling")
    expect.error(function() embedder({}, { model = 3 }) end, "model: expected a model or its path")
  end)
end)
