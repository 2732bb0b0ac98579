-- What `glnn inspect` says of a checkpoint, which has weights and settings but no graph.
local configs = require "glnn.nn.config"
local files = require "glnn.base.files"
local glnn = require "glnn"
local guess = require "glnn.command.guess"
local identify = require "glnn.base.identify"
local list = require "glnn.base.list"
local packed = require "glnn.files.packed"
local shapes = require "glnn.base.shapes"
local sources = require "glnn.task.source"
local terminal = require "glnn.command.terminal"

local checkpoints = {}

---@param source glnn.TaskSource
---@return boolean
function checkpoints.is_meant(source)
  local path = assert(source.path)
  if files.is_folder(path) then return not sources.takes_export(source) end
  return identify.file(path) == "gguf" or path:find "%.safetensors$" ~= nil
end

---@param source glnn.TaskSource
---@return table report
function checkpoints.describe(source)
  local checkpoint = glnn.open_checkpoint(assert(source.path))
  local is_packed = packed.holder(source.path .. "/" .. packed.WEIGHTS)
  local report = { format = is_packed and "gguf" or checkpoint.format, bytes = 0, parameters = 0, types = {} }
  for _, tensor in pairs(checkpoint.tensors) do
    local count = shapes.count(tensor.shape)
    report.bytes = report.bytes + tensor.size
    report.parameters = report.parameters + count
    report.types[tensor.type] = (report.types[tensor.type] or 0) + count
  end
  local config = configs.optional(assert(source.folder), "config.json")
  report.architecture = checkpoint.holds_settings and checkpoint.metadata["general.architecture"]
    or config:get("model_type", "string")
    or config:get("architecture", "string")
  local task = guess(source, {})
  report.task = task ~= "tensors" and task or nil
  return report
end

---@param report table
function checkpoints.show(report)
  local rows = { { "architecture", tostring(report.architecture or "?") }, { "task", report.task or "?" } }
  for _, name in ipairs(list.keys(report.types)) do
    table.insert(rows, { name, terminal.amount(report.types[name], "") .. " parameters" })
  end
  terminal.columns(rows)
end

return checkpoints
