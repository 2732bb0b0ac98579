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
    expect.near(expected, embedder(files, { normalize = false })(texts))
  end)

  it("refuses what it cannot do by name", function()
    expect.error(function() embedder { ["modules.json"] = '[{"type": "models.Dense"}]' } end, "module 'Dense'")
    expect.error(function() glnn.text.embedder(folder_with { ["vocab.txt"] = VOCABULARY }) end, "no model.onnx")
    expect.error(function() embedder({})({}) end, "empty")
  end)
end)
