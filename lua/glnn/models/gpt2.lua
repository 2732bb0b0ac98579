-- GPT-2.
local decoder = require "glnn.models.decoder"
local errors = require "glnn.base.errors"
local nn = require("glnn").nn

local function Norm(config, weights)
  return nn.LayerNorm(weights, config:count "hidden_size", config:number "layer_norm_epsilon")
end

local Block = nn.Module "Block" --[[@as any]]

function Block:init(config, weights, index)
  local width = config:count "hidden_size"
  local inner = config:count("n_inner", 4 * width)
  self.heads = config:count "num_attention_heads"
  if width % self.heads ~= 0 then errors.raise("%d features do not divide into %d heads", width, self.heads) end
  local size = math.floor(width / self.heads)
  local scale = config:get("scale_attn_weights", "boolean") and size ^ -0.5 or 1
  if config:get("scale_attn_by_inverse_layer_idx", "boolean") then scale = scale / (index + 1) end
  local linear = { bias = true, transposed = weights.format ~= "gguf" }

  self.ln_1 = Norm(config, weights:within "ln_1")
  self.c_attn = nn.Linear(weights:within "attn.c_attn", width, 3 * width, linear)
  self.attend = nn.CachedAttention(weights, self.heads, size, { scale = scale })
  self.c_proj = nn.Linear(weights:within "attn.c_proj", width, width, linear)
  self.ln_2 = Norm(config, weights:within "ln_2")
  self.mlp = nn.Sequential {
    nn.Linear(weights:within "mlp.c_fc", width, inner, linear),
    nn.activation(config, "activation_function"),
    nn.Linear(weights:within "mlp.c_proj", inner, width, linear),
  }
end

function Block:forward(x, position)
  local heads = self.c_attn(self.ln_1(x)):unflatten(2, { 3, self.heads, -1 })
  x = x + self.c_proj(self.attend(heads:select(2, 1), heads:select(2, 2), heads:select(2, 3), position))
  return x + self.mlp(self.ln_2(x))
end

local GPT2 = nn.Module "GPT2" --[[@as any]]

function GPT2:init(config, weights)
  self.wte = decoder.embedding(config, weights, "wte")
  self.wpe = nn.Embedding(weights:within "wpe", config:count "max_position_embeddings", config:count "hidden_size")
  self.h = {}
  for index = 0, config:count "num_hidden_layers" - 1 do
    table.insert(self.h, Block(config, weights:within("h", index), index))
  end
  self.head = nn.Sequential { Norm(config, weights:within "ln_f"), decoder.head(config, weights, self.wte) }
end

function GPT2:forward(ids, position)
  local x = self.wte(ids) + self.wpe(nn.places(ids, position))
  for _, block in ipairs(self.h) do
    x = block(x, position)
  end
  return x
end

GPT2.defaults = {
  vocab_size = 50257,
  activation_function = "gelu_new",
  layer_norm_epsilon = 1e-5,
  scale_attn_weights = true,
  tie_word_embeddings = true,
}

---Its sizes have names of their own, though the usual ones come first.
function GPT2.configure(config)
  return config:with_defaults {
    hidden_size = config:count("n_embd", 768),
    max_position_embeddings = config:count("n_positions", 1024),
    num_attention_heads = config:count("n_head", 12),
    num_hidden_layers = config:count("n_layer", 12),
  }
end

---Old checkpoints hold the causal mask.
GPT2.unneeded = { "%.attn%.bias$", "%.attn%.masked_bias$" }

GPT2.gguf_names = {
  ["wte"] = "token_embd",
  ["wpe"] = "position_embd",
  ["ln_1"] = "attn_norm",
  ["attn.c_attn"] = "attn_qkv",
  ["attn.c_proj"] = "attn_output",
  ["ln_2"] = "ffn_norm",
  ["mlp.c_fc"] = "ffn_up",
  ["mlp.c_proj"] = "ffn_down",
  ["ln_f"] = "output_norm",
}

function GPT2.gguf_settings(metadata, usual)
  metadata:expect("attention.head_count_kv", usual:count "num_attention_heads")
  return {
    n_inner = usual:count "intermediate_size",
    layer_norm_epsilon = metadata:number "attention.layer_norm_epsilon",
  }
end

return GPT2
