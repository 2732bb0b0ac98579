local files = require "glnn.base.files"
local expect = require "spec.support.expect"
local glnn = require "glnn"
local list = require "glnn.base.list"
local scratch = require "spec.support.scratch"(after_each)
local shell = require "spec.support.shell"

-- Small random checkpoints, and transformers' results for these ids.
local FIXTURES = "spec/fixtures/language_models/"
local IDS = { 3, 17, 0, 29, 8, 8, 21, 36, 5, 12, 30 }
local expected = glnn.open_checkpoint(FIXTURES .. "logits.safetensors")

-- Small tiles compile quickly.
local QUICK = { kernels = { tile = { 2, 1 } } }

local function load(name, options)
  options = list.copy(options or {})
  options.kernels = QUICK.kernels
  return glnn.text.load(name:find "^/" and name or FIXTURES .. name, options)
end

local function largest_error(llm, name) return (llm:logits(IDS) - expected:tensor(name)):abs():max():item() end

describe("a language model", function()
  for _, name in ipairs { "llama", "llama3", "mistral", "qwen2", "qwen3", "gemma3", "gpt2" } do
    it("gives transformers' logits for " .. name .. ", from a folder and from GGUF", function()
      for _, path in ipairs { name, name ~= "mistral" and name .. ".gguf" or nil } do
        local llm = load(path)
        assert.near(0, largest_error(llm, name), 5e-3, path)
        llm:close()
      end
    end)
  end

  it("is smaller when quantized at load, and gives transformers' logits for weights rounded by gguf", function()
    local stored, q8, q4 = load "llama", load("llama", { weights = "q8" }), load("llama", { weights = "q4" })
    assert.is_true(q8:stats().weight_bytes < stored:stats().weight_bytes)
    assert.is_true(q8:stats().dispatches <= stored:stats().dispatches) -- a cache of halves needs no casts
    assert.near(0, largest_error(q8, "llama.q8"), 5e-3)
    assert.near(0, largest_error(q4, "llama.q4"), 5e-3)
    assert.equal(2 * 2 * 2 * 160 * 8 * 4, stored:stats().cache_bytes)
  end)

  it("gives all of its memory back when it is closed, with its chats'", function()
    local context = glnn.context()
    finally(function() context:close() end)
    local llm = load("llama", { context = context })
    local first, second = llm:chat(), llm:chat()
    first:ask("Hi", { max_tokens = 2 })
    local reply = second:start "Hi"
    reply:step(0)
    local held = context:stats().bytes
    llm:close()
    collectgarbage()
    context:collect()
    assert.is_true(context:stats().bytes < held / 20)
    assert.equal("cancelled", reply.reason)
    expect.error(function() first:ask "Hi" end, "is closed")
    expect.error(function() llm:generate "Hi" end, "the language model is closed")
  end)

  it("runs the chat example", function()
    local interpreter = rawget(_G, "jit") and "luajit" or "lua5.4"
    local output, status = shell(("printf 'Hi\\r\\n' | %s examples/chat.lua %sllama"):format(interpreter, FIXTURES))
    assert.equal(0, status, output)
    assert.matches("^> .*\n> $", output)
  end)

  it("takes a user's own architecture", function()
    local Bigram = glnn.nn.Module "Bigram"
    function Bigram:init(config, weights)
      self.table = glnn.text.layers.Embedding(weights:within "table", config:count "vocab_size", 2)
      self.head = glnn.text.layers.Head(config, weights:within "lm_head", self.table)
    end
    function Bigram:forward(ids) return self.table(ids) end
    glnn.text.architectures.bigram = Bigram
    finally(function() glnn.text.architectures.bigram = nil end)
    local folder =
      scratch { ["config.json"] = '{ "model_type": "bigram", "vocab_size": 2 }', ["model.safetensors"] = "" }
    glnn.safetensors.save(folder .. "/model.safetensors", { ["table.weight"] = glnn.tensor { { 1, 2 }, { 3, 4 } } })
    expect.near({ { 11, 25 }, { 5, 11 } }, load(folder):logits { 1, 0 })
  end)

  describe("refuses", function()
    local function changed(name, changes, file)
      local config = glnn.json.load(FIXTURES .. name .. "/config.json")
      for key, value in pairs(changes) do
        config[key] = value
      end
      file = file or "model.safetensors"
      local folder =
        scratch { ["config.json"] = glnn.json.encode(config), [file] = files.read(FIXTURES .. name .. "/" .. file) }
      return function() load(folder) end
    end

    it("what it lacks, by name", function()
      expect.error(changed("llama", { model_type = "mamba" }), "unsupported architecture 'mamba'")
      expect.error(changed("llama", { hidden_act = "xielu" }), "unsupported hidden_act in config.json: 'xielu'")
      expect.error(changed("llama", { rope_scaling = { type = "proportional" } }), "rope_scaling: 'proportional'")
      expect.error(changed("llama", { quantization_config = { quant_method = "awq" } }), "quantization_config: 'awq'")
    end)

    it("a config that disagrees with the weights", function()
      expect.error(changed("llama", { intermediate_size = 48 }), "gate_proj.weight is 24x32, not 48x32")
      expect.error(changed("llama", { num_hidden_layers = 1e9 }), "lack layers.2.")
      expect.error(changed("llama", { num_hidden_layers = 1 }), "no use for 'model.layers.1.")
      expect.error(changed("llama", { tie_word_embeddings = false }), "lack lm_head.weight")
      expect.error(changed("llama", { hidden_size = "wide" }), "hidden_size in config.json must be a number")
    end)

    it("a missing shard, and a cut GGUF file", function()
      expect.error(changed("qwen2", {}, "model.safetensors.index.json"), "shard", "is missing")
      local path = scratch { ["cut.gguf"] = files.read(FIXTURES .. "qwen3.gguf"):sub(1, -200) } .. "/cut.gguf"
      expect.error(function() load(path) end, "cut.gguf")
    end)

    it("options out of range", function()
      expect.error(function() load("gpt2", { context_length = 17 }) end, "over the model's 16")
      expect.error(function() load("gpt2", { weights = "q3" }) end, "stored, q8, q4")
    end)
  end)
end)
