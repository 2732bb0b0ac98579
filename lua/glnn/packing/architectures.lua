-- A language model's settings in llama.cpp's terms. What llama.cpp would compute differently is refused as unsupported.
local array = require "glnn.array"
local decoder = require "glnn.models.decoder"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local packed = require "glnn.files.packed"
local rope = require "glnn.models.rope"
local translation = require "glnn.packing.translation"

---@class glnn.Architecture
---@field name string
---@field settings table<string, glnn.TypedValue> # without the name's prefix
---@field change? fun(name: string, shape: integer[]): glnn.TensorChange? # of a tensor, by its name in GGUF
---@field lists? table<string, number[]> # further tensors, which hold settings

---By model_type. Each is given the config, and the layer that was built from it.
---@type table<string, fun(config: glnn.Config, layer: any): glnn.Architecture>
local architectures = {}

function architectures.llama(config, layer)
  local rotary, head_size = rope.settings(config), decoder.attention_options(config).head_size
  local kinds = list.copy(translation.SCALINGS)
  kinds.llama3 = "none"
  local is_llama3 = rotary:get(rope.kind_key(rotary), "string") == "llama3"
  return {
    name = "llama",
    settings = translation.llama_settings(config, layer, kinds),
    change = translation.interleaving(config),
    lists = is_llama3 and { [packed.ROPE_DIVISORS] = rope.divisors(rotary, assert(head_size), 1) } or nil,
  }
end

architectures.mistral = architectures.llama
architectures.ministral = architectures.llama

function architectures.smollm3(config, layer)
  config:expect_all { attention_bias = false, mlp_bias = false }
  for index, block in ipairs(layer.layers) do
    if block.rotates == (index % 4 == 0) then errors.unsupported "no_rope_layers, other than every fourth" end
  end
  local settings = translation.llama_settings(config, layer)
  return { name = "smollm3", settings = settings, change = translation.interleaving(config) }
end

function architectures.granite(config, layer)
  local settings = translation.llama_settings(config, layer)
  settings["embedding_scale"] = { "float32", config:number("embedding_multiplier", 1) }
  settings["attention.scale"] = { "float32", config:number "attention_multiplier" }
  settings["residual_scale"] = { "float32", config:number("residual_multiplier", 1) }
  settings["logit_scale"] = { "float32", config:number("logits_scaling", 1) }
  return { name = "granite", settings = settings, change = translation.interleaving(config) }
end

---llama.cpp takes the size of a head from the width in some families.
---@param config glnn.Config
local function expect_shared_width(config)
  config:expect("head_dim", config:count "hidden_size" / config:count "num_attention_heads")
end

function architectures.phi3(config, layer)
  expect_shared_width(config)
  local rotary, lists = rope.settings(config), {}
  local turned = rope.turned(rotary, decoder.attention_options(config).head_size)
  local settings = translation.llama_settings(config, layer, { default = "none", longrope = "none" })
  settings["rope.dimension_count"] = { "uint32", turned }
  if rope.kind(rotary) == "longrope" then
    local trained = rotary:count "original_max_position_embeddings"
    local long, gain = rope.divisors(rotary, turned, trained + 1)
    lists["rope_factors_long.weight"] = long
    lists["rope_factors_short.weight"] = rope.divisors(rotary, turned, trained)
    settings["rope.scaling.original_context_length"] = { "uint32", trained }
    settings["rope.scaling.attn_factor"] = { "float32", gain }
  end
  return { name = "phi3", settings = settings, lists = lists }
end

---@param shape integer[] # channels x 1 x taps
---@return glnn.TensorChange
local function as_filters(shape) return { shape = { shape[1], shape[3] }, type = "F32" } end

function architectures.lfm2(config, layer)
  expect_shared_width(config)
  config:expect("conv_bias", false)
  if config:count "conv_L_cache" == 1 then config:refuse "conv_L_cache" end
  local settings = translation.rotary_model(config, rope.settings(config), translation.SCALINGS)
  local function key_heads(block) return block.conv and 0 or decoder.attention_options(config).key_heads end
  settings["attention.head_count_kv"] = { "int32", list.map(layer.layers, key_heads) }
  settings["feed_forward_length"] = { "uint32", layer.layers[1].feed_forward.w1.out_features }
  settings["shortconv.l_cache"] = { "uint32", config:count "conv_L_cache" }
  local function change(name, shape) return name:find "shortconv%.conv" and as_filters(shape) or nil end
  return { name = "lfm2", settings = settings, change = change }
end

function architectures.qwen2(config, layer)
  expect_shared_width(config)
  return { name = "qwen2", settings = translation.llama_settings(config, layer) }
end

function architectures.qwen3(config, layer)
  config:expect("attention_bias", false)
  return { name = "qwen3", settings = translation.llama_settings(config, layer) }
end

function architectures.qwen3_moe(config, layer)
  config:expect_all { attention_bias = false, decoder_sparse_step = 1, mlp_only_layers = {} }
  local experts = layer.experts(config) or errors.unsupported "a mixture of no experts"
  if not experts.rescales then config:refuse "norm_topk_prob" end
  local settings = translation.llama_settings(config, layer)
  settings["expert_count"] = { "uint32", experts.count }
  settings["expert_used_count"] = { "uint32", experts.chosen }
  settings["expert_feed_forward_length"] = { "uint32", config:count "moe_intermediate_size" }
  local function change(name) return name:find "ffn_gate_inp" and { type = "F32" } or nil end
  return { name = "qwen3moe", settings = settings, change = change }
end

---In a checkpoint, the heads of values that share a head of keys are neighbours. In GGUF they take turns.
---@param config glnn.Config
---@return fun(name: string, shape: integer[]): glnn.TensorChange?
local function delta_changes(config)
  local key_heads, heads = config:count "linear_num_key_heads", config:count "linear_num_value_heads"
  local function taking_turns(length, axis, run)
    local order = list.range(0, length - heads * run - 1)
    local first = #order
    for head = 0, heads - 1 do
      local start = first + run * math.floor(head % key_heads * heads / key_heads + head / key_heads)
      list.append(order, list.range(start, start + run - 1))
    end
    return translation.reordering(order, axis)
  end
  return function(name, shape)
    local module, size = name:match "^blk%.%d+%.([%w_]+)", config:count "linear_value_head_dim"
    local change = module == "ssm_conv1d" and as_filters(shape) or {}
    if module == "attn_qkv" or module == "attn_gate" or module == "ssm_conv1d" then
      change.apply = taking_turns(shape[1], 1, size)
    elseif module == "ssm_out" then
      change.apply = taking_turns(shape[2], 2, size)
    elseif module == "ssm_alpha" or module == "ssm_beta" or module == "ssm_dt" then
      change.apply = taking_turns(heads, 1, 1)
    elseif module == "ssm_a" then
      local reorder = taking_turns(heads, 1, 1)
      local function rate(logarithm) return -math.exp(logarithm) end
      function change.apply(whole)
        return array.from_list(list.map(array.to_list(reorder(whole)), rate), shape, "float32")
      end
    elseif module ~= "ssm_norm" then
      return translation.whole_norms(name)
    end
    return change
  end
end

function architectures.qwen3_5(config, layer)
  local size, heads = config:count "linear_key_head_dim", config:count "linear_num_value_heads"
  config:expect_all { hidden_act = "silu", attention_bias = false, linear_value_head_dim = size }
  local rotary = rope.settings(config)
  local settings = translation.rotary_model(config, rotary, translation.SCALINGS)
  local turned = rope.turned(rotary, config:count "head_dim")
  local function pairs_along(axis) return math.floor((turned / 2 + 3 - axis) / 3) end
  local function recurs(block) return block.linear_attn ~= nil end
  settings["rope.dimension_count"] = { "uint32", turned }
  settings["rope.dimension_sections"] = { "int32", { pairs_along(1), pairs_along(2), pairs_along(3), 0 } }
  settings["full_attention_interval"] = { "uint32", translation.period(list.map(layer.layers, recurs)) }
  settings["ssm.conv_kernel"] = { "uint32", config:count "linear_conv_kernel_dim" }
  settings["ssm.group_count"] = { "uint32", config:count "linear_num_key_heads" }
  settings["ssm.state_size"] = { "uint32", size }
  settings["ssm.time_step_rank"] = { "uint32", heads }
  settings["ssm.inner_size"] = { "uint32", heads * size }
  return { name = "qwen35", settings = settings, change = delta_changes(config) }
end

architectures.qwen3_5_text = architectures.qwen3_5

---@param layer any
---@return integer
local function sliding_period(layer)
  return translation.period(list.map(layer.layers, function(block) return block.slides end))
end

---@param config glnn.Config
---@param layer any
local function expect_usual_gemma(config, layer)
  config:expect_all { hidden_activation = "gelu_pytorch_tanh", attention_bias = false }
  config:expect("query_pre_attn_scalar", layer.gguf_attention_scalar(config))
end

function architectures.gemma2(config, layer)
  expect_usual_gemma(config, layer)
  config:expect("tie_word_embeddings", true)
  if sliding_period(layer) ~= 2 then config:refuse "layer_types" end
  local settings = translation.rotary_model(config, rope.settings(config), { default = "none" })
  settings["attention.sliding_window"] = { "uint32", config:count "sliding_window" }
  for _, key in ipairs { "attn_logit_softcapping", "final_logit_softcapping" } do
    settings[key] = { "float32", config:get(key, "number") or config:refuse(key) }
  end
  return { name = "gemma2", settings = settings, change = translation.whole_norms }
end

function architectures.gemma3(config, layer)
  expect_usual_gemma(config, layer)
  local near, far = layer.rope_settings(config)
  near:expect(rope.kind_key(near), "default")
  local settings, period =
    translation.rotary_model(config, far, { default = "none", linear = "linear" }), sliding_period(layer)
  settings["rope.freq_base_swa"] = { "float32", near:number "rope_theta" }
  settings["attention.sliding_window"] = { "uint32", period > 1 and config:count "sliding_window" or nil }
  settings["attention.sliding_window_pattern"] = { "uint32", period }
  settings["final_logit_softcapping"] = { "float32", config:get("final_logit_softcapping", "number") }
  return { name = "gemma3", settings = settings, change = translation.whole_norms }
end

architectures.gemma3_text = architectures.gemma3

function architectures.gpt2(config)
  config:expect("activation_function", "gelu_new", "gelu_pytorch_tanh", "gelu_fast")
  config:expect_all { scale_attn_weights = true, scale_attn_by_inverse_layer_idx = false }
  local settings = translation.sizes(config, config:count("n_inner", 4 * config:count "hidden_size"))
  settings["attention.layer_norm_epsilon"] = { "float32", config:number "layer_norm_epsilon" }
  local function change(name, shape) return { transposed = #shape == 2 and name:find "^blk%." ~= nil } end
  return { name = "gpt2", settings = settings, change = change }
end

return architectures
