-- Usage: training.lua [BATCH]
-- Times a step of AdamW, within a whole `fit`, against a forward pass of the same batch. They take turns.
local glnn = require "glnn"
local list = require "glnn.base.list"
local support = require "bench.support"

local nn = glnn.nn

local BATCH, STEPS, ROUNDS = tonumber(arg[1]) or 32, 128, 3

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

local function seconds_for_each(body)
  local start = clock()
  body()
  return (clock() - start) / STEPS
end

print(("%s, batches of %d, in ms"):format(context:info().renderer, BATCH))
print "               forward     step  ratio"
for _, network in ipairs(NETWORKS) do
  local name, shape, net = network[1], network[2], network[3]
  local inputs = glnn.randn { BATCH * STEPS, list.unpack(shape) }
  local targets, batch = glnn.randint(1, 11, { BATCH * STEPS }), inputs:narrow(1, 1, BATCH)
  local trainer = glnn.trainer(net, { loss = "cross_entropy" })
  local function train() trainer:fit(inputs, targets, { batch_size = BATCH }) end
  local runner = glnn.compile(net, { batch }):runner()
  runner:bind(1, batch)
  local function infer()
    for _ = 1, STEPS do
      runner:execute()
    end
    runner:wait()
  end
  local forward, step = math.huge, math.huge
  for _ = 1, ROUNDS do
    step = math.min(step, seconds_for_each(train))
    runner:execute() -- its plan follows the new weights
    forward = math.min(forward, seconds_for_each(infer))
  end
  print(("%-13s %8.2f %8.2f %6.1f"):format(name, 1e3 * forward, 1e3 * step, step / forward))
end
