local hub = require "glnn.hub"
local list = require "glnn.base.list"
local pull = require "glnn.hub.pull"
local terminal = require "glnn.command.terminal"

---@type glnn.Subcommand
return {
  usage = "NAME...",
  summary = "Download models from the Hugging Face hub, and print where they are",
  details = "NAME is owner/name[@revision][/file], with or without hf:. Cached files are checked and mended.\n",
  operands = { 1 },
  options = {},

  run = function(operands)
    local function pull_one(name) return pull(hub.is_name(name) and name or "hf:" .. name, hub.ANY_MODEL, true) end
    return { models = list.map(operands, pull_one) }
  end,

  show = function(report)
    for _, model in ipairs(report.models) do
      print(terminal.printable(model.path))
    end
  end,
}
