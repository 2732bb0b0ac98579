-- What the compilers are given: the benchmark's cases, and kernels whose other shapes need more registers than those.
local glnn = require "glnn"
local list = require "glnn.base.list"

local cases = list.copy(require "bench.models.cases")

---Masked attention at the usual sizes of head, for one query and for many, over a cache of halves.
function cases.attention_heads()
  local inputs = { glnn.tensor(300, "int32") }
  for _, features in ipairs { 64, 96, 128, 256 } do
    list.append(inputs, { glnn.zeros { 4, 40, features }, glnn.zeros({ 1, 512, features }, "float16") })
  end
  local function attend(position, ...)
    local tensors, results = { ... }, {}
    for index = 1, #tensors, 2 do
      local queries, cache = tensors[index], tensors[index + 1]
      for _, count in ipairs { 1, 40 } do
        local options = { is_causal = true, position = position, enable_gqa = true, softcap = 30 }
        options.attn_mask = glnn.ones({ count, 512 }):tril(300):bool()
        table.insert(results, queries:narrow(2, 1, count):scaled_dot_product_attention(cache, cache, options))
      end
    end
    return list.unpack(results)
  end
  return function(options) return glnn.compile(attend, inputs, options) end, inputs
end

for _, name in ipairs { "squeezenet", "minilm" } do
  cases[name .. "_fp16"] = function()
    local load, inputs = cases[name]()
    return function(options)
      options.precision = "fp16"
      return load(options)
    end, inputs
  end
end

function cases.sampling()
  local inputs = { glnn.zeros { 1, 49152 } }
  local function draw(logits) return logits:sample { top_k = 40, top_p = 0.9, seed = 1 } end
  return function(options) return glnn.compile(draw, inputs, options) end, inputs
end

return cases
