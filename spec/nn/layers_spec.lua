local expect = require "spec.support.expect"
local glnn = require "glnn"
local list = require "glnn.base.list"
local nn = glnn.nn

local Block = nn.Module "Block"

function Block:init(size, heads)
  self.norms = { nn.LayerNorm(size), nn.LayerNorm(size) }
  self.attention = nn.MultiheadAttention(size, heads, { batch_first = true })
  self.mlp = nn.Sequential { nn.Linear(size, 2 * size), nn.GELU(), nn.Dropout(), nn.Linear(2 * size, size) }
  self.gain = glnn.ones { size }
end

function Block:forward(x)
  local normal = self.norms[1](x)
  x = x + self.attention(normal, normal, normal, { is_causal = true })
  return x + self.gain * self.mlp(self.norms[2](x))
end

local cases = {}
for key, tensor in pairs(glnn.safetensors.load "spec/nn/fixtures/layers.safetensors") do
  local text, kind, name = key:match "^(.*)|(.*)|(.*)$"
  cases[text] = cases[text] or { weight = {}, input = {}, option = {}, output = {} }
  cases[text][kind][tonumber(name) or name] = tensor
end

local function check_outputs(expected, ...)
  local outputs = {}
  for _, output in ipairs { ... } do
    list.append(outputs, type(output) == "table" and output or { output })
  end
  assert.equal(#expected, #outputs)
  for index, output in ipairs(outputs) do
    assert.same(expected[index].shape, output.shape)
    expect.near(expected[index], output, 2e-5)
  end
end

describe("a layer matches PyTorch, at once, compiled and made from Weights:", function()
  local names = setmetatable({ Block = Block }, { __index = nn })
  for _, text in ipairs(list.keys(cases)) do
    it(text, function()
      local case = cases[text]
      local layer = assert(load("return " .. text, text, "t", names))():load(case.weight)
      local function run(x, ...)
        if text:find "^LSTM" and ... then return layer(x, { ... }) end
        return layer(x, list.unpack(list.join({ ... }, { next(case.option) and case.option })))
      end
      check_outputs(case.output, run(list.unpack(case.input)))
      check_outputs(case.output, glnn.compile(run, case.input)(list.unpack(case.input)))
      if not next(case.weight) or not nn[text:match "^%w+"] or text:find "^Sequential" then return end

      local weights = nn.Weights(case.weight)
      local from_weights = setmetatable({ weights = weights }, { __index = names })
      local call = text:gsub("^(%w+)%(%)", "%1(nil)"):gsub("^(%w+)%(", "%1(weights, ")
      layer = assert(load("return " .. call, text, "t", from_weights))()
      weights:refuse_unread()
      check_outputs(case.output, glnn.compile(run, case.input)(list.unpack(case.input)))
    end)
  end
end)

describe("the fixture", function()
  it("covers every layer", function()
    local covered = { Module = true, ModuleList = true, Sequential = true }
    local kit = "Config Weights Attention CachedAttention TransformerLayer MLP GatedMLP Head Rotary"
    for name in (kit .. " activation padding_mask places"):gmatch "%S+" do
      covered[name] = "by transformer_spec.lua, weights_spec.lua and the language models"
    end
    for text in pairs(cases) do
      covered[text:match "^%w+"] = true
    end
    assert.same({}, list.filter(list.keys(nn), function(name) return not covered[name] end))
  end)
end)
