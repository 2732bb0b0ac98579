local expect = require "spec.support.expect"
local glnn = require "glnn"
local list = require "glnn.base.list"
local profiles = require "glnn.kernels.profiles"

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

  -- Each row is heads, heads of the keys, queries, keys, features, the values' features, and the options.
  local TILED = {
    ["one query, with its keys split"] = { 3, 1, 1, 301, 16, 9, { is_causal = true, position = 280, window = 199 } },
    ["a few queries, with wide values"] = { 2, 2, 5, 70, 5, 261, { attn_mask = "bool" } },
    ["many queries"] = { 4, 2, 19, 45, 70, 70, { is_causal = true, position = 20, softcap = 2, attn_mask = "float" } },
    ["many queries, with their keys split"] = { 1, 1, 17, 263, 8, 37, { attn_mask = "bool" } },
  }
  for name, case in pairs(TILED) do
    it("matches its definition under every profile, with the least limits: " .. name, function()
      local context = glnn.context { limits = "minimum" }
      finally(function() context:close() end)
      local function random(shape) return glnn.randn(shape, { context = context }) end
      local heads, key_heads, queries, keys, features, width, given = list.unpack(case)
      local query = random { heads, queries, features }
      local key, value = random { key_heads, keys, features }, random { key_heads, keys, width }
      local options, mask = list.copy(given), random { queries, keys }
      options.enable_gqa = true
      options.attn_mask = given.attn_mask and (given.attn_mask == "bool" and mask:gt(0) or mask)
      local function body(q, k, v) return q:scaled_dot_product_attention(k, v, options) end
      local expected = attend(query, key, value, options)
      for _, profile in ipairs(list.keys(profiles.named)) do
        local model = glnn.compile(body, { query, key, value }, { context = context, kernels = { profile = profile } })
        expect.near(expected, model(query, key, value), 1e-4, profile)
      end
    end)
  end

  it("splits only the part of a cache of halves that is in use, for any number of queries", function()
    local key = glnn.randn({ 1, 400, 8 }):half():float()
    local function body(q, cache, position)
      return q:scaled_dot_product_attention(cache, cache, { is_causal = true, position = position, enable_gqa = true })
    end
    local inputs = { { 2, -1, 8 }, { "cache", { 1, 400, 8 }, "float16" }, { "position", { 1 }, "int32" } }
    local model = glnn.compile(body, inputs, { kernels = { profile = "amd" } })
    for _, case in ipairs { { 1, 399 }, { 1, 1 }, { 1, 65 }, { 9, 390 }, { 35, 3 }, { 3, 127 }, { 2, -1 } } do
      local count, position = list.unpack(case)
      local query, used = glnn.randn { 2, count, 8 }, glnn.arange(1, 401):lt(position + count):unsqueeze(2)
      local result = model(query, key:where(used, 0 / 0):half(), { position })
      expect.near(attend(query, key, key, { is_causal = true, position = position }), result, 1e-4)
      assert.is_true(list.any(model:glsl(), function(shader) return shader.kernel == "attention_join" end))
    end
  end)

  it("takes wide heads in parts, and wider ones through products", function()
    for _, features in ipairs { 70, 260 } do
      local x = glnn.randn { 1, 3, features }
      local model = glnn.compile(function(q) return q:scaled_dot_product_attention(q, q) end, { x })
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
    local queries, options = glnn.zeros { 1, 16, 1 }, { kernels = { profile = "mali", busy_invocations = 1 } }
    local tiled = glnn.compile(
      function(q, v) return q:scaled_dot_product_attention(v, v) end,
      { queries, value },
      options
    )
    expect.near(queries + 0.5, tiled(queries, value), 1e-4)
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

  -- How many of the sorted logits the settings keep.
  local function count_kept(sorted, options)
    local count = math.min(options.top_k or #sorted, #sorted)
    local weights = list.map(sorted, function(logit) return math.exp((logit - sorted[1]) / options.temperature) end)
    local total, so_far = 0, 0
    for index = 1, count do
      total = total + weights[index]
    end
    for index = 1, count do
      if so_far >= (options.top_p or 2) * total or weights[index] < (options.min_p or 0) then return index - 1 end
      so_far = so_far + weights[index]
    end
    return count
  end

  it(
    "draws from a long row what it would if the logits that the limits drop were hidden, under every profile",
    function()
      glnn.manual_seed(3)
      local row = glnn.randn { 9001 } * 3
      local logits, sorted = row:expand({ 6, -1 }) + 0, row:sort(1, true):totable()
      local function draw(x, settings)
        local temperature, top_k, top_p, min_p = list.unpack(settings:split(1))
        return x:sample { temperature = temperature, top_k = top_k, top_p = top_p, min_p = min_p, seed = 7 }
      end
      local models = {}
      for _, profile in ipairs(list.keys(profiles.named)) do
        models[profile] = glnn.compile(draw, { { 6, -1 }, { 4 } }, { kernels = { profile = profile } })
      end
      for _, options in ipairs {
        { temperature = 2 },
        { temperature = 9, top_k = 40 },
        { temperature = 9, top_k = 5000, top_p = 0.1 },
        { temperature = 1, top_k = 10000 },
        { temperature = 1, top_p = 0.5 },
        { temperature = 9, top_p = 0.6 },
        { temperature = 3, top_p = 0.9, min_p = 0.2 },
        { temperature = 3, min_p = 0.3 },
      } do
        local shown = logits:where(logits:ge(sorted[count_kept(sorted, options)]), -math.huge)
        local expected = shown:sample({ temperature = options.temperature, seed = 7 }):totable()
        local settings = { options.temperature, options.top_k or 0, options.top_p or 1, options.min_p or 0 }
        for profile, model in pairs(models) do
          assert.same(expected, model(logits, settings):totable(), profile .. ": " .. table.concat(settings, ", "))
        end
      end
      local ties = glnn.arange(0, 9001):ge(700):float():expand { 6, -1 } - 1
      assert.same(list.filled(6, 700), models.amd(ties, { 0, 0, 1, 0 }):totable())
      assert.same(list.filled(6, 0), models.amd(ties - math.huge, { 1, 3, 0.5, 0 }):totable())
    end
  )

  it("refuses settings out of range", function()
    expect.error(function() glnn.zeros({ 3 }):sample { top_p = 2 } end, "top_p must be from 0 to 1")
  end)
end)
