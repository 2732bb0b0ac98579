-- The glnn command. Each subcommand is a module here, which says what it takes and gives a report.
local arguments = require "glnn.command.arguments"
local errors = require "glnn.base.errors"
local glnn = require "glnn"
local list = require "glnn.base.list"
local progress_bar = require "glnn.base.progress_bar"
local terminal = require "glnn.command.terminal"

local command = {}

---@class glnn.Subcommand
---@field usage string # its operands
---@field summary string
---@field details? string
---@field operands integer[] # the fewest and, if there is a limit, the most
---@field options glnn.CommandOption[]
---@field run fun(operands: string[], options: table): table, boolean? # gives a report, and whether it tells of failure
---@field show fun(report: table) # prints it for a person

local NAMES = { "inspect", "run", "bench", "convert", "chat", "repl", "pull", "doctor" }

local SUCCESS, FAILURE, MISUSE, INTERRUPTED = 0, 1, 2, 130

---@type glnn.CommandOption[]
local COMMON_OPTIONS = {
  { name = "json", help = "print the result as JSON" },
  { name = "help", letter = "h", help = "print this" },
}

---@param name string
---@return glnn.Subcommand
local function subcommand(name) return (require("glnn.command." .. name)) end

local function print_overview()
  print "usage: glnn COMMAND [OPTIONS] ...\n\nNeural-network inference on OpenGL compute shaders.\n"
  terminal.columns(list.map(NAMES, function(name) return { "", name, subcommand(name).summary } end))
  print "\n`glnn COMMAND --help` describes one, and `glnn --version` prints the version."
end

---@param name string
---@param chosen glnn.Subcommand
---@param known glnn.CommandOption[]
local function print_help(name, chosen, known)
  print(("usage: glnn %s [OPTIONS] %s\n\n%s.\n%s"):format(name, chosen.usage, chosen.summary, chosen.details or ""))
  terminal.columns(list.map(known, function(option)
    local short = option.letter and ("-%s, "):format(option.letter) or ""
    return { "", ("%s--%s %s"):format(short, option.name, option.value or ""), option.help }
  end))
end

---@param name string
---@param words string[]
---@return integer
local function run_subcommand(name, words)
  local chosen = subcommand(name)
  local known = list.join(chosen.options, COMMON_OPTIONS)
  local operands, options = arguments.parse(words, known)
  if options.help then
    print_help(name, chosen, known)
    return SUCCESS
  end
  if #operands < chosen.operands[1] or #operands > (chosen.operands[2] or #operands) then
    arguments.refuse("usage: glnn %s [OPTIONS] %s", name, chosen.usage)
  end
  local report, has_failed = chosen.run(operands, options)
  progress_bar.clear()
  if options.json then
    print(glnn.json.encode(report, { indent = 2 }))
  else
    chosen.show(report)
  end
  return has_failed and FAILURE or SUCCESS
end

---@param words string[]
---@return integer
local function dispatch(words)
  local name = words[1]
  if list.find(NAMES, name) then return run_subcommand(name, list.slice(words, 2)) end
  if name == "help" and list.find(NAMES, words[2]) then return run_subcommand(words[2], { "--help" }) end
  if name == "--json" and words[2] and words[2] ~= name then
    return dispatch(list.join({ words[2], name }, list.slice(words, 3)))
  end
  if name == "--version" then
    print(words[2] == "--json" and glnn.json.encode { version = glnn.version } or ("glnn %s"):format(glnn.version))
  elseif name == "--help" or name == "-h" or name == "help" then
    print_overview()
  else
    arguments.refuse("expected %s%s", table.concat(NAMES, ", "), name and (", but got '%s'"):format(name) or "")
  end
  return SUCCESS
end

---Runs a command line. Results go to standard output, and progress and errors to standard error.
---@param words string[]
---@return integer status
function command.main(words)
  local succeeded, outcome = pcall(dispatch, words)
  if succeeded then return outcome end
  progress_bar.clear()
  if type(outcome) == "table" then
    local topic = list.find(NAMES, words[1]) and words[1] .. " " or ""
    io.stderr:write(("glnn: %s\nTry `glnn %s--help`.\n"):format(outcome.misuse, topic))
    return MISUSE
  end
  local problem = errors.inspect(outcome)
  if problem.kind == "interrupted" then return INTERRUPTED end
  io.stderr:write("glnn: ", terminal.printable(problem.text), "\n")
  return FAILURE
end

return command
