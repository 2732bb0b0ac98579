-- The files that tasks read beside a model's weights. Nothing else is packed: a folder may also hold training data.
local configs = require "glnn.nn.config"
local files = require "glnn.base.files"
local folder = require "glnn.files.folder"
local list = require "glnn.base.list"
local store = require("glnn.core").store --[[@as glnn.core.store]]

local side_files = {}

-- stylua: ignore
side_files.NAMES = {
  "config.json", "generation_config.json", "preprocessor_config.json", "processor_config.json", "metadata.json",
  "tokenizer.json", "vocab.txt", "vocab.json", "merges.txt", "tokenizer_config.json", "special_tokens_map.json",
  "added_tokens.json", "chat_template.jinja", "chat_template.json", "additional_chat_templates/default.jinja",
  "additional_chat_templates/tool_use.jinja", "modules.json", "config_sentence_transformers.json",
  "1_Pooling/config.json", "sentence_bert_config.json", "sentence_roberta_config.json",
  "sentence_distilbert_config.json", "sentence_camembert_config.json", "sentence_albert_config.json",
  "sentence_xlm-roberta_config.json", "sentence_xlnet_config.json",
}

---tokenizer.json holds all that these do.
local SUPERSEDED = { "vocab.txt", "vocab.json", "merges.txt" }

---The files of sentence-transformers' modules, such as 2_Dense.
---@param path string
---@return string[]
local function module_files(path)
  local names = {}
  for _, entry in ipairs(configs.optional(path, "modules.json").values) do
    local place = configs.new(entry, "a module in modules.json"):get("path", "string", ""):gsub("^%./", "")
    for _, name in ipairs(place:find "[^./]" and { "config.json", "model.safetensors" } or {}) do
      local relative = place:gsub("/*$", "/", 1) .. name
      if folder.find(path, relative) then
        files.inside(path, relative, folder.find(path, "modules.json"))
        table.insert(names, relative)
      end
    end
  end
  return names
end

---Kokoro's styles.
---@param path string
---@return string[]
local function style_files(path)
  local names = list.map(store.list_files(path .. "/voices"), function(file) return "voices/" .. file.name end)
  return list.filter(names, function(name) return name:find "%.bin$" end)
end

---@param path string # of a model's folder
---@return table<string, { path: string?, bytes: string? }> # by name
function side_files.gather(path)
  local entries = {}
  for _, name in ipairs(list.join(side_files.NAMES, module_files(path), style_files(path))) do
    local found = folder.find(path, name)
    local is_superseded = entries["tokenizer.json"] and list.find(SUPERSEDED, name)
    if found and not is_superseded then entries[name] = { path = found } end
  end
  return entries
end

return side_files
