local description = require "glnn.device.description"
local expect = require "spec.support.expect"
local files = require "glnn.base.files"
local glnn = require "glnn"
local list = require "glnn.base.list"
local nn = glnn.nn
local scratch = require "spec.support.scratch"(after_each)

local function scaling(by) return { weight = { { by, 0 }, { 0, by } }, bias = { 0, 0 } } end

local function reloaded(model)
  local path = scratch { ["model.glnn"] = "" } .. "/model.glnn"
  model:save(path)
  return glnn.load(path)
end

describe("a compiled model follows its layers' weights", function()
  local x = glnn.tensor { { 1, 2 } }
  local makers = {
    drawn = function() return nn.Linear(2, 2):load(scaling(1)) end,
    ["taken from Weights"] = function() return nn.Linear(nn.Weights(scaling(1)), 2, 2) end,
  }
  for how, make in pairs(makers) do
    for _, rows in ipairs { 1, -1 } do
      it(("when they were %s, with %d rows"):format(how, rows), function()
        local layer = make()
        local model = glnn.compile(layer, { { rows, 2 } })
        expect.near({ { 1, 2 } }, model(x), 0)
        layer:load(scaling(2))
        expect.near({ { 2, 4 } }, reloaded(model)(x), 0)
        expect.near({ { 2, 4 } }, model(x), 0)
        layer.bias:write { 10, 20 }
        layer.weight:write(glnn.tensor { { 0, 3 } }, 1, 2)
        expect.near({ { 12, 26 } }, model(x), 0)
        expect.near({ { 12, 26 } }, layer(x), 0)
        expect.error(function() layer.bias:write { 1, 2, 3 } end, "write: expected 2, got 3")
      end)
    end
  end

  it("in every runner, which keeps its state, and makes no plan while they stay", function()
    local layer, total = makers.drawn(), glnn.state { 1, 2 }
    local model = glnn.compile(function(rows)
      total:write(total:read() + rows:linear(layer.weight) * layer.bias[1] + layer(rows))
      return total:read()
    end, { x })
    local runner = model:runner()
    runner:bind("input1", x)
    runner:execute()
    layer:load(scaling(3))
    runner:execute()
    local plans = model:stats().plans
    runner:execute()
    expect.near({ { 7, 14 } }, runner:output "output1", 0)
    assert.equal(plans, model:stats().plans)
  end)

  for how, make in pairs(makers) do
    it(("when a field of a layer with weights %s gets another tensor, or loses one"):format(how), function()
      local layer = make()
      local model = glnn.compile(layer, { x })
      for by = 2, 3 do
        layer.weight = glnn.tensor(scaling(by).weight)
        collectgarbage()
        expect.near({ { by, 2 * by } }, model(x), 0)
      end
      layer.bias = nil
      expect.near({ { 3, 6 } }, model(x), 0)
      layer.bias = glnn.tensor { 10, 20 }
      expect.near({ { 13, 26 } }, reloaded(model)(x), 0)
      layer.bias:write { 0, 1 }
      expect.near({ { 3, 7 } }, model(x), 0)
    end)
  end

  it("when a list's layer is replaced or added, under a method of any name", function()
    local Stack = nn.Module "Stack"
    function Stack:init() self.blocks = { makers.drawn() } end
    function Stack:encode(rows) return nn.Sequential(self.blocks)(rows) end
    local stack = Stack()
    local model = glnn.compile(function(rows) return stack:encode(rows) end, { x })
    stack.blocks[1] = nn.Linear(2, 2):load(scaling(2))
    expect.near({ { 2, 4 } }, model(x), 0)
    stack.blocks[2] = stack.blocks[1]
    expect.near({ { 4, 8 } }, model(x), 0)
    stack.blocks = { nn.Linear(2, 1):load { weight = { { 1, 1 } }, bias = { 0 } } }
    expect.near({ { 3 } }, model(x), 0)
  end)

  it("but makes no plan for what a layer notes in its own fields", function()
    local Noting = nn.Module "Noting"
    function Noting:forward(rows)
      self.mask = glnn.tensor { 1, 0 }
      self.last = rows * self.mask
      return self.last
    end
    local layer = Noting()
    local model = glnn.compile(layer, { x })
    local plans = model:stats().plans
    layer.calls = 1
    expect.near({ { 1, 0 } }, model(x), 0)
    assert.equal(plans, model:stats().plans)
  end)

  it("when another model's output is bound to one", function()
    local layer = makers.drawn()
    local model = glnn.compile(layer, { x })
    local trainer = glnn.compile(function(bias) return bias + 5 end, { { 2 } }):runner()
    trainer:bind("input1", layer.bias)
    trainer:bind("output1", layer.bias)
    trainer:execute()
    expect.near({ { 6, 7 } }, model(x), 0)
  end)
end)

describe("loading a layer's weights", function()
  local x = glnn.tensor { { 1, 2 } }

  it("changes all or none, wherever its job is cancelled or its file is replaced", function()
    local path = scratch {} .. "/layer.safetensors"
    for _, interrupt in ipairs { function(job) job:cancel() end, function() files.write(path, "other") end } do
      local steps, has_ended = 0, false
      while not has_ended do
        nn.Linear(2, 2):load({ weight = scaling(2).weight, bias = { 1, 1 } }):save(path)
        local layer = nn.Linear(2, 2):load(scaling(1))
        local job = glnn.job(layer.load, layer, path)
        steps = steps + 1
        for _ = 1, steps do
          has_ended = job:step(0)
        end
        interrupt(job)
        expect.near(pcall(job.result, job) and { { 3, 5 } } or { { 1, 2 } }, layer(x), 0)
      end
    end
  end)

  it("takes a checkpoint like the one that it was made from, and what it has saved", function()
    local function checkpoint(by) return { ["up.weight"] = { { 0, by }, { 0, 0 } }, ["up.bias"] = { by, 0 } } end
    local net = nn.Sequential { nn.Linear(nn.Weights(checkpoint(1)):within "up", 2, 2, { transposed = true }) }
    local model, path = glnn.compile(net, { x }), scratch {} .. "/net.safetensors"
    net:save(path)
    net:load(checkpoint(5))
    expect.near({ { 5, 5 } }, model(x), 0)
    expect.error(function() net:load { ["up.bias"] = { 0, 0 } } end, "missing: up.weight")
    net:load(path)
    expect.near({ { 1, 1 } }, model(x), 0)
  end)
end)

describe("a layer whose matrix is larger than a shader can bind", function()
  it("runs at once", function()
    local context = glnn.context()
    finally(function() context:close() end)
    local device = description.of(context)
    device.limits = list.copy(device.limits)
    device.limits.storage_bytes = 32768
    local options = { context = context }
    local layer = nn.Embedding(1301, 7, options)
    local rows, ids = layer.weight:totable(), { 0, 511, 512, 1300, 1024 }
    local expected = list.map(ids, function(id) return rows[id + 1] end)
    expect.near(expected, layer(ids), 0)
    expect.error(
      function() glnn.tensor({ 1301 }, { dtype = "int32", context = context }):embedding(layer.weight):totable() end,
      "1301"
    )
    local third = glnn.tensor({ 0, 0, 1, 0, 0, 0, 0 }, options)
    expect.near(list.map(rows, function(row) return row[3] end), third:linear(layer.weight), 0)
  end)
end)
