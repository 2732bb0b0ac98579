-- Small random checkpoints with transformers' logits. llama.cpp b9222 gives those too, for the GGUF files.
local Session = require "glnn.text.model.session"
local array = require "glnn.array"
local expect = require "spec.support.expect"
local glnn = require "glnn"
local list = require "glnn.base.list"
local packing = require "glnn.packing"
local scratch = require "spec.support.scratch"(after_each)

local FIXTURES = "spec/fixtures/language_models/families/"
local FAMILIES = { "smollm3", "phi3", "gemma2", "granite", "lfm2", "qwen3moe", "qwen35" }
local IDS = { 3, 17, 0, 29, 8, 8, 21, 36, 5, 12, 30 }
local expected = glnn.open_checkpoint(FIXTURES .. "logits.safetensors")

-- Small tiles compile quickly.
local function load(path) return glnn.text.load(path, { kernels = { tile = { 2, 1 } } }) end

local function logits_of(path)
  local llm = load(path)
  local logits = llm:logits(IDS)
  llm:close()
  return logits
end

local changed = require "spec.text.variants"(FIXTURES, scratch)

local function pack(folder)
  local path = scratch { ["packed.gguf"] = "" } .. "/packed.gguf"
  return path, packing.pack(folder, path, "stored")
end

for _, name in ipairs(FAMILIES) do
  describe(name, function()
    it("gives transformers' logits, from a folder and from GGUF", function()
      expect.near(expected:tensor(name), logits_of(FIXTURES .. name), 2e-3)
      expect.near(expected:tensor(name), logits_of(FIXTURES .. name .. ".gguf"), 2e-3)
    end)

    it("is packed with the tensors and settings that the gguf package writes", function()
      local path, report = pack(FIXTURES .. name)
      assert.same({ llama_cpp = true }, report)
      local packed, written = glnn.open_checkpoint(path), glnn.open_checkpoint(FIXTURES .. name .. ".gguf")
      assert.same(written.names, packed.names)
      for _, tensor in ipairs(written.names) do
        assert.same(written.tensors[tensor].shape, packed.tensors[tensor].shape, tensor)
        local numbers = array.to_list(packed:array(tensor))
        for index, number in ipairs(array.to_list(written:array(tensor))) do
          if math.abs(number - numbers[index]) > 1e-5 then assert.equal(number, numbers[index], tensor) end
        end
      end
      for key, value in pairs(written.metadata) do
        assert.same(value, packed.metadata[key], key)
      end
    end)
  end)
end

describe("LongRoPE's factors follow the text's length, as in transformers,", function()
  local TRAINED, llm = 8, nil
  setup(function() llm = load(FIXTURES .. "phi3") end)
  teardown(function() llm:close() end)

  it("whatever was read before", function()
    for _ = 1, 2 do
      expect.near(expected:tensor "phi3_short", llm:logits(list.slice(IDS, 1, TRAINED)), 2e-3)
      expect.near(expected:tensor "phi3", llm:logits(IDS), 2e-3)
    end
  end)

  it("in a reply that outgrows the trained length, with or without tokens drawn ahead", function()
    llm.tokenizer = glnn.text.tokenizer "spec/fixtures/language_models/llama"
    local prompt = list.slice(IDS, 1, TRAINED - 2)
    local ids = list.slice(prompt)
    for _ = 1, 10 do
      table.insert(ids, llm:logits(ids)[-1]:argmax():item() - 1)
    end
    for _, runs_ahead in ipairs { false, true } do
      llm.session.runs_ahead = runs_ahead
      local _, details = llm:generate(prompt, { max_tokens = 10, temperature = 0 })
      assert.same(ids, list.join(prompt, details.ids))
    end
  end)

  it("though another session has read the same start as a short text", function()
    local other = Session.new(llm.network)
    other:read(list.slice(IDS, 1, TRAINED))
    llm:logits { 1 }
    expect.near(expected:tensor("phi3")[-1], llm.session:read(IDS)[1], 2e-3)
    other:close()
  end)
end)

describe("a newer family reads its config as transformers does:", function()
  local variants = glnn.json.load(FIXTURES .. "variants.json")
  local last_logits = glnn.open_checkpoint(FIXTURES .. "variants.safetensors")
  for _, name in ipairs(list.keys(variants)) do
    it(name, function()
      local variant = variants[name]
      expect.near(last_logits:tensor(name), logits_of(changed(variant.of, variant.with, variant.without))[-1], 2e-3)
    end)
  end

  it("finds Qwen3.5's text model inside one that sees", function()
    local text = glnn.json.load(FIXTURES .. "qwen35/config.json")
    local config = glnn.json.encode { model_type = "qwen3_5", text_config = text }
    local folder = scratch { ["config.json"] = config, ["model.safetensors"] = "" }
    local tensors = { ["model.visual.norm.weight"] = glnn.ones { 2 }, ["mtp.norm.weight"] = glnn.ones { 2 } }
    for name, tensor in pairs(glnn.safetensors.load(FIXTURES .. "qwen35/model.safetensors")) do
      tensors[name:gsub("^model%.", "model.language_model.")] = tensor
    end
    glnn.safetensors.save(folder .. "/model.safetensors", tensors)
    expect.near(expected:tensor "qwen35", logits_of(folder), 2e-3)
    expect.near(expected:tensor "qwen35", logits_of((pack(folder))), 2e-3)
  end)

  it("refuses by name what it does not do", function()
    local function refuses(name, changes, ...)
      expect.error(function() load(changed(name, changes)) end, ...)
    end
    refuses("gemma2", { use_bidirectional_attention = true }, "use_bidirectional_attention")
    refuses("smollm3", { no_rope_layers = { 1 } }, "no_rope_layers", "layer 1")
    refuses("phi3", { rope_scaling = { type = "linear", factor = 2 } }, "rope_scaling", "'linear'")
    refuses("phi3", { rope_scaling = { type = "longrope", long_factor = { 1 } } }, "has 1 numbers, for 8 features")
    refuses("lfm2", { layer_types = { "conv", "mamba" } }, "layer_types", "'mamba'")
    refuses("qwen3moe", { num_experts_per_tok = 6 }, "cannot choose 6 of 5 experts")
  end)

  it("is kept from llama.cpp where that would compute something else", function()
    local function obstacle(name, changes) return select(2, pack(changed(name, changes))).obstacle end
    assert.matches("no_rope_layers", obstacle("smollm3", { no_rope_layers = { 0, 1, 1, 1 } }))
    assert.matches("norm_topk_prob", obstacle("qwen3moe", { norm_topk_prob = false }))
    assert.matches("query_pre_attn_scalar", obstacle("gemma2", { query_pre_attn_scalar = 9 }))
  end)
end)
