-- GGUF's settings and names of tensors in Hugging Face's terms, so that each family is written once. Here are those
-- that llama.cpp reads for every family, with its defaults.
local configs = require "glnn.nn.config"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"

local gguf = {}

---By a module's name, without "layers.N.".
local NAMES = {
  ["embed_tokens"] = "token_embd",
  ["input_layernorm"] = "attn_norm",
  ["self_attn.q_proj"] = "attn_q",
  ["self_attn.k_proj"] = "attn_k",
  ["self_attn.v_proj"] = "attn_v",
  ["self_attn.o_proj"] = "attn_output",
  ["self_attn.q_norm"] = "attn_q_norm",
  ["self_attn.k_norm"] = "attn_k_norm",
  ["post_attention_layernorm"] = "ffn_norm",
  ["mlp.gate_proj"] = "ffn_gate",
  ["mlp.up_proj"] = "ffn_up",
  ["mlp.down_proj"] = "ffn_down",
  ["norm"] = "output_norm",
  ["lm_head"] = "output",
}

---Makes a function that gives GGUF's name for a tensor of Hugging Face's base model.
---@param own_names table<string, string> # where a family's modules, or its bare tensors, differ from the usual ones
---@return fun(name: string): string
function gguf.renamer(own_names)
  return function(name)
    local layer, rest = name:match "^%a+%.(%d+)%.(.*)"
    local start, own = layer and ("blk.%s."):format(layer) or "", rest or name
    local module, kind = own:match "^(.*)(%.%a+)$"
    if not module then return own_names[own] and start .. own_names[own] or name end
    return start .. (own_names[module] or NAMES[module] or module) .. kind
  end
end

---These may list a value for each layer.
local SIZES_OF_LAYERS = { "attention.head_count", "attention.head_count_kv", "feed_forward_length" }

---A file's metadata. The keys of its architecture lose that prefix.
---@param checkpoint glnn.Checkpoint
---@return glnn.Config
function gguf.metadata(checkpoint)
  local prefix, values = tostring(checkpoint.metadata["general.architecture"]) .. ".", {}
  for key, value in pairs(checkpoint.metadata) do
    if key:sub(1, #prefix) == prefix then
      values[key:sub(#prefix + 1)] = value
    elseif key:find "^general%." or key:find "^prism%." then
      values[key] = value
    end
  end
  for _, key in ipairs(SIZES_OF_LAYERS) do
    local sizes = values[key]
    local are_same = type(sizes) == "table" and list.all(sizes, function(size) return size == sizes[1] end)
    if are_same then values[key] = sizes[1] end
  end
  return configs.new(values, "the GGUF file")
end

---The settings of rotary positions, as a config's rope_parameters.
---@param metadata glnn.Config
---@return table
local function rope_parameters(metadata)
  metadata:expect("rope.scaling.attn_factor", 1)
  local kind = metadata:choose("rope.scaling.type", { none = "default", linear = "linear", yarn = "yarn" }, "linear")
  local factor_key = metadata:has "rope.scaling.factor" and "rope.scaling.factor" or "rope.scale_linear"
  local trained = metadata:get("rope.scaling.original_context_length", "number", 0)
  return {
    rope_type = kind,
    rope_theta = metadata:number("rope.freq_base", 10000),
    factor = metadata:get(factor_key, "number", 0) == 0 and 1 or metadata:number(factor_key),
    original_max_position_embeddings = trained ~= 0 and trained or nil,
  }
end

---The settings that a config.json would have.
---@param checkpoint glnn.Checkpoint
---@param family glnn.Family
---@return glnn.Config
function gguf.config(checkpoint, family)
  local whole = gguf.metadata(checkpoint)
  local metadata = whole:with_values {}
  for _, key in ipairs(family.gguf_keys or {}) do
    metadata.values[key] = nil
  end
  local embedding = checkpoint.tensors["token_embd.weight"] or errors.raise "the weights lack token_embd.weight"
  local width, heads = metadata:count "embedding_length", metadata:count "attention.head_count"
  local head_size = metadata:count("attention.key_length", math.floor(width / heads))
  metadata:expect "prism.hadamard.version"
  metadata:expect_all {
    ["attention.causal"] = true,
    ["attention.value_length"] = head_size,
    ["expert_count"] = 0,
    ["nextn_predict_layers"] = 0,
    ["rope.dimension_count"] = head_size,
  }
  local usual = configs.new({
    vocab_size = embedding.shape[1],
    max_position_embeddings = metadata:count "context_length",
    hidden_size = width,
    intermediate_size = metadata:count "feed_forward_length",
    num_hidden_layers = metadata:count "block_count",
    num_attention_heads = heads,
    num_key_value_heads = metadata:count("attention.head_count_kv", heads),
    head_dim = head_size,
    rms_norm_eps = metadata:get("attention.layer_norm_rms_epsilon", "number"),
    rope_parameters = rope_parameters(metadata),
  }, metadata.name)
  return usual:with_values(family.gguf_settings and family.gguf_settings(whole, usual, checkpoint) or {})
end

return gguf
