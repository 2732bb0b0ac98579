-- Indexing with brackets, on several axes or by a tensor: x[{ {}, 2 }] and x[mask].
local addressing = require "glnn.tensor.addressing"
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local opaque = require "glnn.sizes.opaque"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local slicing = require "glnn.tensor.methods.slicing"

---@param mask glnn.Tensor
---@param shape glnn.Size[] # of the axes from the mask's first
---@return glnn.Tensor[] # the places where it holds, along each of its axes
local function places_in(mask, shape)
  if mask:dim() == 0 or not shapes.equal(mask:bare_shape(), list.slice(shape, 1, math.min(mask:dim(), #shape))) then
    errors.raise("a mask of %s does not fit axes of %s", shapes.format(mask:bare_shape()), shapes.format(shape))
  end
  local coordinates = mask:nonzero()
  return list.map(list.range(1, mask:dim()), function(axis) return coordinates:select(2, axis) end)
end

---As in NumPy, tensors broadcast and are read together. Their shape takes their axes' place if those are neighbours,
---and otherwise comes first.
---@param x glnn.Tensor
---@param axes integer[]
---@param indices glnn.Tensor[]
---@return glnn.Tensor
local function take_together(x, axes, indices)
  local shape = {}
  for _, index in ipairs(indices) do
    shape = shapes.broadcast(shape, index:bare_shape()) or errors.raise "the tensors in an index do not broadcast"
  end
  local coordinates = list.map(axes, function(axis, number)
    local places = addressing.places(indices[number], x:bare_size(axis), { origin = 1 })
    return places:expand(shape)
  end)
  local others = list.filter(list.range(1, x:dim()), function(axis) return not list.find(axes, axis) end)
  local taken = addressing.take_nd(x:permute(list.join(axes, others)), slicing.stack(coordinates, -1))
  local earlier = axes[#axes] - axes[1] == #axes - 1 and #shape + axes[1] - 1 or #shape
  local order = list.join(list.range(#shape + 1, earlier), list.range(1, #shape), list.range(earlier + 1, taken:dim()))
  return taken:permute(order)
end

---@param x glnn.Tensor
---@param entries any[] # for each of the first axes: a place, a range, or a tensor of places or of booleans
---@return glnn.Tensor
function class.internal.subscript(x, entries)
  local whole, axis, axes, indices = x, 1, {}, {}
  for _, entry in ipairs(check.list("an index", entries)) do
    if axis > x:dim() then errors.raise("an index has too many entries for %s", shapes.format(whole:bare_shape())) end
    if class.unwrap(entry) then
      local is_mask = entry.dtype == "bool"
      for _, places in ipairs(is_mask and places_in(entry, list.slice(x:bare_shape(), axis)) or { entry }) do
        table.insert(axes, axis)
        table.insert(indices, places)
        axis = axis + 1
      end
    elseif sizes.is_size(opaque.unwrap(entry)) then
      x = x:select(axis, entry)
    elseif type(entry) == "table" and #check.list("an index's range", entry) <= 3 then
      x = x:slice(axis, entry[1] or 1, entry[2] or entry[1] or -1, entry[3])
      axis = axis + 1
    else
      errors.raise("an index takes places, ranges { first, last, step } and tensors, got %s", check.describe(entry))
    end
  end
  if axes[1] then return slicing.as_part(take_together(x, axes, indices)) end
  return slicing.as_part(rawequal(x, whole) and x:clone() or x)
end
