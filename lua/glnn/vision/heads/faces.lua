-- How to read the outputs of face detectors. Each face's first two points are its eyes.
local glnn = require "glnn"
local grids = require "glnn.vision.heads.grids"
local list = require "glnn.base.list"

---@type table<string, glnn.Head>
local heads = {}

---The short-range model's, the back camera's and the full-range one's.
local BLAZEFACE_GRIDS = {
  { { stride = 8, guesses = 2 }, { stride = 16, guesses = 6 } },
  { { stride = 16, guesses = 2 }, { stride = 32, guesses = 6 } },
  { { stride = 4 } },
}

---@param outputs glnn.Tensor[]
---@param width integer
---@param height integer
---@return glnn.AnchorGrid[]?
local function blazeface_grids(outputs, width, height)
  return list.filter(BLAZEFACE_GRIDS, function(levels)
    local count = grids.count(levels, width, height)
    return #outputs == 2 and list.equal(outputs[1].shape, { 1, count, 16 }) and outputs[2]:numel() == count
  end)[1]
end

-- 1 x guesses x (centre, size, six points), in pixels from the centre of the cell; and the logits
heads.blazeface = {
  input = { mean = 0.5, std = 0.5, fit = "letterbox" },
  weighted = true,
  fits = blazeface_grids,
  decode = function(outputs, width, height)
    local rows = outputs[1][1]
    local corners, strides = grids.cells(assert(blazeface_grids(outputs, width, height)), width, height)
    local centres = corners + strides / 2
    return {
      boxes = grids.around(centres + rows:narrow(2, 1, 2), rows:narrow(2, 3, 2)),
      scores = outputs[2]:flatten():sigmoid(),
      points = rows:slice(2, 5):unflatten(2, { 6, 2 }) + centres:unsqueeze(2),
    }
  end,
}

local YUNET_COLUMNS = { 1, 1, 4, 10 }

-- The class, objectness, box and five points, each in three outputs: one for each grid
heads.yunet = {
  input = { mean = 0, std = 1 / 255, channels = "bgr", fit = "letterbox" },
  fits = function(outputs, width, height)
    return #outputs == 12
      and list.all(list.range(0, 11), function(index)
        local cells = grids.count({ grids.PYRAMID[index % 3 + 1] }, width, height)
        return list.equal(outputs[index + 1].shape, { 1, cells, YUNET_COLUMNS[math.floor(index / 3) + 1] })
      end)
  end,
  decode = function(outputs, width, height)
    local function part(index) return glnn.concat(list.slice(outputs, 3 * index - 2, 3 * index), 2)[1] end
    local corners, strides = grids.cells(grids.PYRAMID, width, height)
    local boxes = part(3)
    return {
      boxes = grids.around(corners + boxes:narrow(2, 1, 2) * strides, boxes:narrow(2, 3, 2):exp() * strides),
      scores = (part(1):clamp(0, 1) * part(2):clamp(0, 1)):sqrt():flatten(),
      points = (part(4) * strides):unflatten(2, { 5, 2 }) + corners:unsqueeze(2),
    }
  end,
}

return heads
