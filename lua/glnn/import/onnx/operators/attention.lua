-- Attention, its cache, and the rotation that encodes positions for it.
local addressing = require "glnn.tensor.addressing"
local arguments = require "glnn.import.onnx.arguments"
local attention = require "glnn.tensor.methods.attention"
local heads = require "glnn.import.onnx.heads"
local promotion = require "glnn.tensor.promotion"
local schema = require "glnn.import.onnx.schema"
local sizes = require "glnn.sizes"

local cast, one_of, optional = promotion.cast, schema.one_of, schema.optional

---@type table<string, glnn.OnnxEntry>
local onnx = {}

---The keys past a short mask are hidden.
local function widened(mask, keys)
  local width = mask and mask:dim() > 0 and mask:bare_size(-1) or 1
  if width == 1 or sizes.equal(width, keys:bare_size(3)) then return mask end
  return mask:pad({ 0, keys:bare_size(3) - width }, "constant", mask.dtype == "bool" and 0 or -math.huge)
end

---Hides the keys that are padding, or too far from their query.
local function within_reach(attributes, queries, keys, past, lengths)
  local ends = lengths and heads.per_sequence(lengths)
  local ahead = heads.ahead(queries, keys, past or ends and ends - queries:bare_size(3) or 0)
  ---@type glnn.Tensor?
  local mask = ends and heads.key_places(keys):lt(ends)
  if attributes.is_causal ~= 0 then mask = heads.both(mask, ahead:le(0)) end
  if attributes.left_window_size >= 0 then mask = heads.both(mask, ahead:ge(-attributes.left_window_size)) end
  if attributes.right_window_size >= 0 then mask = heads.both(mask, ahead:le(attributes.right_window_size)) end
  return mask
end

---The scores at one of their stages: as they are, capped, masked, or as shares.
local function scores_at(stage, queries, keys, options)
  keys = keys:repeat_interleave(queries:size(2) / keys:size(2), 2)
  if stage == 3 then return attention.weights(queries, keys, options) end
  local scores = cast(queries, "float32"):matmul(keys:transpose()) * (options.scale or queries:size(4) ^ -0.5)
  if stage > 0 and options.softcap then scores = (scores / options.softcap):tanh() * options.softcap end
  return stage == 2 and heads.both(scores, options.attn_mask) or scores
end

onnx.Attention = {
  inputs = 3,
  optional = 4,
  outputs = 4,
  attributes = {
    is_causal = 0,
    kv_num_heads = optional "number",
    left_window_size = -1,
    q_num_heads = optional "number",
    qk_matmul_output_mode = one_of(0, 1, 2, 3),
    right_window_size = -1,
    scale = optional "number",
    softcap = 0,
    softmax_precision = optional "dtype",
  },
  build = function(attributes, query, key, value, mask, past_keys, past_values, lengths)
    local queries = heads.split(query, attributes.q_num_heads)
    local keys = heads.after(past_keys, heads.split(key, attributes.kv_num_heads))
    local values = heads.after(past_values, heads.split(value, attributes.kv_num_heads))
    local past = past_keys and past_keys:bare_size(3)
    local options = { enable_gqa = true, scale = attributes.scale, attn_mask = widened(heads.as_mask(mask), keys) }
    options.softcap = attributes.softcap > 0 and attributes.softcap or nil
    local has_window = attributes.left_window_size >= 0 or attributes.right_window_size >= 0
    if lengths or has_window or attributes.outputs == 4 then
      options.attn_mask = heads.both(options.attn_mask, within_reach(attributes, queries, keys, past, lengths))
    elseif attributes.is_causal ~= 0 then
      options.is_causal, options.position = true, past and past + 1
    end
    local y = cast(queries:scaled_dot_product_attention(keys, values, options), query.dtype)
    local scores = attributes.outputs == 4 and scores_at(attributes.qk_matmul_output_mode, queries, keys, options)
    return query:dim() == 4 and y or heads.merge(y), keys, values, scores and cast(scores, query.dtype)
  end,
}

onnx.RotaryEmbedding = {
  inputs = 3,
  optional = 1,
  attributes = { interleaved = 0, num_heads = optional "number", rotary_embedding_dim = 0 },
  build = function(attributes, input, cosines, sines, positions)
    local x = heads.split(input, attributes.num_heads)
    local turned = attributes.rotary_embedding_dim > 0 and attributes.rotary_embedding_dim or x:size(4)
    local function look_up(numbers)
      return (positions and positions:embedding(numbers) or numbers):narrow(3, 1, turned / 2)
    end
    local y = heads.rotate(x, look_up(cosines), look_up(sines), attributes.interleaved ~= 0)
    return input:dim() == 4 and y or heads.merge(y)
  end,
}

onnx.TensorScatter = {
  inputs = 2,
  optional = 1,
  attributes = { axis = -2, mode = one_of("linear", "circular") },
  build = function(attributes, cache, update, starts)
    local axis, shape = arguments.axis(attributes.axis, cache:dim()), cache:bare_shape()
    if starts and attributes.mode == "linear" then
      starts = addressing.counts(starts, shape[axis] - update:bare_size(axis))
    end
    local places = addressing.positions(shape, axis) - (starts and arguments.along(starts, 1, #shape) or 0)
    if attributes.mode == "circular" then places = places % shape[axis] end
    local is_new = places:ge(0):logical_and(places:lt(update:bare_size(axis)))
    return addressing.take_along(update, places:where(is_new, 0):expand(shape), axis):where(is_new, cache)
  end,
}

return onnx
