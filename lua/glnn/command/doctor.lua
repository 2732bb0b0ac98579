local arguments = require "glnn.command.arguments"
local doctor = require "glnn.doctor"
local progress_bar = require "glnn.base.progress_bar"

local function show_progress(done, total) progress_bar.show("examining", done / total) end

---@type glnn.Subcommand
return {
  usage = "",
  summary = "Check this machine's driver, and time it",
  details = "The exit status is 1 if there is no usable device, or a check fails.\n",
  operands = { 0, 0 },
  options = {
    {
      name = "seconds",
      value = "N",
      read = arguments.whole(0),
      help = "for timing: 90 by default, and 0 leaves it out",
    },
  },

  run = function(_, options)
    local report = doctor { seconds = options.seconds, progress = show_progress }
    return report, not report.passed
  end,

  show = print,
}
