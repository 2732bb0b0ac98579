local arguments = require "glnn.command.arguments"
local files = require "glnn.base.files"
local models = require "glnn.command.models"
local terminal = require "glnn.command.terminal"

---@type glnn.Subcommand
return {
  usage = "MODEL [OUTPUT.glnn]",
  summary = "Save a model as a .glnn file, which a game loads with glnn.core alone",
  details = "By default the file goes beside MODEL, with the extension .glnn.\n",
  operands = { 1, 2 },
  options = {
    { name = "output", letter = "o", value = "FILE", help = "the same as OUTPUT" },
    models.SHAPE,
    { name = "binaries", help = "add this driver's compiled programs" },
  },

  run = function(operands, options)
    local path = operands[2] or options.output or operands[1]:gsub("%.%w+$", "") .. ".glnn"
    if path == operands[1] or not path:lower():find "%.glnn$" then
      arguments.refuse("the output must be a new name that ends in .glnn, got '%s'", path)
    end
    models.open(operands[1], options):save(path, { shapes = models.shapes(options), binaries = options.binaries })
    return { file = path, bytes = files.size(path) }
  end,

  show = function(report) print(("wrote %s (%s)"):format(report.file, terminal.amount(report.bytes, "B"))) end,
}
