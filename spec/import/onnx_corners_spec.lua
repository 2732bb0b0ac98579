-- The edges of ONNX's operators. Each right value, and each refusal, is ONNX Runtime 1.32's.
local expect = require "spec.support.expect"
local glnn = require "glnn"
local list = require "glnn.base.list"
local onnx = require "spec.support.onnx"

local INF, LARGEST = math.huge, (2 - 2 ^ -23) * 2 ^ 127

local function longs(numbers) return glnn.tensor(numbers, "int64") end

-- Runs one operator on inputs of the model's; `false` leaves one out.
local function run(operator, attributes, tensors, outputs)
  local inputs, given = {}, {}
  local names = list.map(tensors, function(tensor, place)
    if not tensor then return "" end
    inputs[#inputs + 1] = { "x" .. place, list.slice(tensor.shape), tensor.dtype }
    given[#given + 1] = tensor
    return "x" .. place
  end)
  outputs = outputs or { "y" }
  local bytes = onnx.model { inputs = inputs, outputs = outputs, nodes = { { operator, names, outputs, attributes } } }
  return glnn.loadbytes(bytes)(list.unpack(given))
end

local function refuses(message, operator, attributes, tensors)
  expect.error(function() run(operator, attributes, tensors):totable() end, message)
end

describe("ONNX", function()
  local matrix = glnn.tensor { { 1, 2 }, { 3, 4 } }

  it(
    "takes the mean of no elements as zero",
    function() assert.same({ { 0 }, { 0 } }, run("ReduceMean", { axes = { 1 } }, { glnn.zeros { 2, 0 } }):totable()) end
  )

  it(
    "reduces an axis once, however often it is named",
    function() assert.same({ { 1.5 }, { 3.5 } }, run("ReduceMean", { axes = { 1, -1 } }, { matrix }):totable()) end
  )

  it("clips infinity where a bound is absent", function()
    local x = glnn.tensor { INF, -INF, 1 }
    assert.same({ LARGEST, 0, 1 }, run("Clip", nil, { x, glnn.tensor(0) }):totable())
  end)

  it("gives sinh and cosh up to where they overflow", function()
    local x = glnn.tensor { 89, -89, 90, 3 }
    expect.near({ 2.2448064e38, -2.2448064e38, INF, 10.017875 }, run("Sinh", nil, { x }), 3e-5)
    expect.near({ 2.2448064e38, 2.2448064e38, INF, 10.067662 }, run("Cosh", nil, { x }), 3e-5)
  end)

  it("ends a sequence of no steps with zeros, and refuses one that is too long", function()
    local function inputs(lengths)
      local one = glnn.ones { 1, 1, 1 }
      return { glnn.ones { 2, 2, 1 }, one, one, false, glnn.tensor(lengths, "int32"), glnn.full({ 1, 2, 1 }, 0.5) }
    end
    local _, last = run("RNN", { hidden_size = 1 }, inputs { 0, 1 }, { "y", "last" })
    expect.near({ { { 0 }, { 0.9051483 } } }, last)
    refuses("3 is outside", "RNN", { hidden_size = 1 }, inputs { 3, 1 })
    refuses("-1 is outside", "ReverseSequence", nil, { matrix, longs { -1, 1 } })
  end)

  it("refuses to divide integers by zero", function()
    assert.same({ -3, 2 }, run("Div", nil, { longs { 7, 4 }, longs { -2, 2 } }):totable())
    refuses("divided by zero", "Div", nil, { longs { 7, 4 }, longs { 1, 0 } })
    refuses("divided by zero", "Mod", nil, { longs { 7, 4 }, longs { 1, 0 } })
  end)
end)
