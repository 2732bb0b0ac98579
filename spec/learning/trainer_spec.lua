local expect = require "spec.support.expect"
local glnn = require "glnn"
local list = require "glnn.base.list"
local recorded = require "spec.learning.recorded"
local scratch = require "spec.support.scratch"(after_each)

local nn = glnn.nn

local POINTS, CLASSES = { { 0, 0 }, { 0, 1 }, { 1, 0 }, { 1, 1 }, { 0.9, 0.1 } }, { 1, 2, 2, 1, 2 }

local function perceptron(middle)
  glnn.manual_seed(1)
  return nn.Sequential { nn.Linear(2, 8), middle or nn.Identity(), nn.Tanh(), nn.Linear(8, 2) }
end

local function classifier(net, options)
  options = list.copy(options or {})
  options.loss = "cross_entropy"
  options.learning_rate = options.learning_rate or 0.05
  return glnn.trainer(net, options)
end

local function contents(net)
  local found = {}
  for name, tensor in pairs(net:state_dict()) do
    found[name] = tensor:totable()
  end
  return found
end

describe("a loss", function()
  local case = recorded "losses"

  it("equals PyTorch's", function()
    for _, name in ipairs { "binary_cross_entropy_with_logits", "mse", "l1", "huber" } do
      expect.near(case[name], glnn.losses[name](case.logits, case.shares), 1e-5, name)
    end
    expect.near(
      case.binary_cross_entropy_with_logits,
      glnn.losses.binary_cross_entropy(case.logits:sigmoid(), case.shares)
    )
    expect.near(case.cross_entropy, glnn.losses.cross_entropy(case.logits, case.classes))
    expect.near(case.soft_cross_entropy, glnn.losses.cross_entropy(case.logits, case.shares))
    expect.near(case.nll, glnn.losses.nll(case.logits, case.classes))
  end)

  it("refuses binary targets outside 0 to 1, eagerly and compiled", function()
    local outputs = glnn.tensor { 0.2, 0.7 }
    for _, loss in ipairs { glnn.losses.binary_cross_entropy, glnn.losses.binary_cross_entropy_with_logits } do
      for _, run in ipairs { loss, glnn.compile(loss, { outputs, outputs }) } do
        expect.error(function() run(outputs, glnn.tensor { 1, 2 }):item() end, "targets from 0 to 1")
        expect.error(function() run(outputs, glnn.tensor { -0.1, 1 }):item() end, "targets from 0 to 1")
        assert.is_true(run(outputs, glnn.tensor { 0, 1 }):item() > 0)
      end
    end
  end)

  it("pairs a column of outputs with a list of targets, and never broadcasts them", function()
    expect.near(0, glnn.losses.mse(glnn.tensor { { 1 }, { 2 } }, glnn.tensor { 1, 2 }))
    expect.error(function() glnn.losses.mse(glnn.ones { 2, 2 }, glnn.ones { 2 }) end, "do not fit outputs")
  end)
end)

describe("a trainer", function()
  for name, run in pairs {
    adamw = { { learning_rate = 0.01, weight_decay = 0.1 }, epochs = 20, batch_size = 10 },
    adam = { { learning_rate = 0.01, weight_decay = 0.1, betas = { 0.8, 0.9 } }, epochs = 3, batch_size = 4 },
    sgd = {
      { learning_rate = 0.1, momentum = 0.9, weight_decay = 0.01, max_gradient_norm = 0.5 },
      epochs = 3,
      batch_size = 4,
    },
  } do
    it("follows PyTorch's losses, weights and statistics with " .. name, function()
      local net = nn.Sequential {
        nn.Conv2d(1, 4, 3, { padding = 1, bias = false }),
        nn.BatchNorm2d(4),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Conv2d(4, 6, 3),
        nn.ReLU(),
        nn.Flatten(),
        nn.Linear(24, 3),
      }
      net:load(recorded "training/weights")
      run[1].optimizer = name
      local trainer, examples = classifier(net, run[1]), recorded "training"
      local function fit(epochs)
        return trainer:fit(
          examples.pictures,
          examples.classes,
          { epochs = epochs, batch_size = run.batch_size, shuffle = false }
        )
      end
      expect.near(recorded(name).losses, list.join(fit(1), fit(run.epochs - 1)), 1e-4)
      for weight, expected in pairs(recorded(name .. "/weights")) do
        expect.near(expected, net:state_dict()[weight], 1e-3, weight)
      end
    end)
  end

  it("leaves what it learnt in the layer, its compiled models and its files", function()
    local net, path = perceptron(), scratch { ["net.glnn"] = "" } .. "/net.glnn"
    local model = glnn.compile(net, { { 5, 2 } })
    classifier(net):fit(POINTS, CLASSES, { epochs = 60, batch_size = 2 })
    model:save(path)
    for _, learnt in ipairs { net, model, glnn.load(path) } do
      expect.near(CLASSES, learnt(glnn.tensor(POINTS)):argmax(2))
    end
  end)

  it("shuffles and drops by its seed, afresh at each step", function()
    local function losses(seed, rate)
      local trainer = classifier(perceptron(nn.Dropout(0.5)), { seed = seed, learning_rate = rate })
      local options = { batch_size = rate == 0 and 5 or 2 }
      return list.join(trainer:fit(POINTS, CLASSES, options), trainer:fit(POINTS, CLASSES, options))
    end
    assert.same(losses(1), losses(1))
    assert.are_not.same(losses(1), losses(2))
    assert.is_true(list.are_distinct(losses(1, 0)))
  end)

  it("learns through a dropout of everything, whose gradient is zero", function()
    local losses = classifier(perceptron(nn.Dropout(1)), {}):fit(POINTS, CLASSES, { epochs = 2, batch_size = 5 })
    assert.is_true(losses[2] < losses[1])
  end)

  it("keeps frozen layers as they are, with their statistics", function()
    local net = perceptron(nn.BatchNorm1d(8))
    local before = contents(net)
    classifier(net, { frozen = { net[1], "1", "3.bias" } }):fit(POINTS, CLASSES)
    local after = contents(net)
    assert.are_not.same(before["3.weight"], after["3.weight"])
    after["3.weight"] = before["3.weight"]
    assert.same(before, after)
  end)

  it("takes a last batch of one example through a batch norm", function()
    local net = perceptron(nn.BatchNorm1d(8))
    classifier(net):fit(POINTS, CLASSES, { batch_size = 4 })
    assert.is_false(net[2].running_var:isnan():any():item())
  end)

  it("raises when the loss is no number, and keeps the last good weights", function()
    local net = perceptron()
    local trainer = classifier(net)
    trainer:fit(POINTS, CLASSES)
    local good = contents(net)
    expect.error(function() trainer:fit(list.with(POINTS, 2, { 0 / 0, 1 }), CLASSES) end, "the loss is NaN in epoch 1")
    for _, wrong in ipairs { 0, 3, -1, 1.5 } do
      expect.error(
        function() trainer:fit(POINTS, list.with(CLASSES, 2, wrong)) end,
        "outside an axis of size 2",
        "count from 1"
      )
    end
    assert.same(good, contents(net))
    assert.is_true(trainer:fit(POINTS, CLASSES)[1] < 1)

    local line = nn.Linear(2, 1)
    local diverging = glnn.trainer(line, { loss = "mse", optimizer = "sgd", learning_rate = 1e6 })
    expect.error(function()
      for _ = 1, 20 do
        diverging:fit(POINTS, CLASSES)
      end
    end, "last good weights")
    assert.is_true(glnn.losses.mse(line(glnn.tensor(POINTS)), glnn.tensor(CLASSES)):item() < math.huge)
  end)

  it("gives the same result as a job, and with a callback that stops it", function()
    local nets, options = { perceptron(), perceptron(), perceptron() }, { epochs = 3, batch_size = 2, shuffle = false }
    local losses = classifier(nets[1]):fit(POINTS, CLASSES, options)
    local job = classifier(nets[2]):start(POINTS, CLASSES, options)
    repeat
    until job:step(0.001)
    options.epochs = 9
    function options.on_epoch(epoch) return epoch < 3 end
    assert.same({ losses, losses }, { job:result(), classifier(nets[3]):fit(POINTS, CLASSES, options) })
    assert.same({ contents(nets[1]), contents(nets[1]) }, { contents(nets[2]), contents(nets[3]) })
  end)

  it("keeps what a cancelled job had learnt", function()
    local net = perceptron()
    local before, job = contents(net), classifier(net):start(POINTS, CLASSES, { epochs = 100 })
    repeat
      job:step(0)
    until job.progress > 0.05
    job:cancel()
    assert.are_not.same(before, contents(net))
  end)

  it("never overwrites weights that the layer was given meanwhile", function()
    local other = nn.Linear(2, 2)
    for _, ending in ipairs { "cancel", "result" } do
      local net = nn.Linear(2, 2)
      local job = classifier(net):start(POINTS, CLASSES, { epochs = 10 })
      repeat
        job:step(0)
      until job.progress > 0.2
      net:load(other:state_dict())
      local succeeded, problem = pcall(job[ending], job)
      assert.is_true(ending == "cancel" and succeeded or problem:find "was given other weights" ~= nil)
      assert.same(contents(other), contents(net))
    end
  end)

  it("follows a variable of its loss, from epoch to epoch and from call to call", function()
    local scale = 1
    local function loss(outputs, targets) return glnn.losses.cross_entropy(outputs, targets) * scale end
    local trainer = glnn.trainer(nn.Linear(2, 2), { loss = loss, learning_rate = 0 })
    local losses = trainer:fit(POINTS, CLASSES, { epochs = 2, on_epoch = function() scale = scale * 2 end })
    expect.near({ 2 * losses[1], 4 * losses[1] }, { losses[2], trainer:fit(POINTS, CLASSES)[1] })
  end)

  it("follows its layer from call to call, and compiles nothing while that stays the same", function()
    local net = nn.Sequential { nn.Linear(2, 2), nn.ReLU() }
    local trainer, points = glnn.trainer(net, { loss = "mse", learning_rate = 0 }), glnn.tensor(POINTS)
    local function check() expect.near(glnn.losses.mse(net(points), points):item(), trainer:fit(points, points)[1]) end
    check()
    local step = trainer.step
    net[1].bias:write { 3, -4 }
    check()
    assert.equal(step, trainer.step)
    net[2] = nn.Sigmoid()
    check()
  end)

  it("does not decay a weight that the loss never uses", function()
    local net = nn.ModuleList { nn.Linear(2, 2), nn.Linear(2, 3) }
    function net:forward(x) return self[1](x) end
    local used, unused = contents(net[1]), contents(net[2])
    classifier(net, { weight_decay = 1 }):fit(POINTS, CLASSES)
    assert.are_not.same(used, contents(net[1]))
    assert.same(unused, contents(net[2]))
  end)

  it("refuses examples from which it would learn nothing, or nonsense", function()
    local line = nn.Linear(2, 1)
    expect.error(function() classifier(line):fit({ { 0, 1 } }, { { 1 } }) end, "at least two classes")
    local binary = glnn.trainer(line, { loss = "binary_cross_entropy_with_logits" })
    expect.error(function() binary:fit(POINTS, CLASSES) end, "targets from 0 to 1")
    local examples = { glnn.ones { 2 }, glnn.zeros { 2 } }
    expect.error(function() glnn.trainer(nn.Linear(2, 2), { loss = "mse" }):fit(examples, { 1, 2 }) end, "glnn.stack")
  end)

  it("refuses wrong options and examples by name", function()
    local net = perceptron()
    expect.error(function() glnn.trainer(net, { loss = "hinge" }) end, "loss", "cross_entropy")
    expect.error(function() classifier(net, { momentum = 0.9 }) end, "momentum")
    expect.error(function() classifier(net, { learning_rate = -1 }) end, "learning_rate")
    expect.error(function() classifier(net, { frozen = { "head" } }) end, "no part of the layer")
    expect.error(function() classifier(net, { frozen = { net } }) end, "no weights to learn")
    expect.error(function() classifier(net):start(POINTS, { 1, 2 }) end, "a place for each example")
  end)
end)
