local arguments = require "glnn.command.arguments"
local files = require "glnn.base.files"
local hub = require "glnn.hub"
local models = require "glnn.command.models"
local sources = require "glnn.task.source"
local store = require("glnn.core").store --[[@as glnn.core.store]]
local terminal = require "glnn.command.terminal"

---@param path string
---@param output string
---@param options table
---@return table report
local function save_model(path, output, options)
  if output == path or not output:lower():find "%.glnn$" then
    arguments.refuse("the output must be a new name that ends in .glnn, or a folder's in .gguf, got '%s'", output)
  end
  if options.weights then arguments.refuse "--weights is for a folder that is packed into a .gguf file" end
  models.open(path, options):save(output, { shapes = models.shapes(options), binaries = options.binaries })
  return {}
end

---@param given string
---@param output string
---@param options table
---@return table report
local function pack_folder(given, output, options)
  if not output:lower():find "%.gguf$" then
    arguments.refuse("a folder's output must end in .gguf, got '%s'", output)
  end
  if options.shape or options.binaries then arguments.refuse "--shape and --binaries are for a .glnn file" end
  local path = assert(sources.resolve("convert", given, true).path)
  if not files.is_folder(path) then arguments.refuse("a .gguf file is made from a model's folder, not '%s'", given) end
  return terminal.with_progress("packing", require("glnn.packing").pack, path, output, options.weights or "stored")
end

---A name on the hub has no place beside it, so its file goes in the current folder.
---@param given string
---@return string
local function usual_output(given)
  local path = hub.is_name(given) and assert(sources.resolve("convert", given, true).path) or given
  local place = hub.is_name(given) and given:gsub("@[^/]*", ""):match "([^/:]+)/*$"
  if files.is_folder(path) then return (place or store.real_path(path)) .. ".gguf" end
  return (place and select(2, files.split(path)) or path):gsub("%.%w+$", "") .. ".glnn"
end

---@type glnn.Subcommand
return {
  usage = "MODEL [OUTPUT]",
  summary = "Save a model as a .glnn file, or pack a model's folder into one .gguf file",
  details = "By default the file goes beside MODEL, or for a name on the hub in the current folder.\n",
  operands = { 1, 2 },
  options = {
    { name = "output", letter = "o", value = "FILE", help = "the same as OUTPUT" },
    arguments.choice("weights", { "stored", "q8", "q4" }, "quantize a folder's weights"),
    models.SHAPE,
    { name = "binaries", help = "add this driver's compiled programs" },
  },

  run = function(operands, options)
    local given = operands[1]
    local output = operands[2] or options.output or usual_output(given)
    local is_packed = files.is_folder(given) or output:lower():find "%.gguf$"
    local report = (is_packed and pack_folder or save_model)(given, output, options)
    report.file = output
    report.bytes = files.size(output)
    return report
  end,

  show = function(report)
    print(("wrote %s (%s)"):format(report.file, terminal.amount(report.bytes, "B")))
    if report.obstacle then
      print("it is for glnn alone, since llama.cpp lacks its " .. terminal.printable(report.obstacle))
    end
  end,
}
