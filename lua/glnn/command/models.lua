-- What the subcommands that open a model share: its options, and its inputs from files.
local arguments = require "glnn.command.arguments"
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local glnn = require "glnn"
local identify = require "glnn.base.identify"
local list = require "glnn.base.list"
local terminal = require "glnn.command.terminal"

local models = {}

---@param text string # such as "image=1x3x224x224"
---@return { name: string?, shape: integer[] }?
local function read_shape(text)
  local shape = arguments.numbers((text:match("[^=]*$"):gsub("x", ",")))
  local is_whole = shape and list.all(shape, function(size) return size % 1 == 0 and size >= 0 end)
  return is_whole and { name = text:match "^(.*)=", shape = shape } or nil
end

models.SHAPE = {
  name = "shape",
  value = "[NAME=]1x3x...",
  read = read_shape,
  repeats = true,
  help = "fix an input's open dimensions",
}

models.LOAD_OPTIONS = {
  arguments.choice("precision", { "fp32", "fp16" }, "of weights and activations"),
  { name = "tune", help = "measure the best kernels for this device" },
}

models.PICTURE_OPTIONS = {
  { name = "mean", value = "N[,N,N]", read = arguments.numbers, help = "a picture becomes (colour - mean) / std," },
  { name = "std", value = "N[,N,N]", read = arguments.numbers, help = "for colours from 0 to 1" },
  arguments.choice("channels", { "rgb", "bgr", "gray" }, "that the model takes"),
  arguments.choice("fit", { "stretch", "crop", "letterbox" }, "of a picture to the model's size"),
}

---@param options table
---@return table<string|integer, integer[]>?
function models.shapes(options)
  local shapes = options.shape and {}
  for position, given in ipairs(options.shape or {}) do
    shapes[given.name or position] = given.shape
  end
  return shapes
end

---@param path string
---@param options table
---@return glnn.Model
function models.open(path, options)
  local settings = { precision = options.precision, tune = options.tune, shapes = models.shapes(options) }
  return terminal.with_progress("loading", glnn.load, path, settings)
end

---Gives each [NAME=]FILE to the port of that name, or else to the first that has none yet.
---@param words string[]
---@param ports glnn.Port[]
---@param side "input"|"output"
---@return table<integer, string> # by port
function models.assign(words, ports, side)
  local names = list.map(ports, function(port) return port.name end)
  local paths, unnamed = {}, {}
  for _, word in ipairs(words) do
    local name, path = word:match "^([^=]*)=(.*)"
    local position = list.find(names, name)
    if position then
      paths[position] = path
    elseif name and not name:find "[/\\]" and not files.size(word) then
      arguments.refuse("the model has no %s '%s' (it has %s)", side, name, table.concat(names, ", "))
    else
      unnamed[#unnamed + 1] = word
    end
  end
  for position = 1, #ports do
    paths[position] = paths[position] or table.remove(unnamed, 1)
  end
  if unnamed[1] then arguments.refuse("the model has no %s left for '%s'", side, unnamed[1]) end
  return paths
end

---@param path string
---@param port glnn.Port
---@param options table
---@return glnn.Tensor
function models.read_input(path, port, options)
  local kind = identify.file(path)
  if kind == "npy" then
    local x = glnn.npy.load(path)
    local function family(dtype) return dtype:match "float" or dtype:match "^int[36]" and "int" or dtype end
    return port.dtype and family(x.dtype) == family(port.dtype) and x:to(port.dtype) or x
  end
  if kind ~= "png" and kind ~= "jpeg" then errors.raise("'%s' is not an npy file, a PNG or a JPEG", path) end
  local settings =
    { like = port, mean = options.mean, std = options.std, channels = options.channels, fit = options.fit }
  return (glnn.image.to_tensor(glnn.image.load(path), settings))
end

return models
