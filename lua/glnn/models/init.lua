-- The families of models, and the way from a folder or a GGUF file to one of them.
local check = require "glnn.base.check"
local checkpoints = require "glnn.files.checkpoint"
local errors = require "glnn.base.errors"
local folder = require "glnn.files.folder"
local following = require "glnn.nn.following"
local gguf = require "glnn.models.gguf"
local list = require "glnn.base.list"
local nn = require("glnn").nn

local models = {}

---A kind of layer that is made from a config and weights. It may have these fields, which say how to read its files.
---@class glnn.Family
---@field defaults? table<string, any> # for the keys that a config leaves out
---@field configure? fun(config: glnn.Config): glnn.Config # gives the settings that it is made from, before defaults
---@field gguf_settings? fun(metadata: glnn.Config, usual: glnn.Config, file: glnn.Checkpoint): table # as in a config
---@field gguf_keys? string[] # the usual keys that gguf_settings reads in its own way
---@field gguf_names? table<string, string> # for the modules that are not Llama's, without "layers.N."
---@field refuses_gguf? boolean # llama.cpp has files of its model_type, which it cannot read
---@field prefixes? string[] # where checkpoints keep the base model; "model." and "transformer." by default
---@field unneeded? string[] # Lua patterns of the tensors that it never reads; a layer may have its own
---@overload fun(config: glnn.Config, weights: glnn.Weights, ...: any): glnn.Module

---Makes a table of families by their model_type, each of which loads when it is first looked up.
---@param modules table<string, string>
---@return table<string, glnn.Family>
local function registry(modules)
  local function load(_, model_type) return modules[model_type] and require(modules[model_type]) end
  return setmetatable({}, { __index = load, modules = modules })
end

---@param families table<string, glnn.Family>
---@return string[] # the model types of a registry, with any that a program has added
local function types_in(families)
  local known = list.copy((getmetatable(families) or {}).modules or {})
  for model_type, family in pairs(families) do
    known[model_type] = family
  end
  return list.keys(known)
end

---Language models, by config.json's model_type or GGUF's general.architecture. `layer(ids, position)` gives a row of
---features for each new token, where `position` is that of the first, from 1; `layer.head(rows)` gives their logits.
---One with an encoder has `layer:encode(ids)`, which gives tensors of `layer.attended_shape`, and `layer:decode`.
---One that sees has a `layer.tile_encoder`, and reads the rows of the state `layer.shown` as ids past its vocabulary.
---One whose rotary positions depend on the whole text's length has a `layer.long_rope`.
---@type table<string, glnn.Family>
models.language = registry {
  bart = "glnn.models.bart",
  gemma2 = "glnn.models.gemma2",
  gemma3 = "glnn.models.gemma3",
  gemma3_text = "glnn.models.gemma3",
  gpt2 = "glnn.models.gpt2",
  granite = "glnn.models.granite",
  idefics3 = "glnn.models.smolvlm",
  lfm2 = "glnn.models.lfm2",
  llama = "glnn.models.llama",
  ministral = "glnn.models.mistral",
  mistral = "glnn.models.mistral",
  phi3 = "glnn.models.phi3",
  qwen2 = "glnn.models.qwen2",
  qwen3 = "glnn.models.qwen3",
  qwen35 = "glnn.models.qwen3_5",
  qwen3_5 = "glnn.models.qwen3_5",
  qwen3_5_text = "glnn.models.qwen3_5",
  qwen3_moe = "glnn.models.qwen3_moe",
  qwen3moe = "glnn.models.qwen3_moe",
  smollm3 = "glnn.models.smollm3",
  smolvlm = "glnn.models.smolvlm",
  t5 = "glnn.models.t5",
}

---Models that read a whole text, made with a glnn.TextHead. `layer(ids, is_token, type_ids)` takes a padded batch of at
---most `layer.max_length` tokens, and gives what that head does.
---@type table<string, glnn.Family>
models.text = registry {
  bart = "glnn.models.bart",
  bert = "glnn.models.bert",
  camembert = "glnn.models.roberta",
  distilbert = "glnn.models.distilbert",
  mpnet = "glnn.models.mpnet",
  roberta = "glnn.models.roberta",
  t5 = "glnn.models.t5",
  ["xlm-roberta"] = "glnn.models.roberta",
}

---Models that write down speech. Whisper has `encode` and `decode`; any other gives CTC's logits.
---@type table<string, glnn.Family>
models.speech = registry { wav2vec2 = "glnn.models.wav2vec2", whisper = "glnn.models.whisper" }

---Models of a whole picture. They take batch x `layer.channels` x height x width. `layer:pool(pixels)` gives a vector
---for each picture, and `layer:classify(pixels)` its logits, if there is a `layer.classifier`.
---@type table<string, glnn.Family>
models.pictures = registry {
  dinov2 = "glnn.models.dinov2",
  resnet = "glnn.models.resnet",
  timm_wrapper = "glnn.models.timm",
  vit = "glnn.models.vit",
}

---Models that find objects. `layer:detect(pixels)` gives DETR's logits and boxes.
---@type table<string, glnn.Family>
models.objects = registry { detr = "glnn.models.detr" }

---@param config glnn.Config # a folder's config.json
---@return glnn.Config # timm's has no model_type of its own
local function with_model_type(config)
  return config:has "architecture" and config:with_defaults { model_type = "timm_wrapper" } or config
end

---Whether any task has the family of a folder's config.json.
---@param config glnn.Config
---@return boolean
function models.has_family(config)
  local model_type = with_model_type(config):get("model_type", "string", "")
  local registries = { models.language, models.text, models.speech, models.pictures, models.objects }
  return list.any(registries, function(families) return families[model_type] ~= nil end)
end

---A model's files, opened, with their family found.
---@class glnn.ModelFiles
---@field checkpoint glnn.Checkpoint
---@field folder string
---@field model_type string
---@field family glnn.Family
---@field config glnn.Config

---Refuses what transformers does to any model's weights or layers, before its family sees them.
---@param config glnn.Config
local function check_general(config)
  local quantization = config:section "quantization_config"
  if quantization then quantization:refuse "quant_method" end
  config:expect("per_layer_config", {})
  config:expect("transformers_weights", "model.safetensors", "model.safetensors.index.json")
end

---@param family glnn.Family|function
---@return table # its fields, of which a plain function has none
local function fields_of(family) return type(family) == "table" and family or {} end

---@param path string
---@param checkpoint glnn.Checkpoint
---@param families table<string, glnn.Family>
---@return glnn.ModelFiles
local function identify(path, checkpoint, families)
  local is_gguf, directory = checkpoint.holds_settings, folder.of(path)
  local config = is_gguf and gguf.metadata(checkpoint)
    or nn.Config(folder.find(directory, "config.json") or errors.raise "there is no config.json beside the weights")
  config = with_model_type(config)
  local model_type = config:require(is_gguf and "general.architecture" or "model_type", "string")
  local family = families[model_type]
  if not family then
    local message = "architecture %s (this task has %s; docs/own-models.md says how to export or add another)"
    errors.unsupported(message, check.describe(model_type), table.concat(types_in(families), ", "))
  end

  local fields = fields_of(family)
  if is_gguf and fields.refuses_gguf then
    errors.unsupported("llama.cpp's file of a %s; use the model's folder, which glnn convert can pack", model_type)
  end
  if is_gguf then config = gguf.config(checkpoint, fields) end
  check_general(config)
  if fields.configure then config = fields.configure(config) end
  check_general(config)
  config = config:with_defaults(fields.defaults or {})
  return { checkpoint = checkpoint, folder = directory, model_type = model_type, family = family, config = config }
end

---Opens a model's files, and finds its family among those that a task can use.
---@param path string
---@param families table<string, glnn.Family>
---@return glnn.ModelFiles
function models.open(path, families) return errors.loading(path, identify, path, checkpoints.open(path), families) end

---What a task's option `weights` asks of `build`.
---@param what string
---@param weights any
---@return "q8"|"q4"|nil quantize
function models.quantization(what, weights)
  check.choice(what .. ": weights", weights or "stored", { "stored", "q8", "q4" })
  return weights ~= "stored" and weights or nil
end

---The first checkpoints name a LayerNorm's weights as TensorFlow did.
---@param name string
---@return string
local function as_tensorflow(name)
  return (name:gsub("LayerNorm%.weight$", "LayerNorm.gamma"):gsub("LayerNorm%.bias$", "LayerNorm.beta"))
end

---Makes a model's layers, and refuses weights that do not agree with its config. No matrix is read yet.
---@param opened glnn.ModelFiles
---@param options glnn.WeightsOptions # beyond those that its family gives
---@param ... any # for the family, after its config and weights, such as the head that a task needs
---@return glnn.Module
---@return glnn.Weights
function models.build(opened, options, ...)
  local fields = fields_of(opened.family)
  options = list.copy(options)
  options.prefixes = fields.prefixes or { "model.", "transformer." }
  if opened.checkpoint.format == "gguf" then options.rename = gguf.renamer(fields.gguf_names or {}) end
  local is_old = list.any(opened.checkpoint.names, function(name) return name:find "LayerNorm%.gamma$" end)
  if is_old then options.rename = as_tensorflow end
  local weights = nn.Weights(opened.checkpoint, options)
  local layer = opened.family(opened.config, weights, ...)
  weights:refuse_unread(layer.unneeded or fields.unneeded)
  following.seal(layer)
  return layer, weights
end

return models
