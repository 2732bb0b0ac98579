-- How a language model is shown a picture, as transformers' processor for SmolVLM does it: stretched to one square
-- tile, or cut into a grid of them, with the whole as one more.
local glnn = require "glnn"
local list = require "glnn.base.list"
local processor = require "glnn.vision.processor"
local resizing = require "glnn.vision.resizing"

local tiles = {}

---@class glnn.Tiling: glnn.Processor # its resizing is what comes before the picture is fitted to the grid
---@field side integer # of a tile

local LANCZOS = 1
local DEFAULTS = { size = { longest_edge = 1456 }, max_image_size = { longest_edge = 364 }, resample = LANCZOS }

local LONGEST_EDGE = 4096

---@param width integer
---@param height integer
---@param edge integer
---@param round fun(short: integer): integer
---@return integer width
---@return integer height
local function with_longest_edge(width, height, edge, round)
  local aspect = width / height
  if width >= height then return edge, math.max(round(math.floor(edge / aspect)), 1) end
  return math.max(round(math.floor(edge * aspect)), 1), edge
end

local function up_to_even(count) return count + count % 2 end

---@param settings glnn.Config
---@return glnn.Sizing?
local function read_size(settings)
  if not settings:get("do_resize", "boolean", true) then return nil end
  local size = settings:section "size" or settings:refuse "size"
  if not size:has "longest_edge" then
    local width, height = size:count "width", size:count "height"
    return function() return width, height end
  end
  local edge = size:count "longest_edge"
  return function(width, height)
    width, height = with_longest_edge(width, height, edge, up_to_even)
    if edge <= LONGEST_EDGE then return width, height end
    return with_longest_edge(width, height, LONGEST_EDGE, math.floor)
  end
end

---@param path string # of a model's folder
---@param side integer # of the tiles that the model takes
---@return glnn.Tiling
function tiles.read(path, side)
  local settings = processor.settings_in(path):with_defaults(DEFAULTS)
  local class = settings:get("image_processor_type", "string", "SmolVLMImageProcessor"):match "^(%w+)ImageProcessor"
  if class ~= "SmolVLM" and class ~= "Idefics3" then settings:refuse "image_processor_type" end
  local tile = settings:section "max_image_size" or settings:refuse "max_image_size"
  if tile:count "longest_edge" ~= side then tile:refuse "longest_edge" end
  local tiling = processor.with_colours(settings, { resized = read_size(settings) }) --[[@as glnn.Tiling]]
  tiling.side = side
  return tiling
end

---The grid that a picture is cut into.
---@param tiling glnn.Tiling
---@param width integer
---@param height integer
---@return integer columns
---@return integer rows
function tiles.grid(tiling, width, height)
  local rule = tiling.resized --[[@as glnn.Sizing?]]
  if rule then
    width, height = rule(width, height) --[[@as integer, integer]]
  end
  local function count(length) return math.ceil(length / tiling.side) end
  width, height = with_longest_edge(width, height, count(math.max(width, height)) * tiling.side, math.floor)
  return count(width), count(height)
end

---@param tiling glnn.Tiling
---@param columns integer
---@param rows integer
---@param picture glnn.Tensor
---@return glnn.Tensor # bytes, as large as that many tiles
function tiles.stretch(tiling, columns, rows, picture)
  local how = list.copy(tiling)
  how.resized = { columns * tiling.side, rows * tiling.side }
  return (resizing.apply(picture, how))
end

---The same, after the resizing that the folder asks for.
---@param tiling glnn.Tiling
---@param columns integer
---@param rows integer
---@param picture glnn.Tensor
---@return glnn.Tensor
function tiles.fit(tiling, columns, rows, picture)
  return tiles.stretch(tiling, columns, rows, (resizing.apply(picture, tiling)))
end

---@param tiling glnn.Tiling
---@param fitted glnn.Tensor
---@return glnn.Tensor[] # the model's inputs: each row's tiles in turn, and then the whole
function tiles.cut(tiling, fitted)
  local pictures = {}
  for _, row in ipairs(fitted:split(tiling.side, 1)) do
    list.append(pictures, row:split(tiling.side, 2))
  end
  if pictures[2] then table.insert(pictures, tiles.stretch(tiling, 1, 1, fitted)) end
  local options = { layout = "nchw", mean = tiling.mean, std = tiling.std }
  return list.map(pictures, function(picture) return (glnn.image.to_tensor(picture, options)) end)
end

return tiles
