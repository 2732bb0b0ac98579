-- Whisper's two transformers, from a Hugging Face checkpoint's names. Each function here is compiled.
local errors = require "glnn.base.errors"
local glnn = require "glnn"
local list = require "glnn.base.list"

local network = {}

---Gives the tensor of a name that follows a prefix, or a function for a longer prefix if the name ends in a dot.
---@alias glnn.WhisperWeights fun(name: string): any

---@param checkpoint glnn.Checkpoint
---@param prefix string
---@param for_many_rows? boolean # floats are read whole, so that they can be packed for the faster dense product
---@return glnn.WhisperWeights
function network.weights(checkpoint, prefix, for_many_rows)
  return function(name)
    if name:find "%.$" then return network.weights(checkpoint, prefix .. name, for_many_rows) end
    local stored = checkpoint.tensors[prefix .. name]
    if not stored then errors.raise("recognizer: the checkpoint has no tensor '%s'", prefix .. name) end
    if for_many_rows and stored.type == "F32" then return checkpoint:tensor(prefix .. name) end
    return glnn.encoded(stored, stored.shape, stored.type):float()
  end
end

local function linear(x, weights) return x:linear(weights "weight", weights "bias") end

local function norm(x, weights) return x:layer_norm({ x:size(-1) }, weights "weight", weights "bias") end

---From tokens x width to heads x tokens x the width of one.
local function split_heads(x, heads) return x:unflatten(2, { heads, -1 }):transpose(1, 2) end

local function keys_and_values(x, weights, heads)
  return split_heads(x:linear(weights "k_proj.weight"), heads), split_heads(linear(x, weights "v_proj."), heads)
end

local function attend(x, weights, keys, values, options)
  local queries = split_heads(linear(x, weights "q_proj."), keys:size(1))
  local mixed = queries:scaled_dot_product_attention(keys, values, options)
  return linear(mixed:transpose(1, 2):flatten(2, 3), weights "out_proj.")
end

local function feed_forward(x, layer)
  return linear(linear(norm(x, layer "final_layer_norm."), layer "fc1."):gelu(), layer "fc2.")
end

---@param weights glnn.WhisperWeights
---@param count integer
---@return glnn.WhisperWeights[]
local function layers(weights, count)
  return list.map(list.range(0, count - 1), function(number) return weights(("layers.%d."):format(number)) end)
end

---Listens to a window.
---@param weights glnn.WhisperWeights
---@param config table
---@param features glnn.Tensor # mels x frames
---@return glnn.Tensor[] # the keys and the values that each layer of the decoder attends to
function network.encode(weights, config, features)
  local encoder, x = weights "encoder.", features:unsqueeze(1)
  x = x:conv1d(encoder "conv1.weight", encoder "conv1.bias", { padding = 1 }):gelu()
  x = x:conv1d(encoder "conv2.weight", encoder "conv2.bias", { padding = 1, stride = 2 }):gelu()
  x = x[1]:t() + encoder "embed_positions.weight"
  for _, layer in ipairs(layers(encoder, config.encoder_layers)) do
    local normed, attention = norm(x, layer "self_attn_layer_norm."), layer "self_attn."
    x = x + attend(normed, attention, keys_and_values(normed, attention, config.encoder_attention_heads))
    x = x + feed_forward(x, layer)
  end
  x = norm(x, encoder "layer_norm.")

  local heard = {}
  for _, layer in ipairs(layers(weights "decoder.", config.decoder_layers)) do
    list.append(heard, { keys_and_values(x, layer "encoder_attn.", config.decoder_attention_heads) })
  end
  return heard
end

---@param config table
---@param context? glnn.Context
---@return glnn.State[] # for the keys and the values of each layer's tokens
function network.new_cache(config, context)
  local heads = config.decoder_attention_heads
  local shape = { heads, config.max_target_positions, math.floor(config.d_model / heads) }
  return list.map(
    list.range(1, 2 * config.decoder_layers),
    function() return glnn.state(shape, { context = context }) end
  )
end

---Reads one more token.
---@param weights glnn.WhisperWeights
---@param config table
---@param cache glnn.State[]
---@param token glnn.Tensor # its id
---@param position glnn.Tensor # from 1
---@param heard glnn.Tensor[] # from encode
---@return glnn.Tensor # the logits of the next
function network.decode(weights, config, cache, token, position, heard)
  local decoder = weights "decoder."
  local embeddings = decoder "embed_tokens.weight"
  local x = embeddings:index_select(1, token + 1) + decoder("embed_positions.weight"):index_select(1, position)
  for number, layer in ipairs(layers(decoder, config.decoder_layers)) do
    local normed, attention = norm(x, layer "self_attn_layer_norm."), layer "self_attn."
    local keys, values = cache[2 * number - 1], cache[2 * number]
    local key, value = keys_and_values(normed, attention, config.decoder_attention_heads)
    keys:write(key, 2, position)
    values:write(value, 2, position)
    x = x + attend(normed, attention, keys:read(), values:read(), { is_causal = true, position = position })
    normed = norm(x, layer "encoder_attn_layer_norm.")
    x = x + attend(normed, layer "encoder_attn.", heard[2 * number - 1], heard[2 * number])
    x = x + feed_forward(x, layer)
  end
  return norm(x, decoder "layer_norm."):linear(embeddings)[1]
end

return network
