-- glnn.plot: tensors as pictures for a person to look at. Each is uint8, as height x width x 3.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local glnn = require "glnn"
local list = require "glnn.base.list"
local shapes = require "glnn.base.shapes"

local plot = {}

---From low to high, each lighter than the last.
local SCALE = { { 40, 10, 80 }, { 50, 90, 150 }, { 30, 160, 140 }, { 140, 210, 80 }, { 255, 240, 60 } }
local NOT_FINITE, BACKGROUND = { 255, 0, 0 }, { 24, 24, 24 }
local LINES = { { 90, 170, 255 }, { 255, 160, 60 }, { 110, 220, 110 }, { 240, 110, 200 }, { 240, 240, 240 } }

---@class glnn.PlotOptions
---@field low? number # the value at the bottom of the scale; by default the least that is finite
---@field high? number
---@field width? integer # of a curve; 640 by default
---@field height? integer # 320 by default

---@param what string
---@param given any
---@param least integer
---@param most integer
---@return glnn.Tensor
local function with_rank(what, given, least, most)
  local x = type(given) == "table" and glnn.tensor(given) or given
  while glnn.dim(x) > most and x:size(1) == 1 do
    x = x[1]
  end
  if x:dim() < least or x:dim() > most or x:numel() == 0 then
    errors.raise("%s: cannot draw a tensor of %s", what, shapes.format(x.shape))
  end
  return x
end

---@param what string
---@param x glnn.Tensor
---@param options any
---@return glnn.Tensor shares # from 0 to 1, and NaN where it is not finite
---@return string range
local function scaled(what, x, options)
  x = x:float()
  local is_finite = x:abs():lt(math.huge)
  local low = check.type(what .. ": low", options.low or x:where(is_finite, math.huge):amin():item(), "number")
  local high = check.type(what .. ": high", options.high or x:where(is_finite, -math.huge):amax():item(), "number")
  if options.low and options.high and low >= high then errors.raise("%s: low must be less than high", what) end
  local shares = high > low and ((x - low) / (high - low)):clamp(0, 1) or glnn.full_like(x, 0.5)
  return shares:where(is_finite, 0 / 0), low > high and "nothing is finite" or ("%.4g to %.4g"):format(low, high)
end

---@param x glnn.Tensor
---@param colours table
---@return glnn.Tensor
local function beside(x, colours) return glnn.tensor(colours, { dtype = "float32", context = x.context }) end

---@param shares glnn.Tensor
---@return glnn.Tensor # with a last axis of colours
local function coloured(shares)
  local steps = shares:unsqueeze(-1) * (#SCALE - 1)
  local weights = (1 - (steps - beside(shares, list.range(0, #SCALE - 1))):abs()):relu()
  return beside(shares, NOT_FINITE):where(steps:isnan(), weights:matmul(beside(shares, SCALE))):round():to "uint8"
end

---Gives a matrix a pixel for each element, from dark blue for the least to yellow. NaN and infinity are red.
---@param matrix glnn.Tensor|table
---@param options? glnn.PlotOptions
---@return glnn.Tensor picture
---@return string range
function plot.heatmap(matrix, options)
  options = check.options("heatmap", options, { "low", "high" })
  local shares, range = scaled("heatmap", with_rank("heatmap", matrix, 2, 2), options)
  return coloured(shares), range
end

---Lays out the heat maps of channels x height x width in rows, on one scale. A first axis before those is a row each.
---@param maps glnn.Tensor|table
---@param options? glnn.PlotOptions
---@return glnn.Tensor picture
---@return string range
function plot.grid(maps, options)
  maps = with_rank("grid", maps, 3, 4)
  local shares, range = scaled("grid", maps, check.options("grid", options, { "low", "high" }))
  local tiles = coloured(shares):flatten(1, -4)
  local columns = #tiles > maps:size(-3) and maps:size(-3) or math.ceil(math.sqrt(#tiles))
  local framed = tiles:pad { 0, 0, 0, 1, 0, 1, 0, -#tiles % columns }
  local sheet = framed:unflatten(1, { -1, columns }):transpose(2, 3):flatten(3, 4):flatten(1, 2)
  return sheet:pad { 0, 0, 0, -1, 0, -1 }, range
end

---Gives a picture as it is: bytes, or floats from 0 to 1, with 1, 3 or 4 channels first or last. Floats beyond that
---range are scaled to it.
---@param picture glnn.Tensor|table
---@param options? glnn.PlotOptions
---@return glnn.Tensor picture
---@return string range
function plot.image(picture, options)
  options = list.copy(check.options("image", options, { "low", "high" }))
  picture = with_rank("image", picture, 2, 3)
  if picture:dim() == 2 then picture = picture:unsqueeze(3) end
  if not list.find({ 1, 3, 4 }, picture:size(3)) then picture = picture:movedim(1, 3) end
  if not list.find({ 1, 3, 4 }, picture:size(3)) then errors.raise "image: a picture has 1, 3 or 4 channels" end
  local white = picture.dtype == "uint8" and 255 or 1
  if picture:ge(0):logical_and(picture:le(white)):all():item() then
    options.low = options.low or 0
    options.high = options.high or white
  end
  local shares, range = scaled("image", picture:narrow(3, 1, math.min(picture:size(3), 3)), options)
  return beside(shares, NOT_FINITE):where(shares:isnan():any(3, true), shares * 255):round():to "uint8", range
end

---The highest and lowest row of a line in each column. Every value counts, so a spike among thousands still shows.
---@param rows number[]
---@param width integer
---@return number[][]
local function spans_of(rows, width)
  local function at(place)
    local first = math.floor(place)
    return place == first and rows[first] or rows[first] + (rows[first + 1] - rows[first]) * (place - first)
  end
  return list.map(list.range(1, width), function(column)
    local from, to = 1 + (#rows - 1) * (column - 1) / width, 1 + (#rows - 1) * column / width
    local top, bottom = math.huge, -math.huge
    for _, row in ipairs(list.join({ at(from), at(to) }, list.slice(rows, math.ceil(from), math.floor(to)))) do
      if row < top then top = row end
      if row > bottom then bottom = row end
    end
    return { top - 0.5, bottom + 0.5 }
  end)
end

---Draws a list of numbers, such as a loss, as a line; or each row of a matrix in its own colour. NaN leaves a gap.
---@param values glnn.Tensor|table
---@param options? glnn.PlotOptions
---@return glnn.Tensor picture
---@return string range
function plot.curve(values, options)
  options = check.options("curve", options, { "low", "high", "width", "height" })
  local width = check.whole("curve: width", options.width or 640, 1)
  local height = check.whole("curve: height", options.height or 320, 1)
  local shares, range = scaled("curve", with_rank("curve", values, 1, 2), options)
  local picture, rows = beside(shares, BACKGROUND), beside(shares, list.range(1, height)):reshape { height, 1, 1 }
  for number, line in ipairs((height - shares * (height - 1)):reshape({ -1, shares:size(-1) }):totable()) do
    local spans = beside(shares, spans_of(line, width))
    local is_drawn = rows:ge(spans:narrow(2, 1, 1)):logical_and(rows:le(spans:narrow(2, 2, 1)))
    picture = beside(shares, LINES[(number - 1) % #LINES + 1]):where(is_drawn, picture)
  end
  return picture:to "uint8", range
end

return plot
