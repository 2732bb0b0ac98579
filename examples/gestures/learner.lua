-- Learns to tell strokes apart, from a few examples of each. A stroke is a list of { x, y }.
local glnn = require "glnn"

local nn = glnn.nn

local POINTS, COPIES, JITTER = 16, 8, 0.15

local Learner = {}
Learner.__index = Learner

-- Points at equal distances along a stroke, so that its speed, place and size make no difference.
local function features(stroke)
  local points = glnn.tensor(stroke, "float32")
  local steps = (points[{ { 2, -1 } }] - points[{ { 1, -2 } }]):norm(2, 2)
  local along = steps:cumsum():pad { 1, 0 } / steps:sum():maximum(1)
  local nearest = glnn.linspace(0, 1, POINTS):unsqueeze(2):cdist(along:unsqueeze(2)):argmin(2)
  local centred = points[nearest] - points[nearest]:mean(1)
  return (centred / centred:abs():amax():maximum(1)):flatten()
end

function Learner.new(classes)
  local net = nn.Sequential { nn.Linear(2 * POINTS, 32), nn.ReLU(), nn.Linear(32, classes) }
  local trainer = glnn.trainer(net, { loss = "cross_entropy", learning_rate = 0.01 })
  return setmetatable({ net = net, trainer = trainer, examples = {}, classes = {} }, Learner)
end

-- Adds an example, and gives the job that learns from all of them. Shaken copies stand in for a less steady hand.
function Learner:teach(stroke, class)
  local example = features(stroke)
  for _ = 1, COPIES do
    table.insert(self.examples, (example + glnn.randn_like(example) * JITTER):totable())
    table.insert(self.classes, class)
  end
  return self.trainer:start(self.examples, self.classes, { epochs = 60 })
end

-- Gives the likeliest class, and its probability.
function Learner:guess(stroke)
  local probability, class = self.net(features(stroke)):softmax():max(1)
  return class:item(), probability:item()
end

return Learner
