-- The grids that detectors' guesses are relative to, and the forms that their boxes come in.
local glnn = require "glnn"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"

local grids = {}

---A grid has a cell every `stride` pixels, and `guesses` for each cell (1 by default).
---@alias glnn.AnchorGrid { stride: number, guesses: integer? }

grids.PYRAMID = { { stride = 8 }, { stride = 16 }, { stride = 32 } }

---@param levels glnn.AnchorGrid[]
---@param width integer
---@param height integer
---@return integer
function grids.count(levels, width, height)
  local count = 0
  for _, level in ipairs(levels) do
    count = count + math.ceil(width / level.stride) * math.ceil(height / level.stride) * (level.guesses or 1)
  end
  return count
end

---Where each guess's cell is: grid by grid, and row by row.
---@param levels glnn.AnchorGrid[]
---@param width integer
---@param height integer
---@return glnn.Tensor corners # n x (x, y), in pixels
---@return glnn.Tensor strides # n x 1
function grids.cells(levels, width, height)
  local cells = glnn.concat(list.map(levels, function(level)
    local shape = { math.ceil(height / level.stride), math.ceil(width / level.stride), level.guesses or 1 }
    local x = glnn.arange(shape[2]):reshape(1, -1, 1):expand(shape)
    local y = glnn.arange(shape[1]):reshape(-1, 1, 1):expand(shape)
    return glnn.stack({ x, y, glnn.ones_like(x) }, 4):reshape(-1, 3):float() * level.stride
  end))
  return cells:narrow(2, 1, 2), cells:narrow(2, 3, 1)
end

---@param centres glnn.Tensor # n x 2
---@param sizes glnn.Tensor # n x 2
---@return glnn.Tensor # n x (left, top, right, bottom)
function grids.around(centres, sizes) return glnn.concat({ centres - sizes / 2, centres + sizes / 2 }, 2) end

---Pixels (x, y, ...) from TensorFlow's shares of the picture, (y, x, ...), in pairs along the last axis.
---@param shares glnn.Tensor
---@param width integer
---@param height integer
---@return glnn.Tensor
function grids.from_tensorflow(shares, width, height)
  return (shares:unflatten(-1, { -1, 2 }):flip(-1) * glnn.tensor { width, height }):flatten(-2, -1)
end

---YOLO's exports to TFLite count in shares of the picture, and its others in pixels.
---@param boxes glnn.Tensor
---@param width integer
---@param height integer
---@return glnn.Tensor # what turns an (x, y) into pixels
function grids.yolo_scale(boxes, width, height)
  local are_shares = boxes:amax():le(2)
  return glnn.where(are_shares, glnn.tensor { width, height }, 1)
end

---The only output, if it is a batch of one of this rank.
---@param outputs glnn.Tensor[]
---@param rank integer
---@return integer[] # its shape, or else zeros
function grids.only_shape(outputs, rank)
  local shape = outputs[1].shape
  return #outputs == 1 and #shape == rank and shape[1] == 1 and shape or list.filled(rank, 0)
end

---YOLO's models for small objects have a finer grid too, and those for large pictures a coarser one.
local PYRAMIDS = {
  grids.PYRAMID,
  list.join(grids.PYRAMID, { { stride = 64 } }),
  list.join({ { stride = 4 } }, grids.PYRAMID),
}

---@param count integer
---@param width integer
---@param height integer
---@return glnn.AnchorGrid[]? # the grids that have this many cells
function grids.pyramid_of(count, width, height)
  for _, levels in ipairs(PYRAMIDS) do
    if grids.count(levels, width, height) == count then return levels end
  end
end

---@param condition glnn.Tensor
---@return boolean # whether it holds everywhere
function grids.holds(condition) return jobs.read(condition:all()) end

grids.RTDETR_INPUT = { mean = 0, std = 1, fit = "stretch" }

return grids
