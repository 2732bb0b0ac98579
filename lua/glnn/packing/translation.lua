-- What the families share in being put in llama.cpp's terms.
local array = require "glnn.array"
local decoder = require "glnn.models.decoder"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local rope = require "glnn.models.rope"

local translation = {}

---@param config glnn.Config
---@param inner integer
---@return table<string, glnn.TypedValue>
function translation.sizes(config, inner)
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
function translation.rotary_model(config, rotary, kinds)
  local settings, heads = translation.sizes(config, config:count "intermediate_size"), decoder.attention_options(config)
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

translation.SCALINGS = { default = "none", dynamic = "none", linear = "linear", yarn = "yarn" }

---llama.cpp gives these families no sliding window, so their context there ends where the window would begin to slide.
---@param config glnn.Config
---@param layer any
---@param kinds? table<string, string>
---@return table<string, glnn.TypedValue>
function translation.llama_settings(config, layer, kinds)
  config:expect("hidden_act", "silu", "swish")
  local settings = translation.rotary_model(config, rope.settings(config), kinds or translation.SCALINGS)
  local window = layer.traits(config, {}).window
  for index = 0, window and config:count "num_hidden_layers" - 1 or -1 do
    settings.context_length[2] = math.min(settings.context_length[2], window(index) or math.huge)
  end
  return settings
end

---Makes neighbours of the two features that turn together, which a checkpoint keeps half a head apart.
---@param config glnn.Config
---@return fun(name: string): glnn.TensorChange?
function translation.interleaving(config)
  local head_size = decoder.attention_options(config).head_size
  local function interleave(whole)
    local half, row = math.floor(head_size / 2), whole.shape[2] or 1
    local shape = { math.floor(whole.shape[1] / head_size), half, 2, row }
    return array.reshape(array.view(whole, shape, { head_size * row, row, half * row, 1 }), whole.shape)
  end
  return function(name) return name:find "%.attn_[qk]%." and { apply = interleave } or nil end
end

---Takes some rows, or some columns, in another order.
---@param order integer[] # from 0
---@param axis integer
---@return fun(whole: glnn.Array): glnn.Array
function translation.reordering(order, axis)
  return function(whole) return array.take(whole, array.from_list(order, { #order }, "int32"), axis) end
end

---@param flags boolean[] # of each layer
---@return integer # all are true but for every one of this many
function translation.period(flags)
  local period = list.find(flags, false) or #flags + 1
  for index, flag in ipairs(flags) do
    if flag == (index % period == 0) then errors.unsupported "layer_types, which do not repeat" end
  end
  return period
end

---GGUF adds the 1 to the weights of a norm that a checkpoint stores without it.
---@param name string
---@return glnn.TensorChange?
function translation.whole_norms(name)
  local function add_one(whole) return array.map("add", "float32", whole, array.from_list({ 1 }, {}, "float32")) end
  return name:find "_norm%.weight$" and { apply = add_one } or nil
end

return translation
