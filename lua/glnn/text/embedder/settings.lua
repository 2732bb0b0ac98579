-- What a folder of the sentence-transformers library says about the way from a text to its vector.
local check = require "glnn.base.check"
local configs = require "glnn.nn.config"
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local folder = require "glnn.files.folder"
local list = require "glnn.base.list"
local modules = require "glnn.text.embedder.modules"

local settings_of = {}

---@class glnn.EmbedderSettings
---@field prompts table<string, string> # by name
---@field prompt_name? string # of the one that goes before each text
---@field lowers_case boolean
---@field max_length? number
---@field poolings string[] # whose results are joined
---@field pools_prompt boolean
---@field layers (glnn.Module|function)[] # after the pooling
---@field normalizes boolean # after those
---@field dimensions? integer # each vector is cut to this many, last of all

---The file of the Transformer module's settings has had each of these names.
local TRANSFORMER_FILES = list.map(
  { "bert", "roberta", "distilbert", "camembert", "albert", "xlm-roberta", "xlnet" },
  function(family) return ("sentence_%s_config.json"):format(family) end
)

---Older files have a flag for each pooling, and join them in this order.
local POOLING_FLAGS = {
  { "pooling_mode_cls_token", "cls" },
  { "pooling_mode_max_tokens", "max" },
  { "pooling_mode_mean_tokens", "mean" },
  { "pooling_mode_mean_sqrt_len_tokens", "mean_sqrt_len_tokens" },
  { "pooling_mode_weightedmean_tokens", "weightedmean" },
  { "pooling_mode_lasttoken", "lasttoken" },
}

---@param config glnn.Config
---@return string[]
local function poolings_in(config)
  if type(config.values.pooling_mode) == "string" then return { config.values.pooling_mode } end
  local flags = list.filter(POOLING_FLAGS, function(flag) return config:get(flag[1], "boolean") end)
  local modes = config:get("pooling_mode", "table") or list.map(flags, function(flag) return flag[2] end)
  return modes[1] and modes or { "mean" }
end

---@param path string
---@param module glnn.Config # an entry of modules.json
---@param usual_folder string
---@param file string
---@return string? # the name of one of the module's files, if the folder has it
local function file_of(path, module, usual_folder, file)
  local name = module:get("path", "string", usual_folder) .. "/" .. file
  if not folder.find(path, name) then return nil end
  files.inside(path, (name:gsub("^/", "")), folder.find(path, "modules.json"))
  return name
end

---@param settings glnn.EmbedderSettings
---@param config glnn.Config
local function take_pooling(settings, config)
  settings.poolings = poolings_in(config)
  settings.pools_prompt = config:get("include_prompt", "boolean", true)
end

---@param path string
---@param module glnn.Config
---@param kind string
---@param usual_folder string
---@return glnn.Config
local function config_of(path, module, kind, usual_folder)
  local name = file_of(path, module, usual_folder, "config.json")
  if not name and kind ~= "Normalize" then
    errors.raise("the folder lacks the config.json of the %s in modules.json", kind)
  end
  local config = name and configs.optional(path, name) or configs.open {}
  config:expect_all { module_input_name = "sentence_embedding", module_output_name = "sentence_embedding" }
  return config
end

---Adds the settings of all that follows the encoder.
---@param settings glnn.EmbedderSettings
---@param path string
---@param model_pools boolean # it gives the vectors themselves, and so holds every module
function settings_of.modules(settings, path, model_pools)
  local entries = configs.optional(path, "modules.json").values
  settings.normalizes = #entries == 0
  settings.layers = {}
  take_pooling(settings, #entries == 0 and configs.optional(path, "1_Pooling/config.json") or configs.open {})
  for index, entry in ipairs(entries) do
    local module = configs.new(entry, "a module in modules.json")
    local kind = module:require("type", "string"):match "[^.]*$"
    local usual_folder = kind == "Pooling" and "1_Pooling" or "2_" .. kind
    if kind == "Transformer" and index == 1 then
      module:expect("path", "", ".")
    elseif kind == "Pooling" then
      take_pooling(settings, config_of(path, module, kind, usual_folder))
    elseif kind == "Normalize" then
      config_of(path, module, kind, usual_folder)
      settings.normalizes = index == #entries
      if not settings.normalizes and not model_pools then table.insert(settings.layers, modules.normalize) end
    elseif not model_pools then
      if not modules.KINDS[kind] then errors.unsupported("sentence-transformers module %s", check.describe(kind)) end
      local config, name =
        config_of(path, module, kind, usual_folder), file_of(path, module, usual_folder, "model.safetensors")
      table.insert(settings.layers, modules.build(kind, config, name and folder.find(path, name)))
    end
  end
end

---The arguments that the library passes on to transformers, of which it drops trust_remote_code.
---@param config glnn.Config
---@param old_key string
---@param key string
---@param honoured string[] # any other is refused
---@return glnn.Config
local function arguments_in(config, old_key, key, honoured)
  local arguments = config:section(old_key) or config:section(key) or configs.open {}
  for _, name in ipairs(list.keys(arguments.values)) do
    if name ~= "trust_remote_code" and not list.find(honoured, name) then arguments:expect(name) end
  end
  return arguments
end

---@param settings glnn.EmbedderSettings
---@param path string
local function take_transformer(settings, path)
  local present = list.filter(TRANSFORMER_FILES, function(name) return folder.find(path, name) end)
  local config = configs.optional(path, present[1] or TRANSFORMER_FILES[1])
  config:expect_all { transformer_task = "feature-extraction", module_output_name = "token_embeddings" }
  config:expect("processing_kwargs", {})
  arguments_in(config, "config_args", "config_kwargs", {})
  local tokenizer = arguments_in(config, "tokenizer_args", "processor_kwargs", { "model_max_length" })
  config:expect "tokenizer_name_or_path"
  local modalities = config:section "modality_config"
  if modalities then
    modalities:expect "message" -- which would lay each text out as a chat
    local text = modalities:section "text" or config:refuse "modality_config"
    text:expect_all { method = "forward", method_output_name = "last_hidden_state" }
  end
  settings.lowers_case = config:get("do_lower_case", "boolean", false)
  settings.max_length = config:has "max_seq_length" and config:number "max_seq_length" or nil
  if tokenizer:has "model_max_length" then settings.max_length = tokenizer:number "model_max_length" end
end

---Reads the settings of all that comes before the encoder.
---@param path string # of the folder
---@return glnn.EmbedderSettings
function settings_of.texts(path)
  local whole = configs.optional(path, "config_sentence_transformers.json")
  whole:expect("model_type", "SentenceTransformer")
  local prompts = whole:section "prompts" or configs.open {}
  local settings = { prompts = { query = "", document = "" }, prompt_name = whole:get("default_prompt_name", "string") }
  for name in pairs(prompts.values) do
    settings.prompts[tostring(name)] = prompts:get(name, "string", "")
  end
  if settings.prompt_name and not settings.prompts[settings.prompt_name] then whole:refuse "default_prompt_name" end
  settings.dimensions = whole:has "truncate_dim" and whole:count "truncate_dim" or nil
  take_transformer(settings, path)
  return settings
end

return settings_of
