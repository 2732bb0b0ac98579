local expect = require "spec.support.expect"
local glnn = require "glnn"
local list = require "glnn.base.list"
local nn = glnn.nn

local function small_net()
  local head = nn.Sequential(nn.Flatten(), glnn.relu, nn.Linear(8, 3, { bias = false }))
  return nn.Sequential { nn.Conv2d(1, 2, 3, { padding = 1 }), nn.BatchNorm2d(2), head }
end

describe("a net", function()
  it("prints as a tree", function()
    local lines = {
      "Sequential",
      "  0: Conv2d(1, 2, 3, padding = 1)",
      "  1: BatchNorm2d(2)",
      "  2: Sequential",
      "    0: Flatten()",
      "    1: function",
      "    2: Linear(8, 3, bias = false)",
    }
    assert.equal(table.concat(lines, "\n"), tostring(small_net()))
  end)

  it("names its tensors as PyTorch does", function()
    local net = small_net()
    local names = { "0.bias", "0.weight", "1.bias", "1.running_mean", "1.running_var", "1.weight", "2.2.weight" }
    assert.same(names, list.keys(net:state_dict()))
    assert.is_true(
      list.equal({ net[1].weight, net[1].bias, net[2].weight, net[2].bias, net[3][3].weight }, net:parameters())
    )
  end)

  it("starts with seeded weights within PyTorch's bound", function()
    glnn.manual_seed(1)
    local weight = nn.Linear(100, 50).weight
    glnn.manual_seed(1)
    assert.is_true(weight:equal(nn.Linear { in_features = 100, out_features = 50 }.weight))
    expect.near({ -0.1, 0.1 }, { weight:min():item(), weight:max():item() }, 1e-3)
    expect.near({ { 0, 0 } }, nn.Embedding(3, 2, { padding_idx = 1 }) { 1 })
  end)

  it("gives its layers' names to the errors and profiles of a compiled model", function()
    local model = glnn.compile(small_net(), { { 1, 1, 2, 2 } })
    assert.matches("2.2", tostring(model:profile(glnn.ones { 1, 1, 2, 2 })), 1, true)
  end)

  it("lives in the context that it is given", function()
    local context = glnn.context()
    finally(function() context:close() end)
    local layer = nn.Linear(2, 1, { context = context }):load { weight = { { 1, 2 } }, bias = { 3 } }
    expect.near({ 6 }, layer(glnn.ones({ 2 }, { context = context })))
    expect.error(function() layer(glnn.ones { 2 }) end, "different contexts")
  end)

  it("refuses mistakes at the user's line", function()
    local function refuses(body, message) expect.error(body, "module_spec.lua", message) end
    refuses(function() nn.Conv2d(3, 4, 3, { paddding = 1 }) end, "unknown option 'paddding'")
    refuses(function() nn.Conv2d(3, 4) end, "Conv2d needs kernel_size")
    refuses(function() nn.Conv2d(3, 4, 3, { groups = 2 }) end, "do not divide into 2 groups")
    refuses(function() nn.Linear(2, 2, true, { bias = true }) end, "bias is given twice")
    refuses(function() nn.Linear(2, 2, { bias = 0 }) end, "must be a boolean")
    refuses(function() nn.Linear(2, 2)(glnn.ones { 3 }) end, "weight 2x2 does not fit")
    refuses(function() nn.Sequential { nn.ReLU } end, "call a kind of layer")
    refuses(function() nn.Sequential { first = nn.ReLU() } end, "item 1 must be a layer")
    refuses(function() nn.Embedding(3, 2) { 3 } end, "id 3 is outside 0 to 2")
    refuses(function() nn.ModuleList {}() end, "no forward")
    refuses(function() nn.ReLU().load "net.safetensors" end, "with a colon")
  end)
end)

describe("loading weights", function()
  local x = glnn.randn { 1, 1, 2, 2 }

  it("restores a net from its own file, or one of halves", function()
    local path, net = os.tmpname(), small_net()
    finally(function() os.remove(path) end)
    net:save(path)
    expect.near(net(x), small_net():load(path)(x), 0)
    for dtype, tolerance in pairs { float16 = 1e-3, bfloat16 = 1e-2 } do
      local halves = { ["1.num_batches_tracked"] = glnn.tensor(5, "int64") }
      for name, weight in pairs(net:state_dict()) do
        halves[name] = weight:to(dtype)
      end
      glnn.safetensors.save(path, halves)
      local output = small_net():load(path)(x)
      assert.equal("float32", output.dtype)
      expect.near(net(x), output, tolerance)
    end
  end)

  it("reports everything that does not fit, and changes nothing", function()
    local net, weights = small_net(), small_net():state_dict()
    local before = net(x)
    weights["0.bias"], weights["1.bias"], weights.spare, weights["2.2.weight"] = nil, nil, { 1 }, glnn.ones { 8, 3 }
    local problems = { "missing: 0.bias, 1.bias", "extra: spare", "misshapen: 2.2.weight is 8x3, not 3x8" }
    expect.error(function() net:load(weights) end, "module_spec.lua", list.unpack(problems))
    expect.near(before, net(x), 0)
    local layer = nn.Linear(1, 1):load { weight = { { 2 } }, bias = { 0 } }
    expect.error(function() layer:load { weight = { { 5 } }, bias = { 1e300 } } end, "unsupported")
    expect.near({ { 2 } }, layer.weight, 0)
  end)

  it("lists what is unmatched when it is not strict", function()
    local layer, unmatched = nn.Linear(1, 1):load({ bias = { 4 }, spare = { 1 } }, { strict = false })
    assert.same({ missing = { "weight" }, extra = { "spare" } }, unmatched)
    expect.near({ 4 }, layer.bias, 0)
  end)

  it("takes a shared tensor under one name, and skips private fields and references back", function()
    local Tied = nn.Module "Tied"
    function Tied:init()
      self.embedding, self.head, self._cache = nn.Embedding(1, 2), nn.Linear(2, 1, false), glnn.ones { 1 }
      self.head.weight, self.head.owner = self.embedding.weight, self
    end
    local net = Tied():load { ["embedding.weight"] = { { 1, 2 } } }
    expect.near({ { 1, 2 } }, net.head.weight, 0)
    assert.equal(1, #net:parameters())
  end)
end)
