-- GPT-2.
local errors = require "glnn.base.errors"
local glnn = require "glnn"
local layers = require "glnn.text.layers"

local nn = glnn.nn

local function Norm(config, weights)
  return layers.LayerNorm(weights, config:count "n_embd", config:number("layer_norm_epsilon", 1e-5))
end

local Block = nn.Module "Block" --[[@as any]]

function Block:init(config, weights, index)
  local width = config:count "n_embd"
  local inner = config:count("n_inner", 4 * width)
  self.heads = config:count "n_head"
  if width % self.heads ~= 0 then
    errors.raise("the config's %d features do not divide into %d heads", width, self.heads)
  end
  local size = math.floor(width / self.heads)
  local scale = config:get("scale_attn_weights", "boolean", true) and size ^ -0.5 or 1
  if config:get("scale_attn_by_inverse_layer_idx", "boolean") then scale = scale / (index + 1) end
  local stored = { transposed = not config:get("gguf_transposed", "boolean") }

  self.ln_1 = Norm(config, weights:within "ln_1")
  self.c_attn = layers.Linear(weights:within "attn.c_attn", width, 3 * width, stored)
  self.attend = layers.CachedAttention(weights, self.heads, size, { scale = scale })
  self.c_proj = layers.Linear(weights:within "attn.c_proj", width, width, stored)
  self.ln_2 = Norm(config, weights:within "ln_2")
  self.mlp = nn.Sequential {
    layers.Linear(weights:within "mlp.c_fc", width, inner, stored),
    layers.activation(config:get("activation_function", "string", "gelu_new")),
    layers.Linear(weights:within "mlp.c_proj", inner, width, stored),
  }
end

function Block:forward(x, position)
  local heads = self.c_attn(self.ln_1(x)):unflatten(2, { 3, self.heads, -1 })
  x = x + self.c_proj(self.attend(heads:select(2, 1), heads:select(2, 2), heads:select(2, 3), position))
  return x + self.mlp(self.ln_2(x))
end

local GPT2 = nn.Module "GPT2" --[[@as any]]

function GPT2:init(config, weights)
  local width = config:count "n_embd"
  self.wte = layers.Embedding(weights:within "wte", config:count "vocab_size", width)
  self.wpe = layers.Embedding(weights:within "wpe", config:count "n_positions", width)
  self.h = {}
  for index = 0, config:count "n_layer" - 1 do
    table.insert(self.h, Block(config, weights:within("h", index), index))
  end
  self.head =
    nn.Sequential { Norm(config, weights:within "ln_f"), layers.Head(config, weights:within "lm_head", self.wte) }
end

function GPT2:forward(ids, position)
  local x = self.wte(ids) + self.wpe(layers.places(ids, position))
  for _, block in ipairs(self.h) do
    x = block(x, position)
  end
  return x
end

return GPT2
