local Gemma3 = require "glnn.models.gemma3"
local expect = require "spec.support.expect"
local generation = require "glnn.models.generation"
local gguf = require "glnn.models.gguf"
local glnn = require "glnn"
local list = require "glnn.base.list"
local scratch = require "spec.support.scratch"(after_each)

-- The .npy files in rare/ are from transformers 5.27 for folders, and llama.cpp b9222 for GGUF.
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

local changed = require "spec.text.variants"(FIXTURES, scratch)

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
  for _, name in ipairs { "gemma3_no_window", "llama_old_scale", "llama_stray_window", "llama_yarn_and_factors" } do
    it(name, function()
      local path = FIXTURES .. "rare/" .. name .. ".gguf"
      local expected = glnn.npy.load(path .. ".npy")[-1]
      local off = (last_logits(path, { ("the mill is"):byte(1, -1) }) - expected):abs():max():item()
      assert.is_true(off < 0.005 * expected:abs():max():item())
    end)
  end

  it("takes a pattern of windows that lists the layers", function()
    local function kinds(pattern)
      local checkpoint = glnn.open_checkpoint(FIXTURES .. "gemma3.gguf")
      checkpoint.metadata["gemma3.block_count"] = 3
      checkpoint.metadata["gemma3.attention.sliding_window_pattern"] = pattern
      return gguf.config(checkpoint, Gemma3).values.layer_types
    end
    local expected = { "sliding_attention", "full_attention", "sliding_attention" }
    assert.same({ expected, expected, expected }, { kinds(2), kinds { true, false, true }, kinds { 1, 0, 1 } })
  end)

  it("refuses attention that is not causal", function()
    expect.error(function() load(FIXTURES .. "rare/llama_both_ways.gguf") end, "attention.causal in the GGUF file")
  end)
end)

describe("a setting of generation", function()
  local function check(settings) generation.refuse_others(glnn.nn.Config(settings), {}) end

  it("is refused only where transformers would apply it", function()
    check { typical_p = 0.9, epsilon_cutoff = 0.1, eta_cutoff = 0.1, top_h = 0.5, num_beam_groups = 2, min_length = 1 }
    check { do_sample = true, penalty_alpha = 0.6 }
    check { top_k = 1, penalty_alpha = 0.6 }
    expect.error(function() check { do_sample = true, typical_p = 0.9 } end, "typical_p")
    expect.error(function() check { penalty_alpha = 0.6 } end, "penalty_alpha")
    expect.error(function() check { min_length = 2 } end, "min_length")
  end)
end)

describe("a user's own family", function()
  -- As version 0.2.0's manual has it.
  local RELEASED = [[
local layers = glnn.text.layers
local Tiny = glnn.nn.Module "Tiny"

function Tiny:init(config, weights)
  local width = config:count "hidden_size"
  self.embed = layers.Embedding(weights:within "embed_tokens", config:count "vocab_size", width)
  self.qkv = layers.Linear(weights:within "qkv", width, 3 * width)
  self.attend = layers.CachedAttention(weights, 1, width)
  self.head = layers.Head(config, weights:within "lm_head", self.embed)
end

function Tiny:forward(ids, position)
  local x = self.embed(ids)
  local q, k, v = table.unpack(self.qkv(x):unflatten(2, { 3, -1 }):split(1, 2))
  return x + self.attend(q, k, v, position)
end

glnn.text.architectures.tiny = Tiny
]]

  it("still runs", function()
    local environment = setmetatable({ glnn = glnn, table = { unpack = list.unpack } }, { __index = _G })
    assert(_G.load(RELEASED, "the manual", "t", environment))()
    finally(function() glnn.text.architectures.tiny = nil end)
    local config = '{ "model_type": "tiny", "vocab_size": 2, "hidden_size": 2 }'
    local folder = scratch { ["config.json"] = config, ["model.safetensors"] = "" }
    -- With queries of zero, attention gives the mean of the values, which here are the rows themselves.
    local projections = glnn.concat { glnn.zeros { 4, 2 }, glnn.eye(2) }
    local rows = glnn.tensor { { 1, 2 }, { 3, 4 } }
    glnn.safetensors.save(
      folder .. "/model.safetensors",
      { ["embed_tokens.weight"] = rows, ["qkv.weight"] = projections }
    )
    expect.near({ { 10, 22 }, { 19, 43 } }, load(folder):logits { 0, 1 })
  end)
end)
