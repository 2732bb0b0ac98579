-- Attention.
local addressing = require "glnn.tensor.addressing"
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local promotion = require "glnn.tensor.promotion"
local shapes = require "glnn.base.shapes"

---@class glnn.Tensor
local Tensor = class.methods

local attention = {}

---@class glnn.AttentionOptions
---@field attn_mask? glnn.Tensor # booleans, true where a query may see a key, or floats to add to the scores
---@field is_causal? boolean # each query sees only the keys up to its own place
---@field scale? number # of the scores; by default one over the root of the features
---@field enable_gqa? boolean # several query heads share each head of the keys and values

---@param scores glnn.Tensor
---@param mask glnn.Tensor
---@return glnn.Tensor
local function masked(scores, mask)
  local shape = class.value(mask, "attention: the mask").shape
  if not list.equal(shapes.broadcast(shape, scores.shape) or {}, scores.shape) then
    errors.raise("attention: mask %s does not fit scores %s", shapes.format(shape), shapes.format(scores.shape))
  end
  if mask.dtype == "bool" then return scores:where(mask, -math.huge) end
  if not dtypes.is_float(mask.dtype) then
    errors.raise("attention: the mask must be bool or float, got %s", mask.dtype)
  end
  return scores + mask
end

---How much each query takes from each key. One that may see no key takes nothing.
---@param query glnn.Tensor
---@param key glnn.Tensor
---@param options glnn.AttentionOptions
---@return glnn.Tensor
function attention.weights(query, key, options)
  local scale = check.type("attention: scale", options.scale or query:size(-1) ^ -0.5, "number")
  return promotion.in_float32((query * scale):matmul(key:transpose()), function(scores)
    local shape = scores.shape
    if options.attn_mask then scores = masked(scores, options.attn_mask) end
    if check.flag("attention", "is_causal", options.is_causal, false) then
      scores = masked(scores, addressing.positions(shape, #shape):le(addressing.positions(shape, #shape - 1)))
    end
    local weights = (scores - scores:amax(-1, true):maximum(-3e38)):exp()
    return weights / weights:sum(-1, true):maximum(1e-30)
  end)
end

---Mixes the values by how well each query, which is a row of this tensor, matches their keys.
---@param key glnn.Tensor # ... x keys x features
---@param value glnn.Tensor # ... x keys x its own features
---@param options? glnn.AttentionOptions
---@return glnn.Tensor
function Tensor:scaled_dot_product_attention(key, value, options)
  local what = "scaled_dot_product_attention"
  options = check.options(what, options, { "attn_mask", "is_causal", "scale", "enable_gqa" })
  local q, k, v = class.value(self, what).shape, class.value(key, what).shape, class.value(value, what).shape
  if math.min(#q, #k, #v) < 2 or q[#q] ~= k[#k] or k[#k - 1] ~= v[#v - 1] then
    local message = "%s: query %s, key %s and value %s do not fit"
    errors.raise(message, what, shapes.format(q), shapes.format(k), shapes.format(v))
  end
  if options.enable_gqa then
    local sharing = check.whole(what .. ": the query heads for each key head", self:size(-3) / key:size(-3), 1)
    key, value = key:repeat_interleave(sharing, -3), value:repeat_interleave(sharing, -3)
  end
  return attention.weights(self, key, options):matmul(value)
end

return attention
