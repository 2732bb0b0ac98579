local description = require "glnn.device.description"
local expect = require "spec.support.expect"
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
