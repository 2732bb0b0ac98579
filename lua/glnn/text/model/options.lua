-- The options of a reply, and the defaults that a model's own files give them.
local check = require "glnn.base.check"
local configs = require "glnn.nn.config"
local errors = require "glnn.base.errors"
local folder = require "glnn.files.folder"
local generation = require "glnn.models.generation"
local glnn = require "glnn"
local list = require "glnn.base.list"

local options = {}

---An option that is left out takes the model's own setting, if it has one.
---@class glnn.GenerateOptions
---@field max_tokens? integer # 256 by default
---@field temperature? number # 0.7 by default; 0 always takes the likeliest token
---@field top_k? integer # draws among this many of the likeliest tokens
---@field top_p? number # and among the fewest that make up this share of the probability
---@field min_p? number # and among those with this share of the likeliest one's probability
---@field repeat_penalty? number # over 1, it makes the tokens of the prompt and the reply less likely
---@field seed? integer # the same seed and prompt give the same text on the same device
---@field stop? string[] # the text ends before the first of these
---@field choices? string[] # the text is one of these, each weighed whole
---@field schema? table # the text is JSON that fits this JSON schema
---@field beams? integer # for T5 and BART: the texts that a search for the likeliest one keeps at a time
---@field min_tokens? integer # for T5 and BART
---@field on_text? fun(piece: string) # called with each new piece, which is whole UTF-8
---@field on_field? fun(path: string, piece: string) # with a schema: called with each new piece of each string

---@class glnn.GenerateDefaults: glnn.GenerateOptions
---@field max_length? integer # of the prompt and the reply together

local NUMBERS = {
  temperature = { default = 0.7, most = 1e30 },
  top_k = { default = 0, most = 2 ^ 31 },
  top_p = { default = 1, most = 1 },
  min_p = { default = 0, most = 1 },
  repeat_penalty = { default = 1, least = 1e-6, most = 1e6 },
}

local NAMES =
  list.join(list.keys(NUMBERS), { "max_tokens", "seed", "stop", "choices", "schema", "on_text", "on_field" })

local USUAL_TOKENS = 256

---@param what string
---@param texts any
---@return string[] # a copy
local function check_texts(what, texts)
  return list.map(check.list(what, texts), function(text) return check.type(what .. ": each", text, "string") end)
end

---A checked copy of the options, with their defaults.
---@param what string
---@param given? glnn.GenerateOptions
---@param defaults glnn.GenerateDefaults
---@param others? string[] # the names of any that the caller checks
---@return table
function options.check(what, given, defaults, others)
  local checked = list.copy(check.options(what, given, list.join(NAMES, others or {})))
  for name, rule in pairs(NUMBERS) do
    local value = check.type(what .. ": " .. name, checked[name] or defaults[name] or rule.default, "number")
    local is_in_range = value >= (rule.least or 0) and value <= rule.most
    if not is_in_range then
      errors.raise("%s: %s must be from %.14g to %.14g, got %.14g", what, name, rule.least or 0, rule.most, value)
    end
    checked[name] = value
  end
  check.whole(what .. ": top_k", checked.top_k)

  local max_tokens = checked.max_tokens or defaults.max_tokens
  checked.max_length = not max_tokens and defaults.max_length or nil
  checked.max_tokens = check.whole(what .. ": max_tokens", max_tokens or checked.max_length or USUAL_TOKENS, 0)
  checked.seed = check.whole(what .. ": seed", checked.seed or math.floor(glnn.clock() * 1e6))

  local is_constrained = checked.choices or checked.schema
  local stop = checked.stop or not is_constrained and defaults.stop or {}
  checked.stop = check_texts(what .. ": stop", type(stop) == "string" and { stop } or stop)
  if list.find(checked.stop, "") then errors.raise("%s: a stop cannot be empty", what) end
  if checked.choices ~= nil then
    checked.choices = check_texts(what .. ": choices", checked.choices)
    if #checked.choices == 0 then errors.raise("%s: choices must be a list of at least one string", what) end
    if checked.schema ~= nil then errors.raise("%s: give either choices or a schema", what) end
  end
  if checked.on_text ~= nil then check.type(what .. ": on_text", checked.on_text, "function") end
  if checked.on_field ~= nil then
    check.type(what .. ": on_field", checked.on_field, "function")
    if checked.schema == nil then errors.raise("%s: on_field needs a schema", what) end
  end
  return checked
end

---What transformers takes for a model that asks for sampling and says no more.
local TRANSFORMERS_SAMPLING = { temperature = 1, top_k = 50 }

---Older files spell out this default of transformers', which no model's author chose.
local TRANSFORMERS_LENGTH = 20

---@param defaults glnn.GenerateDefaults
---@param config glnn.Config
---@return glnn.GenerateDefaults
local function checked_defaults(defaults, config)
  options.check(config.name, nil, defaults)
  return defaults
end

---The settings of generation in a Hugging Face folder.
---@param path string
---@param model glnn.Config # config.json, which has them if they have no file of their own
---@return glnn.Config
function options.settings_in(path, model)
  return folder.find(path, "generation_config.json") and configs.optional(path, "generation_config.json") or model
end

---The defaults that such settings give.
---@param config glnn.Config
---@param honoured string[] # the other settings that the caller obeys
---@return glnn.GenerateDefaults
function options.of_settings(config, honoured)
  generation.refuse_others(config, list.join({ "repetition_penalty", "stop_strings" }, honoured))

  local samples = config:get("do_sample", "boolean")
  local usual = samples and TRANSFORMERS_SAMPLING or {}
  local max_length = config:count("max_length", TRANSFORMERS_LENGTH)
  return checked_defaults({
    temperature = samples == false and 0 or config:get("temperature", "number", usual.temperature),
    top_k = config:get("top_k", "number", usual.top_k),
    top_p = config:get("top_p", "number"),
    min_p = config:get("min_p", "number"),
    repeat_penalty = config:get("repetition_penalty", "number"),
    max_tokens = config:get("max_new_tokens", "number"),
    max_length = max_length ~= TRANSFORMERS_LENGTH and max_length or nil,
    stop = config:has "stop_strings" and config.values.stop_strings or nil,
  }, config)
end

---The defaults of a GGUF file.
---@param metadata table<string, any>
---@return glnn.GenerateDefaults
function options.of_gguf(metadata)
  local config = configs.new(metadata, "the GGUF file")
  local function number(name) return config:get("general.sampling." .. name, "number") end
  config:expect "general.sampling.sequence"
  config:expect_all { ["general.sampling.mirostat"] = 0, ["general.sampling.xtc_probability"] = 0 }
  if (number "penalty_repeat" or 1) ~= 1 then config:expect("general.sampling.penalty_last_n", -1) end
  -- To llama.cpp, a number below zero is the same as zero.
  local function from_zero(name) return number(name) and math.max(number(name), 0) end
  return checked_defaults({
    temperature = from_zero "temp",
    top_k = from_zero "top_k",
    top_p = number "top_p",
    min_p = number "min_p",
    repeat_penalty = number "penalty_repeat",
  }, config)
end

return options
