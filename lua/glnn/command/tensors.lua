-- `glnn run` on a bare model: its inputs come from files, and its outputs are printed or saved.
local arguments = require "glnn.command.arguments"
local files = require "glnn.base.files"
local glnn = require "glnn"
local list = require "glnn.base.list"
local models = require "glnn.command.models"
local shapes = require "glnn.base.shapes"
local sources = require "glnn.task.source"
local terminal = require "glnn.command.terminal"

local tensors = {}

local WRITERS = { npy = glnn.npy.save, png = glnn.image.save, jpg = glnn.image.save, jpeg = glnn.image.save }

---@param path string
---@return fun(path: string, tensor: glnn.Tensor)
local function writer_for(path)
  return WRITERS[path:lower():match "%.(%w+)$"]
    or arguments.refuse("'%s' must end in .npy, .png or .jpg, or be a folder that exists", path)
end

---JSON has no NaN or infinity, so those become the strings that JavaScript calls them.
---@param values any
---@return any
local function for_json(values)
  if type(values) == "table" then return list.map(values, for_json) end
  if values ~= values then return "NaN" end
  return values == math.huge and "Infinity" or values == -math.huge and "-Infinity" or values
end

---@param given string
---@param words string[]
---@param options table
---@return table report
function tensors.run(given, words, options)
  local wanted = options.output or {}
  local folder = #wanted == 1 and files.is_folder(wanted[1]) and table.remove(wanted)
  list.map(wanted, writer_for) -- before the work, rather than after it
  local model = models.open(files.is_folder(given) and sources.model_file("run", given) or given, options)
  local paths = models.assign(words, model.inputs, "input")
  local targets = models.assign(wanted, model.outputs, "output")
  local inputs = list.map(model.inputs, function(port, position)
    local path = paths[position] or arguments.refuse("the input '%s' needs a file", port.name)
    return models.read_input(path, port, options)
  end)
  local results = { terminal.with_progress("running", model, list.unpack(inputs)) }
  local outputs = list.map(results, function(tensor, position)
    local path = folder and ("%s/output_%d.npy"):format(folder, position - 1) or targets[position]
    local output = { name = model.outputs[position].name, dtype = tensor.dtype, shape = tensor.shape, file = path }
    if path then
      writer_for(path)(path, tensor)
    elseif options.json then
      output.values = for_json(tensor:totable())
    else
      output.text = tostring(tensor)
    end
    return output
  end)
  return { outputs = outputs }
end

---@param report table
function tensors.show(report)
  for _, output in ipairs(report.outputs) do
    local saved = output.file and (" %s %s, saved as %s"):format(shapes.format(output.shape), output.dtype, output.file)
    print(terminal.printable(output.name .. ":" .. (saved or ("\n" .. output.text))))
  end
end

return tensors
