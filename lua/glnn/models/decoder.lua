-- What the families of language models read from their configs in the same way.
local errors = require "glnn.base.errors"
local nn = require("glnn").nn

local decoder = {}

---The table of tokens. Where that is tied to the head, a checkpoint may hold it under either's name.
---@param config glnn.Config
---@param weights glnn.Weights
---@param name string
---@return glnn.Module
function decoder.embedding(config, weights, name)
  local is_in_head = not weights:within(name):has "weight"
    and weights:has "lm_head.weight"
    and config:get("tie_word_embeddings", "boolean")
  local stored = weights:within(is_in_head and "lm_head" or name)
  return nn.Embedding(stored, config:count "vocab_size", config:count "hidden_size")
end

---The logits' layer, which has a bias only where a GGUF file holds one.
---@param config glnn.Config
---@param weights glnn.Weights
---@param embedding glnn.Module
---@return glnn.Module
function decoder.head(config, weights, embedding)
  local stored = weights:within "lm_head"
  return nn.Head(config, stored, embedding, weights.format == "gguf" and stored:has "bias")
end

---Makes RMS norms whose weights are stored less 1, except in GGUF.
---@param config glnn.Config
---@param weights glnn.Weights
---@return fun(weights: glnn.Weights, features: integer): glnn.Module
function decoder.norm_around_one(config, weights)
  local options = { eps = config:number "rms_norm_eps", offset = weights.format ~= "gguf" and 1 or nil }
  return function(own, features) return nn.RMSNorm(own, features, options) end
end

---The options of a layer's nn.Attention that follow from the usual keys.
---@param config glnn.Config
---@return glnn.HeadOptions
function decoder.attention_options(config)
  local heads = config:count "num_attention_heads"
  local head_size = config:count("head_dim", math.floor(config:count "hidden_size" / heads))
  return { cached = true, key_heads = config:count("num_key_value_heads", heads), head_size = head_size }
end

---What a family makes of a layer's entry in layer_types or, without those, the answer by its own rule.
---@generic T
---@param config glnn.Config
---@param index integer # from 0
---@param choices table<string, T>
---@param by_rule T
---@return T
function decoder.layer_type(config, index, choices, by_rule)
  local kinds = config:get("layer_types", "table")
  if not kinds then return by_rule end
  local count = config:count "num_hidden_layers"
  if #kinds ~= count then errors.raise("layer_types in %s names %d layers of %d", config.name, #kinds, count) end
  return config:with_values({ layer_types = kinds[index + 1] }):choose("layer_types", choices)
end

---Reads a layer's entry in a list of booleans, or of ones and zeros.
---@param config glnn.Config
---@param key string
---@param index integer # from 0
---@return boolean
function decoder.layer_flag(config, key, index)
  local flag = config:require(key, "table")[index + 1]
  local is_flag = type(flag) == "boolean" or type(flag) == "number"
  if not is_flag then errors.raise("%s in %s has no 1 or 0 for layer %d", key, config.name, index) end
  return flag ~= false and flag ~= 0
end

local SLIDES = { full_attention = false, sliding_attention = true }

---Whether a layer attends within a window.
---@param config glnn.Config
---@param index integer # from 0
---@param by_rule boolean
---@return boolean
function decoder.slides(config, index, by_rule) return decoder.layer_type(config, index, SLIDES, by_rule) end

return decoder
