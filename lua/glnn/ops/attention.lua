-- Attention, and the draw of a token from its model's logits.
local attention = require "glnn.kernels.attention"
local dtypes = require "glnn.base.dtypes"
local list = require "glnn.base.list"
local registry = require "glnn.ops.registry"
local sampling = require "glnn.kernels.sampling"
local schema = require "glnn.ops.schema"
local shapes = require "glnn.base.shapes"

---Whether the inputs of an `attention` from a file are what its kernel takes.
---@param attributes table
---@param ... glnn.Value
---@return boolean
local function fits(attributes, ...)
  local inputs = { ... }
  local tensors = attributes.masked and 4 or 3
  local position = inputs[tensors + 1]
  if #inputs ~= tensors + (attributes.first_place and 0 or 1) then return false end
  if position and (dtypes.is_float(position.dtype) or shapes.count(position.shape) ~= 1) then return false end
  local function is_taken(input, index)
    local is_mask = index == 4 and input.dtype == "bool"
    return #input.shape == 4 and shapes.count(input.shape) > 0 and (dtypes.is_float(input.dtype) or is_mask)
  end
  if not list.all(list.slice(inputs, 1, tensors), is_taken) then return false end
  local q, k, v = inputs[1].shape, inputs[2].shape, inputs[3].shape
  local scores = { q[1], q[2], q[3], k[3] }
  return q[4] <= attention.MOST_FEATURES
    and q[2] % k[2] == 0
    and list.equal(k, { q[1], v[2], v[3], q[4] })
    and v[1] == q[1]
    and (tensors == 3 or list.equal(shapes.broadcast(inputs[4].shape, scores) or {}, scores))
end

-- Inputs: queries, keys and values, as batch x heads x places x features; a mask, if it is `masked`; and last, perhaps,
-- the first query's position. Its other attributes are a glnn.Attention. The result has its places before its heads,
-- as the layer after it wants them.
registry.define("attention", {
  infer = function(_, queries, _, values)
    return { queries.shape[1], queries.shape[3], queries.shape[2], values.shape[4] }, queries.dtype
  end,
  multiply_adds = function(_, queries, keys, values)
    return shapes.count(queries.shape, 1, 3) * keys.shape[3] * (keys.shape[4] + values.shape[4])
  end,
  composition = function(node, queries, keys, values, ...)
    local how, others = node.attributes, { ... }
    local options = { scale = how.scale, softcap = how.softcap, is_causal = how.causal, window = how.window }
    options.attn_mask = how.masked and table.remove(others, 1) or nil
    options.position = how.causal and (others[1] or how.first_place + 1) or nil
    options.enable_gqa = true
    return queries:attend_by_products(keys, values, options):transpose(2, 3)
  end,
  lower = function(schedule, value, target, queries, keys, values, ...)
    local how, others = list.copy(value.attributes), { ... }
    local mask = how.masked and table.remove(others, 1) or nil
    how.boolean_mask = mask and value.inputs[4].dtype == "bool"
    local reads = { queries = queries, keys = keys, values = values, mask = mask, position = others[1] }
    attention.run(schedule, how, reads, target)
  end,
  saved = {
    attributes = {
      scale = schema.finite,
      softcap = schema.optional(schema.finite),
      causal = schema.boolean,
      masked = schema.boolean,
      window = schema.optional(schema.count),
      first_place = schema.optional(schema.whole(-2 ^ 29, 2 ^ 29)),
    },
    fits = fits,
  },
})

-- Inputs: rows of logits, and a list of temperature, top k, top p, min p and a seed. It gives an index for each row,
-- as a float.
registry.define("sample", {
  infer = function(_, logits) return { logits.shape[1], 1 }, "float32" end,
  lower = function(schedule, _, target, logits, settings) sampling.run(schedule, logits, settings, target) end,
  saved = {
    inputs = 2,
    attributes = {},
    fits = function(_, logits, settings)
      local are_floats = dtypes.is_float(logits.dtype) and dtypes.is_float(settings.dtype)
      local are_rows = #logits.shape == 2 and logits.shape[2] > 0 and logits.shape[2] <= 2 ^ 19
      return are_floats and are_rows and list.equal(settings.shape, { 5 })
    end,
  },
})
