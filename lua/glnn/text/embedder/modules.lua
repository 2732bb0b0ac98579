-- The modules of sentence-transformers that work on a text's vector after pooling.
local errors = require "glnn.base.errors"
local nn = require("glnn").nn

local modules = {}

---By the last part of PyTorch's name for it.
local ACTIVATIONS = { "Identity", "Tanh", "ReLU", "GELU", "Sigmoid", "SiLU" }

local Dense = nn.Module "Dense" --[[@as any]]

function Dense:init(config, weights)
  local inputs, outputs = config:count "in_features", config:count "out_features"
  self.linear = nn.Linear(weights:within "linear", inputs, outputs, config:get("bias", "boolean", true))
  local name = config:get("activation_function", "string", "torch.nn.Tanh"):match "^torch%.nn%..-(%w+)$"
  for _, known in ipairs(ACTIVATIONS) do
    if name == known then self.activate = nn[known]() end
  end
  if not self.activate then config:refuse "activation_function" end
  if config:get("use_residual", "boolean") then
    self.residual = inputs == outputs and nn.Identity() or nn.Linear(weights:within "residual", inputs, outputs, false)
  end
end

function Dense:forward(x)
  local y = self.activate(self.linear(x))
  return self.residual and y + self.residual(x) or y
end

---Those with weights, by their names.
---@type table<string, fun(config: glnn.Config, weights: glnn.Weights): glnn.Module>
modules.KINDS = {
  Dense = Dense,
  LayerNorm = function(config, weights) return nn.LayerNorm(weights:within "norm", config:count "dimension") end,
}

---@param kind string
---@param config glnn.Config
---@param path? string # of its weights
---@return glnn.Module
function modules.build(kind, config, path)
  local weights =
    nn.Weights(path or errors.raise("the folder lacks the model.safetensors of the %s in modules.json", kind))
  local layer = modules.KINDS[kind](config, weights)
  weights:refuse_unread()
  return layer
end

---@param vectors glnn.Tensor
---@return glnn.Tensor
function modules.normalize(vectors) return vectors:normalize(2, 2) end

return modules
