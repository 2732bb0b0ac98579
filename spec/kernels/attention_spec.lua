local expect = require "spec.support.expect"
local glnn = require "glnn"

-- One head at a time, in plain Lua, of tensors that are heads x places x features.
local function attend(query, key, value, options)
  local q, k, v, result = query:totable(), key:totable(), value:totable(), {}
  local mask = options.attn_mask and options.attn_mask:expand({ #q, #q[1], #k[1] }):totable()
  for head = 1, #q do
    local shared = math.ceil(head * #k / #q)
    result[head] = {}
    for place, features in ipairs(q[head]) do
      local sums, total = {}, 0
      for index, other in ipairs(k[shared]) do
        local score = 0
        for feature, number in ipairs(features) do
          score = score + number * other[feature] * (options.scale or (#features) ^ -0.5)
        end
        if options.softcap then score = options.softcap * (1 - 2 / (math.exp(2 * score / options.softcap) + 1)) end
        local given, age = not mask or mask[head][place][index], (options.position or 1) + place - 1 - index
        local is_seen = given and (not options.is_causal or age >= 0 and age < (options.window or math.huge))
        local weight = is_seen and math.exp(score + (given == true and 0 or given)) or 0
        total = total + weight
        for feature, number in ipairs(v[shared][index]) do
          sums[feature] = (sums[feature] or 0) + weight * number
        end
      end
      for feature, sum in ipairs(sums) do
        sums[feature] = total > 0 and sum / total or 0
      end
      result[head][place] = sums
    end
  end
  return result
end

describe("attention", function()
  before_each(function() glnn.manual_seed(11) end)

  local WHOLE = { kernels = { busy_invocations = 1, tile = { 2, 4 } } }
  local TEAMED = { kernels = { busy_invocations = 4096, tile = { 2, 2 } }, storage = "buffer" }
  local CASES = {
    plain = function() return {} end,
    ["causal, in a window, after a cache"] = function() return { is_causal = true, position = 9, window = 6 } end,
    ["with a mask that hides all from some"] = function() return { attn_mask = glnn.rand({ 5, 1 }):gt(0.4) } end,
    ["capped, with a mask to add"] = function()
      return { attn_mask = glnn.randn { 6, 1, 13 }, softcap = 1.5, scale = 1 }
    end,
  }
  for name, make in pairs(CASES) do
    it("matches its definition: " .. name, function()
      local query, key, value, options =
        glnn.randn { 6, 5, 7 }, glnn.randn { 2, 13, 7 }, glnn.randn { 2, 13, 5 }, make()
      options.enable_gqa = true
      local function body(q, k, v) return q:scaled_dot_product_attention(k, v, options) end
      local expected = attend(query, key, value, options)
      expect.near(expected, body(query, key, value), 1e-4, "eager")
      for _, how in ipairs { WHOLE, TEAMED } do
        expect.near(expected, glnn.compile(body, { query, key, value }, how)(query, key, value), 1e-4)
      end
      local weights = require("glnn.tensor.methods.attention").weights(query, key, options)
      expect.near(expected, weights:matmul(value:repeat_interleave(3, 1)), 1e-4, "composed")
    end)
  end

  it("takes wide heads in parts, and wider ones through products", function()
    for _, features in ipairs { 70, 260 } do
      local x = glnn.randn { 1, 3, features }
      local model = glnn.compile(
        function(q) return q:scaled_dot_product_attention(q, q) end,
        { x },
        { kernels = { profile = "mali" } }
      )
      expect.near(attend(x, x, x, {}), model(x), 1e-4)
    end
  end)

  it("broadcasts its batch axes", function()
    local query, key = glnn.randn { 2, 1, 2, 3, 4 }, glnn.randn { 3, 1, 5, 4 }
    local mixed = query:scaled_dot_product_attention(key, key)
    assert.equal("{2, 3, 2, 3, 4}", tostring(mixed.shape))
    expect.near(attend(query[2][1], key[3], key[3], {}), mixed[2][3], 1e-4)
  end)

  it("reads a cache up to a position on the device, with the fewest bindings", function()
    local context = glnn.context { limits = "minimum" }
    finally(function() context:close() end)
    local query, key, mask = glnn.randn { 2, 2, 8 }, glnn.randn { 2, 7, 8 }, glnn.rand({ 2, 7 }):gt(0.2)
    local cache = glnn.concat({ key, glnn.full({ 2, 3, 8 }, 0 / 0) }, 2)
    local function body(q, k, v, visible, position)
      return q:scaled_dot_product_attention(k, v, { is_causal = true, position = position, attn_mask = visible })
    end
    local padded = mask:int():pad({ 0, 3 }):bool()
    local model = glnn.compile(
      body,
      { query, cache, cache, padded, { "position", { 1 }, "int32" } },
      { context = context }
    )
    local result = model(query:totable(), cache:totable(), cache:totable(), padded:totable(), { 6 })
    expect.near(attend(query, key, key, { is_causal = true, position = 6, attn_mask = mask }), result, 1e-4)
  end)

  it("needs memory in proportion to the tokens", function()
    local model = glnn.compile(
      function(x) return x:scaled_dot_product_attention(x, x, { is_causal = true }) end,
      { { 4, 8192, 8 } }
    )
    assert.is_true(model:stats().activation_bytes <= 2 * 4 * 8192 * 8 * 4)
  end)

  it("goes through more keys than one invocation's loops may", function()
    local value = glnn.arange(0, 70000):reshape({ 1, -1, 1 }):ge(35000):float()
    local mixed = glnn.zeros({ 1, 1, 1 }):scaled_dot_product_attention(value, value)
    expect.near({ { { 0.5 } } }, mixed, 1e-4)
  end)

  it("is saved", function()
    local path, x = os.tmpname(), glnn.randn { 2, 5, 4 }
    finally(function() os.remove(path) end)
    local options = { is_causal = true, window = 2 }
    glnn.compile(function(q) return q:scaled_dot_product_attention(q, q, options) end, { { 2, -1, 4 } }):save(path)
    expect.near(attend(x, x, x, options), glnn.load(path)(x), 1e-4)
  end)

  it("refuses options that do not fit", function()
    local x = glnn.zeros { 3, 2, 4 }
    local function refuses(options, text, key)
      expect.error(function() x:scaled_dot_product_attention(key or x, key or x, options) end, text)
    end
    refuses({ window = 2 }, "need is_causal")
    refuses({ is_causal = true, position = x }, "must be one integer")
    refuses({ attn_mask = glnn.zeros { 3 } }, "does not fit scores")
    refuses({ enable_gqa = true }, "query heads for each key head", glnn.zeros { 2, 2, 4 })
    refuses({}, "do not broadcast", glnn.zeros { 2, 2, 4 })
  end)
end)

describe("sample", function()
  local SHARES = { 0.05, 0.4, 0, 0.1, 0.3, 0.15 }
  local DRAWS = 400

  -- How often each index is drawn, with the logits spread over a ragged row.
  local function frequencies(options)
    local logits = glnn.tensor(SHARES):log():unsqueeze(2):pad({ 0, 2 }, "constant", -math.huge):flatten()
    local counts = { 0, 0, 0, 0, 0, 0 }
    options.seed = 5
    for _, id in ipairs(logits:expand({ DRAWS, -1 }):sample(options):totable()) do
      counts[id / 3 + 1] = counts[id / 3 + 1] + 1 / DRAWS
    end
    return counts
  end

  local function check(expected, options)
    for index, share in ipairs(frequencies(options)) do
      local wanted = expected[index]
      assert.near(wanted, share, 4 * math.sqrt(wanted * (1 - wanted) / DRAWS) + 1e-9, "index " .. index)
    end
  end

  it("draws from the softmax", function() check(SHARES, {}) end)
  it(
    "sharpens with a lower temperature",
    function() check({ 0.009, 0.561, 0, 0.035, 0.316, 0.079 }, { temperature = 0.5 }) end
  )
  it("keeps the top k", function() check({ 0, 0.47, 0, 0, 0.353, 0.177 }, { top_k = 3 }) end)
  it("keeps the top p of the top k", function() check({ 0, 0.571, 0, 0, 0.429, 0 }, { top_k = 3, top_p = 0.8 }) end)
  it("keeps those above min p", function() check({ 0, 0.47, 0, 0, 0.353, 0.177 }, { min_p = 0.3 }) end)

  it("picks the first of the largest at temperature 0, or with a top k of 1", function()
    local logits = glnn.randn({ 3, 1501 }) - 10
    assert.same((logits:argmax(2) - 1):totable(), logits:sample({ top_k = 1, temperature = 1e6 }):totable())
    assert.equal(1, glnn.tensor({ -3, 2, 2 }):sample({ temperature = 0 }):item())
  end)

  it("refuses settings out of range", function()
    expect.error(function() glnn.zeros({ 3 }):sample { top_p = 2 } end, "top_p must be from 0 to 1")
  end)
end)
