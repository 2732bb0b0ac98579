-- Attention: one kernel, or its composition from products where the scores themselves are wanted.
local addressing = require "glnn.tensor.addressing"
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local lazy = require "glnn.base.lazy"
local list = require "glnn.base.list"
local promotion = require "glnn.tensor.promotion"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local tracing = require "glnn.tensor.tracing"

local kernel = lazy.require "glnn.kernels.attention"

---@class glnn.Tensor
local Tensor = class.methods

local attention = {}

local WHAT = "scaled_dot_product_attention"

---@class glnn.AttentionOptions
---@field attn_mask? glnn.Tensor # booleans, true where a query may see a key, or floats to add to the scores
---@field is_causal? boolean # each query sees only the keys up to its own place
---@field position? glnn.Size|glnn.Tensor # with is_causal: the first query's place among the keys; 1 by default
---@field window? integer # with is_causal: each query sees only this many keys, ending with its own
---@field scale? number # of the scores; by default one over the root of the features
---@field softcap? number # the scores become softcap * tanh(scores / softcap), before any mask
---@field enable_gqa? boolean # several query heads share each head of the keys and values

local OPTIONS = { "attn_mask", "is_causal", "position", "window", "scale", "softcap", "enable_gqa" }

---A checked copy of the options, with the scale filled in.
---@param query glnn.Tensor
---@param given? glnn.AttentionOptions
---@return glnn.AttentionOptions
local function check_options(query, given)
  local options = list.copy(check.options(WHAT, given, OPTIONS))
  options.is_causal = check.flag("attention", "is_causal", options.is_causal, false)
  options.scale = check.type("attention: scale", options.scale or query:size(-1) ^ -0.5, "number")
  options.window = options.window and check.whole("attention: window", options.window, 1)
  if options.softcap and check.type("attention: softcap", options.softcap, "number") <= 0 then
    errors.raise("attention: softcap must be positive, got %.14g", options.softcap)
  end
  if (options.position or options.window) and not options.is_causal then
    errors.raise("attention: position and window need is_causal")
  end
  local position = class.unwrap(options.position)
  if position and (dtypes.is_float(position.dtype) or shapes.count(position.shape) ~= 1) then
    errors.raise(
      "attention: the position must be one integer, got %s %s",
      shapes.format(position.shape),
      position.dtype
    )
  elseif options.is_causal and not position and not sizes.is_open(options.position) then
    options.position = check.whole("attention: position", options.position or 1)
  end
  return options
end

---@param mask glnn.Tensor
---@param scores glnn.Size[]
local function check_mask(mask, scores)
  local value = class.value(mask, "attention: the mask")
  if not shapes.equal(shapes.broadcast(value.shape, scores) or {}, scores) then
    errors.raise("attention: mask %s does not fit scores %s", shapes.format(value.shape), shapes.format(scores))
  end
  if value.dtype ~= "bool" and not dtypes.is_float(value.dtype) then
    errors.raise("attention: the mask must be bool or float, got %s", value.dtype)
  end
end

---Repeats each head of the keys or the values for the query heads that share it.
---@param x glnn.Tensor
---@param query glnn.Tensor
---@return glnn.Tensor
local function unshared(x, query)
  local sharing = check.whole(WHAT .. ": the query heads for each key head", query:size(-3) / x:size(-3), 1)
  return x:repeat_interleave(sharing, -3)
end

---How much each query takes from each key. One that may see no key takes nothing.
---@param query glnn.Tensor
---@param key glnn.Tensor
---@param options glnn.AttentionOptions
---@return glnn.Tensor
function attention.weights(query, key, options)
  options = check_options(query, options)
  if options.enable_gqa then key = unshared(key, query) end
  return promotion.in_float32((query * options.scale):matmul(key:transpose()), function(scores)
    local shape, mask = scores:bare_shape(), options.attn_mask
    if options.softcap then scores = (scores / options.softcap):tanh() * options.softcap end
    if mask then
      check_mask(mask, shape)
      scores = mask.dtype == "bool" and scores:where(mask, -math.huge) or scores + mask
    end
    if options.is_causal then
      local position = options.position --[[@as any]]
      if class.unwrap(position) then position = position:reshape {} end
      local ages = addressing.positions(shape, #shape - 1) + (position - 1) - addressing.positions(shape, #shape)
      local seen = options.window and ages:ge(0):logical_and(ages:lt(options.window)) or ages:ge(0)
      scores = scores:where(seen, -math.huge)
    end
    local weights = (scores - scores:amax(-1, true):maximum(-3e38)):exp()
    return weights / weights:sum(-1, true):maximum(1e-30)
  end)
end

function class.internal.attend_by_products(query, key, value, options)
  return attention.weights(query, key, options):matmul(options.enable_gqa and unshared(value, query) or value)
end

---A tensor as the kernel takes it: with one axis for the batch, which is broadcast unless it stays 1.
---@param x glnn.Tensor
---@param batch glnn.Size[]
---@param heads? glnn.Size
---@param may_stay_one? boolean
---@return glnn.Tensor
local function with_four_axes(x, batch, heads, may_stay_one)
  local shape = shapes.lift(x:bare_shape(), #batch + 3)
  local last = { heads or shape[#batch + 1], shape[#batch + 2], shape[#batch + 3] }
  local stays_one = may_stay_one and shapes.count(shape, 1, #batch) == 1
  local whole = list.join(stays_one and list.slice(shape, 1, #batch) or batch, last)
  local wanted = list.join({ shapes.count(whole, 1, #batch) }, last)
  if shapes.equal(x:bare_shape(), wanted) then return x end
  return (shapes.equal(shape, whole) and x or x:expand(whole)):reshape(wanted)
end

---@param inputs glnn.Tensor[] # queries, keys and values
---@param options glnn.AttentionOptions
---@return glnn.Tensor
local function fused(inputs, options)
  local own = list.map(inputs, function(x) return x:bare_shape() end)
  local rank = math.max(#own[1], #own[2], #own[3])
  local q, k, v = list.unpack(list.map(own, function(shape) return shapes.lift(shape, math.max(rank, 3)) end))
  local function leading(shape) return list.slice(shape, 1, #shape - 2) end
  local shared = shapes.broadcast(leading(k), leading(v))
  local key_heads = shared and shared[#shared] or 1
  if shared and options.enable_gqa then
    check.whole(WHAT .. ": the query heads for each key head", sizes.fix(q[#q - 2]) / sizes.fix(key_heads), 1)
    shared[#shared] = 1
  end
  local outer = shared and shapes.broadcast(leading(q), shared)
  if not outer then
    local message = "%s: the batch axes of query %s, key %s and value %s do not broadcast"
    return errors.raise(message, WHAT, shapes.format(own[1]), shapes.format(own[2]), shapes.format(own[3]))
  end
  local batch, heads = list.slice(outer, 1, #outer - 1), outer[#outer]
  local function result_shape(last) return list.slice(list.join(outer, { q[#q - 1], last }), #q - rank + 1) end

  local dtype = dtypes.floating(dtypes.common(dtypes.common(inputs[1].dtype, inputs[2].dtype), inputs[3].dtype))
  local operands = list.map(inputs, function(x, index)
    local floats = dtypes.is_float(x.dtype) and index > 1 and x or promotion.cast(x, dtype)
    return with_four_axes(floats, batch, index == 1 and heads or key_heads)
  end)
  local how = { scale = options.scale, softcap = options.softcap, causal = options.is_causal, window = options.window }
  how.masked = options.attn_mask ~= nil
  if how.masked then
    check_mask(options.attn_mask, result_shape(k[#k - 1]))
    table.insert(operands, with_four_axes(options.attn_mask, batch, nil, true))
  end
  if class.unwrap(options.position) then
    table.insert(operands, options.position)
  else
    how.first_place = (options.position or 1) - 1
  end
  local mixed = tracing.apply("attention", operands, how):transpose(2, 3)
  return rank == 4 and mixed or mixed:reshape(result_shape(v[#v]))
end

---Mixes the values by how well each query, which is a row of this tensor, matches their keys. With up to 256 features
---it is one kernel, which stores no scores and never reads the keys that `is_causal` hides from every query.
---@param key glnn.Tensor # ... x keys x features
---@param value glnn.Tensor # ... x keys x its own features
---@param options? glnn.AttentionOptions
---@return glnn.Tensor
function Tensor:scaled_dot_product_attention(key, value, options)
  local q, k, v = class.value(self, WHAT).shape, class.value(key, WHAT).shape, class.value(value, WHAT).shape
  if math.min(#q, #k, #v) < 2 or not sizes.equal(q[#q], k[#k]) or not sizes.equal(k[#k - 1], v[#v - 1]) then
    local message = "%s: query %s, key %s and value %s do not fit"
    errors.raise(message, WHAT, shapes.format(q), shapes.format(k), shapes.format(v))
  end
  options = check_options(self, options)
  local is_empty = shapes.count(q) == 0 or shapes.count(k) == 0 or shapes.count(v) == 0
  if not is_empty and sizes.at_most(q[#q], kernel.MOST_FEATURES) then return fused({ self, key, value }, options) end
  return self:attend_by_products(key, value, options)
end

return attention
