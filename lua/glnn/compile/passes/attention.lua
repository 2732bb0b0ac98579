-- Recognises attention that a file spells as two products around a softmax, and gives it its own kernel.
local attention = require "glnn.kernels.attention"
local list = require "glnn.base.list"
local ops = require "glnn.ops"
local patterns = require "glnn.compile.passes.patterns"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"

local is, record, operands = ops.is, ops.record, patterns.operands

---Well within what the kernels' loops allow on every device.
local MOST_KEYS = 65536

---On a processor, products are faster for wider heads.
local MOST_UNTILED_FEATURES = 32

---Splits a product that may be multiplied or divided by a number.
---@param value glnn.Value
---@param is_used_once fun(value: glnn.Value): boolean
---@return glnn.Value? product
---@return number? scale
local function scaled_product(value, is_used_once)
  if not is_used_once(value) then return nil end
  if is(value, "matmul") then return value, 1 end
  local product, factor = operands(value, is(value, "div") and "div" or "mul")
  local number = factor and ops.number_of(factor)
  if not (product and number and is(product, "matmul") and is_used_once(product)) then return nil end
  local scale = is(value, "div") and 1 / number or number
  return scale > 0 and scale < math.huge and product or nil, scale
end

---@param value glnn.Value
---@return boolean
local function is_plain_softmax(value)
  local how = value.attributes
  return is(value, "normalise")
    and how.kind == "softmax"
    and how.least_centre == -math.huge
    and how.least_divisor == -math.huge
end

---@param queries glnn.Value
---@param keys glnn.Value # transposed
---@param values glnn.Value
---@param most_features integer
---@return boolean
local function fits_kernel(queries, keys, values, most_features)
  local function is_heads(x)
    local has_same_heads = #x.shape == 4 and x.shape[1] == queries.shape[1] and x.shape[2] == queries.shape[2]
    return has_same_heads and x.dtype == "float32" and shapes.count(x.shape) ~= 0
  end
  if not list.all({ queries, keys, values }, is_heads) then return false end
  local features = { queries.shape[4], values.shape[4] }
  if sizes.any_open(features) or math.max(features[1], features[2]) > most_features then return false end
  return sizes.at_most(keys.shape[4], MOST_KEYS)
end

---@param value glnn.Value
---@param is_used_once fun(value: glnn.Value): boolean
---@param most_features integer
---@return glnn.Value?
local function find_attention(value, is_used_once, most_features)
  local weights, values = operands(value, "matmul")
  if not (weights and values and is_plain_softmax(weights) and is_used_once(weights)) then return nil end
  local scores = weights.inputs[1]
  if not is_used_once(scores) then return nil end
  local unmasked, mask = operands(scores, "add")
  local product, scale = scaled_product(unmasked or scores, is_used_once)
  if not product or not list.equal(product.shape, scores.shape) or mask and mask.dtype ~= "float32" then return nil end
  local queries, keys = list.unpack(product.inputs)
  if not fits_kernel(queries, keys, values, most_features) then return nil end

  local inputs = { queries, record("permute", { keys }, { order = { 1, 2, 4, 3 } }), values }
  inputs[4] = mask and record("reshape", { mask }, { shape = shapes.lift(mask.shape, 4) })
  local how = { scale = scale, causal = false, masked = mask ~= nil, first_place = 0, plain_softmax = true }
  how.layer_names = list.join({ product.name }, { weights.name })
  return record("permute", { record("attention", inputs, how) }, { order = { 1, 3, 2, 4 } })
end

---@param profile glnn.Profile
---@return glnn.Rule[]
return function(profile)
  local most_features = profile.tiled_attention and attention.MOST_FEATURES or MOST_UNTILED_FEATURES
  return { function(value, is_used_once) return find_attention(value, is_used_once, most_features) end }
end
