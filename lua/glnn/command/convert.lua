local arguments = require "glnn.command.arguments"
local files = require "glnn.base.files"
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

---@type glnn.Subcommand
return {
  usage = "MODEL [OUTPUT]",
  summary = "Save a model as a .glnn file, or pack a model's folder into one .gguf file",
  details = "By default the file goes beside MODEL, with that extension.\n",
  operands = { 1, 2 },
  options = {
    { name = "output", letter = "o", value = "FILE", help = "the same as OUTPUT" },
    arguments.choice("weights", { "stored", "q8", "q4" }, "quantize a folder's weights"),
    models.SHAPE,
    { name = "binaries", help = "add this driver's compiled programs" },
  },

  run = function(operands, options)
    local given, output = operands[1], operands[2] or options.output
    local is_packed = files.is_folder(given) or output and output:lower():find "%.gguf$"
    output = output or is_packed and store.real_path(given) .. ".gguf" or given:gsub("%.%w+$", "") .. ".glnn"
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
