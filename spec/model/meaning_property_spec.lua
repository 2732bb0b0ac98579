-- Random functions, run eagerly, compiled and saved: all three agree, or all raise. GLNN_GRAPHS sets how many.
local errors = require "glnn.base.errors"
local expect = require "spec.support.expect"
local glnn = require "glnn"
local list = require "glnn.base.list"
local reference = require "spec.support.reference"
local support = require "spec.model.support"

local FUNCTIONS, STEPS, COLUMNS = tonumber(os.getenv "GLNN_GRAPHS" or 10), 5, 3
local FIRST_SEED = tonumber(os.getenv "GLNN_FIRST_SEED" or 1)
local ROWS = { 4, 1, 5, 2, 37, 4 }
local NAN = 0 / 0

local sizes = glnn.sizes

local function pick(random, choices) return choices[random(#choices)] end

-- Each step gives a function of the tensor so far, which is rows x COLUMNS, and of the inputs. It uses that tensor,
-- since a compiled function leaves out what no result needs, and its faults with it. Numbers stay exact, so that a
-- comparison cannot hang on a rounding.
local steps = {}

function steps.arithmetic(random)
  local name = pick(random, { "add", "sub", "mul", "maximum", "minimum" })
  local other = pick(random, { "floats", "integers", "itself", 0, 1, -2, 100000 })
  return function(t, inputs) return t[name](t, other == "itself" and t or inputs[other] or other) end
end

function steps.unary(random)
  local name = pick(random, { "relu", "abs", "neg", "sign", "square" })
  return function(t) return t[name](t) end
end

function steps.cast(random)
  local dtype = pick(random, { "float32", "int64", "int32", "float16", "uint8" })
  return function(t) return t:to(dtype) end
end

function steps.compare(random)
  local name, other = pick(random, { "eq", "ne", "lt", "ge" }), pick(random, { "floats", "integers", "itself" })
  return function(t, inputs) return glnn.where(t[name](t, inputs[other] or t), t, 7) end
end

function steps.clamp()
  return function(t) return t:clamp(-2, t:open_size(1)) end
end

function steps.quantize()
  local grid = { scale = 0.5, zero_point = 3, dtype = "int8" }
  return function(t) return glnn.dequantize(glnn.quantize(t:float():relu(), grid), grid) end
end

function steps.reduce(random)
  local name, axis = pick(random, { "amax", "amin", "argmax", "sum" }), random(2)
  return function(t) return t - t[name](t, axis, true) end
end

function steps.index(random)
  local axis = random(2)
  return function(t, inputs) return t + t:index_select(axis, inputs.index) end
end

function steps.put()
  return function(t, inputs) return t:put(1, inputs.index, t:select(1, -1)) end
end

function steps.select(random)
  local row = pick(random, { 1, 2, -1, 5 })
  return function(t) return t + t:select(1, row) end
end

function steps.order(random)
  local name = pick(random, { "flip", "sort", "cumsum" })
  return function(t) return (t[name](t, 1)) end
end

function steps.size(random)
  local formula = pick(random, {
    function(n) return n end,
    function(n) return n % 2 end,
    function(n) return n / 2 end,
    function(n) return sizes.max(n - 3, 0) end,
    function(n) return n * 1e8 end,
    function(n) return glnn.arange(n):unsqueeze(2) end,
  })
  return function(t) return t + formula(t:open_size(1)) end
end

function steps.branch(random)
  local question = pick(random, {
    function(n) return n == 4 or n == 1 end,
    function(n) return n % 2 == 0 end,
    function(n) return ({ true, true, false, true })[n] end,
    function(n) return sizes.equal(n % 2, 0) end,
    function(n) return sizes.less(n, 5) end,
    function(n) return sizes.fix(n) == 4 end,
  })
  return function(t) return question(t:open_size(1)) and t + 1 or t * 2 end
end

local NAMES = list.join({ "arithmetic", "arithmetic", "branch" }, list.keys(steps))

local function random_function(random)
  local names = list.map(list.range(1, STEPS), function() return pick(random, NAMES) end)
  local program = list.map(names, function(name) return steps[name](random) end)
  local start = pick(random, { "floats", "integers" })
  local function body(floats, integers, index)
    local inputs = { floats = floats, integers = integers, index = index }
    local t = inputs[start]
    for _, step in ipairs(program) do
      t = step(t, inputs)
    end
    return t
  end
  return body, start .. " " .. table.concat(names, " ")
end

local function random_inputs(random, rows)
  local function filled(choices, dtype)
    local numbers = list.map(list.range(1, rows * COLUMNS), function() return pick(random, choices) end)
    return glnn.tensor(numbers, dtype):reshape { rows, COLUMNS }
  end
  return filled(random(2) == 1 and { -1.5, 0, 2, 3, NAN, math.huge } or { -1.5, 0, 0.5, 2, 3 }, "float32"),
    filled(random(2) == 1 and { -3, 0, 1, 100000, 2000000000 } or { -3, 0, 1, 2, 5 }, "int64"),
    glnn.tensor({ pick(random, { 1, 1, 1, 2, 3, -1, 0, 40 }) }, "int32")
end

local INPUTS = { { "floats", { -1, COLUMNS } }, { "integers", { -1, COLUMNS }, "int64" }, { "index", { 1 }, "int32" } }

-- The result's dtype and elements or, if it is refused, the message.
local function outcome(run, ...)
  local succeeded, result = pcall(function(...)
    local tensor = run(...)
    return { dtype = tensor.dtype, elements = tensor:totable() }
  end, ...)
  if not succeeded and not errors.is_refusal(result) then error(result, 0) end
  return succeeded and result or { refusal = result }
end

describe("a random function", function()
  for seed = FIRST_SEED, FIRST_SEED + FUNCTIONS - 1 do
    it(("gives one result eagerly, compiled and saved, or always raises (seed %d)"):format(seed), function()
      local random = reference.generator(seed)
      local body, description = random_function(random)
      local compiled, runs = glnn.compile(body, INPUTS), {}
      local function check(way, model, run)
        local got, label =
          outcome(model, list.unpack(run.inputs)), ("%s, %d rows: %s"):format(way, run.rows, description)
        assert.equal(run.eager.dtype, got.dtype, ("%s: %s"):format(label, run.eager.refusal or got.refusal or "dtypes"))
        if not got.refusal then expect.near(run.eager.elements, got.elements, 1e-5, label) end
      end
      for index, rows in ipairs(ROWS) do
        local inputs = { random_inputs(random, rows) }
        runs[index] = { rows = rows, inputs = inputs, eager = outcome(body, list.unpack(inputs)) }
        check("compiled", compiled, runs[index])
      end
      local is_saved, saved = pcall(support.reloaded, compiled)
      for _, run in ipairs(runs) do
        check("saved", is_saved and saved or function() error(saved, 0) end, run)
      end
    end)
  end
end)
