local expect = require "spec.support.expect"
local glnn = require "glnn"
local list = require "glnn.base.list"
local reference = require "spec.support.reference"
local support = require "spec.model.support"

local GRAPHS, STEPS = tonumber(os.getenv("GLNN_GRAPHS") or 8), 7

-- Batch, height and width: ones, multiples of four, equal sizes, and each side of the thresholds for tiles, for split
-- sums and reductions, and for a plan's bound.
local SIZES = {
  { 2, 8, 12 },
  { 3, 9, 7 },
  { 2, 16, 16 },
  { 1, 1, 1 },
  { 1, 5, 33 },
  { 4, 31, 1 },
  { 2, 3, 150 },
  { 3, 40, 21 },
  { 3, 9, 7 },
}

local function weights(random, shape) return glnn.randn(shape, { seed = random(1000) }) / 2 end

-- Each step is given a tensor of batch x channels x height x width, and gives a function that makes another, of any
-- batch, height and width.
local steps = {}

function steps.activation(_, random)
  local name = ({ "relu", "tanh", "abs" })[random(3)]
  return function(t) return t[name](t) end
end

function steps.convolve(x, random)
  local groups, size = random(2) == 1 and x:size(2) or 1, random(2) * 2 - 1
  local filters = weights(random, { groups == 1 and random(8) or groups, x:size(2) / groups, size, size })
  local options = { padding = "same", stride = random(2), groups = groups }
  return function(t) return t:conv2d(filters, options):tanh() end
end

function steps.pool(_, random)
  local name, stride = random(2) == 1 and "max_pool2d" or "avg_pool2d", random(2)
  return function(t) return t[name](t, 3, { stride = stride, padding = 1 }) end
end

function steps.resize(_, random)
  local mode = random(2) == 1 and "nearest" or "bilinear"
  return function(t) return t:interpolate { scale_factor = { 1.5, 1 }, mode = mode } end
end

function steps.transpose()
  return function(t) return t:transpose(3, 4) end
end

function steps.flatten()
  return function(t) return t:flatten(3):softmax(3):reshape(t:open_shape()) * t:open_size(4) end
end

function steps.slice(_, random)
  local axis, step = 2 + random(2), ({ 2, -1, 3 })[random(3)]
  return function(t) return t:slice(axis, nil, nil, step) end
end

function steps.concat(_, random)
  local axis = random(4)
  return function(t) return glnn.concat({ t * t, t }, axis) end
end

function steps.pad(_, random)
  local amounts, mode = { random(3) - 1, random(3) - 1, 1, 0 }, random(2) == 1 and "constant" or "replicate"
  return function(t) return t:pad(amounts, mode) end
end

function steps.centre(_, random)
  local axis, name = random(4), random(2) == 1 and "mean" or "amax"
  return function(t) return t - t[name](t, axis, true) / 2 end
end

function steps.normalise()
  return function(t) return t:layer_norm(nil, nil, nil, 0.1) end
end

function steps.attend()
  return function(t) return (t:matmul(t:transpose()) / t:open_size(4)):softmax(-1):matmul(t) end
end

function steps.count(_, random)
  local axis = 2 + random(2)
  return function(t) return t:cumsum(axis) / t:open_size(axis) + glnn.arange(t:open_size(4)) / t:open_size(4) end
end

function steps.scan()
  local function turn(carried, items)
    local mixed = (carried[1] + items[1]):tanh()
    return { mixed }, { mixed }
  end
  return function(t) return select(2, glnn.scan(turn, { initial = { t:mean(1) }, inputs = { t } }))[1] end
end

local NAMES = list.join({ "convolve", "convolve" }, list.keys(steps))

local function random_function(random, channels)
  local x, program, names = glnn.ones { 2, channels, 4, 4 }, {}, {}
  for index = 1, STEPS do
    names[index] = NAMES[random(#NAMES)]
    program[index] = steps[names[index]](x, random)
    x = program[index](x)
  end
  local middle = random(STEPS)
  local function body(input)
    local tensors = { input }
    for index, step in ipairs(program) do
      tensors[index + 1] = step(tensors[index])
    end
    return tensors[STEPS + 1], tensors[middle]
  end
  return body, table.concat(names, " ")
end

describe("a random graph with open sizes", function()
  setup(function() glnn.set_default_context(glnn.context { debug = true }) end)
  teardown(function() glnn.default_context():close() end)

  for seed = 1, GRAPHS do
    it(("agrees with eager results at each size in turn, live and saved (seed %d)"):format(seed), function()
      local random = reference.generator(seed)
      local channels = random(6)
      local body, description = random_function(random, channels)
      -- A GPU's parameters have thresholds, for teams and split sums, that a software driver's never reach.
      local options = { kernels = { profile = ({ "llvmpipe", "amd", "mali" })[seed % 3 + 1] } }
      local live = glnn.compile(body, { { -1, channels, -1, -1 } }, options)
      local models = { live = live, saved = (support.reloaded(live, nil, options)) }
      for _, size in ipairs(SIZES) do
        local x = glnn.randn({ size[1], channels, size[2], size[3] }, { seed = seed })
        local expected = { body(x) }
        for way, model in pairs(models) do
          for number, result in ipairs { model(x) } do
            expect.near(expected[number], result, 1e-3, ("%s, %s: %s"):format(way, tostring(x.shape), description))
          end
        end
      end
      assert.is_true(live:stats().plans < #SIZES)
    end)
  end
end)
