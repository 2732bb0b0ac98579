local expect = require "spec.support.expect"
local files = require "glnn.base.files"
local glnn = require "glnn"
local nn = glnn.nn
local scratch = require "spec.support.scratch"(after_each)

local function saved(tensors, path)
  path = path or scratch { ["model.safetensors"] = "" } .. "/model.safetensors"
  glnn.safetensors.save(path, tensors)
  return path
end

describe("nn.Weights", function()
  it("gives layers the tensors of their part, under any of its prefixes, and draws nothing", function()
    local path = saved { ["model.blocks.1.weight"] = glnn.tensor({ { 1, 2 } }, "bfloat16") }
    glnn.manual_seed(1)
    local layer = nn.Linear(nn.Weights(path, { prefixes = { "model." } }):within("blocks", 1), 2, 1)
    local next_drawn = glnn.rand { 2 }
    expect.near({ 11 }, layer(glnn.tensor { 3, 4 }), 0)
    glnn.manual_seed(1)
    expect.near(next_drawn, glnn.rand { 2 }, 0)
  end)

  it("refuses what is missing, misshapen, not floats or unread, by its whole name", function()
    local weights = nn.Weights(saved { ["a.weight"] = glnn.ones { 2, 3 }, ["b.weight"] = glnn.ones({ 1 }, "int8") })
    expect.error(function() nn.Linear(weights:within "c", 3, 2) end, "weights_spec.lua", "they lack c.weight")
    expect.error(function() nn.Linear(weights:within "a", 2, 3) end, "a.weight is 2x3, not 3x2")
    expect.error(function() weights:refuse_unread() end, "no use for 'a.weight' and 1 more")
    nn.Linear(weights:within "a", 2, 3, { transposed = true })
    weights:within("a"):refuse_unread()
    weights:refuse_unread { "^b%." }
    expect.error(function() nn.PReLU(weights:within "b") end, "unsupported dtype int8 of weight 'b.weight'")
  end)

  it("quantizes matrices, and leaves an embedding 8 bits", function()
    local matrix, x = glnn.randn({ 9, 64 }, { seed = 1 }), glnn.randn({ 1, 64 }, { seed = 2 })
    local weights = nn.Weights(saved { weight = matrix }, { quantize = "q4" })
    expect.near(x:linear(glnn.encode(matrix, "Q4_0")), glnn.compile(nn.Linear(weights, 64, 9), { x })(x), 1e-4)
    expect.near(glnn.encode(matrix, "Q8_0"), nn.Embedding(weights, 9, 64).weight, 0)
  end)

  it("lets a layer load one part of a file, or quantized blocks", function()
    local weights = nn.Weights(saved { ["a.weight"] = glnn.tensor { 7 }, ["b.weight"] = glnn.tensor { 8 } })
    expect.near({ 8 }, nn.PReLU():load(weights:within "b").weight, 0)
    local stored = nn.Weights "spec/fixtures/language_models/llama.gguf"
    local rows = stored:tensor "token_embd.weight"
    expect.near(rows, nn.Embedding(rows:size(1), rows:size(2)):load(stored:within "token_embd").weight, 0)
  end)
end)

describe("a checkpoint whose file changes", function()
  local changes = {
    ["is replaced"] = function(path) saved({ weight = glnn.full({ 20, 32 }, 2) }, path) end,
    ["is rewritten in place"] = function(path)
      local bytes = files.read(saved { weight = glnn.full({ 20, 32 }, 2) })
      local file = assert(io.open(path, "r+b"))
      file:write(bytes)
      file:close()
    end,
  }
  for name, change in pairs(changes) do
    it("refuses to read one that " .. name, function()
      local path, x = saved { weight = glnn.ones { 20, 32 } }, glnn.ones { 1, 32 }
      local checkpoint = glnn.open_checkpoint(path)
      local layer = nn.Linear(nn.Weights(checkpoint), 32, 20)
      local model = glnn.compile(layer, { x })
      change(path)
      expect.error(function() checkpoint:tensor "weight" end, "has changed since it was opened")
      expect.error(function() glnn.compile(layer, { x }) end, "has changed since it was opened")
      assert.equal(32, model(x)[1][1])
      assert.equal(64, glnn.compile(nn.Linear(nn.Weights(path), 32, 20), { x })(x)[1][1])
    end)
  end
end)
