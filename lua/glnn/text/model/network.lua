-- From a folder or a GGUF file to the compiled functions of a language model.
local Session = require "glnn.text.model.session"
local architectures = require "glnn.text.architectures"
local check = require "glnn.base.check"
local checkpoints = require "glnn.files.checkpoint"
local configs = require "glnn.text.model.config"
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local folder = require "glnn.files.folder"
local gguf = require "glnn.text.model.gguf"
local glnn = require "glnn"
local json = require "glnn.files.json"
local list = require "glnn.base.list"
local weights = require "glnn.text.model.weights"

local network = {}

local ENCODINGS = { q8 = "Q8_0", q4 = "Q4_0" }

local COMPILE_OPTIONS = { "context", "precision", "keep_fp32", "fuse", "storage", "progress", "kernels", "tune" }

---A cache is as large as its context from the start, and most models allow far more than a game needs.
local DEFAULT_CONTEXT = 2048

---@class glnn.NetworkDescription
---@field architecture string
---@field layer glnn.Module
---@field vocabulary integer
---@field context_length integer
---@field caches glnn.State[]
---@field options table # for glnn.compile
---@field tokenizer_source string|glnn.Checkpoint
---@field has_tokenizer boolean

---@param checkpoint glnn.Checkpoint
---@param directory string
---@return glnn.ModelConfig
---@return string architecture
local function read_config(checkpoint, directory)
  local values
  if checkpoint.format == "gguf" then
    local architecture = check.type("general.architecture", checkpoint.metadata["general.architecture"], "string")
    values = architectures[architecture] and gguf.settings(checkpoint) or { model_type = architecture }
  else
    local path = folder.find(directory, "config.json") or errors.raise("there is no config.json beside the weights")
    values = json.load(path, { null = false })
  end
  local config = configs.new(check.type("config.json", values, "table"))
  local architecture = config:get("model_type", "string") or errors.raise("the config has no model_type")
  if not architectures[architecture] then
    local known = table.concat(list.keys(architectures), ", ")
    errors.unsupported("architecture %s (there are %s)", check.describe(architecture), known)
  end
  local quantization = config:section "quantization_config"
  if quantization then errors.unsupported("quantization %s", check.describe(quantization.values.quant_method)) end
  return config:section "text_config" or config, architecture
end

---@param config glnn.ModelConfig
---@param wanted? integer
---@return integer
local function choose_context_length(config, wanted)
  local trained = config:count("max_position_embeddings", config:count("n_positions", 2 ^ 31))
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

---@param path string
---@param options glnn.LanguageModelOptions
---@param checkpoint glnn.Checkpoint
---@return glnn.NetworkDescription
local function describe(path, options, checkpoint)
  local directory = files.is_folder(path) and path or folder.of(path)
  local config, architecture = read_config(checkpoint, directory)
  local encoding = ENCODINGS[options.weights]
  local takes_halves = encoding or is_quantized(checkpoint) or options.precision == "fp16"
  local shared = {
    checkpoint = checkpoint,
    encoding = encoding,
    context_length = choose_context_length(config, options.context_length),
    cache_dtype = takes_halves and "float16" or "float32",
    caches = {},
    used = {},
  }
  local layer = architectures[architecture](config, weights.new(shared))
  weights.check_all_used(shared)

  local is_gguf = checkpoint.format == "gguf"
  local described = {
    architecture = architecture,
    layer = layer,
    vocabulary = config:count "vocab_size",
    context_length = shared.context_length,
    caches = shared.caches,
    options = {},
    tokenizer_source = is_gguf and checkpoint or directory,
    has_tokenizer = folder.find(directory, "tokenizer.json") ~= nil,
  }
  if is_gguf then described.has_tokenizer = checkpoint.metadata["tokenizer.ggml.tokens"] ~= nil end
  for _, name in ipairs(COMPILE_OPTIONS) do
    described.options[name] = options[name]
  end
  return described
end

---Checks a model's files against each other, and builds its layers. No matrix is read yet.
---@param path string
---@param options? glnn.LanguageModelOptions
---@return glnn.NetworkDescription
function network.describe(path, options)
  options = check.options("load", options, list.join({ "weights", "context_length" }, COMPILE_OPTIONS))
  check.choice("load: weights", options.weights or "stored", { "stored", "q8", "q4" })
  return errors.loading(path, describe, path, options, checkpoints.open(path))
end

---@param described glnn.NetworkDescription
---@return glnn.TextNetwork
function network.compile(described)
  local layer = described.layer
  local function transform(ids, position, wanted) return layer.head(wanted:embedding(layer(ids, position))) end
  local inputs = { { "ids", { -1 }, "int32" }, { "position", { 1 }, "int32" }, { "wanted", { -1 }, "int32" } }
  local options = list.copy(described.options)
  options.shapes = { ids = { 1 }, wanted = { 1 } }
  local transformer = glnn.compile(transform, inputs, options)
  return {
    transformer = transformer,
    sampler = Session.compile_sampler(described.vocabulary, transformer.context),
    caches = described.caches,
    vocabulary = described.vocabulary,
    context_length = described.context_length,
  }
end

return network
