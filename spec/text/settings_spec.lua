local expect = require "spec.support.expect"
local files = require "glnn.base.files"
local glnn = require "glnn"
local list = require "glnn.base.list"
local scratch = require "spec.support.scratch"(after_each)

local FIXTURES = "spec/fixtures/language_models/"
local IDS = { 3, 17, 0, 29, 8, 8, 21, 36, 5, 12, 30 }

-- Small tiles compile quickly.
local function load(path) return glnn.text.load(path, { kernels = { tile = { 2, 1 } } }) end

local function last_logits(path, ids)
  local llm = load(path)
  local logits = llm:logits(ids)[-1]
  llm:close()
  return logits
end

-- A copy of a fixture, with some keys of its config changed and some left out.
local function changed(name, changes, left_out)
  local config = glnn.json.load(FIXTURES .. name .. "/config.json")
  for _, key in ipairs(left_out or {}) do
    config[key] = nil
  end
  for key, value in pairs(changes) do
    config[key] = value
  end
  local weights = files.read(FIXTURES .. name .. "/model.safetensors")
  return scratch { ["config.json"] = glnn.json.encode(config), ["model.safetensors"] = weights }
end

describe("a language model reads its config as transformers does:", function()
  local variants = glnn.json.load(FIXTURES .. "variants.json")
  local expected = glnn.open_checkpoint(FIXTURES .. "variants.safetensors")
  for _, name in ipairs(list.keys(variants)) do
    it(name, function()
      local variant = variants[name]
      expect.near(expected:tensor(name), last_logits(changed(variant.of, variant.with, variant.without), IDS), 2e-3)
    end)
  end

  it("refuses by name what it does not do", function()
    local function refuses(name, changes, ...)
      expect.error(function() load(changed(name, changes)) end, ...)
    end
    refuses("llama3", { is_causal = false }, "unsupported is_causal in config.json: false")
    refuses("gpt2", { is_causal = glnn.json.null }, "unsupported is_causal in config.json: null")
    refuses("gemma3", { use_bidirectional_attention = true }, "use_bidirectional_attention")
    refuses("llama3", { partial_rotary_factor = 0.5 }, "partial_rotary_factor")
    refuses("llama3", { per_layer_config = { ["1"] = { sliding_window = 2 } } }, "per_layer_config")
    refuses("llama3", { transformers_weights = "other.safetensors" }, "transformers_weights")
    refuses("llama3", { attention_bias = true }, "they lack layers.0.self_attn.q_proj.bias")
    refuses("qwen3", { layer_types = { "full_attention", "linear_attention" } }, "layer_types", "'linear_attention'")
    refuses("qwen3", { layer_types = { "full_attention" } }, "names 1 layers of 2")
    refuses("qwen3", { layer_types = { "full_attention", "sliding_attention" } }, "needs use_sliding_window")
    refuses("qwen3", { model_type = "llama" }, "no use for", "k_norm")
  end)
end)

describe("a language model's head", function()
  for _, name in ipairs { "head_despite_tied_flag", "head_of_nested_gemma3" } do
    it("is the checkpoint's own where that differs from the embedding: " .. name, function()
      local path = FIXTURES .. "rare/" .. name
      local ids = { 10, 17, 24, 31, 38, 5, 12, 19, 26, 33, 0, 7 }
      expect.near(glnn.npy.load(path .. ".npy")[-1], last_logits(path, ids), 2e-3)
    end)
  end

  it("is stored once with a tied embedding, whichever of the two names the checkpoint has", function()
    local tied = load(FIXTURES .. "llama")
    for _, keeps_embedding in ipairs { true, false } do
      local folder = changed("llama", {})
      local tensors = glnn.safetensors.load(folder .. "/model.safetensors")
      tensors["lm_head.weight"] = tensors["model.embed_tokens.weight"]
      if not keeps_embedding then tensors["model.embed_tokens.weight"] = nil end
      glnn.safetensors.save(folder .. "/model.safetensors", tensors)
      local llm = load(folder)
      assert.equal(tied:stats().weight_bytes, llm:stats().weight_bytes)
      expect.near(tied:logits(IDS), llm:logits(IDS), 0)
    end
  end)
end)

describe("a language model reads GGUF's keys as llama.cpp does:", function()
  for _, name in ipairs { "gemma3_no_window", "llama_old_scale", "llama_stray_window" } do
    it(name, function()
      local path = FIXTURES .. "rare/" .. name .. ".gguf"
      local expected = glnn.npy.load(path .. ".npy")[-1]
      local off = (last_logits(path, { ("the mill is"):byte(1, -1) }) - expected):abs():max():item()
      assert.is_true(off < 0.005 * expected:abs():max():item())
    end)
  end

  it("refuses attention that is not causal", function()
    expect.error(function() load(FIXTURES .. "rare/llama_both_ways.gguf") end, "attention.causal in the GGUF file")
  end)
end)
