-- Usage: training.lua [BATCH]
-- Times a step of AdamW, within a whole `fit`, against a forward pass of the same batch. They take turns of a like
-- length, so that a busy machine disturbs both. Last is a whole `fit` of one batch, as a game would call it.
local glnn = require "glnn"
local list = require "glnn.base.list"
local support = require "bench.support"

local nn = glnn.nn

local BATCH, STEPS, ROUNDS = tonumber(arg[1]) or 32, 128, 5
local PASSES, CALLS = 4 * STEPS, 8

local NETWORKS = {
  { "perceptron", { 784 }, nn.Sequential { nn.Linear(784, 128), nn.ReLU(), nn.Linear(128, 10) } },
  {
    "convolutional",
    { 1, 28, 28 },
    nn.Sequential {
      nn.Conv2d(1, 8, 3, { padding = 1 }),
      nn.ReLU(),
      nn.MaxPool2d(2),
      nn.Conv2d(8, 16, 3, { padding = 1 }),
      nn.ReLU(),
      nn.MaxPool2d(2),
      nn.Flatten(),
      nn.Linear(16 * 7 * 7, 10),
    },
  },
}

local context = glnn.default_context()
local clock = support.clock(context)

local function seconds_for_each(count, body)
  local start = clock()
  body()
  return (clock() - start) / count
end

print(("%s, batches of %d, in ms"):format(context:info().renderer, BATCH))
print "               forward     step  ratio  one fit"
for _, network in ipairs(NETWORKS) do
  local name, shape, net = network[1], network[2], network[3]
  local inputs = glnn.randn { BATCH * STEPS, list.unpack(shape) }
  local targets, batch = glnn.randint(1, 11, { BATCH * STEPS }), inputs:narrow(1, 1, BATCH)
  local trainer = glnn.trainer(net, { loss = "cross_entropy" })
  local function train() trainer:fit(inputs, targets, { batch_size = BATCH }) end
  local runner = glnn.compile(net, { batch }):runner()
  runner:bind(1, batch)
  local function infer()
    for _ = 1, PASSES do
      runner:execute()
    end
    runner:wait()
  end
  local function train_briefly()
    for _ = 1, CALLS do
      trainer:fit(batch, targets:narrow(1, 1, BATCH), { batch_size = BATCH })
    end
  end
  local forward, step, call = math.huge, math.huge, math.huge
  for _ = 1, ROUNDS do
    step = math.min(step, seconds_for_each(STEPS, train))
    call = math.min(call, seconds_for_each(CALLS, train_briefly))
    runner:execute() -- its plan follows the new weights
    forward = math.min(forward, seconds_for_each(PASSES, infer))
  end
  print(("%-13s %8.2f %8.2f %6.1f %8.1f"):format(name, 1e3 * forward, 1e3 * step, step / forward, 1e3 * call))
end
