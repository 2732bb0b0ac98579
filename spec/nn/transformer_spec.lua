local expect = require "spec.support.expect"
local glnn = require "glnn"
local list = require "glnn.base.list"
local nn = glnn.nn

-- The reference is MultiheadAttention, which layers_spec.lua holds to PyTorch, with the same numbers.
local function both_attentions(options)
  glnn.manual_seed(3)
  local source_width = options and options.source_width or 6
  local reference = nn.MultiheadAttention(6, 2, { batch_first = true, kdim = source_width, vdim = source_width })
  reference.in_proj_bias:write(glnn.randn { 18 })
  local named = { ["o_proj.weight"] = reference.out_proj.weight, ["o_proj.bias"] = reference.out_proj.bias }
  for index, name in ipairs { "q_proj", "k_proj", "v_proj" } do
    named[name .. ".weight"] = reference[name .. "_weight"] or reference.in_proj_weight:narrow(1, 6 * index - 5, 6)
    named[name .. ".bias"] = reference.in_proj_bias:narrow(1, 6 * index - 5, 6)
  end
  return nn.Attention(nn.Weights(named, { context_length = 7 }), 6, 2, options), reference
end

describe("nn.Attention", function()
  it("attends to a batch, with a mask", function()
    local layer, reference = both_attentions()
    local x = glnn.randn { 2, 3, 6 }
    local hidden = glnn.tensor { { false, false, true }, { false, true, false } }
    local mask = hidden:logical_not():reshape { 2, 1, 1, 3 }
    expect.near(reference(x, x, x, { key_padding_mask = hidden }), layer(x, { mask = mask }), 1e-5)
  end)

  it("attends to another sequence, or to its keys and values", function()
    local layer, reference = both_attentions { source_width = 5 }
    local x, source = glnn.randn { 3, 6 }, glnn.randn { 7, 5 }
    local keys, values = layer:keys_and_values(source)
    expect.near(reference(x, source, source), layer(x, { source = source }), 1e-5)
    expect.near(reference(x, source, source), layer(x, { keys = keys, values = values }), 1e-5)
  end)

  it("gives from its cache what causal attention gives at once", function()
    local layer, reference = both_attentions { cached = true }
    local x = glnn.randn { 5, 6 }
    local inputs = { { -1, 6 }, { "position", { 1 }, "int32" } }
    local model = glnn.compile(function(rows, position) return layer(rows, { position = position }) end, inputs)
    local first = model(x:narrow(1, 1, 3), { 1 })
    local rest = model(x:narrow(1, 4, 2), { 4 })
    expect.near(reference(x, x, x, { is_causal = true }), glnn.concat { first, rest }, 1e-5)
    expect.error(function() layer(x) end, "needs the position")
  end)

  it("refuses heads that do not fit, and a bias that is asked for and missing", function()
    local weights = nn.Weights { ["q_proj.weight"] = glnn.ones { 6, 6 } }
    expect.error(function() nn.Attention(weights, 6, 4) end, "6 features do not divide into 4 heads")
    expect.error(function() nn.Attention(weights, 6, 3, { key_heads = 2 }) end, "cannot share")
    expect.error(function() nn.Attention(weights, 6, 2, { bias = true }) end, "they lack q_proj.bias")
    expect.error(function() nn.Attention(6, 2) end, "expected nn.Weights")
  end)
end)

describe("nn.Rotary", function()
  it("turns pairs of either kind, and leaves the features after them", function()
    local x = glnn.tensor { { { 1, 2, 3, 4, 5 } } }
    local function turned(a, b, angle)
      return a * math.cos(angle) - b * math.sin(angle), b * math.cos(angle) + a * math.sin(angle)
    end
    local function rotate(options) return nn.Rotary(4, options)(glnn.tensor { 3 })(x)[1][1] end
    local a, c = turned(1, 3, 3)
    local b, d = turned(2, 4, 0.3)
    expect.near({ a, b, c, d, 5 }, rotate { theta = 100 }, 1e-4)
    local neighbours = list.join({ turned(1, 2, 1.5) }, { turned(3, 4, 0.15) }, { 5 })
    expect.near(neighbours, rotate { theta = 100, interleaved = true, stretch = 2 }, 1e-4)
  end)
end)
