-- What a folder of the sentence-transformers library says about the way from a text to its vector.
local check = require "glnn.base.check"
local configs = require "glnn.nn.config"
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local folder = require "glnn.files.folder"
local list = require "glnn.base.list"

---@class glnn.EmbedderSettings
---@field pooling? string
---@field pools_prompt boolean
---@field normalizes boolean
---@field prompt string # goes before each text
---@field lowers_case boolean
---@field max_length integer
---@field dimensions? integer # each vector is cut to this many, last of all

local USUAL_LENGTH = 512

---The file of the Transformer module's settings has had each of these names.
local TRANSFORMER_FILES = list.map(
  { "bert", "roberta", "distilbert", "camembert", "albert", "xlm-roberta", "xlnet" },
  function(family) return ("sentence_%s_config.json"):format(family) end
)

---Older files have a flag for each pooling.
local POOLING_FLAGS = {
  pooling_mode_cls_token = "cls",
  pooling_mode_lasttoken = "lasttoken",
  pooling_mode_max_tokens = "max",
  pooling_mode_mean_sqrt_len_tokens = "mean_sqrt_len_tokens",
  pooling_mode_mean_tokens = "mean",
  pooling_mode_weightedmean_tokens = "weightedmean",
}

---@param config glnn.Config
---@return string?
local function pooling_in(config)
  local modes
  if not config:has "pooling_mode" then
    local flags = list.filter(list.keys(POOLING_FLAGS), function(flag) return config:get(flag, "boolean") end)
    modes = list.map(flags, function(flag) return POOLING_FLAGS[flag] end)
  elseif type(config.values.pooling_mode) == "table" then
    modes = config:get("pooling_mode", "table")
  else
    modes = { config:get("pooling_mode", "string") }
  end
  if #modes > 1 then errors.unsupported("pooling_mode in %s: it joins several poolings", config.name) end
  return modes[1]
end

---@param path string
---@param module glnn.Config # an entry of modules.json
---@param usual_folder string
---@return glnn.Config? # nil if it has no settings
local function settings_of(path, module, usual_folder)
  local name = module:get("path", "string", usual_folder) .. "/config.json"
  if not folder.find(path, name) then return nil end
  files.inside(path, (name:gsub("^/", "")), folder.find(path, "modules.json"))
  return configs.optional(path, name)
end

---@param settings glnn.EmbedderSettings
---@param config glnn.Config
local function take_pooling(settings, config)
  settings.pooling = pooling_in(config)
  settings.pools_prompt = config:get("include_prompt", "boolean", true)
end

---@param settings glnn.EmbedderSettings
---@param path string
---@param model_pools boolean
local function take_modules(settings, path, model_pools)
  local modules = configs.optional(path, "modules.json").values
  settings.normalizes = #modules == 0
  if #modules == 0 then take_pooling(settings, configs.optional(path, "1_Pooling/config.json")) end
  for index, entry in ipairs(modules) do
    local module = configs.new(entry, "a module in modules.json")
    local kind = module:require("type", "string"):match "[^.]*$"
    if kind == "Transformer" and index == 1 then
      module:expect("path", "", ".")
    elseif kind == "Pooling" then
      local config = settings_of(path, module, "1_Pooling")
      take_pooling(settings, config or errors.raise("the folder lacks the config.json of the Pooling in modules.json"))
    elseif kind == "Normalize" then
      local config = settings_of(path, module, "2_Normalize") or configs.open {}
      config:expect_all { module_input_name = "sentence_embedding", module_output_name = "sentence_embedding" }
      settings.normalizes = index == #modules or not model_pools
    elseif not model_pools then
      errors.unsupported("sentence-transformers module %s", check.describe(kind))
    end
  end
end

---@param settings glnn.EmbedderSettings
---@param path string
local function take_transformer(settings, path)
  local present = list.filter(TRANSFORMER_FILES, function(name) return folder.find(path, name) end)
  local config = configs.optional(path, present[1] or TRANSFORMER_FILES[1])
  config:expect_all { transformer_task = "feature-extraction", module_output_name = "token_embeddings" }
  config:expect_all { processing_kwargs = {}, processor_kwargs = {}, tokenizer_args = {} }
  config:expect "tokenizer_name_or_path"
  local modalities = config:section "modality_config"
  if modalities then
    modalities:expect "message" -- which would lay each text out as a chat
    local text = modalities:section "text" or config:refuse "modality_config"
    text:expect_all { method = "forward", method_output_name = "last_hidden_state" }
  end
  settings.lowers_case = config:get("do_lower_case", "boolean", false)

  local tokenizer = configs.optional(path, "tokenizer_config.json")
  local positions = configs.optional(path, "config.json"):get("max_position_embeddings", "number", USUAL_LENGTH)
  local trained = config:number("max_seq_length", tokenizer:number("model_max_length", USUAL_LENGTH))
  settings.max_length = math.min(trained, positions > 0 and positions or USUAL_LENGTH)
end

---@param path string # of the folder
---@param model_pools boolean # it gives the vectors themselves, and so holds every module
---@return glnn.EmbedderSettings
local function read(path, model_pools)
  local whole = configs.optional(path, "config_sentence_transformers.json")
  whole:expect("model_type", "SentenceTransformer")
  local prompt_name = whole:get("default_prompt_name", "string")
  local prompts = whole:section "prompts"
  if prompt_name and not (prompts and prompts:has(prompt_name)) then whole:refuse "default_prompt_name" end

  local settings = {}
  settings.prompt = prompt_name and assert(prompts):get(prompt_name, "string") or ""
  settings.dimensions = whole:has "truncate_dim" and whole:count "truncate_dim" or nil
  settings.pools_prompt = true
  take_modules(settings, path, model_pools)
  take_transformer(settings, path)
  if model_pools and settings.prompt ~= "" and not settings.pools_prompt then
    errors.unsupported("include_prompt: false, for a model that pools by itself")
  end
  return settings
end

return read
