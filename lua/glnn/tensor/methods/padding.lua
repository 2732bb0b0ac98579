-- Padding and cropping.
local addressing = require "glnn.tensor.addressing"
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local create = require "glnn.tensor.create"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local promotion = require "glnn.tensor.promotion"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local slicing = require "glnn.tensor.methods.slicing"
local tracing = require "glnn.tensor.tracing"

---@class glnn.Tensor
local Tensor = class.methods

local padding = {}

local function fold_back(place, period, turn)
  place = place % math.max(period, 1)
  return math.min(place, turn - place)
end

---Where each mode finds a place, from 0, that may be outside the axis.
local BORDERS = {
  replicate = function(place, size) return math.min(math.max(place, 0), size - 1) end,
  circular = function(place, size) return place % size end,
  reflect = function(place, size) return fold_back(place, 2 * size - 2, 2 * size - 2) end,
  symmetric = function(place, size) return fold_back(place, 2 * size, 2 * size - 1) end,
}

---@return integer[]
local function border_places(mode, first, last, size)
  return list.map(list.range(first, last), function(place) return BORDERS[mode](place, size) end)
end

local function pad_from_inside(x, axis, before, after, mode)
  local size = x:bare_size(axis)
  if size == 0 then errors.raise("pad: axis %d is empty, so it has nothing to %s", axis, mode) end
  shapes.check_count("places of padding", before + after, 2 ^ 20)
  local function border(first, last)
    return addressing.take(
      x,
      create.tabulated({ last - first + 1 }, "int32", border_places, mode, first, last, size),
      axis
    )
  end
  local padded = slicing.concat({ border(-before, -1), x, border(size, size + after - 1) }, axis)
  return tracing.saved_as(padded, "extend", x, { axis = axis, before = before, after = after, mode = mode })
end

---Pads every axis; a negative amount crops.
---@param x glnn.Tensor
---@param before integer[]
---@param after integer[]
---@param mode? string
---@param value? glnn.Operand
---@return glnn.Tensor
function padding.pad(x, before, after, mode, value)
  mode =
    check.choice("pad: the mode", mode or "constant", { "constant", "reflect", "replicate", "circular", "symmetric" })
  local added_before, added_after = {}, {}
  for axis, size in ipairs(x:bare_shape()) do
    local low, high = check.size("pad: an amount", before[axis]), check.size("pad: an amount", after[axis])
    local kept = size + sizes.min(low, 0) + sizes.min(high, 0)
    if sizes.less(kept, 0) and mode == "constant" and sizes.at_most(0, size + low + high) then
      high = size + low + high
      low = -size
      kept = 0
    end
    if sizes.less(kept, 0) then
      errors.raise("pad: cannot crop axis %d of %s by %d", axis, shapes.format(x.shape), size - kept)
    end
    if kept ~= size then x = slicing.run(x, axis, sizes.max(-low, 0), kept) end
    low, high = sizes.max(low, 0), sizes.max(high, 0)
    if mode ~= "constant" and sizes.less(0, low + high) then
      x = pad_from_inside(x, axis, low, high, mode)
      low = 0
      high = 0
    end
    added_before[axis], added_after[axis] = low, high
  end
  local filler = class.unwrap(value) and promotion.cast(value --[[@as glnn.Tensor]], x.dtype):reshape {}
    or create.numbers({
      value --[[@as number]] or 0,
    }, x.dtype, {})
  return tracing.apply("pad", { x, filler }, { before = added_before, after = added_after })
end

---Pads the last axes. The amounts come in pairs from the last axis backwards: left, right, top, bottom, ...
---@param amounts integer[]
---@param mode? "constant"|"reflect"|"replicate"|"circular"|"symmetric"|{ mode: string?, value: number? }
---@param value? number # for the constant mode; 0 by default
---@return glnn.Tensor
function Tensor:pad(amounts, mode, value)
  local options = type(mode) == "table" and check.options("pad", mode, { "mode", "value" })
    or { mode = mode, value = value }
  local rank, before, after = Tensor.dim(self), {}, {}
  if #check.type("pad: the amounts", amounts, "table") % 2 ~= 0 or #amounts > 2 * rank then
    errors.raise(
      "pad: expected at most %d pairs of amounts for %s, got %d numbers",
      rank,
      shapes.format(self:bare_shape()),
      #amounts
    )
  end
  for axis = 1, rank do
    before[axis], after[axis] = amounts[2 * (rank - axis) + 1] or 0, amounts[2 * (rank - axis) + 2] or 0
  end
  return padding.pad(self, before, after, options.mode --[[@as string]], options.value)
end

class.internal.pad_axes = padding.pad

return padding
