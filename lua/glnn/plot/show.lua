-- Shows a tensor as the picture that suits it, in the terminal or in a file.
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local errors = require "glnn.base.errors"
local glnn = require "glnn"
local list = require "glnn.base.list"
local plot = require "glnn.plot"
local shapes = require "glnn.base.shapes"
local store = require("glnn.core").store --[[@as glnn.core.store]]

local STANDARD_OUTPUT = 1

---Each character of a terminal shows two pixels, one above the other.
local TERMINAL = { width = 78, height = 44 }
local UPPER_HALF, SHADES = "\226\150\128", " .:-=+*#%@"

---A smaller picture is enlarged for a file.
local LEAST_SIDE = 512

---@class glnn.ShowOptions: glnn.PlotOptions
---@field as? "image"|"heatmap"|"grid"|"curve" # by default, by its shape
---@field path? string # of a PNG or JPEG file to write in place of the terminal

---@param shape integer[]
---@return string
local function kind_for(shape)
  while #shape > 1 and shape[1] == 1 do
    shape = list.slice(shape, 2)
  end
  if #shape < 3 then return #shape == 2 and "heatmap" or "curve" end
  local is_picture = #shape == 3 and (shape[1] == 3 or list.find({ 1, 3, 4 }, shape[3]) and shape[1] > 4)
  return is_picture and "image" or "grid"
end

---Enlarges by a whole factor, so that each element stays a square, or else reduces.
---@param picture glnn.Tensor
---@param factor number
---@return glnn.Tensor
local function resized(picture, factor)
  if factor >= 1 then
    return picture:repeat_interleave(math.floor(factor), 1):repeat_interleave(math.floor(factor), 2)
  end
  local height, width = math.ceil(picture:size(1) * factor), math.ceil(picture:size(2) * factor)
  return (glnn.image.to_tensor(picture, { width = width, height = height, layout = "hwc", dtype = "uint8" }))
end

---@param upper integer[]
---@param lower? integer[]
---@return string
local function in_colour(upper, lower)
  local background = lower and ("48;2;%d;%d;%d"):format(list.unpack(lower)) or "49"
  return ("\27[38;2;%d;%d;%d;%sm%s"):format(upper[1], upper[2], upper[3], background, UPPER_HALF)
end

---@param upper integer[]
---@param lower? integer[]
---@return string
local function in_shades(upper, lower)
  local function luma(colour) return 0.299 * colour[1] + 0.587 * colour[2] + 0.114 * colour[3] end
  local shade = 1 + math.floor(math.max(luma(upper), luma(lower or upper)) / 256 * #SHADES)
  return SHADES:sub(shade, shade)
end

---@param picture glnn.Tensor
local function print_picture(picture)
  local has_colour = store.is_terminal(STANDARD_OUTPUT) and (os.getenv "NO_COLOR" or "") == ""
  local character, rows = has_colour and in_colour or in_shades, picture:totable()
  for row = 1, #rows, 2 do
    local lower = rows[row + 1] or {}
    local line = list.map(rows[row], function(upper, column) return character(upper, lower[column]) end)
    print(table.concat(line) .. (has_colour and "\27[0m" or ""))
  end
end

---@param data any
---@return glnn.Tensor
local function as_tensor(data)
  if class.unwrap(data) then return data end
  if type(data) ~= "table" or #data == 0 then
    errors.raise("show: expected a tensor, or a list of numbers or tensors, got %s", check.describe(data))
  end
  return class.unwrap(data[1]) and glnn.stack(data) or glnn.tensor(data)
end

---Shows a list of numbers as a curve, a matrix as a heat map, a picture as itself, and other channels as a grid.
---@param data glnn.Tensor|table # a list of tensors is stacked
---@param options? glnn.ShowOptions|string # or just the path
local function show(data, options)
  options = type(options) == "string" and { path = options } or options
  local drawing =
    list.copy(check.options("show", options --[[@as table?]], { "as", "path", "low", "high", "width", "height" }))
  local x, path = as_tensor(data), drawing.path
  local shape = x.shape
  local kind = check.choice("show: as", drawing.as or kind_for(shape), list.keys(plot))
  drawing.as = nil
  drawing.path = nil
  if kind == "curve" and not path then
    drawing.width = drawing.width or TERMINAL.width
    drawing.height = drawing.height or TERMINAL.height / 2
  end
  local picture, range = plot[kind](x, drawing)
  local height, width = picture:size(1), picture:size(2)
  if path then
    return glnn.image.save(
      path,
      resized(picture, kind == "curve" and 1 or math.max(LEAST_SIDE / math.max(height, width), 1))
    )
  end
  print_picture(
    kind == "curve" and picture or resized(picture, math.min(TERMINAL.height / height, TERMINAL.width / width, 4))
  )
  print(("[%s of %s, %s]"):format(kind, shapes.format(shape), range))
end

return show
