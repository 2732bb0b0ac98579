local arguments = require "glnn.command.arguments"
local guess = require "glnn.command.guess"
local list = require "glnn.base.list"
local models = require "glnn.command.models"
local sources = require "glnn.task.source"
local tasks = require "glnn.command.tasks"
local tensors = require "glnn.command.tensors"
local terminal = require "glnn.command.terminal"

local NAMES = list.join(list.keys(tasks), { "tensors" })

---Every task takes these, and the second go to its model.
local COMMAND_OPTIONS, MODEL_OPTIONS = { "task", "json" }, { "precision", "tune" }

local TENSOR_OPTIONS = { "output", "mean", "std", "channels", "fit" }

---@param text string # such as "a quest, trade"
---@return string[]?
local function read_names(text)
  local names = {}
  for name in text:gmatch "[^,%s][^,]*" do
    names[#names + 1] = name:match "^(.-)%s*$"
  end
  return names[1] and names
end

local function read_task(text) return list.find(NAMES, text) and text end

---@type glnn.CommandOption[]
local OPTIONS = {
  { name = "task", value = "TASK", read = read_task, help = "one of those above; by default the model's own" },
  { name = "output", letter = "o", value = "[NAME=]FILE", repeats = true, help = "save a tensor, picture or sound" },
  { name = "candidates", value = "A,B,...", read = read_names, help = "classify by entailment among these" },
  { name = "truncate", help = "cut a text that is longer than the model reads at once" },
  { name = "labels", value = "SOURCE", help = "of pictures' classes: a file of names, or another model" },
  arguments.choice("weights", { "stored", "q8", "q4" }, "quantize a task's model while it loads"),
  { name = "max-tokens", value = "N", read = arguments.whole(1), help = "of a generated text" },
  { name = "language", value = "CODE", help = "of speech" },
  { name = "style", value = "NAME", help = "of Kokoro's voice" },
}

---@return string
local function details()
  local lines = list.map(list.keys(tasks), function(name) return ("  %-17s %s"):format(name, tasks[name].inputs) end)
  return "SOURCE is a folder, a file or hf:owner/name. A missing TEXT is read from standard input.\n\n"
    .. table.concat(lines, "\n")
    .. "\n  tensors           [NAME=]FILE...  npy files or pictures, for a bare .onnx, .tflite or .glnn file\n"
end

---@param name string
---@param options table
---@param known string[]
local function refuse_other_options(name, options, known)
  for _, key in ipairs(list.keys(options)) do
    if not list.find(list.join(COMMAND_OPTIONS, MODEL_OPTIONS, known), key) then
      arguments.refuse("--%s is not for the task %s", key:gsub("_", "-"), name)
    end
  end
end

---@param options table
---@param names string[]
---@return table
local function pick(options, names)
  local picked = {}
  for _, name in ipairs(names) do
    picked[name] = options[name]
  end
  return picked
end

---@param name string
---@param words string[]
---@return string[]
local function inputs_for(name, words)
  local usage = tasks[name].inputs
  if usage == "TEXT" and words[1] then return { table.concat(words, " ") } end
  if usage == "TEXT" and not terminal.is_interactive() then
    return { (io.read("*a"):gsub("^\239\187\191", ""):gsub("\r\n", "\n"):gsub("\n$", "")) }
  end
  local _, count = usage:gsub("%S+", "")
  local fits = #words == count or #words > count and usage:find "%.%.%.$"
  return fits and words or arguments.refuse("the task %s takes %s", name, usage)
end

---@param name string
---@param paths string[]
---@return string?
local function output_for(name, paths)
  local chosen, path = tasks[name], paths[1]
  if paths[2] or chosen.needs_output and not path then arguments.refuse("the task %s needs one --output", name) end
  if path and chosen.extension and path:lower():match "%.(%w+)$" ~= chosen.extension then
    arguments.refuse("'%s' must end in .%s", path, chosen.extension)
  end
  return path
end

---@param name string
---@param given string
---@param words string[]
---@param options table
---@return table
local function run_task(name, given, words, options)
  local chosen = tasks[name]
  local open_options = list.join({ "weights" }, chosen.open_options or {})
  refuse_other_options(name, options, list.join(chosen.options or {}, open_options))
  local inputs, own = inputs_for(name, words), pick(options, chosen.options or {})
  own.output = output_for(name, options.output or {})
  local opening = pick(options, list.join(MODEL_OPTIONS, open_options))
  local task = terminal.with_progress("loading", chosen.open, given, opening)
  local report = terminal.with_progress("running", chosen.run, task, inputs, own)
  report.task = name
  return report
end

---@type glnn.Subcommand
return {
  usage = "SOURCE [INPUT...]",
  summary = "Run a model on a text, a picture, a sound or tensors, and print the result",
  details = details(),
  operands = { 1 },
  options = list.join(OPTIONS, models.PICTURE_OPTIONS, models.LOAD_OPTIONS),

  run = function(operands, options)
    local given, words = operands[1], list.slice(operands, 2)
    local name = options.task or guess(sources.resolve("run", given, true), words)
    if name ~= "tensors" then return run_task(name, given, words, options) end
    refuse_other_options(name, options, TENSOR_OPTIONS)
    return tensors.run(given, words, options)
  end,

  show = function(report) (tasks[report.task] or tensors).show(report) end,
}
