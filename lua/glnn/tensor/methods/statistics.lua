-- Distances, medians and distinct values.
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local errors = require "glnn.base.errors"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local slicing = require "glnn.tensor.methods.slicing"

---@class glnn.Tensor
local Tensor = class.methods

---Beyond so many differences, Euclidean distances come from a product, which is less exact near zero.
local MOST_DIFFERENCES = 2 ^ 22

---Gives the distance from each row of this matrix to each row of another. Earlier axes are a batch.
---@param other glnn.Tensor
---@param p? number # of the norm; 2 by default
---@return glnn.Tensor
function Tensor:cdist(other, p)
  local a, b = class.value(self, "cdist").shape, class.value(other, "cdist").shape
  if #a < 2 or #b < 2 or not sizes.equal(a[#a], b[#b]) then
    errors.raise("cdist: expected matrices with rows of one length, got %s and %s", shapes.format(a), shapes.format(b))
  end
  local x, y = self:float(), other:float()
  if (p or 2) ~= 2 or sizes.at_most(shapes.count(a) * b[#b - 1], MOST_DIFFERENCES) then
    return (x:unsqueeze(-2) - y:unsqueeze(-3)):norm(p, -1)
  end
  -- An offset that all the rows share would only cost digits.
  local centre = x:mean(-2, true):detach()
  centre = centre:where(centre:abs():lt(math.huge), 0)
  x, y = x - centre, y - centre
  return (x:square():sum(-1, true) + y:square():sum(-1, true).mT - 2 * x:matmul(y.mT)):relu():sqrt()
end

---Gives the cosine of the angle between vectors, which broadcast.
---@param other glnn.Tensor
---@param axis? integer # by default the second, as in PyTorch, or a vector's only one
---@param eps? number # the least length that a vector counts as; 1e-8 by default
---@return glnn.Tensor
function Tensor:cosine_similarity(other, axis, eps)
  local shape = (Tensor.float(self) * other):bare_shape()
  axis = axis or math.min(#shape, 2)
  local function direction(x) return x:float():expand(shape):normalize(2, axis, eps or 1e-8) end
  return (direction(self) * direction(other)):sum(axis)
end

---Gives the middle element, or the lower of two: of all, or along an axis and then with its index. A NaN wins.
---@param axis? integer
---@param keepdim? boolean
---@return glnn.Tensor
---@return glnn.Tensor? indices
function Tensor:median(axis, keepdim)
  if not axis then return (Tensor.flatten(self):median(1)) end
  axis = shapes.axis("median", axis, Tensor.dim(self))
  local size = self:bare_size(axis)
  if size == 0 then errors.raise("median: axis %d of %s is empty", axis, shapes.format(self:bare_shape())) end
  local order = self:argsort(axis)
  local middle, last = slicing.run(order, axis, sizes.quotient(size - 1, 2), 1), slicing.run(order, axis, size - 1, 1)
  local indices = last:where(self:ne(self):any(axis, true), middle)
  local values = self:gather(axis, indices)
  if check.flag("median", "keepdim", keepdim, false) then return values, indices end
  return values:squeeze(axis), indices:squeeze(axis)
end

---Lists the distinct elements in order. How many there are depends on the data, so it cannot be compiled.
---@return glnn.Tensor values
---@return glnn.Tensor inverse # for each element, its index in that list
---@return glnn.Tensor counts
function Tensor:unique()
  local sorted, order = Tensor.flatten(self):sort()
  local count = #sorted
  if count == 0 then return sorted, order:reshape(self.shape), order:clone() end
  local is_first = sorted:narrow(1, 2, count - 1):ne(sorted:narrow(1, 1, count - 1)):pad({ 1, 0 }, "constant", 1)
  local starts = is_first:nonzero():flatten():int()
  local ends = starts:pad({ -1, 1 }, "constant", count + 1)
  return sorted:index_select(1, starts), order:scatter(1, order, is_first:cumsum()):reshape(self.shape), ends - starts
end
