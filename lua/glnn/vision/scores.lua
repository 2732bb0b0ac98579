-- From a model's scores to probabilities.
local errors = require "glnn.base.errors"
local glnn = require "glnn"
local list = require "glnn.base.list"

local scores = {}

---Operators that only move a result, or change its type.
-- stylua: ignore
local MOVES = {
  "Cast", "DEQUANTIZE", "DequantizeLinear", "Flatten", "Identity", "QUANTIZE", "QuantizeLinear",
  "RESHAPE", "Reshape", "SIGNATURE", "SQUEEZE", "Squeeze", "TRANSPOSE", "Transpose",
}

---Operators that give logits.
-- stylua: ignore
local PRODUCTS = {
  "CONV_2D", "Conv", "ConvTranspose", "FULLY_CONNECTED", "Gemm", "MatMul", "TRANSPOSE_CONV",
}

---By the name that a model's metadata gives.
---@type table<string, fun(scores: glnn.Tensor, axis: integer): glnn.Tensor>
local ACTIVATIONS = {
  none = function(x) return x end,
  sigmoid = function(x) return x:sigmoid() end,
  softmax = function(x, axis) return x:softmax(axis) end,
}

---@param model glnn.Model
---@return boolean
local function ends_in_product(model)
  local layers = model:layers()
  local function is_among(names) return layers[1] and list.find(names, layers[#layers].operator) end
  while is_among(MOVES) do
    layers[#layers] = nil
  end
  return is_among(PRODUCTS) ~= nil
end

---Gives a function that makes probabilities of a model's scores along an axis. Unless its metadata names one, they are
---logits if its last layer is a product, or if any is outside 0 to 1. A config may say that the classes are
---independent, or are no classes at all.
---@param self glnn.VisionTask
---@return fun(scores: glnn.Tensor, axis: integer): glnn.Tensor
function scores.probabilities(self)
  local stated = self.model.outputs[1].activation
  if stated then return ACTIVATIONS[stated] or errors.unsupported "activation in the model's SEGMENTER_METADATA" end
  local problem = self.folder.config:get("problem_type", "string")
  local is_transformers = self.folder.opened or self.folder.processor and self.model.outputs[1].name == "logits"
  local are_surely_logits = is_transformers or #self.blank_outputs == 1 and ends_in_product(self.model)
  return function(x, axis)
    if problem == "regression" then return x end
    local are_independent = x:size(axis) == 1 or problem == "multi_label_classification"
    local normalised = are_independent and x:sigmoid() or x:softmax(axis)
    if are_surely_logits then return normalised end
    return glnn.where((x - 0.5):abs():amax():gt(0.501), normalised, x)
  end
end

return scores
