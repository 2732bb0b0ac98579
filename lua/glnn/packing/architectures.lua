-- A language model's settings in llama.cpp's terms. What llama.cpp would compute differently is refused as unsupported.
local array = require "glnn.array"
local decoder = require "glnn.models.decoder"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local rope = require "glnn.models.rope"

---@class glnn.Architecture
---@field name string
---@field settings table<string, glnn.TypedValue> # without the name's prefix
---@field change? fun(name: string, shape: integer[]): glnn.TensorChange? # of a tensor, by its name in GGUF
---@field rope_divisors? number[]

---By model_type. Each is given the config, and the layer that was built from it.
---@type table<string, fun(config: glnn.Config, layer: any): glnn.Architecture>
local architectures = {}

---@param config glnn.Config
---@param inner integer
---@return table<string, glnn.TypedValue>
local function sizes(config, inner)
  return {
    ["vocab_size"] = { "uint32", config:count "vocab_size" },
    ["context_length"] = { "uint32", config:count "max_position_embeddings" },
    ["embedding_length"] = { "uint32", config:count "hidden_size" },
    ["feed_forward_length"] = { "uint32", inner },
    ["block_count"] = { "uint32", config:count "num_hidden_layers" },
    ["attention.head_count"] = { "uint32", config:count "num_attention_heads" },
  }
end

---The settings of a model with rotary positions and RMS norms.
---@param config glnn.Config
---@param rotary glnn.Config
---@param kinds table<string, string> # GGUF's name for each kind of scaling that it may have
---@return table<string, glnn.TypedValue>
local function rotary_model(config, rotary, kinds)
  local settings, heads = sizes(config, config:count "intermediate_size"), decoder.attention_options(config)
  settings["attention.head_count_kv"] = { "uint32", heads.key_heads }
  settings["attention.key_length"] = { "uint32", heads.head_size }
  settings["attention.value_length"] = { "uint32", heads.head_size }
  settings["attention.layer_norm_rms_epsilon"] = { "float32", config:number "rms_norm_eps" }
  settings["rope.dimension_count"] = { "uint32", heads.head_size }
  settings["rope.freq_base"] = { "float32", rotary:number "rope_theta" }
  local kind = rotary:choose(rope.kind_key(rotary), kinds, "default")
  if kind == "none" then return settings end
  settings["rope.scaling.type"] = { "string", kind }
  settings["rope.scaling.factor"] = { "float32", rotary:number "factor" }
  if kind == "yarn" then
    rotary:expect_all { beta_fast = 32, beta_slow = 1, truncate = true }
    for _, key in ipairs { "attention_factor", "mscale", "mscale_all_dim" } do
      rotary:expect(key)
    end
    settings["rope.scaling.original_context_length"] = { "uint32", rotary:count "original_max_position_embeddings" }
  end
  return settings
end

local SCALINGS = { default = "none", dynamic = "none", linear = "linear", yarn = "yarn" }

---llama.cpp gives these families no sliding window, so their context there ends where the window would begin to slide.
---@param config glnn.Config
---@param layer any
---@param kinds table<string, string>
---@return table<string, glnn.TypedValue>
local function llama_settings(config, layer, kinds)
  config:expect("hidden_act", "silu", "swish")
  local settings, window = rotary_model(config, rope.settings(config), kinds), layer.traits(config, {}).window
  for index = 0, window and config:count "num_hidden_layers" - 1 or -1 do
    settings.context_length[2] = math.min(settings.context_length[2], window(index) or math.huge)
  end
  return settings
end

---Makes neighbours of the two features that turn together, which a checkpoint keeps half a head apart.
---@param head_size integer
---@return fun(whole: glnn.Array): glnn.Array
local function interleaving(head_size)
  return function(whole)
    local half, row = math.floor(head_size / 2), whole.shape[2] or 1
    local shape = { math.floor(whole.shape[1] / head_size), half, 2, row }
    return array.reshape(array.view(whole, shape, { head_size * row, row, half * row, 1 }), whole.shape)
  end
end

function architectures.llama(config, layer)
  local rotary, head_size = rope.settings(config), decoder.attention_options(config).head_size
  local kinds = list.copy(SCALINGS)
  kinds.llama3 = "none"
  local is_llama3 = rotary:get(rope.kind_key(rotary), "string") == "llama3"
  return {
    name = "llama",
    settings = llama_settings(config, layer, kinds),
    change = function(name) return name:find "%.attn_[qk]%." and { apply = interleaving(head_size) } or nil end,
    rope_divisors = is_llama3 and rope.divisors(rotary, head_size, 1) or nil,
  }
end

architectures.mistral = architectures.llama
architectures.ministral = architectures.llama

function architectures.qwen2(config, layer)
  config:expect("head_dim", config:count "hidden_size" / config:count "num_attention_heads")
  return { name = "qwen2", settings = llama_settings(config, layer, SCALINGS) }
end

function architectures.qwen3(config, layer)
  config:expect("attention_bias", false)
  return { name = "qwen3", settings = llama_settings(config, layer, SCALINGS) }
end

---@param blocks { slides: boolean }[]
---@return integer # each layer slides but for every one of this many
local function sliding_period(blocks)
  local slides = list.map(blocks, function(block) return block.slides end)
  local period = list.find(slides, false) or #slides + 1
  for index, is_sliding in ipairs(slides) do
    if is_sliding == (index % period == 0) then errors.unsupported "layer_types, which do not repeat" end
  end
  return period
end

local function add_one(whole) return array.map("add", "float32", whole, array.from_list({ 1 }, {}, "float32")) end

function architectures.gemma3(config, layer)
  config:expect_all { hidden_activation = "gelu_pytorch_tanh", attention_bias = false }
  config:expect("query_pre_attn_scalar", layer.gguf_attention_scalar(config))
  local near, far = layer.rope_settings(config)
  near:expect(rope.kind_key(near), "default")
  local settings, period =
    rotary_model(config, far, { default = "none", linear = "linear" }), sliding_period(layer.layers)
  settings["rope.freq_base_swa"] = { "float32", near:number "rope_theta" }
  settings["attention.sliding_window"] = { "uint32", period > 1 and config:count "sliding_window" or nil }
  settings["attention.sliding_window_pattern"] = { "uint32", period }
  settings["final_logit_softcapping"] = { "float32", config:get("final_logit_softcapping", "number") }
  local function change(name) return name:find "_norm%.weight$" and { apply = add_one } or nil end
  return { name = "gemma3", settings = settings, change = change }
end

architectures.gemma3_text = architectures.gemma3

function architectures.gpt2(config)
  config:expect("activation_function", "gelu_new", "gelu_pytorch_tanh", "gelu_fast")
  config:expect_all { scale_attn_weights = true, scale_attn_by_inverse_layer_idx = false }
  local settings = sizes(config, config:count("n_inner", 4 * config:count "hidden_size"))
  settings["attention.layer_norm_epsilon"] = { "float32", config:number "layer_norm_epsilon" }
  local function change(name, shape) return { transposed = #shape == 2 and name:find "^blk%." ~= nil } end
  return { name = "gpt2", settings = settings, change = change }
end

return architectures
