-- Whisper: one transformer listens to a window of a mel spectrogram, and another writes down what it heard.
local glnn = require "glnn"
local list = require "glnn.base.list"

local nn = glnn.nn

local PROJECTIONS = { "q_proj", "k_proj", "v_proj", "out_proj" }

---The keys have none.
local BIASES = { true, false, true, true }

---A layer of either half. The decoder's keep the keys of earlier tokens, and also attend to what was heard.
local Layer = nn.Module "WhisperLayer" --[[@as any]]

---@param config glnn.Config
---@param weights glnn.Weights
---@param half "encoder"|"decoder"
function Layer:init(config, weights, half)
  local width, inner = config:count "d_model", config:count(half .. "_ffn_dim")
  local function attention(name, cache_length)
    local options = { names = PROJECTIONS, bias = BIASES, cached = cache_length ~= nil, context_length = cache_length }
    return nn.Attention(weights:within(name), width, config:count(half .. "_attention_heads"), options)
  end
  self.self_attn_layer_norm = nn.LayerNorm(weights:within "self_attn_layer_norm", width)
  self.self_attn = attention("self_attn", half == "decoder" and config:count "max_target_positions" or nil)
  if half == "decoder" then
    self.encoder_attn_layer_norm = nn.LayerNorm(weights:within "encoder_attn_layer_norm", width)
    self.encoder_attn = attention "encoder_attn"
  end
  self.final_layer_norm = nn.LayerNorm(weights:within "final_layer_norm", width)
  self.fc1 = nn.Linear(weights:within "fc1", width, inner, true)
  self.fc2 = nn.Linear(weights:within "fc2", inner, width, true)
  self.activate = nn.activation(config, "activation_function")
end

---Also gives the input of its attention to what was heard.
function Layer:forward(x, own, heard)
  x = x + self.self_attn(self.self_attn_layer_norm(x), own)
  local asking = heard and self.encoder_attn_layer_norm(x)
  if heard then x = x + self.encoder_attn(asking, heard) end
  return x + self.fc2(self.activate(self.fc1(self.final_layer_norm(x)))), asking
end

---Adds a layer's keys and values to a list. Those of a silent window fill in the positions that `x` lacks.
---@param kept glnn.Tensor[]
---@param attention glnn.Module
---@param x glnn.Tensor
---@param silent? glnn.Tensor[] # such a list
local function keep_keys_and_values(kept, attention, x, silent)
  for _, own in ipairs { attention:keys_and_values(x) } do
    local whole, length = silent and silent[#kept + 1], x:open_size(1)
    kept[#kept + 1] = whole and glnn.concat({ own, whole:narrow(2, length + 1, whole:size(2) - length) }, 2) or own
  end
end

---@param config glnn.Config
---@param weights glnn.Weights
---@param half "encoder"|"decoder"
---@return glnn.Module[]
local function layers_of(config, weights, half)
  local layers = {}
  for index = 1, config:count(half .. "_layers") do
    layers[index] = Layer(config, weights:within("layers", index - 1), half)
  end
  return layers
end

local Encoder = nn.Module "WhisperEncoder" --[[@as any]]

function Encoder:init(config, weights)
  local width = config:count "d_model"
  self.conv1 = nn.Conv1d(weights:within "conv1", config:count "num_mel_bins", width, 3, { padding = 1 })
  self.conv2 = nn.Conv1d(weights:within "conv2", width, width, 3, { padding = 1, stride = 2 })
  self.positions = weights:tensor("embed_positions.weight", { config:count "max_source_positions", width })
  self.layers = layers_of(config, weights, "encoder")
  self.layer_norm = nn.LayerNorm(weights:within "layer_norm", width)
end

function Encoder:forward(features, silent)
  local x, seen = self.conv2(self.conv1(features:unsqueeze(1)):gelu()):gelu(), {}
  x = x[1]:t() + self.positions:narrow(1, 1, x:open_size(3))
  for _, layer in ipairs(self.layers) do
    keep_keys_and_values(seen, layer.self_attn, layer.self_attn_layer_norm(x), silent)
    x = layer(x, { keys = seen[#seen - 1], values = seen[#seen] })
  end
  return self.layer_norm(x), seen
end

local Decoder = nn.Module "WhisperDecoder" --[[@as any]]

function Decoder:init(config, weights)
  local width = config:count "d_model"
  self.embed_tokens = nn.Embedding(weights:within "embed_tokens", config:count "vocab_size", width)
  self.positions = weights:tensor("embed_positions.weight", { config:count "max_target_positions", width })
  self.layers = layers_of(config, weights, "decoder")
  self.layer_norm = nn.LayerNorm(weights:within "layer_norm", width)
end

function Decoder:forward(token, position, heard)
  local x, asking = self.embed_tokens(token) + self.positions:index_select(1, position), {}
  for index, layer in ipairs(self.layers) do
    x, asking[index] = layer(x, { position = position }, { keys = heard[2 * index - 1], values = heard[2 * index] })
  end
  return self.layer_norm(x), asking
end

local Whisper = nn.Module "Whisper" --[[@as any]]

Whisper.defaults = { activation_function = "gelu" }

function Whisper:init(config, weights)
  self.encoder = Encoder(config, weights:within "encoder")
  self.decoder = Decoder(config, weights:within "decoder")
  self.proj_out = nn.Head(config, weights:within "proj_out", self.decoder.embed_tokens)
end

---Listens to a window, or to the start of one that is otherwise silent.
---@param features glnn.Tensor # mels x frames
---@param silence? { heard: glnn.Tensor[], seen: glnn.Tensor[] } # the results for a whole silent window
---@return glnn.Tensor[] heard # the keys and the values that each layer of the decoder attends to
---@return glnn.Tensor[] seen # those of the encoder
function Whisper:encode(features, silence)
  local heard, x, seen = {}, self.encoder(features, silence and silence.seen)
  for _, layer in ipairs(self.decoder.layers) do
    keep_keys_and_values(heard, layer.encoder_attn, x, silence and silence.heard)
  end
  return heard, seen
end

---Reads one more token, and gives the logits of the next.
---@param token glnn.Tensor # its id
---@param position glnn.Tensor # from 1
---@param heard glnn.Tensor[]
---@return glnn.Tensor
function Whisper:decode(token, position, heard) return self.proj_out((self.decoder(token, position, heard)))[1] end

---Reads one more token, and gives the scores of some heads' attention to what was heard.
---@param token glnn.Tensor
---@param position glnn.Tensor
---@param heard glnn.Tensor[]
---@param heads integer[][] # each one's layer and its number there, from 0
---@return glnn.Tensor # heads x positions
function Whisper:attend(token, position, heard, heads)
  local _, asking = self.decoder(token, position, heard)
  return glnn.concat(list.map(heads, function(place)
    local layer, head = place[1] + 1, place[2] + 1
    local attention = self.decoder.layers[layer].encoder_attn
    local query = attention.q_proj(asking[layer]):reshape(-1, attention.head_size):narrow(1, head, 1)
    return query:linear(heard[2 * layer - 1][head]) / math.sqrt(attention.head_size)
  end))
end

return Whisper
