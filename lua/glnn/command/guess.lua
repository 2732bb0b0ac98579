-- Which task a model is for, by what its folder says.
local configs = require "glnn.nn.config"
local files = require "glnn.base.files"
local folders = require "glnn.files.folder"
local identify = require "glnn.base.identify"
local kokoro = require "glnn.speech.kokoro"
local list = require "glnn.base.list"
local models = require "glnn.models"
local sources = require "glnn.task.source"
local voices = require "glnn.packing.voices"

---By the end of the name of transformers' class.
local HEADS = {
  ForSequenceClassification = "classify",
  ForTokenClassification = "tag",
  ForQuestionAnswering = "answer",
  ForImageClassification = "classify-picture",
  ForObjectDetection = "detect",
  ForCTC = "transcribe",
}

---@param config glnn.Config
---@return string?
local function by_head(config)
  local class = tostring(config:get("architectures", "table", {})[1])
  local name = HEADS[class:match "For%u%a*$"]
  local has_one_label = #list.keys(config:get("id2label", "table", {})) == 1
  return name == "classify" and has_one_label and "rank" or name
end

---@param config glnn.Config
---@param folder string
---@return string?
local function by_family(config, folder)
  local model_type = config:get("model_type", "string", "")
  local is_timm = config:has "architecture"
  if is_timm then return config:get("num_classes", "number") == 0 and "embed-picture" or "classify-picture" end
  if models.speech[model_type] then return "transcribe" end
  if folders.find(folder, "modules.json") then return "embed" end
  if models.language[model_type] then return "generate" end
  if folders.find(folder, "preprocessor_config.json") then return "embed-picture" end
  local class = tostring(config:get("architectures", "table", {})[1])
  if class:find "ForCausalLM$" or class:find "ForConditionalGeneration$" then return "generate" end
  return folders.find(folder, "tokenizer.json", "vocab.txt", "vocab.json") and "embed" or nil
end

---@param source glnn.TaskSource
---@param inputs string[]
---@return string # a task's name, or "tensors"
local function guess(source, inputs)
  local path, folder = assert(source.path), assert(source.folder)
  local is_file = not files.is_folder(path)
  if is_file and identify.file(path) == "gguf" then return "generate" end
  local export = is_file and not path:find "%.safetensors$" and path or sources.find_export(folder)
  local has_tensors = list.any(inputs, function(input) return input:find "%.npy$" end)
  if export and has_tensors then return "tensors" end
  if export and (voices.is_unpacked(export) or voices.is_packed(export)) then return "speak" end
  if export == path and not source.name then return "tensors" end
  if kokoro.is_meant(source, {}) then return "speak" end
  local config = configs.optional(folder, "config.json")
  return by_head(config) or by_family(config, folder) or "tensors"
end

return guess
