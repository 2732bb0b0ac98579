-- From a folder or a GGUF file to the compiled functions of a language model.
local Batch = require "glnn.text.model.batch"
local Sampler = require "glnn.text.model.sampler"
local caches = require "glnn.nn.cache"
local check = require "glnn.base.check"
local choices = require "glnn.text.model.choices"
local core = require "glnn.core"
local encoder_decoder = require "glnn.text.model.encoder_decoder"
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local folder = require "glnn.files.folder"
local generate_options = require "glnn.text.model.options"
local glnn = require "glnn"
local list = require "glnn.base.list"
local models = require "glnn.models"
local searches = require "glnn.text.model.searches"

local network = {}

---Most models allow far more than a game needs, and a chat would fill it with turns that slow every token.
local DEFAULT_CONTEXT = 2048

---@class glnn.NetworkDescription
---@field architecture string
---@field layer glnn.Module
---@field vocabulary integer
---@field context_length integer
---@field caches glnn.State[]
---@field recurrent_states glnn.State[]
---@field identity string
---@field defaults glnn.GenerateDefaults
---@field rules? glnn.SearchRules # of a model with an encoder
---@field eyes? glnn.EyesDescription # of a model that sees
---@field tokenizer_source string|glnn.Checkpoint
---@field has_tokenizer boolean

---@param config glnn.Config
---@param wanted? integer
---@return integer
local function choose_context_length(config, wanted)
  local trained = config:count("max_position_embeddings", 2 ^ 31)
  if wanted == nil then return math.min(trained, DEFAULT_CONTEXT) end
  if check.whole("load: context_length", wanted, 2) > trained then
    errors.raise("load: a context_length of %d is over the model's %d", wanted, trained)
  end
  return math.floor(wanted)
end

---@param checkpoint glnn.Checkpoint
---@return boolean
local function is_quantized(checkpoint)
  return list.any(checkpoint.names, function(name) return checkpoint.tensors[name].block > 1 end)
end

---A hash of what a cache's contents depend on. A file counts as changed whenever it is written or replaced.
---@param opened glnn.ModelFiles
---@param options glnn.LanguageModelOptions
---@param context_length integer
---@return string
local function identify(opened, options, context_length)
  local config_path = not opened.checkpoint.holds_settings and folder.find(opened.folder, "config.json")
  local facts = { glnn.version, options.weights or "stored", options.precision or "fp32", context_length }
  table.insert(facts, config_path and files.stamp(config_path) or "")
  for _, name in ipairs(opened.checkpoint.names) do
    table.insert(facts, assert(opened.checkpoint.tensors[name].stamp))
  end
  return core.hash(table.concat(facts, "\n"))
end

---@param opened glnn.ModelFiles
---@param options glnn.LanguageModelOptions
---@return glnn.NetworkDescription
local function describe(opened, options)
  local checkpoint, config = opened.checkpoint, opened.config:with_defaults { is_causal = true }
  if not config:get("is_causal", "boolean") then config:refuse "is_causal" end
  local quantize = models.quantization("load", options.weights)
  local takes_halves = quantize or is_quantized(checkpoint) or options.precision == "fp16"
  local context_length = choose_context_length(config, options.context_length)
  local layer, weights = models.build(opened, {
    quantize = quantize,
    context_length = context_length,
    cache_dtype = takes_halves and "float16" or "float32",
  })

  local is_gguf = checkpoint.holds_settings
  local described = {
    architecture = opened.model_type,
    layer = layer,
    vocabulary = config:count "vocab_size",
    context_length = context_length,
    caches = weights:caches(),
    recurrent_states = weights:recurrent_states(),
    identity = identify(opened, options, context_length),
    eyes = layer.tile_encoder and require("glnn.text.model.eyes").describe(opened, layer),
    tokenizer_source = is_gguf and checkpoint or opened.folder,
    has_tokenizer = folder.find(opened.folder, "tokenizer.json") ~= nil,
  }
  if is_gguf then
    described.defaults = generate_options.of_gguf(checkpoint.metadata)
    described.has_tokenizer = checkpoint.metadata["tokenizer.ggml.tokens"] ~= nil
  elseif layer.attended_shape then
    local settings = generate_options.settings_in(opened.folder, config):with_defaults { do_sample = false }
    described.defaults = generate_options.of_settings(settings, searches.KEYS)
    described.rules = searches.read_rules(settings)
  else
    described.defaults = generate_options.of_settings(generate_options.settings_in(opened.folder, config), {})
  end
  return described
end

---Checks a model's files against each other, and builds its layers. No matrix is read yet.
---@param path string
---@param options glnn.LanguageModelOptions
---@return glnn.NetworkDescription
function network.describe(path, options)
  return errors.loading(path, describe, models.open(path, models.language), options)
end

---@param described glnn.NetworkDescription
---@param options glnn.ModelOptions # it is changed
---@return glnn.TextNetwork
function network.compile(described, options)
  local layer = described.layer
  local function transform(ids, position, wanted)
    local is_batch = position:size(1) > 1
    return layer.head(wanted:embedding(layer(ids, is_batch and caches.batch(position) or position)))
  end
  local inputs = { { "ids", { -1 }, "int32" }, { "position", { 1 }, "int32" }, { "wanted", { -1 }, "int32" } }
  options.pure = true
  local transformer, encoder
  if described.rules then
    transformer, encoder = encoder_decoder.compile(described, inputs, options)
  else
    inputs[2] = { "position", { -1 }, "int32" } -- a batch has one for each token
    options.shapes = { ids = { 1 }, position = { 1 }, wanted = { 1 } }
    transformer = glnn.compile(transform, inputs, options)
  end
  local compiled = {
    transformer = transformer,
    encoder = encoder,
    rules = described.rules,
    sampler = Sampler.compile(described.vocabulary, transformer.context),
    chooser = choices.chooser(described.vocabulary, transformer.context),
    caches = described.caches,
    recurrent_states = described.recurrent_states,
    long_rope = layer.long_rope,
    vocabulary = described.vocabulary,
    context_length = described.context_length,
    identity = described.identity,
    sessions = setmetatable({}, { __mode = "k" }),
  }
  local takes_batches = not encoder and #described.recurrent_states == 0 and not layer.long_rope
  compiled.batch = takes_batches and Batch.new(compiled) or nil
  return compiled
end

return network
