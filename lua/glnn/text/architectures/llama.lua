-- Llama, and the models that differ from it only in their settings and weights: Mistral, Qwen2 and Qwen3.
local errors = require "glnn.base.errors"
local glnn = require "glnn"
local layers = require "glnn.text.layers"

local nn = glnn.nn

local llama = {}

---@param config glnn.ModelConfig
---@return integer
function llama.head_size(config)
  local shared_out = math.floor(config:count "hidden_size" / config:count "num_attention_heads")
  return config:count("head_dim", shared_out)
end

llama.Attention = nn.Module "Attention" --[[@as any]]

---@param config glnn.ModelConfig
---@param weights glnn.ModelWeights
---@param options table # for layers.CachedAttention
---@param Norm fun(weights: glnn.ModelWeights, features: integer): glnn.Module
function llama.Attention:init(config, weights, options, Norm)
  local width, size = config:count "hidden_size", llama.head_size(config)
  self.heads = config:count "num_attention_heads"
  self.key_heads = config:count("num_key_value_heads", self.heads)
  self.size = size
  if self.heads % self.key_heads ~= 0 then
    errors.raise("the config's %d heads cannot share %d heads of keys", self.heads, self.key_heads)
  end
  self.qkv_proj = layers.Stacked {
    layers.Linear(weights:within "q_proj", width, self.heads * size),
    layers.Linear(weights:within "k_proj", width, self.key_heads * size),
    layers.Linear(weights:within "v_proj", width, self.key_heads * size),
  }
  if weights:has "q_norm.weight" then
    self.q_norm = Norm(weights:within "q_norm", size)
    self.k_norm = Norm(weights:within "k_norm", size)
  end
  self.attend = layers.CachedAttention(weights, self.key_heads, size, options)
  self.o_proj = layers.Linear(weights:within "o_proj", self.heads * size, width)
end

function llama.Attention:forward(x, rotate, position)
  local heads = self.qkv_proj(x):unflatten(2, { -1, self.size })
  local rotated_heads = self.heads + self.key_heads
  local rotated = heads:narrow(2, 1, rotated_heads)
  if self.q_norm then
    -- The two norms differ only in their weights, so one pass does both.
    local weights = { self.q_norm.weight:expand { self.heads, -1 }, self.k_norm.weight:expand { self.key_heads, -1 } }
    rotated = rotated:rms_norm(self.size, nil, self.q_norm.eps) * glnn.concat(weights, 1)
  end
  rotated = rotate(rotated)
  local queries = rotated:narrow(2, 1, self.heads)
  local keys = rotated:narrow(2, self.heads + 1, self.key_heads)
  local values = heads:narrow(2, rotated_heads + 1, self.key_heads)
  return self.o_proj(self.attend(queries, keys, values, position))
end

llama.MLP = nn.Module "MLP" --[[@as any]]

---@param config glnn.ModelConfig
---@param weights glnn.ModelWeights
---@param activation string
function llama.MLP:init(config, weights, activation)
  local width, inner = config:count "hidden_size", config:count "intermediate_size"
  self.activate = layers.activation(activation)
  self.gate_proj = layers.Linear(weights:within "gate_proj", width, inner)
  self.up_proj = layers.Linear(weights:within "up_proj", width, inner)
  self.down_proj = layers.Linear(weights:within "down_proj", inner, width)
end

function llama.MLP:forward(x) return self.down_proj(self.activate(self.gate_proj(x)) * self.up_proj(x)) end

---Mistral's window is for every layer, and Qwen's for those that its config picks.
---@param config glnn.ModelConfig
---@param index integer # from 0
---@return integer?
local function window_of(config, index)
  if not config:get("sliding_window", "number") then return nil end
  local slides = config:get("use_sliding_window", "boolean", true)
    and index >= config:get("max_window_layers", "number", 0)
  local kinds = config:get("layer_types", "table")
  if kinds then slides = kinds[index + 1] == "sliding_attention" end
  return slides and config:count "sliding_window" or nil
end

local Block = nn.Module "Block" --[[@as any]]

function Block:init(config, weights, index, Norm)
  local width = config:count "hidden_size"
  self.input_layernorm = Norm(weights:within "input_layernorm", width)
  self.self_attn = llama.Attention(config, weights:within "self_attn", { window = window_of(config, index) }, Norm)
  self.post_attention_layernorm = Norm(weights:within "post_attention_layernorm", width)
  self.mlp = llama.MLP(config, weights:within "mlp", config:get("hidden_act", "string", "silu"))
end

function Block:forward(x, rotate, position)
  x = x + self.self_attn(self.input_layernorm(x), rotate, position)
  return x + self.mlp(self.post_attention_layernorm(x))
end

llama.Model = nn.Module "Llama" --[[@as any]]

function llama.Model:init(config, weights)
  local width, eps = config:count "hidden_size", config:number("rms_norm_eps", 1e-6)
  local function Norm(own, features) return layers.RMSNorm(own, features, eps) end
  config:expect("num_local_experts", nil)
  config:expect("partial_rotary_factor", 1)
  config:expect("rotary_dim", llama.head_size(config))
  self.embed_tokens = layers.Embedding(weights:within "embed_tokens", config:count "vocab_size", width)
  self.layers = {}
  for index = 0, config:count "num_hidden_layers" - 1 do
    table.insert(self.layers, Block(config, weights:within("layers", index), index, Norm))
  end
  local rope = config:section "rope_parameters"
  self.rotary = layers.Rotary(weights, llama.head_size(config), {
    theta = (rope or config):number("rope_theta", config:number("rope_theta", 10000)),
    scaling = config:section "rope_scaling" or rope,
    neighbours = config:get("gguf_rotates_neighbours", "boolean"),
  })
  self.head = nn.Sequential {
    Norm(weights:within "norm", width),
    layers.Head(config, weights:within "lm_head", self.embed_tokens),
  }
end

function llama.Model:forward(ids, position)
  local x, rotate = self.embed_tokens(ids), self.rotary(layers.places(ids, position))
  for _, block in ipairs(self.layers) do
    x = block(x, rotate, position)
  end
  return x
end

return llama
