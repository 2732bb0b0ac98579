-- What docs/limits.md promises. The readers' own bounds are in spec/formats.
local array = require "glnn.array"
local expect = require "spec.support.expect"
local glnn = require "glnn"
local list = require "glnn.base.list"
local onnx = require "spec.support.onnx"

local MEGABYTE = 2 ^ 20

local function numbers(values, dtype) return array.from_nested(values, dtype or "int64") end

-- A model from x, of one float unless it says otherwise, to y.
local function load(model, context)
  model.inputs, model.outputs = model.inputs or { { "x", model.shape or { 1 } } }, model.outputs or { "y" }
  return glnn.loadbytes(onnx.model(model), { context = context })
end

-- One operator, with constants after its first input.
local function operator(name, shape, constants, attributes)
  local model = { shape = shape, constants = {}, nodes = { { name, { "x" }, { "y" }, attributes } } }
  for index, constant in ipairs(constants) do
    local key = constant and ("c%d"):format(index) or ""
    model.nodes[1][2][index + 1], model.constants[key] = key, constant or nil
  end
  return model
end

-- The nodes read `c`, which is `size` ones.
local function with_ones(size, nodes, dtype)
  local ones = { "ConstantOfShape", { "size" }, { "c" }, { value = numbers({ 1 }, dtype or "float32") } }
  return { constants = { size = numbers { size } }, nodes = list.join({ ones }, nodes) }
end

-- `count` tensors, each made from the last, which are all alive until y is made from them in reverse.
local function all_alive(count, first, operator_name, last)
  local function name(letter, index) return index == 0 and first or ("%s%d"):format(letter, index) end
  local nodes, total = {}, name("a", count)
  for index = 1, count do
    nodes[index] = { operator_name, { name("a", index - 1) }, { name("a", index) } }
  end
  for index = count - 1, 1, -1 do
    nodes[#nodes + 1], total = { "Add", { total, name("a", index) }, { name("b", index) } }, name("b", index)
  end
  return list.join(nodes, { { last, { total }, { "y" } } })
end

-- Each function calls the one below it `width` times.
local function nested_functions(depth, width)
  local function call(level, from, to)
    return { level == 0 and "Neg" or ("F%d"):format(level), { from }, { to }, domain = level > 0 and "local" or nil }
  end
  local functions = list.map(list.range(1, depth), function(level)
    local function name(index) return ("t%d"):format(index) end
    local nodes = list.map(
      list.range(1, width),
      function(index) return call(level - 1, name(index - 1), name(index)) end
    )
    return {
      name = ("F%d"):format(level),
      domain = "local",
      inputs = { "t0" },
      outputs = { name(width) },
      nodes = nodes,
    }
  end)
  return { nodes = { call(depth, "x", "y") }, functions = functions }
end

local function range(limit)
  local constants = { first = numbers(0), limit = numbers(limit), step = numbers(1) }
  return { constants = constants, nodes = { { "Range", { "first", "limit", "step" }, { "y" } } } }
end

local function resize(sizes, mode)
  return operator("Resize", { 1, 1, 2, 2 }, { false, false, numbers(sizes) }, { mode = mode })
end

local function one_hot(depth)
  local model = operator("OneHot", nil, { numbers(depth), numbers({ 0, 1 }, "float32") })
  model.inputs = { { "x", { 1 }, "int64" } }
  return model
end

local function zeros(shape) return array.view(numbers(0, "float32"), shape, list.filled(#shape, 0)) end

local ELEMENTS, BUFFER, MEMORY = "over 536870912 elements", "over this device's 134217728 bytes", "memory_limit of"

local REFUSED = {
  { "a cycle", "cycle through", { nodes = { { "Add", { "x", "z" }, { "y" } }, { "Neg", { "y" }, { "z" } } } } },
  { "a node that reads itself", "cycle through", { nodes = { { "Neg", { "y" }, { "y" } } } } },
  { "a dangling name", "never defines 'z'", { nodes = { { "Neg", { "z" }, { "y" } } } } },
  { "an input whose sizes overflow", "elements", operator("Neg", { 2 ^ 32, 2 ^ 32 }, {}) },
  { "an input of too many elements", ELEMENTS, operator("Neg", { 2 ^ 15, 2 ^ 15 }, {}) },
  { "an input over the buffer limit", BUFFER, operator("Neg", { 2 ^ 14, 2 ^ 14 }, {}) },
  { "too many axes", "the limit is 12", operator("Reshape", { 1 }, { numbers(list.filled(13, 1)) }) },
  { "a Reshape whose sizes overflow", "reshape", operator("Reshape", { 0 }, { numbers { 2 ^ 32, 2 ^ 32 } }) },
  { "a huge shape", "the limit is 65536", with_ones(2 ^ 24, { { "Reshape", { "x", "c" }, { "y" } } }, "int64") },
  { "a huge ConstantOfShape", ELEMENTS, with_ones(2 ^ 40, { { "Add", { "x", "c" }, { "y" } } }) },
  { "a large ConstantOfShape", BUFFER, with_ones(2 ^ 28, { { "Add", { "x", "c" }, { "y" } } }) },
  { "a large constant that folds to a number", BUFFER, with_ones(2 ^ 28, { { "ReduceSum", { "c" }, { "y" } } }) },
  { "many constants alive at once", MEMORY, with_ones(2 ^ 24, all_alive(40, "c", "Neg", "ReduceSum")) },
  {
    "many activations alive at once",
    MEMORY,
    { shape = { 2 ^ 18, 64 }, nodes = all_alive(40, "x", "Softmax", "Neg") },
  },
  { "a huge Tile", ELEMENTS, operator("Tile", { 2, 2 }, { numbers { 2 ^ 31, 2 ^ 31 } }) },
  { "a large Tile", BUFFER, operator("Tile", { 2, 2 }, { numbers { 2 ^ 13, 2 ^ 13 } }) },
  { "a huge Expand", ELEMENTS, operator("Expand", { 1 }, { numbers { 2 ^ 32, 2 ^ 32 } }) },
  { "a large Expand", BUFFER, operator("Expand", { 1 }, { numbers { 2 ^ 28 } }) },
  { "a huge Range", ELEMENTS, range(2 ^ 50) },
  { "a large Range", BUFFER, range(2 ^ 28) },
  { "a huge Pad", ELEMENTS, operator("Pad", { 1 }, { numbers { 2 ^ 52, 2 ^ 52 } }) },
  { "a large Pad", BUFFER, operator("Pad", { 1 }, { numbers { 2 ^ 27, 2 ^ 27 } }) },
  { "a long reflection", "places of padding", operator("Pad", { 2 }, { numbers { 2 ^ 27, 0 } }, { mode = "reflect" }) },
  { "a huge Resize", ELEMENTS, resize({ 1, 1, 2 ^ 21, 2 ^ 21 }, "linear") },
  { "a large Resize", BUFFER, resize({ 1, 1, 2 ^ 14, 2 ^ 14 }, "cubic") },
  { "a long Resize", "a resize of an axis", resize({ 1, 1, 2, 2 ^ 27 }, "nearest") },
  { "a long and large Resize", "along a long axis", resize({ 1, 1, 65, 2 ^ 21 }, "linear") },
  { "a huge OneHot", ELEMENTS, one_hot(2 ^ 30) },
  { "a large OneHot", BUFFER, one_hot(2 ^ 28) },
  { "functions that multiply", "over 200000 nodes", nested_functions(30, 4) },
  { "functions that nest", "past 64 levels", nested_functions(65, 1) },
  { "a long pool", "the limit is 60000", operator("MaxPool", { 1, 1, 70000 }, {}, { kernel_shape = { 60001 } }) },
  {
    "a long depthwise window",
    "the limit is 60000",
    operator("Conv", { 1, 4, 70000 }, { zeros { 4, 1, 60001 } }, { group = 4 }),
  },
  { "a deep convolution", "the limit is 60000", operator("Conv", { 1, 240000, 3 }, { zeros { 1, 240000, 2 } }) },
  {
    "too many recurrent steps",
    "loop_limit",
    operator("RNN", { 1000001, 1, 1 }, { zeros { 1, 1, 1 }, zeros { 1, 1, 1 } }, { hidden_size = 1 }),
  },
}

describe("a small file is refused before it takes device memory, for", function()
  for _, case in ipairs(REFUSED) do
    it(case[1], function()
      local context = glnn.context { limits = "minimum", memory_limit = 1024 * MEGABYTE }
      finally(function() context:close() end)
      expect.error(function() load(case[3], context) end, case[2])
      assert.equal(0, context:stats().peak_bytes)
    end)
  end
end)

describe("the memory_limit", function()
  it("is finite by default, and is told", function()
    assert.is_true(glnn.context():info().memory_limit < 2 ^ 50)
    assert.equal(1000, glnn.context({ memory_limit = 1000 }):info().memory_limit)
  end)

  it("counts only the constants that are alive at once, however long their chain", function()
    local nodes = {}
    for index = 1, 10000 do
      nodes[index] = { "Neg", { index == 1 and "c" or ("c%d"):format(index - 1) }, { ("c%d"):format(index) } }
    end
    nodes[#nodes + 1] = { "Add", { "x", "c10000" }, { "y" } }
    local model = load(with_ones(300, nodes), glnn.context { memory_limit = MEGABYTE })
    expect.near(list.filled(300, 3), model { 2 })
  end)

  it("holds for an eager tensor", function()
    local context = glnn.context { memory_limit = MEGABYTE }
    expect.error(function() glnn.zeros({ 2 ^ 24 }, { context = context }) end, MEMORY)
  end)
end)

describe("a value beyond 32 bits", function()
  it("is refused on its way to the device", function()
    expect.error(function() glnn.tensor({ 2 ^ 31 }, "int64") end, "int32")
    local model = operator("Add", nil, { numbers { 2 ^ 40, 1 } })
    model.inputs = { { "x", { 2 }, "int64" } }
    expect.error(function() load(model) end, "int32")
  end)
end)

describe("an index out of range", function()
  local WILD, FENCE = { -2 ^ 31, -5, 4, 5, 64, 2 ^ 30, 2 ^ 31 - 1 }, 256

  -- Runs an operator with x and y in the middle of larger buffers, whose surroundings must stay intact.
  local function run_fenced(name, index_shape, scatters)
    local context = glnn.context { limits = "minimum" } -- which has no robust access to hide a stray one
    local inputs = { { "x", { 4 } }, { "at", index_shape, "int32" }, scatters and { "new", { #WILD } } or nil }
    local reads = list.map(inputs, function(port) return port[1] end)
    local runner = load({ inputs = inputs, nodes = { { name, reads, { "y" } } } }, context):runner()
    local function fenced(count)
      local buffer = context:buffer(("\127"):rep(2 * FENCE + 4 * count))
      return glnn.frombuffer(buffer:view(FENCE, 4 * count), { count }), buffer
    end
    local x, around_x = fenced(4)
    local y, around_y = fenced(scatters and 4 or #WILD)
    runner:bind("x", x:write { 1, 2, 3, 4 })
    runner:bind("at", glnn.tensor(WILD, { dtype = "int32", context = context }):reshape(index_shape))
    if scatters then runner:bind("new", glnn.full({ #WILD }, 9, { context = context })) end
    runner:bind("y", y)
    runner:execute()
    for _, buffer in ipairs { around_x, around_y } do
      assert.equal(("\127"):rep(2 * FENCE), buffer:read(0, FENCE) .. buffer:read(buffer:size() - FENCE))
    end
    expect.error(function() y:totable() end, "is outside an axis of size 4")
  end

  for name, shape in pairs { Gather = { #WILD }, GatherElements = { #WILD }, GatherND = { #WILD, 1 } } do
    it("is refused by " .. name .. ", which touches no other memory", function() run_fenced(name, shape) end)
  end

  for name, shape in pairs { ScatterElements = { #WILD }, ScatterND = { #WILD, 1 } } do
    it("is refused by " .. name .. ", which touches no other memory", function() run_fenced(name, shape, true) end)
  end
end)
