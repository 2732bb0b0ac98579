-- Attention, and the rotation that encodes positions for it.
local addressing = require "glnn.tensor.addressing"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local promotion = require "glnn.tensor.promotion"
local schema = require "glnn.import.onnx.schema"
local slicing = require "glnn.tensor.methods.slicing"

local cast, one_of, optional = promotion.cast, schema.one_of, schema.optional

---@type table<string, glnn.OnnxEntry>
local onnx = {}

---Gives batch x heads x sequence x features, from that or from batch x sequence x all the heads' features.
local function split_heads(x, heads)
  if x:dim() == 4 then return x end
  if not heads then errors.raise "an input of rank 3 needs the number of its heads" end
  return x:unflatten(3, { heads, x:size(3) / heads }):transpose(2, 3)
end

local function merge_heads(y, like) return like:dim() == 4 and y or y:transpose(2, 3):flatten(3, 4) end

local function after(past, x) return past and slicing.concat({ past, x }, 3) or x end

---Adds a mask of floats, or hides what a mask of booleans does not allow. The keys past a short mask are hidden.
local function masked(scores, mask)
  local missing = mask:dim() > 0 and mask:size(-1) > 1 and scores:size(-1) - mask:size(-1) or 0
  if missing > 0 then mask = mask:pad({ 0, missing }, "constant", mask.dtype == "bool" and 0 or -math.huge) end
  return mask.dtype == "bool" and scores:where(mask, -math.huge) or scores + mask
end

---Hides the keys that are padding, or too far from their query.
local function within_reach(attributes, scores, past, lengths)
  local keys, ends = addressing.positions(scores.shape, 4), lengths and lengths:reshape { -1, 1, 1, 1 }
  local ahead = keys - addressing.positions(scores.shape, 3) - (past or ends and ends - scores:size(3) or 0)
  if ends then scores = masked(scores, keys:lt(ends)) end
  if attributes.is_causal ~= 0 then scores = masked(scores, ahead:le(0)) end
  if attributes.left_window_size >= 0 then scores = masked(scores, ahead:ge(-attributes.left_window_size)) end
  if attributes.right_window_size >= 0 then scores = masked(scores, ahead:le(attributes.right_window_size)) end
  return scores
end

---A softmax that gives zeros for a query whose keys are all hidden.
local function shares(scores)
  local weights = (scores - scores:amax(4, true):maximum(-3.4028234e38)):exp()
  return weights / weights:sum(4, true):maximum(1)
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
    local queries = cast(split_heads(query, attributes.q_num_heads), "float32")
    local keys = after(past_keys, split_heads(key, attributes.kv_num_heads))
    local values = after(past_values, split_heads(value, attributes.kv_num_heads))
    local function for_each_head(x) return x:repeat_interleave(queries:size(2) / keys:size(2), 2) end

    local scores = queries:matmul(for_each_head(keys):transpose()) * (attributes.scale or queries:size(4) ^ -0.5)
    local capped = attributes.softcap > 0 and (scores / attributes.softcap):tanh() * attributes.softcap or scores
    local biased =
      within_reach(attributes, mask and masked(capped, mask) or capped, past_keys and past_keys:size(3), lengths)
    local stages = { scores, capped, biased, shares(biased) }
    local y = merge_heads(stages[4]:matmul(for_each_head(values)), query)
    return cast(y, query.dtype), keys, values, cast(stages[attributes.qk_matmul_output_mode + 1], query.dtype)
  end,
}

onnx.RotaryEmbedding = {
  inputs = 3,
  optional = 1,
  attributes = { interleaved = 0, num_heads = optional "number", rotary_embedding_dim = 0 },
  build = function(attributes, input, cosine_table, sine_table, positions)
    local x = split_heads(input, attributes.num_heads)
    local turned = attributes.rotary_embedding_dim > 0 and attributes.rotary_embedding_dim or x:size(4)
    local function look_up(numbers)
      return (positions and addressing.take(numbers, positions, 1) or numbers):narrow(3, 1, turned / 2):unsqueeze(2)
    end
    local cosines, sines = look_up(cosine_table), look_up(sine_table)
    local pair_axis = attributes.interleaved ~= 0 and 5 or 4
    local moving, still = list.unpack(x:split({ turned, x:size(4) - turned }, 4))
    local a, b = list.unpack(moving:unflatten(4, pair_axis == 5 and { -1, 2 } or { 2, -1 }):unbind(pair_axis))
    local rotated = slicing.stack({ a * cosines - b * sines, a * sines + b * cosines }, pair_axis):flatten(4, 5)
    return merge_heads(slicing.concat({ rotated, still }, 4), input)
  end,
}

return onnx
