-- What the families with an encoder and a decoder of text share.
local list = require "glnn.base.list"
local nn = require("glnn").nn

local encoder_decoder = {}

---Where the new tokens of a decoder stand. Several texts may take turns in one cache, as the beams of a search do.
---@class glnn.DecoderStep
---@field position glnn.Tensor # of the first one in the cache, from 1
---@field places glnn.Tensor # of each in its text, from 0
---@field cached_places glnn.Tensor # the same for all that the cache can hold
---@field sees glnn.Tensor # new tokens x cached ones; true where both are of one text

local TABLES = { "shared", "encoder.embed_tokens", "decoder.embed_tokens", "lm_head" }

---The tables of tokens. They are usually one, which a checkpoint may hold under any or all of its names.
---@param config glnn.Config
---@param weights glnn.Weights
---@return glnn.Module # the encoder's
---@return glnn.Module # the decoder's
function encoder_decoder.embeddings(config, weights)
  local count, width = config:count "vocab_size", config:count "d_model"
  local function read(name) return nn.Embedding(weights:within(name), count, width) end
  local first = list.filter(TABLES, function(name) return weights:within(name):has "weight" end)[1] or "shared"
  local shared = read(first)
  local function own(name)
    local stored = weights:within(name)
    local is_own = name ~= first and stored:has "weight" and not stored:repeats("weight", shared.weight)
    return is_own and read(name) or shared
  end
  return own "encoder.embed_tokens", own "decoder.embed_tokens"
end

---@param layers glnn.Module[] # each with a `cross_attention`
---@param source glnn.Tensor # the encoder's output
---@return glnn.Tensor[] # each one's keys and values in turn
function encoder_decoder.keys_and_values(layers, source)
  local attended = {}
  for _, layer in ipairs(layers) do
    list.append(attended, { layer.cross_attention:keys_and_values(source) })
  end
  return attended
end

---@param attended glnn.Tensor[] # as `keys_and_values` gave them
---@param index integer # of a layer
---@param mask? glnn.Tensor
---@return table # the options of a call to its cross attention
function encoder_decoder.cross(attended, index, mask)
  return { keys = attended[2 * index - 1], values = attended[2 * index], mask = mask }
end

return encoder_decoder
