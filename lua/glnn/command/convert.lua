local arguments = require "glnn.command.arguments"
local files = require "glnn.base.files"
local hub = require "glnn.hub"
local list = require "glnn.base.list"
local models = require "glnn.command.models"
local sources = require "glnn.task.source"
local store = require("glnn.core").store --[[@as glnn.core.store]]
local terminal = require "glnn.command.terminal"
local voices = require "glnn.packing.voices"

local VOICE_OPTIONS = { "words", "names", "no_pronouncer" }

---@param path string
---@param output string
---@param options table
---@return table report
local function save_model(path, output, options)
  if options.weights then arguments.refuse "--weights is for a folder that is packed into a .gguf file" end
  local model = models.open(path, options)
  model:save(output, { shapes = models.shapes(options), binaries = options.binaries })
  local inputs = list.map(model.inputs, function(port) return port.name end)
  local is_voice = list.equal(list.slice(inputs, 1, 3), { "input", "input_lengths", "scales" })
  return { lacks = is_voice and not voices.is_packed(output) and path .. ".json" or nil }
end

---@param path string
---@param output string
---@param options table
---@return table report
local function pack_voice(path, output, options)
  if (options.weights or "stored") ~= "stored" then
    arguments.refuse("--weights %s is not for a voice: it is convolutions, which are never quantized", options.weights)
  end
  if options.shape or options.binaries then arguments.refuse "--shape and --binaries are not for a voice" end
  return terminal.with_progress("packing", voices.pack, path, output, options)
end

---@param given string
---@param output string
---@return fun(path: string, output: string, options: table): table
---@return string path
local function choose_file_work(given, output)
  if output == given or not output:lower():find "%.glnn$" then
    arguments.refuse("the output must be a new name that ends in .glnn, or a folder's in .gguf, got '%s'", output)
  end
  local path = hub.is_name(given)
    and sources.model_file("convert", assert(sources.resolve("convert", given, true).path))
  return voices.is_unpacked(path or given) and pack_voice or save_model, path or given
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
  summary = "Save a model or pack a voice as a .glnn file, or pack a model's folder into a .gguf file",
  details = "By default the file goes beside MODEL, or for a name on the hub in the current folder.\n"
    .. "A Piper voice is packed with its JSON, and with a pronouncer that is learned from the espeak-ng program.\n",
  operands = { 1, 2 },
  options = {
    { name = "output", letter = "o", value = "FILE", help = "the same as OUTPUT" },
    arguments.choice("weights", { "stored", "q8", "q4" }, "quantize a folder's weights"),
    models.SHAPE,
    { name = "binaries", help = "add this driver's compiled programs" },
    { name = "words", value = "FILE", repeats = true, help = "a text or a list of words for a voice to learn" },
    { name = "names", value = "FILE", help = 'how a voice says names, as JSON: { "Borin": "bore in" }' },
    { name = "no-pronouncer", help = "pack a voice with its JSON alone" },
  },

  run = function(operands, options)
    local given = operands[1]
    local output = operands[2] or options.output or usual_output(given)
    local is_packed = files.is_folder(given) or output:lower():find "%.gguf$"
    local work, path = pack_folder, given
    if not is_packed then
      work, path = choose_file_work(given, output)
    end
    for _, key in ipairs(work == pack_voice and {} or VOICE_OPTIONS) do
      if options[key] then
        arguments.refuse("--%s is for a Piper voice, with its JSON at '%s.json'", key:gsub("_", "-"), path)
      end
    end
    local report = work(path, output, options)
    report.file = output
    report.bytes = files.size(output)
    return report
  end,

  show = function(report)
    print(("wrote %s (%s)"):format(report.file, terminal.amount(report.bytes, "B")))
    if report.lacks then
      print(("it is a bare model, and no packed voice, since there is no '%s'"):format(report.lacks))
    end
    if report.obstacle then
      print("it is for glnn alone, since llama.cpp lacks its " .. terminal.printable(report.obstacle))
    end
  end,
}
