-- The attention operators of ONNX Runtime's optimiser and of its language-model builder.
local addressing = require "glnn.tensor.addressing"
local create = require "glnn.tensor.create"
local dimensions = require "glnn.import.dimensions"
local errors = require "glnn.base.errors"
local heads = require "glnn.import.onnx.heads"
local list = require "glnn.base.list"
local promotion = require "glnn.tensor.promotion"
local scales = require "glnn.import.onnx.scales"
local schema = require "glnn.import.onnx.schema"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local slicing = require "glnn.tensor.methods.slicing"

local extend, one_of, required = schema.extend, schema.one_of, schema.required

---@type table<string, glnn.OnnxEntry>
local microsoft = {}

local function unless_zero(number) return number ~= 0 and number or nil end

---Which keys are not padding. A list has each sequence's end, and then perhaps each one's start.
local function unpadded(mask, queries, keys)
  if mask:dim() == 2 then return mask:gt(0):unsqueeze { 2, 3 } end
  if mask:dim() == 3 then return mask:gt(0):unsqueeze(2) end
  local batch, places = queries:bare_size(1), heads.key_places(keys)
  local has_starts = mask:dim() == 1 and sizes.equal(mask:bare_size(1), 2 * batch)
  if not has_starts and not shapes.equal(mask:bare_shape(), { batch }) then
    errors.unsupported("mask of shape %s", shapes.format(mask:bare_shape()))
  end
  local allowed = places:lt(heads.per_sequence(mask:narrow(1, 1, batch)))
  return has_starts and allowed:logical_and(places:ge(heads.per_sequence(mask:narrow(1, batch + 1, batch)))) or allowed
end

---Padding only lowers a score, so a sequence that is all padding still attends evenly.
local function attend(attributes, queries, keys, values, mask, bias)
  local options = { scale = unless_zero(attributes.scale) }
  local lowered = mask and create.zeros({}):where(unpadded(mask, queries, keys), attributes.mask_filter_value)
  options.attn_mask = heads.both(lowered, bias)
  if attributes.unidirectional ~= 0 then
    options.is_causal, options.position = true, keys:bare_size(3) - queries:bare_size(3) + 1
  end
  return promotion.cast(heads.merge(queries:scaled_dot_product_attention(keys, values, options)), queries.dtype)
end

local MULTI_HEAD = { mask_filter_value = -10000, num_heads = required "number", scale = 0, unidirectional = 0 }
local PROJECTING = extend(MULTI_HEAD, { do_rotary = one_of(0), past_present_share_buffer = one_of(0) })

microsoft.Attention = {
  inputs = 2,
  optional = 4,
  outputs = 2,
  attributes = extend(PROJECTING, { qkv_hidden_sizes = {}, rotary_embedding_dim = 0 }),
  build = function(attributes, x, weights, bias, mask, past, attention_bias)
    local projected, widths = x:linear(weights:transpose(), bias), attributes.qkv_hidden_sizes
    local parts = widths and #widths > 0 and projected:split(widths, 3) or projected:chunk(3, 3)
    local queries, keys, values =
      list.unpack(list.map(parts, function(part) return heads.split(part, attributes.num_heads) end))
    keys = heads.after(past and past:select(1, 1), keys)
    values = heads.after(past and past:select(1, 2), values)
    local y = attend(attributes, queries, keys, values, mask, attention_bias)
    return y, attributes.outputs > 1 and slicing.stack { keys, values }
  end,
}

microsoft.QAttention = {
  inputs = 5,
  optional = 4,
  outputs = 2,
  attributes = PROJECTING,
  build = function(attributes, x, weights, bias, x_scale, scale, mask, x_zero, zero, past)
    local floats = scales.decode(x, x_scale, x_zero)
    return microsoft.Attention.build(attributes, floats, scales.decode(weights, scale, zero), bias, mask, past)
  end,
}

---The queries, keys and values of MultiHeadAttention, which may come packed, or with their heads split.
local function separated(count, query, key, value)
  if query:dim() == 5 then return query:transpose(2, 3):unbind(4) end
  if key and key:dim() == 5 then return list.join({ heads.split(query, count) }, key:transpose(2, 3):unbind(4)) end
  if not key or not value then errors.raise "the keys or the values are missing" end
  return { heads.split(query, count), heads.split(key, count), heads.split(value, count) }
end

microsoft.MultiHeadAttention = {
  optional = 7,
  outputs = 3,
  attributes = MULTI_HEAD,
  build = function(attributes, query, key, value, bias, mask, attention_bias, past_keys, past_values)
    local count = attributes.num_heads
    local parts = separated(count, query, key, value)
    local biases = bias and bias:split(list.map(parts, function(part) return count * part:size(4) end))
    -- Keys and values that come with their heads split are a cache, and have their biases already.
    local biased = key and key:dim() == 4 and 1 or 3
    for index = 1, biases and biased or 0 do
      parts[index] = parts[index] + biases[index]:reshape { count, 1, -1 }
    end
    local keys, values = heads.after(past_keys, parts[2]), heads.after(past_values, parts[3])
    return attend(attributes, parts[1], keys, values, mask, attention_bias), keys, values
  end,
}

local function rotate(x, positions, cosines, sines, is_interleaved)
  return heads.rotate(x, positions:embedding(cosines), positions:embedding(sines), is_interleaved)
end

local function counting_from(starts, x) return starts:reshape { -1, 1 } + create.counting(x:bare_size(3)) end

microsoft.RotaryEmbedding = {
  inputs = 4,
  attributes = { interleaved = 0, is_packed_batching = one_of(0), num_heads = 0, rotary_embedding_dim = 0, scale = 1 },
  build = function(attributes, input, positions, cosines, sines)
    local x = heads.split(input, unless_zero(attributes.num_heads) or input:size(-1) / (2 * cosines:size(2)))
    if positions:dim() < 2 then positions = counting_from(positions, x) end
    local pair_count = unless_zero(attributes.rotary_embedding_dim / 2) or x:size(4) / 2
    cosines, sines = cosines:narrow(2, 1, pair_count), sines:narrow(2, 1, pair_count)
    local y = rotate(x, positions, cosines, sines, attributes.interleaved ~= 0)
    return input:dim() == 4 and y or heads.merge(y)
  end,
}

---A cache of `length` places: each sequence's past up to its start, then `x`, then zeros.
local function appended(past, x, starts, length)
  local shape = list.with(x:bare_shape(), 3, length)
  local places, joined = addressing.positions(shape, 3), heads.after(past, x)
  local new_places = places - starts
  local sources = places:where(new_places:lt(0), new_places + (past and past:bare_size(3) or 0))
  sources = sources:where(new_places:lt(x:bare_size(3)), 0)
  local taken = shape[1] == 1 and addressing.take(joined, sources:flatten(), 3)
    or addressing.take_along(joined, sources:expand(shape), 3)
  return taken:where(new_places:lt(x:bare_size(3)), 0)
end

---The options that let each query see its own past. Only sequences that start at different places need a mask.
local function reach(attributes, queries, keys, starts)
  local window = attributes.local_window_size > 0 and attributes.local_window_size or nil
  if queries:bare_size(1) == 1 then return { is_causal = true, position = starts:flatten() + 1, window = window } end
  local ahead = heads.ahead(queries, keys, starts)
  return { attn_mask = heads.both(ahead:le(0), window and ahead:gt(-window)) }
end

microsoft.GroupQueryAttention = {
  optional = 10,
  needs = { 6, 7 },
  outputs = 3,
  attributes = {
    causal = one_of(1),
    do_rotary = 0,
    kv_num_heads = required "number",
    local_window_size = -1,
    num_heads = required "number",
    qk_output = one_of(0),
    rotary_interleaved = 0,
    scale = 0,
    smooth_softmax = one_of(0, -1),
    softcap = 0,
  },
  build = function(attributes, query, key, value, past_keys, past_values, last_places, total, ...)
    local cosines, sines, positions, bias = ...
    local count, shared = attributes.num_heads, attributes.kv_num_heads
    local parts = key and value and { heads.split(query, count), heads.split(key, shared), heads.split(value, shared) }
      or heads.split(query, count + 2 * shared):split({ count, shared, shared }, 2)
    local queries, keys, values = list.unpack(parts)
    -- A first prompt is padded at its end, and so may be longer than its sequence.
    local starts = (heads.per_sequence(last_places) + 1 - queries:bare_size(3)):maximum(0)
    if attributes.do_rotary ~= 0 then
      if not cosines or not sines then errors.raise "do_rotary needs the tables of cosines and sines" end
      positions = positions or counting_from(starts, queries)
      queries = rotate(queries, positions, cosines, sines, attributes.rotary_interleaved ~= 0)
      keys = rotate(keys, positions, cosines, sines, attributes.rotary_interleaved ~= 0)
    end
    local length = dimensions.read(total, "the total length")[1]
    if past_keys and sizes.less(length, past_keys:bare_size(3)) then length = past_keys:bare_size(3) end
    keys, values = appended(past_keys, keys, starts, length), appended(past_values, values, starts, length)
    local options = reach(attributes, queries, keys, starts)
    options.attn_mask = heads.both(options.attn_mask, bias and bias:pad { 0, length - bias:bare_size(-1) })
    options.enable_gqa, options.scale, options.softcap =
      true, unless_zero(attributes.scale), unless_zero(attributes.softcap)
    return promotion.cast(heads.merge(queries:scaled_dot_product_attention(keys, values, options)), query.dtype),
      keys,
      values
  end,
}

return microsoft
