-- Each operator's rule, against finite differences along seeded directions.
local expect = require "spec.support.expect"
local glnn = require "glnn"
local list = require "glnn.base.list"
local ops = require "glnn.ops"

local STEP, DIRECTIONS = 0.004, 3
local seed = tonumber(os.getenv "GLNN_FIRST_SEED") or 0

local function draw(shape)
  seed = seed + 1
  return glnn.rand(shape, { seed = seed }) * 2 - 1
end

-- Distinct numbers from -1 to 1, which a step takes across neither one another nor zero.
local function spaced(shape)
  local ranks = draw(shape):flatten():argsort():float()
  local count = ranks:numel()
  return ((ranks - 0.25) * (2 / count) - 1):reshape(shape) * math.max(1, count / 60)
end

local function weighted_sum(y)
  local weights = glnn.arange(y:numel()):reshape(y.shape)
  return (y * (weights * 1.7):cos()):sum()
end

local used = {}
for name, operator in pairs(ops.operators) do
  for _, kind in ipairs { "gradient", "composition" } do
    local rule = operator[kind]
    operator[kind] = rule and function(...)
      used[name] = true
      return rule(...)
    end
  end
end

local function agrees(body, ...)
  local inputs = list.map({ ... }, spaced)
  local function total(...) return weighted_sum(body(...)) end
  local gradients, forward = { glnn.grad(total)(list.unpack(inputs)) }, glnn.compile(total, inputs)
  for index, input in ipairs(inputs) do
    for _ = 1, DIRECTIONS do
      local direction = draw(input.shape)
      local function at(step) return forward(list.unpack(list.with(inputs, index, input + direction * step))):item() end
      local slope = (gradients[index] * direction):sum():item()
      local scale = 1 + gradients[index]:norm():item()
      assert.near((at(STEP) - at(-STEP)) / (2 * STEP), slope, 4e-3 * scale, "input " .. index)
    end
  end
end

-- Each function takes a row of its own, so that one kernel checks several.
local function each_of(names, domain)
  return function(x)
    local function apply(name, row) return glnn[name](domain(x[row])) end
    return glnn.stack(list.map(names, apply))
  end
end

local function words(text)
  local found = {}
  for word in text:gmatch "%S+" do
    table.insert(found, word)
  end
  return found
end

describe("the gradient of", function()
  for names, domain in pairs {
    ["neg abs square exp expm1 erf sin cos tan atan"] = function(x) return x end,
    ["sinh cosh tanh asinh relu leaky_relu elu sigmoid silu softplus"] = function(x) return x * 2 end,
    ["hardswish gelu mish selu"] = function(x) return x * 4.1 end,
    ["asin acos atanh log1p"] = function(x) return x * 0.8 end,
    ["sqrt rsqrt log log2 acosh reciprocal"] = function(x) return x + 2.5 end,
  } do
    it(names, function() agrees(each_of(words(names), domain), { #words(names), 5 }) end)
  end

  local PLACES = { 3, 1, 3, 5, -1, 2, 3 }
  local CASES = {
    { "steps", function(x) return x * (x:floor() + x:ceil() + x:trunc() + x:round() + x:sign()) end, { 6 } },
    { "GELU by tanh", function(x) return (x * 3):gelu "tanh" end, { 7 } },
    { "broadcast arithmetic", function(a, b, c) return (a + b) * c - a / (b + 2) end, { 2, 3, 5 }, { 3, 1 }, {} },
    { "a power", function(a, b) return (a + 2) ^ b + a ^ 3 end, { 7 }, { 7 } },
    {
      "remainders",
      function(a, b)
        a, b = a * 0.1 + 7.5, b * 0.02 + 3
        return a % b + (-a):fmod(b) * 3 + a:floor_divide(b) + a:div(b, { rounding_mode = "trunc" })
      end,
      { 7 },
      { 7 },
    },
    { "extremes", function(a, b) return a:maximum(b + 0.05) + a:minimum(b - 0.05) * 2 end, { 3, 5 }, { 5 } },
    { "a clamp", function(x, a, b) return x:clamp(a * 0.01 - 0.5, b * 0.01 + 0.45) end, { 9 }, { 1 }, { 1 } },
    { "a choice", function(a, b) return a:where(a:gt(0), b) end, { 3, 5 }, { 5 } },
    {
      "a binary loss",
      function(a, b) return glnn.losses.binary_cross_entropy_with_logits(a, b:sigmoid()) end,
      { 7 },
      { 7 },
    },
    { "an angle", function(a, b) return a:atan2(b + 2) end, { 7 }, { 7 } },
    { "a learnt slope", function(x, slope) return x:leaky_relu(slope) end, { 3, 5 }, { 5 } },
    { "views", function(x) return x:permute({ 3, 1, 2 }):reshape({ 5, 1, 6 }):expand { 5, 2, 6 } end, { 2, 3, 5 } },
    { "slices", function(x) return x:slice(2, 2, 7, 2):flip(1) + x:flip(2):slice(2, 1, 7, 3) end, { 3, 7 } },
    { "a join", function(a, b) return glnn.concat({ a, b, a }, 2) end, { 2, 3 }, { 2, 2 } },
    {
      "padding",
      function(x, a) return x:pad({ 1, 2, -1, 1 }, "constant", a):pad({ 2, 1 }, "reflect") end,
      { 3, 5 },
      {},
    },
    { "a gather", function(x) return x:index_select(2, PLACES):index_select(3, { 2, 2 }) end, { 2, 5, 3 } },
    { "sorting", function(x) return (x:sort()) + x:topk(2):sum() end, { 2, 5 } },
    { "a scatter", function(x, y) return x:scatter(1, { 4, 1 }, y) end, { 5 }, { 2 } },
    { "scattered sums", function(x, y) return x:scatter(1, PLACES, y, { reduce = "sum" }) end, { 5 }, { 7 } },
    { "scattered maxima", function(x, y) return x:scatter(1, PLACES, y, { reduce = "max" }) end, { 5 }, { 7 } },
    {
      "a put",
      function(x, y) return x:put(2, glnn.tensor(2, "int32") + x[1][1]:gt(9):int(), y) end,
      { 2, 5 },
      { 2, 3 },
    },
    {
      "reductions",
      function(x) return x:sum(1) + x:amax { 1, 3 }:unsqueeze(2) + x:amin(1) + x:prod(1) end,
      { 2, 3, 5 },
    },
    { "running sums and products", function(x) return x:cumsum(1) + x:cumprod(2) end, { 3, 5 } },
    { "a matrix product", function(a, b) return a:matmul(b) end, { 2, 3, 5 }, { 5, 7 } },
    { "a batched product", function(a, b) return a:matmul(b) end, { 2, 1, 3, 5 }, { 3, 5, 2 } },
    {
      "a convolution",
      function(x, w, b) return x:conv2d(w, b, { padding = 1 }) end,
      { 2, 3, 5, 4 },
      { 5, 3, 3, 3 },
      { 5 },
    },
    {
      "a strided convolution in groups",
      function(x, w) return x:conv2d(w, { stride = { 2, 3 }, dilation = { 2, 1 }, padding = { 1, 2 }, groups = 2 }) end,
      { 1, 4, 8, 7 },
      { 6, 2, 2, 3 },
    },
    { "a depthwise one", function(x, w) return x:conv1d(w, { stride = 2, groups = 3 }) end, { 2, 3, 8 }, { 3, 1, 3 } },
    { "a transposed one", function(x, w) return x:conv_transpose1d(w, { stride = 2 }) end, { 1, 2, 5 }, { 2, 3, 3 } },
    { "a max pool", function(x) return x:max_pool2d(2) end, { 2, 3, 5, 4 } },
    { "overlapping maxima", function(x) return x:max_pool2d(3, { stride = 2, padding = 1 }) end, { 2, 2, 5, 6 } },
    {
      "an average pool",
      function(x) return x:avg_pool2d(3, { stride = 2, padding = 1, ceil_mode = true, count_include_pad = false }) end,
      { 1, 3, 6, 5 },
    },
    { "a resize", function(x) return x:interpolate { size = { 7, 3 }, mode = "bicubic" } end, { 1, 2, 4, 5 } },
    { "norms", function(x, w) return x:layer_norm(5, w):softmax(1) + x:rms_norm(5):log_softmax() end, { 3, 5 }, { 5 } },
    {
      "attention",
      function(q, k, v, mask)
        local options = { attn_mask = mask, is_causal = true, position = 2, window = 3, softcap = 2, enable_gqa = true }
        return q:scaled_dot_product_attention(k, v, options)
      end,
      { 1, 4, 3, 5 },
      { 1, 2, 4, 5 },
      { 1, 2, 4, 3 },
      { 3, 4 },
    },
    {
      "a loop",
      function(first, items, weights)
        local last, stacked = glnn.scan(function(carried, item, index)
          local next = (carried[1]:matmul(weights) + item[1] / index):tanh()
          return { next, carried[2] + 1 }, { next * carried[2] }
        end, { initial = { first, glnn.tensor(1, "int32") }, inputs = { items }, reverse = true })
        return stacked[1] + last[1]
      end,
      { 3 },
      { 5, 3 },
      { 3, 3 },
    },
    {
      "a loop within a loop",
      function(x, rate)
        local function inner(carried) return { carried[1] + carried[1]:sin() * rate } end
        local function outer(carried) return (glnn.scan(inner, { initial = carried, count = 2 })) end
        return glnn.scan(outer, { initial = { x }, count = 3 })[1]
      end,
      { 3 },
      {},
    },
    {
      "a gradient",
      glnn.grad(function(x, w) return x:conv2d(w):tanh():max_pool2d(2):index_select(2, { 2, 2 }):square():sum() end),
      { 1, 1, 5, 5 },
      { 2, 1, 2, 2 },
    },
  }
  for _, case in ipairs(CASES) do
    it(case[1], function() agrees(case[2], list.unpack(case, 3)) end)
  end

  it("products with zeros is that of the other factors", function()
    local x = glnn.tensor { { 2, 0, 3 }, { 0, 5, 0 }, { 2, 3, 4 } }
    expect.near({ { 0, 6, 0 }, { 0, 0, 0 }, { 12, 8, 6 } }, glnn.grad(function(y) return y:prod(2):sum() end)(x))
    expect.near({ { 1, 8, 0 }, { 6, 0, 0 }, { 16, 10, 6 } }, glnn.grad(function(y) return y:cumprod(2):sum() end)(x))
  end)

  it("a rounding to halves or to a grid goes straight through, within the grid's range", function()
    local function rounded(x)
      local grid = { scale = 0.1, zero_point = 3, dtype = "uint8" }
      return (glnn.dequantize(glnn.quantize(x, grid):flip(1), grid) * 2 + x:to "float16"):sum()
    end
    expect.near({ 1, 3, 3, 1 }, glnn.grad(rounded)(glnn.tensor { -1, 0.33, 25, 26 }))
  end)

  it("every operator that has a rule was checked above", function()
    local unchecked = list.filter(
      list.keys(ops.operators),
      function(name) return (ops.operators[name].gradient or ops.operators[name].composition) and not used[name] end
    )
    assert.same({}, unchecked)
  end)
end)
