-- Phi-3, with Phi-3.5 and Phi-4: Llama with the projections of each input in one matrix.
local Llama = require "glnn.models.llama"
local array = require "glnn.array"
local list = require "glnn.base.list"
local nn = require("glnn").nn
local rope = require "glnn.models.rope"

local NO_BIAS = { bias = false }

local Attention = nn.Module "Attention" --[[@as any]]

function Attention:init(weights, width, heads, options)
  local key_heads, size = options.key_heads, options.head_size
  self.head_size = size
  self._heads = { heads, key_heads, key_heads }
  self.qkv_proj = nn.Linear(weights:within "qkv_proj", width, (heads + 2 * key_heads) * size, NO_BIAS)
  self.cache = nn.CachedAttention(weights, key_heads, size, { window = options.window })
  self.o_proj = nn.Linear(weights:within "o_proj", heads * size, width, NO_BIAS)
end

function Attention:forward(x, given)
  local heads = self.qkv_proj(x):unflatten(-1, { -1, self.head_size })
  local queries, keys, values = list.unpack(heads:split(self._heads, -2))
  return self.o_proj(self.cache(given.rotate(queries), given.rotate(keys), values, given.position))
end

local MLP = nn.Module "GatedMLP" --[[@as any]]

function MLP:init(weights, width, inner, options)
  self.activate = options.activation
  self.gate_up_proj = nn.Linear(weights:within "gate_up_proj", width, 2 * inner, NO_BIAS)
  self.down_proj = nn.Linear(weights:within "down_proj", inner, width, NO_BIAS)
end

function MLP:forward(x)
  local gate, up = list.unpack(self.gate_up_proj(x):chunk(2, -1))
  return self.down_proj(self.activate(gate) * up)
end

local Phi3 = Llama.variant "Phi3"

Phi3.defaults = {
  vocab_size = 32064,
  hidden_size = 3072,
  intermediate_size = 8192,
  num_hidden_layers = 32,
  num_attention_heads = 32,
  hidden_act = "silu",
  max_position_embeddings = 4096,
  original_max_position_embeddings = 4096,
  rms_norm_eps = 1e-5,
}

---The first releases had other names for LongRoPE.
local SCALINGS = { default = "default", longrope = "longrope", su = "longrope", yarn = "longrope" }

function Phi3.configure(config)
  local key = rope.section_key(config)
  local settings = config:section(key)
  if not settings then return config end
  local kind = settings:choose(rope.kind_key(settings), SCALINGS, "default")
  return config:with_values { [key] = settings:with_values({ rope_type = kind }).values }
end

function Phi3.traits(config)
  local function window() return config:has "sliding_window" and config:count "sliding_window" or nil end
  return { Attention = Attention, MLP = MLP, window = window, turns_part = true }
end

Phi3.gguf_names = { ["self_attn.qkv_proj"] = "attn_qkv", ["mlp.gate_up_proj"] = "ffn_up" }
Phi3.gguf_keys = { "rope.dimension_count", "rope.scaling.attn_factor", "rope.scaling.type" }
Phi3.unneeded = list.join(Llama.unneeded, { "^rope_factors_" }) -- they are read as settings

---llama.cpp gives this family no window, whatever the file says.
function Phi3.gguf_settings(metadata, usual, checkpoint)
  metadata:expect("rope.scaling.type", "none", "longrope")
  metadata:expect("rope.scaling.factor", 0, 1)
  local size = usual:count "head_dim"
  local turned = metadata:count("rope.dimension_count", size)
  local function factors(length)
    local name = ("rope_factors_%s.weight"):format(length)
    return checkpoint.tensors[name] and array.to_list(checkpoint:array(name)) or list.filled(math.floor(turned / 2), 1)
  end
  local trained = usual.values.rope_parameters.original_max_position_embeddings
  return {
    original_max_position_embeddings = trained or usual:count "max_position_embeddings",
    rope_parameters = {
      rope_type = "longrope",
      rope_theta = usual.values.rope_parameters.rope_theta,
      partial_rotary_factor = rope.share(turned, size),
      attention_factor = metadata:number("rope.scaling.attn_factor", 1),
      long_factor = factors "long",
      short_factor = factors "short",
    },
  }
end

return Phi3
