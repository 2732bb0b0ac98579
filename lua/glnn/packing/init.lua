-- Packs a model's folder into one file, as files/packed.lua reads it.
local checkpoints = require "glnn.files.checkpoint"
local configs = require "glnn.nn.config"
local errors = require "glnn.base.errors"
local exports = require "glnn.model.exports"
local files = require "glnn.base.files"
local folder = require "glnn.files.folder"
local identify = require "glnn.base.identify"
local list = require "glnn.base.list"
local llama_cpp = require "glnn.packing.llama_cpp"
local models = require "glnn.models"
local packed = require "glnn.files.packed"
local side_files = require "glnn.packing.side_files"
local tensors = require "glnn.packing.tensors"
local writers = require "glnn.packing.writers"

local packing = {}

---@class glnn.GgufPlan
---@field metadata table<string, glnn.TypedValue>
---@field tensors glnn.PackedTensor[]

---@param planned glnn.PackedTensor[]
---@return glnn.GgufPlan
local function as_folder_has_them(planned)
  return { metadata = { ["general.architecture"] = { "string", packed.ARCHITECTURE } }, tensors = planned }
end

---@param path string
---@param weights "stored"|"q8"|"q4"
---@return glnn.GgufPlan
---@return string? obstacle # why llama.cpp cannot have a language model
local function plan_checkpoint(path, weights)
  local checkpoint = checkpoints.open(path)
  if not folder.find(path, "config.json") then errors.raise "there is no config.json beside the weights" end
  local plan, obstacle
  if models.language[configs.open(path):get("model_type", "string")] then
    plan, obstacle = llama_cpp.plan(path, weights)
  end
  local function plan_tensor(name) return tensors.plan(checkpoint, name, weights) end
  return plan or as_folder_has_them(list.map(checkpoint.names, plan_tensor)), obstacle
end

---@param path string
---@param output string
---@param weights "stored"|"q8"|"q4"
---@return { llama_cpp: boolean, obstacle: string? }
local function pack(path, output, weights)
  if packed.holder(path:gsub("/?$", "/", 1) .. packed.WEIGHTS) then errors.raise "it is packed already" end
  local entries, plan, obstacle = side_files.gather(path), as_folder_has_them {}, nil
  local export = folder.find(path, list.unpack(folder.MODEL_FILES))
  local has_family = models.has_family(configs.optional(path, "config.json"))
  if folder.find(path, list.unpack(folder.CHECKPOINTS)) and (has_family or not export) then
    entries[packed.WEIGHTS] = { bytes = "" }
    plan, obstacle = plan_checkpoint(path, weights)
  else
    local file = export
      or errors.raise("the folder has none of model.safetensors, %s", table.concat(folder.MODEL_FILES, ", "))
    local name, bytes = exports.prepare(file, weights)
    entries[name] = { bytes = bytes }
  end
  files.write_pieces(output, function(write)
    writers.gguf(write, plan.metadata, plan.tensors)
    writers.zip(write, entries)
  end)
  return { llama_cpp = plan.metadata["general.architecture"][2] ~= packed.ARCHITECTURE, obstacle = obstacle }
end

---Writes a packed file, a piece at a time.
---@param path string # of the folder
---@param output string
---@param weights "stored"|"q8"|"q4"
---@return { llama_cpp: boolean, obstacle: string? } # whether llama.cpp reads it; if a language model is not, why
function packing.pack(path, output, weights)
  identify.check_replaceable("convert", output, "gguf")
  return errors.during(("packing '%s'"):format(path), pack, path, output, weights)
end

return packing
